#version 400
// A ball under one of three lighting models, written for OpenGL.
in vec2 at;
out vec4 color;

const vec3 kPaint = vec3(0.9, 0.3, 0.2);

subroutine vec3 Lighting(vec3 normal, vec3 light);
subroutine uniform Lighting lighting;

subroutine(Lighting) vec3 lambert(vec3 normal, vec3 light) { return kPaint * max(dot(normal, light), 0.1); }

subroutine(Lighting) vec3 phong(vec3 normal, vec3 light) {
    return lambert(normal, light) + pow(max(reflect(-light, normal).z, 0.0), 24.0);
}

subroutine(Lighting) vec3 toon(vec3 normal, vec3 light) {
    return kPaint * ceil(max(dot(normal, light), 0.1) * 3.0) / 3.0;
}

void main() {
    float depth = 1.0 - dot(at, at);
    if (depth < 0.0) discard;
    color = vec4(lighting(vec3(at, sqrt(depth)), normalize(vec3(-1.0, -1.0, 1.5))), 1.0);
}
