#include "support/unnamed_file.hpp"

#ifdef __linux__

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <mutex>

namespace whittle {
namespace {

std::string path_of(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

/// These return 0 or an errno.
int link_to(const char* file, const char* name) {
    return linkat(AT_FDCWD, file, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

/// Linux cannot link over a file, and SIGKILL may come between the two calls that it takes. So one child
/// waits for this process to end, and removes the last temporary name if that is still there.
class Replacer {
public:
    Replacer() {
        void* page = mmap(nullptr, PATH_MAX, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        int ends[2];
        if (page == MAP_FAILED || pipe2(ends, O_CLOEXEC) != 0) return;
        temporary_ = static_cast<char*>(page);
        child_ = fork();
        if (child_ == 0) {
            close(ends[1]);
            dup2(ends[0], STDIN_FILENO);
            close_range(STDIN_FILENO + 1, ~0U, 0);
            for (char none = 0; read(STDIN_FILENO, &none, 1) < 0 && errno == EINTR;) continue;
            _exit(unlink(temporary_));
        }
        // In a group of its own, no signal for this process's group reaches it.
        if (child_ > 0) setpgid(child_, child_);
        close(ends[0]);
        lifeline_ = ends[1];
    }
    Replacer(const Replacer&) = delete;
    Replacer& operator=(const Replacer&) = delete;
    ~Replacer() {
        if (child_ <= 0) return;
        close(lifeline_);
        waitpid(child_, nullptr, 0);
    }

    int replace(const char* file, const char* name, const std::string& temporary) {
        const std::lock_guard lock(mutex_);
        if (temporary_ != nullptr) temporary_[temporary.copy(temporary_, PATH_MAX - 1)] = 0;
        int error = link_to(file, temporary.c_str());
        if (error == 0 && rename(temporary.c_str(), name) != 0) {
            error = errno;
            unlink(temporary.c_str());
        }
        if (temporary_ != nullptr) temporary_[0] = 0;
        return error;
    }

private:
    std::mutex mutex_;
    char* temporary_ = nullptr;  // the child sees it
    pid_t child_ = 0;
    int lifeline_ = -1;
};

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
        static Replacer replacer;
        error = replacer.replace(source.c_str(), path.c_str(), temporary);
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
