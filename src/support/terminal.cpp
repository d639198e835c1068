#include "support/terminal.hpp"

#include <uv.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace whittle {
namespace {

std::string_view environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

#ifdef _WIN32
/// A console understands escape sequences only when it is asked to.
bool has_escapes() {
    HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
    DWORD mode = 0;
    return GetConsoleMode(console, &mode) &&
           SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

/// A console would read bytes in its own code page.
void print(const std::string& text) {
    std::wstring wide(text.size(), 0);
    const int size = static_cast<int>(text.size());
    DWORD count = static_cast<DWORD>(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
    if (uv_guess_handle(2) != UV_TTY ||
        !WriteConsoleW(GetStdHandle(STD_ERROR_HANDLE), wide.data(), count, &count, nullptr))
        std::fputs(text.c_str(), stderr);
}
#else
bool has_escapes() { return true; }
void print(const std::string& text) { std::fputs(text.c_str(), stderr); }
#endif

/// Whether standard error is a terminal that understands escape sequences.
bool on_terminal() { return uv_guess_handle(2) == UV_TTY && environment("TERM") != "dumb" && has_escapes(); }

}  // namespace

std::string printable(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = (static_cast<unsigned char>(c) < ' ' && c != '\t') || c == 0x7F ? '?' : c;
    return result;
}

std::string render(const Diagnostic& diagnostic, bool colour) {
    std::string text = to_string(diagnostic);
    const auto is_control = [](unsigned char c) { return (c < ' ' && c != '\n' && c != '\t') || c == 0x7F; };
    std::replace_if(text.begin(), text.end(), is_control, '?');
    if (!colour) return text;
    constexpr const char* kColours[] = {"\033[1;36m", "\033[1;35m", "\033[1;31m"};  // by Severity
    const std::size_t message = text.size() - diagnostic.message.size();
    const std::size_t label = message - to_string({diagnostic.severity, {}, {}}).size();
    text.insert(message, "\033[0m").insert(label, kColours[static_cast<int>(diagnostic.severity)]);
    return "\033[1m" + text;
}

void report(const Diagnostic& diagnostic) {
    print(render(diagnostic, on_terminal() && environment("NO_COLOR").empty()) + '\n');
}

ProgressBar::ProgressBar(std::size_t total) : total_(total), visible_(total > 1 && on_terminal()) {
    if (visible_) draw();
}

ProgressBar::~ProgressBar() {
    if (visible_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::advance() {
    if (!visible_) return;
    const std::lock_guard lock(mutex_);
    done_ = std::min(done_ + 1, total_);
    if (done_ == total_ || std::chrono::steady_clock::now() - drawn_at_ > std::chrono::milliseconds(50))
        draw();
}

void ProgressBar::draw() {
    constexpr std::size_t kWidth = 30;
    std::string bar(done_ * kWidth / total_, '#');
    bar.resize(kWidth, '-');
    std::fprintf(stderr, "\r[%s] %zu/%zu", bar.c_str(), done_, total_);
    drawn_at_ = std::chrono::steady_clock::now();
}

}  // namespace whittle
