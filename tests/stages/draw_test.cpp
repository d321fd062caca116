// The geometry, tessellation, task and mesh stages on a driver. Each shader draws one triangle that
// covers the picture, in a colour that shows what it was asked to prove.
#include <doctest/doctest.h>

#include "tests/stages/host.h"

namespace gpuc::test {
namespace {

const std::string kCorners = R"(
  fn corner(i: u32) -> Vec4 { vec4((i & 1) as f32 * 4.0 - 1.0, (i & 2) as f32 * 2.0 - 1.0, 0.0, 1.0) }
  #[spirv(fragment)]
  pub fn paint(#[spirv(flat)] colour: Vec4, out: &mut Vec4) { *out = colour; }
)";

const std::string kVertices = kCorners + R"(
  #[spirv(vertex)]
  pub fn place(#[spirv(vertex_index)] i: u32, #[spirv(position)] at: &mut Vec4, number: &mut f32) {
      *at = corner(i);
      *number = (i + 1) as f32;
  }
)";

void check_filled(const Picture& picture, Colour colour) {
  for (const Colour& pixel : picture.pixels) {
    for (size_t i = 0; i < colour.size(); ++i) REQUIRE(pixel[i] == colour[i]);
  }
}

TEST_CASE(
    "a geometry shader's outputs start at zero, and keep their values from vertex to vertex") {
  const std::string source = kVertices + R"(
    fn emit(at: &mut Vec4, corner: Vec4) { *at = corner; emit_vertex(); }

    #[spirv(geometry(triangles, output_triangle_strip, output_vertices = 6, invocations = 2))]
    pub fn amplify(
        #[spirv(position)] corners: [Vec4; 3], numbers: [f32; 3], #[spirv(invocation_id)] id: u32,
        #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] seen: &mut [u32],
        #[spirv(position)] at: &mut Vec4, colour: &mut Vec4,
    ) {
        seen[id as usize] = id + 10;
        if id == 0 { return; }
        colour.x = numbers[0] + 10.0 * numbers[1] + 100.0 * numbers[2];
        emit(at, Vec4::W);
        end_primitive();
        colour.y += 5.0;
        for i in 0..3 { emit(at, corners[i]); }
    })";
  in_both_builds([&](const CompileOptions& options) {
    const Picture picture = draw(source, options, Words(2));
    check_filled(picture, {321, 5, 0, 0});
    CHECK(picture.buffer == Words{10, 11});
  });
}

TEST_CASE("a geometry shader emits nothing after a panic") {
  const std::string source = kVertices + R"(
    #[spirv(geometry(triangles, output_triangle_strip, output_vertices = 6))]
    pub fn twice(
        #[spirv(position)] corners: [Vec4; 3],
        #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] turns: &u32,
        #[spirv(position)] at: &mut Vec4, colour: &mut Vec4,
    ) {
        for turn in 0..2 {
            *colour = Vec4::splat(turn as f32);
            for i in 0..3 {
                *at = corners[i];
                assert!(turn < *turns);
                emit_stream_vertex::<0>();
            }
            end_stream_primitive::<0>();
        }
    })";
  in_both_builds([&](const CompileOptions& options) {
    check_filled(draw(source, options, {2}), {1, 1, 1, 1});
    check_filled(draw(source, options, {1}), {0, 0, 0, 0});
    check_filled(draw(source, options, {0}), Picture::kBlank);
  });
}

