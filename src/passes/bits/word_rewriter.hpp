// The base of the passes that work on 32-bit integers: it knows their facts and their uses.
#pragma once

#include "analysis/facts.hpp"
#include "passes/rewrite.hpp"

namespace whittle::passes {

/// Whether there could be anything for a WordRewriter to do.
bool computes_words(const ir::Module& module, const ir::Function& function);
/// Whether a WordRewriter may copy it: one takes over 1 KiB of stack for each level of nesting, and a
/// caller's thread may have 1 MiB.
bool is_shallow(const ir::Function& function);

class WordRewriter : public ir::Rewriter, private ir::Advisor {
public:
    WordRewriter(ir::Builder& out, const ir::Function& source, Context& context);

protected:
    /// In place of `visit`.
    virtual void rewrite(ir::Index index) { copy(index); }
    ir::Ref advise(const ir::Node& /*node*/) override { return {}; }

    /// How often the source uses what an output value stands for; 0 for one that a rewrite made on the way.
    ir::Index uses(ir::Ref value) const {
        return value.is_local() && value.index() < uses_.size() ? uses_[value.index()] : 0;
    }

    // Unsigned words.
    ir::Ref word(std::uint32_t bits) { return module_.constant(word_type_, bits); }
    ir::Ref emit(ir::Op op, ir::Ref a, ir::Ref b) { return out_.emit(op, word_type_, {a, b}); }
    ir::Ref emit(const analysis::Field& field);
    ir::Ref cast(ir::Ref value, ir::Ref type) {
        return out_.type_of(value) == type ? value : out_.emit(ir::Op::Bitcast, type, {value});
    }

    Context& context_;
    analysis::Facts facts_;
    const std::vector<ir::Index> source_uses_;
    const ir::Ref word_type_;

private:
    void visit(ir::Index index) final;
    void bound_counter(ir::Index loop);

    std::vector<ir::Index> uses_;
};

}  // namespace whittle::passes
