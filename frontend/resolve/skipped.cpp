#include "frontend/resolve/skipped.h"

#include <algorithm>
#include <unordered_set>

namespace gpuc::sema {

SkippedText::SkippedText(const ast::Program& program) : items_(program.skipped_items) {
  for (const ast::SkippedItem& item : items_) {
    for (const Symbol word : item.words) holders_[word].push_back(&item);
    for (const Symbol trait : item.implemented) implementers_[trait].push_back(&item);
    if (item.defined_macro) definitions_[item.defined_macro].push_back(&item);
  }
}

std::vector<Span> SkippedText::find(Symbol word, const Index& index) const {
  std::vector<Span> places;
  std::unordered_set<Symbol> macros;
  std::vector<const ast::SkippedItem*> pending;
  const auto add = [&](const Index& from, Symbol key) {
    const auto found = from.find(key);
    if (found == from.end()) return;
    const size_t count = std::min(found->second.size(), kMostGuessed);
    pending.insert(pending.end(), found->second.begin(),
                   found->second.begin() + static_cast<ptrdiff_t>(count));
  };
  add(index, word);
  for (size_t i = 0; i < pending.size() && i < kMostGuessed; ++i) {
    const ast::SkippedItem& item = *pending[i];
    if (!item.defined_macro) {
      places.push_back(item.span);
    } else if (macros.insert(item.defined_macro).second) {
      add(holders_, item.defined_macro);
    }
  }
  return places;
}

bool SkippedText::is_known(Span item) const {
  const auto found = std::ranges::lower_bound(items_, item, {}, &ast::SkippedItem::span);
  return found != items_.end() && found->span == item && defines_macro(found->called_macro);
}

}  // namespace gpuc::sema
