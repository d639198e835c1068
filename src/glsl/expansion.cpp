#include "glsl/expansion.hpp"

#include "glsl/condition.hpp"
#include "glsl/tokens.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <utility>

namespace whittle::glsl {
namespace {

/// Of all replacements and arguments, with a space after each token.
constexpr std::size_t kMaxExpandedBytes = std::size_t{1} << 24;
constexpr auto npos = std::string_view::npos;

/// Each line that ends in a backslash is joined to the next, and the line feeds follow the whole.
std::string spliced(std::string_view text) {
    std::string out;
    for (std::size_t joined = 0; !text.empty();) {
        const std::string_view line = take_line(text);
        const bool continues = line.ends_with('\\');
        out += line.substr(0, line.size() - (continues ? 1 : 0));
        ++joined;
        if (!continues) out.append(std::exchange(joined, 0), '\n');
    }
    return out;
}

/// A file that is being read.
struct Lexer {
    std::string_view name;
    std::string_view rest;
    std::uint32_t line = 1;
    bool starts_line = true;

    /// Nothing at the end of the line.
    std::string_view token() {
        while (!rest.empty() && rest[0] != '\n') {
            if (static_cast<unsigned char>(rest[0]) <= ' ') {
                rest.remove_prefix(1);
            } else if (rest.starts_with("//")) {
                rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
            } else if (rest.starts_with("/*")) {
                const std::size_t end = rest.find("*/", 2);
                const std::string_view comment = take(end == npos ? rest.size() : end + 2);
                line += static_cast<std::uint32_t>(std::ranges::count(comment, '\n'));
            } else {
                starts_line = false;
                return take(token_length(rest));
            }
        }
        return {};
    }

    std::string_view take(std::size_t length) {
        return std::exchange(rest, rest.substr(length)).substr(0, length);
    }

    void next_line() {
        while (!token().empty()) {
        }
        if (!rest.empty()) take(1);
        ++line;
        starts_line = true;
    }
};

struct Piece {
    std::string_view text;  ///< empty at the end of the input, or of an argument
    /// It comes of an argument that was expanded. glslang forgets that once it is in another macro's
    /// argument.
    bool is_final = false;
};
using Pieces = std::vector<Piece>;

struct Macro {
    bool is_defined = false;
    bool takes_arguments = false;
    bool is_busy = false;
    std::size_t parameters = 0;
    std::vector<std::pair<std::string_view, std::size_t>>
        body{};  ///< each with its parameter's number, or npos
};

class Expander {
public:
    Expander(Sources& sources, const Predefined& predefined) : sources_(sources), predefined_(predefined) {}

    Expansion run(const Source& file, const std::string& preamble) {
        sources_.start(file);
        open(file.name, file.text);
        open(file.name, result_.texts.emplace_back(preamble));
        for (std::string_view token; !(token = expanded()).empty();) result_.tokens.push_back(token);
        return std::move(result_);
    }

private:
    void open(std::string_view name, std::string_view text) {
        files_.push_back(
            {name, text.find("\\\n") == npos ? text : result_.texts.emplace_back(spliced(text))});
    }

    /// The next token of the files that is in no directive and is not skipped.
    std::string_view read() {
        while (true) {
            Lexer& file = files_.back();
            const bool starts_line = file.starts_line;
            const std::string_view token = file.token();
            if (token == "#" && starts_line) {
                directive();
            } else if (!token.empty() && !is_skipping()) {
                return token;
            } else if (!file.rest.empty()) {
                file.next_line();
            } else if (files_.size() > 1) {
                files_.pop_back();
            } else {
                return {};
            }
        }
    }

    enum class Group : std::uint8_t { Taken, Sought, Done };

    bool is_skipping() const { return !groups_.empty() && groups_.back() != Group::Taken; }

