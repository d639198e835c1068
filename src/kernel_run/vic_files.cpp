#include "kernel_run/vic_files.hpp"

#include "kernel_run/vic_device.hpp"
#include "media/vic_job.hpp"
#include "support/files.hpp"
#include "support/png.hpp"
#include "vic/cpu.hpp"

#include <algorithm>

namespace whittle::vic {
namespace {

using kernels::Processor;
using kernels::round_up;

constexpr std::size_t kLargestOutput = std::size_t{1} << 32;

void keep_inputs(const Request& request, const JobFile& file) {
    const std::string output = file_identity(request.output);
    const auto keep = [&](const std::string& path) {
        if (!path.empty() && !output.empty() && file_identity(path) == output)
            throw std::invalid_argument("the output would replace the input " + path);
    };
    keep(request.job);
    std::ranges::for_each(file.other_paths, keep);
    for (const Source& source : file.sources) keep(source.path);
}

/// Composes frames, on a device for as long as that works.
class Frames {
public:
    Frames(const Request& request, const JobFile& file, std::vector<Diagnostic>& diagnostics)
        : request_(request), file_(file), diagnostics_(diagnostics), where_(file.where) {
        for (std::size_t i = 0; i < file.sources.size(); ++i) {
            starts_[i] = sources_.size();
            for (std::uint64_t& offset : where_.slots[i].offsets) offset += starts_[i];
            for (std::uint64_t& offset : where_.previous[i].offsets) offset += starts_[i];
            sources_.resize(starts_[i] + round_up(file.sources[i].frame_size, 256));
        }
        output_.resize(round_up(file.output_size, 16));
        const whittle_result result =
            resolve(file.config, where_,
                    {{sources_.size(), sources_.data()}, {file.output_size, output_.data()}}, job_);
        if (kernels::failed(result)) throw Error({Severity::Error, result.cause, input_name(request.job)});
        if (request.processor == Processor::Cpu) return;
        on_device([&] {
            gpu_.emplace(request.device);
            if (request.processor == Processor::Vulkan || !gpu_->is_software()) device_.emplace(*gpu_);
        });
    }

    std::string_view make(std::size_t frame) {
        for (std::size_t i = 0; i < file_.sources.size(); ++i) {
            const Source& source = file_.sources[i];
            if (frame < source.frames.size())
                source.bytes.copy(&sources_[starts_[i]], source.frame_size, source.frames[frame]);
        }
        if (device_) on_device([&] { compose_on_device(); });
        if (!device_) compose(job_);
        return std::string_view(output_).substr(0, file_.output_size);
    }

private:
    void on_device(const std::function<void()>& work) {
        try {
            work();
        } catch (const Unsupported&) {
            if (request_.processor == Processor::Vulkan) throw;
            device_.reset();
        }
    }

    void compose_on_device() {
        const whittle_result result = device_->compose(file_.config, where_, sources_, output_);
        if (result.status != WHITTLE_UNSUPPORTED) return kernels::require(result);
        diagnostics_.push_back({Severity::Note,
                                std::string("the CPU composes this job, since ") + result.cause,
                                input_name(request_.job)});
        device_.reset();
    }

    const Request& request_;
    const JobFile& file_;
    std::vector<Diagnostic>& diagnostics_;
    whittle_vic_frame where_;
    std::array<std::size_t, WHITTLE_VIC_SLOTS> starts_{};
    std::string sources_;
    std::string output_;
    Job job_;
    std::optional<kernels::Gpu> gpu_;
    std::optional<DeviceCompositor> device_;
};

}  // namespace

void compose_files(const Request& request, std::vector<Diagnostic>& diagnostics) {
    const FileKind kind = file_kind(request.output);
    const JobFile file = parse_job(read_file(request.job), request.job, kind, diagnostics);
    keep_inputs(request, file);
    if (file.output_size * file.frame_count > kLargestOutput)
        throw Error({Severity::Error, "the output would be larger than 4 GiB", input_name(request.job)});

    Frames frames(request, file, diagnostics);
    if (kind == FileKind::Png)
        return write_file(request.output, encode_png_fast(frames.make(0), file.config.output.width, true));
    std::string bytes = kind == FileKind::Y4m ? media::y4m_header(file.video) : "";
    bytes.reserve(bytes.size() + (media::kY4mFrame.size() + file.output_size) * file.frame_count);
    for (std::size_t i = 0; i < file.frame_count; ++i) {
        if (kind == FileKind::Y4m) bytes += media::kY4mFrame;
        bytes += frames.make(i);
    }
    write_file(request.output, bytes);
}

}  // namespace whittle::vic
