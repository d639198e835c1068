#include "support/unnamed_file.hpp"

#ifdef __linux__

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

namespace whittle {
namespace {

std::string path_of(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

/// These return 0 or an errno.
int link_to(const char* file, const char* name) {
    return linkat(AT_FDCWD, file, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

int replace(const char* file, const char* name, const char* temporary) {
    if (const int error = link_to(file, temporary)) return error;
    if (rename(temporary, name) == 0) return 0;
    const int error = errno;
    unlink(temporary);
    return error;
}

/// Linux cannot link over a file, and SIGKILL may come between the two calls that it takes. So a child makes
/// them, in a session of its own, where no signal for this process or its group reaches it.
bool replace_in_child(const char* file, const char* name, const char* temporary) {
    // NOLINTBEGIN(clang-analyzer-*): the child makes only system calls
    const pid_t child = vfork();
    if (child == 0) {
        setsid();
        _exit(replace(file, name, temporary));
    }
    // NOLINTEND(clang-analyzer-*)
    int status = -1;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    return status == 0;
}

bool is_at(int descriptor, const char* name) {
    struct stat own {};
    struct stat there {};
    return fstat(descriptor, &own) == 0 && stat(name, &there) == 0 && own.st_dev == there.st_dev &&
           own.st_ino == there.st_ino;
}

}  // namespace

File open_unnamed_file(const std::string& folder, std::optional<std::filesystem::perms> permissions) {
    const int descriptor =
        open(folder.empty() ? "." : folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor < 0) return {};
    // Some file systems have no permissions to keep, so a failure here is none.
    if (permissions) fchmod(descriptor, static_cast<mode_t>(*permissions));
    File file(access(path_of(descriptor).c_str(), F_OK) == 0 ? fdopen(descriptor, "wb") : nullptr);
    if (!file) close(descriptor);
    return file;
}

std::error_code name_file(std::FILE* file, const std::string& path, const std::string& temporary) {
    const std::string source = path_of(fileno(file));
    int error = link_to(source.c_str(), path.c_str());
    if (error == EEXIST) {
        // A child's status is lost if SIGCHLD is ignored.
        const bool is_done = replace_in_child(source.c_str(), path.c_str(), temporary.c_str()) ||
                             is_at(fileno(file), path.c_str());
        error = is_done ? 0 : replace(source.c_str(), path.c_str(), temporary.c_str());
    }
    return {error, std::generic_category()};
}

}  // namespace whittle

#else

namespace whittle {

File open_unnamed_file(const std::string&, std::optional<std::filesystem::perms>) { return {}; }

std::error_code name_file(std::FILE*, const std::string&, const std::string&) {
    return std::make_error_code(std::errc::not_supported);
}

}  // namespace whittle

#endif
