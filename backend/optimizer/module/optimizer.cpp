// The passes of `-O`. None of them moves, copies or joins a subgroup operation: SPIRV-Tools counts
// those as having effects, and only code without effects is hoisted or shared. Left out are the
// passes that reshape loops (unrolling, peeling, unswitching, fusion) or sink code into branches.
// So an unroll control stays on its loop, for the driver. Left out too are two that miscompile:
// the removal of dead insertions drops live ones from arrays of vectors and structs, and the
// rewriting to SSA loses a store that follows an inner loop.
#include "backend/optimizer/module/optimizer.h"

#include <functional>
#include <spirv-tools/optimizer.hpp>
#include <unordered_set>

#include "backend/spirv/tools/words.h"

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

/// Whether the host or the device chooses how many elements some type has.
bool has_open_length(std::span<const uint32_t> words) {
  constexpr uint32_t kCooperativeMatrixType = 4456;
  std::unordered_set<uint32_t> open;
  bool found = false;
  for_each_instruction(words, [&](spv::Op op, std::span<const uint32_t> inst) {
    if (op == spv::OpSpecConstant || op == spv::OpSpecConstantOp) open.insert(inst[2]);
    found |= op == kCooperativeMatrixType || (op == spv::OpTypeArray && open.contains(inst[3]));
  });
  return found;
}

void promote_variables(Optimizer& optimizer, std::span<const uint32_t> words) {
  optimizer.RegisterPass(CreateScalarReplacementPass());
  // An index that becomes a literal must be in range for every length, even where it never runs.
  if (!has_open_length(words)) optimizer.RegisterPass(CreateLocalAccessChainConvertPass());
  optimizer.RegisterPass(CreateLocalSingleBlockLoadStoreElimPass())
      .RegisterPass(CreateLocalSingleStoreElimPass());
}

/// The folder writes `x - x` and `x % 1` as `OpConstantNull`, and then misreads that where it is a
/// component: `uvec2(x - x, 3) | 4` has an `x` of 0. Its rules for nulls are the least used, so
/// none is trusted. Every constant that they saw is still declared until dead code is removed.
bool has_null_number(std::span<const uint32_t> words) {
  std::unordered_set<uint32_t> numbers;
  bool found = false;
  for_each_instruction(words, [&](spv::Op op, std::span<const uint32_t> inst) {
    if (spv::OpTypeBool <= op && op <= spv::OpTypeVector) numbers.insert(inst[1]);
    found |= op == spv::OpConstantNull && numbers.contains(inst[1]);
  });
  return found;
}

/// Most of the folder's rules are written for 32 and 64 bits. It also makes constants of narrow
/// types in a module that may only load and store them.
bool has_narrow_number(std::span<const uint32_t> words) {
  bool found = false;
  for_each_instruction(words, [&](spv::Op op, std::span<const uint32_t> inst) {
    found |= (op == spv::OpTypeInt || op == spv::OpTypeFloat) && inst[2] < 32;
  });
  return found;
}

class Passes {
 public:
  Passes(OptimizerJob& job, spv_target_env env) : job_(job), env_(env) {}

  void run() {
    simplify_after([&](Optimizer& optimizer) {
      if (job_.strip_names) optimizer.RegisterPass(CreateStripDebugInfoPass());
      if (job_.inline_calls) inline_calls(optimizer);
      promote_variables(optimizer, job_.words);
    });
    simplify_after([&](Optimizer& optimizer) {
      remove_dead_code(optimizer);
      // Indices that have become constants free more variables.
      promote_variables(optimizer, job_.words);
      optimizer.RegisterPass(CreateVectorDCEPass()).RegisterPass(CreateIfConversionPass());
    });
    job_.words = after([&](Optimizer& optimizer) {
      remove_dead_code(optimizer);
      if (job_.merge_blocks) optimizer.RegisterPass(CreateBlockMergePass());
      // SPIRV-Tools 2023.1 leaves the continuing block of a loop that it has merged away, and
      // SPV_KHR_maximal_reconvergence forbids its branch.
      optimizer.RegisterPass(CreateCFGCleanupPass()).RegisterPass(CreateCompactIdsPass());
    });
  }

 private:
  using AddPasses = std::function<void(Optimizer&)>;

  /// What some passes make of the job's module. Once one has failed, no more are run.
  std::vector<uint32_t> after(const AddPasses& add_passes) {
    std::vector<uint32_t> result;
    if (!job_.error.empty()) return result;
    Optimizer optimizer(env_);
    std::string complaint = "no reason was given";
    optimizer.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                                     const char* message) { complaint = message; });
    add_passes(optimizer);
    OptimizerOptions options;
    options.set_run_validator(false);
    options.set_preserve_bindings(true);
    options.set_preserve_spec_constants(true);
    if (!optimizer.Run(job_.words.data(), job_.words.size(), &result, options))
      job_.error = complaint;
    return result;
  }

  /// The round is done again without folding if the folder cannot be trusted with the module.
  void simplify_after(const AddPasses& add_earlier) {
    const auto round = [&](bool folds) {
      return after([&](Optimizer& optimizer) {
        add_earlier(optimizer);
        if (folds) optimizer.RegisterPass(CreateCCPPass());
        optimizer.RegisterPass(CreateDeadBranchElimPass())
            .RegisterPass(job_.share_across_blocks ? CreateRedundancyEliminationPass()
                                                   : CreateLocalRedundancyEliminationPass());
        if (folds) optimizer.RegisterPass(CreateSimplificationPass());
      });
    };
    std::vector<uint32_t> folded = round(!has_narrow_number(job_.words));
    job_.words = has_null_number(folded) ? round(false) : std::move(folded);
  }

  OptimizerJob& job_;
  spv_target_env env_;
};

}  // namespace

void gpuc_run_optimizer(OptimizerJob* job) {
  spv_target_env env{};
  if (spvParseTargetEnv(job->target_env, &env)) {
    Passes(*job, env).run();
  } else {
    job->error = "the target is unknown";
  }
}

}  // namespace gpuc::spirv
