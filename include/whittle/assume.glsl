// ASSUME(condition) states something that always holds, and the optimizer takes it as a fact.
// whittle has this file built in: #include <whittle/assume.glsl> needs no -I.
#ifndef WHITTLE_ASSUME_GLSL
#define WHITTLE_ASSUME_GLSL

#ifdef __cplusplus  // with <whittle/glsl.hpp>
#define ASSUME(condition) whittle_assume(condition, #condition)
#else
#extension GL_EXT_spirv_intrinsics : require

// OpAssumeTrueKHR, with the capability ExpectAssumeKHR.
spirv_instruction(extensions = ["SPV_KHR_expect_assume"], capabilities = [5629], id = 5630)
void whittle_assume(bool condition);

#define ASSUME(condition) whittle_assume(condition)
#endif

#endif
