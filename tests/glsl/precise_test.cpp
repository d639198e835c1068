// `precise` under --fast-math.
#include <whittle/optimize.hpp>

#include "glsl/compile.hpp"
#include "spirv/editor.hpp"
#include "spirv/validate.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

namespace whittle::testing {
namespace {

using spirv::Op;

spirv::Words compile(const std::string& rest) {
    const glsl::Result result = glsl::compile(
        "#version 450\nlayout(location = 0) in vec3 v; layout(location = 0) out float o;\n" + rest, "a.vert");
    EXPECT_TRUE(result.ok()) << rest;
    EXPECT_EQ(spirv::validate(result.words).message, "");
    return result.words;
}

bool is_mark(const spirv::Instruction& inst) {
    return inst.op == Op::Decorate && spirv::Decoration{inst.word(2)} == spirv::Decoration::NoContraction;
}

/// How many operations there are, and how many of them are marked.
std::pair<int, int> count(const spirv::Words& words) {
    std::pair<int, int> counts;
    for (const spirv::Instruction inst : spirv::Binary(words)) {
        const bool rounds = inst.op == Op::ExtInst && spirv::op_from_glsl(inst.word(4)) != Op::GlslModfStruct;
        counts.first += rounds || spirv::info(inst.op).group == spirv::OpClass::Arithmetic ? 1 : 0;
        counts.second += is_mark(inst) ? 1 : 0;
    }
    return counts;
}

/// After --fast-math.
int operations(const spirv::Words& words) {
    OptimizeOptions options;
    options.fast_math = true;
    return count(optimize(words, options).words).first;
}

TEST(Precise, EveryOperationThatFeedsItIsMarked) {
    for (const char* rest : {
             "void main() { precise float r = fma(v.x, v.y, v.z); o = r; }",
             "void main() { precise float a = 1.0, r = mix(length(cross(v, v.zxy)), smoothstep(0.0, 2.0, "
             "v.x), mod(v.y, 3.0)); o = r; }",
             "void main() { mat3 m = matrixCompMult(outerProduct(v, v), inverse(mat3(v.x))); precise vec3 r "
             "= m * v; o = r.x; }",
             "precise o; void main() { float t = pow(v.x, 2.0); o = sqrt(t); }",
             "precise gl_Position; void main() { gl_Position = normalize(v).xyzz; }",
             "struct S { float a; precise float b; }; void main() { S s; s.b = exp(v.x); o = s.b; }",
             "float f(float a) { return a * 3.0 + 1.0; } void main() { precise float r = f(sin(v.x)); o = r; "
             "}",
             "void f(out float a) { a = v.x + 1.0; } void main() { float t; f(t); precise float r = t; o = "
             "r; }",
             "void f(float a, precise out float b) { b = cos(a); } void main() { f(v.x - 1.0, o); }",
             "precise float f() { return fma(v.x, 2.0, 1.0); } void main() { o = f(); }",
             "void main() { float whole; modf(v.x * 4.0, whole); precise float r = whole; o = r; }",
             "#define EXACT precise\nvoid main() { for (EXACT float r = tan(v.x); r < v.y; r = exp(r)) o = "
             "r; }",
         }) {
        const auto [all, marked] = count(compile(rest));
        EXPECT_GT(all, 0);
        EXPECT_EQ(marked, all) << rest;
    }
}

TEST(Precise, OtherOperationsStayFree) {
    const spirv::Words words =
        compile("void main() { precise float r = sin(v.x); o = mix(r, v.y, 0.0) + 1.0 + 2.0; }");
    EXPECT_EQ(count(words), std::pair(4, 1));
    EXPECT_EQ(operations(words), 2);
}

TEST(Precise, ANamesakeStaysFree) {
    // Only the sine is precise, whether @ is `x` or not.
    for (const std::string shader : {
             "float u() { float @ = cos(v.y); return @; } void main() { precise float x = sin(v.x); o = x; o "
             "= u(); }",
             "float u(float @) { return @; } void main() { precise float x = sin(v.x); o = u(cos(x)); }",
             "float @() { return cos(v.y); } void main() { o = @(); precise float x = sin(v.x); }",
             "float @; void main() { @ = cos(v.y); precise float x = sin(v.x); }",
             "struct S { float a; }; void f(S s) { precise float x = sin(s.a); } void f(float s) { float @ = "
             "cos(s); } void main() { f(S(o)); f(o); }",
             "void f(const mat2x3 a[2], ivec2) { precise float x = sin(v.x); } void f(mat2x3 a, ivec2) { "
             "float @ = cos(v.y); } void main() { mat2x3 m[2]; f(m, ivec2(0)); f(m[0], ivec2(0)); }",
             "precise float x = sin(v.x); void main() { float @ = cos(v.y); }",
             "float x; precise x; void main() { { float @ = cos(v.y); } x = sin(v.x); }",
             "precise float x; void main() { x = sin(v.x); float @ = cos(v.y); }",
             "void main() { { float @ = cos(v.y); } precise float x = sin(v.x); { const float @ = 1.0; o = "
             "@; } }",
             "void main() { float @; { precise float x = sin(v.x); } @ = cos(v.y); }",
             "void main() { float @; for (; o < 1.0; @ = cos(v.y)) { precise float x = sin(v.x); } }",
             "void main() { precise float x; for (float @ = cos(v.y); @ < o;) if (o < v.x) o = @; else "
             "break; x = sin(v.x); }",
             "void main() { float x; precise x; do { float a, @ = cos(v.y); } while (o < v.x); x = sin(v.x); "
             "}",
             "void f(float a) { precise float x = sin(a); } void f(vec3 a) { float @ = cos(a.x); } void "
             "main() { f(v); f(v.x); }",
             "void f(precise out float x) { x = sin(v.x); } void main() { float @ = cos(v.y); f(o); }",
             "struct S { float @; }; void main() { S s; s.@ = cos(v.y); precise float x = sin(v.x); }",
             "struct S { float @; }; struct T { precise float a, x; }; void main() { S s; T t; s.@ = "
             "cos(v.y); t.x = sin(v.x); }",
             "void f(int a, int b) { precise float x = sin(v.x); } void main() { int i = 0; f(i, i++); float "
             "@ = cos(v.y); }",
         }) {
        for (const char name : {'x', 'y'}) {
            std::string rest = shader;
            std::ranges::replace(rest, '@', name);
            const spirv::Words words = compile(rest);
            std::set<std::uint32_t> marked;
            for (const spirv::Instruction inst : spirv::Binary(words)) {
                if (is_mark(inst)) marked.insert(inst.word(1));
                if (inst.op != Op::ExtInst) continue;
                EXPECT_EQ(marked.contains(inst.word(2)), spirv::op_from_glsl(inst.word(4)) == Op::GlslSin)
                    << rest;
            }
        }
    }
}

TEST(Precise, FastMathKeepsEachRounding) {
    // With its marks, and then without, as glslang makes it. Adding and taking away 1.5 * 2^23 rounds to a
    // whole number.
    const spirv::Words words =
        compile("void main() { precise float r = fma(1.0, fma(v.x, 1.0, 12582912.0), -12582912.0); o = r; }");
    EXPECT_EQ(operations(words), 2);
    spirv::Words unmarked(words.begin(), words.begin() + spirv::kHeaderWords);
    for (const spirv::Instruction inst : spirv::Binary(words)) {
        if (!is_mark(inst)) unmarked.insert(unmarked.end(), inst.words.begin(), inst.words.end());
    }
    EXPECT_EQ(operations(unmarked), 2);
    EXPECT_EQ(operations(compile("void main() { precise float r = mix(pow(v.x, 1.0), v.y, 0.0); o = r; }")),
              2);
}

TEST(Precise, ABuiltInThatFeedsAMarkedOperationIsKept) {
    const spirv::Words words = compile("void main() { o = mix(v.x, v.y, 0.0) * v.z; }");
    EXPECT_EQ(operations(words), 1);
    // Only the product is marked, as glslang leaves it.
    const spirv::Binary binary(words);
    spirv::Editor editor(binary);
    for (const spirv::Instruction inst : binary) {
        if (inst.op == Op::FMul) editor.decorate(inst.word(2), spirv::Decoration::NoContraction);
    }
    EXPECT_EQ(operations(editor.write()), 2);
}

}  // namespace
}  // namespace whittle::testing
