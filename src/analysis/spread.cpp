#include "analysis/spread.hpp"

#include "analysis/facts.hpp"

#include <bit>
#include <cmath>

namespace whittle::analysis {

using namespace ir;

namespace {

constexpr Spread kScattered{kSubgroupLanes, kSubgroupLanes, 0};
/// Of an element whose size specialization decides.
constexpr float kUnknownStride = 64;
constexpr float kWidestSpan = 0x1p32F;
constexpr std::uint64_t kLargestSize = 1ULL << 32;

Spread consecutive(float count) { return {count, 1, count - 1}; }

Spread sum(const Spread& a, const Spread& b) {
    const float distinct = std::min(a.distinct * b.distinct, kSubgroupLanes);
    return {distinct, std::min(a.clusters * b.clusters, distinct), std::min(a.span + b.span, kWidestSpan)};
}

Spread scaled(const Spread& a, float factor) {
    const float span = std::min(std::floor(a.span * factor), kWidestSpan);
    return {std::min(a.distinct, a.clusters * (span + 1)), a.clusters, span};
}

/// Of a value that is at most `most`, and is one of `values`.
Spread limited(const Spread& a, float most, float values) {
    const float distinct = std::min(a.distinct, values);
    return {distinct, 1, a.clusters == 1 ? std::min(a.span, most) : most};
}

class Finder {
public:
    Finder(const View& view, const Decorations& decorations, const Uniformities& uniformities)
        : view_(view), decorations_(decorations), spreads_(view.function().size()) {
        if (const auto size = fixed_group_size(view.module(), decorations))
            row_ = std::min(static_cast<float>((*size)[0]), kSubgroupLanes);
        for (const Index index : view.function().all()) {
            if (uniformities.at(index) == Uniformity::Lane && view.function()[index].type)
                spreads_[index] = derive(Ref::local(index));
        }
    }

    std::vector<Spread> take() { return std::move(spreads_); }

private:
    Spread of(Ref value) const { return value.is_local() ? spreads_[value.index()] : Spread{}; }

    std::optional<Spread> of_built_in(Ref pointer, std::uint64_t axis) const {
        using spirv::BuiltIn;
        const Ref root = view_.root(pointer);
        const std::optional<BuiltIn> built_in = root.is_global() ? decorations_.built_in(root) : std::nullopt;
        if (built_in == BuiltIn::GlobalInvocationId || built_in == BuiltIn::LocalInvocationId)
            return consecutive(axis == 0 ? row_ : axis == 1 ? std::ceil(kSubgroupLanes / row_) : 1);
        if (built_in == BuiltIn::LocalInvocationIndex || built_in == BuiltIn::SubgroupLocalInvocationId ||
            built_in == BuiltIn::VertexIndex)
            return consecutive(kSubgroupLanes);
        return std::nullopt;
    }

    Spread of_chain(Ref chain) const {
        const Module& module = view_.module();
        Spread spread = of(view_.arg(chain, 0));
        Ref type = view_.type(view_.arg(chain, 0)).element;
        for (const Ref index : view_.args(chain, 1)) {
            const Ref outer = type;
            type = module.element_type(outer, module.scalar(index).value_or(0));
            if (of(index).distinct == 1 || !type) continue;
            std::optional<std::uint64_t> stride = decorations_.find(outer, spirv::Decoration::ArrayStride);
            if (!stride) stride = natural_size(module, type);
            spread = sum(spread, scaled(of(index), stride ? static_cast<float>(*stride) : kUnknownStride));
        }
        return spread;
    }

    /// Of an operation whose second operand is this constant.
    std::optional<Spread> with_constant(Op op, const Spread& first, std::uint32_t constant) const {
        const auto number = static_cast<float>(constant);
        switch (op) {
        case Op::IMul:
            return scaled(first, std::abs(static_cast<float>(static_cast<std::int32_t>(constant))));
        case Op::ShiftLeftLogical: return scaled(first, std::exp2(std::min(number, 32.F)));
        case Op::ShiftRightLogical:
        case Op::ShiftRightArithmetic: return scaled(first, std::exp2(-number));
        case Op::UDiv:
        case Op::SDiv: return scaled(first, 1 / std::max(number, 1.F));
        case Op::BitwiseAnd:
            return limited(first, number, std::exp2(static_cast<float>(std::popcount(constant))));
        case Op::UMod:
        case Op::SMod: return limited(first, number, std::max(number, 1.F));
        default: return std::nullopt;
        }
    }

