#include "random/idioms.hpp"

namespace whittle::random {
namespace {

// clang-format off
constexpr Idiom kAll[] = {
    // What an ASSUME or a branch shows, and where it no longer holds.
    {R"(uint x = $U `% 200u'& 127u'>> 25`; ASSUME(x < 200u); r = `min(x, 199u)'min(x, 198u)'x & 255u'x & 127u'x / 200u'x / 100u'uint(x < 128u)'(x << 24) >> 24'(x << 25) >> 25`;)"},
    {R"(uint x = $U `& 511u'>> 22'`, n = `N:100u'256u'255u'limits.small`;
        if (x `<'<'<=` n) { ASSUME(x <= n); SHOW(`min(x, n)'x & 255u'x % 256u'uint(x == n)'n - x`); }
        `'else { ASSUME(x >= n); SHOW(max(x, n + 1u)); }`
        r = `min(x, n)'x & 255u'uint(x <= n)'x >> 8`;)"},
    {R"(uint x = $U, y = $V & 15u; bool low = x < 16u; ASSUME(`(!low) || x <= 15u'low || x > 15u'low == (x >> 4 == 0u)'!(low && x > 15u)`); r = `low ? x & 15u : x >> 4'x & 15u'min(x, y)`;)"},
    {R"(int x = $I >> `24'20'28`, y = $J >> 24, lo = min(x, y), hi = max(x, y); ASSUME(lo <= hi && lo >= -2048 && hi < 2048);
        r = uint(`clamp(int($U), lo, hi) >> 2'(hi - lo) / 4'(hi - lo) % 8'abs(lo - hi)'lo / 8'hi / 3'max(lo, hi) - min(lo + 1, hi)'int(lo < hi) + 2 * int(lo <= hi)`);)"},
    {R"(uint x = $U & 1023u; r = 0u;
        for (uint k = 0u; k < limits.count; k++) { if (x >= `256u'k * 100u`) `break'continue`; ASSUME(k < 8u && x < 800u); r += `x & 255u'min(k, 6u)'k % 8u + x % 512u`; x += 90u; }
        r += `x & 255u'min(x, 799u)`;)"},
    {R"(uint x = $U; r = `(limits.aligned + (x << 2)) & 3u'(limits.aligned + x) & 3u'limits.aligned & 7u'limits.aligned / 4u * 4u + x'(limits.aligned | (x & 7u)) - limits.aligned'(x >> limits.shift) << limits.shift'(1u << limits.shift) - 1u & x`;)"},

    // Clamps, shifts and range tests.
    {R"(int x = int($U & `255u'255u'1023u'65535u`) << `2'0'4'13`, y = ((x * limits.gain + limits.gain `+ 128'- 7'`) >> `4'1'8`) >> `4'0'23`;
        r = uint(clamp(clamp(y, int(limits.low), int(limits.high)), `!0'1'-5`, `!1023'1022'255`) `>> 2'/ 4'<< 3'* 3'- 9`) & `!255u'127u'511u`;)"},
    {R"(`T:int'uint'ivec2'uvec3` x = `T`(`T:$I'$U'ivec2($I, $J)'uvec3($U, $V, $A)`) >> `0'16'22`, lo = `T`(`0'16'limits.low`), hi = `T`(`1023'1024'limits.high + 16u'65535`);
        `T` y = `clamp(x, lo, hi)'min(max(x, lo), hi)'max(min(x, hi), lo)'min(x, hi)'max(x, lo)` `>> 2'/ \T(4)'/ \T(3)'<< 22'* \T(5)'+ \T(2147483000)'& \T(1023)'& \T(255)`;
        r = uint(`T:y'y'y.x ^ y.y * 3'y.x + y.y * 3u + y.z * 5u`);)"},
    {R"(`T:int'uint` x = `T`($U) >> `0'22'22`, lo = `T`(`limits.low'3'limits.small`), hi = `T`(`limits.high'255'$V >> 22`);
        if (x `<'<=` lo) x = `!lo'hi'lo + \T(1)`; `else'` if (x `>'>=` hi) x = `!hi'lo`; r = uint(x);)"},
    {R"(`T:int'uint` x = `T`($U) >> `0'24'26`, first = `T`(`limits.spans[1].x'limits.small'$V >> 26'$V'5`), size = `T`(`limits.spans[1].y'limits.count'$A >> 27'$A'9'0`);
        r = uint(`x >= first && x < first + size'first <= x && first + size > x'!(x < first || x >= first + size)'x > first && x <= first + size'x >= first && x - first < size'x >= first || x < first + size'x >= first && x < size`);)"},
    {R"(`T:ivec2'uvec2` at = `T`(ivec2($I, $J) >> `26'26'0`), corner = `T`(limits.spans[2].xy) `'- \T(20)`, size = `T`(limits.spans[3].xy) `'- \T(4)`;
        r = uint(`!all'any`(`!greaterThanEqual'greaterThan`(at, corner)) && all(`!lessThan'lessThanEqual`(at, corner + size)));)"},

    // Divisions.
    {R"(uint x = $U `'& 255u'& 65535u'>> 8'>> 1'% 65026u`, d = `#d'3u'7u'31u'63u'255u'100u'1000u`; r = `x / d'x % d'(x + d / 2u) / d'(x * 255u + d / 2u) / d'x / d * 77u + x % d'x / d / 3u'x * d / d'x - x / d * d`;)"},
    {R"(int x = $I `'>> 16'>> 24'& 4095`, d = `2'3'4'7'-3'-8'256'255'int(limits.divisor)'-int(limits.divisor) - 1`; r = uint(`x / d'(x / d) * d'x / d / 2'(x & 0x7FFFFFFF) % abs(d)'(x >> 1) / d`);)"},
    {R"(uint x = `$U'$U >> 8'$U & 65535u'$U >> 1'gid'gid * 0x3FFFFu'0xFFFFFFFFu - gid`, d = `limits.divisor'limits.divisor'limits.divisor + 1u'limits.high + 1u'1u << limits.shift'max(job.u.x, 1u)'job.u.y | 1u'push.u | 0x80000000u`;
        r = `x / d'x % d'x / d * limits.high + x % d'(x + d - 1u) / d'(limits.high << 16) / d * x`;)"},
    {R"(uint x = $U, d = `job.u.z'limits.count'push.u & 3u`; r = x; if (d != 0u) r = `x / d'x % d'job.u.w / d + x'x + 0xFFFFFFFFu / d`; if (d < 32u) r += `x << d'(push.v.x >> d) * x`;)"},

    // Tables.
    {R"(const `T:uint'uint'int` lookup[8] = `T`[](`T`(`1'0'15'16`), `T`(`3'-1'8`), `T`(`4'2`), `T`(`6'255'3`), `T`(`7'4'0`), `T`(`9'5'-4`), `T`(`12'6'1`), `T`(`15'7'65535'-8`));
        uint m = $U; r = uint(lookup[`m & 7u'm % 8u'm >> 29'm % 16u / 2u'min(m, 7u)'m % 5u'(m >> 3 & 3u) + 4u'(m & 1u) | (m >> 6 & 6u)`]) `'* 16u'+ (m & 8u)'<< 28`;)"},
    {R"(const int lookup[4][4] = int[][](int[](-4, 0, -3, `1'8`), int[](2, -2, 3, -1), int[](`-3'-9`, 1, -4, 0), int[](3, -1, 2, `-2'7'100`)); uint m = $U;
        r = uint(lookup[`m >> 9 & 3u'$V % 4u'm % 3u`][m % 4u]);)"},
    {R"(uint m = $U `% 16u'& 15u'& 7u'& 31u'& 63u'>> 28'`;
        switch (m) { case 0u: case 5u: case `10u'33u`: r = `1u'#k`; break; case 2u: case 3u: case 14u: r = 2u; `!break;'` case 7u: case `15u'31u'16u`: r = `!3u'm'h`; break; default: r = `0u'0u'4u'm & 1u`; })"},
    {R"(uint m = $U `% 16u'& 31u'& 63u'>> 27'% 40u`; r = `(m == 1u || m == 4u || m == 6u || m == 9u || m == 13u) ? 64u : 0u'uint(m != 0u && m != 31u && m != 32u && m != 7u)'m < 3u ? 5u : m < 9u ? 2u : m == 12u ? 7u : 1u'(m * m + 3u) % 7u + m / 3u`;)"},
    {R"(uint m = $U `'& 15u'>> 4`; r = `0u'0u'#k`;
        for (uint k = 0u; k < `!4u'3u'5u`; k++) if ((m `& 1u << k'>> k & 1u'>> 2u * k & 1u`) `!!='==` 0u) r `|='+='^=` `0xFFu'1u'2u'0x1FFu'0x80u` << (`!8u'7u'4u` * k & 31u);
        uint old = $V, value = $A; `'r = (old & ~r) | (value & r);'r = (old & ~r) + (value & r);'r = (old & r) | (value & ~r >> 1);`)"},
    {R"(uint e = $U, v = $V; r = `raw[gid]'$A`;
        for (uint k = 0u; k < 4u; k++) if ((e >> k & 1u) != 0u) r = `(r & ~(0xFFu << 8u * k)) | (v & 0xFFu << 8u * k)'(r & ~(0xFFu << 8u * k)) | (v & 0x7Fu << 8u * k)'bitfieldInsert(r, v >> 8u * k, int(8u * k), 8)`;)"},
    {R"(uint a = $U, b = $V; r = `0u'$A`;
        for (int c = 0; c < `!4'3`; c++) r = bitfieldInsert(r, (`3u'1u'300u` * bitfieldExtract(a, 8 * c, 8) + bitfieldExtract(b, 8 * c, 8) + 2u) `/ 4u'/ 255u'>> 1`, `!8'7` * c, `!8'7'5`);)"},
    {R"(uint v = $U & `255u'255u'31u'511u'15u`; r = `v | v << 8 | v << 16 | v << 24'v | v << 5 | v << 10'v << 3 | v >> 2'v + (v << 8) + (v << 16)'v ^ v << 4 ^ v << 8`;)"},

    // Bytes and half words.
    {R"(uint first = `gid * 32u + limits.start'gid * 32u + limits.start'gid * 32u + limits.aligned'gid * 32u + 3u'gid * 32u'gid * 32u + ($U & 15u)'$U & 1023u'$U & 1021u`, s = `!1u'2u`; r = 0u;
        for (uint k = 0u; k < `4u'4u'2u'3u'8u`; k++) r `|='+='^=` load_byte(first + k * s) << (`!8u * k'24u - 8u * k'4u * k` & 31u);)"},
    {R"(uint first = gid * 32u + `limits.start'limits.aligned + 8u'24u'($U % 25u)`, bytes[8];
        for (uint k = 0u; k < 8u; k++) bytes[k] = load_byte(first + `!k'7u - k'(k ^ 1u)`); r = 0u;
        for (uint k = 0u; k < 8u; k++) r = r * 31u + bytes[k];)"},
    {R"(uint first = gid * 16u + `limits.start / 2u'limits.aligned / 2u'($U % 13u)'12u`; r = load_half(first) `|'+` load_half(first + `!1u'2u`) << `!16'15`; SHOW(`load_half(first + 3u)'int(load_half(first + 2u) << 16) >> 16`);)"},
    {R"(uint from = gid * 32u + `limits.start'limits.aligned'24u`, to = gid * 64u + `0u'8u'56u'limits.aligned'limits.start'5u'($U & 28u)`, n = `8u'8u'4u'3u'7u`, bytes[8];
        for (uint k = 0u; k < n; k++) bytes[k] = load_byte(from + k);
        for (uint k = 0u; k < n; k++) `!'if (k != 2u)'if (bytes[k] > 9u)` store_byte(to + k, bytes[k] `!'+ 1u'^ 0x55u`); r = bytes[1];)", true},
    {R"(uint from = gid * 64u + `limits.start'4u'1u`, to = gid * 64u + `limits.aligned'4u'2u'32u`; r = 0u;
        for (uint k = 0u; k < `4u'8u'6u`; k++) { store_byte(to + k, slice_byte(from + k)); `!'r += cells[gid].m0[1];'cells[gid].m0[1] += k;` })", true},
    {R"(uint to = gid * 32u + `0u'limits.aligned'limits.start'($U & 14u)'28u`, v = $V;
        store_half(to, v & 0xFFFFu); `!'r = words[to / 2u]; SHOW(r);` store_half(to + `!1u'2u'0u`, v >> `!16'15`); r = `words[gid * 16u + 1u]'v`;)", true},

    // Two lanes in a word.
    {R"(uint a = $U, b = $V, top = `N:64u'64u'256u'255u'16u'257u'512u`, w = `min($A & 1023u, top)'min($A & 1023u, top)'$A % top'$A & 1023u'min(limits.small, top)`; r = 0u;
        for (uint c = 0u; c < `!4u'3u`; c++) r `|='+=` ((channel(a, c) * (top - w) + channel(b, `!c'3u - c`) * w + `top / 2u'0u'255u'top`) `!/ top'>> 6'>> 8'>> 5`) << (8u * c);)"},
    {R"(uvec4 a = uvec4($U) >> uvec4(0u, 8u, 16u, 24u) & `!255u'511u'127u`, b = uvec4($V) >> uvec4(0u, 8u, 16u, 24u) & 255u; uint w = $A `& 255u'>> 24'& 511u'& 15u`;
        uvec4 c = `(a * w + 127u) / 255u'(a * w + 128u) >> 8'(a + b + 1u) >> 1'(a * w + b * (255u - w)) >> 8'a + b'min(a + b, 255u)'(a * 3u + b + 2u) / 4u'a - b` `'& 255u`;
        r = c.x | c.y << 8 | c.z << 16 | c.w << 24;)"},

    // Where each bit comes from.
    {R"(uint w = $U, from = `1u'1u'2u'4u'8u`, n = `4u'4u'3u'8u'7u`; r = `0u'0u'#k'$V & 0xFF000000u`;
        for (uint k = 0u; k < n; k++) { uint bits = w >> (k * from + `0u'3u` & 31u) & `!1u'3u`, to = `k'2u * k'3u * k'4u * k + 1u'31u - k'n - k'24u - 3u * k'0u`;
            `r |= bits << to;'r += bits << to;'r ^= bits << to;'if (bits != 0u) r |= 1u << to;'if (bits == 1u) r += 1u << to;'r = bitfieldInsert(r, bits, int(to), 1);` })"},
    {R"(uint w = $U; r = `0xFFFFu'0u'$V & 0xFFFFu`;
        for (uint k = 0u; k < `8u'16u'5u`; k++) { `r = ((r ^ w >> k) & 1u) != 0u ? r >> 1 ^ 0xA001u : r >> 1;'if ((r & 0x8000u) != 0u) r = r << 1 ^ 0x1021u; else r <<= 1; r = (r ^ w >> k & 1u) & 0xFFFFu;'r = r >> 1 | ((r ^ r >> 2 ^ w >> k) & 1u) << 15;` })"},
    {R"(uint w = $U; uvec4 c;
        if (`(w & 0x8000u) != 0u'push.u > 3u'$V > 99u`) { c = uvec4(w >> 10, w >> 5, w, `w >> 11'31u`) & 31u; c = c << 3 | c >> `!2'1`; }
        else { c = (uvec4(w >> 8, w >> 4, `w'$A`, w >> 12) & 15u) * `!17u'19u`; `!'SHOW(c.x);` }
        r = c.x | c.y << 8 | c.z << 16 | c.w << 24; `!'r += c.y;`)"},
    {R"(uint w = $U, e = w >> `6'3'27` & `N:31u'3u'1u`, m = `w'$V` & 63u; int s = int(e); if (s `!>'>=` int(`N` / 2u)) s -= int(`N` + `!1u'0u`);
        r = `e == 0u ? m : e << 6 | m'e != \N ? e << 6 | m : \N << 6 | m'e == 1u ? m : e << 6 | m'e == 0u ? 0u : e | m << 5'uint(s) & 0xFFFFu | m << 16'uint(s) << 3`;)"},
    {R"(uint w = $U `'& $V'& $V & $A`; int at = `-1'0'32'int($B & 3u)`;
        for (int k = `D:0'9'4`; `D:k < 8'k >= 2'k < 12`; `D:k++'k--'k++`) if ((w >> k & 1u) `!!='==` 0u) { at = `k'k + 1'31 - k'2 * k`; `'break;` } r = uint(at);)"},
    {R"(uint entries[`N:8'4'6`], w = $U; for (uint k = 0u; k < `N`u; k++) entries[k] = $V * (2u * k + 1u) >> `24'27'28'23`;
        r = entries[w % `N`u] `|'+` entries[(w >> 3) % `N`u] << 8;)"},
    {R"(uint h = $U & 7u, n = `1u << h'8u << h'(1u << h) * 4u'3u << h'$V | 16u'max($V & 0u - $V, 1u)`, x = $A; r = `x / n'x % n'x / n * n * $B + (x >> 6) * n + x % 8u * 16u + (x >> 3 & 1u)`;
        if (`(n & n - 1u) == 0u'bitCount(n) == 1'n == 16u'bitCount(n) <= 2'(n & n + 1u) == 0u`) r += $B / n + $C % n; `'r ^= $C / n;`)"},
    {R"(`T:int'uint` x = `T`($U) >> `0'22'28`, y = x + `T`(`0'0'100'-3`); bool other = $V > 9u;
        r = uint(x `>'>='!='<` `T`(`3'0'-2'200`) `J:&&'||` `other'y != \T(7)'x < \T(900)` `J:&&'||` y `<'<='=='>` `T`(`9'300'-1'2147483647`));)"},

    {R"(const uint swizzle[2][4] = {{`5u'0u`, 1u, 36u, `!32u'33u`}, {`!21u'16u`, 17u, 52u, 48u}}; const int bytes[4] = {0x12100200, 0x13110301, `!0x16140604'-1`, 0x17150705};
        uint x = $U, y = `$V'x >> 4'x`; r = `swizzle[y & 1u][x % 4u]'swizzle[x >> 31][y % 3u] / 4u'uint(bytes[y & 3u] >> (x >> 4 & 3u) * 8u) & 255u'uint(bytes[y >> 30]) >> (x & 1u) * 12u` `|'+` (x & 15u) << 8;)"},

    // Tests that are repeated, cases that cannot be, and loops that end soon.
    {R"(uint n = `limits.count'push.u & 3u'$U & 3u'limits.small % 3u`, x = $V; r = 0u;
        if (n `=='!=` 1u) r = x / (n + $A % 5u + 1u); `'else SHOW(x);` uint y = `r + x'$B`;
        `if (n == 1u) { SHOW(y); } else y = y % (x | 1u);'if (x > 99u) { if (n != 1u) { SHOW(r); y++; } }'` `'' if (n == 2u) r++;`
        `if (n == 1u) { r += y / (x | 2u); SHOW(n); }'for (uint k = 0u; k < n; k++) r = r * 3u + y + k;'for (uint k = 1u; k <= n; k++) { if (n == 1u) SHOW(k); r += y; }` r ^= y;)"},
    {R"(uint x = $U `% 3u'& 2u'& 3u'% 5u`; r = $V;
        switch (x) { case 0u: r /= $A | 1u; SHOW(r); break; case 1u: r = 7u; `!break;'` case 2u: `'case 7u:` SHOW(x); break; `case 3u: r++; break;'` `default: r = ~r; SHOW(r);'` })"},
    {R"(`T:uint'int` n = `T`(`$U > 99u ? 5u : 3u'($U & 3u) + 1u'min($U, 4u)'$U >> 30'$U % 7u`) `'- \T(1) + \T(1)`; r = $V;
        for (`T` k = `T`(`D:0'0'1'6`); `D:k < n'k <= n'k < n'k > n`; `D:k++'k++'k += \T(2)'k--`) { uint at = uint(k);
            `'if (r % 8u == at) break;'if (r % 4u == 1u) continue;` r += (r >> (at * 8u + 4u) / 5u) ^ ((at + 1u) * 7u + 2u) / 3u * (at ^ 5u); })"},

    // Lanes of any width.
    {R"(uint a = $U, b = $V, step = `S:8u'5u'4u'10u'16u'8u`, top = `S:255u'31u'15u'1023u'255u'127u`, w = $A & `top'15u`; r = 0u;
        for (uint k = 0u; k + step <= 32u; k += step) { uint x = a >> k & top, y = b >> `!k'(k ^ 8u)` & top;
            r `|='+=` (`(x + y) / 2u'(x + y + 1u) >> 1'min(x + y, top)'x + y & top'x - y & top'max(x, y)'x > y ? x - y : 0u'x == y ? top : 0u'x != 0u ? w : 0u'w > 3u ? x : y'x * w / (top + 1u)'(x * w + top / 2u) / top'(2u * x + y) / 3u'uint(clamp(int(x) - int(w), 0, int(top)))'x + y`) << k; })"},

    // Sums and loops.
    {R"(uint x = $U, y = $V; r = 0u;
        for (uint j = 0u; j < 2u; j++) for (uint k = 0u; k < `2u'3u`; k++) r = r * `1u'3u` + ((limits.low + y * 2u + j) * `limits.high'job.u.x` `+'-` push.u + x * 4u `+'-` k `'^ 5u'>> 1`);)"},
    {R"(uint x = $U; r = 0u;
        for (`T:uint'int` k = `T`(`0'0'1`); k < `T`(limits.count); k += `T`(`1'1'2`)) { `'if ((x >> k & 1u) != 0u) continue;'if (r > 0xC0000000u) break;`
            uint at = x + uint(k) * `job.u.y'limits.high'12u'x'(r | 1u)`;
            if (`push.u > 3u'limits.small < 100u'spec_b'job.i.x < int(k)'x > 7u`) r += at >> 3; else r = r * 5u ^ at; })"},
    {R"(uint x = `gid'$U & 63u`; r = $V;
        for (uint s = `!0u'1u`; s `< limits.count'< limits.count'< 8u'< 3u'<= limits.count / 2u`; s++) { uvec4 span = limits.spans[s]; `'ASSUME(span.x < 64u && span.y < 64u);`
            if (`x >= span.x && x < span.x + span.y'x - span.x < span.y'(span.z >> (x & 31u) & 1u) != 0u'x >= span.x && (r & 1u) == 0u`) {
                uint texel = raw[(span.z + x) % 512u];
                `!'if (texel > 40u)'if (texel == 3u) break;'SHOW(s);` r = `!min((texel & 255u) * span.w >> 3, 255u) | texel << 8's'r + texel'texel / (span.y + 1u)`; } })"},
    {R"(uint x = $U & 63u, which = 9u; r = 0u;
        for (int s = `D:0'int(limits.count) - 1'-1 + int(limits.count)'2`; `D:s < int(limits.count)'s >= 0's > int(limits.small & 3u)'s <= int(limits.count) - 1`; `D:s++'s--'s--'s++`) {
            if (x >= limits.spans[s].x) { r = limits.spans[s].z * x; `!which = uint(s);'which++;'` } `!'else which = 8u;'if (x < limits.spans[s].y) which = x;` }
        r += which;)"},
    {R"(r = $V;
        for (uint s = 0u; s < limits.count; s++) { uint v = raw[(gid + s) % 512u]; if ((v & 1u) != 0u) r = raw[s + 9u];
            `if ((v & 2u) != 0u) continue; r = raw[s];'if ((v & 2u) == 0u) r = raw[s];'switch (v & 6u) { case 0u: break; default: r = raw[s]; }'else if (v > 9u) r = raw[s];` })"},
    {R"(uint x = $U & 63u; r = x;
        for (uint s = 0u; s < limits.count; s++) if (x - limits.spans[s].x < limits.spans[s].y) words[gid * 16u + `!2u'(s & 1u)`] = limits.spans[s].z `!'+ cells[gid].m0.z`;)", true},
    {R"(uint x = $U, dear = (x * x + 7u) / (x % 13u + 1u) + (x ^ x >> 7) * 0x9E3779B1u / 77u; r = `push.u > 3u'limits.small < 100u'x > 9u` ? `S:dear'x` : `S:x'dear`; `!'r += dear;`)"},

    // An exit from within a branch, where the way on does not come to the same place.
    {R"(r = 1u; uint x = $U;
        for (uint k = 0u; k < limits.count; k++) { uint at, v;
            do { if ((x >> k & 1u) != 0u) { at = (x + k) % 512u; v = raw[at] * 3u; if (`v > 9u'(v & 2u) == 0u`) break; `'r++;` } r += k; `at = v = 0u; if (r > 7u) break;'` k += 8u; at = v = 1u; } while (false);
            switch (v & 3u) { default: if (v != 5u) { v += raw[at]; if (v > 40u) break; } r *= 3u; continue; }
            r += v ^ raw[at]; })"},

    // What drivers do not do by themselves.
    {R"(uint at = `$U % 128u * 4u'gid * 4u'gid * 8u + 4u'$U % 256u * 2u'$U % 500u'limits.aligned`; r = 0u;
        for (uint k = 0u; k < `4u'4u'2u'3u`; k++) r = r * 5u + raw[at + `!k'(k ^ 1u)'(k & 2u)`];)"},
    {R"(`T:uint'int` step = `T`(`2'5'limits.count + 1u`), end = `T`(`limits.small'$U & 63u'40`); r = $V;
        for (`T` k = `T`(`gid & 7u'0'$A & 3u`); `k < end'k <= end'end > k`; k += step) { `'if ((r & 4u) != 0u) r ^= 9u;'if (r == 3u) break;` r = r * 3u + raw[k]; })"},
    {R"(`T:uint'int` d = `T`(`limits.divisor'max(job.u.x >> 1, 1u)'job.u.y >> 8 | 1u`) `!'* \T(-1)`; r = 0u;
        for (uint k = 0u; k < `limits.count'5u`; k++) { `T` x = `T`($U * (k + 1u)) | `T`(1); r = r * 3u + uint(x / d) `'+ uint(x - x / d * d)'+ uint(x) % uint(d)`; })"},
    {R"(uint kept[4], n = `limits.count & 3u'$U & 3u`; r = 0u; `!'kept[0] = 5u;`
        if (`push.u > 3u'(gid & 1u) == 0u`) { for (uint k = 0u; k < 4u; k++) kept[k] = $V + k; for (uint k = 0u; k < 4u; k++) r = r * 3u + kept[3u - k]; }
        else { for (uint k = 0u; k <= n; k++) kept[k] = $A * k; r = kept[n] + kept[n / 2u]; }
        `!'r += kept[0];`)"},
    {R"(uvec3 v = uvec3($U, $V, $A); r = v[`$B > 9u ? 0 : 2'$B % 3u'push.u > 3u ? 1 : 1`];)"},

    // Small arrays.
    {R"(uint a = $U & 255u, b = $V `& 255u'`, palette[`N:8'4'5'2`]; palette[0] = a; palette[1] = b;
        for (uint k = 2u; k < `N`u; k++) palette[k] = ((`N`u - k) * a + (k - 1u) * b + 3u) / `7u'3u`;
        `!'palette[$B % \Nu] = 77u;'if (a > b) palette[1] = 0u;` r = palette[$A % `N`u] `'+ palette[$C & 1u]`;)"},
    {R"(uint a = $U `& 255u'>> 27'& 65535u'>> 1`, b = $V `& 255u'& 63u'`, m = $A `& 3u'>> 30'& 7u'% 5u`;
        r = m == 0u ? a : m == 1u ? `b'0u'b + 1u` : m == `2u'4u` ? (`2u * a + b'5u * a + 3u * b'a - b'a + b + 1u`) `D:/ 3u'>> 3'+ 0u` : (`a + 2u * b'3u * a + 5u * b + 4u'b`) `D:/ 3u'>> 3'+ 0u``!'/ 2u`;)"},
    {R"(uint a = $U, b = `a >> 8'$V'a >> 2`, base = `$A & 28u'0u'$A & 255u`; r = 0u;
        for (uint k = 0u; k < `4u'4u'3u'8u`; k++) { uint index = base;
            `if ((a >> k & 1u) == 1u) index += 1u; if ((b >> k & 1u) != 0u) index += 2u;'index |= (a >> k & 1u) | (b >> k & 1u) << 1;'index += (a >> 2u * k & 3u) - (b >> k & 1u);`
            r `|='+=` index << (`8u'4u'2u` * k & 31u); })"},
    {R"(`T:int'uint` y = `T`($U & 255u), z = `T`($V), u = `T`($A >> 24), v = `T`(`$B'limits.small`); r = 0u;
        for (int k = 0; k < 2; k++) { `T` luma = `T`(`298'1'-3`) * ((k == 0 ? y : z) - `T`(16));
            r = r * 3u ^ uint(luma + `T`(409) * (v - `T`(128))) >> 2 ^ uint(luma - `T`(100) * (u - `T`(`128'0`)) `-'+` `T`(`208'100`) * v) >> 1 ^ uint(`T`(7) - u - `luma'v`) >> 3; })"},
    {R"(`T:int'uint` x = `T`($U) >> `24'1'0`, y = `T`($V `& 255u'>> 1'`), lo = `T`(limits.low), hi = `T`(`!limits.high'limits.small`);
        r = uint(`x > y ? x - y : y - x'x <= y ? y - x : x - y'max(x, y) - min(x, y)'x < lo ? lo : min(x, hi)'x > hi ? hi : max(x, lo)'x > y ? y - x : x - y`);)"},
    {R"(ivec2 cell[3] = ivec2[](ivec2($I), ivec2(1, $J), ivec2(-2, 5)); uint at = $U % 3u;
        cell[at]`.x'.y'[$V & 1u]'` += 3; `'for (uint k = 0u; k < limits.count; k++) cell[k % 3u].y ^= cell[at].x + int(k);` r = uint(cell[$A % 3u].x + cell[`0'2'at`].y * 7);)"},
    {R"(uint x = $U; r = uint(table.pair.x) * table.rows[`0'1'push.u & 1u'push.u & 1u'x & 1u`].y + (table.scale `+ 1u'>> 3`) * x;)"},
};

constexpr std::string_view kFacts[] = {
    "gl_GlobalInvocationID.x < `64u'0x1000000u'65u`",
    "limits.small `< 256u'<= 255u'< 1000u`",
    "`limits.low <= limits.high && limits.high <= 1023u'!(limits.low > limits.high || limits.high > 1023u)'limits.high >= limits.low`",
    "limits.count `<= 8u'< 9u`",
    "`limits.divisor >= 1u && limits.divisor <= 256u'limits.divisor != 0u'limits.divisor - 1u < 256u`",
    "`limits.aligned % 4u == 0u'(limits.aligned & 3u) == 0u` && limits.aligned <= 12u",
    "limits.start < `16u'4096u`",
    "limits.shift < 32u",
    "`limits.gain >= -524288 && limits.gain < 524288'abs(limits.gain) <= 524288`",
    "all(lessThan(limits.spans[`1'2'3`].xy, uvec2(64u)))",
    "limits.small < 128u || limits.small >= `128u'100u`",
};

constexpr std::string_view kWays[] = {
    R"(for (uint k = gl_LocalInvocationIndex; k < 4u; k += gl_WorkGroupSize.x) staged[`!k'3u - k`] = `job.u[k]'limits.spans[k].z'table.rows[1][k]'uint(job.t[k]) * 3u'raw[k]'job.u[k] + gl_WorkGroupID.x'job.u[k] + gid'raw[gid]`;)",
    R"(if (gl_LocalInvocationIndex == 0u) { for (int k = 0; k < 4; k++) staged[k] = `job.u[k]'table.rows[0][k]'push.u + uint(k)'gid + uint(k)`; `!'staged[2] = 5u;'if (push.u > 3u) staged[1] = 0u;` })",
    R"(uint k = gl_LocalInvocationIndex;
       if (gl_WorkGroupSize.x == 1u) staged = uint[](1u, 2u, 3u, 4u);
       else if (k < 4u) staged[`!k'k ^ 1u`] = `job.u[k]'job.u[k]'limits.spans[k + 1u].w'table.rows[1][k]'job.u[3u - k]'job.u[k] ^ gid'words[gid * 16u]`;
       `!'barrier(); if (k == 0u) staged[1] += push.u;'barrier(); SHOW(staged[3]); barrier(); if (k == 0u) staged[3] = 9u;`)",
};
// clang-format on

}  // namespace

