#include "support/process.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <utility>

#ifdef __linux__
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#elif defined(_WIN32)
#include <fcntl.h>
#include <io.h>
#endif

namespace whittle {
namespace {

constexpr std::size_t kSlots = 4096;

/// The memory that all the processes share. A guarded call has the slot that its input hashes to.
struct Shared {
    std::atomic<int> calls[kSlots];  ///< that have not returned
    bool is_suspect[kSlots];         ///< a worker died during one
    std::atomic<bool> journal_failed;
    std::atomic<int> driver_calls;
    char driver[256];
    char log[1 << 16];
}* shared = nullptr;

std::shared_ptr<void> counted_in(std::atomic<int>& calls) {
    ++calls;
    return {&calls, [](std::atomic<int>* count) { --*count; }};
}

std::map<std::string, std::string> remembered;  // by earlier workers

#ifdef __linux__
constexpr int kFaults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
int journal = -1;  // a file of records: two sizes, a key and a value

void read_journal() {
    lseek(journal, 0, SEEK_SET);
    for (std::size_t sizes[2]; read(journal, sizes, sizeof sizes) == sizeof sizes;) {
        std::string record(sizes[0] + sizes[1], 0);
        if (read(journal, record.data(), record.size()) != std::ssize(record)) break;
        remembered.emplace(record.substr(0, sizes[0]), record.substr(sizes[0]));
    }
    [[maybe_unused]] const int emptied = ftruncate(journal, 0);
}

int wait_for(pid_t child) {
    int status = -1;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    return status;
}

bool is_crash(int status) {
    return WIFSIGNALED(status) && std::ranges::count(kFaults, WTERMSIG(status)) != 0;
}

/// For a new child: it is killed when `parent` ends.
void end_with(pid_t parent) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent) _exit(1);
}

/// glslang fills 50 MB with its built-ins before it reads a shader, and with small pages a quarter of that
/// time goes to page faults. This is a hint, and nothing is resident until it is used.
void use_huge_pages() {
#ifdef __GLIBC__
    constexpr int kHeapBytes = 60 << 20;
    constexpr std::size_t kMoreThanIsFree = 1 << 20;
    char* const first = static_cast<char*>(sbrk(0));  // glibc keeps it at the start of a page
    mallopt(M_TOP_PAD, kHeapBytes);
    void* volatile block = std::malloc(kMoreThanIsFree);
    std::free(block);
    madvise(first, static_cast<std::size_t>(static_cast<char*>(sbrk(0)) - first), MADV_HUGEPAGE);
#endif
}

/// Tries `work` in a copy of this process. There it runs apart, so that the log outlasts the crash.
bool crashes(const std::function<void()>& work, const std::function<const char*()>& log) noexcept {
    const pid_t worker = getpid();
    if (const pid_t copy = fork(); copy != 0) return is_crash(wait_for(copy));
    end_with(worker);
    prctl(PR_SET_DUMPABLE, 0);
    close_range(STDOUT_FILENO, STDERR_FILENO, 0);
    shared->log[0] = 0;
    if (!is_crash(run_apart([&, copy = getpid()] { return end_with(copy), work(), 0; }))) _exit(0);
    if (log) shared->log[std::string_view(log()).copy(shared->log, sizeof shared->log - 1)] = 0;
    std::abort();
}

const char* guard(std::string_view input, const std::function<void()>& work,
                  const std::function<const char*()>& log) {
    const std::size_t slot = std::hash<std::string_view>()(input) % kSlots;
    // A copy of the process is made only while no thread can hold one of the library's locks.
    static std::shared_mutex in_library;
    if (shared->is_suspect[slot]) {
        const std::lock_guard alone(in_library);
        thread_local std::string logged;
        if (crashes(work, log)) return (logged = shared->log).c_str();
    }
    const std::shared_lock with_others(in_library);
    const auto call = counted_in(shared->calls[slot]);
    return work(), nullptr;
}

}  // namespace

