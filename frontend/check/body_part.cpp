#include "frontend/check/body_part.h"

#include "frontend/check/body.h"

namespace gpuc::sema {

BodyPart::BodyPart(BodyChecker& walk)
    : walk_(walk),
      checker_(walk.checker),
      tree_(checker_.tree),
      names_(checker_.names),
      items_(checker_.items),
      types_(checker_.cx.types),
      inference_(walk.inference),
      body_(walk.body) {}

TypeId BodyPart::infer(ast::ExprId id, TypeId hint) { return walk_.infer(id, hint); }

TypeId BodyPart::check(ast::ExprId id, TypeId expected, Reason reason) {
  return walk_.check(id, expected, reason);
}

void BodyPart::solve() { walk_.agenda.run(); }

TypeId BodyPart::structure(TypeId type, ast::ExprId of) {
  solve();
  if (inference_.is_unknown(type)) walk_.agenda.force(type);
  if (inference_.is_unknown(type)) walk_.obligations.apply_default_of(type);
  if (body_.has_error && inference_.resolve(type) == ty::kError) return ty::kError;
  if (!inference_.is_unknown(type)) return inference_.shallow(type);
  if (!body_.has_error) {
    error(Code::type_annotation_needed, tree_.span(of), "the type of this must be known by here")
        .help("give it a type where it is declared, as in `let v: Vec4 = ...`");
  }
  inference_.unify(type, ty::kError);
  return poison();
}

TypeId BodyPart::inhabited(TypeId type) {
  return inference_.is(type, ty::kNever) ? inference_.fresh_diverging() : type;
}

TypeId BodyPart::set_value(ast::ExprId id, ConstId value) {
  if (!value) return poison();
  set_meaning(id, value);
  return checker_.cx.constants[value].type;
}

TypeReader BodyPart::reader() { return {items_, walk_.environment, &walk_.hole}; }

TypeId BodyPart::read_type(ast::TypeId type, TypeReader::Omitted omitted) {
  return walk_.obligations.normalize(reader().read(type, omitted), tree_.span(type));
}

bool BodyPart::is_nominal(TypeId type) {
  const TypeKind kind = inference_.shape(type).kind;
  return kind == TypeKind::Struct || kind == TypeKind::Enum || kind == TypeKind::Parameter ||
         kind == TypeKind::Projection || kind == TypeKind::Hidden ||
         (kind == TypeKind::Vector && types_.is_quaternion(inference_.shallow(type)));
}

Diagnostic& BodyPart::error(Code code, Span span, std::string message) {
  poison();
  return checker_.cx.diagnostics.report(code, span, std::move(message));
}

TypeId BodyPart::poison() {
  body_.has_error = true;
  return ty::kError;
}

}  // namespace gpuc::sema
