#include "frontend/crates/packages.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/error.h"
#include "frontend/base/input_path.h"
#include "frontend/base/limits.h"

namespace gpuc::crates {

namespace fs = std::filesystem;

namespace {

fs::path joined(const fs::path& folder, const fs::path& relative) {
  fs::path path = (folder / relative).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  return path == "." ? fs::path() : path;
}

void join_paths(std::vector<Dependency>& dependencies, const fs::path& folder) {
  for (Dependency& each : dependencies) {
    if (each.path) each.path.value = joined(folder, each.path.value);
  }
}

bool excludes(const Package& workspace, const fs::path& member) {
  const auto holds_member = [&](const Text& entry) {
    const fs::path folder = whole_path(workspace.folder / entry.value);
    return std::ranges::mismatch(folder, member).in1 == folder.end();
  };
  const WorkspaceTable& table = *workspace.manifest.workspace;
  return std::ranges::any_of(table.exclude, holds_member) &&
         std::ranges::none_of(table.members, holds_member);
}

}  // namespace

fs::path whole_path(const fs::path& path) {
  std::error_code no_folder;
  return joined(fs::current_path(no_folder), path);
}

Diagnostic& Packages::refuse(Span span, std::string message) {
  return parsing_.diagnostics.report(Code::invalid_manifest, span, std::move(message));
}

Package* Packages::add(const fs::path& path, std::string text) {
  std::optional<Manifest> manifest =
      read_manifest(parsing_.sources.add(path, std::move(text)), parsing_.diagnostics);
  const fs::path folder = joined(path.parent_path(), {});
  Found& found = found_[whole_path(folder)] = {true};
  if (!manifest) return nullptr;
  join_paths(manifest->dependencies, folder);
  join_paths(manifest->patches, folder);
  if (manifest->workspace) join_paths(manifest->workspace->dependencies, folder);
  return found.package = &packages_.emplace_back(Package{folder, std::move(*manifest)});
}

Packages::Found Packages::find(const fs::path& folder, Span asked_at) {
  const auto [known, is_new] = found_.try_emplace(whole_path(folder));
  if (!is_new) return known->second;
  if (found_.size() > limits::kCrates) {
    parsing_.diagnostics.report(Code::limit_exceeded, asked_at,
                                fmt::format("too many crates: the limit is {}", limits::kCrates));
    return known->second = {true};
  }
  const fs::path path = folder / kManifestName;
  try {
    if (auto text = parsing_.read(path)) add(path, std::move(*text));
  } catch (const Failure& failure) {
    parsing_.diagnostics.report(Code::io_error, asked_at, failure.what());
    known->second.exists = true;
  }
  return known->second;
}

const Package* Packages::root(const std::string& path, std::string text) {
  Package* package = add(path, std::move(text));
  return package != nullptr && !package->manifest.name ? only_member(*package)
                                                       : with_inherited_keys(package);
}

const Package* Packages::only_member(const Package& workspace) {
  const WorkspaceTable& table = *workspace.manifest.workspace;
  const std::vector<Text>& members =
      table.default_members.empty() ? table.members : table.default_members;
  if (members.size() == 1 && members[0].value.find_first_of("*?[") == std::string::npos) {
    return in_folder({joined(workspace.folder, members[0].value), members[0].span});
  }
  refuse(table.span, "this is a workspace, and a shader is one of its crates")
      .help("give the folder of that crate, or make it the only one of `default-members`");
  return nullptr;
}

const Package* Packages::in_folder(const Text& folder) {
  const Found found = find(folder.value, folder.span);
  const std::string path = fs::path(folder.value) / kManifestName;
  if (!found.exists) {
    parsing_.diagnostics.report(Code::crate_not_found, folder.span,
                                fmt::format("there is no `{}`", path));
  } else if (found.package != nullptr && !found.package->manifest.name) {
    parsing_.diagnostics
        .report(Code::crate_not_found, folder.span,
                fmt::format("`{}` is a workspace, not a package", path))
        .help("give the folder of one of its members");
    return nullptr;
  }
  return with_inherited_keys(found.package);
}

std::span<const Dependency> Packages::patches_for(const Package& root) {
  const Package* workspace = workspace_of(root);
  return (workspace != nullptr ? *workspace : root).manifest.patches;
}

const Package* Packages::workspace_of(const Package& member) {
  if (member.manifest.workspace) return &member;
  const auto is_workspace = [](const Package* package) {
    return package != nullptr && package->manifest.workspace;
  };
  if (const Text& named = member.manifest.workspace_folder) {
    const Package* root = find(joined(member.folder, named.value), named.span).package;
    if (is_workspace(root)) return root;
    refuse(named.span, "no manifest in this folder has a `[workspace]`");
    return nullptr;
  }
  for (fs::path folder = member.folder; whole_path(folder).has_relative_path();) {
    folder = joined(folder, "..");
    const Package* above = find(folder, member.manifest.name.span).package;
    if (is_workspace(above) && !excludes(*above, whole_path(member.folder))) return above;
  }
  return nullptr;
}

const Package* Packages::with_inherited_keys(Package* package) {
  if (package == nullptr || std::exchange(package->has_inherited, true)) return package;
  Manifest& manifest = package->manifest;
  const auto first = std::ranges::find(manifest.dependencies, true, &Dependency::is_inherited);
  const Span asked_at =
      first != manifest.dependencies.end() ? first->key.span : manifest.inherited_edition;
  if (!asked_at) return package;
  const uint32_t errors_before = parsing_.diagnostics.error_count();
  const Package* root = workspace_of(*package);
  if (root == nullptr) {
    if (parsing_.diagnostics.error_count() == errors_before) {
      refuse(asked_at, "this is left to the workspace, but no folder above has one");
    }
    return nullptr;
  }
  const WorkspaceTable& workspace = *root->manifest.workspace;
  if (manifest.inherited_edition) {
    manifest.edition = workspace.edition;
    if (!manifest.edition) {
      refuse(manifest.inherited_edition, "`[workspace.package]` has no `edition`")
          .label(workspace.span, "this is the workspace");
    }
  }
  for (Dependency& each : manifest.dependencies) {
    if (each.is_inherited) inherit(each, workspace);
  }
  return package;
}

void Packages::inherit(Dependency& dependency, const WorkspaceTable& workspace) {
  const auto shared = std::ranges::find(workspace.dependencies, dependency.key.value,
                                        [](const Dependency& each) { return each.key.value; });
  if (shared == workspace.dependencies.end()) {
    refuse(dependency.key.span,
           fmt::format("`[workspace.dependencies]` has no `{}`", dependency.key.value))
        .label(workspace.span, "this is the workspace");
    return;
  }
  dependency.package = shared->package;
  dependency.path = shared->path;
  dependency.version = shared->version;
  dependency.features.insert(dependency.features.end(), shared->features.begin(),
                             shared->features.end());
  // A member can add to the workspace's features, but take none away.
  dependency.default_features =
      shared->default_features.value_or(true) || dependency.default_features.value_or(false);
}

}  // namespace gpuc::crates
