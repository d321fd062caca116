#include "backend/device/sim/races/history.h"

namespace gpuc::sim {

void History::add_row(Page& page, uint32_t number) const {
  page.rows[number] = std::make_unique<Access[]>(page_bytes_ >> page.shift);
  page.present |= 1U << number;
}

void History::refine(Page& page, uint8_t shift) const {
  const uint32_t split = std::exchange(page.shift, shift) - shift;
  for (uint32_t number = 0; number < kRows; ++number) {
    const std::unique_ptr<Access[]> coarse = std::move(page.rows[number]);
    if (!coarse) continue;
    add_row(page, number);
    for (uint32_t cell = 0; cell < page_bytes_ >> shift; ++cell)
      page.rows[number][cell] = coarse[cell >> split];
  }
}

void History::for_each(
    const std::function<void(uint64_t, uint32_t, bool, const Access&)>& visit) const {
  for (size_t index = 0; index < pages_.size(); ++index) {
    const Page& page = pages_[index];
    for (uint32_t number = 0; number < kRows; ++number) {
      for (uint32_t cell = 0; page.rows[number] && cell < page_bytes_ >> page.shift; ++cell) {
        if (page.rows[number][cell].time == 0) continue;
        visit(index * kPageBytes + (cell << page.shift), 1U << page.shift, (number & kWrites) != 0,
              page.rows[number][cell]);
      }
    }
  }
}

}  // namespace gpuc::sim
