#include "glsl/subroutines.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <utility>

namespace whittle::glsl {
namespace {

using spirv::kMaxSubroutineLocations;
using spirv::kMaxSubroutines;
using spirv::Subroutines;

std::set<std::string> subroutine_function_names(const Units& units) {
    std::set<std::string> names;
    for (const Unit& unit : units) {
        for (const FunctionSyntax& function : unit.functions) {
            if (!function.types.empty()) names.insert(unit.text(function.name));
        }
    }
    return names;
}

Diagnostic about(const Unit& unit, std::size_t at, Severity severity, const std::string& cause) {
    return {severity, '\'' + unit.text(at) + "': " + cause, unit.tokens.file_of(at), unit.tokens[at].line};
}

class Linker {
public:
    Linker(const Units& units, const Constants& constants) : units_(units), constants_(constants) {}

    Subroutines run(std::vector<Diagnostic>& warnings) {
        for (const Unit& unit : units_) add_types(unit);
        for (const Unit& unit : units_) add_functions(unit);
        for (const Unit& unit : units_) refuse_overloads(unit);
        for (const Unit& unit : units_) add_uniforms(unit);
        number(
            functions_, kMaxSubroutines,
            "index", [&](std::size_t i) -> auto& { return table_.functions[i].index; });
        number(
            uniforms_, kMaxSubroutineLocations,
            "location", [&](std::size_t i) -> auto& { return table_.uniforms[i].location; });
        require_functions(warnings);
        table_.sort();
        return std::move(table_);
    }

private:
    /// What needs an index, or a run of locations.
    struct Claim {
        const Unit* unit;
        std::size_t name;
        std::optional<std::uint32_t> first;
        std::uint32_t count;
    };

    /// One spelling for each type: `mat2x2[N] a[2]` is `mat2[2][3]`.
    std::string describe(const Unit& unit, const Slot& slot) const {
        std::string text;
        for (const std::size_t qualifier : slot.qualifiers) {
            if (unit.text(qualifier) == "out" || unit.text(qualifier) == "inout")
                text = unit.text(qualifier) + ' ';
        }
        for (std::size_t at = slot.type.begin; at < slot.type.end; ++at) text += unit.text(at);
        for (const char* square : {"mat2x2", "mat3x3", "mat4x4"}) {
            if (text.ends_with(square)) text.resize(text.size() - 2);
        }
        for (const Range length : slot.lengths)
            text += '[' + (length.empty() ? "" : std::to_string(constants_.value(unit, length, 1))) + ']';
        return text;
    }

    std::string describe(const Unit& unit, const Signature& signature) const {
        std::string list;
        for (const Slot& parameter : signature.parameters)
            list += (list.empty() ? "" : ", ") + describe(unit, parameter);
        return describe(unit, signature.result) + '(' + list + ')';
    }

    std::optional<std::uint32_t> stated(const Unit& unit, const std::optional<Range>& range) const {
        return range ? std::optional(constants_.value(unit, *range, 0)) : std::nullopt;
    }

    void add_types(const Unit& unit) {
        for (const Signature& type : unit.types) {
            const std::string signature = describe(unit, type);
            const auto [known, is_new] = signatures_.emplace(unit.text(type.name), signature);
            if (is_new) table_.types.push_back(known->first);
            if (known->second != signature)
                unit.tokens.fail(type.name, "another source file declares this type as " + known->second);
        }
    }

    void add_functions(const Unit& unit) {
        for (const FunctionSyntax& function : unit.functions) {
            if (function.types.empty()) continue;
            const std::string signature = describe(unit, function);
            std::set<std::string> types;
            for (const std::size_t type : function.types) {
                const std::string& wanted = signatures_.at(unit.text(type));
                if (signature != wanted) {
                    std::string cause = signature + " does not match the subroutine type '";
                    unit.tokens.fail(function.name,
                                     cause.append(unit.text(type)).append("', which is ") + wanted);
                }
                types.insert(unit.text(type));
            }
            definitions_.emplace(unit.text(function.name), std::pair(&function, signature));
            table_.functions.push_back({unit.text(function.name), 0, {types.begin(), types.end()}});
            functions_.push_back({&unit, function.name, stated(unit, function.index), 1});
        }
    }

    void refuse_overloads(const Unit& unit) const {
        for (const FunctionSyntax& function : unit.functions) {
            const auto found = definitions_.find(unit.text(function.name));
            if (found == definitions_.end() || found->second.first == &function) continue;
            if (function.defined || describe(unit, function) != found->second.second)
                unit.tokens.fail(function.name,
                                 "a subroutine function cannot be overloaded or defined twice");
        }
    }

