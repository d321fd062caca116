#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require

layout(local_size_x = 8) in;
layout(binding = 0) buffer Keys { uint keys[]; };

// This counts after the loop, and the shader counts inside it.
// Does that matter?
void main() {
    uint lane = gl_LocalInvocationIndex;
    uint key = keys[lane];
    while (subgroupBroadcastFirst(key) != key) {
    }
    keys[lane] = subgroupAdd(1u);
}
