// What Vulkan wants to be the same for all invocations: that it is proved so where it is, and made
// legal where it may not be.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "tests/backend/harness.h"

namespace gpuc::test {
namespace {

constexpr std::string_view kChoosers = R"(
    #[spirv(descriptor_set = 0, binding = 1)] images: &[Image2dU; 4],
    #[spirv(uniform, descriptor_set = 0, binding = 2)] table: &[UVec4; 2],
    #[spirv(storage_buffer, descriptor_set = 0, binding = 3)] list: &[u32],
    #[spirv(push_constant)] push: &u32, #[spirv(spec_constant(id = 0))] special: u32,)";

constexpr std::string_view kPickers = R"(
    fn pick(images: &[Image2dU; 4], i: u32) -> u32 { images[i as usize].fetch(IVec2::ZERO).x }
    fn through(images: &[Image2dU; 4], i: &u32) -> u32 { pick(images, *i + 1) }
    fn texel(image: &Image2dU) -> u32 { image.fetch(IVec2::ZERO).x }
    fn set_if(x: &mut u32, condition: bool) { if condition { return; } *x = 1; }
    struct Choice { same: u32, own: u32 })";

bool has_non_uniform_fetch(const std::string& text) {
  const spirv::Module module = read_module(compile_gpu(std::string(kPickers) + text));
  const bool marked = std::ranges::any_of(module.instructions, [&](const spirv::Instruction& inst) {
    return inst.opcode == spv::OpImageFetch &&
           module.decoration(inst.operand(0), spv::DecorationNonUniform);
  });
  CHECK(module.has_capability(spv::CapabilitySampledImageArrayNonUniformIndexing) == marked);
  CHECK(module.has_capability(spv::CapabilitySampledImageArrayDynamicIndexing));
  return marked;
}

bool varies_in_workgroup(std::string_view body) {
  const std::string more = R"(#[spirv(workgroup)] shared: &mut u32,
      #[spirv(workgroup_id)] group: UVec3, #[spirv(global_invocation_id)] id: UVec3,
      #[spirv(subgroup_id)] subgroup: u32)";
  return has_non_uniform_fetch(kernel(fmt::format("let mut sum = 0; {} data[0] = sum;", body),
                                      std::string(kChoosers) + more, 64));
}

TEST_CASE("an index of a descriptor that is the same for the workgroup is not NonUniform") {
  for (const char* index :
       {"2", "*push", "special + 1", "table[*push as usize].y.min(3)", "list[1]", "group.x", "id.y",
        "data.len() as u32", "Choice { same: *push, own: lane }.same",
        "if *push > 0 { special } else { 1 }"}) {
    CHECK_MESSAGE(!varies_in_workgroup(fmt::format("sum = pick(images, {});", index)), index);
  }
  for (const char* body : {
           "sum = through(images, push) + through(images, &2);",
           "sum = texel(&images[*push as usize]);",
           "for i in 0..4 { if i == *push { sum = pick(images, i); break; } }",
           "for i in 0..*push { sum += pick(images, i); }",
           "for i in 0..*push { if lane == i { continue; } sum += pick(images, i); }",
           "for i in 0..*push { sum += pick(images, i); if sum > lane { break; } }",
           "let mut i = 0; while i < *push { if sum > lane { break; } sum += pick(images, i); i += "
           "1; }",
           "if lane > 9 { return; } sum = pick(images, if *push > 0 { 1 } else { 2 });",
           "if lane > 9 { sum = pick(images, 1); } else { sum = pick(images, 2); }",
       }) {
    CHECK_MESSAGE(!varies_in_workgroup(body), body);
  }
}

TEST_CASE("any other index of a descriptor is NonUniform") {
  for (const char* index :
       {"lane", "data[1]", "*shared", "*push + lane", "table[lane as usize].x", "subgroup", "id.x",
        "id[*push as usize]", "if lane > 0 { *push } else { special }", "subgroup_i_add(*push)",
        "subgroup_broadcast_first(lane)", "subgroup_u_max(*push)", "atomic_load(&list[0])"}) {
    CHECK_MESSAGE(varies_in_workgroup(fmt::format("sum = pick(images, {});", index)), index);
  }
  for (const char* body : {
           "sum = through(images, &1) + through(images, &lane);",
           "for i in 0..*push { if i == lane { sum = pick(images, i); break; } }",
           "for i in 0..4 { let j = 3 - i; if i == lane as usize { data[0] = "
           "images[j].fetch(IVec2::ZERO).x; return; } }",
           "let mut i = 0; while i < lane { i += 1; } sum = pick(images, i);",
           "let mut i = 0; loop { i += 1; if lane > 3 { if *push < i { break; } } if i > 9 { "
           "break; } } sum = pick(images, i);",
           "let mut i = 0; 'a: { loop { if i == lane { break 'a; } i += 1; } } sum = pick(images, "
           "i);",
           "let mut i = 0; set_if(&mut i, lane > 3); sum = pick(images, i);",
           "let mut i = 0u32; atomic_i_add(&mut i, lane); sum = pick(images, i);",
           "let mut m = Mat2::ZERO; m.x_axis = vec2(0.0, lane as f32); sum = pick(images, "
           "m.x_axis.y as u32);",
           "let mut a = [0; 4]; a[lane as usize] = 1; sum = pick(images, a[0]);",
       }) {
    CHECK_MESSAGE(varies_in_workgroup(body), body);
  }
}

TEST_CASE("what is the same only for a primitive, an instance or a view is NonUniform") {
  const auto varies = [](std::string_view stage, std::string_view attribute) {
    return has_non_uniform_fetch(
        fmt::format("#[spirv({})] pub fn main({} #[spirv({})] i: u32, out: &mut u32) {{ *out = "
                    "pick(images, i); }}",
                    stage, kChoosers, attribute));
  };
  for (const char* input : {"flat", "primitive_id", "layer", "view_index", "subgroup_size"}) {
    CHECK_MESSAGE(varies("fragment", input), input);
  }
  CHECK(varies("vertex", "instance_index"));
  CHECK(!varies("vertex", "draw_index"));
}

/// Programs whose every probe both chooses a descriptor by a value and asks the lanes whether they
/// agree on that value.
class ProbedProgram {
 public:
  static constexpr uint32_t kMostProbes = 256;

