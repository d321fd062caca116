// The `bool`s in which an invocation remembers a panic. Each is a local of the entry point, and a
// reference parameter of just those functions that use it or pass it on.
#pragma once

#include <array>

#include "frontend/values/context.h"
#include "middle/mir/mir.h"

namespace gpuc::mir {

enum class Flag : uint8_t {
  Alive,   ///< the invocation has not panicked
  Doomed,  ///< one of the workgroup had panicked by the last barrier; the same for all of them
  Lost,    ///< a check on a value that steers a barrier has failed; likewise
  Odd,     ///< which of the two votes in workgroup memory the next barrier uses
};

class Flags {
 public:
  Flags(Module& module, Context& cx);

  PlaceId place(FunctionId function, Flag flag);
  /// Whether any function has asked for the flag.
  bool is_used(Flag flag) const { return is_used_[static_cast<size_t>(flag)]; }
  /// Whether the operand is a load of `Flag::Alive`.
  bool is_alive_test(FunctionId function, Operand operand) const;
  /// Two words of workgroup memory, in which invocations say before a barrier that they panicked.
  GlobalId votes(FunctionId function);

  /// Adds the arguments, the first values, and the votes of each entry point that needs them.
  void connect();

 private:
  static constexpr size_t kCount = 4;
  struct Uses {
    std::array<PlaceId, kCount> places;
    /// In the order in which they were added.
    std::vector<Flag> flags;
    EntryPoint* entry = nullptr;
    bool votes = false;
  };

  Module& module_;
  Context& cx_;
  Store<FunctionId, Uses> uses_;
  std::array<bool, kCount> is_used_ = {};
  GlobalId votes_;
};

}  // namespace gpuc::mir
