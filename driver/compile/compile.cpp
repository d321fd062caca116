// The order of the stages, and what each waits for. `Pipeline::run` is the list of them, and serves
// every caller: a build, a dump, `explain` and the editor.
#include "driver/compile/compile.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "backend/emit/emit.h"
#include "backend/optimizer/optimize.h"
#include "backend/reflect/reflect.h"
#include "driver/compile/reached.h"
#include "driver/compile/stages.h"
#include "driver/compile/tool_limits.h"
#include "frontend/base/deep_stack.h"
#include "frontend/base/error.h"
#include "frontend/base/input_path.h"
#include "frontend/crates/load.h"
#include "frontend/interface/unit_tests.h"
#include "frontend/typed/dump_typed.h"
#include "middle/build/build.h"
#include "middle/checks/checks.h"
#include "middle/checks/divergence.h"
#include "middle/checks/prove_uniformity.h"
#include "middle/eval/evaluator.h"
#include "middle/mir/dump.h"
#include "middle/mir/reach.h"
#include "middle/mir/verify.h"
#include "middle/panics/panics.h"
#include "middle/passes/passes.h"
#include "middle/passes/widen_vectors.h"
#include "middle/references/resolve.h"
#include "middle/thir/dump.h"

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

/// The file that a compilation starts from.
struct RootFile {
  std::string path;
  std::string text;
};

/// What a caller wants of the stages.
struct Plan {
  /// The compilation keeps each stage's form, and a file with no entry point is no error. Otherwise
  /// each function's form is freed once the next is made, so that its memory is used again while it
  /// is in the cache.
  bool keeps_stages = false;
  /// MIR is kept, or dumped for `Emit::Mir`, as this pass leaves it.
  MirPass shown = MirPass::Build;
  /// If this is set, nothing runs after that pass.
  std::optional<MirPass> last;
  /// The user's variables stay in memory, and are listed in `Compilation::variables`.
  bool shows_variables = false;
};

Plan plan_for_output(const CompileOptions& options) {
  if (options.emit != Emit::Ast && options.emit != Emit::Thir && options.emit != Emit::Mir)
    return {};
  // A dump comes with all the diagnostics about the shader's own code.
  return {.shown = options.mir_pass, .last = std::max(options.mir_pass, MirPass::Uniformity)};
}

class Pipeline {
 public:
  Pipeline(Compilation& unit, const CompileOptions& options, Plan plan)
      : unit_(unit), cx_(unit.cx), options_(options), plan_(plan) {
    for (const Code code : options.allowed) cx_.diagnostics.allow(code);
    // Once a process has started a thread, glibc's `malloc` takes locks. That costs the validator
    // more than the threads save.
    const bool validates = options.validate && !options.only_check && !plan.last;
    cx_.sharing.threads = options.threads == 0 && validates ? 1 : options.threads;
    if (options.always_shares) cx_.sharing.least_wave = 1;
  }

