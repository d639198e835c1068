#version 450
layout(binding = 0) buffer Numbers { uint numbers[]; };
void main() { numbers[0] = 100u / numbers[1]; }
