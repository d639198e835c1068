// The manual page and the shells' completions, made from what the commands declare.
#pragma once

#include "cli/command.hpp"

namespace whittle::cli {

std::string man_page(std::span<const CommandInfo> commands);

/// For bash, zsh or fish. Throws UsageError for another shell.
std::string completions(std::span<const CommandInfo> commands, const std::string& shell);

}  // namespace whittle::cli
