// Finds and reads manifests. A member leaves keys to its workspace, whose manifest is in some
// folder above, so a `Package` is a manifest with those filled in and its paths joined to their
// folders.
#pragma once

#include <deque>
#include <filesystem>
#include <map>

#include "frontend/crates/manifest.h"
#include "frontend/syntax/parse.h"

namespace gpuc::crates {

struct Package {
  /// It is spelled from the path that the user gave, and is empty for the current folder.
  std::filesystem::path folder;
  Manifest manifest;
  bool has_inherited = false;
};

class Packages {
 public:
  explicit Packages(ParseContext& parsing) : parsing_(parsing) {}

  /// The package that the user means by a manifest: its own, or its workspace's only default
  /// member. Here and below, the result is null after an error.
  const Package* root(const std::string& path, std::string text);
  /// The package in the folder that a `path` key names.
  const Package* in_folder(const Text& folder);
  /// The `[patch]` entries that apply to a build of this package, which are its workspace's.
  std::span<const Dependency> patches_for(const Package& root);

 private:
  struct Found {
    bool exists = false;
    /// It is null if there is no manifest, or a bad one.
    Package* package = nullptr;
  };

  Found find(const std::filesystem::path& folder, Span asked_at);
  Package* add(const std::filesystem::path& path, std::string text);
  const Package* only_member(const Package& workspace);
  /// The package whose manifest has the `[workspace]` that this one belongs to, if any.
  const Package* workspace_of(const Package& member);
  const Package* with_inherited_keys(Package* package);
  void inherit(Dependency& dependency, const WorkspaceTable& workspace);
  Diagnostic& refuse(Span span, std::string message);

  ParseContext& parsing_;
  std::deque<Package> packages_;
  /// By the absolute path of the folder.
  std::map<std::filesystem::path, Found> found_;
};

/// The same for every spelling of a path. As in Cargo, `..` takes no notice of symbolic links.
std::filesystem::path whole_path(const std::filesystem::path& path);

}  // namespace gpuc::crates
