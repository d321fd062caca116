#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require

const uint BLOCK = 128;

layout(local_size_x = BLOCK) in;

layout(set = 0, binding = 0) buffer Values { uint values[]; };
layout(set = 0, binding = 1) buffer BlockTotals { uint block_totals[]; };

shared uint subgroup_totals[BLOCK / 4];

void main() {
    uint place = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
    uint i = gl_WorkGroupID.x * BLOCK + place;
    bool in_range = i < uint(values.length());

    uint sum = subgroupInclusiveAdd(in_range ? values[i] : 0);
    if (gl_SubgroupInvocationID == gl_SubgroupSize - 1) {
        subgroup_totals[gl_SubgroupID] = sum;
    }
    barrier();

    for (uint earlier = 0; earlier < gl_SubgroupID; earlier++) {
        sum += subgroup_totals[earlier];
    }
    if (in_range) {
        values[i] = sum;
    }
    if (place == BLOCK - 1 && gl_WorkGroupID.x < uint(block_totals.length())) {
        block_totals[gl_WorkGroupID.x] = sum;
    }
}
