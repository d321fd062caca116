// Runs `gpuc lsp` as an editor would, over pipes. .ci/editor tries it under Neovim.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "frontend/base/error.h"
#include "frontend/base/files.h"
#include "frontend/base/process.h"
#include "tests/support/paths.h"

namespace gpuc {
namespace {

using Json = nlohmann::json;

std::string program() { return test::binary_dir() / "gpuc"; }

/// The position of the first `needle` in an ASCII text, and `skip` characters on.
Json place(std::string_view text, std::string_view needle, size_t skip = 0) {
  REQUIRE(text.find(needle) != std::string_view::npos);
  const std::string_view before = text.substr(0, text.find(needle) + skip);
  return {{"line", std::ranges::count(before, '\n')},
          {"character", before.size() - (before.rfind('\n') + 1)}};
}

Json range(const Json& start, const Json& end) { return {{"start", start}, {"end", end}}; }
Json at(int line, int character) { return {{"line", line}, {"character", character}}; }

/// Everything is written first, and `run` then collects what the server said.
class Session {
 public:
  explicit Session(const Json& initialize = Json::object()) { request("initialize", initialize); }

  std::string uri(std::string_view name = "main.gpu") const {
    return fmt::format("{}{}/my%20shaders/{}", scheme, dir_.path().string(), name);
  }
  void save(std::string_view name, std::string_view text) const {
    dir_.write(fmt::format("my shaders/{}", name), text);
  }

  void raw(std::string_view bytes) { input_ += bytes; }
  void frame(std::string_view body) {
    raw(fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body));
  }
  void notify(std::string_view method, const Json& params) {
    frame(Json{{"jsonrpc", "2.0"}, {"method", method}, {"params", params}}.dump());
  }
  int request(std::string_view method, const Json& params) {
    frame(Json{{"jsonrpc", "2.0"}, {"id", ++id_}, {"method", method}, {"params", params}}.dump());
    return id_;
  }
  void open(std::string_view text, std::string_view name = "main.gpu") {
    notify("textDocument/didOpen",
           {{"textDocument", {{"uri", uri(name)}, {"version", 1}, {"text", text}}}});
  }
  void change(const Json& edit, std::string_view name = "main.gpu") {
    notify("textDocument/didChange",
           {{"textDocument", {{"uri", uri(name)}, {"version", ++version_}}},
            {"contentChanges", Json::array({edit})}});
  }
  int ask(std::string_view what, const Json& where, std::string_view name = "main.gpu") {
    return request(fmt::format("textDocument/{}", what),
                   {{"textDocument", {{"uri", uri(name)}}},
                    {where.contains("start") ? "range" : "position", where}});
  }

  void run() {
    request("shutdown", nullptr);
    notify("exit", nullptr);
    const std::string cache = "XDG_CACHE_HOME=" + dir_.path().string();
    const run::ProcessResult result = run::run_process({"env", cache, program(), "lsp"}, input_);
    REQUIRE_MESSAGE(result.status == 0, result.errors);
    for (size_t start = 0; start < result.output.size();) {
      const size_t length = std::stoul(result.output.substr(start + 16, 10));
      start = result.output.find("\r\n\r\n", start) + 4;
      messages.push_back(Json::parse(result.output.substr(start, length)));
      start += length;
    }
  }
  Json reply(int id) {
    for (Json& message : messages) {
      if (message["id"] == id)
        return message.contains("error") ? message["error"] : message["result"];
    }
    throw Failure("a request got no reply");
  }
  /// Each list that was published for the file, in order.
  std::vector<Json> diagnostics(std::string_view name = "main.gpu") {
    std::vector<Json> lists;
    for (Json& message : messages) {
      if (message["params"]["uri"] == uri(name)) lists.push_back(message["params"]["diagnostics"]);
    }
    return lists;
  }

  std::string scheme = "file://";
  std::vector<Json> messages;

