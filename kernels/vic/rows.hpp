// The CPU's loops over a row, written for the compiler to vectorize. A word lies at any address. What a loop
// writes overlaps nothing else that it is given.
#pragma once

#include "vic/conversion.hpp"

namespace whittle::vic {

void fill_words(std::uint32_t word, std::size_t count, std::uint8_t* out);
void convert_words(const Conversion& conversion, const std::uint8_t* words, std::size_t count,
                   std::uint8_t* out);
/// Two pixels for each pair of chroma bytes.
void convert_pairs(const Conversion& conversion, const std::uint8_t* luma, const std::uint8_t* chroma,
                   std::size_t pairs, std::uint8_t* out);
void blend_words(const Paint& paint, AlphaFill alpha, const std::uint8_t* above, std::size_t count,
                 std::uint8_t* below);

void interleave(const std::uint8_t* first, const std::uint8_t* second, std::size_t count, std::uint8_t* out);
/// Every `step`th byte.
void take_bytes(const std::uint8_t* bytes, std::size_t step, std::size_t count, std::uint8_t* out);
/// The words of two pixels for each pair of chroma bytes.
void spread_pairs(const std::uint8_t* luma, const std::uint8_t* chroma, std::size_t pairs, std::uint8_t* out);
void take_luma(const std::uint8_t* words, std::size_t count, std::uint8_t* out);
/// The pair of mean chroma bytes of each two by two words.
void mean_chroma(const std::uint8_t* upper, const std::uint8_t* lower, Siting across, std::size_t pairs,
                 std::uint8_t* out);

void add_weighted(const std::uint8_t* bytes, std::int32_t weight, std::size_t count, std::int32_t* sums);
/// Filters pixels of four sums into words. `position` is that of the first word's first tap, in 16.16. It
/// reads at least two taps, and `scratch` holds four sums for each word.
void filter_across(const std::int32_t* sums, std::int32_t position, std::int32_t step, Filter filter,
                   std::size_t count, std::int32_t* scratch, std::uint8_t* out);

}  // namespace whittle::vic
