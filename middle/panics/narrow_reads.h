// A read that may be skipped gives its value through a phi, and a device that can only load and
// store narrow numbers has no phi of them. So the checks alone would make `halves[i] as f32` need
// `shaderFloat16`. The two uses that such a device allows get their value another way, and the
// narrow phi is then dead code:
//
//     a cast    takes it from a second phi, of the number at 32 bits
//     a store   reads it again behind its own mask, if nothing can have changed it since
#pragma once

#include <map>

#include "middle/passes/widen_vectors.h"

namespace gpuc::mir {

class NarrowReads {
 public:
  NarrowReads(Function& function, Types& types) : function_(function), types_(types) {}

  /// The type at 32 bits of what the instruction reads, if that is narrow numbers.
  TypeId wide_type(const Inst& inst) const {
    const bool is_narrow = inst.op == Op::Load && Types::is_narrow(types_.scalar_of(inst.type));
    return is_narrow ? at_32_bits(inst.type, types_) : TypeId();
  }

  void add(ValueId phi, ValueId load, ValueId wide_phi) {
    wide_[phi] = wide_phi;
    unchanged_[phi] = load;
  }
  /// Memory may have changed.
  void forget_loads() { unchanged_.clear(); }

  void redirect_cast(ValueId value) {
    if (function_.insts[value].op != Op::Cast) return;
    Operand& source = function_.operand_lists[function_.insts[value].operands][0];
    if (const auto found = wide_.find(source.value()); found != wide_.end()) source = found->second;
  }

  /// Gives the new load that must stand before the store, if it has one.
  ValueId redirect_store(ValueId value) {
    if (function_.insts[value].op != Op::Store) return {};
    const auto found = unchanged_.find(function_.operands_of(value)[1].value());
    if (found == unchanged_.end()) return {};
    const Inst load = function_.insts[found->second];
    const ValueId again =
        function_.add(Op::Load, load.type, load.span, {function_.operand_lists[load.operands][0]});
    function_.operand_lists[function_.insts[value].operands][1] = again;
    return again;
  }

 private:
  Function& function_;
  Types& types_;
  /// Both are by the narrow phi.
  std::map<ValueId, ValueId> wide_;
  std::map<ValueId, ValueId> unchanged_;
};

}  // namespace gpuc::mir
