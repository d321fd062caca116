// Gives patterns their types and declares their variables, with Rust's default binding modes: a
// pattern that takes a value apart looks through references, and then binds by reference.
#pragma once

#include "frontend/check/records.h"

namespace gpuc::sema {

class Patterns : BodyPart {
 public:
  using BodyPart::BodyPart;

  /// `scrutinee` is optional.
  void check_pattern(ast::PatId id, TypeId type, ast::ExprId scrutinee);
  void check_parameters(List<ast::Param> written, std::span<const TypeId> types);
  /// False, after an error, if so many elements cannot stand for the members of the type.
  bool check_arity(Span span, Record record, uint32_t written, bool has_rest);

 private:
  enum class BindingMode : uint8_t { Move, Ref, RefMut };
  /// What the variables of the pattern that is being checked are like.
  struct State {
    size_t first_local = 0;  ///< a mark of `Locals`
    ast::ExprId scrutinee;   ///< optional
    bool is_parameter = false;
    bool is_behind_shared = false;  ///< inside a `&pattern`
    bool is_behind_mutable = false;
    /// Those that an earlier alternative has declared.
    std::unordered_map<Symbol, LocalId> shared;
  };

  void check_subpattern(ast::PatId id, TypeId type, BindingMode mode);
  TypeId peel(ast::PatId id, TypeId type, BindingMode& mode);
  TypeId peel_aggregate(ast::PatId id, TypeId type, BindingMode& mode, TypeId own);
  bool expect_in_pattern(ast::PatId id, TypeId given, TypeId pattern);
  void report_pattern_type(ast::PatId id, TypeId given, std::string_view pattern);
  void match_node(ast::PatId id, const ast::BindingPat& node, TypeId type, BindingMode mode);
  void match_node(ast::PatId id, const ast::ValuePat& node, TypeId type, BindingMode mode);
  void match_node(ast::PatId id, const ast::RangePat& node, TypeId type, BindingMode mode);
  void match_node(ast::PatId id, const ast::RefPat& node, TypeId type, BindingMode mode);
  void match_node(ast::PatId id, const ast::TuplePat& node, TypeId type, BindingMode mode);
  void match_node(ast::PatId id, const ast::ArrayPat& node, TypeId type, BindingMode mode);
  void match_node(ast::PatId id, const ast::TupleStructPat& node, TypeId type, BindingMode mode);
  void match_node(ast::PatId id, const ast::StructPat& node, TypeId type, BindingMode mode);
  void match_node(ast::PatId id, const ast::OrPat& node, TypeId type, BindingMode mode);
  void match_elements(ast::PatId id, List<ast::PatId> elements, Record record, BindingMode mode);
  void declare_local(ast::PatId id, ast::Name name, TypeId type, bool is_mutable,
                     bool by_reference);
  /// The item that a lone name in a pattern would name, if any.
  DefId find_item(ast::Name name);
  TypeId check_pattern_value(ast::ExprId value);

  State pattern_;
};

}  // namespace gpuc::sema
