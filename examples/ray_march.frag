#version 460

layout(location = 0) in vec2 screen;
layout(location = 0) out vec4 color;

const vec3 EYE = vec3(0.0, 1.6, 4.0);
const vec3 SUN = vec3(0.48, 0.8, 0.36);
const vec3 SKY = vec3(0.55, 0.7, 0.9);
const uint MAX_STEPS = 96;
const float FAR = 20.0;

float scene(vec3 p) {
    vec3 q = p - vec3(0.0, 1.0, 0.0);
    float ball = length(q) - 0.8;
    float ring = length(vec2(length(q.xz) - 1.4, q.y + 0.3)) - 0.2;
    return min(min(p.y, ball), ring);
}

float march(vec3 origin, vec3 direction) {
    float travelled = 0.0;
    for (uint i = 0; i < MAX_STEPS; i++) {
        float gap = scene(origin + direction * travelled);
        if (gap < 1e-3) {
            return travelled;
        }
        travelled += gap;
        if (travelled > FAR) {
            break;
        }
    }
    return FAR;
}

vec3 normal_at(vec3 p) {
    vec2 nudge = vec2(0.01, 0.0);
    vec3 around = vec3(scene(p + nudge.xyy), scene(p + nudge.yxy), scene(p + nudge.yyx));
    return normalize(around - scene(p));
}

void main() {
    vec3 direction = normalize(vec3(screen.x, -0.3 - screen.y, -1.8));
    float depth = march(EYE, direction);

    vec3 shade = SKY;
    if (depth < FAR) {
        vec3 p = EYE + direction * depth;
        vec3 normal = normal_at(p);
        vec3 albedo = p.y < 0.01 ? vec3(0.5, 0.5, 0.45) : vec3(0.9, 0.35, 0.15);
        float light = 0.2;
        if (march(p + normal * 0.02, SUN) >= FAR) {
            light += max(dot(normal, SUN), 0.0);
        }
        shade = mix(albedo * light, SKY, depth / FAR);
    }
    color = vec4(shade, 1.0);
}
