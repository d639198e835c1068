#include "random/generator.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::random {
namespace {

constexpr std::uint32_t kLargestAggregate = 12;
constexpr std::uint32_t kStretch = 12;

constexpr const char* kAssumeInclude =
    "#extension GL_GOOGLE_include_directive : require\n"
    "#include <whittle/assume.glsl>\n";

// SignedZeroInfNanPreserve and RoundingModeRTE, for 32 bits.
constexpr const char* kFloatControls = R"(
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4467], 4462, 32);
void copy(uint from, out uint to) { to = from; }
float any_float(uint x) {
    uint bits = (x * 0x9E3779B1u & 0x83FFFFFFu) + 0x3D800000u;
    uint special = (x & 8u) == 0u ? 0u : 0x7F800000u | (x & 16u) << 18;
    if (SPECIAL_FLOATS && (x & 6u) == 0u) bits = x << 31 | special;
    return uintBitsToFloat(bits);
}
uint float_bits(float x) {
    uint bits = floatBitsToUint(x), size = bits & 0x7FFFFFFFu;
    return size > 0x7F800000u ? 0x7FC00000u : size == 0u && !SPECIAL_FLOATS ? 0u : bits;
}
)";

}  // namespace

std::string generate_shader(std::uint64_t seed, const ShaderOptions& options) {
    return Generator(seed, options).shader();
}

std::string extension_of(const std::string& source) {
    return source.find("shader_stage(vertex)") != std::string::npos     ? ".vert"
           : source.find("shader_stage(fragment)") != std::string::npos ? ".frag"
                                                                        : ".comp";
}

std::string Generator::shader() {
    // Each shader leans its own way: a mix that is always the same seldom piles up one feature.
    static constexpr std::uint32_t kChances[] = {5, 20, 35, 60};
    float_chance_ = random_.pick(kChances) * 2 / 3;
    vector_chance_ = random_.pick(kChances);
    idiom_chance_ = random_.pick(kChances);
    if (options_.is_mixed) return mixed_shader();
    has_shared_ = random_.percent(15);
    has_staged_ = random_.percent(15);
    has_rounded_floats_ = random_.percent(50);

    declare_interface();
    make_types();
    declare_globals();
    const std::uint32_t in_main = std::max(options_.size * 2 / 5, 1U);
    define_functions(options_.size - std::min(in_main, options_.size));
    define_main(in_main);
    return "#version 450\n" + preamble() + text_;
}

void Generator::define_functions(std::uint32_t size) {
    while (size > 0) {
        const std::uint32_t share = random_.between(1, std::min(size, 10U));
        define_function(share);
        size -= share;
    }
}

std::string Generator::preamble() {
    std::string text = fmt::format(
        "#extension GL_EXT_spirv_intrinsics : require\n"
        "{}"
        "#define SHOW(x) h = uint(x) + (h << 5 | h >> 27)\n"
        "#define SPECIAL_FLOATS {}\n",
        options_.is_mixed ? "" : kAssumeInclude, options_.special_floats);
    if (!options_.is_mixed)
        text += fmt::format("layout(local_size_x = {}) in;\n", options_.divergence ? 16 : 1);
    if (options_.edges) {
        // Drivers need `Aliased`. The optimizer must do without it.
        text += fmt::format("#define RELOADED {}\n#define OVERLAYS {}\n#define ALIASED_IMAGE {}\n",
                            options_.reloads ? "" : "volatile", options_.overlays,
                            options_.overlays ? "" : "spirv_decorate(20)");
    }
    if (has_rounded_floats_) text += kFloatControls;
    for (const std::string& type : hidden_literal_types_)
        text += fmt::format("{0} same({0} x) {{ return x; }}\n", type);
    return text + types_.declarations();
}

const Type* Generator::integer_type() {
    const Base base = random_.percent(50) ? Base::Int : Base::Uint;
    const std::uint32_t width = random_.percent(vector_chance_) ? random_.between(2, 4) : 1;
    return types_.numeric(base, width, size_of(base));
}

const Type* Generator::numeric_type() {
    const Type* type = integer_type();
    if (random_.percent(float_chance_)) return types_.numeric(Base::Float, type->width, size_of(Base::Float));
    return random_.percent(12) ? types_.numeric(Base::Bool, type->width) : type;
}

