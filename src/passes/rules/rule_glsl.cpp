// Spells a rule as GLSL, for --explain.
//
//   (UMod x #a) => (BitwiseAnd x (ISub #a 1))      is      x % A => x & (A - 1)
#include "passes/rules/rule.hpp"
#include "spirv/grammar.hpp"

#include <charconv>
#include <map>

namespace whittle::passes {
namespace {

/// By the end of an operation's name; the first that fits counts. Any other is a function of its own name.
constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {
    {"Add", "+"},
    {"Sub", "-"},
    {"Negate", "-"},
    {"Mul", "*"},
    {"TimesScalar", "*"},
    {"Div", "/"},
    {"FMod", "mod"},
    {"Mod", "%"},
    {"Rem", "%"},
    {"LogicalAnd", "&&"},
    {"LogicalOr", "||"},
    {"LogicalNot", "!"},
    {"BitwiseAnd", "&"},
    {"BitwiseOr", "|"},
    {"BitwiseXor", "^"},
    {"Not", "~"},
    {"LeftLogical", "<<"},
    {"RightLogical", ">>"},
    {"RightArithmetic", ">>"},
    {"LessThanEqual", "<="},
    {"GreaterThanEqual", ">="},
    {"LessThan", "<"},
    {"GreaterThan", ">"},
    {"NotEqual", "!="},
    {"Equal", "=="},
    {"Min", "min"},
    {"Max", "max"},
    {"Clamp", "clamp"},
    {"Abs", "abs"},
    {"Mix", "mix"},
    {"Sign", "sign"},
    {"Extract", "bitfieldExtract"},
    {"Insert", "bitfieldInsert"},
    {"Lsb", "findLSB"},
    {"Msb", "findMSB"},
    {"InverseSqrt", "inversesqrt"},
};

std::string spelling_of(ir::Op op) {
    std::string_view name = spirv::info(op).name;
    for (const auto& [end, spelling] : kSpellings) {
        if (name.ends_with(end)) return std::string(spelling);
    }
    std::string function(name.substr(name.starts_with("Glsl") ? 4 : 0));
    function[0] = static_cast<char>(function[0] - 'A' + 'a');
    return function;
}

/// A rule for words may turn a signed operation into an unsigned one, which GLSL tells apart by type alone.
bool is_signed(ir::Op op) {
    using enum ir::Op;
    return std::ranges::count(std::array{ShiftRightArithmetic, SDiv, SMod, SRem, BitFieldSExtract, SLessThan,
                                         SLessThanEqual, SGreaterThan, SGreaterThanEqual},
                              op) != 0;
}

class GlslWriter {
public:
    std::string spell(const Term& term, bool is_operand) {
        switch (term.kind) {
        case Term::Kind::Value:
        case Term::Kind::Constant: return name_of(term);
        case Term::Kind::Truth: return term.number != 0 ? "true" : "false";
        case Term::Kind::Width: return "WIDTH";
        case Term::Kind::Least: return "SIGN_BIT";
        case Term::Kind::Integer:
        case Term::Kind::Real: {
            std::array<char, 32> digits{};
            const std::string text(
                digits.data(),
                std::to_chars(digits.begin(), digits.end(), term.number, std::chars_format::fixed).ptr);
            return term.kind == Term::Kind::Real && text.find('.') == std::string::npos ? text + ".0" : text;
        }
        case Term::Kind::Helper: return call("mulHigh", term);
        default: break;
        }
        const std::string name = spelling_of(term.op);
        if (term.op != ir::Op::Select && name[0] >= 'a' && name[0] <= 'z') return call(name, term);
        std::string text = operand(term, 0);
        if (term.args.size() == 1) return name + (text[0] == '-' ? '(' + text + ')' : text);
        text += (term.op == ir::Op::Select ? " ? " : ' ' + name + ' ') + operand(term, 1);
        if (term.op == ir::Op::Select) text += " : " + operand(term, 2);
        return is_operand ? '(' + text + ')' : text;
    }

private:
    std::string operand(const Term& term, std::size_t index) {
        const bool casts = index == 0 && is_signed(term.op);
        const std::string text = spell(term.args[index], !casts);
        return casts ? "int(" + text + ')' : text;
    }

    std::string call(const std::string& function, const Term& term) {
        std::string text = function + '(';
        for (std::size_t i = 0; i < term.args.size(); ++i)
            text +=
                (i == 0 ? "" : ", ") + (is_signed(term.op) ? operand(term, i) : spell(term.args[i], false));
        return text + ')';
    }

    /// Values are x, y, z and so on, and constants A, B and C, in the order in which they appear.
    std::string name_of(const Term& term) {
        const bool is_constant = term.kind == Term::Kind::Constant;
        std::string& name = names_[term.slot];
        if (name.empty()) name = is_constant ? "ABCDEF"[constants_++] : "xyzwuv"[values_++];
        return name;
    }

    std::map<std::uint8_t, std::string> names_;
    std::size_t values_ = 0;
    std::size_t constants_ = 0;
};

}  // namespace

std::string as_glsl(const Rule& rule) {
    GlslWriter writer;
    const std::string pattern = writer.spell(rule.pattern, false);
    return pattern + " => " + writer.spell(rule.replacement, false) +
           (rule.is_for_words() && !rule.conditions.empty() ? ", given what is known here" : "");
}

}  // namespace whittle::passes
