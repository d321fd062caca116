#include "driver/stats/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "driver/render/terminal.h"

namespace gpuc::stats {
namespace {

using TableRow = std::vector<std::string>;

/// An entry point of each file. One is null where the other has no partner.
using EntryGroup = std::vector<const MeasuredEntry*>;

/// Partners are of one stage, and have one name unless each is its file's only one of that stage.
std::vector<EntryGroup> group_entries(const std::vector<MeasuredFile>& files) {
  std::vector<EntryGroup> groups;
  for (const MeasuredEntry& entry : files[0].entries) groups.push_back({&entry});
  if (files.size() == 1) return groups;
  for (EntryGroup& group : groups) group.push_back(nullptr);
  for (const MeasuredEntry& entry : files[1].entries) {
    const bool is_alone = std::ranges::all_of(files, [&](const MeasuredFile& file) {
      return std::ranges::count(file.entries, entry.stage, &MeasuredEntry::stage) == 1;
    });
    const auto partner = std::ranges::find_if(groups, [&](const EntryGroup& group) {
      return group[0] != nullptr && group[0]->stage == entry.stage &&
             (is_alone || group[0]->name == entry.name);
    });
    if (partner == groups.end()) {
      groups.push_back({nullptr, &entry});
    } else {
      partner->back() = &entry;
    }
  }
  return groups;
}

/// The common figures, and then under their own names those that none of them counts.
std::vector<Figure> figures_of(const EntryGroup& group, bool shows_all) {
  std::vector<Figure> figures = common_figures();
  std::set<std::string_view> others;
  for (const MeasuredEntry* entry : group) {
    if (entry == nullptr) continue;
    for (const auto& [name, value] : entry->statistics) others.insert(name);
  }
  const size_t given = others.size();
  for (const Figure& figure : figures) {
    for (const std::string_view name : figure.drivers_names) others.erase(name);
  }
  // The subgroup's size is known of any driver. If nothing else is, its own names are all there is.
  if (!shows_all && given - others.size() > 1) return figures;
  for (const std::string_view name : others) figures.push_back({name, name, {name}});
  return figures;
}

std::string change_between(uint64_t first, uint64_t second) {
  if (first == second) return "";
  const auto difference = static_cast<int64_t>(second - first);
  if (first == 0) return fmt::format("{:+}", difference);
  return fmt::format("{:+} ({:+.1f}%)", difference, 100.0 * difference / first);
}

std::vector<TableRow> rows_of(const EntryGroup& group, const std::vector<MeasuredFile>& files,
                              bool shows_all) {
  const MeasuredEntry& named = group[0] != nullptr ? *group[0] : *group[1];
  std::vector<TableRow> rows = {
      {fmt::format("{} `{}`", run::name_of(named.stage), printable(named.name))}};
  for (const MeasuredFile& file : files) rows[0].push_back(printable(file.path));
  for (const Figure& figure : figures_of(group, shows_all)) {
    TableRow row = {"  " + printable(figure.label)};
    std::vector<uint64_t> values;
    for (const MeasuredEntry* entry : group) {
      const auto value = entry != nullptr ? figure.in(entry->statistics) : std::nullopt;
      row.push_back(value ? fmt::to_string(*value) : "-");
      if (value) values.push_back(*value);
    }
    if (values.size() == 2) row.push_back(change_between(values[0], values[1]));
    if (!values.empty()) rows.push_back(std::move(row));
  }
  return rows;
}

/// The first column is set to the left, and the files' to the right.
std::string aligned(const std::vector<TableRow>& rows) {
  std::vector<size_t> widths(rows[0].size());
  for (const TableRow& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], display_width(row[i]));
  }
  std::string text;
  for (const TableRow& row : rows) {
    const auto padding = [&](size_t i) {
      return std::string(widths[i] - display_width(row[i]), ' ');
    };
    text += row[0] + padding(0);
    for (size_t i = 1; i < widths.size(); ++i) text += "  " + padding(i) + row[i];
    if (row.size() > widths.size() && !row.back().empty()) text += "  " + row.back();
    text += '\n';
  }
  return text;
}

}  // namespace

std::string stats_text(const vulkan::DriverCompiler& compiler,
                       const std::vector<MeasuredFile>& files, bool shows_all) {
  std::string text =
      printable(fmt::format("device {}, {}", compiler.device, compiler.driver)) + "\n";
  for (const EntryGroup& group : group_entries(files))
    text += "\n" + aligned(rows_of(group, files, shows_all));
  return text;
}

std::string stats_json(const vulkan::DriverCompiler& compiler,
                       const std::vector<MeasuredFile>& files) {
  using Json = nlohmann::ordered_json;
  Json all = {{"device", compiler.device}, {"driver", compiler.driver}, {"files", Json::array()}};
  for (const MeasuredFile& file : files) {
    Json entries = Json::array();
    for (const MeasuredEntry& entry : file.entries) {
      Json one = {{"name", entry.name}, {"stage", run::name_of(entry.stage)}};
      for (const Figure& figure : common_figures()) {
        const auto value = figure.in(entry.statistics);
        one[std::string(figure.key)] = value ? Json(*value) : Json();
      }
      one["driver_statistics"] = entry.statistics;
      entries.push_back(std::move(one));
    }
    all["files"].push_back({{"file", file.path}, {"entry_points", entries}, {"notes", file.notes}});
  }
  return all.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace gpuc::stats
