// Which feature each SPIR-V capability and extension needs, after the Vulkan specification's appendix "Vulkan
// Environment for SPIR-V".
#include "spirv/coverage.hpp"
#include "support/error.hpp"
#include "vulkan/context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace whittle::vulkan {
namespace {

struct Extension {
    std::string_view spirv;
    std::uint32_t core_since;  ///< 0 if it is in no version that we ask for
    const char* vulkan;        ///< null if we use it only as part of a version
};

constexpr Extension kExtensions[] = {
    {"SPV_KHR_storage_buffer_storage_class", VK_API_VERSION_1_1, nullptr},
    {"SPV_KHR_variable_pointers", VK_API_VERSION_1_1, nullptr},
    {"SPV_KHR_16bit_storage", VK_API_VERSION_1_1, nullptr},
    {"SPV_KHR_device_group", VK_API_VERSION_1_1, nullptr},
    {"SPV_KHR_8bit_storage", VK_API_VERSION_1_2, nullptr},
    {"SPV_KHR_float_controls", VK_API_VERSION_1_2, nullptr},
    {"SPV_KHR_vulkan_memory_model", VK_API_VERSION_1_2, nullptr},
    {"SPV_EXT_descriptor_indexing", VK_API_VERSION_1_2, nullptr},
    {"SPV_KHR_no_integer_wrap_decoration", VK_API_VERSION_1_2, nullptr},
    {"SPV_KHR_integer_dot_product", VK_API_VERSION_1_3, nullptr},
    {"SPV_KHR_non_semantic_info", VK_API_VERSION_1_3, "VK_KHR_shader_non_semantic_info"},
    {"SPV_KHR_shader_ballot", 0, "VK_EXT_shader_subgroup_ballot"},
    {"SPV_KHR_subgroup_vote", 0, "VK_EXT_shader_subgroup_vote"},
    {"SPV_EXT_shader_atomic_float_add", 0, "VK_EXT_shader_atomic_float"},
    {"SPV_KHR_workgroup_memory_explicit_layout", 0, "VK_KHR_workgroup_memory_explicit_layout"},
    {"SPV_GOOGLE_decorate_string", 0, "VK_GOOGLE_decorate_string"},
    {"SPV_GOOGLE_hlsl_functionality1", 0, "VK_GOOGLE_hlsl_functionality1"},
    {"SPV_GOOGLE_user_type", 0, "VK_GOOGLE_user_type"},
    {"SPV_KHR_shader_draw_parameters", VK_API_VERSION_1_1, nullptr},
    {"SPV_KHR_multiview", VK_API_VERSION_1_1, nullptr},
    {"SPV_KHR_terminate_invocation", VK_API_VERSION_1_3, nullptr},
    {"SPV_EXT_demote_to_helper_invocation", VK_API_VERSION_1_3, nullptr},
    {"SPV_KHR_post_depth_coverage", 0, "VK_EXT_post_depth_coverage"},
    {"SPV_EXT_shader_stencil_export", 0, "VK_EXT_shader_stencil_export"},
    {"SPV_EXT_shader_viewport_index_layer", 0, "VK_EXT_shader_viewport_index_layer"},
    {"", 0, "VK_EXT_robustness2"},
    {"", 0, "VK_EXT_image_robustness"},
    {"", 0, "VK_EXT_index_type_uint8"},
    {"", 0, "VK_KHR_pipeline_executable_properties"},
};

/// The members of VkPhysicalDeviceFeatures, in order.
// clang-format off
constexpr std::string_view kCoreFeatures[] = {
    "robustBufferAccess", "fullDrawIndexUint32", "imageCubeArray", "independentBlend", "geometryShader",
    "tessellationShader", "sampleRateShading", "dualSrcBlend", "logicOp", "multiDrawIndirect",
    "drawIndirectFirstInstance", "depthClamp", "depthBiasClamp", "fillModeNonSolid", "depthBounds",
    "wideLines", "largePoints", "alphaToOne", "multiViewport", "samplerAnisotropy",
    "textureCompressionETC2", "textureCompressionASTC_LDR", "textureCompressionBC", "occlusionQueryPrecise",
    "pipelineStatisticsQuery", "vertexPipelineStoresAndAtomics", "fragmentStoresAndAtomics",
    "shaderTessellationAndGeometryPointSize", "shaderImageGatherExtended",
    "shaderStorageImageExtendedFormats", "shaderStorageImageMultisample",
    "shaderStorageImageReadWithoutFormat", "shaderStorageImageWriteWithoutFormat",
    "shaderUniformBufferArrayDynamicIndexing", "shaderSampledImageArrayDynamicIndexing",
    "shaderStorageBufferArrayDynamicIndexing", "shaderStorageImageArrayDynamicIndexing",
    "shaderClipDistance", "shaderCullDistance", "shaderFloat64", "shaderInt64", "shaderInt16",
    "shaderResourceResidency", "shaderResourceMinLod", "sparseBinding", "sparseResidencyBuffer",
    "sparseResidencyImage2D", "sparseResidencyImage3D", "sparseResidency2Samples",
    "sparseResidency4Samples", "sparseResidency8Samples", "sparseResidency16Samples",
    "sparseResidencyAliased", "variableMultisampleRate", "inheritedQueries",
};
// clang-format on

template <typename Head, typename T>
void chain(Head& head, T& next, VkStructureType type) {
    next.sType = type;
    next.pNext = head.pNext;
    head.pNext = &next;
}

bool contains(const std::vector<const char*>& names, std::string_view name) {
    return std::ranges::any_of(names, [&](const char* other) { return name == other; });
}

}  // namespace

