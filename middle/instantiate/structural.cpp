#include "middle/instantiate/structural.h"

#include <fmt/format.h>

#include <numeric>

#include "frontend/patterns/parts.h"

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
  ExprId call(Lang method, TypeId type, TypeId result,
              const std::function<ExprId(uint32_t)>& operand);
  ExprId discriminant(uint32_t parameter);

  /// What `write` gives for a struct's members, or a `match` with that for each variant's.
  ExprId for_each_form(const std::function<ExprId(ConstId, std::span<const uint32_t>)>& write);
  /// Both parameters have the same variant, or `differ` is the result.
  ExprId after_tags(const std::function<ExprId()>& differ, ExprId same);

  /// `tag` is that of a variant, and is optional.
  ExprId construct(Lang method, ConstId tag, std::span<const uint32_t> members);
  ExprId default_variant();
  ExprId equal(Lang method, std::span<const uint32_t> members);
  /// `cmp` or `partial_cmp`, which compare the members in turn, as a dictionary does.
  ExprId compared(Lang method, std::span<const uint32_t> members);
  ExprId compare_discriminants(Lang method);
  /// `lt` and its kin give the same for a plain type, without a branch.
  ExprId ordered(Lang method);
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
  const bool orders = method == Lang::Cmp || method == Lang::PartialCmp;
  const bool is_scalar = types_.kind(type_) == TypeKind::Enum;
  sema::Validity& validity = checker_.validity;
  out_.span = span_;
  out_.result = method <= Lang::Ge ? ty::kBool : type_;
  if (orders) out_.result = checker_.items.signature(checker_.items.member(method), span_).result;
  out_.is_library = out_.is_inline = true;
  if (method != Lang::Default) add_parameter("self");
  if (method <= Lang::Ge || orders) add_parameter("other");
  if (!validity.validate_value(type_, span_) || !validity.validate(out_.result, span_)) {
    return std::move(code_);
  }
  const auto each_form = [&](auto write) {
    return for_each_form([&](ConstId, auto members) { return (this->*write)(method, members); });
  };

  if (method == Lang::Default && types_.is_enum(type_)) {
    out_.body = default_variant();
  } else if (method == Lang::Clone &&
             (is_scalar || clones_by_copy() || validity.is_plain(method, type_))) {
    out_.body = add(type_, Block{{}, whole(0)});
  } else if (method == Lang::Default || method == Lang::Clone) {
    out_.body =
        for_each_form([&](ConstId tag, auto members) { return construct(method, tag, members); });
  } else if (orders) {
    const auto by_tags = [&] { return compare_discriminants(method); };
    out_.body = is_scalar ? by_tags() : after_tags(by_tags, each_form(&StructuralMethod::compared));
  } else if (is_scalar || (method <= Lang::Ne && validity.is_plain(method, type_))) {
    out_.body = add(ty::kBool, Binary{static_cast<BinaryOp>(method), whole(0), whole(1)});
  } else if (method <= Lang::Ne) {
    out_.body = after_tags([&] { return literal(Constants::boolean(method == Lang::Ne)); },
                           each_form(&StructuralMethod::equal));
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

ExprId StructuralMethod::discriminant(uint32_t parameter) {
  const bool has_tag = types_.has_payloads(type_);
  const TypeId repr = types_.scalar_of(has_tag ? types_.member(type_, 0) : type_);
  return add(repr, Cast{has_tag ? member(parameter, 0) : whole(parameter)});
}

ExprId StructuralMethod::call(Lang method, uint32_t index, TypeId result) {
  return call(method, types_.member(type_, index), result,
              [&](uint32_t parameter) { return member(parameter, index); });
}

ExprId StructuralMethod::call(Lang method, TypeId type, TypeId result,
                              const std::function<ExprId(uint32_t)>& operand) {
  std::vector<ExprId> arguments(out_.parameters.size());
  for (uint32_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = add(types_.reference(type, false), Borrow{operand(i)});
  }
  const ExprId id = add(result, Call{{}, out_.expr_lists.add(arguments)});
  const std::vector<TypeId> operands(checker_.items.generics(checker_.items.trait(method)).size(),
                                     type);
  code_.uses.push_back({id, checker_.items.instance(checker_.items.member(method), operands)});
  return id;
}

ExprId StructuralMethod::for_each_form(
    const std::function<ExprId(ConstId, std::span<const uint32_t>)>& write) {
  std::vector<uint32_t> members;
  if (!types_.has_payloads(type_)) {
    members.resize(types_.member_count(type_));
    std::iota(members.begin(), members.end(), 0);
    return write({}, members);
  }
  std::vector<Arm> arms;
  for (const Payload& payload : std::vector(types_.struct_info(type_).payloads)) {
    members.clear();
    for (const Payload::Slot& slot : payload.slots) members.push_back(slot.member);
    const ConstId tag = tag_of(type_, arms.size(), checker_.cx);
    const PatternId pattern = out_.patterns.add({types_.member(type_, 0), span_, Range{tag, tag}});
    arms.push_back({pattern, {}, write(tag, members)});
  }
  return add(out_.result, Match{member(0, 0), out_.arms.add(arms)});
}

ExprId StructuralMethod::after_tags(const std::function<ExprId()>& differ, ExprId same) {
  if (!types_.has_payloads(type_)) return same;
  const Branch first{add(ty::kBool, Binary{BinaryOp::Ne, member(0, 0), member(1, 0)}), differ()};
  return add(out_.result, If{out_.branches.add({first}), same});
}

// The members are made in the order of their fields, which a variant's members need not have.
ExprId StructuralMethod::construct(Lang method, ConstId tag, std::span<const uint32_t> members) {
  Constants& constants = checker_.cx.constants;
  std::vector<ExprId> statements;
  std::vector<ExprId> values(types_.member_count(type_));
  if (values.empty()) return literal(constants.aggregate(type_, {}));
  if (tag) values[0] = literal(tag);
  for (const uint32_t index : members) {
    const TypeId type = types_.member(type_, index);
    const VariableId variable = out_.variables.add({"member", type, span_});
    const PatternId pattern = out_.patterns.add({type, span_, Binding{variable}});
    statements.push_back(add(ty::kUnit, Let{pattern, call(method, index, type)}));
    values[index] = add(type, Use{variable});
  }
  for (uint32_t i = 0; i < values.size(); ++i) {
    if (!values[i]) values[i] = literal(constants.unused(types_.member(type_, i), types_));
  }
  const ExprId value = add(type_, Construct{out_.expr_lists.add(values)});
  return add(type_, Block{out_.expr_lists.add(statements), value});
}

ExprId StructuralMethod::default_variant() {
  const sema::Tree& tree = checker_.tree;
  const ast::ItemId item = checker_.names[checker_.items.definition(type_)].item;
  const auto variants = tree[tree.get<ast::Enum>(item).variants];
  for (uint32_t i = 0; i < variants.size(); ++i) {
    if (!tree.find(variants[i].attrs, "default") || !variants[i].payload.fields.empty()) continue;
    if (types_.has_payloads(type_))
      return construct(Lang::Default, tag_of(type_, i, checker_.cx), {});
    return literal(checker_.cx.constants.scalar(type_, types_.enum_info(type_).variants[i].value));
  }
  checker_.cx.diagnostics
      .report(Code::unknown_method, span_,
              fmt::format("`{}` has no default value", types_.name(type_)))
      .help(types_.has_payloads(type_)
                ? "put `#[default]` on one of its variants that has no fields"
                : "put `#[default]` on one of its variants");
  return {};
}

// A member's own method may do anything, so as in Rust, none runs once the answer is known.

ExprId StructuralMethod::equal(Lang method, std::span<const uint32_t> members) {
  const bool is_eq = method == Lang::Eq;
  // Only a tuple's `!=` asks its members' `ne`.
  const bool asks_ne = !is_eq && types_.kind(type_) == TypeKind::Tuple;
  std::vector<Branch> branches;
  for (const uint32_t i : members) {
    const ExprId differs = asks_ne
                               ? call(Lang::Ne, i, ty::kBool)
                               : add(ty::kBool, Unary{UnaryOp::Not, call(Lang::Eq, i, ty::kBool)});
    branches.push_back({differs, literal(Constants::boolean(!is_eq))});
  }
  const ExprId rest = literal(Constants::boolean(is_eq));
  return branches.empty() ? rest : add(ty::kBool, If{out_.branches.add(branches), rest});
}

// It is `if { let order = a.0.cmp(&b.0); order != Equal } { order } else ...`.
ExprId StructuralMethod::compared(Lang method, std::span<const uint32_t> members) {
  const TypeId result = out_.result;
  Constants& constants = checker_.cx.constants;
  const TypeId ordering = method == Lang::Cmp ? result : types_.arguments(result)[0];
  ConstId tie = constants.scalar(ordering, 0);
  if (method != Lang::Cmp) {
    const uint32_t some = checker_.names[checker_.items.member(Lang::Some)].index;
    tie = constants.aggregate(result, std::array{tag_of(result, some, checker_.cx), tie});
  }
  if (members.empty()) return literal(tie);
  std::vector<Branch> branches;
  for (const uint32_t i : members.first(members.size() - 1)) {
    const VariableId order = out_.variables.add({"order", result, span_});
    const PatternId pattern = out_.patterns.add({result, span_, Binding{order}});
    const ExprId let = add(ty::kUnit, Let{pattern, call(method, i, result)});
    const ExprId differs =
        add(ty::kBool, Binary{BinaryOp::Ne, add(result, Use{order}), literal(tie)});
    branches.push_back(
        {add(ty::kBool, Block{out_.expr_lists.add({let}), differs}), add(result, Use{order})});
  }
  const ExprId last = call(method, members.back(), result);
  return branches.empty() ? last : add(result, If{out_.branches.add(branches), last});
}

ExprId StructuralMethod::compare_discriminants(Lang method) {
  const TypeId tag = types_.has_payloads(type_) ? types_.member(type_, 0) : type_;
  return call(method, types_.scalar_of(tag), out_.result,
              [&](uint32_t parameter) { return discriminant(parameter); });
}

// `(a, b) <= (c, d)` is `a < c | a == c & b <= d`.
ExprId StructuralMethod::ordered(Lang method) {
  const Lang strict = method <= Lang::Le ? Lang::Lt : Lang::Gt;
  uint32_t index = types_.member_count(type_);
  if (index == 0) return literal(Constants::boolean(method != strict));
  ExprId rest = call(method, --index, ty::kBool);
  while (index-- > 0) {
    const ExprId ties = add(ty::kBool, Binary{BinaryOp::Eq, member(0, index), member(1, index)});
    const ExprId later = add(ty::kBool, Binary{BinaryOp::BitAnd, ties, rest});
    rest = add(ty::kBool, Binary{BinaryOp::BitOr, call(strict, index, ty::kBool), later});
  }
  return rest;
}

}  // namespace

Template structural_method(sema::Checker& checker, Lang method, TypeId instance, Span use) {
  return StructuralMethod(checker, checker.cx.types.arguments(instance)[0], use).write(method);
}

}  // namespace gpuc::thir
