// `target = value`, whose target may take the value apart.
#pragma once

#include "frontend/check/body_part.h"

namespace gpuc::sema {

class Assignments : BodyPart {
 public:
  using BodyPart::BodyPart;

  TypeId infer_node(ast::ExprId id, const ast::Assign& node, TypeId hint);
  void note_assigned(ast::ExprId target);

 private:
  bool destructures(ast::ExprId target);
  void check_target(ast::ExprId target, TypeId type);
  void check_targets(ast::ExprId target, List<ast::ExprId> parts, TypeId type);
  void check_struct_target(ast::ExprId target, const ast::StructLit& node, TypeId type);
};

}  // namespace gpuc::sema
