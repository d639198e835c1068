// The part of compare.py that runs an optimizer in process. Each optimizer has a program of its own, so that
// one's crashes, libraries and peak memory are not the other's.
//
// A request on stdin is a line "COMMAND PATH". The answer is a line "done ...", or "done failed CAUSE".
//
//   name -      the optimizer and its version
//   time PATH   optimizes for speed: "SECONDS INSTRUCTIONS PEAK GROWTH", the last two in bytes and 0 if
//   unknown
#pragma once

#include "spirv/binary.hpp"

#include <string>

namespace whittle::bench {

struct Subject {
    std::string name;
    /// Without validation. Throws.
    spirv::Words (*optimize)(spirv::WordSpan words);
    /// Answers other commands; may be null.
    std::string (*other)(const std::string& command, spirv::WordSpan words);
};

int serve(const Subject& subject);

/// No words for a file that is not whole words. Throws Error.
spirv::Words read_module(const std::string& path);

}  // namespace whittle::bench
