#include "script/run.hpp"

#include "cli/comparison.hpp"
#include "cli/shared_options.hpp"
#include "support/files.hpp"

#include <algorithm>
#include <list>

namespace whittle::cli {
namespace {

class Run : public Command {
public:
    void declare(Options& options) override {
        options.argument("SCRIPT", "An AmberScript file", path_);
        declare_backend_option(options, on_vulkan_);
        declare_subgroup_option(options, options_.exec.subgroup_size);
        options.option("--device", "DEVICE", "The Vulkan device's index, or a part of its name", device_);
        options.option("--timeout", "SECONDS", "Give up on a RUN on a device after this long (default 20)",
                       options_.timeout_seconds, 0.001);
        options.option("--png", "BUFFER=FILE", "Write an image as it is at the end; may be repeated",
                       [this](const std::string& text) {
                           const std::size_t sign = text.find('=');
                           if (sign == 0 || sign == std::string::npos || sign + 1 == text.size())
                               throw UsageError("'" + text + "' is not BUFFER=FILE");
                           pictures_.emplace_back(text.substr(0, sign), text.substr(sign + 1));
                       });
        options.flag("--assume-in-bounds",
                     "On the CPU: leaving a buffer or an image is a fault, and not robust",
                     options_.exec.assumes_in_bounds);
        declare_input_options(options, input_);
    }

    Exit run() override {
        if (!on_vulkan_ && !device_.empty()) throw UsageError("--device needs --on vulkan");
        input_.glsl.debug_info |= !on_vulkan_;  // so that a fault has its line
        const script::Script script = script::load(path_, input_, diagnostics);
        const std::vector<std::size_t> images = find_images(script);
        std::optional<vulkan::Device> device;
        if (on_vulkan_) options_.device = &device.emplace(device_);
        options_.tracks_undefined = options_.is_strict = !on_vulkan_;
        script::Result result;
        try {
            result = script::run(script, options_);
        } catch (const vulkan::Timeout& timeout) {
            diagnostics.push_back(timeout.diagnostic());
            end_after_timeout(diagnostics);
        }
        for (const exec::Fault& warning : result.warnings) diagnostics.push_back(warning.diagnostic);
        diagnostics.insert(diagnostics.end(), result.failures.begin(), result.failures.end());

        std::list<std::string> contents;
        std::list<StagedFile> files;
        for (std::size_t i = 0; i < images.size(); ++i) {
            contents.push_back(
                encode_png(script::to_picture(script.buffers[images[i]], result.buffers[images[i]])));
            files.emplace_back(pictures_[i].second, contents.back());
        }
        for (StagedFile& file : files) file.commit();
        if (result.ended_by == exec::FaultKind::StepLimit && result.failures.size() == 1)
            return Exit::NoVerdict;
        if (!result.passed()) return Exit::Failed;
        if (std::ranges::none_of(pictures_,
                                 [](const auto& picture) { return picture.second == kStandardStream; })) {
            write_file(std::string(kStandardStream),
                       "passed " + std::to_string(result.expectations) +
                           (result.expectations == 1 ? " expectation on " : " expectations on ") +
                           (device ? device->name() : "the CPU executor") + '\n');
        }
        return Exit::Done;
    }

private:
    std::vector<std::size_t> find_images(const script::Script& script) const {
        std::vector<std::size_t> images;
        for (const auto& [name, path] : pictures_) {
            const auto found = std::ranges::find(script.buffers, name, &script::Buffer::name);
            if (found == script.buffers.end() || !found->image)
                throw UsageError("--png: " + script.name + " has no image called " + name);
            for (const std::string& input : script.files) {
                if (!file_identity(path).empty() && file_identity(input) == file_identity(path))
                    throw UsageError("--png: " + path + " would replace an input");
            }
            images.push_back(static_cast<std::size_t>(found - script.buffers.begin()));
        }
        return images;
    }

    std::string path_;
    bool on_vulkan_ = false;
    std::string device_;
    std::vector<std::pair<std::string, std::string>> pictures_;
    driver::InputOptions input_;
    script::RunOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_run() { return std::make_unique<Run>(); }

}  // namespace whittle::cli
