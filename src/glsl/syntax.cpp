#include "glsl/syntax.hpp"

#include "support/text.hpp"

#include <algorithm>
#include <map>

namespace whittle::glsl {
namespace {

constexpr std::size_t kMaxStatementDepth = 4000;

/// Any other word before a type and a name is taken for a qualifier too.
bool is_qualifier(const std::string& word) {
    static const std::set<std::string_view> words = {
        "const",         "in",        "out",      "inout",     "uniform",       "buffer",   "shared",
        "attribute",     "varying",   "centroid", "sample",    "patch",         "flat",     "smooth",
        "noperspective", "invariant", "precise",  "highp",     "mediump",       "lowp",     "coherent",
        "volatile",      "restrict",  "readonly", "writeonly", "nonuniformEXT", "precision"};
    static const std::set<std::string_view> of_extensions = {
        "devicecoherent",   "queuefamilycoherent", "workgroupcoherent",
        "subgroupcoherent", "shadercallcoherent",  "nonprivate",
        "nontemporal",      "spirv_by_reference",  "spirv_literal"};
    return words.contains(word) || of_extensions.contains(word);
}

/// The types with arguments in `<>`, for where that could be a comparison too.
bool takes_arguments(const std::string& word) {
    static const std::set<std::string_view> words = {"coopmat",      "fcoopmatNV", "icoopmatNV",
                                                     "ucoopmatNV",   "coopvecNV",  "tensorLayoutNV",
                                                     "tensorViewNV", "tensorARM"};
    return words.contains(word);
}

/// A type or a name, with the array lengths after it.
struct Term {
    Range range;
    std::vector<Range> lengths;
};

/// A declaration up to its first name, or the start of what turns out to be an expression.
struct Head {
    std::vector<std::size_t> qualifiers;
    std::vector<std::size_t> layouts;
    std::vector<std::size_t> subroutines;
    std::vector<Term> terms;
    std::size_t end = 0;
};

class Parser {
public:
    explicit Parser(Unit& unit)
        : unit_(unit), tokens_(unit.tokens), enabled_(tokens_.has(400, "GL_ARB_shader_subroutine")) {}

    void run() {
        for (std::size_t at = 0; at < tokens_.size();) at = external_declaration(at);
        for (std::size_t at = 0; enabled_ && at < tokens_.size(); ++at) {
            if (tokens_.is(at, "subroutine") && !tokens_[at].hidden)
                tokens_.fail(at, "only a global type, function or uniform can have this keyword");
        }
    }

private:
    std::size_t find(std::string_view text, std::size_t at, std::size_t end) const {
        while (at < end && !tokens_.is(at, text)) at = tokens_.after(at);
        return std::min(at, end);
    }

    std::size_t skip_attributes(std::size_t at) const {
        while (tokens_.is(at, "[") && tokens_.is(at + 1, "[")) at = tokens_.after(at);
        return at;
    }

    std::size_t skip_type_arguments(std::size_t at) const {
        for (std::size_t open = 0; at < tokens_.size() && !tokens_.is(at, ";"); at = tokens_.after(at)) {
            if (tokens_.is(at, "<")) ++open;
            if (tokens_.is(at, ">") && --open == 0) return at + 1;
        }
        return at;
    }

    Term term(std::size_t& at) const {
        Term result{{at, at + 1}, {}};
        if (tokens_.is(at, "struct")) {
            at = tokens_.after(at + (tokens_[at + 1].is_word() ? 2 : 1));
        } else if (tokens_.is(at + 1, "<") && (depth_ == 0 || takes_arguments(unit_.text(at)))) {
            at = skip_type_arguments(at + 1);
        } else if (tokens_.is(at, "spirv_type") && tokens_.is(at + 1, "(")) {
            at = tokens_.after(at + 1);
        } else {
            ++at;
        }
        result.range.end = at;
        for (; tokens_.is(at, "["); at = tokens_.after(at)) result.lengths.push_back(tokens_.inside(at));
        return result;
    }

    Head head(std::size_t at) const {
        Head result;
        for (at = skip_attributes(at); tokens_[at].is_word();) {
            const std::string& word = unit_.text(at);
            const bool has_list = tokens_.is(at + 1, "(");
            const bool is_keyword = word == "subroutine" && (enabled_ || result.terms.empty());
            const bool is_layout = word == "layout" || (word.starts_with("spirv_") && word != "spirv_type");
            if (is_keyword || (has_list && is_layout)) {
                (is_keyword ? result.subroutines : result.layouts).push_back(at);
                at = has_list ? tokens_.after(at + 1) : at + 1;
            } else if (is_qualifier(word) && tokens_[at + 1].is_word()) {
                result.qualifiers.push_back(at++);
            } else {
                result.terms.push_back(term(at));
            }
        }
        result.end = at;
        return result;
    }

