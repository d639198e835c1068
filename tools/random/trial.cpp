#include "random/trial.hpp"

#include <whittle/specialize.hpp>

#include "check/random.hpp"
#include "exec/buffer_races.hpp"
#include "exec/program.hpp"
#include "glsl/compile.hpp"
#include "ir/read.hpp"
#include "passes/trace.hpp"
#include "spirv/edit.hpp"
#include "spirv/reflect.hpp"
#include "spirv/validate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace whittle::random {
namespace {

using check::Random;
using workload::Bytes;
using workload::Descriptor;
using Outputs = std::vector<std::vector<Bytes>>;

constexpr std::uint32_t kInvocations = 64;
constexpr std::uint32_t kInputSets = 4;

constexpr std::uint32_t kNoFloats = 0xFFFFFFFF;
struct Buffer {
    const char* name;
    Descriptor kind;
    std::uint32_t words;
    std::uint32_t first_float = kNoFloats;
    std::optional<std::uint32_t> owner{};  // of its bytes
};
constexpr std::size_t kJob = 4;
constexpr std::uint32_t kJobBinding = 5;
constexpr std::size_t kLimits = 5;
constexpr std::uint32_t kEdge = 7;
constexpr std::uint32_t kPicture = 9;
constexpr std::uint32_t kTexels = kImageWidth * kImageHeight;
constexpr Buffer kBuffers[] = {
    {"inputs", Descriptor::StorageBuffer, kInvocations* kInputWords},
    {"words", Descriptor::StorageBuffer, kInvocations* kSliceWords},
    {"hashes", Descriptor::StorageBuffer, kInvocations},
    {"counters", Descriptor::StorageBuffer, kCounterWords},
    {"job", Descriptor::UniformBuffer, kUniformWords, kUniformFirstFloat},
    {"limits", Descriptor::UniformBuffer, kLimitWords},
    {"table", Descriptor::StorageBuffer, kTableWords},
    {"edge", Descriptor::StorageBuffer, kEdgeWords},
    {"far", Descriptor::UniformBuffer, kFarWords},
    {"picture", Descriptor::StorageImage, kTexels},
    {"sampled", Descriptor::CombinedImageSampler, kTexels, kNoFloats, kPicture},
    {"texels", Descriptor::UniformTexelBuffer, kEdgeWords, kNoFloats, kEdge},
    {"sampled", Descriptor::CombinedImageSampler, kTexels},
    {"texels", Descriptor::UniformTexelBuffer, kEdgeWords},
};

workload::Layout layout() {
    workload::Layout layout{{}, {}, kPushWords * 4};
    for (const std::uint32_t buffer : {0U, 1U, 1U, 2U, 3U, 4U, 5U, 6U, 7U, 8U, 9U, 9U, 10U, 11U, 12U, 13U})
        layout.bindings.push_back({0, static_cast<std::uint32_t>(layout.bindings.size()), {buffer}});
    for (const Buffer& buffer : kBuffers) {
        workload::Resource& resource = layout.resources.emplace_back(
            workload::Resource{buffer.kind, buffer.owner ? 0 : buffer.words * 4, 0, buffer.words * 4});
        resource.owner = buffer.owner;
        if (buffer.kind <= Descriptor::UniformBuffer) continue;
        resource.format = &workload::format_info(spirv::ImageFormat::R32ui);
        resource.dim = resource.is_image() ? spirv::Dim::Dim2D : spirv::Dim::Buffer;
        resource.extent = {kImageWidth, kImageHeight, 1};
    }
    return layout;
}

spirv::Target target(std::uint64_t seed) {
    return {spirv::Api::Vulkan, static_cast<std::uint32_t>(seed % 4)};
}

std::uint32_t any_word(Random& random) {
    const std::uint32_t choices[] = {random.below(4),     random.below(40),
                                     0 - random.below(9), random.bits(),
                                     random.bits(),       static_cast<std::uint32_t>(random.edge(32))};
    return random.pick(choices);
}

Bytes fill(Random& random, std::uint32_t count, std::uint32_t first_float) {
    Bytes bytes(std::size_t{count} * 4);
    for (std::uint32_t i = 0; i < count; ++i) {
        const std::uint32_t word =
            i < first_float ? any_word(random)
                            : std::bit_cast<std::uint32_t>(static_cast<float>(random.below(1025)) / 4 - 128);
        std::memcpy(&bytes[i * 4], &word, 4);
    }
    return bytes;
}

/// Often on the edge of what the shaders assume.
void impose_limits(Random& random, Bytes& bytes) {
    const auto within = [&](std::uint32_t least, std::uint32_t most) {
        const std::uint32_t choices[] = {least, most, random.between(least, most),
                                         random.between(least, most)};
        return random.pick(choices);
    };
    const std::uint32_t low = within(0, 1023);
    const std::uint32_t words[] = {within(0, 255),
                                   low,
                                   within(low, 1023),
                                   within(0, 8),
                                   within(1, 256),
                                   4 * within(0, 3),
                                   within(0, 15),
                                   within(0, 31),
                                   within(0, 0xFFFFF) - 0x80000};
    std::memcpy(bytes.data(), words, sizeof(words));
    for (std::size_t span = 48; span < bytes.size(); span += 16) {
        const std::uint32_t place[] = {within(0, 63), within(0, 63)};
        std::memcpy(&bytes[span], place, sizeof(place));
    }
}

std::vector<workload::Constant> constants(std::uint64_t seed) {
    Random random(seed ^ 0xC0457);
    return {{0, any_word(random)}, {1, any_word(random)}, {2, random.below(2)}};
}

/// Some words of the push constants and of `job`, which are the same in all of a seed's inputs.
std::vector<FixedUniform> fixed_uniforms(std::uint64_t seed) {
    Random random(seed ^ 0xF1CED);
    std::vector<FixedUniform> fixed;
    const std::uint32_t share = seed % 8 == 0 ? 100 : 25;
    for (const bool is_push : {true, false}) {
        const Bytes bytes = fill(random, is_push ? kPushWords : kUniformWords,
                                 is_push ? kPushFirstFloat : kUniformFirstFloat);
        for (std::uint32_t offset = 0; offset < bytes.size(); offset += 4) {
            const auto word = std::as_bytes(std::span(bytes).subspan(offset, 4));
            if (random.percent(share))
                fixed.push_back({is_push, 0, kJobBinding, offset, {word.begin(), word.end()}});
        }
    }
    return fixed;
}

std::uint32_t group_size(spirv::WordSpan words) {
    const auto workgroup = spirv::reflect(words).entry_points.at(0).workgroup;
    if (!workgroup || workgroup->size[0] == 0) throw Error("has no workgroup size");
    return workgroup->size[0];
}

using Kernel = std::function<std::vector<Bytes>(const workload::Data&)>;

std::vector<Specialization> specializations(std::uint64_t seed) {
    const std::vector<workload::Constant> values = constants(seed);
    return {{0, std::to_string(static_cast<std::int32_t>(values[0].bits))},
            {1, std::to_string(values[1].bits)},
            {2, values[2].bits != 0 ? "true" : "false"}};
}

exec::Resources resources_of(workload::Data& data) {
    static const workload::Layout kLayout = layout();
    exec::Resources resources{{}, data.push};
    for (const workload::Binding& binding : kLayout.bindings) {
        const workload::Resource& resource = kLayout.resources[binding.resources[0]];
        resources.bindings[{binding.set, binding.binding}] = {
            {{data.resources[resource.owner.value_or(binding.resources[0])], {}},
             resource.format != nullptr ? resource.image() : workload::Image{},
             {}}};
    }
    return resources;
}

Kernel on_cpu(const Dispatch& dispatch) {
    return [dispatch](workload::Data data) {
        dispatch(resources_of(data), data.groups);
        return data.resources;
    };
}

/// Its first run also looks for races, which lockstep would hide.
Kernel load_on_executor(spirv::WordSpan words) {
    return [program = exec::Program(words, "main"), is_first = true](const workload::Data& given) mutable {
        workload::Data data = given;
        const exec::Resources resources = resources_of(data);
        exec::BufferRaces races(exec::Sharing::Atomic);
        exec::RunOptions options;
        if (std::exchange(is_first, false)) {
            options.races = &races;
            program.dispatch(resources, data.groups, options);
            races.end_listing();
            for (std::size_t i = 0; i < given.resources.size(); ++i)
                std::ranges::copy(given.resources[i], data.resources[i].begin());
        }
        const exec::Outcome outcome = program.dispatch(resources, data.groups, options);
        if (!outcome.faults.empty()) throw Error(outcome.faults[0].diagnostic);
        return data.resources;
    };
}

Kernel load(std::optional<vulkan::Session>& session, spirv::WordSpan words, std::uint64_t seed) {
    if (!session) return load_on_executor(with_constants(words, seed));
    const vulkan::Session::Kernel kernel = session->load(
        without_unrolling(spirv::remove_assumptions(spirv::Binary(words))), "main", constants(seed));
    return [&session, kernel](const workload::Data& data) { return session->run(kernel, data); };
}

Outputs run(const Kernel& kernel, spirv::WordSpan words, std::uint64_t seed) {
    const std::uint32_t groups = kInvocations / group_size(words);
    Random random(~seed);
    Random for_edges(seed ^ 0xED6E5);
    const std::vector<FixedUniform> fixed = fixed_uniforms(seed);
    Outputs outputs;
    for (std::uint32_t i = 0; i < kInputSets; ++i) {
        workload::Data data{{}, fill(random, kPushWords, kPushFirstFloat), {groups, 1, 1}};
        for (const Buffer& buffer : kBuffers) {
            data.resources.push_back(fill(data.resources.size() < kEdge ? random : for_edges,
                                          buffer.owner ? 0 : buffer.words, buffer.first_float));
        }
        impose_limits(random, data.resources[kLimits]);
        for (const FixedUniform& each : fixed)
            std::memcpy(&(each.is_push_constant ? data.push : data.resources[kJob])[each.offset],
                        each.bytes.data(), 4);
        outputs.push_back(kernel(data));
    }
    return outputs;
}

std::uint32_t word_at(const Bytes& bytes, std::size_t index) {
    std::uint32_t word = 0;
    std::memcpy(&word, &bytes[index * 4], 4);
    return word;
}

/// Empty if there is none.
std::string first_difference(const Outputs& expected, const Outputs& got) {
    for (std::size_t set = 0; set < expected.size(); ++set) {
        for (std::size_t buffer = 0; buffer < std::size(kBuffers); ++buffer) {
            const Bytes& a = expected[set][buffer];
            const Bytes& b = got[set][buffer];
            if (a == b) continue;
            const auto word = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin()) / 4;
            return fmt::format("differs: with input set {}, {}[{}] is 0x{:08X}, not 0x{:08X}", set,
                               kBuffers[buffer].name, word, word_at(b, word), word_at(a, word));
        }
    }
    return {};
}

