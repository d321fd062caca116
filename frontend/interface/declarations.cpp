// Walks the user's items and bodies, and hands each list of attributes to the reader of its place.
#include <fmt/format.h>

#include <unordered_map>

#include "frontend/base/input_path.h"
#include "frontend/interface/attributes.h"
#include "frontend/interface/entry_point.h"
#include "frontend/interface/pipeline_faults.h"
#include "frontend/interface/stage_rules.h"
#include "frontend/interface/typed_program.h"
#include "frontend/patterns/unused.h"
#include "frontend/syntax/loop_head.h"

namespace gpuc {
namespace {

using Place = AttributeReader::Place;

class Declarations {
 public:
  Declarations(const ast::Program& program, TypedProgram& typed, const ConstantSource& constants,
               Context& cx);

  void read_item(ast::ItemId id);

 private:
  /// The body being read, and the items found inside it. A constant's has no function.
  struct Owner {
    const Body& body;
    FunctionId function;
    std::vector<ast::ItemId> items;
  };

  /// The span that the attributes' lint levels apply to.
  Span scope_of(List<ast::Attr> attrs, Span node) const;
  Settings read_plain(List<ast::Attr> attrs, Span node, Place place = Place::Other);
  void read_module(const ast::Item& item, const ast::Module& module);
  void read_function(const ast::Item& item, FunctionId id);
  /// False if they are an entry point's.
  bool read_helper_parameters(const ast::Item& item);
  void read_body(Owner& owner);
  void read_statement(const ast::Stmt& statement, Owner& owner);
  void read_loop(const Settings& settings, ast::ExprId loop, const Owner& owner);
  std::optional<Unroll> read_unroll(const Setting& setting, FunctionId function);

