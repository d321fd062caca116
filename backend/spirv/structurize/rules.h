// The rules of structured control flow, checked so that a broken one can be told in plain words:
// which rule, which blocks, which edge, and how to mend it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/spirv/read/module.h"

namespace gpuc::spirv {

enum class Rule : uint8_t {
  MisplacedMerge,
  BranchToEntry,
  SharedMerge,
  MergeIsContinueTarget,
  MergeBeforeHeader,
  BranchIntoConstruct,
  CycleWithTwoEntries,
  BackEdgeWithoutLoop,
  LoopBackEdge,
  ExitInContinueConstruct,
  MissingMerge,
  BranchOutOfConstructs,
  FallThrough,
  BlockOrder,
  UndeclaredJoin,
  NestingLimit,
};

struct RuleInfo {
  /// "missing_merge". Scripts match on it.
  std::string_view name;
  /// What the rule asks, and why.
  std::string_view statement;
};

const RuleInfo& info(Rule rule);
std::span<const RuleInfo> all_rules();

struct Violation {
  Rule rule;
  FunctionId function;
  /// The block at fault, and the other end of the edge at fault if there is one. That edge is a
  /// branch, or the one that a merge instruction declares.
  BlockId block;
  BlockId target;
  /// The headers and other blocks that the message names.
  std::vector<BlockId> related;
  /// Both are lower case, without a full stop.
  std::string message;
  std::string help;
};

/// No more are reported for one function.
inline constexpr size_t kMostViolations = 20;

/// One fault makes others appear, so each function has only its most basic ones reported.
std::vector<Violation> find_violations(const Module& module);

}  // namespace gpuc::spirv
