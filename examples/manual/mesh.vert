#version 450
layout(binding = 0) uniform Camera { mat4 view; mat4 light; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 direction;
layout(location = 2) in vec2 coordinates;

layout(location = 0) out vec3 normal;
layout(location = 1) out vec2 uv;
layout(location = 2) out vec2 detail_uv;
layout(location = 3) out vec4 shadow;
layout(location = 4) out float fog;
layout(location = 5) flat out int mode;

void main() {
    gl_Position = view * vec4(position, 1);
    normal = mat3(view) * direction;
    uv = detail_uv = coordinates;
    shadow = light * vec4(position, 1);
    fog = gl_Position.z * 0.01;
    mode = 1;
}
