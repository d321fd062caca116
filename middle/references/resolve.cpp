#include "middle/references/resolve.h"

#include <algorithm>
#include <unordered_map>

#include "middle/mir/editor.h"
#include "middle/mir/graph.h"
#include "middle/references/instances.h"

namespace gpuc::mir {
namespace {

/// What is left of the types that hold references. One that is kept in a variable, an aggregate or
/// a result is *packed*: as many indices as the longest such reference of the module has. If the
/// module has subslices, one to an array or a slice has a start and a length after those.
class PackedTypes {
 public:
  PackedTypes(Instances& instances, uint32_t width, Types& types)
      : width(width), instances_(instances), types_(types) {}

  TypeId operator()(TypeId type) {
    if (instances_.slots.count(type) == 0) return type;
    if (const auto known = packed_.find(type); known != packed_.end()) return known->second;
    const TypeId packed = pack(type);
    return packed_[type] = packed;
  }

  /// The references in a constant name nothing, so their indices are zero.
  ConstId operator()(ConstId value, Constants& constants) {
    const TypeId type = constants[value].type;
    if (instances_.slots.count(type) == 0) return value;
    if (types_.kind(type) == TypeKind::Reference) return constants.zero((*this)(type), types_);
    std::vector<ConstId> members(constants[value].members.size);
    const bool are_alike = types_[type].element && members.size() == 1;
    if (!are_alike) members.resize(types_.member_count(type));
    for (uint32_t i = 0; i < members.size(); ++i) {
      members[i] = (*this)(constants.member(value, i), constants);
    }
    return constants.aggregate((*this)(type), members);
  }

  bool has_bounds(TypeId reference) const {
    const TypeKind referent = types_.kind(types_[reference].element);
    return instances_.has_parts && (referent == TypeKind::Array || referent == TypeKind::Slice);
  }
  uint32_t width_of(TypeId reference) const { return width + (has_bounds(reference) ? 2 : 0); }

  const uint32_t width;

 private:
  TypeId pack(TypeId id) {
    const Type type = types_[id];
    if (type.kind == TypeKind::Reference) {
      return width_of(id) == 1 ? ty::kUsize : types_.tuple(std::vector(width_of(id), ty::kUsize));
    }
    if (type.kind == TypeKind::Array) {
      return types_.array((*this)(type.element), types_.arguments(id)[1]);
    }
    if (type.kind == TypeKind::Slice) return types_.slice((*this)(type.element));
    std::vector<TypeId> members(types_.member_count(id));
    for (uint32_t i = 0; i < members.size(); ++i) members[i] = (*this)(types_.member(id, i));
    if (type.kind == TypeKind::Tuple) return types_.tuple(members);
    StructInfo info = types_.struct_info(id);
    for (uint32_t i = 0; i < members.size(); ++i) info.fields[i].type = members[i];
    // Tags that count down from the top are those of no declaration, so this is a new struct.
    const std::vector<TypeId> arguments(types_.arguments(id).begin(), types_.arguments(id).end());
    const TypeId packed =
        types_.declared(TypeKind::Struct, UINT32_MAX - id.index, info.name, info.span, arguments);
    types_.fill_struct(packed) = std::move(info);
    return packed;
  }

  Instances& instances_;
  Types& types_;
  std::unordered_map<TypeId, TypeId> packed_;
};

/// Only a borrow, or a parameter that is itself a reference, can do without being packed.
uint32_t packed_width(const Module& module, Instances& instances, const Types& types) {
  size_t width = 1;
  for (const InstanceId id : instances.reached()) {
    const Instance& instance = instances[id];
    const Function& function = module.functions[instance.source];
    if (instance.referents.empty()) continue;
    const auto measure = [&](uint32_t first, TypeId type) {
      for (const Referent& each :
           std::span(instance.referents).subspan(first, instances.slots.count(type))) {
        width = std::max(width, instances.shapes.indexed_steps(each.shape).size());
      }
    };
    measure(instance.of_result, function.result);
    for (const LocalId local : function.locals.ids())
      measure(instance.of_local[local], function.locals[local].type);
    for (const ValueId value : function.insts.ids()) {
      const Inst& inst = function.insts[value];
      const bool is_loose =
          (inst.op == Op::Borrow || is_subslice(inst) || inst.op == Op::Parameter) &&
          types.kind(inst.type) == TypeKind::Reference;
      if (!is_loose) measure(instance.of_value[value], inst.type);
    }
  }
  return width;
}

/// What all the instances are rewritten with.
struct Resolution {
  Instances& instances;
  PackedTypes packed;
  std::map<InstanceId, FunctionId> functions;
  Context& cx;
};

/// Turns a copy of an instance's function into the instance. Its parameters are then its values,
/// each loose reference as the holes of its shape and any bounds, and last the variables that are
/// lent to it.
class InstanceRewriter {
 public:
  InstanceRewriter(Resolution& in, const Instance& instance, Function& function)
      : in_(in),
        shapes_(in.instances.shapes),
        types_(in.cx.types),
        instance_(instance),
        function_(function),
        editor_(function, in.cx) {}

