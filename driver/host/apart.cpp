#include "frontend/base/apart.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <cstring>

#include "frontend/base/error.h"

namespace gpuc {
namespace {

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

}  // namespace

int shell_status(int waited) {
  return WIFEXITED(waited) ? WEXITSTATUS(waited) : kSignalled + WTERMSIG(waited);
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
  apart.signal = std::max(shell_status(status) - kSignalled, 0);
  return apart;
}

}  // namespace gpuc