    /// With `named`, the head's last term is a name.
    static Slot slot(const Head& from, bool named) {
        const std::size_t type = from.terms.size() - (named ? 2 : 1);
        Slot result{from.qualifiers, from.terms[type].range, {}};
        for (std::size_t i = 0; i < type; ++i) result.qualifiers.push_back(from.terms[i].range.begin);
        if (named) result.lengths = from.terms.back().lengths;
        result.lengths.insert(result.lengths.end(), from.terms[type].lengths.begin(),
                              from.terms[type].lengths.end());
        return result;
    }

    /// The uses in array lengths and layouts. The members of a struct or a block hide no name.
    void nested_expressions(Range range) {
        for (std::size_t at = range.begin; at < range.end; at = tokens_.after(at)) {
            if (tokens_.is(at, "{")) nested_expressions(tokens_.inside(at));
            if (tokens_.is(at, "[")) expression(tokens_.inside(at));
            if (!tokens_.is(at, "layout") || !tokens_.is(at + 1, "(")) continue;
            for (const Range item : tokens_.split(tokens_.inside(at + 1)))
                expression({item.begin + 1, item.end});
        }
    }

    std::size_t external_declaration(std::size_t at) {
        const Head start = head(at);
        if (!start.subroutines.empty()) {
            if (!enabled_) {
                tokens_.fail(start.subroutines[0],
                             "needs desktop GLSL 4.00, or #extension GL_ARB_shader_subroutine");
            }
            if (start.subroutines.size() > 1) tokens_.fail(start.subroutines[1], "is given twice");
        }
        nested_expressions({at, start.end});
        if (start.terms.size() >= 2 && tokens_.is(start.end, "(")) return function(start);
        const std::size_t end = find(";", start.end, tokens_.size());
        if (!start.subroutines.empty()) {
            subroutine_uniforms(start, {at, end});
        } else if (!start.terms.empty()) {
            const std::size_t first = unit_.globals.size();
            declarators(start, end, true);
            if (is_uniform(start) && !tokens_.is(start.end, "{")) loose_uniforms(start, end);
            const bool is_bound = layout_value(start, "binding", false).has_value();
            for (std::size_t i = first; is_bound && i < unit_.globals.size(); ++i)
                unit_.with_bindings.insert(unit_.text(unit_.globals[i]));
        }
        return end + 1;
    }

    /// With `only`, the declaration is a subroutine's, and no other layout qualifier may be there.
    std::optional<Range> layout_value(const Head& start, const std::string& key, bool only) {
        std::optional<Range> value;
        for (const std::size_t layout : start.layouts) {
            for (const Range item : tokens_.split(tokens_.inside(layout + 1))) {
                if (lower_case(unit_.text(item.begin)) != key) {
                    if (only)
                        tokens_.fail(item.begin, "this subroutine declaration cannot have it in its layout");
                    continue;
                }
                if (!tokens_.is(item.begin + 1, "=") || item.end <= item.begin + 2)
                    tokens_.fail(item.begin, "needs a value");
                if (only && !tokens_.has(430, "GL_ARB_explicit_uniform_location"))
                    tokens_.fail(item.begin,
                                 "needs GLSL 4.30, or #extension GL_ARB_explicit_uniform_location");
                value = Range{item.begin + 2, item.end};
            }
            if (only) tokens_.hide({layout, tokens_.after(layout + 1)});
        }
        return value;
    }

    std::size_t type_named(std::size_t at) const {
        const auto found = types_.find(unit_.text(at));
        if (found == types_.end()) tokens_.fail(at, "is not a subroutine type");
        return found->second;
    }

    void subroutine_uniforms(const Head& start, Range whole) {
        const std::size_t keyword = start.subroutines[0];
        if (tokens_.is(keyword + 1, "(") || start.terms.size() != 2 || !is_uniform(start)) {
            tokens_.fail(keyword, "must declare a type, a function, or a uniform of a subroutine type");
        }
        if (start.qualifiers.size() > 1)
            tokens_.fail(start.qualifiers[tokens_.is(start.qualifiers[0], "uniform") ? 1 : 0],
                         "cannot qualify a subroutine uniform");
        if (!tokens_.is(whole.end, ";")) tokens_.fail(whole.end - 1, "syntax error, expected ';' after it");
        const Term& type = start.terms[0];
        const std::optional<Range> location = layout_value(start, "location", true);
        for (const Range part : tokens_.split({start.terms[1].range.begin, whole.end})) {
            std::size_t at = part.begin;
            if (!tokens_[at].is_word()) tokens_.fail(at, "syntax error, expected a name");
            std::vector<Range> lengths = term(at).lengths;
            if (at != part.end) {
                tokens_.fail(at, tokens_.is(at, "=") ? "a subroutine uniform cannot have an initializer"
                                                     : "syntax error, expected ',' or ';'");
            }
            if (part.begin >= start.end) nested_expressions(part);
            lengths.insert(lengths.end(), type.lengths.begin(), type.lengths.end());
            if (std::any_of(lengths.begin(), lengths.end(), [](Range length) { return length.empty(); }))
                tokens_.fail(part.begin, "an array of subroutine uniforms needs an explicit size");
            if (lengths.size() > 1 && !tokens_.has(430, "GL_ARB_arrays_of_arrays"))
                tokens_.fail(part.begin, "needs GLSL 4.30, or #extension GL_ARB_arrays_of_arrays");
            if (!uniforms_.emplace(unit_.text(part.begin), unit_.uniforms.size()).second)
                tokens_.fail(part.begin, "redefinition");
            unit_.uniforms.push_back(
                {part.begin, type_named(type.range.begin), lengths, location, whole.end});
        }
        tokens_.hide(whole);
    }

