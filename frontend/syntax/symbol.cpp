#include "frontend/syntax/symbol.h"

#include <algorithm>

namespace gpuc {
namespace {

constexpr size_t kFirstSlots = 1024;

/// FNV-1a: names are short, so a hash with no set-up wins.
uint32_t hash_of(std::string_view text) {
  uint32_t hash = 2166136261U;
  for (const char c : text) hash = (hash ^ static_cast<uint8_t>(c)) * 16777619U;
  return hash ^ (hash >> 15);
}

}  // namespace

Symbols::Symbols()
    : slots_(kFirstSlots), storage_(std::make_unique<std::pmr::monotonic_buffer_resource>()) {
  for (const std::string_view keyword : {"self", "Self", "super", "crate", "_"}) intern(keyword);
}

size_t Symbols::slot_of(std::string_view text, uint32_t hash) const {
  const size_t mask = slots_.size() - 1;
  for (size_t i = hash & mask;; i = (i + 1) & mask) {
    const Slot& slot = slots_[i];
    if (!slot.symbol || (slot.hash == hash && texts_[slot.symbol] == text)) return i;
  }
}

Symbol Symbols::find(std::string_view text) const {
  return slots_[slot_of(text, hash_of(text))].symbol;
}

Symbol Symbols::intern(std::string_view text) {
  const uint32_t hash = hash_of(text);
  Slot& slot = slots_[slot_of(text, hash)];
  if (slot.symbol) return slot.symbol;

  auto* copy = static_cast<char*>(storage_->allocate(text.size() + 1, 1));
  std::ranges::copy(text, copy);
  const Symbol symbol = texts_.add({copy, text.size()});
  slot = {hash, symbol};
  if (size_t{texts_.size()} * 2 > slots_.size()) grow();
  return symbol;
}

void Symbols::grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 4));
  for (const Slot& slot : old) {
    if (slot.symbol) slots_[slot_of(texts_[slot.symbol], slot.hash)] = slot;
  }
}

}  // namespace gpuc
