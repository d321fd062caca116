// Looking up a name may parse more of the standard library, which moves the nodes of the syntax
// tree. The checker therefore reads the tree through this view, which gives out only copies.
#pragma once

#include <optional>

#include "frontend/syntax/ast.h"

namespace gpuc::sema {

template <class T>
class Nodes {
 public:
  Nodes(const ast::Program& program, List<T> list) : program_(&program), list_(list) {}

  struct Iterator {
    const Nodes* nodes;
    uint32_t index;
    T operator*() const { return (*nodes)[index]; }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, list_.size}; }
  T operator[](uint32_t index) const { return (*program_)[list_][index]; }
  T back() const { return (*this)[list_.size - 1]; }
  uint32_t size() const { return list_.size; }

 private:
  const ast::Program* program_;
  List<T> list_;
};

class Tree {
 public:
  explicit Tree(const ast::Program& program) : program_(&program) {}

  /// The node of an id, or the text of a name.
  template <class Key>
  auto operator[](Key key) const {
    return (*program_)[key];
  }
  template <class T>
  Nodes<T> operator[](List<T> list) const {
    return {*program_, list};
  }

  /// The node, if it is of this kind.
  template <class Kind, class I>
  [[gnu::always_inline]] std::optional<Kind> as(I id) const {
    const Kind* node = std::get_if<Kind>(&(*program_)[id].kind);
    return node == nullptr ? std::nullopt : std::optional(*node);
  }
  template <class Kind, class I>
  bool is(I id) const {
    return std::holds_alternative<Kind>((*program_)[id].kind);
  }
  /// The node, which must be of this kind.
  template <class Kind, class I>
  Kind get(I id) const {
    return std::get<Kind>((*program_)[id].kind);
  }
  template <class I>
  Span span(I id) const {
    return (*program_)[id].span;
  }

  /// For code that looks up no name while it holds a node.
  const ast::Program& whole() const { return *program_; }

  ast::Name lone_name(const ast::Path& path) const { return program_->lone_name(path); }
  /// The first attribute of this name.
  std::optional<ast::Attr> find(List<ast::Attr> attrs, std::string_view name) const {
    const ast::Attr* attr = program_->find(attrs, name);
    return attr == nullptr ? std::nullopt : std::optional(*attr);
  }

 private:
  const ast::Program* program_;
};

}  // namespace gpuc::sema
