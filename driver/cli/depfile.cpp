#include "driver/cli/depfile.h"

namespace gpuc::cli {
namespace {

std::string escape_for_make(std::string_view path, std::string_view special = " \t#:") {
  std::string escaped;
  size_t backslashes = 0;
  for (const char c : path) {
    // Only before a character that one escapes does a backslash need escaping itself.
    if (special.find(c) != std::string_view::npos) escaped.append(backslashes + 1, '\\');
    if (c == '$') escaped += '$';
    escaped += c;
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return escaped;
}

bool has_equals(std::string_view path) { return path.find('=') != std::string_view::npos; }

/// Before a colon, Make takes `%` for a pattern and `=` for an assignment. It has no escape for
/// `=`, but does not look for one inside a function.
std::string target_for_make(std::string_view path) {
  const std::string escaped = escape_for_make(path, " \t#:%");
  return has_equals(path) ? "${strip " + escaped + "}" : escaped;
}

}  // namespace

std::string make_rules(const Dependencies& files) {
  std::string sources = files.shader.empty() ? "" : ' ' + escape_for_make(files.shader);
  for (const std::string& module : files.modules) sources += ' ' + escape_for_make(module);
  // Make reads `out: a=b` as setting a variable, unless some other file stands first.
  const bool shader_is_first = !files.shader.empty() || files.modules.empty();
  if (has_equals(shader_is_first ? files.shader : files.modules[0]))
    sources.insert(0, " /dev/null");

  const std::string plain = escape_for_make(files.output);
  const std::string target = target_for_make(files.output);
  std::string rules;
  if (!files.target.empty() || target == plain) {
    rules = std::string(files.target.empty() ? plain : files.target) + ':' + sources + '\n';
  } else {
    // This rule is for CMake and Ninja. Its `./` keeps Make from setting a variable that matters.
    rules = (plain.starts_with('/') ? "" : "./") + plain + ':' + sources + '\n';
    // This one is for Make. The others see a colon only before a blank, so to them it is a list of
    // targets that need nothing, and CMake drops the first colon when it resolves the `..`.
    rules += target + ":/../dev/null" + sources + " #:\n";
  }
  for (const std::string& module : files.modules) rules += target_for_make(module) + ":\n";
  return rules;
}

}  // namespace gpuc::cli
