/* Preloaded, it stands in for a SPIRV-Tools whose validator crashes. */
#include <signal.h>

int spvValidateWithOptions(void) { return raise(SIGSEGV); }
