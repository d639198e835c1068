// Settings of the whole process, and outliving a crash of code that is not ours. No fault is ever caught.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace whittle {

/// For a program's `main`: gives every thread a deep stack, since glslang recurses once for each term of an
/// expression, and makes a write past the file size limit an error, not a signal.
void prepare_process();

/// For a program's `main`, before it has threads: returns nothing in a child process, and ends as that worker
/// ends. If the worker crashes during a `guarded` call, it returns again in a new one. After any other crash
/// it returns in the parent, with a message. Without a worker, what follows here guards and keeps nothing.
std::optional<std::string> become_worker();

/// Only a worker sets it, so a library that calls `guarded` links nothing of this.
inline const char* (*guard_of_worker)(std::string_view, const std::function<void()>&,
                                      const std::function<const char*()>&) = nullptr;

/// Calls `work`, which gives `input` to a library, and returns null. If an earlier worker died during such a
/// call, it is first tried in a copy of the process. If it crashes there, the result is what `log` then
/// gives, which must not allocate. Not reentrant.
inline const char* guarded(std::string_view input, const std::function<void()>& work,
                           const std::function<const char*()>& log = {}) {
    return guard_of_worker != nullptr ? guard_of_worker(input, work, log) : (work(), nullptr);
}

/// A new worker starts from the beginning. These keep for it what cannot or need not be done twice.
void remember(const std::string& key, std::string_view value = {});
const std::string* recall(const std::string& key);

/// While the result lives, a crash on any thread is put down to the Vulkan driver that was named last.
[[nodiscard]] std::shared_ptr<void> enter_driver(std::string_view name = {});

/// Linux only. Calls `work` in a process that shares this one's memory, and gives its status as `waitpid`
/// does, or -1 if there can be no process.
int run_apart(const std::function<int()>& work);

}  // namespace whittle
