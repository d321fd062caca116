#version 460

layout(location = 0) in vec2 screen;
layout(location = 0) out vec4 color;

const vec3 PAPER = vec3(0.95, 0.93, 0.88);
const float BLUR = 0.02;

float disc(vec2 p, float radius) {
    return length(p) - radius;
}

float hills(vec2 p) {
    return 0.6 + 0.1 * sin(4.0 * p.x) - p.y;
}

float die(vec2 p) {
    vec2 centres[3];
    for (uint i = 0; i < 3; i++) {
        centres[i] = vec2(0.22 * float(i) - 0.22);
    }
    float pips = 3.4028235e38;
    for (uint i = 0; i < 3; i++) {
        pips = min(pips, disc(p - centres[i], 0.08));
    }
    return max(max(abs(p.x), abs(p.y)) - 0.4, -pips);
}

float moon(vec2 p) {
    return max(disc(p, 0.25), -disc(p - vec2(0.12, -0.05), 0.2));
}

vec3 paint(float distance, vec3 ink, vec3 below) {
    return mix(ink, below, clamp(distance / BLUR, 0.0, 1.0));
}

void main() {
    vec3 shade = paint(hills(screen), vec3(0.2, 0.5, 0.25), PAPER);
    shade = paint(die(screen - vec2(-0.3, 0.1)), vec3(0.8, 0.15, 0.1), shade);
    shade = paint(moon(screen - vec2(0.6, -0.6)), vec3(0.15, 0.2, 0.6), shade);
    color = vec4(shade, 1.0);
}
