// Types that are not yet wholly known, and unification, which finds out the rest.
//
// A variable carries the set of types that it may still become: `1` starts as any integer, and a
// library's `T: Floats` as any of that bound. Unifying two variables intersects their sets.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontend/check/associated_types.h"
#include "frontend/types/type.h"

namespace gpuc::sema {

/// A `TypeId`, or a node of one `Inference`. A default one is no type, and is false.
class Ty {
 public:
  constexpr Ty() = default;
  constexpr Ty(TypeId known) : bits_(known.index) {}
  explicit operator bool() const { return bits_ != TypeId::kNone; }
  bool operator==(const Ty&) const = default;

  /// None for a node, even one that has since been worked out.
  TypeId id() const { return is_node() ? TypeId() : TypeId(bits_); }

 private:
  friend class Inference;
  static constexpr uint32_t kNode = 1U << 31;
  bool is_node() const { return bits_ >= kNode; }
  uint32_t node() const { return bits_ - kNode; }

  uint32_t bits_ = TypeId::kNone;
};

/// One bit for each scalar, vector and matrix type, one for all images and one for all the rest.
using TypeSet = uint64_t;

namespace sets {
constexpr TypeSet of(TypeId scalar) { return TypeSet{1} << (scalar.index - ty::kBool.index); }
inline constexpr TypeSet kBool = of(ty::kBool);
inline constexpr TypeSet kFloats = of(ty::kF32) | of(ty::kF64);
inline constexpr TypeSet kIntegers = of(ty::kF32) - of(ty::kU32);
inline constexpr TypeSet kNumbers = kIntegers | kFloats;
inline constexpr TypeSet kScalars = kBool | kNumbers;
inline constexpr TypeSet kImages = TypeSet{1} << 62;
inline constexpr TypeSet kOthers = TypeSet{1} << 63;
inline constexpr TypeSet kAll = ~TypeSet{0};

TypeSet containing(TypeId type, const Types& types);
/// The type of the lowest bit, which must be that of one type.
TypeId first_of(TypeSet set, Types& types);
}  // namespace sets

/// The outermost layer of a type.
struct Shape {
  std::optional<TypeKind> kind;  ///< nothing for a variable
  bool is_mutable = false;
  Ty element;
  uint32_t count = 0;  ///< of an array, vector, matrix or tuple
};

/// Names something that waits for a variable. Only its latest round counts.
struct Ticket {
  uint32_t index;
  uint32_t round;
};

/// `result` is `base::name`, which could not be worked out when it was written.
struct Projection {
  Ty base;
  Associated name;
  Ty result;
};

class Inference {
 public:
  explicit Inference(Types& types) : types_(types) {}

  Ty fresh(TypeSet allowed = sets::kAll);
  /// For a value of type `!`: it becomes `()` if nothing else decides.
  Ty fresh_diverging();
  Ty tuple(std::span<const Ty> members);
  Ty array(Ty element, uint32_t count) { return wrap({TypeKind::Array, false, element, count}); }
  Ty reference(Ty target, bool is_mutable) {
    return wrap({TypeKind::Reference, is_mutable, target});
  }
  /// Any type that has one `element`.
  Ty wrap(const Shape& shape);
  Ty project(Ty base, Associated name);

