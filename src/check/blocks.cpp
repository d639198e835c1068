#include "check/blocks.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::check {
namespace {

using spirv::reflection::Field;
using spirv::reflection::Type;
using spirv::reflection::TypeKind;

std::uint64_t matrix_offset(const Type& matrix, std::uint64_t column, std::uint64_t row) {
    const std::uint32_t size = matrix.element->element->bits / 8;
    return matrix.row_major ? row * matrix.stride + column * size : column * matrix.stride + row * size;
}

std::uint64_t element_stride(const Type& type) {
    if (type.kind == TypeKind::Vector) return type.element->bits / 8;
    if (type.stride == 0) throw Unsupported("an array in a buffer has no stride");
    if (type.kind == TypeKind::Array && type.count == 0)
        throw Unsupported("cannot work out the length of an array in a buffer");
    return type.stride;
}

}  // namespace

bool ends_in_runtime_array(const Type& block) {
    return !block.members.empty() && block.members.back().type.kind == TypeKind::RuntimeArray;
}

std::uint64_t block_size(const Type& block, std::uint64_t wanted) {
    if (!ends_in_runtime_array(block)) return std::max<std::uint64_t>(block.size, 4);
    const Field& array = block.members.back();
    return std::max(wanted, std::uint64_t{array.offset.value_or(0)} + array.type.stride);
}

void list_scalars(const Type& type, std::uint64_t offset, std::uint64_t end, LoopRole role,
                  std::vector<Scalar>& scalars) {
    using workload::Channel;
    switch (type.kind) {
    case TypeKind::Int:
    case TypeKind::Uint:
    case TypeKind::Float:
        if (offset + type.bits / 8 > end) return;
        scalars.push_back({static_cast<std::uint32_t>(offset), static_cast<std::uint8_t>(type.bits / 8),
                           type.kind == TypeKind::Float ? Channel::Float
                           : type.kind == TypeKind::Int ? Channel::Sint
                                                        : Channel::Uint,
                           role});
        return;
    case TypeKind::Vector:
    case TypeKind::Array:
    case TypeKind::RuntimeArray: {
        const std::uint64_t stride = element_stride(type);
        for (std::uint64_t i = 0; (type.count == 0 || i < type.count) && offset + i * stride < end; ++i) {
            list_scalars(*type.element, offset + i * stride, end, role, scalars);
        }
        return;
    }
    case TypeKind::Matrix:
        for (std::uint32_t column = 0; column < type.count; ++column) {
            for (std::uint32_t row = 0; row < type.element->count; ++row) {
                list_scalars(*type.element->element, offset + matrix_offset(type, column, row), end, role,
                             scalars);
            }
        }
        return;
    case TypeKind::Struct:
        for (const Field& member : type.members)
            list_scalars(member.type, offset + member.offset.value_or(0), end, role, scalars);
        return;
    case TypeKind::Pointer:
        if (offset + type.size <= end)
            scalars.push_back({static_cast<std::uint32_t>(offset), 8, Channel::Uint, role});
        return;
    default: throw Unsupported("cannot make a value of type " + type.name);
    }
}

std::optional<std::string> path_to(const Type& type, std::uint64_t offset) {
    switch (type.kind) {
    case TypeKind::Vector:
    case TypeKind::Array:
    case TypeKind::RuntimeArray: {
        const std::uint64_t index = offset / element_stride(type);
        const auto rest = path_to(*type.element, offset % element_stride(type));
        if (!rest || (type.count != 0 && index >= type.count)) return std::nullopt;
        return (type.kind == TypeKind::Vector && index < 4 ? fmt::format(".{}", "xyzw"[index])
                                                           : fmt::format("[{}]", index)) +
               *rest;
    }
    case TypeKind::Matrix:
        for (std::uint32_t column = 0; column < type.count; ++column) {
            for (std::uint32_t row = 0; row < type.element->count; ++row) {
                const std::uint64_t start = matrix_offset(type, column, row);
                if (offset >= start && path_to(*type.element->element, offset - start))
                    return fmt::format("[{}][{}]", column, row);
            }
        }
        return std::nullopt;
    case TypeKind::Struct:
        for (std::size_t i = 0; i < type.members.size(); ++i) {
            const Field& member = type.members[i];
            const std::uint32_t start = member.offset.value_or(0);
            const auto rest = offset >= start ? path_to(member.type, offset - start) : std::nullopt;
            if (rest) return '.' + (member.name.empty() ? fmt::format("member{}", i) : member.name) + *rest;
        }
        return std::nullopt;
    default: return offset < type.size ? std::optional<std::string>("") : std::nullopt;
    }
}

}  // namespace whittle::check
