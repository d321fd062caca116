// The fields of structs, variants, vectors and matrices, as literals and patterns name them.
#pragma once

#include "frontend/check/body_part.h"

namespace gpuc::sema {

/// Something that has fields: a type, or one variant of an enum.
struct Record {
  Record(TypeId type, DefId variant = {}) : type(type), variant(variant) {}
  TypeId type;
  DefId variant;
};

class Records : BodyPart {
 public:
  using BodyPart::BodyPart;

  TypeId infer_node(ast::ExprId id, const ast::StructLit& node, TypeId hint);

  /// Gives a struct, a variant, a vector, a matrix or `Error`. A struct and a variant may have one
  /// name, and then `space` chooses: braces follow a type, and parentheses a value.
  Record read_record(ast::TypeId written, Namespace space);
  bool is_tuple_struct(Record record);
  /// These two serve a tuple or an array too.
  uint32_t member_count(Record record);
  TypeId member_type(Record record, uint32_t index, Span use);
  /// The type in backticks, or the variant's path.
  std::string describe(Record record);
  /// What a literal or a pattern of this record means, with its fields at these positions.
  template <class Meaning>
  Meaning meaning_of(Record record, List<uint32_t> positions) {
    if (!record.variant) return meaning::Fields{positions};
    if (types_.has_payloads(record.type)) {
      return meaning::Variant{names_[record.variant].index, positions};
    }
    const ConstId value = variant_constant(record);
    return value ? Meaning(value) : Meaning();
  }
  /// The value of a variant of an enum without fields. It is none after an error.
  ConstId variant_constant(Record record);
  /// Also checks that the field may be used here.
  TypeId field_type(Record record, uint32_t index, Span use);
  bool is_visible(TypeId type, uint32_t index);
  void report_unknown_field(Record record, ast::Name name);

  /// The position of each field of a literal or pattern, which is `kNoField` after an error.
  template <class Field>
  List<uint32_t> place_fields(Record record, Nodes<Field> fields, bool has_rest, Span span) {
    std::vector<ast::Name> names;
    names.reserve(fields.size());
    for (const Field field : fields) names.push_back(field.name);
    return place_names(record, names, has_rest, span);
  }
  /// Also records the positions as the literal's meaning.
  List<uint32_t> place_literal(ast::ExprId id, const ast::StructLit& node, Record record);
  TypeId placed_type(Record record, List<uint32_t> positions, uint32_t index, ast::Name name);

 private:
  static constexpr uint32_t kNoField = UINT32_MAX;

  List<uint32_t> place_names(Record record, std::span<const ast::Name> written, bool has_rest,
                             Span span);
  std::string field_name(Record record, uint32_t index);
  /// A struct as it is declared, with its fields read; or any other type as it is.
  TypeId declared_form(TypeId type);
};

}  // namespace gpuc::sema
