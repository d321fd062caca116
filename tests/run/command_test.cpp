// `gpuc run` from the command line: what goes in, what comes out, and what it says when it cannot.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>

#include "driver/run/png.h"
#include "driver/run/results.h"
#include "tests/support/device/device.h"
#include "tests/support/workspace.h"

namespace gpuc::test {
namespace {

using doctest::Contains;

constexpr std::string_view kKernel = R"(pub struct Body { place: Vec2, id: i32 }
pub struct Push { x: f32, id: i32 }
#[spirv(compute(threads(2)))]
pub fn main(
    #[spirv(global_invocation_id)] id: UVec3,
    #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32],
    #[spirv(storage_buffer, descriptor_set = 1, binding = 2)] body: &mut Body,
    #[spirv(spec_constant(id = 3, default = 1))] scale: u32,
    #[spirv(push_constant)] push: &Push,
) {
    data[id.x as usize] = 100 / data[id.x as usize] * scale;
    if id.x == 0 { *body = Body { place: vec2(push.x, 0.1), id: push.id }; }
}
)";

constexpr std::string_view kStages = R"(#[spirv(vertex)]
pub fn vs(place: Vec2, #[spirv(vertex_index)] index: u32, #[spirv(position)] clip: &mut Vec4,
          #[spirv(flat)] number: &mut u32) {
    *clip = vec4(place.x, place.y, 0.0, 1.0);
    *number = index + 10;
}
#[spirv(fragment)]
pub fn fs(uv: Vec2, #[spirv(descriptor_set = 0, binding = 0)] picture: &SampledImage<Image2d>,
          colour: &mut Vec4) {
    let texel: Vec4 = picture.sample(uv);
    if texel.w == 0.0 { kill(); }
    *colour = vec4(texel.z, texel.y, texel.x, texel.w);
}
)";

struct Runner : Workspace {
  Runner() {
    test_device();
    write("k.gpu", kKernel);
    write("stages.gpu", kStages);
    const std::vector texels = {texel(1, 0, 0, 1), texel(0, 1, 0, 1), texel(0, 0, 1, 1),
                                texel(1, 1, 1, 0)};
    write("in.png", run::encode_png(2, 2, texels));
  }

  std::vector<run::Texel> texels_of(std::string_view name) const {
    const run::Picture picture = run::read_png(path() / name);
    std::vector<run::Texel> texels(picture.pixels.size());
    for (size_t at = 0; at < texels.size(); ++at) {
      for (size_t c = 0; c < 4; ++c) texels[at][c] = bits(picture.pixels[at][c] / 255.0F);
    }
    return texels;
  }

  /// What a run prints, which must be the same on both devices.
  std::string printed(const std::string& arguments) const {
    const run::ProcessResult simulated = gpuc("run " + arguments);
    const run::ProcessResult driven =
        gpuc(fmt::format("run --gpu {} {}", device_choice(), arguments));
    INFO(arguments, "\n", simulated.errors, driven.errors);
    CHECK(simulated.status == 0);
    CHECK(driven.status == 0);
    const bool is_text = !simulated.output.empty() && arguments.find("raw") == std::string::npos &&
                         arguments.find("--dump") == std::string::npos;
    CHECK(driven.output ==
          (is_text ? "device " + test_device().name() + "\n" : "") + simulated.output);
    return simulated.output;
  }
};

TEST_CASE_FIXTURE(Runner, "buffers come out as text, JSON or raw, typed by the shader") {
  const std::string arguments =
      "k.gpu --groups 2 --buffer 0:0=u32:1,0x2,4,5,zeros:1 --push f32:1.5,i32:-7 --spec scale=2";
  CHECK(printed(arguments) ==
        "buffer 0:0\n  data = [200, 100, 50, 40, 0]\n"
        "buffer 1:2\n  body.place = (1.5, 0.1)\n  body.id = -7\n");
  CHECK(
      gpuc("run --format json " + arguments).output ==
      R"({"entry":"main","stage":"compute","device":"sim","buffers":[)"
      R"({"set":0,"binding":0,"element":0,"name":"data","value":[200,100,50,40,0]},)"
      R"({"set":1,"binding":2,"element":0,"name":"body","value":{"place":[1.5,0.1],"id":-7}}],)"
      R"("outputs":[],"made_up":[{"kind":"buffer","name":"body","set":1,"binding":2,"element":0}],)"
      R"("notes":[]})"
      "\n");
  CHECK(printed("--format raw " + arguments) ==
        run::bytes_of(Words{200, 100, 50, 40, 0, bits(1.5), bits(0.1), -7U}));
}

