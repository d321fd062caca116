// Typed AST to THIR: writes out what the source leaves implicit, and gives all loops one form.
#pragma once

#include "frontend/interface/typed_program.h"
#include "frontend/values/context.h"
#include "middle/thir/thir.h"

namespace gpuc::thir {

/// What only an instance can work out.
inline constexpr Contents kAbstract = kParameters | kProjections | kHiddenTypes;

/// A function as it is lowered, once for all its instances. Its types may hold generic parameters,
/// and each of its `uses` is a `Call` that names no function yet.
struct Template {
  struct Use {
    enum class Kind : uint8_t {
      Call,      ///< `item` is a function with its generic arguments
      Constant,  ///< it is a constant with them, or a `const` parameter; a `Literal` will replace
                 ///< it
      Length,    ///< it is the reference to a slice whose length is wanted
      Unused,  ///< it is the type of a member that a variant does not use; a `Literal` will replace
               ///< it
    };
    ExprId expr;
    TypeId item;
    Kind kind = Kind::Call;
  };
  Function function;
  /// A call comes before those in its arguments.
  std::vector<Use> uses;
  /// Some type in it is or holds a parameter, a projection or a hidden type.
  bool is_abstract = false;
};

/// A function in which an error was reported, before or here, gets no body.
Template lower_function(const ast::Program& program, const TypedProgram& typed,
                        const TypedFunction& source, Context& cx);
/// The same for one of its closures. The parameters are the captures, and then its own.
Template lower_closure(const ast::Program& program, const TypedProgram& typed,
                       const TypedFunction& source, ast::ExprId closure, Context& cx);
/// The same for a constant's body, as a function without parameters.
Template lower_constant(const ast::Program& program, const TypedProgram& typed, const Body& body,
                        Context& cx);

/// A function that has parameters but no body.
Function declaration(std::span<const TypeId> parameters, TypeId result, Span span);

}  // namespace gpuc::thir
