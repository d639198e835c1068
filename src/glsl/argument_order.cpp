#include "glsl/argument_order.hpp"

#include "glsl/tokens.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

namespace whittle::glsl {
namespace {

using Name = std::string_view;

bool is_name(std::string_view token) {
    return !token.empty() && token[0] > '9' && is_identifier_character(token[0]);
}

bool assigns(std::string_view token) {
    return token == "++" || token == "--" ||
           (token.ends_with('=') && token != "==" && token != "!=" && token != "<=" && token != ">=");
}

/// Those of GLSL's own functions that may write an argument.
bool built_in_writes(Name name) {
    constexpr Name kStarts[] = {"atomic",       "modf",         "frexp",  "uaddCarry",       "usubBorrow",
                                "umulExtended", "imulExtended", "sparse", "textureFootprint"};
    return std::ranges::any_of(kStarts, [&](Name start) { return name.starts_with(start); });
}

class Finder {
public:
    explicit Finder(std::span<const std::string_view> tokens) : tokens_(tokens), ends_(tokens.size()) {
        std::vector<std::size_t> open;
        for (std::size_t at = 0; at < tokens.size(); ++at) {
            ends_[at] = at;
            if (opens(at)) open.push_back(at);
            if (!open.empty() && (is(at, ")") || is(at, "]") || is(at, "}"))) {
                ends_[open.back()] = at;
                open.pop_back();
            }
            has_references_ |= is(at, "buffer_reference");
        }
    }

    std::set<std::string> run() {
        for (std::size_t at = 0; at < tokens_.size();) at = declaration(at);
        for (const Range body : bodies_) note_calls_and_writes(body);
        for (auto& [name, places] : writes_) std::ranges::sort(places);
        std::ranges::sort(calls_, {}, &Call::open);
        std::set<std::string> names;
        for (const Call& call : calls_) {
            if (is_misordered(call)) names.emplace(call.name);
        }
        return names;
    }

private:
    struct Function {
        bool has_outputs = false;
        std::vector<Range> bodies;  ///< none if it is in another file, or a subroutine uniform
    };
    struct Call {
        Name name;
        std::size_t open;
    };

    std::string_view text(std::size_t at) const {
        return at < tokens_.size() ? tokens_[at] : std::string_view();
    }
    bool is(std::size_t at, std::string_view token) const { return text(at) == token; }
    bool opens(std::size_t at) const { return is(at, "(") || is(at, "[") || is(at, "{"); }
    std::size_t after(std::size_t at) const { return at < ends_.size() ? ends_[at] + 1 : at + 1; }
    bool is_variable(std::size_t at) const {
        return is_name(text(at)) && !is(at - 1, ".") && !is(at + 1, "(");
    }

    /// Returns the token after it.
    std::size_t declaration(std::size_t first) {
        bool is_fixed = false;
        bool is_subroutine = false;
        bool has_value = false;
        bool is_instruction = false;  // which glslang calls as it does a built-in function
        std::size_t at = first;
        for (; at < tokens_.size() && !is(at, ";"); at = after(at)) {
            is_fixed |= is(at, "const") || is(at, "uniform") || is(at, "in");
            is_subroutine |= is(at, "subroutine");
            has_value |= is(at, "=");
            is_instruction |= is(at, "spirv_instruction");
            if (is(at, "(") && !has_value && !is_instruction && is_name(text(at - 1)) &&
                !is(at - 1, "layout")) {
                std::size_t next = after(at);
                while (is(next, "[")) next = after(next);
                if (is(next, "{") || is(next, ";")) return function(at, next);
            }
        }
        if (has_value) bodies_.push_back({first, at});
        for (std::size_t each = first; each < at; ++each) {
            if (!is_variable(each)) continue;
            if (is_subroutine) functions_[text(each)] = {true, {}};
            if (!is_fixed) globals_.insert(text(each));
        }
        return at + 1;
    }

