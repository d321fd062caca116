#include "driver/lsp/server.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "driver/compile/source_flags.h"
#include "driver/lsp/client.h"
#include "driver/lsp/completion.h"
#include "driver/lsp/queries.h"
#include "driver/lsp/transport.h"
#include "frontend/base/deep_stack.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"

namespace gpuc::lsp {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Position, line, character)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Range, start, end)

namespace {

using Json = nlohmann::json;

enum class ErrorCode : int {
  Parse = -32700,
  InvalidRequest = -32600,
  MethodNotFound = -32601,
  InvalidParams = -32602,
  Internal = -32603,
  NotInitialized = -32002,
};

/// For one file. An editor is no help with more, and slow to draw them.
constexpr size_t kMostDiagnostics = 500;

/// A fix as a command has this name, and the edit as its one argument.
constexpr std::string_view kApplyFix = "gpuc.applyFix";

std::string path_in(const Json& params) {
  return path_of_uri(params.at("textDocument").at("uri").get<std::string>());
}

int64_t version_in(const Json& params) {
  const Json& document = params.at("textDocument");
  const auto version = document.find("version");
  return version != document.end() && version->is_number_integer() ? version->get<int64_t>() : 0;
}

/// Where the standard library is written for the editor to open. Empty if there is no such place.
std::string library_folder(std::string_view version) {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache != nullptr && cache[0] == '/')
    return normal_path(fmt::format("{}/gpuc/{}/", cache, version));
  return home != nullptr ? normal_path(fmt::format("{}/.cache/gpuc/{}/", home, version)) : "";
}

Json symbols(const Shader& shader, const SourceFile& file, const std::vector<Declaration>& all,
             const Client& client) {
  Json list = Json::array();
  for (const Declaration& each : all) {
    Json children = symbols(shader, file, each.children, client);
    if (&shader.file_of(each.span) != &file) {
      list.insert(list.end(), children.begin(), children.end());
      continue;
    }
    list.push_back({{"name", each.kind == Kind::Impl ? each.signature : each.name},
                    {"detail", each.signature},
                    {"kind", client.symbol_kind(each.kind)},
                    {"range", shader.range(each.span)},
                    {"selectionRange", shader.range(each.name_span)},
                    {"children", std::move(children)}});
  }
  return list;
}

/// Appends a tree of symbols in the older form, in which each names its container.
void flatten(const Json& tree, const Json& uri, const Json& container, Json& list) {
  for (const Json& each : tree) {
    list.push_back({{"name", each["name"]},
                    {"kind", each["kind"]},
                    {"location", {{"uri", uri}, {"range", each["range"]}}}});
    if (!container.is_null()) list.back()["containerName"] = container;
    flatten(each["children"], uri, each["name"], list);
  }
}

class Server {
 public:
  Server(std::FILE* output, std::string_view version)
      : output_(output), version_(version), library_folder_(library_folder(version)) {}

  /// False once the editor has said `exit`.
  bool receive(const std::string& text);
  bool has_shut_down() const { return has_shut_down_; }

 private:
  /// An open document in its shader.
  struct Target {
    const Shader& shader;
    const SourceFile& file;
    uint32_t offset(const Json& position) const { return shader.offset(file, position); }
  };

  void send(Json message);
  void fail(const Json& id, ErrorCode code, std::string_view message);
  void log(std::string_view message);
  void answer(const Json& id, const std::string& method, const Json& params);
  void notice(const std::string& method, const Json& params);

  Json initialize(const Json& params);
  void change(const Json& params);
  void publish_diagnostics();
  Json diagnostic(const Shader& shader, const Diagnostic& source);
  std::string uri_of(const SourceFile& file) const;
  Json location(const Shader& shader, Span span);

  Json hover(const Target& target, const Json& params);
  Json definition(const Target& target, const Json& params);
  Json completion(const Target& target, const Json& params);
  Json document_symbols(const Target& target, const Json& params);
  Json inlay_hints(const Target& target, const Json& params);
  Json code_actions(const Target& target, const Json& params);

