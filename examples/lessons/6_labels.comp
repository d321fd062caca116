#version 450
#extension GL_KHR_shader_subgroup_basic : require
// The same search without a label: the flag that the compiler would add, written out.
layout(local_size_x = 8) in;
layout(set = 0, binding = 0) buffer Data { uint data[8]; };

void main() {
    uint lane = gl_SubgroupInvocationID;
    uint found = 0;
    for (uint row = 1; row < 4; ++row) {
        bool leave = false;
        for (uint column = 1; column < 4; ++column) {
            if (row * column == lane) {
                found = 10 * row + column;
                leave = true;
                break;
            }
        }
        if (leave) break;
    }
    data[lane] = found;
}
