#pragma once

#include <cfenv>
#if defined(__MINGW32__) && defined(__SSE__)
#include <xmmintrin.h>
#endif

namespace whittle {

/// An engine's thread may flush denormals or round otherwise, and folding must not.
class DefaultFloats {
public:
    DefaultFloats() {
        std::fegetenv(&callers_);
        std::fesetenv(FE_DFL_ENV);
#if defined(__MINGW32__) && defined(__SSE__)
        // MinGW resets only the x87.
        _mm_setcsr(_MM_MASK_MASK);
#endif
    }
    DefaultFloats(const DefaultFloats&) = delete;
    DefaultFloats& operator=(const DefaultFloats&) = delete;
    ~DefaultFloats() { std::fesetenv(&callers_); }

private:
    std::fenv_t callers_{};
};

}  // namespace whittle
