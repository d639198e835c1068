// What a buffer's bytes mean.
#pragma once

#include "workload/workload.hpp"

#include <map>

namespace whittle::script {

using workload::Bytes;
using workload::Channel;

struct Scalar {
    std::uint32_t offset = 0;
    std::uint32_t size = 4;
    Channel kind = Channel::Uint;  ///< Float, Sint or Uint: a normalized channel is written as its integer

    /// Of the element that starts at `element`.
    std::uint64_t load(const std::uint8_t* element) const;
    void store(std::uint8_t* element, std::uint64_t bits) const;
    double value(std::uint64_t bits) const;
    /// Text that `parse` reads back.
    std::string show(std::uint64_t bits) const;
    /// Nothing if the text is no number, or does not fit.
    std::optional<std::uint64_t> parse(std::string_view text) const;
    /// "int16", "float"
    std::string name() const;

    bool operator==(const Scalar&) const = default;
};

/// One element of a buffer.
struct DataType {
    std::vector<Scalar> scalars;
    std::uint32_t stride = 0;
    std::uint32_t alignment = 1;
    const workload::Format* format = nullptr;  ///< if it can be a texel or a vertex attribute
};

/// A STRUCT. Its layout depends on the buffer that uses it. A stride of 0 is the layout's own.
struct Struct {
    struct Member {
        std::string type;
        std::optional<std::uint32_t> offset;
        std::uint32_t array_stride = 0;
        std::uint32_t matrix_stride = 0;
    };
    std::vector<Member> members;
    std::uint32_t stride = 0;
};

/// Laid out by std430, and by std140.
using Structs = std::map<std::string, std::array<DataType, 2>, std::less<>>;

/// Reads "uint8", "vec3<float>[]", "mat2x3<float>", a format or a struct's name. Nothing if it is none of
/// them.
std::optional<DataType> find_type(std::string_view name, bool std140, const Structs& structs,
                                  std::uint32_t array_stride = 0, std::uint32_t matrix_stride = 0);
DataType type_of(const workload::Format& format);
/// Throws Error.
DataType lay_out(const Struct& declared, bool std140, const Structs& structs);

}  // namespace whittle::script