TEST_CASE_FIXTURE(Runner, "a dump can be the next run's input, and survives a failed run") {
  CHECK(printed("k.gpu --buffer 0:0=u32:5,200 --dump 0:0=out.bin") == "");
  CHECK(read("out.bin") == run::bytes_of(Words{20, 0}));
  CHECK(gpuc("run k.gpu --buffer 0:0=@out.bin --dump 0:0=next.bin").status == 1);
  CHECK(gpuc("run k.gpu --buffer 0:0=u32:0,0 --dump 0:0=out.bin").status == 1);
  CHECK(read("out.bin") == run::bytes_of(Words{20, 0}));
}

TEST_CASE_FIXTURE(Runner, "source, binary and assembly run alike") {
  REQUIRE(gpuc("build k.gpu").status == 0);
  REQUIRE(gpuc("build k.gpu --emit spvasm -o k.spvasm").status == 0);
  for (const std::string file : {"k.gpu -O", "k.spv", "k.spvasm"}) {
    CHECK(printed(file + " --buffer 0:0=u32:5,10 --spec 3=3 --dump 0:0=-") ==
          run::bytes_of(Words{60, 30}));
  }
}

TEST_CASE_FIXTURE(Runner, "GLSL takes macros and include folders") {
  write("lib/base.h", "const uint base = 40;\n");
  write("a.comp",
        "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"base.h\"\n"
        "layout(binding = 0) buffer B { uint answer; };\nvoid main() { answer = base + MORE; }\n");
  CHECK(printed("a.comp -I lib -D MORE=2") == "buffer 0:0\n  answer = 42\n");
}

TEST_CASE_FIXTURE(Runner, "a vertex shader takes a value for each vertex") {
  CHECK(printed("stages.gpu --entry vs --input 0=f32:1,2,3,4") ==
        "vertex 0\n  number = 10\n  position = (1.0, 2.0, 0.0, 1.0)\n"
        "vertex 1\n  number = 11\n  position = (3.0, 4.0, 0.0, 1.0)\n");
}

TEST_CASE_FIXTURE(Runner, "a fragment shader turns one PNG into another") {
  const std::string arguments = "stages.gpu --entry fs --texture 0:0=in.png --filter nearest ";
  for (const std::string& device : {std::string("--device sim"), "--gpu " + device_choice()}) {
    REQUIRE(gpuc("run " + arguments + device + " --size 2x2 --image out.png").status == 0);
    CHECK(texels_of("out.png") ==
          std::vector{texel(0, 0, 1, 1), texel(0, 1, 0, 1), texel(1, 0, 0, 1), texel(0, 0, 0, 0)});
  }
  const std::string outside = arguments + "--size 1x1 --input 0=f32:1.25,0.75 --wrap ";
  CHECK(printed(outside + "repeat") == "pixel (0, 0)\n  colour = (1.0, 0.0, 0.0, 1.0)\n");
  CHECK(printed(outside + "clamp") == "pixel (0, 0)\n  killed\n");
}

TEST_CASE_FIXTURE(Runner, "a storage image is saved as a PNG") {
  write("paint.comp",
        "#version 450\nlayout(local_size_x = 2) in;\nlayout(binding = 0, rgba8) uniform image2D "
        "picture;\n"
        "void main() { imageStore(picture, ivec2(gl_GlobalInvocationID), "
        "vec4(gl_GlobalInvocationID, 1)); }\n");
  printed("paint.comp --groups 1,2 --dump 0:0=out.png");
  CHECK(texels_of("out.png") ==
        std::vector{texel(0, 0, 0, 1), texel(1, 0, 0, 1), texel(0, 1, 0, 1), texel(1, 1, 0, 1)});
}

