// One SPIR-V function as it is being written, and the values that its instructions pass around.
#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <vector>

#include "backend/emit/emitter.h"

namespace gpuc::backend {

/// A constant has no id until an instruction uses it, so that one which is folded into another, or
/// only looked at, is never declared.
struct Value {
  TypeId type;
  SpvId id = 0;
  ConstId constant;
  /// What a `u32` is known not to exceed, which can spare a shift its mask.
  uint32_t at_most = UINT32_MAX;
};
using Values = std::span<const Value>;

/// What a driver may do to float arithmetic.
enum class FloatRules : uint8_t {
  Fast,     ///< whatever Vulkan allows
  Ordered,  ///< nothing but fuse a product into a sum
  Precise,  ///< not even that
};

/// Bodies may be open at once: each joins the module when it is finished.
class Body {
 public:
  /// Starts the function and its first block, whose label is `entry`.
  Body(Emitter& emitter, SpvId function, SpvId result_type, Words parameter_types, SpvId entry,
       spv::FunctionControlMask control = spv::FunctionControlMaskNone);
  void finish();

  SpvId parameter(uint32_t index) const { return first_parameter_ + index; }
  /// A new variable of the function.
  SpvId variable(SpvId type);

  SpvId id(const Value& value) {
    return value.id != 0 ? value.id : declarations.constant(value.constant);
  }
  Value constant(ConstId id) const { return {cx.constants[id].type, 0, id}; }
  /// A scalar, or a vector that has it throughout.
  Value filled(TypeId type, ConstId scalar) const;
  Value integer(TypeId type, uint64_t bits) const;
  Value real(TypeId type, double value) const;

  /// An instruction that has a result.
  SpvId raw(spv::Op op, SpvId type, WordList head, Words tail = {});
  Value op(spv::Op op, TypeId type, Values operands);
  Value op(spv::Op which, TypeId type, std::initializer_list<Value> operands) {
    return op(which, type, Values(operands.begin(), operands.size()));
  }
  Value glsl(uint32_t instruction, TypeId type, Values operands);
  Value glsl(uint32_t instruction, TypeId type, std::initializer_list<Value> operands) {
    return glsl(instruction, type, Values(operands.begin(), operands.size()));
  }
  /// The ids of the values. Good until the next call of this, `op` or `glsl`.
  Words ids(Values values);

  /// The number of components of a vector, and 1 for a scalar.
  uint32_t width(TypeId type) const;
  /// The vector of `scalar` that is as wide as `like`, or `scalar` itself.
  TypeId shaped_like(TypeId like, TypeId scalar) const;

  Emitter& emitter;
  Context& cx;
  Declarations& declarations;
  Section code;
  /// The operands of the `OpEmitMeshTasksEXT` that will end the current block.
  std::vector<SpvId> mesh_tasks;
  /// The rules for the instructions that are added next.
  FloatRules floats = FloatRules::Ordered;
  /// The next instructions may compute their `f32` results with less precision.
  bool is_relaxed = false;
  /// Gives the result relaxed precision, if it is to have it.
  Value relax(Value result);

 private:
  Value keep_order(Value result);

  Section head_;
  SpvId first_parameter_;
  uint32_t variable_count_ = 0;
  std::vector<SpvId> scratch_;
};

/// Calls the helper for these types, which `write` fills and returns from if it is new.
SpvId call_helper(Body& caller, Helper kind, SpvId result_type, WordList parameter_types,
                  WordList arguments, const std::function<void(Body&)>& write);

}  // namespace gpuc::backend
