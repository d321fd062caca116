#include "frontend/base/process.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "frontend/base/apart.h"
#include "frontend/base/error.h"

extern char** environ;

namespace gpuc::run {
namespace {

/// A nameless file stands in for each stream: unlike pipes, they cannot fill up and deadlock.
class Stream {
 public:
  explicit Stream(std::string_view contents = {}) : file_(std::tmpfile()) {
    const bool written =
        file_ && (contents.empty() ||
                  std::fwrite(contents.data(), 1, contents.size(), file_.get()) == contents.size());
    if (!written || std::fseek(file_.get(), 0, SEEK_SET) != 0) {
      throw Failure(fmt::format("cannot make a temporary file: {}", std::strerror(errno)));
    }
  }

  int descriptor() const { return fileno(file_.get()); }

  std::string contents() const {
    std::string text;
    std::array<char, 16384> chunk;
    ssize_t count = 0;
    while ((count = pread(descriptor(), chunk.data(), chunk.size(), text.size())) > 0) {
      text.append(chunk.data(), count);
    }
    return text;
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace

ProcessResult run_process(const std::vector<std::string>& command, std::string_view input) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  const Stream in(input);
  const Stream out;
  const Stream errors;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, command.at(0).c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Failure(fmt::format("cannot run {}: {}", command[0], std::strerror(error)));

  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw Failure(fmt::format("lost {}: {}", command[0], std::strerror(errno)));
  }
  return {shell_status(status), out.contents(), errors.contents()};
}

}  // namespace gpuc::run