TEST_CASE_FIXTURE(Runner, "a panic is reported with its message and its values") {
  const std::pair<std::string, std::string> panics[] = {
      {"assert!(i  != 1);", "assertion failed: i != 1"},
      {R"(panic!("{{a\\}} {i:#x} {1} {0:.2} {n}", -1.5f32, "text", n = -7);)",
       "{a\\} 0x0 text -1.50 -7"},
      {R"(assert_eq!((i < 3).then_some([i; 2]), Some([i, i]), "lane {}", i);)",
       "assertion `left == right` failed: lane 3 (left: None, right: Some([3, 3]))"},
      {R"(i.checked_sub(1).ok_or((true, 1u64 << 40)).expect("small");)",
       "small: Err((true, 1099511627776))"},
      {R"(if i == 2 { todo!("{:?}", [i; 70]) })",
       fmt::format("not yet implemented: [{}, ..]", fmt::join(std::vector(64, 2), ", "))},
  };
  for (const auto& [body, message] : panics) {
    write(
        "p.gpu",
        "#[spirv(compute(threads(8)))]\npub fn main(#[spirv(local_invocation_index)] i: u32) {\n" +
            body + "\n}\n");
    const run::ProcessResult result = gpuc("run p.gpu");
    INFO(result.errors);
    CHECK(result.status == 1);
    CHECK(result.errors.find("error[panic]: " + message + "\n --> p.gpu:3:") != std::string::npos);
  }
  write("d.gpu", "#[spirv(compute(threads(1)))] pub fn main() { debug_assert_ne!(1, 1); }");
  CHECK(gpuc("run d.gpu").status == 0);
  CHECK(gpuc("run d.gpu --cfg debug_assertions").status == 1);
}

TEST_CASE_FIXTURE(Runner, "each fault names its line and its invocation") {
  const struct {
    const char* body;
    const char* code;
    const char* invocation;
  } faults[] = {
      {"data[i as usize * 2] = 1;", "index_out_of_range", "(4, 0, 0)"},
      {"let x = 7 % (i ^ 5); if i == 0 { data[1] = x; }", "division_by_zero", "(5, 0, 0)"},
      {"let x = i32::MIN / (i as i32 * 2 - 7); if i == 0 { data[1] = x as u32; }",
       "division_overflow", "(3, 0, 0)"},
      {"data[1] = subgroup_ballot_find_lsb(subgroup_ballot(i > 9));", "undefined_value",
       "(0, 0, 0)"},
      {"if i > 2 { data[1] = subgroup_shuffle(i, 0); }", "inactive_lane", "(3, 0, 0)"},
      {"if data[0] + i == 6 { workgroup_memory_barrier_with_group_sync(); }", "divergent_barrier",
       "(6, 0, 0)"},
      {"shared[i as usize] = i; if i == 2 { data[0] = shared[3]; }", "data_race", "(2, 0, 0)"},
      {"while data[0] + i == 7 { data[1] += 1; }", "step_limit", "(7, 0, 0)"},
  };
  for (const auto& fault : faults) {
    write(
        "f.gpu",
        std::string(
            "#[spirv(compute(threads(8)))]\n"
            "pub fn main(#[spirv(local_invocation_index)] i: u32, #[spirv(workgroup)] shared: &mut "
            "[u32; 8],\n"
            "    #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32]) {\n") +
            fault.body + "\n}\n");
    const run::ProcessResult result = gpuc("run f.gpu --buffer 0:0=zeros:8 --max-steps 1000");
    INFO(result.errors);
    CHECK(result.status == 1);
    const bool is_panic = result.errors.find("nothing more") != std::string::npos;
    CHECK(is_panic == (&fault < faults + 3));
    CHECK(result.output.empty() != is_panic);
    const size_t start = result.errors.find(std::string("error[") + fault.code + "]");
    REQUIRE(start != std::string::npos);
    for (const char* part : {"--> f.gpu:4:", fault.body, fault.invocation}) {
      CHECK(result.errors.find(part, start) != std::string::npos);
    }
    const std::string carets = "  | " + std::string(std::string_view(fault.body).size(), '^');
    CHECK(result.errors.find(carets, start) != std::string::npos);
    CHECK(gpuc(std::string("help ") + fault.code).output.find("simulator") != std::string::npos);
  }
  const std::string json = gpuc("run k.gpu --buffer 0:0=u32:1,0 --format json").errors;
  CHECK(json.starts_with(
      R"({"severity":"error","code":"division_by_zero","message":"division by zero","file":"k.gpu",)"
      R"("line":11,"column":27,)"));
  CHECK(json.ends_with(
      R"("invocation":[1,0,0],"workgroup":[0,0,0],"subgroup":0,"lane":1,"calls":[],"panics":1})"
      "\n"));
}

TEST_CASE_FIXTURE(Runner, "a fault in a module with no lines names its instruction") {
  write("bare.spvasm", R"(OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%type = OpTypeFunction %void
%main = OpFunction %void None %type
%start = OpLabel
OpUnreachable
OpFunctionEnd
)");
  CHECK(
      gpuc("run bare.spvasm").errors ==
      "error[unreachable]: it reached code that the module declares unreachable\n"
      " --> bare.spvasm\n"
      "  = note: at OpUnreachable\n"
      "  = note: in invocation (0, 0, 0), which is lane 0 of subgroup 0 of workgroup (0, 0, 0)\n");
}

TEST_CASE_FIXTURE(Runner, "a fault in a generic function names the instance") {
  write("g.gpu", R"(fn at<const N: usize>(a: [u32; N], i: u32) -> u32 { a[i as usize] }
#[spirv(compute(threads(1)))]
pub fn main(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32]) {
    data[0] = at([1, 2, 3], data[0]) + at([4, 5], data[0]);
})");
  const std::string errors = gpuc("run g.gpu --buffer 0:0=u32:2").errors;
  CHECK(errors.find("note: in `at::<2>`") != std::string::npos);
  CHECK(errors.find("at::<3>") == std::string::npos);
}

