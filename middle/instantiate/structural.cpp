#include "middle/instantiate/structural.h"

#include <fmt/format.h>

namespace gpuc::thir {
namespace {

using sema::Lang;

class StructuralMethod {
 public:
  StructuralMethod(sema::Checker& checker, TypeId type, Span span)
      : checker_(checker), types_(checker.cx.types), type_(type), span_(span) {}

  Template write(Lang method) &&;

 private:
  template <class Kind>
  ExprId add(TypeId type, Kind node) {
    return out_.exprs.add({type, span_, node});
  }
  ExprId literal(ConstId value) { return add(checker_.cx.constants[value].type, Literal{value}); }
  void add_parameter(std::string_view name);
  /// What a parameter refers to, and a member of that.
  ExprId whole(uint32_t parameter);
  ExprId member(uint32_t parameter, uint32_t index);
  /// Calls a method of a member's type, on that member of each parameter.
  ExprId call(Lang method, uint32_t index, TypeId result);

  ExprId members_by(Lang method);
  ExprId default_variant();
  ExprId equal(Lang method);
  /// Compares the members in turn, as a dictionary does.
  ExprId ordered(Lang method);
  ExprId compared();
  /// As with rustc, a struct with no generic parameters that derives `Copy` asks no field to clone.
  bool clones_by_copy() const;

