#include "driver/run/second_source.h"

namespace gpuc::run {

bool move_second_source(Loaded& loaded) {
  std::vector<uint32_t>& words = loaded.shader.words;
  bool moved = false;
  for (const spirv::Instruction& in : loaded.module.instructions) {
    if (in.opcode != spv::OpDecorate ||
        loaded.module.decoration(in.operand(0), spv::DecorationIndex) != 1U)
      continue;
    if (in.operand(1) == spv::DecorationLocation) words[in.offset + 3] += kSecondSourceLocation;
    if (in.operand(1) == spv::DecorationIndex) words[in.offset + 3] = 0;
    moved = true;
  }
  if (moved) loaded.module = spirv::Module::read(loaded.shader.path, words);
  return moved;
}

}  // namespace gpuc::run
