// Finds every pattern in a body, and says what is wrong with the values that it covers.
#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/limits.h"
#include "frontend/patterns/check_patterns.h"
#include "frontend/patterns/parts.h"
#include "frontend/patterns/space.h"

namespace gpuc {
namespace {

class PatternChecker {
 public:
  PatternChecker(const Body& body, const ast::Program& program, size_t& steps, Context& cx)
      : body_(body), program_(program), steps_(steps), cx_(cx) {}

  void check_expression(ast::ExprId id);
  /// `place` completes "the pattern of ...".
  void check_irrefutable(ast::PatId pattern, std::string_view place, std::string_view help);
  bool is_clean() const { return is_clean_; }

 private:
  /// An arm's pattern, or one alternative at the top of it, and its boxes.
  struct Choice {
    const ast::Arm* arm;
    ast::PatId pattern;
    size_t first_box;
    size_t end_box;
  };

  void check_condition(ast::ExprId id);
  void check_refutable(ast::PatId pattern);
  void check_match(const ast::Match& match, Span span);
  void report_unreachable(std::span<const Choice> choices, const Coverage& coverage);
  void report_missing(const ast::Match& match, Span span, const std::string& value);
  std::optional<Coverage> cover(const Space& space, std::vector<Box> boxes, Span span);
  /// `_` or a lone variable.
  bool matches_all(ast::PatId pattern) const;

