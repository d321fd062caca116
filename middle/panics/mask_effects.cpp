// What an invocation that has panicked may still do, instruction by instruction:
//
//     a store or an atomic on shared memory   is skipped
//     an index into an array                  is clamped
//     a read of a slice, which may be empty   is skipped if it is out of range, and gives 0
//     a divisor                               is 1 where the division is undefined
//     a load or a store of a cooperative matrix   is skipped by its whole subgroup
//     the end of a fragment shader            discards the fragment
//     the end of an any hit shader            ignores the intersection
//     a vertex, a ray or a ray query          is skipped, and gives 0
//     the counts of a task or mesh shader     are 0 for the whole workgroup
//
// An index or a divisor is left alone if it is safe whether or not the checks before it passed.
#include <algorithm>
#include <map>
#include <set>

#include "middle/analysis/prover.h"
#include "middle/mir/addresses.h"
#include "middle/mir/editor.h"
#include "middle/panics/exposure.h"
#include "middle/panics/narrow_reads.h"
#include "middle/panics/steps.h"

namespace gpuc::mir {
namespace {

// These are SPIR-V's numbers for a workgroup, and for acquiring and releasing its memory.
constexpr uint64_t kWorkgroup = 2;
constexpr uint64_t kOrdersWorkgroupMemory = 0x108;

struct Hazards {
  /// The elements whose index may be out of range.
  std::set<PlaceId> elements;
  std::set<ValueId> divisions;
};

bool is_integer_division(const Inst& inst, const Types& types) {
  return inst.op == Op::Binary && is_division(inst.binary_op()) &&
         Types::is_integer(types.scalar_of(inst.type));
}

bool is_pipeline_operation(const Inst& inst) {
  return inst.op == Op::Intrinsic && info(inst.intrinsic).effect == Effect::Pipeline;
}

/// Whether the instruction changes memory that outlives the invocation or that others read.
bool writes_shared_memory(const Function& function, ValueId value) {
  const Inst& inst = function.insts[value];
  const bool is_update = inst.op == Op::Intrinsic && may_write(inst.intrinsic) &&
                         inst.intrinsic != Intrinsic::atomic_load;
  if ((inst.op != Op::Store && !is_update) || inst.operands.empty()) return false;
  const PlaceId place = function.operands_of(value)[0].place();
  return place && function.places[function.root_of(place)].kind == Place::Kind::Global;
}

bool moves_matrix(const Inst& inst) {
  return inst.op == Op::Intrinsic &&
         (inst.intrinsic == Intrinsic::matrix_load || inst.intrinsic == Intrinsic::matrix_store);
}

class HazardSearch {
 public:
  HazardSearch(const Module& module, const Exposure& exposure, const Context& cx)
      : module_(module), exposure_(exposure), cx_(cx), prover_(module, cx, Checks::MayFail) {}

  Hazards in(FunctionId id) {
    const Function& function = module_.functions[id];
    Hazards hazards;
    for (const BlockId block : function.blocks.ids()) {
      bool is_exposed = exposure_.is_exposed(id, block);
      for (Point at{id, block}; const ValueId value : function.insts_of(block)) {
        if (is_exposed) look_at(function, value, at, hazards);
        is_exposed |= exposure_.may_panic(function.insts[value]);
        ++at.position;
      }
    }
    return hazards;
  }

 private:
  void look_at(const Function& function, ValueId value, Point at, Hazards& hazards) {
    const auto operands = function.operands_of(value);
    if (is_integer_division(function.insts[value], cx_.types) &&
        !is_safe_divisor(operands[1], at)) {
      hazards.divisions.insert(value);
    }
    if (writes_shared_memory(function, value) || moves_matrix(function.insts[value])) return;
    for (const Operand operand : operands) {
      for (PlaceId id = operand.place(); id; id = function.places[id].base) {
        if (function.places[id].element && !is_in_range(function, function.places[id], at)) {
          hazards.elements.insert(id);
        }
      }
    }
  }

