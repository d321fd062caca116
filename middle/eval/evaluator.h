// Gives constants their values, by running their THIR.
#pragma once

#include "middle/instantiate/instances.h"

namespace gpuc::thir {

class ConstantEvaluator final : public sema::Evaluator {
 public:
  ConstantEvaluator(sema::Checker& checker, const TypedProgram& typed);

  ConstId evaluate(const Body& body, std::span<const TypeId> arguments) override;

 private:
  Context& cx_;
  /// These are not the module's: they are made before the attributes of loops have been read.
  Instances instances_;
  /// All of a shader's constants share these.
  int64_t steps_left_;
};

}  // namespace gpuc::thir
