#include "glsl/dispatch.hpp"

#include "glsl/argument_order.hpp"
#include "glsl/opengl.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace whittle::glsl {
namespace {

using spirv::Dispatch;
using spirv::Subroutines;

/// An array as long as one dimension of a uniform. It is never read: it is there for `.length()`, and for
/// glslang to check the type and range of an index.
std::string shape(const std::string& uniform, std::size_t dimension) {
    return fmt::format("whittleShape{}x{}", dimension, uniform);
}

std::string qualifiers(const Unit& unit, const Slot& slot) {
    std::string text;
    for (const std::size_t at : slot.qualifiers) text += unit.tokens[at].output + ' ';
    return text;
}

/// With `constants`, the lengths are numbers, which any source file can read.
std::string type_of(const Unit& unit, const Slot& slot, const Constants* constants = nullptr) {
    std::string text = qualifiers(unit, slot) + unit.tokens.spell(slot.type);
    for (const Range length : slot.lengths) {
        text += fmt::format("[{}]", constants != nullptr ? std::to_string(constants->value(unit, length, 1))
                                                         : unit.tokens.spell(length));
    }
    return text;
}

std::string joined(const std::vector<std::string>& items) {
    std::string text;
    for (const std::string& item : items) text += (text.empty() ? "" : ", ") + item;
    return text;
}

bool is_output(const Unit& unit, const Slot& parameter) {
    return std::ranges::any_of(parameter.qualifiers,
                               [&](std::size_t at) { return unit.text(at).ends_with("out"); });
}

/// glslang reads a const argument in its turn, but any other only after the side effects of all.
bool needs_const(const Unit& unit, const Slot& parameter) {
    return !is_output(unit, parameter) && std::ranges::none_of(parameter.qualifiers, [&](std::size_t at) {
        return unit.text(at) == "const" || unit.text(at) == "spirv_by_reference";
    });
}

/// Of a function that takes `parameters`, and then those of `type` to hand them on.
std::string forwarding_header(const Unit& unit, const Signature& type, const std::string& name,
                              std::vector<std::string> parameters = {}) {
    for (std::size_t i = 0; i < type.parameters.size(); ++i) {
        Slot slot = type.parameters[i];
        // glslang would warn once more that it has no effect on an input.
        if (!is_output(unit, slot))
            std::erase_if(slot.qualifiers, [&](std::size_t at) { return unit.text(at) == "precise"; });
        parameters.push_back(fmt::format("{}{} whittleArgument{}", needs_const(unit, slot) ? "const " : "",
                                         type_of(unit, slot), i));
    }
    return fmt::format("{} {}({})", type_of(unit, type.result), name, joined(parameters));
}

std::string forwarding_call(const Signature& type, const std::string& name) {
    std::vector<std::string> arguments;
    for (std::size_t i = 0; i < type.parameters.size(); ++i)
        arguments.push_back(fmt::format("whittleArgument{}", i));
    return fmt::format("{}({});", name, joined(arguments));
}

std::string dispatcher_header(const Unit& unit, const UniformSyntax& uniform) {
    std::vector<std::string> indices;
    for (std::size_t i = 0; i < uniform.lengths.size(); ++i)
        indices.push_back(fmt::format("const int whittleIndex{}", i));
    return forwarding_header(unit, unit.types[uniform.type],
                             std::string(kCallPrefix) + unit.text(uniform.name), std::move(indices));
}

bool returns_value(const Unit& unit, const Signature& type) {
    return unit.text(type.result.type.begin) != "void";
}

std::string dispatcher(const Unit& unit, const UniformSyntax& uniform, const std::string& statements) {
    const Signature& type = unit.types[uniform.type];
    const std::string body = returns_value(unit, type)
                                 ? fmt::format("{} whittleResult; {} return whittleResult;",
                                               type_of(unit, type.result), statements)
                                 : statements;
    return fmt::format("{}{} {{ {} }}\n", unit.tokens.place(uniform.name), dispatcher_header(unit, uniform),
                       body);
}

void lower_call(Unit& unit, const Use& use, const std::set<std::size_t>& calls) {
    TokenList& tokens = unit.tokens;
    const std::string& name = unit.text(use.name);
    tokens[use.name].output = std::string(kCallPrefix) + name;
    if (use.indices.empty()) return;
    for (std::size_t i = 0; i < use.indices.size(); ++i) {
        const Range index = tokens.inside(use.indices[i]);
        // The check repeats the index without running it. With a call inside, the text would double at each
        // level.
        const bool has_call = calls.lower_bound(index.begin) != calls.lower_bound(index.end);
        const std::string check =
            has_call ? "" : fmt::format("{}[{}].length(), ", shape(name, i), tokens.spell(index));
        tokens[use.indices[i]].output = fmt::format("{}({}int(~~(", i == 0 ? "(" : ", ", check);
        tokens[index.end].output = ")))";
    }
    const std::size_t open = tokens.after(use.indices.back());
    if (tokens.is(open + 1, "void")) tokens[open + 1].output.clear();
    tokens[open].output = tokens.is(open + 1, ")") || tokens.is(open + 1, "void") ? "" : ",";
}

void lower_length(Unit& unit, const Use& use) {
    TokenList& tokens = unit.tokens;
    const std::string& name = unit.text(use.name);
    std::string checks;  // of the indices; they leave the length a constant
    for (std::size_t i = 0; i < use.indices.size(); ++i) {
        const std::size_t open = use.indices[i];
        checks += fmt::format("0 * {}[{}].length() + ", shape(name, i), tokens.spell(tokens.inside(open)));
        for (std::size_t at = open; at < tokens.after(open); ++at) tokens[at].output.clear();
    }
    tokens[use.name].output = shape(name, use.indices.size());
    if (use.indices.empty()) return;
    tokens[use.name].output.insert(0, '(' + checks);
    const std::size_t dot = tokens.after(use.indices.back());
    tokens[tokens.after(dot + 2) - 1].output += ')';
}

/// Renames a definition, and puts a wrapper of the old name after it.
void wrap(Unit& unit, const FunctionSyntax& function) {
    TokenList& tokens = unit.tokens;
    std::string& name = tokens[function.name].output;
    const std::string header = forwarding_header(unit, function, name);
    name.insert(0, kNamePrefix);
    std::size_t body = function.name;
    while (!tokens.is(body, "{")) body = tokens.after(body);
    tokens[tokens[body].partner].output +=
        fmt::format(" {} {{ {}{} }}", header, returns_value(unit, function) ? "return " : "",
                    forwarding_call(function, name));
}

/// Calls `visit(number of the unit, uniform)` for the first declaration of each uniform.
template <typename Visit>
void each_uniform(const Units& units, Visit visit) {
    std::set<std::string> seen;
    for (std::size_t i = 0; i < units.size(); ++i) {
        for (const UniformSyntax& uniform : units[i].uniforms) {
            if (seen.insert(units[i].text(uniform.name)).second) visit(i, uniform);
        }
    }
}

/// Writes the end of one unit.
class Tail {
public:
    Tail(const Units& units, const Unit& unit, const Constants& constants, const Subroutines& table)
        : units_(units), unit_(unit), constants_(constants), table_(table) {
        for (const FunctionSyntax& function : unit.functions)
            declared_.insert(unit.tokens[function.name].output);
    }