 private:
  test::ScratchDir dir_;
  std::string input_;
  int id_ = 0;
  int version_ = 1;
};

bool says(const Json& reply, std::string_view text) {
  return reply.dump().find(text) != std::string::npos;
}

bool offers(const Json& completions, std::string_view label) {
  return std::any_of(completions.begin(), completions.end(),
                     [&](const Json& each) { return each["label"] == label; });
}

constexpr std::string_view kShader = R"(/// Rows of a tile.
const ROWS: u32 = 2 * 4;

struct Tile {
    /// Where it starts.
    corner: Vec2,
}

impl Tile {
    fn reach(&self) -> f32 { self.corner.length() }
}

#[spirv(compute(threads(8)))]
pub fn main(
    #[spirv(local_invocation_index)] lane: u32,
    #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32],
) {
    let tile = Tile { corner: vec2(3.0, 4.0) };
    let mine = lane * 2;
    #[spirv(unroll)]
    'rows: for row in 0..ROWS {
        if row == mine {
            data[0] = subgroup_i_add(tile.reach() as u32);
            break;
        }
    }
}
)";

TEST_CASE("diagnostics follow the edits, at UTF-16 positions") {
  Session session;
  session.open("fn f() -> u32 {\r\n    /* é😀 */ missing\r\n}\r\n");
  session.change({{"range", range(at(1, 14), at(1, 21))}, {"text", "7"}});
  session.change({{"text", "fn f() { let x = ; }"}});
  session.notify("textDocument/didClose", {{"textDocument", {{"uri", session.uri()}}}});
  session.run();
  const std::vector<Json> lists = session.diagnostics();
  REQUIRE(lists.size() == 4);
  REQUIRE(lists[0].size() == 1);
  CHECK(lists[0][0]["range"] == range(at(1, 14), at(1, 21)));
  CHECK(lists[1].empty());
  CHECK(lists[2].at(0)["code"] == "syntax_error");
  CHECK(lists[3].empty());
}

TEST_CASE("the quick fix for an early exit mends the error") {
  Session first;
  first.open(kShader);
  const Json line = place(kShader, "data[0]");
  const int actions = first.ask("codeAction", range(line, line));
  first.run();
  const Json error = first.diagnostics().at(0).at(0);
  CHECK(error["code"] == "subgroup_op_in_early_exit");
  CHECK(error["relatedInformation"].size() >= 2);
  const Json edit = first.reply(actions).at(0)["edit"]["changes"][first.uri()].at(0);

  Session second;
  second.open(kShader);
  second.change({{"range", edit["range"]}, {"text", edit["newText"]}});
  second.run();
  CHECK(second.diagnostics().at(1).empty());
}

TEST_CASE("hover gives types, comments and whether a value varies") {
  const std::pair<std::string_view, std::string_view> kExpected[] = {
      {"mine =", "let mine: u32"},
      {"mine {", "Varies"},
      {"lane * 2", "Varies"},
      {"tile =", "**Uniform**"},
      {"tile.reach", "**Uniform**"},
      {"subgroup_i_add", "**Uniform in a subgroup**"},
      {"length()", "fn length(self: Vec2) -> f32"},
      {"Tile { corner", "corner: Vec2,"},
      {"ROWS {", "const ROWS: u32 = 8"},
      {"ROWS:", "Rows of a tile."},
      {"corner.length", "Where it starts."},
      {"reach() as", "fn reach(&self) -> f32"},
      {"subgroup_i_add", "fn subgroup_i_add"},
      {"vec2(", "`Vec2::new`."},
      {"4.0", "f32"},
  };
  Session session;
  session.open(kShader);
  std::vector<int> ids;
  for (const auto& [needle, text] : kExpected)
    ids.push_back(session.ask("hover", place(kShader, needle)));
  const int nothing = session.ask("hover", at(2, 0));
  session.run();
  for (size_t i = 0; i < ids.size(); ++i) {
    CHECK_MESSAGE(says(session.reply(ids[i]), kExpected[i].second), session.reply(ids[i]).dump());
  }
  CHECK(session.reply(nothing).is_null());
}

