// Draws frames with an ubershader while a worker thread specializes it for the present state and has the
// driver compile the variant. Once that is ready, the next frame uses it. No frame waits, and the picture is
// the same.
#include <whittle/specialize.hpp>

#include "combiner.h"
#include "square.h"
#include "vulkan/canvas.hpp"

#include <chrono>
#include <cstddef>
#include <future>
#include <iostream>

namespace {

namespace vulkan = whittle::vulkan;
namespace workload = whittle::workload;
using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr std::uint32_t kSize = 256;
constexpr std::uint32_t kSixBitColour = 1;

/// The shader's uniform block. All that comes before `frame` is the state.
struct Combiner {
    std::uint32_t stages[4][4];
    std::uint32_t stage_count;
    std::uint32_t tests_alpha;
    std::uint32_t frame;
};

constexpr Combiner kStates[] = {
    {{{1, 2, 0, 0}}, 1, 0, 0},
    {{{2, 3, 1, 0x40802010}, {0, 1, 2, 0}}, 2, 1, 0},
    {{{1, 3, 0, 0xFF20C0FF}, {0, 2, 1, 0}, {0, 3, 2, 0x00404040}, {0, 0, 0, 0}}, 4, 0, 0},
};

struct Variant {
    vulkan::Canvas::Pipeline pipeline;
    std::size_t bytes;
    Milliseconds specializing;
    Milliseconds compiling;
};

/// Runs on the worker thread.
Variant make_variant(const whittle::PreparedModule& prepared, vulkan::Canvas& canvas, const Combiner& state) {
    const Clock::time_point start = Clock::now();
    const auto bytes = std::as_bytes(std::span(&state, 1)).first(offsetof(Combiner, frame));
    const whittle::FixedUniform fixed{
        .set = 0, .binding = 0, .offset = 0, .bytes = {bytes.begin(), bytes.end()}};
    const whittle::MapEntry entry{0, 0, sizeof kSixBitColour};
    const whittle::OptimizeResult made =
        prepared.specialize({.effort = whittle::Effort::Full,
                             .map = {&entry, 1},
                             .data = std::as_bytes(std::span(&kSixBitColour, 1)),
                             .fixed_uniforms = {&fixed, 1},
                             .budget = {start + std::chrono::milliseconds(50)}});
    if (made.outcome == whittle::Outcome::Failed) throw std::runtime_error(made.diagnostics.back().message);
    const Clock::time_point specialized = Clock::now();
    const vulkan::Canvas::Pipeline pipeline = canvas.load(square, made.words);
    return {pipeline, made.words.size() * 4, specialized - start, Clock::now() - specialized};
}

const workload::Bytes& draw(vulkan::Canvas& canvas, vulkan::Canvas::Pipeline pipeline,
                            const Combiner& state) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(&state);
    workload::Data data;
    data.resources.emplace_back(bytes, bytes + sizeof state);
    canvas.clear({0, 0, 0, 1});
    canvas.draw(pipeline, data, 4);
    return canvas.pixels();
}

void play() {
    const vulkan::Device device;
    const workload::Layout layout{
        {{workload::Descriptor::UniformBuffer, sizeof(Combiner), 0, sizeof(Combiner)}}, {{0, 0, {0}}}};
    vulkan::Canvas canvas(device, layout, kSize, kSize);
    const workload::Constant constant{0, kSixBitColour};
    const vulkan::Canvas::Pipeline ubershader = canvas.load(square, combiner, {&constant, 1});
    const whittle::PreparedModule prepared(combiner);
    std::cout << "on " << device.name() << ", with an ubershader of " << sizeof combiner << " bytes\n";

    for (const Combiner& state : kStates) {
        std::future<Variant> worker =
            std::async(std::launch::async, [&] { return make_variant(prepared, canvas, state); });
        Combiner now = state;
        workload::Bytes picture;
        do {
            ++now.frame;
            picture = draw(canvas, ubershader, now);
        } while (worker.wait_for(std::chrono::seconds(0)) != std::future_status::ready);

        const Variant variant = worker.get();
        if (draw(canvas, variant.pipeline, now) != picture)
            throw std::runtime_error("a variant draws another picture");
        std::cout << "swapped after " << now.frame << " frames: " << variant.bytes
                  << " bytes, specialized in " << variant.specializing.count() << " ms and compiled in "
                  << variant.compiling.count() << " ms\n";
    }
}

}  // namespace

int main() try {
    play();
    return 0;
} catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return dynamic_cast<const whittle::Unsupported*>(&error) != nullptr ? 3 : 1;
}
