// Random programs as trees of the tests' own, which share nothing with the compiler. Each prints as
// .gpu, and as Rust that differs only in its attributes and in what is `const`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tests/random/types.h"

namespace gpuc::random {

/// What a node's `children` are. `id` names a variable, a label, a member or a function.
enum class Kind : uint8_t {
  Literal,    ///< every scalar in it has the bits `id`
  Variable,   ///< `op` is "*" if it is a reference
  Member,     ///< base
  Index,      ///< base, index modulo 4, or modulo `op` so that it may panic
  Unary,      ///< operand
  Binary,     ///< left, right
  Cast,       ///< operand
  Method,     ///< receiver, and perhaps an argument, of the method `op`
  Reverse,    ///< a vector, whose components are swizzled last to first
  Compare,    ///< two vectors: whether the method `op` holds for any component, or if `id` for all
  Select,     ///< four vectors: the third where `op` holds for the first two, else the fourth
  Hidden,     ///< operand, passed through a function so that only an optimiser can see it
  Digest,     ///< a number or a vector, boiled down to a `u32`
  Logical,    ///< left, right
  Aggregate,  ///< members; a record's are written last to first
  Subgroup,   ///< operand of the operation `op`
  Call,       ///< a value, and a place to borrow
  Constant,   ///< a call of a `const fn` in a `const`: literals for the lane, the value and the
              ///< place
  Block,      ///< statements, result
  Labelled,   ///< block; with an `op`, it is a closure that is called so, and `break` is `return`
  If,     ///< condition and block for each branch, then the `else` block; with an `op`, the jump
          ///< that ends the first block is carried out of it in such a value
  Match,  ///< value, arms; with an `op`, the value is put in an enum first
  Arm,    ///< body, and perhaps a guard; binds `id`
  Loop,   ///< the most rounds modulo 4, the result after them, body; with an `op`, the
          ///< lanes that have run their rounds observe a ballot as they leave
  While,  ///< condition, body; it ends after 3 rounds
  For,    ///< from, to (or an array), body; `op` says how it counts
  Break,  ///< value
  Continue,
  Return,   ///< value
  Let,      ///< value; or a condition and the two values that its branches assign
  Borrow,   ///< a place, and a block that reaches it through the reference `id`; `op` says how that
            ///< is kept on the way. A condition and another place may follow, for a choice
  Assign,   ///< place, value; `op` is empty or an operator
  Assert,   ///< condition; `op` is how it is written, with `{}` for that
  Observe,  ///< a `u32` to fold into the lane's result
};

/// One alternative of a pattern: a range, or `_`, for each scalar. One of them is bound.
struct Alternative {
  struct Range {
    uint32_t low;
    uint32_t high;
  };
  std::vector<std::optional<Range>> scalars;
  uint32_t bound = 0;
};

struct Node {
  Kind kind = Kind::Literal;
  Type type = Type::Unit;
  uint64_t id = 0;
  std::string op = {};
  std::vector<Node> children = {};
  std::vector<Alternative> pattern = {};
  /// Of a `For`: adaptors that leave its items as they are.
  std::string adaptors = {};
  /// Of a `For`: the method that runs it in place of `for`, with its body as a closure, if any.
  std::string consumer = {};
};

/// Every function has these variables.
inline constexpr uint32_t kLane = 0;
inline constexpr uint32_t kArgument = 1;
inline constexpr uint32_t kBorrowed = 2;

struct Function {
  Type argument;
  Type borrowed;
  Node body;
  /// It is a `const fn`, so it has no subgroup operation and calls only its like.
  bool is_const = false;
  /// Its body gives a `Result`, and returns early by `?`.
  bool tries = false;
};

/// A function calls only earlier ones, and each lane calls the last with its input.
struct Program {
  std::vector<Function> functions;
  /// The lanes' results, and the last function's reference, are in the buffer rather than locals.
  bool in_buffer = false;
  /// It is all under `#[spirv(precise)]`, so no product fuses with a sum.
  bool is_precise = false;
  /// An index may be out of range, and a divisor 0. A lane that panics keeps the result that it
  /// had.
  bool may_panic = false;
};

inline constexpr uint32_t kLanes = 8;
using Results = std::vector<uint32_t>;

Program generate(uint64_t seed, bool subgroup_operations);
/// It has no subgroup operation, as what others compute from a lane that panicked is unspecified.
Program generate_panicking(uint64_t seed);
/// A row of observations of operators whose operands an optimiser can work out.
Program generate_foldable(uint64_t seed);
Results inputs_for(uint64_t seed);

/// What each lane must compute, by the language's rules for which lanes run what. Nothing if the
/// program runs too long for a software driver, or if the language allows it several results.
std::optional<Results> evaluate(const Program& program, const Results& inputs);

enum class Dialect : uint8_t {
  Gpu,
  OptedIn,  ///< .gpu, with `#[spirv(maximal_reconvergence)]` on each function
  Rust,     ///< for a module that uses vectors.rs
};

/// The functions, ending with `run(lane, input, &mut result, &mut spare)`. Nothing if a variable or
/// label is out of scope, as shrinking can leave one.
std::optional<std::string> print_functions(const Program& program, Dialect dialect);

/// A compute shader that replaces the first `kLanes` words of its buffer, and uses as many more.
std::string print_shader(const Program& program, Dialect dialect);

}  // namespace gpuc::random
