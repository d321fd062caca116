#include "middle/eval/evaluator.h"

#include "frontend/base/limits.h"
#include "middle/eval/machine.h"
#include "middle/eval/open_machine.h"

namespace gpuc::thir {
namespace {

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
// A fuzzer would otherwise spend its time on constants that never end.
constexpr int64_t kStepsAllowed = limits::kConstantSteps / 5000;
#else
constexpr int64_t kStepsAllowed = limits::kConstantSteps;
#endif

}  // namespace

ConstantEvaluator::ConstantEvaluator(sema::Checker& checker, const TypedProgram& typed)
    : cx_(checker.cx), instances_(checker, typed), steps_left_(kStepsAllowed) {}

ConstId ConstantEvaluator::evaluate(const Body& body, std::span<const TypeId> arguments) {
  // With no steps left, an earlier constant has been reported for using them up.
  if (steps_left_ < 0 && cx_.diagnostics.is_past_limit()) return {};
  const Function constant = instances_.of_constant(body, arguments);
  if (!constant.body) return {};
  Machine machine(instances_, steps_left_, cx_);
  const ConstId value = machine.run(constant);
  return machine.met_formula() ? OpenMachine(instances_, steps_left_, constant, cx_).run() : value;
}

}  // namespace gpuc::thir
