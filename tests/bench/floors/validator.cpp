// A process that only validates a module, which no compiler that validates can beat.
#include <spirv-tools/libspirv.h>

#include <cstdio>
#include <vector>

int main(int argc, char** argv) {
  std::FILE* file = argc == 2 ? std::fopen(argv[1], "rb") : nullptr;
  if (file == nullptr) return 2;
  constexpr size_t kMostWords = 4096;
  std::vector<uint32_t> words(kMostWords);
  words.resize(std::fread(words.data(), sizeof(uint32_t), words.size(), file));
  std::fclose(file);
  spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_2);
  return spvValidateBinary(context, words.data(), words.size(), nullptr) == SPV_SUCCESS ? 0 : 1;
}
