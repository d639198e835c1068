#include "passes/rules/rule.hpp"
#include "spirv/grammar.hpp"
#include "support/decimal.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <cctype>

namespace whittle::passes {
namespace {

struct RuleFile {
    RuleSet set;
    std::string_view text;
};

constexpr RuleFile kRuleFiles[] = {
#include "passes/rules.gen.inc"
};

constexpr std::string_view kHelpers[] = {"umax", "may", "must", "job",  "loaded", "power", "ule",
                                         "ult",  "sle", "slt",  "high", "shigh",  "ratio"};

class Parser {
public:
    Parser(std::string_view line, RuleSet set) : rest_(line) {
        rule_.text = line;
        rule_.set = set;
    }

    Rule parse() {
        rule_.pattern = term(token(), true);
        std::string_view next = token();
        for (; next == "let" && rule_.is_for_words(); next = token()) {
            const Term name = term(token(), true);
            rule_.bindings.emplace_back(name.slot, term(token(), false));
        }
        if (rule_.pattern.kind != Term::Kind::Operation || next != "=>")
            fail("expected '(operation ...) =>'");
        rule_.replacement = term(token(), false);
        for (std::string_view word = token(); !word.empty(); word = token()) {
            if (word != "if") fail("expected 'if'");
            rule_.conditions.push_back(term(token(), false));
            if (!rule_.conditions.back().is_fixed) fail("a condition depends on what is not constant");
        }
        return std::move(rule_);
    }

private:
    [[noreturn]] void fail(const std::string& cause) const {
        throw Error("rule '" + std::string(rule_.text) + "': " + cause);
    }

    std::string_view token() {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \r"), rest_.size()));
        const std::string_view word = rest_.substr(0, std::max<std::size_t>(rest_.find_first_of("() \r"), 1));
        rest_.remove_prefix(word.size());
        return word;
    }

    Term operation(bool is_pattern) {
        Term result;
        const std::string_view name = token();
        const auto* const helper = std::ranges::find(kHelpers, name);
        if (helper != std::end(kHelpers) && !is_pattern && rule_.is_for_words()) {
            result.kind = Term::Kind::Helper;
            result.helper = static_cast<Term::Helper>(helper - kHelpers);
        } else {
            result.op = name.empty() ? ir::Op::Unknown : spirv::op_from_name(name);
            if (!ir::traits(result.op).is_lanewise)
                fail("'" + std::string(name) + "' is not a lanewise operation");
        }
        if (is_pattern && ir::traits(result.op).is_commutative) result.slot = rule_.commutative_terms++;
        for (std::string_view word = token(); word != ")"; word = token())
            result.args.push_back(term(word, is_pattern));
        const bool is_helper = result.kind == Term::Kind::Helper;
        if (result.args.size() != (!is_helper                          ? spirv::info(result.op).operand_count
                                   : result.helper < Term::Helper::Ule ? 1
                                                                       : 2))
            fail(std::string(name) + " has the wrong number of operands");
        result.is_fixed = (is_helper && result.helper < Term::Helper::High) ||
                          std::ranges::all_of(result.args, &Term::is_fixed);
        return result;
    }

    Term term(std::string_view word, bool is_pattern) {
        if (word.empty()) fail("it ends too early");
        if (word == "(") return operation(is_pattern);
        Term result;
        if (word == "width" || word == "min") {
            result.kind = word == "width" ? Term::Kind::Width : Term::Kind::Least;
        } else if (word == "true" || word == "false") {
            result.kind = Term::Kind::Truth;
            result.number = word == "true" ? 1 : 0;
        } else if (const std::optional<double> number = parse_decimal<double>(word)) {
            result.number = *number;
            result.kind = word.find('.') != std::string_view::npos ? Term::Kind::Real : Term::Kind::Integer;
        } else {
            result.kind = word[0] == '#' ? Term::Kind::Constant : Term::Kind::Value;
            result.is_fixed = word[0] == '#';
            result.slot =
                static_cast<std::uint8_t>(std::find(names_.begin(), names_.end(), word) - names_.begin());
            if (result.slot == names_.size()) {
                if (!is_pattern) fail("'" + std::string(word) + "' is not in the pattern");
                if (names_.size() == Rule::kMaxNames) fail("it has too many names");
                names_.push_back(word);
            }
        }
        return result;
    }

    std::string_view rest_;
    Rule rule_;
    std::vector<std::string_view> names_;
};

}  // namespace

std::vector<Rule> parse_rules(std::string_view text, RuleSet set) {
    std::vector<Rule> rules;
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        if (line.find_first_not_of(" \r") == std::string_view::npos || line.starts_with(';')) continue;
        rules.push_back(Parser(line, set).parse());
    }
    return rules;
}

const std::vector<Rule>& all_rules() {
    static const std::vector<Rule> rules = [] {
        std::vector<Rule> all;
        for (const RuleFile& file : kRuleFiles) {
            for (Rule& rule : parse_rules(file.text, file.set)) all.push_back(std::move(rule));
        }
        return all;
    }();
    return rules;
}

}  // namespace whittle::passes
