#include "glsl/precise.hpp"

#include "spirv/editor.hpp"
#include "spirv/precise.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace whittle::glsl {
namespace {

using spirv::Op;
using Word = std::string_view;

constexpr std::size_t kNowhere = std::string_view::npos;

struct Variable {
    Word name;
    Word type;
    bool is_precise = false;
    bool is_const = false;
    bool is_array = false;
    std::size_t first_use = kNowhere;  ///< glslang makes a function's variables in this order
};

/// A definition or a prototype.
struct Routine {
    Variable result;
    std::deque<Variable> parameters{};
    std::deque<Variable> locals{};
    std::map<Word, std::size_t> global_uses{};  ///< the first of each precise global
};

/// What the tokens of a shader declare, each in its scope. glslang has accepted them.
class Scopes {
public:
    explicit Scopes(std::span<const Word> tokens) : tokens_(tokens), ends_(tokens.size()) {
        std::vector<std::size_t> open;
        for (std::size_t at = 0; at < tokens.size(); ++at) {
            ends_[at] = at;
            if (is(at, "(") || is(at, "[") || is(at, "{")) open.push_back(at);
            if (!open.empty() && closes(at)) {
                ends_[open.back()] = at;
                open.pop_back();
            }
        }
        for (std::size_t at = 0; at < tokens.size();) at = simple_statement(at);
    }

    std::set<Word> globals;                   ///< that are precise
    std::set<std::pair<Word, Word>> members;  ///< likewise, after the name of their struct or block
    std::set<Word> initialized;               ///< the globals among those that have a value
    std::set<Word> structs;
    std::multimap<Word, Routine> routines;

private:
    /// A declaration up to its first name, or the start of an expression.
    struct Head {
        Variable first{};
        std::size_t name = kNowhere;
        std::size_t words = 0;
        std::size_t end = 0;
    };

    Word text(std::size_t at) const { return at < tokens_.size() ? tokens_[at] : Word(); }
    bool is(std::size_t at, Word token) const { return text(at) == token; }
    bool closes(std::size_t at) const { return is(at, ")") || is(at, "]") || is(at, "}"); }
    std::size_t after(std::size_t at) const { return at < ends_.size() ? ends_[at] + 1 : at + 1; }

    /// The next `mark`, or else the end of the statement or of the brackets around it.
    std::size_t find(Word mark, std::size_t at) const {
        while (at < tokens_.size() && !is(at, mark) && !is(at, ";") && !closes(at)) at = after(at);
        return at;
    }

    /// The token after the `<...>` of a type. For anything else, `open`.
    std::size_t after_type_arguments(std::size_t open) const {
        if (!is(open, "<") || visible(text(open - 1)) != nullptr) return open;
        std::size_t at = open + 1;
        while (is_identifier_character(text(at).empty() ? ' ' : text(at)[0]) || is(at, ",") || is(at, "("))
            at = after(at);
        return is(at, ">") ? at + 1 : open;
    }

    Head head(std::size_t at) {
        Head result;
        Variable& first = result.first;
        bool is_struct = false;
        while (is(at, "[") || (!text(at).empty() && is_identifier(text(at)))) {
            const Word word = text(at);
            first.is_array |= word == "[";
            first.is_const |= word == "const";
            first.is_precise |= word == "precise";
            is_struct |= word == "struct";
            if (is(at + 1, "(") && (word == "layout" || word == "subroutine" || word.starts_with("spirv_"))) {
                result.words += word == "spirv_type" ? 1 : 0;
                at = after(at + 1);
            } else if (word == "[" || word == "precise" || word == "invariant") {
                at = after(at);
            } else {
                const bool has_members = is(at + 1, "{");
                if (has_members && is_struct) structs.insert(word);
                if (has_members) member_list(word, at + 1, first.is_precise && !is_struct);
                ++result.words;
                first.type = std::exchange(first.name, word);
                result.name = has_members ? kNowhere : at;
                at = has_members ? after(at + 1) : after_type_arguments(at + 1);
            }
        }
        result.end = at;
        return result;
    }

