// The documents that the editor has open, and the shaders that they belong to. A file that another
// declares with `mod` is compiled as a part of that one, and a crate's file as a part of the
// crate. The editor's text always wins over what is on disk.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "driver/compile/stages.h"
#include "driver/lsp/text.h"
#include "driver/lsp/variation.h"

namespace gpuc::lsp {

/// One compilation, and the way between its spans and the editor's positions.
class Shader {
 public:
  Shader(std::unique_ptr<Compilation> compilation, std::set<std::string> paths);

  const Compilation& operator*() const { return *compilation_; }
  const Compilation* operator->() const { return compilation_.get(); }
  /// Null unless it is one of the user's files here.
  const SourceFile* file(const std::string& path) const;
  /// Whether a change to this file could change the compilation, also by coming to exist.
  bool depends_on(const std::string& path) const { return paths_.contains(path); }

  /// A span that is nowhere is at the start of the first file.
  const SourceFile& file_of(Span span) const;
  Range range(Span span) const;
  uint32_t offset(const SourceFile& file, Position position) const;
  /// Worked out when first asked for.
  const Variations& variations() const;

 private:
  const LineIndex& lines(const SourceFile& file) const;

  std::unique_ptr<Compilation> compilation_;
  std::set<std::string> paths_;
  mutable std::map<const SourceFile*, LineIndex> lines_;
  mutable std::optional<Variations> variations_;
};

class Workspace {
 public:
  struct Document {
    std::string uri;
    std::string text;
    int64_t version = 0;
    /// The file that the compiler would be given, to compile this one.
    std::string root;
  };

  void set_target(TargetEnv target) { target_ = target; }
  VariantOptions& variant() { return variant_; }
  void allow(Code code) { allowed_.push_back(code); }

  void open(const std::string& path, Document document);
  void close(const std::string& path);
  /// Null unless it is open. The shaders that hold it will be compiled anew.
  Document* edit(const std::string& path);
  /// Something may have changed on disk.
  void forget_disk();

  const std::map<std::string, Document>& documents() const { return documents_; }
  /// The shader that holds an open document, compiled if need be. Null for any other file.
  const Shader* shader_of(const std::string& path);
  /// What that shader would be if the document had this text.
  Shader try_text(const std::string& path, const std::string& text);

 private:
  std::optional<std::string> read(const std::string& path) const;
  std::optional<std::string> find_parent(const std::string& path) const;
  std::optional<std::string> find_crate(const std::string& path);
  Shader compile(const std::string& root) const;
  const Shader& compiled(const std::string& root);

  std::map<std::string, Document> documents_;
  std::map<std::string, Shader> shaders_;
  TargetEnv target_ = CompileOptions().target;
  std::vector<Code> allowed_;
  VariantOptions variant_;
};

}  // namespace gpuc::lsp