/// FNV-1a
std::uint64_t digest(const Outputs& outputs) {
    std::uint64_t hash = 0xCBF29CE484222325;
    for (const std::vector<Bytes>& buffers : outputs) {
        for (const Bytes& bytes : buffers) {
            for (const std::uint8_t byte : bytes) hash = (hash ^ byte) * 0x100000001B3;
        }
    }
    return hash;
}

spirv::Words compile(const std::string& source, const spirv::Target& target, bool debug_info) {
    glsl::Options options;
    options.debug_info = debug_info;
    glsl::Result result = glsl::compile(source, "random.comp", options, target);
    if (!result.ok()) throw Error("does not compile: " + to_string(result.diagnostics.back()));
    return std::move(result.words);
}

using Pair = std::array<std::uint32_t, 2>;

/// What a shader makes of a buffer of two words.
Pair probe(const vulkan::Device& device, const Pair& words, const std::string& source) {
    vulkan::Session session(device, {{{Descriptor::StorageBuffer, 8, 0, 8}}, {{0, 0, {0}}}});
    Bytes bytes(sizeof(words));
    std::memcpy(bytes.data(), words.data(), bytes.size());
    const spirv::Words module = without_unrolling(compile("#version 450\n" + source, target(2), false));
    bytes = session.run(session.load(module), {{bytes}, {}})[0];
    return {word_at(bytes, 0), word_at(bytes, 1)};
}