    void add(const UniformSyntax& syntax) {
        const Subroutines::Uniform& uniform = *std::find_if(
            table_.uniforms.begin(), table_.uniforms.end(),
            [&](const Subroutines::Uniform& each) { return each.name == unit_.text(syntax.name); });
        text += unit_.tokens.place(syntax.name);
        std::vector<std::uint32_t> candidates = table_.compatible(uniform.type);
        if (candidates.empty()) return;

        std::set<std::uint32_t> fixed;
        bool is_free = false;
        for (std::uint32_t at = uniform.location; at < uniform.location + uniform.size(); ++at) {
            if (table_.bound.contains(at)) {
                fixed.insert(table_.bound.at(at));
            } else {
                declare_selector(uniform, at, candidates[0]);
                is_free = true;
            }
        }
        if (!is_free) candidates.assign(fixed.begin(), fixed.end());
        const Signature& type = unit_.types[syntax.type];
        const std::string statements = candidates.size() == 1
                                           ? call(type, candidates[0])
                                           : selector(uniform) + branches(type, candidates);
        text += dispatcher(unit_, syntax, statements);
    }

    std::string text;

private:
    static std::string constant_name(const Subroutines::Uniform& uniform, std::uint32_t location) {
        return fmt::format("{}{}x{}", kSelectorPrefix, location - uniform.location, uniform.name);
    }

