// Chooses a build of swap.comp for each job, and runs it. An engine would dispatch it with Vulkan instead.
#include <whittle/execute.hpp>

#include "swap_aligned.h"
#include "swap_general.h"

#include <cstdio>
#include <numeric>

namespace {

struct Job {
    std::uint32_t width;
    std::uint32_t pitch;
};

template <typename Value>
whittle::Binding bind(std::uint32_t binding, Value& value) {
    return {0, binding, std::as_writable_bytes(std::span(&value, 1))};
}

bool run(Job job) {
    std::array<std::uint8_t, 512> source{};
    std::iota(source.begin(), source.end(), 0);
    std::array<std::uint8_t, 256> target{};
    whittle::ExecuteOptions options;
    options.bindings = {bind(0, job), bind(1, source), bind(2, target)};

    std::span<const std::uint32_t> shader = swap_general;
    swap_aligned_derived derived{};
    const bool is_aligned = swap_aligned_accepts(&job, 1, 1, 1);
    if (is_aligned) {
        shader = swap_aligned;
        swap_aligned_derive(&derived, &job);
        options.bindings.push_back(bind(swap_aligned_DERIVED_BINDING, derived));
    }
    const whittle::ExecuteResult result = whittle::execute(shader, options);
    for (const whittle::Diagnostic& diagnostic : result.diagnostics) std::puts(to_string(diagnostic).c_str());

    const std::uint8_t* second_row = &target[std::size_t{4} * job.width];
    std::printf("pitch %u, %s build: the second row starts %d %d %d %d\n", job.pitch,
                is_aligned ? "aligned" : "general", second_row[0], second_row[1], second_row[2],
                second_row[3]);
    return result.status == whittle::ExecuteResult::Status::Done && second_row[0] == job.pitch + 2;
}

}  // namespace

int main() { return run({8, 40}) && run({8, 33}) ? 0 : 1; }