Features::Features(VkPhysicalDevice device) {
    const auto in_driver = enter_driver();
    vkGetPhysicalDeviceProperties(device, &properties_.properties);
    version_ = properties().apiVersion;
    if (version_ < VK_API_VERSION_1_2)
        throw Unsupported(fmt::format("{} lacks Vulkan 1.2", properties().deviceName));

    std::uint32_t count = 0;
    expect(vkEnumerateDeviceExtensionProperties(device, nullptr, &count, nullptr), "listing extensions");
    std::vector<VkExtensionProperties> offered(count);
    expect(vkEnumerateDeviceExtensionProperties(device, nullptr, &count, offered.data()),
           "listing extensions");
    for (const VkExtensionProperties& candidate : offered) {
        offered_.emplace_back(candidate.extensionName);
        for (const Extension& extension : kExtensions) {
            if (extension.vulkan != nullptr &&
                std::string_view(extension.vulkan) == candidate.extensionName) {
                extensions_.push_back(extension.vulkan);
            }
        }
    }
    query(device);
}

void Features::query(VkPhysicalDevice device) {
    properties_.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2;
    chain(properties_, properties11_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
    chain(properties_, properties12_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES);
    if (version_ >= VK_API_VERSION_1_3)
        chain(properties_, properties13_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES);
    vkGetPhysicalDeviceProperties2(device, &properties_);

    core_.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    chain(core_, core11_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
    chain(core_, core12_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    if (version_ >= VK_API_VERSION_1_3)
        chain(core_, core13_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
    if (contains(extensions_, "VK_EXT_robustness2")) {
        chain(core_, robustness_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT);
    }
    if (version_ < VK_API_VERSION_1_3 && contains(extensions_, "VK_EXT_image_robustness"))
        chain(core_, image_robustness_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES_EXT);
    if (contains(extensions_, "VK_EXT_shader_atomic_float")) {
        chain(core_, atomic_float_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT);
    }
    if (contains(extensions_, "VK_KHR_workgroup_memory_explicit_layout")) {
        chain(core_, workgroup_layout_,
              VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR);
    }
    if (contains(extensions_, "VK_EXT_index_type_uint8"))
        chain(core_, byte_indices_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_INDEX_TYPE_UINT8_FEATURES_EXT);
    if (contains(extensions_, "VK_KHR_pipeline_executable_properties"))
        chain(core_, executables_,
              VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR);
    vkGetPhysicalDeviceFeatures2(device, &core_);
}

void Features::drop_robustness() {
    core_.features.robustBufferAccess = core13_.robustImageAccess = image_robustness_.robustImageAccess =
        VK_FALSE;
    robustness_.robustBufferAccess2 = robustness_.robustImageAccess2 = VK_FALSE;
}

void Features::enable(VkDeviceCreateInfo& info) const {
    info.pNext = &core_;
    info.enabledExtensionCount = static_cast<std::uint32_t>(extensions_.size());
    info.ppEnabledExtensionNames = extensions_.data();
}

std::string Features::driver() const {
    return fmt::format("{} {}", properties12_.driverName, properties12_.driverInfo);
}

/// By name, since the grammar may be too old to have a constant for each.
std::map<std::string_view, Features::Need> Features::capabilities() const {
    // clang-format off
#define WHITTLE_FEATURE(group, name) Need{#name, (group).name == VK_TRUE}
#define WHITTLE_SUBGROUP(bit) Need{#bit, (properties11_.subgroupSupportedOperations & (bit)) != 0}
    // clang-format on
    const VkPhysicalDeviceFeatures& core = core_.features;
    std::map<std::string_view, Need> needs = {
        {"Float64", WHITTLE_FEATURE(core, shaderFloat64)},
        {"Int64", WHITTLE_FEATURE(core, shaderInt64)},
        {"Int16", WHITTLE_FEATURE(core, shaderInt16)},
        {"ImageGatherExtended", WHITTLE_FEATURE(core, shaderImageGatherExtended)},
        {"ImageCubeArray", WHITTLE_FEATURE(core, imageCubeArray)},
        {"SampledCubeArray", WHITTLE_FEATURE(core, imageCubeArray)},
        {"MinLod", WHITTLE_FEATURE(core, shaderResourceMinLod)},
        {"SparseResidency", WHITTLE_FEATURE(core, shaderResourceResidency)},
        {"StorageImageReadWithoutFormat", WHITTLE_FEATURE(core, shaderStorageImageReadWithoutFormat)},
        {"StorageImageWriteWithoutFormat", WHITTLE_FEATURE(core, shaderStorageImageWriteWithoutFormat)},
        {"UniformBufferArrayDynamicIndexing", WHITTLE_FEATURE(core, shaderUniformBufferArrayDynamicIndexing)},
        {"StorageBufferArrayDynamicIndexing", WHITTLE_FEATURE(core, shaderStorageBufferArrayDynamicIndexing)},
        {"SampledImageArrayDynamicIndexing", WHITTLE_FEATURE(core, shaderSampledImageArrayDynamicIndexing)},
        {"StorageImageArrayDynamicIndexing", WHITTLE_FEATURE(core, shaderStorageImageArrayDynamicIndexing)},
        {"Geometry", WHITTLE_FEATURE(core, geometryShader)},
        {"Tessellation", WHITTLE_FEATURE(core, tessellationShader)},
        {"GeometryPointSize", WHITTLE_FEATURE(core, shaderTessellationAndGeometryPointSize)},
        {"TessellationPointSize", WHITTLE_FEATURE(core, shaderTessellationAndGeometryPointSize)},
        {"ClipDistance", WHITTLE_FEATURE(core, shaderClipDistance)},
        {"CullDistance", WHITTLE_FEATURE(core, shaderCullDistance)},
        {"SampleRateShading", WHITTLE_FEATURE(core, sampleRateShading)},
        {"InterpolationFunction", WHITTLE_FEATURE(core, sampleRateShading)},
        {"StorageImageMultisample", WHITTLE_FEATURE(core, shaderStorageImageMultisample)},
        {"ImageMSArray", WHITTLE_FEATURE(core, shaderStorageImageMultisample)},
        {"MultiViewport", WHITTLE_FEATURE(core, multiViewport)},
        {"ShaderViewportIndexLayerEXT", WHITTLE_FEATURE(core, multiViewport)},
        {"StorageInputOutput16", WHITTLE_FEATURE(core11_, storageInputOutput16)},
        {"DrawParameters", WHITTLE_FEATURE(core11_, shaderDrawParameters)},
        {"MultiView", WHITTLE_FEATURE(core11_, multiview)},
        {"ShaderLayer", WHITTLE_FEATURE(core12_, shaderOutputLayer)},
        {"ShaderViewportIndex", WHITTLE_FEATURE(core12_, shaderOutputViewportIndex)},
        {"DemoteToHelperInvocation", WHITTLE_FEATURE(core13_, shaderDemoteToHelperInvocation)},
        {"StorageBuffer16BitAccess", WHITTLE_FEATURE(core11_, storageBuffer16BitAccess)},
        {"UniformAndStorageBuffer16BitAccess", WHITTLE_FEATURE(core11_, uniformAndStorageBuffer16BitAccess)},
        {"StoragePushConstant16", WHITTLE_FEATURE(core11_, storagePushConstant16)},
        {"VariablePointersStorageBuffer", WHITTLE_FEATURE(core11_, variablePointersStorageBuffer)},
        {"VariablePointers", WHITTLE_FEATURE(core11_, variablePointers)},
        {"Float16", WHITTLE_FEATURE(core12_, shaderFloat16)},
        {"Int8", WHITTLE_FEATURE(core12_, shaderInt8)},
        {"Int64Atomics", WHITTLE_FEATURE(core12_, shaderBufferInt64Atomics)},
        {"StorageBuffer8BitAccess", WHITTLE_FEATURE(core12_, storageBuffer8BitAccess)},
        {"UniformAndStorageBuffer8BitAccess", WHITTLE_FEATURE(core12_, uniformAndStorageBuffer8BitAccess)},
        {"StoragePushConstant8", WHITTLE_FEATURE(core12_, storagePushConstant8)},
        {"VulkanMemoryModel", WHITTLE_FEATURE(core12_, vulkanMemoryModel)},
        {"VulkanMemoryModelDeviceScope", WHITTLE_FEATURE(core12_, vulkanMemoryModelDeviceScope)},
        {"RuntimeDescriptorArray", WHITTLE_FEATURE(core12_, runtimeDescriptorArray)},
        {"UniformBufferArrayNonUniformIndexing",
         WHITTLE_FEATURE(core12_, shaderUniformBufferArrayNonUniformIndexing)},
        {"StorageBufferArrayNonUniformIndexing",
         WHITTLE_FEATURE(core12_, shaderStorageBufferArrayNonUniformIndexing)},
        {"SampledImageArrayNonUniformIndexing",
         WHITTLE_FEATURE(core12_, shaderSampledImageArrayNonUniformIndexing)},
        {"StorageImageArrayNonUniformIndexing",
         WHITTLE_FEATURE(core12_, shaderStorageImageArrayNonUniformIndexing)},
        {"DotProduct", WHITTLE_FEATURE(core13_, shaderIntegerDotProduct)},
        {"DotProductInputAll", WHITTLE_FEATURE(core13_, shaderIntegerDotProduct)},
        {"DotProductInput4x8Bit", WHITTLE_FEATURE(core13_, shaderIntegerDotProduct)},
        {"DotProductInput4x8BitPacked", WHITTLE_FEATURE(core13_, shaderIntegerDotProduct)},
        {"AtomicFloat32AddEXT", WHITTLE_FEATURE(atomic_float_, shaderBufferFloat32AtomicAdd)},
        {"AtomicFloat64AddEXT", WHITTLE_FEATURE(atomic_float_, shaderBufferFloat64AtomicAdd)},
        {"WorkgroupMemoryExplicitLayoutKHR",
         WHITTLE_FEATURE(workgroup_layout_, workgroupMemoryExplicitLayout)},
        {"GroupNonUniform", WHITTLE_SUBGROUP(VK_SUBGROUP_FEATURE_BASIC_BIT)},
        {"GroupNonUniformVote", WHITTLE_SUBGROUP(VK_SUBGROUP_FEATURE_VOTE_BIT)},
        {"GroupNonUniformArithmetic", WHITTLE_SUBGROUP(VK_SUBGROUP_FEATURE_ARITHMETIC_BIT)},
        {"GroupNonUniformBallot", WHITTLE_SUBGROUP(VK_SUBGROUP_FEATURE_BALLOT_BIT)},
        {"GroupNonUniformShuffle", WHITTLE_SUBGROUP(VK_SUBGROUP_FEATURE_SHUFFLE_BIT)},
        {"GroupNonUniformShuffleRelative", WHITTLE_SUBGROUP(VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT)},
        {"GroupNonUniformClustered", WHITTLE_SUBGROUP(VK_SUBGROUP_FEATURE_CLUSTERED_BIT)},
        {"GroupNonUniformQuad", WHITTLE_SUBGROUP(VK_SUBGROUP_FEATURE_QUAD_BIT)},
    };
#undef WHITTLE_FEATURE
#undef WHITTLE_SUBGROUP
    // These need nothing, or only their extension, or a float control that is checked with its width.
    for (const char* name : {"Matrix",
                             "Shader",
                             "Sampled1D",
                             "Image1D",
                             "SampledBuffer",
                             "ImageBuffer",
                             "ImageQuery",
                             "StorageImageExtendedFormats",
                             "DeviceGroup",
                             "ShaderNonUniform",
                             "SubgroupBallotKHR",
                             "SubgroupVoteKHR",
                             "DenormPreserve",
                             "DenormFlushToZero",
                             "SignedZeroInfNanPreserve",
                             "RoundingModeRTE",
                             "RoundingModeRTZ",
                             "DerivativeControl",
                             "SampleMaskPostDepthCoverage",
                             "StencilExportEXT"}) {
        needs.emplace(name, Need{name, true});
    }
    return needs;
}

bool Features::offers(std::string_view name) const {
    if (std::ranges::find(offered_, name) != offered_.end()) return true;
    const auto has_bit = [&](VkFlags flags, std::initializer_list<std::string_view> bits) {
        const auto bit = std::ranges::find(bits, name.substr(name.find('.') + 1)) - bits.begin();
        return bit < std::ssize(bits) && (flags >> bit & 1) != 0;
    };
    if (name.starts_with("SubgroupSupportedOperations.")) {
        return has_bit(
            properties11_.subgroupSupportedOperations,
            {"basic", "vote", "arithmetic", "ballot", "shuffle", "shuffleRelative", "clustered", "quad"});
    }
    if (name.starts_with("SubgroupSupportedStages.")) {
        return has_bit(
            properties11_.subgroupSupportedStages,
            {"vertex", "tessellationControl", "tessellationEvaluation", "geometry", "fragment", "compute"});
    }
    name.remove_prefix(name.find('.') + 1);
    const auto core = std::bit_cast<std::array<VkBool32, std::size(kCoreFeatures)>>(core_.features);
    for (std::size_t i = 0; i < core.size(); ++i) {
        if (kCoreFeatures[i] == name) return core[i] == VK_TRUE;
    }
    for (const auto& [capability, need] : capabilities()) {
        if (need.name == name) return need.met;
    }
    const std::map<std::string_view, VkBool32> others = {
        {"samplerMirrorClampToEdge", core12_.samplerMirrorClampToEdge},
        {"subgroupSizeControl", core13_.subgroupSizeControl},
        {"computeFullSubgroups", core13_.computeFullSubgroups},
        {"shaderZeroInitializeWorkgroupMemory", core13_.shaderZeroInitializeWorkgroupMemory},
        {"robustBufferAccess2", robustness_.robustBufferAccess2},
        {"robustImageAccess", core13_.robustImageAccess | image_robustness_.robustImageAccess},
        {"robustImageAccess2", robustness_.robustImageAccess2},
        {"indexTypeUint8", byte_indices_.indexTypeUint8},
    };
    return others.contains(name) && others.at(name) == VK_TRUE;
}

bool Features::has_extension(const std::string& spirv_name) const {
    const Extension* found = std::ranges::find(kExtensions, spirv_name, &Extension::spirv);
    if (found == std::end(kExtensions)) return false;
    return (found->core_since != 0 && version_ >= found->core_since) ||
           (found->vulkan != nullptr && contains(extensions_, found->vulkan));
}

/// True for an execution mode that is no float control.
bool Features::has_float_control(std::uint32_t mode, std::uint32_t width) const {
    const VkPhysicalDeviceVulkan12Properties& p = properties12_;
    const VkBool32 supported[][3] = {
        {p.shaderDenormPreserveFloat16, p.shaderDenormPreserveFloat32, p.shaderDenormPreserveFloat64},
        {p.shaderDenormFlushToZeroFloat16, p.shaderDenormFlushToZeroFloat32,
         p.shaderDenormFlushToZeroFloat64},
        {p.shaderSignedZeroInfNanPreserveFloat16, p.shaderSignedZeroInfNanPreserveFloat32,
         p.shaderSignedZeroInfNanPreserveFloat64},
        {p.shaderRoundingModeRTEFloat16, p.shaderRoundingModeRTEFloat32, p.shaderRoundingModeRTEFloat64},
        {p.shaderRoundingModeRTZFloat16, p.shaderRoundingModeRTZFloat32, p.shaderRoundingModeRTZFloat64},
    };
    const std::uint32_t row = mode - static_cast<std::uint32_t>(spirv::ExecutionMode::DenormPreserve);
    return row >= std::size(supported) || supported[row][std::min(width / 32, 2U)] == VK_TRUE;
}

std::string Features::missing(spirv::WordSpan module) const {
    const spirv::Binary binary(module);
    if (binary.version() > spirv::version_word(1, 5) && version_ < VK_API_VERSION_1_3)
        return "Vulkan 1.3, for SPIR-V 1.6";
    const std::map<std::string_view, Need> needs = capabilities();
    for (const spirv::Instruction instruction : binary) {
        if (spirv::declares_coverage(instruction))
            return fmt::format("{}, which --coverage=emulate does without", spirv::kCoverageExtension);
        if (instruction.op == spirv::Op::Capability) {
            const std::string name = spirv::enumerant_name(spirv::Kind::Capability, instruction.word(1));
            const auto need = needs.find(name);
            if (need == needs.end())
                return fmt::format("the capability {}, which whittle cannot enable", name);
            if (!need->second.met) return fmt::format("{}, for the capability {}", need->second.name, name);
        } else if (instruction.op == spirv::Op::Extension) {
            const std::string name(instruction.string(1));
            if (!has_extension(name)) return "the extension " + name;
        } else if (instruction.op == spirv::Op::ExecutionMode && instruction.words.size() == 4) {
            if (has_float_control(instruction.word(2), instruction.word(3))) continue;
            return fmt::format("shader{}Float{}",
                               spirv::enumerant_name(spirv::Kind::ExecutionMode, instruction.word(2)),
                               instruction.word(3));
        } else if (instruction.op == spirv::Op::Function) {
            break;
        }
    }
    return {};
}

}  // namespace whittle::vulkan
