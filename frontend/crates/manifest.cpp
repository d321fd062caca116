#include "frontend/crates/manifest.h"

#include <fmt/format.h>

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>

#include "frontend/base/utf8.h"

namespace gpuc::crates {
namespace {

class ManifestReader {
 public:
  ManifestReader(const SourceFile& file, Diagnostics& diagnostics)
      : file_(file), diagnostics_(diagnostics) {}

  Manifest read(const toml::table& root) {
    Manifest manifest;
    const toml::table* package = table(root, "package");
    if (package != nullptr) read_package(*package, manifest);
    if (const toml::table* library = table(root, "lib")) {
      manifest.library_name = text(*library, "name");
      manifest.library_path = text(*library, "path");
      manifest.is_procedural_macro = flag(*library, "proc-macro").value_or(false);
    }
    if (const toml::table* features = table(root, "features")) {
      for (const auto& [name, list] : *features) {
        manifest.features.push_back({text_of(name), texts(*features, name)});
      }
    }
    read_dependency_tables(root, {}, manifest);
    if (const toml::table* targets = table(root, "target")) {
      for (const auto& [target, entry] : *targets) {
        const toml::table* tables = table(*targets, target);
        if (tables != nullptr) read_dependency_tables(*tables, text_of(target), manifest);
      }
    }
    if (const toml::table* sources = table(root, "patch")) {
      for (const auto& [source, entry] : *sources) {
        add_dependencies(table(*sources, source), {}, manifest.patches);
      }
    }
    if (const toml::table* workspace = table(root, "workspace")) {
      manifest.workspace = read_workspace(*workspace);
    } else if (!root.contains("package")) {
      refuse({file_.base(), file_.base()}, "a manifest needs a `[package]` or a `[workspace]`");
    }
    return manifest;
  }

  void refuse(Span span, std::string message) {
    diagnostics_.report(Code::invalid_manifest, span, std::move(message));
  }

  Span span_of(const toml::source_region& region) {
    const uint32_t begin = offset_of(region.begin);
    return {begin, std::max(begin, offset_of(region.end))};
  }

 private:
  /// toml++ counts columns in characters.
  uint32_t offset_of(toml::source_position position) {
    const Span line = file_.line(std::clamp<uint32_t>(position.line, 1, file_.line_count()));
    const bool goes_on = position.line == last_.line && position.column >= last_.column;
    if (!goes_on) {
      last_ = {position.line, 1};
      last_offset_ = line.begin;
    }
    for (; last_.column < position.column && last_offset_ < line.end; ++last_.column) {
      last_offset_ += first_character(file_.text().substr(last_offset_ - file_.base())).bytes;
    }
    return last_offset_;
  }

  Text text_of(const toml::key& key) { return {std::string(key.str()), span_of(key.source())}; }

  /// The value of a key if it has one of this type. One of another type is reported.
  template <class T>
  const T* get(const toml::table& parent, std::string_view key, std::string_view wanted) {
    const toml::node* node = parent.get(key);
    if (node == nullptr) return nullptr;
    const T* value = node->as<T>();
    if (value == nullptr) {
      refuse(span_of(node->source()), fmt::format("`{}` must be {}", key, wanted));
    }
    return value;
  }

  const toml::table* table(const toml::table& parent, std::string_view key) {
    return get<toml::table>(parent, key, "a table");
  }

  Text text(const toml::table& parent, std::string_view key) {
    const auto* value = get<toml::value<std::string>>(parent, key, "a string");
    return value != nullptr ? Text{value->get(), span_of(value->source())} : Text();
  }

  /// Before the edition of 2024, Cargo also takes a key with `_` in place of `-`.
  std::optional<bool> flag(const toml::table& parent, std::string key) {
    if (!parent.contains(key)) std::ranges::replace(key, '-', '_');
    const auto* value = get<toml::value<bool>>(parent, key, "`true` or `false`");
    return value != nullptr ? std::optional(value->get()) : std::nullopt;
  }

