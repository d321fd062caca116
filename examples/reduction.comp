#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 128) in;

layout(set = 0, binding = 0) readonly buffer Values { uint values[]; };
layout(set = 0, binding = 1) buffer Summary {
    uint sum;
    uint least;
    uint greatest;
} summary;

void main() {
    uint sum = 0;
    uint least = 0xffffffffu;
    uint greatest = 0;
    for (uint i = gl_GlobalInvocationID.x; i < uint(values.length()); i += gl_NumWorkGroups.x * 128) {
        uint value = values[i];
        sum += value;
        least = min(least, value);
        greatest = max(greatest, value);
    }

    sum = subgroupAdd(sum);
    least = subgroupMin(least);
    greatest = subgroupMax(greatest);
    if (subgroupElect()) {
        atomicAdd(summary.sum, sum);
        atomicMin(summary.least, least);
        atomicMax(summary.greatest, greatest);
    }
}
