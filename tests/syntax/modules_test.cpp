#include <doctest/doctest.h>

#include "frontend/base/limits.h"
#include "tests/syntax/parsed.h"

using namespace gpuc;
using namespace gpuc::test;

TEST_CASE("modules are found by Rust's rules") {
  const Parsed parsed("mod a; mod b; mod c { mod d; } #[path = \"x/y.gpu\"] mod e;",
                      {{"s/a.gpu", "mod a1; #[path = \"z.gpu\"] mod a2;"},
                       {"s/a/a1.rs", ""},
                       {"s/z.gpu", ""},
                       {"s/b/mod.gpu", "mod b1;"},
                       {"s/b/b1.gpu", ""},
                       {"s/c/d.gpu", "fn deep() {}"},
                       {"s/x/y.gpu", "mod e1;"},
                       {"s/x/e1.gpu", ""}},
                      "s/main.gpu");
  CHECK(parsed.errors() == "");
  CHECK(parsed.sources.files().size() == 9);
  CHECK(parsed.dump().find("      fn `deep`") != std::string::npos);
}

TEST_CASE("a module has the attributes of its line and of its file") {
  const Parsed parsed("#[one] mod a;", {{"a.gpu", "//! About\n#![two]"}});
  CHECK(parsed.item(0).attrs.size == 2);
  CHECK(parsed.sources.text(parsed.item(0).doc) == "//! About");
  const Span contents = std::get<ast::Module>(parsed.item(0).kind).contents;
  CHECK(parsed.sources.file_of(contents).path() == "a.gpu");
}

TEST_CASE("a module that cannot be loaded is one error, and an error item") {
  const Parsed missing("mod a;");
  CHECK(missing.errors() == "1 module_not_found");
  CHECK(std::holds_alternative<ast::Error>(missing.item(0).kind));
  CHECK(Parsed("fn f() { mod a; }", {{"a.gpu", ""}}).errors() == "1 module_not_found");
  const Parsed twice("mod a;", {{"a.gpu", ""}, {"a/mod.gpu", ""}});
  CHECK(twice.diagnostics.at(0).code == Code::ambiguous_module);
  CHECK(Parsed("mod a;", {{"a.gpu", "\n#[path = \"./main.gpu\"] mod b;"}, {"./main.gpu", ""}})
            .errors() == "2 module_cycle");
}

TEST_CASE("modules that double at each step meet a limit") {
  std::map<std::string, std::string> files = {{"40", ""}};
  for (int i = 0; i < 40; ++i) {
    const std::string path = "#[path = \"" + std::to_string(i + 1) + "\"]";
    files[std::to_string(i)] = path + "mod a;" + path + "mod b;";
  }
  CHECK(Parsed(files["0"], files).errors() == "1 limit_exceeded");
  CHECK(Parsed(std::string(limits::kSourceBytes + 1, ' ')).errors() == "0 limit_exceeded");
}