  bool is_in_range(const Function& function, const Place& place, Point at) {
    if (cx_.types.kind(function.places[place.base].type) == TypeKind::RuntimeArray) {
      if (!is_behind_address(module_, function, place.base)) return bool(place.element.constant());
      // The last step of a device address stands for all three.
      return cx_.types.kind(place.type) == TypeKind::RuntimeArray;
    }
    Terms& terms = prover_.terms;
    const TermId index = terms.of(at.function, place.element);
    const TermId length = terms.length(at.function, place.base);
    return prover_.decide(terms.binary(BinaryOp::Lt, ty::kBool, index, length), at) == true;
  }

  bool is_safe_divisor(Operand operand, Point at) {
    Terms& terms = prover_.terms;
    const TermId divisor = terms.of(at.function, operand);
    const TypeId type = terms[divisor].type;
    for (uint32_t i = 0; i < std::max(cx_.types.member_count(type), 1U); ++i) {
      const TermId part = Types::is_scalar(type) ? divisor : terms.member(divisor, i);
      const TypeId scalar = terms[part].type;
      const auto differs = [&](uint64_t bits) {
        return prover_.decide(
                   terms.binary(BinaryOp::Ne, ty::kBool, part, terms.number(scalar, bits)), at) ==
               true;
      };
      if (!differs(0) ||
          (Types::is_signed(scalar) && !differs(UINT64_MAX >> (64 - Types::bits(scalar))))) {
        return false;
      }
    }
    return true;
  }

  const Module& module_;
  const Exposure& exposure_;
  const Context& cx_;
  Prover prover_;
};

/// What all the functions of a module are masked with.
struct Masking {
  Module& module;
  const Dependence& dependence;
  const Exposure& exposure;
  Flags& flags;
  Context& cx;
  bool reports;
  /// A fragment that is discarded has no outputs, so its stores to them need no mask.
  std::set<GlobalId> discarded_outputs = {};
  /// The entry points that an invocation which has panicked does not simply return from.
  std::map<FunctionId, Kill> endings = {};
};

class Masker {
 public:
  Masker(Masking& masking, FunctionId id, const Hazards& hazards)
      : in_(masking),
        id_(id),
        function_(masking.module.functions[id]),
        types_(masking.cx.types),
        hazards_(hazards),
        editor_(function_, masking.cx),
        narrow_reads_(function_, types_) {}

  void run() {
    for (const BlockId block : function_.blocks.ids()) {
      is_exposed_ = in_.exposure.is_exposed(id_, block);
      const std::vector<ValueId> insts = editor_.begin(block);
      for (const ValueId value : insts) rewrite(value);
      flush_stores();
      narrow_reads_.forget_loads();
      if (is_exposed_) rewrite_exit(!insts.empty() && function_.insts[insts.back()].op == Op::Call);
      editor_.end();
    }
    editor_.finish();
  }

 private:
  PlaceId flag(Flag which) { return in_.flags.place(id_, which); }
  Operand alive() { return editor_.load(flag(Flag::Alive)); }
  Operand& operand(ValueId value, size_t index) {
    return function_.operand_lists[function_.insts[value].operands][index];
  }
  Operand both(Operand first, Operand second) {
    return first ? editor_.binary(BinaryOp::BitAnd, first, second) : second;
  }

  bool needs_mask(ValueId value) {
    const Inst& inst = function_.insts[value];
    if (inst.op == Op::Intrinsic && inst.intrinsic == Intrinsic::print) return true;
    if (is_pipeline_operation(inst)) return true;
    if (!writes_shared_memory(function_, value)) return false;
    const GlobalId global(function_.places[function_.root_of(operand(value, 0).place())].index);
    return !in_.discarded_outputs.contains(global) ||
           function_.is_indexed(operand(value, 0).place());
  }

