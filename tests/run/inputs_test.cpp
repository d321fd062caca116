// `run` and `compare` use the inputs that were meant, or refuse them.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "driver/command/command.h"
#include "driver/run/results.h"
#include "driver/run/values.h"
#include "tests/support/device/device.h"
#include "tests/support/workspace.h"

namespace gpuc::test {
namespace {

struct Given : Workspace {
  Given() {
    std::filesystem::create_directory_symlink(source_dir() / "tests/cases/driver", path() / "in");
    write("two.gpu", R"(pub struct Push { count: u32, gain: f32 }
#[spirv(vertex)]
pub fn vs(place: Vec2, #[spirv(push_constant)] push: &Push, #[spirv(position)] clip: &mut Vec4,
          #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] points: &[Vec3]) {
    *clip = vec4(place.x, push.gain, points.len() as f32, push.count as f32);
}
#[spirv(fragment)]
pub fn fs(#[spirv(flat)] id: u32, colour: &mut u32) { *colour = id; }
)");
  }

  void check_says(const std::string& arguments, int status, const char* part) const {
    const run::ProcessResult result = gpuc(arguments);
    INFO(arguments);
    CHECK(result.status == status);
    CHECK((result.errors + result.output).c_str() == doctest::Contains(part));
  }
};

TEST_CASE("numbers may be spelled as in Rust, with blanks and a last comma") {
  const std::pair<const char*, Words> lists[] = {
      {"u32: 1", {1}},
      {"u32:1,2,", {1, 2}},
      {"i32:-0x10, +7,\t-2147483648, 0xffff_ffff\r\n", {-16U, 7, 1U << 31, -1U}},
      {"u32:1_000,0b101,0o17,0XF", {1000, 5, 15, 15}},
      {"f32: 1_000.5, -1e3, zeros: 1, bits:7", {bits(1000.5F), bits(-1000.0F), 0, 7}},
      {"i64:-1", {-1U, -1U}}};
  for (const auto& [text, words] : lists) CHECK(run::parse_values(text).words == words);
  for (const char* text :
       {"u32:-1", "u32:1,,2", "u32:1 2", "u32:_1", "i32:2147483648", "i32:--1", "i32:0x-1",
        "i32:-0x80000001", "f32:0x10", "f32:1e50", "u32:1.5", "u32:"}) {
    INFO(std::string(text));
    CHECK_THROWS_AS(run::parse_values(text), cli::UsageError);
  }
}

TEST_CASE_FIXTURE(Given, "an input that the shader would not take as it was meant is refused") {
  write("list.txt", "1.0 2.0\n");
  write("wide.txt", std::string("\xFF\xFE"
                                "1\0,\0"
                                "2\0",
                                8));
  write("array.npy", std::string("\x93NUMPY\1\0", 8));
  const struct {
    const char* options;
    int status;
    const char* cause;
  } wrong[] = {{"--buffer 0:7=f32:1", 2, "no buffer at 0:7; it has `bias` at 0:1, `d` at 0:0"},
               {"--buffer 0:1[1]=f32:1", 2, "no buffer at 0:1[1]"},
               {"--buffer 0:0=f32:3,4", 2, "0:0 is given twice"},
               {"--buffer 0:1=u32:2", 2, "`bias` at byte 0 is f32, and byte 0 is given u32:2"},
               {"--buffer 0:1=f64:2", 2, "is given f64:2"},
               {"--push u32:2", 2, "`gain` at byte 0 is f32"},
               {"--push zeros:0", 2, "takes 4 bytes, and is given 0"},
               {"--buffer 0:1=@list.txt", 1, "list.txt: this is text"},
               {"--buffer 0:1=@wide.txt", 1, "wide.txt: this is text"},
               {"--buffer 0:1=@array.npy", 1, "NumPy file is cut short"},
               {"--texture 0:1=zeros:1x1", 2, "`bias` takes --buffer"},
               {"--vertices 2", 2, "not of the vertex stage"},
               {"--max-steps 0", 2, "at least 1"}};
  for (const std::string command : {"run", "explain", "compare in/three_inputs.gpu"}) {
    for (const auto& [options, status, cause] : wrong)
      check_says(command + " in/three_inputs.gpu --buffer 0:0=f32:1,2 " + options, status, cause);
  }
  const std::string vertex = "run two.gpu --entry vs --buffer 0:0=zeros:4 ";
  check_says(vertex + "--push u32:1", 2, "takes 8 bytes, and is given 4");
  check_says(vertex + "--push u32:1,2", 2, "`push.gain` at byte 4 is f32");
  check_says(vertex + "--input 0=f32:1,2,u32:3,4", 2, "is given u32:3");
  check_says(vertex + "--input 0=f32:1,2 --input 0=f32:3,4", 2, "given twice");
  check_says(vertex + "--vertices 0", 2, "--vertices must be at least 1");
  check_says("run two.gpu --entry fs --push u32:1", 2, "has no push constants");
  check_says("run two.gpu --entry fs --input 0=u32:1,2,3", 2, "is flat");
  check_says("run in/three_inputs.gpu --buffer 0:0=f32:1,2 --buffer 0:1=zeros:0 --device vulkan", 2,
             "takes 4 bytes, and is given 0");
}

TEST_CASE_FIXTURE(Given, "bits are taken where they are plainly meant") {
  write("four.txt", "1234");
  const std::string command = "run in/three_inputs.gpu --buffer 0:0=u32:0,0x3f800000 ";
  check_says(command + "--push bits:u32:1073741824 --buffer 0:1=f32:1", 0, "d = [1.0, 3.0]");
  check_says(command + "--buffer 0:1=bits:@four.txt", 0, "d = [1.6688934e-07,");
}

TEST_CASE_FIXTURE(Given, "a number that the shader cannot see gets a note") {
  const std::string command = "run two.gpu --entry vs --buffer 0:0=f32:1,2,3,";
  check_says(command + "4,5,6", 0, "does not see f32:4 at byte 12, which is padding");
  check_says(command + "0,4,5,6", 0, "f32:4 at byte 16, which is in an element that is not whole");
}

TEST_CASE_FIXTURE(Given, "compare gives an input to those entry points that take it") {
  check_says("compare two.gpu two.gpu --runs 2 --buffer 0:0=f32:1,2,3,0 --push u32:1,f32:2", 0,
             "result: no difference");
}

TEST_CASE_FIXTURE(Given, "JSON lists the inputs that were made up") {
  const auto json = [&](const std::string& command) {
    return nlohmann::json::parse(gpuc(command + " --format json").output);
  };
  const auto expected = nlohmann::json::parse(
      R"([{"kind": "buffer", "name": "bias", "set": 0, "binding": 1, "element": 0},
          {"kind": "push_constants", "name": "gain"}])");
  const std::string arguments = " in/three_inputs.gpu --buffer 0:0=f32:1,2";
  CHECK(json("run" + arguments)["made_up"] == expected);
  CHECK(json("compare in/three_inputs.gpu --runs 1" + arguments)["comparisons"][0]["made_up"] ==
        expected);
  CHECK(json("run" + arguments + " --push f32:1 --buffer 0:1=f32:1")["made_up"].empty());
  CHECK(json("run two.gpu --entry fs")["made_up"][0]["location"] == 0);
}

TEST_CASE_FIXTURE(Given, "a texture holds the samples of its PNG") {
  for (const std::string& command : {std::string("run"), "run --gpu " + device_choice()}) {
    const std::string wide = " in/png_16bit.gpu --texture 0:1=in/png_16bit_1000_1100.png --entry ";
    check_says(command + wide + "main", 0, "d = [1000.0, 1100.0]");
    check_says(command + wide + "ids", 0, "d = [1000, 1100]");
    // 128 / 255, whatever the file says of its gamma.
    check_says(
        command + " in/png_fetch.gpu --buffer 0:0=zeros:64 --texture 0:1=in/png_gamma1_grey128.png",
        0, "d[0] = (0.5019608, 0.5019608, 0.5019608, 1.0)");
  }
  const run::Picture interlaced = run::read_png(path() / "in/png_16bit_interlaced_1x4.png");
  CHECK(interlaced.depth == 16);
  for (size_t row = 0; row < 4; ++row) CHECK(interlaced.pixels.at(row)[0] == 0x3333 * row);
}

TEST_CASE_FIXTURE(Given, "an output that was never written is undefined, on any device") {
  write("A.FRAG", R"(#version 450
layout(location = 0) out vec2 part;
layout(location = 1) out float sometimes;
layout(location = 2) out float never;
void main() { part.x = 0.0; if (gl_FragCoord.x > 1.0) sometimes = 2.0; })");
  write("b.Vert.GLSL", "#version 450\nvoid main() { gl_PointSize = 1.0; }");
  for (const std::string& command : {std::string("run "), "run --gpu " + device_choice() + " "}) {
    check_says(
        command + "A.FRAG --size 2x1", 0,
        "pixel (0, 0)\n  part = (0.0, undefined)\n  sometimes = undefined\n  never = undefined\n"
        "pixel (1, 0)\n  part = (0.0, undefined)\n  sometimes = 2.0\n  never = undefined\n");
    check_says(command + "A.FRAG --size 2x1 --format json", 0, R"("values":["undefined",2.0])");
    check_says(command + "A.FRAG --image out.png", 0, "`part` is undefined where");
    check_says(command + "b.Vert.GLSL", 0, "position = (undefined, undefined,");
  }
}

}  // namespace
}  // namespace gpuc::test