    void member_list(Word owner, std::size_t open, bool are_precise) {
        for (std::size_t at = open + 1; at < ends_[open]; ++at) {
            const Head start = head(at);
            for (at = std::min(start.name, start.end);; ++at) {
                if (are_precise || start.first.is_precise) members.emplace(owner, text(at));
                at = find(",", at);
                if (!is(at, ",")) break;
            }
        }
    }

    Variable* visible(Word name) const {
        const auto found = visible_.find(name);
        return found != visible_.end() && !found->second.empty() ? found->second.back() : nullptr;
    }

    void show(Variable& variable) {
        visible_[variable.name].push_back(&variable);
        shown_.push_back(variable.name);
    }

    void leave_scope(std::size_t outer) {
        for (; shown_.size() > outer; shown_.pop_back()) visible_[shown_.back()].pop_back();
    }

    /// With `when`, the code is made at that later place.
    void note_uses(std::size_t begin, std::size_t end, std::size_t when = 0) {
        for (std::size_t at = begin; at < end; ++at) {
            if (is(at - 1, ".") || (is(at + 1, ".") && is(at + 2, "length"))) continue;
            if (Variable* const variable = visible(text(at))) {
                variable->first_use = std::min(variable->first_use, std::max(at, when));
            } else if (routine_ != nullptr && globals.contains(text(at))) {
                routine_->global_uses.emplace(text(at), std::max(at, when));
            }
        }
    }

    std::size_t routine(const Head& start) {
        Routine& routine = routines.emplace(start.first.name, Routine{start.first})->second;
        const std::size_t outer = shown_.size();
        for (std::size_t at = start.end + 1; at < ends_[start.end]; ++at) {
            const Head parameter = head(at);
            if (!is(at, "void")) show(routine.parameters.emplace_back(parameter.first));
            at = find(",", parameter.end);
        }
        std::size_t at = after(start.end);
        while (is(at, "[")) at = after(at);
        Routine* const around = std::exchange(routine_, &routine);
        at = statement(at);
        routine_ = around;
        leave_scope(outer);
        return at;
    }

    /// A declaration or an expression. It and `statement` return the token after it.
    std::size_t simple_statement(std::size_t begin) {
        const Head start = head(begin);
        if (start.words >= 2 && start.name != kNowhere && is(start.end, "(")) return routine(start);
        if (start.name == kNowhere || (start.words < 2 && !start.first.is_precise)) {
            const std::size_t end = find(";", start.end);
            if (start.words < 2) note_uses(begin, end);
            return end + 1;
        }
        for (std::size_t at = start.name;;) {
            std::size_t value = at + 1;
            while (is(value, "[")) value = after(value);
            std::size_t end = value;
            while (end < tokens_.size() && !is(end, ",") && !is(end, ";") && !closes(end))
                end = std::max(after(end), after_type_arguments(end));
            note_uses(value, end);
            declare(at, start, is(value, "="));
            if (!is(end, ",")) return end + 1;
            at = end + 1;
        }
    }

    /// A name is in scope from the end of its initializer.
    void declare(std::size_t name, const Head& start, bool has_value) {
        const bool is_new = start.words >= 2;  // or it is `precise x;`
        if (is_new && routine_ != nullptr) {
            Variable& local = routine_->locals.emplace_back(start.first);
            local.name = text(name);
            if (has_value) local.first_use = name;
            show(local);
        } else if (Variable* const known = visible(text(name))) {
            known->is_precise = true;
        } else if (start.first.is_precise) {
            globals.insert(text(name));
            if (has_value) initialized.insert(text(name));
        }
    }