  void rewrite(ValueId value) {
    const Inst inst = function_.insts[value];
    narrow_reads_.redirect_cast(value);
    if (is_exposed_ && inst.type == ty::kUnit && needs_mask(value) && !moves_matrix(inst)) {
      if (const ValueId load = narrow_reads_.redirect_store(value)) stores_.push_back(load);
      narrow_reads_.forget_loads();
      return stores_.push_back(value);
    }
    const bool only_computes =
        inst.op == Op::Intrinsic
            ? info(inst.intrinsic).effect == Effect::Pure
            : inst.op != Op::Load && inst.op != Op::Store && inst.op != Op::Call;
    if (!only_computes) flush_stores();
    if (!only_computes && inst.op != Op::Load && !is_check(inst)) narrow_reads_.forget_loads();
    if (inst.span) editor_.at = inst.span;
    if (is_check(inst)) {
      rewrite_check(value);
    } else if (!is_exposed_) {
      editor_.keep(value);
    } else if (moves_matrix(inst)) {
      keep_if(editor_.intrinsic(Intrinsic::subgroup_all, id_, ty::kBool, {alive()}), value);
    } else if (needs_mask(value)) {
      keep_if(alive(), value);
    } else if (inst.op == Op::Intrinsic && inst.intrinsic == Intrinsic::workgroup_control_barrier) {
      rewrite_barrier(value);
    } else if (inst.op == Op::Intrinsic && (inst.intrinsic == Intrinsic::set_mesh_outputs ||
                                            inst.intrinsic == Intrinsic::count_mesh_tasks)) {
      rewrite_counts(value);
    } else {
      if (hazards_.divisions.contains(value)) mend_divisor(value);
      keep_if(mend_places(value), value);
    }
    is_exposed_ |= in_.exposure.may_panic(inst);
  }

  /// Whether the check fails for the whole workgroup or for nobody, as its subject steers a
  /// barrier.
  bool is_about_steering(ValueId check) {
    const auto operands = function_.operands_of(check);
    const auto steers = [&](Operand each) { return in_.dependence.steers(id_, each); };
    if (function_.insts[check].intrinsic != Intrinsic::check_assertion) {
      return operands.size() > 1 && steers(operands[1]);
    }
    ValueId test = operands[0].value();
    if (test && function_.insts[test].op == Op::Unary)
      test = function_.operands_of(test)[0].value();
    return test && function_.insts[test].op == Op::Binary &&
           std::ranges::all_of(function_.operands_of(test),
                               [&](Operand each) { return each.constant() || steers(each); });
  }

  void rewrite_check(ValueId value) {
    const Operand passes = operand(value, 0);
    if (in_.reports) editor_.keep(value);
    editor_.store(flag(Flag::Alive), both(is_exposed_ ? alive() : Operand(), passes));
    if (is_about_steering(value) && in_.flags.is_used(Flag::Lost)) {
      const Operand lost = editor_.load(flag(Flag::Lost));
      editor_.store(flag(Flag::Lost),
                    editor_.binary(BinaryOp::BitOr, lost, editor_.negate(passes)));
    }
  }

  /// Stores wait until something could notice, so that neighbours share one `if`.
  void flush_stores() {
    if (stores_.empty()) return;
    editor_.at = function_.insts[stores_.front()].span;
    const BlockId merge = editor_.open_if(alive());
    for (const ValueId store : std::exchange(stores_, {})) editor_.keep(store);
    editor_.close_if(merge);
  }

  /// With a condition, the instruction's id goes to a phi, which is 0 where it was skipped.
  void keep_if(Operand condition, ValueId value) {
    if (!condition) return editor_.keep(value);
    const Inst inst = function_.insts[value];
    const ValueId inner = function_.insts.add(inst);
    const BlockId merge = editor_.open_if(condition);
    editor_.keep(inner);
    const TypeId wide = narrow_reads_.wide_type(inst);
    const Operand widened = wide ? editor_.cast(inner, wide) : Operand();
    editor_.close_if(merge);
    if (wide)
      narrow_reads_.add(value, inner, editor_.add(Op::Phi, wide, {editor_.zero(wide), widened}));
    if (inst.type == ty::kUnit && inst.op != Op::Load) return;
    const auto incoming = function_.operand_lists.add({editor_.zero(inst.type), inner});
    function_.insts[value] = {
        .op = Op::Phi, .type = inst.type, .span = inst.span, .operands = incoming};
    editor_.keep(value);
  }

  /// Gives the condition under which the instruction may run, if it has one.
  Operand mend_places(ValueId value) {
    const Inst inst = function_.insts[value];
    Operand condition;
    for (uint32_t i = 0; i < inst.operands.size; ++i) {
      if (const PlaceId place = operand(value, i).place()) {
        // A descriptor that may not exist is spared only where no other lane needs this one.
        const bool can_skip =
            !in_.dependence.steers(id_, value) &&
            (inst.op != Op::Intrinsic || info(inst.intrinsic).effect != Effect::Derivative);
        const PlaceId mended = mend(place, can_skip, condition);
        operand(value, i) = mended;
      }
    }
    return condition;
  }

