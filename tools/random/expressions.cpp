#include "random/generator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

namespace whittle::random {
namespace {

// Choices are made among the latest few, so that time is linear in the shader's size.
constexpr std::size_t kRecent = 20;
// Drivers inline everything, and lavapipe ends a shader's loops after 65,535 trips in all.
constexpr std::uint32_t kLargestCallee = 24;
constexpr std::uint32_t kMostCallSteps = 150;

template <typename T>
std::span<T> recent(std::vector<T>& items) {
    return std::span(items).last(std::min(items.size(), kRecent));
}

std::string integer_text(Base base, std::uint32_t bits) {
    if (base == Base::Uint) return bits < 1000 ? fmt::format("{}u", bits) : fmt::format("0x{:X}u", bits);
    if (bits == 0x80000000) return "int(0x80000000u)";
    const auto number = static_cast<std::int32_t>(bits);
    return number < 0 ? fmt::format("({})", number) : std::to_string(number);
}

/// Of the low bits.
std::string integer_text(const Type* type, std::uint64_t bits) {
    if (type->bits == 32) return integer_text(type->base, static_cast<std::uint32_t>(bits));
    const std::uint64_t low = bits & ~std::uint64_t{0} >> (64 - type->bits);
    return fmt::format("{}int{}_t(0x{:X}u{})", type->base == Base::Uint ? "u" : "", type->bits, low,
                       type->bits == 64 ? "l" : "");
}

/// Some patterns are only for 32 bits.
bool suits(std::string_view pattern, const Type* type) {
    static constexpr std::string_view kOfWords[] = {"bit", "find", "pack", "255", "31",
                                                    "32",  "0x",   "$w",   "@F"};
    const auto has = [&](std::string_view part) { return pattern.find(part) != std::string_view::npos; };
    // A built-in function cannot tell whether to promote a half to a float or to a double.
    if (type->base == Base::Float)
        return type->bits != 16 || !(has("$b, 128.0") || has("$b, -128.0") || has("$w;"));
    return type->bits == 32 || std::ranges::none_of(kOfWords, has);
}

bool repeats_an_operand(std::string_view pattern) {
    for (std::size_t at = pattern.find('$'); at != std::string_view::npos; at = pattern.find('$', at + 1)) {
        if (pattern[at + 1] != '<' && pattern.rfind(pattern.substr(at, 2)) != at) return true;
    }
    return false;
}

}  // namespace

std::string join(const std::vector<std::string>& items) {
    std::string text;
    for (const std::string& item : items) text += (text.empty() ? "" : ", ") + item;
    return text;
}

std::string Generator::expression(const Type* type, Depth depth) {
    if (!constant_ && random_.percent(15)) {
        std::vector<const Expression*> earlier;
        for (const Expression& candidate : recent(expressions_)) {
            if (candidate.type == type) earlier.push_back(&candidate);
        }
        if (!earlier.empty()) return random_.pick(earlier)->text;
    }
    if (depth == 0) return leaf(type);
    if (!constant_ && random_.percent(20)) {
        if (auto text = call_returning(type, depth - 1)) return *text;
    }
    if (side_effects_ && random_.percent(6)) {
        if (auto text = side_effect(type, depth - 1)) return *text;
    }
    if (random_.percent(50)) return operation(type, depth - 1);

    const Override no_effects(side_effects_, false);
    const std::uint32_t calls = calls_;
    std::string text = operation(type, depth - 1);
    if (calls == calls_ && text.size() < 150) expressions_.push_back({text, type});
    return text;
}

std::string Generator::pure_expression(const Type* type, Depth depth) {
    const Override no_effects(side_effects_, false);
    return expression(type, depth);
}

std::string Generator::operation(const Type* type, Depth depth) {
    if (!type->numeric()) return aggregate(type, depth);
    if (type->width > 1 && random_.percent(20)) return construct(type, depth);
    if (random_.percent(type->width > 1 ? 15 : vector_chance_ / 6)) {
        const std::uint32_t width = random_.between(2, 4);
        const std::string vector = expression(types_.resized(type, width), std::max(depth, 1U));
        return vector + swizzle(width, type->width, false);
    }
    const std::string text = scalar_or_vector_operation(type, depth);
    // A literal may have promoted it.
    return type->bits == 32 ? text : type->name + '(' + text + ')';
}

std::string Generator::scalar_or_vector_operation(const Type* type, Depth depth) {
    if (options_.is_mixed && type->base != Base::Bool && random_.percent(sized_chance_ / 2 + 5)) {
        std::vector<std::string_view> packings;
        for (const Packing& packing : kPackings) {
            if (packing.type == type->name) packings.push_back(packing.text);
        }
        if (!packings.empty() && random_.percent(30)) return expand(random_.pick(packings), type, depth);
        return expand(type->integer() ? kSizedInteger : kSizedFloat, type, depth);
    }
    if (type->base == Base::Float) return expand(kFloat, type, depth);
    if (type->base == Base::Bool)
        return random_.percent(60) ? comparison(type->width, depth) : expand(kBool, type, depth);
    if (random_.percent(12)) return expand(type->base == Base::Int ? kSigned : kUnsigned, type, depth);
    return expand(random_.percent(40) ? kIdentity : kInteger, type, depth);
}

std::string Generator::aggregate(const Type* type, Depth depth) {
    // glslang writes an invalid `?:` for an array of vectors, and version 12 for a struct in a buffer too.
    const bool can_select = type->kind != Type::Kind::Array && type != buffer_struct_;
    if (can_select && random_.percent(15)) return expand("($P ? $a : $b)", type, 0);
    if (type->kind == Type::Kind::Matrix && random_.percent(50)) {
        if (random_.percent(50)) return expand(random_.percent(50) ? "(-$a)" : "@T($F)", type, depth);
        const auto columns = static_cast<std::uint32_t>(type->parts.size());
        return "transpose(" + expression(types_.matrix(type->parts[0]->width, columns), depth) + ')';
    }
    return random_.percent(40) ? leaf(type) : construct(type, depth);
}

std::string Generator::comparison(std::uint32_t width, Depth depth) {
    static constexpr const char* kOperators[] = {"==", "!=", "<", "<=", ">", ">="};
    static constexpr const char* kFunctions[] = {"equal",         "notEqual",    "lessThan",
                                                 "lessThanEqual", "greaterThan", "greaterThanEqual"};
    if (width == 1 && random_.percent(6)) {
        const Type* whole = any_type();
        return expand(random_.percent(50) ? "($a == $b)" : "($a != $b)", whole, 0);
    }
    const Base base = random_.percent(float_chance_) ? Base::Float : integer_type()->base;
    const Type* type = types_.numeric(base, width, size_of(base));
    std::string_view sides;
    do {
        sides = random_.pick(base == Base::Float ? kFloatSides : kIntegerSides);
    } while (!suits(sides, type));
    const std::string_view left = sides.substr(0, sides.find(';'));
    const std::string_view right = sides.substr(left.size() + 1);
    const std::uint32_t which = random_.below(6);
    return expand(width == 1 ? fmt::format("(({}) {} ({}))", left, kOperators[which], right)
                             : fmt::format("{}({}, {})", kFunctions[which], left, right),
                  type, depth);
}

std::string Generator::construct(const Type* type, Depth depth) {
    std::vector<std::string> parts;
    if (!type->numeric()) {
        for (const Type* part : type->parts) parts.push_back(expression(part, random_.below(depth + 1)));
    } else if (random_.percent(15)) {
        parts.push_back(expression(types_.resized(type), depth));
    } else if (random_.percent(25)) {  // a vector taken apart and put together again, or nearly
        const std::string source = pure_expression(type, 0);
        for (std::uint32_t i = 0; i < type->width; ++i) {
            parts.push_back(source + type->selector(random_.percent(75) ? i : random_.below(type->width)));
        }
    } else {
        for (std::uint32_t left = type->width; left > 0;) {
            const std::uint32_t width = random_.between(1, std::min(left, type->width - 1));
            parts.push_back(expression(types_.resized(type, width), random_.below(depth + 1)));
            left -= width;
        }
    }
    return type->name + '(' + join(parts) + ')';
}

std::string Generator::leaf(const Type* type) {
    if (type->numeric() && (constant_ || random_.percent(3))) {
        hidden_literal_types_.insert(type->name);
        return "same(" + literal(type) + ')';
    }
    if (constant_ || random_.percent(10)) return literal(type);
    if (auto text = place(type, false)) return *text;
    if (!type->numeric() || type->width > 1) return construct(type, 0);
    const std::string word = leaf(types_.numeric(Base::Uint));
    if (type->integer())
        return type->name + '(' + word + (type->bits == 64 ? " * 0x9E3779B97F4A7C15ul)" : ")");
    return type->base == Base::Float ? type->name + "(int(" + word + ") >> 24)"
                                     : "((" + word + " & 2u) == 0u)";
}

std::string Generator::literal(const Type* type) {
    std::vector<std::string> parts;
    for (const Type* part : type->parts) parts.push_back(literal(part));
    if (type->width > 1) {
        const std::uint32_t count = random_.percent(40) ? 1 : type->width;
        while (parts.size() < count) parts.push_back(literal(types_.resized(type)));
    }
    if (!parts.empty()) return type->name + '(' + join(parts) + ')';

    if (type->base == Base::Bool) return random_.percent(50) ? "true" : "false";
    if (type->base == Base::Float) {
        const std::uint32_t quarters = random_.percent(50) ? 2 * random_.below(5) : random_.below(513);
        return fmt::format("({}{}.{:02}{})", random_.percent(30) ? "-" : "", quarters / 4, quarters % 4 * 25,
                           type->bits == 16   ? "hf"
                           : type->bits == 64 ? "lf"
                                              : "");
    }
    if (type->bits != 32) {
        const std::uint64_t choices[] = {random_.below(20), std::uint64_t{0} - random_.below(9),
                                         random_.bits64(), random_.edge(type->bits),
                                         random_.edge(type->bits)};
        return integer_text(type, random_.pick(choices));
    }
    const std::uint32_t choices[] = {random_.below(4),
                                     random_.below(20),
                                     0 - random_.below(9),
                                     random_.bits(),
                                     static_cast<std::uint32_t>(random_.edge(32)),
                                     static_cast<std::uint32_t>(random_.edge(32))};
    return integer_text(type->base, random_.pick(choices));
}

/// What the hole `#kind` stands for.
std::string Generator::integer_literal(const Type* type, char kind) {
    static constexpr std::uint32_t kShifts[] = {0, 1, 2, 4, 8, 16, 24, 31};
    static constexpr std::uint32_t kDivisors[] = {1,  2,  3,   4,   5,     6,     7,
                                                  10, 16, 255, 641, 65536, 65537, 0x7FFFFFFF};
    const std::uint32_t top = type->bits - 1;
    const std::uint64_t sign = std::uint64_t{1} << top;
    const auto shift = [&] {
        if (!random_.percent(60)) return random_.below(type->bits);
        const std::uint32_t usual = std::min(random_.pick(kShifts), top);
        return type->bits == 64 && random_.percent(40) ? usual + 32 : usual;
    };
    const auto bits = [&]() -> std::uint64_t {
        switch (kind) {
        case 'p': return std::uint64_t{1} << std::min(shift(), top - 1);
        case 'm': return (sign - 1) >> (top - std::max(shift(), 1U));
        case 'd': return std::min<std::uint64_t>(random_.pick(kDivisors), sign - 1);
        case '9': return ~std::uint64_t{0};
        case '<': return type->base == Base::Int ? sign : 0;
        case '>': return type->base == Base::Int ? sign - 1 : ~std::uint64_t{0};
        default: return kind == '1' ? 1 : 0;
        }
    };
    if (kind == 'h') return std::to_string(top);
    if (kind == 's' || kind == 't') return std::to_string(shift());
    if (kind == 'b' || kind == 'c') {
        const std::uint32_t offset = shift();
        return fmt::format("{}, {}", offset, random_.percent(20) ? 32 - offset : random_.below(33 - offset));
    }
    std::vector<std::string> parts(random_.percent(70) ? 1 : type->width);
    for (std::string& part : parts)
        part = type->integer() ? integer_text(type, bits())
                               : integer_text(type->base, static_cast<std::uint32_t>(bits()));
    return type->name + '(' + join(parts) + ')';
}

std::string Generator::swizzle(std::uint32_t from, std::uint32_t to, bool distinct) {
    std::string unused = std::string("xyzw").substr(0, from);
    std::string text = ".";
    const bool in_order = to <= from && random_.percent(25);
    for (std::uint32_t i = 0; i < to; ++i) {
        const std::uint32_t which = in_order ? 0 : random_.below(unused.size());
        text += unused[which];
        if (distinct || in_order) unused.erase(which, 1);
    }
    return text;
}

std::string Generator::index(std::uint32_t length) {
    if (indexing_ || random_.percent(65)) return std::to_string(random_.below(length));
    const Override nested(indexing_, true);
    const Type* type = integer_type();
    const std::string any = expression(types_.numeric(type->base), random_.percent(25) ? 1 : 0);
    if (random_.percent(20)) return fmt::format("clamp(int({}), 0, {})", any, length - 1);
    if ((length & (length - 1)) == 0)
        return fmt::format("{} & {}", any, integer_text(type->base, length - 1));
    return fmt::format("uint({}) % {}u", any, length);
}

/// A word of this invocation's slice, by one of several ways to compute the same address.
std::string Generator::slice_word(const std::string& offset) {
    static constexpr const char* kForms[] = {
        "words[gid * 16u + ({})]", "words[({}) + (gid << 4)]", "words[gid << 4 | ({})]",
        "words[(gid + 1u) * 16u - (16u - ({}))]", "words[int(gl_GlobalInvocationID.x) * 16 + int({})]"};
    return fmt::format(fmt::runtime(random_.pick(kForms)), offset);
}

std::optional<std::string> Generator::place(const Type* type, bool to_write) {
    std::vector<const Variable*> candidates;
    const auto consider = [&](std::span<const Variable> variables) {
        for (const Variable& variable : variables) {
            if ((variable.writable || !to_write) && variable.type->reaches(type, to_write))
                candidates.push_back(&variable);
        }
    };
    consider(recent(locals_));
    const bool globals_allowed = !to_write || !current_.pure;
    if (globals_allowed && (candidates.empty() || random_.percent(20))) {
        candidates.clear();
        consider(globals_);
        if (candidates.empty()) consider(recent(locals_));
    }
    if (candidates.empty()) return std::nullopt;

    const Variable& variable = *random_.pick(candidates);
    std::string text = variable.name;
    for (const Type* at = variable.type; at != type;) {
        if (at->numeric()) {
            if (type->width == 1 && random_.percent(25)) return text + '[' + index(at->width) + ']';
            return text + swizzle(at->width, type->width, to_write);
        }
        std::uint32_t part = 0;
        if (at->kind == Type::Kind::Struct) {
            do {
                part = random_.below(at->parts.size());
            } while (!at->parts[part]->reaches(type, to_write));
            text += at->selector(part);
        } else {
            text += '[' + index(static_cast<std::uint32_t>(at->parts.size())) + ']';
        }
        at = at->parts[part];
    }
    if (type->width > 1 && random_.percent(20)) text += swizzle(type->width, type->width, to_write);
    return text;
}

std::optional<std::string> Generator::side_effect(const Type* type, Depth depth) {
    const auto target = place(type, true);
    if (!target) return std::nullopt;
    if (type->integer() && random_.percent(15)) return "(++" + *target + ')';
    const bool update = type->integer() && random_.percent(70);
    return '(' + *target + expand(update ? random_.pick(kIntegerUpdates) : " = $a", type, depth) + ')';
}

bool Generator::can_call(const Function& callee) const {
    if (callee.inlined_size > kLargestCallee || callee.steps * position_.repeats > kMostCallSteps)
        return false;
    if (callee.called && current_.inlined_size > 2 * std::max(current_size_, 8U)) return false;
    if (side_effects_) return callee.pure || !current_.pure;
    return callee.pure && std::ranges::none_of(callee.parameters, &Function::Parameter::written);
}

std::string Generator::call(Function& callee, const std::vector<std::string>& arguments) {
    callee.called = true;
    ++calls_;
    current_.inlined_size += callee.inlined_size;
    current_.steps += callee.steps * position_.repeats;
    return callee.name + '(' + join(arguments) + ')';
}

std::optional<std::string> Generator::call_returning(const Type* type, Depth depth) {
    std::vector<Function*> candidates;
    for (Function& function : recent(functions_)) {
        const bool converts = function.result != nullptr && function.result->integer() && type->width == 1 &&
                              (type->integer() || (type->base == Base::Bool && function.result->bits >= 32));
        if ((function.result == type || converts) && can_call(function)) candidates.push_back(&function);
    }
    if (candidates.empty()) return std::nullopt;
    Function& callee = *random_.pick(candidates);
    std::vector<std::string> arguments;
    for (const Function::Parameter& parameter : callee.parameters) {
        const auto argument =
            parameter.written() ? place(parameter.type, true) : expression(parameter.type, depth);
        if (!argument) return std::nullopt;
        arguments.push_back(*argument);
    }
    const std::string text = call(callee, arguments);
    if (callee.result == type) return text;
    return type->name + '(' + text + (type->base == Base::Bool ? " >> 3 << 31)" : ")");
}

std::string Generator::expand(const Patterns& patterns, const Type* type, Depth depth) {
    const PatternList shaped = type->width == 1 ? patterns.scalar : patterns.vector;
    std::string_view pattern;
    do {
        const std::size_t which = random_.below(patterns.any.size() + shaped.size());
        pattern = which < shaped.size() ? shaped[which] : patterns.any[which - shaped.size()];
    } while (!suits(pattern, type));
    return expand(pattern, type, depth);
}

/// What the hole `@name` stands for.
std::string Generator::type_name(char hole, const Type* type) {
    if (hole == 'T') return type->name;
    if (hole == 'O' || hole == 'N') {
        const Base base = random_.percent(50) ? Base::Int : Base::Uint;
        return types_.numeric(base, type->width, 8U << random_.below(4))->name;
    }
    if (hole == 'H') return types_.numeric(Base::Float, type->width, 16U << random_.below(3))->name;
    const auto base = static_cast<Base>(std::string_view("IUFB").find(hole));
    return types_.numeric(base, type->width, type->integer() && base < Base::Float ? type->bits : 32)->name;
}

std::string Generator::expand(std::string_view pattern, const Type* type, Depth depth) {
    const std::uint32_t other_width = random_.between(2, 4);
    std::map<std::string_view, std::string> filled;
    std::string text;
    for (std::size_t at = 0; at < pattern.size(); ++at) {
        const char sigil = pattern[at];
        if (sigil != '$' && sigil != '#' && sigil != '@') {
            text += sigil;
            continue;
        }
        if (pattern.substr(at, 2) == "$<") {
            const std::size_t end = pattern.find('>', at);
            const Type* named = types_.named(pattern.substr(at + 2, end - at - 2));
            const Override effects(side_effects_, side_effects_ && !repeats_an_operand(pattern));
            text += expression(named, random_.percent(70) ? depth : 0);
            at = end;
            continue;
        }
        const std::string_view hole = pattern.substr(at++, 2);
        const auto [entry, is_new] = filled.try_emplace(hole);
        if (is_new && sigil == '$') {
            // An operand that appears twice must have the same value both times, so nothing may change it.
            const Override effects(side_effects_, side_effects_ && !repeats_an_operand(pattern));
            entry->second = operand(hole[1], type, other_width, random_.percent(70) ? depth : 0);
        } else if (is_new && sigil == '#') {
            entry->second = hole[1] == 'k' || hole[1] == 'l' ? literal(type) : integer_literal(type, hole[1]);
        } else if (is_new) {
            entry->second = type_name(hole[1], type);
        }
        text += entry->second;
    }
    return text;
}

/// What the hole `$name` stands for.
std::string Generator::operand(char hole, const Type* type, std::uint32_t other_width, Depth depth) {
    const auto name = static_cast<char>(std::tolower(hole));
    const std::uint32_t width = name == hole ? type->width : 1;
    switch (name) {
    case 'i':
    case 'j': return expression(types_.numeric(Base::Int, width), depth);
    case 'u':
    case 'v': return expression(types_.numeric(Base::Uint, width), depth);
    case 'f':
    case 'g': return expression(types_.numeric(Base::Float, width), depth);
    case 'p':
    case 'q': return expression(types_.numeric(Base::Bool, width), depth);
    case 'w':
    case 'x': return expand(kWideFloat, types_.numeric(Base::Float, width, std::max(type->bits, 32U)), depth);
    case 'o': return expression(types_.resized(sized_number(true), width), depth);
    case 'h': return expression(types_.numeric(Base::Float, width, 16U << random_.below(3)), depth);
    case 'y':
    case 'z': return expression(types_.resized(type, other_width), depth);
    case 'm':
    case 'n': return expression(types_.matrix(width, width), depth);
    default: return expression(name == hole ? type : types_.resized(type), depth);
    }
}

}  // namespace whittle::random
