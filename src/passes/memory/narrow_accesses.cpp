// The last pass. It undoes the forms that the peephole keeps for the sake of value numbering, and loads only
// the parts of a value that are used.
//
//   extract(extract(s, 1), 2)     =>   extract(s, 1, 2)
//   extract(load(p), 2)           =>   load(chain(p, 2))
#include "passes/rewrite.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

/// SPIR-V's universal limit.
constexpr Index kMaxIndices = 255;

struct Uses {
    Index count = 0;
    Index extracts = 0;
    Index first_extract = 0;
    Index next_extract = 0;  // of the same value as this one

    bool are_all_extracts() const { return count != 0 && count == extracts; }
};

std::vector<Uses> find_uses(const Function& function) {
    std::vector<Uses> uses(function.size());
    for (Index index = function.size() - 1; index > 0; --index) {
        const Inst& inst = function[index];
        for (const Ref arg : function.args(index)) {
            if (!arg.is_local()) continue;
            Uses& of_arg = uses[arg.index()];
            ++of_arg.count;
            if (inst.op != Op::CompositeExtract || inst.attrs.pinned() || inst.count != 2) continue;
            ++of_arg.extracts;
            uses[index].next_extract = of_arg.first_extract;
            of_arg.first_extract = index;
        }
    }
    return uses;
}

class Policy {
public:
    Policy(const View& view, Level level) : uses(find_uses(view.function())), view_(view), level_(level) {}

    /// Whether a loaded value, or a part of one, is better read by its parts.
    bool reads_parts(Index index) const {
        const Type type = view_.type(Ref::local(index));
        if (!uses[index].are_all_extracts() || !type.is_plain || (!type.is_vector() && !type.is_aggregate()))
            return false;
        if (uses[index].count == 1) return true;
        // Parts cost two instructions each, where extracts cost one.
        return level_ == Level::Speed && type.is_aggregate() && uses[index].count < type.count;
    }

    bool narrows(Index index) const {
        const Inst& inst = view_.function()[index];
        if (inst.op != Op::Load || inst.count != 1 || inst.effect > Effect::Reads || inst.attrs.pinned() ||
            !reads_parts(index))
            return false;
        const Ref pointer = view_.function().args(index)[0];
        return view_.op(view_.root(pointer)) == Op::Variable && !view_.attrs(pointer).pinned() &&
               view_.arg_count(pointer) < kMaxIndices / 2;
    }

    bool is_skipped_step(Ref value) const {
        return is_open(view_, value, Op::CompositeExtract) && uses[value.index()].are_all_extracts();
    }

    const std::vector<Uses> uses;

private:
    const View& view_;
    Level level_;
};

class Narrower : public Rewriter {
public:
    Narrower(Builder& out, const Function& source, const Policy& policy)
        : Rewriter(out, source), policy_(policy), is_done_(source.size()) {}

private:
    void visit(Index index) override {
        if (is_done_[index]) return;
        const Inst& inst = source_[index];
        if (policy_.narrows(index)) {
            const Ref pointer = map(source_.args(index)[0]);
            return read_parts(index, out_.op(pointer) == Op::AccessChain ? out_.args(pointer) : Refs{pointer},
                              inst.attrs);
        }
        if (inst.op != Op::CompositeExtract || !policy_.is_skipped_step(source_.args(index)[0]))
            return copy(index);
        const Ref step = map(source_.args(index)[0]);
        if (out_.op(step) != Op::CompositeExtract || out_.arg_count(step) > kMaxIndices) return copy(index);
        Refs args = out_.args(step);
        args.append(source_.args(index).subspan(1));
        define(index, out_.emit(inst.op, inst.type, args, inst.attrs));
    }

    /// Loads each used part of `whole` here, where memory is as the source's load saw it.
    void read_parts(Index whole, const Refs& chain, Attrs attrs) {
        for (Index part = policy_.uses[whole].first_extract; part != 0;
             part = policy_.uses[part].next_extract) {
            is_done_[part] = true;
            Refs longer = chain;
            longer.push_back(module_.index_constant(module_.word(source_.args(part)[1])));
            if (policy_.reads_parts(part) && longer.size() < kMaxIndices) {
                read_parts(part, longer, attrs);
                continue;
            }
            const Ref type = source_[part].type;
            const Ref pointer =
                out_.emit(Op::AccessChain, module_.pointer_type(out_.type(chain[0]).storage, type), longer);
            define(part, out_.emit(Op::Load, type, {pointer}, attrs));
        }
    }

    const Policy& policy_;
    std::vector<bool> is_done_;
};

}  // namespace

bool narrow_accesses(Context& context, Function& function) {
    const View view(context.module, function);
    const Policy policy(view, context.level);
    for (const Index index : function.all()) {
        if (policy.narrows(index) || policy.is_skipped_step(Ref::local(index))) {
            return rewrite<Narrower, false>(context, function, policy);
        }
    }
    return false;
}

}  // namespace whittle::passes
