/* A C program that links the ASTC library and nothing else of whittle. */
#include <whittle/astc.h>

#include <string.h>

int main(void) {
    const uint8_t block[16] = {0xFC, 0xFD, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0, 10, 0, 20, 0, 30, 0, 40};
    const uint8_t expected[4] = {10, 20, 30, 40};
    const whittle_astc_format format = {8, 8, WHITTLE_ASTC_SRGB};
    const whittle_astc_level level = {.width = 1, .height = 1, .layers = 1};
    uint8_t texel[4];
    whittle_astc_decoder* decoder = NULL;
    if (whittle_astc_create(NULL, VK_NULL_HANDLE, &decoder).status != WHITTLE_INVALID) return 1;
    if (whittle_astc_decode(format, &level, 1, block, sizeof block, texel, sizeof texel).status != WHITTLE_OK)
        return 1;
    return memcmp(texel, expected, sizeof texel) != 0;
}
