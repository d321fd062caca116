// The ray tracing stages and ray queries on a driver, in the scene that gpu.h describes. The
// expected numbers are worked out from that scene.
#include <doctest/doctest.h>

#include "tests/stages/host.h"

namespace gpuc::test {
namespace {

void check_floats(const Words& words, size_t first, const std::vector<float>& expected) {
  for (size_t i = 0; i < expected.size(); ++i) {
    INFO("word ", first, " + ", i);
    CHECK(as_float(words.at(first + i)) == doctest::Approx(expected[i]));
  }
}

TEST_CASE("a ray passes through each of the six stages") {
  // The number of a ray chooses where it starts, and what its shaders do.
  const std::string source = R"(
    const PLAIN: u32 = 0;
    const BOX: u32 = 1;
    const MISS: u32 = 2;
    const IGNORE: u32 = 3;
    const TERMINATE: u32 = 4;
    const PANIC_IN_ANY_HIT: u32 = 5;
    const PANIC_IN_INTERSECTION: u32 = 6;
    const PANIC_BEFORE: u32 = 7;

    pub struct Found { values: [f32; 10], is_hit: bool }

    #[spirv(ray_generation)]
    pub fn generate(
        #[spirv(launch_id)] id: UVec3, #[spirv(launch_size)] size: UVec3,
        #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] out: &mut [[f32; 12]],
        #[spirv(descriptor_set = 0, binding = 1)] scene: &AccelerationStructure,
        #[spirv(shader_record_buffer)] record: &u32,
        #[spirv(ray_payload)] found: &mut Found, #[spirv(callable_data)] sum: &mut u32,
    ) {
        let x = match id.x { BOX | PANIC_IN_INTERSECTION => 10.0, MISS => 50.0, _ => 0.0 };
        assert!(id.x != PANIC_BEFORE);
        scene.trace_ray(RayFlags::NONE, 0xff, 0, 0, 0, vec3(x, 0.0, 0.0), 0.5, Vec3A::Z, 100.0, found);
        *sum += *record + size.x;
        execute_callable::<_, 0>(sum);
        execute_callable_at(size.y - 1, sum);
        let row = &mut out[id.x as usize];
        for i in 0..10 { row[i] = found.values[i]; }
        row[10] = found.is_hit as u32 as f32;
        row[11] = *sum as f32;
    }

    #[spirv(callable)]
    pub fn add(#[spirv(incoming_callable_data)] sum: &mut u32, #[spirv(shader_record_buffer)] record: &u32) {
        *sum += *record;
    }

    #[spirv(miss)]
    pub fn miss(
        #[spirv(incoming_ray_payload)] found: &mut Found, #[spirv(shader_record_buffer)] record: &u32,
        #[spirv(launch_id)] id: UVec3, #[spirv(world_ray_origin)] origin: Vec3, #[spirv(ray_tmin)] start: f32,
    ) {
        found.values[0] = *record as f32;
        found.values[1] = origin.x + start;
    }

    #[spirv(intersection)]
    pub fn middle_of_box(
        #[spirv(launch_id)] id: UVec3, #[spirv(object_ray_origin)] origin: Vec3,
        #[spirv(object_ray_direction)] direction: Vec3A, #[spirv(hit_attribute)] attribute: &mut Vec2,
    ) {
        attribute.y = origin.x + 7.0;
        assert!(id.x != PANIC_IN_INTERSECTION);
        report_intersection(1.5 / direction.z, 9);
    }

    #[spirv(any_hit)]
    pub fn filter(#[spirv(launch_id)] id: UVec3, #[spirv(primitive_id)] primitive: u32) {
        let is_near = primitive == 1;
        if id.x == IGNORE && is_near { ignore_intersection(); }
        if id.x == TERMINATE { if is_near { ignore_intersection() } else { terminate_ray() } }
        assert!(id.x != PANIC_IN_ANY_HIT || !is_near);
    }

    #[spirv(matrix)]
    #[derive(Clone, Copy)]
    pub struct Columns { x: Vec3, y: Vec3, z: Vec3, w: Vec3 }

    #[spirv(closest_hit)]
    pub fn shade(
        #[spirv(incoming_ray_payload)] found: &mut Found, #[spirv(shader_record_buffer)] record: &u32,
        #[spirv(hit_attribute)] attribute: &Vec2, #[spirv(ray_tmax)] t: f32, #[spirv(hit_kind)] kind: u32,
        #[spirv(instance_id)] instance: u32, #[spirv(instance_custom_index)] custom: u32,
        #[spirv(ray_geometry_index)] geometry: u32, #[spirv(primitive_id)] primitive: u32,
        #[spirv(object_to_world)] to_world: Matrix4x3, #[spirv(world_to_object)] to_object: Columns,
        #[spirv(world_ray_direction)] direction: Vec3, #[spirv(incoming_ray_flags)] flags: u32,
    ) {
        found.is_hit = true;
        found.values = [
            *record as f32, t * direction.z, attribute.x, attribute.y, (instance * 100 + custom) as f32,
            (geometry * 10 + primitive) as f32, kind.min(128) as f32, flags as f32,
            to_world.to_affine3a().transform_point3(Vec3::ONE).element_sum(), to_object.w.element_sum(),
        ];
    })";
  in_both_builds([&](const CompileOptions& options) {
    const Words out = trace(source, options, 8, Words(96, bits(-1)));
    const float called = 100 + 8 + 104 + 104;
    const std::vector<float> far = {102, 3, 0.25, 0.25, 105, 10, 128, 0, 4, -1, 1, called};
    check_floats(out, 0, {102, 2, 0.25, 0.25, 105, 11, 128, 0, 4, -1, 1, called});
    check_floats(out, 12, {103, 1.5, 0, 7, 7, 0, 9, 0, 13, -10, 1, called});
    check_floats(out, 24, {101, 50.5, 0, 0, 0, 0, 0, 0, 0, 0, 0, called});
    for (const size_t ray : {3, 4, 5}) check_floats(out, 12 * ray, far);
    check_floats(out, 72, {101, 10.5, 0, 0, 0, 0, 0, 0, 0, 0, 0, called});
    check_floats(out, 84, std::vector<float>(12, -1));
  });
}

TEST_CASE("a ray query tells all about its candidates and its hit") {
  const std::string source = R"(
    fn start(query: &mut RayQuery, scene: &AccelerationStructure, x: f32) {
        query.initialize(scene, RayFlags::SKIP_CLOSEST_HIT_SHADER, 0xff, vec3(x, 0.0, 0.0), 0.5, Vec3::Z, 100.0);
    }

    #[spirv(compute(threads(1)))]
    pub fn main(
        #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] out: &mut [[f32; 12]; 4],
        #[spirv(descriptor_set = 0, binding = 1)] scene: &AccelerationStructure,
    ) {
        spirv_std::ray_query!(let mut q);
        start(q, scene, 0.0);
        while q.proceed() {
            if q.get_candidate_intersection_type() != CandidateIntersection::Triangle { continue; }
            if q.get_candidate_intersection_primitive_index() == 0 { continue; }
            let back: [Vec3; 4] = q.get_candidate_intersection_world_to_object();
            out[0] = [
                q.get_candidate_intersection_t(),
                q.get_candidate_intersection_instance_custom_index() as f32,
                q.get_candidate_intersection_instance_id() as f32,
                q.get_candidate_intersection_shader_binding_table_record_offset() as f32,
                q.get_candidate_intersection_geometry_index() as f32,
                q.get_candidate_intersection_primitive_index() as f32,
                q.get_candidate_intersection_barycentrics().y,
                q.get_candidate_intersection_front_face() as u32 as f32,
                q.get_candidate_intersection_object_ray_origin().z,
                q.get_candidate_intersection_object_ray_direction().z,
                q.get_candidate_intersection_object_to_world().w_axis.z,
                back[3].z,
            ];
            q.confirm_intersection();
        }
        out[1] = [
            q.get_committed_intersection_t(),
            q.get_committed_intersection_instance_custom_index() as f32,
            q.get_committed_intersection_instance_id() as f32,
            q.get_committed_intersection_shader_binding_table_record_offset() as f32,
            q.get_committed_intersection_geometry_index() as f32,
            q.get_committed_intersection_primitive_index() as f32,
            q.get_committed_intersection_barycentrics().y,
            q.get_committed_intersection_front_face() as u32 as f32,
            q.get_committed_intersection_object_ray_origin().z,
            q.get_committed_intersection_object_ray_direction().z,
            q.get_committed_intersection_object_to_world().w_axis.z,
            q.get_committed_intersection_world_to_object().w_axis.z,
        ];
        out[2][0] = (q.get_committed_intersection_type() == CommittedIntersection::Triangle) as u32 as f32;

        let mut boxes = RayQuery::new();
        start(&mut boxes, scene, 10.0);
        while boxes.proceed() {
            if boxes.get_candidate_intersection_type() == CandidateIntersection::AABB {
                out[2][1] = boxes.get_intersection_candidate_aabb_opaque() as u32 as f32;
                boxes.generate_intersection(1.25);
                boxes.terminate();
            }
        }
        out[2][2] = (boxes.get_committed_intersection_type() == CommittedIntersection::Generated) as u32 as f32;
        out[2][3] = boxes.get_committed_intersection_t();
        out[2][4] = boxes.get_committed_intersection_shader_binding_table_record_offset() as f32;
        out[2][5] = boxes.get_ray_t_min();
        out[2][6] = boxes.get_ray_flags().bits() as f32;
        out[2][7] = boxes.get_world_ray_origin().x;
        out[2][8] = boxes.get_world_ray_direction().z;
    })";
  in_both_builds([&](const CompileOptions& options) {
    const Words out = trace(source, options, 1, Words(48));
    for (const size_t row : {0, 12})
      check_floats(out, row, {2, 5, 1, 0, 1, 1, 0.25, 0, -1, 1, 1, -1});
    check_floats(out, 24, {1, 1, 1, 1.25, 1, 0.5, 8, 10, 1});
  });
}

