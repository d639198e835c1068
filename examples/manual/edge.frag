#version 450
#include <whittle/coverage.glsl>
layout(location = 0) out ivec2 masks;
void main() { masks = ivec2(whittle_FragmentCoverageMask[0], gl_SampleID); }
