// What the tuned shader and the host agree on. This file is also C++. Every member has 32 bits and every
// struct a multiple of 16 bytes, so std140 and C++ lay them out alike.

// An invocation's block is 4 pixels wide. It has VIC_ROWS rows in the aligned builds that store words, and
// VIC_FEW_ROWS in the others. A band is a row of blocks, or in the interleaved build two that share their rows.
// A workgroup is VIC_COLUMNS blocks wide and VIC_BANDS bands high.
#ifndef VIC_ROWS
#define VIC_ROWS 8u
#define VIC_COLUMNS 64u
#define VIC_BANDS 1u
#endif
#define VIC_FEW_ROWS 4u

struct Box {
    uint left, top, right, bottom;  // the last two are just outside
};

struct Plane {
    uint start, pitch;  // in bytes, from the bound range
    uint is_tiled, gob_shift;
};

// From a source's word to the output's.
struct Conversion {
    ivec4 columns[3];  // what each colour byte, from the lowest, adds to the three channels
    ivec4 offsets;
    uvec4 places;  // multipliers that move the channels to their bytes; 0 for an alpha that `fill` gives
    int range;  // of the clamp, whose low end is taken from `offsets` and added to `fill`
    uint shift, fill, unused;
    uint colours_at, alpha_at;  // in the source's word, in bits
    uint is_copy, keep;         // all of the above is (word & keep) | fill
};

// Output pixel i has its first tap at origin + i * step, in 16.16.
struct Sampling {
    uint origin, step;
    int first, last;
};

struct Layer {
    Box shown;
    uint offset_x, offset_y;  // from the output to the source
    uint plane_count;
    uint is_scaled;
    Plane planes[3];  // with two, the third is the second from its next byte
    Conversion conversion;
    Sampling across, down;
    uint taps_across, taps_down;
    uint blend;  // 0 replaces, 1 is over, 2 is premultiplied
    uint opacity;
};

// Rows of workgroups that share a target. A job that only moves YUV has a pass for each plane.
struct Pass {
    Box target;
    Plane plane;
    uint x, y;  // of workgroup (0, 0)
    uint first_layer, end_layer;
    uint first_group, background, unused_0, unused_1;
};

struct Parameters {
    Pass passes[3];
    uint last_word;  // of the sources
    uint alpha_at;   // in the output's word
    uint keep, fill;  // fix the alpha of a blended word
    uint is_planar, unused_0, unused_1, unused_2;
    Plane chroma[2];
    Conversion conversion;  // of the composed words
    Layer layers[24];
};
