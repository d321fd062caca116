// Who last touched each byte of one buffer, image or workgroup memory. It costs only what is used:
// a page has a row for each kind of access that it has seen, and a cell of a row is as wide as the
// narrowest access to that page. So a vector is one cell, and neighbouring bytes are still apart.
//
// A cell remembers two accesses of each kind: the first that nothing has yet ordered, and the
// latest. That finds nearly every race, and forgetting can never invent one.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "backend/device/sim/races/order.h"

namespace gpuc::sim {

struct Access {
  spirv::InstructionId instruction;
  Agent agent = {};
  /// It is 0 in a cell that is empty.
  Time time = 0;
};

class History {
 public:
  static constexpr uint32_t kPageBytes = 4096;
  /// The number of a row is the sum of those of these that hold for its accesses.
  static constexpr uint32_t kLatest = 1;
  static constexpr uint32_t kAtomic = 2;
  static constexpr uint32_t kWrites = 4;
  static constexpr uint32_t kRows = 8;

  struct Page {
    /// A cell has `1 << shift` bytes.
    uint8_t shift = 4;
    /// It has a bit for each row that exists.
    uint8_t present = 0;
    std::array<std::unique_ptr<Access[]>, kRows> rows;
  };

  History(Memory memory, uint64_t bytes)
      : memory(memory),
        page_bytes_(std::min<uint64_t>(std::bit_ceil(bytes + 16), kPageBytes)),
        pages_(bytes / kPageBytes + 1) {}

  /// The page in which a range begins, with cells that do not reach past the range.
  Page& page_for(uint64_t offset, uint64_t end) {
    Page& page = pages_[offset / kPageBytes];
    if (((offset | end) & ((1U << page.shift) - 1)) != 0)
      refine(page, std::countr_zero(offset | end));
    return page;
  }
  Access* row(Page& page, uint32_t number) {
    if (!page.rows[number]) add_row(page, number);
    return page.rows[number].get();
  }

  /// Calls `visit` with each access that is remembered, and the offset and size of its cell.
  void for_each(
      const std::function<void(uint64_t, uint32_t, bool writes, const Access&)>& visit) const;

  const Memory memory;

 private:
  void add_row(Page& page, uint32_t number) const;
  void refine(Page& page, uint8_t shift) const;

  uint32_t page_bytes_;
  std::vector<Page> pages_;
};

}  // namespace gpuc::sim