/// Throws Error at a switch with one way, or a loop that never repeats.
void require_no_block(spirv::WordSpan words) {
    const ir::Module module = ir::read(spirv::Binary(words));
    for (const ir::Function& function : module.functions) {
        for (const ir::Index index : function.all()) {
            const ir::Inst& inst = function[index];
            if (function.is_block(index) || (inst.op == spirv::Op::Loop && function.edges(inst.link) == 0))
                throw Error("has a construct that runs once");
        }
    }
}

}  // namespace

spirv::Words without_unrolling(spirv::WordSpan words) {
    spirv::Words hinted(words.begin(), words.end());
    for (const spirv::Instruction inst : spirv::Binary(words)) {
        if (inst.op != spirv::Op::LoopMerge || inst.words.size() != 4) continue;
        hinted[inst.offset + 3] = static_cast<std::uint32_t>(spirv::LoopControl::DontUnroll);
    }
    return hinted;
}

spirv::Words optimized(spirv::WordSpan words, const OptimizeOptions& options, std::uint64_t most_steps) {
    passes::Trace trace;
    OptimizeResult result =
        passes::optimize(words, options, {.verifies = true, .most_steps = most_steps}, trace);
    const std::string cause =
        "not optimized: " + (result.diagnostics.empty() ? "" : result.diagnostics.back().message);
    if (result.outcome == Outcome::Copied) throw Unsupported(cause);
    if (result.outcome != Outcome::Optimized) throw Error(cause);
    if (options.skip_passes.empty() && most_steps == UINT64_MAX) require_no_block(result.words);
    return std::move(result.words);
}

