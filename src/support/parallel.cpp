#include "support/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif

namespace whittle {

unsigned available_threads() {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return static_cast<unsigned>(CPU_COUNT(&allowed));
#endif
    return std::max(std::thread::hardware_concurrency(), 1U);
}

void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& task) {
    std::atomic<std::size_t> next = 0;
    std::mutex mutex;
    std::exception_ptr failure;
    std::size_t failed_task = count;

    const auto work = [&] {
        for (std::size_t index = next++; index < count; index = next++) {
            try {
                task(index);
            } catch (...) {
                next = count;
                const std::lock_guard lock(mutex);
                if (index < failed_task) failure = std::current_exception();
                failed_task = std::min(failed_task, index);
            }
        }
    };

    const std::size_t wanted = std::min<std::size_t>(threads == 0 ? available_threads() : threads, count);
    std::vector<std::thread> workers;
    workers.reserve(wanted);
    try {
        while (workers.size() + 1 < wanted) workers.emplace_back(work);
    } catch (const std::system_error&) {
        // The system has no more threads to give: those we have do all the tasks.
    }
    work();
    for (std::thread& worker : workers) worker.join();
    if (failure) std::rethrow_exception(failure);
}

}  // namespace whittle
