#include "spirv/host_program.hpp"
#include "spirv/reflect.hpp"
#include "support/decimal.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <iterator>
#include <set>
#include <utility>

namespace whittle::spirv {
namespace {

using namespace reflection;
using Json = nlohmann::ordered_json;

/// Changes only when a key changes its meaning or goes; new keys may come without it.
constexpr int kFormatVersion = 1;

/// In the order of TypeKind.
constexpr const char* kKindNames[] = {
    "bool",          "int",    "uint",    "float", "vector",  "matrix",        "array",
    "runtime_array", "struct", "pointer", "image", "sampler", "sampled_image", "acceleration_structure",
    "other"};
static_assert(std::size(kKindNames) == static_cast<std::size_t>(TypeKind::Other) + 1);

Json json(const Type& type);
Json json(const Field& field);
Json json(const Descriptor& descriptor);
Json json(const Variable& variable);
Json json(const SpecConstant& constant);
Json json(const EntryPoint& entry);
Json take_value(const Type& type, std::span<const std::uint64_t>& scalars);

template <typename Item>
Json list(const std::vector<Item>& items) {
    Json array = Json::array();
    for (const Item& item : items) array.push_back(json(item));
    return array;
}

void put(Json& object, const char* key, std::optional<std::uint32_t> number) {
    if (number) object[key] = *number;
}

template <typename Enum>
std::string name_of(Kind kind, Enum value) {
    return enumerant_name(kind, static_cast<std::uint32_t>(value));
}

Json json(const Type& type) {
    Json out;
    out["kind"] = kKindNames[static_cast<std::size_t>(type.kind)];
    out["name"] = type.name;
    if (type.size != 0) out["size"] = type.size;
    if (type.kind == TypeKind::Vector) out["components"] = type.count;
    if (type.kind == TypeKind::Matrix) {
        out["columns"] = type.count;
        out["rows"] = type.element->count;
        out["row_major"] = type.row_major;
    }
    if (type.kind == TypeKind::Array) out["length"] = type.count;
    put(out, "length_spec_id", type.count_spec_id);
    if (type.stride != 0) out["stride"] = type.stride;
    if (type.kind == TypeKind::Image || type.kind == TypeKind::SampledImage) {
        out["dim"] = name_of(Kind::Dim, type.image.dim);
        out["depth"] = type.image.depth;
        out["arrayed"] = type.image.arrayed;
        out["multisampled"] = type.image.multisampled;
        out["format"] = name_of(Kind::ImageFormat, type.image.format);
    }
    if (type.kind == TypeKind::Array || type.kind == TypeKind::RuntimeArray) {
        out["element"] = json(*type.element);
    } else if (type.element) {
        out["scalar"] = (type.kind == TypeKind::Matrix ? type.element->element : type.element)->name;
    }
    if (type.kind == TypeKind::Struct) out["members"] = list(type.members);
    if (type.kind == TypeKind::Pointer) out["pointee"] = type.pointee;
    return out;
}

/// Adds a field's keys after those that `out` has.
Json with_field(Json out, const Field& field) {
    out["name"] = field.name;
    put(out, "offset", field.offset);
    put(out, "location", field.location);
    put(out, "component", field.component);
    put(out, "gl_location", field.gl_location);
    if (std::span<const std::uint64_t> scalars = field.initial; !scalars.empty())
        out["initial"] = take_value(field.type, scalars);
    if (!field.builtin.empty()) out["builtin"] = field.builtin;
    if (!field.decorations.empty()) out["decorations"] = field.decorations;
    out["type"] = json(field.type);
    return out;
}

Json json(const Field& field) { return with_field({}, field); }

Json json(const Descriptor& descriptor) {
    Json out;
    out["set"] = descriptor.set;
    put(out, "binding", descriptor.binding);
    out["descriptor_type"] = descriptor_type_name(descriptor.descriptor_type);
    out["count"] = descriptor.count;
    put(out, "count_spec_id", descriptor.count_spec_id);
    out["access"] = descriptor.readable ? (descriptor.writable ? "read_write" : "read")
                                        : (descriptor.writable ? "write" : "none");
    return with_field(std::move(out), descriptor);
}

Json json(const Variable& variable) {
    Json out;
    out["storage_class"] = name_of(Kind::StorageClass, variable.storage_class);
    return with_field(std::move(out), variable);
}

double from_half(std::uint64_t bits) {
    const int exponent = static_cast<int>(bits >> 10 & 31);
    const auto fraction = static_cast<double>(bits & 1023);
    const double size = exponent == 0    ? std::ldexp(fraction, -24)
                        : exponent != 31 ? std::ldexp(fraction + 1024, exponent - 25)
                        : fraction == 0  ? HUGE_VAL
                                         : std::nan("");
    return (bits & 0x8000) != 0 ? -size : size;
}

/// The double with the float's shortest digits, so that 0.1f prints as 0.1.
double from_float(std::uint64_t bits) {
    char digits[32];
    const char* end =
        std::to_chars(digits, std::end(digits), std::bit_cast<float>(static_cast<std::uint32_t>(bits))).ptr;
    return parse_decimal<double>({digits, static_cast<std::size_t>(end - digits)}).value_or(0);
}

Json default_value(const Type& type, std::uint64_t bits) {
    if (type.kind == TypeKind::Bool) return bits != 0;
    if (type.kind == TypeKind::Int && type.bits >= 1 && type.bits <= 64) {
        return static_cast<std::int64_t>(bits << (64 - type.bits)) >> (64 - type.bits);
    }
    if (type.kind != TypeKind::Float) return bits;
    const double value = type.bits == 16   ? from_half(bits)
                         : type.bits == 32 ? from_float(bits)
                                           : std::bit_cast<double>(bits);
    if (std::isfinite(value)) return value;
    return std::isnan(value) ? "nan" : value < 0 ? "-inf" : "inf";
}

/// A number, or a list of the components, columns, elements or members.
Json take_value(const Type& type, std::span<const std::uint64_t>& scalars) {
    Json parts = Json::array();
    if (scalars.empty()) return parts;
    if (type.kind != TypeKind::Struct && !type.element)
        return default_value(type, std::exchange(scalars, scalars.subspan(1))[0]);
    for (const Field& member : type.members) parts.push_back(take_value(member.type, scalars));
    for (std::uint32_t i = 0; type.element && type.element->size != 0 && i < type.count && !scalars.empty();
         ++i)
        parts.push_back(take_value(*type.element, scalars));
    return parts;
}

Json json(const SpecConstant& constant) {
    Json out;
    out["id"] = constant.id;
    out["name"] = constant.name;
    out["default"] = default_value(constant.type, constant.default_bits);
    out["type"] = json(constant.type);
    return out;
}

Json json(const EntryPoint& entry) {
    Json out;
    out["name"] = entry.name;
    out["stage"] = stage_name(entry.model);
    if (entry.workgroup) {
        Json ids = Json::array();
        for (const auto& id : entry.workgroup->spec_ids) ids.push_back(id ? Json(*id) : Json());
        out["workgroup_size"] = entry.workgroup->size;
        out["workgroup_size_spec_ids"] = std::move(ids);
    }
    out["execution_modes"] = entry.modes;
    out["inputs"] = list(entry.inputs);
    out["outputs"] = list(entry.outputs);
    return out;
}

Json json(const Subroutines& table, const Subroutines::Uniform& uniform) {
    Json out;
    out["name"] = uniform.name;
    out["type"] = uniform.type;
    out["location"] = uniform.location;
    out["size"] = uniform.size();
    if (!uniform.lengths.empty()) out["lengths"] = uniform.lengths;
    out["compatible"] = table.compatible(uniform.type);
    if (table.block) out["offset"] = 4 * uniform.location;
    if (table.dispatch == Dispatch::Spec) out["spec_id"] = kFirstSelectorId + uniform.location;
    const std::uint32_t end = uniform.location + uniform.size();
    if (table.bound.lower_bound(uniform.location) == table.bound.lower_bound(end)) return out;
    for (std::uint32_t at = uniform.location; at < end; ++at)
        out["bound"].push_back(table.bound.contains(at) ? Json(table.bound.at(at)) : Json());
    return out;
}

Json json(const Subroutines& table) {
    Json out;
    out["mode"] = dispatch_name(table.dispatch);
    out["locations"] = table.locations();
    if (table.block) {
        out["block"]["set"] = table.block->set;
        out["block"]["binding"] = table.block->binding;
        out["block"]["size"] = table.block_size();
    }
    for (const char* key : {"types", "functions", "uniforms"}) out[key] = Json::array();
    for (const std::string& type : table.types)
        out["types"].push_back({{"name", type}, {"compatible", table.compatible(type)}});
    for (const Subroutines::Function& function : table.functions)
        out["functions"].push_back(
            {{"name", function.name}, {"index", function.index}, {"types", function.types}});
    for (const Subroutines::Uniform& uniform : table.uniforms)
        out["uniforms"].push_back(json(table, uniform));
    return out;
}

Json json(DescriptorPlace block, const HostDuties& duties) {
    std::set<DescriptorPlace> sources;
    for (const HostStep& step : duties.program.steps) {
        if (step.op == Op::Load) sources.insert(step.place());
    }
    Json out;
    out["set"] = block.set;
    out["binding"] = block.binding;
    out["size"] = duties.block_size();
    out["reads_push_constants"] = sources.erase(kPushPlace) != 0;
    out["reads"] = Json::array();
    for (const DescriptorPlace& source : sources)
        out["reads"].push_back({{"set", source.set}, {"binding", source.binding}});
    return out;
}

}  // namespace

std::string to_json(const Reflection& reflection) { return to_json(reflection, {}); }

std::string to_json(const Reflection& reflection, const HostDuties& duties) {
    Json out;
    out["version"] = kFormatVersion;
    out["entry_points"] = list(reflection.entry_points);
    out["descriptors"] = list(reflection.descriptors);
    out["push_constants"] = list(reflection.push_constants);
    out["spec_constants"] = list(reflection.spec_constants);
    out["other_variables"] = list(reflection.other_variables);
    out["pointees"] = list(reflection.pointees);
    if (reflection.subroutines) out["subroutines"] = json(*reflection.subroutines);
    if (duties.block) out["derived_block"] = json(*duties.block, duties);
    for (std::size_t i = 0; i < reflection.descriptors.size(); ++i) {
        const Descriptor& one = reflection.descriptors[i];
        if (std::ranges::count(duties.made_uniform, DescriptorPlace{one.set, one.binding.value_or(0)}) != 0)
            out["descriptors"][i]["was"] = descriptor_type_name(DescriptorType::StorageBuffer);
    }
    return out.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string host_interface(WordSpan words) {
    Reflection reflection = reflect(words);
    for (reflection::EntryPoint& entry : reflection.entry_points) {
        if (entry.model == ExecutionModel::GLCompute) entry.inputs.clear();
    }
    return to_json(reflection);
}

}  // namespace whittle::spirv
