// What the commands say of the stages that none of them runs. The GLSL twins go through glslang.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "tests/compare/reports.h"
#include "tests/support/device/device.h"

namespace gpuc::test {
namespace {

struct Twins {
  std::string extension;
  std::string_view glsl;
  std::string_view gpu;
  /// The row of the structure that only this stage can have.
  const char* row;
  /// An edit of the port, and what `compare` must then say.
  Edit fault;
  const char* finding;
};

const Twins kTwins[] = {
    {"geom",
     R"(
      layout(triangles, invocations = 2) in;
      layout(line_strip, max_vertices = 3) out;
      layout(location = 0) in vec3 normal[];
      layout(location = 1) in vec2 uv[];
      layout(location = 0) out vec3 colour;
      void main() {
        for (int i = 0; i < 3; ++i) { gl_Position = gl_in[i].gl_Position; colour = normal[i] * uv[i].x; EmitVertex(); }
        EndPrimitive();
      })",
     R"(
      #[spirv(geometry(triangles, invocations = 2, output_line_strip, output_vertices = 3))]
      pub fn main(#[spirv(position)] corners: [Vec4; 3], normal: [Vec3; 3], uv: [Vec2; 3],
                  #[spirv(position)] at: &mut Vec4, colour: &mut Vec3) {
          for i in 0..3 { *at = corners[i]; *colour = normal[i] * uv[i].x; emit_vertex(); }
          end_primitive();
      })",
     "emit vertex",
     {"output_line_strip", "output_points"},
     "`output_points` in A, and `output_line_strip` in B"},
    {"tesc",
     R"(
      layout(vertices = 3) out;
      layout(location = 0) in vec3 place[];
      layout(location = 0) out vec3 moved[];
      layout(location = 1) patch out vec3 centre[3];
      void main() {
        moved[gl_InvocationID] = place[gl_InvocationID];
        barrier();
        centre[gl_InvocationID] = moved[0];
        gl_TessLevelOuter[gl_InvocationID] = 2.0;
      })",
     R"(
      #[spirv(tessellation_control(output_vertices = 3))]
      pub fn main(#[spirv(invocation_id)] id: usize, place: [Vec3; 3], moved: &mut [Vec3; 3],
                  #[spirv(patch)] centre: &mut [Vec3; 3], #[spirv(tess_level_outer)] outer: &mut [f32; 4]) {
          moved[id] = place[id];
          control_barrier();
          centre[id] = moved[0];
          outer[id] = 2.0;
      })",
     "barrier",
     {"#[spirv(patch)]", ""},
     "one for each vertex in A, and one for the patch in B"},
    {"tese",
     R"(
      layout(quads) in;
      void main() { gl_Position = gl_in[0].gl_Position * gl_TessCoord.x; })",
     R"(
      #[spirv(tessellation_evaluation(quads))]
      pub fn main(#[spirv(position)] corners: [Vec4; 4], #[spirv(tess_coord)] uv: Vec3, #[spirv(position)] at: &mut Vec4) {
          *at = corners[0] * uv.x;
      })",
     "structure: the same",
     {"quads", "quads, vertex_order_cw"},
     "`vertex_order_cw` in A"},
    {"task",
     R"(#extension GL_EXT_mesh_shader : require
      layout(local_size_x = 4) in;
      taskPayloadSharedEXT uint ids[4];
      void main() { ids[gl_LocalInvocationIndex] = 1; EmitMeshTasksEXT(4, 1, 1); })",
     R"(
      #[spirv(task_ext(threads(4)))]
      pub fn main(#[spirv(local_invocation_index)] i: usize, #[spirv(task_payload_workgroup_ext)] ids: &mut [u32; 4]) {
          ids[i] = 1;
          emit_mesh_tasks_ext(4, 1, 1)
      })",
     "emit mesh tasks",
     {"[u32; 4]", "[u32; 8]"},
     "`[u32; 8]` in A, and `[u32; 4]` in B"},
    {"mesh",
     R"(#extension GL_EXT_mesh_shader : require
      layout(local_size_x = 2) in;
      layout(triangles, max_vertices = 3, max_primitives = 1) out;
      layout(location = 0) perprimitiveEXT out vec3 colour[];
      void main() {
        SetMeshOutputsEXT(3, 1);
        gl_MeshVerticesEXT[0].gl_Position = vec4(1);
        colour[0] = vec3(1);
        gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
      })",
     R"(
      #[spirv(mesh_ext(threads(2), output_triangles_ext, output_vertices = 3, output_primitives_ext = 1))]
      pub fn main(#[spirv(position)] at: &mut [Vec4; 3], #[spirv(per_primitive_ext)] colour: &mut [Vec3; 1],
                  #[spirv(primitive_triangle_indices_ext)] indices: &mut [UVec3; 1]) {
          set_mesh_outputs_ext(3, 1);
          at[0] = Vec4::ONE;
          colour[0] = Vec3::ONE;
          indices[0] = uvec3(0, 1, 2);
      })",
     "set mesh outputs",
     {"threads(2)", "threads(4)"},
     "4x1x1 in A"},
    {"rgen",
     R"(#extension GL_EXT_ray_tracing : require
      layout(binding = 0) uniform accelerationStructureEXT scene;
      layout(shaderRecordEXT) buffer Record { float near; vec3 origin; };
      layout(location = 0) rayPayloadEXT vec3 colour;
      void main() { traceRayEXT(scene, 0, 0xff, 0, 0, 0, origin, 0.0, vec3(1), 9.0, 0); })",
     R"(
      pub struct Record { near: f32, origin: Vec3 }
      #[spirv(ray_generation)]
      pub fn main(#[spirv(descriptor_set = 0, binding = 0)] scene: &AccelerationStructure,
                  #[spirv(shader_record_buffer)] record: &Record, #[spirv(ray_payload)] colour: &mut Vec3) {
          scene.trace_ray(RayFlags::NONE, 0xff, 0, 0, 0, record.origin, 0.0, Vec3::ONE, 9.0, colour);
      })",
     "trace ray",
     {"pub struct", "#[repr(C)] pub struct"},
     "shader record"},
    {"rahit",
     R"(#extension GL_EXT_ray_tracing : require
      hitAttributeEXT vec2 at;
      void main() { if (at.x > gl_ObjectToWorldEXT[3].x) ignoreIntersectionEXT; })",
     R"(
      #[spirv(any_hit)]
      pub fn main(#[spirv(hit_attribute)] at: &Vec2, #[spirv(object_to_world)] m: Matrix4x3) {
          if at.x > m.w_axis.x { ignore_intersection() }
      })",
     "ignore intersection",
     {"&Vec2", "&Vec3"},
     "hit attribute"},
    {"comp",
     R"(#extension GL_EXT_ray_query : require
      layout(binding = 0) uniform accelerationStructureEXT scene;
      void main() {
        rayQueryEXT q;
        rayQueryInitializeEXT(q, scene, 0, 1, vec3(0), 0.0, vec3(1), 9.0);
        rayQueryProceedEXT(q);
      })",
     R"(
      #[spirv(compute(threads(1)))]
      pub fn main(#[spirv(descriptor_set = 0, binding = 0)] scene: &AccelerationStructure) {
          ray_query!(let mut q);
          q.initialize(scene, RayFlags::NONE, 1, Vec3::ZERO, 0.0, Vec3::ONE, 9.0);
          q.proceed();
      })",
     "ray query proceed",
     {"binding = 0", "binding = 1"},
     "an acceleration structure"},
};

