#include "frontend/base/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "frontend/base/error.h"

namespace gpuc {
namespace {

namespace fs = std::filesystem;

constexpr int kMostLinks = 40;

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

/// Where a name leads. With neither a file nor a descriptor, it is a pipe or a device.
struct Destination {
  std::optional<std::string> file;
  /// `/dev/stdout` may lead on to a file, which the shell has opened and may be appending to.
  std::optional<int> descriptor;
};

Destination destination_of(const std::string& path) {
  if (path == "-") return {.descriptor = STDOUT_FILENO};
  std::error_code error;
  fs::path at = fs::absolute(path, error);
  for (int links = 0; links < kMostLinks; ++links) {
    // A missing folder is reported by the write, as `build` may make it before then.
    const fs::path folder = fs::weakly_canonical(at.parent_path(), error);
    if (error) fail("write", path, error.value());
    const std::string name = at.filename();
    int descriptor = 0;
    if (folder == fmt::format("/proc/{}/fd", getpid()) &&
        std::from_chars(name.data(), name.data() + name.size(), descriptor).ec == std::errc()) {
      return {.descriptor = descriptor};
    }
    at = folder / name;
    if (!fs::is_symlink(at, error))
      return fs::is_other(at, error) ? Destination() : Destination{at};
    at = folder / fs::read_symlink(at, error);
  }
  fail("write", path, ELOOP);
}

void write_stream(const FileContents& file, std::optional<int> descriptor) {
  const Descriptor stream(descriptor ? dup(*descriptor)
                                     : open(file.path.c_str(), O_WRONLY | O_CLOEXEC));
  if (stream.fd >= 0 && write_all(stream.fd, file.bytes)) return;
  if (file.path == "-") fail("write to", "standard output", errno);
  fail("write", file.path, errno);
}

/// New contents that wait in temporary files, which are removed unless they are put in place.
class Replacements {
 public:
  Replacements() = default;
  Replacements(const Replacements&) = delete;
  Replacements& operator=(const Replacements&) = delete;
  ~Replacements() {
    for (const Waiting& file : waiting_) unlink(file.temporary.c_str());
  }

  void prepare(const FileContents& file, const std::string& target) {
    struct stat earlier{};
    const bool exists = stat(target.c_str(), &earlier) == 0;
    if (exists && S_ISDIR(earlier.st_mode)) fail("write", file.path, EISDIR);
    if (exists ? access(target.c_str(), W_OK) != 0 : errno != ENOENT)
      fail("write", file.path, errno);

    std::string temporary;
    int fd = -1;
    for (int attempt = 0; fd < 0; ++attempt) {
      temporary = fs::path(target).replace_filename(fmt::format(".gpuc-{}-{}", gettid(), attempt));
      fd = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
      if (fd < 0 && errno != EEXIST) fail("write", file.path, errno);
    }
    waiting_.push_back({file.path, temporary, target});
    const bool written = write_all(fd, file.bytes);
    if (written && exists) keep_access(fd, earlier);
    if (close(fd) != 0 || !written) fail("write", file.path, errno);
  }

  void put_in_place() {
    for (; !waiting_.empty(); waiting_.pop_front()) {
      const Waiting& file = waiting_.front();
      if (rename(file.temporary.c_str(), file.target.c_str()) != 0) fail("write", file.path, errno);
    }
  }

 private:
  struct Waiting {
    std::string path;
    std::string temporary;
    std::string target;
  };

  /// Only root may give a file away, and some file systems have no modes. Neither is a failure.
  static void keep_access(int fd, const struct stat& earlier) {
    if (fchown(fd, earlier.st_uid, earlier.st_gid) != 0) {
      std::ignore = fchown(fd, -1, earlier.st_gid);
    }
    fchmod(fd, earlier.st_mode & ACCESSPERMS);
  }

  HeldSignals held_;
  std::deque<Waiting> waiting_;
};

}  // namespace

std::string read_file(const std::string& path, size_t max_bytes) {
  // Node and others give a child a socket for its input, which cannot be opened by a name.
  const Descriptor file(path == "/dev/stdin" ? dup(STDIN_FILENO)
                                             : open(path.c_str(), O_RDONLY | O_CLOEXEC));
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

std::optional<std::string> file_behind(const std::string& path) {
  return destination_of(path).file;
}

std::optional<FileIdentity> identity_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileIdentity(status.st_dev, status.st_ino);
}

TemporaryFile::TemporaryFile() {
  std::error_code no_folder;
  path_ = fs::temp_directory_path(no_folder) / "gpuc-XXXXXX";
  const Descriptor file(mkstemp(path_.data()));
  if (file.fd < 0)
    throw Failure(fmt::format("{}: {}", path_, std::generic_category().message(errno)));
}

TemporaryFile::~TemporaryFile() { unlink(path_.c_str()); }

void write_files(std::span<const FileContents> files) {
  std::vector<std::pair<const FileContents*, std::string>> targets;
  for (const FileContents& file : files) {
    // A stream may wait for its reader, so it is written while an interrupt still works.
    if (const Destination destination = destination_of(file.path); destination.file) {
      targets.emplace_back(&file, *destination.file);
    } else {
      write_stream(file, destination.descriptor);
    }
  }
  Replacements replacements;
  for (const auto& [file, target] : targets) replacements.prepare(*file, target);
  replacements.put_in_place();
}

void write_file(const std::string& path, std::string_view contents) {
  write_files(std::array{FileContents{path, contents}});
}

}  // namespace gpuc
