#include "random/types.hpp"

#include "support/error.hpp"

#include <algorithm>
#include <bit>

namespace whittle::random {
namespace {

struct Spelling {
    std::string_view scalar;
    std::string_view vector;
};

/// By base, for 8, 16, 32 and 64 bits.
constexpr Spelling kSpellings[4][4] = {
    {{"int8_t", "i8vec"}, {"int16_t", "i16vec"}, {"int", "ivec"}, {"int64_t", "i64vec"}},
    {{"uint8_t", "u8vec"}, {"uint16_t", "u16vec"}, {"uint", "uvec"}, {"uint64_t", "u64vec"}},
    {{}, {"float16_t", "f16vec"}, {"float", "vec"}, {"double", "dvec"}},
    {{}, {}, {"bool", "bvec"}, {}}};

}  // namespace

bool Type::reaches(const Type* wanted, bool to_write) const {
    if (this == wanted) return true;
    if (numeric())
        return wanted->numeric() && wanted->base == base && wanted->bits == bits && width > 1 &&
               (!to_write || wanted->width <= width);
    return std::ranges::any_of(parts, [&](const Type* part) { return part->reaches(wanted, to_write); });
}

std::string Type::selector(std::uint32_t index) const {
    if (numeric()) return {'.', "xyzw"[index]};
    return kind == Kind::Struct ? ".m" + std::to_string(index) : '[' + std::to_string(index) + ']';
}

const Type* Types::numeric(Base base, std::uint32_t width, std::uint32_t bits) {
    const auto index = static_cast<std::size_t>(base);
    const int size = std::countr_zero(bits / 8);
    const Type*& known = numerics_[index][size][width - 1];
    if (known != nullptr) return known;
    const auto& [scalar, vector] = kSpellings[index][size];
    const std::string name = width == 1 ? std::string(scalar) : std::string(vector) + std::to_string(width);
    return known = intern({Type::Kind::Numeric, name, base, width, {}, width, bits});
}

const Type* Types::named(std::string_view name) {
    for (std::uint32_t i = 0; i < 16; ++i) {
        const auto& [scalar, vector] = kSpellings[i / 4][i % 4];
        if (name != scalar && name.substr(0, name.size() - 1) != vector) continue;
        const auto width = static_cast<std::uint32_t>(name == scalar ? 1 : name.back() - '0');
        return numeric(static_cast<Base>(i / 4), width, 8U << i % 4);
    }
    throw Error("no type is called " + std::string(name));
}

const Type* Types::matrix(std::uint32_t columns, std::uint32_t rows) {
    const std::string name = "mat" + std::to_string(columns) + 'x' + std::to_string(rows);
    return intern(
        {Type::Kind::Matrix, name, Base::Float, 1, std::vector(columns, numeric(Base::Float, rows))});
}

const Type* Types::array(const Type* element, std::uint32_t length) {
    std::string name = element->name;  // the outer length comes first: int[outer][inner]
    name.insert(std::min(name.find('['), name.size()), '[' + std::to_string(length) + ']');
    return intern({Type::Kind::Array, name, Base::Float, 1, std::vector(length, element)});
}

const Type* Types::structure(std::vector<const Type*> members) {
    return intern(
        {Type::Kind::Struct, 'S' + std::to_string(types_.size()), Base::Float, 1, std::move(members)});
}

std::string Types::declarations() const {
    std::string text;
    for (const Type& type : types_) {
        if (type.kind != Type::Kind::Struct) continue;
        text += "struct " + type.name + " {";
        for (std::size_t i = 0; i < type.parts.size(); ++i) {
            text += ' ' + type.parts[i]->name + " m" + std::to_string(i) + ';';
        }
        text += " };\n";
    }
    return text;
}

const Type* Types::intern(Type type) {
    const auto known = std::ranges::find(types_, type.name, &Type::name);
    if (known != types_.end()) return &*known;
    if (!type.numeric()) type.scalars = 0;
    for (const Type* part : type.parts) type.scalars += part->scalars;
    return &types_.emplace_back(std::move(type));
}

}  // namespace whittle::random
