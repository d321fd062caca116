// What each name of an item means in each place: modules, `use`, privacy, and the standard library
// behind them all. Local variables and the members of types are found elsewhere.
#pragma once

#include <deque>
#include <functional>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "frontend/base/suggest.h"
#include "frontend/resolve/library.h"
#include "frontend/resolve/name_use.h"
#include "frontend/resolve/skipped.h"
#include "frontend/resolve/tree.h"

namespace gpuc::sema {

/// A module, a block that holds items, or the variants of an enum.
using ScopeId = Id<struct NameScopeTag>;

enum class Namespace : uint8_t { Types, Values };

enum class DefKind : uint8_t {
  Error,  ///< already reported, so its uses are not
  Module,
  Struct,
  Enum,
  Variant,
  Alias,
  Function,
  Const,
  Impl,
  BuiltIn,
  Wrapper,  ///< a built-in type with one argument, such as `RuntimeArray`
  Trait,
  Macro,
};

/// Something that a name can stand for.
struct Def {
  DefKind kind = DefKind::Error;
  ast::Name name;
  ast::ItemId item;
  ScopeId scope;       ///< in which the names that it uses are looked up
  ScopeId inner;       ///< that `name::` leads into
  ScopeId visible_in;  ///< none if it is public
  DefId parent;        ///< the trait or `impl` of a member, or the enum of a variant
  EntryId entry;       ///< of the library's
  uint32_t index = 0;  ///< of a variant; for a `Wrapper`, its `TypeKind`
  TypeId type;         ///< of a `BuiltIn`; for a `Const` without an item, the type whose it is
  /// It is an `Error` that was imported from a crate that is not there, and may have any method.
  bool may_be_trait = false;
};

/// "struct", "function" and so on.
std::string_view describe(DefKind kind);

/// Adds "did you mean", with a fix, if the suggester found a name.
void suggest(Diagnostic& diagnostic, const Suggester& suggester, Span written);

/// Adds what we write for one of GLSL's or HLSL's names, if it is one.
bool offer_our_name(Diagnostic& diagnostic, std::string_view foreign);

class Names {
 public:
  static constexpr ScopeId kLibrary{0};
  /// What a leading `::` leads into: the crates that the current one can name.
  static constexpr ScopeId kCrates{1};

  Names(ast::Program& program, Context& cx, Mentions& mentions, std::vector<NameUse>* uses);

  /// The scope inside a block, which is `outer` unless the block holds items.
  ScopeId declare_block(ast::ExprId block, ScopeId outer);
  /// The function or constant in whose body an item is declared, if any.
  DefId holder_of(DefId item) const { return scopes_[(*this)[item].scope].holder; }
  size_t declared_blocks() const { return blocks_.size(); }
  /// Those that this thread has taken through `*` imports.
  size_t& glob_steps() { return searches_->glob_steps; }

  /// These never move. More appear as blocks are declared and the library is read.
  const Def& operator[](DefId id) const { return defs_[id.index]; }
  uint32_t size() const { return defs_.size(); }
  /// The root module is declared in no scope.
  bool is_library(ScopeId scope) const { return scope && scopes_[scope].is_library; }
  /// `noise::hash` for a `hash` in the module `noise`.
  std::string path_of(DefId id) const;

  /// What a lone name means in a scope. None if nothing; an ambiguity is reported.
  DefId find(ScopeId from, ast::Name name, Namespace space);
  /// False for most names, which then need no search: no item or import of the user's has them.
  bool may_be_declared(Symbol name) {
    return !awaited_.empty() || binders_of(name) != 0 || (has_library_globs_ && first_entry(name));
  }
  /// As `find`, but less the library, and looking no further out than `stop`, which may be none.
  DefId find_declared(ScopeId from, ast::Name name, Namespace space, ScopeId stop = {});
  /// The variant that a lone name before `{` means, unless a type of that name is nearer.
  DefId find_variant_for_braces(ScopeId from, ast::Name name);
  /// What `inside::name` means. None if nothing; one that is private is reported.
  DefId find_in(ScopeId inside, ast::Name name, Namespace space, ScopeId from);
  /// The scope that `name::` leads into, if it is a module or an enum.
  ScopeId inside(DefId id);
  /// An enum's variants are defined right after it.
  static DefId variant(DefId enumeration, uint32_t index) {
    return DefId(enumeration.index + 1 + index);
  }

