#include "frontend/crates/load.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "frontend/base/input_path.h"
#include "frontend/crates/defines.h"
#include "frontend/crates/graph.h"

namespace gpuc::crates {
namespace {

bool is_identifier(std::string_view text) {
  const auto is_letter = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c > 127;
  };
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::ranges::all_of(text, is_letter);
}

/// rustc wants quotes around a value, which a shell removes, so here they may be left out.
Configuration read_cfgs(const VariantOptions& options, TargetEnv target, Diagnostics& diagnostics) {
  Configuration configuration{target};
  if (options.with_tests) configuration.options.emplace("debug_assertions", std::nullopt);
  for (const std::string& given : options.cfgs) {
    const size_t equals = given.find('=');
    Configuration::Option option{given.substr(0, equals), std::nullopt};
    option.first.erase(option.first.find_last_not_of(' ') + 1);
    if (equals != std::string::npos) {
      std::string value = given.substr(equals + 1);
      value.erase(0, value.find_first_not_of(' '));
      const bool is_quoted = value.size() >= 2 && value.front() == '"' && value.back() == '"';
      option.second = is_quoted ? value.substr(1, value.size() - 2) : value;
    }
    if (!is_identifier(option.first)) {
      diagnostics.report(Code::invalid_variant, {},
                         fmt::format("`--cfg {}` is not `NAME` or `NAME=VALUE`", given));
    }
    configuration.options.insert(std::move(option));
  }
  // What `#ifdef` tests on one side of a comparison, `cfg` tests on the other.
  for (const std::string& given : options.defines) {
    if (options.shares_defines && is_identifier(given))
      configuration.options.emplace(given, std::nullopt);
  }
  return configuration;
}

void parse_planned(PlannedCrate& planned, Configuration configuration, ParseContext& parsing) {
  for (const std::string& feature : planned.features) {
    configuration.options.emplace("feature", feature);
  }
  planned.crate.root =
      parse_crate(std::move(planned.path), std::move(planned.text), configuration, parsing);
}

}  // namespace

ast::ItemId load(const std::string& path, std::string text, const VariantOptions& options,
                 TargetEnv target, ParseContext& parsing) {
  ast::Program& program = parsing.program;
  const Configuration configuration = read_cfgs(options, target, parsing.diagnostics);
  Configuration of_root = configuration;
  if (options.with_tests) of_root.options.emplace("test", std::nullopt);
  // The input's own file must be the first of the sources, and a source file needs no plan.
  const bool is_one_file = !is_manifest(path);
  PlannedCrate root{.path = path, .features = features_in(options)};
  if (is_one_file) {
    root.text = std::exchange(text, {});
    parse_planned(root, of_root, parsing);
  }
  std::vector<PlannedCrate> planned =
      plan_crates(path, std::move(text), options, configuration, parsing);
  if (planned.empty()) {
    const ast::ItemId nothing = program.items.add({.kind = ast::Module{}});
    program.crates.add({.root = nothing});
    return nothing;
  }
  if (is_one_file) {
    planned.back().crate.root = root.crate.root;
  } else {
    parse_planned(planned.back(), of_root, parsing);
  }
  apply_defines(options, planned.back().crate.root, parsing);

  const uint32_t first = parsing.sources.end();
  parsing.diagnostics.set_dependencies({first, UINT32_MAX});
  for (PlannedCrate& each : planned) {
    if (&each != &planned.back()) parse_planned(each, configuration, parsing);
    program.crates.add(std::move(each.crate));
  }
  parsing.diagnostics.set_dependencies({first, parsing.sources.end() - 1});
  return program.crates[program.root_crate()].root;
}

}  // namespace gpuc::crates
