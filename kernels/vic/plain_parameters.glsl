// The parameters of plain.comp. This file is also C++. A rectangle is left, top, right and bottom.

struct PlainImage {
    uvec4 starts, pitches;  // of each plane
    uvec4 bytes;            // where each channel is in a pixel's word
    uint plane_count, block_gobs, unused_0, unused_1;
};

struct PlainColours {
    ivec4 rows[3];
    uint shift, low, high, unused;
};

struct PlainSlot {
    PlainImage image;
    PlainColours colours;
    ivec4 shown;
    ivec4 origin_and_step;  // from the output to the source, in 16.16
    ivec4 readable;         // the first and the last source pixel
    ivec4 taps;
    int alpha;  // negative for the pixels' own
    uint blend, opacity, unused;
};

struct PlainJob {
    PlainImage image;
    PlainColours colours;
    ivec4 target;
    uvec4 background;
    int alpha;
    uint slot_count, unused_0, unused_1;
    PlainSlot slots[8];
};