  /// Runs every stage. With no root file, it starts from the THIR that the compilation holds.
  void run(std::optional<RootFile> root) {
    if (root) {
      parse(std::move(*root));
      finished("parse");
      check_and_instantiate();
      find_what_is_reached();
      if (!plan_.keeps_stages) free_source();
      finished("thir");
      if (dumps(Emit::Thir)) text = thir::dump(unit_.thir, cx_).text();
    }

    build_mir();
    finished("mir");
    mir::check_initialization(module_, cx_);
    mir::check_stages(module_, cx_);
    mir::check_endless_loops(module_, cx_);
    if (!plan_.keeps_stages) mir::check_early_exits(module_, cx_);
    release_errors();
    if (!goes_on_after(MirPass::Build) || !select_entry()) return;

    mir::resolve_references(module_, cx_);
    if (!cx_.diagnostics.has_errors()) mir::split_groups(module_, cx_);
    if (!goes_on_after(MirPass::References)) return;
    mir::check_stage_operands(module_, cx_);
    mir::list_implicit_globals(module_, cx_);
    mir::check_divergence(module_, cx_);
    if (cx_.diagnostics.has_errors()) return;
    mir::prove_uniformity(module_, cx_);
    finished("flow");
    if (!goes_on_after(MirPass::Uniformity)) return;

    mir::fit_to_stages(module_, has_checks(), cx_);
    choose_emit_options();
    if (plan_.shows_variables) keep_variables();
    mir::spread_precision(module_);
    if (!goes_on_after(MirPass::Precision)) return;
    if (options_.optimize) mir::inline_calls(module_, cx_);
    mir::lower_exits(module_, exit_style());
    if (!goes_on_after(MirPass::Exits)) return;
    for (const FunctionId id : module_.callees_first) make_ssa(module_.functions[id]);
    if (!goes_on_after(MirPass::Ssa)) return;
    mir::lower_panics(module_, options_.reports_panics, cx_);
    if (!goes_on_after(MirPass::Panics)) return;
    mir::complete_stages(module_, cx_);
    mir::set_first_values(module_, !options_.unchecked, cx_);
    if (!goes_on_after(MirPass::FirstValues)) return;
    if (options_.reports_panics) mir::check_discriminants(module_, cx_);
    for (const FunctionId id : module_.callees_first) {
      mir::remove_dead_code(module_.functions[id], cx_);
    }
    finished("passes");
    if (!goes_on_after(MirPass::DeadCode)) return;

    const bool is_slow = check_tool_limits(module_, options_, cx_);
    if (cx_.diagnostics.has_errors()) return;
    emitted_ = backend::emit(module_, cx_, emit_);
    finished("emit");
    if (cx_.diagnostics.has_errors()) return;
    unit_.words = std::move(emitted_.words);
    if (options_.only_check || (is_slow && !give_warnings_early())) return;
    validate();
    if (options_.optimize) optimize();
    if (!plan_.keeps_stages) text = describe_module();
  }

  /// The text that `CompileOptions::emit` asks for.
  std::string text;
  std::vector<StageTime> timings;
  std::vector<UnitTest> tests;

 private:
  using Clock = std::chrono::steady_clock;

  void finished(std::string_view stage) {
    const Clock::time_point now = Clock::now();
    timings.push_back({stage, std::chrono::duration<double>(now - stage_start_).count()});
    stage_start_ = now;
  }

  bool dumps(Emit stage) const { return !plan_.keeps_stages && options_.emit == stage; }
  /// The loops that `Auto` makes portable are a safeguard, and are left out with the checks.
  Reconvergence exit_style() const {
    if (lacks_maximal_mode_) return Reconvergence::Portable;
    const bool is_bare = options_.omits_checks && options_.reconvergence == Reconvergence::Auto;
    return is_bare ? Reconvergence::Maximal : options_.reconvergence;
  }

  bool has_checks() const {
    return (!options_.unchecked || options_.builds_tests) && !options_.omits_checks;
  }
  bool is_portable() const { return options_.reconvergence == Reconvergence::Portable; }

  void parse(RootFile root) {
    cx_.diagnostics.hold(is_rust(root.path) ? Holding::Doubts : Holding::Lacks);
    ParseContext context{*unit_.sources, unit_.ast, cx_.diagnostics, options_.read_module};
    unit_.root =
        crates::load(root.path, std::move(root.text), options_.variant, options_.target, context);
  }

  /// A `.gpu` file on its own that lacks nothing is compiled whole, and is spared the search.
  void find_what_is_reached() {
    Diagnostics& diagnostics = cx_.diagnostics;
    if (diagnostics.has_held() || diagnostics.holds_doubts() || unit_.ast.crates.size() > 1) {
      reached_.emplace(unit_.ast, unit_.typed, unit_.thir, options_.entry, cx_);
    } else {
      diagnostics.hold(Holding::Nothing);
    }
  }

  /// From here on there is only code that is reached, so no error is held.
  void release_errors() {
    cx_.diagnostics.hold(Holding::Nothing);
    if (!reached_) return;
    reached_->release_errors(cx_.diagnostics);
    if (!cx_.diagnostics.has_errors()) reached_->prune(module_);
  }

