#include "frontend/base/apart.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstring>

#include "frontend/base/error.h"

namespace gpuc {
namespace {

/// Moves all the bytes through a pipe by `move`, which is `read` or `write`, or gives false.
template <class Move>
bool move_all(Move move, int pipe, void* bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = move(pipe, static_cast<char*>(bytes) + done, size - done);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) done += count;
  }
  return true;
}

// The length goes first, as a host that reaps its own children hides the exit status from us.
[[noreturn]] void answer_and_exit(const std::function<std::string()>& work, int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int crash : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL}) {
    std::signal(crash, [](int) { _exit(1); });
  }
  try {
    std::string text = work();
    uint64_t size = text.size();
    _exit(move_all(write, pipe, &size, sizeof size) && move_all(write, pipe, text.data(), size)
              ? 0
              : 1);
  } catch (...) {
    _exit(1);
  }
}

std::optional<std::string> read_answer(int pipe) {
  uint64_t size = 0;
  if (!move_all(read, pipe, &size, sizeof size)) return std::nullopt;
  std::string text(size, '\0');
  if (!move_all(read, pipe, text.data(), size)) return std::nullopt;
  return text;
}

}  // namespace

std::optional<std::string> run_apart(const std::function<std::string()>& work) {
  std::array<int, 2> ends = {-1, -1};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child == 0) answer_and_exit(work, ends[1]);
  const int error = errno;
  close(ends[1]);
  std::optional<std::string> answer = child > 0 ? read_answer(ends[0]) : std::nullopt;
  close(ends[0]);
  if (child < 0) throw Failure(fmt::format("cannot start a process: {}", std::strerror(error)));
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  return answer;
}

}  // namespace gpuc
