// Runs the lexer and parser on a file, and on the files of its modules.
#include "frontend/syntax/parse.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "frontend/base/error.h"
#include "frontend/base/files.h"
#include "frontend/base/limits.h"
#include "frontend/syntax/builder.h"
#include "frontend/syntax/reader.h"

namespace gpuc {
namespace {

namespace fs = std::filesystem;
using ast::ItemId;
using syntax::ParsedFile;

Span whole_of(const SourceFile& file) {
  return {file.base(), file.base() + static_cast<uint32_t>(file.text().size())};
}

/// The library's members are read one by one, and so is the header of their trait or `impl`.
void complete_header(syntax::Tokens& tokens) {
  if (tokens.list.size() < 2) return;
  if (tokens.is_any(tokens.list.size() - 2, {TOKEN_SEMICOLON, TOKEN_CLOSE_BRACE})) return;
  const Span end = tokens.list.back().span;
  tokens.list.insert(tokens.list.end() - 1, {{TOKEN_OPEN_BRACE, end}, {TOKEN_CLOSE_BRACE, end}});
}

ParsedFile parse(const SourceFile& file, Span part, const Configuration& configuration,
                 size_t& tokens_left, ast::Program& program, Diagnostics& diagnostics) {
  syntax::FileErrors errors(diagnostics);
  syntax::Tokens tokens = syntax::lex(file, part, tokens_left, program.symbols, errors);
  tokens_left -= std::min(tokens_left, tokens.list.size() - 1);
  if (file.is_library()) complete_header(tokens);
  syntax::match_brackets(tokens, errors);
  syntax::Reader reader(tokens, configuration, program, errors);
  syntax::Builder builder(tokens, part, program, errors);
  gpuc_yyparse(reader, builder);
  return std::move(builder).result();
}

/// Where the `mod name;` items of a module look, by Rust's rules.
struct Folders {
  /// For `name.gpu`.
  fs::path children;
  /// For `#[path = "..."]`.
  fs::path paths;
};

struct ModuleFile {
  fs::path path;
  std::string text;
  /// Its own modules lie beside it, not in a folder of its name.
  bool owns_folder;
};

class Loader {
 public:
  Loader(ParseContext& context, const Configuration& configuration)
      : context_(context),
        program_(context.program),
        diagnostics_(context.diagnostics),
        configuration_(configuration) {}

  /// `declaration` is where the file was asked for, which for the first is nowhere.
  ItemId load(ModuleFile file, Span declaration) {
    const bool fits = count(file, declaration);
    const SourceFile& source = context_.sources.add(file.path, fits ? std::move(file.text) : "");
    ParsedFile parsed = parse(source, whole_of(source), configuration_, context_.tokens_left,
                              program_, diagnostics_);
    if (!fits || !count_items()) return emptied(parsed.root);
    if (parsed.modules_in_files.empty()) return parsed.root;

    const fs::path folder = file.path.parent_path();
    ancestors_.push_back(file.path.lexically_normal());
    load_children(parsed.root, {file.owns_folder ? folder : folder / file.path.stem(), folder},
                  parsed);
    ancestors_.pop_back();
    refuse_modules_in_blocks(parsed);
    return parsed.root;
  }

 private:
  /// Gives false if the file takes the shader past a limit.
  bool count(const ModuleFile& file, Span declaration) {
    context_.bytes += file.text.size();
    if (context_.bytes > limits::kSourceBytes) {
      stop(declaration, fmt::format("the source is larger than the limit of {} MiB",
                                    limits::kSourceBytes >> 20));
    } else if (++context_.files > limits::kModuleFiles) {
      stop(declaration,
           fmt::format("too many modules: the limit is {} files", limits::kModuleFiles));
    } else if (depth_ > limits::kNesting) {
      stop(declaration,
           fmt::format("modules are nested too deeply: the limit is {} levels", limits::kNesting));
    }
    return !diagnostics_.is_past_limit();
  }

  /// The same for the items and closures of the file that was parsed last. No file's root counts as
  /// one.
  bool count_items() {
    if (program_.closures.size() > limits::kItems && !diagnostics_.is_past_limit()) {
      const ast::ExprId inside(
          std::min(program_[ast::ClosureId(limits::kItems)].first_expr, program_.exprs.size() - 1));
      stop(program_[inside].span,
           fmt::format("too many closures: the limit for a shader is {}", limits::kItems));
      return false;
    }
    const uint32_t most = limits::kItems + context_.files;
    if (program_.items.size() <= most) return true;
    const ast::Item& item = program_[ItemId(most - 1)];  // this file's root comes after it
    if (!diagnostics_.is_past_limit()) {
      stop(item.name ? item.name.span : item.span,
           fmt::format("too many items: the limit for a shader is {} functions, types, constants, "
                       "modules and imports",
                       limits::kItems));
    }
    return false;
  }

  ItemId emptied(ItemId module) {
    std::get<ast::Module>(program_.items[module].kind).items = {};
    program_.items[module].has_gaps = true;
    return module;
  }

  void stop(Span span, std::string message) {
    diagnostics_.report(Code::limit_exceeded, span, std::move(message));
  }

  void load_children(ItemId parent, const Folders& folders, const ParsedFile& file) {
    const List<ItemId> items = std::get<ast::Module>(program_[parent].kind).items;
    ++depth_;
    for (uint32_t i = 0; i < items.size; ++i) {
      const ItemId id = program_[items][i];  // loading moves the pool
      if (!std::holds_alternative<ast::Module>(program_[id].kind)) continue;
      if (std::ranges::binary_search(file.modules_in_files, id)) {
        load_module(id, folders);
      } else {
        const auto path = path_attribute(id);
        const fs::path folder =
            path ? folders.paths / *path : folders.children / program_[program_[id].name];
        load_children(id, {folder, folder}, file);
      }
    }
    --depth_;
  }

