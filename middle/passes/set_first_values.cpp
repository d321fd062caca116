// Outputs and workgroup memory start as garbage on a device, so each entry point begins by giving
// them their first values, unless those are sure to be overwritten. The invocations share the work:
//
//     for i in (local_invocation_index..N).step_by(THREADS) { tile[i] = 0; }  barrier();
#include <algorithm>

#include "middle/analysis/invocation.h"
#include "middle/analysis/overwritten.h"
#include "middle/mir/editor.h"
#include "middle/passes/passes.h"

namespace gpuc::mir {
namespace {

class Prologue {
 public:
  Prologue(Module& module, EntryPoint& entry, Context& cx)
      : module_(module),
        entry_(entry),
        function_(module.functions[entry.function]),
        cx_(cx),
        editor_(function_, cx) {}

  void write(std::span<const GlobalId> globals) {
    for (const BlockId block : function_.blocks.ids()) {
      const std::vector<ValueId> insts = editor_.begin(block);
      if (block.index == 0) set_all(globals);
      for (const ValueId value : insts) editor_.keep(value);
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
      if (global.storage == Storage::Output) {
        const Operand value = first_output(global);
        editor_.store(editor_.place_of(module_, id), value);
      } else {
        Path path;
        clear(id, global.type, path, 1);
      }
    }
    if (!index_ || invocation_count(entry_) == 1) return;
    // SPIR-V's numbers for a workgroup, and for acquiring and releasing its memory.
    const Operand workgroup = editor_.number(2);
    editor_.intrinsic(Intrinsic::workgroup_control_barrier, entry_.function, ty::kUnit,
                      {workgroup, workgroup, editor_.number(0x108)});
    module_.intrinsics.push_back(Intrinsic::workgroup_control_barrier);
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

  Operand first_output(const Global& global) {
    if (global.builtin == BuiltIn::point_size) return cx_.constants.real(ty::kF32, 1);
    if (global.builtin == BuiltIn::sample_mask) {
      return cx_.constants.repeat(global.type,
                                  cx_.constants.scalar(cx_.types[global.type].element, UINT32_MAX));
    }
    if (global.builtin != BuiltIn::frag_depth) return editor_.zero(global.type);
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

  /// Zeroes the `count` parts of a variable that the path leads to.
  void clear(GlobalId global, TypeId type, Path& path, uint64_t count) {
    if (is_one_piece(type)) return clear_pieces(global, path, std::min<uint64_t>(count, INT32_MAX));
    const Type shape = cx_.types[type];
    if (cx_.types.has_role(type, StructRole::Uninit)) return;
    const bool is_array = shape.kind == TypeKind::Array;
    for (uint32_t i = 0; i < (is_array ? 1 : cx_.types.member_count(type)); ++i) {
      path.push_back(is_array ? std::nullopt : std::optional(i));
      clear(global, cx_.types.member(type, i), path, is_array ? count * shape.count : count);
      path.pop_back();
    }
  }

  void clear_pieces(GlobalId global, const Path& path, uint32_t count) {
    if (!index_) {
      const PlaceId index = built_in(BuiltIn::local_invocation_index, ty::kU32);
      index_ = editor_.cast(editor_.load(index), ty::kU32);
    }
    const uint32_t threads = invocation_count(entry_);
    if (count == threads) return clear_piece(global, path, index_, count);
    if (count < threads) {
      const BlockId merge =
          editor_.open_if(editor_.binary(BinaryOp::Lt, index_, editor_.number(count)));
      clear_piece(global, path, index_, count);
      return editor_.close_if(merge);
    }
    has_loop_ = true;
    const Editor::Loop loop =
        editor_.open_loop(index_, editor_.number(count), editor_.number(threads));
    clear_piece(global, path, loop.counter, count);
    editor_.close_loop(loop);
  }

  /// `number` counts through all the arrays on the path, the last of them fastest.
  void clear_piece(GlobalId global, const Path& path, Operand number, uint32_t count) {
    PlaceId place = editor_.place_of(module_, global);
    for (const std::optional<uint32_t> field : path) {
      if (field) {
        place = editor_.member(place, *field);
        continue;
      }
      count /= std::max(cx_.types[function_.places[place].type].count, 1U);
      const bool is_last = count <= 1;
      place = editor_.element(
          place, is_last ? number : editor_.binary(BinaryOp::Div, number, editor_.number(count)));
      number = is_last ? editor_.number(0)
                       : editor_.binary(BinaryOp::Rem, number, editor_.number(count));
    }
    editor_.store(place, editor_.zero(function_.places[place].type));
  }

  Module& module_;
  EntryPoint& entry_;
  Function& function_;
  Context& cx_;
  Editor editor_;
  Operand index_;
  bool has_loop_ = false;
};

}  // namespace

void set_first_values(Module& module, bool zeroes_workgroup_memory, Context& cx) {
  for (EntryPoint& entry : module.entry_points) {
    Overwriting overwriting(module, entry, cx);
    std::vector<GlobalId> needy;
    for (const GlobalId id : entry.globals) {
      const Storage storage = module.globals[id].storage;
      if (storage == Storage::Output ? !overwriting.covers_output(id)
                                     : storage == Storage::Workgroup && zeroes_workgroup_memory &&
                                           !overwriting.covers_workgroup_variable(id)) {
        needy.push_back(id);
      }
    }
    if (!needy.empty()) Prologue(module, entry, cx).write(needy);
  }
}

}  // namespace gpuc::mir
