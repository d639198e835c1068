#include "spirv/members.hpp"

#include "spirv/edit.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cctype>

namespace whittle::spirv {
namespace {

using reflection::Field;
using reflection::Type;
using reflection::TypeKind;

struct Block {
    const Field* field;
    FixedUniform place;
    bool is_storage = false;
};

std::vector<Block> blocks_of(const Reflection& reflection) {
    using reflection::DescriptorType;
    std::vector<Block> blocks;
    blocks.reserve(reflection.push_constants.size() + reflection.descriptors.size());
    for (const Field& push : reflection.push_constants) blocks.push_back({&push, {.is_push_constant = true}});
    for (const reflection::Descriptor& each : reflection.descriptors) {
        if (each.descriptor_type == DescriptorType::UniformBuffer ||
            each.descriptor_type == DescriptorType::StorageBuffer)
            blocks.push_back({&each,
                              {false, each.set, each.binding.value_or(0)},
                              each.descriptor_type == DescriptorType::StorageBuffer});
    }
    return blocks;
}

std::vector<std::string> names_of(const Block& block) {
    std::vector<std::string> names{block.field->name, block.field->type.name};
    const std::string binding = std::to_string(block.place.binding);
    names.push_back(block.place.is_push_constant ? "push" : std::to_string(block.place.set) + '.' + binding);
    if (!block.place.is_push_constant && block.place.set == 0) names.push_back(binding);
    std::erase(names, "");
    return names;
}

std::string name_of(const Type& owner, std::size_t member) {
    return owner.members[member].name.empty() ? "member" + std::to_string(member)
                                              : owner.members[member].name;
}

std::string listed(const std::vector<std::string>& names) {
    std::string list;
    for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
    return list.empty() ? "none" : list;
}

/// A value in a block.
struct Part {
    const Type* type;
    std::uint64_t offset = 0;
    std::uint32_t lane_stride = 0;  ///< in a column of a row-major matrix

    bool is_scalar() const {
        return type->kind == TypeKind::Int || type->kind == TypeKind::Uint || type->kind == TypeKind::Float;
    }
    std::size_t count() const { return type->kind == TypeKind::Struct ? type->members.size() : type->count; }

