// Turns shapes into quads of fragments, shades them in batches, and writes their samples in order.
#pragma once

#include "raster/shapes.hpp"
#include "raster/targets.hpp"

#include <memory>

namespace whittle::raster {

class Fragments {
public:
    Fragments(const Draw& draw, const exec::Program& vertex_shader, const Stage& stage,
              const exec::Resources& resources);

    /// These return false if the observer ended the draw. A shape's vertices must live until `flush`.
    bool add(Shape shape);
    bool flush();

private:
    using Place = std::array<double, 2>;
    using Mask = std::uint32_t;

    struct Invocation {
        std::shared_ptr<const Shape> shape;
        std::uint32_t x = 0;
        std::uint32_t y = 0;
        std::uint32_t sample = 0;  ///< the first that it stands for
        Mask coverage = 0;         ///< of the whole fragment, as the shader may see it
        Mask live = 0;             ///< its own samples that no test has dropped; a helper has none
    };

    /// The ports of one color output, by index and channel.
    using ColorPorts = std::array<std::array<std::optional<std::size_t>, 4>, 2>;

    Mask own_samples(std::uint32_t first) const { return ((1U << samples_each_) - 1) << first; }
    Place place_of(const Invocation& invocation, std::uint32_t sample) const;
    Place place_of(const Invocation& invocation, exec::Position position) const;
    Mask cover(const Shape& shape, std::uint32_t x, std::uint32_t y) const;
    Mask test(const Invocation& invocation, Mask samples, std::optional<double> depth,
              std::optional<std::uint8_t> reference) const;
    void add_quad(const std::shared_ptr<const Shape>& shape, std::uint32_t x, std::uint32_t y);
    Value interpolate(std::size_t port, const Invocation& invocation, const Interpolated& where) const;
    Value input(std::size_t port, const Invocation& invocation, const Interpolated& where) const;
    void merge(const exec::Invocations& results, std::uint32_t lane) const;

    const Draw& draw_;
    const Stage& stage_;
    const exec::Resources& resources_;
    const std::vector<exec::Port>& ports_;
    bool tests_early_;
    bool sees_tested_coverage_;
    std::uint32_t samples_each_ = 1;
    std::vector<Place> positions_;                     ///< by sample
    std::vector<std::optional<std::size_t>> sources_;  ///< for each port, that of the vertex shader
    std::vector<ColorPorts> colors_;                   ///< by target
    std::vector<std::size_t> depth_;
    std::vector<std::size_t> mask_;
    std::vector<std::size_t> reference_;
    std::vector<Invocation> batch_;
};

}  // namespace whittle::raster
