#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_EXT_maximal_reconvergence : require

layout(local_size_x = 64) in;

struct Entry {
    uint key;
    uint amount;
};

layout(set = 0, binding = 0) readonly buffer Entries { Entry entries[]; };
layout(set = 0, binding = 1) buffer Totals { uint totals[]; };

void main() [[maximally_reconverges]] {
    if (gl_GlobalInvocationID.x >= uint(entries.length())) {
        return;
    }
    Entry entry = entries[gl_GlobalInvocationID.x];

    for (;;) {
        if (subgroupBroadcastFirst(entry.key) == entry.key) {
            uint sum = subgroupAdd(entry.amount);
            if (subgroupElect() && entry.key < uint(totals.length())) {
                atomicAdd(totals[entry.key], sum);
            }
            break;
        }
    }
}
