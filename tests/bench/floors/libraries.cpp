// gpuc_bench_libraries GPU GLSL: the median seconds in which gpuc's C API compiles and validates
// the first text, and glslang's library compiles the second, once both are warm.
#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>
#include <gpuc.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <vector>

namespace {

bool compile_with_gpuc(const char* text) {
  gpuc_result* result = gpuc_compile("a.gpu", text, std::strlen(text), nullptr);
  const bool is_good = gpuc_result_status(result) == GPUC_OK;
  gpuc_result_free(result);
  return is_good;
}

bool compile_with_glslang(const char* text) {
  const glslang_input_t input = {.language = GLSLANG_SOURCE_GLSL,
                                 .stage = GLSLANG_STAGE_COMPUTE,
                                 .client = GLSLANG_CLIENT_VULKAN,
                                 .client_version = GLSLANG_TARGET_VULKAN_1_2,
                                 .target_language = GLSLANG_TARGET_SPV,
                                 .target_language_version = GLSLANG_TARGET_SPV_1_5,
                                 .code = text,
                                 .default_version = 460,
                                 .default_profile = GLSLANG_NO_PROFILE,
                                 .resource = glslang_default_resource()};
  glslang_shader_t* shader = glslang_shader_create(&input);
  glslang_program_t* program = glslang_program_create();
  bool is_good =
      glslang_shader_preprocess(shader, &input) != 0 && glslang_shader_parse(shader, &input) != 0;
  glslang_program_add_shader(program, shader);
  is_good = is_good && glslang_program_link(
                           program, GLSLANG_MSG_SPV_RULES_BIT | GLSLANG_MSG_VULKAN_RULES_BIT) != 0;
  glslang_spv_options_t options = {.disable_optimizer = true, .validate = false};
  if (is_good) glslang_program_SPIRV_generate_with_options(program, input.stage, &options);
  glslang_program_delete(program);
  glslang_shader_delete(shader);
  return is_good;
}

}  // namespace

int main(int argc, char** argv) {
  using Clock = std::chrono::steady_clock;
  constexpr size_t kRounds = 501;
  if (argc != 3) return 2;
  glslang_initialize_process();
  const std::array compilers = {compile_with_gpuc, compile_with_glslang};
  std::array<std::vector<double>, 2> seconds;
  for (size_t turn = 0; turn < 2 * kRounds; ++turn) {
    const Clock::time_point start = Clock::now();
    if (!compilers[turn % 2](argv[1 + turn % 2])) return 1;
    seconds[turn % 2].push_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
  for (std::vector<double>& each : seconds) {
    std::ranges::sort(each);
    std::fprintf(stderr, "%g ", each[kRounds / 2]);
  }
}
