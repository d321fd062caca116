// The calls on files that `std::filesystem` and `fopen` make. Emscripten's own would need its
// script and its file system in memory, where the npm package must see the real one.
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdint>
#include <cstring>

#include "driver/web/host/system/ask.h"

using gpuc::web::Answer;
using gpuc::web::ask;

namespace {

struct OpenFolder {
  std::vector<std::string> names;
  dirent entry{};
};

int status_of(const char* path, struct stat* status) {
  const Answer answer = ask("status", {path});
  if (answer.error != 0) return -answer.error;
  const std::string& kind = answer.parts[0];
  *status = {};
  status->st_mode = 0777 | (kind == "file" ? S_IFREG : kind == "folder" ? S_IFDIR : S_IFIFO);
  return 0;
}

}  // namespace

extern "C" {

int __syscall_openat(int, const char* path, int flags, ...) {
  const Answer answer = ask((flags & O_ACCMODE) == O_RDONLY ? "open" : "create", {path});
  return answer.error != 0 ? -answer.error : std::stoi(answer.parts[0]);
}

int __syscall_stat64(const char* path, struct stat* status) { return status_of(path, status); }

int __syscall_lstat64(const char* path, struct stat* status) { return status_of(path, status); }

int __syscall_mkdirat(int, const char* path, int) { return -ask("makeFolder", {path}).error; }

int __syscall_getcwd(char* buffer, size_t size) {
  const std::string folder = ask("folder").parts[0];
  if (folder.size() >= size) return -ERANGE;
  std::memcpy(buffer, folder.c_str(), folder.size() + 1);
  return static_cast<int>(folder.size() + 1);
}

DIR* opendir(const char* path) {
  Answer answer = ask("list", {path});
  if (answer.error == 0) return reinterpret_cast<DIR*>(new OpenFolder{std::move(answer.parts)});
  errno = answer.error;
  return nullptr;
}

dirent* readdir(DIR* opened) {
  auto& [names, entry] = *reinterpret_cast<OpenFolder*>(opened);
  if (names.empty()) return nullptr;
  strlcpy(entry.d_name, names.back().c_str(), sizeof entry.d_name);
  names.pop_back();
  return &entry;
}

int closedir(DIR* opened) {
  delete reinterpret_cast<OpenFolder*>(opened);
  return 0;
}

}  // extern "C"