std::string port_of(std::string_view extension) {
  return std::string(std::ranges::find(kTwins, extension, &Twins::extension)->gpu);
}

TEST_CASE_FIXTURE(Workspace,
                  "compare checks what a stage declares, and never says that it behaves alike") {
  for (const Twins& twins : kTwins) {
    INFO(twins.extension);
    const std::string original = "original." + twins.extension;
    write(original, "#version 460\n" + std::string(twins.glsl));
    write("port.gpu", twins.gpu);
    const run::ProcessResult same = gpuc("compare --strict port.gpu " + original);
    check_report(same, 3, {"structure: the same", twins.row, "behaviour: could not be judged"});
    CHECK(same.output.find("no difference") == std::string::npos);
    write("port.gpu", edited(twins.gpu, {twins.fault}));
    check_report(gpuc("compare port.gpu " + original), 1, {twins.finding});
  }
}

TEST_CASE_FIXTURE(Workspace, "explain shows each stage, and run says why it cannot run it") {
  for (const Twins& twins : kTwins) {
    INFO(twins.extension);
    write("shader.gpu", twins.gpu);
    check_report(gpuc("explain shader.gpu"), 0, {"shader `main`"});
    if (twins.extension != "tese") check_report(gpuc("explain shader.gpu"), 0, {twins.row});
    const run::ProcessResult ran = gpuc("run shader.gpu");
    CHECK(ran.status == 1);
    CHECK_MESSAGE(
        ran.errors.find(twins.extension == "comp" ? "makes ray queries" : "runs only compute") !=
            std::string::npos,
        ran.errors);
  }
}