    void directive() {
        Lexer& file = files_.back();
        const std::string_view name = file.token();
        if (name == "if" || name == "ifdef" || name == "ifndef") {
            groups_.push_back(is_skipping() ? Group::Done : condition(name) ? Group::Taken : Group::Sought);
        } else if ((name == "elif" || name == "else") && !groups_.empty()) {
            groups_.back() = groups_.back() != Group::Sought     ? Group::Done
                             : name == "else" || condition("if") ? Group::Taken
                                                                 : Group::Sought;
        } else if (name == "endif" && !groups_.empty()) {
            groups_.pop_back();
        } else if (is_skipping()) {
            return;
        } else if (name == "define") {
            define(file);
        } else if (name == "undef") {
            macros_[file.token()].is_defined = false;
        } else if (name == "line") {
            expand_all(rest_of_line());
        } else if (name == "version") {
            version_ = "#version";
            for (const Piece& piece : rest_of_line()) version_.append(" ").append(piece.text);
        } else if (name == "include") {
            return include(file);
        }
        file.next_line();
    }

    Pieces rest_of_line() {
        Pieces pieces;
        for (std::string_view token; !(token = files_.back().token()).empty();) pieces.push_back({token});
        return pieces;
    }

    bool condition(std::string_view kind) {
        if (kind != "if") return is_defined(files_.back().token()) == (kind == "ifdef");
        const Pieces given = rest_of_line();
        Pieces decided;
        for (std::size_t i = 0; i < given.size(); ++i) {
            const std::size_t brackets = i + 1 < given.size() && given[i + 1].text == "(" ? 1 : 0;
            if (given[i].text != "defined" || i + 1 + brackets >= given.size()) {
                decided.push_back(given[i]);
                continue;
            }
            decided.push_back({is_defined(given[i + 1 + brackets].text) ? "1" : "0"});
            i += 1 + 2 * brackets;
        }
        const std::string line = std::to_string(files_.back().line);
        std::vector<std::string_view> tokens;
        for (const Piece& piece : expand_all(decided))
            tokens.push_back(piece.text == "__LINE__" ? line : piece.text);
        return holds(tokens);
    }

    void define(Lexer& file) {
        Macro& macro = macros_[file.token()];
        macro = {true, file.rest.starts_with('(')};
        std::unordered_map<std::string_view, std::size_t> parameters;
        for (std::string_view token;
             macro.takes_arguments && !(token = file.token()).empty() && token != ")";) {
            if (token != "(" && token != ",") parameters.emplace(token, macro.parameters++);
        }
        for (const Piece& piece : rest_of_line()) {
            const auto parameter = parameters.find(piece.text);
            macro.body.emplace_back(piece.text, parameter != parameters.end() ? parameter->second : npos);
        }
    }

    void include(Lexer& file) {
        std::string_view header = file.rest.substr(0, file.rest.find('\n'));
        header.remove_prefix(std::min(header.find_first_of("<\""), header.size()));
        file.next_line();
        if (header.empty() || has_failed_include_) return;
        const bool is_quoted = header[0] == '"';
        header = header.substr(1, header.find(is_quoted ? '"' : '>', 1) - 1);
        try {
            const Source& source = sources_.include(std::string(header), is_quoted, files_.size());
            open(source.name, source.text);
        } catch (const Error&) {
            has_failed_include_ = true;
        }
    }

    /// Null unless it is defined.
    Macro* find(std::string_view name) {
        auto found = macros_.find(name);
        if (found == macros_.end()) {
            if (!name.starts_with("GL_") && name != "VULKAN" && name != "__VERSION__") return nullptr;
            found = macros_.emplace(name, Macro{}).first;
            if (const std::optional<std::string> value = predefined_(version_, name))
                found->second = {true, false, false, 0, {{result_.texts.emplace_back(*value), npos}}};
        }
        return found->second.is_defined ? &found->second : nullptr;
    }

    /// glslang expands __VERSION__, but does not count it as a macro.
    bool is_defined(std::string_view name) { return name != "__VERSION__" && find(name) != nullptr; }

    void spend(std::string_view token) {
        spent_ += token.size() + 1;
        if (spent_ <= kMaxExpandedBytes) return;
        throw Error({Severity::Error,
                     '\'' + std::string(outermost_) + "': macros expand to more than 16 MiB in all",
                     std::string(files_.back().name), files_.back().line});
    }

