// whittle_FragmentCoverageMask[0] has a bit for each sample that the fragment covers, also where
// gl_SampleMaskIn[0] has only those of one invocation. It is for fragment shaders.
// whittle has this file built in: #include <whittle/coverage.glsl> needs no -I.
#ifndef WHITTLE_COVERAGE_GLSL
#define WHITTLE_COVERAGE_GLSL

#extension GL_EXT_spirv_intrinsics : require

// BuiltIn FragmentCoverageMaskMESA, with the capability FragmentCoverageMESA.
spirv_decorate(extensions = ["SPV_MESA_fragment_coverage_mask"], capabilities = [4097], 11, 4096)
flat in
#ifdef GL_ES
highp
#endif
int whittle_FragmentCoverageMask[1];

#endif
