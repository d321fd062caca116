// What the items that the parser skipped may have declared, as far as their words tell. A macro's
// call has its own words and those of the `macro_rules!` that it leads to.
#pragma once

#include <unordered_map>
#include <vector>

#include "frontend/syntax/ast.h"

namespace gpuc::sema {

/// The most places that are blamed for one name.
inline constexpr size_t kMostGuessed = 256;

class SkippedText {
 public:
  explicit SkippedText(const ast::Program& program);

  /// The items that have this word.
  std::vector<Span> holding(Symbol word) const { return find(word, holders_); }
  /// The items that have `Trait for`.
  std::vector<Span> implementing(Symbol trait) const { return find(trait, implementers_); }
  /// Whether the item at this place calls a macro whose rules were seen.
  bool is_known(Span item) const;
  bool defines_macro(Symbol name) const { return definitions_.contains(name); }

 private:
  using Index = std::unordered_map<Symbol, std::vector<const ast::SkippedItem*>>;
  std::vector<Span> find(Symbol word, const Index& index) const;

  const std::vector<ast::SkippedItem>& items_;
  Index holders_;
  Index implementers_;
  Index definitions_;
};

}  // namespace gpuc::sema
