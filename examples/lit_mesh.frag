#version 460

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 in_normal;
layout(location = 2) in vec2 uv;

layout(set = 0, binding = 0) uniform Scene {
    mat4 view_projection;
    vec3 eye;
    float ambient;
    vec3 light;
} scene;
layout(set = 0, binding = 1) uniform sampler2D albedo;

layout(location = 0) out vec4 color;

void main() {
    vec3 normal = normalize(in_normal);
    vec3 to_light = normalize(scene.light - position);
    vec3 halfway = normalize(to_light + normalize(scene.eye - position));

    float diffuse = max(dot(normal, to_light), 0.0);
    float specular = pow(max(dot(normal, halfway), 0.0), 32.0) * diffuse;
    vec4 base = texture(albedo, uv);
    color = vec4(base.rgb * (scene.ambient + diffuse) + specular, base.a);
}
