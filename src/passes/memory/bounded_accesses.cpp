#include "passes/memory/bounded_accesses.hpp"

#include "passes/bits/word_rewriter.hpp"

namespace whittle::passes {

using namespace ir;

namespace {

class Surveyor : public WordRewriter {
public:
    Surveyor(Builder& out, const Function& source, Context& context, std::vector<Bounded>& found)
        : WordRewriter(out, source, context), found_(found) {}

private:
    void rewrite(Index index) override {
        const Op op = source_[index].op;
        if ((op == Op::Load || op == Op::Store) && may_be_out_of_range(in_, source_.args(index)[0]))
            found_[index] = judge(map(source_.args(index)[0]));
        copy(index);
    }

    bool is_below(Ref index, Ref length) {
        return analysis::is_word(out_.type(index)) &&
               (facts_.holds({index, length, false, true}) ||
                (facts_.holds({word(0), index, true, false}) && facts_.holds({index, length, true, true})));
    }

    Bounded judge(Ref pointer) {
        const Refs chain = out_.is_access_chain(pointer) ? out_.args(pointer) : Refs{pointer};
        Ref type = out_.type(chain[0]).element;
        if (module_.op(chain[0]) != Op::Variable || module_.type(type).kind != TypeKind::Struct)
            return Bounded::No;
        Bounded bounded = Bounded::ByType;
        for (std::size_t i = 1; i < chain.size(); ++i) {
            const Type outer = module_.type(type);
            if (outer.kind == TypeKind::Struct) {
                type = module_.element_type(type, module_.scalar(chain[i]).value_or(outer.count));
                continue;
            }
            Ref length = word(outer.count);
            if (module_.op(type) == Op::TypeRuntimeArray && i == 2) {
                const auto member = static_cast<Index>(module_.scalar(chain[1]).value_or(0));
                length = out_.emit(Op::ArrayLength, word_type_, {chain[0], Ref::literal(member)});
                bounded = Bounded::ByRange;
            }
            if (!is_below(chain[i], length)) return Bounded::No;
            type = outer.element;
        }
        return bounded;
    }

    std::vector<Bounded>& found_;
};

}  // namespace

std::vector<Bounded> find_bounded_accesses(Context& context, const Function& function) {
    std::vector<Bounded> found(function.size());
    if (!function.code.empty() && is_shallow(function))
        rewritten<Surveyor>(context, function, context, found);
    return found;
}

}  // namespace whittle::passes
