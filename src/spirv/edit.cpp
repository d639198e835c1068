#include "spirv/edit.hpp"

#include "spirv/editor.hpp"
#include "spirv/record.hpp"
#include "support/decimal.hpp"
#include "support/error.hpp"
#include "support/number.hpp"

#include <charconv>
#include <cmath>
#include <map>
#include <optional>
#include <set>

namespace whittle::spirv {
namespace {

bool is_extended(const Instruction& inst) {
    return inst.op == Op::ExtInst || inst.op == Op::ExtInstWithForwardRefsKHR;
}

bool is_assume_capability(const Instruction& inst) {
    return inst.op == Op::Capability && static_cast<Capability>(inst.word(1)) == Capability::ExpectAssumeKHR;
}

template <class Number, class... Format>
std::optional<Number> parse_all(std::string_view text, Format... format) {
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, format...);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

Op frozen(Op op) {
    switch (op) {
    case Op::SpecConstantTrue: return Op::ConstantTrue;
    case Op::SpecConstantFalse: return Op::ConstantFalse;
    case Op::SpecConstant: return Op::Constant;
    default: return op;
    }
}

bool is_spec_id(const Instruction& inst) {
    return inst.op == Op::Decorate && static_cast<Decoration>(inst.word(2)) == Decoration::SpecId;
}

void append_constant(Words& out, const Instruction& constant, const Instruction& type,
                     const Specialization& wanted, bool bakes) {
    const auto refuse = [&](const std::string& kind) {
        return Error("specialization constant " + std::to_string(wanted.id) + " is " + kind +
                     ", which cannot be '" + wanted.value + "'");
    };
    Words operands{constant.word(1), constant.word(2)};
    if (type.op == Op::TypeBool) {
        const bool is_true = wanted.value == "true" || wanted.value == "1" || wanted.value == "0x1";
        if (!is_true && wanted.value != "false" && wanted.value != "0" && wanted.value != "0x0")
            throw refuse("a boolean");
        const Op op = is_true ? Op::SpecConstantTrue : Op::SpecConstantFalse;
        return append_instruction(out, bakes ? frozen(op) : op, operands);
    }
    const std::uint32_t width = type.word(2);
    const bool is_float = type.op == Op::TypeFloat;
    if (width != 16 && width != 32 && width != 64 && (width != 8 || is_float))
        throw refuse("of an unusual width");
    if (is_float && type.words.size() > 3) throw refuse("not an IEEE 754 number");
    // For a default, spirv-opt reads this as a hexadecimal float, not as bits.
    if (is_float && !bakes && wanted.value.find_first_of("xX") != std::string::npos)
        throw refuse("a float, in decimal");
    const std::optional<std::uint64_t> bits =
        is_float ? parse_float(wanted.value, width) : parse_integer(wanted.value, width, type.word(3) != 0);
    if (!bits) {
        throw refuse((is_float            ? "a float of "
                      : type.word(3) != 0 ? "a signed integer of "
                                          : "an unsigned integer of ") +
                     std::to_string(width) + " bits");
    }
    operands.push_back(static_cast<std::uint32_t>(*bits));
    if (width == 64) operands.push_back(static_cast<std::uint32_t>(*bits >> 32));
    append_instruction(out, bakes ? Op::Constant : Op::SpecConstant, operands);
}

Words with_values(const Binary& binary, std::span<const Specialization> values, bool bakes,
                  std::vector<Diagnostic>& warnings) {
    std::map<std::uint32_t, const Specialization*> by_spec_id;
    for (const Specialization& value : values) by_spec_id[value.id] = &value;
    std::map<std::uint32_t, const Specialization*> by_result;
    std::map<std::uint32_t, Instruction> types;
    std::set<std::uint32_t> found;
    Words result = Editor(binary).write([&](const Instruction& inst, Words& out) {
        switch (inst.op) {
        case Op::Decorate:
            if (!is_spec_id(inst) || !by_spec_id.contains(inst.word(3))) return true;
            by_result[inst.word(1)] = by_spec_id[inst.word(3)];
            return !bakes;
        case Op::TypeBool:
        case Op::TypeInt:
        case Op::TypeFloat: types[inst.word(1)] = inst; return true;
        case Op::SpecConstantTrue:
        case Op::SpecConstantFalse:
        case Op::SpecConstant:
            if (!by_result.contains(inst.word(2))) return true;
            if (!types.contains(inst.word(1))) inst.fail("has a type that is not a scalar");
            append_constant(out, inst, types[inst.word(1)], *by_result[inst.word(2)], bakes);
            found.insert(by_result[inst.word(2)]->id);
            by_result.erase(inst.word(2));
            return false;
        default: return true;
        }
    });
    if (!by_result.empty()) {
        throw Error("SpecId " + std::to_string(by_result.begin()->second->id) +
                    " is not on a scalar specialization constant");
    }
    for (const auto& [id, value] : by_spec_id) {
        if (found.contains(id)) continue;
        warnings.push_back(
            {Severity::Warning, "there is no specialization constant " + std::to_string(id), {}});
    }
    return result;
}

}  // namespace

std::optional<std::uint64_t> parse_integer(std::string_view text, unsigned width, bool is_signed) {
    const bool is_negative = text.starts_with('-');
    if (is_negative) text.remove_prefix(1);
    if (text.ends_with('u') || text.ends_with('U')) text.remove_suffix(1);
    const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
    const std::optional<std::uint64_t> magnitude =
        parse_all<std::uint64_t>(text.substr(is_hex ? 2 : 0), is_hex ? 16 : 10);
    if (!magnitude || (is_negative && !is_signed)) return std::nullopt;
    // Hexadecimal spells the bits, so it may set a signed number's top one.
    const std::uint64_t limit =
        is_negative ? 1ULL << (width - 1) : lane_mask(width) >> (is_signed && !is_hex ? 1 : 0);
    if (*magnitude > limit) return std::nullopt;
    const std::uint64_t bits = is_negative ? 0 - *magnitude : *magnitude;
    return is_signed ? static_cast<std::uint64_t>(sign_extend(bits, width)) : bits;
}

std::optional<std::uint64_t> parse_float(std::string_view text, unsigned width) {
    if (text.starts_with("0x") || text.starts_with("0X")) return parse_integer(text, width, false);
    if (text.ends_with('f') && !text.ends_with("inf")) text.remove_suffix(1);
    // Going through a double would round twice.
    const std::optional<double> value =
        width == 32 ? std::optional<double>(parse_decimal<float>(text)) : parse_decimal<double>(text);
    if (!value || (std::isfinite(*value) && !std::isfinite(round_to_width(*value, width))))
        return std::nullopt;
    return encode_float(*value, width);
}

std::string spell_bits(std::uint64_t bits) {
    std::array<char, 16> digits{};
    return "0x" + std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), bits, 16).ptr);
}