  PlaceId mend(PlaceId id, bool can_skip, Operand& condition) {
    const Place before = function_.places[id];
    if (!before.base) return id;
    Place place = before;
    place.base = mend(before.base, can_skip, condition);
    if (hazards_.elements.contains(id)) {
      const Type sequence = types_[function_.places[place.base].type];
      const TypeId index = function_.type_of(place.element, in_.cx.constants);
      const auto address = address_of(in_.module, function_, place.base);
      if (sequence.kind == TypeKind::Slice && address) {
        condition = both(condition, editor_.binary(BinaryOp::Lt, place.element, address->length));
      } else if (sequence.kind == TypeKind::Slice) {
        // The length of a buffer among descriptors is read through its descriptor.
        const ValueId length = function_.add(Op::Length, index, editor_.at, {place.base});
        keep_if(condition, length);
        condition = editor_.binary(BinaryOp::Lt, place.element, length);
      } else if (sequence.kind != TypeKind::RuntimeArray) {
        const Operand last = last_index(function_.places[place.base].type, index);
        place.element = editor_.intrinsic(Intrinsic::u_min, id_, index, {place.element, last});
      } else if (can_skip) {
        condition = both(condition, alive());
      } else if (const auto own = address_of(in_.module, function_, id)) {
        // An address that a panic kept from being read is null.
        const Operand bits = editor_.binary(BinaryOp::BitOr, own->high, own->low);
        condition = both(condition, editor_.binary(BinaryOp::Ne, bits, editor_.number(0, index)));
      }
    }
    return place.base == before.base && place.element == before.element
               ? id
               : function_.places.add(place);
  }

  Operand last_index(TypeId array, TypeId index) {
    const TypeId open = types_.open_length(array);
    if (!open) return editor_.number(types_[array].count - 1, index);
    const Operand length = editor_.add(Op::Formula, index, {}, open.index);
    return editor_.binary(BinaryOp::Sub, length, editor_.number(1, index));
  }

  void mend_divisor(ValueId value) {
    const TypeId type = function_.insts[value].type;
    const TypeId scalar = types_.scalar_of(type);
    const auto filled = [&](uint64_t bits) -> Operand {
      const ConstId one = in_.cx.constants.scalar(scalar, bits);
      return type == scalar ? one : in_.cx.constants.repeat(type, one);
    };
    const auto widened = [&](Operand each) -> Operand {
      return function_.type_of(each, in_.cx.constants) == type
                 ? each
                 : editor_.add(Op::Repeat, type, {each});
    };
    const TypeId mask = type == scalar ? ty::kBool : types_.vector(ty::kBool, types_[type].count);
    const auto equals = [&](Operand each, uint64_t bits) -> Operand {
      return editor_.add(Op::Binary, mask, {each, filled(bits)},
                         static_cast<uint32_t>(BinaryOp::Eq));
    };
    const Operand divisor = widened(operand(value, 1));
    Operand is_undefined = equals(divisor, 0);
    if (Types::is_signed(scalar)) {
      const Operand is_least = equals(widened(operand(value, 0)), scalar::min_of(scalar));
      const Operand overflows =
          editor_.binary(BinaryOp::BitAnd, is_least, equals(divisor, UINT64_MAX));
      is_undefined = editor_.binary(BinaryOp::BitOr, is_undefined, overflows);
    }
    const Operand mended = editor_.select(is_undefined, filled(1), divisor);
    operand(value, 1) = mended;
  }

  void rewrite_barrier(ValueId value) {
    const auto bits = [&](size_t index) {
      return in_.cx.constants[operand(value, index).constant()].bits;
    };
    if (!in_.flags.is_used(Flag::Doomed) || bits(0) != kWorkgroup) return editor_.keep(value);
    if (bits(1) == kWorkgroup + 1 || bits(1) == kWorkgroup + 2)
      operand(value, 1) = editor_.number(kWorkgroup);
    operand(value, 2) = editor_.number(bits(2) | kOrdersWorkgroupMemory);
    vote_around([&] { editor_.keep(value); });
  }