const std::span<const Idiom> kIdioms = kAll;
const std::span<const std::string_view> kAssumptions = kFacts;
const std::span<const std::string_view> kStagings = kWays;

const std::string_view kIdiomHelpers =
    R"(uint channel(uint word, uint c) { return (word >> (8u * c)) & 0xFFu; }
uint load_byte(uint at) { return `(raw[at / 4u] >> (at % 4u * 8u)) & 0xFFu'bitfieldExtract(raw[at >> 2], int(at & 3u) << 3, 8)'raw[at >> 2] << (24u - (at << 3 & 24u)) >> 24`; }
uint load_half(uint at) { return `(raw[at / 2u] >> (at % 2u * 16u)) & 0xFFFFu'(at & 1u) == 0u ? raw[at >> 1] & 0xFFFFu : raw[at >> 1] >> 16`; }
uint slice_byte(uint at) { return channel(words[at / 4u], at % 4u); }
void store_byte(uint at, uint value) { uint s = at % 4u * 8u; words[at / 4u] = `(words[at / 4u] & ~(0xFFu << s)) | value << s'bitfieldInsert(words[at >> 2], value, int(s), 8)`; }
void store_half(uint at, uint value) { uint s = (at & 1u) << 4; words[at >> 1] = (words[at >> 1] & ~(0xFFFFu << s)) | value << s; }
)";

}  // namespace whittle::random
