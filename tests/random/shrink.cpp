#include "tests/random/shrink.h"

#include <utility>

namespace gpuc::random {
namespace {

/// Nodes of the same type that could stand for this one, the smallest first.
std::vector<Node> simpler_than(const Node& node) {
  std::vector<Node> simpler;
  if (node.kind == Kind::Literal) return simpler;
  const auto add_without = [&](size_t first, size_t count) {
    auto& children = simpler.emplace_back(node).children;
    children.erase(children.begin() + first, children.begin() + first + count);
  };
  if (node.kind == Kind::Arm) {
    if (node.children.size() > 1) add_without(1, 1);
    return simpler;
  }
  simpler.push_back({Kind::Literal, node.type});
  if (node.type == Type::Bool) simpler.push_back({Kind::Literal, node.type, 1});
  for (const Node& child : node.children) {
    const Node& inner = child.kind == Kind::Arm ? child.children[0] : child;
    if (inner.type == node.type && inner.kind != Kind::Let) simpler.push_back(inner);
  }
  const size_t last = node.children.size() - 1;
  for (size_t i = 0; node.kind == Kind::Block && i < last; ++i) add_without(i, 1);
  for (size_t i = 1; node.kind == Kind::Match && i < last; ++i) add_without(i, 1);
  for (size_t i = 0; node.kind == Kind::If && last > 2 && i < last; i += 2) add_without(i, 2);
  return simpler;
}

class Shrinker {
 public:
  Shrinker(Program& program, const std::function<bool(const Program&)>& fails)
      : program_(program), fails_(fails), text_(print_functions(program, Dialect::Gpu).value()) {}

  /// Whether the node or something in it was made simpler. A place stays a place.
  bool shrink(Node& node, bool is_place = false) {
    bool shrunk = false;
    while (!is_place && replace(node)) shrunk = true;
    for (size_t i = 0; i < node.children.size(); ++i) {
      const bool writes = node.kind == Kind::Assign || node.kind == Kind::Borrow || is_place;
      shrunk |= shrink(node.children[i], node.kind == Kind::Call ? i == 1 : writes && i % 3 == 0);
    }
    return shrunk;
  }

 private:
  bool replace(Node& node) {
    for (Node& candidate : simpler_than(node)) {
      std::swap(node, candidate);
      const auto text = print_functions(program_, Dialect::Gpu);
      // The text is the same after a change to a function that nothing calls.
      if (text && (*text == text_ || fails_(program_))) {
        text_ = *text;
        return true;
      }
      std::swap(node, candidate);
    }
    return false;
  }

  Program& program_;
  const std::function<bool(const Program&)>& fails_;
  std::string text_;
};

}  // namespace

Program shrink(Program program, const std::function<bool(const Program&)>& fails) {
  Shrinker shrinker(program, fails);
  for (bool shrunk = true; std::exchange(shrunk, false);) {
    for (size_t i = program.functions.size(); i-- > 0;)
      shrunk |= shrinker.shrink(program.functions[i].body);
  }
  return program;
}

}  // namespace gpuc::random
