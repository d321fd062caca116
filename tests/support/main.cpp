#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include "tests/support/ledger.h"

namespace gpuc::test {
namespace {

/// Puts the tests that `doctest::skip` leaves out in the ledger. Those that a filter does are not.
struct LedgerListener : doctest::IReporter {
  explicit LedgerListener(const doctest::ContextOptions&) {}

  void test_case_start(const doctest::TestCaseData& test) override { begin_test(test.m_name); }
  void test_case_skipped(const doctest::TestCaseData& test) override {
    if (!test.m_skip) return;
    begin_test(test.m_name);
    skip("all of it");
  }

  void report_query(const doctest::QueryData&) override {}
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats&) override {}
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_end(const doctest::CurrentTestCaseStats&) override {}
  void test_case_exception(const doctest::TestCaseException&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData&) override {}
  void log_message(const doctest::MessageData&) override {}
};

REGISTER_LISTENER("ledger", 1, LedgerListener);

}  // namespace
}  // namespace gpuc::test
