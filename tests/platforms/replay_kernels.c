/* Runs the kernels' CPU code on random data, and prints a hash of each result, for same_bytes.py. */
#include <whittle/astc.h>
#include <whittle/vic.h>

#include <stdio.h>
#include <string.h>

static uint8_t input[1 << 16], output[1 << 20];

static void print(const char* kernel, unsigned number, whittle_result result) {
    uint32_t hash = 0;
    for (size_t i = 0; i < sizeof output; ++i) hash = (hash ^ output[i]) * 0x01000193U;
    printf("%s %u %s %u\n", kernel, number, result.status == WHITTLE_OK ? "made" : "failed", (unsigned)hash);
    memset(output, 0, sizeof output);
}

static void decode(void) {
    static const uint32_t sides[][2] = {{4, 4}, {6, 5}, {8, 8}, {12, 10}};
    for (unsigned i = 0; i < 4 * 7; ++i) {
        const whittle_astc_target target = (whittle_astc_target)(i / 4);
        const int has_floats =
            target == WHITTLE_ASTC_FLOAT16 || target == WHITTLE_ASTC_RGB9E5 || target == WHITTLE_ASTC_BC6H;
        const whittle_astc_format format = {sides[i % 4][0], sides[i % 4][1],
                                            has_floats ? WHITTLE_ASTC_HDR : (whittle_astc_profile)(i % 2),
                                            target};
        const whittle_astc_level level = {.width = 201, .height = 150, .layers = 1};
        print("astc", i, whittle_astc_decode(format, &level, 1, input, sizeof input, output, sizeof output));
    }
}

static void compose(void) {
    static const whittle_vic_format formats[] = {WHITTLE_VIC_NV12, WHITTLE_VIC_RGBA, WHITTLE_VIC_I420,
                                                 WHITTLE_VIC_BGRX};
    for (unsigned i = 0; i < 4 * 2 * 4; ++i) {
        const unsigned filter = i / 8;
        whittle_vic_scene scene = {
            .output = {formats[i / 4 % 2], filter == 3 ? 64 : 100, filter == 3 ? 48 : 70}};
        scene.slots[0].picture =
            (whittle_vic_picture){formats[i % 4], 64, 48, 0, (whittle_vic_colours)(i % 3)};
        scene.slots[0].filter = (whittle_vic_filter)(filter % 3);
        uint8_t config[WHITTLE_VIC_CONFIG_SIZE];
        whittle_vic_frame frame = {.config = config};
        for (unsigned plane = 0; plane < 3; ++plane) {
            frame.slots[0].offsets[plane] = plane * 16384;
            frame.output.offsets[plane] = plane * 65536;
        }
        whittle_result result = whittle_vic_build(&scene, config);
        if (result.status == WHITTLE_OK)
            result = whittle_vic_compose(&frame, input, sizeof input, output, sizeof output);
        print("vic", i, result);
    }
}

int main(void) {
    uint32_t state = 1;
    for (size_t i = 0; i < sizeof input; ++i)
        input[i] = (uint8_t)((state = state * 1664525U + 1013904223U) >> 24);
    decode();
    compose();
    return 0;
}
