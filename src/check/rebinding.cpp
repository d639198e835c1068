#include "check/rebinding.hpp"

#include "check/blocks.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::check {
namespace {

using workload::Channel;
using workload::Descriptor;
using Kind = Rebinding::Kind;

constexpr std::uint32_t kMostGrownWords = 1U << 22;
/// Of each kind, for so many runs.
constexpr std::uint32_t kRunsPerRebinding = 4;
constexpr std::uint32_t kLeastRebindings = 6;
constexpr std::uint32_t kCutsPerBuffer = 3;
/// A shader that takes more steps of one invocation in a run gets only two of each kind.
constexpr std::uint64_t kHeavyWork = 200'000'000;

std::string name_of(const Contents& contents) {
    return fmt::format("set {}, binding {} ({})", contents.slot.set, contents.slot.binding, contents.name);
}

bool is_integer(const workload::Image& image) {
    return image.channel == Channel::Sint || image.channel == Channel::Uint;
}

class Rebinder {
public:
    Rebinder(const Plan& plan, const Scout& scout, std::uint64_t seed, std::uint32_t runs, Rebindable& pair)
        : plan_(plan),
          scout_(scout),
          witnesses_(scout.witnesses()),
          random_(seed + 1),
          most_(std::max(runs / kRunsPerRebinding, kLeastRebindings)),
          pair_(pair) {}

    void run() {
        if (witnesses_.empty()) return;
        const Extent& size = plan_.a.group_size;
        if (witnesses_[0].steps * std::max(size[0] * size[1] * size[2], kInvocationsPerRun) > kHeavyWork) {
            witnesses_.resize(1);
            most_ = 1;
        }
        find_small_inputs();
        if (grow() && pair_.try_rebinding({Kind::None, std::make_shared<Plan>(plan_), {}, small_inputs_}) &&
            alias() && !plan_.assumes_in_bounds)
            cut();
    }

private:
    /// The first byte of a storage buffer's runtime array, if it has one.
    std::optional<std::uint32_t> array_start(std::uint32_t resource) const {
        const Contents& contents = plan_.contents[resource];
        if (plan_.layout.resources[resource].kind != Descriptor::StorageBuffer || !contents.block ||
            contents.slot.set == exec::kAddressedSet || !ends_in_runtime_array(*contents.block))
            return std::nullopt;
        return contents.block->members.back().offset;
    }

    /// With one workgroup, a shader may be free of races that it has with several. Two shaders that share the
    /// work out differently agree only on the whole job.
    void find_small_inputs() {
        const auto add = [&](Case input, std::uint32_t most) {
            for (std::uint32_t& count : input.data.groups) count = std::min(count, most);
            if (!plan_.is_compute || pair_.agrees_on(input)) small_inputs_.push_back(std::move(input));
        };
        for (const Scout::Witness& witness : witnesses_) add(*witness.input, 1);
        if (plan_.is_compute && plan_.groups != Extent{1, 1, 1} && most_ > 1) add(*witnesses_[0].input, 2);
        if (small_inputs_.empty()) small_inputs_.push_back(*witnesses_[0].input);
    }

    /// So that the stores land which have only ever been dropped.
    bool grow() {
        for (const Scout::Witness& witness : witnesses_) {
            const std::uint32_t words = scout_.words_needed(witness);
            if (words == 0 || words > kMostGrownWords) continue;
            auto plan = std::make_shared<Plan>(plan_);
            Case input = *witness.input;
            for (std::uint32_t i = 0; i < plan_.contents.size(); ++i) {
                const Contents& old = plan_.contents[i];
                if (!array_start(i) || !old.is_written || old.end - old.begin >= 4 * words) continue;
                grow_buffer(*plan, i, 4 * words);
                Bytes& bytes = input.data.resources[i];
                bytes.insert(bytes.begin() + old.end, plan->contents[i].end - old.end, 0);
            }
            if (!pair_.try_rebinding(
                    {Kind::Longer, plan, fmt::format("the buffers have {} words", words), {input}}))
                return false;
        }
        return true;
    }

    bool can_alias(std::uint32_t view, std::uint32_t owner) const {
        const workload::Resource& a = plan_.layout.resources[view];
        const workload::Resource& b = plan_.layout.resources[owner];
        const Contents& seen = plan_.contents[view];
        const Contents& owned = plan_.contents[owner];
        if (view == owner || !seen.may_alias || !owned.may_alias || !b.is_writable() || !owned.is_written ||
            (seen.is_written && view > owner && a.range == b.range) || a.is_image() != b.is_image())
            return false;
        if (!a.is_image()) {
            const std::uint64_t least = seen.block ? block_size(*seen.block, 0) : a.format->texel_size();
            return std::max<std::uint64_t>(least, seen.given.size()) <= owned.end - owned.begin;
        }
        if (!seen.given.empty()) return false;
        // A sampled view can have any format that gives its kind of number.
        const bool suits = a.is_writable()          ? a.format == b.format
                           : is_integer(seen.image) ? seen.image.channel == owned.image.channel
                                                    : !is_integer(owned.image);
        return suits && a.dim == b.dim && a.arrayed == b.arrayed && seen.image.samples == owned.image.samples;
    }

