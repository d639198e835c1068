#include "random/generator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

namespace whittle::random {
namespace {

constexpr std::uint32_t kDeepestNesting = 4;
constexpr std::uint32_t kLargestCompound = 12;
constexpr std::uint32_t kMostRepeats = 40;

/// Those that need nothing of the fixed interface.
std::span<const Idiom> unbound_idioms() {
    static const std::vector<Idiom> kUnbound = [] {
        static constexpr std::string_view kBound[] = {"limits", "raw[",   "table.",  "words[",
                                                      "cells[", "job.i",  "push.v",  "ASSUME",
                                                      "load_",  "store_", "channel("};
        std::vector<Idiom> found(kIdioms.begin(), kIdioms.end());
        std::erase_if(found, [](const Idiom& idiom) {
            return std::ranges::any_of(kBound, [&](std::string_view name) {
                return idiom.text.find(name) != std::string_view::npos;
            });
        });
        return found;
    }();
    return kUnbound;
}

std::string replaced(std::string_view text, char from, const std::string& to) {
    std::string result;
    for (const char c : text) result += c == from ? to : std::string(1, c);
    return result;
}

}  // namespace

void Generator::line(const std::string& text) {
    if (text.starts_with('}')) --indent_;
    text_.append(4 * indent_, ' ').append(text).append("\n");
    if (text.ends_with('{')) ++indent_;
}

std::string Generator::new_name(char prefix) { return prefix + std::to_string(names_++); }

void Generator::close_scope(Scope scope) {
    locals_.resize(scope.variables);
    expressions_.resize(scope.expressions);
}

/// Leaves a few variables out, so that there is dead code too.
void Generator::observe_scope(Scope scope) {
    for (std::size_t i = scope.variables; i < locals_.size(); ++i) {
        if (locals_[i].writable && random_.percent(90)) observe(locals_[i].name, locals_[i].type);
    }
}

/// Stirs each scalar of a value into the hash `h`.
void Generator::observe(const std::string& value, const Type* type) {
    if (type->width > 1) {
        for (std::uint32_t i = 0; i < type->width; ++i)
            observe(value + type->selector(i), types_.resized(type));
    } else if (type->numeric()) {
        line(type->base == Base::Float ? "SHOW(int(" + value + " * 4.0));" : "SHOW(" + value + ");");
        if (type->integer() && type->bits == 64) line("SHOW(" + value + " >> 32);");
    }
    for (std::uint32_t i = 0; i < type->parts.size(); ++i) observe(value + type->selector(i), type->parts[i]);
}

void Generator::statements(std::uint32_t count) {
    while (count > 0) count -= statement(count);
}

/// Returns how many statements it wrote, counting nested ones.
std::uint32_t Generator::statement(std::uint32_t most) {
    ++current_.inlined_size;
    current_.steps += position_.repeats;
    if (most < 2 || position_.nesting >= kDeepestNesting || random_.percent(55)) {
        simple_statement();
        return 1;
    }
    const std::uint32_t inner = random_.between(1, std::min(most - 1, kLargestCompound));
    const Override outer(position_, position_);
    ++position_.nesting;
    const std::uint32_t kind = random_.below(100);
    if (kind < 40) {
        branch(inner);
    } else if (kind < 80) {
        loop(inner);
    } else {
        switch_statement(inner);
    }
    return inner + 1;
}

void Generator::block(std::uint32_t count, std::uint32_t jump_chance) {
    const Scope scope = open_scope();
    statements(count);
    observe_scope(scope);
    if (random_.percent(jump_chance)) jump();
    close_scope(scope);
}

/// Makes the choices of an idiom.
std::string Generator::choose(std::string_view pattern) {
    std::map<char, std::pair<std::uint32_t, std::string>> named;
    std::string text;
    for (std::size_t open = 0; (open = pattern.find('`')) != std::string_view::npos;) {
        const std::size_t close = pattern.find('`', open + 1);
        std::string_view list = pattern.substr(open + 1, close - open - 1);
        text += pattern.substr(0, open);
        pattern.remove_prefix(close + 1);
        if (list.size() == 1 && named.contains(list[0])) {
            text += named[list[0]].second;
            continue;
        }
        const char name = list.size() > 1 && std::isupper(list[0]) != 0 && list[1] == ':' ? list[0] : '\0';
        const bool favours_first = list.starts_with('!');
        list.remove_prefix(name != '\0' ? 2 : favours_first ? 1 : 0);
        std::uint32_t which = random_.below(static_cast<std::size_t>(std::ranges::count(list, '\'')) + 1);
        if (favours_first && random_.percent(70)) which = 0;
        if (named.contains(name)) which = named[name].first;
        for (std::uint32_t i = 0; i < which; ++i) list.remove_prefix(list.find('\'') + 1);
        list = list.substr(0, list.find('\''));
        if (name != '\0') named.try_emplace(name, which, list);
        for (std::size_t i = 0; i < list.size(); ++i)
            list[i] == '\\' ? text += named.at(list[++i]).second : text += list[i];
    }
    return text.append(pattern);
}

void Generator::idiom(std::span<const Idiom> forms) {
    const Idiom form = random_.pick(forms);
    if (form.writes && current_.pure) return job_value();
    current_.inlined_size += 2;
    current_.steps += 8 * position_.repeats;
    const Type* word = types_.numeric(Base::Uint);
    const Override no_effects(side_effects_, false);
    const std::string name = new_name('v');
    line("uint " + name + ';');
    line("{");
    line("uint r;");
    if (random_.percent(30) && !options_.is_mixed)
        line("ASSUME(" + choose(random_.pick(kAssumptions)) + ");");
    const std::string chosen = choose(form.text);
    line(expand(chosen, word, random_.percent(25) ? 1 : 0));
    line(name + " = r;");
    line("}");
    locals_.push_back({name, word});
}

/// A value that is the same for the whole job.
void Generator::job_value() {
    const Type* type = numeric_type();
    std::vector<Variable> locals = std::exchange(locals_, {});
    std::vector<Expression> expressions = std::exchange(expressions_, {});
    std::swap(globals_, uniforms_);
    const std::string text = pure_expression(type, random_.between(1, 3));
    std::swap(globals_, uniforms_);
    locals_ = std::move(locals);
    expressions_ = std::move(expressions);
    declare(type, text);
}

void Generator::simple_statement() {
    if (options_.edges && random_.percent(8)) return idiom(kEdgeIdioms);
    if (options_.is_mixed && random_.percent(20))
        return random_.percent(75) ? feature() : idiom(unbound_idioms());
    if (random_.percent(idiom_chance_))
        return !random_.percent(85) ? job_value() : options_.is_mixed ? feature() : idiom(kIdioms);
    const std::uint32_t kind = random_.below(100);
    if (kind < 18) {
        const Type* type = any_type();
        declare(type, random_.percent(20) ? literal(type) : value(type));
    } else if (kind < 24) {
        declare_then_assign();
    } else if (kind < 31) {
        const Override constant(constant_, true);
        const Override no_effects(side_effects_, false);
        const Type* type = numeric_type();
        declare(type, value(type));
    } else if (kind < 40 && !current_.pure) {
        options_.is_mixed ? feature() : memory_statement();
    } else if (kind >= 40 && kind < 42) {
        two_results();
    } else if (kind >= 42 && kind < 47 && has_rounded_floats_) {
        rounded_floats();
    } else if (kind >= 47 && kind < 57 && position_.nesting > 0) {
        line("if (" + condition() + ") {");
        jump();
        line("}");
    } else if (kind >= 57 && kind < 67 && !functions_.empty()) {
        Function& callee =
            functions_[functions_.size() - 1 - random_.below(std::min<std::size_t>(functions_.size(), 8))];
        can_call(callee) ? call_statement(callee) : line(assignment() + ';');
    } else {
        line(assignment() + ';');
    }
}

std::string Generator::declare(const Type* type, const std::string& value) {
    std::string name = new_name('v');
    line(fmt::format("{} {} = {};", type->name, name, value));
    locals_.push_back({name, type});
    return name;
}

/// A variable that is undefined for a while, in part or on some paths.
void Generator::declare_then_assign() {
    const Type* type = any_type();
    const std::string name = new_name('v');
    line(type->name + ' ' + name + ';');
    if (type->kind == Type::Kind::Array) {
        const Scope scope = open_scope();
        const std::string counter = new_name('i');
        line(fmt::format("for (int {0} = 0; {0} < {1}.length(); {0}++) {{", counter, name));
        locals_.push_back({counter, types_.numeric(Base::Int), false});
        const Override repeats(position_.repeats,
                               position_.repeats * static_cast<std::uint32_t>(type->parts.size()));
        line(fmt::format("{}[{}] = {};", name, counter, value(type->parts[0])));
        line("}");
        close_scope(scope);
    } else if (type->scalars > 1 && random_.percent(70)) {
        for (auto i = type->numeric() ? type->width : static_cast<std::uint32_t>(type->parts.size());
             i-- > 0;) {
            const Type* part = type->numeric() ? types_.resized(type) : type->parts[i];
            line(name + type->selector(i) + " = " + expression(part, random_.below(2)) + ';');
        }
    } else {
        const std::string chosen = new_name('c');
        line("bool " + chosen + " = " + condition() + ';');
        line(fmt::format("if ({}) {} = {};", chosen, name, value(type)));
        const std::string otherwise = random_.percent(50) ? "else" : "if (!" + chosen + ')';
        line(fmt::format("{} {} = {};", otherwise, name, value(type)));
    }
    locals_.push_back({name, type});
}

/// An expression that is there for its side effect.
std::string Generator::assignment() {
    for (int tries = 0; tries < 8; ++tries) {
        const Type* type = any_type();
        if (const auto text = side_effect(type, random_.between(1, 2)))
            return text->substr(1, text->size() - 2);
    }
    return expand("SHOW($U)", types_.numeric(Base::Uint), 1);
}

void Generator::call_statement(Function& callee) {
    std::vector<std::string> arguments;
    for (const auto& [type, direction] : callee.parameters) {
        if (direction < Function::Direction::Out) {
            arguments.push_back(expression(type, random_.below(2)));
        } else {
            const auto target = place(type, true);
            arguments.push_back(target ? *target : declare(type, leaf(type)));
        }
    }
    const std::string text = call(callee, arguments);
    if (callee.result != nullptr && random_.percent(90)) {
        declare(callee.result, text);
    } else {
        line(text + ';');
    }
}

/// Accesses that may or may not meet: a few words of the slice, through both bindings.
void Generator::memory_statement() {
    static constexpr const char* kAtomics[] = {"Add", "Min", "Max", "And", "Or", "Xor", "Exchange"};
    const Type* word = types_.numeric(Base::Uint);
    if (random_.percent(15)) {  // each counter has one commutative operation, and its old value is not used
        const std::uint32_t counter = random_.below(kCounterWords);
        line(fmt::format("atomic{}(counters[{}], {});", kAtomics[counter], counter, expression(word, 1)));
        return;
    }
    const std::string offsets[] = {std::to_string(random_.below(4)) + 'u', pure_expression(word, 0) + " & 3u",
                                   std::to_string(random_.below(4)) + 'u'};
    for (std::uint32_t left = random_.between(2, 4); left > 0; --left) {
        const std::string offset = offsets[random_.below(4) % 3];
        const std::string target = random_.percent(60) ? slice_word(offset) : "cells[gid].m0[" + offset + ']';
        const std::uint32_t kind = random_.below(100);
        if (kind < 40) {
            line(target + (kind < 30 ? " = " : " += ") + expression(word, random_.below(2)) + ';');
        } else if (kind < 85) {
            declare(word, target);
        } else if (kind < 97) {
            const char* atomic = random_.pick(kAtomics);
            declare(word, fmt::format("atomic{}({}, {})", atomic, target, leaf(word)));
        } else {
            declare(word, "atomicCompSwap(" + target + expand(", $U & 3u, $V)", word, 0));
        }
    }
}

/// The built-ins with out parameters.
void Generator::two_results() {
    const Type* any = random_.percent(20) ? types_.numeric(Base::Float) : integer_type();
    const Type* type = types_.numeric(any->base, any->width);
    const std::string first = declare(type, value(type));
    const std::string second = declare(type, leaf(type));
    if (type->base == Base::Float) {
        line(fmt::format("{0} = modf({0}, {1});", first, second));
    } else if (type->base == Base::Int || random_.percent(40)) {
        line(fmt::format("{2}mulExtended({0}, {1}, {0}, {1});", first, second, type->name[0]));
    } else {
        line(fmt::format("{0} = {2}({0}, {1}, {1});", first, second,
                         random_.percent(50) ? "uaddCarry" : "usubBorrow"));
    }
}

/// Floats that round, where any fusing or reordering shows. Operands are multiples of 2^-27, and no result
/// has more than four factors, so none is denormal or overflows.
void Generator::rounded_floats() {
    static constexpr const char* kFinite[] = {"0.1", "0.7", "3.0",    "-1.0",
                                              "1.0", "0.0", "4096.0", "-0.3333333"};
    static constexpr const char* kSpecial[] = {"0x80000000u", "0u", "0x7F800000u", "0xFF800000u",
                                               "0x7FC00000u"};
    struct Operand {
        std::string name;
        std::uint32_t degree;
    };
    std::vector<Operand> operands;
    const auto define = [&](const std::string& value, std::uint32_t degree) {
        operands.push_back({new_name('r'), degree});
        line("precise float " + operands.back().name + " = " + value + ';');
    };
    // Through an out parameter, or `precise` would spread to all that the value came from, which can crash
    // glslang.
    const std::string source = new_name('w');
    line(fmt::format("uint {0}; copy({1}, {0});", source, expression(types_.numeric(Base::Uint), 0)));
    for (int i = 0; i < 3; ++i) {
        const std::string word = fmt::format("({} >> {} ^ {}u)", source, i * 3, random_.below(32));
        const char* special = random_.pick(kSpecial);
        const std::uint32_t kind = random_.below(100);
        if (kind < 25) {
            define(random_.pick(kFinite), 1);
        } else if (kind < 35) {
            define(fmt::format("uintBitsToFloat({})", options_.special_floats ? special : "0u"), 1);
        } else if (kind < 45) {
            define(fmt::format(fmt::runtime(kind < 40 ? "float({})" : "float(int({}))"), word), 2);
        } else {
            define("any_float(" + word + ')', 1);
        }
    }
    for (std::uint32_t left = random_.between(2, 4); left > 0; --left) {
        const RoundedOperation operation = random_.pick(kRoundedOperations);
        std::string text(operation.text);
        std::uint32_t degree = 0;
        for (const char hole : {'A', 'B', 'C'}) {
            const Operand chosen = random_.pick(operands);
            text = replaced(text, hole, chosen.name);
            degree = std::max(degree, chosen.degree * operation.degree);
        }
        if (degree > 4) continue;
        define(text, degree);
        line("SHOW(float_bits(" + operands.back().name + "));");
    }
}

void Generator::branch(std::uint32_t count) {
    const std::uint32_t first = random_.percent(50) ? count : random_.below(count + 1);
    line("if (" + condition() + ") {");
    block(first, 25);
    if (first < count) {
        line(random_.percent(25) ? "} else if (" + condition() + ") {" : "} else {");
        block(count - first, 20);
    }
    line("}");
}

void Generator::loop(std::uint32_t count) {
    const Loop form = random_.pick(size_of(Base::Int) == 32 ? kLoops : kSizedLoops);
    if (position_.repeats * form.most_trips > kMostRepeats) return branch(count);
    const Type* type = types_.named(form.type);
    const std::string counter = new_name('i');
    const auto fill = [&](std::string_view pattern) {
        return expand(replaced(pattern, '%', counter), type, 1);
    };
    line(fmt::format("{} {} = {};", type->name, counter, fill(form.start)));
    locals_.push_back({counter, type, false});

    position_.repeats *= form.most_trips + 1;
    position_.can_break = position_.can_continue = true;
    std::string test = fill(form.condition);
    if (random_.percent(20))
        test = random_.percent(50) ? test + " && " + condition() : condition() + " && " + test;
    switch (form.form) {
    case Loop::Form::For: {
        std::string step = fill(form.step);
        if (random_.percent(25)) step += ", " + assignment();
        line("for (; " + test + "; " + step + ") {");
        break;
    }
    case Loop::Form::While: line("while (" + test + ") {"); break;
    case Loop::Form::DoWhile: line("do {"); break;
    case Loop::Form::Forever:
        line("while (true) {");
        line("if (!(" + test + ")) break;");
        break;
    }
    if (random_.percent(30)) observe(counter, type);
    block(count, 6);
    line(form.form == Loop::Form::DoWhile ? "} while (" + test + ");" : "}");
    if (random_.percent(40)) observe(counter, type);
}

std::string Generator::condition() {
    static constexpr const char* kFixed[] = {
        "SPEC_B",     "!SPEC_B", "(SPEC_U & 1u) != 0u", "(SPEC_U & 2u) == 0u",
        "SPEC_I > 1", "spec_b",  "spec_u < 3u"};
    static constexpr const char* kJoints[] = {") && (", ") || (", ") != ("};
    if (!options_.is_ubershader || random_.percent(35)) return value(types_.numeric(Base::Bool));
    const std::string fixed = random_.pick(kFixed);
    if (random_.percent(60)) return '(' + fixed + ')';
    const std::string joint = random_.pick(kJoints);
    const std::string other = value(types_.numeric(Base::Bool));
    return "((" + (random_.percent(50) ? fixed + joint + other : other + joint + fixed) + "))";
}

void Generator::switch_statement(std::uint32_t count) {
    static constexpr const char* kSelectors[] = {"$a & @T(3)", "$a & @T(3)", "$a & @T(7)",
                                                 "$a >> 30",   "$a",         "@T($U % 5u)"};
    const Type* type = types_.numeric(integer_type()->base);
    const std::string_view selector = random_.pick(kSelectors);
    const bool is_fixed = options_.is_ubershader && random_.percent(60);
    line("switch (" + (is_fixed ? type->name + "(SPEC_U % 6u)" : expand(selector, type, random_.below(2))) +
         ") {");
    position_.can_break = true;

    std::vector<std::string> labels;
    for (const char* number : {"0", "1", "2", "3", "4", "-1", "0x80000000u"}) {
        if (labels.empty() || random_.percent(55))
            labels.push_back(fmt::format("case {}({}):", type->name, number));
    }
    if (random_.percent(8)) labels.clear();
    if (labels.empty() || random_.percent(75)) labels.emplace_back("default:");
    while (!labels.empty()) {
        const auto label = labels.begin() + random_.below(labels.size());
        const std::string text = *label;
        labels.erase(label);
        if (!labels.empty() && random_.percent(25)) {
            line(text);
            continue;
        }
        const std::uint32_t share = labels.empty() ? count : random_.below(std::min(count, 3U) + 1);
        count -= share;
        line(text + " {");
        if (share == 0 && random_.percent(70)) line(fmt::format("SHOW({}u);", random_.below(1000)));
        block(share, 15);
        line(random_.percent(60) ? "} break;" : "}");
    }
    line("}");
}

void Generator::jump() {
    const std::uint32_t kind = random_.below(100);
    if (kind < 35 && position_.can_continue) {
        line("continue;");
    } else if (kind < 75 && position_.can_break) {
        line("break;");
    } else if (position_.can_return && stage_ == kFragment && current_.name == "main" && kind % 2 == 0) {
        line(kind % 4 == 0 ? "discard;" : "demote;");
    } else if (position_.can_return) {
        return_statement();
    }
}

/// A pure function has a hash of its own, which it returns as part of its result.
void Generator::return_statement() {
    if (current_.name == "main") line("finish();");
    if (current_.result == nullptr) return line("return;");
    std::string result = value(current_.result);
    if (current_.pure && random_.percent(90))
        result = fmt::format("{} + {}(h)", result, current_.result->name);
    line("return " + result + ';');
}

}  // namespace whittle::random
