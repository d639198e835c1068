/* The release that these headers belong to. The build takes its version from here. */
#ifndef WHITTLE_VERSION_H
#define WHITTLE_VERSION_H

#define WHITTLE_VERSION_MAJOR 0
#define WHITTLE_VERSION_MINOR 1
#define WHITTLE_VERSION_PATCH 0

/* For comparisons, as in `#if WHITTLE_VERSION >= WHITTLE_MAKE_VERSION(0, 1, 0)`. */
#define WHITTLE_MAKE_VERSION(major, minor, patch) (1000000 * (major) + 1000 * (minor) + (patch))
#define WHITTLE_VERSION \
    WHITTLE_MAKE_VERSION(WHITTLE_VERSION_MAJOR, WHITTLE_VERSION_MINOR, WHITTLE_VERSION_PATCH)

#endif