TEST_CASE_FIXTURE(Runner, "what is wrong or missing is named") {
  REQUIRE(gpuc("build k.gpu").status == 0);
  write("cut.spv", read("k.spv").substr(0, 101));
  write("cut.png", read("in.png").substr(0, 50));
  write("odd.bin", "12345");
  write("bad.comp", "#version 450\nvoid main() { nothing(); }\n");
  const struct {
    std::string arguments;
    int status;
    const char* message;
    std::string environment = "";
  } failures[] = {
      {"none.gpu", 1, "`none.gpu`"},
      {"odd.bin", 1, "cannot tell the language"},
      {"cut.spv", 1, "cut.spv: "},
      {"bad.comp", 1, "bad.comp:2"},
      {"bad.comp --glslang ./none", 1, "GLSL needs glslang"},
      {"stages.gpu", 1, "--entry: `vs` (vertex), `fs` (fragment)"},
      {"k.gpu", 1, "`data` at 0:0 has no fixed size"},
      {"k.gpu --buffer 0:0=u32:1,1 --buffer 1:2=zeros:1", 1,
       "`body` at 1:2 takes 12 bytes, and is given 4"},
      {"k.gpu --buffer 0:0=1,2", 2, "must begin with u32:"},
      {"k.gpu --buffer 0:0=u32:4294967296", 2, "not a value of type u32"},
      {"k.gpu --buffer 0=u32:1", 2, "not of the form SET:BINDING"},
      {"k.gpu --buffer 0:0=zeros:4000000000", 2, "is more than"},
      {"k.gpu --groups 1,0", 2, "`1,0` is not a size"},
      {"k.gpu --spec 4=1", 2, "no specialisation constant `4`"},
      {"k.gpu --buffer 0:0=u32:1,1 --dump 0:1=x", 2, "no buffer or storage image at 0:1"},
      {"k.gpu --buffer 0:0=u32:1,1 --dump 0:0=k.gpu", 2, "would be overwritten"},
      {"k.gpu --buffer 0:0=u32:1,1 --image x.png", 2, "needs a fragment shader"},
      {"stages.gpu --entry vs --input 0=f32:1,2,3", 2, "takes 2 numbers at a time"},
      {"stages.gpu --entry fs --texture 0:0=cut.png", 1, "cut.png: not a usable PNG"},
      {"stages.gpu --entry fs --texture 0:1=in.png", 2, "no image at 0:1; it has `picture` at 0:0"},
      {"k.gpu --buffer 0:0=random:250000000,random:250000001", 2,
       "`random:250000001` is more than"},
      {"k.gpu --input a=f32:1", 2, "--input: `a` is not the number of a location"},
      {"k.gpu --buffer 0:0=u32:1,1 --gpu 99", 1, "no Vulkan device is `99`"},
      {"k.gpu --buffer 0:0=u32:1,1 --subgroup-size 128 --gpu " + device_choice(), 1,
       "lacks subgroups of 128"},
      {"k.gpu --buffer 0:0=u32:1,1 --device vulkan", 1, "finds no driver",
       "VK_ICD_FILENAMES=none.json VK_DRIVER_FILES=none.json"},
  };
  for (const auto& failure : failures) {
    const run::ProcessResult result = gpuc("run " + failure.arguments, failure.environment);
    INFO(failure.arguments);
    CHECK(result.status == failure.status);
    CHECK(result.errors.c_str() == Contains(failure.message));
  }
}

}  // namespace
}  // namespace gpuc::test