    Rebinding aliased(std::uint32_t view, std::uint32_t owner) const {
        auto plan = std::make_shared<Plan>(plan_);
        const std::string description = check::alias(*plan, view, owner);
        const Contents& contents = plan_.contents[view];
        const Contents& owned = plan_.contents[owner];
        std::vector<Case> inputs = small_inputs_;
        for (Case& input : inputs) {
            // The view is mostly the one that is read, so its values are kept.
            Bytes& bytes = input.data.resources[view];
            if (!plan_.layout.resources[view].is_image()) {
                std::copy_n(bytes.begin() + contents.begin,
                            std::min(contents.end - contents.begin, owned.end - owned.begin),
                            input.data.resources[owner].begin() + owned.begin);
            }
            bytes.clear();
        }
        return {Kind::Aliased, plan, description, std::move(inputs)};
    }

    bool alias() {
        std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;
        for (std::uint32_t owner = 0; owner < plan_.contents.size(); ++owner) {
            for (std::uint32_t view = 0; view < plan_.contents.size(); ++view) {
                if (can_alias(view, owner)) pairs.emplace_back(view, owner);
            }
        }
        for (std::size_t i = 0; i < std::min<std::size_t>(pairs.size(), 2 * most_); ++i) {
            std::swap(pairs[i], pairs[i + random_.below(pairs.size() - i)]);
            if (!pair_.try_rebinding(aliased(pairs[i].first, pairs[i].second))) return false;
        }
        return true;
    }

    /// Each buffer in turn ends beside a word that the first shader touches, mostly within 16 aligned bytes.
    bool cut() {
        std::vector<std::uint32_t> buffers;
        for (std::uint32_t i = 0; i < plan_.contents.size(); ++i) {
            if (array_start(i)) buffers.push_back(i);
        }
        std::vector<std::vector<std::vector<std::uint32_t>>> touched(witnesses_.size());
        for (std::size_t turn = 0; turn < std::min<std::size_t>(kCutsPerBuffer * buffers.size(), 2 * most_);
             ++turn) {
            const std::uint32_t resource = buffers[turn % buffers.size()];
            const std::size_t round = turn / buffers.size();
            const std::size_t which = round % witnesses_.size();
            const Case& input = *witnesses_[which].input;
            if (touched[which].empty()) touched[which] = scout_.touched_bytes(input);
            const Contents& contents = plan_.contents[resource];
            const auto least = std::max(array_start(resource).value_or(0), contents.given.size());
            std::vector<std::uint32_t> offsets = touched[which][resource];
            std::erase_if(offsets, [&](std::uint32_t offset) { return offset < least; });
            if (offsets.empty()) continue;
            const std::uint32_t near = random_.pick(offsets) / 16 * 16;
            const std::uint32_t size =
                near + std::array{4U, 16U, 8U}[round] + 4 * (round == 2 ? random_.below(2) : 0);
            if (size < least || size >= contents.end - contents.begin) continue;
            auto plan = std::make_shared<Plan>(plan_);
            plan->layout.resources[resource].range = size;
            const std::string description = fmt::format(
                "{} ends after {} bytes, and access is robust; --assume-in-bounds leaves such runs out",
                name_of(contents), size);
            if (!pair_.try_rebinding({Kind::Shorter, plan, description, {input}})) return false;
        }
        return true;
    }

    const Plan& plan_;
    const Scout& scout_;
    std::vector<Scout::Witness> witnesses_;
    Random random_;
    std::uint32_t most_;
    Rebindable& pair_;
    std::vector<Case> small_inputs_;
};

}  // namespace

std::string alias(Plan& plan, std::uint32_t view, std::uint32_t owner) {
    workload::Resource& resource = plan.layout.resources[view];
    const workload::Resource& owning = plan.layout.resources[owner];
    Contents& contents = plan.contents[view];
    const Contents& owned = plan.contents[owner];
    resource.owner = owner;
    resource.size = 0;
    resource.offset = owning.offset;
    resource.range = owning.range;
    if (resource.is_image()) {
        resource.format = owning.format;
        contents.image = owned.image;
    } else if (!contents.block) {
        resource.extent[0] = contents.image.extent[0] = resource.range / resource.format->texel_size();
        resource.range = resource.extent[0] * resource.format->texel_size();
    }
    contents.scalars.clear();
    contents.begin = contents.end = 0;
    return fmt::format("{} and {} are one {}, which `restrict` would rule out", name_of(contents),
                       name_of(owned), resource.is_image() ? "image" : "buffer");
}

void try_rebindings(const Plan& plan, const Scout& scout, std::uint64_t seed, std::uint32_t runs,
                    Rebindable& pair) {
    Rebinder(plan, scout, seed, runs, pair).run();
}

}  // namespace whittle::check
