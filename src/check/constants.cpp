#include "check/constants.hpp"

#include "check/random.hpp"
#include "spirv/declarations.hpp"
#include "spirv/edit.hpp"
#include "spirv/validate.hpp"
#include "support/number.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

namespace whittle::check {
namespace {

using spirv::Op;
using spirv::reflection::SpecConstant;
using spirv::reflection::TypeKind;

constexpr std::uint32_t kRunsPerSetting = 4;
constexpr std::uint32_t kLeastSettings = 8;
constexpr std::size_t kMostPlurals = 3;

using Numbers = std::set<std::uint64_t>;

/// What the shaders do with one specialization constant.
struct Uses {
    Numbers equals;  ///< the bits that ==, != or a switch has for it
    Numbers bounds;  ///< and those that <, <=, > or >= has
    bool sizes_array = false;
    bool sizes_workgroup = false;
};

/// Where a comparison's numbers go. Null for any other operation.
Numbers Uses::*list_for(Op op) {
    switch (op) {
    case Op::IEqual:
    case Op::INotEqual:
    case Op::FOrdEqual:
    case Op::FOrdNotEqual:
    case Op::FUnordEqual:
    case Op::FUnordNotEqual: return &Uses::equals;
    case Op::ULessThan:
    case Op::ULessThanEqual:
    case Op::UGreaterThan:
    case Op::UGreaterThanEqual:
    case Op::SLessThan:
    case Op::SLessThanEqual:
    case Op::SGreaterThan:
    case Op::SGreaterThanEqual:
    case Op::FOrdLessThan:
    case Op::FOrdLessThanEqual:
    case Op::FOrdGreaterThan:
    case Op::FOrdGreaterThanEqual:
    case Op::FUnordLessThan:
    case Op::FUnordLessThanEqual:
    case Op::FUnordGreaterThan:
    case Op::FUnordGreaterThanEqual: return &Uses::bounds;
    default: return nullptr;
    }
}

/// Adds to `uses`, which goes by constant_id.
void find_uses(const spirv::Binary& binary, std::map<std::uint32_t, Uses>& uses) {
    const spirv::Declarations declared(binary);
    const auto spec_id = [&](spirv::Id id) { return declared.literal({id}, spirv::Decoration::SpecId); };
    std::map<std::uint32_t, std::set<std::uint32_t>> made_of;  // the constant_ids behind each constant
    for (const spirv::Instruction& constant : declared.spec_constants)
        made_of[constant.word(2)] = {spec_id(constant.word(2)).value_or(0)};
    spirv::Words group_sizes;
    if (declared.workgroup_size) group_sizes.push_back(declared.workgroup_size->word(2));
    const auto compare = [&](Op op, const spirv::Instruction& inst, std::size_t first) {
        const auto list = list_for(op);
        for (std::size_t side = 0; list != nullptr && side < 2; ++side) {
            const auto id = spec_id(inst.word(first + side));
            const auto number = declared.fixed_value(inst.word(first + 1 - side));
            if (id && number) (uses[*id].*list).insert(*number);
        }
    };
    const auto combine = [&](const spirv::Instruction& inst, std::size_t first) {
        for (const std::uint32_t part : inst.words.subspan(first)) {
            if (part != inst.word(2) && made_of.contains(part))
                made_of[inst.word(2)].insert(made_of[part].begin(), made_of[part].end());
        }
    };
    for (const spirv::Instruction inst : binary) {
        switch (inst.op) {
        case Op::ExecutionModeId:
            group_sizes.insert(group_sizes.end(), inst.words.begin() + 3, inst.words.end());
            break;
        case Op::TypeArray:
            for (const std::uint32_t id : made_of[inst.word(3)]) uses[id].sizes_array = true;
            break;
        case Op::SpecConstantComposite: combine(inst, 3); break;
        case Op::SpecConstantOp:
            combine(inst, 4);
            compare(spirv::op_from_opcode(inst.word(3)), inst, 4);
            break;
        case Op::Switch:
            if (const auto id = spec_id(inst.word(1))) {
                for (std::size_t i = 3; i < inst.words.size(); i += 2) uses[*id].equals.insert(inst.words[i]);
            }
            break;
        default: compare(inst.op, inst, 3);
        }
    }
    for (const std::uint32_t size : group_sizes) {
        for (const std::uint32_t id : made_of[size]) uses[id].sizes_workgroup = true;
    }
}

template <typename Number>
Number number_from(std::uint64_t bits, std::uint32_t width) {
    if constexpr (std::is_floating_point_v<Number>) {
        return decode_float(bits, width);
    } else {
        return static_cast<Number>(bits << (64 - width)) >> (64 - width);
    }
}

/// An integer's next one, or itself at the end of its range. A float moves by enough to show.
template <typename Number>
Number beside(Number value, bool above) {
    if constexpr (std::is_floating_point_v<Number>) {
        return value + (above ? 0.5 : -0.5) * std::max(std::abs(value), 1.0);
    } else if (above) {
        return value == std::numeric_limits<Number>::max() ? value : value + 1;
    } else {
        return value == std::numeric_limits<Number>::min() ? value : value - 1;
    }
}

struct Settings {
    std::vector<Specialization> tested;      ///< what a shader asks about
    std::vector<Specialization> neighbours;  ///< of the defaults
    std::vector<Specialization> plurals;     ///< 2 for a count that is 1
};

template <typename Number>
void add_settings(const SpecConstant& constant, const Uses& uses, Settings& settings) {
    const auto read = [&](std::uint64_t bits) { return number_from<Number>(bits, constant.type.bits); };
    const Number usual = read(constant.default_bits);
    std::set<Number> seen;
    const auto add = [&](std::vector<Specialization>& list, Number value) {
        if (std::isfinite(static_cast<double>(value)) && value != usual && seen.insert(value).second)
            list.push_back({constant.id, fmt::format("{}", value)});
    };
    for (const std::uint64_t bits : uses.equals) add(settings.tested, read(bits));
    for (const std::uint64_t bits : uses.bounds) {
        for (const Number value : {beside(read(bits), false), read(bits), beside(read(bits), true)})
            add(settings.tested, value);
    }
    if (std::is_integral_v<Number> && constant.default_bits == 1)
        settings.plurals.push_back({constant.id, "2"});
    // The rest of a shader may be written for one length.
    if (uses.sizes_array) return;
    // A count or a step is seldom meant to be 0, or to change its sign.
    for (const Number value : {beside(usual, true), beside(usual, false)}) {
        if (value != 0 && std::signbit(value) == std::signbit(usual)) add(settings.neighbours, value);
    }
}

Settings other_settings(const Shader& a, const Shader& b) {
    const spirv::Reflection first = spirv::reflect(a.words);
    const spirv::Reflection second = spirv::reflect(b.words);
    std::map<std::uint32_t, Uses> uses;
    for (const Shader* shader : {&a, &b}) find_uses(spirv::Binary(shader->words), uses);
    Settings settings;
    for (const SpecConstant& constant : first.spec_constants) {
        const Uses& its = uses[constant.id];
        // Another workgroup size is another job.
        if (its.sizes_workgroup ||
            std::ranges::count(second.spec_constants, constant.id, &SpecConstant::id) == 0)
            continue;
        switch (constant.type.kind) {
        case TypeKind::Bool:
            settings.tested.push_back({constant.id, constant.default_bits != 0 ? "false" : "true"});
            break;
        case TypeKind::Int: add_settings<std::int64_t>(constant, its, settings); break;
        case TypeKind::Float: add_settings<double>(constant, its, settings); break;
        default: add_settings<std::uint64_t>(constant, its, settings);
        }
    }
    return settings;
}

/// Those that the shaders test for come first. Of either kind, there are no more than `most`.
std::vector<Specialization> choose_settings(Settings settings, std::uint64_t seed, std::size_t most) {
    Random random(seed);
    std::vector<Specialization> chosen;
    for (std::vector<Specialization>* list : {&settings.tested, &settings.neighbours}) {
        for (std::size_t i = 0; i < std::min(list->size(), most); ++i) {
            std::swap((*list)[i], (*list)[i + random.below(list->size() - i)]);
            chosen.push_back((*list)[i]);
        }
    }
    return chosen;
}

Shader specialized(const Shader& shader, std::span<const Specialization> constants) {
    std::vector<Diagnostic> warnings;
    return {shader.name, spirv::specialize(spirv::Binary(shader.words), constants, warnings)};
}

/// None if the type, or the job that the options describe, does not suit the value.
std::optional<Report> check_setting(const Shader& a, const Shader& b, const Specialization& setting,
                                    CheckOptions options, const Checker& check) {
    options.screens_inputs = true;  // a loop may have lost its step, and nothing stops a device
    try {
        const Shader first = specialized(a, {&setting, 1});
        const Shader second = specialized(b, {&setting, 1});
        if (!spirv::validate(first.words).valid() || !spirv::validate(second.words).valid())
            return std::nullopt;
        Report report = check(first, second, options);
        report.constants = {setting};
        if (report.difference)
            report.rebinding = fmt::format("specialization constant {0} is {1}; --spec {0}=VALUE fixes it",
                                           setting.id, setting.value);
        return report;
    } catch (const vulkan::Timeout&) {
        throw;
    } catch (const Error&) {
        return std::nullopt;
    }
}

}  // namespace

Report check_each_setting(const Shader& a, const Shader& b, const CheckOptions& options,
                          const Checker& check) {
    Report report = check(a, b, options);
    if (report.difference || report.runs_that_wrote == 0 || !options.rebinds) return report;
    const Settings settings = other_settings(a, b);
    // With a count of 1, the code for a remainder cannot run, and that may be half of a shader.
    for (std::size_t i = 0;
         report.verdict == Verdict::None && i < std::min(settings.plurals.size(), kMostPlurals); ++i) {
        std::optional<Report> other = check_setting(a, b, settings.plurals[i], options, check);
        if (!other || other->verdict == Verdict::None) continue;
        other->runs += report.runs;
        other->runs_that_wrote += report.runs_that_wrote;
        if (!other->difference)
            other->warnings.push_back(fmt::format(
                "most of the code ran only with specialization constant {} at 2", settings.plurals[i].id));
        report = std::move(*other);
    }
    if (report.verdict != Verdict::Same) return report;
    CheckOptions brief = options;
    brief.runs = std::min(options.runs, kRunsPerSetting);
    brief.rebinds = brief.needs_evidence = brief.presses_on = false;
    for (const Specialization& setting :
         choose_settings(settings, options.seed, std::max(options.runs / 2, kLeastSettings))) {
        std::optional<Report> other = check_setting(a, b, setting, brief, check);
        if (!other) continue;
        report.rebound_runs += other->runs;
        if (!other->difference) continue;
        other->runs += report.runs;
        return *other;
    }
    return report;
}

Shader as_reported(const Shader& shader, const Report& report) {
    return report.constants.empty() ? shader : specialized(shader, report.constants);
}

}  // namespace whittle::check
