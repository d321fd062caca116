#include "driver/explain/file_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "backend/spirv/structurize/editor.h"

namespace gpuc::explain {
namespace {

namespace fs = std::filesystem;

/// A binary may have been built on Windows.
fs::path whole_path(std::string path) {
  std::ranges::replace(path, '\\', '/');
  if (path.find(":/") == 1) path.insert(0, "/");
  std::error_code empty;
  return fs::absolute(path, empty).lexically_normal();
}

std::string name_from(const fs::path& folder, const fs::path& file) {
  const auto parted = std::ranges::mismatch(folder, file).in1;
  // A way that leads through the root would spell out the whole path.
  const bool shares_only_root = std::distance(folder.begin(), parted) <= 1;
  return shares_only_root && parted != folder.end() ? file.filename()
                                                    : file.lexically_relative(folder);
}

}  // namespace

FileNames::FileNames(Naming naming, std::string_view shader) : naming_(naming), shader_(shader) {
  of(shader);
}

const std::string& FileNames::of(std::string_view path) {
  if (const auto known = names_.find(path); known != names_.end()) return known->second;
  std::string name(path);
  if (naming_ == Naming::FromShader) {
    const std::string wanted = name_from(whole_path(shader_).parent_path(), whole_path(name));
    const auto has_name = [&](const auto& other) { return other.second == name; };
    name = wanted;
    for (int n = 2; std::ranges::any_of(names_, has_name); ++n)
      name = fmt::format("{} ({})", wanted, n);
  }
  return names_.emplace(path, std::move(name)).first->second;
}

spirv::Module FileNames::renamed(const spirv::Module& module) {
  std::set<uint32_t> files;
  for (const spirv::Source& source : module.sources) files.insert(source.file);
  for (const spirv::Instruction& in : module.instructions) files.insert(in.line.file);

  spirv::Words words(module.words().begin(),
                     module.words().begin() + module.instructions.front().offset);
  for (const spirv::Instruction& in : module.instructions) {
    if (in.opcode == spv::OpString && files.contains(in.result)) {
      spirv::append(words, in.opcode, spirv::id_and_text(in.result, of(in.string(0))));
    } else if (in.opcode != spv::OpModuleProcessed || naming_ == Naming::AsGiven) {
      // `OpModuleProcessed` records another compiler's command line.
      spirv::append(words, in.opcode, module.words_of(in).subspan(1));
    }
  }
  return spirv::Module::read(shader_, std::move(words));
}

SourceMap FileNames::renamed(const SourceMap& sources) {
  SourceMap copy;
  for (const SourceFile& file : sources.files()) {
    if (file.is_library()) {
      copy.add_library(file.path(), file.text());
    } else {
      copy.add(of(file.path()), std::string(file.text()));
    }
  }
  return copy;
}

}  // namespace gpuc::explain
