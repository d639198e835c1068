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

}  // namespace whittle
