// What calls compute on a device. The expected values are worked out from the GLSL specification.
#include "subroutines/stage.hpp"
#include "vulkan/canvas.hpp"

namespace whittle::testing {
namespace {

using Choices = std::map<std::string, std::string>;
using Values = std::vector<int>;

const std::string kStart = R"(#version 450
layout(binding = 0, std430) buffer Out { int o[8]; };
subroutine int Op(int a, int b);
)";
const std::string kFunctions = R"(
subroutine(Op) int add(int a, int b) { return a + b; }
subroutine(Op) int sub(int a, int b) { a -= b; return a; }
subroutine(Op) int mul(const int a, int b) { return a * b; }
)";

class Calls : public OnDevice {
protected:
    static Values run(const Stage& stage, std::size_t count) {
        workload::Layout layout;
        workload::Data data;
        stage.describe(layout, data);
        vulkan::Session session(device(), layout);
        const workload::Bytes bytes =
            session.run(session.load(stage.words, "main", stage.constants()), data)[0];
        Values values(count);
        std::memcpy(values.data(), bytes.data(), count * 4);
        return values;
    }

    /// In each mode, optimized and not, with the host choosing all, and with --bind choosing one or all.
    static void expect(const std::string& source, const Choices& choices, const Values& wanted,
                       glsl::Options options = opengl()) {
        for (const spirv::Dispatch mode : kModes) {
            options.dispatch = mode;
            for (const std::size_t bound : {std::size_t{0}, std::size_t{1}, choices.size()}) {
                options.binds.clear();
                for (const auto& [uniform, function] : choices) {
                    if (options.binds.size() < bound) options.binds.push_back({uniform, function});
                }
                for (const Level level : {Level::None, Level::Speed}) {
                    Stage stage(build(source, "a.comp", options, level));
                    for (const auto& [uniform, function] : choices) stage.choose(uniform, function);
                    stage.values["one"] = 1;
                    EXPECT_EQ(run(stage, wanted.size()), wanted)
                        << spirv::dispatch_name(mode) << ' ' << bound;
                }
            }
        }
    }
};

TEST_F(Calls, DirectCallsIgnoreTheUniform) {
    expect(kStart + "subroutine uniform Op op;" + kFunctions +
               "void main() { o[0] = op(7, 3); o[1] = add(7, 3); o[2] = op(sub(7, 3), op(2, 3)); }",
           {{"op", "mul"}}, {21, 10, 24});
}

TEST_F(Calls, DirectCallsReadArgumentsInOrder) {
    const Scratch scratch;
    glsl::Options options = opengl();
    options.linked = {scratch.write(
        "b.glsl", "#version 450\nint add(in int, int); int far(int x) { return add(x, x++); }")};
    expect(kStart + "subroutine uniform Op op; int far(int x); int sub(int a, int b);" +
               "int early(int x) { return sub(x, ++x); }" + kFunctions +
               "void main() { int x = 1; o[0] = add(x, x++); o[1] = op(x, x++); o[2] = early(5); o[3] = "
               "far(4); }",
           {{"op", "add"}}, {2, 4, -1, 8}, options);
}

TEST_F(Calls, OrdinaryFunctionsReadArgumentsInOrder) {
    const std::string start = R"(#version 450
        layout(binding = 0, std430) buffer Out { int o[8]; };
        struct S { int v[2]; };
        int global = 1;
        int pair(int a, int b);
        int bump(inout int n) { return ++n; }
        int deeper() { global = 7; return 0; }
        int deep() { return deeper(); }
        int pair(int a, int b) { a *= 10; return a + b; }
        int pair(S s, int b) { return pair(s.v[1], b); }
        #define NEXT(n) n++
        void main() { int x = 1; S s = S(int[](0, 2)); o[1] = 3; o[0] = )";
    const std::pair<const char*, int> cases[] = {
        {"pair(x, x++)", 11},         {"pair(x, NEXT(x))", 11},
        {"pair(x, x = 5)", 15},       {"pair((x), --(x))", 10},
        {"pair(x, bump(x))", 12},     {"pair(global, deep())", 10},
        {"pair(s, s.v[1] += 4)", 26}, {"pair(o[1], atomicAdd(o[1], 1))", 33}};
    for (const auto& [call, value] : cases)
        EXPECT_EQ(run(Stage(build(start + call + "; }", "a.comp")), 1), Values{value}) << call;
}

TEST_F(Calls, EachIndexIsClampedOnItsOwn) {
    expect(kStart + "uniform int one; subroutine uniform Op grid[2][2];" + kFunctions +
               "void main() { o[0] = grid[0][one * 2](7, 3); o[1] = grid[one * 5][0](7, 3); }",
           {{"grid[0][1]", "sub"}, {"grid[1][0]", "mul"}}, {4, 21});
}