TEST_CASE("each flag of a ray does what it says, in a scene that is known by its address") {
  const std::string source = R"(
    fn scene_at(address: &UVec2, whole: bool) -> AccelerationStructure {
        if whole {
            AccelerationStructure::from_u64((address.y as u64) << 32 | address.x as u64)
        } else {
            AccelerationStructure::from_vec(*address)
        }
    }

    /// The result is 1 for a hit, plus 2 if the query stopped at a candidate.
    fn outcome(scene: &AccelerationStructure, flags: RayFlags, x: f32) -> u32 {
        ray_query!(let q);
        q.initialize(scene, flags, 0xff, vec3(x, 0.0, 0.0), 0.0, Vec3::Z, 100.0);
        let mut stops = 0;
        while q.proceed() { stops = 2; }
        stops + (q.get_committed_intersection_type() != CommittedIntersection::None) as u32
    }

    #[spirv(compute(threads(1)))]
    pub fn main(
        #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] out: &mut [u32; 11],
        #[spirv(push_constant)] address: &UVec2,
    ) {
        let scene = scene_at(address, out[0] == 0);
        let flags = [
            RayFlags::NONE, RayFlags::OPAQUE, RayFlags::NO_OPAQUE, RayFlags::CULL_OPAQUE, RayFlags::CULL_NO_OPAQUE,
            RayFlags::OPAQUE | RayFlags::TERMINATE_ON_FIRST_HIT, RayFlags::CULL_BACK_FACING_TRIANGLES,
            RayFlags::CULL_FRONT_FACING_TRIANGLES,
        ];
        for i in 0..8 { out[i] = 10 * outcome(&scene, flags[i], 0.0) + outcome(&scene, flags[i], 10.0); }
        ray_query!(let mut q);
        q.initialize(&scene, RayFlags::SKIP_TRIANGLES, 0xff, Vec3::ZERO, 0.0, Vec3::Z, 100.0);
        out[8] = q.proceed() as u32;
        out[9] = outcome(&scene, RayFlags::SKIP_AABBS, 10.0);
        out[10] = outcome(&mut AccelerationStructure::from_vec(*address), RayFlags::SKIP_AABBS, 0.0);
    })";
  in_both_builds([&](const CompileOptions& options) {
    for (const uint32_t first : {0, 1}) {
      CHECK(trace(source, options, 1, Words(11, first)) ==
            Words{22, 12, 22, 20, 2, 12, 2, 22, 0, 0, 2});
    }
  });
}

