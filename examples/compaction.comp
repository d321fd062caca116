#version 460
#extension GL_KHR_shader_subgroup_ballot : require

const uint THREADS = 128;
const uint ROUNDS = 4;

layout(local_size_x = THREADS) in;

layout(push_constant) uniform Filter { uint threshold; };
layout(set = 0, binding = 0) readonly buffer Values { uint values[]; };
layout(set = 0, binding = 1) buffer Kept { uint kept[]; };
layout(set = 0, binding = 2) buffer Counts { uint counts[]; };

shared uint subgroup_counts[THREADS / 4];

void main() {
    uint start = gl_WorkGroupID.x * THREADS * ROUNDS;
    uint place = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
    uint count = 0;

    for (uint round = 0; round < ROUNDS; round++) {
        uint i = start + round * THREADS + place;
        bool keep = i < uint(values.length()) && values[i] >= threshold;
        uvec4 ballot = subgroupBallot(keep);
        uint keepers = subgroupBallotBitCount(ballot);
        if (subgroupElect()) {
            subgroup_counts[gl_SubgroupID] = keepers;
        }
        barrier();

        uint slot = start + count + subgroupBallotExclusiveBitCount(ballot);
        for (uint other = 0; other < gl_NumSubgroups; other++) {
            uint theirs = subgroup_counts[other];
            count += theirs;
            if (other < gl_SubgroupID) {
                slot += theirs;
            }
        }
        if (keep && slot < uint(kept.length())) {
            kept[slot] = values[i];
        }
        barrier();
    }

    if (place == 0 && gl_WorkGroupID.x < uint(counts.length())) {
        counts[gl_WorkGroupID.x] = count;
    }
}
