#include "random/patterns.hpp"

namespace whittle::random {
namespace {

using Text = std::string_view;

// clang-format off
constexpr Text kIntegerAny[] = {
    "($a + $b)", "($a + $b)", "($a - $b)", "($a - $b)", "($a * $b)", "($a ^ $b)", "($a ^ $b)", "($a & $b)", "($a | $b)",
    "(-$a)", "(~$a)", "($a + #k)", "(#k - $a)", "($a * #k)", "($a * $B)", "($A + $b)", "($a & #m)", "($a | #k)",
    "($a << #s)", "($a >> #s)", "($a << ($u & 31u))", "($a >> ($I & 31))", "(#k >> ($u % 32u))", "(#1 << ($i & 31))",
    "($a / #d)", "($a / #p)", "($a / (($b & #m) | #1))", "(($a & #>) % #d)", "(($a & #>) % #p)",
    "(($a & #m) % (($b & @T(255)) + #1))", "min($a, $b)", "max($a, $b)", "min($a, #k)", "max($a, $B)",
    "clamp($a, min(#k, #l), max(#k, #l))", "clamp($a, min($b, $c), max($b, $c))", "mix($a, $b, $p)", "($P ? $a : $b)",
    "($P ? $a : #k)", "($P ? #k : #l)", "@T($p)", "@T($i)", "@T($u)", "@T(bitCount($a))", "@T(findLSB($a))",
    "@T(findMSB($a))", "bitfieldReverse($a)", "bitfieldExtract($a, #b)", "bitfieldInsert($a, $b, #b)",
    "bitfieldExtract($a, $I & 15, $J & 15)", "bitfieldInsert($a, $b, $I & 15, int($U % 17u))",
};
constexpr Text kIntegerScalar[] = {
    "($b > #0 ? $a / $b : $c)", "($b < @T(32) && $b >= #0 ? $a << $b : $c)", "($a < $b ? $a : $b)",
    "($a > $b ? $a : $b)", "($a <= $b ? $b : $c)", "($a == #k ? $a : $b)", "($a != $b ? $a : $b)",
    "($a == $b ? $a - $b : $a + $b)", "($a < #0 ? -$a : $a)", "($P ? $a : $Q ? $b : $c)", "($y + $z).y",
    "($y ^ $z)[$U & 1u]", "($y * $z.x).yx.x",
};
constexpr Text kIdentityAny[] = {
    "($a + #0)", "(#0 - $a)", "($a - #0)", "($a * #1)", "($a * #0)", "($a * #9)", "($a * #p)", "($a / #1)", "($a & $a)",
    "($a | $a)", "($a ^ $a)", "($a - $a)", "($a + $a)", "($a & #9)", "($a | #9)", "($a ^ #9)", "($a & #0)", "($a | #0)",
    "($a & ~$a)", "($a | ~$a)", "($a + ~$a)", "(~(~$a))", "(-(-$a))", "(-(~$a))", "(~(-$a))", "(~$a + #1)", "($a << 0)",
    "(($a << #s) << #t)", "(($a >> #s) >> #t)", "(($a << #s) >> #s)", "(($a >> #s) << #s)", "(($a << #s) >> #t)",
    "(($a >> #s) << #t)", "(($a >> #s) & #m)", "(($a << #s) & #k)", "(($a & #k) >> #s)", "(($a & #m) << #s)",
    "(($a << #s) | ($a >> #t))", "(($a << #s) + ($b << #s))", "(($a >> #s) + ($b >> #s))", "(($a * #k) << #s)",
    "(($a << #s) * #k)", "(($a * #p) >> #s)", "(($a + #k) + #l)", "(($a - #k) + #l)", "(#k - ($a + #l))",
    "(#k - (#l - $a))", "(($a * #k) * #l)", "(($a + #k) * #l)", "(($a & #k) & #l)", "(($a | #k) | #l)",
    "(($a ^ #k) ^ #l)", "(($a & #k) | #l)", "(($a | #k) & #l)", "(($a & #k) | ($a & #l))", "(($a & #k) | ($b & ~#k))",
    "(($a & #m) + ($b & ~#m))", "(($a + $b) - $b)", "(($a - $b) + $b)", "($a - ($a + $b))", "($a - ($a - $b))",
    "(($a ^ $b) ^ $b)", "(($a & $b) | $a)", "(($a | $b) & $a)", "(($a | $b) ^ $a)", "(($a + $b) - ($b + $a))",
    "(($a - $b) ^ ($b - $a))", "($a * $b + $a * $c)", "($a * #k + $a)", "($a * #k - $a * #l)", "($a + (-$b))",
    "($a - (-$b))", "((-$a) * (-$b))", "(-($a - $b))", "(~$a & ~$b)", "(~($a ^ ~$b))", "(($a * #d) / #d)",
    "(($a / #d) * #d)", "(($a / #d) / #p)", "(($a & #m) / #p)", "((($a & #>) % #d) % #p)", "(($a + #k) & #m)",
    "min($a, $a)", "min($a, #<)", "max($a, #<)", "min($a, #>)", "min(min($a, #k), #l)", "max(min($a, #k), #l)",
    "max(min($a, $b), $a)", "min($a & #m, #k)", "max($a >> #s, #k)", "clamp($a & #m, #0, #d)",
    "clamp(clamp($a, #0, #d), #1, #p)", "@T(@U($a) >> #s)", "@T(@I($a) >> #s)", "@T(min(@U($a), @U(#k)))",
    "@T(max(@I($a), @I(#k)))", "mix($a, $a, $p)", "mix(#0, #1, $p)", "mix(#1, #0, $p)", "mix(#0, #9, $p)",
    "mix(mix($a, $b, $p), $c, $p)", "(mix(#k, #l, $p) + #d)", "($P ? $a + $b : $a + $c)", "(!$P ? $a : $b)",
    "(@T($p) * $a)", "bitfieldExtract(bitfieldInsert($a, $b, #b), #b)", "bitfieldExtract(bitfieldInsert($a, $b, #b), #c)",
    "bitfieldExtract($a >> #s, #b)", "(bitfieldExtract($a, #b) & #m)", "bitfieldReverse(bitfieldReverse($a))",
};
constexpr Text kSignedAny[] = {
    "abs($a)", "sign($a)", "abs(-$a)", "abs(abs($a))", "@T($w)", "@T($w * 4.0)", "($a >> 31)", "($a / (-#d - #1))",
    "(max($a, #< + #1) / (($b & @T(7)) * 2 - 7))", "($a / (@T(-2) * (#d & @T(255) | #1)))", "@T(@F($a >> 8))",
};
constexpr Text kUnsignedAny[] = {
    "($a % #d)", "($a % #p)", "($a / max($b, #1))", "($a % ($b | #1))", "($a / (#k | #1))", "($a % (#k | #p))",
    "@T(abs($w))", "($a >> 31)", "($a - $a / #d * #d)", "@T(@F($a & @T(0xFFFFFF)))",
};
constexpr Text kUnsignedScalar[] = {
    "($b != 0u ? $a % $b : $c)", "packHalf2x16(vec2($F, $G) + 129.0)", "packUnorm4x8(vec4($P, $Q, 1.0, 0.0))",
};
constexpr Text kFloatAny[] = {
    "clamp(floor($w), -128.0, 128.0)", "(floor(fract($w * 0.00390625) * 1024.0) * 0.25 - 128.0)",
    "(@T(@I($w * 4.0) << 22 >> 22) * 0.25)", "(trunc($w * 0.00390625) * 0.25)", "clamp($a + $b, -128.0, 128.0)",
    "max(min($a - $b, 128.0), -128.0)", "(floor($a * 0.5) - ceil($b * 0.5))", "(-$a)", "(-(-$a))", "abs($a)", "abs(-$a)",
    "min($a, $b)", "max($a, $B)", "min($a, $a)", "floor($a)", "ceil($a)", "trunc($a)", "roundEven($a)", "fract($a)",
    "floor(ceil($a))", "sign($w)", "step($a, $b)", "mix($a, $b, $p)", "($P ? $a : $b)", "@T($p)", "@T($i >> 24)",
    "(@T($u & 511u) * 0.25)", "(@T(($i & 1023) - 512) * 0.25)", "($a * #1)", "($a + #0)", "(#0 - $a)", "($a * #0)",
    "($a - $a)", "(($a + $b) - $b)", "($a * -1.0)", "($a * 2.0 * 0.5)", "clamp($a, min(#k, #l), max(#k, #l))",
};
constexpr Text kFloatScalar[] = {"($a < $b ? $a : $b)", "($a >= #0 ? $a : -$a)", "$y[$U & 1u]", "max($y, $z).y"};
constexpr Text kWideAny[] = {
    "($a + $b)", "($a - $b)", "($a * $b)", "($a * $B)", "($a * #k)", "($a * $b + $c)", "($c - $a * $b)", "fma($a, $b, $c)",
    "fma($a, #1, $c)", "fma($a, $b, #0)", "(($a + #k) + #l)", "(#k - ($a - #l))", "(($a + $b) * $c)", "($a * $b - $b * $c)",
    "($a * 0.5 + $b * 2.0)", "((-$a) * (-$b))", "($a + (-$b))", "mix($a, $b, 0.25)", "mix($a, $b, @T($p))",
    "mix($a, $b, 0.0)", "mix($a, $b, 1.0)",
};
constexpr Text kWideScalar[] = {
    "dot($y, $z)", "dot($y, $y)", "dot(vec3($a, $b, $c), vec3(0.0, 1.0, 0.0))", "($y * $z).x",
    "cross(vec3($y.xy, $a), $z.yxy).y",
};
constexpr Text kWideVector[] = {
    "($m * $a)", "($a * $m)", "($m * $n)[1]", "($m * $A)[0]", "($m + $n)[$U & 1u]", "matrixCompMult($m, $n)[1]",
    "outerProduct($a, $b)[1]", "(transpose($m) * $a)",
};
constexpr Text kBoolAny[] = {
    "@T($u & 1u)", "@T($i & (1 << #s))", "@T($f)", "@T(@U($a))", "mix($a, $b, $c)", "mix($a, #k, $c)", "mix(#k, $b, $c)",
    "($P ? $a : $b)",
};
constexpr Text kBoolScalar[] = {
    "(!$a)", "($a && $b)", "($a && $b)", "($a || $b)", "($a || $b)", "($a ^^ $b)", "($a == $b)", "($a != #k)", "(!(!$a))",
    "($a && $a)", "($a || !$a)", "($a && !$a)", "($a && #k)", "(#k || $a)", "(!($a && !$b))", "(!$a || !$b)",
    "(($a && $b) || $a)", "(($a || $b) && $c)", "($a ? #k : $b)", "($a ? $b : #k)", "($a ? #k : #l)", "any($y)", "all($y)",
    "($y == $z)", "(!all(not($y)))", "($I >= 0 && $I < (1 << #s))", "($U < $V || $U == $V)", "($I < $J && $J < $I)",
    "($I <= $J && $I != $J)", "($U > #su && $U < #tu)", "($I == #s || $I == #t)", "($I < #s || $I > #t)", "(!($F < $G))",
    "(!($U <= $V))",
};
constexpr Text kBoolVector[] = {"not($a)", "not(not($a))", "equal($a, $b)", "notEqual($a, #k)", "not(lessThan($i, $j))"};

constexpr Text kSizedIntegerAny[] = {
    "@T($o)", "@T($o)", "@T($o)", "@T(@O($a))", "@T(@O(@N($a)))", "@T(@O($o))", "@T(@O($a) + @O($b))", "@T(@O($a) - @O($b))",
    "@T(@O($a) * @O($b))", "@T((@O($a) * @O($b)) >> 7)", "@T(@O($a) >> 3)", "@T(@O($a) << 5)", "@T(@O($a >> #s))",
    "@T(@O($a << #s))", "@T(@O($a & #m))", "(@T($o) & #m)", "(@T($o) >> #s)", "(@T($o) << #s)", "(@T($o) / #d)",
    "((@T($o) << #s) | @T(@O($b)))", "min(@T($o), #k)", "max(@T($o), #k)", "@T(min(@O($a), @O($b)))", "@T(~@O($a))",
    "@T(-@O($a))", "@T(lessThan(@O($a).xx, @O(#k).xx).x)", "@T(equal(@T($o).xx, @T(#k).xx).x)", "@T(@O($a) & @O(#k))",
    "@T(@O($a) / @O(3))", "($a << ($u & #hu))", "($a >> (@O($b) & @O(#h)))", "($a >> #h)", "(#k << (@O($b) & @O(#h)))",
    "@T(mix(@O($a), @O(#k), $p))", "@T(abs($h) * 0.5)", "@T(@H($a & @T(127)))", "@T(@O($p))",
};
constexpr Text kSizedFloatAny[] = {
    "@T($h)", "@T($h)", "@T(@H($a))", "@T(@H($h))", "@T(@O($u & 127u))", "@T(-@H($a))", "@T(max(@H($a), @H($h)))",
    "(floor($a * @T(0.125)) * floor($b * @T(0.0625)))", "clamp($a + $b, @T(-128), @T(128))", "floor($a * @T(0.5))",
    "fma(floor($a * @T(0.125)), @T(0.25), trunc($b * @T(0.5)))", "trunc($a / @T(4))", "mix($a, @T($h), $p)",
};
constexpr Packing kPackingList[] = {
    {"uint", "pack32($<u16vec2>)"}, {"uint", "pack32($<u8vec4>)"}, {"int", "pack32($<i16vec2>)"}, {"int", "pack32($<i8vec4>)"},
    {"uint", "pack32(unpack8($a).zyxw)"}, {"uint", "pack32(unpack16($a) + $<u16vec2>)"}, {"uint", "unpack32($<uint64_t>).y"},
    {"uint", "packFloat2x16(abs($<f16vec2>) + 1.0hf)"}, {"uint", "unpackDouble2x32($<double> + 129.0lf).y"},
    {"uint16_t", "pack16($<u8vec2>)"}, {"int16_t", "pack16($<i8vec2>)"}, {"uint16_t", "unpack16($U).y"},
    {"uint16_t", "float16BitsToUint16($<float16_t> + 129.0hf)"}, {"int16_t", "unpack16($<int64_t>).z"},
    {"uint8_t", "unpack8($U)[$V & 3u]"}, {"int8_t", "unpack8($I).w"}, {"uint8_t", "unpack8($<uint16_t>).y"},
    {"uint64_t", "pack64($<uvec2>)"}, {"uint64_t", "pack64($<u16vec4>)"}, {"int64_t", "pack64($<ivec2>)"},
    {"uint64_t", "(uint64_t($U) << 32 | uint64_t($V))"}, {"uint64_t", "(uint64_t($U) * uint64_t($V))"},
    {"int64_t", "(int64_t($I) * int64_t($J) >> 32)"}, {"uint64_t", "pack64(unpack32($a).yx)"},
    {"uint64_t", "doubleBitsToUint64($<double> + 129.0lf)"}, {"u8vec4", "unpack8($U)"}, {"i8vec4", "unpack8($I)"},
    {"u8vec2", "unpack8($<uint16_t>)"}, {"u16vec2", "unpack16($U)"}, {"i16vec2", "unpack16($I)"},
    {"u16vec4", "unpack16($<uint64_t>)"}, {"uvec2", "unpack32($<uint64_t>)"}, {"ivec2", "unpack32($<int64_t>)"},
    {"uvec4", "uvec4(unpack8($U))"}, {"ivec4", "ivec4(unpack8($I))"}, {"f16vec2", "unpackFloat2x16(packFloat2x16($a))"},
    {"f16vec2", "unpackFloat2x16($U & 0x83FC83FCu | 0x54005400u)"}, {"vec2", "unpackHalf2x16(packHalf2x16($a))"},
    {"float16_t", "uint16BitsToFloat16($<uint16_t> & 0x83FCus | 0x5400us)"}, {"double", "packDouble2x32(unpackDouble2x32($a))"},
};

constexpr Text kIntegerSidesAny[] = {
    "$a;$b", "$a;$b", "$a;$b", "$a;#k", "#k;$a", "$a;$a", "$a;#0", "#0;$a", "$a;#1", "$a;#<", "$a;#>", "#>;$a", "$a;#9",
    "$a & #p;#0", "$a & #1;#0", "$a & @T(3);$b & @T(3)", "$a & @T(7);@T(3)", "$a & #m;#m", "$a & #m;#k", "$a | #k;#l",
    "$a >> #s;#k", "$a << #s;#k", "$a + #k;#l", "$a + #k;$a", "$a + #1;$b + #1", "$a - $b;#0", "$a ^ $b;#0", "$a ^ #k;#l",
    "$a + $c;$b + $c", "$a * #k;$b * #k", "-$a;-$b", "~$a;#k", "min($a, #k);#l", "max($a, $b);$a", "@T($p);#0", "@T($p);#1",
    "mix(#k, #l, $p);#k", "$a / #d;#k", "($a & #>) % #d;#d", "@T(bitCount($a));@T(#s)", "@T(findMSB($a));@T(#s)",
};
constexpr Text kFloatSidesAny[] = {"$a;$b", "$a;#k", "$w;$x", "$w;#0", "$a;$a", "-$a;$b", "abs($a);#0", "$a + #k;#l"};

constexpr Text kIntegerUpdatesAny[] = {
    " += $a", " += $a", " -= $a", " ^= $a", " |= $a", " &= $a", " *= $a", " += #k", " <<= #s", " >>= ($U & 7u)", " /= #d",
    "++", "--",
};

using enum Loop::Form;
constexpr Loop kLoopList[] = {
    {For, "int", "0", "% < 2", "%++", 2}, {For, "int", "0", "% < 3", "++%", 3}, {For, "uint", "0u", "% < 4u", "%++", 4},
    {For, "int", "0", "% < 1", "%++", 1}, {For, "int", "3", "% < 3", "%++", 1}, {For, "int", "-1", "% <= 1", "%++", 3},
    {For, "int", "3", "% >= 0", "%--", 4}, {For, "uint", "3u", "% > 0u", "%--", 3}, {For, "uint", "2u", "% < 3u", "%--", 3},
    {For, "int", "1", "8 > %", "% += 3", 3}, {For, "int", "6", "% != 0", "% -= 2", 3}, {For, "int", "0", "% < 9", "%++", 9},
    {For, "uint", "1u", "% < 20u", "% *= 3u", 3}, {For, "uint", "0x20000000u", "% != 0u", "% <<= 1", 3},
    {For, "uint", "0xFFFFFFFEu", "% != 1u", "%++", 3}, {For, "int", "0x7FFFFFFE", "% > 0", "%++", 2},
    {For, "uint", "0x7FFFFFFFu", "% <= 0x80000001u", "%++", 3}, {For, "int", "-2", "uint(%) > 5u", "%++", 2},
    {For, "float", "0.0", "% < 1.5", "% += 0.5", 3}, {For, "bool", "true", "%", "% = !%", 1},
    {For, "int", "0", "% < 33", "%++", 33}, {For, "int", "0", "% * % < 5", "%++", 3},
    {For, "int", "0", "% < ($I & 3)", "%++", 3}, {For, "uint", "$U & 3u", "% < 4u", "%++", 4},
    {For, "uint", "0u", "% <= $U / 0x40000000u", "%++", 4}, {For, "int", "0", "% < 5", "% += 1 + ($I & 1)", 5},
    {For, "uint", "$U & 0x1111u", "% != 0u", "% &= % - 1u", 4}, {For, "uint", "$U", "% > 0u", "% >>= 8", 4},
    {While, "int", "0", "%++ < 3", "", 3}, {While, "uint", "$U & 3u", "%-- != 0u", "", 3}, {While, "int", "4", "--% > 0", "", 3},
    {DoWhile, "int", "0", "++% < 3", "", 3}, {DoWhile, "int", "0", "%++ < ($I & 3)", "", 4},
    {DoWhile, "int", "0", "false", "", 1}, {DoWhile, "uint", "$U", "(% >>= 11) != 0u", "", 3},
    {Forever, "int", "0", "%++ < 3", "", 3}, {Forever, "uint", "$U & 3u", "++% < 5u", "", 4},
};

constexpr Loop kSizedLoopList[] = {
    {For, "uint8_t", "uint8_t(254)", "% != uint8_t(1)", "%++", 3}, {For, "int8_t", "int8_t(126)", "% > int8_t(0)", "%++", 2},
    {For, "uint8_t", "uint8_t(32)", "% != uint8_t(0)", "% <<= 1", 3}, {For, "uint8_t", "uint8_t(2)", "% < 3u", "%--", 3},
    {For, "uint8_t", "uint8_t(0)", "% < uint8_t(250)", "% += uint8_t(85)", 3}, {For, "int8_t", "int8_t(-2)", "uint(%) > 5u", "%++", 2},
    {For, "uint16_t", "0us", "% < 4us", "%++", 4}, {For, "int16_t", "3s", "% >= 0s", "%--", 4},
    {For, "uint16_t", "$a & 3us", "% < 4u", "%++", 4}, {For, "uint16_t", "0x7FFFus", "% <= 0x8001us", "%++", 3},
    {For, "int16_t", "0s", "% < ($I & 3)", "%++", 3}, {For, "uint16_t", "$a", "% > 0us", "% >>= 4", 4},
    {For, "uint64_t", "0xFFFFFFFEul", "% != 0x100000001ul", "%++", 3}, {For, "int64_t", "-1l", "% <= 1l", "%++", 3},
    {For, "uint64_t", "1ul", "% != 0ul", "% <<= 20", 4}, {For, "uint64_t", "0ul", "% < 0x300000000ul", "% += 0x100000000ul", 3},
    {For, "int64_t", "0l", "% < ($a & 3l)", "%++", 3}, {While, "uint64_t", "$a & 3ul", "%-- != 0ul", "", 3},
    {For, "float16_t", "0.0hf", "% < 1.5hf", "% += 0.5hf", 3}, {For, "double", "1.0lf", "% > 0.0lf", "% -= 0.25lf", 4},
    {DoWhile, "uint8_t", "$a", "(% >>= 3) != uint8_t(0)", "", 3}, {Forever, "int16_t", "0x7FFDs", "++% > 0s", "", 3},
};

constexpr RoundedOperation kRoundedList[] = {
    {"A + B", 1}, {"A - B", 1}, {"A * B", 2}, {"-A", 1}, {"A * B + C", 2}, {"C - A * B", 2}, {"(A + B) + C", 1},
    {"A + (B + C)", 1}, {"(A + B) - B", 1}, {"A - A", 1}, {"A + A", 1}, {"A * B + A * C", 2}, {"(A * B) * C", 3},
    {"A + 0.0", 1}, {"A - 0.0", 1}, {"0.0 - A", 1}, {"A + -0.0", 1}, {"A * 0.0", 1}, {"A * 1.0", 1}, {"A * -1.0", 1},
    {"A * 2.0", 1}, {"-(A - B)", 1}, {"-A + B", 1}, {"-A * -B", 2}, {"-(A + B)", 1}, {"(A + 0.1) + 0.7", 1},
    {"(A * 0.1) * 3.0", 3}, {"(A + 4096.0) - 4096.0", 1}, {"A < B ? A : B", 1}, {"A >= B ? A : C", 1},
    {"!(A < B) ? B : C", 1}, {"A == A ? B : C", 1}, {"A != B ? A : B", 1}, {"A == 0.0 ? 0.0 : A", 1},
    {"A <= A ? B : C", 1}, {"isnan(A) ? B : C", 1}, {"isinf(A) ? B : C", 1}, {"(vec2(A, B) * C).y", 2},
    {"(vec2(A, B) + vec2(0.0, -0.0)).x", 1},
};
// clang-format on

}  // namespace

const Patterns kInteger{kIntegerAny, kIntegerScalar, {}};
const Patterns kIdentity{kIdentityAny, {}, {}};
const Patterns kSigned{kSignedAny, {}, {}};
const Patterns kUnsigned{kUnsignedAny, kUnsignedScalar, {}};
const Patterns kFloat{kFloatAny, kFloatScalar, {}};
const Patterns kWideFloat{kWideAny, kWideScalar, kWideVector};
const Patterns kBool{kBoolAny, kBoolScalar, kBoolVector};
const Patterns kSizedInteger{kSizedIntegerAny, {}, {}};
const Patterns kSizedFloat{kSizedFloatAny, {}, {}};
const std::span<const Packing> kPackings = kPackingList;
const PatternList kIntegerSides = kIntegerSidesAny;
const PatternList kFloatSides = kFloatSidesAny;
const PatternList kIntegerUpdates = kIntegerUpdatesAny;
const std::span<const Loop> kLoops = kLoopList;
const std::span<const Loop> kSizedLoops = kSizedLoopList;
const std::span<const RoundedOperation> kRoundedOperations = kRoundedList;

}  // namespace whittle::random
