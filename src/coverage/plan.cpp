#include "coverage/plan.hpp"

#include "coverage/replay.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace whittle::coverage {
namespace {

using spirv::Emulation;

bool has_mode(const spirv::Binary& module, spirv::ExecutionMode mode) {
    return std::ranges::any_of(find_all(module, Op::ExecutionMode), [&](const Instruction& inst) {
        return spirv::ExecutionMode{inst.word(2)} == mode;
    });
}

bool has_replay_constants(const spirv::Binary& module) {
    std::set<std::uint32_t> ids;
    for (const Instruction inst : module) {
        if (inst.op == Op::Decorate && Decoration{inst.word(2)} == Decoration::SpecId &&
            inst.word(3) - spirv::kFirstReplayId < Replay().size())
            ids.insert(inst.word(3));
    }
    return ids.size() == Replay().size();
}

/// Whether it has the whole interface through which a replay works.
bool looks_replayed(const spirv::Binary& module) {
    std::set<StorageClass> storages;
    std::set<Id> masks;
    for (const Instruction inst : module) {
        if (spirv::built_in_word(inst, BuiltIn::SampleMask) != 0) masks.insert(inst.word(1));
        if (inst.op == Op::Variable && masks.contains(inst.word(2)))
            storages.insert(StorageClass{inst.word(3)});
    }
    return storages == std::set{StorageClass::Input, StorageClass::Output} && has_replay_constants(module);
}

std::vector<Replay> replays(const Pipeline& pipeline, std::uint32_t each) {
    std::vector<Replay> all;
    for (std::uint32_t first = 0; first < pipeline.samples; first += each) {
        const auto [x, y] = sample_position(pipeline.samples, first);
        all.push_back({first, ((1U << each) - 1) << first,
                       std::bit_cast<std::uint32_t>(static_cast<float>(x)),
                       std::bit_cast<std::uint32_t>(static_cast<float>(y))});
    }
    // One draw stays in any case, for what the earlier stages do.
    const Replay first = all.at(0);
    std::erase_if(all, [&](const Replay& replay) { return (replay[1] & pipeline.sample_mask) == 0; });
    if (all.empty()) all.push_back(first);
    return all;
}

}  // namespace

std::array<double, 2> sample_position(std::uint32_t samples, std::uint32_t sample) {
    // In sixteenths, for 1, 2, 4, 8 and 16 samples.
    // clang-format off
    static constexpr std::uint8_t kPositions[31][2] = {
        {8, 8},
        {12, 12}, {4, 4},
        {6, 2}, {14, 6}, {2, 10}, {10, 14},
        {9, 5}, {7, 11}, {13, 9}, {5, 3}, {3, 13}, {1, 7}, {11, 15}, {15, 1},
        {9, 9}, {7, 5}, {5, 10}, {12, 7}, {3, 6}, {10, 13}, {13, 11}, {11, 3},
        {6, 14}, {8, 1}, {4, 2}, {2, 12}, {0, 8}, {15, 4}, {14, 15}, {1, 0},
    };
    // clang-format on
    if (!std::has_single_bit(samples) || samples > 16 || sample >= samples)
        throw Unsupported("only 1, 2, 4, 8 and 16 samples have standard positions");
    return {kPositions[samples - 1 + sample][0] / 16.0, kPositions[samples - 1 + sample][1] / 16.0};
}

std::uint32_t samples_per_invocation(std::uint32_t samples, float rate) {
    const double least = std::ceil(double{std::clamp(rate, 0.0F, 1.0F)} * samples);
    return samples / std::bit_ceil(static_cast<std::uint32_t>(least));
}

Plan plan(const spirv::Binary& module, const Pipeline& pipeline) {
    const Emulation emulation = spirv::read_emulation(module);
    if (emulation == Emulation::Pixel && pipeline.splits_pixels())
        refuse("the module was emulated for one invocation a pixel, and minSampleShading asks for more");
    if (emulation == Emulation::Rate && !pipeline.splits_pixels())
        refuse("the module was emulated for a minSampleShading that splits the pixel, and this one does not");
    if (emulation != Emulation::None && pipeline.has_shading_rate)
        refuse("a fragment shading rate makes fragments of several pixels");
    if (emulation == Emulation::Pixel) return {};
    if (emulation == Emulation::None && !looks_replayed(module)) return {{}, pipeline.min_sample_shading};
    if (emulation == Emulation::None)
        refuse(
            "the module is emulated, and has lost the OpSourceExtension that says how: strip it with "
            "whittle's --strip");
    if (!has_replay_constants(module))
        refuse("the module is emulated, and has lost one of the specialization constants 4096 to 4099");

    if (pipeline.has_custom_locations) refuse("each sample's draw takes it to be at its standard location");

    const float rate = emulation == Emulation::Sample ? 1 : pipeline.min_sample_shading;
    Plan result{replays(pipeline, samples_per_invocation(pipeline.samples, rate))};
    if (result.replays.size() == 1) return result;
    if (pipeline.earlier_stages_write)
        refuse("an earlier stage writes memory, and would do so again in each sample's draw");
    if (pipeline.reads_other_samples)
        refuse("the shader reads other samples of an attachment, which an earlier sample's draw has written");
    // Early tests see all samples in each draw, since they come before the shader's mask.
    if (!has_mode(module, spirv::ExecutionMode::EarlyFragmentTests)) return result;
    if (pipeline.counts_samples) refuse("with early tests, a query would count each sample in every draw");
    if (pipeline.tests && !has_mode(module, spirv::ExecutionMode::PostDepthCoverage) &&
        tells_helpers_apart(module)) {
        refuse(
            "the shader writes memory or asks whether it is a helper, and without PostDepthCoverage it "
            "cannot know whether its sample passed the early tests");
    }
    result.restores_depth = pipeline.writes;
    return result;
}

}  // namespace whittle::coverage
