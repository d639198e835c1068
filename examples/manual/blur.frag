#version 450
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) flat in uint place;
layout(location = 0) out vec4 colour;
void main() { colour = texture(picture, unpackHalf2x16(place), 1.5); }
