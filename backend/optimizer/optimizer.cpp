// The passes of `-O`. None of them moves, copies or joins a subgroup operation: SPIRV-Tools counts
// those as having effects, and only code without effects is hoisted or shared. Left out are the
// passes that reshape loops (unrolling, peeling, unswitching, fusion) or sink code into branches.
// So an unroll control stays on its loop, for the driver. Left out too are two that miscompile:
// the removal of dead insertions drops live ones from arrays of vectors and structs, and the
// rewriting to SSA loses a store that follows an inner loop.
#include "backend/optimizer/optimizer.h"

#include <spirv-tools/optimizer.hpp>

namespace gpuc::spirv {
namespace {

using namespace spvtools;

void remove_dead_code(Optimizer& optimizer) {
  optimizer.RegisterPass(CreateAggressiveDCEPass(/*preserve_interface=*/true));
}

// Lanes that return early leave a switch around the callee's body, and meet the others at its merge
// as they did after the call. Our continue constructs hold no call, so no kill can get into one.
void inline_calls(Optimizer& optimizer) {
  optimizer.RegisterPass(CreateDeadBranchElimPass())
      .RegisterPass(CreateMergeReturnPass())
      .RegisterPass(CreateInlineExhaustivePass())
      .RegisterPass(CreateEliminateDeadFunctionsPass());
}

void promote_variables(Optimizer& optimizer) {
  optimizer.RegisterPass(CreateScalarReplacementPass())
      .RegisterPass(CreateLocalAccessChainConvertPass())
      .RegisterPass(CreateLocalSingleBlockLoadStoreElimPass())
      .RegisterPass(CreateLocalSingleStoreElimPass());
}

void simplify(Optimizer& optimizer, const OptimizerJob& job) {
  optimizer.RegisterPass(CreateCCPPass())
      .RegisterPass(CreateDeadBranchElimPass())
      .RegisterPass(job.share_across_blocks ? CreateRedundancyEliminationPass()
                                            : CreateLocalRedundancyEliminationPass())
      .RegisterPass(CreateSimplificationPass());
  remove_dead_code(optimizer);
}

void add_passes(Optimizer& optimizer, const OptimizerJob& job) {
  if (job.strip_names) optimizer.RegisterPass(CreateStripDebugInfoPass());
  if (job.inline_calls) inline_calls(optimizer);
  promote_variables(optimizer);
  simplify(optimizer, job);
  // Indices that have become constants free more variables.
  promote_variables(optimizer);
  optimizer.RegisterPass(CreateVectorDCEPass()).RegisterPass(CreateIfConversionPass());
  simplify(optimizer, job);
  if (job.merge_blocks) optimizer.RegisterPass(CreateBlockMergePass());
  optimizer.RegisterPass(CreateCompactIdsPass());
}

}  // namespace

void gpuc_run_optimizer(OptimizerJob* job) {
  spv_target_env env{};
  if (!spvParseTargetEnv(job->target_env, &env)) {
    job->error = "the target is unknown";
    return;
  }
  Optimizer optimizer(env);
  std::string complaint = "no reason was given";
  optimizer.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                                   const char* message) { complaint = message; });
  add_passes(optimizer, *job);

  OptimizerOptions options;
  options.set_run_validator(false);
  options.set_preserve_bindings(true);
  options.set_preserve_spec_constants(true);
  const std::vector<uint32_t> input = std::move(job->words);
  job->words.clear();
  if (!optimizer.Run(input.data(), input.size(), &job->words, options)) job->error = complaint;
}

}  // namespace gpuc::spirv
