// Outputs and workgroup memory start as garbage on a device, so each entry point begins by giving
// them their first values, unless those are sure to be overwritten. The invocations share the work:
//
//     for i in (local_invocation_index..N).step_by(THREADS) { tile[i] = 0; }  barrier();
//
// They share the outputs of a patch and of a mesh in the same way. Those of a mesh exist only once
// `set_mesh_outputs_ext` has counted them, so they are set after that.
#include <algorithm>

#include "frontend/values/formulas.h"
#include "middle/analysis/overwritten.h"
#include "middle/mir/editor.h"
#include "middle/passes/passes.h"

namespace gpuc::mir {
namespace {

class Prologue {
 public:
  Prologue(Module& module, EntryPoint& entry, FunctionId function, Context& cx)
      : module_(module),
        entry_(entry),
        function_(module.functions[function]),
        cx_(cx),
        editor_(function_, cx),
        formulas_(cx.types, cx.constants) {}

  void write(std::span<const GlobalId> globals, std::span<const GlobalId> of_mesh) {
    for (const BlockId block : function_.blocks.ids()) {
      const std::vector<ValueId> insts = editor_.begin(block);
      if (block.index == 0) set_all(globals);
      for (const ValueId value : insts) {
        editor_.keep(value);
        const Inst& inst = function_.insts[value];
        if (inst.op == Op::Intrinsic && inst.intrinsic == Intrinsic::set_mesh_outputs) {
          set_mesh(value, of_mesh);
        }
      }
      editor_.end();
    }
    editor_.finish();
    if (has_loop_) promote_locals(function_, !function_.names.empty(), cx_);
  }

 private:
  /// A step from a variable towards one of its parts: a field, or every element of an array.
  using Path = std::vector<std::optional<uint32_t>>;

  void set_all(std::span<const GlobalId> globals) {
    for (const GlobalId id : globals) {
      const Global global = module_.globals[id];
      editor_.at = global.span;
      if (global.storage == Storage::Workgroup || global.storage == Storage::TaskPayload) {
        Path path;
        clear(id, global.type, path, word(1));
      } else if (entry_.stage == Stage::TessellationControl) {
        set_in_patch(id);
      } else {
        const Operand value = first_value(global, global.type);
        editor_.store(editor_.place_of(module_, id), value);
      }
    }
    wait_for_all();
  }

  /// Ends a piece of shared work, if any was begun.
  void wait_for_all() {
    if (!std::exchange(index_, {}) || threads() == word(1)) return;
    // SPIR-V's numbers for a workgroup, and for acquiring and releasing its memory.
    const Operand workgroup = editor_.number(2);
    const Intrinsic barrier = entry_.stage == Stage::TessellationControl
                                  ? Intrinsic::patch_barrier
                                  : Intrinsic::workgroup_control_barrier;
    editor_.intrinsic(barrier, entry_.function, ty::kUnit,
                      {workgroup, workgroup, editor_.number(0x108)});
    module_.intrinsics.push_back(barrier);
  }

  /// The number of this invocation among those that share the work.
  Operand own_index() {
    if (index_) return index_;
    const BuiltIn which = entry_.stage == Stage::TessellationControl
                              ? BuiltIn::invocation_id
                              : BuiltIn::local_invocation_index;
    return index_ = editor_.cast(editor_.load(built_in(which, ty::kU32)), ty::kU32);
  }

  void set_element(GlobalId id, Operand index) {
    const PlaceId element = editor_.element(editor_.place_of(module_, id), index);
    editor_.store(element, first_value(module_.globals[id], function_.places[element].type));
  }

  /// Each invocation sets its own vertex, and the first sets what the patch has one of.
  void set_in_patch(GlobalId id) {
    const Global global = module_.globals[id];
    if (global.is_arrayed) return set_element(id, own_index());
    const BlockId merge =
        editor_.open_if(editor_.binary(BinaryOp::Eq, own_index(), editor_.number(0)));
    editor_.store(editor_.place_of(module_, id), editor_.zero(global.type));
    editor_.close_if(merge);
  }

