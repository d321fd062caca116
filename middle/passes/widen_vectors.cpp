// A device that can only load and store narrow numbers cannot take a vector of them apart. So where
// a component is only wanted for a cast, the whole vector is widened first:
//
//     v.x as f32    becomes    (v as UVec4).x as f32
#include "middle/passes/widen_vectors.h"

#include <algorithm>

#include "middle/mir/editor.h"

namespace gpuc::mir {
namespace {

class VectorWidener {
 public:
  VectorWidener(Function& function, Context& cx) : function_(function), cx_(cx) {}

  void run() {
    if (std::ranges::none_of(function_.insts, [&](const Inst& inst) { return casts_part(inst); }))
      return;
    Editor editor(function_, cx_);
    for (const BlockId block : function_.blocks.ids()) {
      for (const ValueId value : editor.begin(block)) {
        if (const Inst inst = function_.insts[value]; casts_part(inst)) {
          editor.at = inst.span;
          const Operand wide = widened(source_of(inst), editor);
          function_.operand_lists[inst.operands][0] = wide;
        }
        editor.keep(value);
      }
      editor.end();
    }
    editor.finish();
  }

 private:
  Operand source_of(const Inst& inst) const { return function_.operand_lists[inst.operands][0]; }
  TypeId type_of(Operand operand) const { return function_.type_of(operand, cx_.constants); }

  /// Whether it is one or some of the components of a narrow vector.
  bool is_part(Operand operand) const {
    if (!operand.value()) return false;
    const Inst& inst = function_.insts[operand.value()];
    return (inst.op == Op::Extract || inst.op == Op::Swizzle) &&
           Types::is_narrow(cx_.types.scalar_of(inst.type)) &&
           cx_.types.kind(type_of(source_of(inst))) == TypeKind::Vector;
  }
  bool casts_part(const Inst& inst) const {
    return inst.op == Op::Cast && is_part(source_of(inst));
  }

  Operand widened(Operand operand, Editor& editor) {
    const TypeId wide = at_32_bits(type_of(operand), cx_.types);
    if (!is_part(operand)) return editor.cast(operand, wide);
    const Inst part = function_.insts[operand.value()];
    return editor.add(part.op, wide, {widened(source_of(part), editor)}, part.detail);
  }

  Function& function_;
  Context& cx_;
};

}  // namespace

TypeId at_32_bits(TypeId narrow, Types& types) {
  const TypeId wide = Types::widened(types.scalar_of(narrow));
  return types.kind(narrow) == TypeKind::Vector ? types.vector(wide, types[narrow].count) : wide;
}

void widen_vectors(Function& function, Context& cx) { VectorWidener(function, cx).run(); }

}  // namespace gpuc::mir
