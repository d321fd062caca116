// The order of the stages, and what each waits for.
#include "driver/compile/compile.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "backend/emit/emit.h"
#include "backend/optimizer/optimize.h"
#include "backend/reflect/reflect.h"
#include "driver/compile/stages.h"
#include "driver/compile/tool_limits.h"
#include "frontend/base/deep_stack.h"
#include "frontend/base/error.h"
#include "frontend/check/check.h"
#include "frontend/check/dump_typed.h"
#include "frontend/syntax/parse.h"
#include "middle/build/build.h"
#include "middle/checks/checks.h"
#include "middle/checks/divergence.h"
#include "middle/mir/dump.h"
#include "middle/mir/verify.h"
#include "middle/panics/panics.h"
#include "middle/passes/passes.h"
#include "middle/references/resolve.h"
#include "middle/thir/dump.h"
#include "middle/thir/lower.h"

namespace gpuc {
namespace {

#ifdef NDEBUG
constexpr bool kAlwaysVerify = false;
#else
constexpr bool kAlwaysVerify = true;
#endif

/// For each entry point, the `#[spirv(maximal_reconvergence)]` that it reaches, if any.
std::vector<Span> find_opt_ins(const mir::Module& module) {
  Store<FunctionId, Span> reached(module.functions.size());
  for (const FunctionId id : module.callees_first) {
    const mir::Function& function = module.functions[id];
    reached[id] = function.maximal_reconvergence;
    for (const mir::ValueId call : function.calls) {
      if (!reached[id]) reached[id] = reached[function.insts[call].callee()];
    }
  }
  std::vector<Span> opt_ins;
  opt_ins.reserve(module.entry_points.size());
  for (const EntryPoint& entry : module.entry_points) opt_ins.push_back(reached[entry.function]);
  return opt_ins;
}

class Pipeline {
 public:
  Pipeline(Compilation& unit, const CompileOptions& options)
      : unit_(unit), cx_(unit.cx), options_(options) {
    for (const Code code : options.allowed) cx_.diagnostics.allow(code);
  }

  /// Frees each function's form in one stage as soon as the next has been made, so that its memory
  /// is used again while it is in the cache. Gives the text that was asked for.
  std::string compile(std::string path, std::string text) {
    read_source(std::move(path), std::move(text), {});
    std::string dump =
        options_.emit == Emit::Ast ? dump_typed(unit_.ast, unit_.root, unit_.typed, cx_) : "";
    unit_.thir =
        thir::lower(unit_.ast, unit_.typed, cx_, [&](FunctionId id) { unit_.typed[id].body = {}; });
    unit_.typed = {};
    unit_.ast = {std::move(unit_.ast.symbols)};  // the later stages' names are views of these
    finished("thir");
    if (options_.emit == Emit::Thir) dump = thir::dump(unit_.thir, cx_).text();
    mir::Module module = build_mir([&](FunctionId id) { unit_.thir.functions[id].free_body(); });
    unit_.thir = {};
    mir::check_early_exits(module, cx_);
    if (options_.emit == Emit::Mir) dump = mir::dump(module, cx_).text();

    const bool is_dump =
        options_.emit == Emit::Ast || options_.emit == Emit::Thir || options_.emit == Emit::Mir;
    if (is_dump && module.entry_points.empty()) return dump;
    const bool is_sound = prepare(module);
    finished("flow");
    if (!is_sound || is_dump) return dump;
    generate(module);
    if (unit_.words.empty()) return {};
    if (options_.emit == Emit::SpvAsm) return spirv::disassemble(unit_.words);
    emitted_.words = unit_.words;
    if (options_.emit == Emit::Reflect) return backend::reflect_json(module, cx_, emit_, emitted_);
    if (options_.emit != Emit::CHeader) return {};
    return backend::c_header(module, cx_, emit_, emitted_, unit_.sources->files().front().path(),
                             options_.c_prefix);
  }

