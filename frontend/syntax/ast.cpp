#include "frontend/syntax/ast.h"

#include <array>

namespace gpuc::ast {

std::string_view spelling(Suffix suffix) {
  constexpr std::array kNames = {"",    "u8",  "i8",    "u16",   "i16", "u32", "i32",
                                 "u64", "i64", "usize", "isize", "f16", "f32", "f64"};
  return kNames[static_cast<size_t>(suffix)];
}

std::string_view spelling(UnaryOp op) {
  constexpr std::array kNames = {"-", "!", "*"};
  return kNames[static_cast<size_t>(op)];
}

std::string_view spelling(BinaryOp op) {
  constexpr std::array kNames = {"+",  "-",  "*",  "/", "%",  "&", "|",  "^",  "<<",
                                 ">>", "==", "!=", "<", "<=", ">", ">=", "&&", "||"};
  return kNames[static_cast<size_t>(op)];
}

const Attr* Program::find(List<Attr> attrs, std::string_view name) const {
  for (const Attr& attr : (*this)[attrs]) {
    if (attr.name && (*this)[attr.name] == name) return &attr;
  }
  return nullptr;
}

List<Attr> Program::join(List<Attr> outer, List<Attr> inner) {
  if (outer.empty() || inner.empty()) return outer.empty() ? inner : outer;
  std::vector<Attr> all;
  for (const List<Attr> list : {outer, inner}) {
    all.insert(all.end(), (*this)[list].begin(), (*this)[list].end());
  }
  return pool<Attr>().add(all);
}

Name Program::lone_name(const Path& path) const {
  if (path.qualifier || path.segments.size != 1) return {};
  const Segment& only = (*this)[path.segments].front();
  return only.arguments.empty() ? only.name : Name{};
}

}  // namespace gpuc::ast
