#version 460
#extension GL_EXT_control_flow_attributes : require

const uint TILE = 8;

layout(local_size_x = TILE, local_size_y = TILE) in;

layout(push_constant) uniform Sizes { uint inner; } sizes;
layout(set = 0, binding = 0) readonly buffer A { float a[]; };
layout(set = 0, binding = 1) readonly buffer B { float b[]; };
layout(set = 0, binding = 2) buffer C { float c[]; };

shared float a_tile[TILE][TILE];
shared float b_tile[TILE][TILE];

void main() {
    uint inner = max(min(sizes.inner, uint(a.length())), 1);
    uint rows = uint(a.length()) / inner;
    uint columns = uint(b.length()) / inner;
    uint row = gl_GlobalInvocationID.y;
    uint column = gl_GlobalInvocationID.x;
    uint x = gl_LocalInvocationID.x;
    uint y = gl_LocalInvocationID.y;

    float sum = 0.0;
    for (uint k = 0; k < inner; k += TILE) {
        a_tile[y][x] = row < rows && k + x < inner ? a[row * inner + k + x] : 0.0;
        b_tile[y][x] = column < columns && k + y < inner ? b[(k + y) * columns + column] : 0.0;
        barrier();

        [[unroll]]
        for (uint i = 0; i < TILE; i++) {
            sum += a_tile[y][i] * b_tile[i][x];
        }
        barrier();
    }

    uint at = row * columns + column;
    if (row < rows && column < columns && at < uint(c.length())) {
        c[at] = sum;
    }
}