  void keep_stages(std::string path, std::string text) {
    read_source(std::move(path), std::move(text), {.record_names = true});
    unit_.thir = thir::lower(unit_.ast, unit_.typed, cx_);
    unit_.mir = build_mir();
    if (mir::Module module = unit_.mir; !module.entry_points.empty() && prepare(module)) {
      generate(module);
    }
    // Last, so that a shader which only this rejects can still be shown running.
    mir::check_early_exits(unit_.mir, cx_);
  }

  std::vector<StageTime> take_timings() { return std::move(timings_); }

 private:
  using Clock = std::chrono::steady_clock;

  void finished(std::string_view stage) {
    const Clock::time_point now = Clock::now();
    timings_.push_back({stage, std::chrono::duration<double>(now - stage_start_).count()});
    stage_start_ = now;
  }

  void verify(const mir::Module& module, mir::Exits exits) const {
    if ((options_.verify || kAlwaysVerify) && !cx_.diagnostics.has_errors()) {
      mir::verify(module, cx_, exits);
    }
  }

  void read_source(std::string path, std::string text, const CheckOptions& check_options) {
    unit_.root = parse_shader(std::move(path), std::move(text), *unit_.sources, unit_.ast,
                              cx_.diagnostics, options_.read_module, options_.target);
    finished("parse");
    unit_.typed = check(unit_.ast, unit_.root, cx_, check_options);
    finished("check");
  }

  mir::Module build_mir(const std::function<void(FunctionId)>& done_with = {}) {
    mir::Module module =
        mir::build_mir(unit_.thir, !options_.unchecked && !options_.omits_checks, cx_, done_with);
    finished("mir");
    verify(module, mir::Exits::AsWritten);
    mir::check_initialization(module, cx_);
    mir::check_stages(module, cx_);
    mir::check_endless_loops(module, cx_);
    return module;
  }

  /// An empty span at the start of the shader, for what concerns all of it.
  Span whole_file() const {
    const uint32_t start = unit_.sources->files().front().base();
    return {start, start};
  }

  void select_entry(mir::Module& module) {
    if (module.entry_points.empty()) {
      cx_.diagnostics.report(Code::no_entry_point, whole_file(), "this file has no entry point")
          .help(
              "mark a function with `#[spirv(compute(threads(64)))]`, `#[spirv(vertex)]` or "
              "`#[spirv(fragment)]`");
      return;
    }
    if (options_.entry.empty()) return;
    const auto chosen = std::ranges::find(module.entry_points, options_.entry, &EntryPoint::name);
    if (chosen != module.entry_points.end()) {
      module.entry_points = {*chosen};
      return;
    }
    Diagnostic& error =
        cx_.diagnostics.report(Code::no_entry_point, whole_file(),
                               fmt::format("no entry point is named `{}`", options_.entry));
    for (const EntryPoint& entry : module.entry_points) {
      error.label(entry.span, fmt::format("there is `{}`", entry.name));
    }
  }

  /// Keeps what the chosen entry points reach, and runs the checks that depend on that.
  bool prepare(mir::Module& module) {
    if (!cx_.diagnostics.has_errors()) select_entry(module);
    if (!cx_.diagnostics.has_errors()) mir::resolve_references(module, cx_);
    if (cx_.diagnostics.has_errors()) return false;
    verify(module, mir::Exits::AsWritten);
    mir::check_divergence(module, cx_);
    if (cx_.diagnostics.has_errors()) return false;
    mir::prove_uniformity(module, cx_);
    return true;
  }

