#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require

layout(local_size_x = 128) in;
layout(constant_id = 0) const uint TILE = 8;

layout(push_constant) uniform Sizes { uint rows; uint inner; uint columns; };
layout(set = 0, binding = 0) readonly buffer A { float16_t a[]; };
layout(set = 0, binding = 1) readonly buffer B { float16_t b[]; };
layout(set = 0, binding = 2) buffer C { float c[]; };

#define Left coopmat<float16_t, gl_ScopeSubgroup, TILE, TILE, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, TILE, TILE, gl_MatrixUseB>
#define Sums coopmat<float, gl_ScopeSubgroup, TILE, TILE, gl_MatrixUseAccumulator>
#define ROW_MAJOR gl_CooperativeMatrixLayoutRowMajor

void main() {
    uint across = columns / TILE;
    uint first = gl_WorkGroupID.x * gl_NumSubgroups + gl_SubgroupID;
    for (uint tile = first; tile < rows / TILE * across; tile += gl_NumWorkGroups.x * gl_NumSubgroups) {
        uint row = tile / across * TILE;
        uint column = tile % across * TILE;
        Sums sums = Sums(0.0);
        for (uint k = 0; k < inner; k += TILE) {
            Left left;
            Right right;
            coopMatLoad(left, a, row * inner + k, inner, ROW_MAJOR);
            coopMatLoad(right, b, k * columns + column, columns, ROW_MAJOR);
            sums = coopMatMulAdd(left, right, sums);
        }
        coopMatStore(sums, c, row * columns + column, columns, ROW_MAJOR);
    }
}
