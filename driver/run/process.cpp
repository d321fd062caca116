#include "driver/run/process.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>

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

std::string quoted(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=/.,:@%").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return text + "'";
}

/// In memory that a child shares with its parent.
struct Answer {
  bool is_given;
  size_t size;
  std::array<char, 1 << 20> text;
};

[[noreturn]] void answer_and_exit(const std::function<std::string()>& work, Answer& answer) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int crash : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL}) {
    std::signal(crash, [](int) { _exit(1); });
  }
  try {
    answer.size = work().copy(answer.text.data(), answer.text.size());
    answer.is_given = true;
    _exit(0);
  } catch (...) {
    _exit(1);
  }
}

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
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), out.contents(),
          errors.contents()};
}

std::optional<std::string> run_apart(const std::function<std::string()>& work) {
  void* const shared =
      mmap(nullptr, sizeof(Answer), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::bad_alloc();
  const auto unmap = [](Answer* answer) { munmap(answer, sizeof(Answer)); };
  const std::unique_ptr<Answer, decltype(unmap)> answer(static_cast<Answer*>(shared), unmap);
  const pid_t child = fork();
  if (child < 0) throw Failure(fmt::format("cannot start a process: {}", std::strerror(errno)));
  if (child == 0) answer_and_exit(work, *answer);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  if (!answer->is_given) return std::nullopt;
  return std::string(answer->text.data(), answer->size);
}

std::string shell_line(const std::vector<std::string>& command) {
  std::string line;
  for (const std::string& word : command) line += (line.empty() ? "" : " ") + quoted(word);
  return line;
}

}  // namespace gpuc::run
