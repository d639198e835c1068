#include "check/repro.hpp"

#include "check/constants.hpp"
#include "check/harness.hpp"
#include "check/trial.hpp"
#include "check/values.hpp"
#include "script/types.hpp"
#include "spirv/edit.hpp"
#include "spirv/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::check {
namespace {

using spirv::Dim;
using workload::Descriptor;

constexpr std::size_t kValuesPerLine = 32;

std::string one_line(std::string text) {
    std::ranges::replace_if(
        text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
    return text;
}

std::string data(std::span<const std::uint8_t> bytes, script::Scalar scalar,
                 std::size_t per_line = kValuesPerLine) {
    std::string text = "DATA";
    for (std::size_t i = 0; i < bytes.size() / scalar.size; ++i)
        text += (i % per_line == 0 ? '\n' : ' ') + scalar.show(scalar.load(&bytes[i * scalar.size]));
    return text + "\nEND\n";
}

std::string shader_block(const char* stage, spirv::WordSpan words) {
    std::string text = spirv::disassemble(words);
    // A line of source text must not end the block.
    if (text.find("END") != std::string::npos)
        text = spirv::disassemble(spirv::strip_debug_info(spirv::Binary(words)));
    return fmt::format("SHADER {} tested SPIRV-ASM TARGET_ENV spv{}\n{}END\n", stage,
                       spirv::version_text(words[1]), text);
}

class Writer {
public:
    Writer(const Plan& plan, const Case& input, const Difference& difference, double tolerance)
        : plan_(plan), input_(input), difference_(difference), tolerance_(tolerance) {
        if (!input.data.push.empty()) {
            declarations_ += "BUFFER push DATA_TYPE uint32 " + data(input.data.push, {});
            pipeline_ += "  BIND BUFFER push AS push_constant\n";
        }
        declare_sampler();
        for (std::uint32_t i = 0; i < plan.contents.size(); ++i) {
            const workload::Resource& resource = plan.layout.resources[i];
            if (resource.kind != Descriptor::Sampler && !resource.owner) declare(i, name_of(i));
        }
        for (const workload::Binding& binding : plan.layout.bindings) {
            if (binding.resources[0] < plan.contents.size()) bind(binding);  // not the watcher's
        }
    }

    std::string dispatch(const Shader& shader, std::uint32_t subgroup_size) const {
        const Extent& groups = input_.data.groups;
        return fmt::format(
            "{}\n{}\nPIPELINE compute pipeline\n  ATTACH tested ENTRY_POINT {}\n{}{}END\n\nRUN pipeline {} "
            "{} {}\n{}",
            shader_block("compute", shader.words), declarations_, plan_.b.entry, subgroups(subgroup_size),
            pipeline_, groups[0], groups[1], groups[2], expectation_);
    }

    /// `first` is A, which says which invocations count.
    std::string draw(const Shader& shader, const exec::Program& first, std::uint32_t subgroup_size) const {
        using spirv::StorageClass;
        std::vector<exec::Port> ports = decode(shader, plan_.b.entry, exec::Probe::None).ports();
        std::erase_if(ports, [](const exec::Port& port) { return port.storage == StorageClass::Output; });
        const bool is_output = difference_.invocation && difference_.size != 0;
        if (is_output) ports.push_back({StorageClass::Output, {}, difference_.resource, {}});
        const Harness harness(plan_, first.stage(), ports);
        Case scratch = input_;
        Bytes records = harness.records(
            input_, run_in_place(plan_, first, scratch, {subgroup_size, kStepLimit}).invocations.endings);
        std::string expectation = expectation_;
        if (difference_.invocation) {
            const std::uint32_t record = *difference_.invocation * harness.record_size();
            const std::uint32_t offset =
                record + harness.offset(StorageClass::Output, difference_.resource).value_or(0);
            const std::uint64_t bits =
                is_output ? difference_.a_bits
                          : static_cast<std::uint64_t>(difference_.a == "finished" ? Progress::Finished
                                                                                   : Progress::Started);
            // An output that the shader lacks must not pass.
            if (is_output) records[offset] = static_cast<std::uint8_t>(~bits);
            expectation = fmt::format("EXPECT records IDX {} EQ {}{}\n", offset, bits & 0xFFFFFFFF,
                                      difference_.size == 8 ? fmt::format(" {}", bits >> 32) : "");
        }
        const workload::RasterState state = harness.state();
        const bool is_vertex = harness.is_vertex();
        return fmt::format(
            "DEVICE_FEATURE {}StoresAndAtomics\n\n# It is wrapped to read its inputs from `records`, and to "
            "write there.\n{}\nSHADER {} partner GLSL\n{}END\n\n"
            "# A line for each invocation. It starts with 1 to run, which becomes 2 unless it is discarded.\n"
            "BUFFER records DATA_TYPE uint32 {}{}\nPIPELINE graphics pipeline\n  ATTACH tested\n  ATTACH "
            "partner\n{}  FRAMEBUFFER_SIZE {} {}\n"
            "  BIND BUFFER records AS storage DESCRIPTOR_SET {} BINDING {}\n{}END\n\nRUN pipeline DRAW_ARRAY "
            "AS {} START_IDX 0 COUNT {}\n{}",
            is_vertex ? "vertexPipeline" : "fragment",
            shader_block(is_vertex ? "vertex" : "fragment", harness.wrap(shader.words, plan_.b.entry, false)),
            is_vertex ? "fragment" : "vertex", harness.partner(),
            data(records, {}, harness.record_size() / 4), declarations_, subgroups(subgroup_size),
            state.width, state.height, harness.slot().set, harness.slot().binding, pipeline_,
            is_vertex ? "LINE_LIST" : "TRIANGLE_LIST", harness.vertices(), expectation);
    }

private:
    static std::string subgroups(std::uint32_t size) {
        return size == CheckOptions().subgroup_size
                   ? ""
                   : fmt::format("  SUBGROUP tested\n    REQUIRED_SIZE {}\n  END\n", size);
    }

    /// A buffer's words are expected bit for bit, and a texel as closely as the check compared it.
    std::string tolerance(const workload::Resource& resource) const {
        using enum workload::Channel;
        const workload::Format* format = resource.format;
        if (format == nullptr || format->channel == Sint || format->channel == Uint) return "";
        if (tolerance_ == 0) return "TOLERANCE 0 ";
        if (format->channel != Float) return "TOLERANCE 1 ";
        return fmt::format("TOLERANCE {}% ",
                           100 * std::max(tolerance_, format->channel_size == 2 ? kLeastHalfTolerance : 0.0));
    }

    void declare_sampler() {
        const auto samples = [](const workload::Resource& one) {
            return one.kind >= Descriptor::CombinedImageSampler;
        };
        if (std::ranges::none_of(plan_.layout.resources, samples)) return;
        const workload::Sampler sampler = sampler_for(plan_, input_);
        declarations_ += fmt::format(
            "SAMPLER sampler MAG_FILTER {0} MIN_FILTER {0}{1} MAX_LOD 1000 COMPARE {3} COMPARE_OP "
            "less_or_equal \\\n"
            "  ADDRESS_MODE_U {2} ADDRESS_MODE_V {2} ADDRESS_MODE_W {2}\n",
            sampler.magnifies_linearly ? "linear" : "nearest",
            sampler.blends_levels ? " MIPMAP_FILTER linear" : "",
            std::array{"repeat", "mirrored_repeat", "clamp_to_edge"}.at(
                static_cast<std::size_t>(sampler.wrap[0])),
            plan_.compares_depth ? "on" : "off");
    }

    /// That of its owner, for a resource which is another's memory.
    std::string name_of(std::uint32_t index) const {
        if (plan_.layout.resources[index].kind == Descriptor::Sampler) return "sampler";
        index = plan_.layout.resources[index].owner.value_or(index);
        const Slot slot = plan_.contents[index].slot;
        const auto first = std::ranges::find(plan_.contents, slot, &Contents::slot) - plan_.contents.begin();
        const bool is_array = std::ranges::count(plan_.contents, slot, &Contents::slot) > 1;
        return fmt::format("set{}_binding{}{}", slot.set, slot.binding,
                           is_array ? fmt::format("_{}", index - first) : "");
    }

    void declare(std::uint32_t index, const std::string& name) {
        const workload::Resource& resource = plan_.layout.resources[index];
        // A buffer goes without the guards that the shader cannot reach.
        const std::span bytes =
            std::span(input_.data.resources[index]).subspan(resource.offset, resource.range);
        const bool differs = difference_.resource_index == index;
        script::Scalar scalar{0, differs ? std::min<std::uint32_t>(difference_.size, 4) : 4};
        std::string head = fmt::format("BUFFER {} DATA_TYPE {}", name, scalar.name());
        if (resource.kind > Descriptor::UniformBuffer) {
            const workload::Format& format = *resource.format;
            scalar = script::type_of(format).scalars[0];
            head = fmt::format("BUFFER {} DATA_TYPE {}", name, format.name);
        }
        if (resource.is_image()) {
            if (resource.dim > Dim::Cube)
                throw Unsupported("AmberScript has no input attachments or rectangle textures");
            const workload::Image& image = plan_.contents[index].image;
            const int sides = resource.dim == Dim::Cube ? 2 : static_cast<int>(resource.dim) + 1;
            const auto option = [](const char* word, std::uint32_t count) {
                return count > 1 ? fmt::format(" {} {}", word, count) : "";
            };
            head = fmt::format("IMAGE {} FORMAT {}{}{} DIM_{}D WIDTH {}{}{}{}", name, resource.format->name,
                               option("MIP_LEVELS", image.levels), option("SAMPLES", image.samples), sides,
                               image.extent[0], option("HEIGHT", image.extent[1]),
                               option("DEPTH", image.extent[2]), option("LAYERS", image.layers));
        }
        const bool is_blank = std::ranges::all_of(bytes, [](std::uint8_t byte) { return byte == 0; });
        const std::size_t elements =
            bytes.size() /
            (resource.kind > Descriptor::UniformBuffer ? resource.format->texel_size() : scalar.size);
        declarations_ += head + ' ' +
                         (!is_blank             ? data(bytes, scalar)
                          : resource.is_image() ? "FILL 0\n"
                                                : fmt::format("SIZE {} FILL 0\n", elements));
        if (!differs) return;
        if (difference_.offset < 0 || difference_.offset >= resource.range)
            throw Unsupported("it is outside the bound range");
        expectation_ =
            fmt::format("EXPECT {} IDX {} {}EQ {}{}\n", name, difference_.offset, tolerance(resource),
                        scalar.show(difference_.a_bits & lane_mask(8 * scalar.size)),
                        difference_.size == 8 ? fmt::format(" {}", difference_.a_bits >> 32) : "");
    }

    void bind(const workload::Binding& binding) {
        static constexpr const char* kRoles[] = {"storage",
                                                 "uniform",
                                                 "storage_texel_buffer",
                                                 "uniform_texel_buffer",
                                                 "storage_image",
                                                 "sampled_image",
                                                 "combined_image_sampler SAMPLER sampler"};
        const Descriptor kind = plan_.layout.resources[binding.resources[0]].kind;
        const bool is_array = binding.resources.size() > 1;
        pipeline_ += fmt::format("  BIND {}{}", kind == Descriptor::Sampler ? "SAMPLER" : "BUFFER",
                                 is_array ? "_ARRAY" : "");
        for (const std::uint32_t index : binding.resources) pipeline_ += ' ' + name_of(index);
        if (kind != Descriptor::Sampler)
            pipeline_ += fmt::format(" AS {}", kRoles[static_cast<std::size_t>(kind)]);
        if (const workload::Resource& last = plan_.layout.resources[binding.resources.back()];
            last.is_buffer() && last.format != nullptr && (last.owner || is_array))
            pipeline_ += " FORMAT " + last.format->name;
        pipeline_ += fmt::format(" DESCRIPTOR_SET {} BINDING {}\n", binding.set, binding.binding);
    }

    const Plan& plan_;
    const Case& input_;
    const Difference& difference_;
    double tolerance_;
    std::string declarations_;
    std::string pipeline_;
    std::string expectation_;
};

}  // namespace

std::string write_repro(const Shader& first, const Shader& second, const CheckOptions& options,
                        const Report& report, bool ran_on_device) {
    if (!report.difference || !report.plan) throw Error("there is no difference to repeat");
    const Difference& difference = *report.difference;
    const Shader& a = report.edited ? report.edited->front() : first;
    const Shader& b = report.edited ? report.edited->back() : second;
    const Plan& plan = *report.plan;
    using enum spirv::ExecutionModel;
    if (plan.a.stage != GLCompute && plan.a.stage != Vertex && plan.a.stage != Fragment)
        throw Unsupported("a script cannot give a " + spirv::reflection::stage_name(plan.a.stage) +
                          " shader its inputs");
    if (find_traits(b.words).has_addresses) throw Unsupported("AmberScript has no buffer device addresses");
    if (difference.is_call || std::ranges::count(spirv::reflect(b.words).descriptors,
                                                 spirv::reflection::DescriptorType::AccelerationStructure,
                                                 &spirv::reflection::Descriptor::descriptor_type) != 0)
        throw Unsupported("a script cannot trace rays, or expect an interlock");
    if (!spirv::reflect(b.words).other_variables.empty())
        throw Unsupported("AmberScript has no uniforms outside a block");
    // What a device showed by its timing, the executor shows as a race.
    const bool is_aliased = std::ranges::any_of(
        plan.layout.resources, [](const workload::Resource& resource) { return resource.owner.has_value(); });
    const Writer writer(plan, report.telling, difference, report.tolerance);
    const std::uint32_t subgroup_size = (ran_on_device ? CheckOptions() : options).subgroup_size;
    return fmt::format("#!amber\n# {}\n# {}\n\n",
                       one_line("This runs " + b.name + ", and expects what " + a.name + " gives."),
                       one_line(fmt::format("{}, {}: {} is expected, and {} came.", difference.resource,
                                            difference.member, difference.a, difference.b))) +
           (difference.is_fault || is_aliased ? "SET ENGINE_DATA find_races 1\n" : "") +
           (difference.is_fault && plan.assumes_in_bounds ? "SET ENGINE_DATA assume_in_bounds 1\n" : "") +
           (plan.for_executor && plan.has_endless_arrays ? "SET ENGINE_DATA repeat_descriptors 1\n" : "") +
           (plan.is_compute ? writer.dispatch(as_reported(b, report), subgroup_size)
                            : writer.draw(as_reported(b, report),
                                          decode(as_reported(a, report), plan.a.entry, exec::Probe::None),
                                          subgroup_size));
}

}  // namespace whittle::check
