// The outline of a mixed shader: its stage, its interface and its main function.
#include "glsl/compile.hpp"
#include "random/generator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace whittle::random {
namespace {

/// Each is enabled if the shader mentions the word.
constexpr Resource kExtensions[] = {
    {"", "GL_EXT_shader_explicit_arithmetic_types"},
    {"", "GL_EXT_shader_8bit_storage"},
    {"", "GL_EXT_shader_16bit_storage"},
    {"", "GL_EXT_scalar_block_layout"},
    {"atomic", "GL_EXT_shader_atomic_int64"},
    {"nonuniformEXT", "GL_EXT_nonuniform_qualifier"},
    {"refs.", "GL_EXT_buffer_reference2"},
    {"refs.", "GL_EXT_buffer_reference_uvec2"},
    {"demote", "GL_EXT_demote_to_helper_invocation"},
    {"helperInvocationEXT", "GL_EXT_demote_to_helper_invocation"},
    {"ubgroup", "GL_KHR_shader_subgroup_arithmetic"},
    {"ubgroup", "GL_KHR_shader_subgroup_ballot"},
    {"ubgroup", "GL_KHR_shader_subgroup_vote"},
    {"subgroupClustered", "GL_KHR_shader_subgroup_clustered"},
    {"subgroupQuad", "GL_KHR_shader_subgroup_quad"},
    {"subgroupShuffle", "GL_KHR_shader_subgroup_shuffle"},
    {"subgroupShuffle", "GL_KHR_shader_subgroup_shuffle_relative"},
    {"subgroup", "GL_EXT_shader_subgroup_extended_types_int8"},
    {"subgroup", "GL_EXT_shader_subgroup_extended_types_int16"},
    {"subgroup", "GL_EXT_shader_subgroup_extended_types_int64"},
    {"subgroup", "GL_EXT_shader_subgroup_extended_types_float16"},
};

bool mentions(const std::string& text, std::string_view word) { return text.find(word) != std::string::npos; }

/// Older ones take no type as the operand of a `spirv_type`.
bool can_spell_pointers() {
    static const bool kCan = std::stoi(glsl::glslang_version()) >= 13;
    return kCan;
}

}  // namespace

std::string Generator::mixed_shader() {
    static constexpr Stage kStages[] = {kCompute, kCompute, kCompute, kFragment, kFragment, kVertex};
    static constexpr std::uint32_t kSizedChances[] = {5, 30, 50, 80};
    options_.edges = false;
    options_.is_ubershader = random_.percent(15);
    stage_ = random_.pick(kStages);
    sized_chance_ = random_.pick(kSizedChances);
    for (std::uint32_t& size : sizes_) size = random_.pick(std::array{8U, 16U, 16U, 64U});
    for (int i = 0; i < 3; ++i) themes_ |= 1U << random_.below(kThemes.size());
    has_rounded_floats_ = random_.percent(5);

    declare_blocks();
    stage_ == kCompute ? declare_compute_interface() : declare_varyings();
    make_types();
    declare_globals();
    const std::uint32_t in_functions = random_.below(options_.size / 2 + 1);
    define_functions(in_functions);
    define_mixed_main(options_.size - in_functions);

    std::string text = used_resources() + text_;
    for (const Type* type : tamed_) {
        // It makes any float, a NaN too, a multiple of 1/4 from -128 to 128.
        const char* is_small = type->width == 1 ? "abs(x) < {0}(128)" : "lessThan(abs(x), {0}(128))";
        text.insert(
            0, fmt::format("{0} tame({0} x) {{ return mix({0}(0), floor(x * {0}(4)) * {0}(0.25), {1}); }}\n",
                           type->name, fmt::format(fmt::runtime(is_small), type->name)));
    }
    std::string head =
        fmt::format("#version 450\n#pragma shader_stage({})\n", stage_ == kCompute  ? "compute"
                                                                : stage_ == kVertex ? "vertex"
                                                                                    : "fragment");
    for (const auto& [word, extension] : kExtensions) {
        if (mentions(text, word)) head += fmt::format("#extension {} : require\n", extension);
    }
    return head + preamble() + text;
}

std::string Generator::used_resources() {
    std::string text;
    for (std::size_t i = kResources.size(); i-- > 0;) {
        const auto& [name, declaration] = kResources[i];
        if (mentions(text_, name) || mentions(text, name)) text.insert(0, choose(declaration) + '\n');
    }
    return text;
}

/// Draws nothing for a shader that is not mixed.
std::uint32_t Generator::size_of(Base base) {
    if (!options_.is_mixed || !random_.percent(sized_chance_)) return 32;
    return std::max(random_.pick(sizes_), base == Base::Float ? 16U : 8U);
}

