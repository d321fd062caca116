#version 460

layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint data[]; };

void main() {
    data[gl_GlobalInvocationID.x] *= 2u;
}
