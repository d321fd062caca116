#include "frontend/check/inference.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "frontend/base/limits.h"

namespace gpuc::sema {
namespace {

constexpr uint32_t kScalarCount = std::popcount(sets::kScalars);
constexpr uint32_t kFirstMatrixBit = 4 * kScalarCount;
constexpr uint32_t kVec3ABit = kFirstMatrixBit + 3;
constexpr TypeSet kSingleTypes = (TypeSet{2} << kVec3ABit) - 1;

}  // namespace

TypeSet sets::containing(TypeId type, const Types& types) {
  if (Types::is_scalar(type)) return of(type);
  if (type == ty::kVec3A) return TypeSet{1} << kVec3ABit;
  const Type info = types[type];
  if (info.kind == TypeKind::Vector) return of(info.element) << (kScalarCount * (info.count - 1));
  if (info.kind == TypeKind::Matrix) return TypeSet{1} << (kFirstMatrixBit + info.count - 2);
  return info.kind == TypeKind::Image ? kImages : kOthers;
}

TypeId sets::first_of(TypeSet set, Types& types) {
  const uint32_t bit = std::countr_zero(set);
  if (bit == kVec3ABit) return ty::kVec3A;
  if (bit >= kFirstMatrixBit) return types.matrix(bit - kFirstMatrixBit + 2);
  const TypeId scalar(ty::kBool.index + bit % kScalarCount);
  return bit < kScalarCount ? scalar : types.vector(scalar, bit / kScalarCount + 1);
}

// ---- Making types ----

Ty Inference::node(uint32_t index) { return TypeId(Ty::kNode + index); }

Ty Inference::add(const Node& added) {
  push(nodes_, added);
  return node(nodes_.size() - 1);
}

Ty Inference::fresh(TypeSet allowed) {
  if (std::has_single_bit(allowed) && (allowed & kSingleTypes) != 0) {
    return sets::first_of(allowed, types_);
  }
  return add({.allowed = allowed});
}

Ty Inference::fresh_diverging() { return add({.diverges = true}); }

Ty Inference::tuple(std::span<const Ty> members) {
  if (members.empty()) return ty::kUnit;
  const Ty type = add({.shape = {TypeKind::Tuple, false, {}, static_cast<uint32_t>(members.size())},
                       .first_member = static_cast<uint32_t>(members_.size())});
  members_.insert(members_.end(), members.begin(), members.end());
  const bool is_known = std::ranges::all_of(members, [&](Ty m) { return !shallow(m).is_node(); });
  return is_known ? known(type) : type;
}

TypeId Inference::intern(const Shape& shape, TypeId element) {
  if (element == ty::kError) return element;
  if (shape.kind == TypeKind::Array) return types_.array(element, shape.count);
  if (shape.kind == TypeKind::Slice) return types_.slice(element);
  if (shape.kind == TypeKind::RuntimeArray) return types_.runtime_array(element);
  if (shape.kind == TypeKind::MaybeUninit) return types_.maybe_uninit(element);
  if (shape.kind == TypeKind::SampledImage) return types_.sampled_image(element);
  return types_.reference(element, shape.is_mutable);
}

Ty Inference::wrap(const Shape& shape) {
  const TypeId element = shallow(shape.element).id();
  return element ? intern(shape, element) : add({.shape = shape});
}

Ty Inference::project(Ty base, Associated name) {
  if (const TypeId type = known(base)) {
    if (const TypeId result = associated_type(type, name, types_)) return result;
  }
  projections.push_back({base, name, fresh()});
  return projections.back().result;
}

// ---- Looking at types ----

Ty Inference::root_of(Ty type) {
  Ty root = type;
  while (root.is_node() && nodes_[root.node()].same_as) root = nodes_[root.node()].same_as;
  while (probes_ == 0 && type != root) type = std::exchange(nodes_[type.node()].same_as, root);
  return root;
}

Ty Inference::tuple_member(Ty tuple, uint32_t index) {
  tuple = shallow(tuple);
  if (!tuple.is_node()) return types_.member(tuple.id(), index);
  return members_[nodes_[tuple.node()].first_member + index];
}

bool Inference::too_deep(uint32_t depth) {
  if (depth > limits::kNesting) met_limit_ = true;
  return depth > limits::kNesting;
}

TypeId Inference::known(Ty type, uint32_t depth) {
  type = shallow(type);
  if (!type.is_node()) return type.id();
  if (too_deep(depth)) return ty::kError;
  const Shape outer = shape(type);
  if (!outer.kind) return {};
  TypeId result;
  if (outer.kind == TypeKind::Tuple) {
    std::vector<TypeId> members;
    for (uint32_t i = 0; i < outer.count; ++i) {
      const TypeId member = known(tuple_member(type, i), depth + 1);
      if (!member) return {};
      members.push_back(member);
    }
    result = std::ranges::count(members, ty::kError) != 0 ? ty::kError : types_.tuple(members);
  } else {
    const TypeId element = known(outer.element, depth + 1);
    if (!element) return {};
    result = intern(outer, element);
  }
  change(type).same_as = result;
  return result;
}

TypeSet Inference::possible(Ty type) {
  type = shallow(type);
  if (!type.is_node()) return sets::containing(type.id(), types_);
  return is_variable(type) ? nodes_[type.node()].allowed : sets::kOthers;
}

Ty Inference::strip_each_reference(Ty type, uint16_t& layers) {
  for (Shape outer = shape(type); outer.kind == TypeKind::Reference; outer = shape(type)) {
    if (too_deep(++layers)) return ty::kError;
    type = outer.element;
  }
  return shallow(type);
}

void Inference::collect_variables(Ty type, std::vector<Ty>& found) {
  ++visits_;
  collect_variables(type, found, 0);
}

void Inference::collect_variables(Ty type, std::vector<Ty>& found, uint32_t depth) {
  type = shallow(type);
  if (!type.is_node() || too_deep(depth)) return;
  if (std::exchange(nodes_[type.node()].last_visit, visits_) == visits_) return;
  const Shape outer = shape(type);
  if (!outer.kind) {
    found.push_back(type);
  } else if (outer.kind != TypeKind::Tuple) {
    collect_variables(outer.element, found, depth + 1);
  } else {
    for (uint32_t i = 0; i < outer.count; ++i) {
      collect_variables(tuple_member(type, i), found, depth + 1);
    }
  }
}

// ---- Unification ----

bool Inference::unify(Ty a, Ty b, uint32_t depth) {
  a = shallow(a);
  b = shallow(b);
  if (a == ty::kError || b == ty::kError) {
    met_error_ = true;
    std::vector<Ty> variables;
    collect_variables(a == ty::kError ? b : a, variables);
    for (const Ty variable : variables) bind(variable, ty::kError);
    return true;
  }
  if (a == b || too_deep(depth)) return true;
  if (!a.is_node()) std::swap(a, b);
  if (!a.is_node()) return false;
  const Shape left = shape(a);
  const Shape right = shape(b);
  if (!left.kind) return right.kind ? bind(a, b) : merge(a, b);
  if (!right.kind) return bind(b, a);
  if (left.kind != right.kind || left.is_mutable != right.is_mutable || left.count != right.count) {
    return false;
  }
  if (left.kind == TypeKind::Tuple) {
    for (uint32_t i = 0; i < left.count; ++i) {
      if (!unify(tuple_member(a, i), tuple_member(b, i), depth + 1)) return false;
    }
  } else if (!unify(left.element, right.element, depth + 1)) {
    return false;
  }
  // Types that share their parts would otherwise be compared exponentially many times.
  if (!met_limit_) change(a).same_as = b;
  return true;
}

bool Inference::bind(Ty variable, Ty type) {
  if (type != ty::kError && (possible(type) & possible(variable)) == 0) return false;
  if (type.is_node()) {
    scratch_.clear();
    collect_variables(type, scratch_);
    if (std::ranges::count(scratch_, variable) != 0) return false;
    if (met_limit_) type = ty::kError;
  }
  wake(variable);
  change(variable).same_as = type;
  return true;
}

bool Inference::merge(Ty a, Ty b) {
  const TypeSet both = possible(a) & possible(b);
  if (both == 0) return false;
  narrow(a, both);
  narrow(b, both);
  if (!is_variable(a)) return true;
  const Node from = nodes_[a.node()];
  change(a).same_as = b;
  Node& into = change(b);
  into.diverges |= from.diverges;
  if (probes_ == 0 && from.first_waiter) {
    waiters_[from.last_waiter].next = into.first_waiter;
    if (!into.first_waiter) into.last_waiter = from.last_waiter;
    into.first_waiter = from.first_waiter;
  }
  return true;
}

bool Inference::narrow(Ty type, TypeSet allowed) {
  type = shallow(type);
  if (type == ty::kError) return true;
  const TypeSet before = possible(type);
  const TypeSet after = before & allowed;
  if (after == 0 || after == before) return after != 0;
  if (std::has_single_bit(after) && (after & kSingleTypes) != 0) {
    return bind(type, sets::first_of(after, types_));
  }
  wake(type);
  change(type).allowed = after;
  return true;
}

void Inference::fall_back(Ty variable) {
  variable = shallow(variable);
  if (!is_variable(variable)) return;
  if (!is_within(variable, sets::kScalars)) {
    if (nodes_[variable.node()].diverges) bind(variable, ty::kUnit);
    return;
  }
  for (const TypeId usual : {ty::kI32, ty::kU32, ty::kF64}) {
    if (bind(variable, usual)) return;
  }
  bind(variable, sets::first_of(possible(variable), types_));
}

// ---- Probing and waiting ----

Inference::Node& Inference::change(Ty type) {
  if (probes_ != 0) changes_.emplace_back(type.node(), nodes_[type.node()]);
  return nodes_[type.node()];
}

Inference::Snapshot Inference::begin_probe() {
  ++probes_;
  return {nodes_.size(), members_.size(), changes_.size(), projections.size(), met_error_};
}

void Inference::end_probe(const Snapshot& snapshot) {
  for (; changes_.size() > snapshot.changes; changes_.pop_back()) {
    nodes_[changes_.back().first] = changes_.back().second;
  }
  nodes_.resize(snapshot.nodes);
  members_.resize(snapshot.members);
  projections.resize(snapshot.projections);
  met_error_ = snapshot.met_error;
  --probes_;
}

void Inference::wait(Ty variable, Ticket ticket) {
  Node& waited = nodes_[shallow(variable).node()];
  waited.first_waiter = waiters_.add({ticket, waited.first_waiter});
  if (!waited.last_waiter) waited.last_waiter = waited.first_waiter;
}

std::vector<Ticket> Inference::waiting_for(Ty variable) {
  std::vector<Ticket> tickets;
  for (WaiterId id = nodes_[shallow(variable).node()].first_waiter; id; id = waiters_[id].next) {
    tickets.push_back(waiters_[id].ticket);
  }
  return tickets;
}

void Inference::wake(Ty variable) {
  if (probes_ != 0) return;
  Node& waited = nodes_[variable.node()];
  for (WaiterId id = waited.first_waiter; id; id = waiters_[id].next) {
    woken.push_back(waiters_[id].ticket);
  }
  waited.first_waiter = waited.last_waiter = {};
}

// ---- Names ----

std::string Inference::name(Ty type) {
  std::string out;
  append_name(out, type);
  return out;
}

void Inference::append_name(std::string& out, Ty type) {
  constexpr size_t kLongestName = 300;
  if (out.size() > kLongestName) {
    if (!out.ends_with("...")) out += "...";
    return;
  }
  if (const TypeId id = known(type)) {
    out += id == ty::kError ? "_" : types_.name(id);
    return;
  }
  const Shape outer = shape(type);
  const auto around = [&](std::string_view before, std::string_view after) {
    out += before;
    append_name(out, outer.element);
    out += after;
  };
  if (!outer.kind) {
    out += is_within(type, sets::kIntegers) ? "{integer}"
           : is_within(type, sets::kFloats) ? "{float}"
                                            : "_";
  } else if (outer.kind == TypeKind::Tuple) {
    for (uint32_t i = 0; i < outer.count; ++i) {
      out += i == 0 ? "(" : ", ";
      append_name(out, tuple_member(type, i));
    }
    out += outer.count == 1 ? ",)" : ")";
  } else if (outer.kind == TypeKind::Array) {
    around("[", fmt::format("; {}]", outer.count));
  } else if (outer.kind == TypeKind::Slice) {
    around("[", "]");
  } else if (outer.kind == TypeKind::Reference) {
    around(outer.is_mutable ? "&mut " : "&", "");
  } else if (outer.kind == TypeKind::MaybeUninit) {
    around("MaybeUninit<", ">");
  } else {
    around(outer.kind == TypeKind::SampledImage ? "SampledImage<" : "RuntimeArray<", ">");
  }
}

std::string Inference::describe(Ty type) {
  TypeSet set = possible(type);
  if (!is_variable(type) || (set & sets::kOthers) != 0) return fmt::format("`{}`", name(type));
  if (set == sets::kIntegers) return "an integer";
  if (set == sets::kFloats) return "a float";
  if (set == sets::kImages) return "an image";
  constexpr int kMostListed = 8;
  if (set == sets::kNumbers) return "a number";
  if (std::popcount(set) > kMostListed) {
    TypeSet scalars = 0;
    for (uint32_t shift = 0; shift < kFirstMatrixBit; shift += kScalarCount) {
      scalars |= set >> shift & sets::kScalars;
    }
    const char* kind = (scalars & ~sets::kIntegers) == 0 ? "integers"
                       : (scalars & sets::kBool) == 0    ? "numbers"
                                                         : "numbers or `bool`s";
    if ((set & sets::kScalars) == set) return "a number or a `bool`";
    return fmt::format("{} {}",
                       (set & sets::kScalars) != 0 ? "a scalar or vector of" : "a vector of", kind);
  }
  std::string list;
  for (set &= kSingleTypes; set != 0; set &= set - 1) {
    if (!list.empty()) list += std::has_single_bit(set) ? " or " : ", ";
    list += fmt::format("`{}`", types_.name(sets::first_of(set, types_)));
  }
  return list;
}

}  // namespace gpuc::sema
