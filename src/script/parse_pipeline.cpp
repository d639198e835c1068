// PIPELINE and DERIVE_PIPELINE.
#include "script/parser.hpp"

#include <algorithm>
#include <bit>

namespace whittle::script {
namespace {

using workload::Descriptor;

constexpr std::uint32_t kDefaultSide = 250;
constexpr std::uint32_t kLastLocation = 255;

/// Calls `read` with the index of the word that starts each line of a block.
template <typename Read>
void settings(Lexer& in, std::string_view block, std::string_view words, const Read& read) {
    const Place start = in.place();
    for (in.end_line(); in.in_block(start, block); in.end_line()) read(in.choice(words));
}

float labelled(Lexer& in, std::string_view label) {
    in.expect(label);
    return in.single("a number");
}

void depth(Lexer& in, workload::DepthState& state) {
    settings(in, "DEPTH", "TEST WRITE CLAMP COMPARE_OP BOUNDS BIAS", [&](std::size_t setting) {
        if (setting < 3) {
            *std::array{&state.tests, &state.writes, &state.clamps}[setting] = in.on_or_off();
        } else if (setting == 3) {
            state.compare = in.choice_of<workload::Compare>(kCompareNames);
        } else if (setting == 4) {
            const float least = labelled(in, "min");
            if (labelled(in, "max") < 1 || least > 0) in.unsupported("the depth bounds test");
        } else {
            state.bias_constant = labelled(in, "constant");
            state.bias_clamp = labelled(in, "clamp");
            state.bias_slope = labelled(in, "slope");
        }
    });
}

void stencil(Lexer& in, workload::RasterState& state) {
    const std::size_t which = in.choice("front back front_and_back");
    const auto set = [&](auto member, auto value) {
        if (which != 1) state.stencil[0].*member = value;
        if (which != 0) state.stencil[1].*member = value;
    };
    using Face = workload::StencilFace;
    settings(in, "STENCIL", "FAIL_OP PASS_OP DEPTH_FAIL_OP COMPARE_MASK WRITE_MASK REFERENCE COMPARE_OP TEST",
             [&](std::size_t setting) {
                 if (setting < 3) {
                     set(std::array{&Face::fail, &Face::pass, &Face::depth_fail}[setting],
                         in.choice_of<workload::StencilOp>(
                             "keep zero replace increment_and_clamp decrement_and_clamp invert "
                             "increment_and_wrap decrement_and_wrap"));
                 } else if (setting < 6) {
                     set(std::array{&Face::compare_mask, &Face::write_mask, &Face::reference}[setting - 3],
                         static_cast<std::uint8_t>(in.integer("a value", 0, 255)));
                 } else if (setting == 6) {
                     set(&Face::compare, in.choice_of<workload::Compare>(kCompareNames));
                 } else {
                     state.tests_stencil = in.on_or_off();
                 }
             });
}

workload::BlendOp blend_op(Lexer& in) {
    constexpr std::string_view kAdvanced =
        " zero src dst src_over dst_over src_in dst_in src_out dst_out src_atop dst_atop xor multiply screen "
        "overlay "
        "darken lighten color_dodge color_burn hard_light soft_light difference exclusion invert invert_rgb "
        "linear_dodge linear_burn vivid_light linear_light pin_light hard_mix hsl_hue hsl_saturation "
        "hsl_color "
        "hsl_luminosity plus plus_clamped plus_clamped_alpha plus_darker minus minus_clamped contrast "
        "invert_org "
        "red green blue ";
    if (kAdvanced.find(' ' + std::string(in.peek()) + ' ') != std::string_view::npos)
        in.unsupported("advanced blend operations");
    // The language's manual spells them so.
    if (in.accept("substract")) return workload::BlendOp::Subtract;
    if (in.accept("reverse_substract")) return workload::BlendOp::ReverseSubtract;
    return in.choice_of<workload::BlendOp>("add subtract reverse_subtract min max");
}

void blend(Lexer& in, workload::RasterState& state) {
    state.blends = true;
    settings(in, "BLEND",
             "SRC_COLOR_FACTOR DST_COLOR_FACTOR COLOR_OP SRC_ALPHA_FACTOR DST_ALPHA_FACTOR ALPHA_OP",
             [&](std::size_t setting) {
                 workload::BlendEquation& equation = setting < 3 ? state.color_blend : state.alpha_blend;
                 if (setting % 3 == 2) {
                     equation.op = blend_op(in);
                     return;
                 }
                 (setting % 3 == 0 ? equation.source : equation.target) = in.choice_of<workload::BlendFactor>(
                     "zero one src_color one_minus_src_color dst_color one_minus_dst_color src_alpha "
                     "one_minus_src_alpha "
                     "dst_alpha one_minus_dst_alpha constant_color one_minus_constant_color constant_alpha "
                     "one_minus_constant_alpha src_alpha_saturate src1_color one_minus_src1_color src1_alpha "
                     "one_minus_src1_alpha");
             });
}

workload::Viewport viewport(Lexer& in) {
    const auto number = [&](const char* what, float least, float most) {
        const float value = in.single(what);
        if (value < least || value > most) in.expected(what);
        return value;
    };
    const auto pixels = [&] {
        return number("a number from -16384 to 16384", -1.0F * kLargestSide, kLargestSide);
    };
    workload::Viewport port;
    port.x = pixels();
    port.y = pixels();
    in.expect("SIZE");
    port.width = number("a width from 1 to 16384", 1, kLargestSide);
    port.height = pixels();
    while (!in.at_line_end()) {
        float& depth = in.choice("MIN_DEPTH MAX_DEPTH") == 0 ? port.min_depth : port.max_depth;
        depth = number("a depth from 0 to 1", 0, 1);
    }
    return port;
}

void subgroup(Lexer& in, workload::Stage& stage) {
    settings(in, "SUBGROUP", "FULLY_POPULATED VARYING_SIZE REQUIRED_SIZE", [&](std::size_t setting) {
        if (setting < 2) {
            (setting == 0 ? stage.full_subgroups : stage.varying_subgroups) = in.on_or_off();
            return;
        }
        const std::size_t size = in.choice("1 2 4 8 16 32 64 128 MIN MAX");
        stage.subgroup_size = size < 8    ? 1U << size
                              : size == 8 ? workload::kSmallestSubgroup
                                          : workload::kLargestSubgroup;
    });
}

/// Passes that keep a shader's meaning need not run.
void optimization(Lexer& in) {
    for (const Place start = in.place(); in.in_block(start, "SHADER_OPTIMIZATION");) {
        const std::string pass(in.word("a pass"));
        if (!pass.starts_with('-')) in.expected("a pass such as -O, or END");
        for (const char* changes : {"robust", "spec-const", "convert-", "relax-", "inst-",
                                    "switch-descriptorset", "scalar-replace-desc", "descriptor-"}) {
            if (pass.find(changes) != std::string::npos)
                in.unsupported("the SPIRV-Tools pass " + pass + ", which changes what a shader does");
        }
    }
}

}  // namespace

void Parser::pipeline(bool is_derived) {
    const Place start = in_.place();
    DeclaredPipeline pipeline;
    pipeline.state.width = pipeline.state.height = kDefaultSide;
    if (!is_derived) {
        if (in_.accept("ray_tracing") || in_.accept("raytracing")) in_.unsupported("ray tracing");
        pipeline.is_graphics = in_.choice("compute graphics") == 1;
    }
    const std::string name = declare(pipeline_names_, "pipeline", pipelines_.size());
    if (is_derived) {
        in_.expect("FROM");
        const std::uint32_t parent = lookup(pipeline_names_, "pipeline");
        if (parent == pipelines_.size()) in_.fail("a pipeline cannot be derived from itself");
        pipeline = pipelines_[parent];
    }
    pipeline.name = name;
    for (in_.end_line(); in_.in_block(start, "PIPELINE"); in_.end_line()) pipeline_line(pipeline);
    link(pipeline, start);
    finish(pipeline, start);
    pipelines_.push_back(std::move(pipeline));
}

void Parser::pipeline_line(DeclaredPipeline& pipeline) {
    workload::RasterState& state = pipeline.state;
    const std::string_view word = in_.word("a pipeline's command");
    if (word == "ATTACH") {
        attach(pipeline);
    } else if (word == "BIND") {
        bind(pipeline);
    } else if (word == "VERTEX_DATA") {
        vertex_data(pipeline);
    } else if (word == "INDEX_DATA") {
        pipeline.indices = View{Descriptor::IndexBuffer, lookup(buffer_names_, "buffer"), in_.place()};
    } else if (word == "FRAMEBUFFER_SIZE") {
        state.width = in_.integer("a width", 1, kLargestSide);
        state.height = in_.integer("a height", 1, kLargestSide);
    } else if (word == "VIEWPORT") {
        state.viewport = viewport(in_);
        pipeline.has_viewport = true;
    } else if (word == "POLYGON_MODE") {
        state.polygon_mode = in_.choice_of<workload::PolygonMode>("fill line point");
    } else if (word == "PATCH_CONTROL_POINTS") {
        state.patch_points = in_.integer("a count", 1, 32);
    } else if (word == "SAMPLE_MASK") {
        state.sample_mask = in_.integer("a mask");
    } else if (word == "MIN_SAMPLE_SHADING") {
        state.min_sample_shading = in_.single("a share from 0 to 1");
        if (!(state.min_sample_shading >= 0 && state.min_sample_shading <= 1))
            in_.expected("a share from 0 to 1");
    } else if (word == "DEPTH") {
        depth(in_, state.depth);
    } else if (word == "STENCIL") {
        stencil(in_, state);
    } else if (word == "BLEND") {
        blend(in_, state);
    } else if (word == "SUBGROUP") {
        subgroup(in_, attached_stage(pipeline));
    } else if (word == "SHADER_OPTIMIZATION") {
        attached_stage(pipeline);
        optimization(in_);
    } else if (word == "COMPILE_OPTIONS" || word == "SET") {
        in_.unsupported("OpenCL C kernels");
    } else {
        in_.expected("a pipeline's command, or END");
    }
}

workload::Stage& Parser::attached_stage(DeclaredPipeline& pipeline) {
    const std::uint32_t shader = lookup(shader_names_, "shader");
    for (auto& [attached, stage] : pipeline.stages) {
        if (attached == shader) return stage;
    }
    in_.fail(script_.shaders[shader].name + " is not attached to this pipeline");
}

void Parser::attach(DeclaredPipeline& pipeline) {
    const std::uint32_t shader = lookup(shader_names_, "shader");
    const Place place = in_.place();
    std::optional<spirv::ExecutionModel> model = script_.shaders[shader].stage;
    workload::Stage attached;
    while (!in_.at_line_end()) {
        switch (in_.choice("TYPE ENTRY_POINT SPECIALIZE")) {
        case 0: model = stage(); break;
        case 1: attached.entry = in_.word("an entry point"); break;
        default:
            const std::uint32_t id = in_.integer("a constant's id");
            in_.expect("AS");
            const Channel kind =
                std::array{Channel::Uint, Channel::Sint, Channel::Float}[in_.choice("uint32 int32 float")];
            std::erase_if(attached.constants,
                          [id](const workload::Constant& other) { return other.id == id; });
            attached.constants.push_back({id, static_cast<std::uint32_t>(in_.value({0, 4, kind}))});
        }
    }
    if (!model) in_.fail(place, "a multi shader is attached with a TYPE");
    attached.model = *model;
    if (pipeline.is_graphics == (attached.model == spirv::ExecutionModel::GLCompute))
        in_.fail(place, pipeline.is_graphics ? "a graphics pipeline has no compute shader"
                                             : "a compute pipeline has only a compute shader");
    std::erase_if(pipeline.stages, [&](const auto& other) { return other.second.model == attached.model; });
    pipeline.stages.emplace_back(shader, std::move(attached));
}

void Parser::bind(DeclaredPipeline& pipeline) {
    if (in_.accept("ACCELERATION_STRUCTURE")) in_.unsupported("ray tracing");
    const std::size_t form = in_.choice("BUFFER BUFFER_ARRAY SAMPLER SAMPLER_ARRAY");
    std::vector<View> views;
    do {
        View& view = views.emplace_back();
        if (form < 2) {
            view.buffer = lookup(buffer_names_, "buffer");
        } else {
            view.kind = Descriptor::Sampler;
            view.sampler = samplers_[lookup(sampler_names_, "sampler")];
        }
        view.place = in_.place();
    } while (form % 2 == 1 && in_.peek() != "AS" && in_.peek() != "DESCRIPTOR_SET");
    if (form >= 2) return bind_descriptors(pipeline, std::move(views), false);

    in_.expect("AS");
    // The first seven are in the order of workload::Descriptor.
    const std::size_t role = in_.choice(
        "storage uniform storage_texel_buffer uniform_texel_buffer storage_image sampled_image "
        "combined_image_sampler storage_dynamic uniform_dynamic push_constant color resolve depth_stencil");
    if (role < 9) {
        const auto kind = static_cast<Descriptor>(role % 7);
        workload::Sampler sampler;
        if (kind == Descriptor::CombinedImageSampler) {
            in_.expect("SAMPLER");
            sampler = samplers_[lookup(sampler_names_, "sampler")];
        }
        const bool has_texels =
            kind == Descriptor::StorageTexelBuffer || kind == Descriptor::UniformTexelBuffer;
        const workload::Format* own_format = has_texels && in_.accept("FORMAT") ? &format() : nullptr;
        for (View& view : views) {
            view.kind = kind;
            view.format = own_format;
            view.sampler = sampler;
        }
        return bind_descriptors(pipeline, std::move(views), role >= 7);
    }
    if (form == 1) in_.fail("only descriptors come in arrays");
    if (role > 9 && !pipeline.is_graphics) in_.fail("only a graphics pipeline has attachments");
    View& view = views[0];
    view.kind = role == 12 ? Descriptor::DepthTarget : Descriptor::ColorTarget;
    if (role == 9) pipeline.push = view.buffer;
    if (role == 11) pipeline.resolves.push_back(view);
    if (role == 12) pipeline.depth = view;
    if (role != 10) return;
    in_.expect("LOCATION");
    const std::uint32_t location = in_.integer("a location", 0, kLastLocation);
    if (in_.accept("BASE_MIP_LEVEL")) view.level = in_.integer("a level", 0, 14);
    pipeline.colors[location] = view;
}

void Parser::bind_descriptors(DeclaredPipeline& pipeline, std::vector<View> views, bool is_dynamic) {
    in_.expect("DESCRIPTOR_SET");
    const std::uint32_t set = in_.integer("a set", 0, 255);
    in_.expect("BINDING");
    const std::uint32_t binding = in_.integer("a binding", 0, 65535);
    const auto add_offsets = [&] {
        for (View& view : views) view.offset += in_.integer("an offset");
    };
    if (is_dynamic) {
        in_.expect("OFFSET");
        add_offsets();
    }
    const Descriptor kind = views[0].kind;
    if (kind <= Descriptor::UniformBuffer && in_.accept("DESCRIPTOR_OFFSET")) add_offsets();
    if (kind <= Descriptor::UniformBuffer && in_.accept("DESCRIPTOR_RANGE")) {
        for (View& view : views) {
            if (!in_.accept("-1")) view.range = in_.integer("a range", 1);
        }
    }
    if (kind >= Descriptor::StorageImage && kind != Descriptor::Sampler && in_.accept("BASE_MIP_LEVEL")) {
        const std::uint32_t level = in_.integer("a level", 0, 14);
        for (View& view : views) view.level = level;
    }
    pipeline.bindings[{set, binding}] = std::move(views);
}

void Parser::vertex_data(DeclaredPipeline& pipeline) {
    VertexData data{{Descriptor::VertexBuffer, lookup(buffer_names_, "buffer"), in_.place()}};
    const DataType& type = script_.buffers[data.view.buffer.value_or(0)].type;
    in_.expect("LOCATION");
    const std::uint32_t location = in_.integer("a location", 0, kLastLocation);
    while (!in_.at_line_end()) {
        switch (in_.choice("RATE FORMAT OFFSET STRIDE")) {
        case 0: data.per_instance = in_.choice("vertex instance") == 1; break;
        case 1: data.view.format = &format(); break;
        case 2: data.view.offset = in_.integer("an offset"); break;
        default: data.stride = in_.integer("a stride", 1, 2048);
        }
    }
    if (data.stride == 0)
        data.stride = data.view.format != nullptr ? data.view.format->texel_size() : type.stride;
    pipeline.vertex_data[location] = data;
}

}  // namespace whittle::script
