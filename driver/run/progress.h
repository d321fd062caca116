// A line on a terminal that shows how far long work has come, and goes away when that is done.
#pragma once

#include <fmt/format.h>

#include <chrono>
#include <cstdint>
#include <string_view>

#include "frontend/base/streams.h"

namespace gpuc::run {

class Progress {
 public:
  explicit Progress(std::string_view units) : units_(units) {}
  Progress(const Progress&) = delete;
  ~Progress() {
    if (shown_) std::fputs("\r\x1b[K", stderr);
  }

  void operator()(uint64_t done, uint64_t total) {
    if (!terminal_ || Clock::now() < next_) return;
    next_ = Clock::now() + std::chrono::milliseconds(100);
    shown_ = true;
    fmt::print(stderr, "\r{} of {} {}, {} s\x1b[K", done, total, units_,
               (Clock::now() - start_) / std::chrono::seconds(1));
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::string_view units_;
  bool terminal_ = stderr_is_terminal();
  bool shown_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_ = start_ + std::chrono::milliseconds(500);
};

}  // namespace gpuc::run
