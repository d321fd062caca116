#version 460
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_KHR_shader_subgroup_arithmetic : require

const uint BLOCK = 32;
const uint ROWS = 16;

layout(local_size_x = 128) in;

struct Block {
    float16_t scale;
    uint8_t pairs[BLOCK / 2];
};

layout(set = 0, binding = 0) readonly buffer Matrix { Block matrix[]; };
layout(set = 0, binding = 1) readonly buffer Vector { float vector[]; };
layout(set = 0, binding = 2) buffer Product { float product[]; };

float block_dot(uint block, uint start) {
    float sum = 0.0;
    for (uint i = 0; i < BLOCK / 2; i++) {
        int pair = int(uint(matrix[block].pairs[i]));
        sum += float((pair & 15) - 8) * vector[start + 2 * i];
        sum += float((pair >> 4) - 8) * vector[start + 2 * i + 1];
    }
    return float(matrix[block].scale) * sum;
}

void main() {
    uint blocks = uint(vector.length()) / BLOCK;
    uint end = min(uint(product.length()), (gl_WorkGroupID.x + 1) * ROWS);
    for (uint row = gl_WorkGroupID.x * ROWS + gl_SubgroupID; row < end; row += gl_NumSubgroups) {
        float sum = 0.0;
        for (uint block = gl_SubgroupInvocationID; block < blocks; block += gl_SubgroupSize) {
            if (row * blocks + block < uint(matrix.length())) {
                sum += block_dot(row * blocks + block, block * BLOCK);
            }
        }
        float total = subgroupAdd(sum);
        if (subgroupElect()) {
            product[row] = total;
        }
    }
}
