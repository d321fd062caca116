// Few changes to bytes leave text that parses, so most are made to tokens, brackets and lines.
#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace {

using Random = std::minstd_rand;
using Pieces = std::vector<std::string_view>;

/// Within a row, any word may stand for another.
const std::vector<Pieces>& kin() {
  static const std::vector<Pieces> rows = {
      {"0", "1", "2", "3", "4", "31", "32", "64", "255", "65536", "2147483647", "2147483648",
       "4294967295", "18446744073709551615", "(-1)"},
      {"u32",  "i32",  "f32",  "u64",      "i64",         "f64",   "usize", "bool",
       "Vec2", "Vec3", "Vec4", "UVec3",    "IVec2",       "BVec2", "DVec3", "Mat2",
       "Mat3", "Mat4", "()",   "[u32; 2]", "(u32, bool)", "_"},
      {"u8", "i8", "u16", "i16", "f16", "u32", "f32", "U8Vec4", "I16Vec2", "F16Vec4", "[f16; 2]"},
      {"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"},
      {"<", ">", "==", "!=", "<=", ">=", "&&", "||"},
      {"=", "+=", "-=", "*=", "/=", "<<=", "|="},
      {"break", "continue", "return", "kill()", "loop {}"},
      {"true", "false", "{ return }", "{ break }", "{ continue }"},
      {"if", "while"},
      {"..", "..="},
      {"uniform", "storage_buffer", "push_constant", "workgroup", "flat", "patch", "ray_payload",
       "hit_attribute", "per_primitive_ext", "aliased"},
      {"vertex", "fragment", "compute(threads(1))", "ray_generation", "closest_hit", "any_hit",
       "miss", "intersection", "callable", "tessellation_control", "tessellation_evaluation",
       "task_ext"}};
  return rows;
}

/// What to put before and after a piece.
constexpr std::array<std::array<std::string_view, 2>, 12> kWrappers = {
    {{"{ ", " }"},
     {"loop { break ", " }"},
     {"loop { ", " break; }\n"},
     {"if false { ", " }\n"},
     {"for _ in 0..2 { ", " }\n"},
     {"'b: { ", " }"},
     {"{ return; ", " }"},
     {"(", ",).0"},
     {"[", "; 2][1]"},
     {"*&", ""},
     {"&mut ", ""},
     {"match 1 { 0 => return, _ => ", " }"}}};

std::string_view any_of(const Pieces& list, Random& random) { return list[random() % list.size()]; }

bool in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool in_operator(char c) { return std::string_view("+-*/%&|^<>=!.").find(c) != std::string::npos; }

enum class Piece : uint8_t { Word, Operator, Brackets, Line };

/// Leaves out comments. Never empty.
Pieces pieces_of(std::string_view text, Piece kind) {
  Pieces found;
  std::vector<size_t> open;
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    end = at + 1;
    const auto in_run = kind == Piece::Word ? in_word : in_operator;
    if (text.substr(at, 2) == "//" || kind == Piece::Line) {
      end = std::min(text.find('\n', at), text.size() - 1) + 1;
      if (text[at] != '/') found.push_back(text.substr(at, end - at));
    } else if (kind != Piece::Brackets && in_run(text[at])) {
      while (end < text.size() && in_run(text[end])) ++end;
      found.push_back(text.substr(at, end - at));
    } else if (kind == Piece::Brackets && (text[at] == '(' || text[at] == '{' || text[at] == '[')) {
      open.push_back(at);
    } else if (!open.empty() && (text[at] == ')' || text[at] == '}' || text[at] == ']')) {
      found.push_back(text.substr(open.back() + 1, at - open.back() - 1));
      open.pop_back();
    }
  }
  return found.empty() ? Pieces{text} : found;
}

/// Changes one piece of `text`, perhaps to another.
std::string mutated(std::string_view text, Random& random) {
  const auto kind = static_cast<Piece>(random() % 4);
  const Pieces pieces = pieces_of(text, kind);
  const std::string_view old = any_of(pieces, random);
  std::string fresh(any_of(pieces, random));
  std::vector<const Pieces*> rows;
  for (const Pieces& words : kin()) {
    if (std::ranges::count(words, old) != 0) rows.push_back(&words);
  }
  const uint32_t choice = random() % 8;
  if (!rows.empty() && choice != 0) {
    fresh = any_of(*rows[random() % rows.size()], random);
  } else if (choice < 3) {
    const auto [before, after] = kWrappers[random() % kWrappers.size()];
    fresh = std::string(before).append(old).append(after);
  } else if (kind == Piece::Line) {
    fresh = choice < 5 ? "" : fresh.append(old);
  }
  return std::string(text).replace(old.data() - text.data(), old.size(), fresh);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned seed) {
  Random random(seed);
  if (random() % 4 == 0) return LLVMFuzzerMutate(data, size, capacity);
  char* const text = reinterpret_cast<char*>(data);
  return mutated({text, size}, random).copy(text, capacity);
}

// NOLINTEND(readability-identifier-naming)