  /// Reading a constant may parse more of the library, so no node is held by reference.
  sema::Tree program_;
  TypedProgram& typed_;
  Context& cx_;
  AttributeReader attributes_;
  std::unordered_map<ast::ItemId, FunctionId> functions_;
  std::unordered_map<ast::ItemId, const Body*> constants_;
};

Declarations::Declarations(const ast::Program& program, TypedProgram& typed,
                           const ConstantSource& constants, Context& cx)
    : program_(program), typed_(typed), cx_(cx), attributes_(program, constants, cx) {
  for (const FunctionId id : typed.function_ids()) {
    if (!typed[id].is_library) functions_.emplace(typed[id].item, id);
  }
  for (const auto& constant : typed.constants) constants_.emplace(constant.item, &constant.body);
}

Span Declarations::scope_of(List<ast::Attr> attrs, Span node) const {
  if (!attrs.empty()) node.begin = std::min(node.begin, program_[attrs][0].span.begin);
  return node;
}

Settings Declarations::read_plain(List<ast::Attr> attrs, Span node, Place place) {
  if (attrs.empty()) return {};
  const size_t mark = attributes_.lints().mark();
  Settings settings = attributes_.read(attrs, place, scope_of(attrs, node));
  attributes_.lints().leave(mark);
  return settings;
}

void Declarations::read_item(ast::ItemId id) {
  const ast::Item item = program_[id];
  const bool is_error = std::holds_alternative<ast::Error>(item.kind);
  if ((is_error || std::holds_alternative<ast::Function>(item.kind)) &&
      has_stage(item.attrs, program_.whole())) {
    typed_.written_entry_points.push_back(item.name ? item.name.span : item.span);
  }
  if (is_error) return;
  const size_t mark = attributes_.lints().mark();
  if (const auto function = functions_.find(id); function != functions_.end()) {
    read_function(item, function->second);
  } else if (!std::holds_alternative<ast::Function>(item.kind)) {
    const bool is_type = std::holds_alternative<ast::Struct>(item.kind) ||
                         std::holds_alternative<ast::Enum>(item.kind);
    attributes_.expect_helpers_of(item.attrs);
    const Place place = std::holds_alternative<ast::Const>(item.kind) ? Place::Const : Place::Other;
    attributes_.read(item.attrs, is_type ? Place::Type : place, scope_of(item.attrs, item.span));
  }
  if (const auto* module = std::get_if<ast::Module>(&item.kind)) {
    read_module(item, *module);
  } else if (const auto* impl = std::get_if<ast::Impl>(&item.kind)) {
    for (const ast::ItemId inner : program_[impl->items]) read_item(inner);
  } else if (const auto* trait = std::get_if<ast::Trait>(&item.kind)) {
    for (const ast::ItemId inner : program_[trait->items]) read_item(inner);
  } else if (const auto* record = std::get_if<ast::Struct>(&item.kind)) {
    for (const auto& field : program_[record->fields])
      read_plain(field.attrs, field.span, Place::Field);
  } else if (const auto* choice = std::get_if<ast::Enum>(&item.kind)) {
    for (const auto& variant : program_[choice->variants]) {
      read_plain(variant.attrs, variant.name.span);
      for (const auto& field : program_[variant.payload.fields])
        read_plain(field.attrs, field.span);
    }
  } else if (const auto constant = constants_.find(id); constant != constants_.end()) {
    Owner owner{*constant->second};
    read_body(owner);
    if (!owner.body.has_error)
      warn_of_unused_variables(owner.body, false, program_.whole(), cx_.diagnostics);
    for (const ast::ItemId inner : owner.items) read_item(inner);
  }
  attributes_.expect_helpers_of({});
  attributes_.lints().leave(mark);
}

void Declarations::read_module(const ast::Item& item, const ast::Module& module) {
  if (module.items.empty()) return;
  const Span inside = program_[program_[module.items][0]].span;
  if (inside && !item.span.contains(inside)) {
    const SourceFile& file = cx_.sources.file_of(inside);
    attributes_.lints().extend_to(
        {file.base(), file.base() + static_cast<uint32_t>(file.text().size())});
  }
  for (const ast::ItemId inner : program_[module.items]) read_item(inner);
}

// A fault in the attributes of a function or of its loops marks the function, since the later
// checks would judge it by what the user did not mean. A fault in an interface leaves the body
// good.
void Declarations::read_function(const ast::Item& item, FunctionId id) {
  TypedFunction& function = typed_[id];
  const uint32_t errors = cx_.diagnostics.error_count();
  const Settings settings =
      attributes_.read(item.attrs, Place::Function, scope_of(item.attrs, item.span));
  const Setting* stage = find_stage(attributes_, settings);
  const bool is_understood = cx_.diagnostics.error_count() == errors;
  function.maximal_reconvergence = settings.find(Word::maximal_reconvergence) != nullptr;
  function.is_precise = settings.find(Word::precise) != nullptr;
  function.is_relaxed = settings.find(Word::relaxed_precision) != nullptr;
  attributes_.one_of(settings, {Word::precise, Word::relaxed_precision});
  if (const Setting* old = settings.find(Word::unroll_loops)) {
    cx_.diagnostics
        .report(Code::misplaced_attribute, old->span(),
                "`unroll_loops` is not supported: each loop has its own unroll setting")
        .help(
            "put `#[spirv(unroll)]` on each loop to unroll: `#[spirv(unroll)] for i in 0..4 { .. "
            "}`");
  }
  Owner owner{function.body, id};
  read_body(owner);
  if (cx_.diagnostics.error_count() != errors) function.body.has_error = true;

  if (is_understood && stage != nullptr) {
    read_entry_point({program_, attributes_, cx_, id, function, convention_of(cx_.sources)}, *stage,
                     typed_);
  } else if (is_understood && !read_helper_parameters(item)) {
    function.body.has_error = true;
  }
  if (!function.body.has_error) {
    warn_of_unused_variables(function.body, stage != nullptr, program_.whole(), cx_.diagnostics);
  }
  for (const ast::ItemId inner : owner.items) read_item(inner);
}

bool Declarations::read_helper_parameters(const ast::Item& item) {
  for (const ast::Param& parameter : program_[std::get<ast::Function>(item.kind).params]) {
    const Settings settings = attributes_.read(parameter.attrs, Place::Parameter,
                                               scope_of(parameter.attrs, parameter.span));
    if (settings.all.empty()) continue;
    cx_.diagnostics
        .report(Code::misplaced_attribute, settings.all.front().span(),
                fmt::format("`{}` is no entry point, so its parameters take no `spirv` attributes",
                            program_[item.name]))
        .help(
            "to make it one, give it a stage: `#[spirv(compute(threads(64)))]`, "
            "`#[spirv(vertex)]` or `#[spirv(fragment)]`");
    return false;
  }
  return true;
}

void Declarations::read_body(Owner& owner) {
  for (const ast::ExprId id : owner.body.constructs) {
    const ast::Expr expr = program_[id];
    if (const auto head = head_of_loop(expr)) {
      read_loop(read_plain(program_[*head].attrs, expr.span, Place::Loop), id, owner);
    } else if (const auto* match = std::get_if<ast::Match>(&expr.kind)) {
      for (const ast::Arm& arm : program_[match->arms]) read_plain(arm.attrs, arm.span);
    } else if (const auto* block = std::get_if<ast::Block>(&expr.kind)) {
      read_plain(program_[block->head].attrs, expr.span);
      for (const ast::Stmt& statement : program_[block->statements])
        read_statement(statement, owner);
    }
  }
}

void Declarations::read_statement(const ast::Stmt& statement, Owner& owner) {
  if (const auto* nested = std::get_if<ast::ItemStmt>(&statement.kind)) {
    owner.items.push_back(nested->item);
  }
  if (statement.attrs.empty()) return;
  const auto* let = std::get_if<ast::Let>(&statement.kind);
  if (let == nullptr) {
    read_plain(statement.attrs, statement.span);
    return;
  }
  const bool is_loop = let->value && head_of_loop(program_[let->value]);
  const Settings settings =
      read_plain(statement.attrs, statement.span, is_loop ? Place::LetOfLoop : Place::Let);
  if (settings.find(Word::precise) != nullptr) typed_.precise_lets.insert(let->pattern);
  if (settings.find(Word::relaxed_precision) != nullptr) typed_.relaxed_lets.insert(let->pattern);
  attributes_.one_of(settings, {Word::precise, Word::relaxed_precision});
  if (is_loop) read_loop(settings, let->value, owner);
}

void Declarations::read_loop(const Settings& settings, ast::ExprId loop, const Owner& owner) {
  // A constant's loop runs here, and reaches no driver.
  if (settings.all.empty() || !owner.function) return;

  LoopAttributes& known = typed_.loops[loop];
  if (settings.find(Word::maximal_reconvergence) != nullptr) known.maximal_reconvergence = true;
  const Setting* setting = attributes_.one_of(settings, {Word::unroll, Word::dont_unroll});
  if (setting == nullptr) return;
  if (known.unroll.span && known.unroll.span != setting->span()) {
    attributes_.report_conflict(known.unroll.span, setting->span());
  } else if (const auto unroll = read_unroll(*setting, owner.function)) {
    known.unroll = *unroll;
  }
}

std::optional<Unroll> Declarations::read_unroll(const Setting& setting, FunctionId function) {
  if (setting.word == Word::dont_unroll) return Unroll{Unroll::Kind::Never, 0, setting.span()};
  if (!setting.written.has_parentheses) return Unroll{Unroll::Kind::Full, 0, setting.span()};
  const auto arguments = program_[setting.written.arguments];
  TypeId generic;
  const auto count =
      arguments.size() == 1 ? attributes_.number(arguments[0], function, &generic) : 0;
  if (generic) return Unroll{Unroll::Kind::Partial, 0, setting.span(), generic};
  if (!count) return std::nullopt;
  if (*count != 0) return Unroll{Unroll::Kind::Partial, *count, setting.span()};
  cx_.diagnostics
      .report(Code::invalid_attribute, setting.span(), "`unroll` takes one count, from 1 up")
      .help("write `unroll(4)`; or `unroll` for all the turns, or `dont_unroll`");
  return std::nullopt;
}

}  // namespace

Convention convention_of(const SourceMap& sources) {
  return is_rust(sources.files().front().path()) ? Convention::RustGpu : Convention::Glsl;
}

void check_declarations(const ast::Program& program, TypedProgram& typed,
                        const ConstantSource& constants, Context& cx) {
  Declarations declarations(program, typed, constants, cx);
  for (const ast::ItemId root : typed.linked_crates) declarations.read_item(root);
  complete_tessellation_modes(typed.entry_points);
  name_entry_points(program, typed, convention_of(cx.sources), cx);
  warn_of_pipeline_faults(typed, cx);
}

}  // namespace gpuc