TEST_CASE("hover follows a value through calls and assignments, and claims no more than it knows") {
  constexpr std::string_view kText = R"(fn twice(n: u32) -> u32 { n + n }
fn uncalled(spare: u32) -> u32 { spare }
#[spirv(compute(threads(8)))]
pub fn main(
    #[spirv(global_invocation_id)] id: UVec3,
    #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32],
) {
    let (x, y) = (id.x, id.y);
    let copy = x;
    let mut later = y;
    data[0] = later * 3;
    if twice(copy) > 4 { later = 1; }
    data[1] = later * 5;
})";
  const std::pair<std::string_view, std::string_view> kExpected[] = {
      {"x, y", "Varies"},       {"y) =", "Uniform"},      {"copy =", "Varies"},
      {"later * 3", "Uniform"}, {"later * 5", "Varies"},  {"later = y", "Varies"},
      {"n + n", "Varies"},      {"twice(copy", "Varies"},
  };
  Session session;
  session.open(kText);
  std::vector<int> ids;
  for (const auto& [needle, text] : kExpected)
    ids.push_back(session.ask("hover", place(kText, needle)));
  const int uncalled = session.ask("hover", place(kText, "spare }"));
  const int reference = session.ask("hover", place(kText, "data[0]"));
  session.change({{"text", std::string(kText) + " fn broken("}});
  const int broken = session.ask("hover", place(kText, "copy ="));
  session.run();
  for (size_t i = 0; i < ids.size(); ++i) {
    CHECK_MESSAGE(says(session.reply(ids[i]), kExpected[i].second), kExpected[i].first);
  }
  for (const int id : {uncalled, reference, broken}) {
    CHECK(says(session.reply(id), "u32"));
    CHECK_FALSE(says(session.reply(id), "**"));
  }
}

TEST_CASE("definitions, symbols and merge hints") {
  Session session;
  session.open(kShader);
  const int local = session.ask("definition", place(kShader, "mine {", 4));
  const int method = session.ask("definition", place(kShader, "reach() as"));
  const int library = session.ask("definition", place(kShader, "vec2("));
  const int symbols = session.ask("documentSymbol", at(0, 0));
  const int hints = session.ask("inlayHint", range(at(0, 0), at(99, 0)));
  const Json inside = place(kShader, "data[0]");
  session.change({{"range", range(inside, inside)}, {"text", "let half = ; "}});
  const int hints_with_error = session.ask("inlayHint", range(at(0, 0), at(99, 0)));
  session.run();
  CHECK(session.reply(hints_with_error).at(0)["position"] == at(25, 5));
  CHECK(session.reply(local)["range"]["start"] == place(kShader, "mine ="));
  CHECK(session.reply(method)["range"]["start"] == place(kShader, "reach(&"));
  const std::string file = read_file(session.reply(library)["uri"].get<std::string>().substr(7));
  CHECK(session.reply(library)["range"]["start"] == place(file, "pub fn vec2(", 7));
  REQUIRE(session.reply(symbols).size() == 4);
  CHECK(session.reply(symbols)[2]["children"][0]["name"] == "reach");
  REQUIRE(session.reply(hints).size() == 1);
  CHECK(session.reply(hints)[0]["position"] == at(25, 5));
  CHECK(says(session.reply(hints), "LoopMerge 'rows (unroll: Unroll)"));
}

TEST_CASE("hover, definitions and completion go through bounds and impls") {
  constexpr std::string_view kText = R"(trait Shape {
    /// How much it covers.
    fn area(&self) -> f32;
}
struct Square(f32);
impl Shape for Square {
    fn area(&self) -> f32 { self.0 }
}
fn twice<S: Shape>(shape: S) -> f32 { 2.0 * shape.area() }
fn unit() -> f32 { Square(1.0).area() }
)";
  Session session;
  session.open(kText);
  const Json bounded = place(kText, "shape.area", 6);
  const int hover = session.ask("hover", bounded);
  const int declared = session.ask("definition", bounded);
  const int implemented = session.ask("definition", place(kText, ").area", 2));
  const int members = session.ask("completion", bounded);
  session.run();
  CHECK(says(session.reply(hover), "How much it covers."));
  CHECK(session.reply(declared)["range"]["start"] == place(kText, "area(&self) -> f32;"));
  CHECK(session.reply(implemented)["range"]["start"] == place(kText, "area(&self) -> f32 {"));
  CHECK(offers(session.reply(members), "area"));
}