    std::size_t statement(std::size_t at) {
        for (;;) {
            while (is(at, "[")) at = after(at);
            if (!is(at, "if")) break;
            note_uses(at + 1, after(at + 1));
            at = scoped_statement(after(at + 1));
            if (!is(at, "else")) return at;
            ++at;
        }
        const std::size_t outer = shown_.size();
        if (is(at, "{")) {
            const std::size_t end = ends_[at];
            for (++at; at < end;) at = statement(at);
            at = end + 1;
        } else if (is(at, "for") || is(at, "while") || is(at, "switch")) {
            const std::size_t body = after(at + 1);
            std::size_t step = simple_statement(at + 2);
            if (is(at, "for")) step = simple_statement(step);
            at = scoped_statement(body);
            note_uses(step, body, at - 1);
        } else if (is(at, "do")) {
            at = statement(scoped_statement(at + 1));
        } else if (is(at, "case") || is(at, "default") || is(at, "return")) {
            const std::size_t end = find(is(at, "return") ? ";" : ":", at);
            note_uses(at, end);
            at = end + 1;
        } else {
            return simple_statement(at);
        }
        leave_scope(outer);
        return at;
    }

    std::size_t scoped_statement(std::size_t at) {
        const std::size_t outer = shown_.size();
        at = statement(at);
        leave_scope(outer);
        return at;
    }