const Type* Generator::any_type() { return random_.percent(22) ? random_.pick(aggregates_) : numeric_type(); }

void Generator::make_types() {
    for (std::uint32_t left = random_.between(2, 5); left > 0;) {
        const auto part = [&] { return random_.percent(35) ? random_.pick(aggregates_) : numeric_type(); };
        const std::uint32_t count = random_.between(1, 4);
        const Type* type = nullptr;
        if (random_.percent(float_chance_)) {
            type = types_.matrix(std::max(count, 2U), random_.between(2, 3));
        } else if (random_.percent(50)) {
            std::uint32_t length = count + random_.below(2);
            const Type* element = part();
            // glslang gets constants such as mat2[1][2] wrong.
            if (element->name.starts_with("mat") && element->kind == Type::Kind::Array)
                length = std::max(length, 2U);
            type = types_.array(element, length);
        } else {
            std::vector<const Type*> members(count);
            for (const Type*& member : members) member = part();
            type = types_.structure(members);
        }
        if (type->scalars > kLargestAggregate) continue;
        aggregates_.push_back(type);
        --left;
    }
}

void Generator::declare_interface() {
    const Type* int1 = types_.numeric(Base::Int);
    const Type* uint1 = types_.numeric(Base::Uint);
    const Type* int4 = types_.numeric(Base::Int, 4);
    const Type* uint4 = types_.numeric(Base::Uint, 4);
    const Type* pair = types_.structure({int1, uint1});
    const Type* cell =
        types_.structure({uint4, types_.numeric(Base::Int, 2), pair, types_.array(uint1, 4), int4});
    const Type* input = types_.structure({uint4, int4});
    buffer_struct_ = pair;
    aggregates_.push_back(random_.percent(50) ? pair : types_.array(uint1, 4));

    // GLSL lets buffers alias unless they are `restrict`. SPIR-V asks for Aliased, which glslang leaves out.
    const char* aliased = random_.percent(50) ? "spirv_decorate(20) " : "";
    const char* coherent = random_.percent(10) ? "coherent " : "";
    line(fmt::format("layout(binding = 0) readonly buffer Inputs {{ {} inputs[]; }};", input->name));
    line(fmt::format("{}layout(binding = 1) {}buffer Words {{ uint words[]; }};", aliased, coherent));
    line(fmt::format("{}layout(binding = 2) {}buffer Cells {{ {} cells[]; }};", aliased, coherent,
                     cell->name));
    line("layout(binding = 3) restrict writeonly buffer Hashes { uint hashes[]; };");
    line("layout(binding = 4) buffer Counters { uint counters[]; };");
    line(
        fmt::format("layout(binding = 5, {}_major) uniform Job {{ ivec4 i; uvec4 u; int t[4]; {} p; vec4 f; "
                    "mat3 m; }} job;",
                    random_.percent(50) ? "row" : "column", pair->name));
    line("layout(binding = 0) readonly buffer Raw { uint raw[]; };");
    line(
        "layout(binding = 6) uniform Limits { uint small, low, high, count, divisor, aligned, start, shift; "
        "int gain; uvec4 spans[8]; } limits;");
    line("layout(binding = 7) readonly buffer Table { uvec4 rows[2]; ivec2 pair; uint scale; } table;");
    line("layout(push_constant) uniform Push { uint u; int i; uvec2 v; vec2 f; } push;");
    declare_constants();
    line("uint gid, h;");
    text_ += choose(kIdiomHelpers);
    if (options_.edges) text_ += kEdgeInterface;

    globals_ = {{"cells[gid]", cell}, {"inputs[gid]", input, false}};
    const Variable optional[] = {
        {"gid", uint1},
        {"gl_LocalInvocationID", types_.numeric(Base::Uint, 3)},
        {"gl_WorkGroupSize", types_.numeric(Base::Uint, 3)},
        {"gl_WorkGroupID.x", uint1},
        {"words.length()", int1},
        {"job.i", int4},
        {"job.u", uint4},
        {"job.t", types_.array(int1, 4)},
        {"job.p", pair},
        {"job.f", types_.numeric(Base::Float, 4)},
        {"job.m", types_.matrix(3, 3)},
        {"push.u", uint1},
        {"push.i", int1},
        {"push.v", types_.numeric(Base::Uint, 2)},
        {"push.f", types_.numeric(Base::Float, 2)},
        {"limits.small", uint1},
        {"limits.divisor", uint1},
        {"limits.gain", int1},
        {"table.rows", types_.array(uint4, 2)},
        {"spec_i", int1},
        {"spec_u", uint1},
        {"spec_b", types_.numeric(Base::Bool)},
    };
    for (const Variable& variable : optional) {
        if (random_.percent(30)) globals_.push_back({variable.name, variable.type, false});
        if (variable.name.starts_with("job.") || variable.name.starts_with("push."))
            uniforms_.push_back({variable.name, variable.type, false});
    }
    if (has_staged_) {
        line("shared uint staged[4];");
        globals_.push_back({"staged", types_.array(uint1, 4), false});
    }
    if (has_shared_) {
        line("shared uint lanes[gl_WorkGroupSize.x], total;");
        globals_.push_back({"lanes[gl_LocalInvocationIndex]", uint1});
    }
}

