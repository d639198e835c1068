#include "spirv/subroutines.hpp"

#include "spirv/declarations.hpp"
#include "spirv/record.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace whittle::spirv {
namespace {

constexpr std::string_view kPrefix = "whittle.subroutines ";
constexpr std::uint32_t kVersion = 1;

void read_header(Record& record, Subroutines& table) {
    const std::string version = record.word();
    const auto number = parse_number<std::uint32_t>(version);
    if (!number) record.fail();
    if (*number != kVersion) throw Unsupported("the subroutine records are of version " + version);
    const std::optional<Dispatch> dispatch = parse_dispatch(record.word());
    if (!dispatch) record.fail();
    table.dispatch = *dispatch;
}

/// Skips a kind that it does not know, so that a later release can add one.
void read_record(Record& record, Subroutines& table) {
    const std::string kind = record.word();
    if (kind == "type") {
        table.types.push_back(record.word());
    } else if (kind == "function") {
        Subroutines::Function function{record.word(), record.number(kMaxSubroutines), {}};
        while (!record.done()) function.types.push_back(record.word());
        if (table.function(function.index) != nullptr) record.fail();
        table.functions.push_back(std::move(function));
    } else if (kind == "uniform") {
        Subroutines::Uniform uniform{
            record.word(), record.word(), record.number(kMaxSubroutineLocations), {}};
        while (!record.done()) uniform.lengths.push_back(record.number(kMaxSubroutineLocations + 1));
        if (uniform.size() == 0 || uniform.location + uniform.size() > kMaxSubroutineLocations) record.fail();
        table.uniforms.push_back(std::move(uniform));
    } else if (kind == "bound") {
        const std::uint32_t location = record.number(kMaxSubroutineLocations);
        table.bound[location] = record.number(kMaxSubroutines);
    } else if (kind == "block") {
        table.block = {record.number(), record.number()};
    } else if (parse_number<std::uint32_t>(kind)) {
        record.fail();  // a second header
    }
}

void check_consistent(const Subroutines& table) {
    std::uint32_t end = 0;
    for (const Subroutines::Uniform& uniform : table.uniforms) {
        if (uniform.location < end) throw Error("the subroutine records give two uniforms one location");
        end = uniform.location + uniform.size();
    }
    for (const auto& [location, index] : table.bound) {
        if (location >= end || table.function(index) == nullptr)
            throw Error("the subroutine records bind a location or a function that they lack");
    }
}

}  // namespace

const char* dispatch_name(Dispatch dispatch) {
    return dispatch == Dispatch::Switch ? "switch" : dispatch == Dispatch::Ladder ? "ladder" : "spec";
}

std::optional<Dispatch> parse_dispatch(std::string_view name) {
    for (const Dispatch dispatch : {Dispatch::Switch, Dispatch::Ladder, Dispatch::Spec}) {
        if (name == dispatch_name(dispatch)) return dispatch;
    }
    return std::nullopt;
}

std::uint32_t Subroutines::Uniform::size() const {
    std::uint64_t size = 1;
    for (const std::uint32_t length : lengths)
        size = std::min<std::uint64_t>(size * length, kMaxSubroutineLocations + 1);
    return static_cast<std::uint32_t>(size);
}

std::optional<std::pair<std::uint32_t, std::uint32_t>> Subroutines::Uniform::locate(
    std::string_view text) const {
    if (!text.starts_with(name)) return std::nullopt;
    text.remove_prefix(name.size());
    std::uint32_t first = location;
    std::uint32_t count = size();
    for (const std::uint32_t length : lengths) {
        const std::size_t close = text.find(']');
        if (!text.starts_with('[') || close == std::string_view::npos) break;
        const std::uint32_t index = parse_number<std::uint32_t>(text.substr(1, close - 1)).value_or(length);
        if (index >= length) return std::nullopt;
        count /= length;
        first += index * count;
        text.remove_prefix(close + 1);
    }
    return text.empty() ? std::optional(std::pair(first, count)) : std::nullopt;
}

void Subroutines::sort() {
    std::sort(types.begin(), types.end());
    std::sort(functions.begin(), functions.end(),
              [](const Function& a, const Function& b) { return a.index < b.index; });
    std::sort(uniforms.begin(), uniforms.end(),
              [](const Uniform& a, const Uniform& b) { return a.location < b.location; });
}

std::uint32_t Subroutines::locations() const {
    return uniforms.empty() ? 0 : uniforms.back().location + uniforms.back().size();
}

std::vector<std::uint32_t> Subroutines::compatible(std::string_view type) const {
    std::vector<std::uint32_t> indices;
    for (const Function& each : functions) {
        if (std::find(each.types.begin(), each.types.end(), type) != each.types.end())
            indices.push_back(each.index);
    }
    return indices;
}

const Subroutines::Function* Subroutines::function(std::uint32_t index) const {
    for (const Function& each : functions) {
        if (each.index == index) return &each;
    }
    return nullptr;
}

const Subroutines::Function* Subroutines::function(std::string_view name) const {
    for (const Function& each : functions) {
        if (each.name == name) return &each;
    }
    return nullptr;
}

Words subroutine_records(const Subroutines& table) {
    Words out;
    const auto add = [&](const std::string& record) {
        const std::string text = std::string(kPrefix) + record;
        if (string_words(text) >= 0xFFFF) throw Error("a subroutine function has too many types");
        append_record(out, text);
    };
    add(std::to_string(kVersion) + ' ' + dispatch_name(table.dispatch));
    for (const std::string& type : table.types) add("type " + type);
    for (const Subroutines::Function& function : table.functions) {
        std::string record = "function " + function.name + ' ' + std::to_string(function.index);
        for (const std::string& type : function.types) record += ' ' + type;
        add(record);
    }
    for (const Subroutines::Uniform& uniform : table.uniforms) {
        std::string record =
            "uniform " + uniform.name + ' ' + uniform.type + ' ' + std::to_string(uniform.location);
        for (const std::uint32_t length : uniform.lengths) record += ' ' + std::to_string(length);
        add(record);
    }
    for (const auto& [location, index] : table.bound)
        add("bound " + std::to_string(location) + ' ' + std::to_string(index));
    if (table.block)
        add("block " + std::to_string(table.block->set) + ' ' + std::to_string(table.block->binding));
    return out;
}

std::optional<Subroutines> read_subroutines(const Binary& binary) {
    Subroutines table;
    bool found = false;
    for (const Instruction inst : binary) {
        if (inst.op == Op::Function) break;
        if (!is_record(inst, kPrefix)) continue;
        Record record(inst, kPrefix, "subroutine");
        if (found) {
            read_record(record, table);
        } else {
            read_header(record, table);
        }
        found = true;
    }
    if (!found) return std::nullopt;
    table.sort();
    check_consistent(table);

    // The block's decorations come first, as another tool may have renumbered them. Its name may be stripped.
    const Declarations module(binary);
    for (const Instruction& variable : module.variables) {
        const Subject subject{variable.word(2)};
        if (module.name(subject) != kSelectorBlock) continue;
        table.block = {module.literal(subject, Decoration::DescriptorSet).value_or(0),
                       module.literal(subject, Decoration::Binding).value_or(0)};
    }
    return table;
}

}  // namespace whittle::spirv
