#include "check/arena.hpp"

#include "spirv/edit.hpp"

#include <algorithm>
#include <utility>

namespace whittle::check {
namespace {

/// A resource up to this size travels with each submission, since the host's share of a shader may read it.
constexpr std::size_t kLargestBlock = 65536;

std::vector<bool> find_writable(const Layout& layout) {
    std::vector<bool> writable(layout.resources.size());
    for (std::uint32_t i = 0; i < layout.resources.size(); ++i) {
        if (layout.resources[i].is_writable()) writable[layout.resources[i].owner.value_or(i)] = true;
    }
    return writable;
}

bool is_blank(const Bytes& bytes) { return std::equal(bytes.begin() + 1, bytes.end(), bytes.begin()); }

}  // namespace

Arena::Arena(const vulkan::Device& device, workload::Job job, std::size_t stage, double timeout_seconds)
    : device_(device),
      job_(std::move(job)),
      stage_(stage),
      session_(device, job_.layout, std::chrono::duration<double>(timeout_seconds)) {
    for (spirv::Words& module : job_.modules) module = spirv::remove_assumptions(spirv::Binary(module));
    for (const spirv::Words& module : job_.modules) device.require_valid(module);
    expected_ = session_.run(enter(job_.modules.at(stage)), job_.data);

    const std::vector<bool> writable = find_writable(job_.layout);
    timed_ = {std::vector<Bytes>(writable.size()), job_.data.push, job_.data.groups, job_.data.range};
    bool starts_blank = true;
    for (std::uint32_t i = 0; i < writable.size(); ++i) {
        Bytes& before = job_.data.resources[i];
        if (writable[i] && !before.empty() && before != expected_[i]) {
            restored_.push_back(i);
            starts_blank &= is_blank(before);
            wrote_ |= !expected_[i].empty();
        } else if (before.size() <= kLargestBlock) {
            timed_.resources[i] = before;
        } else if (!writable[i]) {
            before = expected_[i] = Bytes();
        }
    }

    // Restoring takes far longer than most runs. A job can do without if its outputs start blank, and a
    // second run over the first one's results changes nothing.
    if (starts_blank && !job_.pipeline.graphics) {
        Data again = timed_;
        for (const std::uint32_t i : restored_) again.resources[i] = expected_[i];
        written_ = session_.run(0, again);
        if (std::ranges::all_of(restored_, [&](std::uint32_t i) { return written_[i] == expected_[i]; }))
            restored_.clear();
    }
    for (const std::uint32_t i : restored_) timed_.resources[i] = job_.data.resources[i];
}

Arena::Contestant Arena::enter(spirv::WordSpan module, std::vector<vulkan::Executable>* executables) {
    const spirv::Words words = spirv::remove_assumptions(spirv::Binary(module));
    device_.require_valid(words);
    workload::Pipeline pipeline = job_.pipeline;
    for (std::size_t i = 0; i < pipeline.stages.size(); ++i)
        pipeline.stages[i].words = i == stage_ ? words : job_.modules[i];
    return executables != nullptr && device_.offers("VK_KHR_pipeline_executable_properties")
               ? session_.load(pipeline, *executables)
               : session_.load(pipeline);
}

const std::vector<Bytes>& Arena::run(Contestant contestant) {
    written_ = session_.run(contestant, job_.data, std::move(written_));
    is_disturbed_ = written_ != expected_;
    return written_;
}

std::vector<double> Arena::time(std::span<const Contestant> contestants) {
    if (std::exchange(is_disturbed_, false)) session_.run(0, job_.data);
    return session_.time(contestants, timed_, restored_);
}

void Arena::drop_bytes() {
    if (std::exchange(is_disturbed_, false)) session_.run(0, job_.data, std::move(written_));
    job_.data.resources.clear();
    expected_.clear();
    written_.clear();
}

}  // namespace whittle::check
