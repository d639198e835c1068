#version 450
layout(binding = 1) uniform sampler2D base;
layout(binding = 2) uniform sampler2D detail;

layout(location = 0) in vec3 normal;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec2 detail_uv;
layout(location = 4) in float fog;
layout(location = 5) flat in int mode;
layout(location = 0) out vec4 colour;

void main() {
    colour = texture(base, uv) * max(normalize(normal).z, 0);
    if (mode == 1) colour *= texture(detail, detail_uv);
    colour.rgb = mix(colour.rgb, vec3(0.5), fog);
}
