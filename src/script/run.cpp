#include "exec/sampling.hpp"
#include "script/launcher.hpp"

#include <algorithm>

namespace whittle::script {
namespace {

/// Red, green, blue and alpha from 0 to 255, depth, and stencil.
using ClearValues = std::array<double, 6>;

void fill(std::span<std::uint8_t> bytes, const workload::Image& image, const exec::Texel& texel) {
    exec::write_texel({{bytes, {}}, image, {}}, 0, texel);
    for (std::size_t i = image.texel_size(); i < bytes.size(); ++i) bytes[i] = bytes[i - image.texel_size()];
}

}  // namespace

class Runner::State {
public:
    State(const Script& script, const RunOptions& options) : script_(script), options_(options) {
        for (const Buffer& buffer : script.buffers) {
            result_.buffers.push_back(buffer.bytes);
            result_.undefined.emplace_back(options.tracks_undefined ? buffer.bytes.size() : 0);
        }
        launcher_ = options.device != nullptr ? make_device_launcher(script, options)
                                              : make_cpu_launcher(script, options);
    }

    const Step* next() {
        while (!result_.ended_by && (result_.passed() || !options_.stops_at_failure)) {
            if (next_ == loop_end_ && turns_left_ > 0) {
                --turns_left_;
                next_ = loop_start_;
            }
            if (next_ == script_.steps.size()) break;
            step_ = &script_.steps[next_++];
            if (std::holds_alternative<Launch>(step_->action)) return step_;
            perform_step();
        }
        return nullptr;
    }

    void perform_step() {
        at_step([this] { std::visit([this](const auto& action) { perform(action); }, step_->action); });
    }

    std::vector<double> time(const RunOptions& other, std::span<const std::uint32_t> order) {
        std::vector<double> times;
        at_step([&] { times = launcher_->time(std::get<Launch>(step_->action), result_, other, order); });
        return times;
    }

    workload::Job job() const {
        const auto& launch = std::get<Launch>(step_->action);
        workload::Job job{script_.layout,
                          complete(script_, script_.pipelines[launch.pipeline], options_),
                          {},
                          data_for(script_, launch, result_)};
        for (workload::Stage& stage : job.pipeline.stages) {
            job.modules.emplace_back(stage.words.begin(), stage.words.end());
            stage.words = {};
        }
        return job;
    }

    Result& result() { return result_; }

private:
    /// What it throws gets the step's place.
    void at_step(const std::function<void()>& work) const {
        try {
            work();
        } catch (const vulkan::Timeout& timeout) {
            throw vulkan::Timeout(placed(timeout.diagnostic()));
        } catch (const Unsupported& error) {
            throw Unsupported(placed(error.diagnostic()));
        } catch (const Error& error) {
            throw Error(placed(error.diagnostic()));
        }
    }

    Diagnostic placed(const Diagnostic& diagnostic) const {
        return diagnostic.line != 0 ? diagnostic
                                    : script_.at(step_->place, diagnostic.message, diagnostic.severity);
    }

    ClearValues& clear_values(std::uint32_t pipeline) {
        return clear_values_.try_emplace(pipeline, ClearValues{0, 0, 0, 0, 1, 0}).first->second;
    }

    void perform(const Repeat& repeat) {
        loop_start_ = next_;
        loop_end_ = next_ + repeat.steps;
        turns_left_ = repeat.steps != 0 ? repeat.times - 1 : 0;
    }

    void perform(const Launch& launch) {
        launcher_->launch(launch, result_);
        for (exec::Fault& warning : result_.warnings) warning.diagnostic = placed(warning.diagnostic);
        if (result_.ended_by) result_.failures.back() = placed(result_.failures.back());
    }

    void perform(const SetClear& set) {
        std::ranges::copy(set.values, clear_values(set.pipeline).begin() + set.first);
    }

    void perform(const Clear& clear) {
        const auto [red, green, blue, alpha, depth, stencil] = clear_values(clear.pipeline);
        for (const Target& target : clear.targets) {
            const Buffer& buffer = script_.buffers[target.buffer];
            const workload::Format& format = *buffer.type.format;
            const workload::Image image = buffer.image.value_or(format);
            Bytes& bytes = result_.buffers[target.buffer];
            bytes.resize(buffer.bytes.size());
            const std::size_t first = image.offset_of(target.level);
            const std::size_t size = image.offset_of(target.level + 1) - first;
            const double scale = image.channel == Channel::Uint || image.channel == Channel::Sint ? 1 : 255;
            fill(std::span(bytes).subspan(first, size), image,
                 format.has_depth     ? exec::Texel{depth}
                 : format.has_stencil ? exec::Texel{stencil}
                                      : exec::Texel{red / scale, green / scale, blue / scale, alpha / scale});
            std::ranges::fill(std::span(bytes).subspan(image.offset_of(image.levels)),
                              static_cast<std::uint8_t>(stencil));
            if (options_.tracks_undefined) std::fill_n(&result_.undefined[target.buffer][first], size, 0);
        }
    }

    void perform(const Copy& copy) {
        if (result_.buffers[copy.from].empty())
            throw Unsupported("a multisampled image cannot be copied on a device");
        result_.buffers[copy.to] = result_.buffers[copy.from];
        result_.undefined[copy.to] = result_.undefined[copy.from];
    }

    template <typename Expectation>
    void perform(const Expectation& expectation) {
        ++result_.expectations;
        const std::optional<std::string> failure = test(script_, expectation, result_);
        const auto is_here = [&](const Diagnostic& earlier) { return earlier.line == step_->place.line; };
        if (failure && std::ranges::none_of(result_.failures, is_here))
            result_.failures.push_back(script_.at(step_->place, *failure));
    }

    const Script& script_;
    const RunOptions& options_;
    std::unique_ptr<Launcher> launcher_;
    Result result_;
    std::map<std::uint32_t, ClearValues> clear_values_;
    const Step* step_ = nullptr;
    std::size_t next_ = 0;
    std::size_t loop_start_ = 0;
    std::size_t loop_end_ = 0;
    std::uint32_t turns_left_ = 0;
};

Runner::Runner(const Script& script, const RunOptions& options)
    : state_(std::make_unique<State>(script, options)) {}
Runner::~Runner() = default;
const Step* Runner::next() { return state_->next(); }
void Runner::launch() { state_->perform_step(); }
workload::Job Runner::job() const { return state_->job(); }
Result& Runner::result() { return state_->result(); }

std::vector<double> Runner::time(const RunOptions& other, std::span<const std::uint32_t> order) {
    return state_->time(other, order);
}

Result run(const Script& script, const RunOptions& options) {
    Runner runner(script, options);
    while (runner.next() != nullptr) runner.launch();
    return std::move(runner.result());
}

}  // namespace whittle::script
