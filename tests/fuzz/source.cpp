// Compiles any text. A finding is a crash, a hang or an exception, which is also how the MIR
// verifier and the validator complain, or another result on several threads than on one.
#include <fmt/format.h>

#include <cstdio>
#include <random>

#include "driver/compile/stages.h"
#include "driver/render/render.h"
#include "frontend/base/error.h"

using namespace gpuc;

namespace {

/// Drawn from the text, so that an input is a plain `.gpu` file and always gets the same options.
CompileOptions options_for(std::string_view text) {
  std::minstd_rand random(std::hash<std::string_view>{}(text));
  const auto one_in = [&](uint32_t count) { return random() % count == 0; };
  CompileOptions options{.verify = true};
  if (one_in(3)) options.emit = static_cast<Emit>(random() % kEmitNames.size());
  options.mir_pass = static_cast<MirPass>(random() % kMirPassNames.size());
  options.target = static_cast<TargetEnv>(random() % kTargetEnvNames.size());
  options.reconvergence = static_cast<Reconvergence>(random() % kReconvergenceNames.size());
  options.optimize = one_in(6);
  options.debug_info = one_in(3);
  if (one_in(16)) options.entry = "main";
  options.threads = 1;
  options.always_shares = one_in(4);
  // What follows a form feed is the text of every module.
  options.read_module = [text](const std::string& path) -> std::optional<std::string> {
    const size_t start = text.find('\f');
    if (start == std::string_view::npos || path.ends_with("mod.gpu")) return std::nullopt;
    return std::string(text.substr(start + 1));
  };
  return options;
}

std::string rendered(const CompileResult& result) {
  return render_diagnostics(result.diagnostics, *result.sources, {.color = true}) +
         render_diagnostics(result.diagnostics, *result.sources, {.format = MessageFormat::Json}) +
         result.text;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const std::string root(text.substr(0, text.find('\f')));
  const CompileOptions options = options_for(text);
  try {
    const CompileResult result = compile("input.gpu", root, options);
    const std::string said = rendered(result);
    if (options.always_shares) {
      CompileOptions shared = options;
      shared.threads = 2;
      const CompileResult again = compile("input.gpu", root, shared);
      if (again.words != result.words || rendered(again) != said)
        throw InternalError("the result differs on two threads");
    }
    // As the editor and `explain` do.
    if (options.emit == Emit::Ast) compile_stages("input.gpu", root, options);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\nwith --emit {} --target-env {} --reconvergence {}{}{} --entry '{}'\n",
               error.what(), kEmitNames[static_cast<size_t>(options.emit)], name_of(options.target),
               kReconvergenceNames[static_cast<size_t>(options.reconvergence)],
               options.optimize ? " -O" : "", options.debug_info ? " -g" : "", options.entry);
    throw;
  }
  return 0;
}