    std::size_t function(std::size_t open, std::size_t body) {
        Function& function = functions_[text(open - 1)];
        for (std::size_t at = open; at < ends_[open]; ++at)
            function.has_outputs |= is(at, "out") || is(at, "inout") || has_references_;
        if (is(body, "{")) bodies_.push_back(function.bodies.emplace_back(Range{body, ends_[body]}));
        return after(body);
    }

    void note_calls_and_writes(Range body) {
        for (std::size_t at = body.begin; at < body.end; ++at) {
            if (!is_name(text(at)) || is(at - 1, ".")) continue;
            std::size_t next = at + 1;
            while (is(next, "[")) next = after(next);
            if (is(next, "(")) {
                const auto callee = functions_.find(text(at));
                if (callee != functions_.end()) calls_.push_back({text(at), next});
                if (callee != functions_.end() ? callee->second.has_outputs : built_in_writes(text(at)))
                    note_outputs(next);
                continue;
            }
            while (is(next, "[") || is(next, ")") || is(next, "."))
                next = is(next, ".") ? next + 2 : after(next);
            if (assigns(text(next)) || is_stepped(at)) writes_[text(at)].push_back(at);
        }
    }

    bool is_stepped(std::size_t at) const {
        while (is(at - 1, "(")) --at;
        return is(at - 1, "++") || is(at - 1, "--");
    }

    /// They are written as the call returns.
    void note_outputs(std::size_t open) {
        for (std::size_t at = open + 1; at < ends_[open]; at = after(at)) {
            if (at != open + 1 && !is(at - 1, ",")) continue;
            std::size_t root = at;
            while (is(root, "(")) ++root;
            if (is_variable(root)) writes_[text(root)].push_back(ends_[open]);
        }
    }

    bool may_write(Range range, Name variable) {
        if (const auto writes = writes_.find(variable); writes != writes_.end()) {
            const auto first = std::ranges::lower_bound(writes->second, range.begin);
            if (first != writes->second.end() && *first < range.end) return true;
        }
        if (!globals_.contains(variable) && !variable.starts_with("gl_")) return false;
        for (auto call = first_call(range.begin); call != calls_.end() && call->open < range.end; ++call) {
            const Function& callee = functions_[call->name];
            if (callee.bodies.empty()) return true;
            // The entry is made first, which ends a recursion.
            const auto [known, is_new] = writers_.emplace(std::pair(call->name, variable), false);
            if (is_new)
                known->second =
                    std::ranges::any_of(callee.bodies, [&](Range body) { return may_write(body, variable); });
            if (known->second) return true;
        }
        return false;
    }

    std::vector<Call>::const_iterator first_call(std::size_t from) const {
        return std::ranges::lower_bound(calls_, from, {}, &Call::open);
    }

    /// Only an argument that starts with a variable can be one.
    bool is_misordered(const Call& call) {
        const std::size_t close = ends_[call.open];
        std::size_t root = call.open + 1;
        for (std::size_t at = root; at < close; at = after(at)) {
            if (!is(at, ",")) continue;
            while (is(root, "(")) ++root;
            if (is_variable(root) && may_write({at, close}, text(root))) return true;
            root = at + 1;
        }
        return false;
    }

    std::span<const std::string_view> tokens_;
    std::vector<std::size_t> ends_;  ///< of the group that each token opens, or the token itself
    bool has_references_ = false;    ///< so a function may write through any parameter
    std::unordered_map<Name, Function> functions_;
    std::unordered_set<Name> globals_;  ///< that can change
    std::vector<Range> bodies_;         ///< and the declarations with initializers
    std::vector<Call> calls_;           ///< of the shader's own functions
    std::unordered_map<Name, std::vector<std::size_t>> writes_;
    std::map<std::pair<Name, Name>, bool> writers_;  ///< by function and variable
};

}  // namespace

std::set<std::string> misordered_functions(std::span<const std::string_view> tokens) {
    return Finder(tokens).run();
}

}  // namespace whittle::glsl
