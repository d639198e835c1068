#include "spirv/grammar.hpp"

#include <algorithm>
#include <array>

namespace whittle::spirv {
namespace {

#include "spirv/tables.gen.inc"

constexpr bool is_core(const OpInfo& op) {
    return op.group != OpClass::Glsl && op.group != OpClass::Internal;
}
constexpr bool is_glsl(const OpInfo& op) { return op.group == OpClass::Glsl; }

/// A table from the numbers of the selected operations to their `Op`.
template <bool (*selected)(const OpInfo&)>
constexpr auto index_by_number() {
    constexpr std::size_t size = [] {
        std::size_t largest = 0;
        for (const OpInfo& op : kOps) {
            if (selected(op)) largest = std::max<std::size_t>(largest, op.opcode);
        }
        return largest + 1;
    }();
    std::array<Op, size> table{};
    for (std::size_t i = 0; i < kOpCount; ++i) {
        if (selected(kOps[i])) table[kOps[i].opcode] = static_cast<Op>(i);
    }
    return table;
}

constexpr auto kByOpcode = index_by_number<is_core>();
constexpr auto kByGlslNumber = index_by_number<is_glsl>();

}  // namespace

std::span<const OperandInfo> OpInfo::operands() const { return {kOperands + first_operand, operand_count}; }

std::span<const OperandInfo> EnumerantInfo::parameters() const {
    return {kOperands + first_parameter, parameter_count};
}

constexpr const OpInfo* kOpTable = kOps;
constexpr std::span<const Op> kOpsByOpcode = kByOpcode;

const KindInfo& info(Kind kind) { return kKinds[static_cast<std::size_t>(kind)]; }

Op op_from_glsl(std::uint32_t number) {
    return number < kByGlslNumber.size() ? kByGlslNumber[number] : Op::Unknown;
}

Op op_from_name(std::string_view name) {
    const auto name_of = [](Op op) { return std::string_view(info(op).name); };
    const Op* found = std::ranges::lower_bound(kOpsByName, name, {}, name_of);
    return found != std::end(kOpsByName) && name_of(*found) == name ? *found : Op::Unknown;
}

const EnumerantInfo* find_enumerant(Kind kind, std::uint32_t value) {
    const EnumerantInfo* begin = kEnumerants + info(kind).first_enumerant;
    const EnumerantInfo* end = begin + info(kind).enumerant_count;
    if (value < info(kind).enumerant_count && begin[value].value == value) return begin + value;
    const EnumerantInfo* found = std::lower_bound(
        begin, end, value, [](const EnumerantInfo& e, std::uint32_t v) { return e.value < v; });
    return found != end && found->value == value ? found : nullptr;
}

std::string enumerant_name(Kind kind, std::uint32_t value) {
    const EnumerantInfo* found = find_enumerant(kind, value);
    return found != nullptr ? found->name : std::to_string(value);
}

}  // namespace whittle::spirv
