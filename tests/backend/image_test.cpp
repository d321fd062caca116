// Every function of the library for images and fragments. A texel holds its own place, so each
// result says which one was read.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tests/backend/harness.h"

namespace gpuc::test {
namespace {

using run::Job;

/// A `Vec4`, and what it is in the fragment at (1.5, 2.5).
struct Probe {
  std::string expression;
  std::array<float, 4> expected;
};

/// Each texel is (x, y, level, z or layer or sample).
run::Image labelled(run::Image image, uint32_t levels = 1) {
  image.levels.resize(levels);
  for (uint32_t level = 0; level < levels; ++level) {
    const run::Extent size = image.extent_of(level);
    for (uint32_t i = 0; i < image.texel_count(level); ++i) {
      const uint32_t at = i / image.samples;
      const uint32_t y = at / size[0] % size[1];
      const uint32_t beyond = at / size[0] / size[1] + i % image.samples;
      image.levels[level].push_back(texel(at % size[0], y, level, beyond));
    }
  }
  return image;
}

/// Each of `descriptors`, a name and a type, has the next binding from 1. `p` is the fragment's
/// position.
void check_probes(const std::vector<std::string>& descriptors, Job job,
                  const std::vector<Probe>& probes, bool has_driver = true) {
  std::string text =
      "#[spirv(fragment)] pub fn main(#[spirv(frag_coord)] position: Vec4,\n"
      "#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] out: &mut [Vec4],\n";
  for (size_t i = 0; i < descriptors.size(); ++i) {
    const bool is_subpass = descriptors[i].find("subpass") != std::string::npos;
    text += fmt::format("#[spirv(descriptor_set = 0, binding = {}{})] {},\n", i + 1,
                        is_subpass ? ", input_attachment_index = 0" : "", descriptors[i]);
  }
  text += ") { let p = position.xy();\n";
  for (size_t i = 0; i < probes.size(); ++i) {
    text += fmt::format("let v = {}; if p == vec2(1.5, 2.5) {{ out[{}] = v; }}\n",
                        probes[i].expression, i);
  }
  job.width = job.height = 4;
  job.sampler = {run::Filter::Nearest, run::Wrap::ClampToEdge};
  job.buffers[{}] = Words(4 * probes.size());
  const Words module = compile_gpu(text + "}");
  const auto check = [&](const run::Outputs& outputs) {
    for (size_t i = 0; i < 4 * probes.size(); ++i) {
      INFO(probes[i / 4].expression, ", component ", i % 4);
      CHECK(as_float(outputs.buffers.at({})[i]) ==
            doctest::Approx(probes[i / 4].expected[i % 4]).epsilon(0.02));
    }
  };
  has_driver ? on_both(module, job, check) : check(run_in_simulator(module, job));
}

/// Puts the sampler, or nothing, in place of each probe's `@`.
std::vector<Probe> with_sampler(std::vector<Probe> probes, std::string_view sampler) {
  for (Probe& probe : probes) {
    const size_t at = probe.expression.find('@');
    if (at != std::string::npos) probe.expression.replace(at, 1, sampler);
  }
  return probes;
}

/// The probes for an image with a sampler of its own or not. It has 16 by 16 texels, so `p / 8.0`
/// moves by two of them from one fragment to the next, which is level 1.
std::vector<Probe> colour_probes(std::string_view sampler) {
  std::vector<Probe> probes = {
      {"image.sample(@p / 8.0)", {1, 2, 1, 0}},
      {"image.sample_bias(@p / 8.0, 1.0)", {0, 1, 2, 0}},
      {"image.sample_by_lod(@vec2(0.4, 0.9), 0.0)", {6, 14, 0, 0}},
      {"image.sample_by_gradient(@vec2(0.4, 0.9), Vec2::X / 4.0, Vec2::Y / 4.0)", {1, 3, 2, 0}},
      {"image.sample_offset(@p / 8.0, ivec2(2, -1))", {3, 1, 1, 0}},
      {"image.sample_by_lod_offset(@vec2(0.4, 0.9), 0.0, ivec2(2, -1))", {8, 13, 0, 0}},
      {"image.sample_with(@p / 8.0, sample_with::bias(1.0))", {0, 1, 2, 0}},
      {"image.sample_with(@vec2(0.4, 0.9), sample_with::lod(1.0))", {3, 7, 1, 0}},
      {"image.sample_with(@vec2(0.4, 0.9), sample_with::grad(Vec2::X / 4.0, Vec2::Y / 4.0))",
       {1, 3, 2, 0}},
      {"image.sample_with(@p / 8.0, sample_with::offset(IVec2::ONE))", {2, 3, 1, 0}},
      {"image.gather(@vec2(0.25, 0.5), 0)", {3, 4, 4, 3}},
      {"image.gather_offset(@vec2(0.25, 0.5), 1, ivec2(0, 2))", {10, 10, 9, 9}},
      {"image.sample_with(@p / 8.0, sample_with::none())", {1, 2, 1, 0}},
      {"image.sample_with(@p / 8.0, sample_with::offset(IVec2::ONE).bias(1.0))", {1, 2, 2, 0}},
      {"image.sample_with(@p / 8.0, sample_with::offset(IVec2::X).lod(0.0))", {4, 5, 0, 0}},
      {"image.sample_with(@p / 8.0, sample_with::offset(IVec2::Y).grad(Vec2::X / 4.0, Vec2::Y / "
       "4.0))",
       {0, 2, 2, 0}},
      {"image.sample_with_project_coordinate(@p.extend(8.0))", {1, 2, 1, 0}},
      {"image.sample_with_project_coordinate_bias(@p.extend(8.0), 1.0)", {0, 1, 2, 0}},
      {"image.sample_with_project_coordinate_by_lod(@p.extend(8.0), 2.0)", {0, 1, 2, 0}},
      {"image.sample_with_project_coordinate_by_gradient(@p.extend(8.0), Vec2::X / 4.0, Vec2::Y / "
       "4.0)",
       {0, 1, 2, 0}},
      {"image.sample_with_project_coordinate_with(@p.extend(8.0), sample_with::offset(IVec2::X))",
       {2, 2, 1, 0}},
      {"image.sample_with_project_coordinate_with(@p.extend(8.0), "
       "sample_with::lod(2.0).offset(IVec2::Y))",
       {0, 2, 2, 0}},
      {"image.gather_offset(@vec2(0.25, 0.5), 1, p.as_ivec2())", {10, 10, 9, 9}},
      {"image.gather_with(@vec2(0.25, 0.5), 0, sample_with::offset(IVec2::X))", {4, 5, 5, 4}},
      {"image.gather_with(@vec2(0.25, 0.5), 0, sample_with::offsets([IVec2::ZERO, IVec2::X, "
       "IVec2::NEG_X, ivec2(4, 1)]))",
       {3, 4, 2, 7}},
      {"image.fetch_with(ivec2(3, 1), sample_with::lod(1).offset(ivec2(-2, 3)))", {1, 4, 1, 0}},
      {"samples.fetch_with(IVec2::ZERO, sample_with::none().sample_index(1u32))", {0, 0, 0, 1}},
      {"image.gather_with(@vec2(0.25, 0.5), 1, sample_with::none().offsets([IVec2::Y; 4]))",
       {8, 8, 8, 8}},
      {"image.fetch(ivec2(5, 9))", {5, 9, 0, 0}},
      {"image.fetch_with_lod(uvec2(3, 1), 2)", {3, 1, 2, 0}},
      {"image.fetch_with(ivec2(3, 1), sample_with::lod(1))", {3, 1, 1, 0}},
      {"image.query_size().as_vec2().extend(image.query_levels() as f32).extend(0.0)",
       {16, 16, 3, 0}},
      {"image.query_size_lod(2).as_vec2().xyxy()", {4, 4, 4, 4}},
      {"image.query_lod(@p / 8.0).xyxy()", {1, 1, 1, 1}},
      {"samples.fetch_sample(ivec2(1, 0), 3)", {1, 0, 0, 3}},
      {"samples.fetch_with(ivec2(0, 1), sample_with::sample_index(2))", {0, 1, 0, 2}},
      {"samples.query_size().as_vec2().extend(samples.query_samples() as f32).extend(0.0)",
       {2, 2, 4, 0}},
  };
  return with_sampler(probes, sampler);
}

Job colour_job() {
  Job job;
  job.images[{0, 1}] = labelled({.extent = {16, 16, 1}}, 3);
  job.images[{0, 2}] = labelled({.extent = {2, 2, 1}, .samples = 4});
  return job;
}

TEST_CASE("an image is sampled, gathered, fetched and measured") {
  check_probes({"image: &Image2d", "samples: &Image!(2D, type=f32, sampled, multisampled)",
                "sampler: &Sampler"},
               colour_job(), colour_probes("*sampler, "));
}

TEST_CASE("so is one that has its own sampler") {
  check_probes({"image: &SampledImage<Image2d>",
                "samples: &SampledImage<Image!(2D, type=f32, sampled, multisampled)>"},
               colour_job(), colour_probes(""));
}

TEST_CASE("depths are compared at the level that each form chooses") {
  // Each level has one depth, so four references tell which level was read.
  Job job;
  run::Image depths{.extent = {16, 16, 1}};
  for (uint32_t level = 0; level < 3; ++level) {
    depths.levels.emplace_back(depths.texel_count(level),
                               texel(0.2F + 0.2F * static_cast<float>(level)));
  }
  job.images[{0, 1}] = job.images[{0, 3}] = depths;
  std::vector<Probe> probes;
  const auto compare = [&](const std::string& call, std::string_view more, float scale,
                           uint32_t level) {
    std::string results;
    for (const float reference : {0.1F, 0.3F, 0.5F, 0.7F}) {
      results += fmt::format("{}, {:.2f}{}), ", call, reference * scale, more);
    }
    probes.push_back(
        {"vec4(" + results + ")", {1, level >= 1 ? 1.0F : 0, level >= 2 ? 1.0F : 0, 0}});
  };
  struct Form {
    std::string_view suffix;
    std::string_view more;
    uint32_t level;
  };
  for (const auto& [suffix, more, level] : {
           Form{"", "", 1},
           {"_bias", ", 1.0", 2},
           {"_by_lod", ", 0.0", 0},
           {"_by_gradient", ", Vec2::X / 4.0, Vec2::Y / 4.0", 2},
           {"_with", ", sample_with::bias(1.0)", 2},
           {"_with", ", sample_with::lod(0.0)", 0},
           {"_with", ", sample_with::grad(Vec2::X / 4.0, Vec2::Y / 4.0)", 2},
       }) {
    compare(fmt::format("image.sample_depth_reference{}(*sampler, p / 8.0", suffix), more, 1,
            level);
    compare(fmt::format(
                "image.sample_depth_reference_with_project_coordinate{}(*sampler, p.extend(8.0)",
                suffix),
            more, 8, level);
    compare(fmt::format("both.sample_depth_reference{}(p / 8.0", suffix), more, 1, level);
    compare(
        fmt::format("both.sample_depth_reference_with_project_coordinate{}(p.extend(8.0)", suffix),
        more, 8, level);
  }
  probes.push_back({"image.gather_depth_reference(*sampler, p / 8.0, 0.1)", {1, 1, 1, 1}});
  probes.push_back({"both.gather_depth_reference(p / 8.0, 0.3) + 5.0", {5, 5, 5, 5}});
  check_probes({"image: &Image!(2D, type=f32, sampled, depth)", "sampler: &Sampler",
                "both: &SampledImage<Image!(2D, type=f32, sampled, depth)>"},
               job, probes);
}

TEST_CASE("a shadow tap takes an offset") {
  // The depth grows to the right, from 0 to 15 sixteenths.
  Job job;
  run::Image depths{.extent = {16, 1, 1}, .levels = {{}}};
  for (uint32_t x = 0; x < 16; ++x) depths.levels[0].push_back(texel(static_cast<float>(x) / 16));
  job.images[{0, 1}] = job.images[{0, 3}] = depths;
  const std::vector<Probe> probes = {{"Vec4::splat(image.sample_depth_reference_with(@Vec2::splat("
                                      "0.3), 0.3, sample_with::offset(IVec2::X)))",
                                      {1, 1, 1, 1}},
                                     {"Vec4::splat(image.sample_depth_reference_with(@Vec2::splat("
                                      "0.35), 0.3, sample_with::lod(0.0).offset(IVec2::NEG_X)))",
                                      {0, 0, 0, 0}},
                                     {"image.gather_depth_reference_with(@Vec2::splat(0.25), 0.3, "
                                      "sample_with::offset(p.as_ivec2()))",
                                      {0, 1, 1, 0}}};
  const std::string depth = "Image!(2D, type=f32, sampled, depth)";
  check_probes({"image: &" + depth, "sampler: &Sampler"}, job, with_sampler(probes, "*sampler, "));
  check_probes({"image: &SampledImage<" + depth + ">"}, job, with_sampler(probes, ""));
}

TEST_CASE("no level is read below the least that is given") {
  check_probes({"image: &SampledImage<Image2d>"}, colour_job(),
               {{"image.sample_with(p / 8.0, sample_with::min_lod(2.0))", {0, 1, 2, 0}},
                {"image.sample_with(p / 8.0, sample_with::bias(-1.0).min_lod(1.0))", {1, 2, 1, 0}}},
               /*has_driver=*/false);
}

TEST_CASE("a sparse image gives its texels, and says whether they are resident") {
  std::vector<Probe> probes = {
      {"image.sample_sparse(@p / 8.0)", {1, 2, 1, 0}},
      {"image.sample_bias_sparse(@p / 8.0, 1.0)", {0, 1, 2, 0}},
      {"image.sample_by_lod_sparse(@vec2(0.4, 0.9), 0.0)", {6, 14, 0, 0}},
      {"image.sample_by_gradient_sparse(@vec2(0.4, 0.9), Vec2::X / 4.0, Vec2::Y / 4.0)",
       {1, 3, 2, 0}},
      {"image.sample_with_sparse(@p / 8.0, sample_with::offset(IVec2::ONE))", {2, 3, 1, 0}},
      {"image.gather_with_sparse(@vec2(0.25, 0.5), 0, sample_with::none())", {3, 4, 4, 3}},
      {"image.fetch_with_sparse(ivec2(3, 1), sample_with::lod(1))", {3, 1, 1, 0}},
      {"depth.sample_depth_reference_with_sparse(@p, 0.25, sample_with::none())", {1, 1, 1, 1}},
      {"depth.gather_depth_reference_with_sparse(@p, 0.25, sample_with::none())", {1, 1, 1, 1}},
      {"storage.read_sparse(ivec2(1, 0))", {1, 0, 0, 0}},
      {"samples.read_sample_sparse(ivec2(1, 0), 3)", {1, 0, 0, 3}}};
  for (Probe& probe : probes) {
    probe.expression = fmt::format(
        "{{ let s = {}; Vec4::ZERO + s.value - if s.is_resident() {{ 0.0 }} else {{ 9.0 }} }}",
        probe.expression);
  }
  Job job = colour_job();
  job.images[{0, 3}] = {.levels = {{texel(0.5F)}}};
  job.images[{0, 4}] = labelled({.extent = {2, 2, 1}});
  const auto descriptors = [](std::string_view wrap) {
    return std::vector<std::string>{
        fmt::format(fmt::runtime("image: &" + std::string(wrap)), "Image2d"),
        "samples: &Image!(2D, format=rgba32f, sampled=false, multisampled)",
        fmt::format(fmt::runtime("depth: &" + std::string(wrap)),
                    "Image!(2D, type=f32, sampled, depth)"),
        "storage: &Image!(2D, format=rgba32f, sampled=false)", "sampler: &Sampler"};
  };
  // The runner gives a driver no image with sparse memory.
  check_probes(descriptors("{}"), job, with_sampler(probes, "*sampler, "), /*has_driver=*/false);
  job.is_resident = false;
  for (Probe& probe : probes) probe.expected = {-9, -9, -9, -9};
  check_probes(descriptors("SampledImage<{}>"), job, with_sampler(probes, ""),
               /*has_driver=*/false);
}

TEST_CASE("lanes update texels atomically") {
  const Words module = compile_gpu(kernel(
      R"(let (n, i, x) = (lane + 1, lane as i32 - 2, lane as f32 - 1.0);
      data[lane as usize] = counts.atomic_load(8);
      counts.atomic_i_add(0, n); counts.atomic_i_sub(1, n);
      counts.atomic_u_min(2, n); counts.atomic_u_max(3, 4 * n);
      counts.atomic_and(4, !n); counts.atomic_or(5, 16 << lane); counts.atomic_xor(6, n);
      counts.atomic_compare_exchange(7, 77, 10 + lane);
      signed.atomic_s_min(ivec2(0, 0), i); signed.atomic_s_max(uvec2(1, 0), i);
      heat[1].atomic_f_add(0, x); heat[lane as usize % 2].atomic_f_min(1, x); heat[1].atomic_f_max(2, x);
      samples.atomic_i_add((IVec2::ZERO, lane % 2), n);
      if lane == 0 { counts.atomic_store(9, 5); data[4] = counts.atomic_exchange(9, 6); })",
      R"(#[spirv(descriptor_set = 0, binding = 1)] counts: &Image!(1D, format=r32ui, sampled=false),
      #[spirv(descriptor_set = 0, binding = 2)] signed: &Image!(2D, format=r32i, sampled=false),
      #[spirv(descriptor_set = 0, binding = 3)] heat: &[Image!(1D, format=r32f, sampled=false); 2],
      #[spirv(descriptor_set = 0, binding = 4)] samples: &Image!(2D, format=r32ui, sampled=false, multisampled))",
      4));
  Job job = compute_job({Words(5)});
  job.images[{0, 1}] = {.extent = {10, 1, 1}, .levels = {std::vector(10, run::Texel{10})}};
  job.images[{0, 2}] = {.extent = {2, 1, 1}, .levels = {std::vector(2, run::Texel{})}};
  job.images[{0, 3, 0}] =
      job.images[{0, 3, 1}] = {.extent = {3, 1, 1}, .levels = {std::vector(3, texel(0.5F))}};
  job.images[{0, 4}] = {.samples = 4, .levels = {std::vector(4, run::Texel{})}};
  on_both(module, job, [](const run::Outputs& out) {
    const auto firsts = [&](run::Slot slot) {
      Words words;
      for (const run::Texel& each : out.images.at(slot).levels[0]) words.push_back(each[0]);
      return words;
    };
    CHECK(firsts({0, 1}) == Words{20, 0, 1, 16, 8, 250, 14, 77, 10, 6});
    CHECK(firsts({0, 2}) == Words{~1U, 1});
    CHECK(firsts({0, 3, 0}) == Words{bits(0.5F), bits(-1), bits(0.5F)});
    CHECK(firsts({0, 3, 1}) == Words{bits(2.5F), bits(0), bits(2)});
    CHECK(firsts({0, 4}) == Words{4, 6, 0, 0});
    CHECK(out.buffers.at({}) == Words{10, 10, 10, 10, 5});
  });
}

TEST_CASE("each shape of image takes its own coordinate") {
  Job job;
  job.images[{0, 1}] = labelled({.extent = {4, 1, 1}});
  job.images[{0, 2}] = labelled({.extent = {4, 4, 4}});
  job.images[{0, 3}] = labelled({.extent = {4, 4, 1}, .layers = 3});
  job.images[{0, 4}] = labelled({.layers = 6});
  job.images[{0, 5}] = labelled({.layers = 12});
  job.images[{0, 6}] = labelled({.extent = {5, 1, 1}});
  job.images[{0, 7}] = labelled({.extent = {4, 4, 1}});
  job.images[{0, 8}] = {.levels = {{run::Texel{7, 8, 9, 10}}}};
  check_probes({"line: &Image1d", "volume: &Image3d", "layers: &Image2dArray", "cube: &Cubemap",
                "cubes: &Image!(cube, type=f32, sampled, arrayed)",
                "row: &Image!(buffer, type=f32, sampled)",
                "before: &Image!(subpass, type=f32, sampled=false)", "whole: &Image2dU",
                "sampler: &Sampler"},
               job,
               {
                   {"line.sample(*sampler, 0.6)", {2, 0, 0, 0}},
                   {"volume.sample(*sampler, vec3(0.1, 0.3, 0.9))", {0, 1, 0, 3}},
                   {"layers.sample(*sampler, vec3(0.6, 0.3, 2.0))", {2, 1, 0, 2}},
                   {"layers.query_size().as_vec3().extend(row.query_size() as f32)", {4, 4, 3, 5}},
                   {"cube.sample(*sampler, Vec3::NEG_Y)", {0, 0, 0, 3}},
                   {"cubes.sample(*sampler, Vec3::Z.extend(1.0))", {0, 0, 0, 10}},
                   {"row.fetch(3)", {3, 0, 0, 0}},
                   {"before.read_subpass(IVec2::ZERO)", {1, 2, 0, 0}},
                   {"whole.fetch(IVec2::ZERO).as_vec4()", {7, 8, 9, 10}},
               });
}

TEST_CASE("a storage image is read and written") {
  const Words module = compile_gpu(kernel(
      R"(let one: f32 = single.read(ivec2(1, 0));
      single.write(uvec2(0, 1), one + 10.0);
      colour.write(ivec2(0, 0), colour.read(ivec2(1, 1)).wzyx());
      colour.write(ivec2(1, 0), vec2(5.0, 6.0));
      samples.write_sample(ivec2(0, 0), samples.read_sample(ivec2(1, 0), 2) + 1.0, 3);
      data[0] = colour.query_size().x;
      data[1] = samples.read_sample(ivec2(0, 0), 3).w as u32;)",
      R"(#[spirv(descriptor_set = 0, binding = 1)] single: &Image!(2D, format=r32f, sampled=false),
      #[spirv(descriptor_set = 0, binding = 2)] colour: &Image!(2D, format=rgba32f, sampled=false),
      #[spirv(descriptor_set = 0, binding = 3)] samples: &Image!(2D, format=rgba32f, sampled=false, multisampled))"));
  Job job = compute_job({Words(2)});
  job.images[{0, 1}] = job.images[{0, 2}] = labelled({.extent = {2, 2, 1}});
  job.images[{0, 3}] = labelled({.extent = {2, 1, 1}, .samples = 4});
  on_both(module, job, [](const run::Outputs& out) {
    CHECK(as_float(out.images.at({0, 1}).levels[0][2][0]) == 11);
    CHECK(out.images.at({0, 2}).levels[0][0] == texel(0, 0, 1, 1));
    CHECK(out.images.at({0, 2}).levels[0][1] == texel(5, 6, 0, 0));
    CHECK(out.buffers.at({}) == Words{2, 3});
  });
}

TEST_CASE("a sample of a multisampled input attachment is read") {
  const Words module = compile_gpu(R"(#[spirv(fragment)] pub fn main(
      #[spirv(descriptor_set = 0, binding = 0, input_attachment_index = 0)]
      before: &Image!(subpass, type=f32, sampled=false, multisampled),
      colour: &mut Vec4) { *colour = before.read_subpass_sample(IVec2::ZERO, 2); })");
  // The driver's runs have one sample a pixel.
  Job job{.width = 2, .height = 2};
  job.images[{}] = labelled({.extent = {2, 2, 1}, .samples = 4});
  CHECK(run_in_simulator(module, job).locations.at(0)[1] == texel(1, 0, 0, 2));
}

TEST_CASE("lanes may each choose a descriptor") {
  const Words module = compile_gpu(kernel(
      R"(let i = lane as usize;
      data[i] = images.index(i).fetch(ivec2(0, 0)).x + pair[1 - i].fetch(ivec2(0, 0)).x
          + images[0].sample_by_lod(samplers[i], Vec2::ZERO, 0.0).y + buffers[i][1] + buffers[0].len() as u32;
      buffers.index_mut(i)[0] = 5;)",
      R"(#[spirv(descriptor_set = 0, binding = 1)] images: &RuntimeArray<Image2dU>,
      #[spirv(descriptor_set = 0, binding = 2)] pair: &[Image2dU; 2],
      #[spirv(descriptor_set = 0, binding = 3)] samplers: &[Sampler; 2],
      #[spirv(storage_buffer, descriptor_set = 0, binding = 4)] buffers: &mut RuntimeArray<[u32]>)",
      2));
  Job job = compute_job({Words(2)});
  for (uint32_t i = 0; i < 2; ++i) {
    job.images[{0, 1, i}] = {.levels = {{run::Texel{10 + 10 * i, 10000}}}};
    job.images[{0, 2, i}] = {.levels = {{run::Texel{100 + 100 * i}}}};
    job.buffers[{0, 4, i}] = {0, 1000 + 1000 * i, 0};
  }
  on_both(module, job, [](const run::Outputs& out) {
    CHECK(out.buffers.at({}) == Words{11213, 12123});
    CHECK(out.buffers.at({0, 4, 1})[0] == 5);
  });

