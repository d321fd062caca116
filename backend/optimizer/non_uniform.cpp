#include "backend/optimizer/non_uniform.h"

#include <algorithm>
#include <unordered_set>

#include "backend/spirv/tools/words.h"

namespace gpuc::spirv {
namespace {

/// The operands whose descriptor the result of an instruction can name too.
std::span<const uint32_t> descriptor_sources(spv::Op op, std::span<const uint32_t> inst) {
  switch (op) {
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain:
    case spv::OpImageTexelPointer:
    case spv::OpCopyObject:
    case spv::OpImage:
    case spv::OpLoad: return inst.subspan(3, 1);
    case spv::OpSampledImage: return inst.subspan(3, 2);
    default: return {};
  }
}

}  // namespace

// A value is defined before any of these instructions uses it, so one walk is enough.
void restore_non_uniform(std::vector<uint32_t>& words) {
  std::unordered_set<uint32_t> decorated;
  std::unordered_set<uint32_t> naming_types;
  std::vector<uint32_t> added;
  size_t last_decoration = 0;
  for_each_instruction(words, [&](spv::Op op, std::span<const uint32_t> inst) {
    if (op == spv::OpDecorate && inst[2] == spv::DecorationNonUniform) {
      decorated.insert(inst[1]);
      last_decoration = inst.data() - words.data();
    } else if (op == spv::OpTypePointer || op == spv::OpTypeImage || op == spv::OpTypeSampler ||
               op == spv::OpTypeSampledImage || op == spv::OpTypeAccelerationStructureKHR) {
      naming_types.insert(inst[1]);
    }
    const bool varies = std::ranges::any_of(descriptor_sources(op, inst),
                                            [&](uint32_t id) { return decorated.contains(id); });
    if (varies && naming_types.contains(inst[1]) && decorated.insert(inst[2]).second) {
      added.insert(added.end(), {3 << spv::WordCountShift | spv::OpDecorate, inst[2],
                                 spv::DecorationNonUniform});
    }
  });
  words.insert(words.begin() + last_decoration, added.begin(), added.end());
}

}  // namespace gpuc::spirv
