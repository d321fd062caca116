// What makes a type one that a value can have: it is finite, sized and within the limits. To check
// a struct or an enum also fills in its fields or variants for the later stages.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "frontend/traits/solver.h"

namespace gpuc::sema {

class Validity {
 public:
  Validity(Items& items, Impls& impls, Answers& answers);

  /// Reads all that is inside a type that holds no variable. It is false if no value can have the
  /// type, which is reported once.
  bool validate(TypeId type, Span use) {
    return type <= ty::kUnit ? type != ty::kError : validate_compound(type, use);
  }
  /// The same for the type of a variable or a result.
  bool validate_value(TypeId type, Span use);
  /// Checks what more a constant needs of a valid type.
  bool validate_constant(TypeId type, Span use);
  /// Whether a valid type is or ends in a slice.
  bool is_unsized(TypeId type) const;
  void report_never(Span span);

  /// Works out the projections in a type under the bounds of `owner`, which is optional.
  TypeId normalize(TypeId type, DefId owner, Span use);
  static TypeId normalize(Items& items, Impls& impls, Solver& solver, Inference& inference,
                          TypeId type, Span use);

  /// The position of a field of a struct, vector or matrix, which may hold variables.
  std::optional<uint32_t> find_field(TypeId type, Symbol name);
  std::optional<uint32_t> find_field(DefId variant, Symbol name);
  /// The number that stands for a variant. It is nothing after an error.
  std::optional<uint32_t> variant_value(DefId variant, Span use);
  /// Whether text that may have declared a field or a variant of the type was skipped.
  bool has_gaps(TypeId type) const;

  /// Whether no `impl` of the shader's gives the type, or a part of it, this method. Then it is the
  /// compiler's own operation.
  bool is_plain(Lang method, TypeId type);

  /// Whether a member of a trait has a default.
  bool has_body(DefId member) const;
  /// A member of an `impl` that does not suit its trait is never called in the trait's place.
  void mark_unsuited(DefId member) { unsuited_.insert(member); }
  bool is_unsuited(DefId member) const { return unsuited_.contains(member); }

 private:
  struct TypeFacts {
    Progress progress = Progress::NotBegun;
    bool is_valid = true;
    bool is_unsized = false;
    uint32_t depth = 0;
    uint64_t scalars = 1;
    /// It counts those of each field too, and those of an array's element once.
    uint64_t fields = 0;
  };

  /// The struct or enum that declares the type, if any.
  DefId declaration_of(TypeId type) const;
  bool is_validated(TypeId type) const {
    return type.index < facts_.size() && facts_[type].progress == Progress::Done;
  }
  bool validate_compound(TypeId type, Span use);
  bool validate_pointees();
  TypeFacts examine(TypeId type, Span use);
  void add_part(TypeFacts& whole, TypeId outer, TypeId part, Span span, bool may_be_unsized);
  TypeFacts read_fields(TypeId type, Span use);
  /// The type of a field of a struct or a variant, in an instance of its struct or enum.
  TypeId read_field(TypeId type, DefId record, uint32_t index, Span span);
  TypeFacts read_payloads(TypeId type, Span use);
  void read_struct_repr(TypeId type, List<ast::Attr> attrs);
  bool read_variants(TypeId type);
  TypeId read_enum_repr(List<ast::Attr> attrs, bool has_payloads);
  bool is_plain(DefId trait, TypeId type, std::unordered_set<TypeId>& seen);

  Items& items_;
  Impls& impls_;
  Answers& answers_;
  Names& names_;
  Context& cx_;
  Tree tree_;
  Store<TypeId, TypeFacts> facts_;
  /// The position of each field, by its struct and its name.
  std::unordered_map<uint64_t, uint32_t> fields_;
  std::unordered_set<DefId> unsuited_;
  /// The types behind device addresses wait until no other is under way, as they may hold that one.
  std::vector<std::pair<TypeId, Span>> pointees_;
  uint32_t under_way_ = 0;
};

}  // namespace gpuc::sema
