#version 450
layout(binding = 0) buffer Numbers { uint numbers[]; };
void main() { numbers[gl_WorkGroupID.x] *= 2u; }
