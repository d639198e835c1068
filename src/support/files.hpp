// Reading files, and writing them so that a failure leaves the old contents.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace whittle {

/// As a path: standard input or standard output.
inline constexpr std::string_view kStandardStream = "-";

struct FileCloser {
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

/// What messages call an input: its path, or "<stdin>".
std::string input_name(const std::string& path);

/// The bytes of a file, up to 1 GiB. Of a stream, or a file that `is_replaced` by an output, a later worker
/// gets the same bytes. Throws Error.
std::string read_file(const std::string& path, bool is_replaced = false);

/// The text of a response file or a batch, which no output may then replace. Throws Error.
std::string read_command_file(const std::string& path);

/// New contents for a file, written beside it until `commit` puts them in its place. Several outputs that
/// belong together are all staged before any is committed.
///
/// A symbolic link is followed and a file keeps its permissions. What cannot be replaced (standard output, a
/// device, a pipe) is written to at the commit, so `bytes` must live until then.
class StagedFile {
public:
    /// Throws Error.
    StagedFile(std::string path, std::string_view bytes);
    StagedFile(const StagedFile&) = delete;
    StagedFile& operator=(const StagedFile&) = delete;
    ~StagedFile();

    /// Throws Error.
    void commit();

private:
    std::string path_;
    std::string_view bytes_;
    std::string destination_;  ///< where the links lead
    // A stream has neither of these, and after the commit nothing has.
    File unnamed_;
    std::string temporary_;  ///< where the file system has no files without a name
};

/// Replaces a file whole, or throws Error and leaves it as it was.
void write_file(const std::string& path, std::string_view bytes);

/// Makes a folder and those above it. Throws Error.
void make_folder(const std::string& path);

/// A spelling that all paths to one file share, whether or not the file exists. Empty for a stream or a
/// device, which writing does not destroy.
std::string file_identity(const std::string& path);

inline std::string_view as_bytes(std::span<const std::uint32_t> words) {
    return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

}  // namespace whittle