    Part at(std::size_t index) const {
        if (type->kind == TypeKind::Struct)
            return {&type->members[index].type, offset + type->members[index].offset.value_or(0)};
        const Type* element = type->element.get();
        if (type->kind == TypeKind::Vector)
            return {element, offset + index * (lane_stride != 0 ? lane_stride : element->bits / 8)};
        if (type->kind == TypeKind::Matrix && type->row_major)
            return {element, offset + index * (element->element->bits / 8), type->stride};
        return {element, offset + index * type->stride};
    }
};

std::string_view take_name(std::string_view& path) {
    const std::string_view name = path.substr(0, path.find_first_of(".["));
    path.remove_prefix(name.size());
    return name;
}

std::optional<std::size_t> find_member(const Type& type, std::string_view name) {
    if (type.kind == TypeKind::Vector && name.size() == 1) {
        const std::size_t lane =
            std::min(std::string_view("xyzw").find(name), std::string_view("rgba").find(name));
        if (lane < type.count) return lane;
    }
    for (std::size_t i = 0; i < type.members.size(); ++i) {
        if (name_of(type, i) == name) return i;
    }
    return std::nullopt;
}

Part follow(Part part, std::string_view path) {
    while (!path.empty()) {
        const Type& type = *part.type;
        if (take_prefix(path, ".")) {
            const std::string_view name = take_name(path);
            const std::optional<std::size_t> member = find_member(type, name);
            std::vector<std::string> others;
            for (std::size_t i = 0; !member && i < type.members.size(); ++i)
                others.push_back(name_of(type, i));
            if (!member)
                throw Error(type.name + " has no member '" + std::string(name) + '\'' +
                            (others.empty() ? "" : "; it has " + listed(others)));
            part = part.at(*member);
            continue;
        }
        const std::size_t close = path.find(']');
        const auto index = path.starts_with('[') && close != std::string_view::npos
                               ? parse_number<std::uint32_t>(path.substr(1, close - 1))
                               : std::nullopt;
        if (!index) throw Error("'" + std::string(path) + "' is not .member or [index]");
        if (!type.element || (type.count != 0 && *index >= type.count))
            throw Error(type.name + " has no element " + std::to_string(*index));
        part = part.at(*index);
        path.remove_prefix(close + 1);
    }
    return part;
}

/// The block that a path begins with, and the rest of the path.
std::pair<Block, std::string> find_block(const Reflection& reflection, std::string_view path) {
    const std::vector<Block> blocks = blocks_of(reflection);
    std::vector<std::pair<Block, std::string>> found;
    std::vector<std::string> known;
    for (const Block& block : blocks) {
        const std::vector<std::string> names = names_of(block);
        known.push_back(names.front());
        for (const std::string& name : names) {
            std::string_view rest = path;
            const bool goes_on_with_binding =
                path.size() > name.size() + 1 &&
                std::isdigit(static_cast<unsigned char>(path[name.size() + 1])) != 0;
            if (!take_prefix(rest, name) ||
                (!rest.empty() && (!rest.starts_with('.') || goes_on_with_binding)))
                continue;
            found.emplace_back(block, rest);
            break;
        }
    }
    std::string_view rest = path;
    const std::string_view first = take_name(rest);
    for (const Block& block : found.empty() ? blocks : std::vector<Block>()) {
        if (find_member(block.field->type, first)) found.emplace_back(block, '.' + std::string(path));
    }
    if (found.empty())
        throw Error("there is no block '" + std::string(first) + "'; the blocks are: " + listed(known));
    if (found.size() > 1) {
        std::vector<std::string> fitting;
        fitting.reserve(found.size());
        for (const auto& [block, member] : found) fitting.push_back(names_of(block).front());
        throw Error("several blocks fit '" + std::string(first) + "'; name one of " + listed(fitting));
    }
    return found[0];
}

std::uint64_t parse_scalar(const Type& type, std::string_view text) {
    // A block holds a boolean as a uint.
    if (type.kind != TypeKind::Float && (text == "true" || text == "false")) return text == "true" ? 1 : 0;
    const std::optional<std::uint64_t> bits =
        type.kind == TypeKind::Float ? parse_float(text, type.bits)
                                     : parse_integer(text, type.bits, type.kind == TypeKind::Int);
    if (!bits) throw Error("'" + std::string(text) + "' is no value of type " + type.name);
    return *bits;
}

/// Takes a value from `values` for each scalar.
void fill(const Part& part, std::span<const std::string_view>& values, const FixedUniform& place,
          MemberValue& result) {
    const TypeKind kind = part.type->kind;
    if (part.is_scalar() && part.type->bits % 8 == 0 && part.type->bits != 0 && part.type->bits <= 64) {
        if (values.empty()) throw Error("there are too few values: each scalar takes one");
        if (part.offset > UINT32_MAX) throw Error("it lies past 4 GiB");
        const std::uint64_t bits = parse_scalar(*part.type, values.front());
        const auto bytes = std::as_bytes(std::span(&bits, 1)).first(part.type->bits / 8);
        FixedUniform& scalar = result.scalars.emplace_back(place);
        scalar.offset = static_cast<std::uint32_t>(part.offset);
        scalar.bytes.assign(bytes.begin(), bytes.end());
        values = values.subspan(1);
    } else if (kind == TypeKind::Vector || kind == TypeKind::Matrix || kind == TypeKind::Array ||
               kind == TypeKind::RuntimeArray || (kind == TypeKind::Struct && part.count() != 0)) {
        for (std::size_t i = 0; part.count() != 0 ? i < part.count() : !values.empty(); ++i)
            fill(part.at(i), values, place, result);
    } else {
        throw Error("a value of type " + part.type->name + " cannot be given");
    }
}

}  // namespace

bool is_member_assignment(std::string_view text) {
    const std::size_t equals = text.find('=');
    return equals != 0 && equals != std::string_view::npos && equals + 1 < text.size();
}

MemberValue assign_member(const Reflection& reflection, std::string_view assignment) {
    const std::size_t equals = assignment.find('=');
    const auto [block, path] = find_block(reflection, trim(assignment.substr(0, equals)));
    const Part part = follow({&block.field->type}, path);
    const std::vector<std::string_view> all = split_at(assignment.substr(equals + 1), ',');
    std::span<const std::string_view> values = all;
    MemberValue result{block.is_storage, {}};
    fill(part, values, block.place, result);
    if (!values.empty())
        throw Error("there are " + std::to_string(all.size()) + " values, and " + part.type->name +
                    " takes " + std::to_string(result.scalars.size()));
    return result;
}

std::vector<FixedUniform> fixed_members(WordSpan words, std::span<const std::string> assignments) {
    const Reflection reflection = reflect(words);
    std::vector<FixedUniform> fixed;
    for (const std::string& assignment : assignments) {
        try {
            const MemberValue value = assign_member(reflection, assignment);
            if (value.is_storage) throw Error("a storage buffer can change, so it cannot be fixed");
            fixed.insert(fixed.end(), value.scalars.begin(), value.scalars.end());
        } catch (const Error& error) {
            throw Error("--fix " + assignment + ": " + error.what());
        }
    }
    return fixed;
}

}  // namespace whittle::spirv
