#version 460

layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;

layout(push_constant) uniform Card {
    mat4 to_clip;
    vec3 tint;
    float cutoff;
} card;

layout(location = 0) out vec2 out_uv;

void main() {
    gl_Position = card.to_clip * vec4(position, 1.0);
    out_uv = uv;
}
