#include "frontend/base/stage.h"

#include <algorithm>

namespace gpuc {
namespace {

struct StageRow {
  std::string_view name;
  char letter;
};

constexpr StageRow kStageRows[] = {
#define GPUC_STAGE(name, text, word, letter, ...) {text, letter},
#include "frontend/base/stages.def"
#undef GPUC_STAGE
};

}  // namespace

std::string_view name_of(Stage stage) { return kStageRows[static_cast<size_t>(stage)].name; }

bool is_among(Stage stage, std::string_view letters) {
  return letters == "*" ||
         letters.find(kStageRows[static_cast<size_t>(stage)].letter) != std::string_view::npos;
}

std::string a_shader(Stage stage) {
  return a_shader_among({&kStageRows[static_cast<size_t>(stage)].letter, 1});
}

std::string a_shader_among(std::string_view letters) {
  std::string names;
  for (size_t i = 0; i < letters.size(); ++i) {
    if (i != 0) names += i + 1 == letters.size() ? " or " : ", ";
    names += std::ranges::find(kStageRows, letters[i], &StageRow::letter)->name;
  }
  std::ranges::replace(names, '_', ' ');
  return (names.starts_with('a') || names.starts_with('i') ? "an " : "a ") + names + " shader";
}

}  // namespace gpuc