TEST_CASE("hover, definitions and completion know variants and their fields") {
  constexpr std::string_view kText = R"(enum Hit {
    /// It struck something.
    At { depth: f32 },
    Near(u32, bool),
}
fn depth_of(hit: Hit, other: Option<u32>) -> f32 {
    match hit { Hit::At { depth: far } => far, Hit::Near(..) => other.unwrap() as f32 }
}
)";
  Session session;
  session.open(kText);
  const int named = session.ask("hover", place(kText, "At { depth: far"));
  const int tuple = session.ask("hover", place(kText, "Near(..)"));
  const int field = session.ask("definition", place(kText, "depth: far"));
  const int variants = session.ask("completion", place(kText, "Near(..)"));
  const int methods = session.ask("completion", place(kText, "unwrap"));
  session.run();
  CHECK(says(session.reply(named), "Hit::At { depth: f32 }"));
  CHECK(says(session.reply(named), "It struck something."));
  CHECK(says(session.reply(tuple), "Hit::Near(u32, bool)"));
  CHECK(session.reply(field)["range"]["start"] == place(kText, "depth: f32"));
  CHECK(offers(session.reply(variants), "At"));
  CHECK(offers(session.reply(methods), "map"));
  CHECK_FALSE(offers(session.reply(methods), "tag"));
}

TEST_CASE("completion works on a line that is half written") {
  struct Case {
    std::string_view typed;
    std::string_view offered;
    std::string_view not_offered;
  };
  constexpr Case kCases[] = {
      {"let a = tile.", "reach", "length"},
      {"let a = tile.corner.nor", "normalize", "cross"},
      {"if tile.corner.", "x", "z"},
      {"vec2(1.0, lane.", "count_ones", "sqrt"},
      {"data.", "len", "reach"},
      {"let a = Vec3::", "ZERO", "reach"},
      {"let a = f32::consts::", "PI", "ZERO"},
      {"let a = mi", "mine", "row"},
      {"subgroup_", "subgroup_ballot", "reach"},
      {"let a = Tile { co", "corner", "mine"},
      {"let a = Vec3 { x: 1.0, ", "z", "x"},
      {"let a: Ti", "Tile", "reach"},
      {"let a = Point::", "ZERO", "reach"},
      {"let a = shapes::", "area", "secret"},
      {"let a = si", "size", "area"},
      {"match Side::Left { Side::", "Right", "mine"},
      {"use glam::", "Vec3", "mine"},
      {"let a = (1, lane).", "1", "2"},
      {"let a = tile.corner.abs().", "x", "z"},
      {"for i in 0..RO", "ROWS", "reach"},
      {"data[mi", "mine", "reach"},
      {"#[spirv(dont", "dont_unroll", "mine"},
  };
  Session session;
  std::vector<int> ids;
  for (const Case& each : kCases) {
    std::string text = std::string(kShader) + R"(type Point = Vec2;
enum Side { Left, Right }
mod shapes { pub fn area() {} fn secret() {} }
use shapes::area as size;
)";
    text.insert(text.find("    #[spirv(unroll)]"), fmt::format("\t{}\n", each.typed));
    session.open(text);
    ids.push_back(session.ask("completion", place(text, "\t", 1 + each.typed.size())));
  }
  session.run();
  for (size_t i = 0; i < ids.size(); ++i) {
    INFO(kCases[i].typed);
    CHECK(offers(session.reply(ids[i]), kCases[i].offered));
    CHECK_FALSE(offers(session.reply(ids[i]), kCases[i].not_offered));
  }
}

