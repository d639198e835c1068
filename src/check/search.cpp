#include "check/search.hpp"

#include "check/values.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <set>

namespace whittle::check {
namespace {

constexpr std::size_t kMostKnobs = 48;
constexpr std::size_t kMostKnobsWithPorts = 96;
constexpr std::uint64_t kLongestSteeredLoop = 256;
constexpr Effort kEffortToStart = 2000;
constexpr Effort kEffortPerPort = 64;
constexpr int kJiggles = 8;
constexpr std::uint64_t kSpareSteps = 4000;

std::uint64_t recode_float(std::uint64_t bits, unsigned width, bool to_order) {
    const std::uint64_t sign = std::uint64_t{1} << (width - 1);
    return ((bits & sign) != 0) == to_order ? ~bits & lane_mask(width) : bits ^ sign;
}

/// The scalar of `contents` that holds a byte, unless the user gave its value.
std::optional<Scalar> scalar_at(const Contents& contents, const Bytes& bytes, const std::uint8_t* at) {
    if (std::less()(at, bytes.data()) || !std::less()(at, bytes.data() + bytes.size())) return std::nullopt;
    const auto offset = static_cast<std::uint32_t>(at - bytes.data());
    const auto after = std::ranges::upper_bound(contents.scalars, offset, {}, &Scalar::offset);
    if (after == contents.scalars.begin() || contents.is_given(offset)) return std::nullopt;
    return offset < after[-1].offset + after[-1].size ? std::optional(after[-1]) : std::nullopt;
}

}  // namespace

std::uint64_t Knob::get() const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, at, scalar.size);
    return scalar.kind == workload::Channel::Float ? recode_float(bits, 8U * scalar.size, true) : bits;
}

bool Knob::set(std::uint64_t value) const {
    value &= lane_mask(8U * scalar.size);
    if (scalar.kind == workload::Channel::Float) {
        value = recode_float(value, 8U * scalar.size, false);
        const double size = std::abs(float_value(value, scalar.size));
        if (scalar.role != LoopRole::None || !(size == 0 || (size > 0x1p-40 && size < 0x1p40))) return false;
    } else if (scalar.role != LoopRole::None &&
               (value > kLongestSteeredLoop || (scalar.role == LoopRole::Step && value < 2))) {
        return false;
    }
    std::memcpy(at, &value, scalar.size);
    return true;
}

std::optional<Knob> knob_at(const Plan& plan, Case& input, const std::uint8_t* at) {
    if (const auto scalar = scalar_at(plan.push, input.data.push, at))
        return Knob{&input.data.push[scalar->offset], *scalar, {}};
    for (std::uint32_t resource = 0; resource < plan.contents.size(); ++resource) {
        Bytes& bytes = input.data.resources[resource];
        if (const auto scalar = scalar_at(plan.contents[resource], bytes, at))
            return Knob{&bytes[scalar->offset], *scalar, resource};
    }
    return std::nullopt;
}

Effort effort_of(const exec::Program& program, const exec::Outcome& outcome) {
    return kEffortToStart + kEffortPerPort * std::ssize(program.ports()) +
           static_cast<Effort>((outcome.steps + program.registers() / 2) * ((outcome.invocations + 63) / 64));
}

/// How far the closest of an invocation's comparisons is from the aim.
struct Search::Gap {
    bool is_reached = false;  // the comparison is
    std::uint64_t a = 0;
    std::uint64_t goal = 0;  // a value of `a` that would do
    std::uint64_t distance = ~std::uint64_t{0};

    int equal_low_bits() const { return is_reached ? std::countr_zero(a ^ goal) : -1; }
};

Search::Search(const Plan& plan, const exec::Program& program, Case& input, exec::Invocation invocation,
               Effort& effort)
    : plan_(plan), program_(program), input_(input), effort_(effort) {
    options_.first_group = invocation.group;
    options_.most_groups = 1;
    options_.trace = &trace_;
    trace_.lane = invocation.lane;
    run(kStepLimit);
}

bool Search::run(std::uint64_t step_limit) {
    trace_.reads.clear();
    trace_.comparisons.clear();
    trace_.since_assumption = 0;
    trace_.broke_assumption = false;
    options_.step_limit = step_limit;
    const exec::Outcome outcome = run_and_undo(plan_, program_, input_, options_).outcome;
    effort_ -= effort_of(program_, outcome);
    return outcome.find(exec::FaultKind::StepLimit) == nullptr;
}

std::vector<Knob> Search::knobs() const {
    std::vector<Knob> found;
    std::set<const std::uint8_t*> seen;
    for (std::size_t i = trace_.reads.size(); i-- > 0 && found.size() < kMostKnobs;) {
        const std::uint8_t* at = trace_.reads[i];
        if (const auto knob = seen.insert(at).second ? knob_at(plan_, input_, at) : std::nullopt)
            found.push_back(*knob);
    }
    for (const exec::Port& port : program_.ports()) {
        if (port.storage == spirv::StorageClass::Output || found.size() >= kMostKnobsWithPorts) continue;
        auto& [scalar, values] = input_.ports.at(port.key);
        found.push_back({reinterpret_cast<std::uint8_t*>(&values[trace_.lane % values.size()]), scalar, {}});
    }
    return found;
}

