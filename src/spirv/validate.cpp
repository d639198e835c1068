#include "spirv/validate.hpp"

#include "spirv/coverage_rules.hpp"
#include "spirv/flow_rules.hpp"
#include "spirv/novelty.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

#include <spirv-tools/libspirv.hpp>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace whittle::spirv {
namespace {

/// In a function of fewer blocks, SPIRV-Tools is quick enough with control flow.
constexpr std::size_t kLeastBlocksToCutOff = 128;

/// Only newer versions of SPIRV-Tools have these options, and the rules that they lift.
template <typename Options>
void allow_maintenance_features(Options options) {
    if constexpr (requires { spvValidatorOptionsSetAllowOffsetTextureOperand(options, true); }) {
        spvValidatorOptionsSetAllowOffsetTextureOperand(options, true);
    }
    if constexpr (requires { spvValidatorOptionsSetAllowVulkan32BitBitwise(options, true); }) {
        spvValidatorOptionsSetAllowVulkan32BitBitwise(options, true);
    }
}

std::optional<spv_target_env> known_environment(const std::string& name) {
    spv_target_env environment{};
    return spvParseTargetEnv(name.c_str(), &environment) ? std::optional(environment) : std::nullopt;
}

/// SPIRV-Tools' name for the target. A SPIR-V version beyond the API's implies the API that has it.
std::string environment_name(const Target& target) {
    const std::uint32_t spirv_minor = target.effective_spirv_version() >> 8 & 0xFF;
    if (target.api == Api::OpenGL && spirv_minor == 0) return "opengl4.5";
    if (target.api != Api::Vulkan) return "spv1." + std::to_string(spirv_minor);
    if (spirv_minor == 4 && target.minor <= 1) return "vulkan1.1spv1.4";
    constexpr std::uint32_t kBySpirvMinor[kNewestSpirvMinor + 1] = {0, 1, 1, 1, 2, 2, 3};
    return "vulkan1." + std::to_string(std::max(target.minor, kBySpirvMinor[spirv_minor]));
}

std::string word_place(const Binary& binary, std::size_t instruction) {
    std::size_t number = 0;
    for (const Instruction inst : binary) {
        if (++number == instruction) return "word " + std::to_string(inst.offset) + ": ";
    }
    return {};
}

/// Older versions of SPIRV-Tools let any capability pass from Vulkan 1.3 on.
Validation check_vulkan_capabilities(const Binary& binary, const Target& target) {
    using enum Capability;
    constexpr Capability kForeign[] = {Addresses, Linkage, Kernel, AtomicStorage, ImageRect, SampledRect};
    std::size_t number = 0;
    for (const Instruction inst : binary) {
        ++number;
        if (inst.op != Op::Capability) break;
        if (std::ranges::count(kForeign, Capability{inst.word(1)}) == 0) continue;
        return {Verdict::Invalid,
                word_place(binary, number) + "Vulkan does not allow the capability " +
                    enumerant_name(Kind::Capability, inst.word(1)),
                number, target};
    }
    return {Verdict::Valid, {}, 0, target};
}

Validation no_verdict(const std::string& cause) {
    return {Verdict::Unknown, "SPIRV-Tools " + spirv_tools_version() + ' ' + cause, 0, {}};
}

/// The validator's own verdict. Names are only for a message, and cost a pass over the module.
Validation run_validator(const Binary& binary, const Target& target, bool with_names = false) {
    spvtools::ValidatorOptions options;
    options.SetScalarBlockLayout(true);
    options.SetWorkgroupScalarBlockLayout(true);
    options.SetAllowLocalSizeId(true);
    options.SetFriendlyNames(with_names);
    allow_maintenance_features(static_cast<spv_validator_options>(options));

    const CutOff cut = cut_off_sound_flow(binary, kLeastBlocksToCutOff);
    Validation result{Verdict::Invalid, {}, 0, target};
    spvtools::Context context(known_environment(environment_name(target)).value_or(SPV_ENV_VULKAN_1_3));
    context.SetMessageConsumer(
        [&](spv_message_level_t level, const char*, const spv_position_t& position, const char* message) {
            if (level > SPV_MSG_ERROR || !result.message.empty()) return;
            result.message = trim(message);
            // A message about an instruction quotes it on a line of its own.
            if (result.message.find("\n  ") != std::string::npos)
                result.instruction = cut.original_number(position.index);
        });
    spv_const_binary_t words{cut.words.data(), cut.words.size()};
    spv_result_t answer{};
    if (guarded(as_bytes(cut.words),
                [&] { answer = spvValidateWithOptions(context.CContext(), options, &words, nullptr); }))
        return no_verdict("crashes on this module");
    if (answer == SPV_SUCCESS) {
        if (target.api == Api::Vulkan) return check_vulkan_capabilities(binary, target);
        return {Verdict::Valid, {}, 0, target};
    }
    if (!with_names) return run_validator(binary, target, true);
    result.message.insert(0, word_place(binary, result.instruction));
    return result;
}

/// The API that a module was made for. Rectangle textures and integer pixel centers are no sign of OpenGL,
/// since glslang lets them through for Vulkan.
Api guess_api(const Binary& binary) {
    std::unordered_set<std::uint32_t> plain_types;
    const auto is = [](const Instruction& inst, std::size_t index, auto value) {
        return index < inst.words.size() && inst.words[index] == static_cast<std::uint32_t>(value);
    };
    for (const Instruction inst : binary) {
        bool opengl = false;
        switch (inst.op) {
        case Op::Function: return Api::Vulkan;
        case Op::Capability:
            if (is(inst, 1, Capability::Kernel) || is(inst, 1, Capability::Linkage)) return Api::Universal;
            opengl = is(inst, 1, Capability::AtomicStorage);
            break;
        case Op::ExecutionMode: opengl = is(inst, 2, ExecutionMode::OriginLowerLeft); break;
        case Op::Decorate: opengl = is(inst, 2, Decoration::BuiltIn) && is(inst, 3, BuiltIn::VertexId); break;
        case Op::TypePointer:
            opengl = is(inst, 2, StorageClass::UniformConstant) && plain_types.contains(inst.word(3));
            break;
        case Op::TypeArray:
            if (plain_types.contains(inst.word(2))) plain_types.insert(inst.word(1));
            break;
        case Op::TypeBool:
        case Op::TypeInt:
        case Op::TypeFloat:
        case Op::TypeVector:
        case Op::TypeMatrix:
        case Op::TypeStruct: plain_types.insert(inst.word(1)); break;
        default: break;
        }
        if (opengl) return Api::OpenGL;
    }
    return Api::Vulkan;
}

/// The validator walks a type as a tree, so structs that each hold the one before twice would never let it
/// end.
bool has_huge_type(const Binary& binary) {
    constexpr std::uint64_t kMaxParts = 1U << 22;
    std::unordered_map<std::uint32_t, std::uint64_t> parts;
    for (const Instruction inst : binary) {
        if (inst.op == Op::Function) break;
        if (inst.op != Op::TypeStruct && inst.op != Op::TypeArray && inst.op != Op::TypeRuntimeArray)
            continue;
        const std::uint32_t id = inst.word(1);
        std::uint64_t total = 1;
        for (const std::uint32_t part : inst.words.subspan(2)) {
            const auto found = parts.find(part);
            total += found != parts.end() ? found->second : 1;
        }
        if (total > kMaxParts) return true;
        parts[id] = total;
    }
    return false;
}

/// The validator wants 32 bits where SPV_AMD_gpu_shader_half_float_fetch allows 16.
bool is_about_half_fetch(const Binary& binary, const Validation& failure) {
    bool has_capability = false;
    std::size_t number = 0;
    for (const Instruction inst : binary) {
        has_capability |= inst.op == Op::Capability &&
                          inst.word(1) == static_cast<std::uint32_t>(Capability::Float16ImageAMD);
        if (++number != failure.instruction) continue;
        const bool is_about_image =
            info(inst.op).group == OpClass::Image || inst.op == Op::TypeImage || inst.op == Op::Variable;
        return has_capability && is_about_image && failure.message.find("-bit") != std::string::npos;
    }
    return false;
}

Validation judge(const Binary& binary, const Target& stated) {
    const Target universal{Api::Universal, kNewestSpirvMinor};
    Target target = stated;
    if (stated.api == Api::Unspecified) {
        const Api api = guess_api(binary);
        const bool opengl = api == Api::OpenGL && binary.version() == version_word(1, 0);
        target = api == Api::Vulkan ? Target{api, kNewestVulkanMinor} : opengl ? Target{api} : universal;
    }
    Validation result = run_validator(binary, target);
    if (result.verdict != Verdict::Invalid) return result;

    require_complete(binary);
    if (const auto unknown = find_unknown_encoding(binary)) return no_verdict("does not know " + *unknown);
    if (const auto unknown = find_unknown_extension(binary)) return no_verdict("does not know " + *unknown);
    if (is_about_half_fetch(binary, result))
        return no_verdict("does not know the 16-bit operands of SPV_AMD_gpu_shader_half_float_fetch");
    const bool known_target = known_environment(environment_name(target)).has_value();
    if (target.api == Api::Universal || (stated.api != Api::Unspecified && known_target)) return result;

    Validation general = run_validator(binary, universal);
    if (!general.valid()) return general;
    if (stated.api != Api::Unspecified) return no_verdict("does not know " + environment_name(target));
    general.message = std::string("valid SPIR-V, but not for ") +
                      (target.api == Api::Vulkan ? "Vulkan" : "OpenGL") + ": " + result.message;
    general.instruction = result.instruction;
    return general;
}

}  // namespace

