#include <doctest/doctest.h>
#include <gpuc.h>
#include <malloc.h>

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/paths.h"

namespace {

using Result = std::unique_ptr<gpuc_result, decltype(&gpuc_result_free)>;

Result compile(const std::string& text, const gpuc_options& options = GPUC_OPTIONS_INIT) {
  return {gpuc_compile("dir/a.gpu", text.data(), text.size(), &options), gpuc_result_free};
}

std::vector<uint32_t> words_of(const Result& result) {
  size_t count = 0;
  const uint32_t* words = gpuc_result_words(result.get(), &count);
  return {words, words + count};
}

std::string shader(const std::string& value) {
  return "#[spirv(compute(threads(4)))]\n"
         "pub fn main(#[spirv(storage_buffer, descriptor_set = 0, binding = 3)] out: &mut u32) {\n"
         "    *out = " +
         value + ";\n}\n";
}

bool contains(const char* text, const char* part) {
  return std::string(text).find(part) != std::string::npos;
}

}  // namespace

TEST_CASE("a shader gives words and reflection") {
  gpuc_options options = GPUC_OPTIONS_INIT;
  options.target_env = "vulkan1.1";
  const Result result = compile(shader("1"), options);
  REQUIRE(gpuc_result_status(result.get()) == GPUC_OK);
  CHECK(words_of(result).at(0) == 0x07230203);
  CHECK(words_of(result).at(1) == 0x00010300);
  CHECK(contains(gpuc_result_reflection(result.get()), "\"binding\": 3"));
  CHECK(std::string(gpuc_result_messages(result.get())).empty());
}

TEST_CASE("a rejected shader gives its diagnostics as data and as text") {
  const Result result = compile(shader("1 / 0"));
  CHECK(gpuc_result_status(result.get()) == GPUC_REJECTED);
  CHECK(words_of(result).empty());
  REQUIRE(gpuc_result_diagnostic_count(result.get()) == 1);
  const gpuc_diagnostic& error = *gpuc_result_diagnostic(result.get(), 0);
  CHECK(error.severity == GPUC_ERROR);
  CHECK(std::string(error.code) == "would_panic");
  CHECK(std::string(error.file) == "dir/a.gpu");
  CHECK(error.line == 3);
  CHECK(error.column == 12);
  CHECK(contains(error.json, "\"would_panic\""));
  CHECK(contains(gpuc_result_messages(result.get()), "dir/a.gpu:3:12"));
  CHECK(gpuc_result_diagnostic(result.get(), 1) == nullptr);
}

TEST_CASE("modules come from the callback") {
  const std::string text = "mod util;\n" + shader("util::N");
  CHECK(gpuc_result_status(compile(text).get()) == GPUC_REJECTED);
  std::string module = "pub const N: u32 = 7;";
  gpuc_options options = GPUC_OPTIONS_INIT;
  options.user_data = &module;
  options.read_module = [](void* user_data, const char* path, size_t* size) {
    const auto& own = *static_cast<std::string*>(user_data);
    *size = own.size();
    return std::string(path) == "dir/util.gpu" ? own.data() : nullptr;
  };
  const auto words = words_of(compile(text, options));
  CHECK_FALSE(words.empty());
  CHECK(words == words_of(compile(shader("7"))));
}