  // ---- Crates (crates.cpp) ----

  void declare_crates();
  /// The library is in no crate.
  ast::CrateId crate_of(ScopeId scope) const {
    return scope ? scopes_[scope].crate : ast::CrateId();
  }
  /// The root module of the root crate, and those of the crates that it names, directly or through
  /// others. As with rustc, only these are linked, and so only their entry points count.
  std::vector<ast::ItemId> linked_crates() const;
  /// The path that imports an item into a scope. It is empty if the scope cannot name its crate.
  std::string path_from(ScopeId from, DefId id) const;

  // ---- Names that may be in text that was not read (guesses.cpp) ----
  // Each of these is true if there is such text, and the name must then not be reported.

  /// A skipped item has the name among its words.
  bool guess_skipped(ast::Name name);
  /// Something that may be a trait is imported around `from`, from a crate that is not there.
  bool guess_absent_trait(ast::Name method, ScopeId from);
  void guess(Span use, Span text) { note({use, text.begin, true}); }
  const SkippedText& skipped() const { return skipped_; }

  // ---- Traits and `impl`s (members.cpp) ----

  /// The member of this name in a trait or an `impl`, if it has one.
  DefId member(DefId owner, Symbol name, Namespace space);
  std::vector<DefId> members(DefId owner);
  /// The functions and constants of this name in the shader's traits.
  std::span<const DefId> declared_trait_members(Symbol name) const;
  std::span<const DefId> library_trait_members(Symbol name, Namespace space);
  /// Whether the trait is declared or imported around a place, or is in Rust's prelude.
  bool is_in_scope(DefId trait, ScopeId from) const;
  /// Those of the shader's own traits that are so. One may come several times.
  std::vector<DefId> declared_traits_in_scope(ScopeId from) const;

  // ---- The standard library ----

  EntryId first_entry(Symbol name);
  ast::ItemId parse_entry(EntryId id) { return library_.item(id, program_, cx_.diagnostics); }
  /// Each call makes a new definition.
  DefId define_entry(EntryId id, DefId parent = {});
  /// A type or trait at the library's top level, which must be there.
  DefId library_type(std::string_view name);

  /// Who may use an item or field that is declared so in `scope`. None if everyone.
  ScopeId visibility(ast::Visibility written, ScopeId scope) const;
  bool can_see(ScopeId visible_in, ScopeId from) const;
  void report_private(std::string_view kind, ast::Name use, Span definition);
  void report_wrong_kind(std::string_view wanted, ast::Name name, DefId found);
  void report_duplicate(ast::Name second, Span first);
  /// Reports a name that the library leaves out on purpose, if it is one.
  bool report_unsupported(ast::Name name);
  /// Reports a name that was not found in `inside`, or if that is none, around `from`. It says
  /// nothing if text that might have declared the name was skipped. `others` has seen any further
  /// names that the user may have meant.
  void report_unknown(Code code, ast::Name name, Namespace space, ScopeId inside, ScopeId from,
                      Suggester others);
  /// False once there are so many errors that searching for each would take long.
  bool suggests() const {
    return cx_.diagnostics.unheld_error_count() < 100 && cx_.diagnostics.error_count() < 2000;
  }

  /// Notes that the code at `use` needs the item at `target`. To `record` a name does so too.
  void mention(Span use, Span target) { note({use, target.begin}); }
  void record(const NameUse& use);
  void record(Span use, DefId def, TypeId type = {});

