#include "frontend/crates/graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>

#include "frontend/base/error.h"
#include "frontend/base/input_path.h"
#include "frontend/base/suggest.h"
#include "frontend/crates/glam_release.h"
#include "frontend/crates/packages.h"

namespace gpuc::crates {
namespace {

namespace fs = std::filesystem;

/// These packages are the standard library, wherever a manifest says that they are.
constexpr std::string_view kBuiltIn[] = {"spirv_std", "glam",     "num_traits",
                                         "libm",      "bytemuck", "half"};

std::string as_identifier(std::string name) {
  std::ranges::replace(name, '-', '_');
  return name;
}

struct Node;

struct Link {
  std::string name;
  Span span;
  /// Without a node, it is built in or absent, as `kind` says.
  Node* node = nullptr;
  ast::CrateLink::Kind kind = ast::CrateLink::Kind::Crate;
  std::string package;
};

struct Node {
  /// A crate that is one file has no package.
  const Package* package = nullptr;
  std::string path;
  std::string text;
  std::set<std::string> features;
  /// By the key of each dependency that is in use.
  std::map<std::string, Link> links;
  /// What `key?/feature` asks of each optional dependency, should it come into use.
  std::multimap<std::string, Text> weak_features;
  bool is_being_ordered = false;
  ast::CrateId id;
};

class Planner {
 public:
  Planner(const Configuration& target, ParseContext& parsing)
      : target_(target), parsing_(parsing), packages_(parsing) {}

  std::vector<PlannedCrate> run(const std::string& path, std::string text,
                                const VariantOptions& options) {
    Node* root = is_manifest(path) ? node_of(packages_.root(path, std::move(text)))
                                   : &nodes_.emplace_back(Node{nullptr, path, std::move(text)});
    if (root == nullptr) return {};
    for (const std::string& given : options.externs) add_extern(given);
    if (!options.no_default_features) ask_for_defaults(*root);
    for (const std::string& name : features_in(options)) wanted_.emplace_back(root, Text{name});
    settle();
    link_externs(*root);
    settle();
    if (!has_failed()) order(*root);
    parsing_.program.glam_release = glam_named_ ? glam_named_ : glam_allowed_;
    return has_failed() ? std::vector<PlannedCrate>() : std::move(planned_);
  }

 private:
  bool has_failed() const { return parsing_.diagnostics.error_count() != errors_before_; }
  Diagnostic& report(Code code, Span span, std::string message) {
    return parsing_.diagnostics.report(code, span, std::move(message));
  }

  // ---- Crates ----

  Node* node_of(const Package* package) {
    if (package == nullptr) return nullptr;
    Node*& node = of_package_[package];
    if (node == nullptr) node = &nodes_.emplace_back(Node{package});
    return node;
  }

  void add_extern(const std::string& given) {
    const size_t equals = given.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == given.size()) {
      report(Code::invalid_variant, {}, fmt::format("`--extern {}` is not `NAME=PATH`", given));
      return;
    }
    const fs::path path = given.substr(equals + 1);
    Node*& node = externs_[extern_names_.emplace_back(as_identifier(given.substr(0, equals)))];
    if (path.extension() == ".rs" || path.extension() == ".gpu") {
      node = &nodes_.emplace_back();
      if (!read_root(*node, path, {})) report_no_root(path, {});
    } else {
      node = node_of(packages_.in_folder({is_manifest(path.string()) ? path.parent_path() : path}));
    }
  }

  /// The root can name every crate of `--extern`, and so can each of those that has no manifest.
  void link_externs(Node& root) {
    for (const auto& [name, node] : externs_) {
      if (node == nullptr) continue;
      const auto is_it = [&](const auto& link) { return link.second.node == node; };
      const auto is_in_use = [&](const Node& user) {
        return std::ranges::any_of(user.links, is_it);
      };
      if (std::ranges::none_of(nodes_, is_in_use)) ask_for_defaults(*node);
      if (node != &root) root.links.try_emplace(name, Link{name, {}, node});
    }
  }