OptimizeOptions with_all_forced() {
    return {.tune_for = TuneFor::Nvidia,
            .force_passes = {"count_products", "share_reciprocals", "sink_values", "stage_tables",
                             "unroll_short_loops"}};
}

spirv::Words compile_shader(const std::string& source, std::uint64_t seed) {
    return compile(source, target(seed), seed % 7 == 6);
}

spirv::Words compile_shader(std::uint64_t seed, const ShaderOptions& options) {
    return compile_shader(generate_shader(seed, options), seed);
}

spirv::Words with_constants(spirv::WordSpan words, std::uint64_t seed) {
    std::vector<Diagnostic> unused;
    return spirv::specialize(spirv::Binary(words), specializations(seed), unused);
}

void require_executors_bytes(spirv::WordSpan words, std::uint64_t seed, const Dispatch& dispatch) {
    const std::string difference =
        first_difference(run(load_on_executor(words), words, seed), run(on_cpu(dispatch), words, seed));
    if (!difference.empty()) throw Error(difference);
}

ShaderOptions options_for(const vulkan::Device& device) {
    ShaderOptions options;
    // -1 * 0 is -0, and -0 + 0 is 0.
    options.special_floats = probe(device, {0xBF800000, 0x80000000}, R"(
        #extension GL_EXT_spirv_intrinsics : require
        spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);
        layout(binding = 0) buffer Values { float values[2]; };
        void main() {
            precise float product = values[0] * 0.0, sum = values[1] + 0.0;
            values[0] = product;
            values[1] = sum;
        })") == Pair{0x80000000, 0};
    // An invocation that leaves a loop first keeps its values while the other goes on.
    options.divergence = probe(device, {5, 0x30000}, R"(
        layout(local_size_x = 2) in;
        layout(binding = 0) buffer Values { uint values[2]; };
        void main() {
            uint left = values[gl_LocalInvocationIndex], hash = 0u;
            do {
                hash = left + (hash << 5 | hash >> 27);
            } while ((left >>= 11) != 0u);
            values[gl_LocalInvocationIndex] = hash;
        })") == Pair{5, 0x600060};
    options.edges = device.is_robust();
    options.reloads = options.edges && probe(device, {2, 7}, R"(
        layout(binding = 0) buffer Values { uint values[]; };
        void main() {
            uint past = values[0];
            values[past] = 9u;
            values[1] = values[past];
        })") == Pair{2, 0};
    return options;
}

std::vector<Variant> optimizer_variants(const std::optional<vulkan::Device>& device) {
    using spirv::WordSpan;
    const auto again = [](WordSpan, WordSpan previous, std::uint64_t seed) {
        std::vector<Specialization> baked = specializations(seed);
        Random random(seed);
        baked.resize(random.percent(50) ? 0 : random.between(1, 3));
        return optimized(
            previous, {.level = random.percent(70) ? Level::Speed : Level::Size, .specializations = baked});
    };
    const auto with = [](const OptimizeOptions& options) {
        return [=](WordSpan original, WordSpan, std::uint64_t) { return optimized(original, options); };
    };
    // The default often goes back to the author's form, which would hide a pass's fault.
    const auto tuned = [](WordSpan original, WordSpan, std::uint64_t seed) {
        return optimized(original,
                         seed % 3 == 0 ? OptimizeOptions{.tune_for = TuneFor::Literal} : with_all_forced());
    };
    return {{"O", with({})},
            {"tuned", tuned},
            {"Os", with({.level = Level::Size})},
            {"again", again},
            {"hoist", with({.hoist = true, .uniform_buffers = true}),
             device && device->driver().find("llvmpipe Mesa 22.") != std::string::npos}};
}