 private:
  struct Binding {
    DefId def;
    ScopeId visible_in;
    Span span;
    Symbol name;
  };
  struct Glob {
    ScopeId source;
    ScopeId visible_in;
  };
  struct Scope {
    ScopeId parent;
    DefId owner;  ///< none for a block
    /// The function or constant that a block of the shader's stands in.
    DefId holder;
    ast::CrateId crate;
    bool is_library = false;
    /// Its file was not read to its end.
    bool is_cut_short = false;
    /// The skipped items and failed `*` imports in it, which may have declared any name.
    std::vector<Span> gaps;
    /// It is one of the library's modules, whose names come from the members of `entry`, if any.
    bool is_indexed = false;
    EntryId entry;
    std::vector<Glob> globs;
    std::vector<Symbol> names;
    /// The traits that it declares or imports, also those imported `as _`.
    std::vector<Binding> traits;
  };
  struct Searches {
    /// What the last search to enter a scope found there.
    struct Visit {
      uint32_t search = 0;
      Binding found;
      /// The library's modules that it passed a `*` for, and who may go that way.
      std::vector<Glob> met_modules;
    };
    uint32_t count = 0;
    Store<ScopeId, Visit> visits;
    size_t glob_steps = 0;
    /// Those of the scope that the last search began in.
    std::vector<Glob> met_modules;
  };
  struct Crate {
    ScopeId root;
    /// The names that its root's `extern crate ... as` items give.
    std::vector<Symbol> renamed;
    /// The dependencies that its code names.
    std::set<ast::CrateId> named;
  };
  struct Loaded {
    bool items = false;
    std::optional<EntryId> first;
  };
  struct Import {
    ast::Import tree;
    ScopeId scope;
    ScopeId visible_in;
  };
  /// An import that has bound its name in just one namespace.
  struct HalfImport {
    Import import;
    ScopeId within;
    Namespace missing;
  };
  /// How hard an import tries. It falls back on the library only when no other import can still
  /// bring the name in.
  enum class Attempt : uint8_t { Declared, WithLibrary, Last };

  /// `owner` is a scope, a trait or an `impl`.
  template <class I>
  static uint64_t key(I owner, Symbol name, Namespace space) {
    return uint64_t{owner.index} << 33 | uint64_t{name.index} << 1 | static_cast<uint64_t>(space);
  }
  static uint64_t bit_of(ScopeId scope) { return uint64_t{1} << scope.index % 64; }
  uint64_t binders_of(Symbol name) const {
    return name.index < binders_.size() ? binders_[name] : 0;
  }
  void note(Mention mention) {
    in_turn([=, this] { mentions_.all.push_back(mention); });
  }
  DefId add(const Def& def);
  ScopeId add_scope(ScopeId parent, DefId owner);
  ScopeId module_of(ScopeId scope) const;
  DefId define(ast::ItemId id, ScopeId scope, DefId parent = {});
  void define_members(DefId owner, List<ast::ItemId> items);
  void declare(ast::ItemId id, ScopeId scope, EntryId entry = {});
  void declare_blocks(DefId owner);
  void declare_module(DefId id);
  void declare_variants(DefId id);
  void bind(ScopeId scope, ast::Name name, Namespace space, DefId def, ScopeId visible_in);

  const Binding* bound(ScopeId scope, Symbol name, Namespace space) const;
  Binding search(ScopeId scope, ast::Name name, Namespace space);
  Binding search_globs(ScopeId scope, ast::Name name, Namespace space, uint32_t depth);
  /// Who may use what a `*` brings in.
  ScopeId narrowed(ScopeId visible_in, Glob glob) const;
  void meet(std::vector<Glob>& met, Glob module) const;
  Binding refuse_globs(ast::Name name, std::string message);
  DefId find_around(ScopeId from, ast::Name name, Namespace space, ScopeId stop);
  DefId find_keyword(ScopeId from, Symbol name) const;
  /// Notes the use of an item that has an error, which `record` is never told of.
  DefId with_mention(ast::Name name, DefId found);
  DefId find_in_library(Symbol name, Namespace space, ScopeId from);
  DefId define_built_in(Symbol name);
  Loaded& loaded(Symbol name);
  void load(Symbol name);
  void consider_names(Suggester& suggester, ScopeId scope, Namespace space, ScopeId from) const;
  void report_unknown_crate(Code code, ast::Name name, ScopeId from);
  std::string path_to_import(Symbol name, Namespace space, ScopeId from) const;
  /// Stops, and gives true, once `visit` does, or at a `*` that imports the library's `exported`.
  bool visit_traits(ScopeId from, const std::function<bool(const Binding&)>& visit,
                    DefId exported = {}) const;
  bool guess_gaps(ast::Name name, std::span<const ScopeId> searched);

