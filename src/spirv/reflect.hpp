// What a host sees of a module. It holds every declared resource, used or not, and depends on neither the
// numbering of ids nor the order of declarations. docs/reflection.md describes each field.
#pragma once

#include "spirv/binary.hpp"
#include "spirv/subroutines.hpp"

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace whittle::spirv {
namespace reflection {

enum class TypeKind : std::uint8_t {
    Bool,
    Int,
    Uint,
    Float,
    Vector,
    Matrix,
    Array,
    RuntimeArray,
    Struct,
    Pointer,
    Image,
    Sampler,
    SampledImage,
    AccelerationStructure,
    Other,
};

struct Field;

struct ImageInfo {
    Dim dim = Dim::Dim2D;
    bool depth = false;
    bool arrayed = false;
    bool multisampled = false;
    bool storage = false;
    ImageFormat format = ImageFormat::Unknown;
};

struct Type {
    TypeKind kind = TypeKind::Other;
    std::string name;  ///< "uint", "vec3", "mat4x3", "float[4]"; of a struct, its own name if it has one
    std::uint32_t bits = 0;   ///< of a number
    std::uint32_t count = 0;  ///< components, columns or elements; 0 for a length that we cannot work out
    std::optional<std::uint32_t> count_spec_id;
    std::uint32_t stride = 0;  ///< of an array's elements or a matrix's columns (rows if `row_major`), or 0
    bool row_major = false;
    std::uint64_t size = 0;  ///< bytes up to the end of the last value, with no elements in a runtime array
    /// Of a vector, a matrix (its column), an array or an image (its component).
    std::shared_ptr<const Type> element;
    std::vector<Field> members;
    ImageInfo image;
    std::uint32_t pointee = 0;  ///< of a pointer: an index into Reflection::pointees
};

/// A variable, or a member of a struct.
struct Field {
    std::string name;
    Type type;
    std::optional<std::uint32_t> offset;
    std::optional<std::uint32_t> location;
    std::optional<std::uint32_t> component;
    std::string builtin;                   ///< "GlobalInvocationId", or empty
    std::vector<std::string> decorations;  ///< all the others, sorted: "Flat", "XfbBuffer 0"
    /// Of a uniform that was written for OpenGL: its layout(location), and the bits of its initializer's
    /// scalars.
    std::optional<std::uint32_t> gl_location{};
    std::vector<std::uint64_t> initial{};
};

/// The values are those of VkDescriptorType.
enum class DescriptorType : std::uint32_t {
    Sampler = 0,
    CombinedImageSampler = 1,
    SampledImage = 2,
    StorageImage = 3,
    UniformTexelBuffer = 4,
    StorageTexelBuffer = 5,
    UniformBuffer = 6,
    StorageBuffer = 7,
    InputAttachment = 10,
    AccelerationStructure = 1000150000,
    Other = 0x7FFFFFFF,
};

/// `type` is that of one descriptor: the arrays around it are in `count`.
struct Descriptor : Field {
    std::uint32_t set = 0;
    std::optional<std::uint32_t> binding;  ///< only OpenGL lets a shader leave it out
    DescriptorType descriptor_type = DescriptorType::Other;
    std::uint32_t count = 1;  ///< 0 for an array with no bound
    std::optional<std::uint32_t> count_spec_id;
    bool readable = true;  ///< as declared, whatever the code does
    bool writable = false;
};

struct Variable : Field {
    StorageClass storage_class = StorageClass::UniformConstant;
};

struct SpecConstant {
    std::uint32_t id = 0;
    std::string name;
    Type type;
    std::uint64_t default_bits = 0;
};

struct WorkgroupSize {
    std::array<std::uint32_t, 3> size{};  ///< with every specialization constant at its default
    std::array<std::optional<std::uint32_t>, 3> spec_ids;
};

struct EntryPoint {
    std::string name;
    ExecutionModel model = ExecutionModel::Vertex;
    std::vector<std::string> modes;  ///< sorted, without the workgroup size: "DenormPreserve 32"
    std::optional<WorkgroupSize> workgroup;
    std::vector<Field> inputs;  ///< by location, then built-ins
    std::vector<Field> outputs;
};

/// "compute", "closest_hit"
std::string stage_name(ExecutionModel model);
/// "storage_buffer"
const char* descriptor_type_name(DescriptorType type);

}  // namespace reflection

struct Reflection {
    std::vector<reflection::EntryPoint> entry_points;  ///< by name, then stage
    std::vector<reflection::Descriptor> descriptors;   ///< by set, then binding
    std::vector<reflection::Field> push_constants;
    std::vector<reflection::SpecConstant> spec_constants;  ///< by id
    /// Shader records, ray and task payloads, and OpenGL's plain uniforms and atomic counters.
    std::vector<reflection::Variable> other_variables;
    /// What buffer device addresses in all of these point to.
    std::vector<reflection::Type> pointees;
    std::optional<Subroutines> subroutines;
};

/// Safe on any words. Throws Error.
Reflection reflect(WordSpan words);

/// One JSON object and a newline.
std::string to_json(const Reflection& reflection);

/// Two modules are the same to a host when these are equal. A compute shader's inputs do not concern it.
std::string host_interface(WordSpan words);

}  // namespace whittle::spirv