TEST_CASE("a fragment shader casts a shadow ray") {
  const std::string source = R"(
    #[spirv(vertex)]
    pub fn cover(#[spirv(vertex_index)] i: u32, #[spirv(position)] at: &mut Vec4) {
        *at = vec4((i & 1) as f32 * 4.0 - 1.0, (i & 2) as f32 * 2.0 - 1.0, 0.0, 1.0);
    }

    #[spirv(fragment)]
    pub fn shade(
        #[spirv(frag_coord)] at: Vec4, #[spirv(descriptor_set = 0, binding = 1)] scene: &[AccelerationStructure; 1],
        out: &mut Vec4,
    ) {
        ray_query!(let mut q);
        let which = (at.x > 3.0 && at.y < 1.0) as usize;
        q.initialize(&scene[which], RayFlags::OPAQUE, 1, at.xy().extend(0.0), 0.0, Vec3::Z, 10.0);
        while q.proceed() {}
        out.x = q.get_committed_intersection_type() as u32 as f32;
    })";
  in_both_builds([&](const CompileOptions& options) {
    const Picture picture = draw(source, options);
    CHECK(picture.at(0, 0)[0] == 1);
    CHECK(picture.at(3, 3)[0] == 0);
    // This fragment's index is out of range, so it panics.
    CHECK(picture.at(3, 0) == Picture::kBlank);
  });
}

}  // namespace
}  // namespace gpuc::test
