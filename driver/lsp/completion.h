// The names that may be typed at the cursor. The text there is seldom a program yet, so it is
// compiled again with a stand-in for the unfinished name.
#pragma once

#include <string>
#include <vector>

#include "driver/lsp/catalogue.h"
#include "driver/lsp/workspace.h"

namespace gpuc::lsp {

class Completer {
 public:
  /// The nearest first, each once. The editor narrows them to what has been typed.
  std::vector<Completion> complete(Workspace& workspace, const std::string& path,
                                   Position position) const;

 private:
  Catalogue library_ = library_catalogue();
};

}  // namespace gpuc::lsp
