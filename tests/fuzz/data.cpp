// Reads any bytes as what they look like: a PNG file, a NumPy file, the manifests of a workspace or
// a list of values. A refusal is the right answer to bad ones. A finding is a crash, a hang or
// another exception.
#include <zlib.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "driver/compile/compile.h"
#include "driver/render/render.h"
#include "driver/run/inputs.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"

using namespace gpuc;

namespace {

constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";
/// Larger textures are only slower.
constexpr size_t kShapedTexels = 4096;

void unless_refused(const auto& work) {
  try {
    work();
  } catch (const Failure&) {          // NOLINT(bugprone-empty-catch)
  } catch (const cli::UsageError&) {  // NOLINT(bugprone-empty-catch)
  }
}

/// Calls `work` with the path of a file that has these bytes and this extension.
void with_file(std::string_view bytes, std::string_view extension, const auto& work) {
  const TemporaryFile stem;
  const std::string path = stem.path() + std::string(extension);
  write_file(path, bytes);
  work(path);
  std::filesystem::remove(path);
}

/// Next to no change would get past a chunk's checksum.
std::string with_right_checksums(std::string png) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(png.data());
  for (size_t at = kPngSignature.size(); at + 12 <= png.size();) {
    size_t length = 0;
    for (size_t i = 0; i < 4; ++i) length = length << 8 | bytes[at + i];
    if (length > png.size() - at - 12) break;
    const uLong sum = crc32(0, bytes + at + 4, length + 4);
    at += length + 8;
    for (const int shift : {24, 16, 8, 0}) png[at++] = static_cast<char>(sum >> shift);
  }
  return png;
}

void use_as_texture(const std::string& text) {
  unless_refused([&] {
    const std::vector<run::Layer> layers = run::read_layers(text, 0);
    if (!layers.empty() && layers.size() * layers[0].texels.size() > kShapedTexels) return;
    for (const spv::Dim dim : {spv::Dim1D, spv::Dim2D, spv::Dim3D, spv::DimCube}) {
      for (const run::Number texel : {run::Number::Float, run::Number::Int})
        unless_refused([&] { run::texture_of({dim, texel, layers.size() > 1}, layers); });
    }
  });
}

void use_as_array(const std::string& path) {
  for (const char* type : {"", "bits:", "f16:", "i8:", "u64:"})
    unless_refused([&] { run::parse_values(std::string(type) + "@" + path); });
  use_as_texture(path);
}

/// Form feeds part the manifests, which stand in these folders.
void use_as_workspace(std::string_view text) {
  constexpr std::array<std::string_view, 4> kFolders = {"/w", "/w/cell-noise", "/w/shader",
                                                        "/w/tone-mapping"};
  std::map<std::string, std::string> files;
  for (const std::string_view folder : kFolders) {
    const size_t end = std::min(text.find('\f'), text.size());
    files[std::string(folder) + "/Cargo.toml"] = text.substr(0, end);
    files[std::string(folder) + "/src/lib.rs"] = "#[spirv(compute(threads(1)))] pub fn main() {}";
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  CompileOptions options;
  options.only_check = true;
  options.read_module = [&](const std::string& path) -> std::optional<std::string> {
    const auto found = files.find(path);
    return found == files.end() ? std::nullopt : std::optional(found->second);
  };
  for (const char* root : {"/w/Cargo.toml", "/w/shader/Cargo.toml"}) {
    const CompileResult result = compile(root, files[root], options);
    render_diagnostics(result.diagnostics, *result.sources, {.format = MessageFormat::Json});
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  if (text.starts_with(kPngSignature)) {
    with_file(with_right_checksums(text), ".png", use_as_texture);
  } else if (run::is_npy(text)) {
    with_file(text, ".npy", use_as_array);
  } else if (text.find('=') != std::string::npos) {
    use_as_workspace(text);
  } else if (text.find('@') == std::string::npos) {  // That would name one of this machine's files.
    unless_refused([&] { run::parse_values(text); });
    use_as_texture("2x2:" + text);
  }
  return 0;
}
