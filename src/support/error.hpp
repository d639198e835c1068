#pragma once

#include <whittle/diagnostic.hpp>

#include <stdexcept>
#include <string>

namespace whittle {

/// The input is wrong. Commands print it and exit with 1.
class Error : public std::runtime_error {
public:
    explicit Error(const std::string& message);
    explicit Error(Diagnostic diagnostic);

    const Diagnostic& diagnostic() const { return diagnostic_; }

private:
    Diagnostic diagnostic_;
};

/// The input may be right, but we or the machine cannot handle it. Commands that need a verdict exit with 3.
class Unsupported : public Error {
public:
    using Error::Error;
};

/// Whether it is about a fault of ours. Commands then exit with 3, since the input may be right.
inline bool is_internal(const Diagnostic& diagnostic) {
    return diagnostic.message.starts_with("internal error");
}

}  // namespace whittle
