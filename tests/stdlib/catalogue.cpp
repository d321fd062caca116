#include "tests/stdlib/catalogue.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <sstream>

#include "driver/render/render.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"
#include "frontend/syntax/parse.h"
#include "tests/support/paths.h"

namespace gpuc::test::library {
namespace {

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
}

/// The words of a declaration or a comment, with single spaces between them.
std::string one_line(std::string_view text) {
  std::istringstream words{std::string(text)};
  std::string line;
  for (std::string word; words >> word;) {
    if (word != "///") line += (line.empty() ? "" : " ") + word;
  }
  return line;
}

class Reader {
 public:
  Catalogue read() {
    std::vector<std::pair<std::string, ast::ItemId>> files;
    Diagnostics diagnostics;
    for (const std::filesystem::path& path : files_under("stdlib", ".gpu")) {
      const SourceFile& file = sources_.add_library(path, texts_.emplace_back(read_file(path)));
      files.emplace_back(path.stem(), parse_file(file, program_, diagnostics));
    }
    if (diagnostics.has_errors()) throw Failure(render_diagnostics(diagnostics.finish(), sources_));
    for (const auto& [name, root] : files) note_sets(root);
    for (const auto& [name, root] : files) {
      // The modules and traits there only let Rust's paths name the items of the other files.
      if (name != "crates") add_chapter(name, root);
    }
    return std::move(catalogue_);
  }

 private:
  std::span<const ast::ItemId> items_of(ast::ItemId module) const {
    return program_[std::get<ast::Module>(program_[module].kind).items];
  }
  std::string text_of(Span span) const { return span ? std::string(sources_.text(span)) : ""; }

  /// Such a declaration stands for many, which the chapter's introduction describes.
  bool is_swizzles(const ast::Item& item) const {
    return program_.find(item.attrs, "swizzles") != nullptr;
  }

  void note_sets(ast::ItemId root) {
    for (const ast::ItemId id : items_of(root)) {
      const auto* alias = std::get_if<ast::TypeAlias>(&program_[id].kind);
      const auto* tuple =
          alias ? std::get_if<ast::TupleType>(&program_[alias->type].kind) : nullptr;
      if (tuple == nullptr) continue;
      for (const ast::TypeId member : program_[tuple->elements]) {
        sets_[text_of(program_[id].name.span)].push_back(text_of(program_[member].span));
      }
    }
  }

  std::vector<std::string> types_in(const std::string& set) const {
    if (!sets_.contains(set)) return {set};
    std::vector<std::string> types;
    for (const std::string& member : sets_.at(set)) {
      std::ranges::copy(types_in(member), std::back_inserter(types));
    }
    return types;
  }

  void add_chapter(const std::string& file, ast::ItemId root) {
    std::string doc = text_of(program_[root].doc) + "\n";
    replace_all(doc, "//! ", "");
    replace_all(doc, "//!", "");
    const size_t title_end = doc.find('\n');
    chapter_ = {file, doc.substr(0, title_end), doc.substr(title_end + 1)};
    for (const ast::ItemId id : items_of(root)) add(id, {});
    if (!chapter_.groups.empty()) catalogue_.chapters.push_back(std::move(chapter_));
  }

  void add(ast::ItemId id, const Group& place) {
    const ast::Item& item = program_[id];
    const std::string name = text_of(item.name.span);
    if (const auto* impl = std::get_if<ast::Impl>(&item.kind)) {
      add_impl(item, *impl);
    } else if (item.visibility != ast::Visibility::Public || !item.name || is_swizzles(item)) {
      return;
    } else if (const auto* trait = std::get_if<ast::Trait>(&item.kind)) {
      add_trait(item, *trait);
    } else if (std::holds_alternative<ast::Module>(item.kind)) {
      const Group group{place.owner.empty() ? name : place.owner + "::" + name};
      for (const ast::ItemId member : items_of(id)) add(member, group);
    } else {
      const bool is_type = !std::holds_alternative<ast::Function>(item.kind) &&
                           !std::holds_alternative<ast::Const>(item.kind);
      group_for(place).entries.push_back({name, declaration_of(item), one_line(text_of(item.doc)),
                                          sources_.position(item.name.span).line, is_type});
      add_variants(item);
    }
  }

  void add_variants(const ast::Item& item) {
    const auto* enumeration = std::get_if<ast::Enum>(&item.kind);
    if (enumeration == nullptr) return;
    for (const ast::Variant& variant : program_[enumeration->variants]) {
      const std::string name = text_of(variant.name.span);
      group_for({text_of(item.name.span)})
          .entries.push_back({name, name, one_line(text_of(variant.doc)),
                              sources_.position(variant.name.span).line});
    }
  }