void prepare_process() {
    constexpr std::size_t kStackBytes = std::size_t{64} << 20;
    std::signal(SIGXFSZ, SIG_IGN);
    if (rlimit limit{}; getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < kStackBytes) {
        limit.rlim_cur = std::min<rlim_t>(kStackBytes, limit.rlim_max);
        setrlimit(RLIMIT_STACK, &limit);
    }
#ifdef __GLIBC__
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kStackBytes);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
    // Otherwise each shader's memory goes back to the system, and the next one faults it in again.
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
#endif
}

std::optional<std::string> become_worker() {
    // A sanitizer would turn a fault into an exit, and an ignored SIGCHLD would lose the worker's status.
    for (const int signal : kFaults) std::signal(signal, SIG_DFL);
    std::signal(SIGCHLD, SIG_DFL);
    void* memory = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return std::nullopt;
    shared = static_cast<Shared*>(memory);
    guard_of_worker = guard;
    // No file may take the number of a standard stream that is closed. These can be neither read nor written.
    for (int stream = 0; stream <= STDERR_FILENO; ++stream)
        if (fcntl(stream, F_GETFD) < 0) open("/", O_PATH);
    journal = memfd_create("whittle", MFD_CLOEXEC);
    fcntl(journal, F_SETFL, O_APPEND);

    for (const pid_t parent = getpid();; read_journal()) {
        const pid_t worker = fork();
        if (worker == 0) end_with(parent);
        if (worker == 0) use_huge_pages();
        if (worker <= 0) return std::nullopt;
        const int status = wait_for(worker);
        if (WIFSIGNALED(status) && !is_crash(status)) std::raise(WTERMSIG(status));
        if (!is_crash(status)) _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));

        bool has_new_suspect = false;
        for (std::size_t slot = 0; slot < kSlots; ++slot) {
            if (shared->calls[slot].exchange(0) != 0)
                has_new_suspect |= !std::exchange(shared->is_suspect[slot], true);
        }
        const bool was_in_driver = shared->driver_calls.exchange(0) != 0;
        if (has_new_suspect && !shared->journal_failed) continue;
        if (has_new_suspect)
            return "glslang or SPIRV-Tools crashed, and there was no room to keep what a new start needs";
        const std::string driver = std::string("the Vulkan driver ") + shared->driver;
        const std::string cause = std::string(" crashed: ") + strsignal(WTERMSIG(status));
        if (was_in_driver) return driver + cause;
        return "internal error: whittle" + cause + (shared->driver[0] != 0 ? ", while using " + driver : "");
    }
}

void remember(const std::string& key, std::string_view value) {
    if (shared == nullptr) return;
    const std::size_t sizes[] = {key.size(), value.size()};
    const auto record = (std::string(reinterpret_cast<const char*>(sizes), sizeof sizes) + key).append(value);
    if (write(journal, record.data(), record.size()) != std::ssize(record)) shared->journal_failed = true;
}

int run_apart(const std::function<int()>& work) {
    const pid_t child = vfork();    // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) _exit(work());  // NOLINT(clang-analyzer-unix.Vfork)
    return wait_for(child);
}
#else
}  // namespace

// The linker sets the stack size.
void prepare_process() {
#ifdef _WIN32
    for (std::FILE* stream : {stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
#endif
}
std::optional<std::string> become_worker() { return {}; }
void remember(const std::string&, std::string_view) {}
#endif

std::shared_ptr<void> enter_driver(std::string_view name) {
    if (shared == nullptr) return nullptr;
    if (!name.empty()) shared->driver[name.copy(shared->driver, sizeof shared->driver - 1)] = 0;
    return counted_in(shared->driver_calls);
}

const std::string* recall(const std::string& key) {
    return remembered.contains(key) ? &remembered.at(key) : nullptr;
}

}  // namespace whittle
