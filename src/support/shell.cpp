#include "support/shell.hpp"

#include "support/error.hpp"

#include <uv.h>

#include <algorithm>
#include <cwchar>
#include <memory>

namespace whittle {

#ifdef _WIN32
namespace {

using Handle = std::unique_ptr<void, decltype(&CloseHandle)>;

std::wstring widened(const std::string& text) { return to_path(text).wstring(); }

Handle open_for_child(const std::string& path, DWORD access, DWORD creation) {
    SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
    constexpr DWORD kShared = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    HANDLE file = CreateFileW(widened(path).c_str(), access, kShared, &inherited, creation, 0, nullptr);
    if (file == INVALID_HANDLE_VALUE) throw Error("cannot open " + path + " for cmd.exe");
    return {file, CloseHandle};
}

/// This process's variables and one more, each with a zero after it.
std::wstring environment_with(const std::pair<std::string, std::string>& variable) {
    const std::wstring name = widened(variable.first + '=');
    std::wstring block = name + widened(variable.second) + L'\0';
    wchar_t* const own = GetEnvironmentStringsW();
    for (const wchar_t* entry = own; *entry != 0; entry += std::wcslen(entry) + 1) {
        if (_wcsnicmp(entry, name.c_str(), name.size()) != 0) block.append(entry).push_back(0);
    }
    FreeEnvironmentStringsW(own);
    return block;
}

}  // namespace

// No path on Windows has a quote.
std::string quote_for_shell(const std::string& word) { return '"' + word + '"'; }

// libuv cannot end what a process has started, which takes a job object.
ShellResult run_shell(const std::string& command, const std::pair<std::string, std::string>& variable,
                      std::optional<double> seconds, const std::string& log) {
    const Handle job(CreateJobObjectW(nullptr, nullptr), CloseHandle);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);

    const Handle input = open_for_child("NUL", GENERIC_READ, OPEN_EXISTING);
    const Handle output = open_for_child(log.empty() ? "NUL" : log, GENERIC_WRITE, CREATE_ALWAYS);
    STARTUPINFOW files{};
    files.cb = sizeof files;
    files.dwFlags = STARTF_USESTDHANDLES;
    files.hStdInput = input.get();
    files.hStdOutput = files.hStdError = output.get();
    // Without a path, a cmd.exe in the current folder would come first.
    std::wstring shell(MAX_PATH, 0);
    shell.resize(GetSystemDirectoryW(shell.data(), MAX_PATH));
    shell += L"\\cmd.exe";
    std::wstring line = widened("cmd.exe /d /s /c \"" + command + '"');
    std::wstring environment = environment_with(variable);
    PROCESS_INFORMATION started{};
    const std::uint64_t start = uv_hrtime();
    if (!CreateProcessW(shell.c_str(), line.data(), nullptr, nullptr, TRUE,
                        CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT, environment.data(), nullptr, &files,
                        &started))
        throw Error("cannot start cmd.exe: " +
                    std::system_category().message(static_cast<int>(GetLastError())));
    const Handle process(started.hProcess, CloseHandle), thread(started.hThread, CloseHandle);
    AssignProcessToJobObject(job.get(), process.get());
    ResumeThread(thread.get());

    ShellResult result;
    const auto milliseconds = static_cast<DWORD>(std::min(seconds.value_or(4e6), 4e6) * 1000);
    if (DWORD status = 0; WaitForSingleObject(process.get(), milliseconds) == WAIT_OBJECT_0 &&
                          GetExitCodeProcess(process.get(), &status))
        result.status = static_cast<int>(status);
    result.seconds = static_cast<double>(uv_hrtime() - start) / 1e9;
    TerminateJobObject(job.get(), 1);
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
    // The command has a process group of its own. A watcher in it ends the group when the pipe on its
    // descriptor 3 closes, which also happens if this process is killed.
    const std::string script = "(read _ <&3; kill -9 0) & export " + variable.first + '=' +
                               quote_for_shell(variable.second) + "; exec /bin/sh -c " +
                               quote_for_shell(command) + " 3<&- >" +
                               quote_for_shell(log.empty() ? "/dev/null" : log) + " 2>&1";
    const char* arguments[] = {"/bin/sh", "-c", script.c_str(), nullptr};
    uv_loop_t loop{};
    if (uv_loop_init(&loop) != 0) throw Error("cannot start /bin/sh: too many files are open");
    uv_pipe_t lifeline;
    uv_pipe_init(&loop, &lifeline, 0);
    uv_stdio_container_t files[4] = {};
    files[3] = {uv_stdio_flags(UV_CREATE_PIPE | UV_READABLE_PIPE),
                {reinterpret_cast<uv_stream_t*>(&lifeline)}};
    uv_process_options_t options{};
    options.file = arguments[0];
    options.args = const_cast<char**>(arguments);
    options.flags = UV_PROCESS_DETACHED;
    options.stdio = files;
    options.stdio_count = 4;
    options.exit_cb = [](uv_process_t* ended, std::int64_t code, int signal) {
        static_cast<ShellResult*>(ended->data)->status = signal != 0 ? 128 + signal : static_cast<int>(code);
    };

    ShellResult result;
    uv_process_t process{};
    process.data = &result;
    const std::uint64_t start = uv_hrtime();
    const int error = uv_spawn(&loop, &process, &options);
    uv_timer_t timer;
    uv_timer_init(&loop, &timer);
    const auto stop = [](uv_timer_t* expired) { uv_stop(expired->loop); };
    uv_timer_start(&timer, stop, static_cast<std::uint64_t>(std::min(seconds.value_or(1e9), 1e9) * 1000), 0);
    uv_unref(reinterpret_cast<uv_handle_t*>(&timer));
    uv_run(&loop, UV_RUN_DEFAULT);
    const ShellResult in_time{result.status, static_cast<double>(uv_hrtime() - start) / 1e9};
    if (error == 0) uv_kill(-process.pid, SIGKILL);
    uv_run(&loop, UV_RUN_DEFAULT);  // reaps a command whose time ran out
    const auto close = [](uv_handle_t* handle, void*) { uv_close(handle, nullptr); };
    uv_walk(&loop, close, nullptr);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    if (error != 0) throw Error(std::string("cannot start /bin/sh: ") + uv_strerror(error));
    return in_time;
}
#endif

TemporaryFolder::TemporaryFolder() {
    std::error_code unset;
    const std::string pattern = (std::filesystem::temp_directory_path(unset) / "whittle-XXXXXX").string();
    uv_fs_t request{};
    const int error = unset ? UV_ENOENT : uv_fs_mkdtemp(nullptr, &request, pattern.c_str(), nullptr);
    if (error == 0) root_ = to_path(request.path);
    uv_fs_req_cleanup(&request);
    if (error != 0) throw Error(std::string("cannot make a temporary folder: ") + uv_strerror(error));
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
}

}  // namespace whittle
