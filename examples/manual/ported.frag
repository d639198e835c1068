#version 450
layout(location = 0) out int mask;
void main() { mask = gl_SampleMaskIn[0]; }
