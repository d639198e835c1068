// From the interfaces of two shaders to the resources that both run on.
#pragma once

#include "check/backend.hpp"
#include "check/given.hpp"
#include "check/literals.hpp"
#include "check/traits.hpp"
#include "exec/resources.hpp"
#include "spirv/reflect.hpp"

#include <map>
#include <optional>
#include <string_view>

namespace whittle::check {

/// Reads "16", "4,4" or "4,4,2".
std::optional<Extent> parse_groups(std::string_view text);

struct JobOptions {
    std::string entry;             ///< may be empty if there is one compute entry point
    std::optional<Extent> groups;  ///< without it, about 1,024 invocations
    std::uint32_t words = 65536;   ///< the size of a buffer that ends in a runtime array
    std::vector<GivenWords> given;
    bool for_executor = false;  ///< which runs more stages and resources than the Vulkan back end
    /// To leave a buffer or an image is undefined. Otherwise access is robust.
    bool assumes_in_bounds = false;
    /// More that the user gives, as `spirv::assign_member` reads it. The first shader's names count.
    std::vector<std::string> members{};
    std::optional<Extent> image_size{};  ///< in place of each kind of image's own default
    std::vector<GivenFile> files{};
    std::vector<GivenSize> sizes{};
    /// It may be of any stage that the executor runs, and has workgroups along each axis that it reads. The
    /// jobs of `cost` do without, since stored baselines rest on them.
    bool is_compared = false;

    bool has_given_data() const {
        return image_size || !given.empty() || !members.empty() || !files.empty() || !sizes.empty();
    }
};

struct Shader {
    std::string name;    ///< for messages
    spirv::Words words;  ///< valid
};

struct Scalar {
    std::uint32_t offset;  ///< in the resource's bytes
    std::uint8_t size;
    workload::Channel kind;
    LoopRole role;
};

/// What a resource's bytes mean.
struct Contents {
    Slot slot;
    std::string name;
    std::optional<spirv::reflection::Type> block;  ///< none for texels
    std::uint32_t begin = 0;                       ///< the bytes before and after these are guards
    std::uint32_t end = 0;
    std::vector<Scalar> scalars;  ///< in the order of their offsets
    Given given;                  ///< the user's bytes and device addresses, by their offset from `begin`
    workload::Image image{};      ///< of texels
    std::uint32_t stride = 0;     ///< of the elements of a script's buffer
    /// A host may bind its memory to another binding too: it is not `restrict`, nor ever read as a uniform.
    bool may_alias = false;
    bool is_written = false;  ///< as far as the declarations tell

    /// `offset` is in the resource's bytes.
    bool is_given(std::uint32_t offset) const { return given.contains(offset - begin); }
};

struct Plan {
    Program a;
    Program b;
    /// A, but reporting a broken ASSUME in the layout's last resource, which has no Contents.
    std::optional<Program> watcher;
    Layout layout;
    std::vector<Contents> contents;  ///< by resource
    Contents push;
    Extent groups{};
    bool is_compute = true;  ///< or of another stage that has workgroups
    bool exact_floats = false;
    bool for_executor = false;
    bool assumes_in_bounds = false;
    bool has_endless_arrays = false;  ///< of descriptors
    bool compares_depth = false;      ///< B does
    Literals literals;                ///< of both shaders
};

/// The entry point called `entry`, or the only one that can be run. Throws as `make_plan` does.
Program choose_entry(const Shader& shader, const std::string& entry);

/// Throws Unsupported, naming what it cannot supply, and Error if an option does not fit the shaders.
Plan make_plan(const Shader& a, const Shader& b, const JobOptions& options);

/// Lengthens the runtime array at the end of a buffer, which then has `size` bytes.
void grow_buffer(Plan& plan, std::uint32_t resource, std::uint32_t size);

/// "items[3].colour.y", "texel (3, 4, 0).g", "padding" or "guard". `offset` is in the resource's bytes.
std::string describe_place(const Plan& plan, std::uint32_t resource, std::uint32_t offset);

}  // namespace whittle::check
