// Messages and progress on standard error. Colour and the bar appear only on a terminal.
#pragma once

#include <whittle/diagnostic.hpp>

#include <chrono>
#include <cstddef>
#include <mutex>
#include <string>

namespace whittle {

/// With `?` for each control character but a tab.
std::string printable(std::string_view text);

/// `to_string`, safe to show: control characters, which names in a shader can hold, become `?`.
std::string render(const Diagnostic& diagnostic, bool colour);

/// Prints one message. Setting NO_COLOR turns the colour off.
void report(const Diagnostic& diagnostic);

/// A bar that shows how many of several jobs are done. It erases itself at the end.
class ProgressBar {
public:
    explicit ProgressBar(std::size_t total);
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    /// One more job is done. Thread-safe.
    void advance();

private:
    void draw();

    const std::size_t total_;
    const bool visible_;
    std::mutex mutex_;
    std::size_t done_ = 0;
    std::chrono::steady_clock::time_point drawn_at_;
};

}  // namespace whittle
