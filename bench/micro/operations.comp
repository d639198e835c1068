// The throughput of one operation, in four independent chains. Each step also takes an exclusive or.
// groups: 4096
// buffer: uint32 1M random
// buffer: uint32 1M
// push: 64, 77
// variants: O0
// repeats: 1
// form: none -DOP=0
// form: float_product -DOP=1
// form: float_minimum -DOP=2
// form: sum -DOP=3
// form: product -DOP=4
// form: high_product -DOP=5
// form: shift -DOP=6
// form: select -DOP=7
// form: field -DOP=8
// form: varying_field -DOP=9
// form: shifted_mask -DOP=10
// form: insert -DOP=11
// form: varying_insert -DOP=12
// form: bit_count -DOP=13
// form: first_bit -DOP=14
// form: reverse -DOP=15
// form: word_to_float -DOP=16
// form: byte_to_float -DOP=17
// form: field_to_float -DOP=18
// form: byte_by_exponent -DOP=19
// form: byte_to_half -DOP=20
// form: half_by_exponent -DOP=21
// form: float_to_word -DOP=22
// form: half_to_float -DOP=23
// form: floor -DOP=24
// form: constant_division -DOP=25
// form: uniform_division -DOP=26
// form: reciprocal_division -DOP=27
// form: varying_division -DOP=28
// form: float_division -DOP=29
// form: root -DOP=30
// form: sine -DOP=31
// form: power -DOP=32
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };
layout(push_constant) uniform Job { uint rounds, k; };

#define F uintBitsToFloat
uint bits(uint x) { return x; }
uint bits(int x) { return uint(x); }
uint bits(uint16_t x) { return uint(x); }
uint bits(float x) { return floatBitsToUint(x); }

uint high(uint x, uint y) {
    uint upper, lower;
    umulExtended(x, y, upper, lower);
    return upper;
}

uint quotient(uint x, uint d, uint m) {
    const uint q = high(x, m);
    return x - q * d >= d ? q + 1u : q;
}

uint operation(uint x, uint y, uint m) {
#if OP == 0
    return bits(x);
#elif OP == 1
    return bits(F(x) * F(y));
#elif OP == 2
    return bits(min(F(x), F(y)));
#elif OP == 3
    return bits(x + y);
#elif OP == 4
    return bits(x * y);
#elif OP == 5
    return bits(high(x, y));
#elif OP == 6
    return bits(x >> (y & 7u));
#elif OP == 7
    return bits(x > y ? k : y);
#elif OP == 8
    return bits(bitfieldExtract(x, 3, 9));
#elif OP == 9
    return bits(bitfieldExtract(x, int(y & 15u), 9));
#elif OP == 10
    return bits(x >> (y & 15u) & 511u);
#elif OP == 11
    return bits(bitfieldInsert(x, y, 3, 9));
#elif OP == 12
    return bits(bitfieldInsert(x, k, int(y & 15u), 9));
#elif OP == 13
    return bits(bitCount(x));
#elif OP == 14
    return bits(findMSB(x));
#elif OP == 15
    return bits(bitfieldReverse(x));
#elif OP == 16
    return bits(float(x));
#elif OP == 17
    return bits(float(unpack8(x).y));
#elif OP == 18
    return bits(float(x >> 8 & 255u));
#elif OP == 19
    return bits(F(x >> 8 & 255u | 0x4B000000u) - 8388608.0);
#elif OP == 20
    return bits(float16BitsToUint16(float16_t(x >> 8 & 255u)));
#elif OP == 21
    return bits(float16BitsToUint16(uint16BitsToFloat16(uint16_t(x >> 8 & 255u | 0x6400u)) - 1024.0hf));
#elif OP == 22
    return bits(uint(F(x)));
#elif OP == 23
    return bits(unpackHalf2x16(x).y);
#elif OP == 24
    return bits(floor(F(x)));
#elif OP == 25
    return bits(x / 1000u);
#elif OP == 26
    return bits(x / k);
#elif OP == 27
    return bits(quotient(x, k, m));
#elif OP == 28
    return bits(y / (x | 1u));
#elif OP == 29
    return bits(F(y) / F(x));
#elif OP == 30
    return bits(sqrt(F(x)));
#elif OP == 31
    return bits(sin(F(x)));
#elif OP == 32
    return bits(pow(F(x), F(y)));
#endif
}

void main() {
    const uint id = gl_GlobalInvocationID.x, m = 0xFFFFFFFFu / k;
    uint a = source[id], b = a * 3u, c = a * 5u, d = a * 7u;
    for (uint i = 0; i < rounds; ++i) {
        a = operation(a, b, m) ^ c;
        b = operation(b, c, m) ^ d;
        c = operation(c, d, m) ^ a;
        d = operation(d, a, m) ^ b;
    }
    target[id] = a + b + c + d;
}
