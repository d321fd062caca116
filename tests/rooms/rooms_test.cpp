// A room may use only the rooms that it links. The compiler sees every header and the linker every
// archive, so neither would object to more. This reads each room's includes and symbols instead.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>

#include "frontend/base/files.h"
#include "frontend/base/process.h"
#include "tests/support/paths.h"

namespace gpuc::test {
namespace {

/// This room defines what frontend/base declares, so any room may call it.
constexpr std::string_view kHost = "driver/host/";

struct Room {
  /// The room's folder and those of the rooms that it links, directly or not.
  std::set<std::string> may_use;
  std::set<std::string> defined;
  std::set<std::string> undefined;
};

struct House {
  /// The key is the room's folder, with a slash at its end.
  std::map<std::string, Room> rooms;
  /// The paths that each source file includes.
  std::map<std::string, std::vector<std::string>> includes;

  /// The innermost room that holds the file, or "" if there is none.
  std::string room_of(std::string_view file) const {
    std::string found;
    for (const auto& [folder, room] : rooms) {
      if (file.starts_with(folder)) found = folder;
    }
    return found;
  }
};

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::set<std::string> symbols(const std::string& objects, const std::string& which) {
  std::vector<std::string> command = {GPUC_NM, "--extern-only", "--demangle", which};
  for (std::string& object : split(objects, ';')) command.push_back(std::move(object));
  const run::ProcessResult listed = run::run_process(command);
  REQUIRE_MESSAGE(listed.status == 0, listed.errors);
  // A line has an address of 16 digits or spaces, and a letter between two spaces, before the name.
  constexpr size_t kNameColumn = 19;
  std::set<std::string> names;
  for (const std::string& line : split(listed.output, '\n')) {
    if (line.size() > kNameColumn && !line.ends_with(':')) names.insert(line.substr(kNameColumn));
  }
  return names;
}

std::vector<std::string> includes_of(const std::string& file) {
  std::vector<std::string> paths;
  for (const std::string& line : split(read_file(source_dir() / file), '\n')) {
    const size_t at = line.find("#include");
    if (at == std::string::npos || at != line.find_first_not_of(' ')) continue;
    const size_t start = line.find_first_of("\"<") + 1;
    paths.push_back(line.substr(start, line.find_first_of("\">", start) - start));
  }
  return paths;
}

House read_house() {
  House house;
  std::map<std::string, const Room*> by_target;
  for (const std::string& line : split(read_file(GPUC_ROOMS), '\n')) {
    const std::vector<std::string> fields = split(line, '\t');
    const std::string folder = fields.at(1) + "/";
    Room& room = house.rooms[folder];
    room = {{folder},
            symbols(fields.at(3), "--defined-only"),
            symbols(fields.at(3), "--undefined-only")};
    for (const std::string& target : split(fields[2], ';')) {
      const Room& linked = *by_target.at(target);
      room.may_use.insert(linked.may_use.begin(), linked.may_use.end());
    }
    by_target[fields[0]] = &room;
  }
  const std::set<std::string> code = {".h", ".cpp", ".def", ".y", ".re"};
  for (const char* top : {"frontend", "middle", "backend", "driver"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(source_dir() / top)) {
      const std::string file = entry.path().lexically_relative(source_dir());
      // Only Emscripten builds this folder.
      if (file.starts_with("driver/web/")) continue;
      if (code.contains(extension_of(file))) house.includes[file] = includes_of(file);
    }
  }
  return house;
}

const House& built_house() {
  static const House house = read_house();
  return house;
}

/// One line for each file that is in no room, and for each include of a room that is not linked.
std::string stray_includes(const House& house) {
  std::string faults;
  for (const auto& [file, paths] : house.includes) {
    const auto own = house.rooms.find(house.room_of(file));
    if (own == house.rooms.end()) {
      faults += fmt::format("{} is in no room\n", file);
      continue;
    }
    for (const std::string& path : paths) {
      const std::string other = house.room_of(path);
      if (path.starts_with("..") || path.starts_with("tests/") ||
          (!other.empty() && !own->second.may_use.contains(other))) {
        faults += fmt::format("{} includes {}\n", file, path);
      }
    }
  }
  return faults;
}

/// One line for each symbol of ours that a room needs and that only unlinked rooms define.
std::string stray_symbols(const House& house) {
  std::string faults;
  for (const auto& [folder, room] : house.rooms) {
    for (const std::string& symbol : room.undefined) {
      if (symbol.find("gpuc") == std::string::npos) continue;
      std::vector<std::string> homes;
      bool is_linked = false;
      for (const auto& [other, home] : house.rooms) {
        if (!home.defined.contains(symbol)) continue;
        homes.push_back(other);
        is_linked |= other == kHost || room.may_use.contains(other);
      }
      if (!is_linked)
        faults += fmt::format("{} uses {} of {}\n", folder, symbol, fmt::join(homes, " "));
    }
  }
  return faults;
}

TEST_CASE("a room includes only the rooms that it links") {
  CHECK(stray_includes(built_house()) == "");

  House house = built_house();
  house.includes.at("backend/device/sim/code.h").emplace_back("backend/emit/emit.h");
  house.includes["driver/stray.h"];
  CHECK(stray_includes(house) ==
        "backend/device/sim/code.h includes backend/emit/emit.h\ndriver/stray.h is in no room\n");
}

TEST_CASE("a room calls only the rooms that it links") {
  CHECK(stray_symbols(built_house()) == "");

  House house = built_house();
  house.rooms.at("backend/emit/").may_use.erase("backend/layout/");
  const std::string faults = stray_symbols(house);
  CHECK(faults.starts_with("backend/emit/ uses gpuc::"));
  CHECK(faults.ends_with(" of backend/layout/\n"));
}

TEST_CASE("only the host starts a process or a thread, loads a library or asks after a terminal") {
  for (const std::string_view call :
       {"fork", "posix_spawnp", "pthread_create", "dlopen", "isatty", "mkstemp"}) {
    std::vector<std::string> callers;
    for (const auto& [folder, room] : built_house().rooms) {
      if (room.undefined.contains(std::string(call))) callers.push_back(folder);
    }
    CHECK_MESSAGE(fmt::to_string(fmt::join(callers, " ")) == kHost, call);
  }
  // Such a thread would have no deep stack.
  for (const auto& [folder, room] : built_house().rooms) {
    CHECK_MESSAGE(!room.undefined.contains("std::thread::join()"), folder);
  }
}

}  // namespace
}  // namespace gpuc::test
