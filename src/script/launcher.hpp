// Where a script's RUN commands go.
#pragma once

#include "script/run.hpp"

namespace whittle::script {

class Launcher {
public:
    virtual ~Launcher() = default;
    /// Changes the buffers of `result`, and adds its faults.
    virtual void launch(const Launch& launch, Result& result) = 0;
    /// See Runner::time.
    virtual std::vector<double> time(const Launch&, const Result&, const RunOptions&,
                                     std::span<const std::uint32_t>) {
        throw Unsupported("only a device is timed");
    }
};

std::unique_ptr<Launcher> make_cpu_launcher(const Script& script, const RunOptions& options);
std::unique_ptr<Launcher> make_device_launcher(const Script& script, const RunOptions& options);

/// A bound pipeline's pipeline with the words of its shaders. Throws Error unless it gives them all that they
/// use.
workload::Pipeline complete(const Script& script, const BoundPipeline& bound, const RunOptions& options);

/// What a RUN starts from.
workload::Data data_for(const Script& script, const Launch& launch, const Result& result);

/// Why each fails, or nothing. Throws Unsupported for an image whose bytes stayed on the device.
std::optional<std::string> test(const Script& script, const ExpectValues& expect, const Result& result);
std::optional<std::string> test(const Script& script, const ExpectPixels& expect, const Result& result);
std::optional<std::string> test(const Script& script, const ExpectBuffers& expect, const Result& result);

/// A texel with its channels from 0 to 255 as they are stored: sRGB is not decoded, and integers are not
/// scaled.
std::array<double, 4> read_pixel(const workload::Image& image, const Bytes& bytes, std::size_t texel);

}  // namespace whittle::script
