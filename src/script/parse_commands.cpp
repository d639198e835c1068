// RUN, CLEAR, COPY, EXPECT and REPEAT.
#include "script/parser.hpp"
#include "support/decimal.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace whittle::script {
namespace {

using workload::Topology;

constexpr std::uint32_t kMostCells = 1024;

std::vector<double> bytes_of_color(Lexer& in, std::size_t channels) {
    std::vector<double> color(channels);
    for (double& channel : color) channel = in.integer("a color", 0, 255);
    return color;
}

}  // namespace

bool Parser::command() {
    in_.peek();
    const Place place = in_.place();
    std::vector<Step>& steps = script_.steps;
    if (in_.accept("RUN")) {
        steps.push_back({place, launch(place)});
    } else if (in_.accept("CLEAR")) {
        steps.push_back({place, clear()});
    } else if (in_.accept("CLEAR_COLOR")) {
        steps.push_back({place, SetClear{graphics_pipeline(), 0, bytes_of_color(in_, 4)}});
    } else if (in_.accept("CLEAR_DEPTH")) {
        const SetClear set{graphics_pipeline(), 4, {in_.real("a depth")}};
        if (set.values[0] < 0 || set.values[0] > 1) in_.expected("a depth from 0 to 1");
        steps.push_back({place, set});
    } else if (in_.accept("CLEAR_STENCIL")) {
        steps.push_back({place, SetClear{graphics_pipeline(), 5, {1.0 * in_.integer("a value", 0, 255)}}});
    } else if (in_.accept("COPY")) {
        steps.push_back({place, copy()});
    } else if (in_.accept("EXPECT")) {
        steps.push_back(expectation(place));
    } else if (in_.accept("REPEAT")) {
        const std::size_t first = steps.size();
        steps.push_back({place, Repeat{in_.integer("a count", 1)}});
        for (in_.end_line(); in_.in_block(place, "REPEAT"); in_.end_line()) {
            if (in_.peek() == "REPEAT" || !command()) in_.expected("RUN, CLEAR, COPY, EXPECT or END");
        }
        std::get<Repeat>(steps[first].action).steps = steps.size() - first - 1;
    } else {
        return false;
    }
    return true;
}

std::uint32_t Parser::graphics_pipeline() {
    const std::uint32_t index = lookup(pipeline_names_, "pipeline");
    if (!pipelines_[index].is_graphics) in_.fail(pipelines_[index].name + " is not a graphics pipeline");
    return index;
}

Launch Parser::launch(Place place) {
    in_.accept("TIMED_EXECUTION");
    const std::uint32_t index = lookup(pipeline_names_, "pipeline");
    const DeclaredPipeline& pipeline = pipelines_[index];
    Launch result;
    DrawKind kind;
    if (!pipeline.is_graphics) {
        for (std::uint32_t& count : result.groups) count = in_.integer("a count of workgroups");
    } else if (const std::size_t form = in_.choice("DRAW_RECT DRAW_GRID DRAW_ARRAY"); form < 2) {
        draw_grid(pipeline, form == 1, kind, result);
    } else {
        draw_array(pipeline, kind, result);
    }
    result.pipeline = bind(index, kind, place);
    return result;
}

void Parser::draw_grid(const DeclaredPipeline& pipeline, bool has_cells, DrawKind& kind, Launch& launch) {
    in_.expect("POS");
    const std::array corner{in_.real("a position"), in_.real("a position")};
    in_.expect("SIZE");
    const std::array size{in_.real("a width"), in_.real("a height")};
    std::array<std::uint32_t, 2> cells{1, 1};
    if (has_cells) {
        in_.expect("CELLS");
        for (std::uint32_t& count : cells) count = in_.integer("a count of cells", 1, kMostCells);
    }
    const std::array frame{pipeline.state.width, pipeline.state.height};
    const auto add = [&](std::size_t axis, std::uint32_t line) {
        const double pixel = corner[axis] + size[axis] * line / cells[axis];
        const auto bytes =
            std::bit_cast<std::array<std::uint8_t, 4>>(static_cast<float>(pixel / frame[axis] * 2 - 1));
        for (const std::uint8_t byte : bytes) launch.corners.push_back(byte);
    };
    // Bottom left, top left, bottom right, top right. Both triangles of a cell get flat values from its top
    // left.
    const std::vector<std::uint32_t> order =
        has_cells ? std::vector<std::uint32_t>{1, 2, 0, 1, 3, 2} : std::vector<std::uint32_t>{0, 1, 2, 3};
    for (std::uint32_t cell = 0; cell < cells[0] * cells[1]; ++cell) {
        for (const std::uint32_t vertex : order) {
            add(0, cell % cells[0] + vertex / 2);
            add(1, cell / cells[0] + 1 - vertex % 2);
        }
    }
    kind = {has_cells ? Topology::TriangleList : Topology::TriangleStrip, false, launch.corners.size()};
    launch.range.count = static_cast<std::uint32_t>(launch.corners.size() / 8);
}