    std::size_t function(const Head& start) {
        FunctionSyntax result;
        result.name = start.terms.back().range.begin;
        result.result = slot(start, true);
        const Range list = tokens_.inside(start.end);
        for (std::size_t at = list.begin; at < list.end;) {
            // A type may have commas of its own.
            const Head parameter = head(at);
            const Range part{at, find(",", parameter.end, list.end)};
            at = part.end + 1;
            if (parameter.terms.empty() || (tokens_.is(part.begin, "void") && part.end == part.begin + 1))
                continue;
            nested_expressions(part);
            result.parameters.push_back(slot(parameter, parameter.terms.size() > 1));
            if (parameter.terms.size() > 1) declare(parameter.terms.back().range.begin, false);
        }
        const std::size_t next = skip_attributes(tokens_.after(start.end));
        result.defined = tokens_.is(next, "{");
        const bool is_type = !start.subroutines.empty() && subroutine_qualifier(start, result);
        calls_.clear();
        if (result.defined) statement(next, tokens_.size());
        result.calls = calls_;
        hiding_.clear();
        if (!is_type) unit_.functions.push_back(std::move(result));
        return tokens_.after(next);
    }

    /// Says whether the function declares a subroutine type.
    bool subroutine_qualifier(const Head& start, FunctionSyntax& function) {
        const std::size_t keyword = start.subroutines[0];
        if (!tokens_.is(keyword + 1, "(")) {
            if (function.defined) tokens_.fail(function.name, "a subroutine type cannot have a body");
            layout_value(start, "", true);
            tokens_.hide({keyword, keyword + 1});
            if (!types_.emplace(unit_.text(function.name), unit_.types.size()).second)
                tokens_.fail(function.name, "redefinition");
            unit_.types.push_back(function);
            return true;
        }
        if (!function.defined) tokens_.fail(function.name, "a prototype cannot have subroutine(...)");
        for (const Range part : tokens_.split(tokens_.inside(keyword + 1))) {
            type_named(part.begin);
            if (part.end != part.begin + 1) tokens_.fail(part.begin + 1, "syntax error, expected ',' or ')'");
            function.types.push_back(part.begin);
        }
        if (function.types.empty()) tokens_.fail(keyword, "the list of types is empty");
        function.index = layout_value(start, "index", true);
        tokens_.hide({keyword, tokens_.after(keyword + 1)});
        return false;
    }

    void declare(std::size_t name, bool global) {
        if (!tokens_[name].is_word()) return;
        if (global) {
            unit_.globals.push_back(name);
        } else if (uniforms_.contains(unit_.text(name)) || types_.contains(unit_.text(name))) {
            hiding_.push_back(unit_.text(name));
        }
    }

    /// A name is in scope from the end of its initializer.
    void declarators(const Head& start, std::size_t end, bool global) {
        for (const Term& each : start.terms) {
            if (tokens_.is(each.range.begin, "struct")) declare(each.range.begin + 1, global);
        }
        std::size_t at = start.terms.size() > 1 ? start.terms.back().range.begin : start.end;
        if (tokens_.is(start.end, "{")) {
            declare(start.terms.back().range.begin, global);
            at = tokens_.after(start.end);
            nested_expressions({start.end, at});
        }
        for (const Range part : tokens_.split({std::min(at, end), end})) {
            expression({std::max(part.begin + 1, start.end), part.end});
            declare(part.begin, global);
        }
    }

    bool is_uniform(const Head& start) const {
        return std::any_of(start.qualifiers.begin(), start.qualifiers.end(),
                           [&](std::size_t at) { return tokens_.is(at, "uniform"); });
    }