  explicit ProbedProgram(uint32_t seed) : random_(seed) {}

  std::string text() {
    constexpr std::string_view kLocals =
        "let mut c = 0u32; let mut p = uvec2(1, 2); let mut q = [0u32; 2];";
    const std::string helper = body();
    has_helper_ = true;
    const std::string main = body();
    return fmt::format(
        R"(#[spirv(maximal_reconvergence)]
        fn helper(a: &mut u32, mut b: u32, lane: u32, data: &mut [u32], tables: &RuntimeArray<[u32; {0}]>) -> u32 {{
            {1} {2} b }}
        #[spirv(compute(threads(8)))] #[spirv(maximal_reconvergence)]
        pub fn main(#[spirv(local_invocation_index)] lane: u32,
            #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32],
            #[spirv(storage_buffer, descriptor_set = 0, binding = 1)] tables: &RuntimeArray<[u32; {0}]>) {{
            let a = &mut 0u32; let mut b = 1u32; {1} {3} }})",
        kMostProbes, kLocals, helper, main);
  }

 private:
  static constexpr std::string_view kNames[] = {
      "*a", "b", "c", "p.x", "p.y", "q[0]", "q[c as usize % 2]"};

  uint32_t below(uint32_t count) { return random_() % count; }

  std::string variable() { return std::string(kNames[below(std::size(kNames))]); }

  std::string condition() {
    const std::string left = below(3) == 0 ? "lane + " : "";
    const std::string right = variable();
    return fmt::format("({}{}) % 2 == {}", left, right, below(2));
  }

  std::string probe(std::string_view value) {
    if (probes_ == kMostProbes) return "";
    return fmt::format(
        "atomic_or(&mut data[{0}], tables[{1} as usize % 2][{0}] + !subgroup_all_equal({1}) as "
        "u32);\n",
        probes_++, value);
  }

  /// The variables are the same for all again after each construct, so that one cause hides no
  /// other.
  std::string body() {
    std::string text;
    for (int i = 0; i < 4; ++i) {
      text += construct(0, below(4) != 0);
      for (const std::string_view name : kNames) text += probe(name);
      text += "*a = 0; b = 1; c = 0; p = uvec2(1, 2); q = [0; 2];\n";
    }
    return text;
  }

  std::string block(uint32_t depth) {
    if (depth > 1 && below(5) == 0) return exit();
    std::string statements;
    for (uint32_t left = 1 + below(3); left != 0; --left) statements += statement(depth);
    return statements;
  }

  std::string exit() {
    if (labels_.empty() || below(12) == 0) return has_helper_ ? "return;" : "return c;";
    const auto [label, is_loop] = labels_[below(labels_.size())];
    return fmt::format("{} 'l{};", is_loop && below(2) == 0 ? "continue" : "break", label);
  }

  std::string construct(uint32_t depth, bool is_loop) {
    const uint32_t label = next_label_++;
    labels_.emplace_back(label, is_loop);
    const std::string body = block(depth + 1);
    labels_.pop_back();
    return fmt::format("'l{}: {} {{ {} }}\n", label, is_loop ? "for _ in 0..3" : "", body);
  }

  std::string statement(uint32_t depth) {
    const std::string target = variable();
    const std::string source = variable();
    const std::string test = condition();
    switch (below(depth < 3 ? 11 : 7)) {
      case 0: return fmt::format("{} = {};\n", target, below(4));
      case 1: return fmt::format("{} = {} + 1;\n", target, source);
      case 2: return fmt::format("{} += 1;\n", target);
      case 3: return fmt::format("if {} {{ {} }}\n", test, exit());
      case 4:
        if (has_helper_) return "c = helper(a, b, lane, data, tables);\n";
        [[fallthrough]];
      case 5:
      case 6: return probe(source);
      case 7: return fmt::format("if {} {{ {} }}\n", test, block(depth + 1));
      case 8: {
        const std::string taken = block(depth + 1);
        return fmt::format("if {} {{ {} }} else {{ {} }}\n", test, taken, block(depth + 1));
      }
      default: return construct(depth, below(4) != 0);
    }
  }

  std::mt19937 random_;
  std::vector<std::pair<uint32_t, bool>> labels_;
  uint32_t next_label_ = 0;
  uint32_t probes_ = 0;
  bool has_helper_ = false;
};