// A driver whose lanes run in step cannot show that these barriers are there.
TEST_CASE("invocations that share outputs zero them, and wait, before any of them writes one") {
  const auto check_order = [](std::string_view extension,
                              const std::vector<std::string_view>& parts) {
    const std::string dump = compile("shader.gpu", port_of(extension),
                                     {.emit = Emit::Mir, .mir_pass = MirPass::DeadCode})
                                 .text;
    size_t at = 0;
    for (const std::string_view part : parts) {
      at = dump.find(part, at);
      REQUIRE_MESSAGE(at != std::string::npos, part, " is missing from\n", dump);
    }
  };
  check_order("tesc",
              {"@moved[%", "Vec3(0.0", "@centre = ", "@outer = ", "patch_barrier", "@place"});
  check_order("task", {"@ids[%", "] = 0", "workgroup_control_barrier", "] = 1"});
  check_order("mesh", {"set_mesh_outputs", "Vec4(0.0", "Vec3(0.0", "workgroup_control_barrier",
                       "Vec4(1.0"});
}

TEST_CASE("reflection gives each stage's modes, payloads and limits") {
  using Json = nlohmann::json;
  const auto reflect = [](std::string_view extension) {
    return Json::parse(compile("shader.gpu", port_of(extension), {.emit = Emit::Reflect}).text);
  };
  Json control = reflect("tesc");
  CHECK(control["features"] == Json{"tessellationShader"});
  CHECK(control["limits"]["maxTessellationPatchSize"] == 3);
  CHECK(control["limits"]["maxTessellationControlPerVertexOutputComponents"] == 4);
  CHECK(control["entry_points"][0]["outputs"][1]["location"] == 1);
  CHECK(control["entry_points"][0]["outputs"][1]["per"] == "patch");

  Json mesh = reflect("mesh");
  CHECK(mesh["extensions"] == Json{"VK_EXT_mesh_shader"});
  CHECK(mesh["limits"]["maxMeshOutputVertices"] == 3);
  CHECK(mesh["entry_points"][0]["modes"] == Json{"output_triangles_ext"});
  CHECK(mesh["entry_points"][0]["output_primitives"] == 1);
  CHECK(reflect("task")["limits"]["maxTaskPayloadSize"] == 16);
  CHECK(reflect("rahit")["limits"]["maxRayHitAttributeSize"] == 8);

  Json rays = reflect("rgen")["entry_points"][0];
  CHECK(rays["stage"] == "ray_generation");
  CHECK(rays["bindings"][0]["descriptor_type"] == "acceleration_structure");
  CHECK(rays["shader_record"]["members"][1]["offset"] == 16);
  CHECK(rays["payloads"][0]["storage"] == "ray_payload");
  CHECK(rays["payloads"][0]["size"] == 12);
}

}  // namespace
}  // namespace gpuc::test
