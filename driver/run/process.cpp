#include "driver/run/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cmath>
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

/// A child sends each message after its size, and this size with nothing after it at the end.
constexpr uint64_t kFinished = UINT64_MAX;
/// A shell's status for a process that a signal ended is this plus the signal.
constexpr int kSignalled = 128;

/// Reads or writes all the bytes, unless the other end is gone.
bool transfer(auto call, int pipe, auto* bytes, size_t size) {
  while (size != 0) {
    const ssize_t count = call(pipe, bytes, size);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes += count;
    size -= count;
  }
  return true;
}

void set_alarm(double seconds) {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  sigprocmask(SIG_UNBLOCK, &alarm, nullptr);
  std::signal(SIGALRM, SIG_DFL);
  const auto micro = static_cast<int64_t>(std::ceil(std::min(seconds, 1e8) * 1e6));
  const itimerval timer{.it_value = {micro / 1'000'000, micro % 1'000'000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

[[noreturn]] void work_and_exit(const std::function<void(const Say&)>& work, double seconds,
                                int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A crash that is foreseen should leave no core file.
  for (const int crash : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL}) {
    std::signal(crash, [](int signal) { _exit(kSignalled + signal); });
  }
  set_alarm(seconds);
  const auto send_size = [&](uint64_t size) {
    transfer(write, pipe, reinterpret_cast<const char*>(&size), sizeof size);
  };
  try {
    work([&](std::string_view message) {
      send_size(message.size());
      transfer(write, pipe, message.data(), message.size());
    });
    send_size(kFinished);
    _exit(0);
  } catch (...) {
    _exit(1);
  }
}

int status_of(int waited) {
  return WIFEXITED(waited) ? WEXITSTATUS(waited) : kSignalled + WTERMSIG(waited);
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
  return {status_of(status), out.contents(), errors.contents()};
}

Apart run_apart(const std::function<void(const Say&)>& work, double seconds) {
  std::array<int, 2> ends = {-1, -1};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child == 0) work_and_exit(work, seconds, ends[1]);
  const int error = errno;
  close(ends[1]);
  Apart apart;
  uint64_t size = 0;
  while (transfer(read, ends[0], reinterpret_cast<char*>(&size), sizeof size)) {
    apart.is_finished = size == kFinished;
    if (apart.is_finished) break;
    std::string message(size, '\0');
    if (transfer(read, ends[0], message.data(), size)) apart.said.push_back(std::move(message));
  }
  close(ends[0]);
  if (child < 0) throw Failure(fmt::format("cannot start a process: {}", std::strerror(error)));
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  apart.signal = std::max(status_of(status) - kSignalled, 0);
  return apart;
}

std::string shell_line(const std::vector<std::string>& command) {
  std::string line;
  for (const std::string& word : command) line += (line.empty() ? "" : " ") + quoted(word);
  return line;
}

}  // namespace gpuc::run