TEST_CASE("in random programs, each index on which the simulator's lanes differ is NonUniform") {
  uint32_t differing = 0;
  uint32_t proved = 0;
  for (uint32_t seed = 0; seed < 150; ++seed) {
    const std::string text = ProbedProgram(seed).text();
    CAPTURE(text);
    const Words words = compile_gpu(text, {.validate = false});
    run::Job job = compute_job({Words(ProbedProgram::kMostProbes)});
    job.buffers[{0, 1, 0}] = job.buffers[{0, 1, 1}] = Words(ProbedProgram::kMostProbes);
    const Words differs = run_in_simulator(words, job).buffers.at({});

    const spirv::Module module = read_module(words);
    for (const spirv::Instruction& inst : module.instructions) {
      if (inst.opcode != spv::OpAccessChain || module.name(inst.operand(0)) != "tables") continue;
      const uint32_t probe = module.find(inst.operands.back())->operand(0);
      const bool marked = module.decoration(inst.result, spv::DecorationNonUniform).has_value();
      REQUIRE_MESSAGE((marked || differs[probe] == 0), "probe ", probe);
      differing += differs[probe];
      proved += marked ? 0 : 1;
    }
  }
  CHECK(differing > 100);
  CHECK(proved > 100);
}

/// Whether an index that is no constant goes into the push constants.
bool indexes_push_constants(const Words& words) {
  const spirv::Module module = read_module(words);
  return std::ranges::any_of(module.instructions, [&](const spirv::Instruction& inst) {
    return inst.opcode == spv::OpAccessChain &&
           module.find(inst.type)->operand(0) == spv::StorageClassPushConstant &&
           std::ranges::any_of(inst.operands.subspan(1), [&](uint32_t index) {
             return module.find(index)->opcode != spv::OpConstant;
           });
  });
}

