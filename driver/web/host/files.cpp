#include "frontend/base/files.h"

#include <fmt/format.h>

#include <array>
#include <cerrno>

#include "driver/web/host/system/ask.h"
#include "frontend/base/error.h"

namespace gpuc {
namespace {

std::vector<std::string> parts_of(web::Answer answer, std::string_view verb) {
  if (answer.error == 0) return std::move(answer.parts);
  if (answer.parts[1] == "-")
    throw Failure(fmt::format("cannot write to `standard output`: {}", answer.parts[0]));
  throw Failure(fmt::format("cannot {} `{}`: {}", verb, answer.parts[1], answer.parts[0]));
}

}  // namespace

std::string read_file(const std::string& path, size_t max_bytes) {
  web::Answer answer = web::ask("readFile", {path, std::to_string(max_bytes)});
  if (answer.error == EFBIG) {
    throw Failure(fmt::format("cannot read `{}`: it is larger than the limit of {} MiB", path,
                              max_bytes >> 20));
  }
  return std::move(parts_of(std::move(answer), "read")[0]);
}

std::optional<std::string> file_behind(const std::string& path) {
  const std::vector<std::string> parts = parts_of(web::ask("fileBehind", {path}), "write");
  return parts.empty() ? std::nullopt : std::optional(parts[0]);
}

std::optional<FileIdentity> identity_of(const std::string& path) {
  const web::Answer answer = web::ask("status", {path});
  if (answer.error != 0) return std::nullopt;
  return FileIdentity(std::stoull(answer.parts[1]), std::stoull(answer.parts[2]));
}

TemporaryFile::TemporaryFile() : path_(parts_of(web::ask("temporaryFile"), "write")[0]) {}

TemporaryFile::~TemporaryFile() { web::ask("removeTemporary", {path_}); }

void write_files(std::span<const FileContents> files) {
  std::vector<std::string_view> arguments;
  for (const FileContents& file : files) arguments.insert(arguments.end(), {file.path, file.bytes});
  parts_of(web::ask("writeFiles", arguments), "write");
}

void write_file(const std::string& path, std::string_view contents) {
  write_files(std::array{FileContents{path, contents}});
}

}  // namespace gpuc
