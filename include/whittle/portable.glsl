// Spellings that mean the same in GLSL and, with <whittle/glsl.hpp>, in C++.
#ifndef WHITTLE_PORTABLE_GLSL
#define WHITTLE_PORTABLE_GLSL

#ifdef __cplusplus
#define WHITTLE_OUT(type) type&
#define WHITTLE_INOUT(type) type&
#define WHITTLE_SHARED static
#else
#define WHITTLE_OUT(type) out type
#define WHITTLE_INOUT(type) inout type
#define WHITTLE_SHARED shared
#endif

#endif
