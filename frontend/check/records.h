// The fields of structs, vectors and matrices, as literals and patterns name them.
#pragma once

#include "frontend/check/body_part.h"

namespace gpuc::sema {

class Records : BodyPart {
 public:
  using BodyPart::BodyPart;

  TypeId infer_node(ast::ExprId id, const ast::StructLit& node, TypeId hint);

  /// Gives a struct, a vector, a matrix or `Error`.
  TypeId read_record_type(ast::TypeId written);
  bool is_tuple_struct(TypeId type);
  /// These two serve a tuple, an array or a struct.
  uint32_t member_count(TypeId type);
  TypeId member_type(TypeId type, uint32_t index, Span use);
  /// Also checks that the field may be used here.
  TypeId field_type(TypeId type, uint32_t index, Span use);
  bool is_visible(TypeId type, uint32_t index);
  void report_unknown_field(TypeId type, ast::Name name);

  /// The position of each field of a literal or pattern, which is `kNoField` after an error.
  template <class Field>
  List<uint32_t> place_fields(TypeId type, Nodes<Field> fields, bool has_rest, Span span) {
    std::vector<ast::Name> names;
    names.reserve(fields.size());
    for (const Field field : fields) names.push_back(field.name);
    return place_names(type, names, has_rest, span);
  }
  /// Also records the positions as the literal's meaning.
  List<uint32_t> place_literal(ast::ExprId id, const ast::StructLit& node, TypeId type);
  TypeId placed_type(TypeId type, List<uint32_t> positions, uint32_t index, ast::Name name);

 private:
  static constexpr uint32_t kNoField = UINT32_MAX;

  List<uint32_t> place_names(TypeId type, std::span<const ast::Name> written, bool has_rest,
                             Span span);
  /// A struct as it is declared, with its fields read; or any other type as it is.
  TypeId declared_form(TypeId type);
};

}  // namespace gpuc::sema