    void declare_selector(const Subroutines::Uniform& uniform, std::uint32_t location,
                          std::uint32_t initial) {
        if (table_.dispatch == Dispatch::Spec) {
            text +=
                fmt::format("layout(constant_id = {}) const uint {} = {}u; ",
                            spirv::kFirstSelectorId + location, constant_name(uniform, location), initial);
        } else if (!std::exchange(has_block_, true)) {
            // The binding is set in the module, once the others are known.
            text += fmt::format(
                "layout(std140, binding = 4000) uniform WhittleSubroutines {{ uvec4 selectors[{}]; }} {}; ",
                table_.block_size() / 16, spirv::kSelectorBlock);
        }
    }

    /// Statements that set `whittleSelector`.
    std::string selector(const Subroutines::Uniform& uniform) const {
        std::string element = "0u";
        for (std::size_t i = 0; i < uniform.lengths.size(); ++i) {
            element =
                fmt::format("({0} * {1}u + (uint(whittleIndex{2}) < {3}u ? uint(whittleIndex{2}) : {3}u))",
                            element, uniform.lengths[i], i, uniform.lengths[i] - 1);
        }
        std::string code;
        std::string location = fmt::format("{}u", uniform.location);
        if (uniform.size() > 1) {
            code = fmt::format("uint whittleAt = {}; ", element);
            location = fmt::format("({} + whittleAt)", location);
        }
        std::vector<std::string> values;  // of each element that is a constant
        std::string overrides;
        std::uint32_t bound_count = 0;
        for (std::uint32_t i = 0; i < uniform.size(); ++i) {
            const auto bound = table_.bound.find(uniform.location + i);
            if (bound == table_.bound.end()) {
                values.push_back(constant_name(uniform, uniform.location + i));
                continue;
            }
            ++bound_count;
            values.push_back(fmt::format("{}u", bound->second));
            overrides +=
                fmt::format("whittleSelector = whittleAt == {}u ? {} : whittleSelector; ", i, values.back());
        }
        if (table_.dispatch != Dispatch::Spec && bound_count < uniform.size()) {
            return fmt::format("{0}uint whittleSelector = {1}.selectors[{2} >> 2][{2} & 3u]; {3}", code,
                               spirv::kSelectorBlock, location, overrides);
        }
        if (uniform.size() == 1) return fmt::format("uint whittleSelector = {}; ", values[0]);
        return fmt::format(
            "{0}uint whittleAll[{1}] = uint[{1}]({2}); uint whittleSelector = whittleAll[whittleAt]; ", code,
            uniform.size(), joined(values));
    }

    /// The first candidate also takes every selector that names no other.
    std::string branches(const Signature& type, const std::vector<std::uint32_t>& candidates) {
        const bool is_ladder = table_.dispatch == Dispatch::Ladder;
        std::string code = is_ladder ? "" : "switch (whittleSelector) { ";
        for (std::size_t i = 1; i < candidates.size(); ++i) {
            const std::string statement = call(type, candidates[i]);
            code += is_ladder ? fmt::format("if (whittleSelector == {}u) {} else ", candidates[i], statement)
                              : fmt::format("case {}u: {} break; ", candidates[i], statement);
        }
        const std::string last = call(type, candidates[0]);
        return code + (is_ladder ? last : "default: " + last + " break; }");
    }

    std::string call(const Signature& type, std::uint32_t index) {
        return (returns_value(unit_, type) ? "whittleResult = " : "") +
               forwarding_call(type, declare(table_.function(index)->name));
    }