void Parser::draw_array(const DeclaredPipeline& pipeline, DrawKind& kind, Launch& launch) {
    in_.expect("AS");
    kind.topology = in_.accept("TRIANGLE_fan") ? Topology::TriangleFan
                                               : in_.choice_of<Topology>(
                                                     "POINT_LIST LINE_LIST LINE_STRIP TRIANGLE_LIST "
                                                     "TRIANGLE_STRIP TRIANGLE_FAN LINE_LIST_WITH_ADJACENCY "
                                                     "LINE_STRIP_WITH_ADJACENCY TRIANGLE_LIST_WITH_ADJACENCY "
                                                     "TRIANGLE_STRIP_WITH_ADJACENCY PATCH_LIST");
    const Place place = in_.place();
    workload::DrawRange& range = launch.range;
    bool has_count = false;
    while (!in_.at_line_end()) {
        const std::size_t option = in_.choice("START_IDX COUNT START_INSTANCE INSTANCE_COUNT INDEXED");
        if (option < 4)
            *std::array{&range.first, &range.count, &range.first_instance, &range.instances}[option] =
                in_.integer("a number", 0, ~0U >> 1);
        has_count |= option == 1;
        kind.is_indexed |= option == 4;
    }
    std::optional<std::size_t> available;
    if (kind.is_indexed) {
        if (!pipeline.indices) in_.fail(place, pipeline.name + " has no INDEX_DATA");
        const Buffer& buffer = script_.buffers[pipeline.indices->buffer.value_or(0)];
        if (buffer.type.scalars.size() != 1 || buffer.type.scalars[0].kind == Channel::Float ||
            buffer.type.stride > 4)
            in_.fail(pipeline.indices->place, "an index is an integer of 8, 16 or 32 bits");
        available = buffer.bytes.size() / buffer.type.stride;
    } else {
        for (const auto& [location, data] : pipeline.vertex_data) {
            if (data.per_instance) continue;
            const std::size_t size = script_.buffers[data.view.buffer.value_or(0)].bytes.size();
            const std::size_t vertices =
                (size - std::min<std::size_t>(data.view.offset, size) + data.stride - 1) / data.stride;
            available = std::min(available.value_or(vertices), vertices);
        }
    }
    if (!available && !has_count) in_.fail(place, pipeline.name + " has no VERTEX_DATA, so give a COUNT");
    if (!available) return;
    if (std::size_t{range.first} + range.count > *available)
        in_.fail(place, fmt::format("the draw goes past the {} {} that there are", *available,
                                    kind.is_indexed ? "indices" : "vertices"));
    if (!has_count) range.count = static_cast<std::uint32_t>(*available - range.first);
}

Clear Parser::clear() {
    Clear result{graphics_pipeline(), {}};
    const DeclaredPipeline& pipeline = pipelines_[result.pipeline];
    const auto add = [&](const View& view) {
        result.targets.push_back({view.buffer.value_or(0), view.level});
    };
    for (const auto& [location, view] : pipeline.colors) add(view);
    for (const View& view : pipeline.resolves) add(view);
    if (pipeline.depth) add(*pipeline.depth);
    return result;
}

Copy Parser::copy() {
    Copy result{lookup(buffer_names_, "buffer")};
    const Buffer& from = script_.buffers[result.from];
    if (from.bytes.empty()) in_.fail(from.name + " has no size yet");
    in_.expect("TO");
    result.to = lookup(buffer_names_, "buffer");
    Buffer& to = script_.buffers[result.to];
    if (to.type.scalars != from.type.scalars || to.type.format != from.type.format)
        in_.fail(to.name + " has another type than " + from.name);
    if (unsized_.erase(result.to) != 0) {
        to.image = from.image;
        to.dim = from.dim;
        to.bytes.resize(from.bytes.size());
    }
    if (to.bytes.size() != from.bytes.size()) in_.fail(to.name + " has another size than " + from.name);
    return result;
}

