#include "backend/optimizer/optimize.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <spirv/unified1/spirv.hpp>
#include <unordered_map>
#include <utility>

#include "backend/optimizer/module/optimizer.h"
#include "backend/optimizer/non_uniform.h"
#include "backend/spirv/tools/spirv_tools.h"
#include "backend/spirv/tools/words.h"
#include "frontend/base/apart.h"
#include "frontend/base/error.h"
#include "frontend/base/limits.h"
#include "frontend/base/tools.h"

namespace gpuc::spirv {
namespace {

/// To share values between blocks, the optimiser copies a table of them for each block. This bounds
/// a function's blocks times its instructions.
constexpr uint64_t kSharingWork = 50'000'000;

/// What decides which passes a module may have.
class Survey {
 public:
  explicit Survey(std::span<const uint32_t> words) {
    for_each_instruction(words,
                         [&](spv::Op op, std::span<const uint32_t> inst) { note(op, inst); });
  }

  bool can_inline() {
    // The inliner would end the loop's header with the callee's `OpKill` or `OpUnreachable`.
    if (header_calls_ && ends_in_first_block_) return false;
    uint64_t total = 0;
    for (auto& [id, function] : functions_) {
      if (!expand(function, 0)) return false;
      // The inliner expands every function that is called, and only then drops it.
      total += function.size;
      if (total > std::max(limits::kInlinedInstructions, 2 * instructions_)) return false;
    }
    return true;
  }

  /// Once `can_inline` has been asked, it counts the callees too.
  bool can_share_across_blocks() const {
    return std::ranges::all_of(functions_, [](const auto& entry) {
      return entry.second.blocks <= kSharingWork / entry.second.size;
    });
  }

  bool has_calls = false;
  bool has_kill = false;
  bool has_source = false;
  bool has_subgroup_operation = false;

 private:
  struct Call {
    uint32_t callee;
    uint32_t depth;
  };
  struct Function {
    uint64_t size = 0;
    uint64_t blocks = 0;
    uint32_t depth = 0;
    /// Those that the counts above do not yet include.
    std::vector<Call> calls;
  };

  void note(spv::Op op, std::span<const uint32_t> inst) {
    ++instructions_;
    has_source |= op == spv::OpSource;
    const bool is_kill = op == spv::OpKill || op == spv::OpTerminateInvocation ||
                         op == spv::OpIgnoreIntersectionKHR || op == spv::OpTerminateRayKHR ||
                         op == spv::OpEmitMeshTasksEXT;
    has_kill |= is_kill;
    has_subgroup_operation |= op == spv::OpCapability && inst[1] == spv::CapabilityGroupNonUniform;
    if (op == spv::OpFunction) current_ = &functions_[inst[2]];
    if (current_ == nullptr) return;
    ++current_->size;
    if (op == spv::OpLabel) ++current_->blocks;
    block_calls_ = op == spv::OpFunctionCall || (block_calls_ && op != spv::OpLabel);
    header_calls_ |= op == spv::OpLoopMerge && block_calls_;
    ends_in_first_block_ |= current_->blocks == 1 && (is_kill || op == spv::OpUnreachable);
    if (op == spv::OpLabel && !merges_.empty() && merges_.back() == inst[1]) merges_.pop_back();
    if (op == spv::OpSelectionMerge || op == spv::OpLoopMerge) merges_.push_back(inst[1]);
    current_->depth = std::max<uint32_t>(current_->depth, merges_.size());
    if (op == spv::OpFunctionCall) {
      has_calls = true;
      current_->calls.push_back({inst[3], static_cast<uint32_t>(merges_.size())});
    }
  }

  /// Adds the callees to a function's size and depth. False if either gets out of hand.
  bool expand(Function& function, uint32_t callers) {
    if (callers > limits::kInlinedDepth) return false;
    for (const Call call : std::exchange(function.calls, {})) {
      Function& callee = functions_.at(call.callee);
      if (!expand(callee, callers + 1)) return false;
      function.size += callee.size;
      function.blocks += callee.blocks;
      function.depth = std::max(function.depth, call.depth + 1 + callee.depth);
      if (function.depth > limits::kInlinedDepth || function.size > UINT32_MAX) return false;
    }
    return true;
  }

  std::unordered_map<uint32_t, Function> functions_;
  Function* current_ = nullptr;
  std::vector<uint32_t> merges_;
  uint64_t instructions_ = 0;
  /// Whether the current block has a call, and whether any loop's header has.
  bool block_calls_ = false;
  bool header_calls_ = false;
  /// Whether some function is one block that does not return.
  bool ends_in_first_block_ = false;
};

/// The optimiser rewrites float arithmetic as if it were exact (`x * 0.0` to `0.0`, `x / 3.0` to a
/// product) unless the module has this capability, so it is lent for the run.
constexpr uint32_t kStrictFloats[] = {2 << spv::WordCountShift | spv::OpCapability,
                                      spv::CapabilitySignedZeroInfNanPreserve};

auto load_optimizer() try {
  return reinterpret_cast<decltype(&gpuc_run_optimizer)>(
      load_function(find_tool(Tool::Optimizer), "gpuc_run_optimizer"));
} catch (const Failure& failure) {
  throw Failure(fmt::format("it cannot be loaded: {}", failure.what()));
}

OptimizerJob job_for(std::span<const uint32_t> words, const std::string& target) {
  Survey survey(words);
  OptimizerJob job{target.c_str()};
  job.share_across_blocks = survey.can_share_across_blocks();
  job.inline_calls = survey.has_calls && survey.can_inline();
  if (job.inline_calls) job.share_across_blocks = survey.can_share_across_blocks();
  // Merging blocks can join the last block of a loop's exit to the code after the loop, and the
  // last of its body, with any call there, to its continue construct.
  const bool calls_may_kill = survey.has_kill && survey.has_calls && !job.inline_calls;
  job.merge_blocks = !survey.has_subgroup_operation && !calls_may_kill;
  job.strip_names = !survey.has_source;
  job.words = for_any_parser(words);
  job.words.insert(job.words.begin() + kHeaderWords, std::begin(kStrictFloats),
                   std::end(kStrictFloats));
  return job;
}

/// Puts back what the optimiser was not shown, or has lost.
void mend_output(std::vector<uint32_t>& words) {
  const auto lent = std::ranges::search(words, kStrictFloats);
  words.erase(lent.begin(), lent.end());
  restore_maximal_modes(words);
  restore_non_uniform(words);
}

}  // namespace

Optimized optimize(std::span<const uint32_t> words, TargetEnv env) try {
  static const auto run = load_optimizer();
  const std::string target(name_of(nearest_known(env)));
  OptimizerJob job = job_for(words, target);
  const Apart child = run_apart([&](const Say& say) {
    run(&job);
    mend_output(job.words);
    say(job.error);
    say({reinterpret_cast<const char*>(job.words.data()), job.words.size() * sizeof(uint32_t)});
  });
  if (!child.is_finished) return {{}, "it crashed"};
  if (!child.said[0].empty()) return {{}, child.said[0]};
  std::vector<uint32_t> result(child.said[1].size() / sizeof(uint32_t));
  std::memcpy(result.data(), child.said[1].data(), child.said[1].size());
  return {std::move(result)};
} catch (const Failure& failure) {
  return {{}, failure.what()};
}

}  // namespace gpuc::spirv