  sema::Checker& checker_;
  Types& types_;
  TypeId type_;
  Span span_;
  Template code_;
  Function& out_ = code_.function;
};

Template StructuralMethod::write(Lang method) && {
  const bool compares = method <= Lang::Ge || method == Lang::Cmp;
  const bool is_enum = types_.kind(type_) == TypeKind::Enum;
  out_.span = span_;
  out_.result = compares ? ty::kBool : type_;
  if (method == Lang::Cmp) {
    out_.result = checker_.items.signature(checker_.items.member(method), span_).result;
  }
  out_.is_library = out_.is_inline = true;
  if (method != Lang::Default) add_parameter("self");
  if (compares) add_parameter("other");
  if (!checker_.validity.validate_value(type_, span_)) return std::move(code_);

  if (method == Lang::Default) {
    out_.body = is_enum ? default_variant() : members_by(method);
  } else if (method == Lang::Clone) {
    const bool copies = is_enum || clones_by_copy() || checker_.validity.is_plain(method, type_);
    out_.body = copies ? add(type_, Block{{}, whole(0)}) : members_by(method);
  } else if (method == Lang::Cmp) {
    out_.body = compared();
  } else if (is_enum || (method <= Lang::Ne && checker_.validity.is_plain(method, type_))) {
    out_.body = add(ty::kBool, Binary{static_cast<BinaryOp>(method), whole(0), whole(1)});
  } else if (method <= Lang::Ne) {
    out_.body = equal(method);
  } else {
    out_.body = ordered(method);
  }
  return std::move(code_);
}

bool StructuralMethod::clones_by_copy() const {
  sema::Items& items = checker_.items;
  return types_.kind(type_) == TypeKind::Struct && types_.arguments(type_).empty() &&
         items.derives(items.definition(type_), items.trait(Lang::Copy));
}

void StructuralMethod::add_parameter(std::string_view name) {
  const TypeId type = types_.reference(type_, false);
  const VariableId variable = out_.variables.add({name, type, span_});
  out_.parameters.push_back(out_.patterns.add({type, span_, Binding{variable}}));
}

ExprId StructuralMethod::whole(uint32_t parameter) {
  const VariableId variable(parameter);
  return add(type_, Deref{add(out_.variables[variable].type, Use{variable})});
}

ExprId StructuralMethod::member(uint32_t parameter, uint32_t index) {
  return add(types_.member(type_, index), Member{whole(parameter), index});
}

ExprId StructuralMethod::call(Lang method, uint32_t index, TypeId result) {
  const TypeId type = types_.member(type_, index);
  std::vector<ExprId> arguments(out_.parameters.size());
  for (uint32_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = add(types_.reference(type, false), Borrow{member(i, index)});
  }
  const ExprId id = add(result, Call{{}, out_.expr_lists.add(arguments)});
  const std::vector<TypeId> operands(method <= Lang::Ge ? 2 : 1, type);
  code_.uses.push_back({id, checker_.items.instance(checker_.items.member(method), operands)});
  return id;
}

ExprId StructuralMethod::members_by(Lang method) {
  std::vector<ExprId> members(types_.member_count(type_));
  if (members.empty()) return literal(checker_.cx.constants.aggregate(type_, {}));
  for (uint32_t i = 0; i < members.size(); ++i)
    members[i] = call(method, i, types_.member(type_, i));
  return add(type_, Construct{out_.expr_lists.add(members)});
}

ExprId StructuralMethod::default_variant() {
  const sema::Tree& tree = checker_.tree;
  const ast::ItemId item = checker_.names[checker_.items.definition(type_)].item;
  const auto variants = tree[tree.get<ast::Enum>(item).variants];
  for (uint32_t i = 0; i < variants.size(); ++i) {
    if (!tree.find(variants[i].attrs, "default")) continue;
    return literal(checker_.cx.constants.scalar(type_, types_.enum_info(type_).variants[i].value));
  }
  checker_.cx.diagnostics
      .report(Code::unknown_method, span_,
              fmt::format("`{}` has no default value", types_.name(type_)))
      .help("put `#[default]` on one of its variants");
  return {};
}

// A member's own method may do anything, so as in Rust, none runs once the answer is known.

ExprId StructuralMethod::equal(Lang method) {
  const bool is_eq = method == Lang::Eq;
  // Only a tuple's `!=` asks its members' `ne`.
  const bool asks_ne = !is_eq && types_.kind(type_) == TypeKind::Tuple;
  std::vector<Branch> branches;
  for (uint32_t i = 0; i < types_.member_count(type_); ++i) {
    const ExprId differs = asks_ne
                               ? call(Lang::Ne, i, ty::kBool)
                               : add(ty::kBool, Unary{UnaryOp::Not, call(Lang::Eq, i, ty::kBool)});
    branches.push_back({differs, literal(Constants::boolean(!is_eq))});
  }
  const ExprId rest = literal(Constants::boolean(is_eq));
  return branches.empty() ? rest : add(ty::kBool, If{out_.branches.add(branches), rest});
}

ExprId StructuralMethod::compared() {
  const TypeId ordering = out_.result;
  const ConstId equal = checker_.cx.constants.scalar(ordering, 0);
  std::vector<Branch> branches;
  for (uint32_t i = 0; i < types_.member_count(type_); ++i) {
    const Binary differs{BinaryOp::Ne, call(Lang::Cmp, i, ordering), literal(equal)};
    branches.push_back({add(ty::kBool, differs), call(Lang::Cmp, i, ordering)});
  }
  const ExprId rest = literal(equal);
  return branches.empty() ? rest : add(ordering, If{out_.branches.add(branches), rest});
}

ExprId StructuralMethod::ordered(Lang method) {
  const bool is_strict = method == Lang::Lt || method == Lang::Gt;
  std::vector<Branch> branches;
  for (uint32_t i = 0; i < types_.member_count(type_); ++i) {
    // Two values tie if each is at most the other, whatever their `==` says.
    const Logical ties{true, call(Lang::Le, i, ty::kBool), call(Lang::Ge, i, ty::kBool)};
    const ExprId differs = add(ty::kBool, Unary{UnaryOp::Not, add(ty::kBool, ties)});
    branches.push_back({differs, call(method, i, ty::kBool)});
  }
  const ExprId rest = literal(Constants::boolean(!is_strict));
  return branches.empty() ? rest : add(ty::kBool, If{out_.branches.add(branches), rest});
}

}  // namespace

Template structural_method(sema::Checker& checker, Lang method, TypeId instance, Span use) {
  return StructuralMethod(checker, checker.cx.types.arguments(instance)[0], use).write(method);
}

}  // namespace gpuc::thir
