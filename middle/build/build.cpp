#include "middle/build/build.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "frontend/base/limits.h"
#include "frontend/values/ahead.h"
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

Operand place_of_global(Build& build, GlobalId id) {
  return build.function.places.add(
      {Place::Kind::Global, build.module.globals[id].type, {}, id.index});
}

/// What an entry point's parameter of this type is bound to: a global, a struct that is made of a
/// group's globals, or a reference to either. A struct with nothing in it has no global.
Operand global_argument(Build& build, TypeId type, GlobalId id, Span span) {
  const Types& types = build.cx.types;
  const bool is_reference = types.kind(type) == TypeKind::Reference;
  if (!id) {
    const ConstId nothing =
        build.cx.constants.zero(is_reference ? types[type].element : type, types);
    return is_reference ? build.out.borrow(nothing, type, span) : nothing;
  }
  const Global& global = build.module.globals[id];
  Operand source = place_of_global(build, id);
  if (!global.members.empty() && types.kind(global.type) == TypeKind::Struct &&
      (!is_reference || types.holds_reference(global.type))) {
    std::vector<Operand> fields(global.members.size());
    for (uint32_t i = 0; i < fields.size(); ++i) {
      fields[i] = build.out.read(
          global_argument(build, types.member(global.type, i), global.members[i], span), span);
    }
    source = build.out.construct(fields, global.type, span);
  }
  return is_reference ? build.out.borrow(source, type, span) : source;
}

/// An input can be interpolated anew only through a reference to the input itself, and not a copy.
void bind_globals(Build& build, Body& body, const EntryPoint& entry) {
  const thir::Function& source = build.module.functions[entry.function];
  const bool interpolates =
      entry.stage == Stage::Fragment &&
      std::ranges::any_of(build.module.functions, [](const thir::Function& each) {
        return each.intrinsic && is_interpolation(*each.intrinsic);
      });
  for (uint32_t i = 0; i < source.parameters.size(); ++i) {
    const thir::Pattern& pattern = source.patterns[source.parameters[i]];
    const GlobalId id = entry.parameters[i];
    const bool may_be_interpolated =
        interpolates && id && build.module.globals[id].storage == Storage::Input &&
        build.module.globals[id].builtin != BuiltIn::helper_invocation &&
        !build.cx.types.holds_reference(pattern.type);
    if (may_be_interpolated && body.bind_in_place(i, place_of_global(build, id))) continue;
    body.bind_parameter(i, global_argument(build, pattern.type, id, pattern.span));
  }
}

void write_body(Build& build, FunctionId id, const EntryPoint* entry) {
  const thir::Function& source = build.module.functions[id];
  Body body(build, id);
  if (entry != nullptr) bind_globals(build, body, *entry);
  for (uint32_t i = 0; entry == nullptr && i < source.parameters.size(); ++i) {
    body.bind_parameter(i, add_parameter(build, source, i));
  }
  build.out.return_value(body.run(), source.exprs[source.body].span.last());
  build.out.finish();
  if (source.is_relaxed) relax_from(build.function, 0);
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
                const Facts& facts, bool checks, bool shows_variables, size_t insts_left,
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
  const auto counted = [&](Function function) {
    insts_left -= std::min<size_t>(insts_left, function.insts.size());
    return function;
  };
  const auto define_as = [&](FunctionId id, const EntryPoint* entry, size_t most_insts) {
    return define(source, id, entry, facts, checks, shows_variables, most_insts, cx);
  };
  for (EntryPoint& entry : module.entry_points) {
    const FunctionId id = entry.function;
    Function function = counted(define_as(id, &entry, insts_left));
    // A function that is called too needs a second form, with parameters.
    if (facts[id].is_called || defined[id]) {
      entry.function = module.functions.add(std::move(function));
    } else {
      module.functions[id] = std::move(function);
      defined[id] = true;
    }
  }
  // All the attempts together take no more memory than the limit allows.
  std::atomic<size_t> insts_ahead = 0;
  Ahead<Function> ahead(
      cx, source.functions.size(),
      [&](size_t i) {
        const thir::Function& function = source.functions[FunctionId(i)];
        return function.is_inline || defined[FunctionId(i)] ? 0 : function.exprs.size();
      },
      [&](size_t i) {
        if (insts_ahead > limits::kInstructions) need_turn();
        Function function = define_as(FunctionId(i), nullptr, limits::kInstructions / kMostThreads);
        insts_ahead += function.insts.size();
        return function;
      });
  const auto fits = [&](const Function& function) { return function.insts.size() <= insts_left; };
  for (const FunctionId id : source.functions.ids()) {
    if (const auto intrinsic = source.functions[id].intrinsic)
      module.intrinsics.push_back(*intrinsic);
    if (!defined[id]) {
      std::optional<Function> made = ahead.take(id.index, fits);
      module.functions[id] = counted(made ? *std::move(made) : define_as(id, nullptr, insts_left));
    }
    if (done_with && !source.functions[id].is_inline) done_with(id);
  }
  order_functions(module);
  return module;
}

}  // namespace gpuc::mir
