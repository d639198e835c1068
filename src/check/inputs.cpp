#include "check/inputs.hpp"

#include "check/random.hpp"
#include "check/values.hpp"
#include "spirv/coverage.hpp"

#include <cmath>
#include <cstring>
#include <limits>

namespace whittle::check {
namespace {

using workload::Channel;

enum class Style : std::uint8_t { Tiny, Small, Medium, Edges, AnyBits, Literal, Mixed };

constexpr std::uint32_t kLargestLoopInput = 16;
constexpr std::size_t kFreshFloats = 1024;
constexpr std::uint8_t kGuardByte = 0xA5;

class Filler {
public:
    Filler(const Plan& plan, std::uint64_t seed, std::uint32_t run)
        : random_(Random(Random(seed).bits64() + run).bits64()),
          special_floats_(plan.exact_floats),
          literals_(plan.literals) {}

    Bytes fill(const Contents& contents, std::uint32_t size, Style style) {
        Bytes bytes(size, kGuardByte);
        // Padding is zero, since another declaration of the buffer may read it as anything.
        std::fill(bytes.begin() + contents.begin, bytes.begin() + contents.end, 0);
        // Floats are slow to make, so an image's later texels are drawn from its first.
        const bool draws =
            !contents.block && contents.image.channel == Channel::Float && contents.image.channel_size == 4;
        const std::size_t made =
            draws ? std::min(contents.scalars.size(), kFreshFloats) : contents.scalars.size();
        for (const Scalar& scalar : std::span(contents.scalars).first(made))
            store_bits(bytes, scalar, value(scalar, style));
        for (const Scalar& scalar : std::span(contents.scalars).subspan(made))
            std::memcpy(&bytes[scalar.offset], &bytes[contents.scalars[random_.below(made)].offset], 4);
        contents.given.copy_to(std::span(bytes).subspan(contents.begin));
        return bytes;
    }

    std::uint64_t value(const Scalar& scalar, Style style) {
        if (style == Style::Mixed) style = static_cast<Style>(random_.below(6));
        if (scalar.role != LoopRole::None) {
            const std::uint32_t count =
                random_.between(scalar.role == LoopRole::Step ? 2 : 0, kLargestLoopInput);
            return scalar.kind == Channel::Float ? float_bits(count * 0.75, scalar.size) : count;
        }
        if (style == Style::Literal && scalar.kind == Channel::Float && !literals_.reals.empty()) {
            return float_bits(random_.pick(literals_.reals), scalar.size);
        }
        if (scalar.kind == Channel::Float) return float_bits(real(style), scalar.size);
        if (scalar.kind == Channel::Unorm || scalar.kind == Channel::Snorm)
            style = std::max(style, Style::Edges);
        switch (style) {
        case Style::Tiny: return random_.below(8);
        case Style::Small: return random_.below(256);
        case Style::Medium:
            return random_.below(4096) - std::uint64_t{scalar.kind == Channel::Sint ? 1024U : 0U};
        case Style::Literal:
            return literals_.integers.empty()
                       ? 0
                       : random_.pick(literals_.integers) +
                             (random_.percent(50) ? 0 : random_.below(3) - std::uint64_t{1});
        case Style::Edges: return random_.edge(8U * scalar.size);
        default: return random_.bits64();
        }
    }

private:
    /// Of moderate size: Vulkan says little about overflow and denormals.
    double real(Style style) {
        using Limits = std::numeric_limits<double>;
        static constexpr double kEdges[] = {0, 1, -1, 0.5, -0.5, 2, 1.5, 2.5, 255, 1. / 256};
        static constexpr double kSpecial[] = {-0.0, Limits::infinity(), -Limits::infinity(),
                                              Limits::quiet_NaN()};
        const double unit = static_cast<double>(random_.bits64() >> 11) * 0x1p-53 * (1 - 0x1p-10) + 0x1p-10;
        const double sign = random_.percent(50) ? 1 : -1;
        switch (style) {
        case Style::Tiny: return unit;
        case Style::Small: return sign * unit * 2;
        case Style::Medium: return random_.below(33) * 0.25 - 4;
        case Style::Edges:
            return special_floats_ && random_.percent(20) ? random_.pick(kSpecial) : random_.pick(kEdges);
        default: return sign * std::ldexp(1 + unit, static_cast<int>(random_.below(12)) - 6);
        }
    }

