// The message of a panic, as the simulator fills it in. The check is given the words of each value
// that is shown, and the text says where they go:
//
//     assert_eq!(found, Some(3))        ... {0=0:None}{0=1:Some({1:u})} ...
//
// `{1:u}` is the number in the second operand, and `{0=1:text}` is there only if the first is 1.
// The letters are `b`, `u`, `i` and `f`, or in capitals for 64 bits, and Rust's format may follow.
// A backslash makes the next character plain.
#pragma once

#include "middle/build/writer.h"

namespace gpuc::mir {

class PanicMessage {
 public:
  PanicMessage(Writer& out, const Function& function, Context& cx, Span span)
      : out_(out), function_(function), cx_(cx), span_(span) {}

  void add_text(std::string_view plain);
  /// `source` is a value or a place. A long one is cut short.
  void add_value(Operand source, std::string_view spec);

  std::string text;
  std::vector<Operand> values;

 private:
  void add_part(Operand source);
  void add_number(Operand value, TypeId type);
  void add_variants(Operand source, TypeId type);
  void add_members(Operand source, TypeId type);
  bool is_full() const;

  Writer& out_;
  const Function& function_;
  Context& cx_;
  Span span_;
  std::string_view spec_;
  size_t most_values_ = 0;
  /// How many variants are around the part. A reference in one may name nothing.
  uint32_t variants_ = 0;
};

}  // namespace gpuc::mir
