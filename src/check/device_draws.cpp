#include "check/device_draws.hpp"

#include "check/values.hpp"
#include "glsl/compile.hpp"

namespace whittle::check {
namespace {

using spirv::ExecutionModel;

std::vector<exec::Port> all_ports(std::span<const exec::Program> programs) {
    std::vector<exec::Port> ports;
    for (const exec::Program& program : programs)
        ports.insert(ports.end(), program.ports().begin(), program.ports().end());
    return ports;
}

}  // namespace

DeviceDraws::DeviceDraws(const Plan& plan, std::array<const Shader*, 2> shaders,
                         std::span<const exec::Program> programs, VulkanBackend& backend)
    : programs_(programs.begin(), programs.end()),
      harness_(plan, programs[0].stage(), all_ports(programs)),
      backend_(backend) {
    const bool is_vertex = harness_.is_vertex();
    const char* const feature = is_vertex ? "vertexPipelineStoresAndAtomics" : "fragmentStoresAndAtomics";
    if (!backend.device().offers(feature))
        throw Unsupported("cannot run on " + backend.device().name() + ": it lacks " + feature);
    Layout layout = plan.layout;
    const std::uint32_t size = kInvocationsPerRun * harness_.record_size();
    layout.bindings.push_back({harness_.slot().set,
                               harness_.slot().binding,
                               {static_cast<std::uint32_t>(layout.resources.size())}});
    layout.resources.push_back({workload::Descriptor::StorageBuffer, size, 0, size});
    backend.prepare(layout);

    const spirv::Words partner =
        glsl::compile(harness_.partner(), is_vertex ? "partner.frag" : "partner.vert").words;
    for (std::size_t i = 0; i < 2; ++i) {
        const Program& program = i == 0 ? plan.a : plan.b;
        try {
            const spirv::Words words = harness_.wrap(program.words, program.entry, true);
            backend.device().require_valid(words);
            kernels_[i] = backend.session().load(
                {{{programs[i].stage(), words},
                  {is_vertex ? ExecutionModel::Fragment : ExecutionModel::Vertex, partner}},
                 layout.bindings,
                 layout.push_size,
                 workload::Graphics{harness_.state()}});
        } catch (const Unsupported& error) {
            throw Unsupported({Severity::Error, error.diagnostic().message, shaders[i]->name});
        }
    }
}

std::vector<Bytes> DeviceDraws::run(std::size_t which, const Case& input, std::span<const exec::Ending> model,
                                    exec::Invocations& results) {
    Data data = input.data;
    data.range = {0, harness_.vertices()};
    data.resources.push_back(harness_.records(input, model));
    std::vector<Bytes> after = backend_.run(kernels_[which], data);
    const Bytes records = std::move(after.back());
    after.pop_back();

    const std::vector<exec::Port>& ports = programs_[which].ports();
    results = {kInvocationsPerRun, decltype(results.values)(ports.size()), {}};
    for (std::uint32_t lane = 0; lane < kInvocationsPerRun; ++lane) {
        const std::uint32_t first = lane * harness_.record_size();
        const Progress progress{records[first]};
        results.endings.push_back(progress == Progress::Finished  ? exec::Ending::Finished
                                  : progress == Progress::Started ? exec::Ending::Discarded
                                                                  : exec::Ending::Faulted);
        for (std::size_t i = 0; i < ports.size(); ++i) {
            const Scalar scalar{first + harness_.offset(ports[i].storage, ports[i].key).value_or(0), 8,
                                ports[i].kind, LoopRole::None};
            results.values[i].emplace_back(load_bits(records, scalar));
        }
    }
    return after;
}

}  // namespace whittle::check
