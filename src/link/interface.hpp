// The inputs or the outputs of a stage that have locations, as scalars and vectors.
#pragma once

#include "ir/decorations.hpp"

namespace whittle::link {

using ir::Index;
using ir::Ref;
using Path = SmallVector<Index, 4>;

using Qualifiers = std::uint16_t;
inline constexpr Qualifiers kFlat = 1;
inline constexpr Qualifiers kNoPerspective = 2;
inline constexpr Qualifiers kCentroid = 4;
inline constexpr Qualifiers kSample = 8;
inline constexpr Qualifiers kPatch = 16;
inline constexpr Qualifiers kPerPrimitive = 32;
inline constexpr Qualifiers kRelaxed = 64;
inline constexpr Qualifiers kInvariant = 128;
inline constexpr Qualifiers kInterpolation = kFlat | kNoPerspective | kCentroid | kSample;

inline constexpr std::pair<Qualifiers, spirv::Decoration> kQualifiers[] = {
    {kFlat, spirv::Decoration::Flat},
    {kNoPerspective, spirv::Decoration::NoPerspective},
    {kCentroid, spirv::Decoration::Centroid},
    {kSample, spirv::Decoration::Sample},
    {kPatch, spirv::Decoration::Patch},
    {kPerPrimitive, spirv::Decoration::PerPrimitiveEXT},
    {kRelaxed, spirv::Decoration::RelaxedPrecision},
    {kInvariant, spirv::Decoration::Invariant}};

/// The components of a location. Lane `i` of leaf `n` has the number `kLanes * n + i`.
inline constexpr Index kLanes = 4;

/// A scalar or a vector within a variable.
struct Leaf {
    Index variable = 0;
    Path path;  ///< from the variable, or from one vertex of it
    Ref type;
    Ref declared;        ///< the type of the variable or block member that it is in, which Vulkan matches
    Index position = 0;  ///< among the leaves of that
    Index location = 0;
    Index component = 0;
    Index lanes = 0;
    Index components = 0;  ///< two for each lane of 64 bits
    Qualifiers qualifiers = 0;
};

struct Variable {
    Ref ref;
    Ref type;      ///< of one vertex
    Ref vertices;  ///< the length of the array around that, if there is one
    ir::Range leaves;
    /// It must stay as it is: transform feedback captures it, or it has a decoration that we cannot carry.
    bool is_fixed = false;
};

struct Interface {
    ir::StorageClass storage{};
    std::vector<Variable> variables;
    std::vector<Leaf> leaves;
    /// False if a specialization constant sizes an array, so that its locations are not known yet.
    bool is_known = true;

    Index lane_count() const { return kLanes * static_cast<Index>(leaves.size()); }
    Index count_locations() const;
};

/// Of the module's first entry point. Throws Error.
Interface find_interface(const ir::Module& module, const ir::Decorations& decorations,
                         ir::StorageClass storage);

/// Of a type in a known interface.
Index count_leaves(const ir::Module& module, Ref type);

/// As GLSL would: "vec3[2]". Equal types of two modules have equal spellings.
std::string spell_type(const ir::Module& module, Ref type);
/// A block that has no name of its own has that of its type.
std::string name_of(const ir::Decorations& decorations, const Variable& variable);
/// "light.colour[1]"
std::string name_of(const ir::Module& module, const ir::Decorations& decorations, const Interface& interface,
                    const Leaf& leaf);

}  // namespace whittle::link