  const Body& body_;
  const ast::Program& program_;
  size_t& steps_;
  Context& cx_;
  bool is_clean_ = true;
};

void PatternChecker::check_expression(ast::ExprId id) {
  const auto& kind = program_[id].kind;
  if (const auto* block = std::get_if<ast::Block>(&kind)) {
    for (const ast::Stmt& statement : program_[block->statements]) {
      const auto* let = std::get_if<ast::Let>(&statement.kind);
      if (let == nullptr) continue;
      if (let->otherwise) {
        check_refutable(let->pattern);
      } else {
        check_irrefutable(let->pattern, "a `let`", "use `if let`, or add `else { return; }`");
      }
    }
  } else if (const auto* match = std::get_if<ast::Match>(&kind)) {
    check_match(*match, program_[id].span);
  } else if (const auto* chain = std::get_if<ast::If>(&kind)) {
    for (const ast::Branch& branch : program_[chain->branches]) check_condition(branch.condition);
  } else if (const auto* conditional = std::get_if<ast::While>(&kind)) {
    check_condition(conditional->condition);
  } else if (const auto* counted = std::get_if<ast::For>(&kind)) {
    check_irrefutable(counted->pattern, "a `for`", "bind a variable, and test it in the loop");
  } else if (const auto* closure = std::get_if<ast::Closure>(&kind)) {
    for (const ast::Param& parameter : program_[program_[closure->head].params]) {
      check_irrefutable(parameter.pattern, "a parameter", "bind a variable, and match on it");
    }
  }
}

bool PatternChecker::matches_all(ast::PatId pattern) const {
  const auto& kind = program_[pattern].kind;
  return std::holds_alternative<ast::WildPat>(kind) ||
         (std::holds_alternative<meaning::Binding>(body_[pattern].meaning) &&
          !std::get<ast::BindingPat>(kind).pattern);
}

void PatternChecker::check_condition(ast::ExprId id) {
  const auto& kind = program_[id].kind;
  if (const auto* test = std::get_if<ast::LetTest>(&kind)) {
    check_refutable(test->pattern);
  } else if (const auto* both = std::get_if<ast::Binary>(&kind);
             both != nullptr && both->op == ast::BinaryOp::And) {
    check_condition(both->left);
    check_condition(both->right);
  }
}

std::optional<Coverage> PatternChecker::cover(const Space& space, std::vector<Box> boxes,
                                              Span span) {
  std::optional<Coverage> coverage;
  if (!space.has_error() && steps_ <= limits::kPatternSteps) {
    constexpr size_t kStepsOfTest = 10;
    steps_ += kStepsOfTest * space.tests_made();
    if (!space.is_too_large()) {
      std::ranges::move(space.impossible_boxes(), std::back_inserter(boxes));
      coverage = find_coverage(std::move(boxes), space.last_values(), steps_);
    }
    if (coverage && steps_ <= limits::kPatternSteps) return coverage;
    cx_.diagnostics
        .report(Code::limit_exceeded, span, "these patterns have too many combinations to check")
        .help("match on fewer values at a time");
  }
  is_clean_ = false;
  return std::nullopt;
}

void PatternChecker::check_refutable(ast::PatId pattern) {
  Space space(body_[pattern].type, body_, program_, cx_);
  space.boxes_of(pattern);
  cover(space, {}, program_[pattern].span);
}

void PatternChecker::check_irrefutable(ast::PatId pattern, std::string_view place,
                                       std::string_view help) {
  if (matches_all(pattern)) return;
  const Span span = program_[pattern].span;
  Space space(body_[pattern].type, body_, program_, cx_);
  const auto coverage = cover(space, space.boxes_of(pattern), span);
  if (!coverage || !coverage->missing) return;
  is_clean_ = false;
  const bool names_constant = std::holds_alternative<ast::BindingPat>(program_[pattern].kind) &&
                              std::holds_alternative<ConstId>(body_[pattern].meaning);
  cx_.diagnostics
      .report(Code::refutable_pattern, span,
              fmt::format("the pattern of {} must match every value", place))
      .here(fmt::format("does not match `{}`", space.describe(*coverage->missing)))
      .help(std::string(names_constant ? "this names a constant: give the variable another name"
                                       : help));
}

void PatternChecker::check_match(const ast::Match& match, Span span) {
  const TypeId scrutinee = adjusted_type(body_[match.scrutinee], cx_.types);
  if (has_no_values(scrutinee, cx_.types)) return;
  Space space(scrutinee, body_, program_, cx_);
  std::vector<Box> boxes;
  std::vector<Choice> choices;
  for (const ast::Arm& arm : program_[match.arms]) {
    const auto* options = std::get_if<ast::OrPat>(&program_[arm.pattern].kind);
    for (const ast::PatId option :
         options != nullptr ? program_[options->alternatives] : std::span(&arm.pattern, 1)) {
      const size_t first = boxes.size();
      for (Box& box : space.boxes_of(option)) {
        box.is_guarded = static_cast<bool>(arm.guard);
        boxes.push_back(std::move(box));
      }
      choices.push_back({&arm, option, first, boxes.size()});
    }
  }
  const auto coverage = cover(space, std::move(boxes), program_[match.scrutinee].span);
  if (!coverage) return;
  report_unreachable(choices, *coverage);
  if (coverage->missing) report_missing(match, span, space.describe(*coverage->missing));
}

void PatternChecker::report_unreachable(std::span<const Choice> choices, const Coverage& coverage) {
  const auto is_reachable = [&](const Choice& choice) {
    const auto first = coverage.is_reachable.begin();
    return std::find(first + choice.first_box, first + choice.end_box, true) !=
           first + choice.end_box;
  };
  Span catch_all;
  const auto warn = [&](ast::PatId pattern) {
    cx_.diagnostics
        .report(Code::unreachable_pattern, program_[pattern].span, "this pattern is never reached")
        .here("earlier patterns match all of its values")
        .label(catch_all, "this matches every value");
  };
  while (!choices.empty()) {
    const ast::Arm& arm = *choices.front().arm;
    const auto end = std::ranges::find_if(choices, [&](const Choice& c) { return c.arm != &arm; });
    const std::span<const Choice> of_arm(choices.begin(), end);
    if (std::ranges::none_of(of_arm, is_reachable)) {
      // The last arm of a `matches!` is all of it, and not the user's.
      if (program_[arm.pattern].span != arm.span) warn(arm.pattern);
    } else {
      for (const Choice& choice : of_arm) {
        if (!is_reachable(choice)) warn(choice.pattern);
      }
    }
    if (!catch_all && !arm.guard && matches_all(arm.pattern))
      catch_all = program_[arm.pattern].span;
    choices = choices.subspan(of_arm.size());
  }
}

void PatternChecker::report_missing(const ast::Match& match, Span span, const std::string& value) {
  is_clean_ = false;
  const bool is_any = value == "_";
  Diagnostic& error =
      cx_.diagnostics
          .report(Code::non_exhaustive_match, program_[match.scrutinee].span,
                  is_any ? "this `match` does not cover every value"
                         : fmt::format("this `match` has no arm for `{}`", value))
          .label({span.end - 1, span.end}, "the arms end here")
          .help(is_any ? "add the arm `_ => ...`"
                       : fmt::format("add the arm `{} => ...`, or `_ => ...`", value));
  if (std::ranges::any_of(program_[match.arms], [](const ast::Arm& arm) { return !!arm.guard; })) {
    error.note("an arm with a guard does not count, as the guard may be false");
  }
}

}  // namespace

bool check_patterns(const Body& body, std::span<const ast::Param> parameters,
                    const ast::Program& program, size_t& steps, Context& cx) {
  // The limit has been reported.
  if (steps > limits::kPatternSteps) return false;
  PatternChecker checker(body, program, steps, cx);
  for (const ast::Param& parameter : parameters) {
    checker.check_irrefutable(parameter.pattern, "a parameter",
                              "bind a variable, and test it in the function");
  }
  for (const ast::ExprId id : body.constructs) checker.check_expression(id);
  return checker.is_clean();
}

}  // namespace gpuc
