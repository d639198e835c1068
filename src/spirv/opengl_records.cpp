#include "spirv/opengl_records.hpp"

#include "spirv/record.hpp"
#include "support/error.hpp"

namespace whittle::spirv {
namespace {

using reflection::Type;
using reflection::TypeKind;

constexpr std::string_view kPrefix = "whittle.opengl ";
constexpr std::uint32_t kVersion = 1;
constexpr std::size_t kScalarsPerRecord = 256;

DescriptorPlace read_place(Record& record) { return {record.number(), record.number()}; }

/// Skips a kind that it does not know, so that a later release can add one.
void read_record(Record& record, OpenGlRecords& records) {
    const std::string kind = record.word();
    if (kind == "block") {
        records.block = read_place(record);
    } else if (kind == "initial") {
        std::vector<std::uint64_t>& scalars = records.members[record.number()].initial;
        while (!record.done()) scalars.push_back(record.number<std::uint64_t>());
    } else if (kind == "location") {
        OpenGlRecords::Member& member = records.members[record.number()];
        member.location = record.number();
    } else if (kind == "resource") {
        const std::pair key{read_place(record), record.word()};
        records.resource_locations[key] = record.number();
    } else if (kind == "binding") {
        records.chosen_bindings.insert(read_place(record));
    } else if (kind == "output") {
        records.chosen_outputs.insert(record.number());
    } else if (kind == "depth") {
        records.converts_depth = true;
    }
}

/// `step` is from one component of a vector to the next, if they do not touch.
void add_scalars(const Type& type, std::uint64_t offset, std::uint64_t step, std::size_t most,
                 std::vector<ScalarPlace>& out) {
    if (type.kind != TypeKind::Struct && !type.element) out.push_back({offset, type.bits / 8});
    for (const reflection::Field& member : type.members) {
        if (out.size() < most) add_scalars(member.type, offset + member.offset.value_or(0), 0, most, out);
    }
    if (!type.element) return;
    const Type& element = *type.element;
    if (type.kind != TypeKind::Vector)
        step = type.row_major && element.element ? element.element->size : type.stride;
    if (step == 0) step = element.size;
    for (std::uint64_t i = 0; i < type.count && out.size() < most; ++i) {
        const std::size_t before = out.size();
        add_scalars(element, offset + i * step, type.row_major ? type.stride : 0, most, out);
        if (out.size() == before) break;
    }
}

}  // namespace

Words write_opengl_records(const OpenGlRecords& records) {
    Words out;
    const auto add = [&](const auto&... parts) {
        if (out.empty()) append_record(out, kPrefix, kVersion);
        append_record(out, kPrefix, parts...);
    };
    if (records.block) add("block", records.block->set, records.block->binding);
    for (const auto& [index, member] : records.members) {
        const std::span scalars(member.initial);
        for (std::size_t at = 0; at < scalars.size(); at += kScalarsPerRecord)
            add("initial", index, scalars.subspan(at, std::min(kScalarsPerRecord, scalars.size() - at)));
        if (member.location) add("location", index, *member.location);
    }
    for (const auto& [key, location] : records.resource_locations)
        add("resource", key.first.set, key.first.binding, key.second, location);
    for (const DescriptorPlace& place : records.chosen_bindings) add("binding", place.set, place.binding);
    for (const std::uint32_t location : records.chosen_outputs) add("output", location);
    if (records.converts_depth) add("depth");
    return out;
}

OpenGlRecords read_opengl_records(const Binary& binary) {
    OpenGlRecords records;
    std::vector<Record> all = read_records(binary, kPrefix, "OpenGL", kVersion);
    for (std::size_t i = 1; i < all.size(); ++i) read_record(all[i], records);
    return records;
}

void apply_opengl_records(const OpenGlRecords& records, std::vector<reflection::Descriptor>& descriptors) {
    for (reflection::Descriptor& descriptor : descriptors) {
        const DescriptorPlace place{descriptor.set, descriptor.binding.value_or(0)};
        // Two samplers may share a binding, and only their names tell them apart.
        const auto located = records.resource_locations.lower_bound({place, descriptor.name});
        if (located != records.resource_locations.end() && located->first.first == place &&
            (descriptor.name.empty() || descriptor.name == located->first.second))
            descriptor.gl_location = located->second;
        if (place != records.block) continue;
        for (const auto& [index, recorded] : records.members) {
            if (index >= descriptor.type.members.size())
                throw Error("the OpenGL records name a uniform that is not there");
            reflection::Field& member = descriptor.type.members[index];
            member.gl_location = recorded.location;
            member.initial = recorded.initial;
            if (!member.initial.empty() &&
                scalars_of(member, member.initial.size() + 1).size() != member.initial.size())
                throw Error("the OpenGL records give a uniform a value of another type");
        }
    }
}

std::vector<ScalarPlace> scalars_of(const reflection::Field& member, std::size_t most) {
    std::vector<ScalarPlace> scalars;
    add_scalars(member.type, member.offset.value_or(0), 0, most, scalars);
    return scalars;
}

}  // namespace whittle::spirv
