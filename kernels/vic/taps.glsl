// A filter's weights, which sum to 256, for a first tap at `position`. Those past its taps are 0.

ivec4 weights_at(int position, uint taps) {
    int t = taps == 1u ? 0 : position >> 8 & 255;
    if (taps != 4u) return ivec4(256 - t, t, 0, 0);
    ivec3 cubic = ((ivec3(-1, -3, 1) * t + ivec3(512, 1024, -256)) * t + ivec3(-65536, 65536, 0)) * t;
    ivec3 outer = cubic + 65536 >> 17;
    return ivec4(outer.x, 256 - outer.x - outer.y - outer.z, outer.yz);
}
