#version 460
#extension GL_EXT_shader_16bit_storage : require

layout(local_size_x = 64, local_size_x_id = 0) in;
const uint THREADS = gl_WorkGroupSize.x;

layout(push_constant) uniform Shape { uint columns; };
layout(set = 0, binding = 0) readonly buffer Logits { float16_t logits[]; };
layout(set = 0, binding = 1) buffer Shares { float16_t shares[]; };

shared float partial[THREADS];

float reduce(uint thread, float value, bool adds) {
    partial[thread] = value;
    barrier();
    uint left = THREADS;
    while (left > 1) {
        uint upper = (left + 1) / 2;
        if (thread + upper < left) {
            float theirs = partial[thread + upper];
            partial[thread] = adds ? partial[thread] + theirs : max(partial[thread], theirs);
        }
        barrier();
        left = upper;
    }
    float result = partial[0];
    barrier();
    return result;
}

void main() {
    uint thread = gl_LocalInvocationIndex;
    uint start = gl_WorkGroupID.x * columns;
    uint end = min(start + columns, min(uint(logits.length()), uint(shares.length())));

    float greatest = -3.40282347e38;
    for (uint i = start + thread; i < end; i += THREADS) {
        greatest = max(greatest, float(logits[i]));
    }
    greatest = reduce(thread, greatest, false);
    float total = 0.0;
    for (uint i = start + thread; i < end; i += THREADS) {
        total += exp(float(logits[i]) - greatest);
    }
    total = reduce(thread, total, true);
    for (uint i = start + thread; i < end; i += THREADS) {
        shares[i] = float16_t(exp(float(logits[i]) - greatest) / total);
    }
}