void require_complete(const Binary& binary) {
    std::vector<Instruction> uses;
    std::unordered_set<std::uint32_t> functions;
    bool has_memory_model = false;
    bool is_library = false;
    bool has_unknown = false;  // which may be a new kind of entry point
    bool in_function = false;
    for (const Instruction inst : binary) {
        has_memory_model |= inst.op == Op::MemoryModel;
        has_unknown |= inst.op == Op::Unknown || std::string_view(info(inst.op).name).starts_with("Graph");
        is_library |= inst.op == Op::Capability && Capability{inst.word(1)} == Capability::Linkage;
        if (inst.op == Op::EntryPoint || inst.op == Op::FunctionCall) uses.push_back(inst);
        if (inst.op == Op::Function) functions.insert(inst.word(2));
        in_function = inst.op == Op::Function || (in_function && inst.op != Op::FunctionEnd);
    }
    const std::string end = "word " + std::to_string(binary.words().size()) + ": the module ";
    if (in_function) throw Error(end + "is truncated: it ends inside a function");
    if (!has_memory_model) throw Error(end + "has no OpMemoryModel: it may be truncated");
    if (functions.empty() && uses.empty() && !is_library && !has_unknown)
        throw Error(end + "has no entry point: it may be truncated");
    for (const Instruction& use : uses) {
        if (!functions.contains(use.word(use.op == Op::EntryPoint ? 2 : 3))) {
            use.fail("names a function that is not defined: the module may be truncated");
        }
    }
}

Validation validate(WordSpan words, const Target& target) {
    try {
        if (auto broken = check_coverage_rules(Binary(words))) return std::move(*broken);
        Words neutral = without_recent_languages(Binary(words));
        hide_coverage(neutral);
        const Binary binary(neutral);
        if (has_huge_type(binary)) return no_verdict("would not end on a type with millions of parts");
        return judge(binary, target);
    } catch (const Error& error) {
        return {Verdict::Invalid, error.what(), 0, {}};
    }
}

std::string spirv_tools_version() {
    std::string_view version = spvSoftwareVersionString();
    take_prefix(version, "v");
    return std::string(version);
}

}  // namespace whittle::spirv
