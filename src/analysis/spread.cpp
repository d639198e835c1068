#include "analysis/spread.hpp"

#include "analysis/facts.hpp"

#include <bit>
#include <cmath>

namespace whittle::analysis {

using namespace ir;

namespace {

/// The lanes hold `distinct` values, which lie in `clusters` of a width of `span` each. A pointer's is in
/// bytes.
struct Spread {
    float distinct = 1;
    float clusters = 1;
    float span = 0;
};

/// Of data. Neighbouring lanes often have values that lie close together.
constexpr Spread kScattered{kSubgroupLanes, 12, 0};
constexpr float kWidestSpan = 0x1p32F;
constexpr float kTexelBytes = 4;
constexpr float kLanesPerBankConflict = 16;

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

Footprint footprint_of(const Spread& pointer) {
    const auto pieces = [&](float size) {
        return std::min(pointer.distinct, pointer.clusters * std::ceil((pointer.span + 1) / size));
    };
    const float lines = pieces(kLineBytes);
    return {pointer.distinct, pieces(kSectorBytes), lines,
            std::min(lines, 1 + pointer.distinct / kLanesPerBankConflict)};
}

class Finder {
public:
    Finder(const View& view, const Decorations& decorations, const Uniformities& uniformities)
        : view_(view), decorations_(decorations), spreads_(view.function().size()) {
        if (const auto size = fixed_group_size(view.module(), decorations))
            row_ = std::min(static_cast<float>((*size)[0]), kSubgroupLanes);
        const Function& function = view.function();
        // Only what leads to an address matters, and nothing is looked up forward.
        std::vector<std::uint8_t> is_needed(function.size());
        for (Index index = function.size(); index-- > 1;) {
            const Op op = function[index].op;
            if (view.is_access_chain(Ref::local(index)) || op == Op::ImageWrite) is_needed[index] = 1;
            if (is_needed[index] == 0 || op == Op::Load) continue;
            for (const Ref arg : function.args(index)) is_needed[arg.is_local() ? arg.index() : 0] = 1;
        }
        for (const Index index : function.all()) {
            if (is_needed[index] != 0 && uniformities.at(index) == Uniformity::Lane && function[index].type)
                spreads_[index] = derive(Ref::local(index));
        }
    }

    Spread of(Ref value) const { return value.is_local() ? spreads_[value.index()] : Spread{}; }

private:
    Spread along(std::uint64_t axis) const {
        return consecutive(axis == 0 ? row_ : axis == 1 ? std::ceil(kSubgroupLanes / row_) : 1);
    }

    std::optional<Spread> of_built_in(Ref pointer, std::uint64_t axis) const {
        using spirv::BuiltIn;
        const Ref root = view_.root(pointer);
        const std::optional<BuiltIn> built_in = root.is_global() ? decorations_.built_in(root) : std::nullopt;
        if (built_in == BuiltIn::GlobalInvocationId || built_in == BuiltIn::LocalInvocationId)
            return along(axis);
        if (built_in == BuiltIn::LocalInvocationIndex || built_in == BuiltIn::SubgroupLocalInvocationId ||
            built_in == BuiltIn::VertexIndex)
            return consecutive(kSubgroupLanes);
        return std::nullopt;
    }

    Spread of_chain(Ref chain) const {
        Spread spread = of(view_.arg(chain, 0));
        for (const Step& step : steps_of(view_, decorations_, chain))
            spread = sum(spread, scaled(of(step.index), static_cast<float>(step.stride)));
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
        const RefSpan args = view_.function().args(value.index());
        if (view_.is_access_chain(value)) return of_chain(value);
        if (const auto constant = args.size() == 2 ? view_.module().splat_value(args[1]) : std::nullopt) {
            if (const auto spread = with_constant(op, of(args[0]), static_cast<Word>(*constant)))
                return *spread;
        }
        // Taking an index apart by a size that the job gives leaves most lanes in one row.
        if (args.size() == 2 && args[1].is_local() && of(args[1]).distinct == 1) {
            if (op == Op::UDiv || op == Op::SDiv) return scaled(of(args[0]), 1 / kSubgroupLanes);
            if (op == Op::UMod || op == Op::SMod || op == Op::BitwiseAnd) return of(args[0]);
        }
        switch (op) {
        case Op::Select: {
            const Spread wider = of(args[of(args[1]).distinct > of(args[2]).distinct ? 1 : 2]);
            return wider.distinct > 1 ? wider : consecutive(2);
        }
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
        case Op::CompositeConstruct:
        case Op::VectorShuffle:
        case Op::GlslUClamp:
        case Op::GlslSClamp: return of(args[0]);
        case Op::BitFieldUExtract: {
            const std::optional<Word> offset = word_constant(view_, args[1]);
            const float values =
                std::exp2(static_cast<float>(std::min(word_constant(view_, args[2]).value_or(32), 32U)));
            return limited(offset ? scaled(of(args[0]), std::exp2(-static_cast<float>(*offset))) : kScattered,
                           values - 1, values);
        }
        case Op::Phi: {
            // A counter keeps the distances that it starts with.
            const bool counts = args.size() == 2 && args[1].is_local() && args[1].index() > value.index() &&
                                view_.op(skip_sign_casts(view_, args[1])) == Op::IAdd;
            return counts ? of(args[0]) : kScattered;
        }
        case Op::CompositeExtract: {
            // A vector has the spread of its x. One that is made of the invocation's place has rows in its y.
            const Spread vector = of(args[0]);
            const std::uint32_t axis = args.size() == 2 ? view_.module().word(args[1]) : 0;
            return axis == 0 || vector.clusters > 1 ? vector : along(axis);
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

std::vector<Footprint> guess_footprints(const View& view, const Decorations& decorations,
                                        const Uniformities& uniformities) {
    const Finder finder(view, decorations, uniformities);
    const Function& function = view.function();
    std::vector<Footprint> footprints(function.size());
    for (const Index index : function.all()) {
        if (view.is_access_chain(Ref::local(index)))
            footprints[index] = footprint_of(finder.of(Ref::local(index)));
        if (function[index].op == Op::ImageWrite)
            footprints[index] = footprint_of(scaled(finder.of(function.args(index)[1]), kTexelBytes));
    }
    return footprints;
}

}  // namespace whittle::analysis