  void run() {
    const auto written_places = function_.places.ids();
    declare_parameters();
    for (const BlockId block : function_.blocks.ids()) {
      for (const ValueId value : editor_.begin(block)) rewrite(value);
      if (auto* exit = std::get_if<Return>(&editor_.terminator)) exit->value = pack(exit->value);
      editor_.end();
    }
    for (const PlaceId id : written_places) {
      const Place place = function_.places[id];
      if (place.kind != Place::Kind::Deref) {
        function_.places[id] = packed(place);
      } else if (indices_.contains(place.element.value()) && !is_nowhere(id)) {
        std::span<const Operand> indices = indices_.at(place.element.value());
        const PlaceId named = place_of(instance_.shape_of(place.element.value()), indices);
        function_.places[id] = function_.places[named];
      } else {
        function_.places[id] = {Place::Kind::Constant, ty::kUnit, {}, Constants::kUnit.index};
      }
    }
    for (Local& local : function_.locals) local.type = in_.packed(local.type);
    function_.result = in_.packed(function_.result);
  }

 private:
  /// Which elements a subslice has, of the array or slice that its shape names.
  struct Bounds {
    Operand start;
    Operand length;
  };

  bool is_reference(TypeId type) const { return types_.kind(type) == TypeKind::Reference; }
  Operand index(uint32_t value) { return editor_.number(value, ty::kUsize); }

  Place packed(Place place) {
    place.type = in_.packed(place.type);
    if (place.kind == Place::Kind::Constant) {
      place.index = in_.packed(ConstId(place.index), in_.cx.constants).index;
    }
    return place;
  }

  /// Whether the operand is a place behind a reference that has no shape.
  bool is_nowhere(Operand operand) const {
    if (!operand.place()) return false;
    const Place& root = function_.places[function_.root_of(operand.place())];
    return root.kind == Place::Kind::Deref &&
           (!root.element.value() || !instance_.shape_of(root.element.value()));
  }

  void declare_parameters() {
    const std::vector<Parameter> written = std::exchange(function_.parameters, {});
    std::vector<std::string_view> lent_names(instance_.lent.size());
    for (size_t i = 0; i < written.size(); ++i) {
      first_parameters_.push_back(function_.parameters.size());
      if (!is_reference(written[i].type)) {
        function_.parameters.push_back({written[i].name, in_.packed(written[i].type)});
        continue;
      }
      const ShapeId shape = instance_.referents[instance_.of_parameter[i]].shape;
      if (!shape) continue;
      for (const ShapeId step : shapes_.indexed_steps(shape)) {
        if (shapes_[step].kind == Place::Kind::Element)
          function_.parameters.push_back({"index", ty::kUsize});
      }
      if (instance_.referents[instance_.of_parameter[i]].is_part) {
        function_.parameters.push_back({"start", ty::kUsize});
        function_.parameters.push_back({"length", ty::kUsize});
      }
      const Shape root = shapes_[shapes_.root_of(shape)];
      if (root.kind == Place::Kind::Parameter && lent_names[root.index].empty()) {
        lent_names[root.index] = written[i].name;
      }
    }
    first_lent_ = function_.parameters.size();
    for (size_t i = 0; i < lent_names.size(); ++i) {
      function_.parameters.push_back({lent_names[i], in_.packed(instance_.lent[i]), true});
    }
  }