  bool read_root(Node& node, const fs::path& path, Span named_at) {
    try {
      std::optional<std::string> text = parsing_.read(path);
      if (!text) return false;
      node.path = path;
      node.text = std::move(*text);
    } catch (const Failure& failure) {
      report(Code::io_error, named_at, failure.what());
    }
    return true;
  }

  Diagnostic& report_no_root(const fs::path& path, Span named_at) {
    return report(Code::crate_not_found, named_at, fmt::format("there is no `{}`", path.string()));
  }

  void read_root_of_package(Node& node) {
    const Manifest& manifest = node.package->manifest;
    const fs::path& folder = node.package->folder;
    if (const Text& given = manifest.library_path) {
      const fs::path path = (folder / given.value).lexically_normal();
      if (!read_root(node, path, given.span)) report_no_root(path, given.span);
      return;
    }
    const Span name = manifest.name.span;
    const bool may_be_program = &node == &nodes_.front();
    if (read_root(node, folder / "src/lib.rs", name)) return;
    if (may_be_program && read_root(node, folder / "src/main.rs", name)) return;
    report_no_root(folder / "src/lib.rs", name).help("name the crate's file by `path` in `[lib]`");
  }

  // ---- Dependencies ----

  bool is_for_target(const Dependency& dependency) {
    const Text& key = dependency.target;
    if (!key) return true;
    if (!key.value.starts_with("cfg(")) {
      return key.value == fmt::format("spirv-unknown-{}", name_of(target_.target));
    }
    const std::optional<bool> holds = evaluate_cfg(key.value, target_);
    if (!holds) report(Code::invalid_cfg, key.span, "this is no condition that `cfg` takes");
    return holds.value_or(false);
  }

  /// The folder of a dependency that is on this machine, by its own `path` or by a `[patch]`.
  Text folder_of(const Dependency& dependency) {
    if (dependency.path || nodes_.front().package == nullptr) return dependency.path;
    for (const Dependency& patch : packages_.patches_for(*nodes_.front().package)) {
      if (patch.package_name() == dependency.package_name()) return patch.path;
    }
    return {};
  }

  Link follow(const Dependency& dependency) {
    using enum ast::CrateLink::Kind;
    Link link{as_identifier(dependency.key.value), dependency.key.span, nullptr, Absent,
              as_identifier(dependency.package_name())};
    auto given = externs_.find(link.name);
    if (given == externs_.end()) given = externs_.find(link.package);
    if (given != externs_.end()) {
      link.node = given->second;
    } else if (std::ranges::count(kBuiltIn, link.package) != 0) {
      link.kind = BuiltIn;
      // A `[patch]` may put any release in the place of the one that is asked for.
      const auto newest = folder_of(dependency) ? std::nullopt : newest_glam_for(dependency);
      // What a manifest says of glam itself counts for more than what spirv-std allows.
      std::optional<uint32_t>& known = link.package == "glam" ? glam_named_ : glam_allowed_;
      if (newest) known = std::max(known, newest);
    } else if (const Text folder = folder_of(dependency)) {
      const Package* package = packages_.in_folder(folder);
      if (package == nullptr) return link;
      const Manifest& manifest = package->manifest;
      if (manifest.name.value != dependency.package_name()) {
        report(Code::crate_not_found, folder.span,
               fmt::format("the package in this folder is `{}`, not `{}`", manifest.name.value,
                           dependency.package_name()))
            .help(fmt::format(R"(to rename it, add `package = "{}"`)", manifest.name.value));
      }
      if (manifest.library_name && !dependency.package) link.name = manifest.library_name.value;
      link.kind = ProceduralMacros;
      if (!manifest.is_procedural_macro) link.node = node_of(package);
    }
    if (link.node != nullptr) link.kind = Crate;
    return link;
  }

  void use(Node& node, const Dependency& dependency) {
    const std::string& key = dependency.key.value;
    if (!used_.insert(&dependency).second) return;
    Node* target = node.links.try_emplace(key, follow(dependency)).first->second.node;
    if (target == nullptr) return;
    if (dependency.default_features.value_or(true)) ask_for_defaults(*target);
    for (const Text& feature : dependency.features) wanted_.emplace_back(target, feature);
    const auto [first, end] = node.weak_features.equal_range(key);
    for (auto weak = first; weak != end; ++weak) wanted_.emplace_back(target, weak->second);
  }

