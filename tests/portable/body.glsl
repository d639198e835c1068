// Compiles as GLSL and as C++. Each invocation writes 24 words, from four of `src`.
#include <whittle/assume.glsl>
#include <whittle/portable.glsl>

const uint kSteps[3] = {5u, 9u, 30u};
WHITTLE_SHARED uint tile[8];

struct Light {
    vec3 direction;
    float power;
};

void halves(uint word, WHITTLE_OUT(uvec2) parts, WHITTLE_INOUT(uint) sum) {
    parts = uvec2(word & 0xFFFFu, word >> 16);
    sum += parts.x + parts[1];
}

void put(WHITTLE_INOUT(uint) at, uvec4 words) {
    for (int k = 0; k < 4; k++) dst[at++] = words[k];
}

void main() {
    uint i = gl_GlobalInvocationID.x, at = 24u * i, sum = 0u, high, low;
    ASSUME(src.length() >= 4);
    uvec4 w = uvec4(src[4u * i], src[4u * i + 1u], src[4u * i + 2u], src[4u * i + 3u]);
    ivec4 s = ivec4(w);

    tile[gl_LocalInvocationIndex] = w.x;
    barrier();
    uvec2 parts;
    halves(tile[7u - gl_LocalInvocationID.x], parts, sum);
    umulExtended(w.y, w.z, high, low);
    put(at, uvec4(parts.yx, sum + low, high) ^ (w.wzyx >> kSteps[i % 3u]));
    put(at, uvec4(clamp(s * s.yzwx - 7, -100, 1 << 20) + (s >> 9) + abs(s) + findMSB(s) * bitCount(w) - findLSB(w)));
    put(at, bitfieldInsert(bitfieldReverse(w), uvec4(bitfieldExtract(s, 3, 7)), 20, 12) + mix(w % 7u, ~w / 3u, lessThan(s, ivec4(0))));

    vec4 colour = unpackUnorm4x8(w.x), other = unpackSnorm4x8(w.y);
    colour.zx = colour.xz;
    colour.ga += other.rb * 0.5f;
    Light light = {normalize(cross(colour.rgb + 1.0f, vec3(1, -2, 3))), 2.0f};
    put(at, floatBitsToUint(vec4(reflect(other.xyz, light.direction), dot(colour, other) * light.power)));
    mat3 turn = mat3(colour.xyz, other.wzy, light.direction);
    put(at, floatBitsToUint(mat4(transpose(turn) * turn) * other + vec4(colour.xyz * turn, fract(other.x * 9.0f))));
    put(at, uvec4(packUnorm4x8(mix(colour, other, 0.25f)), packHalf2x16(other.xy * vec2(1e-5f, 999.0f)),
                  floatBitsToUint(unpackHalf2x16(w.z & 0xBFFFBFFFu).y),
                  packSnorm2x16(sin(colour.xy)) + uint(any(not(equal(w.xy & 1u, w.zw & 1u)))) + uint(w.xx == w.xy)));
}