    Random random_;
    bool special_floats_;
    const Literals& literals_;
};

// Parameters are mostly sizes and offsets, with which large values leave nothing in bounds. The lengths
// of the two lists have no common factor, so every pair of styles comes up.
using enum Style;
constexpr Style kDataStyles[] = {AnyBits, Mixed, Tiny, Edges, Small, Literal, Medium};
constexpr Style kParameterStyles[] = {Small, Tiny, Medium, Small, Mixed, Tiny, Edges, AnyBits, Literal};

}  // namespace

Data make_inputs(const Plan& plan, std::uint64_t seed, std::uint32_t run) {
    const Style data_style = kDataStyles[run % std::size(kDataStyles)];
    const Style parameter_style = kParameterStyles[run % std::size(kParameterStyles)];

    Filler filler(plan, seed, run);
    Data data{{}, filler.fill(plan.push, plan.layout.push_size, parameter_style), plan.groups};
    for (std::size_t i = 0; i < plan.contents.size(); ++i) {
        const workload::Resource& resource = plan.layout.resources[i];
        const bool parameters = resource.kind == workload::Descriptor::UniformBuffer;
        data.resources.push_back(
            filler.fill(plan.contents[i], resource.size, parameters ? parameter_style : data_style));
    }
    if (plan.watcher) data.resources.emplace_back(4, 0);
    return data;
}

std::uint64_t make_value(const Plan& plan, const Scalar& scalar, std::uint64_t seed, std::uint32_t run) {
    return Filler(plan, seed, run).value(scalar, kDataStyles[run % std::size(kDataStyles)]) &
           lane_mask(8U * scalar.size);
}

std::uint64_t port_value(const Case& input, const std::string& key, std::size_t lane) {
    const auto given = [&](const std::string& name) -> std::optional<std::uint64_t> {
        const auto port = input.ports.find(name);
        if (port == input.ports.end()) return std::nullopt;
        return port->second.values[lane % port->second.values.size()];
    };
    const std::uint64_t bits = given(key).value_or(0);
    if (key != "SampleMask[0]") return bits;
    const std::optional<std::uint64_t> coverage = given(exec::port_key(
        spirv::enumerant_name(spirv::Kind::BuiltIn, static_cast<std::uint32_t>(spirv::kCoverageMask)), 0));
    const std::optional<std::uint64_t> sample = given("SampleId[0]");
    return coverage ? *coverage & (sample ? std::uint64_t{1} << *sample % 32 : bits) : bits;
}

Case make_case(const Plan& plan, std::span<const exec::Port> ports, std::uint64_t seed, std::uint32_t run) {
    Case input{make_inputs(plan, seed, run), {}, run};
    for (const exec::Port& port : ports) {
        if (port.storage == spirv::StorageClass::Output || input.ports.contains(port.key)) continue;
        std::uint64_t own_seed = seed;
        for (const char letter : port.key)
            own_seed = Random(own_seed + static_cast<unsigned char>(letter)).bits64();
        Filler filler(plan, own_seed, run);
        const bool is_uniform = port.storage != spirv::StorageClass::Input;
        const Scalar scalar{0, static_cast<std::uint8_t>(std::max(port.width / 8, 1)), port.kind,
                            LoopRole::None};
        Style style = is_uniform ? kParameterStyles[run % std::size(kParameterStyles)]
                                 : kDataStyles[run % std::size(kDataStyles)];
        if (port.kind != Channel::Float && (port.built_in || (is_uniform && run % 2 == 0))) style = Tiny;
        std::vector<std::uint64_t>& values = (input.ports[port.key] = {scalar, {}}).values;
        for (std::uint32_t i = 0; i < (is_uniform || plan.is_compute ? 1 : kInvocationsPerRun); ++i) {
            if (i % 4 == 0) {
                values.emplace_back(filler.value(scalar, style) & lane_mask(port.width));
                continue;
            }
            // Within a quad, floats change a little, as across a triangle, and integers not at all.
            const std::uint64_t corner = values[i & ~3U];
            const double step = static_cast<double>(i % 4) * std::ldexp(1, -5 - static_cast<int>(i / 4 % 4));
            values.emplace_back(port.kind == Channel::Float
                                    ? float_bits(float_value(corner, scalar.size) + step, scalar.size)
                                    : corner);
        }
    }
    return input;
}

void level_out(const Plan& plan, Case& input, std::uint32_t turn) {
    input.is_level = true;
    Random random(turn);
    const auto pick = [&](const auto& literals) { return literals.empty() ? 2 : random.pick(literals); };
    const std::uint64_t integer = turn < 2 ? turn : pick(plan.literals.integers);
    const double real = turn < 2 ? turn : pick(plan.literals.reals);
    const auto level = [&](const Scalar& scalar) {
        return scalar.kind == Channel::Float ? float_bits(real, scalar.size)
                                             : integer & lane_mask(8U * scalar.size);
    };
    const auto fill = [&](const Contents& contents, Bytes& bytes) {
        for (const Scalar& scalar : contents.scalars) {
            if (scalar.role == LoopRole::None && !contents.is_given(scalar.offset))
                store_bits(bytes, scalar, level(scalar));
        }
    };
    fill(plan.push, input.data.push);
    for (std::size_t i = 0; i < plan.contents.size(); ++i) fill(plan.contents[i], input.data.resources[i]);
    std::vector<PortValues*> varying;
    for (auto& [key, port] : input.ports) {
        std::ranges::fill(port.values, level(port.scalar));
        if (port.values.size() > 1 && port.scalar.kind == Channel::Float) varying.push_back(&port);
    }
    // Each invocation after the first quad has one exception, which may choose a branch. Turn by turn, every
    // input gets every constant.
    const std::vector<double>& reals = plan.literals.reals;
    for (std::size_t lane = 4; lane < kInvocationsPerRun && !varying.empty() && !reals.empty(); ++lane) {
        const std::size_t number = std::size_t{turn} * (kInvocationsPerRun - 4) + lane;
        PortValues& port = *varying[number % varying.size()];
        port.values[lane] = float_bits(reals[number / varying.size() % reals.size()], port.scalar.size);
    }
}

}  // namespace whittle::check