const Type* Generator::sized_number(bool is_integer) {
    const Type* type = integer_type();
    if (is_integer || !random_.percent(float_chance_ + 15)) return type;
    return types_.numeric(Base::Float, type->width, size_of(Base::Float));
}

void Generator::define_tame(const Type* type) {
    if (type->base == Base::Float && std::ranges::count(tamed_, type) == 0) tamed_.push_back(type);
}

/// The host may give a float any value.
Variable Generator::input(const std::string& name, const Type* type) {
    if (type->base != Base::Float) return {name, type, false};
    define_tame(type);
    return {"tame(" + name + ')', type, false};
}

void Generator::declare_blocks() {
    const Type* word = types_.numeric(Base::Uint);
    uniforms_ = {{"push.u", word, false}, {"job.u", types_.resized(word, 4), false}};
    const auto members = [&](const char* block) {
        std::string text;
        for (std::uint32_t i = random_.between(1, 2); i-- > 0;) {
            const Type* type = sized_number(false);
            text += fmt::format(" {} m{};", type->name, i);
            uniforms_.push_back(input(fmt::format("{}.m{}", block, i), type));
        }
        return text;
    };
    line("layout(push_constant) uniform Push { uint u;" + members("push") + " } push;");
    const std::string layout = choose("`std140'scalar'row_major`");
    line(fmt::format("layout(binding = 0, {}) uniform Job {{ uvec4 u;{} mat4 m; }} job;", layout,
                     members("job")));
    declare_constants();
    line("uint gid, h;");
    uniforms_.push_back({"spec_i", types_.numeric(Base::Int), false});
    uniforms_.push_back({"spec_b", types_.numeric(Base::Bool), false});
    globals_.push_back({"gid", word, false});
    for (const Variable& uniform : uniforms_) {
        if (random_.percent(40)) globals_.push_back(uniform);
    }
    aggregates_.push_back(types_.array(sized_number(false), 2));
}

void Generator::declare_compute_interface() {
    const std::uint32_t group = 8U << random_.below(3);
    line(fmt::format("const uint GROUP = {}u;", group));
    line(random_.percent(25) ? fmt::format("layout(local_size_x = 4, local_size_y = {}) in;", group / 4)
                             : fmt::format("layout(local_size_x = {}{}) in;", group,
                                           random_.percent(25) ? ", local_size_x_id = 9" : ""));
    // Three members of up to 16 bytes, for 64 invocations, fill a buffer.
    const auto member = [&](bool is_integer) {
        const Type* type = sized_number(is_integer);
        return type->bits == 64 ? types_.resized(type, std::min(type->width, 2U)) : type;
    };
    const Type* source = types_.structure({member(true), member(false), member(false)});
    const Type* cell = types_.structure({member(true), member(true), member(true)});
    const std::string layout = choose("`std430'scalar`");
    line(fmt::format("layout(binding = 1, {}) readonly buffer Sources {{ {} sources[]; }};", layout,
                     source->name));
    line(fmt::format("layout(binding = 2, {}) buffer Cells {{ {} cells[]; }};", layout, cell->name));
    has_packed_vectors_ = layout == "scalar";
    line("layout(binding = 3) restrict writeonly buffer Hashes { uint hashes[]; };");
    for (std::uint32_t i = 0; i < 3; ++i)
        inputs_.push_back(input("sources[gid]" + source->selector(i), source->parts[i]));
    globals_.push_back({"cells[gid]", cell});
    if (random_.percent(30))
        globals_.push_back({"gl_LocalInvocationID", types_.numeric(Base::Uint, 3), false});

    const auto is_shared = [](const Theme& theme) { return theme.name == "shared memory"; };
    if ((themes_ >> (std::ranges::find_if(kThemes, is_shared) - kThemes.begin()) & 1) == 0) return;
    tile_ = sized_number(false);
    has_packed_vectors_ |= tile_->width == 3;
    line(fmt::format("shared {} tile[GROUP];", tile_->name));
    outputs_.push_back({"tile[LANE]", tile_});
    private_globals_.push_back(outputs_.back());
}

