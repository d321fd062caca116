#include "driver/explain/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "driver/explain/assembly.h"
#include "driver/render/terminal.h"

namespace gpuc::explain {
namespace {

bool leads_to_loop_header(const spirv::Module& module, const spirv::Instruction& branch) {
  if (branch.opcode != spv::OpBranch) return false;
  const spirv::Instruction* in = &module.def(branch.operand(0));
  while (in->opcode != spv::OpLoopMerge && !spirv::is_terminator(in->opcode)) ++in;
  return in->opcode == spv::OpLoopMerge;
}

}  // namespace

void Source::add(std::string path, std::string_view text) {
  File file{std::move(path), LineId(lines.size())};
  for (const std::string_view line : explain::lines_of(text)) {
    lines.add({static_cast<uint32_t>(files.size()), ++file.lines, printable(line)});
  }
  files.push_back(std::move(file));
}

LineId Source::find(std::string_view path, uint32_t number) const {
  const auto file = std::ranges::find(files, path, &File::path);
  if (file == files.end() || number == 0 || number > file->lines) return {};
  return LineId(file->first.index + number - 1);
}

LineId Source::line_of(const spirv::Module& module, const spirv::Instruction& instruction) const {
  return find(module.string(instruction.line.file), instruction.line.line);
}

std::vector<LineId> Source::lines_of(const spirv::Module& module,
                                     std::span<const spirv::Instruction> instructions) const {
  std::vector<LineId> found;
  std::set<LineId> seen = {LineId()};
  for (const spirv::Instruction& in : instructions) {
    const bool runs = in.opcode != spv::OpLabel && in.opcode != spv::OpVariable &&
                      (is_assembly || in.opcode != spv::OpPhi);
    if (!runs || module.is_debug_info(in)) continue;
    if (const LineId line = line_of(module, in); seen.insert(line).second) found.push_back(line);
  }
  return found;
}

std::vector<LineId> Source::telling_lines(const spirv::Module& module,
                                          std::span<const spirv::Instruction> instructions) const {
  if (!is_assembly && !instructions.empty() && leads_to_loop_header(module, instructions.back())) {
    instructions = instructions.first(instructions.size() - 1);
  }
  std::vector<LineId> found = lines_of(module, instructions);
  std::erase_if(found, [&](LineId line) {
    const std::string& text = lines[line].text;
    const size_t first = text.find_first_not_of("{}; ");
    return first == std::string::npos || (text.compare(first, 2, "#[") == 0 && text.ends_with(','));
  });
  return found;
}

std::vector<Quote> Source::quotes(const spirv::Module& module,
                                  std::span<const spirv::Instruction> instructions,
                                  std::span<const std::string> spelling) const {
  std::vector<Quote> found;
  if (spelling.empty()) {
    for (const LineId line : telling_lines(module, instructions))
      found.push_back({line, excerpt(line, SIZE_MAX)});
    return found;
  }
  for (const spirv::Instruction& in : instructions) {
    if (in.opcode == spv::OpLabel || in.opcode == spv::OpVariable || module.is_debug_info(in))
      continue;
    found.push_back({line_of(module, in), spelling[in.index.index]});
  }
  return found;
}

std::string Source::excerpt(LineId line, size_t columns) const {
  std::string_view text = lines[line].text;
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return shortened(text, columns);
}

std::string Source::place(LineId line) const {
  return fmt::format("{}:{}", printable(files[lines[line].file].path), lines[line].number);
}

std::string shortened(std::string_view text, size_t columns) {
  if (display_width(text) <= columns) return std::string(text);
  size_t end = 0;
  for (size_t at = 1; at < text.size(); ++at) {
    if ((text[at] & 0xC0) == 0x80) continue;  // inside a character
    if (display_width(text.substr(0, at)) >= columns) break;
    end = at;
  }
  return std::string(text.substr(0, end)) + "…";
}

}  // namespace gpuc::explain
