// What students might hand in, each as a change to the lesson's solution.
#pragma once

#include <string_view>
#include <vector>

namespace gpuc::test {

/// Every `from` in the solution becomes `to`.
struct Edit {
  std::string_view from;
  std::string_view to;
};

struct Answer {
  std::string_view lesson;
  std::string_view idea;
  std::vector<Edit> edits;
};

struct WrongAnswer {
  Answer answer;
  /// Part of what the grader must say, so that a slip in an edit cannot pass for the mistake.
  std::string_view complaint;
};

std::vector<WrongAnswer> wrong_answers();

/// Right answers that take another way than the solution, which the checks must allow.
std::vector<Answer> other_right_answers();

}  // namespace gpuc::test
