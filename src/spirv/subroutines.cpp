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
    const auto add = [&](const auto&... parts) { append_record(out, kPrefix, parts...); };
    add(kVersion, dispatch_name(table.dispatch));
    for (const std::string& type : table.types) add("type", type);
    for (const Subroutines::Function& function : table.functions) {
        const std::size_t before = out.size();
        add("function", function.name, function.index, function.types);
        if (out.size() - before > 0xFFFF) throw Error("a subroutine function has too many types");
    }
    for (const Subroutines::Uniform& uniform : table.uniforms)
        add("uniform", uniform.name, uniform.type, uniform.location, uniform.lengths);
    for (const auto& [location, index] : table.bound) add("bound", location, index);
    if (table.block) add("block", table.block->set, table.block->binding);
    return out;
}

std::optional<Subroutines> read_subroutines(const Binary& binary) {
    std::vector<Record> records = read_records(binary, kPrefix, "subroutine", kVersion);
    if (records.empty()) return std::nullopt;
    const std::optional<Dispatch> dispatch = parse_dispatch(records[0].word());
    if (!dispatch) records[0].fail();
    Subroutines table;
    table.dispatch = *dispatch;
    for (Record& record : std::span(records).subspan(1)) read_record(record, table);
    table.sort();
    check_consistent(table);

    // The block's decorations come first, as another tool may have renumbered them. Its name may be stripped.
    const Declarations module(binary);
    for (const Instruction& variable : module.variables) {
        const Id id = variable.word(2);
        if (module.name({id}) == kSelectorBlock) table.block = module.place(id).value_or(DescriptorPlace{});
    }
    return table;
}

}  // namespace whittle::spirv