  void set_mesh(ValueId counts, std::span<const GlobalId> outputs) {
    editor_.at = function_.insts[counts].span;
    for (const bool of_primitives : {false, true}) {
      const auto is_counted = [&](GlobalId id) {
        return module_.globals[id].per_primitive == of_primitives;
      };
      if (std::ranges::none_of(outputs, is_counted)) continue;
      const Operand count = function_.operands_of(counts)[of_primitives ? 1 : 0];
      const uint32_t most = of_primitives ? entry_.output_primitives : entry_.output_vertices;
      share(count, word(most), [&](Operand index) {
        for (const GlobalId id : outputs) {
          if (is_counted(id)) set_element(id, index);
        }
      });
    }
    wait_for_all();
  }

  /// Has some invocation do the work for each number below `count`, which is at most `most`.
  template <class Work>
  void share(Operand count, ConstId most, Work work) {
    const Operand index = own_index();
    const ConstId all = threads();
    if (count == all) return work(index);
    if (most == word(1) || most == all ||
        formulas_.binary(BinaryOp::Lt, most, all) == Constants::kTrue) {
      const BlockId merge = editor_.open_if(editor_.binary(BinaryOp::Lt, index, count));
      work(index);
      return editor_.close_if(merge);
    }
    has_loop_ = true;
    const Editor::Loop loop = editor_.open_loop(index, count, editor_.value_of(all));
    work(loop.counter);
    editor_.close_loop(loop);
  }

  /// The entry point's own parameter for a built-in if it has one, as Vulkan allows no second.
  /// One that is added has no name, and the reflection leaves it out.
  PlaceId built_in(BuiltIn which, TypeId type) {
    const auto is_it = [&](GlobalId id) { return module_.globals[id].builtin == which; };
    auto found = std::ranges::find_if(entry_.globals, is_it);
    if (found == entry_.globals.end()) {
      const Global global{.name = {}, .span = entry_.span, .type = type, .builtin = which};
      found = entry_.globals.insert(found, module_.globals.add(global));
    }
    return editor_.place_of(module_, *found);
  }

  /// `type` is the global's own, or that of one of its vertices.
  Operand first_value(const Global& global, TypeId type) {
    if (global.builtin == BuiltIn::point_size) return cx_.constants.real(ty::kF32, 1);
    if (global.builtin == BuiltIn::sample_mask) {
      return cx_.constants.repeat(global.type,
                                  cx_.constants.scalar(cx_.types[global.type].element, UINT32_MAX));
    }
    if (global.builtin != BuiltIn::frag_depth) return editor_.zero(type);
    const PlaceId coordinate = built_in(BuiltIn::frag_coord, cx_.types.vector(ty::kF32, 4));
    return editor_.load(editor_.member(coordinate, 2));
  }

  /// Whether the type is stored at once: it has no array to share out, and nothing to leave out.
  bool is_one_piece(TypeId type) const {
    if (cx_.types.kind(type) == TypeKind::Array) return false;
    if (cx_.types.has_role(type, StructRole::Uninit)) return false;
    for (uint32_t i = 0; i < cx_.types.member_count(type); ++i) {
      if (!is_one_piece(cx_.types.member(type, i))) return false;
    }
    return true;
  }

  ConstId word(uint32_t value) { return cx_.constants.scalar(ty::kU32, value); }
  ConstId length_of(TypeId array) {
    return formulas_.constant(ty::kU32, cx_.types.arguments(array)[1]);
  }

  ConstId threads() {
    ConstId all = word(1);
    for (size_t axis = 0; axis < entry_.threads.size(); ++axis) {
      const TypeId open = entry_.open_threads[axis];
      all =
          formulas_.binary(BinaryOp::Mul, all,
                           open ? formulas_.constant(ty::kU32, open) : word(entry_.threads[axis]));
    }
    return all;
  }

