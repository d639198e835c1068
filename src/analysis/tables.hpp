// Finds the values that depend on only a few bits of one word, and works them out for all of those.
#pragma once

#include "analysis/bounds.hpp"
#include "ir/view.hpp"

#include <bit>

namespace whittle::analysis {

/// The values of `root` that must be told apart.
struct Domain {
    ir::Ref root;
    Word mask = 0;           ///< the bits that matter
    Word limit = 0;          ///< all from here on act alike
    bool has_mask = false;   ///< code picks out the bits, and there may be others
    bool has_limit = false;  ///< code compares with constants, and `mask` does not apply

    /// `root` is its own index.
    bool is_whole() const { return !has_mask && !has_limit && (mask & 1) != 0; }
    Word size() const { return has_limit ? limit + 1 : (smear(mask) >> std::countr_zero(mask)) + 1; }
    Word root_at(Word index) const { return has_limit ? index : index << std::countr_zero(mask); }
};

/// By index. An entry is empty where any value will do.
using Table = std::vector<std::optional<Word>>;

/// The one operand of an instruction that is not constant, if it is a word; for a load, its index.
ir::Ref variable_operand(const ir::View& view, ir::Index index);

class Tables {
public:
    /// `possible` has, by instruction, the bits that its variable operand can have there.
    Tables(const ir::View& view, const std::vector<Word>& possible);

    /// It has no root if the value depends on more.
    const Domain& domain(ir::Index index) const { return domains_[index]; }
    /// Narrows `domain` to the bits that do matter. The table is empty once too much work has gone into them.
    Table tabulate(ir::Index index, Domain& domain);

private:
    Domain find_domain(ir::Index index, Word possible) const;
    Domain of_construct(ir::Index opener) const;
    ir::Index run_construct(ir::Index opener);
    ir::Index run_region(ir::Index marker);
    std::optional<std::uint64_t> compute(ir::Index index);
    std::optional<std::uint64_t> value_of(ir::Ref value);

    const ir::View& view_;
    const ir::Function& function_;
    std::vector<Domain> domains_;  // a construct's is that of its conditions
    std::vector<ir::Index> depths_;

    // One evaluation.
    ir::Ref root_;
    Word root_value_ = 0;
    ir::Index stamp_ = 0;
    std::vector<std::pair<ir::Index, std::optional<std::uint64_t>>> values_;  // with their stamps
    std::int64_t work_left_;
};

}  // namespace whittle::analysis
