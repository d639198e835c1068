// What the user gives in place of generated inputs.
#pragma once

#include "check/traits.hpp"
#include "workload/workload.hpp"

#include <functional>
#include <optional>
#include <string_view>

namespace whittle::check {

/// Words for the start of a buffer, or of the push constants.
struct GivenWords {
    Slot slot;
    std::vector<std::uint32_t> words;
};

/// The contents of a buffer or an image.
struct GivenFile {
    std::string where;  ///< as `parse_slot` reads it, or a name
    std::string path;
    std::string bytes;
    /// Of the bytes and the path. It is called only for an image.
    std::function<workload::Texels(std::string_view, const std::string&)> decode;
};

struct GivenSize {
    std::string where;
    workload::Extent size{};
};

/// Reads "2", "1.2" (set 1, binding 2) or "push".
std::optional<Slot> parse_slot(std::string_view text);
/// Reads "2=300,-1,0xFF,1.5", "1.2=7" or "push=7".
std::optional<GivenWords> parse_given_words(std::string_view text);
/// "set 1, binding 2"
std::string slot_name(Slot slot);

/// Some of a resource's bytes.
class Given {
public:
    void set(std::uint32_t offset, std::span<const std::byte> bytes);
    bool contains(std::uint32_t offset) const { return offset < is_set_.size() && is_set_[offset]; }
    bool empty() const { return bytes_.empty(); }
    /// Up to the last that is set.
    std::uint32_t size() const { return static_cast<std::uint32_t>(bytes_.size()); }
    void copy_to(std::span<std::uint8_t> bytes) const;

private:
    workload::Bytes bytes_;
    std::vector<bool> is_set_;
};

/// The size of a buffer that holds a file: the file's own, if the block ends in a runtime array, and else
/// `declared`. Throws Error if the file does not suit the block.
std::uint64_t size_with(const GivenFile& file, const spirv::reflection::Type& block, std::uint64_t declared,
                        Slot slot);

/// Gives `resource` the size of an image file, its levels if it is sampled, and its format if the shader
/// allows that. Returns the texels in the resource's format. A texel buffer takes the file's bytes as they
/// are. Throws Error.
Given adopt_texels(const GivenFile& file, const spirv::reflection::Type& image, Slot slot,
                   workload::Resource& resource);

}  // namespace whittle::check