std::map<std::uint32_t, SpecConstant> list_spec_constants(const Binary& binary) {
    std::map<Id, std::uint32_t> spec_ids;
    std::map<Id, Instruction> types;
    std::map<std::uint32_t, SpecConstant> result;
    for (const Instruction inst : head_of(binary)) {
        if (is_spec_id(inst)) spec_ids[inst.word(1)] = inst.word(3);
        if (inst.op == Op::TypeBool || inst.op == Op::TypeInt || inst.op == Op::TypeFloat)
            types[inst.word(1)] = inst;
        if (inst.op == Op::TypeArray && spec_ids.contains(inst.word(3)) &&
            result.contains(spec_ids[inst.word(3)]))
            result[spec_ids[inst.word(3)]].is_length = true;
        if (frozen(inst.op) == inst.op || !spec_ids.contains(inst.word(2))) continue;
        if (!types.contains(inst.word(1))) inst.fail("has a type that is not a scalar");
        result.emplace(spec_ids[inst.word(2)], SpecConstant{types[inst.word(1)]});
    }
    return result;
}

Words strip_debug_info(const Binary& binary) {
    std::set<std::uint32_t> debug_sets;
    std::set<std::uint32_t> still_used;  // among them the format strings of debugPrintf
    for (const Instruction inst : binary) {
        if (inst.op == Op::ExtInstImport && inst.string(2).find("DebugInfo") != std::string_view::npos) {
            debug_sets.insert(inst.word(1));
        } else if (inst.op == Op::Unknown || (is_extended(inst) && !debug_sets.contains(inst.word(3)))) {
            still_used.insert(inst.words.begin(), inst.words.end());
        }
    }
    return Editor(binary).write([&](const Instruction& inst, Words&) {
        if (is_record(inst)) return true;
        if (inst.op == Op::String) return still_used.contains(inst.word(1));
        if (inst.op == Op::ExtInstImport) return !debug_sets.contains(inst.word(1));
        return is_extended(inst) ? !debug_sets.contains(inst.word(3)) : info(inst.op).group != OpClass::Debug;
    });
}

