#include "driver/lsp/workspace.h"

#include <fmt/format.h>

#include <filesystem>

#include "frontend/base/error.h"
#include "frontend/base/files.h"
#include "frontend/base/input_path.h"
#include "frontend/base/limits.h"

namespace gpuc::lsp {
namespace {

namespace fs = std::filesystem;

/// How far up a chain of modules the search for a shader goes.
constexpr int kMostParents = 8;

}  // namespace

Shader::Shader(std::unique_ptr<Compilation> compilation, std::set<std::string> paths)
    : compilation_(std::move(compilation)), paths_(std::move(paths)) {}

const SourceFile* Shader::file(const std::string& path) const {
  for (const SourceFile& each : compilation_->sources->files()) {
    if (!each.is_library() && normal_path(each.path()) == path) return &each;
  }
  return nullptr;
}

const SourceFile& Shader::file_of(Span span) const {
  return span ? compilation_->sources->file_of(span) : compilation_->sources->files().front();
}

const LineIndex& Shader::lines(const SourceFile& file) const {
  return lines_.try_emplace(&file, file.text()).first->second;
}

Range Shader::range(Span span) const {
  if (!span) return {};
  const SourceFile& file = file_of(span);
  return {lines(file).position(span.begin - file.base()),
          lines(file).position(span.end - file.base())};
}

uint32_t Shader::offset(const SourceFile& file, Position position) const {
  return file.base() + lines(file).offset(position);
}

const Variations& Shader::variations() const {
  if (!variations_) variations_ = find_variations(*compilation_);
  return *variations_;
}

void Workspace::open(const std::string& path, Document document) {
  documents_[path] = std::move(document);
  forget_disk();
}

void Workspace::close(const std::string& path) {
  documents_.erase(path);
  forget_disk();
}

Workspace::Document* Workspace::edit(const std::string& path) {
  const auto found = documents_.find(path);
  if (found == documents_.end()) return nullptr;
  std::erase_if(shaders_, [&](const auto& shader) { return shader.second.depends_on(path); });
  // The edit may add or remove the `mod` that makes another open file a module.
  for (auto& [other, document] : documents_) {
    if (other != path && document.root == other) document.root.clear();
  }
  return &found->second;
}

void Workspace::forget_disk() {
  shaders_.clear();
  for (auto& [path, document] : documents_) document.root.clear();
}

std::optional<std::string> Workspace::read(const std::string& path) const {
  const auto open = documents_.find(path);
  if (open == documents_.end()) {
    std::error_code error;
    if (!fs::is_regular_file(path, error)) return std::nullopt;
    return read_file(path, limits::kSourceBytes);
  }
  // The compiler drops a byte order mark, but an editor that sends one counts it.
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string& text = open->second.text;
  return text.starts_with(kByteOrderMark) ? " " + text.substr(kByteOrderMark.size()) : text;
}

/// A file that seems to declare this one as a module. Only compiling it can tell for sure.
std::optional<std::string> Workspace::find_parent(const std::string& path) const {
  const fs::path file = path;
  const fs::path module =
      file.stem() == "mod" ? file.parent_path() : file.parent_path() / file.stem();
  const fs::path folder = module.parent_path();
  std::set<std::string> candidates = {folder.string() + file.extension().string()};
  const std::string in_path_attribute = file.filename().string() + "\"]";
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (entry->path().extension() == file.extension()) candidates.insert(entry->path());
  }
  for (const auto& [open, document] : documents_) {
    const bool may_name_its_path = document.text.find(in_path_attribute) != std::string::npos;
    if (fs::path(open).parent_path() == folder || may_name_its_path) candidates.insert(open);
  }
  candidates.erase(path);

  const std::string declaration = fmt::format("mod {};", module.filename().string());
  std::optional<std::string> parent;
  for (const std::string& candidate : candidates) {
    if (parent && !documents_.contains(candidate)) continue;  // one that is open is preferred
    try {
      const auto text = read(candidate);
      const auto has = [&](const std::string& part) {
        return text && text->find(part) != std::string::npos;
      };
      if (has(declaration) || has(in_path_attribute)) parent = candidate;
    } catch (const Failure&) {
      continue;  // a neighbour that cannot be read is no concern of this file's
    }
  }
  return parent;
}

/// The nearest manifest above a Rust file, if its crate has that file.
std::optional<std::string> Workspace::find_crate(const std::string& path) {
  if (is_manifest(path)) return path;
  if (!is_rust(path) || !path.starts_with('/')) return std::nullopt;
  for (fs::path folder = path; folder.has_relative_path();) {
    folder = folder.parent_path();
    const std::string manifest = folder / kManifestName;
    if (!read(manifest)) continue;
    return compiled(manifest).file(path) != nullptr ? std::optional(manifest) : std::nullopt;
  }
  return std::nullopt;
}

Shader Workspace::compile(const std::string& root) const {
  std::set<std::string> paths = {root};
  CompileOptions options{
      .target = target_, .only_check = true, .allowed = allowed_, .variant = variant_};
  options.variant.with_tests = true;
  options.read_module = [&](const std::string& path) {
    return read(*paths.insert(normal_path(path)).first);
  };
  auto compilation = compile_stages(root, read(root).value_or(""), options);
  return {std::move(compilation), std::move(paths)};
}

const Shader& Workspace::compiled(const std::string& root) {
  const auto known = shaders_.find(root);
  return known != shaders_.end() ? known->second
                                 : shaders_.emplace(root, compile(root)).first->second;
}

const Shader* Workspace::shader_of(const std::string& path) {
  const auto found = documents_.find(path);
  if (found == documents_.end()) return nullptr;
  std::string& root = found->second.root;
  if (root.empty()) root = find_crate(path).value_or("");
  if (root.empty()) {
    root = path;
    for (int i = 0; i < kMostParents && path.starts_with('/'); ++i) {
      const auto parent = find_parent(root);
      if (!parent) break;
      root = *parent;
    }
  }
  if (compiled(root).file(path) == nullptr) root = path;
  return &compiled(root);
}

Shader Workspace::try_text(const std::string& path, const std::string& text) {
  Workspace trial;
  trial.documents_ = documents_;
  trial.target_ = target_;
  trial.variant_ = variant_;
  trial.documents_.at(path).text = text;
  return trial.compile(documents_.at(path).root);
}

}  // namespace gpuc::lsp
