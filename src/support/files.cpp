#include "support/files.hpp"

#include "support/error.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <map>
#include <mutex>
#include <random>
#include <set>
#include <system_error>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#ifdef _WIN32
#include <io.h>
#include <uv.h>
#else
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace whittle {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxFileBytes = std::size_t{1} << 30;

std::mutex command_files_mutex;
std::set<std::string> command_files;  // their identities

bool holds_commands(const std::string& path) {
    const std::lock_guard lock(command_files_mutex);
    return !command_files.empty() && command_files.contains(file_identity(path));
}

std::error_code last_error() { return {errno, std::generic_category()}; }

[[noreturn]] void fail(const std::string& path, const char* action, std::error_code cause) {
    throw Error({Severity::Error, std::string("cannot ") + action + ": " + cause.message(), path});
}

std::FILE* in_binary_mode(std::FILE* stream) {
#ifdef _WIN32
    _setmode(_fileno(stream), _O_BINARY);
#endif
    return stream;
}

std::string read_all(std::FILE* file, const std::string& name, std::size_t expected) {
    std::string bytes;
    std::size_t size = 0;
    // One byte more than expected, so that the first read meets the end. A stream's sizes are 2^n + 1, so
    // that its last is the first past the limit.
    for (std::size_t room = expected + 1; size == bytes.size();
         room = std::max<std::size_t>(size * 2 - 1, 4097)) {
        if (std::max(size, expected) > kMaxFileBytes) {
            throw Error({Severity::Error, "cannot read: the file is larger than 1 GiB", name});
        }
        bytes.resize(std::min(room, kMaxFileBytes + 1));
        size += std::fread(bytes.data() + size, 1, bytes.size() - size, file);
    }
    if (std::ferror(file) != 0) fail(name, "read", last_error());
    bytes.resize(size);
    return bytes;
}

std::error_code write_all(std::FILE* file, std::string_view bytes) {
    const bool written = bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
    return written && std::fflush(file) == 0 ? std::error_code() : last_error();
}

std::error_code write_and_close(std::FILE* file, std::string_view bytes) {
    const std::error_code error = write_all(file, bytes);
    return std::fclose(file) != 0 && !error ? last_error() : error;
}

/// Null if there is such a file already.
std::FILE* open_new_file(const std::string& path) {
#ifdef _WIN32
    // The C library that comes with Windows lacks the mode x.
    const int descriptor =
        _open(path.c_str(), _O_CREAT | _O_EXCL | _O_WRONLY | _O_BINARY, _S_IREAD | _S_IWRITE);
    return descriptor < 0 ? nullptr : _fdopen(descriptor, "wb");
#else
    return std::fopen(path.c_str(), "wbx");
#endif
}

/// The names of open descriptors count even when a file is behind them: the shell holds that file open.
bool is_stream(const std::string& path, fs::file_status status) {
#ifdef _WIN32
    const std::string lower = lower_case(path);
    if (lower == "nul" || lower == "con" || lower.starts_with(R"(\\.\pipe\)")) return true;
#endif
    return path == kStandardStream || path == "/dev/stdout" || path == "/dev/stderr" ||
           path.starts_with("/dev/fd/") || fs::is_other(status);
}

/// A stream cannot be rewound, so after a crash in the middle of one the new worker must not go on with it.
void refuse_if_begun(const std::string& key, const std::string& name) {
    if (recall("began " + key) == nullptr) return;
    throw Error(
        {Severity::Error, "a crash on another input cut this stream off: leave that input out", name});
}

/// Tells one write to a stream from the others. Those with equal bytes may take each other's place.
std::string key_of_write(const std::string& path, std::string_view bytes) {
    static std::mutex mutex;
    static std::map<std::string, int> counts;
    const std::string key = "wrote " + path + '\0' + std::to_string(std::hash<std::string_view>()(bytes));
    const std::lock_guard lock(mutex);
    return key + ' ' + std::to_string(++counts[key]);
}

/// Unlike fs::canonical, it also follows a link to a file that does not exist yet.
fs::path follow_links(fs::path path) {
    std::error_code error;
    for (int hops = 0; hops < 64 && fs::is_symlink(path, error); ++hops) {
        path = path.parent_path() / fs::read_symlink(path, error);
    }
    return path;
}

std::string temporary_beside(const fs::path& file) {
    static std::atomic<std::uint64_t> next = std::uint64_t{std::random_device()()} << 20;
    return (file.parent_path() / (".whittle-" + std::to_string(next++) + ".tmp")).string();
}

std::error_code replace_file(const std::string& temporary, const std::string& path) {
    std::error_code error;
    fs::rename(to_path(temporary), to_path(path), error);
#ifdef _WIN32
    // A file that is open cannot be replaced, and virus scanners open every new one for a moment.
    for (int tries = 0; error && tries < 20; ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        fs::rename(to_path(temporary), to_path(path), error);
    }
#endif
    return error;
}

#ifdef __linux__
std::string path_of(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

/// A file that has no name until it is whole, so that a process which is killed leaves nothing behind. Null
/// where the folder's file system has no such files, and after any other failure.
File open_unnamed_file(const fs::path& folder, fs::file_status replaced) {
    const int descriptor =
        open(folder.empty() ? "." : folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor < 0) return {};
    // Some file systems have no permissions to keep, so a failure here is none.
    if (fs::exists(replaced)) fchmod(descriptor, static_cast<mode_t>(replaced.permissions()));
    File file(access(path_of(descriptor).c_str(), F_OK) == 0 ? fdopen(descriptor, "wb") : nullptr);
    if (!file) close(descriptor);
    return file;
}

std::error_code name_file(std::FILE* file, const std::string& path) {
    const std::string source = path_of(fileno(file));
    const auto link_as = [&](const std::string& name) {
        return linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
    };
    if (const int error = link_as(path); error != EEXIST) return {error, std::generic_category()};
    const std::string temporary = temporary_beside(to_path(path));
    const auto replace = [&] {
        const int error = link_as(temporary) == 0 && rename(temporary.c_str(), path.c_str()) == 0 ? 0 : errno;
        if (error != 0) unlink(temporary.c_str());
        return error;
    };
    // Linux cannot link over a file, and SIGKILL may come between the two calls that it takes. So a child
    // makes them, in a process group of its own.
    const int status = run_apart([&] { return setpgid(0, 0), replace(); });
    return {WIFEXITED(status) ? WEXITSTATUS(status) : replace(), std::generic_category()};
}
#else
File open_unnamed_file(const fs::path&, fs::file_status) { return {}; }
std::error_code name_file(std::FILE*, const std::string&) { return {}; }
#endif

}  // namespace

std::string input_name(const std::string& path) { return path == kStandardStream ? "<stdin>" : path; }

std::string read_file(const std::string& path, bool is_replaced) {
    const std::string key = "read " + path;
    if (const std::string* bytes = recall(key)) return *bytes;
    const bool is_standard = path == kStandardStream;
    std::error_code error;
    const std::uintmax_t size = is_standard ? 0 : fs::file_size(to_path(path), error);
    if (std::error_code unknown; error && fs::is_directory(to_path(path), unknown))
        fail(path, "read", std::make_error_code(std::errc::is_a_directory));
    // What has no size is a stream, and cannot be read twice.
    const bool is_streamed = is_standard || error;
    refuse_if_begun(key, input_name(path));
    const File file(is_standard ? nullptr : std::fopen(path.c_str(), "rb"));
    if (!file && !is_standard) fail(path, "read", last_error());
    if (is_streamed) remember("began " + key);
    std::string bytes =
        read_all(is_standard ? in_binary_mode(stdin) : file.get(), input_name(path), error ? 0 : size);
    if (is_streamed || is_replaced) remember(key, bytes);
    return bytes;
}

std::string read_command_file(const std::string& path) {
    std::string text = as_text(read_file(path), input_name(path));
    const std::lock_guard lock(command_files_mutex);
    command_files.insert(file_identity(path));
    return text;
}

StagedFile::StagedFile(std::string path, std::string_view bytes) : path_(std::move(path)), bytes_(bytes) {
    std::error_code error;
    const fs::file_status status = fs::status(to_path(path_), error);
    if (is_stream(path_, status)) return;
    if (!fs::status_known(status)) fail(path_, "write", error);
    if (fs::is_directory(status)) fail(path_, "write", std::make_error_code(std::errc::is_a_directory));
        // A rename would replace a read-only file too, so ask first.
#ifdef _WIN32
    // Opening it would fail while another program reads it, which the commit waits for.
    if (fs::exists(status) && (status.permissions() & fs::perms::owner_write) == fs::perms::none)
        fail(path_, "write", std::make_error_code(std::errc::permission_denied));
#else
    if (fs::exists(status) && !File(std::fopen(path_.c_str(), "r+b"))) fail(path_, "write", last_error());
#endif
    if (fs::exists(status) && holds_commands(path_))
        throw Error({Severity::Error, "the output would replace the file that holds its command", path_});

    const fs::path destination = follow_links(to_path(path_));
    destination_ = destination.string();
    unnamed_ = open_unnamed_file(destination.parent_path(), status);
    if (unnamed_) {
        if (const std::error_code cause = write_all(unnamed_.get(), bytes)) fail(path_, "write", cause);
        return;
    }
    std::string temporary = temporary_beside(destination);
    std::FILE* file = open_new_file(temporary);
    if (file == nullptr) fail(path_, "write", last_error());
    // Some file systems have no permissions to keep, so a failure here is none.
    if (fs::exists(status)) fs::permissions(to_path(temporary), status.permissions(), error);
    if (const std::error_code cause = write_and_close(file, bytes)) {
        std::remove(temporary.c_str());
        fail(path_, "write", cause);
    }
    temporary_ = std::move(temporary);
}

StagedFile::~StagedFile() {
    if (!temporary_.empty()) std::remove(temporary_.c_str());
}

void StagedFile::commit() {
    std::error_code error;
    if (unnamed_) {
        error = name_file(unnamed_.get(), destination_);
        unnamed_.reset();
    } else if (!temporary_.empty()) {
        error = replace_file(temporary_, destination_);
    } else if (path_ == kStandardStream) {
        error = write_all(in_binary_mode(stdout), bytes_);
    } else if (const std::string key = key_of_write(path_, bytes_); recall(key) == nullptr) {
        refuse_if_begun(key, path_);
        std::FILE* file = std::fopen(path_.c_str(), "ab");
        if (file != nullptr) remember("began " + key);
        error = file != nullptr ? write_and_close(file, bytes_) : last_error();
        if (!error) remember(key);
    }
    if (error) fail(path_ == kStandardStream ? "<stdout>" : path_, "write", error);
    temporary_.clear();
}

void write_file(const std::string& path, std::string_view bytes) { StagedFile(path, bytes).commit(); }

void make_folder(const std::string& path) {
    std::error_code error;
    if (!fs::is_directory(to_path(path), error)) fs::create_directories(to_path(path), error);
    if (error) fail(path, "make the folder", error);
}

std::string file_identity(const std::string& path) {
    std::error_code error;
    if (is_stream(path, fs::status(to_path(path), error))) return {};
    const fs::path absolute = fs::absolute(follow_links(to_path(path)), error);
    const fs::path canonical = fs::weakly_canonical(absolute, error);
    const fs::path spelling = error ? absolute.lexically_normal() : canonical;
#ifdef _WIN32
    // There, a file also has short names, and std::filesystem may follow no link or junction.
    uv_fs_t request{};
    const bool has_number =
        uv_fs_stat(nullptr, &request, path.c_str(), nullptr) == 0 && request.statbuf.st_ino != 0;
    uv_fs_req_cleanup(&request);
    if (has_number)
        return std::to_string(request.statbuf.st_dev) + '*' + std::to_string(request.statbuf.st_ino);
    std::wstring upper = spelling.generic_wstring();
    CharUpperBuffW(upper.data(), static_cast<DWORD>(upper.size()));
    return fs::path(upper).string();
#elif defined(__APPLE__)
    return lower_case(spelling.generic_string());
#else
    return spelling.generic_string();
#endif
}

}  // namespace whittle
