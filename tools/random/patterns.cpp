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
const PatternList kIntegerSides = kIntegerSidesAny;
const PatternList kFloatSides = kFloatSidesAny;
const PatternList kIntegerUpdates = kIntegerUpdatesAny;
const std::span<const Loop> kLoops = kLoopList;
const std::span<const RoundedOperation> kRoundedOperations = kRoundedList;

}  // namespace whittle::random