  const spirv::Module read = read_module(module);
  for (const spirv::Instruction& inst : read.instructions) {
    if (inst.opcode == spv::OpImageFetch || inst.opcode == spv::OpImageSampleExplicitLod) {
      CHECK(read.decoration(inst.operand(0), spv::DecorationNonUniform));
    }
  }
  CHECK(read.has_capability(spv::CapabilityStorageBufferArrayNonUniformIndexing));
}

TEST_CASE("derivatives are differences within the quad") {
  std::vector<Probe> probes;
  // Each type has `w` as its first component, and twice that as its last.
  for (const auto& [value, first, last] : {std::array{"w", "d", "2.0 * d"},
                                           {"vec2(w, 2.0 * w)", "d.x", "d.y"},
                                           {"vec3(w, 0.0, 2.0 * w)", "d.x", "d.z"},
                                           {"Vec3A::new(w, 0.0, 2.0 * w)", "d.x", "d.z"},
                                           {"vec4(w, 0.0, 0.0, 2.0 * w)", "d.x", "d.w"}}) {
    for (const std::string_view kind : {"", "_fine", "_coarse"}) {
      for (const auto& [name, slope] : {std::pair{"dfdx", 3.0F},
                                        {"ddx", 3.0F},
                                        {"dfdy", -5.0F},
                                        {"ddy", -5.0F},
                                        {"fwidth", 8.0F}}) {
        probes.push_back({fmt::format("{{ let w = 3.0 * p.x - 5.0 * p.y; let d = {}.{}{}(); "
                                      "vec4({}, {}, 0.0, 0.0) }}",
                                      value, name, kind, first, last),
                          {slope, 2 * slope, 0, 0}});
        if (std::string_view(name).starts_with("df") || value[0] != 'w') continue;
        probes.push_back(
            {fmt::format("{{ let w = 3.0 * p.x - 5.0 * p.y; "
                         "{0}{1}_vector(vec3(w, -w, 0.0) * 2.0).extend({0}{1}(w)).wxzz() }}",
                         name, kind),
             {slope, 2 * slope, 0, 0}});
      }
    }
  }
  probes.push_back(
      {"{ let w = p.x * p.y; vec4(w.dfdx_fine(), w.dfdy_fine(), w.fwidth_fine(), 0.0) }",
       {2.5, 1.5, 4, 0}});
  check_probes({}, {}, probes);
}

TEST_CASE("a killed fragment stops, and a demoted one still helps its quad") {
  const Words module = compile_gpu(R"(
      #[spirv(fragment)] pub fn main(#[spirv(frag_coord)] p: Vec4, out: &mut Vec4) {
          if p.y > 2.0 { kill(); }
          if p.x < 1.0 { demote_to_helper_invocation(); }
          let helper = if is_helper_invocation() { 1.0f32 } else { 0.0 };
          *out = vec4(helper, helper.dfdx_fine(), 0.0, 0.0);
      })");
  on_both(module, {.width = 2, .height = 4}, [](const run::Outputs& out) {
    CHECK(out.killed == std::vector{true, false, true, false, true, true, true, true});
    CHECK(out.locations.at(0)[1] == texel(0, -1));
  });
}

}  // namespace
}  // namespace gpuc::test
