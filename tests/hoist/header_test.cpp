// The generated C is compiled and run.
#include "check/random.hpp"
#include "hoist/c_source.hpp"
#include "hoist/maker.hpp"
#include "hoist/operations.hpp"
#include "hoist/shaders.hpp"

#include <bit>
#include <cmath>
#include <cstring>

namespace whittle::testing {
namespace {

constexpr const char* kStrict = " -Wall -Wextra -Wconversion -Wshadow -pedantic -Werror ";
constexpr const char* kAsC =
    WHITTLE_CC " -std=c99 -O0 -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all";
constexpr const char* kAsCxx = WHITTLE_CXX " -x c++ -std=c++11 -O2 -march=native -ffp-contract=fast";

/// What main.c prints.
std::string output_of(const Scratch& scratch, const std::string& compiler) {
    const Ran ran = scratch.shell(compiler + kStrict + "main.c -o main -lm && ./main");
    EXPECT_TRUE(succeeds(ran));
    return ran.out;
}

std::uint32_t any_word(check::Random& random) {
    static constexpr float kReals[] = {0,       -0.0F,    1,       -1,     0.5F,     2.5F,      -2.5F,
                                       0x1p31F, -0x1p31F, 0x1p32F, 1e-40F, INFINITY, -INFINITY, NAN};
    const std::uint32_t choices[] = {
        random.bits(),
        random.below(40),
        static_cast<std::uint32_t>(random.edge(32)),
        0 - random.below(2),
        std::bit_cast<std::uint32_t>(random.pick(kReals)),
        std::bit_cast<std::uint32_t>(static_cast<float>(random.below(4000)) / 997 - 2)};
    return random.pick(choices);
}

TEST(HostPrograms, GiveTheSameInCAsInTheInterpreter) {
    hoist::Maker maker;
    const hoist::Cells words{maker.load({}, 0), maker.load({}, 4), maker.load({}, 8)};
    hoist::Cells results{maker.apply(spirv::Op::GlslFma, words)};
    std::vector<const spirv::Operation*> operations{spirv::find_operation(spirv::Op::FAdd)};
    for (const spirv::Operation& operation : spirv::kOperations) {
        if (operation.c.empty()) continue;
        for (const hoist::Cells& args : {words, hoist::Cells(3, words[0])}) {
            results.push_back(
                maker.apply(operation.op, std::span(args).first(spirv::info(operation.op).operand_count)));
            operations.push_back(&operation);
        }
    }
    const spirv::HostProgram program = maker.program(results);
    std::string source = "#include <stdint.h>\n#include <stdio.h>\n" + std::string(hoist::c_prelude()) +
                         "static void run(const void *job) {\n" + hoist::c_statements(program, {{{}, "job"}});
    for (const std::uint32_t step : program.results)
        source += "fwrite(&s" + std::to_string(step) + ", 4, 1, stdout);\n";
    const Scratch scratch;
    scratch.write("main.c", source +
                                "}\nint main(void) { char job[12]; FILE *in = fopen(\"jobs\", \"rb\");\n"
                                "while (fread(job, 12, 1, in)) run(job);\nreturn 0; }\n");
    check::Random random(1);
    std::string jobs;
    std::vector<std::uint8_t> expected;
    for (int i = 0; i < 4000; ++i) {
        const auto job = std::bit_cast<std::array<std::uint8_t, 12>>(
            std::array{any_word(random), any_word(random), any_word(random)});
        jobs.append(job.begin(), job.end());
        for (const std::uint8_t byte : hoist::run(program, [&](auto) { return std::span(job); }))
            expected.push_back(byte);
    }
    scratch.write("jobs", jobs);
    for (const char* compiler : {kAsC, kAsCxx}) {
        const std::string got = output_of(scratch, compiler);
        ASSERT_EQ(got.size(), expected.size());
        for (std::size_t i = 0; i < got.size() / 4; ++i) {
            std::array<std::uint32_t, 2> pair{};
            std::memcpy(pair.data(), &got[4 * i], 4);
            std::memcpy(&pair[1], &expected[4 * i], 4);
            const spirv::Operation& operation = *operations[i % operations.size()];
            const auto is_nan = [](std::uint32_t bits) { return std::isnan(std::bit_cast<float>(bits)); };
            if (operation.has(spirv::Operation::kFloat) && is_nan(pair[0]) && is_nan(pair[1])) continue;
            ASSERT_EQ(pair[0], pair[1]) << spirv::info(operation.op).name << " in job "
                                        << i / operations.size() << " by " << compiler;
        }
    }
}

TEST(Headers, ServeCAndCxxAndGlsl) {
    const Scratch scratch;
    scratch.write(
        "a.comp",
        compute_shader("layout(binding = 2) uniform Job { uint a, b; } job;\nlayout(push_constant) uniform P "
                       "{ float x; };",
                       "ASSUME(job.b != 0u); dst[i] = (src[i] ^ job.a / job.b) ^ uint(float(i) * (x * x));"));
    ASSERT_TRUE(succeeds(scratch.whittle("build a.comp --hoist --header a -o a.h")));
    ASSERT_TRUE(succeeds(scratch.whittle("build a.comp --header b -o b.h")));
    scratch.write("main.c", R"(#include "a.h"
        #include "b.h"
        #include "a.h"
        #include <stdio.h>
        int main(void) {
            uint32_t job[2] = {100, 7}, bad[2] = {100, 0};
            float x = 1.5f;
            struct a_derived derived;
            a_derive(&derived, bad, &x);
            a_derive(&derived, job, &x);
            printf("%x %x %d %u %g %d %d", a[0], b[0], a_DERIVED_BINDING, derived.w0, (double)whittle_float(derived.w1),
                   a_accepts(job, &x, 1, 1, 1), b_accepts(bad, &x, 1, 1, 1));
            return 0;
        }
)");
    for (const char* compiler : {kAsC, kAsCxx})
        EXPECT_EQ(output_of(scratch, compiler), "7230203 7230203 3 14 2.25 1 0");
    scratch.write("b.comp", compute_shader("#include \"a.h\"\nlayout(set = a_DERIVED_SET, binding = "
                                           "a_DERIVED_BINDING, std140) uniform D { a_derived d; };",
                                           "dst[i] = d.w3;"));
    const std::string json = scratch.whittle("reflect b.comp").out;
    EXPECT_TRUE(contains(json.substr(json.find("\"w3\"") + 1, 50), "\"offset\": 12"));
}

struct Promise {
    const char* body;
    const char* kept;    ///< job words, then workgroups
    const char* broken;  ///< the same
    bool is_whole = true;
};

constexpr Promise kPromises[] = {
    {"ASSUME(a <= b && b <= 1023u);", "5, 1023}, 1", "6, 5}, 1"},
    {"check(a + b);", "4, 5}, 1", "5, 5}, 1"},
    {"if (a == 1u) ASSUME(b < 4u);", "0, 9}, 1", "1, 9}, 1"},
    {"if (a == 0u) return; ASSUME(b / a < 4u);", "0, 9}, 1", "2, 9}, 1"},
    {"switch (a) { case 1u: dst[0] = 1u; case 2u: ASSUME(b == 0u); }", "3, 9}, 1", "1, 9}, 1"},
    {"if (i >= a) return; ASSUME(b < 4u);", "9, 3}, 1", "9, 4}, 1"},
    {"ASSUME(gl_GlobalInvocationID.x < 0x1000000u);", "0}, 0x40000", "0}, 0x40001"},
    {"ASSUME(i * 4u + 3u < a && b != 1u);", "512}, 2", "511}, 2"},
    {"ASSUME(i << 8 < a);", "0xFFFFFFFF}, 0x40000", "0xFFFFFFFF}, 0x40001"},
    {"ASSUME(int(i) >= 0 && !(gl_WorkGroupID.x > a));", "2}, 3", "2}, 4"},
    {"ASSUME(all(lessThan(gl_GlobalInvocationID.xy, uvec2(a, b))));", "64, 1}, 1", "64, 0}, 1"},
    {"for (uint s = 0u; s < a; s++) { uvec4 row = rows[s]; ASSUME(row.x < 9u); dst[i] += row.x; }",
     "2, 0, 0, 0, 8, 0, 0, 0, 8, 0, 0, 0, 9}, 1", "2, 0, 0, 0, 8, 0, 0, 0, 9}, 1"},
    {"for (int s = 2; s >= 0; s--) { if (rows[s].y == 0u) continue; ASSUME(rows[s].x < 9u); }",
     "0, 0, 0, 0, 9}, 1", "0, 0, 0, 0, 9, 1}, 1"},
    {"ASSUME(a < 5u && src[i] < 7u);", "4}, 1", "5}, 1", false},
    {"ASSUME(b < 5u); ASSUME(a < 5u || src[i] < 7u);", "9}, 1", "0, 5}, 1", false},
    {"ASSUME(b < 5u); if (i >= a) return; ASSUME(i < 100u);", "100}, 2", "0, 5}, 1", false},
    {"for (uint s = 0u; s < a; s++) { ASSUME(b < 5u); ASSUME(src[s] < 7u); }", "9}, 1", "9, 5}, 1", false},
};

TEST(Headers, RefuseJobsThatBreakAnAssumption) {
    const Scratch scratch;
    std::string includes = "#include <stdio.h>\n";
    std::string calls;
    std::string expected;
    for (std::size_t i = 0; i < std::size(kPromises); ++i) {
        const Promise& promise = kPromises[i];
        const std::string name = 'h' + std::to_string(i);
        scratch.write("a.comp", compute_shader("layout(binding = 2) uniform Job { uint a, b; uvec4 rows[3]; "
                                               "}; void check(uint x) { ASSUME(x < 10u); }",
                                               std::string(promise.body) + "\ndst[i] = 1u;"));
        ASSERT_TRUE(succeeds(
            scratch.whittle(std::string("build a.comp --header ").append(name).append(" -o ").append(name))));
        // glslang 12 gives no line to what follows a short circuit around a load.
        const bool has_line = std::string_view(promise.body).find("src[i]") == std::string_view::npos;
        const char* warning = has_line ? "not tested in full:\n     a.comp:10 " : "not tested in full:\n";
        EXPECT_EQ(contains(scratch.read(name), warning), !promise.is_whole) << promise.body;
        includes += "#include \"" + name + "\"\n";
        for (const char* job : {promise.kept, promise.broken})
            calls += "printf(\"%d\", " + name + "_accepts((uint32_t[16]){" + job + ", 1, 1));\n";
        calls += "printf(\" in " + name + "\\n\");\n";
        expected += "10 in " + name + '\n';
    }
    scratch.write("main.c", includes + "int main(void) {\n" + calls + "return 0;\n}\n");
    EXPECT_EQ(output_of(scratch, kAsC), expected);
}

}  // namespace
}  // namespace whittle::testing
