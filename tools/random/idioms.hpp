// Whole idioms that the passes look for, in many spellings and with near misses. Each is defined for all
// values of its operands, and leaves its result in `uint r`.
//
// An idiom has the holes of patterns.hpp, for the type uint, and choices:
//
//   `a'b'c`     any of them             `!a'b'c`   mostly the first; the others are near misses
//   `K:a'b'c`   the same place in each list that is called K        `K`   what the first K gave
//
// A choice may hold `K`s, written \K.
#pragma once

#include <span>
#include <string_view>

namespace whittle::random {

struct Idiom {
    std::string_view text;
    bool writes = false;  ///< to the invocation's slice
};

extern const std::span<const Idiom> kIdioms;
/// The functions that they call.
extern const std::string_view kIdiomHelpers;
/// Those that need robust access, and their declarations. `here` is the first of an invocation's four words
/// of `edge`, and it has a row of the image.
extern const std::span<const Idiom> kEdgeIdioms;
extern const std::string_view kEdgeInterface;
/// About `limits`, which all inputs meet, and about the invocation.
extern const std::span<const std::string_view> kAssumptions;
/// Ways to fill `shared uint staged[4]`, up to a barrier.
extern const std::span<const std::string_view> kStagings;

}  // namespace whittle::random
