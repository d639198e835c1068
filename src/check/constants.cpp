#include "check/constants.hpp"

#include "check/random.hpp"
#include "spirv/edit.hpp"
#include "spirv/validate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace whittle::check {
namespace {

using spirv::Op;
using spirv::reflection::SpecConstant;
using spirv::reflection::TypeKind;

constexpr std::uint32_t kRunsPerSetting = 4;
constexpr std::uint32_t kLeastSettings = 8;

/// By the id of a 32-bit specialization constant: the values that a comparison for equality, or a switch, has
/// for it.
std::map<std::uint32_t, std::set<std::uint32_t>> tested_values(const spirv::Binary& binary) {
    std::map<std::uint32_t, std::uint32_t> spec_ids;
    std::map<std::uint32_t, std::uint32_t> numbers;
    std::map<std::uint32_t, std::set<std::uint32_t>> values;
    const auto compare = [&](std::uint32_t one, std::uint32_t other) {
        if (!spec_ids.contains(one)) std::swap(one, other);
        if (spec_ids.contains(one) && numbers.contains(other)) values[spec_ids[one]].insert(numbers[other]);
    };
    const auto is_equality = [](Op op) { return op == Op::IEqual || op == Op::INotEqual; };
    for (const spirv::Instruction inst : binary) {
        if (inst.op == Op::Decorate && spirv::Decoration{inst.word(2)} == spirv::Decoration::SpecId)
            spec_ids[inst.word(1)] = inst.word(3);
        if (inst.op == Op::Constant) numbers[inst.word(2)] = inst.word(3);
        if (is_equality(inst.op)) compare(inst.word(3), inst.word(4));
        if (inst.op == Op::SpecConstantOp && is_equality(spirv::op_from_opcode(inst.word(3))))
            compare(inst.word(4), inst.word(5));
        for (std::size_t i = 3;
             inst.op == Op::Switch && spec_ids.contains(inst.word(1)) && i < inst.words.size(); i += 2)
            values[spec_ids[inst.word(1)]].insert(inst.words[i]);
    }
    return values;
}

std::vector<Specialization> other_settings(const Shader& a, const Shader& b) {
    const spirv::Reflection first = spirv::reflect(a.words);
    const spirv::Reflection second = spirv::reflect(b.words);
    std::map<std::uint32_t, std::set<std::uint32_t>> tested = tested_values(spirv::Binary(a.words));
    // Another workgroup size is another job.
    for (const spirv::reflection::EntryPoint& entry : first.entry_points) {
        for (std::size_t i = 0; i < 3 && entry.workgroup; ++i)
            tested.erase(entry.workgroup->spec_ids[i].value_or(~0U));
    }
    std::vector<Specialization> settings;
    for (const SpecConstant& constant : first.spec_constants) {
        if (std::ranges::count(second.spec_constants, constant.id, &SpecConstant::id) == 0) continue;
        if (constant.type.kind == TypeKind::Bool)
            settings.push_back({constant.id, constant.default_bits != 0 ? "false" : "true"});
        for (const std::uint32_t value : tested[constant.id]) {
            if (constant.type.bits != 32 || value == constant.default_bits) continue;
            settings.push_back({constant.id, constant.type.kind == TypeKind::Int
                                                 ? std::to_string(static_cast<std::int32_t>(value))
                                                 : std::to_string(value)});
        }
    }
    return settings;
}

Shader specialized(const Shader& shader, std::span<const Specialization> constants) {
    std::vector<Diagnostic> warnings;
    return {shader.name, spirv::specialize(spirv::Binary(shader.words), constants, warnings)};
}

}  // namespace

Report check_each_setting(const Shader& a, const Shader& b, const CheckOptions& options,
                          const Checker& check) {
    Report report = check(a, b, options);
    if (report.verdict != Verdict::Same || !options.rebinds) return report;
    CheckOptions brief = options;
    brief.runs = std::min(options.runs, kRunsPerSetting);
    brief.rebinds = brief.needs_evidence = brief.presses_on = false;
    std::vector<Specialization> settings = other_settings(a, b);
    Random random(options.seed);
    for (std::size_t i = 0;
         i < std::min<std::size_t>(settings.size(), std::max(options.runs / 2, kLeastSettings)); ++i) {
        std::swap(settings[i], settings[i + random.below(settings.size() - i)]);
        const Specialization& setting = settings[i];
        const Shader first = specialized(a, {&setting, 1});
        const Shader second = specialized(b, {&setting, 1});
        if (!spirv::validate(first.words).valid() || !spirv::validate(second.words).valid()) continue;
        Report other;
        try {
            other = check(first, second, brief);
        } catch (const vulkan::Timeout&) {
            throw;
        } catch (const Error&) {
            continue;  // the job that the options describe does not suit this value
        }
        report.rebound_runs += other.runs;
        if (!other.difference) continue;
        other.runs += report.runs;
        other.constants = {setting};
        other.rebinding = fmt::format("specialization constant {0} is {1}; --spec {0}=VALUE fixes it",
                                      setting.id, setting.value);
        return other;
    }
    return report;
}

Shader as_reported(const Shader& shader, const Report& report) {
    return report.constants.empty() ? shader : specialized(shader, report.constants);
}

}  // namespace whittle::check
