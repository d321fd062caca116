#version 460

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;

layout(set = 0, binding = 0) uniform Scene {
    mat4 view_projection;
    vec3 eye;
    float ambient;
    vec3 light;
} scene;
layout(push_constant) uniform Object { mat4 model; };

layout(location = 0) out vec3 out_position;
layout(location = 1) out vec3 out_normal;
layout(location = 2) out vec2 out_uv;

void main() {
    vec4 world = model * vec4(position, 1.0);
    gl_Position = scene.view_projection * world;
    out_position = world.xyz;
    out_normal = mat3(model) * normal;
    out_uv = uv;
}