    /// Adds a subroutine function's prototype if the unit lacks it. Returns the name that its body has now.
    std::string declare(const std::string& name) {
        for (const Unit& other : units_) {
            for (const FunctionSyntax& function : other.functions) {
                if (function.types.empty() || other.text(function.name) != name) continue;
                const std::string& body = other.tokens[function.name].output;
                if (!declared_.insert(body).second) return body;
                std::vector<std::string> parameters;
                for (const Slot& slot : function.parameters)
                    parameters.push_back(type_of(other, slot, &constants_));
                text += fmt::format("{} {}({}); ", type_of(other, function.result, &constants_), body,
                                    joined(parameters));
                return body;
            }
        }
        return name;
    }

    const Units& units_;
    const Unit& unit_;
    const Constants& constants_;
    const Subroutines& table_;
    std::set<std::string> declared_;
    bool has_block_ = false;
};

}  // namespace

void lower_uses(Unit& unit) {
    std::set<std::size_t> calls;
    for (const Use& use : unit.uses) {
        if (use.is_call) {
            lower_call(unit, use, calls);
            calls.insert(use.name);
        } else {
            lower_length(unit, use);
        }
    }
    // A type stays as a prototype, so that glslang checks it where it is.
    for (const Signature& type : unit.types) unit.tokens[type.name].output.insert(0, kTypePrefix);
    for (const UniformSyntax& uniform : unit.uniforms) {
        std::string& output = unit.tokens[uniform.end].output;
        if (output == ";") output.clear();
        for (std::size_t i = 0; i < uniform.lengths.size(); ++i) {
            output += fmt::format("vec2 {}[{}]; ", shape(unit.text(uniform.name), i),
                                  unit.tokens.spell(uniform.lengths[i]));
        }
        output += dispatcher_header(unit, uniform) + "; ";
    }
}

void order_arguments(Units& units) {
    std::set<std::string> names;
    for (const Unit& unit : units) {
        std::vector<std::string_view> tokens(unit.tokens.size());
        for (std::size_t at = 0; at < tokens.size(); ++at) tokens[at] = unit.text(at);
        names.merge(misordered_functions(tokens));
    }
    for (Unit& unit : units) {
        for (const FunctionSyntax& function : unit.functions) {
            if (!names.contains(unit.text(function.name))) continue;
            if (function.defined) {
                wrap(unit, function);
                continue;
            }
            // A prototype is now the wrapper's.
            for (const Slot& slot : function.parameters) {
                const std::size_t first = slot.qualifiers.empty() ? slot.type.begin : slot.qualifiers[0];
                if (needs_const(unit, slot)) unit.tokens[first].output.insert(0, "const ");
            }
        }
    }
}

std::vector<std::string> dispatchers(const Units& units, const Constants& constants,
                                     const Subroutines& table) {
    std::vector<Tail> tails;
    tails.reserve(units.size());
    for (const Unit& unit : units) tails.emplace_back(units, unit, constants, table);
    each_uniform(units, [&](std::size_t i, const UniformSyntax& uniform) { tails[i].add(uniform); });
    std::vector<std::string> texts;
    texts.reserve(tails.size());
    for (Tail& tail : tails) texts.push_back(std::move(tail.text));
    return texts;
}

std::vector<std::string> probes(const Units& units, const Constants& constants) {
    std::vector<std::string> texts(units.size());
    each_uniform(units, [&](std::size_t i, const UniformSyntax& uniform) {
        texts[i] += dispatcher(units[i], uniform, "");
    });
    for (std::size_t i = 0; i < constants.entries.size(); ++i) {
        const auto& [unit, range, value] = constants.entries[i];
        if (value) continue;
        // Only an integer has a complement.
        texts[static_cast<std::size_t>(unit - units.data())] +=
            fmt::format("{0}void whittleEvaluate{1}() {{ int {2}{1} = int(~~({3})); }}\n",
                        unit->tokens.place(range.begin), i, kProbePrefix, unit->tokens.spell(range));
    }
    return texts;
}

}  // namespace whittle::glsl
