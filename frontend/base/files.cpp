#include "frontend/base/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>

#include "frontend/base/error.h"

namespace gpuc {
namespace {

[[noreturn]] void fail(std::string_view verb, const std::string& path, int error) {
  throw Failure(
      fmt::format("cannot {} `{}`: {}", verb, path, std::generic_category().message(error)));
}

struct Descriptor {
  int fd;
  explicit Descriptor(int opened) : fd(opened) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (fd >= 0) close(fd);
  }
};

/// Holds signals back while a temporary file exists, so that an interrupt cannot strand it.
struct HeldSignals {
  sigset_t before{};
  HeldSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
};

bool write_all(int fd, std::string_view rest) {
  while (!rest.empty()) {
    const ssize_t written = write(fd, rest.data(), rest.size());
    if (written < 0) return false;
    rest.remove_prefix(written);
  }
  return true;
}

void replace_file(const std::string& path, const std::string& target, std::string_view contents) {
  const HeldSignals held;
  const std::string temporary = fmt::format("{}.{}.tmp", target, gettid());
  const int fd = open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (fd < 0) fail("write", path, errno);
  const bool written = write_all(fd, contents);
  if (close(fd) == 0 && written && rename(temporary.c_str(), target.c_str()) == 0) return;
  const int error = errno;
  unlink(temporary.c_str());
  fail("write", path, error);
}

}  // namespace

std::string read_file(const std::string& path, size_t max_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.fd < 0 || fstat(file.fd, &status) != 0) fail("read", path, errno);
  std::string contents;
  size_t size = 0;
  // A pipe or a device tells no size, so the limit is checked as the bytes arrive too.
  size_t expected = status.st_size;
  while (std::max(size, expected) <= max_bytes) {
    if (size == contents.size()) contents.resize(std::max({expected + 1, 2 * size, size_t{512}}));
    const ssize_t count = read(file.fd, contents.data() + size, contents.size() - size);
    if (count < 0) fail("read", path, errno);
    if (count == 0) {
      contents.resize(size);
      return contents;
    }
    size += count;
  }
  throw Failure(fmt::format("cannot read `{}`: it is larger than the limit of {} MiB", path,
                            max_bytes >> 20));
}

void write_file(const std::string& path, std::string_view contents) {
  struct stat status{};
  if (path == "-") {
    if (!write_all(STDOUT_FILENO, contents)) fail("write to", "standard output", errno);
  } else if (stat(path.c_str(), &status) != 0) {
    replace_file(path, path, contents);
  } else if (S_ISREG(status.st_mode)) {
    // Through a symbolic link, it is the file that is replaced, not the link.
    std::error_code error;
    const std::string target = std::filesystem::canonical(path, error);
    if (error) fail("write", path, error.value());
    if (access(target.c_str(), W_OK) != 0) fail("write", path, errno);
    replace_file(path, target, contents);
  } else {
    const Descriptor device(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (device.fd < 0 || !write_all(device.fd, contents)) fail("write", path, errno);
  }
}

}  // namespace gpuc