    void loose_uniforms(const Head& start, std::size_t end) {
        const bool is_named = start.terms.size() > 1;
        LooseUniform common{{},
                            slot(start, is_named),
                            {},
                            layout_value(start, "location", false),
                            layout_value(start, "binding", false),
                            layout_value(start, "offset", false),
                            end};
        if (!is_named) return unit_.loose_uniforms.push_back(common);
        common.slot.lengths = start.terms[start.terms.size() - 2].lengths;
        for (const Range part : tokens_.split({std::min(start.terms.back().range.begin, end), end})) {
            LooseUniform& uniform = unit_.loose_uniforms.emplace_back(common);
            std::size_t at = part.begin;
            uniform.name = at;
            const std::vector<Range> outer = term(at).lengths;
            uniform.slot.lengths.insert(uniform.slot.lengths.begin(), outer.begin(), outer.end());
            if (at < part.end && tokens_.is(at, "=")) uniform.value = Range{at + 1, part.end};
        }
    }

    /// A declaration or an expression.
    void simple_statement(Range range) {
        const Head start = head(range.begin);
        if (start.terms.size() < 2 && !tokens_.is(range.begin, "struct")) return expression(range);
        nested_expressions({range.begin, start.end});
        declarators(start, range.end, false);
    }

    std::size_t scoped_statement(std::size_t at, std::size_t end) {
        const std::size_t outer = hiding_.size();
        at = statement(at, end);
        hiding_.resize(outer);
        return at;
    }

    std::size_t statement(std::size_t at, std::size_t end) {
        if (at >= end) return end;
        if (++depth_ > kMaxStatementDepth) tokens_.fail(at, "statements are nested too deeply");
        at = skip_attributes(at);
        const std::string& word = unit_.text(at);
        const std::size_t outer = hiding_.size();
        if (word == "{") {
            const Range body = tokens_.inside(at);
            for (at = body.begin; at < body.end;) at = statement(at, body.end);
            at = body.end + 1;
            hiding_.resize(outer);
        } else if ((word == "if" || word == "for" || word == "while" || word == "switch") &&
                   tokens_.is(at + 1, "(")) {
            const Range header = tokens_.inside(at + 1);
            for (at = header.begin; at < header.end;) at = statement(at, header.end);
            at = scoped_statement(header.end + 1, end);
            if (word == "if" && tokens_.is(at, "else")) at = statement(at + 1, end);
            hiding_.resize(outer);
        } else if (word == "do") {
            at = scoped_statement(scoped_statement(at + 1, end), end);
        } else {
            const bool is_label = word == "case" || word == "default";
            const std::size_t last = find(is_label ? ":" : ";", at, end);
            if (is_label || word == "return") {
                expression({at + 1, last});
            } else {
                simple_statement({at, last});
            }
            at = last + 1;
        }
        --depth_;
        return at;
    }

    void expression(Range range) {
        for (std::size_t at = range.begin; at < range.end; ++at) {
            if (!tokens_[at].is_word() || tokens_.is(at - 1, ".")) continue;
            const std::string& name = unit_.text(at);
            if (std::find(hiding_.begin(), hiding_.end(), name) != hiding_.end()) continue;
            if (const auto uniform = uniforms_.find(name); uniform != uniforms_.end()) {
                at = use(at, uniform->second) - 1;
            } else if (types_.contains(name)) {
                tokens_.fail(at,
                             "a subroutine type cannot be called or used as a value: use a uniform of it");
            } else if (tokens_.is(at + 1, "(")) {
                calls_.push_back(at);
            }
        }
    }

    /// Returns the token after the name and its indices.
    std::size_t use(std::size_t name, std::size_t uniform) {
        Use result{name, uniform, {}, false};
        std::size_t at = name + 1;
        for (; tokens_.is(at, "["); at = tokens_.after(at)) {
            if (tokens_.inside(at).empty()) tokens_.fail(at, "syntax error, expected an index");
            expression(tokens_.inside(at));
            result.indices.push_back(at);
        }
        const std::size_t rank = unit_.uniforms[uniform].lengths.size();
        result.is_call = tokens_.is(at, "(");
        if (result.indices.size() > rank)
            tokens_.fail(name, rank == 0 ? "is not an array" : "has too many indices");
        if (result.is_call) {
            if (result.indices.size() < rank)
                tokens_.fail(name, "an array cannot be called: call an element");
            calls_.push_back(name);
        } else if (!tokens_.is(at, ".") || !tokens_.is(at + 1, "length") || result.indices.size() == rank) {
            tokens_.fail(name, "a subroutine uniform can only be called, not used as a value");
        }
        unit_.uses.push_back(std::move(result));
        return at;
    }

    Unit& unit_;
    TokenList& tokens_;
    const bool enabled_;
    std::map<std::string, std::size_t> types_;
    std::map<std::string, std::size_t> uniforms_;
    std::vector<std::string> hiding_;  ///< the local names in scope that hide one of those
    std::vector<std::size_t> calls_;
    std::size_t depth_ = 0;
};

}  // namespace

void parse(Unit& unit) { Parser(unit).run(); }

}  // namespace whittle::glsl