TEST_CASE("the invocations of a patch share its outputs, and none wipes another's") {
  const std::string source = kVertices + R"(
    #[spirv(tessellation_control(output_vertices = 3))]
    pub fn control(
        #[spirv(invocation_id)] id: u32, #[spirv(patch_vertices)] count: u32,
        #[spirv(position)] corners: [Vec4; 3], numbers: [f32; 3],
        #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] divisor: &u32,
        #[spirv(position)] at: &mut [Vec4; 3], pairs: &mut [Vec2; 3], #[spirv(patch)] whole: &mut Vec3,
        #[spirv(tess_level_outer)] outer: &mut [f32; 4], #[spirv(tess_level_inner)] inner: &mut [f32; 2],
    ) {
        let i = id as usize;
        at[i] = corners[i];
        pairs[i].x = numbers[i];
        if id == 2 { whole.x = (count / *divisor) as f32; }
        control_barrier();
        if id == 1 { whole.y = pairs[0].x + 10.0 * pairs[2].x + whole.x * 100.0; }
        outer[i] = 2.0;
        if id == 0 { inner[0] = 2.0; }
    }

    #[spirv(tessellation_evaluation(triangles))]
    pub fn evaluate(
        #[spirv(tess_coord)] weights: Vec3, #[spirv(tess_level_outer)] outer: [f32; 4],
        #[spirv(position)] corners: [Vec4; 3], pairs: [Vec2; 3], #[spirv(patch)] whole: Vec3,
        #[spirv(position)] at: &mut Vec4, colour: &mut Vec4,
    ) {
        *at = weights.x * corners[0] + weights.y * corners[1] + weights.z * corners[2];
        *colour = vec4(whole.y, whole.z + pairs[1].y, pairs[1].x, outer[2]);
    })";
  in_both_builds([&](const CompileOptions& options) {
    check_filled(draw(source, options, {1}), {331, 0, 2, 2});
    // The level that the invocation which panicked should have written stays 0, which culls the
    // patch.
    check_filled(draw(source, options, {0}), Picture::kBlank);
  });
}

const std::string kMesh = kCorners + R"(
  #[spirv(mesh_ext(threads(4), output_triangles_ext, output_vertices = 7, output_primitives_ext = 2))]
  pub fn mesh(
      #[spirv(local_invocation_index)] id: u32, #[spirv(workgroup_id)] group: UVec3,
      #[spirv(task_payload_workgroup_ext)] given: &Given,
      #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] words: &mut [u32],
      #[spirv(position)] at: &mut [Vec4; 7], colours: &mut [Vec4; 7],
      #[spirv(primitive_triangle_indices_ext)] triangles: &mut [UVec3; 2],
      #[spirv(cull_primitive_ext)] culled: &mut [bool; 2],
  ) {
      if id == 2 { assert!(words[1] != 1); }
      set_mesh_outputs_ext(words[0], 2);
      if id == 0 { atomic_i_add(&mut words[2], group.x + 1); }
      if id < 3 {
          at[6 - id as usize] = corner(id);
          colours[6 - id as usize].x = given.lanes as f32;
          colours[6 - id as usize].y = (given.values[0] + given.values[1]) as f32;
      } else {
          triangles[0] = uvec3(4, 5, 6);
          culled[1] = true;
      }
  }
)";

TEST_CASE("a task shader's payload reaches a mesh, and both start at zero") {
  const std::string source = kMesh + R"(
    pub struct Given { lanes: u32, values: [u32; 9] }

    fn finish(groups: u32, given: &mut Given) -> ! { emit_mesh_tasks_ext_payload(groups, 1, 1, given) }

    #[spirv(task_ext(threads(4)))]
    pub fn task(
        #[spirv(local_invocation_index)] id: u32, #[spirv(task_payload_workgroup_ext)] given: &mut Given,
        #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] words: &[u32; 2],
    ) {
        atomic_i_add(&mut given.lanes, 1);
        if id == 3 {
            assert!(words[1] != 2);
            given.values[1] = 42;
        }
        if words[1] == 3 { return; }
        if words[1] == 4 { emit_mesh_tasks_ext(1, 1, 1); }
        finish(2, given)
    })";
  in_both_builds([&](const CompileOptions& options) {
    const auto check = [&](uint32_t vertices, uint32_t way, Colour colour, uint32_t groups) {
      INFO(vertices, " vertices, way ", way);
      const Picture picture = draw(source, options, {vertices, way, 0});
      check_filled(picture, colour);
      CHECK(picture.buffer[2] == groups);
    };
    check(7, 0, {4, 42, 0, 0}, 1 + 2);
    check(7, 4, {4, 42, 0, 0}, 1);
    // These are a return, a panic in each stage, and a count past the declared one.
    check(7, 3, Picture::kBlank, 0);
    check(7, 2, Picture::kBlank, 0);
    check(7, 1, Picture::kBlank, 0);
    check(8, 0, Picture::kBlank, 0);
  });
}