  /// A member of a trait's `impl` is listed if it has a comment.
  void add_impl(const ast::Item& item, const ast::Impl& impl) {
    const Group group{text_of(program_[impl.type].span), types_of(item, impl)};
    if (!impl.trait) {
      for (const ast::ItemId member : program_[impl.items]) add(member, group);
      return;
    }
    const ast::Segment trait =
        program_[std::get<ast::Path>(program_[impl.trait].kind).segments].back();
    std::vector<std::string>& known = catalogue_.implementors[text_of(trait.name.span)];
    for (const std::string& type : group.types.empty() ? std::vector{group.owner} : group.types) {
      if (std::ranges::count(known, type) == 0) known.push_back(type);
    }
    for (const ast::ItemId id : program_[impl.items]) {
      const ast::Item& member = program_[id];
      if (!member.doc) continue;
      group_for(group).entries.push_back(
          {text_of(member.name.span), declaration_of(member),
           one_line(text_of(member.doc)) + choices_of(item, group.owner),
           sources_.position(member.name.span).line});
    }
  }

  /// The types that `#[each]` gives an `impl`'s own type.
  std::vector<std::string> types_of(const ast::Item& item, const ast::Impl& impl) const {
    const ast::Attr* each = program_.find(item.attrs, "each");
    for (const ast::Attr& variable :
         program_[each != nullptr ? each->arguments : List<ast::Attr>()]) {
      if (text_of(variable.name.span) == text_of(program_[impl.type].span))
        return types_in(text_of(variable.value_span));
    }
    return {};
  }

  /// What it gives its other variables, as a sentence for each.
  std::string choices_of(const ast::Item& item, const std::string& owner) const {
    std::string text;
    const ast::Attr* each = program_.find(item.attrs, "each");
    for (const ast::Attr& variable :
         program_[each != nullptr ? each->arguments : List<ast::Attr>()]) {
      if (text_of(variable.name.span) == owner) continue;
      text += fmt::format(" `{}` is one of `{}`.", text_of(variable.name.span),
                          fmt::join(types_in(text_of(variable.value_span)), "`, `"));
    }
    return text;
  }

  void add_trait(const ast::Item& item, const ast::Trait& trait) {
    Trait listed{text_of(item.name.span), declaration_of(item), one_line(text_of(item.doc))};
    for (const ast::ItemId id : program_[trait.items]) {
      const ast::Item& member = program_[id];
      const std::string name = text_of(member.name.span);
      // The compiler calls these, and no shader does.
      if (name.starts_with("__")) continue;
      if (is_swizzles(member)) continue;
      listed.members.push_back(name);
      if (!member.doc) continue;
      group_for({listed.name})
          .entries.push_back({name, declaration_of(member), one_line(text_of(member.doc)),
                              sources_.position(member.name.span).line,
                              std::holds_alternative<ast::TypeAlias>(member.kind)});
    }
    chapter_.traits.push_back(std::move(listed));
  }

  Group& group_for(const Group& place) {
    const auto found = std::ranges::find_if(chapter_.groups, [&](const Group& group) {
      return group.owner == place.owner && group.types == place.types;
    });
    return found != chapter_.groups.end() ? *found : chapter_.groups.emplace_back(place);
  }

  std::string declaration_of(const ast::Item& item) const {
    Span span = item.span;
    if (const auto* function = std::get_if<ast::Function>(&item.kind)) {
      if (function->body) span.end = program_[function->body].span.begin;
    } else if (const auto* constant = std::get_if<ast::Const>(&item.kind)) {
      span.end = program_[constant->type].span.end;
    } else if (const auto* trait = std::get_if<ast::Trait>(&item.kind)) {
      span.end = trait->brace;
    } else if (!std::holds_alternative<ast::TypeAlias>(item.kind)) {
      span.end = item.name.span.end;
    }
    std::string text = one_line(text_of(span));
    if (text.starts_with("pub ")) text.erase(0, std::string_view("pub ").size());
    if (text.ends_with(';')) text.pop_back();
    constexpr std::pair<std::string_view, std::string_view> kTidying[] = {
        {"( ", "("}, {", )", ")"}, {"< ", "<"}, {", >", ">"}, {"(mut ", "("}, {", mut ", ", "}};
    for (const auto& [from, to] : kTidying) replace_all(text, from, to);
    return text;
  }

  std::deque<std::string> texts_;
  SourceMap sources_;
  ast::Program program_;
  std::map<std::string, std::vector<std::string>> sets_;
  Chapter chapter_;
  Catalogue catalogue_;
};

}  // namespace

Catalogue read_catalogue() { return Reader().read(); }

}  // namespace gpuc::test::library
