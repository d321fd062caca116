// The code treats a group (`frontend/interface/groups.h`) as one variable, which it may borrow and
// hand on. Once references are resolved every access names it, and can go to a field's own global:
//
//     out.uv = a            `out.uv` = a
//     corners[i].uv         `corners.uv`[i]
//     *out = v              `out.clip` = v.clip; `out.uv` = v.uv
#include <algorithm>

#include "middle/mir/editor.h"
#include "middle/passes/passes.h"

namespace gpuc::mir {
namespace {

class GroupSplitter {
 public:
  GroupSplitter(const Module& module, Function& function, Context& cx)
      : module_(module), function_(function), cx_(cx), editor_(function, cx) {}

  void run() {
    if (std::ranges::none_of(function_.places, [&](const Place& each) { return is_group(each); }))
      return;
    for (const BlockId block : function_.blocks.ids()) {
      for (const ValueId value : editor_.begin(block)) split_access(value);
      editor_.end();
    }
    editor_.finish();
    for (uint32_t i = 0, count = function_.places.size(); i < count; ++i) redirect(PlaceId(i));
  }

 private:
  /// A place that is still several globals: a group, and the steps into its arrays.
  struct Inside {
    GlobalId group;
    std::vector<Place> elements;
  };

  bool is_group(const Place& place) const {
    return place.kind == Place::Kind::Global &&
           !module_.globals[GlobalId(place.index)].members.empty();
  }
  bool is_array(PlaceId place) const {
    return cx_.types.kind(function_.places[place].type) == TypeKind::Array;
  }

  std::optional<Inside> inside(PlaceId id) const {
    const Place& place = function_.places[id];
    if (is_group(place)) return Inside{GlobalId(place.index), {}};
    std::optional<Inside> outer = place.base ? inside(place.base) : std::nullopt;
    if (!outer) return outer;
    if (is_array(place.base)) {
      outer->elements.push_back(place);
      return outer;
    }
    outer->group = module_.globals[outer->group].members[place.index];
    return !outer->group || module_.globals[outer->group].members.empty() ? std::nullopt : outer;
  }

  void split_access(ValueId value) {
    const Inst inst = function_.insts[value];
    const bool is_access = inst.op == Op::Load || inst.op == Op::Store;
    const PlaceId place = is_access ? function_.operands_of(value)[0].place() : PlaceId();
    if (!place || !inside(place)) return editor_.keep(value);
    if (inst.span) editor_.at = inst.span;
    if (inst.op == Op::Store) return store(place, function_.operands_of(value)[1]);
    const List<Operand> parts = function_.operand_lists.add(load_parts(place));
    function_.insts[value].op = Op::Construct;
    function_.insts[value].operands = parts;
    editor_.keep(value);
  }

  std::vector<Operand> load_parts(PlaceId place) {
    std::vector<Operand> parts(cx_.types.member_count(function_.places[place].type));
    for (uint32_t i = 0; i < parts.size(); ++i) {
      const PlaceId part = editor_.member(place, i);
      if (!inside(part)) {
        parts[i] = editor_.load(part);
        continue;
      }
      const std::vector<Operand> inner = load_parts(part);
      parts[i] = function_.add(Op::Construct, function_.places[part].type, editor_.at, inner);
      editor_.keep(parts[i].value());
    }
    return parts;
  }

  void store(PlaceId place, Operand value) {
    if (!inside(place)) return editor_.store(place, value);
    for (uint32_t i = 0; i < cx_.types.member_count(function_.places[place].type); ++i) {
      const PlaceId part = editor_.member(place, i);
      const Operand known = function_.known_member(value, i, cx_.constants);
      store(part,
            known ? known : editor_.add(Op::Extract, function_.places[part].type, {value}, i));
    }
  }

  /// Where a place steps from a group into a field that is one global, it starts anew from that.
  void redirect(PlaceId id) {
    const Place place = function_.places[id];
    const std::optional<Inside> outer = place.base ? inside(place.base) : std::nullopt;
    if (!outer || inside(id)) return;
    const GlobalId field = module_.globals[outer->group].members[place.index];
    if (!field) {
      // The field has nothing in it, so any variable of its type can stand for it.
      const PlaceId spare = function_.add_local({{}, place.type, editor_.at});
      function_.places[id] = function_.places[spare];
      return;
    }
    PlaceId own = editor_.place_of(module_, field);
    for (const Place& step : outer->elements) {
      own = step.element ? editor_.element(own, step.element) : editor_.member(own, step.index);
    }
    function_.places[id] = function_.places[own];
  }

  const Module& module_;
  Function& function_;
  Context& cx_;
  Editor editor_;
};

}  // namespace

void split_groups(Module& module, Context& cx) {
  if (std::ranges::all_of(module.globals, [](const Global& each) { return each.members.empty(); }))
    return;
  for (const FunctionId id : module.callees_first) {
    GroupSplitter(module, module.functions[id], cx).run();
  }
}

}  // namespace gpuc::mir
