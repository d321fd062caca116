// A `Cargo.toml` as plain data: the few of its keys that decide what is compiled, each with the
// place that an error about it must show. Cargo has many more, which are passed over.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontend/base/diagnostic.h"
#include "frontend/base/source.h"

namespace gpuc::crates {

/// A string or a key. It is false if it was not written.
struct Text {
  std::string value;
  Span span;
  explicit operator bool() const { return static_cast<bool>(span); }
};

struct Dependency {
  Text key;
  /// The name of the package, if the key renames it.
  Text package;
  Text path;
  /// The releases that it asks for. It is empty if they come from a `path` or from `git`.
  std::string version;
  /// The `cfg(...)` or the triple of the `[target]` table that it stands in.
  Text target;
  std::vector<Text> features;
  std::optional<bool> default_features;
  bool is_optional = false;
  /// It has `workspace = true`.
  bool is_inherited = false;

  const std::string& package_name() const { return package ? package.value : key.value; }
};

struct Feature {
  Text name;
  std::vector<Text> enables;
};

struct WorkspaceTable {
  Span span;
  std::vector<Text> members;
  std::vector<Text> default_members;
  std::vector<Text> exclude;
  std::vector<Dependency> dependencies;
  Text edition;
};

struct Manifest {
  /// A manifest with only a workspace has no name.
  Text name;
  Text edition;
  /// The place of `edition.workspace = true`.
  Span inherited_edition;
  /// `package.workspace`, the folder of the workspace's root.
  Text workspace_folder;
  Text library_name;
  Text library_path;
  bool is_procedural_macro = false;
  std::vector<Feature> features;
  std::vector<Dependency> dependencies;
  /// The keys of those for tests and for build scripts, which a feature may name.
  std::vector<std::string> other_dependencies;
  /// The entries of all the `[patch.*]` tables.
  std::vector<Dependency> patches;
  std::optional<WorkspaceTable> workspace;
};

/// The result is empty if an error was reported.
std::optional<Manifest> read_manifest(const SourceFile& file, Diagnostics& diagnostics);

}  // namespace gpuc::crates
