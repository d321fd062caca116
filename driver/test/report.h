// What `gpuc test` prints: cargo's report for people, or libtest's lines of JSON for programs.
#pragma once

#include <string>
#include <vector>

#include "driver/test/runner.h"

namespace gpuc::unit {

struct ReportOptions {
  bool is_json = false;
  /// What a test that passes has printed is shown too.
  bool shows_output = false;
};

/// It writes to standard output as it is told of each test.
class Report {
 public:
  Report(ReportOptions options, size_t chosen, size_t filtered_out);

  void add_ignored(const UnitTest& test);
  /// `loaded` is null for a test that did not compile.
  void add(const UnitTest& test, const Verdict& verdict, const run::Loaded* loaded);
  /// The result is whether no test has failed.
  bool finish();

 private:
  ReportOptions options_;
  size_t filtered_out_;
  size_t passed_ = 0;
  size_t ignored_ = 0;
  std::vector<std::string> failed_;
  /// For people, the failures are told in full at the end.
  std::string details_;
};

/// `--list`.
void list_tests(const std::vector<UnitTest>& tests, bool is_json);

}  // namespace gpuc::unit
