// Errors, costs, reflection and the host's queries: all that needs no device.
#include "subroutines/stage.hpp"

#include <set>

namespace whittle::testing {
namespace {

using spirv::Op;

const std::string kStart = R"(#version 450
subroutine float T(float x); subroutine void V();
subroutine uniform T u; layout(location = 2) subroutine uniform T a[2][3];
layout(index = 3) subroutine(T) float f(float x) { return x; } subroutine(T) float g(float x) { return -x; }
)";

TEST(Subroutines, ErrorsAreAtTheUsersLine) {
    std::string many;
    for (int i = 0; i < 255; ++i) many += "subroutine(V) void v" + std::to_string(i) + "() {}";
    const std::pair<std::string, const char*> cases[] = {
        {"subroutine(T) float h(out float x) { return 0.0; }", "does not match"},
        {"subroutine(T) float h(float x[1]) { return 0.0; }", "does not match"},
        {"subroutine(T) float h(float x) { return a[0][1](x); }", "recursion"},
        {"float k(); subroutine(T) float h(float x) { return k(); } float k() { return u(1.0); }",
         "recursion"},
        {"layout(index = 1 + 2) subroutine(V) void h() {}", "index 3 already belongs to 'f'"},
        {"layout(index = 256) subroutine(V) void h() {}", "out of range"},
        {"int n = 1; layout(index = n) subroutine(V) void h() {}", "constant integer"},
        {"layout(location = 7) subroutine uniform T b;", "location 7 already belongs to 'a'"},
        {"subroutine uniform T b[65536][65536];", "too many"},
        {many, "too many"},
        {"subroutine uniform T b[];", "explicit size"},
        {"subroutine uniform T b = f;", "initializer"},
        {"void h() { u = f; }", "used as a value"},
        {"bool h() { return a[0][0] == a[0][1]; }", "used as a value"},
        {"void h() { a[0](1.0); }", "call an element"},
        {"void h() { a[0][3](1.0); }", "out of range"},
        {"void h() { a[0][1.0](1.0); }", "integer"},
        {"int h() { return a[nosuch].length(); }", "undeclared"},
        {"int h() { return a[1.5].length(); }", "integer"},
        {"int h() { return a[2].length(); }", "out of range"},
        {"void h() { u(vec2(1)); }", "'u': no matching"},
        {"void h() { subroutine uniform T b; }", "only a global"},
        {"float u;", "also the name"},
        {"subroutine uniform V v; void h() { v(); }", "no function has"},
        {"void h() { u(1.0; }", "syntax error"},
    };
    for (const auto& [line, cause] : cases) {
        const std::string error = error_of(kStart + line + "\nvoid main() {}", "a.comp");
        EXPECT_TRUE(error.starts_with("a.comp:5:")) << error;
        EXPECT_TRUE(contains(error, cause));
    }
    // Another overload is no way back.
    EXPECT_EQ(error_of(kStart + "float k(int i) { return 1.0; } float k() { return u(1.0); }\n"
                                "subroutine(T) float h(float x) { return k(1); } void main() { k(); }",
                       "a.comp"),
              "");
}

TEST(Subroutines, ErrorsFollowIncludesInOldAndNewVersions) {
    const Scratch scratch;
    scratch.write("b.glsl", "\nsubroutine void V();\n#ifdef BAD\n subroutine(V) void f(int x) {}\n#endif\n");
    for (const std::string version : {"150", "450"}) {
        const std::string start = "#version " + version + "\n#extension GL_ARB_shader_subroutine : require\n";
        EXPECT_TRUE(contains(error_of(start + "#define BAD\n#include \"b.glsl\"\n", scratch.path("a.vert")),
                             "b.glsl:4:21:"));
        EXPECT_TRUE(
            contains(error_of(start + "#include \"b.glsl\"\n\nvoid main() { nope; }", scratch.path("a.vert")),
                     "a.vert:5:15:"));
    }
}

/// The opcodes of the function bodies, block by block.
std::vector<std::vector<Op>> blocks(const spirv::Words& words) {
    std::vector<std::vector<Op>> all;
    for (const spirv::Instruction inst : spirv::Binary(words)) {
        if (inst.op == Op::Label) all.emplace_back();
        if (!all.empty()) all.back().push_back(inst.op);
    }
    return all;
}

TEST(Subroutines, ACallCostsOneLoadAndOneSwitchOrNothing) {
    for (const std::size_t count : {2U, 256U}) {
        const auto shader = [&](bool direct) {
            std::string text = "#version 450\nlayout(binding = 0) buffer B { float v; };\n";
            if (!direct) text += "subroutine float T(float x); subroutine uniform T u;\n";
            for (std::size_t i = 0; i < count; ++i) {
                text += (direct ? "float f" : "subroutine(T) float f") + std::to_string(i) +
                        "(float x) { return sin(x * " + std::to_string(i + 2) + ".0); }\n";
            }
            return text + "void main() { v = " + (direct ? "f1" : "u") + "(v); }";
        };
        const auto twin = blocks(build(shader(true), "a.comp"));
        glsl::Options options;
        options.binds = {{"u", "f1"}};
        EXPECT_EQ(blocks(build(shader(false), "a.comp", options)), twin);

        // The path through each case: the first block, the case, and the last block.
        const auto all = blocks(build(shader(false), "a.comp"));
        ASSERT_EQ(all.size(), count + 2);
        for (std::size_t i = 1; i <= count; ++i) {
            std::multiset<Op> path;
            for (const auto* block : {&all.front(), &all[i], &all.back()})
                path.insert(block->begin(), block->end());
            std::multiset<Op> wanted(twin[0].begin(), twin[0].end());
            wanted.insert({Op::AccessChain, Op::Load, Op::Switch});
            wanted.insert(
                {Op::SelectionMerge, Op::Label, Op::Branch, Op::Label, Op::Phi});  // the switch's structure
            EXPECT_EQ(path, wanted);
        }
    }
}

TEST(Subroutines, OneCandidateNeedsNoDispatch) {
    const auto all =
        blocks(build("#version 450\nsubroutine void V(); subroutine uniform V v; subroutine(V) void f() {} "
                     "void main() { v(); }",
                     "a.comp"));
    EXPECT_EQ(all, blocks(build("#version 450\nvoid main() {}", "a.comp")));
}

TEST(Subroutines, TheHostAnswersAndChecksAsOpenGLDoes) {
    glsl::Options options;
    options.subroutine_binding = {1, 5};
    const Stage stage(build(kStart + "subroutine(V) void other() {} void main() {}", "a.comp", options));
    const whittle_subroutines* host = stage.host.get();
    const whittle_subroutine_stage& info = stage.info;
    EXPECT_EQ(std::vector({info.functions, info.uniforms, info.locations, info.max_function_name, info.set,
                           info.binding}),
              std::vector({3U, 2U, 8U, 6U, 1U, 5U}));
    EXPECT_EQ(whittle_subroutines_location(host, "a[1][2]"), 7);
    EXPECT_EQ(whittle_subroutines_location(host, "a[2]"), -1);
    EXPECT_EQ(whittle_subroutines_index(host, "main"), WHITTLE_SUBROUTINE_NONE);
    EXPECT_STREQ(whittle_subroutines_name(host, 3), "f");
    whittle_subroutine_uniform uniform{};
    EXPECT_EQ(whittle_subroutines_uniform(host, 2, &uniform), WHITTLE_SUBROUTINE_INVALID_VALUE);
    ASSERT_EQ(whittle_subroutines_uniform(host, 1, &uniform), WHITTLE_SUBROUTINE_OK);
    EXPECT_EQ(std::vector(uniform.compatible, uniform.compatible + uniform.compatible_count),
              std::vector({0U, 3U}));

    std::vector<std::uint32_t> selectors(8);
    std::vector<std::uint32_t> indices{3, 99, 3, 3, 3, 3, 3, 2};  // location 1 is unused
    const auto set = [&](std::size_t count) {
        return whittle_subroutines_set(host, count, indices.data(), selectors.data());
    };
    EXPECT_EQ(set(7), WHITTLE_SUBROUTINE_INVALID_VALUE);
    EXPECT_EQ(set(8), WHITTLE_SUBROUTINE_INVALID_VALUE);
    indices[7] = whittle_subroutines_index(host, "other");
    EXPECT_EQ(set(8), WHITTLE_SUBROUTINE_INVALID_OPERATION);
    EXPECT_EQ(selectors, std::vector<std::uint32_t>(8));
    indices[7] = 0;
    EXPECT_EQ(set(8), WHITTLE_SUBROUTINE_OK);
    std::uint32_t index = 0;
    EXPECT_EQ(whittle_subroutines_get(host, selectors.data(), 6, &index), WHITTLE_SUBROUTINE_OK);
    EXPECT_EQ(index, 3U);
    EXPECT_EQ(whittle_subroutines_get(host, selectors.data(), -1, &index), WHITTLE_SUBROUTINE_INVALID_VALUE);
    whittle_subroutines* none = nullptr;
    EXPECT_EQ(whittle_subroutines_create(indices.data(), 8, &none), WHITTLE_SUBROUTINE_INVALID_MODULE);
}

TEST(Subroutines, TheCommandLine) {
    const Scratch scratch;
    scratch.write("a.comp", kStart + "void main() { u(1.0); }");
    ASSERT_EQ(scratch.whittle("build a.comp -g --subroutines=spec --bind u=f -o a.spv").err, "");
    const std::string json = scratch.whittle("reflect a.spv").out;
    EXPECT_EQ(json, scratch.whittle("reflect a.comp --subroutines=spec --bind u=f").out);
    EXPECT_TRUE(contains(json, "\"spec_id\": 1002"));
    EXPECT_TRUE(contains(scratch.read("a.spv"), kStart));
    EXPECT_EQ(scratch.whittle("build a.comp --bind u=nope").status, 1);
    EXPECT_EQ(scratch.whittle("build a.comp --bind nope=f").status, 1);
    EXPECT_EQ(scratch.whittle("build a.comp --bind u").status, 2);
    EXPECT_EQ(scratch.whittle("build a.comp --subroutines=table").status, 2);
}

TEST(Subroutines, AStrippedModuleStillAnswers) {
    const Scratch scratch;
    scratch.write("a.comp", kStart + "void main() { u(1.0); }");
    const auto table = [&](const std::string& flags) {
        const std::string json = scratch
                                     .whittle("build a.comp --subroutine-binding 1.5 -o - " + flags + " | " +
                                              Scratch::program() + " reflect -")
                                     .out;
        return json.substr(json.find("\"subroutines\": {"));
    };
    EXPECT_EQ(table("--strip"), table(""));
    EXPECT_TRUE(contains(table("--strip"), "\"binding\": 5"));
}

TEST(Subroutines, AFlagAboutThemTurnsOffTheFallback) {
    const Scratch scratch;
    scratch.write("a.comp",
                  "#version 450\n#ifdef GL_ARB_shader_subroutine\nsubroutine void Chosen();\n#else\n"
                  "void fallback() {}\n#endif\nvoid main() {}");
    for (const std::string flag : {"", "--subroutines=switch", "--subroutine-binding 3"}) {
        for (const char* command : {"reflect a.comp ", "build -E a.comp "})
            EXPECT_EQ(static_cast<bool>(contains(scratch.whittle(command + flag).out, "Chosen")),
                      !flag.empty())
                << command << flag;
    }
}

TEST(Subroutines, SelectorsShareNoSpecId) {
    const Scratch scratch;
    const auto error_with = [&](const std::string& id) {
        glsl::Options options;
        options.dispatch = spirv::Dispatch::Spec;
        options.linked = {scratch.write("b.glsl", "#version 450\nlayout(constant_id = " + id +
                                                      ") const int k = 1; int get() { return k; }")};
        return error_of(kStart + "int get(); void main() { u(get()); }", "a.comp", options);
    };
    for (const char* id : {"1000", "1001", "1007"}) EXPECT_TRUE(contains(error_with(id), "1000 to 1007"));
    for (const char* id : {"999", "1008"}) EXPECT_EQ(error_with(id), "");
}

TEST(Subroutines, RecordsStartWithTheHeaderAndMayBeOfNewKinds) {
    const auto read = [](std::initializer_list<std::string> records) {
        spirv::Words words{0x07230203, 0x10000, 0, 1, 0};
        for (const std::string& record : records) {
            spirv::Words operands;
            spirv::append_string(operands, "whittle.subroutines " + record);
            spirv::append_instruction(words, Op::SourceExtension, operands);
        }
        return spirv::read_subroutines(spirv::Binary(words)).value_or(spirv::Subroutines{}).types;
    };
    EXPECT_EQ(read({"1 switch", "novel a b", "type T"}), std::vector<std::string>{"T"});
    EXPECT_THROW(read({"type T"}), Error);
    EXPECT_THROW(read({"type T", "1 switch"}), Error);
    EXPECT_THROW(read({"1 switch", "1 spec"}), Error);
}

}  // namespace
}  // namespace whittle::testing
