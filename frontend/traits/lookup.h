// Finds what `value.name()` and `Type::name` mean, by Rust's rules: at each step of dereferencing,
// a receiver by value comes before a borrowed one, and an inherent member before a trait's.
//
// Only where those rules find nothing does the rest of the library count: its traits that are not
// imported, and the methods that core and glam lack.
#pragma once

#include "frontend/traits/solver.h"

namespace gpuc::sema {

/// How far a search looks.
enum class Reach : uint8_t {
  Rust,
  Library,
  /// Private members and traits that are not imported count too, for the sake of a message.
  Everywhere,
};

struct Pick {
  /// A member of an inherent `impl` or of a trait; or none.
  DefId member;
  /// Another that is just as good, if there is one.
  DefId rival;
  TypeId self;
  /// What happens to a method's receiver.
  uint16_t derefs = 0;
  bool is_borrowed = false;
  bool is_mutable = false;

  explicit operator bool() const { return static_cast<bool>(member); }
};

class Lookup {
 public:
  /// `environment` is read at each search, and must outlive this.
  Lookup(Items& items, Impls& impls, Solver& solver, Inference& inference,
         const Environment& environment)
      : items_(items),
        names_(items.names),
        types_(items.cx.types),
        impls_(impls),
        solver_(solver),
        inference_(inference),
        environment_(environment) {}

  Pick method(TypeId receiver, Symbol name, Reach reach);
  Pick associated(TypeId type, Symbol name, Reach reach);
  /// The inherent function or constant of this name that may be used here, if any.
  DefId inherent(TypeId type, Symbol name);
  /// The type of `*value`, by a reference or by `Deref`; or none.
  TypeId dereference(TypeId type);
  /// The trait with `self` as its `Self`, and variables for its other arguments.
  TypeId bound_for(DefId trait, TypeId self);
  /// The members of the traits that the type has, for a suggestion or an editor.
  std::vector<DefId> trait_members(TypeId type);

 private:
  /// How a function takes its receiver.
  enum class Receiver : uint8_t { Any, None, Value, Shared, Mutable };
  struct Probe {
    TypeId self;
    Receiver receiver;
  };

  Receiver receiver_of(DefId member) const;
  Pick pick(std::span<const Probe> probes, Symbol name, Reach reach);
  void add_inherent(Probe probe, Symbol name, Reach reach, Pick& pick);
  void add_assumed(Probe probe, Symbol name, Pick& pick);
  void add_of_traits(Probe probe, std::span<const DefId> members, Reach reach, Pick& pick);
  bool is_extension(DefId member, TypeId self);
  bool is_in_older_glam(const std::optional<ast::Attr>& release) const;
  DefId as_in_this_glam(DefId member, TypeId self);
  /// The trait of the `impl` that the code stands in, or none.
  DefId trait_around();
  bool is_in_scope(DefId trait);
  std::vector<DefId> declared_members(Symbol name, Reach reach);
  bool takes(DefId member, Receiver receiver) const;

  Items& items_;
  Names& names_;
  Types& types_;
  Impls& impls_;
  Solver& solver_;
  Inference& inference_;
  const Environment& environment_;
};

}  // namespace gpuc::sema
