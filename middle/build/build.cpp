#include "middle/build/build.h"

#include <fmt/format.h>

#include "frontend/base/limits.h"
#include "middle/build/body.h"
#include "middle/mir/graph.h"

namespace gpuc::mir {
namespace {

Function declare(const thir::Function& source, Types& types) {
  Function function{source.name, source.span, {}, held_as(source.result, types), source.is_library};
  function.is_precise = source.is_precise;
  if (source.maximal_reconvergence) function.maximal_reconvergence = source.span;
  for (const thir::Scope& scope : source.scopes) {
    if (!function.maximal_reconvergence && scope.merge && scope.merge->maximal_reconvergence) {
      function.maximal_reconvergence = scope.merge->keyword;
    }
  }
  return function;
}

Operand add_parameter(Build& build, const thir::Function& source, uint32_t index) {
  const thir::Pattern& pattern = source.patterns[source.parameters[index]];
  const auto* binding = std::get_if<thir::Binding>(&pattern.node);
  const TypeId type = held_as(pattern.type, build.cx.types);
  build.function.parameters.push_back(
      {binding != nullptr ? source.variables[binding->variable].name : "", type});
  return build.out.parameter(index, type, pattern.span);
}

/// What an entry point's parameter is bound to: a global, or a reference to one.
Operand global_argument(Build& build, const thir::Pattern& parameter, GlobalId global) {
  const PlaceId place = build.function.places.add(
      {Place::Kind::Global, build.module.globals[global].type, {}, global.index});
  const bool is_reference = build.cx.types.kind(parameter.type) == TypeKind::Reference;
  return is_reference ? build.out.borrow(place, parameter.type, parameter.span) : place;
}

void write_body(Build& build, FunctionId id, const EntryPoint* entry) {
  const thir::Function& source = build.module.functions[id];
  Body body(build, id);
  for (uint32_t i = 0; i < source.parameters.size(); ++i) {
    body.bind_parameter(
        i, entry == nullptr
               ? add_parameter(build, source, i)
               : global_argument(build, source.patterns[source.parameters[i]], entry->globals[i]));
  }
  build.out.return_value(body.run(), source.exprs[source.body].span.last());
  build.out.finish();
}

void report_size(const thir::Function& source, TooLarge excess, Context& cx) {
  if (excess.in == TooLarge::Blocks) {
    cx.diagnostics
        .report(Code::limit_exceeded, source.span,
                fmt::format("`{}` has more than {} basic blocks", source.name,
                            limits::kBlocksInFunction))
        .help("split it into several functions");
  } else {
    cx.diagnostics
        .report(Code::limit_exceeded, source.span,
                fmt::format("with `{}`, the shader has more than {} instructions", source.name,
                            limits::kInstructions))
        .note("each call of the standard library counts as its whole body");
  }
}

/// As the entry point if there is one, and otherwise as a function to be called.
Function define(const thir::Module& module, FunctionId id, const EntryPoint* entry,
                const Facts& facts, bool checks, bool shows_variables, size_t& insts_left,
                Context& cx) {
  const thir::Function& source = module.functions[id];
  Function function = declare(source, cx.types);
  if (!source.body || source.is_inline || cx.diagnostics.is_past_limit()) return function;
  function.insts.reserve(source.exprs.size());
  function.operand_lists.reserve(source.exprs.size() * 2);
  function.inst_lists.reserve(source.exprs.size());
  try {
    Build build{module, facts,          cx, function, Writer(function, insts_left, cx),
                checks, shows_variables};
    write_body(build, id, entry);
  } catch (const TooLarge& excess) {
    report_size(source, excess, cx);
    return declare(source, cx.types);
  }
  insts_left -= std::min<size_t>(insts_left, function.insts.size());
  return function;
}

}  // namespace

Module build_mir(const thir::Module& source, bool checks, Context& cx,
                 const std::function<void(FunctionId)>& done_with, bool shows_variables) {
  const Facts facts = gather_facts(source, cx);
  Module module{{}, source.globals, source.entry_points};
  module.functions.resize(source.functions.size());
  Store<FunctionId, bool> defined(source.functions.size(), false);
  size_t insts_left = limits::kInstructions;
  for (EntryPoint& entry : module.entry_points) {
    const FunctionId id = entry.function;
    Function function = define(source, id, &entry, facts, checks, shows_variables, insts_left, cx);
    // A function that is called too needs a second form, with parameters.
    if (facts[id].is_called || defined[id]) {
      entry.function = module.functions.add(std::move(function));
    } else {
      module.functions[id] = std::move(function);
      defined[id] = true;
    }
  }
  for (const FunctionId id : source.functions.ids()) {
    if (const auto intrinsic = source.functions[id].intrinsic)
      module.intrinsics.push_back(*intrinsic);
    if (!defined[id])
      module.functions[id] =
          define(source, id, nullptr, facts, checks, shows_variables, insts_left, cx);
    if (done_with && !source.functions[id].is_inline) done_with(id);
  }
  order_functions(module);
  return module;
}

}  // namespace gpuc::mir