  // ---- Features ----

  static const Feature* feature_named(const Manifest& manifest, std::string_view name) {
    const auto found = std::ranges::find(manifest.features, name,
                                         [](const Feature& each) { return each.name.value; });
    return found == manifest.features.end() ? nullptr : &*found;
  }

  /// An optional dependency is a feature too, unless some feature names it with `dep:`.
  static bool is_implicit_feature(const Manifest& manifest, const std::string& name) {
    const auto is_it = [&](const Dependency& each) {
      return each.is_optional && each.key.value == name;
    };
    const auto hides_it = [&](const Feature& each) {
      return std::ranges::count(each.enables, "dep:" + name, &Text::value) != 0;
    };
    return std::ranges::any_of(manifest.dependencies, is_it) &&
           std::ranges::none_of(manifest.features, hides_it);
  }

  void ask_for_defaults(Node& node) {
    if (node.package == nullptr || feature_named(node.package->manifest, "default") == nullptr)
      return;
    wanted_.emplace_back(&node, Text{"default"});
  }

  /// Goes on until no crate is new and no feature is wanted.
  void settle() {
    while (started_ < nodes_.size() || !wanted_.empty()) {
      if (started_ == nodes_.size()) {
        const auto [node, entry] = std::move(wanted_.front());
        wanted_.pop_front();
        enable(*node, entry);
        continue;
      }
      Node& node = nodes_[started_++];
      if (node.package == nullptr) continue;
      for (const Dependency& each : node.package->manifest.dependencies) {
        if (!each.is_optional && is_for_target(each)) use(node, each);
      }
    }
  }

  /// `entry` is `feature`, `dep:key`, `key/feature` or `key?/feature`.
  void enable(Node& node, const Text& entry) {
    const std::string& text = entry.value;
    const size_t slash = text.find('/');
    if (node.package == nullptr) {
      node.features.insert(text);
    } else if (text.starts_with("dep:")) {
      use_all(node, {text.substr(4), entry.span}, true);
    } else if (slash == std::string::npos) {
      enable_own(node, entry);
    } else {
      const bool is_weak = slash != 0 && text[slash - 1] == '?';
      enable_in(node, text.substr(0, slash - (is_weak ? 1 : 0)),
                {text.substr(slash + 1), entry.span}, is_weak);
    }
  }

  void enable_in(Node& node, const std::string& key, const Text& feature, bool is_weak) {
    const Manifest& manifest = node.package->manifest;
    if (!feature.span && key == manifest.name.value) return enable_own(node, feature);
    use_all(node, {key, feature.span}, !is_weak);
    const auto link = node.links.find(key);
    if (link == node.links.end()) {
      node.weak_features.emplace(key, feature);
      return;
    }
    if (link->second.node != nullptr) wanted_.emplace_back(link->second.node, feature);
    const auto is_optional = [&](const Dependency& each) {
      return each.key.value == key && each.is_optional && used_.contains(&each);
    };
    if (is_weak || std::ranges::none_of(manifest.dependencies, is_optional)) return;
    if (feature_named(manifest, key) != nullptr || is_implicit_feature(manifest, key)) {
      enable_own(node, {key, feature.span});
    }
  }

  /// Checks that a dependency has the key, and if `turns_on`, uses each that has.
  void use_all(Node& node, const Text& key, bool turns_on) {
    const Manifest& manifest = node.package->manifest;
    bool is_known = std::ranges::count(manifest.other_dependencies, key.value) != 0;
    for (const Dependency& each : manifest.dependencies) {
      if (each.key.value != key.value) continue;
      is_known = true;
      if (turns_on && is_for_target(each)) use(node, each);
    }
    if (is_known) return;
    report(key.span ? Code::invalid_manifest : Code::invalid_variant, key.span,
           fmt::format("`{}` has no dependency `{}`", manifest.name.value, key.value));
  }

