// Has a driver compile each entry point of a file, and puts its figures in common terms.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/device/vulkan/isolated.h"
#include "driver/run/inputs.h"
#include "driver/run/report.h"

namespace gpuc::stats {

struct MeasuredEntry {
  std::string name;
  run::Stage stage;
  vulkan::Statistics statistics;
};

struct MeasuredFile {
  std::string path;
  std::vector<MeasuredEntry> entries;
  /// What was changed or left out so that the driver would take the file.
  std::vector<std::string> notes;
};

struct MeasureOptions {
  run::LoadOptions load;
  /// Only the specialisation constants and the subgroup size count.
  run::InputOptions inputs;
  /// It is empty for every entry point.
  std::string entry;
  double timeout = 60;
  bool is_json = false;
};

/// The result is none if a file was rejected, and its errors have then been printed.
std::optional<std::vector<MeasuredFile>> measure_files(const std::vector<std::string>& paths,
                                                       const vulkan::DriverCompiler& compiler,
                                                       const MeasureOptions& options);

/// A figure that most drivers give, under names of their own.
struct Figure {
  std::string_view key;
  std::string_view label;
  /// The figure is the sum of those of these that the driver gives.
  std::vector<std::string_view> drivers_names;

  std::optional<uint64_t> in(const vulkan::Statistics& statistics) const;
};
const std::vector<Figure>& common_figures();

}  // namespace gpuc::stats
