#include "amdgpu/report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace whittle::amdgpu {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;

Generation generation(const Lowered& lowered) {
    return generation_of(lowered.gpu).value_or(Generation::Gfx9);
}
unsigned wave_size(const Lowered& lowered) { return generation(lowered) == Generation::Gfx9 ? 64 : 32; }
const char* name_of(Selector selector) { return selector == Selector::Dag ? "dag" : "global"; }

std::string dump(const Json& json, int indent) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// A name from a module must not end the comment that it stands in.
std::string on_one_line(std::string text) {
    std::ranges::replace_if(
        text, [](char letter) { return static_cast<unsigned char>(letter) < ' '; }, '?');
    return text;
}

std::string registers_of(const Argument& argument) {
    const unsigned first = argument.first_register.value_or(0);
    const char file = argument.is_vector_register ? 'v' : 's';
    return argument.size() == 1 ? fmt::format("{}{}", file, first)
                                : fmt::format("{}[{}:{}]", file, first, first + argument.size() - 1);
}

/// A shader that has scratch gets its wave's offset in the next scalar register. gfx11 needs none.
std::vector<Argument> arguments_of(const Lowered& lowered, const Compiled& compiled) {
    std::vector<Argument> arguments = lowered.arguments;
    if (compiled.scratch_bytes == 0 || generation(lowered) == Generation::Gfx11) return arguments;
    unsigned next = 0;
    for (const Argument& each : arguments) {
        if (each.first_register && !each.is_vector_register)
            next = std::max(next, *each.first_register + each.size());
    }
    arguments.emplace_back(Argument{"scratch_offset", "i32"}).first_register = next;
    return arguments;
}

std::string describe(const Argument& argument) {
    std::string text = fmt::format(
        ";   {:<12} {}",
        argument.table_offset ? fmt::format("table+{}", *argument.table_offset) : registers_of(argument),
        argument.kind);
    if (!argument.name.empty()) text += ' ' + on_one_line(argument.name);
    if (argument.count)
        text += *argument.count == 0 ? "[], by its address" : fmt::format("[{}]", *argument.count);
    if (argument.set_and_binding)
        text += fmt::format(", set {}, binding {}", argument.set_and_binding->first,
                            argument.set_and_binding->second);
    return text + '\n';
}

std::string describe(const ImageUse& use, Generation generation) {
    const std::vector<Placement> placements = lay_out(use.form);
    std::string text = fmt::format(
        ";   {}{} {}{}{}\n", use.line != 0 ? fmt::format("{}:{}: ", on_one_line(use.file), use.line) : "",
        mnemonic(use.form, generation), name_of(use.form.dim), use.form.a16 ? ", A16" : "",
        use.form.g16 ? ", G16" : "");
    for (std::size_t i = 0; i < placements.size(); ++i) {
        const Placement& place = placements[i];
        const bool is_paired = i + 1 < placements.size() && placements[i + 1].part == Part::High;
        if (place.part == Part::Whole) text += fmt::format(";     {}: {}\n", place.reg, place.operand);
        if (place.part == Part::Low)
            text += fmt::format(";     {}: low {}, high {}\n", place.reg, place.operand,
                                is_paired ? placements[i + 1].operand : "undefined");
    }
    if (!use.wide.empty())
        text += fmt::format(";     {}kept at 32 bits by {}\n", use.form.a16 ? "gradients " : "",
                            fmt::join(use.wide, ", "));
    return text;
}

Json to_json(const Argument& argument) {
    Json json{{"kind", argument.kind}};
    if (!argument.name.empty()) json["name"] = argument.name;
    if (argument.set_and_binding)
        json.update(
            {{"set", argument.set_and_binding->first}, {"binding", argument.set_and_binding->second}});
    if (argument.count) json["count"] = *argument.count;
    if (argument.table_offset) json["table_offset"] = *argument.table_offset;
    if (argument.first_register)
        json[argument.is_vector_register ? "vgpr" : "sgpr"] = *argument.first_register;
    json["size"] = argument.size();
    return json;
}