  void rewrite(ValueId value) {
    const Inst inst = function_.insts[value];
    editor_.at = inst.span;
    const bool never_runs = std::ranges::any_of(function_.operands_of(value),
                                                [&](Operand each) { return is_nowhere(each); });
    if (inst.op == Op::Borrow || is_subslice(inst)) {
      indices_[value] = {};
      if (!never_runs) borrow(value);
      return;
    }
    if (never_runs) {
      if (inst.type == ty::kUnit) return;
      function_.insts[value] = {.op = Op::Undefined, .type = inst.type, .span = inst.span};
      return rewrite(value);
    }
    if (inst.op == Op::Parameter && is_reference(inst.type)) return take_parameter(value);
    if (inst.op == Op::Parameter) function_.insts[value].detail = first_parameters_[inst.detail];
    if (inst.op == Op::Call) {
      rewrite_call(value);
    } else if (const Bounds* part = inst.op == Op::Length
                                        ? bounds_at(function_.operands_of(value)[0].place())
                                        : nullptr) {
      // The instruction keeps its id by way of a temporary, which SSA form drops.
      const PlaceId length = function_.add_local({{}, ty::kUsize, inst.span});
      editor_.store(length, part->length);
      function_.insts[value].op = Op::Load;
      function_.operand_lists[inst.operands][0] = length;
    } else {
      for (uint32_t i = 0; i < inst.operands.size; ++i) {
        const Operand written = function_.operands_of(value)[i];
        const Operand operand = written.place() ? shifted(written.place()) : pack(written);
        function_.operand_lists[inst.operands][i] = operand;
      }
    }
    function_.insts[value].type = in_.packed(inst.type);
    editor_.keep(value);
    if (is_reference(inst.type)) unpack(value);
  }

  void borrow(ValueId value) {
    const PlaceId place = function_.operands_of(value)[0].place();
    indices_[value] = indices_at(shifted(place));
    const Bounds* whole = bounds_at(place);
    if (is_subslice(function_.insts[value])) {
      const Operand start = function_.operands_of(value)[1];
      const Operand length = function_.operands_of(value)[2];
      bounds_[value] = {whole != nullptr ? sum(whole->start, start) : start, length};
    } else if (whole != nullptr) {
      bounds_[value] = *whole;
    }
  }

  /// It is null unless the place is a subslice.
  const Bounds* bounds_at(PlaceId id) const {
    const Place& place = function_.places[id];
    const auto found =
        place.kind == Place::Kind::Deref ? bounds_.find(place.element.value()) : bounds_.end();
    return found != bounds_.end() ? &found->second : nullptr;
  }

  Operand sum(Operand left, Operand right) {
    if (left == index(0) || right == index(0)) return left == index(0) ? right : left;
    return editor_.binary(BinaryOp::Add, left, right);
  }

  /// The same place, with an index into a subslice counted from the start of the whole.
  PlaceId shifted(PlaceId id) {
    Place place = function_.places[id];
    if (!place.base || bounds_.empty()) return id;
    if (const Bounds* part = bounds_at(place.base)) {
      place.element = sum(part->start, place.element ? place.element : index(place.index));
      place.kind = Place::Kind::Element;
    } else if (const PlaceId base = shifted(place.base); base != place.base) {
      place.base = base;
    } else {
      return id;
    }
    return function_.places.add(packed(place));
  }

  /// A reference that is no subslice has all the elements.
  Bounds bounds_of(ValueId reference) {
    if (const auto part = bounds_.find(reference); part != bounds_.end()) return part->second;
    const ShapeId shape = instance_.shape_of(reference);
    if (!shape) return {index(0), index(0)};
    std::span<const Operand> indices = indices_.at(reference);
    return {index(0), editor_.add(Op::Length, ty::kUsize, {place_of(shape, indices)})};
  }

  /// The index of each step that has one. `next_hole` gives those that the shape does not know.
  template <class NextHole>
  void name_indices(ValueId reference, NextHole next_hole) {
    std::vector<Operand> indices;
    for (const ShapeId step : shapes_.indexed_steps(instance_.shape_of(reference))) {
      const Shape shape = shapes_[step];
      indices.push_back(shape.kind == Place::Kind::Element ? next_hole(indices.size())
                                                           : index(shape.index));
    }
    indices_[reference] = std::move(indices);
  }

  void take_parameter(ValueId value) {
    uint32_t next = first_parameters_[function_.insts[value].detail];
    const auto take = [&]() -> Operand {
      return editor_.add(Op::Parameter, ty::kUsize, {}, next++);
    };
    name_indices(value, [&](size_t) { return take(); });
    if (instance_.is_part(value) && instance_.shape_of(value)) bounds_[value] = {take(), take()};
  }

  void unpack(ValueId value) {
    const auto take = [&](size_t slot) -> Operand {
      const bool is_lone = function_.insts[value].type == ty::kUsize;
      return is_lone ? value : editor_.add(Op::Extract, ty::kUsize, {value}, slot);
    };
    name_indices(value, take);
    const uint32_t width = in_.packed.width;
    if (instance_.is_part(value)) bounds_[value] = {take(width), take(width + 1)};
  }