    void add_uniforms(const Unit& unit) {
        for (const UniformSyntax& syntax : unit.uniforms) {
            Subroutines::Uniform uniform{
                unit.text(syntax.name), unit.text(unit.types[syntax.type].name), 0, {}};
            for (const Range length : syntax.lengths)
                uniform.lengths.push_back(constants_.value(unit, length, 1));
            const std::optional<std::uint32_t> location = stated(unit, syntax.location);
            const auto [known, is_new] = uniform_numbers_.emplace(uniform.name, uniforms_.size());
            if (is_new) {
                uniforms_.push_back({&unit, syntax.name, location, uniform.size()});
                table_.uniforms.push_back(std::move(uniform));
                continue;
            }
            const Subroutines::Uniform& other = table_.uniforms[known->second];
            std::optional<std::uint32_t>& first = uniforms_[known->second].first;
            if (other.type != uniform.type || other.lengths != uniform.lengths ||
                (first && location && first != location))
                unit.tokens.fail(syntax.name,
                                 "another source file gives it a different type, size or location");
            if (location) first = location;
        }
    }

    /// Stated numbers come first. The others get the lowest that are free, in the order of the source.
    template <typename Number>
    void number(const std::vector<Claim>& claims, std::uint32_t limit, const std::string& what,
                Number number_of) {
        std::vector<const Claim*> owners(limit);
        for (const bool stated_ones : {true, false}) {
            for (std::size_t i = 0; i < claims.size(); ++i) {
                const Claim& claim = claims[i];
                if (claim.first.has_value() != stated_ones) continue;
                const auto first = static_cast<std::uint32_t>(claim.first.value_or(
                    std::search_n(owners.begin(), owners.end(), claim.count, nullptr) - owners.begin()));
                if (first + claim.count > limit) {
                    claim.unit->tokens.fail(claim.name, (stated_ones ? "out of range" : "too many") +
                                                            (": the last subroutine " + what) +
                                                            " of a stage is " + std::to_string(limit - 1));
                }
                for (std::uint32_t at = first; at < first + claim.count; ++at) {
                    if (const Claim* owner = std::exchange(owners[at], &claim)) {
                        claim.unit->tokens.fail(claim.name, what + ' ' + std::to_string(at) +
                                                                " already belongs to '" +
                                                                owner->unit->text(owner->name) + '\'');
                    }
                }
                number_of(i) = first;
            }
        }
    }

    /// A uniform that nothing calls is not active, so OpenGL may link it without a function.
    void require_functions(std::vector<Diagnostic>& warnings) const {
        for (std::size_t i = 0; i < uniforms_.size(); ++i) {
            const Subroutines::Uniform& uniform = table_.uniforms[i];
            if (!table_.compatible(uniform.type).empty()) continue;
            const std::string cause = "no function has the subroutine type '" + uniform.type + '\'';
            for (const Unit& unit : units_) {
                for (const Use& use : unit.uses) {
                    if (use.is_call && unit.text(use.name) == uniform.name) unit.tokens.fail(use.name, cause);
                }
            }
            warnings.push_back(about(*uniforms_[i].unit, uniforms_[i].name, Severity::Warning, cause));
        }
    }

