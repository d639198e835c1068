// A stage's GLSL subroutines, as a module carries them: one OpSourceExtension for each record.
//
//   whittle.subroutines 1 MODE
//   whittle.subroutines type NAME
//   whittle.subroutines function NAME INDEX TYPE...
//   whittle.subroutines uniform NAME TYPE LOCATION LENGTH...
//   whittle.subroutines bound LOCATION INDEX
//   whittle.subroutines block SET BINDING
#pragma once

#include "spirv/binary.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace whittle::spirv {

/// The least values that OpenGL allows for MAX_SUBROUTINES and MAX_SUBROUTINE_UNIFORM_LOCATIONS.
inline constexpr std::uint32_t kMaxSubroutines = 256;
inline constexpr std::uint32_t kMaxSubroutineLocations = 1024;
/// The specialization constant of location 0.
inline constexpr std::uint32_t kFirstSelectorId = 1000;
/// The variable of the selectors' uniform block.
inline constexpr std::string_view kSelectorBlock = "whittle_subroutines";

enum class Dispatch : std::uint8_t { Switch, Ladder, Spec };

const char* dispatch_name(Dispatch dispatch);
std::optional<Dispatch> parse_dispatch(std::string_view name);

struct DescriptorPlace {
    std::uint32_t set = 0;
    std::uint32_t binding = 0;

    auto operator<=>(const DescriptorPlace&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Subroutines {
    struct Function {
        std::string name;
        std::uint32_t index = 0;
        std::vector<std::string> types;
    };
    struct Uniform {
        std::string name;
        std::string type;
        std::uint32_t location = 0;
        std::vector<std::uint32_t> lengths;  ///< of an array, the outermost first

        /// How many locations it takes; one more than the limit if it takes too many.
        std::uint32_t size() const;
        /// Of `name`, `name[1]` or `name[1][2]`: the first location, and how many there are.
        std::optional<std::pair<std::uint32_t, std::uint32_t>> locate(std::string_view text) const;
    };

    Dispatch dispatch = Dispatch::Switch;
    std::vector<std::string> types;                ///< by name
    std::vector<Function> functions;               ///< by index
    std::vector<Uniform> uniforms;                 ///< by location
    std::map<std::uint32_t, std::uint32_t> bound;  ///< the function of each location that the build fixed
    std::optional<DescriptorPlace> block;          ///< of the selectors

    void sort();
    /// One more than the last location.
    std::uint32_t locations() const;
    /// The selector of location L is the 32 bits at byte 4 * L.
    std::uint32_t block_size() const { return (locations() + 3) / 4 * 16; }
    /// The indices of a type's functions, in rising order.
    std::vector<std::uint32_t> compatible(std::string_view type) const;
    const Function* function(std::uint32_t index) const;
    const Function* function(std::string_view name) const;
};

/// The instructions that carry the table. Throws Error if a record is too long for one.
Words subroutine_records(const Subroutines& table);

/// Nothing if the module has no records. Throws Error if they are malformed, and Unsupported if they are of a
/// later version.
std::optional<Subroutines> read_subroutines(const Binary& binary);

}  // namespace whittle::spirv
