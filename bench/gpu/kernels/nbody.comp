// The pull of 512 bodies on each particle, with the bodies staged in shared memory.
// groups: 1024
// buffer: float 512K random 0.1 10
// buffer: float 512K
// push: 512, 0.05
#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Bodies { vec4 bodies[]; };
layout(binding = 1) writeonly buffer Forces { vec4 forces[]; };
layout(push_constant) uniform World { uint count; float softening; } world;
shared vec4 staged[128];

void main() {
    vec3 position = bodies[gl_GlobalInvocationID.x].xyz, force = vec3(0);
    for (uint first = 0; first < world.count; first += gl_WorkGroupSize.x) {
        staged[gl_LocalInvocationID.x] = bodies[first + gl_LocalInvocationID.x];
        memoryBarrierShared();
        barrier();
        for (uint j = 0; j < gl_WorkGroupSize.x; j++) {
            vec3 d = staged[j].xyz - position;
            float inverse = inversesqrt(dot(d, d) + world.softening);
            force += d * (staged[j].w * inverse * inverse * inverse);
        }
        barrier();
    }
    forces[gl_GlobalInvocationID.x] = vec4(force, 0);
}