    Spread derive(Ref value) const {
        const Op op = view_.op(value);
        const Refs args = view_.args(value);
        if (view_.is_access_chain(value)) return of_chain(value);
        if (const std::optional<Word> constant =
                args.size() == 2 ? word_constant(view_, args[1]) : std::nullopt) {
            if (const std::optional<Spread> spread = with_constant(op, of(args[0]), *constant))
                return *spread;
        }
        switch (op) {
        case Op::IAdd:
        case Op::ISub:
        case Op::BitwiseOr:
        case Op::BitwiseXor:
        case Op::GlslUMin:
        case Op::GlslSMin:
        case Op::GlslSMax: return sum(of(args[0]), of(args[1]));
        case Op::Bitcast:
        case Op::UConvert:
        case Op::SConvert:
        case Op::CopyObject:
        case Op::GlslUClamp:
        case Op::GlslSClamp: return of(args[0]);
        case Op::BitFieldUExtract: {
            const float values =
                std::exp2(static_cast<float>(std::min(word_constant(view_, args[2]).value_or(32), 32U)));
            return limited(kScattered, values - 1, values);
        }
        case Op::Phi: {
            // A counter keeps the distances that it starts with.
            const bool counts = args.size() == 2 && args[1].is_local() && args[1].index() > value.index() &&
                                view_.op(skip_sign_casts(view_, args[1])) == Op::IAdd;
            return counts ? of(args[0]) : kScattered;
        }
        case Op::CompositeExtract: {
            const Ref vector = view_.op(args[0]) == Op::Bitcast ? view_.arg(args[0], 0) : args[0];
            if (view_.op(vector) != Op::Load || args.size() != 2) return of(args[0]);
            return of_built_in(view_.arg(vector, 0), view_.module().word(args[1])).value_or(of(args[0]));
        }
        case Op::Load: {
            const Ref axis = view_.is_access_chain(args[0]) ? view_.args(args[0]).back() : Ref();
            if (const auto spread = of_built_in(args[0], view_.module().scalar(axis).value_or(0)))
                return *spread;
            return kScattered;
        }
        default: break;
        }
        float distinct = 1;
        for (const Ref arg : args) distinct = std::min(distinct * of(arg).distinct, kSubgroupLanes);
        return distinct == 1 ? kScattered : Spread{distinct, distinct, 0};
    }

    const View& view_;
    const Decorations& decorations_;
    float row_ = kSubgroupLanes;  // the lanes that have one y
    std::vector<Spread> spreads_;
};

}  // namespace

float Spread::pieces(float bytes, float size) const {
    return std::min(distinct * std::ceil(bytes / size), clusters * std::ceil((span + bytes) / size));
}

std::vector<Spread> find_spreads(const View& view, const Decorations& decorations,
                                 const Uniformities& uniformities) {
    return Finder(view, decorations, uniformities).take();
}

std::optional<std::uint64_t> natural_size(const Module& module, Ref type_ref) {
    const Type type = module.type(type_ref);
    if (type.lanes() != 0)
        return (type.lanes() == 3 ? 4 : type.lanes()) * (type.width == 1 ? 4U : type.width / 8U);
    if (!type.is_aggregate() || type.count == 0) return std::nullopt;
    std::uint64_t size = 0;
    for (Index i = 0; i < (type.kind == TypeKind::Struct ? type.count : 1) && size < kLargestSize; ++i) {
        const std::optional<std::uint64_t> part = natural_size(module, module.element_type(type_ref, i));
        if (!part) return std::nullopt;
        // A member is padded as much as any alignment can ask.
        size += type.kind == TypeKind::Struct ? (*part + 15) / 16 * 16 : *part * type.count;
    }
    return std::min(size, kLargestSize);
}

}  // namespace whittle::analysis
