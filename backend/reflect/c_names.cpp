#include "backend/reflect/c_names.h"

#include <algorithm>

namespace gpuc::backend {
namespace {

/// Keywords of C and C++, and what compilers and the usual headers define. Each is between spaces.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class"
    " co_await co_return co_yield compl complex concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum errno explicit"
    " export extern false float for friend goto i386 if inline int linux long mutable namespace new"
    " noexcept not not_eq NULL nullptr offsetof operator or or_eq private protected public register"
    " reinterpret_cast requires restrict return short signed sizeof static static_assert"
    " static_cast stderr stdin stdout struct switch template this thread_local throw true try"
    " typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile"
    " while xor xor_eq ";

bool is_upper(char c) { return 'A' <= c && c <= 'Z'; }
bool is_digit(char c) { return '0' <= c && c <= '9'; }

/// One of <stdint.h>'s many types and limits.
bool looks_standard(std::string_view name) {
  const auto starts_with_any = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); });
  };
  if (name.ends_with("_t")) {
    return starts_with_any(
        {"int", "uint", "char", "wchar", "size", "ptrdiff", "max_align", "nullptr"});
  }
  return is_upper(name[0]) &&
         (name.ends_with("_MAX") || name.ends_with("_MIN") || name.ends_with("_WIDTH"));
}

std::string legal(std::string_view wanted) {
  std::string name;
  for (const char c : wanted) {
    const bool is_plain = is_upper(c) || is_digit(c) || ('a' <= c && c <= 'z');
    // C++ reserves every name with two underscores in a row.
    if (is_plain || !name.ends_with('_')) name += is_plain ? c : '_';
  }
  if (name.empty() || is_digit(name[0])) name.insert(0, "_");
  if (name.size() > 1 && name[0] == '_' && is_upper(name[1])) name.insert(0, "x");
  if (kReserved.find(' ' + name + ' ') != std::string_view::npos || looks_standard(name))
    name += '_';
  return name;
}

}  // namespace

bool CNames::is_taken(std::string_view wanted) const { return taken_.contains(legal(wanted)); }

std::string CNames::claim(std::string_view wanted) {
  const std::string stem = legal(wanted);
  std::string name = stem;
  while (!taken_.try_emplace(name, 1).second)
    name = legal(stem + '_' + std::to_string(++taken_[stem]));
  return name;
}

}  // namespace gpuc::backend