TEST_CASE("nothing is offered in a comment or a number, or after a lone colon") {
  constexpr std::string_view kText = "fn f(n: u32) { /* n. */ let a: f32 = 1.; } // n.";
  Session session;
  session.open(kText);
  std::vector<int> ids;
  for (const char* typed : {"/* n.", "let a:", "= 1.", "// n."}) {
    ids.push_back(session.ask("completion", place(kText, typed, std::string_view(typed).size())));
  }
  session.run();
  for (const int id : ids) CHECK(session.reply(id) == Json::array());
}

TEST_CASE("a module is compiled within its shader, from the editor's text") {
  constexpr std::string_view kMain =
      "mod noise;\nconst SEED: u32 = 1;\nfn f() -> u32 { noise::hash() }";
  constexpr std::string_view kModule = "pub fn hash() -> u32 { super::SEED }";
  Session session;
  session.save("main.gpu", kMain);
  session.save("noise.gpu", "stale text");
  session.open(kModule, "noise.gpu");
  const int seed = session.ask("definition", place(kModule, "SEED"), "noise.gpu");
  session.change({{"text", "pub fn renamed() {}"}}, "noise.gpu");
  session.change({{"text", kModule}}, "noise.gpu");
  session.run();
  CHECK(session.diagnostics("noise.gpu").at(0).empty());
  CHECK(session.reply(seed)["uri"] == session.uri());
  REQUIRE(session.diagnostics().size() == 2);
  CHECK(says(session.diagnostics()[0], "hash"));
  CHECK(session.diagnostics()[1].empty());
}

TEST_CASE("definitions and completion cross files") {
  constexpr std::string_view kMain =
      "#[path = \"lib/größe.gpu\"] mod sizes;\nconst SEED: u32 = 1;\nfn f() -> u32 { sizes::ROWS }";
  constexpr std::string_view kModule = "//! é\r\n/* 😀 */ pub const ROWS: u32 =\r\nsuper::SEED;";
  constexpr std::string_view kName = "lib/gr%C3%B6%C3%9Fe.gpu";
  Session session;
  session.save("lib/größe.gpu", "\xEF\xBB\xBF" + std::string(kModule));
  session.open(kMain);
  const int item = session.ask("definition", place(kMain, "ROWS"));
  const int module = session.ask("definition", place(kMain, "sizes::"));
  session.open(kModule, kName);
  const int parent = session.ask("completion", at(2, 7), kName);
  const int alone = session.ask("completion", at(2, 0), kName);
  const int symbols = session.ask("documentSymbol", at(0, 0), kName);
  session.run();
  CHECK(session.reply(item) ==
        Json{{"uri", session.uri(kName)}, {"range", range(at(1, 19), at(1, 23))}});
  CHECK(session.reply(module)["uri"] == session.uri(kName));
  CHECK(session.diagnostics(kName).at(0).empty());
  CHECK(offers(session.reply(parent), "SEED"));
  CHECK(offers(session.reply(alone), "ROWS"));
  CHECK_FALSE(offers(session.reply(alone), "SEED"));
  CHECK(session.reply(symbols).size() == 1);
}

TEST_CASE("the target is an option") {
  Session session(Json{{"initializationOptions", {{"targetEnv", "vulkan1.1"}}}});
  session.open("#[spirv(compute(threads(1)))] fn main() { #[spirv(unroll(2))] for _ in 0..4 {} }");
  session.run();
  CHECK(says(session.diagnostics().at(0), "unroll_count_dropped"));
}

TEST_CASE("each spelling of a file's URI finds its modules") {
  for (const char* scheme : {"file:", "FILE://", "file://localhost"}) {
    Session session;
    session.scheme = scheme;
    session.save("part.gpu", "pub const N: u32 = 1;");
    session.open("mod part;\nconst M: bool = part::N;\n#[spirv(fragment)] fn main() {}");
    session.run();
    REQUIRE(session.diagnostics().at(0).size() == 1);
    CHECK(session.diagnostics().at(0)[0]["code"] == "type_mismatch");
  }
}