  /// The same type, with its outermost layer worked out as far as it can be.
  Ty shallow(Ty type) { return type.is_node() && type ? root_of(type) : type; }
  [[gnu::always_inline]] Shape shape(Ty type) {
    type = shallow(type);
    if (type.is_node()) return nodes_[type.node()].shape;
    const Type info = types_[type.id()];
    const uint32_t count =
        info.kind == TypeKind::Tuple ? types_.member_count(type.id()) : info.count;
    return {info.kind, info.is_mutable, info.element, count};
  }
  Ty tuple_member(Ty tuple, uint32_t index);
  /// None while it holds a variable.
  TypeId known(Ty type) { return type.is_node() ? known(type, 0) : type.id(); }
  bool is(Ty type, TypeId other) { return shallow(type) == other; }
  bool is_variable(Ty type) {
    type = shallow(type);
    return type.is_node() && !nodes_[type.node()].shape.kind;
  }
  /// What it is or may become.
  TypeSet possible(Ty type);
  bool is_within(Ty type, TypeSet set) { return (possible(type) & ~set) == 0; }
  /// Less the references around it, which are counted in `layers`.
  Ty strip_references(Ty type, uint16_t& layers) {
    layers = 0;
    const bool is_plain = !type.is_node() && types_.kind(type.id()) != TypeKind::Reference;
    return is_plain ? type : strip_each_reference(type, layers);
  }
  void collect_variables(Ty type, std::vector<Ty>& found);

  /// False if they cannot be the same. What was learnt before finding that out is kept.
  bool unify(Ty a, Ty b) { return (a == b && !a.is_node() && a != ty::kError) || unify(a, b, 0); }
  bool narrow(Ty type, TypeSet allowed);
  /// Gives a variable the type that Rust gives an undecided literal, if it is like one.
  void fall_back(Ty variable);
  /// All the nodes so far, by number.
  uint32_t node_count() const { return nodes_.size(); }
  static Ty node(uint32_t index);

  /// Calls `attempt` and then forgets what it did. Its result must hold no `Ty` that it made.
  template <class Attempt>
  auto probe(const Attempt& attempt) {
    const Snapshot snapshot = begin_probe();
    const auto result = attempt();
    end_probe(snapshot);
    return result;
  }

  /// Puts the ticket in `woken` when more is known of the variable.
  void wait(Ty variable, Ticket ticket);
  std::vector<Ticket> waiting_for(Ty variable);
  std::vector<Ticket> woken;
  /// Those that `project` had to put off, for the caller to take.
  std::vector<Projection> projections;

  /// The type `Error` took part in a unification.
  bool met_error() const { return met_error_; }
  /// Some type was nested past the limit, and was taken for an error.
  bool met_limit() const { return met_limit_; }

  /// As the user would write it, with `_`, `{integer}` or `{float}` for a variable.
  std::string name(Ty type);
  /// For a message: the name in backquotes, or the types that a variable may be.
  std::string describe(Ty type);

 private:
  using WaiterId = Id<struct WaiterTag>;
  struct Waiter {
    Ticket ticket;
    WaiterId next;
  };
  struct Node {
    Ty same_as;
    Shape shape;
    uint32_t first_member = 0;  ///< of a tuple
    uint32_t last_visit = 0;
    TypeSet allowed = sets::kAll;
    WaiterId first_waiter;
    WaiterId last_waiter;
    bool diverges = false;
  };
  struct Snapshot {
    size_t nodes, members, changes, projections;
    bool met_error;
  };

  Ty add(const Node& node);
  Ty root_of(Ty type);
  Ty strip_each_reference(Ty type, uint16_t& layers);
  Node& change(Ty type);
  Snapshot begin_probe();
  void end_probe(const Snapshot& snapshot);
  bool too_deep(uint32_t depth);
  TypeId intern(const Shape& shape, TypeId element);
  TypeId known(Ty type, uint32_t depth);
  bool unify(Ty a, Ty b, uint32_t depth);
  bool bind(Ty variable, Ty type);
  bool merge(Ty a, Ty b);
  void wake(Ty variable);
  void collect_variables(Ty type, std::vector<Ty>& found, uint32_t depth);
  void append_name(std::string& out, Ty type);

  Types& types_;
  std::vector<Node> nodes_;
  std::vector<Ty> members_;
  Store<WaiterId, Waiter> waiters_;
  std::vector<std::pair<uint32_t, Node>> changes_;  // to undo, while probing
  std::vector<Ty> scratch_;
  uint32_t probes_ = 0;
  uint32_t visits_ = 0;
  bool met_error_ = false;
  bool met_limit_ = false;
};

}  // namespace gpuc::sema
