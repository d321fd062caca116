#include "driver/stats/command.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "driver/render/terminal.h"
#include "driver/stats/table.h"
#include "frontend/base/files.h"
#include "frontend/base/streams.h"

namespace gpuc::stats {
namespace {

struct StatsOptions {
  std::string file;
  std::string other_file;
  std::string gpu;
  std::string format;
  bool shows_all = false;
  MeasureOptions measure;
};

int show_stats(StatsOptions options) {
  MeasureOptions& measure = options.measure;
  if (!(measure.timeout >= 0)) throw cli::UsageError("--timeout takes seconds, or 0 for no limit");
  measure.is_json = options.format == "json";
  std::vector<std::string> paths = {options.file};
  if (!options.other_file.empty()) paths.push_back(options.other_file);
  measure.load.source.variant.shares_defines = std::ranges::any_of(
      paths, [](const std::string& path) { return run::language_of(path) == run::Language::Glsl; });

  const vulkan::DriverCompiler compiler =
      vulkan::find_compiler_isolated(options.gpu, measure.timeout);
  const auto files = measure_files(paths, compiler, measure);
  if (!files) return cli::kExitFailed;
  if (measure.is_json) {
    write_file("-", stats_json(compiler, *files));
    return cli::kExitDone;
  }
  for (const MeasuredFile& file : *files) {
    for (const std::string& note : file.notes)
      print_error(fmt::format("note: {}\n", printable(note)));
  }
  write_file("-", stats_text(compiler, *files, options.shows_all));
  return cli::kExitDone;
}

}  // namespace

cli::Command stats_command() {
  const auto options = std::make_shared<StatsOptions>();
  MeasureOptions& measure = options->measure;
  std::vector<cli::Option> list = {
      {"file",
       "FILE",
       "A .gpu, .rs, GLSL, .spv or .spvasm file, or a crate",
       &options->file,
       {},
       true},
      {"other", "OTHER", "A second file, to show beside the first", &options->other_file},
      {"--entry", "NAME", "Only this entry point", &measure.entry},
      {"--gpu", "NAME|INDEX", "A Vulkan device, or an AMD chip such as navi21, which needs no GPU",
       &options->gpu},
      {"--all", "", "Show all that the driver tells", &options->shows_all},
      {"--format", "FORMAT", "How to print (default text)", &options->format, {"text", "json"}},
      {"--timeout", "SECONDS", "How long the driver may take (default 60; 0 for no limit)",
       &measure.timeout},
  };
  for (cli::Option& option : run::input_options(measure.inputs)) {
    if (option.names == "--spec" || option.names == "--subgroup-size")
      list.push_back(std::move(option));
  }
  std::ranges::move(run::load_options(measure.load), std::back_inserter(list));
  return {std::move(list), [options] { return show_stats(*options); }};
}

}  // namespace gpuc::stats