  /// A loose reference as a value. Any other operand is itself.
  Operand pack(Operand operand) {
    if (operand.constant()) return in_.packed(operand.constant(), in_.cx.constants);
    const ValueId value = operand.value();
    if (!value || !is_reference(function_.insts[value].type)) return operand;
    std::vector<Operand> indices = indices_.at(value);
    indices.resize(in_.packed.width, index(0));
    if (in_.packed.has_bounds(function_.insts[value].type)) {
      const auto [start, length] = bounds_of(value);
      indices.insert(indices.end(), {start, length});
    }
    if (indices.size() == 1) return indices[0];
    const TypeId type = in_.packed(function_.insts[value].type);
    const ValueId packed = function_.add(Op::Construct, type, editor_.at, indices);
    editor_.keep(packed);
    return packed;
  }

  std::vector<Operand> indices_at(PlaceId id) {
    const Place place = function_.places[id];
    if (place.kind == Place::Kind::Deref) return indices_.at(place.element.value());
    if (!place.base) return {};
    std::vector<Operand> indices = indices_at(place.base);
    if (types_[function_.places[place.base].type].element) {
      indices.push_back(place.element ? place.element : index(place.index));
    }
    return indices;
  }

  /// Uses up the indices of the shape's steps.
  PlaceId place_of(ShapeId id, std::span<const Operand>& indices) {
    const Shape shape = shapes_[id];
    Place place = packed({shape.kind, shape.type, {}, shape.index});
    if (shape.kind == Place::Kind::Parameter) place.index += first_lent_;
    if (shape.base) place.base = place_of(shape.base, indices);
    if (shapes_.has_index(id)) {
      // A slice has no members, and nor has an array past its end.
      const bool is_member = shape.kind == Place::Kind::Member &&
                             shape.index < types_.member_count(shapes_[shape.base].type);
      if (!is_member) place = {Place::Kind::Element, place.type, place.base, 0, indices.front()};
      indices = indices.subspan(1);
    }
    return function_.places.add(place);
  }

  void rewrite_call(ValueId value) {
    const Instance::Call& call = instance_.calls.at(value);
    const Instance& callee = in_.instances[call.callee];
    const auto listed = function_.operands_of(value);
    std::vector<Operand> arguments;
    for (size_t i = 0; const Operand argument : std::vector(listed.begin(), listed.end())) {
      const uint32_t first = callee.of_parameter[i++];
      const auto loose = indices_.find(argument.value());
      if (loose == indices_.end()) {
        const ConstId constant = argument.constant();
        if (!constant || !is_reference(in_.cx.constants[constant].type)) {
          arguments.push_back(pack(argument));
        }
        continue;
      }
      for (size_t slot = 0;
           const ShapeId step : shapes_.indexed_steps(callee.referents[first].shape)) {
        if (shapes_[step].kind == Place::Kind::Element) arguments.push_back(loose->second[slot]);
        ++slot;
      }
      if (!callee.referents[first].is_part || !callee.referents[first].shape) continue;
      const auto [start, length] = bounds_of(argument.value());
      arguments.insert(arguments.end(), {start, length});
    }
    for (const ShapeId variable : call.lent) {
      std::span<const Operand> none;
      arguments.emplace_back(place_of(variable, none));
    }
    function_.insts[value].operands = function_.operand_lists.add(arguments);
    function_.insts[value].detail = in_.functions.at(call.callee).index;
  }

  Resolution& in_;
  Shapes& shapes_;
  const Types& types_;
  const Instance& instance_;
  Function& function_;
  Editor editor_;
  /// For each parameter as it was written, its first one now.
  std::vector<uint32_t> first_parameters_;
  uint32_t first_lent_ = 0;
  /// Of each value that is a reference.
  std::unordered_map<ValueId, std::vector<Operand>> indices_;
  std::unordered_map<ValueId, Bounds> bounds_;
};

}  // namespace

void resolve_references(Module& module, Context& cx) {
  Instances instances(module, cx);
  if (cx.diagnostics.has_errors()) return;
  Resolution resolution{
      instances, {instances, packed_width(module, instances, cx.types), cx.types}, {}, cx};

  // A function that is given no reference has one instance, which takes its place.
  Store<FunctionId, bool> stays(module.functions.size(), false);
  for (const InstanceId id : instances.reached()) {
    const FunctionId source = instances[id].source;
    stays[source] = instances[id].of_result == 0;
    resolution.functions[id] =
        stays[source] ? source : module.functions.add(module.functions[source]);
  }
  for (const auto& [id, function] : resolution.functions) {
    const Instance& instance = instances[id];
    if (!instance.referents.empty())
      InstanceRewriter(resolution, instance, module.functions[function]).run();
  }
  for (const FunctionId id : stays.ids()) {
    Function& function = module.functions[id];
    if (!stays[id]) function = {std::move(function.name), function.span};
  }
  module.has_references = false;
  order_functions(module);
}

}  // namespace gpuc::mir