  std::FILE* output_;
  std::string_view version_;
  std::string library_folder_;
  Client client_;
  int requests_sent_ = 0;
  Workspace workspace_;
  std::optional<Completer> completer_;
  /// What the editor was last told, by URI.
  std::map<std::string, Json> published_;
  bool is_initialized_ = false;
  bool has_shut_down_ = false;
};

void Server::send(Json message) {
  message["jsonrpc"] = "2.0";
  write_message(output_, message.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void Server::fail(const Json& id, ErrorCode code, std::string_view message) {
  send({{"id", id}, {"error", {{"code", code}, {"message", message}}}});
}

void Server::log(std::string_view message) {
  send({{"method", "window/logMessage"}, {"params", {{"type", 1}, {"message", message}}}});
}

bool Server::receive(const std::string& text) {
  Json message = Json::parse(with_whole_characters(text), nullptr, false);
  if (!message.is_object()) {
    fail(nullptr, message.is_discarded() ? ErrorCode::Parse : ErrorCode::InvalidRequest,
         "a message must be a JSON object");
    return true;
  }
  if (message.contains("result") || message.contains("error")) return true;  // no reply matters
  const bool is_request = message.contains("id");
  const Json id = message["id"].is_primitive() ? message["id"] : Json();
  if (!message["method"].is_string()) {
    fail(id, ErrorCode::InvalidRequest, "a message must name a method");
    return true;
  }
  const std::string method = message["method"];
  if (method == "exit") return false;
  const auto refuse = [&](ErrorCode code, const std::exception& error) {
    const std::string reason = fmt::format("{}: {}", method, error.what());
    is_request ? fail(id, code, reason) : log(reason);
  };
  try {
    is_request ? answer(id, method, message["params"]) : notice(method, message["params"]);
  } catch (const Json::exception& error) {
    refuse(ErrorCode::InvalidParams, error);
  } catch (const std::exception& error) {
    refuse(ErrorCode::Internal, error);
  }
  return true;
}

void Server::answer(const Json& id, const std::string& method, const Json& params) {
  using Query = Json (Server::*)(const Target&, const Json&);
  constexpr std::pair<std::string_view, Query> kQueries[] = {
      {"textDocument/hover", &Server::hover},
      {"textDocument/definition", &Server::definition},
      {"textDocument/completion", &Server::completion},
      {"textDocument/documentSymbol", &Server::document_symbols},
      {"textDocument/inlayHint", &Server::inlay_hints},
      {"textDocument/codeAction", &Server::code_actions},
  };
  const auto* query =
      std::ranges::find(kQueries, method, &std::pair<std::string_view, Query>::first);
  Json result;
  if (method == "initialize") {
    result = initialize(params);
  } else if (!is_initialized_) {
    return fail(id, ErrorCode::NotInitialized, "`initialize` must come first");
  } else if (has_shut_down_) {
    return fail(id, ErrorCode::InvalidRequest, "the server has shut down");
  } else if (method == "shutdown") {
    has_shut_down_ = true;
  } else if (method == "workspace/executeCommand" && params.at("command") == kApplyFix) {
    send({{"id", ++requests_sent_},
          {"method", "workspace/applyEdit"},
          {"params", {{"edit", params.at("arguments").at(0)}}}});
  } else if (query == std::end(kQueries)) {
    return fail(id, ErrorCode::MethodNotFound, fmt::format("no method `{}`", method));
  } else if (const Shader* shader = workspace_.shader_of(path_in(params))) {
    const SourceFile* file = shader->file(path_in(params));
    if (file != nullptr) result = (this->*query->second)({*shader, *file}, params);
  }
  send({{"id", id}, {"result", std::move(result)}});
}

void Server::notice(const std::string& method, const Json& params) {
  if (!is_initialized_ || has_shut_down_) return;
  if (method == "textDocument/didOpen") {
    const Json& document = params.at("textDocument");
    const std::string path = path_in(params);
    // The library is written in more of the language than a shader may use.
    if (!library_folder_.empty() && path.starts_with(library_folder_)) return;
    workspace_.open(path, {document.at("uri"), document.at("text"), version_in(params)});
    published_.erase(document.at("uri").get<std::string>());
  } else if (method == "textDocument/didChange") {
    change(params);
  } else if (method == "textDocument/didClose") {
    workspace_.close(path_in(params));
  } else if (method == "textDocument/didSave" || method == "workspace/didChangeWatchedFiles") {
    workspace_.forget_disk();
  } else {
    return;
  }
  publish_diagnostics();
}

Json Server::initialize(const Json& params) {
  const Json::json_pointer option("/initializationOptions/targetEnv");
  if (params.contains(option)) {
    const auto* name = std::ranges::find(kTargetEnvNames, params.at(option).get<std::string>());
    if (name == kTargetEnvNames.end()) throw Failure("`targetEnv` must be vulkan1.1 to vulkan1.4");
    workspace_.set_target(static_cast<TargetEnv>(name - kTargetEnvNames.begin()));
  }
  if (const Json::json_pointer allow("/initializationOptions/allow"); params.contains(allow)) {
    for (const Json& names : params.at(allow)) {
      for (const Code code : lints_to_allow(names.get<std::string>())) workspace_.allow(code);
    }
  }
  const Json given = params.is_object() ? params.value("initializationOptions", Json()) : Json();
  if (given.is_object()) {
    const auto list = [&](const char* key) { return given.value(key, std::vector<std::string>()); };
    workspace_.variant() = {.features = list("features"),
                            .no_default_features = given.value("noDefaultFeatures", false),
                            .externs = list("extern"),
                            .cfgs = list("cfg"),
                            .defines = list("define"),
                            .shares_defines = true};
  }
  client_ = read_client(params);
  is_initialized_ = true;
  constexpr int kIncremental = 2;
  Json result = {
      {"serverInfo", {{"name", "gpuc"}, {"version", version_}}},
      {"capabilities",
       {{"positionEncoding", "utf-16"},
        {"textDocumentSync", {{"openClose", true}, {"change", kIncremental}, {"save", true}}},
        {"hoverProvider", true},
        {"definitionProvider", true},
        {"completionProvider", {{"triggerCharacters", Json::array({".", ":"})}}},
        {"documentSymbolProvider", true},
        {"inlayHintProvider", true},
        {"codeActionProvider", {{"codeActionKinds", Json::array({"quickfix"})}}}}}};
  if (!client_.code_action_literals) {
    result["capabilities"]["codeActionProvider"] = client_.applies_edits;
    result["capabilities"]["executeCommandProvider"]["commands"].push_back(kApplyFix);
  }
  return result;
}

void Server::change(const Json& params) {
  Workspace::Document* document = workspace_.edit(path_in(params));
  if (document == nullptr) return;
  for (const Json& edit : params.at("contentChanges")) {
    const std::string text = edit.at("text");
    if (!edit.contains("range") || edit.at("range").is_null()) {
      document->text = text;
    } else {
      apply_edit(document->text, edit.at("range"), text);
    }
  }
  document->version = version_in(params);
}

// An editor takes each list as all there is for a file, so a module that two shaders share gets
// the diagnostics of both, and a file that has none left gets an empty list.
void Server::publish_diagnostics() {
  std::map<std::string, Json> news;
  for (const auto& [uri, old] : published_) news[uri] = {{"diagnostics", Json::array()}};
  for (const auto& [path, document] : workspace_.documents()) {
    news[document.uri] = {{"diagnostics", Json::array()}};
    if (client_.diagnostic_versions) news[document.uri]["version"] = document.version;
  }
  std::set<const Shader*> seen;
  for (const auto& [path, document] : workspace_.documents()) {
    const Shader* shader = nullptr;
    try {
      shader = workspace_.shader_of(path);
    } catch (const std::exception& error) {
      log(fmt::format("{}: {}", path, error.what()));
    }
    if (shader == nullptr || !seen.insert(shader).second) continue;
    for (const Diagnostic& each : (*shader)->diagnostics) {
      Json& list = news[uri_of(shader->file_of(each.primary.span))]["diagnostics"];
      if (list.size() == kMostDiagnostics) continue;
      Json item = diagnostic(*shader, each);
      if (std::find(list.begin(), list.end(), item) == list.end()) list.push_back(std::move(item));
    }
  }
  // Empty lists go first, as one may be for another spelling of a URI that has a list now.
  for (const bool empty : {true, false}) {
    for (auto& [uri, params] : news) {
      params["uri"] = uri;
      if (params["diagnostics"].empty() != empty || published_[uri] == params) continue;
      send({{"method", "textDocument/publishDiagnostics"}, {"params", params}});
      published_[uri] = params;
    }
  }
}

Json Server::diagnostic(const Shader& shader, const Diagnostic& source) {
  std::string message = source.message;
  if (!source.primary.text.empty()) message += "\n" + source.primary.text;
  for (const Label& label : source.labels) {
    if (client_.related_information || !label.span) continue;
    const SourceFile& file = shader.file_of(label.span);
    message += fmt::format("\n{}:{}: {}", std::filesystem::path(file.path()).filename().string(),
                           file.line_of(label.span.begin), label.text);
  }
  for (const std::string& note : source.notes) message += "\nnote: " + note;
  for (const std::string& help : source.helps) message += "\nhelp: " + help;
  Json result = {{"range", shader.range(source.primary.span)},
                 {"severity", source.severity == Severity::Error ? 1 : 2},
                 {"code", info(source.code).name},
                 {"source", "gpuc"},
                 {"message", message}};
  for (const Label& label : source.labels) {
    const Json place = client_.related_information ? location(shader, label.span) : Json();
    if (place.is_null()) continue;
    result["relatedInformation"].push_back({{"location", place}, {"message", label.text}});
  }
  constexpr int kUnnecessary = 1;  // drawn faded
  const bool is_unnecessary = source.code == Code::unused_variable ||
                              source.code == Code::unreachable_code ||
                              source.code == Code::unreachable_pattern;
  if (is_unnecessary && client_.faded_diagnostics) result["tags"] = Json::array({kUnnecessary});
  return result;
}

/// As the editor spells it, if it has the file open.
std::string Server::uri_of(const SourceFile& file) const {
  const std::string path = normal_path((file.is_library() ? library_folder_ : "") + file.path());
  const auto open = workspace_.documents().find(path);
  return open != workspace_.documents().end() ? open->second.uri : uri_of_path(path);
}

/// Null for a place in the library, unless its file can be written out.
Json Server::location(const Shader& shader, Span span) {
  const SourceFile& file = shader.file_of(span);
  if (file.is_library()) {
    if (library_folder_.empty()) return nullptr;
    try {
      const std::filesystem::path path = library_folder_ + file.path();
      std::filesystem::create_directories(path.parent_path());
      if (!exists(path) || read_file(path) != file.text()) write_file(path, file.text());
    } catch (const std::runtime_error& error) {
      log(error.what());
      return nullptr;
    }
  }
  return {{"uri", uri_of(file)}, {"range", shader.range(span)}};
}

Json Server::hover(const Target& target, const Json& params) {
  const auto found =
      lsp::hover(*target.shader, target.shader.variations(), target.offset(params.at("position")));
  if (!found) return nullptr;
  return {{"contents", markup(found->markdown, client_.hover_markdown)},
          {"range", target.shader.range(found->span)}};
}

Json Server::definition(const Target& target, const Json& params) {
  const Span found = lsp::definition(*target.shader, target.offset(params.at("position")));
  return found ? location(target.shader, found) : nullptr;
}

Json Server::completion(const Target&, const Json& params) {
  if (!completer_) completer_.emplace();
  Json items = Json::array();
  for (const auto& each :
       completer_->complete(workspace_, path_in(params), params.at("position"))) {
    Json item = {{"label", each.label},
                 {"kind", client_.completion_kind(each.kind)},
                 {"sortText", fmt::format("{:06}", items.size())}};
    if (!each.detail.empty()) item["detail"] = each.detail;
    if (!each.doc.empty()) {
      Json doc = markup(each.doc, client_.completion_markdown);
      item["documentation"] = client_.completion_markdown ? doc : doc["value"];
    }
    items.push_back(std::move(item));
  }
  return items;
}

Json Server::document_symbols(const Target& target, const Json&) {
  const Compilation& shader = *target.shader;
  Json tree = symbols(target.shader, target.file, outline(shader.root, shader.ast, *shader.sources),
                      client_);
  if (client_.nested_symbols) return tree;
  Json list = Json::array();
  flatten(tree, uri_of(target.file), nullptr, list);
  return list;
}

Json Server::inlay_hints(const Target& target, const Json& params) {
  const Json& range = params.at("range");
  const Span asked{target.offset(range.at("start")), target.offset(range.at("end"))};
  Json hints = Json::array();
  for (const MergeHint& hint : merge_hints(*target.shader)) {
    if (!touches(asked, hint.loop.end)) continue;
    hints.push_back({{"position", target.shader.range(hint.loop).end},
                     {"label", hint.label},
                     {"tooltip", "The lanes that entered this loop together meet again here."},
                     {"paddingLeft", true}});
  }
  return hints;
}

Json Server::code_actions(const Target& target, const Json& params) {
  // Any place on a diagnostic's lines will do: few users aim at the underline.
  Range lines = params.at("range");
  lines.start.character = 0;
  lines.end.character = UINT32_MAX;
  const Span asked{target.offset(lines.start), target.offset(lines.end)};
  Json actions = Json::array();
  const Json only = params.value(Json::json_pointer("/context/only"), Json());
  const bool wants_fixes =
      !only.is_array() || std::find(only.begin(), only.end(), "quickfix") != only.end();
  if (!wants_fixes || (!client_.code_action_literals && !client_.applies_edits)) return actions;
  for (const Diagnostic& each : target.shader->diagnostics) {
    const Span span = each.primary.span;
    if (!span || span.end < asked.begin || span.begin > asked.end) continue;
    for (const Fix& fix : each.fixes) {
      const Json edit = {{"range", target.shader.range(fix.span)}, {"newText", fix.replacement}};
      Json changes;
      changes[uri_of(target.shader.file_of(fix.span))].push_back(edit);
      if (!client_.code_action_literals) {
        actions.push_back({{"title", fix.title},
                           {"command", kApplyFix},
                           {"arguments", Json::array({Json{{"changes", changes}}})}});
        continue;
      }
      actions.push_back({{"title", fix.title},
                         {"kind", "quickfix"},
                         {"diagnostics", Json::array({diagnostic(target.shader, each)})},
                         {"edit", {{"changes", changes}}}});
    }
  }
  return actions;
}

}  // namespace

bool serve(std::FILE* input, std::FILE* output, std::string_view version) {
  bool is_orderly = false;
  with_deep_stack([&] {
    Server server(output, version);
    while (const auto message = read_message(input)) {
      if (!server.receive(*message)) break;
    }
    is_orderly = server.has_shut_down();
  });
  return is_orderly;
}

std::function<void(const std::string&)> start_server(std::FILE* output, std::string_view version) {
  return [server = std::make_shared<Server>(output, version)](const std::string& message) {
    with_deep_stack([&] { server->receive(message); });
  };
}

}  // namespace gpuc::lsp