  /// Goes from the syntax tree to THIR. The checker lives until then, as instances ask it for
  /// impls.
  void check_and_instantiate() {
    TypedProgram& typed = unit_.typed;
    sema::Checker checker(unit_.ast, cx_, typed, {plan_.keeps_stages, has_lacking_stage});
    thir::ConstantEvaluator evaluator(checker, typed);
    if (checker.check(evaluator)) {
      const auto constants = [&](AttributeOwner owner, ast::Name name, TypeId* generic) {
        return checker.attribute_constant(owner, name, generic);
      };
      check_declarations(unit_.ast, typed, constants, cx_);
      if (options_.builds_tests) tests = make_tests_entry_points(unit_.ast, typed, cx_);
    }
    finished("check");
    if (dumps(Emit::Ast)) text = dump_typed(unit_.ast, unit_.root, typed, cx_);
    unit_.thir = thir::Instances(checker, typed).into_module([&](FunctionId id) {
      if (!plan_.keeps_stages) typed[id].body = {};
    });
  }

  void free_source() {
    unit_.typed = {};
    unit_.ast = {std::move(unit_.ast.symbols)};  // The later stages' names are views of these.
  }

  void build_mir() {
    const auto done_with = [&](FunctionId id) {
      if (!plan_.keeps_stages) unit_.thir.functions[id].free_body();
    };
    module_ = mir::build_mir(unit_.thir, has_checks(), cx_, done_with, plan_.shows_variables);
    if (!plan_.keeps_stages) unit_.thir = {};
  }

  void keep_variables() {
    for (const FunctionId id : module_.callees_first) {
      mir::pin_named_locals(module_.functions[id]);
      for (mir::Local& local : module_.functions[id].locals) {
        if (local.name.empty()) continue;
        unit_.variables.push_back({fmt::format("variable {}", unit_.variables.size()), local});
        local.name = unit_.variables.back().key;
      }
    }
  }

  void make_ssa(mir::Function& function) {
    mir::split_locals(function, options_.optimize, cx_);
    mir::promote_locals(function, options_.debug_info, cx_);
    mir::widen_vectors(function, cx_);
    if (!options_.optimize) return;
    mir::merge_locals(function);
    mir::select_variants(function, cx_);
  }

  /// Verifies what a pass has left, and shows it if the plan says so. The result is false if there
  /// is an error, or if the plan ends here.
  bool goes_on_after(MirPass pass) {
    const bool is_sound = !cx_.diagnostics.has_errors();
    if (is_sound && (options_.verify || kAlwaysVerify)) {
      mir::verify(module_, cx_,
                  pass < MirPass::Exits ? mir::Exits::AsWritten : mir::Exits::Lowered);
    }
    if (pass == plan_.shown && plan_.keeps_stages) unit_.mir = module_;
    if (pass == plan_.shown && is_sound && dumps(Emit::Mir)) text = mir::dump(module_, cx_).text();
    return is_sound && pass != plan_.last;
  }

  /// An empty span at the start of the shader, for what concerns all of it.
  Span whole_file() const {
    const uint32_t start = unit_.sources->files().front().base();
    return {start, start};
  }

  /// Keeps only the entry point that was asked for, if one was. The result is false if none is
  /// left.
  bool select_entry() {
    if (module_.entry_points.empty()) {
      if (options_.builds_tests) return false;
      // A file that is only looked at may be a module of some shader.
      if (plan_.keeps_stages || (plan_.last && plan_.shown == MirPass::Build)) return false;
      cx_.diagnostics.report(Code::no_entry_point, whole_file(), "this file has no entry point")
          .help(
              "mark a function with `#[spirv(compute(threads(64)))]`, `#[spirv(vertex)]` or "
              "`#[spirv(fragment)]`");
      return false;
    }
    if (options_.entry.empty()) return true;
    const auto chosen = std::ranges::find(module_.entry_points, options_.entry, &EntryPoint::name);
    if (chosen != module_.entry_points.end()) {
      module_.entry_points = {*chosen};
      return true;
    }
    Diagnostic& error =
        cx_.diagnostics.report(Code::no_entry_point, whole_file(),
                               fmt::format("no entry point is named `{}`", options_.entry));
    for (const EntryPoint& entry : module_.entry_points) {
      error.label(entry.span, fmt::format("there is `{}`", entry.name));
    }
    return false;
  }

