#include "frontend/check/checker.h"

#include <fmt/format.h>

#include "frontend/base/error.h"
#include "frontend/base/limits.h"
#include "frontend/check/body.h"
#include "frontend/check/passes.h"
#include "frontend/check/type_reader.h"

namespace gpuc {

TypedProgram check(ast::Program& program, ast::ItemId root, Context& cx,
                   const CheckOptions& options) {
  return sema::Checker(program, cx, options).run(root);
}

}  // namespace gpuc

namespace gpuc::sema {
namespace {

/// About as many expressions deep as one demand's stack frames are.
constexpr uint32_t kDemandDepth = 8;

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
// A fuzzer would otherwise spend its time on constants that never end.
constexpr uint32_t kStepsAllowed = limits::kConstantSteps / 500;
#else
constexpr uint32_t kStepsAllowed = limits::kConstantSteps;
#endif

Intrinsic read_intrinsic(const Tree& tree, const ast::Item& item) {
  const auto attr = tree.find(item.attrs, "intrinsic");
  const auto which = attr && attr->arguments.size == 1
                         ? find_intrinsic(tree[tree[attr->arguments][0].name])
                         : std::nullopt;
  if (!which) {
    throw InternalError(fmt::format("the library's `{}` names no intrinsic", tree[item.name]));
  }
  return *which;
}

}  // namespace

const Environment::Generic* Environment::find(Symbol name) const {
  for (const Generic& generic : bound()) {
    if (generic.name == name) return &generic;
  }
  return nullptr;
}

Checker::Demand::Demand(Checker& checker, Span use)
    : checker_(checker), is_allowed_(checker.depth <= 2 * limits::kChain) {
  checker_.depth += kDemandDepth;
  if (is_allowed_) return;
  checker_.cx.diagnostics
      .report(Code::limit_exceeded, use, "too long a chain of definitions that need each other")
      .note(fmt::format("the limit is about {}, fewer if their expressions are deep",
                        2 * limits::kChain / (kDemandDepth + 2)))
      .help("put each definition before those that use it");
}

Checker::Demand::~Demand() { checker_.depth -= kDemandDepth; }

Checker::Checker(ast::Program& program, Context& cx, const CheckOptions& options)
    : program(program),
      tree(program),
      cx(cx),
      names(program, cx, options.record_names ? &typed.names : nullptr),
      no_inference_(cx.types),
      facts_(cx.types.size()),
      steps_left_(kStepsAllowed) {}

/// The rest of a shader of a usual size takes no time, and the user and the editor want it checked.
bool Checker::gives_up() const {
  constexpr uint32_t kUsualNodes = 50'000;
  return cx.diagnostics.is_past_limit() &&
         program.exprs.size() + program.items.size() > kUsualNodes;
}

TypedProgram Checker::run(ast::ItemId root) {
  names.declare_root(root);
  // A body declares the items inside it, and makes instances of the library's functions.
  uint32_t next_item = 0;
  for (uint32_t next_function = 0;; ++next_function) {
    for (; next_item < names.size(); ++next_item) check_item(DefId(next_item));
    if (next_function == instances_.size()) break;
    checked_function(FunctionId(next_function));
  }
  if (gives_up()) return std::move(typed);
  const auto constants = [&](FunctionId id, ast::Name name) {
    return attribute_constant(id, name);
  };
  check_declarations(program, root, typed, constants, cx);
  // A constant that an attribute names may be the first to call one of the library's functions.
  for (uint32_t i = 0; i < instances_.size(); ++i) checked_function(FunctionId(i));
  return std::move(typed);
}

/// The user's items are checked whether or not anything uses them.
void Checker::check_item(DefId id) {
  const Def& def = names[id];
  if (!def.item || !def.scope || names.is_library(def.scope)) return;
  if (gives_up()) return;
  if (def.kind == DefKind::Struct || def.kind == DefKind::Enum || def.kind == DefKind::Alias) {
    validate(type_of(id, def.name.span), def.name.span);
  } else if (def.kind == DefKind::Impl) {
    index_impls();
  } else if (def.kind == DefKind::Function) {
    instance(id, environment_of(id, no_inference_), def.name.span);
    // An `impl` in its body serves the functions before it too.
    const ast::ExprId body = tree.get<ast::Function>(def.item).body;
    if (tree.is<ast::Block>(body)) names.declare_block(body, def.scope);
  } else if (def.kind == DefKind::Const) {
    constant_value(id, environment_of(id, no_inference_), def.name.span);
  }
}

void Checker::report_cycle(DefId id, Span use) {
  const Def& def = names[id];
  cx.diagnostics
      .report(
          Code::cyclic_definition, use,
          fmt::format("{} `{}` is defined in terms of itself", describe(def.kind), tree[def.name]))
      .here("needed here")
      .label(def.name.span == use ? Span() : def.name.span, "while this is being worked out");
}

TypeId Checker::read_type(ast::TypeId type, const Environment& environment) {
  if (!type) return ty::kUnit;
  return TypeReader(*this, environment, no_inference_, TypeReader::Holes::Refused).read(type).id();
}

Checker::InstanceKey Checker::key_of(DefId id, const Environment& environment) {
  InstanceKey key{id.index};
  for (size_t i = 1; const Environment::Generic& generic : environment.bound()) {
    key[i++] = generic.value ? generic.value.index : generic.type.id().index;
  }
  return key;
}

// ---- Functions ----

bool Checker::is_generic(DefId function) const {
  const Def& def = names[function];
  return !tree.get<ast::Function>(def.item).generics.empty() ||
         (def.parent && !tree.get<ast::Impl>(names[def.parent].item).generics.empty());
}

FunctionId Checker::instance(DefId function, const Environment& environment, Span use) {
  Memo<FunctionId>& memo = function_ids_[key_of(function, environment)];
  if (memo.progress == Progress::UnderWay) report_cycle(function, use);
  if (memo.progress != Progress::NotBegun) return memo.value;
  const Demand demand(*this, use);
  if (!demand) return {};
  memo.progress = Progress::UnderWay;
  TypedFunction signature = read_signature(function, environment);
  memo = {Progress::Done, FunctionId(instances_.size())};
  typed.functions.push_back(std::move(signature));
  instances_.push_back({function, environment});
  return memo.value;
}

TypedFunction Checker::read_signature(DefId id, const Environment& environment) {
  const Def& def = names[id];
  const auto written = tree.get<ast::Function>(def.item);
  TypedFunction function{.item = def.item,
                         .is_library = names.is_library(def.scope),
                         .is_associated = static_cast<bool>(def.parent)};
  // An image's type is long, and would bury the name in a message.
  function.name = def.parent && !cx.types.is_opaque(environment.self.id())
                      ? fmt::format("{}::{}", cx.types.name(environment.self.id()), tree[def.name])
                      : names.path_of(id);
  const auto value_type = [&](ast::TypeId spelled) {
    const TypeId type = read_type(spelled, environment);
    return !spelled || validate_value(type, tree.span(spelled)) ? type : ty::kError;
  };
  for (const ast::Param parameter : tree[written.params]) {
    if (written.has_self && !def.parent && function.parameters.empty()) {
      cx.diagnostics.report(Code::invalid_impl, parameter.span,
                            "only a function in an `impl` can take `self`");
      function.parameters.push_back(ty::kError);
    } else {
      function.parameters.push_back(value_type(parameter.type));
    }
    if (function.parameters.back() == ty::kNever) {
      report_never(tree.span(parameter.type));
      function.parameters.back() = ty::kError;
    }
  }
  function.result = value_type(written.result);
  for (const Environment::Generic& generic : environment.bound()) {
    if (generic.value) function.constant_arguments.push_back(generic.value);
  }
  if (!written.body) function.intrinsic = read_intrinsic(tree, tree[def.item]);
  return function;
}

const TypedFunction* Checker::checked_function(FunctionId id) {
  Instance& instance = instances_[id.index];
  TypedFunction& function = typed[id];
  const Span name = names[instance.def].name.span;
  if (instance.body == Progress::Done || function.intrinsic) return &function;
  if (instance.body == Progress::UnderWay) {
    report_cycle(instance.def, name);
    return nullptr;
  }
  const Demand demand(*this, name);
  if (!demand) return nullptr;
  instance.body = Progress::UnderWay;
  // A lacking stage will be reported, and what its body needs would only say the same again.
  if (gives_up() || has_lacking_stage(tree[function.item].attrs, program)) {
    function.body.has_error = true;
  } else {
    BodyChecker(*this, instance.environment, function.body).check_function(function);
  }
  if (!function.is_library && !function.body.has_error) {
    const auto parameters = program[tree.get<ast::Function>(function.item).params];
    function.body.has_error =
        !check_patterns(function.body, parameters, program, pattern_steps_, cx);
  }
  instance.body = Progress::Done;
  return &function;
}

// ---- Constants ----

ConstId Checker::constant_value(DefId constant, const Environment& environment, Span use) {
  Memo<ConstId>& memo = constants_[key_of(constant, environment)];
  if (memo.progress == Progress::UnderWay) report_cycle(constant, use);
  if (memo.progress != Progress::NotBegun) return memo.value;
  const Demand demand(*this, use);
  if (!demand) return {};
  memo.progress = Progress::UnderWay;

  const Def& def = names[constant];
  const auto written = tree.get<ast::Const>(def.item);
  TypeId type = read_type(written.type, environment);
  if (!validate_value(type, tree.span(written.type))) type = ty::kError;
  if (cx.types.is_opaque(type) || cx.types.holds_reference(type)) {
    cx.diagnostics
        .report(Code::stored_reference, tree.span(written.type),
                fmt::format("a constant cannot be a `{}`", cx.types.name(type)))
        .help("declare the value itself, such as an array `[T; N]`, and borrow it where needed");
    type = ty::kError;
  }
  Body body;
  BodyChecker(*this, environment, body).check_constant(written.value, type, written.type);
  memo = {Progress::Done, evaluate_body(body)};
  if (!names.is_library(def.scope))
    typed.constants.push_back({def.item, memo.value, std::move(body)});
  return memo.value;
}

ConstId Checker::evaluate(ast::ExprId expr, TypeId type, const Environment& environment) {
  const auto literal = tree.as<ast::IntLit>(expr);
  if (literal && literal->suffix == ast::Suffix::None && literal->value <= INT32_MAX &&
      Types::is_integer(type)) {
    return cx.constants.scalar(type, literal->value);
  }
  const Demand demand(*this, tree.span(expr));
  if (!demand) return {};
  Body body;
  BodyChecker(*this, environment, body).check_constant(expr, type, {});
  return evaluate_body(body);
}

ConstId Checker::evaluate_body(const Body& body) {
  if (body.has_error) return {};
  if (const auto* value = std::get_if<ConstId>(&body[body.root].meaning)) return *value;
  if (!check_patterns(body, {}, program, pattern_steps_, cx)) return {};
  const auto functions = [&](FunctionId id) { return checked_function(id); };
  return evaluate_constant(body, program, functions, steps_left_, cx);
}

/// An attribute's path is one symbol, so it is taken apart and checked as an expression.
ConstId Checker::attribute_constant(FunctionId function, ast::Name name) {
  std::vector<ast::Segment> segments;
  for (std::string_view rest = tree[name]; !rest.empty();) {
    const size_t end = std::min(rest.find("::"), rest.size());
    if (end != 0) segments.push_back({{program.symbols.intern(rest.substr(0, end)), name.span}});
    rest.remove_prefix(std::min(end + 2, rest.size()));
  }
  const ast::Path path{program.pool<ast::Segment>().add(segments)};
  Body body;
  BodyChecker(*this, instances_[function.index].environment, body)
      .check_constant(program.exprs.add({name.span, path}), {}, {});
  return evaluate_body(body);
}

}  // namespace gpuc::sema