  void enable_own(Node& node, const Text& name) {
    const Manifest& manifest = node.package->manifest;
    if (node.features.contains(name.value)) return;
    if (const Feature* feature = feature_named(manifest, name.value)) {
      node.features.insert(name.value);
      for (const Text& entry : feature->enables) wanted_.emplace_back(&node, entry);
    } else if (is_implicit_feature(manifest, name.value)) {
      node.features.insert(name.value);
      use_all(node, name, true);
    } else if (name.value != "default") {
      Suggester suggester(name.value);
      for (const Feature& each : manifest.features) suggester.consider(each.name.value);
      Diagnostic& error =
          report(name.span ? Code::invalid_manifest : Code::invalid_variant, name.span,
                 fmt::format("`{}` has no feature `{}`", manifest.name.value, name.value));
      if (!suggester.best().empty())
        error.help(fmt::format("did you mean `{}`?", suggester.best()));
    }
  }

  // ---- The result ----

  void order(Node& node) {
    node.is_being_ordered = true;
    ast::Crate crate{.has_manifest = node.package != nullptr};
    Symbols& symbols = parsing_.program.symbols;
    for (const auto& [key, link] : links_of(node)) {
      if (link.node != nullptr && !link.node->id) {
        trail_.push_back(&link);
        link.node->is_being_ordered ? report_cycle() : order(*link.node);
        trail_.pop_back();
      }
      crate.links.push_back({symbols.intern(link.name), link.kind, symbols.intern(link.package),
                             link.node != nullptr ? link.node->id : ast::CrateId()});
    }
    if (node.package != nullptr) {
      const Text& edition = node.package->manifest.edition;
      crate.is_of_2015 = !edition || edition.value == "2015";
      read_root_of_package(node);
    }
    node.id = ast::CrateId(planned_.size());
    planned_.push_back({std::move(crate), node.path, std::move(node.text), node.features});
  }

  /// A file of `--extern` says nothing of what it needs, so it gets the crates given before it.
  const std::map<std::string, Link>& links_of(Node& node) {
    if (node.package != nullptr || &node == &nodes_.front()) return node.links;
    for (const std::string& name : extern_names_) {
      if (externs_[name] == &node) break;
      node.links.try_emplace(name, Link{name, {}, externs_[name]});
    }
    return node.links;
  }

  void report_cycle() {
    const Link& last = *trail_.back();
    Diagnostic& error =
        report(Code::crate_cycle, last.span, fmt::format("`{}` depends on itself", last.name))
            .here("this closes the cycle")
            .help("move what both need into a crate of its own");
    for (size_t i = trail_.size() - 1; i > 0 && trail_[i - 1]->node != last.node; --i) {
      error.label(trail_[i - 1]->span, "through this");
    }
  }

  const Configuration& target_;
  ParseContext& parsing_;
  Packages packages_;
  uint32_t errors_before_ = parsing_.diagnostics.error_count();
  /// The root is the first. Those before `started_` have their dependencies that are not optional.
  std::deque<Node> nodes_;
  size_t started_ = 0;
  std::map<const Package*, Node*> of_package_;
  /// The crates of `--extern`, and their names in the order given.
  std::map<std::string, Node*> externs_;
  std::vector<std::string> extern_names_;
  std::set<const Dependency*> used_;
  std::deque<std::pair<Node*, Text>> wanted_;
  /// The links that lead from the root to the crate that is being ordered.
  std::vector<const Link*> trail_;
  std::vector<PlannedCrate> planned_;
  std::optional<uint32_t> glam_named_;
  std::optional<uint32_t> glam_allowed_;
};

}  // namespace

std::set<std::string> features_in(const VariantOptions& options) {
  std::set<std::string> names;
  for (const std::string& list : options.features) {
    for (size_t start = 0; start < list.size();) {
      const size_t end = std::min(list.find_first_of(", ", start), list.size());
      if (end != start) names.insert(list.substr(start, end - start));
      start = end + 1;
    }
  }
  return names;
}

std::vector<PlannedCrate> plan_crates(const std::string& path, std::string text,
                                      const VariantOptions& options, const Configuration& target,
                                      ParseContext& parsing) {
  return Planner(target, parsing).run(path, std::move(text), options);
}

}  // namespace gpuc::crates
