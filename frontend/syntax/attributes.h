// An attribute may hold any balanced tokens, which no LALR grammar can tell from the forms that
// mean something, so attributes are read here. `cfg` and `cfg_attr` are evaluated on the way.
#pragma once

#include "frontend/syntax/ast.h"
#include "frontend/syntax/configuration.h"
#include "frontend/syntax/syntax_errors.h"
#include "frontend/syntax/tokens.h"

namespace gpuc::syntax {

struct AttributeRun {
  List<ast::Attr> attrs;
  /// The index after its last `]`.
  uint32_t end;
  /// No `cfg` among them is false.
  bool enabled;
};

/// `#[` stands at `i`, or if `inner`, `#![`.
bool starts_attribute(const Tokens& tokens, uint32_t i, bool inner);

/// Reads the attributes that follow each other from `start`.
AttributeRun read_attributes(const Tokens& tokens, uint32_t start, bool inner,
                             const Configuration& configuration, ast::Program& program,
                             FileErrors& errors);

/// Whether what `cfg!` is given holds.
bool cfg_holds(const ast::Attr& cfg, const Configuration& configuration,
               const ast::Program& program, FileErrors& errors);

/// Reads what the bracket at `open` holds as an attribute's arguments.
List<ast::Attr> read_arguments(const Tokens& tokens, uint32_t open, ast::Program& program);

}  // namespace gpuc::syntax
