#include "driver/lsp/outline.h"

#include <algorithm>
#include <cctype>

namespace gpuc::lsp {
namespace {

std::string on_one_line(std::string_view text) {
  std::string line;
  bool has_gap = false;
  for (const char c : text) {
    if (std::isspace(static_cast<unsigned char>(c)) != 0) {
      has_gap = !line.empty();
      continue;
    }
    if (c == ')' && has_gap && line.back() == ',') line.pop_back();
    if (std::exchange(has_gap, false) && line.back() != '(' && c != ')') line += ' ';
    line += c;
  }
  if (line.ends_with(';') || line.ends_with('=')) line.erase(line.find_last_not_of(" ;=") + 1);
  return line;
}

/// The lines of a `///` comment, less their marks.
std::string doc_text(Span doc, const SourceMap& sources) {
  std::string text;
  for (std::string_view rest = doc ? sources.text(doc) : ""; !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (!line.starts_with("///") && !line.starts_with("//!")) continue;
    line.remove_prefix(line.substr(3).starts_with(' ') ? 4 : 3);
    if (line.ends_with('\r')) line.remove_suffix(1);
    text.append(text.empty() ? "" : "\n").append(line);
  }
  return text;
}

class Outliner {
 public:
  Outliner(const ast::Program& program, const SourceMap& sources)
      : program_(program), sources_(sources) {}

  std::optional<Declaration> describe(ast::ItemId id) const;
  void add_items(List<ast::ItemId> items, std::vector<Declaration>& into) const;

 private:
  void add_function(const ast::Item& item, const ast::Function& function, Declaration& whole) const;
  Declaration member(ast::Name name, Kind kind, Span span, Span doc) const;
  std::string text_before(const ast::Item& item, uint32_t end) const {
    return on_one_line(sources_.text({item.span.begin, std::max(item.span.begin, end)}));
  }

  const ast::Program& program_;
  const SourceMap& sources_;
};

void Outliner::add_items(List<ast::ItemId> items, std::vector<Declaration>& into) const {
  for (const ast::ItemId item : program_[items]) {
    if (auto declaration = describe(item)) into.push_back(std::move(*declaration));
  }
}

Declaration Outliner::member(ast::Name name, Kind kind, Span span, Span doc) const {
  return {std::string(program_[name]),
          kind,
          on_one_line(sources_.text(span)),
          doc_text(doc, sources_),
          span,
          name.span ? name.span : span,
          true};
}

void Outliner::add_function(const ast::Item& item, const ast::Function& function,
                            Declaration& whole) const {
  whole.kind = function.has_self ? Kind::Method : Kind::Function;
  const Span body = function.body ? program_[function.body].span : Span();
  whole.signature = text_before(item, body ? body.begin : item.span.end);
  const auto* block = body ? std::get_if<ast::Block>(&program_[function.body].kind) : nullptr;
  if (block == nullptr) return;
  for (const ast::Stmt& statement : program_[block->statements]) {
    const auto* nested = std::get_if<ast::ItemStmt>(&statement.kind);
    if (auto inner = nested ? describe(nested->item) : std::nullopt) {
      whole.children.push_back(std::move(*inner));
    }
  }
}

std::optional<Declaration> Outliner::describe(ast::ItemId id) const {
  const ast::Item& item = program_[id];
  const auto* impl = std::get_if<ast::Impl>(&item.kind);
  if (!item.name && (impl == nullptr || !impl->type)) return std::nullopt;
  const Span name = impl != nullptr ? program_[impl->type].span : item.name.span;
  Declaration whole{
      .name = impl ? on_one_line(sources_.text(name)) : std::string(program_[item.name]),
      .kind = Kind::Impl,
      .signature = text_before(item, name.end),
      .doc = doc_text(item.doc, sources_),
      .span = item.span,
      .name_span = name,
      .is_public = item.visibility != ast::Visibility::Private,
      .item = id};
  if (impl != nullptr) {
    add_items(impl->items, whole.children);
  } else if (const auto* trait = std::get_if<ast::Trait>(&item.kind)) {
    whole.kind = Kind::Trait;
    whole.signature = text_before(item, trait->brace);
    add_items(trait->items, whole.children);
  } else if (const auto* function = std::get_if<ast::Function>(&item.kind)) {
    add_function(item, *function, whole);
  } else if (const auto* constant = std::get_if<ast::Const>(&item.kind)) {
    whole.kind = Kind::Constant;
    if (constant->type) whole.signature = text_before(item, program_[constant->type].span.end);
  } else if (const auto* record = std::get_if<ast::Struct>(&item.kind)) {
    whole.kind = Kind::Struct;
    const std::string_view rest = sources_.text({name.end, item.span.end});
    if (!item.generics.empty())
      whole.signature = text_before(item, name.end + rest.find_first_of("{(;"));
    for (const ast::FieldDecl& field : program_[record->fields]) {
      whole.children.push_back(member(field.name, Kind::Field, field.span, field.doc));
    }
  } else if (const auto* choice = std::get_if<ast::Enum>(&item.kind)) {
    whole.kind = Kind::Enum;
    for (const ast::Variant& variant : program_[choice->variants]) {
      Span span = variant.name.span;
      const auto fields = program_[variant.payload.fields];
      if (!fields.empty()) {
        const Span rest{fields.back().span.end, item.span.end};
        span.end = rest.begin + sources_.text(rest).find_first_of(")}") + 1;
      }
      Declaration& added =
          whole.children.emplace_back(member(variant.name, Kind::Variant, span, variant.doc));
      for (const ast::FieldDecl& field : fields) {
        if (variant.payload.form != ast::StructForm::Named) break;
        added.children.push_back(member(field.name, Kind::Field, field.span, field.doc));
      }
    }
  } else if (const auto* module = std::get_if<ast::Module>(&item.kind)) {
    whole.kind = Kind::Module;
    add_items(module->items, whole.children);
  } else if (std::holds_alternative<ast::TypeAlias>(item.kind)) {
    whole.kind = Kind::Alias;
    whole.signature = text_before(item, item.span.end);
  } else {
    return std::nullopt;
  }
  return whole;
}

}  // namespace

std::vector<Declaration> outline(ast::ItemId module, const ast::Program& program,
                                 const SourceMap& sources) {
  std::vector<Declaration> items;
  const auto* contents = module ? std::get_if<ast::Module>(&program[module].kind) : nullptr;
  if (contents != nullptr) Outliner(program, sources).add_items(contents->items, items);
  return items;
}

std::optional<Declaration> describe(ast::ItemId id, const ast::Program& program,
                                    const SourceMap& sources) {
  return Outliner(program, sources).describe(id);
}

}  // namespace gpuc::lsp
