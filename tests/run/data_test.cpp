// Real data goes in and comes out: NumPy's files, narrow and random values, names, and samplers.
// The headers here are spelled as NumPy spells them.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "driver/command/command.h"
#include "driver/run/results.h"
#include "driver/run/values.h"
#include "tests/support/device/device.h"
#include "tests/support/workspace.h"

namespace gpuc::test {
namespace {

template <class T>
std::string npy(std::string_view type, std::string_view shape, const std::vector<T>& items,
                std::string_view fortran = "False") {
  const std::string header =
      fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}", type, fortran, shape);
  const size_t length = (header.size() + 10) / 64 * 64 + 54;
  return fmt::format("\x93NUMPY\1{0}{1}{0}{2:<{3}}\n{4}", '\0', static_cast<char>(length), header,
                     length - 1, run::bytes_of(items));
}

struct RealData : Workspace {
  RealData() {
    write("k.comp", R"(#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
struct Body { vec3 at; uint id; float mass; };
layout(binding = 0) buffer Floats { float x[]; };
layout(binding = 1) buffer Bytes { uint8_t b[]; } bytes;
layout(binding = 2) buffer Bodies { Body bodies[]; };
layout(binding = 0) buffer Pairs { vec2 pairs[]; };
void main() {
  for (int i = 0; i < x.length(); ++i) x[i] *= 2;
  bytes.b[0] = uint8_t(bytes.b.length());
  bodies[0].id += 1;
  if (pairs.length() == 999) x[0] = 0;
})");
  }

  /// Each buffer that `options` does not name is zeros.
  run::ProcessResult run_with(std::string options) const {
    for (const std::string name : {"x", "bytes", "bodies"}) {
      if (options.find("--buffer " + name) == std::string::npos)
        options += " --buffer " + name + "=zeros:8";
    }
    return gpuc("run k.comp " + options);
  }