void Generator::declare_constants() {
    line(fmt::format("layout(constant_id = 0) const int SPEC_I = {};", literal(types_.numeric(Base::Int))));
    line(fmt::format("layout(constant_id = 1) const uint SPEC_U = {};", literal(types_.numeric(Base::Uint))));
    line(fmt::format("layout(constant_id = 2) const bool SPEC_B = {};", random_.percent(50)));
    // glslang writes invalid modules for some operations on specialization constants, so only these see them.
    static constexpr const char* kInts[] = {"SPEC_I", "SPEC_I * 3 + 1", "SPEC_B ? SPEC_I >> 3 : 5",
                                            "int(SPEC_U) ^ SPEC_I"};
    static constexpr const char* kUints[] = {"SPEC_U", "SPEC_U % 7u", "~SPEC_U << 2",
                                             "uint(SPEC_B) - SPEC_U"};
    static constexpr const char* kBools[] = {"SPEC_B", "!SPEC_B", "SPEC_I < 0", "SPEC_B != (SPEC_U > 9u)"};
    line(fmt::format("int spec_i = {};", random_.pick(kInts)));
    line(fmt::format("uint spec_u = {};", random_.pick(kUints)));
    line(fmt::format("bool spec_b = {};", random_.pick(kBools)));
}

void Generator::declare_globals() {
    for (std::uint32_t left = random_.below(4); left > 0; --left) {
        const Variable global{new_name('g'), any_type()};
        line(fmt::format("{} {} = {};", global.type->name, global.name, literal(global.type)));
        private_globals_.push_back(global);
        globals_.push_back(global);
    }
    for (std::uint32_t left = random_.below(3); left > 0; --left) {
        const Type* element = random_.percent(25) ? random_.pick(aggregates_) : numeric_type();
        const Variable table{new_name('T'),
                             types_.array(element, random_.between(2, element->scalars > 2 ? 3 : 8)), false};
        const char* qualifier = random_.percent(75) ? "const " : "";
        line(fmt::format("{}{} {} = {};", qualifier, table.type->name, table.name, literal(table.type)));
        globals_.push_back(table);
    }
    line("void finish() {");
    for (const Variable& global : private_globals_) observe(global.name, global.type);
    if (has_shared_) line("SHOW(lanes[gl_LocalInvocationIndex]);");
    line(stage_ == kCompute ? "hashes[gid] = h;" : "hash = h;");
    line("}");
}

