#include "frontend/syntax/symbol.h"

#include <algorithm>

#include "frontend/base/turn.h"

namespace gpuc {
namespace {

/// FNV-1a: names are short, so a hash with no set-up wins.
uint32_t hash_of(std::string_view text) {
  uint32_t hash = 2166136261U;
  for (const char c : text) hash = (hash ^ static_cast<uint8_t>(c)) * 16777619U;
  return hash ^ (hash >> 15);
}

}  // namespace

Symbols::Symbols() : storage_(std::make_unique<std::pmr::monotonic_buffer_resource>()) {
  for (const std::string_view keyword : {"self", "Self", "super", "crate", "_", "::"})
    intern(keyword);
}

Symbol Symbols::find(std::string_view text) const {
  return index_.find(hash_of(text), [&](Symbol known) { return texts_[known] == text; });
}

Symbol Symbols::intern(std::string_view text) {
  const auto is_it = [&](Symbol known) { return texts_[known] == text; };
  return index_.intern(hash_of(text), is_it, [&] {
    need_turn();
    auto* copy = static_cast<char*>(storage_->allocate(text.size() + 1, 1));
    std::ranges::copy(text, copy);
    return texts_.add({copy, text.size()});
  });
}

}  // namespace gpuc
