#include "analysis/footprint.hpp"

#include <algorithm>

namespace whittle::analysis {

using namespace ir;

namespace {

/// Of an element whose size specialization decides.
constexpr std::uint64_t kUnknownStride = 64;
constexpr std::uint64_t kLargestSize = 1ULL << 32;
constexpr std::uint64_t kBankBytes = 4;

}  // namespace

Footprint measure_footprint(std::span<std::uint64_t> offsets) {
    std::ranges::sort(offsets);
    Footprint footprint{0, 0, 0, 0};
    std::array<float, kLineBytes / kBankBytes> banks{};
    for (std::size_t i = 0; i < offsets.size(); ++i) {
        const auto is_new = [&](std::uint64_t size) {
            return i == 0 || offsets[i] / size != offsets[i - 1] / size ? 1.F : 0.F;
        };
        footprint.addresses += is_new(1);
        footprint.sectors += is_new(kSectorBytes);
        footprint.lines += is_new(kLineBytes);
        banks[offsets[i] / kBankBytes % banks.size()] += is_new(kBankBytes);
    }
    footprint.conflicts = std::ranges::max(banks);
    return footprint;
}

SmallVector<Step, 4> steps_of(const View& view, const Decorations& decorations, Ref chain) {
    const Module& module = view.module();
    SmallVector<Step, 4> steps;
    Ref type = view.type(view.arg(chain, 0)).element;
    for (const Ref index : view.args(chain, 1)) {
        const Ref outer = type;
        type = module.type(outer).kind == TypeKind::Struct
                   ? module.element_type(outer, module.scalar(index).value_or(0))
                   : module.type(outer).element;
        if (!index.is_local() || !type) continue;
        const std::optional<std::uint64_t> stride = decorations.find(outer, spirv::Decoration::ArrayStride);
        steps.push_back({index, stride ? *stride : natural_size(module, type).value_or(kUnknownStride)});
    }
    return steps;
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
