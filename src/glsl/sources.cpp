#include "glsl/sources.hpp"

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace whittle::glsl {
namespace {

namespace fs = std::filesystem;

/// A file may include itself as long as a guard ends it, so a cycle shows only by its depth.
constexpr std::size_t kMaxDepth = 100;
constexpr std::size_t kMaxSourceBytes = std::size_t{1} << 26;
/// Files that each include the next one twice would otherwise take for ever.
constexpr std::size_t kMaxIncludedBytes = std::size_t{1} << 28;
constexpr std::size_t kLeastBytesPerInclude = 4096;

/// Names and texts.
constexpr std::pair<std::string_view, std::string_view> kBuiltIns[] = {
#include "glsl/includes.gen.inc"
};

/// Every line ends in a line feed: glslang counts no other ending, and wants one after a last directive.
std::string with_line_feeds(std::string_view text) {
    std::string out(text);
    for (std::size_t i = out.find('\r'); i != std::string::npos; i = out.find('\r', i + 1)) {
        const std::size_t next = out.find_first_not_of('\r', i);
        if (next == std::string::npos || out[next] != '\n') out[i] = '\n';
    }
    std::erase(out, '\r');
    if (!out.ends_with('\n')) out += '\n';
    return out;
}

/// Without `a/..`, unless `a` is a link and so that would be another file.
std::string shortened(const fs::path& path) {
    std::error_code error;
    const fs::path normal = path.lexically_normal();
    const std::string text =
        (normal == path || fs::equivalent(normal, path, error) ? normal : path).generic_string();
    return text == kStandardStream ? "./" + text : text;
}

}  // namespace

std::string with_preamble(std::string_view text, const std::string& preamble) {
    if (preamble.empty()) return std::string(text);
    std::size_t split = 0;
    bool in_comment = false;
    for (std::string_view rest = text; !rest.empty() && split == 0;) {
        std::string_view line = trim(take_line(rest));
        while (!line.empty() && (in_comment || take_prefix(line, "/*"))) {
            const std::size_t end = line.find("*/");
            in_comment = end == std::string_view::npos;
            line = in_comment ? "" : trim(line.substr(end + 2));
        }
        if (take_prefix(line, "#") && trim(line).starts_with("version")) split = text.size() - rest.size();
    }
    const std::string_view head = text.substr(0, split);
    // Before GLSL 3.30, #line numbers the directive's own line.
    return std::string(head) + preamble + "\n#line " + std::to_string(std::ranges::count(head, '\n') + 1) +
           " - (__VERSION__ < 330 && !defined(GL_ES))\n" + std::string(text.substr(split));
}

Sources::Sources(std::string_view bytes, const std::string& path,
                 const std::vector<std::string>& include_folders, const Resolver& resolver)
    : folders_(include_folders), resolver_(resolver), open_{&add(path, bytes, false)} {}

const Source* Sources::named(std::string_view name) const {
    const auto found =
        std::find_if(files_.begin(), files_.end(), [&](const Source& file) { return file.name == name; });
    return found != files_.end() ? &*found : nullptr;
}

const Source& Sources::add(const std::string& path, std::string_view bytes, bool built_in) {
    if (bytes.size() > kMaxSourceBytes)
        throw Error({Severity::Error, "the source is larger than 64 MiB", path});
    std::string name = path.empty() ? "<source>" : path;
    std::replace_if(
        name.begin(), name.end(), [](unsigned char c) { return c < ' ' || c == '"'; }, '?');
    return files_.emplace_back(Source{path, name, with_line_feeds(as_text(bytes, path)), built_in});
}

const Source& Sources::link(const std::string& path) {
    const Source*& file = by_path_["file:" + path];
    if (file == nullptr) file = &add(path, read_file(path), false);
    return *file;
}

const Source& Sources::include(const std::string& header, bool quoted, std::size_t depth) {
    open_.resize(std::clamp<std::size_t>(depth, 1, open_.size()));
    const Source& file = find(header, quoted);
    if (depth > kMaxDepth) fail_too_deep(file);
    included_bytes_ += std::max(file.text.size(), kLeastBytesPerInclude);
    if (included_bytes_ > kMaxIncludedBytes)
        throw Error("too much is included: '" + header + "' may lack a guard");
    open_.push_back(&file);
    return file;
}

const Source& Sources::find(const std::string& header, bool quoted) {
    // Shaders written on Windows may have backslashes.
    std::string portable = header;
    std::replace(portable.begin(), portable.end(), '\\', '/');
    for (const auto& [name, text] : kBuiltIns) {
        if (portable != name) continue;
        const Source*& file = by_path_[portable];
        if (file == nullptr) file = &add('<' + portable + '>', text, true);
        return *file;
    }

    if (resolver_) {
        // A source is read more than once, but the resolver is asked once for each directive.
        const std::string& from = open_.back()->path;
        const Source*& answer = by_path_[(quoted ? "quoted:" : "angled:") + from + '\0' + header];
        if (answer == nullptr) {
            const auto [path, text] = resolver_(header, quoted, from, open_.size());
            answer = &add(path, text, false);
        }
        return *answer;
    }

    std::vector<fs::path> folders;
    for (const std::string& folder : folders_) folders.push_back(to_path(folder));
    if (quoted) folders.insert(folders.begin(), to_path(open_.back()->path).parent_path());
    if (to_path(portable).is_absolute()) folders.assign(1, {});
    std::string tried;
    for (const fs::path& folder : folders) {
        std::error_code error;
        if (const fs::path path = folder / to_path(portable); fs::is_regular_file(path, error))
            return link(shortened(path));
        tried += (tried.empty() ? " in " : ", ") + (folder.empty() ? "." : folder.generic_string());
    }
    throw Error("cannot find the include '" + header + "'" +
                (tried.empty() ? ": name its folder with -I" : tried));
}

void Sources::fail_too_deep(const Source& last) const {
    const auto again = std::find(open_.rbegin(), open_.rend(), &last);
    if (again == open_.rend())
        throw Error("includes are nested more than " + std::to_string(kMaxDepth) + " deep");
    std::string cycle;
    for (auto file = again.base() - 1; file != open_.end(); ++file) cycle += (*file)->path + " -> ";
    throw Error("include cycle: " + cycle + last.path);
}

}  // namespace whittle::glsl
