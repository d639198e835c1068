/* A C program that links the VIC library and nothing else of whittle. */
#include <whittle/vic.h>

#include <string.h>

int main(void) {
    /* One RGBA pixel of a red background, with no slot. */
    uint8_t config[WHITTLE_VIC_CONFIG_SIZE] = {[18] = 0xFF, [19] = 0x03, [32] = 31};
    const uint8_t expected[4] = {255, 0, 0, 255};
    const whittle_vic_frame frame = {.config = config};
    uint8_t pixel[4];
    whittle_vic_compositor* compositor = NULL;
    if (whittle_vic_create(NULL, &compositor).status != WHITTLE_INVALID) return 1;
    if (whittle_vic_compose(&frame, NULL, 0, pixel, sizeof pixel).status != WHITTLE_OK) return 1;
    return memcmp(pixel, expected, sizeof pixel) != 0;
}