TEST_F(Calls, ArraysTakeAUniformIndex) {
    expect(
        kStart + R"(uniform int one; const int N = 2;
        layout(location = N + 1) subroutine uniform Op[N + 1] grid[N];
        subroutine uniform Op row[grid.length()], last;
        void main() {
            o[0] = grid[one][2](7, 3); o[1] = grid[0][uint(one)](7, 3); o[2] = row[row[0](one, 0)](7, 3);
            o[3] = grid.length() * 10 + grid[0].length(); o[4] = last(7, 3);
        })" +
            kFunctions,
        {{"grid[1][2]", "sub"}, {"grid[0][1]", "mul"}, {"row[0]", "mul"}, {"row[1]", "sub"}, {"last", "sub"}},
        {4, 21, 21, 23, 4});
}

TEST_F(Calls, IndicesAndArgumentsRunOnceAndInOrder) {
    expect(kStart + "subroutine uniform Op ops[2];" + kFunctions + R"(void main() {
            int i = 0;
            o[0] = ops[i++](i++, i++); o[1] = i;
            i = 0; o[2] = ops[i](i, ++i);
            bool no = i == 0 && ops[i++](1, 1) == 1; o[3] = i;
            for (i = 0; ops[1](i, 3) < 6; i = ops[0](i, -1)) o[4]++;
        })",
           {{"ops[0]", "sub"}, {"ops[1]", "add"}}, {-1, 3, -1, 1, 3});
}

TEST_F(Calls, AnyTypesNestingMacrosAndScopes) {
    expect(kStart + R"(struct S { int step; mat2 m; };
        #define KIND(name) subroutine(name)
        #define CALL(x) step(x, kept, pair)
        subroutine uniform Op op;
        subroutine S Step(S, inout int, out int[2]);
        subroutine S Other(S s, inout int k, out int p[1 + 1]);
        subroutine uniform Step step;
        KIND(Step) S idle(S s, inout int k, out int p[2]) { p = int[](0, 0); return s; }
        subroutine(Other, Step) S busy(S s, inout int k, out int p[2]) { p = int[](k, op(k, 2)); k++; s.step *= 2; return s; }
        int hidden(int op) { return op; }
        void main() {
            int kept = 5, pair[2];
            o[0] = CALL(S(4, mat2(1))).step; o[1] = kept; o[2] = pair[0]; o[3] = pair[1];
            { int a = 1, op = op(2, 3); o[4] = op + a; }
            for (int op = 0; op < 2; op++) o[5] += hidden(op);
            o[6] = op(3, 3);
        })" + kFunctions,
           {{"op", "mul"}, {"step", "busy"}}, {8, 6, 5, 10, 7, 1, 9});
}

TEST_F(Calls, SeveralFilesAndIncludes) {
    const Scratch scratch;
    scratch.write("ops.glsl", "subroutine int Op(int a, int b);\nsubroutine uniform Op op;\n");
    glsl::Options options = opengl();
    options.include_folders = {scratch.path("")};
    options.linked = {scratch.write(
        "b.glsl", "#version 450\n#include <ops.glsl>\nuniform int one; subroutine uniform Op own;" +
                      kFunctions + "int twice(int a) { return op(a, a) + own(a, one); }")};
    expect(R"(#version 450
        #include <ops.glsl>
        layout(binding = 0, std430) buffer Out { int o[8]; };
        uniform int zero; int twice(int a);
        void main() { o[0] = op(7, 3) + zero; o[1] = twice(5); })",
           {{"op", "mul"}, {"own", "sub"}}, {21, 29}, options);
}

TEST_F(Calls, AWrongSelectorRunsTheFirstCompatibleFunction) {
    const std::string source = kStart +
                               "subroutine void V(); subroutine(V) void v() {} subroutine uniform Op op;" +
                               kFunctions + "void main() { o[0] = op(7, 3); }";
    for (const spirv::Dispatch mode : kModes) {
        Stage stage(build(source, "a.comp", opengl(mode)));
        for (const std::uint32_t selector : {0U, 4U, 0xFFFFFFFFU}) {
            stage.selectors[0] = selector;
            EXPECT_EQ(run(stage, 1), Values{10});
        }
    }
}

TEST_F(Calls, OneNameInTwoStagesIsSetApart) {
    const std::string common = R"(#version 400
        subroutine float Level(); subroutine uniform Level level;
        subroutine(Level) float low() { return 0.2; }
        subroutine(Level) float high() { return 0.8; }
    )";
    Stage vertex(build(
        common + "out float red, green; void main() { red = level(); green = 0.0; gl_Position = " + kCorners +
            "; }",
        "a.vert", opengl()));
    glsl::Options after = opengl();
    after.neighbours.earlier = {{"a.vert", vertex.words}};
    Stage fragment(
        build(common + "in float green, red; void main() { gl_FragColor = vec4(red, green, level(), 1); }",
              "a.frag", after));
    for (const bool flip : {false, true}) {
        vertex.choose("level", flip ? "high" : "low");
        fragment.choose("level", flip ? "low" : "high");
        workload::Layout layout;
        workload::Data data;
        vertex.describe(layout, data);
        fragment.describe(layout, data);
        vulkan::Canvas canvas(device(), layout, 1, 1);
        canvas.draw(canvas.load(vertex.words, fragment.words), data, 4);
        EXPECT_EQ(canvas.pixels(),
                  flip ? workload::Bytes({204, 0, 51, 255}) : workload::Bytes({51, 0, 204, 255}));
    }
}

}  // namespace
}  // namespace whittle::testing