  void generate(mir::Module& module) {
    emit_ = {options_.target, options_.debug_info, options_.fast_math};
    const bool portable = options_.reconvergence == Reconvergence::Portable;
    for (const Span opt_in : find_opt_ins(module)) {
      emit_.maximal_reconvergence.push_back(
          !portable && (opt_in || options_.reconvergence == Reconvergence::Maximal));
    }
    mir::spread_precision(module);
    mir::lower_exits(module, portable);
    verify(module, mir::Exits::Lowered);
    for (const FunctionId id : module.callees_first) {
      mir::promote_locals(module.functions[id], options_.debug_info, cx_);
    }
    verify(module, mir::Exits::Lowered);
    mir::lower_panics(module, options_.reports_panics, cx_);
    mir::set_first_values(module, !options_.unchecked, cx_);
    if (options_.reports_panics) mir::check_discriminants(module, cx_);
    for (const FunctionId id : module.callees_first)
      mir::remove_dead_code(module.functions[id], cx_);
    verify(module, mir::Exits::Lowered);
    finished("passes");

    const bool is_slow = check_tool_limits(module, options_, cx_);
    if (cx_.diagnostics.has_errors()) return;
    emitted_ = backend::emit(module, cx_, emit_);
    finished("emit");
    if (cx_.diagnostics.has_errors()) return;
    unit_.words = std::move(emitted_.words);
    if (options_.only_check || (is_slow && !give_warnings_early())) return;
    if (const auto fault = fault_in(unit_.words, "validate")) {
      throw InternalError(fmt::format("the module for `{}` is invalid as emitted: {}",
                                      unit_.sources->files().front().path(), *fault));
    }
    if (options_.optimize) optimize();
  }

  /// Keeps the plain module unless the optimiser gives a valid one.
  void optimize() {
    spirv::Optimized result = spirv::optimize(unit_.words, options_.target);
    finished("optimize");
    if (result.failure.empty()) {
      const auto fault = fault_in(result.words, "revalidate");
      if (!fault) {
        unit_.words = std::move(result.words);
        return;
      }
      result.failure = "its module is invalid: " + fault->substr(0, fault->find('\n'));
    }
    cx_.diagnostics
        .report(Code::not_optimized, whole_file(), "the optimiser failed, so `-O` is left out")
        .note(std::move(result.failure));
  }

  /// False if a denied warning rejects the shader, so that there is nothing to wait for.
  bool give_warnings_early() {
    if (!options_.before_slow_validation) return true;
    Diagnostics rest = cx_.diagnostics;
    CompileResult early{std::make_unique<SourceMap>(*unit_.sources),
                        rest.finish(options_.deny_warnings)};
    if (!early.ok()) return false;
    cx_.diagnostics = std::move(rest);
    options_.before_slow_validation(std::move(early));
    return true;
  }

  std::optional<std::string> fault_in(std::span<const uint32_t> words, std::string_view stage) {
    if (!options_.validate) return std::nullopt;
    auto fault = spirv::validate(words, options_.target, emitted_.layout_features);
    finished(stage);
    return fault;
  }

  Compilation& unit_;
  Context& cx_;
  const CompileOptions& options_;
  backend::EmitOptions emit_;
  backend::Emitted emitted_;
  std::vector<StageTime> timings_;
  Clock::time_point stage_start_ = Clock::now();
};

}  // namespace

bool CompileResult::ok() const {
  return std::ranges::count(diagnostics, Severity::Error, &Diagnostic::severity) == 0;
}

CompileResult compile(std::string path, std::string text, const CompileOptions& options) {
  CompileResult result;
  with_deep_stack([&] {
    Compilation unit;
    Pipeline pipeline(unit, options);
    std::string output = pipeline.compile(std::move(path), std::move(text));
    result.timings = pipeline.take_timings();
    result.diagnostics = unit.cx.diagnostics.finish(options.deny_warnings);
    result.sources = std::move(unit.sources);
    if (!result.ok()) return;
    result.words = std::move(unit.words);
    result.text = std::move(output);
  });
  return result;
}

std::unique_ptr<Compilation> compile_stages(std::string path, std::string text,
                                            const CompileOptions& options) {
  auto unit = std::make_unique<Compilation>();
  with_deep_stack([&] { Pipeline(*unit, options).keep_stages(std::move(path), std::move(text)); });
  unit->diagnostics = unit->cx.diagnostics.finish(options.deny_warnings);
  return unit;
}

}  // namespace gpuc
