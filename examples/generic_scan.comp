#version 460

const uint BLOCK = 64;

layout(local_size_x = BLOCK) in;

struct Step {
    uint factor;
    uint term;
};

layout(set = 0, binding = 0) buffer Sums { uint sums[]; };
layout(set = 0, binding = 1) buffer Maxima { uint maxima[]; };
layout(set = 0, binding = 2) buffer Steps { Step steps[]; };

shared uint shared_words[BLOCK];
shared Step shared_steps[BLOCK];

uint add(uint a, uint b) {
    return a + b;
}

Step then(Step first, Step next) {
    return Step(first.factor * next.factor, first.term * next.factor + next.term);
}

// GLSL has no generics, and cannot pass a buffer or a function.
#define SCAN(T, zero, values, scratch, combine)                       \
    {                                                                 \
        T value = i < uint(values.length()) ? values[i] : zero;       \
        for (uint round = 0; round < 6; round++) {                    \
            uint distance = 1u << round;                              \
            scratch[place] = value;                                   \
            barrier();                                                \
            if (place >= distance) {                                  \
                value = combine(scratch[place - distance], value);    \
            }                                                         \
            barrier();                                                \
        }                                                             \
        if (i < uint(values.length())) {                              \
            values[i] = value;                                        \
        }                                                             \
    }

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint place = gl_LocalInvocationIndex;
    SCAN(uint, 0u, sums, shared_words, add)
    SCAN(uint, 0u, maxima, shared_words, max)
    SCAN(Step, Step(0u, 0u), steps, shared_steps, then)
}
