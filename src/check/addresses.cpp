#include "check/addresses.hpp"

#include "check/blocks.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::check {
namespace {

using spirv::reflection::Field;
using spirv::reflection::Type;
using spirv::reflection::TypeKind;

/// More addresses than this share them.
constexpr std::size_t kMostBuffersOfType = 6;
constexpr std::size_t kMostBuffers = 24;
constexpr std::uint32_t kMostWords = 1U << 17;
/// Stands for the pointee of an address that has no type.
constexpr std::uint32_t kUntyped = 0xFFFFFFFF;

struct Address {
    std::uint32_t offset;
    std::uint32_t pointee;
};

void list_addresses(const Type& type, std::uint64_t offset, std::uint64_t end, bool takes_numbers,
                    std::vector<Address>& found) {
    const bool is_integer = type.kind == TypeKind::Uint || type.kind == TypeKind::Int ||
                            (type.kind == TypeKind::Vector && type.element->kind == TypeKind::Uint);
    if (type.kind == TypeKind::Pointer || (takes_numbers && is_integer && type.size == 8)) {
        if (offset + 8 <= end)
            found.push_back({static_cast<std::uint32_t>(offset),
                             type.kind == TypeKind::Pointer ? type.pointee : kUntyped});
    } else if (type.kind == TypeKind::Array || type.kind == TypeKind::RuntimeArray) {
        const std::size_t before = found.size();
        for (std::uint64_t i = 0; (type.count == 0 || i < type.count) && offset + i * type.stride < end;
             ++i) {
            list_addresses(*type.element, offset + i * type.stride, end, takes_numbers, found);
            if (found.size() == before) return;
        }
    }
    for (const Field& member : type.members)
        list_addresses(member.type, offset + member.offset.value_or(0), end, takes_numbers, found);
}

/// A pointer may be stepped, so a buffer holds as many of its pointees as fit.
Type as_block(const Type& pointee) {
    if (ends_in_runtime_array(pointee)) return pointee;
    Field elements;
    elements.name = "at";
    elements.offset = 0;
    elements.type.kind = TypeKind::RuntimeArray;
    elements.type.element = std::make_shared<Type>(pointee);
    elements.type.stride = static_cast<std::uint32_t>(std::max<std::uint64_t>(pointee.size, 1));
    Type block;
    block.kind = TypeKind::Struct;
    block.name = pointee.name;
    block.members.push_back(std::move(elements));
    return block;
}

class AddressPlanner {
public:
    AddressPlanner(Plan& plan, std::span<const Type> pointees, std::span<const Traits> traits,
                   std::uint32_t words)
        : plan_(plan), pointees_(pointees), traits_(traits), size_(4 * std::min(words, kMostWords)) {}

    void run() {
        fix(plan_.push, 0);
        for (Contents& contents : plan_.contents) fix(contents, 0);
        // A shader may also put an address together from parts, and then finds a buffer at a small one.
        if (added_.empty()) add_buffer(kUntyped);
        // A buffer points only to later ones, so that a list or a tree ends.
        for (std::size_t i = 0; i < added_.size(); ++i) {
            Contents contents = added_[i];
            fix(contents, i + 1);
            added_[i] = std::move(contents);
        }
        workload::Binding& binding =
            plan_.layout.bindings.emplace_back(workload::Binding{exec::kAddressedSet, 0, {}});
        for (Contents& contents : added_) {
            binding.resources.push_back(static_cast<std::uint32_t>(plan_.contents.size()));
            plan_.layout.resources.push_back(
                {workload::Descriptor::StorageBuffer, contents.end, 0, contents.end});
            plan_.contents.push_back(std::move(contents));
        }
    }

private:
    void add_buffer(std::uint32_t pointee) {
        Type word;
        word.kind = TypeKind::Uint;
        word.name = "uint";
        word.bits = 32;
        word.size = 4;
        const Type block = as_block(pointee < pointees_.size() ? pointees_[pointee] : word);
        const auto number = static_cast<std::uint32_t>(added_.size());
        const auto size = static_cast<std::uint32_t>(
            (std::min<std::uint64_t>(block_size(block, size_), 4 * kMostWords) + 3) / 4 * 4);
        Contents contents{{exec::kAddressedSet, 0},
                          fmt::format("{} at {:#x}", block.name, exec::address_of(number)),
                          block,
                          0,
                          size,
                          {},
                          {}};
        contents.is_written = true;
        list_scalars(block, 0, size, LoopRole::None, contents.scalars);
        std::ranges::stable_sort(contents.scalars, {}, &Scalar::offset);
        by_pointee_[pointee].push_back(number);
        added_.push_back(std::move(contents));
    }

    /// Null if there is no such buffer from `least` on.
    std::uint64_t address_for(std::uint32_t pointee, std::size_t least, std::size_t turn) {
        const std::vector<std::uint32_t>& own = by_pointee_[pointee];
        if (own.size() < kMostBuffersOfType && added_.size() < kMostBuffers) {
            add_buffer(pointee);
            return exec::address_of(own.back());
        }
        const auto later = static_cast<std::size_t>(own.end() - std::ranges::lower_bound(own, least));
        return later == 0 ? 0 : exec::address_of(own[own.size() - later + turn % later]);
    }

    bool is_source(Slot slot, std::uint32_t member) const {
        return std::ranges::any_of(traits_, [&](const Traits& each) {
            return each.address_sources.contains({slot, member}) ||
                   each.address_sources.contains({slot, kAllMembers});
        });
    }

    void fix(Contents& contents, std::size_t least) {
        std::vector<Address> found;
        for (std::uint32_t i = 0; contents.block && i < contents.block->members.size(); ++i) {
            const Field& member = contents.block->members[i];
            list_addresses(member.type, member.offset.value_or(0), contents.end - contents.begin,
                           is_source(contents.slot, i), found);
        }
        for (std::size_t i = 0; i < found.size(); ++i) {
            const std::uint64_t address = address_for(found[i].pointee, least, i);
            contents.given.set(found[i].offset, std::as_bytes(std::span(&address, 1)));
        }
    }

    Plan& plan_;
    std::span<const Type> pointees_;
    std::span<const Traits> traits_;
    std::uint32_t size_;
    std::vector<Contents> added_;
    std::map<std::uint32_t, std::vector<std::uint32_t>> by_pointee_;
};

}  // namespace

void plan_addresses(Plan& plan, std::span<const Type> pointees, std::span<const Traits> traits,
                    std::uint32_t words) {
    AddressPlanner(plan, pointees, traits, words).run();
}

}  // namespace whittle::check
