// The whole pipeline as one call: source text in, words and diagnostics out. It neither prints nor
// exits, and keeps no state, so any number may run at once.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frontend/base/diagnostic.h"
#include "frontend/base/source.h"
#include "frontend/base/target.h"
#include "frontend/base/unit_test.h"
#include "frontend/base/variant_options.h"

namespace gpuc {

enum class Emit : uint8_t { Spv, SpvAsm, Ast, Thir, Mir, Reflect, CHeader };
inline constexpr std::array<std::string_view, 7> kEmitNames = {"spv", "spvasm",  "ast",     "thir",
                                                               "mir", "reflect", "c-header"};

/// The passes that make or change MIR, in the order in which they run.
enum class MirPass : uint8_t {
  Build,
  References,
  Uniformity,
  Precision,
  Exits,
  Ssa,
  Panics,
  FirstValues,
  DeadCode,
};
/// What `--emit` calls the MIR that each pass leaves.
inline constexpr std::array<std::string_view, 9> kMirPassNames = {
    "mir=build", "mir=references", "mir=uniformity",   "mir=precision", "mir=exits",
    "mir=ssa",   "mir=panics",     "mir=first-values", "mir=dead-code"};

struct CompileResult;

struct CompileOptions {
  Emit emit = Emit::Spv;
  /// `Emit::Mir` shows MIR as this pass leaves it.
  MirPass mir_pass = MirPass::Build;
  TargetEnv target = kDefaultTarget;
  Reconvergence reconvergence = Reconvergence::Auto;
  /// What would panic in Rust is undefined, and so is workgroup memory until it is written.
  bool unchecked = false;
  /// Lets the simulator tell of each panic and each invalid enum, which changes no result.
  bool reports_panics = false;
  /// Leaves out the checks and the guards of carried exits, to show the control flow as written.
  bool omits_checks = false;
  /// Floats have GLSL's licence: a driver may reassociate, and assume that none is NaN or infinite.
  bool fast_math = false;
  /// The entry points are the `#[test]` functions, which `variant.with_tests` brings in. They keep
  /// their checks even if `unchecked` is set, as they could not fail otherwise.
  bool builds_tests = false;
  /// Keeps only this entry point, unless empty.
  std::string entry;
  /// The names in a C header start with this, or with the shader's name if it is empty.
  std::string c_prefix;
  bool optimize = false;
  bool debug_info = false;
  bool validate = true;
  /// Gives the diagnostics of a build, and stops before the validator and the optimiser, which find
  /// only our own faults.
  bool only_check = false;
  bool deny_warnings = false;
  /// The lints that are allowed wherever no attribute says otherwise.
  std::vector<Code> allowed;
  VariantOptions variant;
  /// Runs the MIR verifier after every pass. Tests set it.
  bool verify = false;
  /// Those that check and lower a large shader's functions, on which no result depends. With 0,
  /// there is one for each core, or just one if the module is to be validated.
  uint32_t threads = 0;
  /// A small shader's too. Tests set it.
  bool always_shares = false;
  /// Gives the text of a module's file or of a manifest, or nothing if there is none. Unset, files
  /// come from disk.
  std::function<std::optional<std::string>(const std::string& path)> read_module;
  /// If set, gets the warnings before a slow validation begins, and the result then lacks them.
  std::function<void(CompileResult)> before_slow_validation;
};

struct StageTime {
  std::string_view stage;
  double seconds;
};

struct CompileResult {
  std::unique_ptr<SourceMap> sources;
  /// In the order of their places.
  std::vector<Diagnostic> diagnostics;
  /// The module, unless the shader was rejected or only a dump was asked for.
  std::vector<uint32_t> words;
  /// The output, for every `Emit` but `Spv`.
  std::string text;
  /// Of the stages that ran, in their order.
  std::vector<StageTime> timings;

  /// With `builds_tests`, each one that was found, even if the shader was rejected.
  std::vector<UnitTest> tests;

  bool ok() const;
};

/// The input is a source file or a `Cargo.toml`. A fault of the input is a diagnostic. Throws
/// `InternalError` for a fault of ours.
CompileResult compile(std::string path, std::string text, const CompileOptions& options = {});

}  // namespace gpuc
