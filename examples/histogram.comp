#version 460

const uint BINS = 128;

layout(local_size_x = BINS) in;

layout(set = 0, binding = 0) readonly buffer Pixels { uint pixels[]; };
layout(set = 0, binding = 1) buffer Histogram { uint histogram[BINS]; };

shared uint counts[BINS];

uint luma(uint pixel) {
    uvec3 color = (uvec3(pixel) >> uvec3(0, 8, 16)) & 0xffu;
    uvec3 weighted = color * uvec3(54, 183, 19);
    return (weighted.r + weighted.g + weighted.b) >> 8;
}

void main() {
    uint bin = gl_LocalInvocationIndex;
    counts[bin] = 0;
    barrier();

    for (uint i = gl_GlobalInvocationID.x; i < uint(pixels.length()); i += gl_NumWorkGroups.x * BINS) {
        atomicAdd(counts[luma(pixels[i]) / 2], 1);
    }
    barrier();

    uint count = counts[bin];
    if (count != 0) {
        atomicAdd(histogram[bin], count);
    }
}