  std::vector<Text> texts(const toml::table& parent, std::string_view key) {
    std::vector<Text> all;
    const auto* list = get<toml::array>(parent, key, "a list of strings");
    if (list == nullptr) return all;
    for (const toml::node& element : *list) {
      if (const auto* value = element.as_string()) {
        all.push_back({value->get(), span_of(value->source())});
      } else {
        refuse(span_of(element.source()), fmt::format("`{}` must hold only strings", key));
      }
    }
    return all;
  }

  Text edition(const toml::table& package) {
    Text year = text(package, "edition");
    const bool is_known = year.value == "2015" || year.value == "2018" || year.value == "2021" ||
                          year.value == "2024";
    if (year && !is_known) refuse(year.span, "the editions are 2015, 2018, 2021 and 2024");
    return year;
  }

  void read_package(const toml::table& package, Manifest& manifest) {
    manifest.name = text(package, "name");
    if (!package.contains("name")) {
      refuse(span_of(package.source()), "a package needs a `name`");
    } else if (manifest.name && manifest.name.value.empty()) {
      refuse(manifest.name.span, "a package's name cannot be empty");
    }
    manifest.workspace_folder = text(package, "workspace");
    if (package["edition"]["workspace"].value_or(false)) {
      manifest.inherited_edition = span_of(package["edition"]["workspace"].node()->source());
    } else {
      manifest.edition = edition(package);
    }
  }

  WorkspaceTable read_workspace(const toml::table& written) {
    WorkspaceTable workspace{span_of(written.source()), texts(written, "members"),
                             texts(written, "default-members"), texts(written, "exclude")};
    add_dependencies(table(written, "dependencies"), {}, workspace.dependencies);
    if (const toml::table* package = table(written, "package"))
      workspace.edition = edition(*package);
    return workspace;
  }

  void read_dependency_tables(const toml::table& parent, const Text& target, Manifest& manifest) {
    add_dependencies(table(parent, "dependencies"), target, manifest.dependencies);
    for (const std::string_view kind : {"dev-dependencies", "build-dependencies"}) {
      const toml::table* entries = table(parent, kind);
      if (entries == nullptr) continue;
      for (const auto& [key, entry] : *entries) manifest.other_dependencies.emplace_back(key.str());
    }
  }

  void add_dependencies(const toml::table* entries, const Text& target,
                        std::vector<Dependency>& all) {
    if (entries == nullptr) return;
    for (const auto& [key, entry] : *entries) {
      Dependency& added = all.emplace_back(Dependency{.key = text_of(key), .target = target});
      if (entry.is_string()) {
        added.version = entry.as_string()->get();
        continue;
      }
      const auto* details = get<toml::table>(*entries, key, "a version or a table");
      if (details == nullptr) continue;
      added.package = text(*details, "package");
      added.path = text(*details, "path");
      if (!added.path && !details->contains("git")) added.version = text(*details, "version").value;
      added.features = texts(*details, "features");
      added.default_features = flag(*details, "default-features");
      added.is_optional = flag(*details, "optional").value_or(false);
      added.is_inherited = flag(*details, "workspace").value_or(false);
    }
  }

  const SourceFile& file_;
  Diagnostics& diagnostics_;
  /// The place that was found last, so that a long line is walked once and not for each value.
  toml::source_position last_{};
  uint32_t last_offset_ = 0;
};

}  // namespace

std::optional<Manifest> read_manifest(const SourceFile& file, Diagnostics& diagnostics) {
  ManifestReader reader(file, diagnostics);
  const uint32_t errors_before = diagnostics.error_count();
  try {
    Manifest manifest = reader.read(toml::parse(file.text()));
    if (diagnostics.error_count() == errors_before) return manifest;
  } catch (const toml::parse_error& error) {
    std::string cause(error.description());
    if (cause.starts_with("Error")) cause[0] = 'e';
    reader.refuse(reader.span_of(error.source()), fmt::format("this is not TOML: {}", cause));
  }
  return std::nullopt;
}

}  // namespace gpuc::crates
