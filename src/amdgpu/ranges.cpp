#include "amdgpu/ranges.hpp"

#include "passes/bits/word_rewriter.hpp"
#include "spirv/grammar.hpp"

namespace whittle::amdgpu {

using namespace ir;

namespace {

bool is_image_access(Op op) { return spirv::info(op).group == spirv::OpClass::Image; }

class Surveyor : public passes::WordRewriter {
public:
    Surveyor(Builder& out, const Function& source, passes::Context& context, Ranges& ranges)
        : WordRewriter(out, source, context), ranges_(ranges) {}

private:
    void rewrite(Index index) override {
        const Op op = source_[index].op;
        const bool matters = is_image_access(op) || op == Op::ConvertUToF || op == Op::ConvertSToF;
        for (Index i = 0; matters && i < source_[index].count; ++i) {
            const Ref arg = source_.args(index)[i];
            const Type type = arg.is_local() ? in_.type(arg) : Type{};
            for (Index lane = 0; type.lane_kind == TypeKind::Int && type.width == 32 && lane < type.lanes();
                 ++lane)
                ranges_[{index, i}].push_back(facts_.of(lane_of(map(arg), lane)).high);
        }
        copy(index);
    }

    Ref lane_of(Ref value, Index lane) {
        return out_.type(value).is_vector() ? out_.extract(value, lane) : value;
    }

    Ranges& ranges_;
};

}  // namespace

Ranges find_ranges(Module& module, const Function& function) {
    Ranges ranges;
    passes::Runner runner;
    passes::Context context{runner, module};
    if (std::ranges::any_of(function.code, is_image_access, &Inst::op))
        passes::rewritten<Surveyor>(context, function, context, ranges);
    return ranges;
}

}  // namespace whittle::amdgpu