  // crates.cpp
  const ast::CrateLink* link_named(Symbol name, ScopeId from) const;
  /// The result is empty unless a manifest or an option gives the name, and none if it is absent.
  std::optional<DefId> find_other_crate(ast::Name name, ScopeId from);
  DefId find_crate(ast::Name name, Namespace space, ScopeId from);
  bool is_of_2015(ScopeId scope) const {
    return crate_of(scope) && program_.crates[crate_of(scope)].is_of_2015;
  }
  bool report_absent_crate(ast::Name name, ScopeId from, bool may_be_crate);

  // library_modules.cpp
  void load_entry(EntryId id, ScopeId scope);
  void open_library_module(DefId id, EntryId entry);
  DefId follow_export(std::string_view path, Namespace space);
  DefId find_in_module(ScopeId module, ast::Name name, Namespace space);
  DefId find_number_constant(ScopeId module, ast::Name name);
  DefId find_in_met_modules(ast::Name name, Namespace space, ScopeId from);
  bool exports(ScopeId module, DefId def) const;
  /// A path to an item of this name in a built-in crate, if possible in that of `near`; or empty.
  std::string library_path(std::string_view name, ScopeId near);

  // imports.cpp
  void resolve_imports();
  bool try_import(const Import& import, Attempt attempt);
  DefId import_step(const Import& import, ScopeId within, ast::Name name, Namespace space,
                    Attempt attempt);
  bool import_last(const Import& import, ScopeId within, Attempt attempt);
  void bind_import(const Import& import, Namespace space, DefId def);
  /// Whether the name is there, and the import may not use it.
  bool is_private_to(const Import& import, ScopeId within, Namespace space);
  void complete_half_imports();
  /// `at` is the name in its path at which it failed, and `found` what that names, if anything.
  bool fail_import(const Import& import, uint32_t at, DefId found = {});

  ast::Program& program_;
  Tree tree_;
  Context& cx_;
  Library library_;
  SkippedText skipped_;
  Mentions& mentions_;
  std::vector<NameUse>* uses_;

  std::deque<Def> defs_;
  Store<ScopeId, Scope> scopes_;
  Store<ast::CrateId, Crate> crates_;
  DefId error_;
  std::unordered_map<uint64_t, Binding> bindings_;
  std::unordered_map<ast::ExprId, ScopeId> blocks_;
  /// The `bit_of` each scope that binds the name, but for the library's.
  Store<Symbol, uint64_t> binders_;
  PerThread<Searches> searches_;
  bool has_library_globs_ = false;

  Store<Symbol, Loaded> loaded_;
  std::unordered_set<uint64_t> loaded_in_modules_;
  std::unordered_map<uint64_t, DefId> members_;
  std::unordered_map<Symbol, std::vector<DefId>> declared_trait_members_;
  std::unordered_map<uint64_t, std::vector<DefId>> library_trait_members_;

  std::vector<Import> imports_;
  std::vector<HalfImport> half_imports_;
  /// How many imports that are not yet resolved would bind a name in a scope.
  std::unordered_map<uint64_t, uint32_t> awaited_;
  bool met_awaited_ = false;
  size_t import_waits_ = 0;
};

}  // namespace gpuc::sema
