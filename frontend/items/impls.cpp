#include "frontend/items/impls.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/error.h"
#include "frontend/base/hash.h"

namespace gpuc::sema {

size_t Impls::KeyHash::operator()(const Key& key) const noexcept {
  return hash_mix(hash_mix(0, key.head), key.id);
}

Impls::Head Impls::head_of(TypeId type) const {
  if (types_.is_abstract(type)) return kAnyHead;
  const Type outer = types_[type];
  const uint64_t detail = outer.kind == TypeKind::Tuple ? outer.count : types_.tag(type);
  return detail << 8 | static_cast<uint64_t>(outer.kind) << 1 | (outer.is_mutable ? 1 : 0);
}

// ---- The shader's own ----

/// Reading an `impl`'s type may need a constant of another `impl`, so this may be entered again.
void Impls::index() {
  while (next_def_ < names_.size()) {
    need_turn();
    const DefId id(next_def_++);
    if (names_[id].kind == DefKind::Impl && !items_.is_library(id)) index(id);
  }
}

void Impls::index(DefId impl) {
  const TypeId type = items_.type_of(impl, {});
  const TypeId bound = items_.trait_of(impl);
  const Head head = head_of(type);
  const Span header = items_.tree.span(names_[impl].item);
  // What gpuc cannot read in an `impl` for the host must not answer for the shader's types. After a
  // real error it does, so that nothing follows on from that.
  const bool is_left_out = !items_.cx.diagnostics.has_errors() && is_unreadable(impl, type, bound);
  if (is_left_out && types_.holds(type, kErrors)) return;
  if (bound && bound != ty::kError && !is_left_out) {
    const DefId trait = items_.definition(bound);
    declared_impls_[{type == ty::kError ? kAnyHead : head, trait.index}].push_back(impl);
    all_declared_impls_[trait].push_back(impl);
    if (names_[trait].entry) written_library_traits_.insert(items_.tree[names_[trait].name]);
  }
  for (const DefId member : names_.members(impl)) {
    const Symbol name = names_[member].name.symbol;
    const Span place = items_.tree.span(names_[member].item);
    if (!name) {
      gaps_.emplace(head, place);
    } else if (type == ty::kError || bound == ty::kError || is_left_out) {
      lost_members_.emplace(name, Lost{type == ty::kError ? kAnyHead : head, header});
    } else if (bound) {
      if (!names_.member(items_.definition(bound), name, Namespace::Values)) {
        lost_members_.emplace(name, Lost{head, place});
      }
    } else if (names_.member(impl, name, Namespace::Values) == member) {
      declared_members_[{head, name.index}].push_back(member);
    }
  }
}

bool Impls::is_unreadable(DefId impl, TypeId type, TypeId bound) {
  if (types_.holds(type, kErrors) || (bound && types_.holds(bound, kErrors))) return true;
  const auto is_broken = [&](const Predicate& each) { return types_.holds(each.subject, kErrors); };
  return types_.is_abstract(type) && std::ranges::any_of(items_.predicates(impl), is_broken);
}

bool Impls::is_written(Lang item) {
  index();
  return !written_library_traits_.empty() && written_library_traits_.contains(name_of(item).trait);
}

bool Impls::may_be_lost(TypeId type, ast::Name name) {
  index();
  if (names_.guess_skipped(name)) return true;
  const Head head = head_of(type);
  size_t found = 0;
  for (auto [lost, end] = lost_members_.equal_range(name.symbol); lost != end; ++lost) {
    const Head its = lost->second.head;
    if (its != head && its != kAnyHead && types_.kind(type) != TypeKind::Reference) continue;
    names_.guess(name.span, lost->second.place);
    if (++found == kMostGuessed) break;
  }
  for (auto [gap, end] = gaps_.equal_range(head); gap != end && found < kMostGuessed; ++gap) {
    if (names_.skipped().is_known(gap->second)) continue;
    names_.guess(name.span, gap->second);
    ++found;
  }
  return found != 0;
}

// ---- Both ----

std::span<const DefId> Impls::inherent(TypeId type, Symbol name) {
  index();
  const Key key{head_of(type), name.index};
  const DefId owner = types_.is_abstract(type) ? DefId() : items_.definition(type);
  if ((owner && !items_.is_library(owner)) || !names_.first_entry(name)) {
    const auto found = declared_members_.find(key);
    return found == declared_members_.end() ? std::span<const DefId>() : found->second;
  }
  if (const auto found = library_members_.find(key); found != library_members_.end()) {
    return found->second;
  }
  need_turn();
  if (types_.is_abstract(type)) type = ty::kNever;
  const std::vector<std::string> spelled = spelled_heads(type);
  std::vector<DefId> members;
  for (EntryId id = names_.first_entry(name); id; id = Library::entry(id).next) {
    const EntryId impl = Library::entry(id).owner;
    if (!impl || Library::entry(impl).kind != Library::Kind::InherentImpl) continue;
    std::vector<DefId> copies;
    add_copies(impl, type, spelled, copies);
    for (const DefId each : copies) members.push_back(names_.member(each, name, Namespace::Values));
  }
  // An `impl` of the shader's for a type of the library's has been reported, and still serves.
  if (const auto found = declared_members_.find(key); found != declared_members_.end()) {
    if (members.empty()) members = found->second;
  }
  return library_members_[key] = std::move(members);
}

std::vector<DefId> Impls::of_trait(DefId trait, TypeId type) {
  index();
  const bool wants_all = types_.kind(type) == TypeKind::Variable;
  std::vector<DefId> all;
  const auto add = [&](const auto& table, const auto& key) {
    if (const auto found = table.find(key); found != table.end()) {
      all.insert(all.end(), found->second.begin(), found->second.end());
    }
  };
  if (wants_all) {
    add(all_declared_impls_, trait);
  } else {
    add(declared_impls_, Key{kAnyHead, trait.index});
    if (head_of(type) != kAnyHead) add(declared_impls_, Key{head_of(type), trait.index});
  }
  if (!names_[trait].entry) return all;

  // No `impl` is for `!`, so it finds just those that are for any type.
  if (!wants_all && types_.is_abstract(type)) type = ty::kNever;
  const Key key{head_of(type), trait.index};
  if (library_impls_.contains(key)) {
    add(library_impls_, key);
    return all;
  }
  const std::vector<std::string> spelled = spelled_heads(type);
  std::vector<DefId> copies;
  for (EntryId id = names_.first_entry(names_[trait].name.symbol); id;
       id = Library::entry(id).next) {
    if (Library::entry(id).kind == Library::Kind::TraitImpl) add_copies(id, type, spelled, copies);
  }
  all.insert(all.end(), copies.begin(), copies.end());
  in_turn([this, key, copies = std::move(copies)] { library_impls_[key] = copies; });
  return all;
}

std::vector<DefId> Impls::all_of(DefId trait) {
  index();
  std::vector<DefId> all = entry_for(all_declared_impls_, trait);
  if (!names_[trait].entry) return all;
  for (EntryId id = names_.first_entry(names_[trait].name.symbol); id;
       id = Library::entry(id).next) {
    if (Library::entry(id).kind == Library::Kind::TraitImpl) add_copies(id, {}, {}, all);
  }
  return all;
}

// ---- The library's ----

const std::vector<TypeId>& Impls::list(ast::Name name) {
  if (const auto found = lists_.find(name.symbol); found != lists_.end()) return found->second;
  need_turn();
  const Tree& tree = items_.tree;
  const DefId id = names_.find(Names::kLibrary, name, Namespace::Types);
  if (!id) throw InternalError(fmt::format("the library has no list `{}`", tree[name]));
  std::vector<TypeId> types;
  const auto alias = names_[id].item ? tree.as<ast::TypeAlias>(names_[id].item) : std::nullopt;
  if (const auto tuple = alias ? tree.as<ast::TupleType>(alias->type) : std::nullopt) {
    for (const ast::TypeId member : tree[tuple->elements]) {
      const std::vector<TypeId>& more = list(tree.lone_name(tree.get<ast::Path>(member)));
      types.insert(types.end(), more.begin(), more.end());
    }
  } else {
    types.push_back(items_.type_of(id, name.span));
  }
  return lists_[name.symbol] = std::move(types);
}

std::vector<std::string> Impls::spelled_heads(TypeId type) const {
  std::vector<std::string> heads;
  const auto add = [&](std::string_view head) {
    heads.push_back(std::string(" ").append(head).append(" "));
  };
  const TypeKind kind = types_.kind(type);
  if (kind == TypeKind::Variable) {
    for (TypeId number = ty::kU8; number <= ty::kF64; ++number.index) add(types_.name(number));
  } else if (const DefId owner = items_.definition(type)) {
    add(items_.is_library(owner) ? items_.tree[names_[owner].name] : "");
  } else if (kind == TypeKind::Array || kind == TypeKind::Slice) {
    add(kind == TypeKind::Array ? "[;]" : "[]");
  } else if (kind == TypeKind::Tuple || kind == TypeKind::Reference) {
    add(kind == TypeKind::Tuple ? "()" : "&");
  } else {
    const std::string name = types_.name(type);
    add(std::string_view(name).substr(0, name.find('<')));
  }
  return heads;
}

void Impls::add_copies(EntryId impl, TypeId type, std::span<const std::string> spelled,
                       std::vector<DefId>& out) {
  const std::string_view heads = Library::entry(impl).detail();
  const auto is_listed = [&](std::string_view head) {
    return heads.find(head) != std::string_view::npos;
  };
  if (type && !heads.empty() && std::ranges::none_of(spelled, is_listed)) return;
  const Tree& tree = items_.tree;
  const ast::Item item = tree[names_.parse_entry(impl)];
  const ast::TypeId written = std::get<ast::Impl>(item.kind).type;
  // A variable is a literal's, as nothing is asked about any other.
  const bool is_literal = type && types_.kind(type) == TypeKind::Variable;
  const auto may_be = [&](TypeId other) {
    return !type || (is_literal ? Types::is_scalar(other) : head_of(other) == head_of(type));
  };
  const auto path = tree.as<ast::Path>(written);
  const Symbol self = path ? tree.lone_name(*path).symbol : Symbol();
  // `impl ... for V::Scalar` needs a copy only for the vectors of that number.
  const bool is_for_scalar =
      path && path->segments.size == 2 && tree[tree[path->segments].back().name] == "Scalar";
  const Symbol vector = is_for_scalar ? tree[path->segments][0].name.symbol : Symbol();
  std::vector<std::vector<TypeBinding>> choices(1);
  if (const auto each = tree.find(item.attrs, "each")) {
    for (const ast::Attr variable : tree[each->arguments]) {
      std::vector<std::vector<TypeBinding>> longer;
      // The index has said that the list holds the type, so the list need not be read.
      const bool is_known = variable.name.symbol == self && type && !is_literal && !heads.empty();
      for (const TypeId option : is_known ? std::span<const TypeId>(&type, 1)
                                          : list({std::get<ast::Word>(variable.value).text})) {
        if (variable.name.symbol == self && !may_be(option)) continue;
        if (variable.name.symbol == vector && !may_be(types_.scalar_of(option))) continue;
        for (const std::vector<TypeBinding>& choice : choices) {
          longer.emplace_back(choice).push_back({variable.name.symbol, option});
        }
      }
      choices = std::move(longer);
    }
  }
  for (const std::vector<TypeBinding>& choice : choices) {
    const DefId id = copy(impl, choice);
    const TypeId own = items_.type_of(id, {});
    if (types_.is_abstract(own) || may_be(own)) out.push_back(id);
  }
}

DefId Impls::copy(EntryId impl, const std::vector<TypeBinding>& bindings) {
  std::vector<uint32_t> key{impl.index};
  for (const TypeBinding& binding : bindings) key.push_back(binding.type.index);
  DefId& id = entry_for(copies_, key);
  if (!id) id = items_.expand(impl, bindings);
  return id;
}

}  // namespace gpuc::sema