TEST_CASE("an array of push constants is copied if lanes may index it differently") {
  const auto shader = [](std::string_view value) {
    return "struct Push { first: u32, rows: [[u32; 2]; 2], more: [u32; 2] }\n"
           "fn at(row: &[u32; 2], i: u32) -> u32 { row[i as usize] }\n" +
           kernel(fmt::format("let i = lane as usize; data[i] = {};", value),
                  "#[spirv(push_constant)] push: &Push", 2);
  };
  run::Job job = compute_job({Words(2)});
  job.push_constants = {1, 10, 11, 20, 21, 30, 31};
  const std::pair<std::string_view, Words> cases[] = {
      {"push.rows[i][i] + push.more[i]", {40, 52}},
      {"push.rows[push.first as usize][i]", {20, 21}},
      {"push.rows[0][i] + push.rows[1][1 - i]", {31, 31}},
      {"at(&push.more, lane) + at(&push.rows[i], 0)", {40, 51}},
  };
  for (const auto& [value, expected] : cases) {
    for (const CompileOptions& options : {CompileOptions{},
                                          {.optimize = true},
                                          {.target = TargetEnv::Vulkan11, .optimize = true}}) {
      const Words words = compile_gpu(shader(value), options);
      CHECK_MESSAGE(!indexes_push_constants(words), value);
      on_both(words, job, [&expected = expected](const run::Outputs& out) {
        CHECK(out.buffers.at({}) == expected);
      });
    }
  }
  CHECK(indexes_push_constants(compile_gpu(shader("at(&push.more, push.first)"))));
}

/// The broadcasts of either kind whose lane is no constant.
size_t count_dynamic_broadcasts(const Words& words) {
  const spirv::Module module = read_module(words);
  return std::ranges::count_if(module.instructions, [&](const spirv::Instruction& inst) {
    return (inst.opcode == spv::OpGroupNonUniformBroadcast ||
            inst.opcode == spv::OpGroupNonUniformQuadBroadcast) &&
           module.find(inst.operands.back())->opcode != spv::OpConstant;
  });
}

TEST_CASE("a broadcast stays one only if its lane is the same for the subgroup") {
  struct Row {
    std::string_view value;
    size_t broadcasts;
    Words expected;
  };
  const Row rows[] = {
      {"subgroup_broadcast(lane * 10, 7 - lane)", 0, {70, 60, 50, 40, 30, 20, 10, 0}},
      {"subgroup_quad_broadcast(lane * 10, 3 - lane % 4)", 0, {30, 20, 10, 0, 70, 60, 50, 40}},
      {"subgroup_broadcast(lane * 10, subgroup_ballot_find_lsb(subgroup_ballot(lane > 2)))", 1,
       Words(8, 30)},
      {"subgroup_quad_broadcast(lane * 10, data.len() as u32 / 4)",
       1,
       {20, 20, 20, 20, 60, 60, 60, 60}},
  };
  for (const Row& row : rows) {
    CAPTURE(row.value);
    const std::string text = kernel(fmt::format("data[lane as usize] = {};", row.value), "", 8);
    for (const TargetEnv target : {TargetEnv::Vulkan11, TargetEnv::Vulkan12}) {
      const Words words = compile_gpu(text, {.target = target});
      CHECK(count_dynamic_broadcasts(words) ==
            (target == TargetEnv::Vulkan11 ? 0 : row.broadcasts));
      check_buffer(words, Words(8), row.expected);
    }
  }
}

TEST_CASE("a fragment reads any lane of its quad by operations that helpers take part in") {
  const Words words = compile_gpu(R"(
      #[spirv(fragment)] pub fn main(#[spirv(frag_coord)] p: Vec4, out: &mut Vec4) {
          let opposite = 3 - (p.x as u32 + 2 * p.y as u32);
          *out = subgroup_quad_broadcast(p.xy(), opposite).extend(0.0).extend(0.0);
      })");
  CHECK(count_dynamic_broadcasts(words) == 0);
  CHECK(count(words, spv::OpGroupNonUniformShuffle) == 0);
  on_both(words, {.width = 2, .height = 2}, [](const run::Outputs& out) {
    CHECK(out.locations.at(0) ==
          std::vector{texel(1.5, 1.5), texel(0.5, 1.5), texel(1.5, 0.5), texel(0.5, 0.5)});
  });
}

}  // namespace
}  // namespace gpuc::test
