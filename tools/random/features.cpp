#include "random/features.hpp"

namespace whittle::random {
namespace {

using enum Needs;

// clang-format off

// A coordinate is at the centre of a texel, or for a gather at a corner, so that no device has a choice.
constexpr Feature kSampling[] = {
    {"vec4", kAnyStage, Nothing, R"(r = tame(`textureLod(colours, centre($<uvec2>), 0.0)'textureLod(colours, centre($<uvec2>), float($U & 1u))'textureLodOffset(colours, centre($<uvec2>), 0.0, ivec2(1, -2))'textureGrad(colours, centre($<uvec2>), vec2(0.125, 0), vec2(0, 0.125))'textureProjLod(colours, vec3(centre($<uvec2>) * 2.0, 2.0), 0.0)'textureGather(colours, centre($<uvec2>) + 0.0625, 2)'texelFetch(colours, $<ivec2> & 7, 0)'texelFetchOffset(colours, $<ivec2> & 3, 0, ivec2(2, 1))`);)"},
    {"vec4", kAnyStage, Nothing, R"(r = tame(`textureLod(layers, vec3(centre($<uvec2>), $U & 1u), 0.0)'textureLod(sampler2D(bare, filtering), centre($<uvec2>), 0.0)'textureLod(sky, vec3(centre($<uvec2> & 7u) * 2.0 - 1.0, 1.0).zxy, 0.0)'texelFetch(ramp, $I & 63)'look(colours, $<uvec2>)'look(materials[push.u % 3u], $<uvec2>)'textureLod(materials[nonuniformEXT($U % 3u)], centre($<uvec2>), 0.0)'look(materials[1], $<uvec2>)`);)"},
    {"uvec4", kAnyStage, Nothing, R"(r = `texelFetch(ids, $<ivec2> & 7, 0)'textureLod(ids, centre($<uvec2>), 0.0)'uvec4(texelFetch(volume, $<ivec3> & ivec3(7, 7, 1), 0))'textureGatherOffset(ids, centre($<uvec2>) + 0.0625, ivec2(-1, 0), 1)'texelFetch(ids, OUTSIDE($<ivec2> >> 27), 0)'uvec4(textureSize(ids, 0), textureQueryLevels(colours), textureSize(layers, 0).z)`;)"},
    {"uint", kAnyStage, Nothing, R"(ivec2 at = $<ivec2> & 3; r = 0u;
        for (int k = 0; k < `4'4'3'int(push.u & 3u)`; k++) r = r * 3u + texelFetch(ids, at + `ivec2(k & 1, k >> 1)'ivec2(k, 0)'ivec2(1)`, 0)`.x'.y'[k]`;)"},
    {"vec4", kAnyStage, Nothing, R"(vec2 at = centre($<uvec2>); r = $a; vec4 early = textureLod(`S:colours'sampler2D(bare, filtering)`, at, 0.0);
        if ($P) r = tame(early`'.wzyx'.xxxx`); `'else r.x = tame(textureLod(\S, at, 0.0).y);'else if ($Q) r.yz = tame(textureLod(\S, at + 0.125, 0.0).xw);`)"},
    {"vec4", kFragment, Convergence, R"(vec4 texel = `texture(colours, centre($<uvec2>))'texture(colours, centre($<uvec2>), 1.0)'textureOffset(colours, centre($<uvec2>), ivec2(-1, 1))'texture(layers, vec3(centre($<uvec2>), 1.0))'texture(sampler2D(bare, filtering), centre($<uvec2>))'textureProj(colours, vec3(centre($<uvec2>), 1.0))`;
        `r = tame(texel);'r = $a; if ($P) r = tame(texel);'r = $a; for (uint k = $U & 3u; k < 2u; k++) r = max(r.yzwx, tame(texel));`)"},
    {"uvec4", kFragment, Convergence, R"(uvec4 texel = texture(ids, centre($<uvec2>)); r = $P ? texel : $a;)"},
    {"float", kAnyStage, Executor, R"(r = tame(64.0 * `textureLod(shadow, vec3(centre($<uvec2>), $a), 0.0)'textureGather(shadow, $<vec2> * 0.01, $a).z'textureLod(colours, $<vec2> * 0.37, abs($a) * 0.02).x'texelFetch(samples, $<ivec2> & 7, $I & 3).y`);)"},
    {"vec2", kFragment, ExecutorAndConvergence, R"(vec2 found = `textureQueryLod(colours, $a * 0.01 + gl_FragCoord.xy)'texture(colours, $a * 0.03).zw'vec2(texture(shadow, vec3($a * 0.1, $F)))`; r = $P ? tame(found * 16.0) : $b;)"},
};

// An invocation has one texel of each image.
constexpr Feature kImages[] = {
    {"uint", kCompute, Writing, R"(`'SHOW(imageLoad(picture, TEXEL).x);` `'if ($P)` imageStore(picture, TEXEL, uvec4($a)); `'imageStore(picture, TEXEL, uvec4($b));'imageAtomicAdd(picture, TEXEL, $b);` r = imageLoad(picture, `!TEXEL'OUTSIDE(TEXEL - 8)`).x;)"},
    {"uint", kCompute, Writing, R"(uint old = imageLoad(picture, TEXEL).x; r = `imageAtomicAdd'imageAtomicMin'imageAtomicXor'imageAtomicExchange`(picture, TEXEL, $a); r += old * 3u + imageLoad(picture, TEXEL).x;)"},
    {"vec4", kCompute, Writing, R"(`'imageStore(canvas, TEXEL, $b);` imageStore(canvas, TEXEL, $a`'* 0.25'.wzyx`); r = tame(imageLoad(canvas, TEXEL));)"},
    {"ivec4", kCompute, Writing, R"(r = $b; for (uint k = 0u; k < `2u'(push.u & 3u)`; k++) { r += imageLoad(narrow, ivec3(TEXEL, `k & 1u'0`)); imageStore(narrow, ivec3(TEXEL, `0'1`), ($a ^ r) >> 24); })"},
    {"uint", kCompute, Writing, R"(imageStore(strip, int(gid), uvec4($a)); r = imageLoad(strip, int(gid) `!'+ 64`).x + uint(imageSize(strip));)"},
};

constexpr Feature kSubgroups[] = {
    {"integer", kAnyStage, Subgroup, R"(r = subgroup`'Inclusive'Exclusive``Add'Mul'Min'Max'And'Or'Xor`(`$a'$a'#k'@T(push.u)`);)"},
    {"number", kAnyStage, Subgroup, R"(r = `subgroupMin'subgroupMax'subgroupInclusiveMax'subgroupBroadcastFirst`(`$a'$a'#k`);)"},
    {"integer", kAnyStage, Subgroup, R"(@T x = $a, total = subgroup`K:Add'Xor'Max'InclusiveAdd`(x); r = $b; if ($P) r = total; `'else r ^= x;` r += `#1'subgroup\K(x)`;)"},
    {"bool", kAnyStage, Subgroup, R"(bool x = $a; r = `subgroupAll(x)'subgroupAny(x)'subgroupElect() != x'subgroupAllEqual($U & 1u)'subgroupAny(x) && !x'x && subgroupAllEqual(gid >> 2)'subgroupInverseBallot(subgroupBallot(x))'subgroupXor(x)`;)"},
    {"uint", kAnyStage, Subgroup, R"(uvec4 votes = subgroupBallot(`$P'$P'true`); r = `votes.x'subgroupBallotBitCount(votes)'subgroupBallotExclusiveBitCount(votes)'subgroupBallotFindLSB(votes | 8u)'(votes & gl_SubgroupLtMask).x'votes.x >> (gl_SubgroupInvocationID & 31u)` `'& 31u'>> 5'/ 33u`;)"},
    {"uint", kCompute, Nothing, R"(r = `gl_SubgroupInvocationID'gl_SubgroupSize'gl_SubgroupID'gl_NumSubgroups'gl_LocalInvocationIndex`; r = r `& 31u'>> 2'% 8u'/ 16u'* $a'- 1u >> 4`;)"},
    {"number", kCompute, Convergence, R"(@T x = $a, other = `subgroupShuffleXor(x, 1u)'subgroupShuffleXor(x, push.u & 3u)'subgroupShuffle(x, gl_SubgroupInvocationID & ~3u | $U & 3u)'subgroupBroadcast(x, 2u)'subgroupQuadSwapDiagonal(x)'subgroupQuadBroadcast(x, 1u)'subgroupClusteredMax(x, 4u)`;
        `r = other;'r = $b; if ($P) r = other;'r = max(x, other);'r = x == other ? $b : other;`)"},
    {"integer", kCompute, Convergence, R"(r = $a; for (uint k = 1u; k < 4u; k `*= 2u'++`) { `r += subgroupShuffleXor(r, k);'@T below = subgroupShuffleUp(r, k); if (gl_SubgroupInvocationID >= k) r += below;` })"},
    {"uint", kAnyStage, Executor, R"(uint key = $a & 3u; r = 0u;
        for (`uint k = 0u; k < 5u; k++';;`) { uint first = subgroupBroadcastFirst(key); if (first == key) { r = `subgroupAdd($b)'subgroupBallot(true).x'first`; break; } })"},
    {"uint", kAnyStage, Executor, R"(uint x = $a; if (`$P'(gid & 1u) == 0u`) r = subgroupAdd(x); else r = `subgroupAdd(x)'subgroupOr(x)'x`; `'r += subgroupAdd(x);`)"},
};

constexpr Feature kQuads[] = {
    {"vec2", kFragment, Convergence, R"(vec2 x = $a, slope = `dFdxFine'dFdyFine'fwidthFine`(`x'x'#k'x * 0.5`); `r = tame(slope);'r = $b; if ($P) r = tame(slope);'r = $P ? tame(slope) : x;`)"},
    {"float", kFragment, ExecutorAndConvergence, R"(float slope = `dFdx'dFdy'fwidth'dFdxCoarse`($a + gl_FragCoord.x); r = $b; for (uint k = $U & 3u; k < 2u; k++) r = tame(slope * 8.0 - r);)"},
    {"number", kFragment, ExecutorAndConvergence, R"(@T other = `subgroupQuadSwapHorizontal'subgroupQuadSwapVertical`($a); r = $P ? other : $b;)"},
    {"uint", kFragment, Executor, R"(r = `uint(gl_FrontFacing)'uint(helperInvocationEXT())'uint(gl_SampleMaskIn[0])'uint(gl_SampleID)'uint(abs(tame(gl_FragCoord.z * 9.0)))`; r += $a;)"},
    {"int", kVertex, Nothing, R"(r = `gl_VertexIndex'gl_InstanceIndex` `'>> 1'/ 3'& 7'* $a`;)"},
};

// Counters that invocations share have one operation each, and only a compute shader may count.
constexpr Feature kAtomics[] = {
    {"uint", kAnyStage, Writing, R"(r = $a; `'if ($P)` `atomicOr(counters.bits, r & 1u << ($U & 31u))'atomicMax(counters.most, int(r))'atomicMin(counters.least, r)'atomicMax(wide_counter, uint64_t(r) << 9)`;)"},
    {"uint", kCompute, Writing, R"(r = $a; `atomicAdd(counters.bins[r & 3u], 1u)'atomicAdd(counters.bins[2], r)'atomicXor(counters.parity, r)`;)"},
    {"uint", kCompute, Writing, R"(uint at = gid * 4u + (`$U'1u` & 3u); `'words[at] = $b;'SHOW(words[at]);` r = `atomicAdd'atomicAnd'atomicMax'atomicExchange`(words[at], `$a'0u'#9`); `'r ^= words[at];'words[at] = $c;'r = atomicCompSwap(words[at], r, $c);`)"},
    {"uint64_t", kCompute, Writing, R"(`'longs[gid] = $b;` r = `atomicAdd'atomicMin'atomicXor'atomicExchange`(longs[gid], $a); `'r -= longs[gid];'r = atomicCompSwap(longs[gid], r, $c);`)"},
    {"uint", kCompute, Writing, R"(uint x = $a; r = words[gid * 4u]; for (int k = 0; k < 3; k++) { uint seen = atomicCompSwap(words[gid * 4u], r, max(r, x) + uint(k)); if (seen `=='!=` r) break; r = seen; })"},
};

constexpr Feature kShared[] = {
    {"tile", kCompute, Convergence, R"(`'tile[LANE] = $a;'if ($P) tile[LANE] = $a;` `'memoryBarrierShared();` barrier(); r = tile[`LANE ^ 1u'0'GROUP - 1u - LANE'(LANE + 3u) % GROUP'push.u % GROUP`]; barrier(); `'tile[LANE] = $b;`)"},
    {"tile", kCompute, Convergence, R"(tile[LANE] = $a; barrier();
        for (uint s = `GROUP / 2u'4u`; s > 0u; s >>= 1) { if (LANE < s) tile[LANE] = `max'min`(tile[LANE], tile[LANE + s]); barrier(); }
        r = tile[`0'LANE & 1u`]; barrier();)"},
    {"uint", kCompute, Convergence, R"(if (LANE < 4u) tally[LANE] = `0u'job.u[LANE]'LANE`; barrier(); `'if ($P)` `atomicAdd'atomicMax'atomicOr`(tally[`$U & 3u'1`], $a); barrier(); r = tally[`LANE & 3u'1`]; barrier();)"},
    {"uint", kCompute, Convergence, R"(if (LANE < 4u) tally[LANE] = `job.u[LANE]'push.u + LANE'job.u[LANE] ^ gid`; barrier(); r = tally[`$U & 3u'2`] + tally[0]; barrier();)"},
};

// An invocation has 8 bytes, 4 half words and 4 words.
constexpr Feature kNarrowMemory[] = {
    {"uint", kAnyStage, Nothing, R"(uint at = `gid * 4u'gid * 4u + 1u'$U & 252u'$U & 255u'OUTSIDE(3064u + ($U & 15u))`; r = 0u;
        for (uint k = 0u; k < `4u'4u'2u'3u`; k++) r `|='+=` uint(`stream8[at + k]'stream8[at + k]'int8_t(stream8[at + k])'stream8[at + 3u - k]`) << `!8u * k'24u - 8u * k`;)"},
    {"uint", kAnyStage, Nothing, R"(uint at = `gid * 2u'$U & 254u'$U & 255u`; r = uint(stream16[at]) `|'+'^` uint(stream16[at + `!1u'2u`]) << `!16'15`;)"},
    {"uint", kCompute, Writing, R"(uint v = $a, at = gid * 8u + `0u'4u'1u'($U & 4u)`;
        for (uint k = 0u; k < `4u'4u'2u'3u`; k++) `!'if (k != 1u)` octets[at + k] = uint8_t(v >> `!8u * k'4u * k`); r = `v'uint(octets[at + 1u])'uint(octets[gid * 8u + ($V & 7u)])`;)"},
    {"int16_t", kCompute, Writing, R"(uint at = gid * 4u + `0u'2u'1u`; halves[at] `='+=` $a; `'r = halves[at + 1u]; SHOW(r);` halves[`!at + 1u'at`] = $b; r = halves[gid * 4u + (`$U'1u` & 3u)];)"},
    {"uint", kCompute, Writing, R"(uint v = $a; words[gid * 4u + `0u'1u`] = v; `'word_bytes[gid * 16u + 1u] = uint8_t($b);'word_bytes[gid * 16u + ($U & 7u)]++;` r = words[gid * 4u + `0u'1u`] + uint(word_bytes[gid * 16u + `2u'5u`]);)"},
    {"uvec4", kCompute, Writing, R"(for (uint k = 0u; k < 4u; k++) r[k] = words[gid * 4u + k]; for (uint k = 0u; k < `4u'2u`; k++) words[gid * 4u + k] = r[3u - k] + $A;)"},
};

// What is observed of a mediump value fits 16 bits. The same operation may stand beside it in full precision.
constexpr Feature kRelaxed[] = {
    {"int", kAnyStage, Nothing, R"(int x = $a >> 25, y = $b >> 25; mediump int a = x, b = y; mediump int c = `a * b'a + b * 3'(a << 7) - b'a * 255 / 7'(a + 64) * (b + 64) / 255'min(a, b) * 4'(a & 15) << 8 | b & 255'a - b >> 1'small_sum(a, b)`; r = c; r = r `* 70000'<< 12'+ 40000'* y * 999'/ 3 + 0x12345678`;)"},
    {"uint", kAnyStage, Nothing, R"(uint x = $a & 255u, y = $b >> 24; mediump uint a = x, b = y; mediump uint c = `a * b / 255u'(a * b + 127u) / 255u'a << 8 | b'(a + b + 1u) / 2u'a * 200u / 7u'a % (b | 1u)'(a * 3u + b) % 10u'a > b ? a - b : b - a`; r = c; r = `r << 16 | x'r * 0x10001u'r + 0xFFFFu'r * r`;)"},
    {"int", kAnyStage, Nothing, R"(int x = $a >> `20'22'24`; mediump int a = x; `O:mediump int low = a * a; int full = x * x;'int full = x << 9; mediump int low = a << 9;'mediump int low = a * 500; int full = x * 500;'mediump int low = a + 32700; int full = x + 32700;`
        int kept = low; r = abs(x) < 60 ? kept + 1 : full;)"},
    {"vec2", kAnyStage, Nothing, R"(vec2 x = $a, y = $b; mediump vec2 a = x, b = y; mediump vec2 c = `a + b'max(a, b) - a'floor(a * 0.125) * floor(b * 0.0625)'a.yx * 2.0'mix(a, b, lessThan(a, b))'small_half(a)`; vec2 d = c; r = tame(fract((d + `4096.25'x * y`) * 0.0078125) * 128.0);)"},
    {"float", kAnyStage, Nothing, R"(float x = $a, y = $b; mediump float a = x, b = y; `mediump float low = a * b; float full = x * y;'float full = x * y; mediump float low = a * b;`
        float kept = low; r = tame(fract((abs(x) < 4.0 && abs(y) < 4.0 ? kept : full) * 0.125) * 128.0);)"},
    {"uint", kAnyStage, Nothing, R"(uint x = $a & 255u; mediump uint sum = 0u, step = x; for (mediump uint k = 0u; k < `3u'step % 4u`; k++) sum += step `* k'+ k'>> k`; r = sum; r = r * `0x10001u'77777u` + x * 0x1000000u;)"},
};

constexpr Feature kPointers[] = {
    {"uint", kCompute, Pointers, R"(uint at = gid * 4u; WORD_POINTER p = either($P, address(words[at + `0u'1u`]), address(`words[at + 1u]'words[at + ($U & 3u)]'spare[gid]`));
        `'words[at + 1u] = $b;'SHOW(words[at]);` `put(p, $a);'bump(p);'SHOW(get(p));` `'words[at + 1u] += 3u;'spare[gid] = $c;` r = get(p) * 3u + words[at + `0u'1u`];)"},
    {"uint", kCompute, Pointers, R"(uint at = gid * 4u; WORD_POINTER p = address(words[at]); r = $a;
        for (uint k = 1u; k < `3u'4u'(push.u & 3u)`; k++) { r = r * 3u + get(p); `'put(p, r);'words[at] = r;` `'if ((r & 2u) != 0u)` p = address(`words[at + k]'spare[gid]`); } `bump(p);'r ^= get(p);`)"},
    {"uint", kCompute, Pointers, R"(WORD_POINTER p = address(spare[gid]); if ($P) { p = address(words[gid * 4u + 2u]); `'put(p, $b);` } r = words[gid * 4u + 2u]; put(p, $a); r += words[gid * 4u + 2u] `'+ spare[gid]`;)"},
    {"uint", kCompute, Addresses, R"(uint at = gid * 4u; WordsAt p = `refs.first'$P ? refs.first : refs.second'WordsAt(uint64_t(refs.first) + 4ul)'either_block($P)'WordsAt(uvec2(refs.first))`;
        `'refs.first.at[at + 1u] = $b;'SHOW(refs.first.at[at + 1u]);` p.at[at + `0u'1u`] `='+=` $a; `'refs.second.at[at + 1u] = $c;'atomicAdd(p.at[at + 1u], 5u);'stir(p, at);` r = refs.first.at[at + 1u] * 3u + p.at[at + `0u'1u`];)"},
    {"uint", kCompute, Addresses, R"(WordAt p = WordAt(uint64_t(refs.first) + gid * 16u); r = $a;
        for (uint k = 0u; k < `3u'(push.u & 3u)`; k++) { r = r * 3u + p.value; `'p.value = r;'refs.first.at[gid * 4u + 1u] = r;'ByteAt(p).value++;` `'if ((r & 2u) != 0u)` p = `p + 1'WordAt(uint64_t(p) + 4ul)`; } r ^= p.value;)"},
    {"uint", kCompute, Addresses, R"(WordsAt both[2] = WordsAt[](refs.first, refs.second); Cursor c = Cursor(both[`$U & 1u'1`], gid * 4u); `'if ($P) c.block = both[0];'c.index++;` r = c.block.at[c.index]; both[`0'$V & 1u`].at[gid * 4u] = $a; r += c.block.at[c.index];)"},
    {"uint", kAnyStage, Nothing, R"(uint cell[3] = uint[]($a, $b, 5u); swap_add(cell[$U % 3u], cell[`0'1'$V & 1u`]); r = cell[0] * 3u + cell[`1'2`];)"},
};

constexpr Feature kConstants[] = {
    {"uint", kAnyStage, Nothing, R"(uint kept[SPEC_LENGTH]; for (int k = 0; k < SPEC_LENGTH; k++) kept[k] = $a + uint(k); r = kept[`0'SPEC_LENGTH - 1'$U % uint(SPEC_LENGTH)`];)"},
    {"integer", kAnyStage, Nothing, R"(r = $a; for (uint k = 0u; k < (SPEC_U & 3u); k++) r = r * @T(3) + `@T(k)'$b'@T(spec_i)`;)"},
    {"integer", kAnyStage, Nothing, R"(`K:uint16_t'int8_t'int64_t'uint64_t` x = `K:SPEC_HALF'SPEC_BYTE'SPEC_LONG'SPEC_DERIVED`; r = `@T(x)'$a * @T(x)'@T(x >> 3) ^ $a'x > \K(7) ? $a : $b'$a >> (uint(x) & 7u)`;)"},
    {"real", kAnyStage, Nothing, R"(float x = SPEC_REAL; r = `@T(tame(x))'max($a, @T(tame(x * 0.5)))'x > 1.0 ? $a : $b`;)"},
};

// The optimizer keeps every bit of these, but a device need not.
constexpr Feature kInexact[] = {
    {"real", kAnyStage, Executor, R"(@T x = $a * @T(0.37), y = $b * @T(0.11), z = `x * y + x'(x + y) - y'x / @T(3)'x / (abs(y) + @T(1))'sqrt(abs(x))'inversesqrt(abs(y) + @T(1))'mix(x, y, fract(x))'smoothstep(@T(-9), @T(9), x)'mod(x, @T(0.7))'fma(x, y, x)'x * @T(1)'(x + @T(0.1)) + @T(0.7)'-(x - y)'x * @T(2) * @T(0.3)'@T(@H(x))'@T(@H(x) * @H(y))'@T(length(y))'@T(dot(y, y))'round(x)'@T(0.1) * @T(0.7) + @T(@H(0.3))`;
        SHOW(floatBitsToUint(float(z.xx.x))); SHOW(floatBitsToUint(float(z.xx.x - @T(float(z.xx.x)).xx.x))); r = tame(z);)"},
    {"vec3", kAnyStage, Executor, R"(vec3 x = $a * 0.13, n = normalize(abs($b) + 0.1), z = `sin(x) * cos(n)'pow(abs(x) + 0.5, vec3(2.2))'exp2(x * 0.1)'log(abs(x) + 1.0)'reflect(x, n)'cross(x, n)'(job.m * vec4(x, 1.0)).xyz'mat3(job.m) * ($m * n)'atan(x, n)'n * max(dot(n, x), 0.0)'pow(n, vec3(2.0))'refract(n, n.yzx, 0.7)'inverse(mat3(2.0, 0.1, 0.0, 0.3, 1.0, 0.0, 0.0, 0.2, 3.0)) * x`;
        SHOW(floatBitsToUint(z.x + z.y * z.z + 0.0) & (isnan(z.x + z.y * z.z) ? 0u : ~0u)); r = tame(z);)"},
};

constexpr Theme kThemeList[] = {
    {"sampling", kSampling}, {"images", kImages}, {"subgroups", kSubgroups}, {"quads", kQuads}, {"atomics", kAtomics},
    {"shared memory", kShared}, {"narrow memory", kNarrowMemory}, {"mediump", kRelaxed}, {"pointers", kPointers},
    {"constants", kConstants}, {"inexact floats", kInexact},
};

constexpr Resource kResourceList[] = {
    {"OUTSIDE", "#define OUTSIDE(x) (x)"},
    {"TEXEL", "#define TEXEL ivec2(gid & 7u, gid >> 3)"},
    {"LANE", "#define LANE gl_LocalInvocationIndex"},
    {"centre(", "vec2 centre(uvec2 at) { return (vec2(at & 15u) + 0.5) * 0.125; }"},
    {"look(", "vec4 look(sampler2D from, uvec2 at) { return textureLod(from, centre(at), 0.0); }"},
    {"colours", "layout(set = 1, binding = 0) uniform sampler2D colours;"},
    {"ids", "layout(set = 1, binding = 1) uniform usampler2D ids;"},
    {"layers", "layout(set = 1, binding = 2) uniform sampler2DArray layers;"},
    {"volume", "layout(set = 1, binding = 3) uniform isampler3D volume;"},
    {"sky", "layout(set = 1, binding = 4) uniform samplerCube sky;"},
    {"ramp", "layout(set = 1, binding = 5) uniform samplerBuffer ramp;"},
    {"bare", "layout(set = 1, binding = 6) uniform texture2D bare;"},
    {"filtering", "layout(set = 1, binding = 7) uniform sampler filtering;"},
    {"materials", "layout(set = 1, binding = 8) uniform sampler2D materials[3];"},
    {"shadow", "layout(set = 1, binding = 9) uniform sampler2DShadow shadow;"},
    {"samples", "layout(set = 1, binding = 10) uniform sampler2DMS samples;"},
    {"picture", "layout(set = 1, binding = 11, r32ui) uniform `'coherent'restrict` uimage2D picture;"},
    {"canvas", "layout(set = 1, binding = 12, `rgba16f'rgba32f'rgba8`) uniform image2D canvas;"},
    {"narrow", "layout(set = 1, binding = 13, `rgba8i'rgba16i`) uniform iimage2DArray narrow;"},
    {"strip", "layout(set = 1, binding = 14, r32ui) uniform uimageBuffer strip;"},
    {"counters", "layout(binding = 4) buffer Counters { uint bits, least, parity; int most; uint bins[4]; } counters;"},
    {"wide_counter", "layout(binding = 5) buffer WideCounter { uint64_t wide_counter; };"},
    {"words[", "layout(binding = 6) spirv_decorate(20) buffer Words { uint words[]; };"},
    {"word_bytes", "layout(binding = 6) spirv_decorate(20) buffer WordBytes { uint8_t word_bytes[]; };"},
    {"longs", "layout(binding = 7) buffer Longs { uint64_t longs[]; };"},
    {"octets", "layout(binding = 8) `'restrict` buffer Octets { uint8_t octets[]; };"},
    {"halves", "layout(binding = 9) `'restrict'coherent` buffer Halves { int16_t halves[]; };"},
    {"stream8", "layout(binding = 10) readonly buffer Stream8 { uint8_t stream8[]; };"},
    {"stream16", "layout(binding = 11) readonly buffer Stream16 { `uint16_t'int16_t` stream16[]; };"},
    {"spare", "layout(binding = 12) `'restrict` buffer Spare { uint spare[]; };"},
    {"tally", "shared uint tally[4];"},
    {"small_sum", "mediump int small_sum(mediump int a, mediump int b) { return a * 3 + b; }"},
    {"small_half", "mediump vec2 small_half(mediump vec2 a) { return a * 0.5; }"},
    {"swap_add", "void swap_add(inout uint a, inout uint b) { uint old = a; a = b + 1u; b = old * 3u; }"},
    {"WORD_POINTER", R"(#define WORD_POINTER spirv_type(id = 32, 12, uint)
spirv_instruction(extensions = ["SPV_KHR_variable_pointers"], capabilities = [4441, 4442], id = 83) WORD_POINTER address(spirv_by_reference uint word);
spirv_instruction(id = 169) WORD_POINTER either(bool is_first, WORD_POINTER first, WORD_POINTER second);
spirv_instruction(id = 61) uint get(WORD_POINTER from);
spirv_instruction(id = 62) void put(WORD_POINTER to, uint value);
void bump(WORD_POINTER word) { put(word, get(word) + 1u); })"},
    {"refs.", R"(layout(buffer_reference, buffer_reference_align = 4) buffer WordsAt { uint at[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer WordAt { uint value; };
layout(buffer_reference, buffer_reference_align = 1) buffer ByteAt { uint8_t value; };
layout(binding = 13) uniform Refs { WordsAt first, second; } refs;)"},
    {"Cursor", "struct Cursor { WordsAt block; uint index; };"},
    {"either_block", "WordsAt either_block(bool is_first) { if (is_first) return refs.first; return refs.second; }"},
    {"stir(", "void stir(WordsAt block, uint at) { block.at[at + 1u] ^= block.at[at]; }"},
    {"SPEC_HALF", "layout(constant_id = 3) const uint16_t SPEC_HALF = `0us'3us'0x8000us`;"},
    {"SPEC_BYTE", "layout(constant_id = 4) const int8_t SPEC_BYTE = int8_t(`0'9'-128`);"},
    {"SPEC_LONG", "layout(constant_id = 5) const int64_t SPEC_LONG = `1l'-1l'0x100000000l`;"},
    {"SPEC_DERIVED", "const uint64_t SPEC_DERIVED = `uint64_t(SPEC_LONG) >> 30'uint64_t(SPEC_LONG * 3l + 1l)'uint64_t(int16_t(SPEC_LONG))'uint64_t(int16_t(SPEC_HALF + 0x8001us) + 0l)'uint64_t(SPEC_BYTE >> 1)`;"},
    {"SPEC_REAL", "layout(constant_id = 6) const float SPEC_REAL = `0.0'1.0'2.5`;"},
    {"SPEC_LENGTH", "layout(constant_id = 8) const int SPEC_LENGTH = `1'2'5`;"},
};
// clang-format on

}  // namespace

const std::span<const Theme> kThemes = kThemeList;
const std::span<const Resource> kResources = kResourceList;

}  // namespace whittle::random