Json to_json(const ImageUse& use, Generation generation) {
    constexpr const char* kParts[] = {"whole", "low", "high"};
    Json address = Json::array();
    for (const Placement& place : lay_out(use.form))
        address.push_back({{"operand", place.operand},
                           {"register", place.reg},
                           {"part", kParts[static_cast<int>(place.part)]}});
    return {{"file", use.file},
            {"line", use.line},
            {"instruction", mnemonic(use.form, generation)},
            {"dim", name_of(use.form.dim)},
            {"a16", use.form.a16},
            {"g16", use.form.g16},
            {"address", address},
            {"kept_wide_by", use.wide}};
}

/// All that a driver needs.
Json register_map(const Lowered& lowered, const Compiled& compiled) {
    Json json{{"version", kVersion},
              {"gpu", lowered.gpu},
              {"isel", name_of(compiled.selector)},
              {"stage", lowered.is_compute ? "compute" : "fragment"},
              {"entry", lowered.entry},
              {"wave_size", wave_size(lowered)},
              {"sgprs", compiled.sgprs},
              {"user_sgprs", lowered.user_registers},
              {"vgprs", compiled.vgprs},
              {"scratch_bytes", compiled.scratch_bytes},
              {"shared_bytes", lowered.shared_bytes},
              {"code_bytes", compiled.code_bytes},
              {"occupancy", compiled.occupancy},
              {"registers", Json::array()},
              {"attributes", Json::array()},
              {"uniforms", Json::array()}};
    if (lowered.is_compute) json["workgroup_size"] = lowered.group_size;
    if (!lowered.is_compute) json.update({{"discards", lowered.discards}, {"exports", Json::array()}});
    for (const auto& [target, channels] : lowered.exports)
        json["exports"].push_back({{"target", target}, {"channels", channels}});
    for (const Argument& argument : arguments_of(lowered, compiled))
        json["registers"].push_back(to_json(argument));
    for (const Attribute& attribute : lowered.attributes) {
        Json& each = json["attributes"].emplace_back(
            Json{{"location", attribute.location}, {"flat", attribute.is_flat}});
        if (!attribute.built_in.empty()) each["built_in"] = attribute.built_in;
    }
    for (const auto& [name, offset] : lowered.uniforms)
        json["uniforms"].push_back({{"name", name}, {"offset", offset}});
    return json;
}

}  // namespace

std::string to_text(const Lowered& lowered, const Compiled& compiled) {
    std::string text = compiled.assembly + "\n; Registers\n";
    for (const Argument& argument : arguments_of(lowered, compiled)) text += describe(argument);
    for (std::size_t i = 0; i < lowered.attributes.size(); ++i) {
        const Attribute& attribute = lowered.attributes[i];
        text += fmt::format(";   attr{:<8} {} {}{}\n", i,
                            attribute.built_in.empty() ? "location" : attribute.built_in, attribute.location,
                            attribute.is_flat ? ", flat" : "");
    }
    for (const auto& [name, offset] : lowered.uniforms)
        text += fmt::format(";   uniforms+{:<3} {}\n", offset, on_one_line(name));
    if (!lowered.images.empty()) text += "; Image addresses\n";
    for (const ImageUse& use : lowered.images) text += describe(use, generation(lowered));
    return text + fmt::format(
                      "; {}, {} selector: {} SGPRs, {} VGPRs, {} bytes of scratch, {} of shared memory, {} "
                      "of code; occupancy {} waves of {}\n",
                      lowered.gpu, name_of(compiled.selector), compiled.sgprs, compiled.vgprs,
                      compiled.scratch_bytes, lowered.shared_bytes, compiled.code_bytes, compiled.occupancy,
                      wave_size(lowered));
}

std::string to_json(const Lowered& lowered, const Compiled& compiled) {
    Json json = register_map(lowered, compiled);
    json["images"] = Json::array();
    for (const ImageUse& use : lowered.images) json["images"].push_back(to_json(use, generation(lowered)));
    json["assembly"] = compiled.assembly;
    return dump(json, 2) + '\n';
}

std::string to_code_object(const Lowered& lowered, const Compiled& compiled, const Llvm& llvm) {
    std::string assembly = compiled.assembly + "\t.section .whittle.registers,\"\",@progbits\n";
    for (const char byte : dump(register_map(lowered, compiled), -1))
        assembly += fmt::format("\t.byte {}\n", static_cast<unsigned char>(byte));
    return llvm.assemble(assembly, lowered.gpu);
}

}  // namespace whittle::amdgpu
