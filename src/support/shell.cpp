#include "support/shell.hpp"

#include "support/error.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <random>
#include <thread>
#include <vector>

#ifdef _WIN32
#include <windows.h>
#else
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstring>

extern char** environ;  // NOLINT(readability-redundant-declaration): only some systems declare it
#endif

namespace whittle {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace

#ifdef _WIN32

std::string quote_for_shell(const std::string& word) { return '"' + word + '"'; }

ShellResult run_shell(const std::string& command, const std::pair<std::string, std::string>& variable,
                      std::optional<double> seconds, const std::string& log) {
    std::string line = "cmd.exe /d /s /c \"set \"" + variable.first + '=' + variable.second +
                       "\" && cmd.exe /d /s /c \"" + command + "\" <nul >" +
                       (log.empty() ? "nul" : quote_for_shell(log)) + " 2>&1\"";
    STARTUPINFOA startup{sizeof startup};
    PROCESS_INFORMATION process{};
    const auto start = Clock::now();
    if (!CreateProcessA(nullptr, line.data(), nullptr, nullptr, FALSE, CREATE_SUSPENDED, nullptr, nullptr,
                        &startup, &process))
        throw Error("cannot start cmd.exe");
    const HANDLE job = CreateJobObjectA(nullptr, nullptr);
    AssignProcessToJobObject(job, process.hProcess);
    ResumeThread(process.hThread);
    ShellResult result;
    DWORD status = 0;
    if (WaitForSingleObject(process.hProcess, seconds ? static_cast<DWORD>(*seconds * 1000) : INFINITE) ==
            WAIT_OBJECT_0 &&
        GetExitCodeProcess(process.hProcess, &status)) {
        result.status = static_cast<int>(status);
    }
    result.seconds = seconds_since(start);
    TerminateJobObject(job, 1);
    for (const HANDLE handle : {job, process.hThread, process.hProcess}) CloseHandle(handle);
    return result;
}

#else

std::string quote_for_shell(const std::string& word) {
    std::string quoted = "'";
    for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
    return quoted + '\'';
}

ShellResult run_shell(const std::string& command, const std::pair<std::string, std::string>& variable,
                      std::optional<double> seconds, const std::string& log) {
    // The command has a process group of its own, which the terminal's interrupt does not reach. So a watcher
    // ends the group when this process is gone.
    std::string script =
        "export " + variable.first + '=' + quote_for_shell(variable.second) +
        "; (while kill -0 $PPID; do sleep 1; done; kill -9 0) >/dev/null 2>&1 &\nexec /bin/sh -c " +
        quote_for_shell(command);
    std::string name = "sh";
    std::string flag = "-c";
    char* const arguments[] = {name.data(), flag.data(), script.data(), nullptr};
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, 1, log.empty() ? "/dev/null" : log.c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&files, 1, 2);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    pid_t child = 0;
    const auto start = Clock::now();
    const int error = posix_spawn(&child, "/bin/sh", &files, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    if (error != 0) throw Error("cannot start /bin/sh: " + std::generic_category().message(error));

    // It is reaped only after its group is ended, so that its number cannot have been used again.
    siginfo_t ending{};
    while (waitid(P_PID, static_cast<id_t>(child), &ending, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           ending.si_pid == 0 && (!seconds || seconds_since(start) < *seconds)) {
        std::this_thread::sleep_for(
            std::chrono::duration<double>(std::clamp(seconds_since(start) / 20, 0.001, 0.05)));
    }
    ShellResult result{std::nullopt, seconds_since(start)};
    if (ending.si_pid != 0) result.status = ending.si_status + (ending.si_code == CLD_EXITED ? 0 : 128);
    kill(-child, SIGKILL);
    waitpid(child, nullptr, 0);
    return result;
}

#endif

TemporaryFolder::TemporaryFolder() {
    std::error_code error;
    const fs::path base = fs::temp_directory_path(error);
    std::random_device random;
    while (!error) {
        root_ = (base / ("whittle-" + std::to_string(random()))).string();
        if (!fs::create_directory(root_, error)) continue;
        fs::permissions(root_, fs::perms::owner_all, error);
        return;
    }
    throw Error("cannot make a temporary folder: " + error.message());
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(root_, ignored);
}

std::string TemporaryFolder::path(const std::string& name) const { return (fs::path(root_) / name).string(); }

void TemporaryFolder::remove(const std::string& name) const {
    std::error_code ignored;
    fs::remove(path(name), ignored);
}

}  // namespace whittle