TEST_CASE("half of a character is kept as one unit of the text") {
  // The last edit replaces the second half of the face, and the others insert their text.
  const std::pair<const char*, bool> halves[] = {{"\\ud83d", false},
                                                 {"\\uDE00", false},
                                                 {"\xED\xA0\xBD", false},
                                                 {"\xE9", false},
                                                 {"\\ude01", true}};
  for (const auto& [half, replaces] : halves) {
    Session session;
    session.open("/*😀 */const A: u32 = true;\n#[spirv(fragment)] fn main() {}");
    session.frame(fmt::format(
        R"({{"method":"textDocument/didChange","params":{{"textDocument":{{"uri":"{}","version":2}},)"
        R"("contentChanges":[{{"text":"{}","range":{}}}]}}}})",
        session.uri(), half,
        (replaces ? range(at(0, 3), at(0, 4)) : range(at(0, 5), at(0, 5))).dump()));
    session.run();
    REQUIRE(session.diagnostics().size() == 2);
    CHECK(session.diagnostics()[1][0]["range"]["start"] == at(0, replaces ? 22 : 23));
  }
}

TEST_CASE("an editor gets only what it says that it understands") {
  const std::string text = std::string(kShader) + "fn f() { let unused = 1; }\nfn f() {}";
  const auto capabilities = Json::parse(R"({"textDocument": {
    "hover": {"contentFormat": ["markdown", "plaintext"]},
    "completion": {"completionItem": {"documentationFormat": ["markdown"]},
                   "completionItemKind": {"valueSet": [19, 20, 21, 22]}},
    "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
    "publishDiagnostics": {"relatedInformation": true, "tagSupport": {"valueSet": [1]}},
    "codeAction": {"codeActionLiteralSupport": {}}}})");
  for (const bool is_rich : {true, false}) {
    Session session(Json{{"capabilities", is_rich ? capabilities : Json::object()}});
    session.open(text);
    const int hover = session.ask("hover", place(text, "ROWS"));
    const int symbols = session.ask("documentSymbol", at(0, 0));
    const int names = session.ask("completion", place(text, "Tile { corner: vec2"));
    const int fixes =
        session.ask("codeAction", range(place(text, "unused"), place(text, "unused")));
    session.run();
    CHECK(session.reply(hover)["contents"]["kind"] == (is_rich ? "markdown" : "plaintext"));
    CHECK(says(session.reply(hover), "```") == is_rich);
    CHECK(says(session.reply(hover), "Rows of a tile."));
    CHECK(says(session.reply(symbols), "selectionRange") == is_rich);
    CHECK(says(session.reply(symbols), R"("containerName":"Tile")") != is_rich);
    CHECK_FALSE(says(session.reply(symbols), R"("kind":23)"));
    CHECK(says(session.reply(names), R"("kind":22)") == is_rich);
    CHECK(says(session.reply(names), "markdown") == is_rich);
    CHECK(says(session.diagnostics().at(0), "relatedInformation") == is_rich);
    CHECK(says(session.diagnostics().at(0), R"("tags")") == is_rich);
    CHECK(session.reply(fixes).empty() != is_rich);
  }
}

TEST_CASE("a fix is a command for an editor that takes no other form") {
  Session session(Json{{"capabilities", {{"workspace", {{"applyEdit", true}}}}}});
  session.open("#[spirv(fragment)] fn main() { let unused = 1; }");
  const int fixes = session.ask("codeAction", range(at(0, 0), at(0, 0)));
  const Json edit = {{"changes", Json::object()}};
  session.request("workspace/executeCommand",
                  {{"command", "gpuc.applyFix"}, {"arguments", Json::array({edit})}});
  session.run();
  CHECK(session.reply(fixes).at(0)["command"] == "gpuc.applyFix");
  CHECK(says(session.reply(fixes).at(0)["arguments"].at(0)["changes"], "_unused"));
  CHECK(std::ranges::any_of(session.messages, [&](Json& message) {
    return message["method"] == "workspace/applyEdit" && message["params"]["edit"] == edit;
  }));
}

