// The syntax tree as an outline, for `--emit ast`.
#pragma once

#include <functional>
#include <string>

#include "frontend/base/source.h"
#include "frontend/syntax/ast.h"

namespace gpuc::ast {

/// The types that the checker found, as text. Either may be unset, or give an empty text.
struct TypeNames {
  std::function<std::string(ExprId)> of_expr;
  std::function<std::string(PatId)> of_pat;
};

std::string dump(const Program& program, ItemId root, const SourceMap& sources,
                 const TypeNames& types = {});

}  // namespace gpuc::ast
