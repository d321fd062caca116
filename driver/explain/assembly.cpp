#include "driver/explain/assembly.h"

#include <algorithm>
#include <utility>

#include "backend/spirv/structurize/editor.h"

namespace gpuc::explain {
namespace {

/// A longer name would not help a reader, and might not fit an instruction.
constexpr size_t kLongestName = 1000;

/// The end of the comment, string or word that begins at `at`.
size_t token_end(std::string_view text, size_t at) {
  if (text[at] == ';') return std::min(text.find('\n', at), text.size());
  if (text[at] != '"') return std::min(text.find_first_of(" \t\r\n;\"", at), text.size());
  for (++at; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\') ++at;
  }
  return std::min(at + 1, text.size());
}

bool is_opcode(std::string_view word) {
  return word.size() > 2 && word.starts_with("Op") && 'A' <= word[2] && word[2] <= 'Z';
}

/// Empty if the text does not spell each instruction with its opcode, as when it has raw words.
std::vector<Statement> matching_statements(const spirv::Module& module, std::string_view assembly) {
  std::vector<Statement> statements = statements_of(assembly);
  if (statements.size() != module.instructions.size()) statements.clear();
  return statements;
}

}  // namespace

std::vector<Statement> statements_of(std::string_view assembly) {
  std::vector<Statement> statements;
  std::string_view previous;
  std::string_view result;
  uint32_t line = 1;
  for (size_t at = 0; at < assembly.size();) {
    const size_t end = std::max(token_end(assembly, at), at + 1);
    const std::string_view token = assembly.substr(at, end - at);
    if (token == "=" && previous.starts_with('%')) result = previous.substr(1);
    if (is_opcode(token)) statements.push_back({line, std::exchange(result, {})});
    if (token.starts_with('%')) previous = token;
    line += std::ranges::count(token, '\n');
    at = end;
  }
  return statements;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    lines.push_back(text.substr(0, end));
    if (lines.back().ends_with('\r')) lines.back().remove_suffix(1);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::vector<uint32_t> with_names(const spirv::Module& module, const spirv::Module& written,
                                 std::string_view assembly) {
  spirv::ModuleEditor editor(module);
  const std::vector<Statement> statements = matching_statements(written, assembly);
  for (size_t at = 0; at < statements.size(); ++at) {
    const uint32_t id = written.instructions[at].result;
    const std::string_view name = statements[at].result.substr(0, kLongestName);
    const bool is_number = name.find_first_not_of("0123456789") == std::string_view::npos;
    if (module.find(id) != nullptr && !is_number && module.name(id).empty()) editor.name(id, name);
  }
  return editor.finish();
}

std::vector<uint32_t> with_lines(const spirv::Module& module, std::string_view assembly,
                                 std::string_view path) {
  spirv::ModuleEditor editor(module);
  const std::vector<Statement> statements = matching_statements(module, assembly);
  if (statements.empty()) return editor.finish();
  const uint32_t file = editor.add_string(path);
  for (const spirv::Function& function : module.functions) {
    spirv::Words words;
    spv::Op previous = spv::OpNop;
    for (const spirv::Instruction& in : function.instructions) {
      if (in.opcode == spv::OpLine || in.opcode == spv::OpNoLine) continue;
      // Nothing may stand between a merge instruction and its branch, or between two blocks.
      const bool has_room = previous != spv::OpLoopMerge && previous != spv::OpSelectionMerge &&
                            in.opcode != spv::OpLabel && in.opcode != spv::OpFunctionEnd;
      if (has_room) spirv::append(words, spv::OpLine, {file, statements[in.index.index].line, 1});
      spirv::append(words, in.opcode, module.words_of(in).subspan(1));
      previous = in.opcode;
    }
    editor.replace(function, std::move(words));
  }
  return editor.finish();
}

spirv::Module annotated(const spirv::Module& written, std::string_view assembly,
                        std::string_view path) {
  const auto lined = spirv::Module::read(path, with_lines(written, assembly, path));
  return spirv::Module::read(path, with_names(lined, written, assembly));
}

}  // namespace gpuc::explain
