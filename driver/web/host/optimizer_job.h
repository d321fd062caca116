// The optimiser has a memory of its own, so a job crosses as a command line and standard input.
#pragma once

#include <array>
#include <cstring>
#include <string_view>

#include "backend/optimizer/module/optimizer.h"

namespace gpuc::web {

inline auto options_of(spirv::OptimizerJob& job) {
  // This stops compiling if the job gains a member.
  auto& [target, inlines, merges, shares, strips, words, error] = job;
  return std::array{&inlines, &merges, &shares, &strips};
}

inline std::string_view bytes_of(const std::vector<uint32_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

inline std::vector<uint32_t> words_of(std::string_view bytes) {
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint32_t));
  return words;
}

}  // namespace gpuc::web