    Piece next() {
        for (; !busy_.empty() && busy_.back().second >= pending_.size(); busy_.pop_back())
            busy_.back().first->is_busy = false;
        if (pending_.empty()) return {read()};
        const Piece piece = pending_.back();
        if (!piece.text.empty()) pending_.pop_back();
        return piece;
    }

    std::string_view expanded() {
        while (true) {
            const Piece piece = next();
            if (piece.text.empty() || piece.is_final || !is_identifier_character(piece.text[0]))
                return piece.text;
            Macro* macro = find(piece.text);
            if (macro == nullptr || macro->is_busy) return piece.text;
            if (busy_.empty() && calls_ == 0) outermost_ = piece.text;
            if (!macro->takes_arguments) {
                replace(*macro, {}, {});
            } else if (const Piece after = next(); after.text == "(") {
                call(*macro);
            } else {
                if (!after.text.empty()) pending_.push_back(after);
                return piece.text;
            }
        }
    }

    /// On their own, as an argument is.
    Pieces expand_all(const Pieces& pieces) {
        pending_.emplace_back();
        pending_.insert(pending_.end(), pieces.rbegin(), pieces.rend());
        Pieces all;
        for (std::string_view token; !(token = expanded()).empty();) all.push_back({token, true});
        pending_.pop_back();
        // The name of a macro may yet find its arguments.
        if (const Macro* last = all.empty() ? nullptr : find(all.back().text))
            all.back().is_final = !last->takes_arguments;
        return all;
    }

    void call(Macro& macro) {
        ++calls_;
        std::vector<Pieces> arguments(1);
        std::size_t depth = 0;
        for (std::string_view token; !(token = next().text).empty() && (token != ")" || depth != 0);) {
            spend(token);
            if (token == "(") ++depth;
            if (token == ")") --depth;
            if (token == "," && depth == 0) {
                arguments.emplace_back();
            } else {
                arguments.back().push_back({token});
            }
        }
        std::vector<Pieces> results;
        results.reserve(arguments.size());
        for (const Pieces& argument : arguments) results.push_back(expand_all(argument));
        --calls_;
        replace(macro, arguments, results);
    }

    void replace(Macro& macro, const std::vector<Pieces>& arguments, const std::vector<Pieces>& results) {
        const std::size_t start = pending_.size();
        bool pastes = false;
        const auto add = [&](Piece piece) {
            if (std::exchange(pastes, false) && pending_.size() > start) {
                piece = {result_.texts.emplace_back(std::string(pending_.back().text).append(piece.text))};
                pending_.pop_back();
            }
            spend(piece.text);
            pending_.push_back(piece);
        };
        for (std::size_t i = 0; i < macro.body.size(); ++i) {
            const auto& [text, parameter] = macro.body[i];
            if (text == "##") {
                spend(text);
                pastes = true;
            } else if (parameter == npos) {
                add({text});
            } else {
                spend(text);
                const bool is_raw = pastes || (i + 1 < macro.body.size() && macro.body[i + 1].first == "##");
                if (parameter >= arguments.size()) continue;
                for (const Piece& piece : (is_raw ? arguments : results)[parameter]) add(piece);
            }
        }
        std::reverse(pending_.begin() + static_cast<std::ptrdiff_t>(start), pending_.end());
        macro.is_busy = true;
        busy_.emplace_back(&macro, start);
    }

    Sources& sources_;
    const Predefined& predefined_;
    Expansion result_;
    std::deque<Lexer> files_;  ///< the one being read is the last
    std::vector<Group> groups_;
    std::string version_;
    bool has_failed_include_ = false;

    std::unordered_map<std::string_view, Macro> macros_;
    Pieces pending_;  ///< what comes before the files' next token, backwards
    /// The macros being read, each with the size of `pending_` below it.
    std::vector<std::pair<Macro*, std::size_t>> busy_;
    std::size_t calls_ = 0;  ///< whose arguments are being read
    std::string_view outermost_;
    std::size_t spent_ = 0;
};

}  // namespace

Expansion expand(Sources& sources, const Source& file, const std::string& preamble,
                 const Predefined& predefined) {
    return Expander(sources, predefined).run(file, preamble);
}

}  // namespace whittle::glsl