void Generator::declare_varyings() {
    // No device need have varyings of 16 bits, and none has them of 8.
    const auto varying = [&](bool can_be_long) {
        const Type* type = sized_number(false);
        const bool keeps_size =
            options_.is_for_executor && (type->bits == 16 || (type->bits == 64 && can_be_long));
        return keeps_size ? type : types_.numeric(type->base, type->width);
    };
    const char* flat = stage_ == kFragment ? "flat " : "";
    line(fmt::format("layout(location = 0) {}in uint key;", flat));
    line("layout(location = 0) out uint hash;");
    inputs_.push_back({"key", types_.numeric(Base::Uint), false});
    for (std::uint32_t i = 1; i <= 2; ++i) {
        const Type* type = varying(true);
        const bool is_smooth = stage_ == kFragment && type->base == Base::Float && type->bits < 64;
        line(fmt::format("layout(location = {}) {}in {} in{};", 2 * i,
                         is_smooth ? choose("`''noperspective 'centroid `") : flat, type->name, i));
        inputs_.push_back(input(fmt::format("in{}", i), type));
    }
    for (std::uint32_t i = random_.below(3); i > 0; --i) {
        outputs_.push_back({fmt::format("out{}", i), varying(false)});
        line(fmt::format("layout(location = {}) out {} out{};", i, outputs_.back().type->name, i));
    }
    if (stage_ == kVertex && random_.percent(15)) line("invariant gl_Position;");
    if (stage_ == kVertex) outputs_.push_back({"gl_Position", types_.numeric(Base::Float, 4)});
    if (stage_ == kFragment && random_.percent(15))
        outputs_.push_back({"gl_FragDepth", types_.numeric(Base::Float)});
}

void Generator::define_mixed_main(std::uint32_t size) {
    current_ = {};
    current_.name = "main";
    current_size_ = size;
    line("void main() {");
    line(stage_ == kCompute ? "gid = gl_WorkGroupID.x * GROUP + gl_LocalInvocationIndex;"
                            : "gid = key & 63u;");
    line("h = 0u;");
    for (const Variable& output : outputs_) line(output.name + " = " + literal(output.type) + ';');
    globals_.insert(globals_.end(), outputs_.begin(), outputs_.end());
    for (const Variable& each : inputs_) declare(each.type, each.name);
    const Scope scope = open_scope();
    position_.can_return = false;
    feature();
    for (std::size_t i = functions_.size(); i-- > 0;) {
        if (!functions_[i].called) call_statement(functions_[i]);
    }
    const std::uint32_t converged = random_.below(size + 1);
    statements(converged);
    feature();
    position_.can_return = random_.percent(60);
    statements(size - converged);
    observe_scope({scope.variables - 1, 0});
    line("finish();");
    line("}");
}

bool Generator::can_use(const Feature& feature) const {
    if ((feature.stages & stage_) == 0 || (feature.type == "tile" && tile_ == nullptr)) return false;
    const bool is_converged = current_.name == "main" && position_.nesting == 0 && !position_.can_return;
    switch (feature.needs) {
    case Needs::Writing: return !current_.pure;
    case Needs::Convergence: return is_converged;
    case Needs::Subgroup: return options_.is_for_executor || (is_converged && stage_ == kCompute);
    case Needs::Executor: return options_.is_for_executor;
    case Needs::ExecutorAndConvergence: return options_.is_for_executor && is_converged;
    case Needs::Addresses: return !current_.pure && options_.is_for_executor;
    case Needs::Pointers:
        // NVIDIA's driver (580) gets those wrong in a module with variable pointers.
        return !current_.pure && can_spell_pointers() && (options_.is_for_executor || !has_packed_vectors_);
    default: return true;
    }
}

void Generator::feature() {
    std::vector<const Feature*> usable;
    for (std::uint32_t themes = themes_; usable.empty(); themes = 1U << random_.below(kThemes.size())) {
        for (std::size_t i = 0; i < kThemes.size(); ++i) {
            for (const Feature& each : kThemes[i].features) {
                if ((themes >> i & 1) != 0 && can_use(each)) usable.push_back(&each);
            }
        }
    }
    const Feature& chosen = *random_.pick(usable);
    const std::uint32_t width = random_.between(1, 4);
    const Type* type = chosen.type == "tile"      ? tile_
                       : chosen.type == "integer" ? sized_number(true)
                       : chosen.type == "number"  ? sized_number(false)
                       : chosen.type == "real" ? types_.numeric(Base::Float, width, 16U << random_.below(3))
                                               : types_.named(chosen.type);
    current_.inlined_size += 2;
    current_.steps += 8 * position_.repeats;
    const Override no_effects(side_effects_, false);
    const std::string name = new_name('v');
    const std::string opening =
        choose("`!'if (push.u > 3u) 'if (spec_b) 'for (uint pass = 0u; pass < (job.u.x & 3u); pass++) `");
    line(type->name + ' ' + name + (opening.empty() ? "" : " = " + literal(type)) + ';');
    line(opening + '{');
    line(type->name + " r;");
    const std::string text = choose(chosen.text);
    line(expand(text, type, random_.percent(25) ? 1 : 0));
    line(name + " = r;");
    line("}");
    locals_.push_back({name, type});
    if (!mentions(text, "tame(")) return;
    define_tame(type);
    for (const std::uint32_t width : {1U, 2U}) define_tame(types_.numeric(Base::Float, width));
}

}  // namespace whittle::random
