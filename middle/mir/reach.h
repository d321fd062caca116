// Which functions reach an operation of some kind, written in them or through calls, and how.
#pragma once

#include <functional>

#include "frontend/base/diagnostic.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

/// An operation, or a call on the way to one.
struct Site {
  Span span;
  /// The function that was called there. Nothing for a terminator, such as `kill()`.
  FunctionId callee;
  /// The callee is the user's, and the operation is further on.
  bool is_call = false;
  /// The terminator, where there is no callee.
  Intrinsic ending = Intrinsic::kill;

  explicit operator bool() const { return static_cast<bool>(span); }
};

class Reach {
 public:
  using Wanted = std::function<bool(const IntrinsicInfo&)>;
  /// A site that is `ignored` does not count, and nor does what is reached through it.
  Reach(const Module& module, Wanted wanted, std::function<bool(Span)> ignored = {});

  /// The first site in a function, if it has one.
  Site in(FunctionId function) const { return first_[function]; }
  Site at(const Inst& inst) const;
  /// The first site in a block, its terminator included.
  Site in(const Function& function, BlockId block) const;

  /// The name of what is called at a site, and of the operation that it leads to.
  std::string_view name(Site site) const;
  std::string_view operation(Site site) const;
  /// Labels the calls that lead from a site to its operation.
  void show_chain(Site site, Diagnostic& diagnostic) const;

 private:
  const Module& module_;
  Wanted wanted_;
  std::function<bool(Span)> ignored_;
  Store<FunctionId, Site> first_;
};

Reach subgroup_operations(const Module& module);

}  // namespace gpuc::mir