  void check_says(const std::string& options, int status, const char* part) const {
    const run::ProcessResult result = run_with(options);
    INFO(options);
    CHECK(result.status == status);
    CHECK((result.errors + result.output).c_str() == doctest::Contains(part));
  }
};

TEST_CASE_FIXTURE(RealData, "a NumPy array comes back with its type and shape") {
  const std::string doubled = npy<float>("'<f4'", "(2, 3)", {2, 4, 6, 8, 10, 12});
  const std::pair<const char*, std::string> arrays[] = {
      {"@", npy<float>("'<f4'", "(2, 3)", {1, 2, 3, 4, 5, 6})},
      {"@", npy<float>("'<f4'", "(2, 3)", {1, 4, 2, 5, 3, 6}, "True")},
      {"@", npy<uint32_t>("'>f4'", "(2, 3)", {0x803f, 0x40, 0x4040, 0x8040, 0xa040, 0xc040})},
      {"f32:@", npy<int64_t>("'<i8'", "(2, 3)", {1, 2, 3, 4, 5, 6})}};
  for (const auto& [prefix, contents] : arrays) {
    write("in.npy", contents);
    CHECK(run_with(fmt::format("--buffer x={}in.npy --dump x=out.npy", prefix)).errors == "");
    CHECK(read("out.npy") == doubled);
  }
}

TEST_CASE_FIXTURE(RealData, "a buffer of structs is a structured array") {
  CHECK(run_with("--dump bodies=1.npy --dump bytes=b.npy --buffer bytes=u8:9,8,7").status == 0);
  const auto bodies = [](uint32_t id) {
    return npy<uint32_t>("[('at', '<f4', (3,)), ('id', '<u4'), ('mass', '<f4'), ('', '|V12')]",
                         "(1,)", {0, 0, 0, id, 0, 0, 0, 0});
  };
  CHECK(read("1.npy") == bodies(1));
  CHECK(read("b.npy") == npy<uint8_t>("'|u1'", "(3,)", {3, 8, 7}));
  CHECK(run_with("--buffer bodies=@1.npy --dump bodies=2.npy").status == 0);
  CHECK(read("2.npy") == bodies(2));
}

TEST_CASE_FIXTURE(RealData, "bad data is named, and an earlier output stays whole") {
  const std::string good = npy<float>("'<f4'", "(2,)", {1, 2});
  const std::pair<std::string, const char*> wrong[] = {
      {npy<double>("'<f8'", "(2,)", {0, 0}), "it has float64 at byte 0, where `x[0]`"},
      {good.substr(0, good.size() - 1), "cut short: its shape (2,) takes 8 bytes, and it has 7"},
      {good + "more", "too long"},
      {good.substr(0, 30), "cut short in its header"},
      {"", "not a NumPy file"},
      {npy<float>("'|O'", "(2,)", {1, 2}), "no type like NumPy's `|O`"},
      {npy<float>("'<f4'", "(2,", {1, 2}), "header of this NumPy file is damaged"},
      {npy<float>("'<f4'", "(4294967296, 4294967296)", {}), "more than 1073741824 bytes"}};
  write("out.npy", "earlier");
  for (const auto& [contents, cause] : wrong) {
    write("in.npy", contents);
    check_says("--buffer x=@in.npy --dump x=out.npy", 1, cause);
    CHECK(read("out.npy") == "earlier");
  }
  write("in.npy", npy<int32_t>("'<i4'", "(2,)", {1, 256}));
  check_says("--buffer bytes=u8:@in.npy", 1, "item 1 is 256, which is not a value of type u8");
  write("six.bin", "\1\2\3\4\5\6");
  check_says("--buffer x=@six.bin", 1, "the 6 bytes end within `x[1]`");
}

TEST_CASE_FIXTURE(RealData, "a file need not be whole words, on any device") {
  write("five.bin", "\1\2\3\4\5");
  for (const std::string& device : {std::string(), "--gpu " + device_choice()}) {
    check_says(device + " --buffer bytes=@five.bin --dump Bytes=out.bin --format text", 0,
               "bytes.b = [5, 2, 3, 4, 5]\n");
    CHECK(read("out.bin") == "\5\2\3\4\5");
  }
}

TEST_CASE("narrow numbers are packed, and must fit") {
  CHECK(run::parse_values("u8:1,255,i16:-2,f16:1,i8:-128").words ==
        Words{0xfffe'ff01, 0x0080'3c00});
  CHECK(run::parse_values("u16:zeros:3").size == 6);
  for (const char* text : {"u8:256", "i8:128", "u16:-1", "f16:65520", "u8:random:4:0..257",
                           "f32:random:4:1..1", "random:4:7", "random:x", "random:999999999"}) {
    INFO(std::string(text));
    CHECK_THROWS_AS(run::parse_values(text), cli::UsageError);
  }
}

TEST_CASE_FIXTURE(RealData,
                  "random values keep to their range, their seed and the shader's types") {
  const Words dice = run::parse_values("i32:random:200:-2..=2").words;
  CHECK(std::set(dice.begin(), dice.end()) == std::set{-2U, -1U, 0U, 1U, 2U});
  CHECK(dice == run::parse_values("i32:random:200:-2..3").words);
  CHECK(dice != run::parse_values("i32:random:200:-2..3:seed=1").words);

  const auto buffers = nlohmann::json::parse(
      run_with("--buffer x=random:99 --buffer bodies=random:8:10..20 --format json")
          .output)["buffers"];
  const std::set<float> floats = buffers[0]["value"];
  CHECK(floats.size() == 99);
  CHECK((*floats.begin() >= -2 && *floats.begin() < -1 && *floats.rbegin() > 1 &&
         *floats.rbegin() < 2));
  for (const char* field : {"id", "mass"}) {
    const double value = buffers[2]["value"][0][field];
    CHECK((value >= 10 && value <= 20));
  }
  check_says("--buffer x=u32:random:4", 2, "`x[0]` at byte 0 is f32");
  check_says("--buffer pairs=zeros:4", 2, "0:0 is given twice");
  check_says("--buffer y=zeros:4", 2, "nor a binding's name; there is `Bodies` at 0:2");
}

TEST_CASE("a long list is abridged on request") {
  const run::DataType words{
      .kind = run::DataType::Kind::Array, .count = 0, .stride = 4, .parts = {{}}};
  const run::Interface entry{
      .stage = run::Stage::Compute,
      .resources = {{.block = {.kind = run::DataType::Kind::Struct, .parts = {words}}}}};
  run::Outputs outputs{.buffers = {{{}, Words(1000, 7)}}};
  outputs.buffers[{}].back() = 9;
  const std::string text = run::results_text(entry, {}, outputs, true);
  CHECK(text.c_str() == doctest::Contains("7, ... 968 more ..., 7"));
  CHECK(text.c_str() == doctest::Contains("7, 9]\n"));
  CHECK(std::ranges::count(run::results_text(entry, {}, outputs), '7') == 999);
}

TEST_CASE_FIXTURE(RealData, "textures take floats, and each sampler has its own state") {
  write("s.frag", R"(#version 450
layout(binding = 0) uniform texture2D picture;
layout(binding = 1) uniform sampler sharp;
layout(binding = 2) uniform sampler edged[2];
layout(binding = 3) uniform sampler2D both;
layout(location = 0) out vec4 o;
void main() {
  o = vec4(textureLod(sampler2D(picture, sharp), vec2(0.625), 0).x,
           textureLod(sampler2D(picture, edged[0]), vec2(1.25), 0).x,
           textureLod(sampler2D(picture, edged[1]), vec2(1.25), 0).x,
           textureLod(both, vec2(1.5), 0).y);
})");
  write("t.npy", npy<float>("'<f4'", "(1, 2)", {-8, 100}));
  for (const std::string& device : {std::string(), "--gpu " + device_choice()}) {
    CHECK(gpuc("run s.frag --size 1x1 --image o.npy --texture picture=t.npy --filter sharp=nearest "
               "--wrap edged[1]=clamp --texture both=2x1:f32:0,2,0,6 " +
               device)
              .errors == "");
    CHECK(read("o.npy") == npy<float>("'<f4'", "(1, 1, 4)", {100, -8, 100, 4}));
  }
  for (const auto& [options, cause] : {std::pair{"--filter picture=nearest", "no sampler at 0:0"},
                                       {"--wrap border", "not one of repeat, mirror, clamp"},
                                       {"--texture both=2x2:f32:1,2,3", "take 1 to 4 numbers"}}) {
    CHECK(gpuc(std::string("run s.frag ") + options).errors.c_str() == doctest::Contains(cause));
  }
}

TEST_CASE_FIXTURE(RealData, "a timed run gives the results of one dispatch") {
  const auto json = nlohmann::json::parse(
      run_with("--time --format json --buffer x=f32:3 --gpu " + device_choice()).output);
  CHECK(json["buffers"][0]["value"][0] == 6);
  CHECK(json["seconds"] > 0);
  check_says("--time --device sim", 2, "--time is for --device vulkan");
}

}  // namespace
}  // namespace gpuc::test
