#include "backend/device/sim/faults.h"

#include <fmt/format.h>

namespace gpuc::sim {
namespace {

struct Reason {
  FaultCode code;
  std::string_view text;
};

Reason why_undefined(spv::Op opcode) {
  using enum gpuc::Code;
  switch (opcode) {
    case spv::OpSMod:
    case spv::OpSRem:
      return {undefined_value, "a remainder with a negative operand is undefined in Vulkan"};
    case spv::OpShiftLeftLogical:
    case spv::OpShiftRightLogical:
    case spv::OpShiftRightArithmetic:
      return {undefined_value, "a shift by the width or more is undefined"};
    case spv::OpConvertFToS:
    case spv::OpConvertFToU:
      return {undefined_value, "converting a float that the integer cannot hold is undefined"};
    case spv::OpBitFieldInsert:
    case spv::OpBitFieldSExtract:
    case spv::OpBitFieldUExtract:
      return {undefined_value, "a bit field that ends past the width is undefined"};
    case spv::OpGroupNonUniformBallotFindLSB:
    case spv::OpGroupNonUniformBallotFindMSB:
      return {undefined_value, "an empty ballot has no lowest or highest bit"};
    case spv::OpGroupNonUniformBallotBitExtract:
      return {undefined_value, "the ballot has no bit for a lane past the subgroup's size"};
    case spv::OpLoad:
    case spv::OpCopyMemory:
      return {undefined_value, "this reads an output that has not been written"};
    case spv::OpImageSparseFetch:
    case spv::OpImageSparseRead:
    case spv::OpImageFetch:
    case spv::OpImageRead: return {index_out_of_range, "this reads a texel outside the image"};
    case spv::OpImageQuerySizeLod: return {index_out_of_range, "the image has no such level"};
    case spv::OpSubgroupReadInvocationKHR:
    case spv::OpGroupNonUniformBroadcast:
      return {inactive_lane, "this broadcast does not name one active lane"};
    case spv::OpGroupNonUniformShuffle:
    case spv::OpGroupNonUniformShuffleXor:
    case spv::OpGroupNonUniformShuffleUp:
    case spv::OpGroupNonUniformShuffleDown:
    case spv::OpGroupNonUniformRotateKHR:
    case spv::OpGroupNonUniformQuadBroadcast:
    case spv::OpGroupNonUniformQuadSwap:
      return {inactive_lane, "this shuffle reads from an inactive lane"};
    default: break;
  }
  const bool differentiates =
      (opcode >= spv::OpDPdx && opcode <= spv::OpFwidthCoarse) ||
      (opcode >= spv::OpImageSampleImplicitLod && opcode <= spv::OpImageQueryLod) ||
      opcode == spv::OpImageSparseSampleImplicitLod ||
      opcode == spv::OpImageSparseSampleDrefImplicitLod;
  if (differentiates) return {inactive_lane, "this derivative needs an inactive lane of its quad"};
  return {undefined_value, "this gives an undefined value"};
}

}  // namespace

Fault undefined_use(const spirv::Module& module, spirv::InstructionId cause,
                    spirv::InstructionId use, std::string_view how, const Invocation& invocation) {
  const spirv::Instruction& origin = module.instructions[cause.index];
  // A declaration seldom has a line, and the mistake is not there.
  if (origin.opcode == spv::OpVariable || origin.opcode == spv::OpUndef) {
    const std::string_view name = module.name(origin.result);
    const std::string what = name.empty() ? "a variable" : fmt::format("`{}`", name);
    return {FaultCode::undefined_value,
            fmt::format("{} is read before it is set, and the value {}", what, how), use,
            invocation};
  }
  const Reason reason = why_undefined(origin.opcode);
  return {reason.code, fmt::format("{}, and the result {}", reason.text, how),
          cause,       invocation,
          use,         fmt::format("the result {} here", how)};
}

std::string describe(const Invocation& invocation) {
  const auto [x, y, z] = invocation.id;
  if (invocation.model == spv::ExecutionModelVertex) return fmt::format("vertex {}", x);
  if (invocation.model == spv::ExecutionModelFragment) return fmt::format("pixel ({}, {})", x, y);
  return fmt::format("invocation ({}, {}, {})", x, y, z);
}

std::string describe_place(const spirv::Module& module, spirv::InstructionId instruction) {
  const spirv::Instruction& in = module.instructions[instruction.index];
  if (in.line) return fmt::format("{}:{}", module.string(in.line.file), in.line.line);
  const std::string name = spirv::opcode_name(in.opcode);
  if (in.result != 0) return fmt::format("{} %{}", name, in.result);
  return fmt::format("{} at word {}", name, in.offset);
}

std::string describe(const spirv::Module& module, const Fault& fault) {
  std::string text = fmt::format("{}: {}: {}", describe_place(module, fault.instruction),
                                 describe(fault.invocation), fault.message);
  if (fault.related) {
    text += fmt::format("\n{}: {}", describe_place(module, fault.related), fault.related_message);
  }
  return text;
}

}  // namespace gpuc::sim