  void choose_emit_options() {
    emit_ = {options_.target, options_.debug_info, options_.fast_math};
    // Vulkan forbids the mode where a device may form new subgroups, so portable loops stand in.
    const mir::Reach regroups(module_, [](const IntrinsicInfo& each) {
      return each.stages == Stages::Tracing || each.stages == Stages::Calling ||
             each.stages == Stages::Intersection;
    });
    for (size_t i = 0; const Span opt_in : find_opt_ins(module_)) {
      const bool is_wanted =
          !is_portable() && (opt_in || options_.reconvergence == Reconvergence::Maximal);
      const bool is_allowed = !regroups.in(module_.entry_points[i++].function);
      emit_.maximal_reconvergence.push_back(is_wanted && is_allowed);
      lacks_maximal_mode_ |= is_wanted && !is_allowed;
    }
  }

  void validate() {
    if (const auto fault = fault_in(unit_.words, "validate")) {
      throw InternalError(fmt::format("the module for `{}` is invalid as emitted: {}",
                                      unit_.sources->files().front().path(), *fault));
    }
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

  /// The finished module as the text that was asked for, which is empty for `Emit::Spv`.
  std::string describe_module() {
    if (options_.emit == Emit::Spv) return {};
    if (options_.emit == Emit::SpvAsm) return spirv::disassemble(unit_.words);
    emitted_.words = unit_.words;
    if (options_.emit == Emit::Reflect) return backend::reflect_json(module_, cx_, emit_, emitted_);
    return backend::c_header(module_, cx_, emit_, emitted_,
                             options_.c_prefix.empty()
                                 ? shader_name(unit_.sources->files().front().path())
                                 : options_.c_prefix);
  }

  Compilation& unit_;
  Context& cx_;
  const CompileOptions& options_;
  Plan plan_;
  std::optional<Reached> reached_;
  mir::Module module_;
  backend::EmitOptions emit_;
  /// Some entry point wants maximal reconvergence and cannot have it.
  bool lacks_maximal_mode_ = false;
  backend::Emitted emitted_;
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
    Pipeline pipeline(unit, options, plan_for_output(options));
    pipeline.run(RootFile{std::move(path), std::move(text)});
    result.tests = std::move(pipeline.tests);
    result.timings = std::move(pipeline.timings);
    result.diagnostics = unit.cx.diagnostics.finish(options.deny_warnings);
    result.sources = std::move(unit.sources);
    if (!result.ok()) return;
    result.words = std::move(unit.words);
    result.text = std::move(pipeline.text);
  });
  return result;
}

std::unique_ptr<Compilation> compile_stages(std::string path, std::string text,
                                            const CompileOptions& options) {
  auto unit = std::make_unique<Compilation>();
  with_deep_stack([&] {
    Pipeline(*unit, options, {.keeps_stages = true})
        .run(RootFile{std::move(path), std::move(text)});
    // This check comes last, so that a shader which only it rejects can still be shown running.
    mir::check_early_exits(unit->mir, unit->cx);
  });
  unit->diagnostics = unit->cx.diagnostics.finish(options.deny_warnings);
  return unit;
}

std::unique_ptr<Compilation> compile_with_variables(std::string path, std::string text,
                                                    CompileOptions options) {
  options.debug_info = options.only_check = true;
  auto unit = std::make_unique<Compilation>();
  with_deep_stack([&] {
    Pipeline(*unit, options, {.keeps_stages = true, .shows_variables = true})
        .run(RootFile{std::move(path), std::move(text)});
  });
  return unit;
}

std::unique_ptr<Compilation> rebuild_mir(const Compilation& shader, thir::Module changed,
                                         MirPass last) {
  auto unit = std::make_unique<Compilation>();
  *unit->sources = *shader.sources;
  unit->cx.types = shader.cx.types;
  unit->cx.constants = shader.cx.constants;
  unit->thir = std::move(changed);
  const CompileOptions options{.omits_checks = true};
  with_deep_stack([&] {
    Pipeline(*unit, options, {.keeps_stages = true, .shown = last, .last = last}).run(std::nullopt);
  });
  return unit;
}

}  // namespace gpuc
