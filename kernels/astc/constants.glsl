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
#define ASTC_TABLE_WORDS 60968u