  /// Zeroes the `count` parts of a variable that the path leads to. A count may be open.
  void clear(GlobalId global, TypeId type, Path& path, ConstId count) {
    if (is_one_piece(type)) return clear_pieces(global, path, count);
    if (cx_.types.has_role(type, StructRole::Uninit)) return;
    const bool is_array = cx_.types.kind(type) == TypeKind::Array;
    if (is_array) count = formulas_.binary(BinaryOp::Mul, count, length_of(type));
    for (uint32_t i = 0; i < (is_array ? 1 : cx_.types.member_count(type)); ++i) {
      path.push_back(is_array ? std::nullopt : std::optional(i));
      clear(global, cx_.types.member(type, i), path, count);
      path.pop_back();
    }
  }

  void clear_pieces(GlobalId global, const Path& path, ConstId count) {
    if (count == threads()) return clear_piece(global, path, own_index());
    share(editor_.value_of(count), count,
          [&](Operand number) { clear_piece(global, path, number); });
  }

  /// How many parts the rest of a path leads to, from a value of this type.
  ConstId count_parts(TypeId type, std::span<const std::optional<uint32_t>> rest) {
    ConstId count = word(1);
    for (const std::optional<uint32_t> field : rest) {
      if (!field) count = formulas_.binary(BinaryOp::Mul, count, length_of(type));
      type = cx_.types.member(type, field.value_or(0));
    }
    return count;
  }

  /// `number` counts through all the arrays on the path, the last of them fastest.
  void clear_piece(GlobalId global, const Path& path, Operand number) {
    PlaceId place = editor_.place_of(module_, global);
    for (size_t step = 0; step < path.size(); ++step) {
      if (path[step]) {
        place = editor_.member(place, *path[step]);
        continue;
      }
      const ConstId in_each = count_parts(cx_.types[function_.places[place].type].element,
                                          std::span(path).subspan(step + 1));
      if (in_each == word(1)) {
        place = editor_.element(place, std::exchange(number, word(0)));
        continue;
      }
      const Operand count = editor_.value_of(in_each);
      place = editor_.element(place, editor_.binary(BinaryOp::Div, number, count));
      number = editor_.binary(BinaryOp::Rem, number, count);
    }
    editor_.store(place, editor_.zero(function_.places[place].type));
  }

  Module& module_;
  EntryPoint& entry_;
  Function& function_;
  Context& cx_;
  Editor editor_;
  Formulas formulas_;
  Operand index_;
  bool has_loop_ = false;
};

bool needs_first_value(const Global& global, GlobalId id, const EntryPoint& entry,
                       bool zeroes_shared, Overwriting& overwriting) {
  switch (global.storage) {
    case Storage::Output:
      if (is_among(entry.stage, "tm")) return zeroes_shared;
      return !overwriting.covers_output(id);
    case Storage::Workgroup: return zeroes_shared && !overwriting.covers_workgroup_variable(id);
    case Storage::TaskPayload:
      return zeroes_shared && entry.stage == Stage::Task &&
             !overwriting.covers_workgroup_variable(id);
    case Storage::HitAttribute: return entry.stage == Stage::Intersection;
    default:
      return global.storage == Storage::RayPayload || global.storage == Storage::CallableData;
  }
}

bool counts_mesh(const Function& function) {
  return std::ranges::any_of(function.insts, [](const Inst& inst) {
    return inst.op == Op::Intrinsic && inst.intrinsic == Intrinsic::set_mesh_outputs;
  });
}

}  // namespace

void set_first_values(Module& module, bool zeroes_shared_memory, Context& cx) {
  for (EntryPoint& entry : module.entry_points) {
    Overwriting overwriting(module, entry, cx);
    std::vector<GlobalId> needy;
    std::vector<GlobalId> of_mesh;
    for (const GlobalId id : entry.globals) {
      const Global& global = module.globals[id];
      if (!needs_first_value(global, id, entry, zeroes_shared_memory, overwriting)) continue;
      (entry.stage == Stage::Mesh && global.is_arrayed ? of_mesh : needy).push_back(id);
    }
    if (!needy.empty()) Prologue(module, entry, entry.function, cx).write(needy, {});
    if (of_mesh.empty()) continue;
    for (const FunctionId id : functions_of(module, entry)) {
      if (counts_mesh(module.functions[id])) Prologue(module, entry, id, cx).write({}, of_mesh);
    }
  }
}

}  // namespace gpuc::mir
