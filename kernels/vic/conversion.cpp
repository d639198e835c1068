#include "vic/conversion.hpp"

#include <algorithm>
#include <limits>

namespace whittle::vic {
namespace {

std::int32_t lowest(const Colours& colours) { return std::min(colours.low, colours.high) >> 2; }

/// With s for the sum of the products of 8-bit samples, ((4 s >> shift) + offset) >> 10 is
/// (s + this) >> (shift + 8), plus the clamp's low end.
std::int64_t folded_offset(const Colours& colours, std::size_t row) {
    return std::int64_t{colours.matrix.rows[row][3] - lowest(colours) * 1024} * (1 << colours.matrix.shift) >>
           2;
}

bool folds(const Colours& colours) {
    using Limits = std::numeric_limits<std::int32_t>;
    for (std::size_t row = 0; row < 3; ++row) {
        std::int64_t least = folded_offset(colours, row);
        std::int64_t most = least;
        for (const std::int32_t weight : std::span(colours.matrix.rows[row]).first(3))
            (weight < 0 ? least : most) += weight * 255;
        if (least < Limits::min() || most > Limits::max()) return false;
    }
    return true;
}

Conversion fold(const Colours& colours, const Format& from, const Format& to,
                std::optional<std::uint32_t> alpha) {
    Conversion made{};
    made.alpha_at = from.bit_of(kAlpha);
    made.colours_at = made.alpha_at == 0 ? 8 : 0;
    for (std::size_t row = 0; row < 3; ++row) {
        for (std::size_t i = 0; i < 3; ++i)
            made.columns[from.bytes[i] - made.colours_at / 8][row] = colours.matrix.rows[row][i];
        made.offsets[row] = static_cast<std::int32_t>(folded_offset(colours, row));
        made.places[row] = 1U << to.bit_of(row);
    }
    made.shift = colours.matrix.shift + 8;
    made.range = (colours.high >> 2) - lowest(colours);
    made.places[kAlpha] = alpha ? 0 : 1U << to.bit_of(kAlpha);
    const auto low = static_cast<std::uint32_t>(lowest(colours));
    made.fill = to.pack({low, low, low, alpha.value_or(0)});
    made.keep = alpha ? ~(255U << to.bit_of(kAlpha)) : ~0U;
    made.is_copy = colours.change_nothing() && from.bytes == to.bytes ? 1 : 0;
    return made;
}

}  // namespace

bool folds(const Job& job) {
    return folds(job.colours) &&
           std::ranges::all_of(job.slots(), [](const Slot& slot) { return folds(slot.paint.colours); });
}

Conversion slot_conversion(const Job& job, const Slot& slot) {
    // A slot that blends needs its own alpha first.
    const bool is_final = job.alpha && slot.paint.blend == Blend::Replace;
    return fold(slot.paint.colours, *slot.image.format, *job.output.format,
                is_final ? job.alpha : slot.paint.alpha);
}

Conversion output_conversion(const Job& job) {
    return fold(job.colours, *job.output.format, *job.output.format, std::nullopt);
}

AlphaFill alpha_fill(const Job& job) {
    const std::uint32_t at = job.output.format->bit_of(kAlpha);
    return {at, job.alpha ? ~(255U << at) : ~0U, job.alpha.value_or(0) << at};
}

std::uint32_t background_word(const Job& job) {
    const AlphaFill alpha = alpha_fill(job);
    return (job.output.format->pack(job.background) & alpha.keep) | alpha.fill;
}

}  // namespace whittle::vic
