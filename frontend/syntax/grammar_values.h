// What the parser keeps on its stack for each symbol. All of it is copied as bytes.
#pragma once

#include <algorithm>

#include "frontend/syntax/ast.h"

namespace gpuc::syntax {

class Builder;
class Reader;

/// Where a symbol stands, and the depth of the deepest tree in it. Carrying the depth here lets the
/// parser refuse a tree that is too deep before anything walks it.
struct Extent {
  // The parser has a large stack of these, and to clear it costs more than to parse a small item.
  Extent() {}
  Extent(Span span, uint32_t depth = 0) : span(span), depth(depth) {}
  union {
    Span span;
  };
  uint32_t depth;
  operator Span() const { return span; }
};

inline Extent join(const Extent* parts, int count) {
  Extent whole{parts[0].span.to(parts[count - 1].span), parts[0].depth};
  for (int i = 1; i < count; ++i) whole.depth = std::max(whole.depth, parts[i].depth);
  return whole;
}

/// A list that is still being read, as a run of one of the `Builder`'s stacks.
struct OpenList {
  uint32_t first;
  uint32_t size;
};

/// The attributes before what may be an item, and the ids that its first nodes will get.
struct Start {
  List<ast::Attr> attrs;
  uint32_t first_expr;
  uint32_t first_pat;
};

/// A built-in macro that may panic.
struct Panicking {
  enum class Kind : uint8_t { Panic, Unreachable, Todo, Unimplemented, Assert, AssertEq, AssertNe };
  Kind kind;
  /// It is false for a `debug_` form without `debug_assertions`, which is checked but never runs.
  bool runs;
};

struct Params {
  List<ast::Param> list;
  bool broken = false;
};

union Value {
  Value() {}  // the stack is large, and is not to be cleared
  Value(const Value& other) { *this = other; }
  /// An action writes a word or two. To read all four at once would have to wait for that write.
  Value& operator=(const Value& other) {  // NOLINT(bugprone-unhandled-self-assignment): harmless
    const volatile uint32_t* from = other.words;
    words[0] = from[0];
    words[1] = from[1];
    words[2] = from[2];
    words[3] = from[3];
    return *this;
  }

  uint32_t words[4];
  bool flag;
  uint32_t count;
  OpenList list;
  Start start;
  Params params;
  Panicking macro;
  ast::ClosureId closure;
  ast::Name name;
  ast::Visibility visibility;
  ast::BinaryOp op;
  ast::ExprId expr;
  ast::PatId pat;
  ast::TypeId type;
  ast::ItemId item;
  ast::Path path;
  ast::Branch branch;
  ast::Struct payload;
  ast::GenericArg generic_arg;
  List<ast::GenericArg> generic_args;
  List<ast::GenericParam> generics;
  List<ast::Requirement> requirements;
  List<ast::TypeId> bounds;
  List<ast::Attr> attrs;
};
static_assert(sizeof(Value) == sizeof(Value::words));

}  // namespace gpuc::syntax
