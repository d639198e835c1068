/* How a C function of whittle reports a failure. Every new function that can fail follows these rules:
 *
 * - It returns a whittle_result, and gives what it makes through a pointer.
 * - It needs no cleaning up after a failure: an object that it would have made is NULL.
 * - It does not print, exit, install a signal handler or let an exception out, and keeps no "last error".
 *
 * Later releases may add statuses, so treat any but WHITTLE_OK as a failure. The functions of optimize.h,
 * coverage.h and subroutines.h keep the status types that those headers describe. */
#ifndef WHITTLE_STATUS_H
#define WHITTLE_STATUS_H

#include <whittle/version.h>

typedef enum whittle_status {
    WHITTLE_OK = 0,
    WHITTLE_INVALID = 1,      /* the arguments are wrong; nothing was written or recorded */
    WHITTLE_UNSUPPORTED = 2,  /* the CPU can do the job, but not this device; nothing was recorded */
    WHITTLE_FAILED = 3,       /* out of memory, the driver failed, or an internal error */
    WHITTLE_UNIMPLEMENTED = 4 /* the job may be right, but needs a feature that the CPU code lacks too */
} whittle_status;

typedef struct whittle_result {
    whittle_status status;
    const char* cause; /* a static string; empty for WHITTLE_OK */
} whittle_result;

#endif