TEST_CASE("the codes to allow are an option") {
  Session session(Json{{"initializationOptions", {{"allow", {"unspecified_host_layout"}}}}});
  session.open("#[spirv(fragment)] fn main(#[spirv(push_constant)] n: usize) { let idle = n; }");
  session.run();
  CHECK(says(session.diagnostics().at(0), "unused_variable"));
  CHECK_FALSE(says(session.diagnostics().at(0), "unspecified_host_layout"));
}

TEST_CASE("a bad message is answered, and those after it are served") {
  Session session;
  session.frame("{not json");
  session.frame("[1, 2]");
  session.frame(std::string(50'000, '[') + std::string(50'000, ']'));
  session.raw("Content-Length: many\r\n\r\nnoise");
  session.notify("textDocument/didOpen", 5);
  const int unknown = session.request("textDocument/rename", nullptr);
  const int unopened = session.ask("hover", at(0, 0), "other.gpu");
  session.open(kShader);
  const int malformed = session.ask("hover", {{"line", "one"}});
  const int far_away = session.ask("hover", at(1'000'000, -1));
  const int good = session.ask("hover", place(kShader, "mine"));
  session.run();
  CHECK(session.messages.at(1)["error"]["code"] == -32700);
  CHECK(session.messages.at(2)["error"]["code"] == -32600);
  CHECK(session.reply(unknown)["code"] == -32601);
  CHECK(session.reply(unopened).is_null());
  CHECK(session.reply(malformed)["code"] == -32602);
  CHECK(session.reply(far_away).is_null());
  CHECK(says(session.reply(good), "u32"));
  CHECK(run::run_process({program(), "lsp"}, "Content-Length: 99\r\n\r\n{").status == 1);
}

TEST_CASE("every prefix of a shader gets its answers") {
  Session session;
  session.open("");
  for (size_t size = 0; size < kShader.size(); size += 17) {
    session.change({{"text", kShader.substr(0, size)}});
    for (const char* what : {"hover", "definition", "documentSymbol"}) session.ask(what, at(99, 0));
    if (size % 5 == 0) session.ask("completion", at(99, 0));
  }
  session.run();
  for (Json& message : session.messages) {
    CHECK_MESSAGE(!message.contains("error"), message.dump());
    CHECK_MESSAGE(message["method"] != "window/logMessage", message.dump());
  }
}

TEST_CASE("a crate's file is compiled with its crate, and leads into the dependencies") {
  Session session(Json{{"initializationOptions", {{"features", {"lit"}}}}});
  session.save("app/Cargo.toml",
               "[package]\nname = 'app'\nedition = '2021'\n[features]\nlit = []\n"
               "[dependencies]\nlights.path = '../lights'\n");
  session.save("app/src/lib.rs", "#[cfg(feature = \"lit\")] mod shade;");
  session.save("lights/Cargo.toml", "package.name = 'lights'");
  session.save("lights/src/lib.rs", "/// In lumens.\npub fn power() -> f32 { 2.0 }");
  const std::string name = "app/src/shade.rs";
  const std::string text = "fn shade() -> f32 { lights::power() }\nfn name() -> String { todo() }";
  session.open(text, name);
  const int hover = session.ask("hover", place(text, "power"), name);
  const int definition = session.ask("definition", place(text, "power"), name);
  const int completion = session.ask("completion", place(text, "power"), name);
  session.run();
  CHECK(says(session.reply(hover), "In lumens."));
  CHECK(says(session.reply(definition), "lights/src/lib.rs"));
  CHECK(offers(session.reply(completion), "power"));
  const Json errors = session.diagnostics(name).back();
  REQUIRE(errors.size() == 1);
  CHECK(errors[0]["code"] == "unknown_name");
}

}  // namespace
}  // namespace gpuc
