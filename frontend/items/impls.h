// Finds the `impl`s that may apply to a type, by the outermost layer of that type.
//
// The library writes one `impl` for a list of types, as core and glam do with macros:
//
//     #[each(T = Floats)]
//     impl Zero for T { ... }
//
// Each copy is an ordinary `impl`, which is made when a shader first asks about its type.
#pragma once

#include <map>
#include <unordered_set>

#include "frontend/items/items.h"

namespace gpuc::sema {

class Impls {
 public:
  explicit Impls(Items& items) : items_(items), names_(items.names), types_(items.cx.types) {}

  /// Takes in the `impl`s that have been declared since the last call, as each question does first.
  void index();
  /// The functions and constants of this name in the inherent `impl`s that may be for the type.
  std::span<const DefId> inherent(TypeId type, Symbol name);
  /// The `impl`s of a trait that may be for the type.
  std::vector<DefId> of_trait(DefId trait, TypeId type);
  std::vector<DefId> all_of(DefId trait);
  /// Whether the shader has an `impl` of one of the language's traits.
  bool is_written(Lang item);
  /// Whether an `impl` that could not be read may have a member of this name, which is then
  /// noted as a mention of it.
  bool may_be_lost(TypeId type, ast::Name name);
  /// The types in one of the library's lists, which is an alias of a tuple of types and lists.
  const std::vector<TypeId>& list(ast::Name name);

 private:
  /// What two types have in common if their outermost layers are the same.
  using Head = uint64_t;
  static constexpr Head kAnyHead = UINT64_MAX;
  struct Key {
    Head head;
    uint32_t id;
    bool operator==(const Key&) const = default;
  };
  struct KeyHash {
    size_t operator()(const Key& key) const noexcept;
  };
  /// A member that cannot be called, and the place that has the error to say why.
  struct Lost {
    Head head;
    Span place;
  };
  using Table = std::unordered_map<Key, std::vector<DefId>, KeyHash>;

  Head head_of(TypeId type) const;
  void index(DefId impl);
  bool is_unreadable(DefId impl, TypeId type, TypeId bound);
  /// How the library's index spells the outermost layers that a type may have.
  std::vector<std::string> spelled_heads(TypeId type) const;
  /// Adds the copies of a library `impl` that may be for the type, or without one, all of them.
  void add_copies(EntryId impl, TypeId type, std::span<const std::string> spelled,
                  std::vector<DefId>& out);
  DefId copy(EntryId impl, const std::vector<TypeBinding>& bindings);

  Items& items_;
  Names& names_;
  Types& types_;

  uint32_t next_def_ = 0;
  /// These two are by the name of a member.
  Table declared_members_;
  Table library_members_;
  /// These two are by a trait.
  Table declared_impls_;
  Table library_impls_;
  std::unordered_map<DefId, std::vector<DefId>> all_declared_impls_;
  std::unordered_set<std::string_view> written_library_traits_;
  std::multimap<Symbol, Lost> lost_members_;
  /// The members with no name, which were skipped.
  std::multimap<Head, Span> gaps_;
  std::unordered_map<Symbol, std::vector<TypeId>> lists_;
  std::map<std::vector<uint32_t>, DefId> copies_;
};

}  // namespace gpuc::sema
