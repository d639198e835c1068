#include "check/leeway.hpp"

#include "check/outputs.hpp"
#include "check/values.hpp"
#include "check/work.hpp"

#include <algorithm>
#include <cmath>

namespace whittle::check {
namespace {

using exec::Ending;

/// A result on an edge crosses it in about one run of three.
constexpr std::uint32_t kMostRoundings = 32;
constexpr std::uint64_t kStepsPerMovedStep = 8;
/// A few runs do not find the furthest that a result can move.
constexpr double kLeastMove = kDefaultTolerance / 4;
/// No two floats of 32 bits or more are this close, except zeros and denormals, in which a device has a
/// choice.
constexpr double kSameBits = 1e-30;
/// A larger job is not run again only to find what is exact.
constexpr double kMostExactInvocations = 1 << 16;

void copy_scalar(const Bytes& from, const Scalar& scalar, Bytes& a, Bytes& b) {
    const std::uint64_t bits = load_bits(from, scalar);
    store_bits(a, scalar, bits);
    store_bits(b, scalar, bits);
}

double number_of(const Scalar& scalar, std::uint64_t bits) {
    using enum workload::Channel;
    if (scalar.kind == Float) return float_value(bits, scalar.size);
    return scalar.kind == Sint || scalar.kind == Snorm ? static_cast<double>(signed_value(bits, scalar.size))
                                                       : static_cast<double>(bits);
}

/// Whether the second shader's exact result is no further from the first one's than rounding has moved that,
/// give or take. A device then only chose otherwise for one of them.
bool explains(const Scalar& scalar, std::uint64_t first, std::uint64_t moved, std::uint64_t second) {
    const double from = number_of(scalar, first);
    const double move = std::abs(number_of(scalar, moved) - from);
    return first == second || !std::isfinite(move) || std::abs(number_of(scalar, second) - from) <= 2 * move;
}

bool is_small(const Plan& plan, const Case& input) {
    double invocations = 1;
    for (std::size_t i = 0; i < 3; ++i) invocations *= 1.0 * input.data.groups[i] * plan.a.group_size[i];
    return !plan.is_compute || invocations <= kMostExactInvocations;
}

}  // namespace

Leeway::Leeway(const Shader& a, const std::string& entry, std::span<const exec::Program> programs,
               std::uint32_t subgroup_size)
    : programs_(programs.begin(), programs.end()),
      rounding_(decode(a, entry, exec::Probe::Rounding)),
      subgroup_size_(subgroup_size) {}

Leeway::Model Leeway::run(const Plan& plan, const exec::Program& program, Case input,
                          std::uint32_t rounding) {
    // Moving the floats takes steps of its own.
    exec::RunOptions options{subgroup_size_, 4 * kStepLimit};
    options.rounding = rounding;
    Model model;
    Ran ran = run_in_place(plan, program, input, options, &model.undefined);
    work_ += kStepsPerMovedStep * work_of(program, ran.outcome);
    model.has_faulted = ran.fault_from(exec::FaultKind::UndefinedChoice) != nullptr;
    model.resources = std::move(input.data.resources);
    model.invocations = std::move(ran.invocations);
    return model;
}

Comparison Leeway::compare_all(const Plan& plan, const Case& input, const Results& a, const Results& b,
                               double tolerance) const {
    Comparison result = compare(plan, input.data.resources, a.resources, b.resources, tolerance);
    compare_outputs({programs_[0].ports(), a.invocations}, {programs_[1].ports(), b.invocations}, tolerance,
                    result);
    return result;
}

/// Leaves out each result that rounding explains. `exact` has the executor's results of both shaders.
void Leeway::drop_moved(const Plan& plan, const Case& input, const std::array<Model, 2>& exact,
                        const Model& moved, Results& a, Results& b) const {
    for (std::size_t i = 0; i < plan.contents.size(); ++i) {
        const Bytes& before = input.data.resources[i];
        const Bytes& first = exact[0].resources[i];
        if (first == moved.resources[i]) continue;
        for (const Scalar& scalar :
             unlike_scalars(plan.contents[i], before, first, moved.resources[i], kLeastMove)) {
            if (explains(scalar, load_bits(first, scalar), load_bits(moved.resources[i], scalar),
                         load_bits(exact[1].resources[i], scalar)))
                copy_scalar(before, scalar, a.resources[i], b.resources[i]);
        }
    }
    const std::array<const exec::Invocations*, 3> runs{&exact[0].invocations, &moved.invocations,
                                                       &exact[1].invocations};
    for (std::size_t lane = 0; lane < a.invocations.endings.size(); ++lane) {
        if (runs[0]->endings[lane] != runs[1]->endings[lane]) a.invocations.endings[lane] = Ending::Faulted;
    }
    const std::vector<exec::Port>& ports = rounding_.ports();
    const std::vector<exec::Port>& others = programs_[1].ports();
    for (std::size_t i = 0; i < ports.size(); ++i) {
        const auto twin = static_cast<std::size_t>(
            std::ranges::find_if(others,
                                 [&](const exec::Port& port) {
                                     return port.storage == spirv::StorageClass::Output &&
                                            port.key == ports[i].key;
                                 }) -
            others.begin());
        if (ports[i].storage != spirv::StorageClass::Output || ports[i].is_invariant || twin == others.size())
            continue;
        const Scalar scalar = scalar_of(ports[i]);
        for (std::size_t lane = 0; lane < a.invocations.endings.size(); ++lane) {
            const std::optional<std::uint64_t>& x = runs[0]->values[i][lane];
            const std::optional<std::uint64_t>& y = runs[1]->values[i][lane];
            const std::optional<std::uint64_t>& z = runs[2]->values[twin][lane];
            if (!x || !y ||
                (*x != *y && z && !close(scalar, *x, *y, kLeastMove, 1) && explains(scalar, *x, *y, *z)))
                a.invocations.values[i][lane].reset();
        }
    }
}

/// Leaves out each result but those that `model` has a value for, and invariant outputs.
void Leeway::drop_chosen(const Plan& plan, const Case& input, const Model& model, Results& a,
                         Results& b) const {
    for (std::size_t i = 0; i < plan.contents.size(); ++i) {
        const Bytes& before = input.data.resources[i];
        for (const Scalar& scalar :
             unlike_scalars(plan.contents[i], before, a.resources[i], b.resources[i], kSameBits)) {
            if (model.has_faulted || model.undefined[i].empty() || model.undefined[i][scalar.offset] != 0)
                copy_scalar(before, scalar, a.resources[i], b.resources[i]);
        }
    }
    const std::vector<exec::Port>& ports = rounding_.ports();
    for (std::size_t lane = 0; lane < a.invocations.endings.size(); ++lane) {
        for (std::size_t i = 0; i < ports.size(); ++i) {
            if (ports[i].storage != spirv::StorageClass::Output || ports[i].is_invariant) continue;
            if (model.invocations.endings[lane] != Ending::Finished || !model.invocations.values[i][lane])
                a.invocations.values[i][lane].reset();
        }
    }
}

Comparison Leeway::judge(const Plan& plan, const Case& input, const Comparison& plain, Results a, Results b) {
    Comparison result = plain;
    if (result.first && excuses) {
        const std::array exact{run(plan, programs_[0], input, 0), run(plan, programs_[1], input, 0)};
        for (std::uint32_t rounding = 1; result.first && rounding <= kMostRoundings; ++rounding) {
            drop_moved(plan, input, exact, run(plan, rounding_, input, rounding), a, b);
            result = compare_all(plan, input, a, b, kDefaultTolerance);
        }
        has_excused_ |= !result.first;
    }
    if (result.first || !is_small(plan, input) || !compare_all(plan, input, a, b, kSameBits).first)
        return result;
    drop_chosen(plan, input, run(plan, rounding_, input, 0), a, b);
    result.first = compare_all(plan, input, a, b, kSameBits).first;
    return result;
}

}  // namespace whittle::check
