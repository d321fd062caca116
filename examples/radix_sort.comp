#version 460

const uint THREADS = 64;
const uint DIGIT_BITS = 4;
const uint DIGITS = 1 << DIGIT_BITS;

layout(local_size_x = THREADS) in;

layout(set = 0, binding = 0) buffer Keys { uint keys[]; };
layout(set = 0, binding = 1) buffer Scratch { uint scratch[]; };

shared uint table[DIGITS][THREADS];
shared uint totals[DIGITS];

uint digit(uint key, uint shift) {
    return (key >> shift) % DIGITS;
}

void counts_to_places(uint thread) {
    if (thread < DIGITS) {
        uint sum = 0;
        for (uint other = 0; other < THREADS; other++) {
            uint count = table[thread][other];
            table[thread][other] = sum;
            sum += count;
        }
        totals[thread] = sum;
    }
    barrier();
    uint start = 0;
    for (uint digit = 0; digit < DIGITS; digit++) {
        table[digit][thread] += start;
        start += totals[digit];
    }
}

// A function cannot take a buffer, so a macro does.
#define SORT_BY_DIGIT(shift, source, target)                     \
    for (uint row = 0; row < DIGITS; row++) {                    \
        table[row][thread] = 0;                                  \
    }                                                            \
    for (uint i = first; i < end; i++) {                         \
        table[digit(source[i], shift)][thread] += 1;             \
    }                                                            \
    barrier();                                                   \
    counts_to_places(thread);                                    \
    for (uint i = first; i < end; i++) {                         \
        uint key = source[i];                                    \
        target[table[digit(key, shift)][thread]++] = key;        \
    }                                                            \
    memoryBarrierBuffer();                                       \
    barrier();

void main() {
    uint thread = gl_LocalInvocationIndex;
    uint count = min(uint(keys.length()), uint(scratch.length()));
    uint share = (count + THREADS - 1) / THREADS;
    uint first = thread * share;
    uint end = min(count, first + share);

    for (uint shift = 0; shift < 32; shift += 2 * DIGIT_BITS) {
        SORT_BY_DIGIT(shift, keys, scratch)
        SORT_BY_DIGIT(shift + DIGIT_BITS, scratch, keys)
    }
}
