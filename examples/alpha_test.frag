#version 460

layout(location = 0) in vec2 uv;

layout(push_constant) uniform Card {
    mat4 to_clip;
    vec3 tint;
    float cutoff;
} card;
layout(set = 0, binding = 0) uniform texture2D image;
layout(set = 0, binding = 1) uniform sampler image_sampler;

layout(location = 0) out vec4 color;

void main() {
    vec4 texel = texture(sampler2D(image, image_sampler), uv);
    float rim = max(fwidth(texel.a), 1e-4);
    if (texel.a < card.cutoff) {
        discard;
    }
    float coverage = min((texel.a - card.cutoff) / rim, 1.0);
    color = vec4(texel.rgb * card.tint, coverage);
}