Words strip_non_semantic(const Binary& binary) {
    const auto describes_hlsl = [](std::uint32_t word) {
        const auto decoration = static_cast<Decoration>(word);
        return decoration == Decoration::UserSemantic || decoration == Decoration::CounterBuffer ||
               decoration == Decoration::UserTypeGOOGLE;
    };
    std::set<std::uint32_t> gone;
    for (const Instruction inst : binary) {
        if (inst.op == Op::ExtInstImport && inst.string(2).starts_with("NonSemantic."))
            gone.insert(inst.word(1));
        if (is_extended(inst) && gone.contains(inst.word(3))) gone.insert(inst.word(2));
    }
    return Editor(binary).write([&](const Instruction& inst, Words&) {
        switch (inst.op) {
        case Op::Extension:
            return inst.string(1) != "SPV_KHR_non_semantic_info" &&
                   inst.string(1) != "SPV_GOOGLE_user_type" &&
                   inst.string(1) != "SPV_GOOGLE_hlsl_functionality1";
        case Op::ExtInstImport:
        case Op::Name: return !gone.contains(inst.word(1));
        case Op::Decorate:
        case Op::DecorateId:
        case Op::DecorateString: return !gone.contains(inst.word(1)) && !describes_hlsl(inst.word(2));
        case Op::MemberDecorateString: return !describes_hlsl(inst.word(3));
        default: return !is_extended(inst) || !gone.contains(inst.word(3));
        }
    });
}

bool has_assumptions(const Binary& binary) {
    for (const Instruction inst : binary) {
        if (inst.op != Op::Capability) break;
        if (is_assume_capability(inst)) return true;
    }
    return false;
}

Words remove_assumptions(const Binary& binary) {
    const bool expects = !find_all(binary, Op::ExpectKHR).empty();
    return Editor(binary).write([&](const Instruction& inst, Words&) {
        const bool declares = is_assume_capability(inst) ||
                              (inst.op == Op::Extension && inst.string(1) == "SPV_KHR_expect_assume");
        return declares ? expects : inst.op != Op::AssumeTrueKHR;
    });
}

Words specialize(const Binary& binary, std::span<const Specialization> values,
                 std::vector<Diagnostic>& warnings) {
    return with_values(binary, values, true, warnings);
}

Words set_defaults(const Binary& binary, std::span<const Specialization> values,
                   std::vector<Diagnostic>& warnings) {
    return with_values(binary, values, false, warnings);
}

Words freeze_constants(const Binary& binary) {
    return Editor(binary).write([](const Instruction& inst, Words& out) {
        if (frozen(inst.op) == inst.op) return !is_spec_id(inst);
        append_instruction(out, frozen(inst.op), inst.words.subspan(1));
        return false;
    });
}

}  // namespace whittle::spirv
