// What the shaders and the host agree on. This file is also C++.

// The blocks of one workgroup.
#define ASTC_TILE_WIDTH 8u
#define ASTC_TILE_HEIGHT 4u

// The gob_shift of blocks that are not block-linear.
#define ASTC_LINEAR 0xFFFFFFFFu

// Where each table starts, in words. tables.cpp says what they hold.
#define ASTC_RANGES 0u
#define ASTC_DIGITS 1024u
#define ASTC_MODES 1536u
#define ASTC_COLOUR_RANGES 3584u
#define ASTC_PARTITIONS 5632u
#define ASTC_SMALL_PARTITIONS 42528u
#define ASTC_VOLUME_MODES 60992u
#define ASTC_BC7_SHAPES 63040u
#define ASTC_BC7_NEAREST 63104u
#define ASTC_INFILL 71296u
#define ASTC_TABLE_WORDS 88192u

// A GPU stores an image fastest in pairs of rows. Tall blocks have enough rows to share among two invocations.
#define ASTC_ROW_STEP(height) ((height) >= 6u ? 2u : 1u)
// Where the infill of a grid's height in a block's height is, in units of four words.
#define ASTC_INFILL_OF(height, grid_height) \
    (ASTC_INFILL / 4u + (((height) < 8u ? (height) - 4u : (height) / 2u - 1u) * 11u + (grid_height) - 2u) * 64u)
