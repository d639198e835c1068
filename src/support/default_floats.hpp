#pragma once

#include <cfenv>

namespace whittle {

/// An engine's thread may flush denormals or round otherwise, and folding must not.
class DefaultFloats {
public:
    DefaultFloats() {
        std::fegetenv(&callers_);
        std::fesetenv(FE_DFL_ENV);
    }
    DefaultFloats(const DefaultFloats&) = delete;
    DefaultFloats& operator=(const DefaultFloats&) = delete;
    ~DefaultFloats() { std::fesetenv(&callers_); }

private:
    std::fenv_t callers_{};
};

}  // namespace whittle
