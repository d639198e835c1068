// The GLSL types of one random shader.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace whittle::random {

enum class Base : std::uint8_t { Int, Uint, Float, Bool };

struct Type {
    enum class Kind : std::uint8_t { Numeric, Matrix, Array, Struct };

    Kind kind = Kind::Numeric;
    std::string name;
    Base base = Base::Float;         ///< of a scalar, vector or matrix
    std::uint32_t width = 1;         ///< the components of a scalar or vector
    std::vector<const Type*> parts;  ///< columns, elements, or the members m0, m1, ...
    std::uint32_t scalars = 1;
    std::uint32_t bits = 32;  ///< of each component of a scalar or vector

    bool numeric() const { return kind == Kind::Numeric; }
    bool integer() const { return numeric() && (base == Base::Int || base == Base::Uint); }
    /// Whether indices, members and a swizzle lead to `wanted`. A swizzle to write cannot repeat a component.
    bool reaches(const Type* wanted, bool to_write) const;
    /// ".m2", "[2]" or ".z".
    std::string selector(std::uint32_t index) const;
};

/// Equal types have equal addresses.
class Types {
public:
    const Type* numeric(Base base, std::uint32_t width = 1, std::uint32_t bits = 32);
    /// A scalar or vector with the components of another.
    const Type* resized(const Type* type, std::uint32_t width = 1) {
        return numeric(type->base, width, type->bits);
    }
    /// A scalar or vector. Throws Error.
    const Type* named(std::string_view name);
    const Type* matrix(std::uint32_t columns, std::uint32_t rows);
    const Type* array(const Type* element, std::uint32_t length);
    const Type* structure(std::vector<const Type*> members);

    /// Those of the structs.
    std::string declarations() const;

private:
    const Type* intern(Type type);

    std::deque<Type> types_;
    const Type* numerics_[4][4][4] = {};  ///< by base, size and width
};

}  // namespace whittle::random