    const Units& units_;
    const Constants& constants_;
    Subroutines table_;
    std::map<std::string, std::string> signatures_;
    std::map<std::string, std::pair<const FunctionSyntax*, std::string>> definitions_;
    std::map<std::string, std::size_t> uniform_numbers_;
    std::vector<Claim> functions_;  ///< in the order of the table's, until that is sorted
    std::vector<Claim> uniforms_;
};

using CallGraph = std::map<std::string_view, std::set<std::string_view>>;

std::set<std::string_view> reachable(const CallGraph& graph, std::string_view from) {
    std::set<std::string_view> seen;
    for (std::vector<std::string_view> work{from}; !work.empty();) {
        const auto node = graph.find(work.back());
        work.pop_back();
        if (node == graph.end()) continue;
        for (const std::string_view callee : node->second) {
            if (seen.insert(callee).second) work.push_back(callee);
        }
    }
    return seen;
}

}  // namespace

Constants::Constants(const Units& units) {
    const std::set<std::string> names = subroutine_function_names(units);
    for (const Unit& unit : units) {
        for (const Signature& type : unit.types) add(unit, type);
        for (const FunctionSyntax& function : unit.functions) {
            if (names.contains(unit.text(function.name))) add(unit, function);
            if (function.index) add(unit, *function.index);
        }
        for (const UniformSyntax& uniform : unit.uniforms) {
            for (const Range length : uniform.lengths) add(unit, length);
            if (uniform.location) add(unit, *uniform.location);
        }
    }
}

void Constants::add(const Unit& unit, Range range) {
    if (range.empty() || !by_place_.emplace(std::pair(&unit, range.begin), entries.size()).second) return;
    const std::string& text = unit.text(range.begin);
    const bool is_decimal = range.end == range.begin + 1 && (text == "0" || !text.starts_with('0'));
    entries.push_back({&unit, range, is_decimal ? parse_number<std::int32_t>(text) : std::nullopt});
}

void Constants::add(const Unit& unit, const Signature& signature) {
    for (const Range length : signature.result.lengths) add(unit, length);
    for (const Slot& parameter : signature.parameters) {
        for (const Range length : parameter.lengths) add(unit, length);
    }
}

std::uint32_t Constants::value(const Unit& unit, Range range, std::uint32_t least) const {
    const std::optional<std::int64_t> value = entries[by_place_.at({&unit, range.begin})].value;
    if (!value) unit.tokens.fail(range.begin, "must be a constant integer expression");
    if (*value < least)
        unit.tokens.fail(range.begin, "the value is " + std::to_string(*value) + ", and the least is " +
                                          std::to_string(least));
    return static_cast<std::uint32_t>(*value);
}

void check_names(const Units& units) {
    std::map<std::string, std::string> kinds;
    const auto check = [&](const Unit& unit, std::size_t name, const std::string& kind) {
        if (!kind.empty()) kinds.emplace(unit.text(name), kind);
        const auto found = kinds.find(unit.text(name));
        if (found != kinds.end() && found->second != kind)
            unit.tokens.fail(name, "is also the name of a subroutine " + found->second);
    };
    for (const Unit& unit : units) {
        for (const Signature& type : unit.types) check(unit, type.name, "type");
        for (const UniformSyntax& uniform : unit.uniforms) check(unit, uniform.name, "uniform");
    }
    for (const Unit& unit : units) {
        for (const FunctionSyntax& function : unit.functions) check(unit, function.name, "");
        for (const std::size_t name : unit.globals) check(unit, name, "");
    }
}

Subroutines link_subroutines(const Units& units, const Constants& constants,
                             std::vector<Diagnostic>& warnings) {
    return Linker(units, constants).run(warnings);
}

void bind_subroutines(const std::vector<Bind>& binds, Subroutines& table) {
    for (const Bind& bind : binds) {
        const std::string flag = "--bind " + bind.uniform + '=' + bind.function + ": ";
        bool found = false;
        for (const Subroutines::Uniform& uniform : table.uniforms) {
            const auto place = uniform.locate(bind.uniform);
            if (!place) continue;
            const Subroutines::Function* function = table.function(bind.function);
            if (function == nullptr) throw Error(flag + "the shader has no such subroutine function");
            if (std::count(function->types.begin(), function->types.end(), uniform.type) == 0)
                throw Error(flag + "the function is not of the type '" + uniform.type + '\'');
            for (std::uint32_t i = 0; i < place->second; ++i) table.bound[place->first + i] = function->index;
            found = true;
        }
        if (!found) throw Error(flag + "the shader has no such subroutine uniform");
    }
}

std::optional<Diagnostic> suspect_recursion(const Units& units, const Subroutines& table) {
    CallGraph graph;
    for (const Unit& unit : units) {
        for (const FunctionSyntax& function : unit.functions) {
            for (const std::size_t call : function.calls)
                graph[unit.text(function.name)].insert(unit.text(call));
        }
    }
    for (const Subroutines::Uniform& uniform : table.uniforms) graph[uniform.name].insert(uniform.type);
    for (const Subroutines::Function& function : table.functions) {
        for (const std::string& type : function.types) graph[type].insert(function.name);
    }
    for (const Subroutines::Uniform& uniform : table.uniforms) {
        const std::set<std::string_view> callees = reachable(graph, uniform.name);
        if (!callees.contains(uniform.name)) continue;
        for (const Unit& unit : units) {
            for (const FunctionSyntax& function : unit.functions) {
                const std::string& caller = unit.text(function.name);
                for (const std::size_t call : function.calls) {
                    if (unit.text(call) != uniform.name || !callees.contains(caller)) continue;
                    return about(
                        unit, call, Severity::Error,
                        "recursion through a subroutine: this call can lead back to '" + caller + '\'');
                }
            }
        }
    }
    return std::nullopt;
}

}  // namespace whittle::glsl
