// Writes a job as the structs of parameters.glsl.
#include "vic/plan.hpp"

#include <bit>
#include <cstddef>
#include <cstring>

namespace whittle::vic {
namespace {

using kernels::divide_up;

template <typename Number>
std::uint32_t word(Number number) {
    return static_cast<std::uint32_t>(number);
}

template <typename Number>
std::int32_t level(Number number) {
    return static_cast<std::int32_t>(number);
}

shared::Box box_of(const Rect& rect) {
    return {word(rect.left), word(rect.top), word(rect.right), word(rect.bottom)};
}
shared::Rows rows_of(const RowMap& rows) { return {rows.shift, rows.keep, rows.set, rows.last}; }
std::uint32_t last_word(const Range& range) { return word(range.size / 4 - 1); }

shared::Plane plane_of(const Plane& plane, const Range& range) {
    const bool is_tiled = plane.block_gobs != 0;
    return {word(plane.offset - range.offset), word(plane.row_pitch), word(is_tiled),
            is_tiled ? word(std::countr_zero(plane.block_gobs)) : 0};
}

shared::Sampling sampling_of(const Axis& axis) {
    const std::int64_t origin = axis.origin - axis.to_first_tap();
    return {word(origin),
            word(origin + axis.chroma_shift),
            word(axis.step),
            1U << word(axis.filter),
            axis.first,
            axis.last,
            0,
            0};
}

shared::uvec4 chroma_weights(const Job& job) {
    shared::uvec4 weights{};
    for (std::size_t axis = 0; axis < 2; ++axis) {
        for (const std::int32_t pixel : chroma_sources(job.sitings[axis])) ++weights[axis * 2 + word(pixel)];
    }
    return weights;
}

template <typename Parameters>
void finish(Plan& plan, const Parameters& parameters, const void* end) {
    static_assert(sizeof(parameters) <= WHITTLE_VIC_UNIFORM_SIZE);
    plan.parameters_size = word(static_cast<const char*>(end) - reinterpret_cast<const char*>(&parameters));
    std::memcpy(plan.parameters.data(), &parameters, plan.parameters_size);
}

/// Adds the rows of workgroups that cover a target with blocks `width` wide, `across` of them in each.
/// Returns where workgroup (0, 0) is.
std::array<std::uint32_t, 2> cover(Plan& plan, const shared::Box& target, std::uint32_t width,
                                   std::uint32_t across) {
    const std::uint32_t left = target.left / width * width, top = target.top / plan.band * plan.band;
    const std::uint32_t above = plan.groups.height * plan.band;
    plan.groups.width = std::max(plan.groups.width, word(divide_up(target.right - left, width * across)));
    plan.groups.height += word(divide_up(target.bottom - top, plan.band));
    return {left, top - above};
}

void write_words(const Job& job, Plan& plan) {
    const shared::Box target = box_of(job.target);
    const auto [x, y] = cover(plan, target, 4, plan.columns);
    const AlphaFill alpha = alpha_fill(job);
    shared::Parameters made{target,
                            {},
                            last_word(plan.sources[0]),
                            last_word(plan.sources[1]),
                            last_word(plan.sources[2]),
                            plan.band,
                            chroma_weights(job),
                            x,
                            y,
                            word(job.slot_count),
                            background_word(job),
                            alpha.at,
                            alpha.keep,
                            alpha.fill,
                            job.output.format->planes,
                            output_conversion(job),
                            {}};
    for (std::size_t i = 0; i < made.plane_count; ++i)
        made.planes[i] = plane_of(job.output.planes[i], plan.output);
    shared::Layer* layer = made.layers;
    for (std::size_t s = job.slot_count; s-- > 0;) {
        const Slot& slot = job.all_slots[s];
        const auto& [across, down] = slot.axes;
        const Image& image = slot.image;
        *layer = {box_of(slot.shown),
                  word(across.offset()),
                  word(down.offset()),
                  image.format->planes,
                  word(slot.paint.blend),
                  {},
                  slot_conversion(job, slot),
                  sampling_of(across),
                  sampling_of(down),
                  {rows_of(image.rows[0]), rows_of(image.rows[1])},
                  slot.paint.opacity,
                  0,
                  0,
                  0};
        for (std::size_t i = 0; i < layer->plane_count; ++i)
            layer->planes[i] = plane_of(image.planes[i], plan.sources[i]);
        ++layer;
    }
    finish(plan, made, layer);
}

/// The samples of a plane whose pixel at `phase` is in a rectangle, with columns in bytes.
shared::Box samples_in(const Rect& rect, const Field& field, std::array<std::int32_t, 2> phase) {
    const auto edge = [](std::int32_t at, std::int32_t own, std::uint32_t shift) {
        return (word(at - own) + shift) >> shift;
    };
    return {edge(rect.left, phase[0], field.shift_x) * field.size, edge(rect.top, phase[1], field.shift_y),
            edge(rect.right, phase[0], field.shift_x) * field.size,
            edge(rect.bottom, phase[1], field.shift_y)};
}

/// The pixels of a sample, along one axis, that can differ and count.
std::array<std::int32_t, 2> phases_of(const Job& job, std::size_t axis, std::uint32_t shift) {
    const bool is_even = std::ranges::all_of(job.slots(), [&](const Slot& slot) {
        const Rect& shown = slot.shown;
        return ((axis == 0 ? shown.left | shown.right : shown.top | shown.bottom) |
                slot.axes[axis].offset()) %
                   2 ==
               0;
    });
    return shift == 0 || is_even ? std::array{0, 0} : chroma_sources(job.sitings[axis]);
}

void write_moves(const Job& job, Plan& plan) {
    const Format& format = *job.output.format;
    const bool is_tiled =
        std::ranges::any_of(job.output.used(), [](const Plane& plane) { return plane.block_gobs != 0; });
    shared::MoveParameters made{{}, word(job.slot_count), is_tiled ? 2U : 1U, 0, 0, {}};
    for (shared::Pass& pass : made.passes) pass.first_group = ~0U;
    shared::Move* move = made.moves;
    for (std::size_t i = 0; i < format.planes; ++i) {
        const Field& field = format.field_in(i);
        const auto across = phases_of(job, 0, field.shift_x), down = phases_of(job, 1, field.shift_y);
        const shared::Box target = samples_in(job.target, field, {});
        const std::uint32_t first_group = plan.groups.height;
        const auto [x, y] =
            cover(plan, target, 16, plan.columns / (plan.build == kMoveWhole ? made.row_step : 4));
        made.passes[i] = {target,
                          plane_of(job.output.planes[i], plan.output),
                          x,
                          y,
                          first_group,
                          format.pattern(i, job.background),
                          word(move - made.moves),
                          word(across[1] - across[0] + down[1] - down[0]),
                          last_word(plan.sources[i]),
                          0};
        for (std::int32_t row = down[0]; row <= down[1]; ++row) {
            for (std::int32_t column = across[0]; column <= across[1]; ++column) {
                for (const Slot& slot : job.slots()) {
                    *move++ = {samples_in(slot.shown, field, {column, row}),
                               plane_of(slot.image.planes[i], plan.sources[i]),
                               word((slot.axes[0].offset() + column) >> field.shift_x) * field.size,
                               word((slot.axes[1].offset() + row) >> field.shift_y),
                               0,
                               0};
                }
            }
        }
    }
    finish(plan, made, move);
}

shared::Transform transform_of(const Colours& colours, std::uint32_t depth) {
    const auto& rows = colours.matrix.rows;
    return {{rows[0], rows[1], rows[2]}, colours.matrix.shift, colours.low, colours.high, depth};
}

shared::Channel source_channel(const Plan& plan, const Image& image, std::size_t index) {
    const Format& format = *image.format;
    shared::Channel made{};
    made.scale = format.absent(index);
    if (!format.has(index)) return made;
    const Field& field = format.fields[index];
    const RowMap& rows = image.rows[field.plane];
    made = {{},
            rows_of(rows),
            field.size,
            field.shift_x,
            field.shift_y,
            rows.previous_parity,
            field.bit,
            field.mask(),
            format.widening(field),
            0};
    for (std::uint32_t i = 0; i < (rows.previous_parity == RowMap::kNeither ? 1 : 2); ++i) {
        const Plane& plane = (i == 0 ? image.planes : image.previous)[field.plane];
        const std::uint32_t source = plan.source_of(plane, field.plane);
        made.planes[i] = plane_of(plane, plan.sources[source]);
        made.buffers |= source << i * 8;
    }
    return made;
}

void write_factors(const Paint& paint, std::int32_t full, shared::GeneralLayer& layer) {
    using Term = std::array<std::int32_t, 3>;
    const Term k1{level(paint.opacity)}, k2{level(paint.k2)}, zero{}, one{full};
    const Term src{0, 1, 0}, dst{0, 0, 1}, rest_of_src{full, -1, 0}, rest_of_dst{full, 0, -1};
    const Factors factors = paint.all_factors();
    std::array terms{one, zero, one, zero};
    if (paint.blend != Blend::Replace) {
        terms = {std::array{k1, dst, rest_of_dst, src, zero}[word(factors.source)],
                 std::array{k1, k2, dst, rest_of_dst, rest_of_src, zero, one}[word(factors.below)],
                 std::array{k1, k2, rest_of_dst, zero}[word(factors.source_alpha)],
                 std::array{k2, rest_of_src, zero, one}[word(factors.below_alpha)]};
        layer.shares_product =
            factors.source == Factors::Source::K1Src && factors.source_alpha == Factors::SourceAlpha::K1;
    }
    layer.k1 = k1[0];
    for (std::size_t i = 0; i < 4; ++i) {
        layer.constants[i] = terms[i][0];
        layer.by_source[i] = terms[i][1];
        layer.by_below[i] = terms[i][2];
    }
}

void write_general(const Job& job, Plan& plan) {
    const auto or_negative = [](std::optional<std::uint32_t> alpha) { return alpha ? level(*alpha) : -1; };
    shared::GeneralParameters made{};
    made.target = box_of(job.target);
    for (std::size_t c = 0; c < 4; ++c) {
        const Field& field = job.output.format->fields[c];
        const bool is_kept = c == kAlpha && job.alpha_from == AlphaFrom::Output;
        made.channels[c] = {{plane_of(job.output.planes[field.plane], plan.output)},
                            {},
                            field.size,
                            field.shift_x,
                            field.shift_y,
                            0,
                            field.bit,
                            is_kept ? 0 : field.stored(),
                            job.depth() - field.bits,
                            field.plane};
        made.background[c] = level(job.background[c]);
    }
    made.colours = transform_of(job.colours, job.depth());
    made.chroma_weights = chroma_weights(job);
    const auto [x, y] = cover(plan, made.target, 4, plan.columns);
    made.x = x;
    made.y = y;
    made.layer_count = word(job.slot_count);
    made.is_transposed = job.is_transposed;
    made.alpha = or_negative(job.alpha);
    made.takes_given_alpha = job.alpha_from == AlphaFrom::Slot;
    made.plane_count = job.output.format->planes;
    std::ranges::transform(job.clear_rects, made.clear_rects, box_of);
    shared::GeneralLayer* layer = made.layers;
    for (const Slot& slot : job.slots()) {
        layer->shown = box_of(slot.shown);
        for (std::size_t c = 0; c < 4; ++c) layer->channels[c] = source_channel(plan, slot.image, c);
        layer->across = sampling_of(slot.axes[0]);
        layer->down = sampling_of(slot.axes[1]);
        layer->colours = transform_of(slot.paint.colours, slot.image.format->depth);
        const LumaKey key = slot.key.value_or(LumaKey{.low = 1});
        layer->key_row = key.row;
        layer->key_shift = key.shift;
        layer->key_low = key.low;
        layer->key_high = key.high;
        layer->alpha = or_negative(slot.paint.alpha);
        layer->clear_mask = slot.clear_mask;
        layer->gives_alpha = slot.gives_alpha;
        write_factors(slot.paint, level(job.full()), *layer++);
    }
    finish(plan, made, layer);
}

}  // namespace

void write_parameters(const Job& job, Plan& plan) {
    (plan.build <= kMove ? write_moves : plan.build == kGeneral ? write_general : write_words)(job, plan);
}

}  // namespace whittle::vic