    std::span<const Word> tokens_;
    std::vector<std::size_t> ends_;  ///< of the group that each token opens, or the token itself
    Routine* routine_ = nullptr;
    std::unordered_map<Word, std::vector<Variable*>> visible_;  ///< the innermost is the last
    std::vector<Word> shown_;
};

/// How glslang spells a common type in the name of a function. Empty for any other.
std::string mangled(Word type) {
    for (const Word scalar : {"float", "double", "int", "uint", "bool"}) {
        if (type == scalar) return {scalar[0], '1'};
        Word rest = type;
        if (scalar != "float" && !take_prefix(rest, scalar.substr(0, 1))) continue;
        if (rest.empty() || rest.back() < '2' || rest.back() > '4') continue;
        if (rest.size() == 4 && rest.starts_with("vec")) return {'v', scalar[0], rest[3]};
        if ((rest.size() == 4 || (rest.size() == 6 && rest[4] == 'x')) && rest.starts_with("mat"))
            return {'m', scalar[0], rest[3], rest.back()};
    }
    return {};
}

/// Whether an overload may be the one with these parameters, such as `f1;vf3[2];`.
bool may_have(const Scopes& scopes, const Routine& routine, Word types) {
    for (const Variable& parameter : routine.parameters) {
        const std::size_t end = types.find(';');
        if (end == kNowhere) return false;
        const Word type = types.substr(0, end);
        types.remove_prefix(end + 1);
        if (scopes.structs.contains(parameter.type) &&
            !type.starts_with("struct-" + std::string(parameter.type) + '-'))
            return false;
        const std::string common = mangled(parameter.type);
        if (common.empty()) continue;
        if (type.substr(0, type.find('[')) != common || type.ends_with(']') != parameter.is_array)
            return false;
    }
    return types.empty();
}

struct ModuleFunction {
    spirv::Id id;
    std::vector<spirv::Id> parameters{};
    std::map<Word, std::vector<spirv::Id>> variables{};
};

/// `ids` are a function's variables of one name. If they do not pair off with its locals, all are taken.
void add_locals(const Routine& routine, const Variable& global, Word name, const std::vector<spirv::Id>& ids,
                spirv::DeclaredPrecise& found) {
    std::vector<const Variable*> locals;
    for (const Variable& local : routine.locals) {
        if (local.name == name && local.first_use != kNowhere) locals.push_back(&local);
    }
    if (global.first_use != kNowhere) locals.push_back(&global);
    // A constant that glslang folds has no variable.
    if (locals.size() > ids.size())
        std::erase_if(locals, [](const Variable* local) { return local->is_const && !local->is_precise; });
    if (std::ranges::none_of(locals, &Variable::is_precise)) return;
    std::ranges::stable_sort(locals, {}, &Variable::first_use);
    for (std::size_t i = 0; i < ids.size(); ++i) {
        if (locals.size() != ids.size() || locals[i]->is_precise) found.ids.insert(ids[i]);
    }
}

/// glslang makes a global that has no qualifier but `precise` a variable of the function that uses it. Those
/// are the `strays`.
void add_function(const Scopes& scopes, const std::set<Word>& strays, const ModuleFunction& function,
                  Word name, spirv::DeclaredPrecise& found) {
    // Only the entry point, whatever it is called, has no bracket and types after its name.
    const std::size_t bracket = name.find('(');
    const Word types = bracket != kNowhere ? name.substr(bracket + 1) : Word();
    const auto [first, last] =
        scopes.routines.equal_range(bracket != kNowhere ? name.substr(0, bracket) : "main");
    for (auto each = first; each != last; ++each) {
        const Routine& routine = each->second;
        if (routine.parameters.size() != function.parameters.size() || !may_have(scopes, routine, types))
            continue;
        if (routine.result.is_precise) found.ids.insert(function.id);
        for (std::size_t i = 0; i < function.parameters.size(); ++i) {
            if (routine.parameters[i].is_precise) found.ids.insert(function.parameters[i]);
        }
        std::set<Word> names = strays;
        for (const Variable& local : routine.locals) {
            if (local.is_precise) names.insert(local.name);
        }
        for (const auto& [variable, ids] : function.variables) {
            if (!names.contains(variable)) continue;
            Variable global{variable, {}, true};
            if (strays.contains(variable)) {
                if (routine.global_uses.contains(variable))
                    global.first_use = routine.global_uses.at(variable);
                if (bracket == kNowhere && scopes.initialized.contains(variable)) global.first_use = 0;
            }
            add_locals(routine, global, variable, ids, found);
        }
    }
}

spirv::DeclaredPrecise find_declared(const spirv::Editor& module, const Scopes& scopes) {
    const spirv::Declarations& declared = module.declared();
    spirv::DeclaredPrecise found;
    std::unordered_set<spirv::Id> with_global_name;  // types that have such a member
    std::vector<ModuleFunction> functions;
    std::set<Word> strays = scopes.globals;
    for (const spirv::Instruction inst : module.binary()) {
        if (inst.op == Op::MemberName) {
            const Word owner = declared.name({inst.word(1)});
            if (scopes.members.contains({owner.empty() ? Word("struct") : owner, inst.string(3)}))
                found.structs.insert(inst.word(1));
            if (scopes.globals.contains(inst.string(3))) with_global_name.insert(inst.word(1));
        }
        if (inst.op == Op::Function) functions.push_back({inst.word(2)});
        if (inst.op == Op::FunctionParameter) functions.back().parameters.push_back(inst.word(2));
        if (inst.op != Op::Variable) continue;
        const Word name = declared.name({inst.word(2)});
        if (!functions.empty()) {
            functions.back().variables[name].push_back(inst.word(2));
        } else if (name.empty() ? with_global_name.contains(declared.pointee(inst.word(2)))
                                : scopes.globals.contains(name)) {
            // The members of a block without a name are globals.
            found.ids.insert(inst.word(2));
            strays.erase(name);
        }
    }
    for (const ModuleFunction& function : functions)
        add_function(scopes, strays, function, declared.name({function.id}), found);
    return found;
}

}  // namespace

spirv::Words mark_precise(spirv::Words words, std::span<const std::string_view> tokens) {
    if (std::ranges::find(tokens, "precise") == tokens.end()) return words;
    spirv::Editor editor(words);
    for (const spirv::Id id : spirv::find_precise(editor.binary(), find_declared(editor, Scopes(tokens))))
        editor.decorate(id, spirv::Decoration::NoContraction);
    return editor.write();
}

}  // namespace whittle::glsl