TEST_CASE("a crate comes from the callback, or from disk if a flag allows it") {
  const gpuc::test::ScratchDir dir;
  dir.write("app/Cargo.toml", "[package]\nname = 'app'\nedition = '2021'\n[features]\nbig = []\n");
  dir.write("app/src/lib.rs",
            "const K: u32 = 0;\n#[cfg(all(feature = \"big\", fast))]\n" + shader("K + other::N"));
  const std::string other = "other=" + dir.write("other.rs", "pub const N: u32 = 1;");
  const std::string folder = dir.path() / "app";
  const char* const externs[] = {other.c_str(), nullptr};
  const char* const cfgs[] = {"fast", nullptr};
  const char* const defines[] = {"K=6", nullptr};
  gpuc_options options = GPUC_OPTIONS_INIT;
  options.features = "big";
  options.externs = externs;
  options.cfgs = cfgs;
  options.defines = defines;
  const auto build = [&] {
    return Result(gpuc_compile(folder.c_str(), nullptr, 0, &options), gpuc_result_free);
  };
  CHECK(gpuc_result_status(build().get()) == GPUC_BAD_ARGUMENT);
  options.flags = GPUC_READ_FILES;
  CHECK(words_of(build()) == words_of(compile(shader("7"))));
  options.read_module = [](void*, const char* path, size_t* size) {
    constexpr std::string_view kText = "pub const N: u32 = 2;";
    *size = kText.size();
    return std::string_view(path).ends_with("other.rs") ? kText.data() : nullptr;
  };
  CHECK(words_of(build()) == words_of(compile(shader("8"))));
}

TEST_CASE("`allow` lifts lints, and is not read from a caller whose struct ends before it") {
  const std::string text =
      "#[spirv(compute(threads(1)))] pub fn main(#[spirv(push_constant)] n: usize) { let x = n; }";
  gpuc_options options = GPUC_OPTIONS_INIT;
  options.allow = "unspecified_host_layout,unused_variable";
  const Result allowed = compile(text, options);
  CHECK(gpuc_result_status(allowed.get()) == GPUC_OK);
  CHECK(gpuc_result_diagnostic_count(allowed.get()) == 0);

  options.struct_size = offsetof(gpuc_options, allow);
  CHECK(gpuc_result_status(compile(text, options).get()) == GPUC_REJECTED);
  CHECK(gpuc_result_status(compile(shader("1"), options).get()) == GPUC_OK);
}

TEST_CASE("a bad argument is a status with a message") {
  gpuc_options options = GPUC_OPTIONS_INIT;
  SUBCASE("a target") { options.target_env = "vulkan9"; }
  SUBCASE("an unknown code") { options.allow = "unused_variable,nothing"; }
  SUBCASE("an error that stays one") { options.allow = "type_mismatch"; }
  SUBCASE("a flag") { options.flags = 1U << 30; }
  SUBCASE("options that were only zeroed") { options = {}; }
  const Result result = compile(shader("1"), options);
  CHECK(gpuc_result_status(result.get()) == GPUC_BAD_ARGUMENT);
  CHECK(contains(gpuc_result_messages(result.get()), "error: "));
}

TEST_CASE("many threads get what one does") {
  constexpr size_t kThreads = 8;
  const auto work = [](size_t i) {
    gpuc_options options = GPUC_OPTIONS_INIT;
    options.flags = i % 2 == 0 ? GPUC_OPTIMIZE : GPUC_DEBUG_INFO;
    std::vector<std::vector<uint32_t>> modules;
    modules.reserve(10);
    for (size_t round = 0; round < 10; ++round) {
      modules.push_back(
          words_of(compile(shader("out.pow(" + std::to_string(i + round) + ")"), options)));
    }
    return modules;
  };
  std::vector<std::vector<std::vector<uint32_t>>> results(kThreads);
  {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (size_t i = 0; i < kThreads; ++i) threads.emplace_back([&, i] { results[i] = work(i); });
  }
  for (size_t i = 0; i < kThreads; ++i) {
    CHECK_FALSE(results[i][0].empty());
    CHECK(results[i] == work(i));
  }
}

TEST_CASE("memory does not grow over 10,000 compiles") {
  const auto in_use_after = [](int count) {
    for (int i = 0; i < count; ++i)
      compile(shader((i % 2 == 0 ? "missing" : "") + std::to_string(i)));
    return mallinfo2().uordblks + mallinfo2().hblkhd;
  };
  const size_t before = in_use_after(100);
  CHECK(in_use_after(10'000) < before + 50'000);
}
