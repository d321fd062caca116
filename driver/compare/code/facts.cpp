#include "driver/compare/code/facts.h"

#include <algorithm>
#include <cmath>

#include "backend/spirv/interface/data.h"

namespace gpuc::compare {
namespace {

using spirv::Instruction;

Flow flow_as_written(const Side& side) {
  const spirv::Module& module = side.file->as_written().module;
  return {module, entry_point_of(module, side.entry).function};
}

bool is_float_value(const spirv::Module& module, uint32_t id) {
  return run::scalar_of(module, module.def(id).type).number == run::Number::Float;
}

/// `isnan(x)`, `x != x`, `x == INFINITY`, or the same on the bits.
bool is_test_for_nan(const spirv::Module& module, const Instruction& in) {
  if (in.opcode == spv::OpIsNan || in.opcode == spv::OpIsInf) return true;
  const bool is_equality = in.opcode >= spv::OpFOrdEqual && in.opcode <= spv::OpFUnordNotEqual;
  if (!is_equality && in.opcode != spv::OpBitwiseAnd &&
      (in.opcode < spv::OpIEqual || in.opcode > spv::OpFUnordGreaterThanEqual))
    return false;
  const auto source = [&](size_t at) {
    const Instruction& value = module.def(in.operand(at));
    return value.opcode == spv::OpLoad || value.opcode == spv::OpBitcast ? value.operand(0)
                                                                         : value.result;
  };
  const auto is_infinity = [&](size_t at) {
    return (module.constant(source(at)).value_or(0) | 0x80000000) == 0xFF800000;
  };
  return (is_equality && source(0) == source(1)) || is_infinity(0) || is_infinity(1);
}

bool has_test_for_nan(const Side& side, const Flow& flow) {
  // gpuc's casts and `clamp` test the bits too, so its module does not tell what the user wrote.
  if (side.file->is_gpu()) {
    return std::ranges::any_of(side.loaded().shader.sources, [](const auto& source) {
      return std::ranges::any_of(
          std::array{"is_nan(", "is_infinite(", "is_finite(", "is_nan_mask(", "is_finite_mask("},
          [&](const char* test) { return source.second.find(test) != std::string::npos; });
    });
  }
  bool found = false;
  flow.for_each_instruction(
      [&](const Instruction& in) { found |= is_test_for_nan(flow.module, in); });
  return found;
}

bool only_moves(spv::Op op) {
  return op == spv::OpLoad || op == spv::OpVariable || op == spv::OpAccessChain ||
         (op >= spv::OpFunction && op <= spv::OpFunctionCall) || op == spv::OpPhi ||
         op == spv::OpSelect || (op >= spv::OpVectorExtractDynamic && op <= spv::OpCopyObject) ||
         op == spv::OpCopyLogical;
}

bool stores_bits(const Flow& flow, const Instruction& store) {
  bool found = false;
  flow.slice({stored_value(store)}, [&](const Instruction& in) {
    found |= in.opcode == spv::OpBitcast && is_float_value(flow.module, in.result) &&
             !flow.module.constant(in.operand(0));
    return !found && only_moves(in.opcode);
  });
  return found;
}

bool reads_atomics(const Flow& flow) {
  bool found = false;
  flow.for_each_instruction([&](const Instruction& in) {
    for (size_t at = 0; at < in.operands.size(); ++at) {
      const Instruction* operand = in.is_id[at] ? flow.module.find(in.operands[at]) : nullptr;
      found |= operand && is_atomic(operand->opcode);
    }
  });
  return found;
}

bool has_subgroups(const spirv::Module& module) {
  static constexpr auto kCooperativeMatrices = static_cast<spv::Capability>(6022);
  return std::ranges::any_of(module.capabilities, [](spv::Capability each) {
    return (each >= spv::CapabilityGroupNonUniform && each <= spv::CapabilityGroupNonUniformQuad) ||
           each == kCooperativeMatrices || each == spv::CapabilitySubgroupBallotKHR ||
           each == spv::CapabilitySubgroupVoteKHR;
  });
}

bool counts_workgroups(const spirv::Module& module, uint32_t variable) {
  const uint32_t built_in = module.decoration(variable, spv::DecorationBuiltIn).value_or(0);
  return built_in == spv::BuiltInGlobalInvocationId || built_in == spv::BuiltInWorkgroupId ||
         built_in == spv::BuiltInNumWorkgroups;
}

void find_axes(const Flow& flow, std::array<bool, 3>& has_axis) {
  const spirv::Module& module = flow.module;
  const auto mark = [&](std::optional<uint64_t> axis) {
    for (size_t each = 0; each < 3; ++each) has_axis[each] |= !axis || axis == each;
  };
  flow.for_each_instruction([&](const Instruction& in) {
    has_axis[0] |= is_atomic(in.opcode);
    for (size_t at = 0; at < in.operands.size(); ++at) {
      const Instruction* operand = in.is_id[at] ? module.find(in.operands[at]) : nullptr;
      if (!operand) continue;
      if (counts_workgroups(module, operand->result) && in.opcode != spv::OpLoad)
        mark(in.opcode == spv::OpAccessChain ? module.constant(in.operand(1)) : std::nullopt);
      if (operand->opcode == spv::OpLoad && counts_workgroups(module, operand->operand(0)))
        mark(in.opcode == spv::OpCompositeExtract ? std::optional(in.operand(1)) : std::nullopt);
    }
  });
}

/// rust-gpu asks for a length to check each index, and returns in silence where one is too large.
bool is_from_rust_gpu(const spirv::Module& module) {
  constexpr uint32_t kRustGpu = 27;
  return module.words()[2] >> 16 == kRustGpu;
}

template <class T>
void make_set(std::vector<T>& list) {
  std::ranges::sort(list);
  list.erase(std::ranges::unique(list).begin(), list.end());
}

}  // namespace

Facts::Facts(const Pair& pair)
    : flows{Flow(pair.sides[0].module(), pair.sides[0].entry.function),
            Flow(pair.sides[1].module(), pair.sides[1].entry.function)},
      integers{1},
      floats{1} {
  Both<std::set<uint32_t>> singles;
  for (size_t side = 0; side < 2; ++side) {
    const spirv::Module& module = pair.sides[side].module();
    for (const Instruction& in : module.instructions) {
      if (in.opcode != spv::OpConstant && in.opcode != spv::OpSpecConstant) continue;
      const run::Scalar scalar = run::scalar_of(module, in.type);
      const uint64_t bits = module.constant(in.result).value_or(0);
      if (scalar.number != run::Number::Float) {
        integers.push_back(bits);
        continue;
      }
      const double value = run::float_value(scalar, bits);
      if (std::abs(value) < 1e6) floats.push_back(value);
      if (scalar.bytes == 4 && std::abs(value) < 1e38) singles[side].insert(bits & 0x7FFFFFFF);
    }
    tests_for_nan |= has_test_for_nan(pair.sides[side], flows[side]);
    find_axes(flows[side], has_axis);
    uses_subgroups |= has_subgroups(module);
    uses_atomic_results |= reads_atomics(flows[side]);
  }
  make_set(integers);
  make_set(floats);
  for (size_t side = 0; side < 2; ++side) {
    for (const uint32_t bits : singles[side]) {
      if ((bits & 0xFF) == 0 || bits < 0x00800000 || singles[1 - side].contains(bits)) continue;
      rounded_floats[side].insert(rounded_floats[side].end(), {bits, bits | 0x80000000});
    }
    make_set(rounded_floats[side]);
  }

  const Flow written = flow_as_written(pair.sides[pair.original()]);
  written.for_each_instruction([&](const Instruction& in) {
    if (in.opcode != spv::OpArrayLength || is_from_rust_gpu(written.module)) return;
    if (const auto slot = written.slot_of(written.root_of(in.operand(0)))) measured.insert(*slot);
  });
  for (const Instruction* store : flows[pair.original()].stores) {
    if (stores_bits(flows[pair.original()], *store)) stores_of_bits.insert(store->index);
  }
}

}  // namespace gpuc::compare