  void load_module(ItemId id, const Folders& folders) {
    std::optional<ModuleFile> file =
        diagnostics_.is_past_limit() ? std::nullopt : find(id, folders);
    if (!file) {
      program_.items[id].kind = ast::Error{};
      return;
    }
    const ItemId root_id = load(std::move(*file), program_[id].span);
    const ast::Item& root = program_[root_id];
    ast::Item& item = program_.items[id];
    item.kind = root.kind;
    item.has_gaps = root.has_gaps;
    item.attrs = program_.join(item.attrs, root.attrs);
    if (!item.doc) item.doc = root.doc;
  }

  /// A module that was not loaded still has its own declaration as its contents.
  void refuse_modules_in_blocks(const ParsedFile& file) {
    for (const ItemId id : file.modules_in_files) {
      ast::Item& item = program_.items[id];
      const auto* module = std::get_if<ast::Module>(&item.kind);
      if (module == nullptr || !item.span.contains(module->contents)) continue;
      diagnostics_
          .report(Code::module_not_found, item.span,
                  "a module inside a function cannot have a file of its own")
          .help("move this line out of the function");
      item.kind = ast::Error{};
    }
  }

  std::optional<std::string_view> path_attribute(ItemId id) const {
    const ast::Attr* attr = program_.find(program_[id].attrs, "path");
    const auto* path = attr != nullptr ? std::get_if<ast::StringLit>(&attr->value) : nullptr;
    return path != nullptr ? std::optional(program_[path->text]) : std::nullopt;
  }

  /// Gives nothing after an error.
  std::optional<ModuleFile> find(ItemId id, const Folders& folders) {
    const ast::Item& item = program_[id];
    const std::string name(program_[item.name]);
    std::vector<ModuleFile> found;
    std::vector<fs::path> tried;
    const auto look = [&](const fs::path& path, bool owns_folder) {
      tried.push_back(path);
      if (auto text = context_.read(path)) found.push_back({path, std::move(*text), owns_folder});
    };
    try {
      if (const auto path = path_attribute(id)) {
        look(folders.paths / *path, true);
      } else {
        const bool in_rust = ancestors_.back().extension() == ".rs";
        for (const std::string extension : {in_rust ? ".rs" : ".gpu", in_rust ? ".gpu" : ".rs"}) {
          if (!found.empty()) break;
          look(folders.children / (name + extension), false);
          look(folders.children / name / ("mod" + extension), true);
        }
      }
    } catch (const Failure& failure) {
      diagnostics_.report(Code::io_error, item.span, failure.what());
      return std::nullopt;
    }
    if (!is_one_new_file(item, found, tried)) return std::nullopt;
    return std::move(found.front());
  }

  bool is_one_new_file(const ast::Item& item, std::span<const ModuleFile> found,
                       std::span<const fs::path> tried) {
    const std::string_view name = program_[item.name];
    if (found.empty()) {
      diagnostics_
          .report(Code::module_not_found, item.span,
                  fmt::format("no file for the module `{}`", name))
          .help(tried.size() == 1
                    ? fmt::format("create `{}`", tried[0].string())
                    : fmt::format("create `{}` or `{}`", tried[0].string(), tried[1].string()));
    } else if (found.size() > 1) {
      diagnostics_.report(Code::ambiguous_module, item.span,
                          fmt::format("the module `{}` has two files, `{}` and `{}`", name,
                                      found[0].path.string(), found[1].path.string()));
    } else if (std::ranges::count(ancestors_, found[0].path.lexically_normal()) != 0) {
      diagnostics_
          .report(Code::module_cycle, item.span,
                  fmt::format("the module `{}` would contain itself", name))
          .here(fmt::format("this is `{}` again", found[0].path.string()))
          .help("to refer to a module that is declared elsewhere, write `use`");
    } else {
      return true;
    }
    return false;
  }

  ParseContext& context_;
  ast::Program& program_;
  Diagnostics& diagnostics_;
  const Configuration& configuration_;
  /// The files that are being loaded, each for the one before.
  std::vector<fs::path> ancestors_;
  uint32_t depth_ = 0;
};

}  // namespace

std::optional<std::string> ParseContext::read(const std::string& path) const {
  if (reader) return reader(path);
  std::error_code error;
  if (!fs::exists(path, error)) return std::nullopt;
  return read_file(path, limits::kSourceBytes);
}

ItemId parse_crate(std::string path, std::string text, const Configuration& configuration,
                   ParseContext& context) {
  return Loader(context, configuration).load({std::move(path), std::move(text), true}, {});
}

std::optional<bool> evaluate_cfg(std::string_view text, const Configuration& configuration) {
  SourceMap sources;
  const SourceFile& file = sources.add("", fmt::format("#[{}] struct Kept;", text));
  ast::Program program;
  Diagnostics diagnostics;
  size_t tokens_left = limits::kTokens;
  const ItemId root =
      parse(file, whole_of(file), configuration, tokens_left, program, diagnostics).root;
  if (diagnostics.has_errors()) return std::nullopt;
  return !std::get<ast::Module>(program[root].kind).items.empty();
}

ItemId parse_file(const SourceFile& file, ast::Program& program, Diagnostics& diagnostics) {
  return parse_part(file, whole_of(file), program, diagnostics);
}

ItemId parse_part(const SourceFile& file, Span part, ast::Program& program,
                  Diagnostics& diagnostics) {
  size_t tokens_left = limits::kTokens;
  return parse(file, part, {}, tokens_left, program, diagnostics).root;
}

}  // namespace gpuc