Step Parser::expectation(Place place) {
    const auto sized_buffer = [&] {
        const std::uint32_t index = lookup(buffer_names_, "buffer");
        if (script_.buffers[index].bytes.empty()) in_.fail(script_.buffers[index].name + " has no size yet");
        return index;
    };
    const std::uint32_t buffer = sized_buffer();
    const std::size_t form = in_.choice("EQ_BUFFER RMSE_BUFFER EQ_HISTOGRAM_EMD_BUFFER IDX");
    if (form == 3) {
        const std::uint32_t first = in_.integer("an index");
        if (in_.at_number()) return {place, expect_pixels(buffer, first)};
        return {place, expect_values(buffer, first)};
    }
    ExpectBuffers result{buffer, sized_buffer(), static_cast<ExpectBuffers::Measure>(form)};
    const Buffer& one = script_.buffers[buffer];
    const Buffer& other = script_.buffers[result.other];
    if (one.type.scalars != other.type.scalars || one.type.stride != other.type.stride)
        in_.fail(other.name + " has another type than " + one.name);
    if (one.bytes.size() != other.bytes.size())
        in_.fail(fmt::format("{} has {} bytes, and {} has {}", one.name, one.bytes.size(), other.name,
                             other.bytes.size()));
    if (result.measure == ExpectBuffers::Measure::Histogram &&
        std::ranges::any_of(one.type.scalars, [](const Scalar& scalar) { return scalar.size != 1; }))
        in_.fail("a histogram needs 8-bit channels");
    if (result.measure != ExpectBuffers::Measure::Equal) {
        in_.expect("TOLERANCE");
        result.tolerance = in_.real("a tolerance");
    }
    return {place, result};
}

std::vector<Tolerance> Parser::tolerances() {
    std::vector<Tolerance> result;
    if (!in_.accept("TOLERANCE")) return result;
    do {
        std::string_view text = in_.word("a tolerance");
        const bool has_sign = text.ends_with('%');
        text.remove_suffix(has_sign ? 1 : 0);
        const double amount = parse_decimal<double>(text).value_or(-1);
        if (!(amount >= 0)) in_.expected("a tolerance such as 0.5 or 2%");
        result.push_back({amount, has_sign || in_.accept("%")});
    } while (result.size() < 4 && in_.at_number());
    if (result.size() == 1) result.resize(4, result[0]);
    return result;
}

ExpectValues Parser::expect_values(std::uint32_t index, std::uint32_t offset) {
    const Buffer& buffer = script_.buffers[index];
    const std::vector<Scalar>& scalars = buffer.type.scalars;
    const std::vector<Tolerance> allowed = tolerances();
    // After `never`, in the order of workload::Compare.
    ExpectValues result{index, static_cast<workload::Compare>(1 + in_.choice("LT EQ LE GT NE GE")), {}};
    if (!allowed.empty() && result.compare != workload::Compare::Equal)
        in_.fail("a TOLERANCE goes only with EQ");
    // An offset that is not that of a value is taken for the start of an element.
    std::size_t next =
        static_cast<std::size_t>(std::ranges::find(scalars, offset % buffer.type.stride, &Scalar::offset) -
                                 scalars.begin()) %
        scalars.size();
    std::int64_t element = std::int64_t{offset} - scalars[next].offset;
    if (offset % buffer.type.stride == 0) element = offset;
    do {
        ExpectValues::Value value{scalars[next], in_.value(scalars[next]), {}};
        const std::int64_t at = element + value.scalar.offset;
        if (at + value.scalar.size > std::ssize(buffer.bytes))
            in_.fail(fmt::format("this value is at byte {}, and {} has {} bytes", at, buffer.name,
                                 buffer.bytes.size()));
        value.scalar.offset = static_cast<std::uint32_t>(at);
        const std::size_t component = (scalars.size() == 1 ? result.values.size() : next) % 4;
        if (component < allowed.size()) value.tolerance = allowed[component];
        result.values.push_back(value);
        next = (next + 1) % scalars.size();
        if (next == 0) element += buffer.type.stride;
    } while (!in_.at_line_end());
    return result;
}

ExpectPixels Parser::expect_pixels(std::uint32_t index, std::uint32_t x) {
    const Buffer& buffer = script_.buffers[index];
    ExpectPixels result{index, {x, in_.integer("a row")}, {1, 1}, {}, {}};
    if (!buffer.image) in_.fail(buffer.name + " is not an image");
    if (in_.accept("SIZE")) result.size = {in_.integer("a width", 1), in_.integer("a height", 1)};
    const workload::Extent& extent = buffer.image->extent;
    if (std::uint64_t{x} + result.size[0] > extent[0] ||
        std::uint64_t{result.corner[1]} + result.size[1] > extent[1])
        in_.fail(fmt::format("the rectangle does not fit in {}, which is {} by {}", buffer.name, extent[0],
                             extent[1]));
    result.color = bytes_of_color(in_, 3 + in_.choice("EQ_RGB EQ_RGBA"));
    result.tolerances = tolerances();
    return result;
}

}  // namespace whittle::script