Search::Gap Search::gap(const Aim& aim) const {
    const exec::ComparisonSite site = program_.comparisons()[aim.site];
    const std::uint64_t all = lane_mask(site.width);
    Gap best;
    for (std::size_t i = 0; i < trace_.comparisons.size(); ++i) {
        const auto [where, a, b, reads, steps] = trace_.comparisons[i];
        if (where != aim.site || aim.position.value_or(i) != i) continue;
        if (aim.orders[site.order_of(a, b)]) return {true, a, a, 0};
        const std::uint64_t goal = aim.orders[1] ? b : (aim.orders[0] ? b - 1 : b + 1) & all;
        std::uint64_t distance = std::max<std::uint64_t>(std::max(a, goal) - std::min(a, goal), 1);
        if (site.is_equality) distance = std::min(distance, all - distance + 1);
        if (distance < best.distance) best = {true, a, goal, distance};
    }
    return best;
}

Search::Gap Search::gap_with(const Aim& aim, const Knob& knob, std::uint64_t value) {
    if (effort_ <= 0 || !knob.set(value)) return {};
    run(steps_to_aim_);
    return gap(aim);
}

bool Search::turn(const Aim& aim, const Knob& knob, const Gap& start) {
    const std::uint64_t first = knob.get();
    const unsigned width = 8U * knob.scalar.size;
    // The operand is often the word itself, or differs from it by a constant.
    bool has_effect = false;
    const std::uint64_t lack = start.goal - start.a;
    for (const std::uint64_t value : {first + lack, first - lack, first ^ start.a ^ start.goal,
                                      first ^ 0x3D3D3D3D3D3D3D3DU >> (66 - width), first ^ 1}) {
        const Gap now = gap_with(aim, knob, value);
        if (now.distance == 0) return true;
        has_effect |= now.is_reached && now.distance != start.distance;
    }
    if (!has_effect) return false;

    // A bisection solves what is monotone.
    std::uint64_t value = first;
    Gap best = start;
    for (unsigned bit = width; bit-- > 0;) {
        for (const std::uint64_t next :
             {value + (std::uint64_t{1} << bit), value - (std::uint64_t{1} << bit)}) {
            const Gap now = gap_with(aim, knob, next);
            if (now.distance == 0) return true;
            if (now.distance >= best.distance) continue;
            best = now;
            value = next;
            break;
        }
    }
    // Bit by bit from the lowest solves fields, and any mix of sums, products and xors; fewer wrong bits
    // solves rotations.
    for (const bool from_lowest : {true, false}) {
        value = first;
        best = start;
        for (unsigned bit = 0; bit < width && knob.scalar.kind != workload::Channel::Float; ++bit) {
            const Gap now = gap_with(aim, knob, value ^ std::uint64_t{1} << bit);
            if (now.distance == 0) return true;
            if (!now.is_reached ||
                (from_lowest ? now.equal_low_bits() <= best.equal_low_bits()
                             : std::popcount(now.a ^ now.goal) >= std::popcount(best.a ^ best.goal)))
                continue;
            best = now;
            value ^= std::uint64_t{1} << bit;
        }
    }
    return false;
}

std::optional<Knob> Search::reach(const Aim& aim, std::span<const Knob> knobs) {
    const Gap start = gap(aim);
    if (!start.is_reached || start.distance == 0) return std::nullopt;
    const exec::Trace before = trace_;
    // What comes after the comparison cannot change it: neither the words that are read there, nor the steps.
    exec::Trace::Compared last;
    for (const exec::Trace::Compared& made : before.comparisons) last = made.site == aim.site ? made : last;
    steps_to_aim_ = std::min(2 * last.steps + kSpareSteps, kStepLimit);
    const auto nearest =
        std::make_reverse_iterator(before.reads.begin() + static_cast<std::ptrdiff_t>(last.reads));
    const auto age = [&](const Knob& knob) { return std::find(nearest, before.reads.rend(), knob.at); };
    std::vector<Knob> useful(knobs.begin(), knobs.end());
    std::erase_if(useful, [&](const Knob& knob) {
        return age(knob) == before.reads.rend() && std::ranges::count(before.reads, knob.at) != 0;
    });
    if (!aim.position) std::ranges::stable_sort(useful, {}, age);
    for (const Knob& knob : useful) {
        std::array<std::uint8_t, 8> old{};
        std::copy_n(knob.at, knob.scalar.size, old.begin());
        // An input on which it does not end is of no use.
        if (turn(aim, knob, start) && run(kStepLimit)) return knob;
        std::copy_n(old.begin(), knob.scalar.size, knob.at);
    }
    trace_ = before;
    return std::nullopt;
}

void Search::jiggle(const Knob& knob, Random& random) {
    const unsigned width = 8U * knob.scalar.size;
    unsigned reach = width;
    const exec::Trace before = trace_;
    for (int i = 0; i < kJiggles && effort_ > 0; ++i) {
        // A step keeps the low bits half the time, for the sake of ASSUMEs about alignment.
        const unsigned bits = random.between((reach + 1) / 2, reach);
        const std::uint64_t step =
            random.bits64() & lane_mask(bits) & ~lane_mask(random.percent(50) ? 0 : bits / 2);
        const std::uint64_t old = knob.get();
        if (!knob.set(random.percent(50) ? old + step : old - step)) continue;
        run(kStepLimit);
        if (!trace_.broke_assumption) continue;
        knob.set(old);
        trace_ = before;
        reach = std::max(bits, 3U);
    }
}

}  // namespace whittle::check