void Generator::define_function(std::uint32_t size) {
    static constexpr const char* kQualifiers[] = {"", "const ", "out ", "inout "};
    using enum Function::Direction;
    static constexpr Function::Direction kDirections[] = {In, In, In, In, ConstIn, Out, InOut, InOut};
    current_ = {};
    current_.name = new_name('f');
    current_.pure = random_.percent(35);
    current_size_ = size;
    if (current_.pure || random_.percent(80)) current_.result = current_.pure ? integer_type() : any_type();

    const Scope scope = open_scope();
    std::vector<std::string> declarations;
    std::vector<Variable> outputs;
    for (std::uint32_t left = random_.below(4); left > 0; --left) {
        const Function::Parameter parameter{any_type(), random_.pick(kDirections)};
        const Variable variable{new_name('p'), parameter.type, parameter.direction != ConstIn};
        current_.parameters.push_back(parameter);
        declarations.push_back(kQualifiers[static_cast<int>(parameter.direction)] + variable.type->name +
                               ' ' + variable.name);
        (parameter.direction == Out ? outputs : locals_).push_back(variable);
    }
    line(fmt::format("{} {}({}) {{", current_.result != nullptr ? current_.result->name : "void",
                     current_.name, join(declarations)));
    if (current_.pure) line("uint h = 1u;");
    for (const Variable& output : outputs) {
        line(output.name + " = " + expression(output.type, random_.below(2)) + ';');
        locals_.push_back(output);
    }
    statements(size);
    observe_scope(scope);
    if (current_.result != nullptr && random_.percent(15)) {  // nothing reaches the function's end
        line("if (" + condition() + ") {");
        return_statement();
        line("} else {");
        return_statement();
        line("}");
    } else if (current_.result != nullptr) {
        return_statement();
    }
    line("}");
    close_scope(scope);
    functions_.push_back(current_);
}

/// Invocations read each other's shared words, between barriers. All of them must get here.
void Generator::exchange() {
    const Type* word = types_.numeric(Base::Uint);
    const bool repeated = random_.percent(30);
    line(repeated ? "for (uint pass = 0u; pass <= (push.u & 1u); pass++) {" : "{");
    line("lanes[gl_LocalInvocationIndex] += " + expression(word, 1) + ';');
    if (random_.percent(40)) line("atomicAdd(total, " + leaf(word) + ");");
    line("barrier();");
    line(fmt::format("SHOW(lanes[({}) % gl_WorkGroupSize.x] + total);",
                     random_.percent(50) ? "gl_LocalInvocationIndex ^ 9u" : "3u"));
    line("barrier();");
    line("}");
}

void Generator::define_main(std::uint32_t size) {
    current_ = {};
    current_.name = "main";
    current_size_ = size;
    line("void main() {");
    line("gid = gl_GlobalInvocationID.x;");
    line("h = 0u;");
    if (options_.edges) line("here = int(gid) * 4 - 6;");
    for (const std::string_view fact : kAssumptions) {
        if (random_.percent(idiom_chance_ + 20)) line("ASSUME(" + choose(fact) + ");");
    }
    if (has_staged_) {
        // The barrier also keeps a neighbour's word from being overwritten before it is read.
        const bool reads_neighbour = options_.edges && random_.percent(40);
        if (reads_neighbour) line("SHOW(pairs[int(gid ^ gl_WorkGroupSize.x / 16u) * 2 - 3].x);");
        line("{ " + choose(random_.pick(kStagings)) + " }");
        line(choose("`barrier();'memoryBarrierShared(); barrier();`"));
        line(choose("SHOW(staged[`0'1'3'gid & 3u'push.u & 3u`] + staged[`1'2`]);"));
        if (reads_neighbour) line("edge[here] = h;");
    }
    if (has_shared_) {
        line("lanes[gl_LocalInvocationIndex] = gid;");
        line("if (gl_LocalInvocationIndex == 0u) total = 0u;");
        line("barrier();");
    }
    declare(types_.numeric(Base::Uint), "inputs[gid].m0.x");
    declare(types_.numeric(Base::Int, 2), "inputs[gid].m1.xy");
    if (options_.edges) idiom(kEdgeIdioms);

    // In stretches, so that the variables of a long shader are shown soon and an early return skips little.
    std::size_t next_function = functions_.size();
    for (std::uint32_t left = size; left > 0;) {
        const std::uint32_t count = std::min(left, kStretch);
        left -= count;
        const Scope scope{left + count == size ? 0 : locals_.size(), 0};
        position_.can_return = false;
        for (; next_function > functions_.size() * left / size; --next_function) {
            Function& function = functions_[next_function - 1];
            if (!function.called && random_.percent(95)) call_statement(function);
        }
        const std::uint32_t before_barrier = has_shared_ ? random_.below(count + 1) : 0;
        if (has_shared_) exchange();
        statements(before_barrier);
        if (has_shared_ && random_.percent(50)) exchange();
        position_.can_return = left == 0 && random_.percent(50);
        statements(count - before_barrier);
        observe_scope(scope);
    }
    line("finish();");
    line("}");
}

}  // namespace whittle::random
