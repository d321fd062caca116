#include "middle/instantiate/instances.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "frontend/base/limits.h"
#include "frontend/types/rewrite.h"
#include "frontend/values/ahead.h"
#include "frontend/values/formulas.h"
#include "middle/instantiate/closure_calls.h"
#include "middle/instantiate/structural.h"
#include "middle/instantiate/written_bodies.h"

namespace gpuc::thir {

using sema::DefId;

namespace {

/// Gives each type that a device address is followed to its global: see middle/mir/addresses.h.
void add_address_globals(Module& module, Context& cx) {
  std::set<TypeId> known;
  for (const Function& function : module.functions) {
    if (function.intrinsic != Intrinsic::at_address) continue;
    const TypeId pointee = cx.types[function.result].element;
    if (!pointee || !known.insert(pointee).second) continue;
    Types& types = cx.types;
    module.globals.add(
        {.name = "memory",
         .span = {},
         .type = types.runtime_array(types.runtime_array(types.runtime_array(pointee))),
         .storage = Storage::Address,
         .convention = convention_of(cx.sources),
         .writable = true});
  }
}

}  // namespace

const Function& Instances::operator[](FunctionId id) {
  if (!instances_[id.index].is_made) make(id);
  return instances_[id.index].function;
}

bool Instances::may_run_in_constant(FunctionId id) const {
  const DefId def = checker_.items.definition(instances_[id.index].target.instance);
  return !def || checker_.items.is_library(def) ||
         checker_.tree.get<ast::Function>(checker_.names[def].item).is_const;
}

Function Instances::of_constant(const Body& body, std::span<const TypeId> arguments) {
  Template code = lower_constant(checker_.program, typed_, body, cx_);
  const bool is_sound =
      code.function.body && fill_in(code, arguments, {}) &&
      checker_.validity.validate_constant(code.function.result, code.function.span);
  if (!is_sound) code.function.body = {};
  return std::move(code.function);
}

Module Instances::into_module(const std::function<void(FunctionId)>& done_with) && {
  Module module{.globals = typed_.globals, .entry_points = typed_.entry_points};
  Store<FunctionId, FunctionId> roots(typed_.functions.size());
  std::vector<FunctionId> written;
  for (const FunctionId id : typed_.function_ids()) {
    if (typed_[id].is_library || typed_[id].is_generic) continue;
    if (typed_[id].is_of_dependency &&
        std::ranges::count(module.entry_points, id, &EntryPoint::function) == 0) {
      continue;
    }
    const TypeId item = checker_.items.instance(typed_[id].def, {});
    roots[id] = ids_[item] = add({item}, {}, {});
    written.push_back(id);
  }
  for (EntryPoint& entry : module.entry_points) entry.function = roots[entry.function];
  module.functions.reserve(typed_.functions.size());
  Ahead<Template> ahead(
      cx_, written.size(), [&](size_t i) { return typed_[written[i]].body.exprs.ids().size(); },
      [&](size_t i) { return lower_function(checker_.program, typed_, typed_[written[i]], cx_); });
  for (FunctionId id(0); id.index < instances_.size(); ++id.index) {
    make(id, ahead.take(id.index));
    Function& function = instances_[id.index].function;
    std::string name = function.name;
    module.functions.add(std::move(function));
    function = {.name = std::move(name)};
    // A constant of a later instance may yet call a `const fn`, and a closure is made later too.
    if (done_with && id.index < written.size() && !may_run_in_constant(id) &&
        typed_[written[id.index]].body.closures.empty()) {
      done_with(written[id.index]);
    }
  }
  add_address_globals(module, cx_);
  return module;
}

// ---- Asking for instances ----

FunctionId Instances::request(TypeId item, FunctionId caller, Span call) {
  if (const auto found = ids_.find(item); found != ids_.end()) return found->second;
  if (cx_.types.kind(item) == TypeKind::Code) return request_closure(item, caller, call);
  const sema::Target target = checker_.target_of(item, call);
  if (!target.instance) return {};
  if (const auto found = ids_.find(target.instance); found != ids_.end()) {
    const FunctionId id = found->second;
    return ids_[item] = id;
  }
  if (!cx_.types.arguments(target.instance).empty() && is_endless(target.instance, caller, call)) {
    return {};
  }
  const FunctionId id = add(target, caller, call);
  ids_[target.instance] = id;
  return ids_[item] = id;
}

/// It is named as rustc does: `main::{closure#0}`.
FunctionId Instances::request_closure(TypeId code, FunctionId caller, Span call) {
  const TypeId around = cx_.types.arguments(code)[0];
  const FunctionId owner = request(around, caller, call);
  if (!owner) return {};
  const auto& all = checker_.checked_function(checker_.items.definition(around))->body.closures;
  const auto number = std::distance(all.begin(), all.find(ast::ExprId(cx_.types.tag(code))));
  std::string name = fmt::format("{}::{{closure#{}}}", this->name(owner), number);
  const Instance& outer = instances_[owner.index];
  instances_.push_back({{code}, outer.caller, outer.call, false, {.name = std::move(name)}});
  return ids_[code] = FunctionId(instances_.size() - 1);
}

FunctionId Instances::add(const sema::Target& target, FunctionId caller, Span call) {
  sema::Items& items = checker_.items;
  const DefId def = items.definition(target.instance);
  const TypeId self =
      checker_.names[def].parent
          ? concrete(items.self_type(def, call), cx_.types.arguments(target.instance), call)
          : TypeId();
  std::string name = items.instance_name(target.instance, self);
  instances_.push_back({target, caller, call, false, {.name = std::move(name)}});
  return FunctionId(instances_.size() - 1);
}

FunctionId Instances::request_length(TypeId reference) {
  FunctionId& id = ids_[reference];
  if (id) return id;
  Function function = declaration({&reference, 1}, ty::kUsize, {});
  function.name = "len";
  function.intrinsic = Intrinsic::len;
  function.is_library = function.is_inline = true;
  instances_.push_back({.is_made = true, .function = std::move(function)});
  return id = FunctionId(instances_.size() - 1);
}

/// A function that needs itself with ever larger types has no last instance.
bool Instances::is_endless(TypeId item, FunctionId caller, Span call) {
  if (cx_.diagnostics.is_past_limit()) return true;
  const DefId def = checker_.items.definition(item);
  uint32_t depth = cx_.types.depth(item);
  uint32_t growths = 0;
  FunctionId link = caller;
  for (uint32_t i = 0; link && i < limits::kChain / 8; ++i, link = instances_[link.index].caller) {
    const TypeId outer = instances_[link.index].target.instance;
    if (checker_.items.definition(outer) != def || cx_.types.depth(outer) >= depth) continue;
    depth = cx_.types.depth(outer);
    ++growths;
  }
  const std::string_view name = checker_.tree[checker_.names[def].name];
  if (growths >= limits::kInstanceGrowth) {
    cx_.diagnostics
        .report(Code::limit_exceeded, call, fmt::format("the instances of `{}` never end", name))
        .here("this needs it again, for a larger type")
        .note(fmt::format("the limit is {} times", limits::kInstanceGrowth));
    return true;
  }
  if (++generic_instances_ <= limits::kInstances &&
      copied_expressions_ <= limits::kInstanceExpressions) {
    return false;
  }
  cx_.diagnostics
      .report(Code::limit_exceeded, call,
              "this shader needs too many instances of generic functions")
      .note(fmt::format("the limit is {} instances, with {} expressions in all", limits::kInstances,
                        limits::kInstanceExpressions));
  return true;
}

// ---- Making them ----

void Instances::make(FunctionId id, std::optional<Template> lowered) {
  Instance& instance = instances_[id.index];
  if (std::exchange(instance.is_made, true)) return;
  const size_t mark = cx_.diagnostics.mark();
  Function function;
  if (const auto method = instance.target.structural) {
    Template code = structural_method(checker_, *method, instance.target.instance, instance.call);
    if (!fill_in(code, {}, id)) code.function.body = {};
    function = std::move(code.function);
  } else if (cx_.types.kind(instance.target.instance) == TypeKind::Code) {
    function = make_closure(id);
  } else {
    function = make_written(id, std::move(lowered));
  }
  function.name = std::move(instance.function.name);
  instance.function = std::move(function);
  if (!cx_.types.arguments(instance.target.instance).empty()) add_chain(mark, id);
}

Function Instances::make_written(FunctionId id, std::optional<Template> lowered) {
  const Instance& instance = instances_[id.index];
  const DefId def = checker_.items.definition(instance.target.instance);
  const std::span<const TypeId> arguments = cx_.types.arguments(instance.target.instance);
  const TypedFunction* source = checker_.checked_function(def);
  if (source == nullptr) return declaration({}, ty::kError, checker_.names[def].name.span);
  if (source->intrinsic == Intrinsic::call_closure) {
    Template code =
        closure_call(checker_, concrete(source->parameters[0], arguments, {}), instance.call);
    if (!fill_in(code, {}, id)) code.function.body = {};
    return std::move(code.function);
  }
  const auto lower = [&] {
    return lowered ? *std::move(lowered) : lower_function(checker_.program, typed_, *source, cx_);
  };
  if (!arguments.empty() && !templates_.contains(def)) {
    templates_.emplace(def, lower());
    if (!source->is_library) cx_.diagnostics.add_generic(checker_.tree.span(source->item));
  }
  Template code = arguments.empty() ? lower() : templates_.at(def);
  if (!arguments.empty()) copied_expressions_ += code.function.exprs.size();

  Function& function = code.function;
  if (!fill_in(code, arguments, id)) {
    function.body = {};
  } else if (function.intrinsic && has_written_body(*function.intrinsic)) {
    code = write_body(checker_, function, instance.target.instance);
    if (!fill_in(code, {}, id)) function.body = {};
  }
  for (const TypeId argument : arguments) {
    const TypeKind kind = cx_.types.kind(argument);
    if (!function.intrinsic || (kind != TypeKind::Value && kind != TypeKind::Formula)) continue;
    function.constant_arguments.push_back(value_of(argument, {}, {}));
    if (kind == TypeKind::Value) continue;
    cx_.diagnostics.report(
        Code::not_specialisable, instance.call,
        fmt::format("the host can specialise `{}`, but Vulkan needs this argument as a number",
                    cx_.types.name(argument)));
    function.constant_arguments.back() =
        Formulas(cx_.types, cx_.constants).by_default(function.constant_arguments.back());
  }
  return std::move(function);
}

Function Instances::make_closure(FunctionId id) {
  const TypeId type = instances_[id.index].target.instance;
  const TypeId around = cx_.types.arguments(type)[0];
  const ast::ExprId written(cx_.types.tag(type));
  const DefId owner = checker_.items.definition(around);
  const auto [known, is_new] = closure_templates_.try_emplace({owner, written});
  if (is_new) {
    const TypedFunction& source = *checker_.checked_function(owner);
    known->second = lower_closure(checker_.program, typed_, source, written, cx_);
  }
  Template code = known->second;
  copied_expressions_ += code.function.exprs.size();
  if (!fill_in(code, cx_.types.arguments(around), id)) code.function.body = {};
  return std::move(code.function);
}

TypeId Instances::concrete(TypeId type, std::span<const TypeId> arguments, Span use) {
  return checker_.concrete(substitute(cx_.types, type, arguments), use);
}

bool Instances::substitute_types(Function& function, std::span<const TypeId> arguments) {
  std::unordered_map<TypeId, TypeId> known;
  bool is_valid = true;
  const auto replace = [&](TypeId& type, Span span) {
    if (!cx_.types.holds(type, kAbstract)) return;
    const auto [entry, is_new] = known.try_emplace(type);
    if (is_new) {
      entry->second = concrete(type, arguments, span);
      is_valid &= checker_.validity.validate(entry->second, span);
    }
    type = entry->second;
  };
  const auto retype = [&](ConstId& value, TypeId type) {
    if (cx_.types.holds(cx_.constants[value].type, kAbstract))
      value = cx_.constants.with_type(value, type);
  };
  for (Pattern& pattern : function.patterns) {
    replace(pattern.type, pattern.span);
    if (auto* range = std::get_if<Range>(&pattern.node)) {
      retype(range->low, pattern.type);
      retype(range->high, pattern.type);
    }
  }
  for (Variable& variable : function.variables) {
    replace(variable.type, variable.span);
    is_valid = is_valid && checker_.validity.validate_value(variable.type, variable.span);
  }
  replace(function.result, function.span);
  is_valid = is_valid && checker_.validity.validate_value(function.result, function.span);
  for (Expr& expr : function.exprs) {
    replace(expr.type, expr.span);
    if (auto* literal = std::get_if<Literal>(&expr.node)) retype(literal->value, expr.type);
  }
  return is_valid;
}

ConstId Instances::value_of(TypeId item, TypeId type, Span use) {
  if (cx_.types.kind(item) == TypeKind::Item) return checker_.constant_value(item, use);
  return Formulas(cx_.types, cx_.constants)
      .constant(type ? type : scalar_type_of(cx_.types, item), item);
}

bool Instances::fill_in(Template& code, std::span<const TypeId> arguments, FunctionId id) {
  if (code.is_abstract && !substitute_types(code.function, arguments)) return false;
  if (code.is_abstract && !fill_in_unroll_counts(code.function, arguments)) return false;
  for (const Template::Use& use : code.uses) {
    Expr& expr = code.function.exprs[use.expr];
    const TypeId item = code.is_abstract ? concrete(use.item, arguments, expr.span) : use.item;
    if (cx_.types.holds(item, kErrors)) return false;
    if (use.kind == Template::Use::Kind::Unused) {
      expr.node = Literal{cx_.constants.unused(item, cx_.types)};
      continue;
    }
    if (use.kind == Template::Use::Kind::Constant) {
      const ConstId value = value_of(item, expr.type, expr.span);
      if (!value || cx_.constants[value].type != expr.type) return false;
      expr.node = Literal{value};
      continue;
    }
    const FunctionId callee = use.kind == Template::Use::Kind::Length
                                  ? request_length(item)
                                  : request(item, id, expr.span);
    if (!callee) return false;
    std::get<Call>(expr.node).function = callee;
  }
  return true;
}

bool Instances::fill_in_unroll_counts(Function& function, std::span<const TypeId> arguments) {
  for (Scope& scope : function.scopes) {
    if (!scope.merge || !scope.merge->unroll.generic) continue;
    Unroll& unroll = scope.merge->unroll;
    const TypeId item = concrete(unroll.generic, arguments, unroll.span);
    if (cx_.types.holds(item, kErrors)) return false;
    const ConstId value = value_of(item, {}, unroll.span);
    if (!value) return false;
    if (cx_.constants.is_open(value)) {
      cx_.diagnostics
          .report(Code::not_specialisable, unroll.span,
                  "the count of `unroll` cannot follow from a specialisation constant")
          .help("write `unroll` without a count");
      return false;
    }
    const int64_t count = cx_.constants.integer(value);
    if (count < 1 || count > UINT32_MAX) {
      cx_.diagnostics.report(
          Code::invalid_attribute, unroll.span,
          fmt::format("`unroll` takes a count from 1 up, and this is {}", count));
      return false;
    }
    unroll.count = count;
  }
  return true;
}

void Instances::add_chain(size_t mark, FunctionId id) {
  constexpr uint32_t kMostLinks = 4;
  const auto is_library = [&](Span span) { return span && cx_.sources.file_of(span).is_library(); };
  for (Diagnostic& diagnostic : cx_.diagnostics.since(mark)) {
    std::erase_if(diagnostic.labels, [&](const Label& label) { return is_library(label.span); });
    uint32_t links = 0;
    for (FunctionId link = id; link; link = instances_[link.index].caller) {
      const Instance& instance = instances_[link.index];
      if (!instance.call || is_library(instance.call)) continue;
      if (cx_.types.arguments(instance.target.instance).empty()) break;
      const auto is_shown = [&](const Label& label) { return label.span == instance.call; };
      if (is_library(diagnostic.primary.span) || diagnostic.primary.span == instance.call) {
        diagnostic.primary.span = instance.call;
      } else if (std::ranges::none_of(diagnostic.labels, is_shown) && links++ < kMostLinks) {
        diagnostic.label(instance.call, fmt::format("this needs `{}`", instance.function.name));
      }
    }
  }
}

}  // namespace gpuc::thir
