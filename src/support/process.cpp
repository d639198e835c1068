#include "support/process.hpp"

#ifdef _WIN32

#include <windows.h>

namespace whittle {

void prepare_process() {}  // the linker sets the stack size

bool survives(const std::function<void()>& work) {
#ifdef _MSC_VER
    constexpr DWORD kCxxException = 0xE06D7363;
    __try {
        work();
    } __except (GetExceptionCode() == kCxxException ? EXCEPTION_CONTINUE_SEARCH : EXCEPTION_EXECUTE_HANDLER) {
        return false;
    }
#else
    work();
#endif
    return true;
}

}  // namespace whittle

#else

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <memory>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace whittle {
namespace {

constexpr std::size_t kStackBytes = std::size_t{64} << 20;
constexpr int kFaults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

struct sigaction previous_actions[NSIG];
thread_local sigjmp_buf* way_out = nullptr;

void on_fault(int signal) {
    if (way_out != nullptr) siglongjmp(*way_out, 1);
    // Not ours. A faulting instruction runs again on return, and so meets the old action with its state
    // intact.
    sigaction(signal, &previous_actions[signal], nullptr);
    if (signal == SIGABRT) raise(signal);
}

bool install_handlers() {
    struct sigaction action {};
    action.sa_handler = on_fault;
    action.sa_flags = SA_ONSTACK | SA_NODEFER;
    for (const int signal : kFaults) sigaction(signal, &action, &previous_actions[signal]);
    return true;
}

/// Where a thread's handler runs when its own stack has overflowed.
class SignalStack {
public:
    SignalStack() {
        stack_t stack{};
        stack.ss_sp = memory_.get();
        stack.ss_size = kBytes;
        sigaltstack(&stack, &previous_);
    }
    ~SignalStack() { sigaltstack(&previous_, nullptr); }

private:
    static constexpr std::size_t kBytes = std::size_t{1} << 17;
    std::unique_ptr<char[]> memory_{new char[kBytes]};
    stack_t previous_{};
};

}  // namespace

void prepare_process() {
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

bool survives(const std::function<void()>& work) {
    [[maybe_unused]] static const bool installed = install_handlers();
    thread_local const SignalStack signal_stack;

    struct Restore {
        sigjmp_buf* const outer = way_out;
        ~Restore() { way_out = outer; }
    } const restore;
    sigjmp_buf here;
    if (sigsetjmp(here, 1) != 0) return false;
    way_out = &here;
    work();
    return true;
}

}  // namespace whittle

#endif
