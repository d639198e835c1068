// What an OpenGL shader says and SPIR-V for Vulkan cannot, as a module carries it in records. They go by
// bindings and member numbers, so they outlast the names.
//
//   whittle.opengl 1
//   whittle.opengl block SET BINDING                    the block of the loose uniforms
//   whittle.opengl initial MEMBER BITS...               the next scalars of a member's first value
//   whittle.opengl location MEMBER LOCATION             a member's layout(location)
//   whittle.opengl resource SET BINDING NAME LOCATION   that of a sampler or an image
//   whittle.opengl binding SET BINDING                  a binding that whittle chose
//   whittle.opengl output LOCATION                      an output's location that whittle chose
//   whittle.opengl depth                                gl_Position leaves with Vulkan's depth
#pragma once

#include "spirv/reflect.hpp"

#include <set>

namespace whittle::spirv {

struct OpenGlRecords {
    struct Member {
        std::optional<std::uint32_t> location;
        std::vector<std::uint64_t> initial;
    };

    std::optional<DescriptorPlace> block;
    std::map<std::uint32_t, Member> members;
    std::map<std::pair<DescriptorPlace, std::string>, std::uint32_t> resource_locations;
    std::set<DescriptorPlace> chosen_bindings;
    std::set<std::uint32_t> chosen_outputs;
    bool converts_depth = false;
};

/// The instructions that carry them: none if they say nothing.
Words write_opengl_records(const OpenGlRecords& records);

/// Throws Error if they are malformed, and Unsupported if they are of a later version.
OpenGlRecords read_opengl_records(const Binary& binary);

/// Fills in `initial` and `gl_location`. Throws Error if the records do not fit the descriptors.
void apply_opengl_records(const OpenGlRecords& records, std::vector<reflection::Descriptor>& descriptors);

struct ScalarPlace {
    std::uint64_t offset = 0;
    std::uint32_t bytes = 0;
};

/// The scalars of a block's member in the order of `initial`, up to `most` of them.
std::vector<ScalarPlace> scalars_of(const reflection::Field& member, std::size_t most);

}  // namespace whittle::spirv
