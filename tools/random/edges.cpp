// Idioms that leave their buffer or image, and that reach one memory through several bindings.
#include "random/idioms.hpp"

namespace whittle::random {
namespace {

// clang-format off
constexpr Idiom kAll[] = {
    // A store that may be dropped, and a load after it.
    {R"(edge[here + `K:0'1'2'3`] = `$U'$U'0u`; `'edge[here + 2] = $V;'words[gid * 16u] = 5u;'if ($P) edge[here + 1]++;`
        r = edge[here + `\K'\K'\K'int($A & 3u)`] `'+ 3u'* edge[here + 3]`;)", true},
    {R"(int at = here + `0'1'2'3'int($A & 3u)`; edge[at] = $U; edge[at] `+='^='*=` $V; uint old = edge[at];
        edge[`!at'here + 2'here + 1`] = `old & 0xFF00u | $B << 16'old > 7u ? old : 9u'old / (old % 5u + 1u)'old`; r = `1u'1u'old'edge[at]`;)", true},
    {R"(int at = here + `0'2'3`; edge[at] = $U; uint old = edge[at]; r = 0u;
        for (uint k = 0u; k < `limits.count'2u`; k++) { edge[`at'here + int(k & 3u)`] = old + k; `'old = edge[at];'if (old > 9u) r++;` })", true},
    {R"(int at = here / 2 + `0'1`; `'pairs[at].x = $A;` pairs[at] = uvec2($U, $V); `'pairs[at] = pairs[at].yx;'pairs[at].y += 1u;`
        r = `pairs[at].y'pairs[at].x ^ pairs[at].y'edge[here + 1]'pairs[here / 2].x`;)", true},
    {R"(uint at = uint(here + `0'1'2`); r = 1u;
        if (`!at < edge.length()'at <= edge.length()'at < words.length()'int(at) < edge.length()'int(at) >= 0 && int(at) < edge.length()`) { edge[at `!'+ 1u`] = $U; r = edge[at `!'+ 1u`]; }
        `'r += edge[at];`)", true},
    {R"(edge[here + 2] = $U; atomic`Add'Xor'Max`(edge[here + `2'1`], $V); r = edge[here + 2];)", true},
    {R"(r = 0u; for (uint k = 0u; k < limits.count; k++) { r += edge[here + 2] + k; `'edge[here + 1] = r;'pairs[here / 2 + 1].x = r;` })", true},

    // Reads that run off either end.
    {R"(r = raw[`$U & 1023u'510u + ($U & 3u)'int(gid) - 3'512u`] + `far.beyond.y'far.beyond.x ^ far.beyond.w'far.within[push.u & 15u].z'inputs[gid + 60u].m0.y`;)"},
    {R"(uint first = `2040u + gid'gid - 20u'limits.start - 9u'2044u + ($U & 7u)'($U & 7u) - 6u`; r = 0u;
        for (uint k = 0u; k < `4u'3u'8u'7u`; k++) r = r * 31u + load_byte(first + k);)"},
    {R"(uint first = `1020u + gid'gid - 10u'($U & 3u) - 3u`; r = load_half(first) | load_half(first + 1u) << 16; SHOW(`load_half(first + 2u)'load_half(first + 3u)`);)"},

    // An image, and the edge's texels.
    {R"(ivec2 at = ivec2(`0'3'4'-1'$I & 7`, gid); imageStore(picture, at, uvec4($U)); `'imageStore(twin, ivec2(3, gid), uvec4($V));'edge[here + 2] = 1u;`
        r = imageLoad(`picture'twin`, at).x `'+ imageLoad(picture, at).x`;)", true},
    {R"(ivec2 at = ivec2(`0'1'4`, gid); uint before = `R:texelFetch(sampled, at, 0).x'imageLoad(twin, at).x'texelFetch(texels, here + 2).x`;
        `R:imageStore(picture, at, uvec4($U));'imageStore(picture, at, uvec4($U));'edge[here + 2] = $U;`
        r = `before + 3u * \R'$P ? before : 7u'0u`; if ($Q) { SHOW(before); })", true},
    {R"(ivec2 at = ivec2(`2'3'5`, gid); r = 0u;
        for (uint k = 0u; k < `limits.count'3u`; k++) { r += `texelFetch(sampled, at, 0).x'imageLoad(twin, at).x'texelFetch(texels, here + 1).x` + k;
            `imageStore(picture, at, uvec4(r));'edge[here + 1] = r;'if (r > 99u) imageStore(picture, at, uvec4(k));'` })", true},
    {R"(edge[here + 3] = $U; r = texelFetch(texels, here + `3'0`).x; edge[here + 3] = $V;)", true},
};
// clang-format on

}  // namespace

const std::span<const Idiom> kEdgeIdioms = kAll;

const std::string_view kEdgeInterface =
    R"(spirv_decorate(20) layout(binding = 8) RELOADED buffer Edge { uint edge[]; };
spirv_decorate(20) layout(binding = 8) RELOADED buffer Pairs { uvec2 pairs[]; };
layout(binding = 9) uniform Far { uvec4 within[16], beyond; } far;
ALIASED_IMAGE layout(binding = 10, r32ui) RELOADED uniform uimage2D picture;
ALIASED_IMAGE layout(binding = 11, r32ui) RELOADED uniform uimage2D twin;
layout(binding = OVERLAYS ? 12 : 14) uniform usampler2D sampled;
layout(binding = OVERLAYS ? 13 : 15) uniform usamplerBuffer texels;
int here;
)";

}  // namespace whittle::random
