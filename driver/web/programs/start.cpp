// The entry point of each program. The engine calls it, and so can call a module without it too.
#include <cstdlib>

#include "driver/web/host/system/ask.h"

/// This is the linker's name for `main`.
extern "C" int __main_argc_argv(int argc, char** argv);

extern "C" [[clang::export_name("start")]] void gpuc_start() {
  std::vector<std::string> arguments = gpuc::web::ask("given").parts;
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  std::exit(__main_argc_argv(static_cast<int>(arguments.size()), pointers.data()));
}
