// Makes a type from another, part by part. Types share their parts, so one can be exponentially
// larger than the program that made it, and no part may be visited twice.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <unordered_map>

#include "frontend/types/type.h"

namespace gpuc {

/// `rule(type, rewriter)` gives the new form of each type that holds one of `contents`.
template <class Rule>
class Rewriter {
 public:
  Rewriter(Types& types, Contents contents, Rule rule)
      : types_(types), contents_(contents), rule_(rule) {}

  TypeId operator()(TypeId type) {
    if (!types_.holds(type, contents_)) return type;
    constexpr uint32_t kVisitsWithoutTable = 32;
    if (++visits_ <= kVisitsWithoutTable) return rule_(type, *this);
    if (!done_) done_ = std::make_unique<std::unordered_map<TypeId, TypeId>>();
    if (const auto found = done_->find(type); found != done_->end()) return found->second;
    const TypeId result = rule_(type, *this);
    return (*done_)[type] = result;
  }

  /// The type with each of its arguments rewritten.
  TypeId parts(TypeId type) {
    const std::span<const TypeId> before = types_.arguments(type);
    std::array<TypeId, 8> few;
    std::vector<TypeId> many(before.size() > few.size() ? before.size() : 0);
    const std::span after(many.empty() ? few.data() : many.data(), before.size());
    for (size_t i = 0; i < after.size(); ++i) after[i] = (*this)(before[i]);
    if (std::ranges::equal(before, after)) return type;
    return types_.with_arguments(type, after);
  }

 private:
  Types& types_;
  Contents contents_;
  Rule rule_;
  uint32_t visits_ = 0;
  std::unique_ptr<std::unordered_map<TypeId, TypeId>> done_;
};

/// The type with `arguments[i]` in place of the generic parameter numbered `i`.
inline TypeId substitute(Types& types, TypeId type, std::span<const TypeId> arguments) {
  const auto rule = [&](TypeId part, auto& rewriter) -> TypeId {
    if (types.kind(part) != TypeKind::Parameter) return rewriter.parts(part);
    return types[part].count < arguments.size() ? arguments[types[part].count] : ty::kError;
  };
  return Rewriter(types, kParameters, rule)(type);
}

}  // namespace gpuc