std::vector<Variant> skipping_variants() {
    const auto stopped = [](spirv::WordSpan original, spirv::WordSpan, std::uint64_t seed) {
        passes::Trace whole;
        passes::optimize(original, {}, {}, whole);
        return optimized(original, {}, Random(seed).bits64() % whole.steps);
    };
    std::vector<Variant> variants{{"stopped", stopped}};
    for (const PassInfo& pass : list_passes()) {
        variants.push_back({std::string("without-") + pass.name,
                            [pass](spirv::WordSpan original, spirv::WordSpan, std::uint64_t seed) {
                                OptimizeOptions options =
                                    seed % 5 == 2 ? with_all_forced() : OptimizeOptions{};
                                if (seed % 5 == 1) options.tune_for = TuneFor::Literal;
                                options.hoist = options.uniform_buffers = seed % 5 == 3;
                                if (seed % 5 == 4) options.level = Level::Size;
                                options.skip_passes = {pass.name};
                                return optimized(original, options);
                            }});
    }
    return variants;
}

std::vector<Variant> specialized_variants() {
    const auto with = [](Effort effort, bool leaves_some, bool fixes, bool is_cut) {
        return [=](spirv::WordSpan original, spirv::WordSpan, std::uint64_t seed) {
            Random random(seed);
            const std::vector<workload::Constant> values = constants(seed);
            std::vector<MapEntry> map;
            for (const workload::Constant& value : values) {
                const std::size_t offset = value.id * sizeof value + offsetof(workload::Constant, bits);
                if (!leaves_some || random.percent(50))
                    map.push_back({value.id, static_cast<std::uint32_t>(offset), 4});
            }
            const std::vector<FixedUniform> fixed =
                fixes ? fixed_uniforms(seed) : std::vector<FixedUniform>();
            VariantOptions options{effort, map, std::as_bytes(std::span(values)), fixed};
            if (is_cut)
                options.budget.is_cancelled = [left = random.below(120)]() mutable { return left-- == 0; };
            const PreparedModule prepared(original,
                                          {.tune_for = seed % 3 == 0 ? TuneFor::Literal : TuneFor::Any});
            OptimizeResult result = prepared.specialize(options);
            if (result.outcome != Outcome::Optimized)
                throw Error("not specialized: " + result.diagnostics.back().message);
            require_no_block(result.words);
            return std::move(result.words);
        };
    };
    return {{"folded", with(Effort::FoldAndPrune, false, false, false)},
            {"partly-folded", with(Effort::FoldAndPrune, true, false, false)},
            {"fixed", with(Effort::FoldAndPrune, true, true, false)},
            {"full", with(Effort::Full, false, true, false)},
            {"cut-short", with(Effort::Full, true, false, true)}};
}

TrialResult run_trial(const std::optional<vulkan::Device>& device, const std::string& source,
                      std::uint64_t seed, const std::vector<Variant>& variants, const Observer& observer) {
    std::optional<vulkan::Session> session;
    if (device) session.emplace(*device, layout());
    TrialResult result;
    std::vector<spirv::Words> passed;
    Outputs expected;
    Outputs on_executor;
    const auto attempt = [&](const std::string& name, const std::function<spirv::Words()>& make,
                             bool needs_executor = false) {
        try {
            if (observer) observer(name, {});
            spirv::Words words = make();
            if (observer) observer(name, words);
            if (std::ranges::find(passed, words) == passed.end()) {
                const spirv::Validation validation = spirv::validate(words, target(seed));
                if (!validation.valid()) throw Error("invalid: " + validation.message);
                const Outputs outputs = run(needs_executor ? load_on_executor(with_constants(words, seed))
                                                           : load(session, words, seed),
                                            words, seed);
                if (passed.empty()) {
                    expected = outputs;
                    on_executor =
                        device ? run(load_on_executor(with_constants(words, seed)), words, seed) : outputs;
                    result.driver_fault = first_difference(on_executor, outputs);
                }
                if (outputs != expected && outputs != on_executor)
                    throw Error(first_difference(on_executor, outputs));
            }
            passed.push_back(std::move(words));
        } catch (const vulkan::Timeout&) {
            throw;
        } catch (const Error& error) {
            if (passed.empty() && dynamic_cast<const Unsupported*>(&error) != nullptr) throw;
            result.failures.push_back({name, error.diagnostic().message});
        }
    };
    attempt("original", [&] { return compile_shader(source, seed); });
    if (passed.empty()) return result;
    result.digest = digest(expected);
    for (const Variant& variant : variants) {
        attempt(
            variant.name, [&] { return variant.make(passed.front(), passed.back(), seed); },
            variant.needs_executor);
    }
    return result;
}

}  // namespace whittle::random