TEST_CASE("one struct of varyings serves every stage that a vertex passes") {
  const std::string varyings = R"(
    #[derive(Clone, Copy)]
    pub struct Vertex { #[spirv(position)] at: Vec4, #[spirv(flat)] trail: u32 }
    fn corner(i: u32) -> Vertex {
        Vertex { at: vec4((i & 1) as f32 * 4.0 - 1.0, (i & 2) as f32 * 2.0 - 1.0, 0.0, 1.0), trail: 1 }
    }
    fn mark(v: Vertex, digit: u32) -> Vertex { Vertex { trail: v.trail * 10 + digit, ..v } })";
  const std::string classic = varyings + R"(
    #[spirv(vertex)]
    pub fn place(#[spirv(vertex_index)] i: u32, out: &mut Vertex) { *out = corner(i); }

    pub struct Levels { #[spirv(tess_level_outer)] outer: [f32; 4], #[spirv(tess_level_inner)] inner: [f32; 2], digit: u32 }
    #[spirv(tessellation_control)]
    pub fn control(#[spirv(invocation_id)] i: usize, given: [Vertex; 3], out: &mut [Vertex; 3], #[spirv(patch)] levels: &mut Levels) {
        out[i] = mark(given[i], 2);
        if i == 0 { *levels = Levels { outer: [1.0; 4], inner: [1.0; 2], digit: 3 }; }
    }

    #[spirv(tessellation_evaluation(triangles))]
    pub fn evaluate(#[spirv(tess_coord)] at: Vec3, given: [Vertex; 3], #[spirv(patch)] levels: Levels, out: &mut Vertex) {
        *out = mark(given[(at.y + 2.0 * at.z) as usize], levels.digit);
    }

    #[spirv(geometry(triangles, output_triangle_strip, output_vertices = 3))]
    pub fn pass(given: [Vertex; 3], out: &mut Vertex) {
        for each in given { *out = mark(each, 4); emit_vertex(); }
    }

    #[spirv(fragment)]
    pub fn paint(given: Vertex, out: &mut Vec4) { out.x = given.trail as f32; })";
  const std::string mesh = varyings + R"(
    pub struct Face { #[spirv(flat)] digit: u32 }
    #[spirv(mesh_ext(threads(3), output_triangles_ext, output_vertices = 3, output_primitives_ext = 1))]
    pub fn mesh(
        #[spirv(local_invocation_index)] i: u32, out: &mut [Vertex; 3], #[spirv(per_primitive_ext)] faces: &mut [Face; 1],
        #[spirv(primitive_triangle_indices_ext)] triangles: &mut [UVec3; 1],
    ) {
        set_mesh_outputs_ext(3, 1);
        out[i as usize] = corner(i);
        if i == 0 { (triangles[0], faces[0].digit) = (uvec3(0, 1, 2), 5); }
    }

    #[spirv(fragment)]
    pub fn paint(given: Vertex, #[spirv(per_primitive_ext)] face: Face, out: &mut Vec4) {
        out.x = mark(given, face.digit).trail as f32;
    })";
  in_both_builds([&](const CompileOptions& options) {
    check_filled(draw(classic, options), {1234, 0, 0, 0});
    check_filled(draw(mesh, options), {15, 0, 0, 0});
  });
}

TEST_CASE("a fragment gets what a mesh shader gives its primitive") {
  const std::string source = R"(
    fn count() { set_mesh_outputs_ext(4, 2) }

    #[spirv(mesh_ext(threads(1), output_triangles_ext, output_vertices = 4, output_primitives_ext = 2))]
    pub fn square(
        #[spirv(position)] at: &mut [Vec4; 4], #[spirv(per_primitive_ext)] numbers: &mut [u32; 2],
        #[spirv(primitive_triangle_indices_ext)] triangles: &mut [UVec3; 2],
    ) {
        count();
        *at = [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(-1.0, 1.0), Vec2::ONE].map(|v| vec4(v.x, v.y, 0.0, 1.0));
        *triangles = [uvec3(0, 1, 2), uvec3(1, 2, 3)];
        numbers[1] = 9;
    }

    #[spirv(fragment)]
    pub fn paint(#[spirv(per_primitive_ext)] number: u32, out: &mut Vec4) { out.x = number as f32; })";
  in_both_builds([&](const CompileOptions& options) {
    const Picture picture = draw(source, options);
    CHECK(picture.at(0, 0)[0] == 0);
    CHECK(picture.at(3, 3)[0] == 9);
  });
}

}  // namespace
}  // namespace gpuc::test
