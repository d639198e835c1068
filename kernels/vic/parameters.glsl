// What the shaders and the host agree on. This file is also C++. Every member has 32 bits and every struct a
// multiple of 16 bytes, so std140 and C++ lay them out alike.

// An invocation's block is 4 pixels wide, or 16 bytes in move.comp, and has this many rows, or as
// many as `rows` says where it scales. A band is a row of
// blocks, or two where they take the rows in turn. A workgroup is VIC_COLUMNS blocks wide and one band high.
#define VIC_WORD_ROWS 8u
#define VIC_FEW_ROWS 4u
#define VIC_GENERAL_ROWS 2u
#ifndef VIC_COLUMNS
#define VIC_COLUMNS 64u
#endif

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
    uint origin, chroma_origin, step, taps;
    int first, last;
    uint unused_0, unused_1;
};

// Row y of a frame is row min(y >> shift & keep | set, last) of its plane.
struct Rows {
    uint shift, keep, set, last;
};

// For vic.comp and scale.comp. Plane i of a layer is in source buffer i.

struct Layer {
    Box shown;
    uint offset_x, offset_y;  // from the output to the source
    uint plane_count;
    uint blend;  // 0 replaces, 1 is over, 2 is premultiplied
    Plane planes[3];
    Conversion conversion;
    Sampling across, down;
    Rows rows[2];  // of luma and chroma
    uint opacity, unused_0, unused_1, unused_2;
};

struct Parameters {
    Box target;
    Plane planes[3];
    uint last_words_0, last_words_1, last_words_2;  // of each source buffer
    uint rows;
    uvec4 chroma_weights;  // of the left, right, upper and lower pixels that share a sample; each pair sums to 2
    uint x, y;             // of workgroup (0, 0)
    uint layer_count, background;
    uint alpha_at;    // in the output's word
    uint keep, fill;  // fix the alpha of a blended word
    uint plane_count;
    Conversion conversion;  // of the composed words
    Layer layers[8];  // from front to back
};

// For move.comp. Columns are counted in bytes.

struct Move {
    Box shown;
    Plane plane;
    uint offset_x, offset_y, unused_0, unused_1;
};

// The rows of workgroups that make one plane. It is the mean of 1 << phase_shift pictures, each with its own moves.
struct Pass {
    Box target;
    Plane plane;
    uint x, y;  // of workgroup (0, 0)
    uint first_group, background;
    uint first_move, phase_shift, last_word, unused;
};

struct MoveParameters {
    Pass passes[3];
    uint move_count;  // of one picture
    uint row_step, unused_0, unused_1;
    Move moves[72];
};

// For general.comp.

struct Channel {
    Plane planes[2];  // the second is the previous field's
    Rows rows;
    uint size, shift_x, shift_y, previous_parity;
    uint bit, mask;  // a mask of 0 is a channel that is absent, or that the output keeps
    uint scale;      // a source's widening or absent level; the bits that the output drops
    uint buffers;    // a source's, in a byte for each field; the output's plane
};

struct Transform {
    ivec4 rows[3];
    uint shift;
    int low, high;
    uint depth;  // of the levels that it is given
};

struct GeneralLayer {
    Box shown;
    Channel channels[4];
    Sampling across, down;
    Transform colours;
    ivec4 key_row;
    uint key_shift;
    int key_low, key_high;
    int alpha;  // negative for the pixels' own
    // Each factor, in the order of the struct's, is a constant plus multiples of K1 times each alpha.
    ivec4 constants, by_source, by_below;
    int k1;
    uint shares_product, clear_mask, gives_alpha;
};

struct GeneralParameters {
    Box target;
    Channel channels[4];
    Transform colours;
    ivec4 background;
    uvec4 chroma_weights;
    uint x, y, layer_count, is_transposed;
    int alpha;  // negative unless it is a constant
    uint takes_given_alpha, plane_count, unused;
    Box clear_rects[8];
    GeneralLayer layers[8];
};