  /// Those who have panicked say so before the barrier, and all read that after it. Barriers take
  /// turns between two words, so that no one writes a word while another has still to read it.
  template <class AddBarrier>
  Operand vote_around(AddBarrier add_barrier) {
    const Operand odd = editor_.load(flag(Flag::Odd));
    const PlaceId votes = editor_.place_of(in_.module, in_.flags.votes(id_));
    const PlaceId vote = editor_.element(votes, editor_.cast(odd, ty::kUsize));
    const BlockId merge = editor_.open_if(editor_.negate(alive()));
    editor_.intrinsic(Intrinsic::atomic_store, id_, ty::kUnit,
                      {vote, editor_.number(1), editor_.number(kWorkgroup), editor_.number(0)});
    editor_.close_if(merge);
    add_barrier();
    const Operand doomed = editor_.binary(BinaryOp::Ne, editor_.load(vote), editor_.number(0));
    if (in_.flags.is_used(Flag::Doomed)) editor_.store(flag(Flag::Doomed), doomed);
    editor_.store(flag(Flag::Odd), editor_.negate(odd));
    return doomed;
  }

  /// The workgroup must give its counts together, and those of a lane that has panicked may be
  /// anything. With no vertices, the others may write no outputs either.
  void rewrite_counts(ValueId value) {
    const Operand doomed = vote_around([&] {
      const Operand workgroup = editor_.number(kWorkgroup);
      editor_.intrinsic(Intrinsic::workgroup_control_barrier, id_, ty::kUnit,
                        {workgroup, workgroup, editor_.number(kOrdersWorkgroupMemory)});
    });
    editor_.store(flag(Flag::Alive), both(alive(), editor_.negate(doomed)));
    for (uint32_t i = 0; i < function_.insts[value].operands.size; ++i) {
      if (operand(value, i).place()) continue;
      const Operand count = editor_.select(doomed, editor_.number(0), operand(value, i));
      operand(value, i) = count;
    }
    editor_.keep(value);
  }

  void rewrite_exit(bool follows_call) {
    // A function that never returns does so after all, when it has panicked in an endless loop.
    if (follows_call && std::holds_alternative<Unreachable>(editor_.terminator)) {
      editor_.terminator = editor_.any_return();
    }
    const auto* end = std::get_if<Kill>(&editor_.terminator);
    if (end != nullptr && end->how == Intrinsic::terminate_ray) {
      editor_.close_if(editor_.open_if(editor_.negate(alive())),
                       Kill{Intrinsic::ignore_intersection});
    } else if (std::holds_alternative<Return>(editor_.terminator) && in_.endings.contains(id_)) {
      editor_.close_if(editor_.open_if(editor_.negate(alive())), in_.endings.at(id_));
    }
  }

  Masking& in_;
  FunctionId id_;
  Function& function_;
  Types& types_;
  const Hazards& hazards_;
  Editor editor_;
  NarrowReads narrow_reads_;
  bool is_exposed_ = false;
  std::vector<ValueId> stores_;
};

}  // namespace

void mask_effects(Module& module, const Dependence& dependence, Flags& flags, bool reports,
                  Context& cx) {
  const Exposure exposure(module, flags);
  std::vector<std::pair<FunctionId, Hazards>> hazards;
  HazardSearch search(module, exposure, cx);
  for (const FunctionId id : module.callees_first) {
    if (exposure.concerns(id)) hazards.emplace_back(id, search.in(id));
  }
  Masking masking{module, dependence, exposure, flags, cx, reports};
  for (const EntryPoint& entry : module.entry_points) {
    if (entry.stage == Stage::AnyHit)
      masking.endings[entry.function] = {Intrinsic::ignore_intersection};
    if (entry.stage != Stage::Fragment) continue;
    masking.endings[entry.function] = {Intrinsic::kill};
    for (const GlobalId global : entry.globals) {
      if (module.globals[global].storage == Storage::Output)
        masking.discarded_outputs.insert(global);
    }
  }
  for (const auto& [id, found] : hazards) Masker(masking, id, found).run();
}

}  // namespace gpuc::mir
