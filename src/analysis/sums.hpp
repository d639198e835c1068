// Integer sums, differences and constant multiples, seen as linear forms modulo 2^32.
#pragma once

#include "analysis/bounds.hpp"
#include "ir/view.hpp"

namespace whittle::analysis {

/// `factor * scale * atom`. A scale is the same for the job; either may be none, for 1.
struct Addend {
    ir::Ref atom;
    ir::Ref scale;
    Word factor = 0;

    std::uint64_t key() const { return std::uint64_t{atom.bits()} << 32 | scale.bits(); }
};

struct Sum {
    SmallVector<Addend, 4> terms;  ///< by key
    Word constant = 0;
};

/// `a + b * factor`
Sum combine(const Sum& a, const Sum& b, Word factor);

inline bool is_negative(Word factor) { return factor > 0x80000000; }
inline Word size_of(Word factor) { return is_negative(factor) ? 0 - factor : factor; }

/// The sums of a function. Each is over the values that come into its stretch of straight code.
class Sums {
public:
    Sums(const ir::View& view, std::size_t most_terms);

    /// Returns whether an instruction is a sum. Its operands must have been tried before it. `adds` says that
    /// it is an Or of words with no bit in common.
    bool try_instruction(ir::Index index, bool adds = false);
    /// Says that an instruction is this sum, unless that is too long.
    bool set(ir::Index index, Sum sum);
    /// Whether `user` sees `value` as a sum, and not as an atom.
    bool is_sum(ir::Ref value, ir::Index user) const {
        return value.is_local() && slots_[value.index()] != 0 &&
               stretches_[value.index()] == stretches_[user];
    }
    Sum of(ir::Ref value, ir::Index user) const;

private:
    const ir::View& view_;
    std::size_t most_terms_;
    std::vector<ir::Index> stretches_;  // by instruction: the last marker, jump or phi before it
    std::vector<ir::Index> slots_;      // by instruction: into `sums_`, from 1
    std::vector<Sum> sums_{{}};
};

}  // namespace whittle::analysis
