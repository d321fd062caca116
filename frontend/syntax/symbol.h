// Names are compared and looked up far more often than they are read, so each spelling gets a
// number once. The numbers are dense: a table by `Symbol` can be a `Store`.
#pragma once

#include <memory>
#include <memory_resource>
#include <string_view>
#include <vector>

#include "frontend/base/hash_index.h"
#include "frontend/base/id.h"

namespace gpuc {

using Symbol = Id<struct SymbolTag>;

/// The keywords that can stand in a path, which have the same number in every table.
namespace sym {
inline constexpr Symbol kSelfValue{0};   // self
inline constexpr Symbol kSelfType{1};    // Self
inline constexpr Symbol kSuper{2};       // super
inline constexpr Symbol kCrate{3};       // crate
inline constexpr Symbol kUnderscore{4};  // _
inline constexpr Symbol kCrates{5};      // the nameless start of `::core`
}  // namespace sym

class Symbols {
 public:
  Symbols();

  /// Copies the text if it is new.
  Symbol intern(std::string_view text);
  /// None if nothing has been spelled so.
  Symbol find(std::string_view text) const;
  /// Lasts as long as the table.
  std::string_view operator[](Symbol symbol) const { return texts_[symbol]; }
  uint32_t size() const { return texts_.size(); }

 private:
  HashIndex<Symbol> index_;
  Store<Symbol, std::string_view> texts_;
  std::unique_ptr<std::pmr::monotonic_buffer_resource> storage_;
};

}  // namespace gpuc
