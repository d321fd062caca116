#include "driver/test/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "driver/render/render.h"
#include "driver/render/terminal.h"
#include "frontend/base/files.h"
#include "frontend/base/streams.h"

namespace gpuc::unit {
namespace {

using Json = nlohmann::ordered_json;

void write_line(const Json& json) {
  write_file("-", json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

Json event_of(const UnitTest& test, const char* event) {
  return {{"type", "test"}, {"event", event}, {"name", test.name}};
}

/// "4, 8 and 16".
std::string sizes_in_words(std::span<const uint32_t> sizes) {
  if (sizes.size() == 1) return fmt::to_string(sizes.front());
  return fmt::format("{} and {}", fmt::join(sizes.first(sizes.size() - 1), ", "), sizes.back());
}

std::string printed_lines(const Verdict& verdict) {
  std::string text;
  for (std::string_view message : verdict.printed) {
    for (size_t end = 0; end != std::string_view::npos; message.remove_prefix(end + 1)) {
      end = message.find('\n');
      text += printable(message.substr(0, end)) + "\n";
    }
  }
  return text;
}

std::string account_of(const Verdict& verdict, const run::Loaded* loaded, bool has_color) {
  std::string text = printed_lines(verdict);
  if (verdict.fault) text += run::render_fault(*loaded, *verdict.fault, has_color);
  if (!verdict.has_passed() && (!verdict.fault || verdict.fault->message != verdict.cause))
    text += fmt::format("note: {}\n", printable(verdict.cause));
  if (verdict.failing_sizes.empty()) return text;
  text += fmt::format("note: it fails with subgroups of {} lanes",
                      sizes_in_words(verdict.failing_sizes));
  if (!verdict.passing_sizes.empty())
    text += fmt::format(", and passes with {}", sizes_in_words(verdict.passing_sizes));
  if (verdict.failing_sizes.size() > 1)
    text += fmt::format("; the run above had {}", verdict.failing_sizes.front());
  return text + "\n";
}

std::string tests_in_words(size_t count) {
  return fmt::format("{} test{}", count, count == 1 ? "" : "s");
}

}  // namespace

Report::Report(ReportOptions options, size_t chosen, size_t filtered_out)
    : options_(options), filtered_out_(filtered_out) {
  if (options_.is_json) {
    write_line({{"type", "suite"}, {"event", "started"}, {"test_count", chosen}});
  } else {
    write_file("-", fmt::format("running {}\n", tests_in_words(chosen)));
  }
}

void Report::add_ignored(const UnitTest& test) {
  ++ignored_;
  const std::string reason = test.ignored.value_or("");
  if (!options_.is_json) {
    return write_file("-", fmt::format("test {} ... ignored{}{}\n", printable(test.name),
                                       reason.empty() ? "" : ", ", printable(reason)));
  }
  Json json = event_of(test, "ignored");
  if (!reason.empty()) json["message"] = reason;
  write_line(json);
}

void Report::add(const UnitTest& test, const Verdict& verdict, const run::Loaded* loaded) {
  const bool has_passed = verdict.has_passed();
  if (has_passed) {
    ++passed_;
  } else {
    failed_.push_back(printable(test.name));
  }
  if (options_.is_json) {
    Json json = event_of(test, has_passed ? "ok" : "failed");
    if (!has_passed) json["message"] = verdict.cause;
    if (const std::string text = account_of(verdict, loaded, false); !text.empty())
      json["stdout"] = text;
    if (verdict.fault) json["fault"] = Json::parse(run::fault_json(*loaded, *verdict.fault));
    if (test.has_lanes) {
      json["subgroup_sizes"] = {{"passed", verdict.passing_sizes},
                                {"failed", verdict.failing_sizes}};
    }
    return write_line(json);
  }
  write_file("-", fmt::format("{}test {}{} ... {}\n",
                              has_passed && options_.shows_output ? printed_lines(verdict) : "",
                              printable(test.name), test.expected_panic ? " - should panic" : "",
                              has_passed ? "ok" : "FAILED"));
  if (has_passed) return;
  const bool has_color = stdout_is_terminal() && stderr_wants_color();
  details_ +=
      fmt::format("\n---- {} ----\n{}", failed_.back(), account_of(verdict, loaded, has_color));
}

bool Report::finish() {
  const bool is_good = failed_.empty();
  if (options_.is_json) {
    write_line({{"type", "suite"},
                {"event", is_good ? "ok" : "failed"},
                {"passed", passed_},
                {"failed", failed_.size()},
                {"ignored", ignored_},
                {"filtered_out", filtered_out_}});
    return is_good;
  }
  if (!is_good) {
    write_file("-", fmt::format("\nfailures:\n{}\nfailures:\n    {}\n", details_,
                                fmt::join(failed_, "\n    ")));
  }
  write_file("-", fmt::format(
                      "\ntest result: {}. {} passed; {} failed; {} ignored; {} filtered out\n",
                      is_good ? "ok" : "FAILED", passed_, failed_.size(), ignored_, filtered_out_));
  return is_good;
}

void list_tests(const std::vector<UnitTest>& tests, bool is_json) {
  for (const UnitTest& test : tests) {
    if (is_json) {
      write_line(event_of(test, "discovered"));
    } else {
      write_file("-", fmt::format("{}: test\n", printable(test.name)));
    }
  }
  if (!is_json) write_file("-", fmt::format("\n{}\n", tests_in_words(tests.size())));
}

}  // namespace gpuc::unit
