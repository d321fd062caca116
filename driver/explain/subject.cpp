#include "driver/explain/subject.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "backend/spirv/read/structure.h"
#include "backend/spirv/structurize/rules.h"
#include "backend/spirv/tools/spirv_tools.h"
#include "driver/compile/stages.h"
#include "driver/explain/assembly.h"
#include "driver/render/render.h"
#include "driver/render/terminal.h"
#include "frontend/base/deep_stack.h"
#include "frontend/base/error.h"
#include "frontend/base/files.h"
#include "frontend/base/input_path.h"
#include "frontend/base/limits.h"
#include "middle/mir/dump.h"
#include "middle/thir/dump.h"

namespace gpuc::explain {
namespace {

constexpr size_t kQuotedColumns = 100;

/// These are the edges of a shortest way between two blocks, if there is one.
std::vector<Edge> way_between(const spirv::Function& function, spirv::BlockId from,
                              spirv::BlockId to) {
  std::map<spirv::BlockId, spirv::BlockId> before = {{from, from}};
  std::vector<spirv::BlockId> reached = {from};
  for (size_t done = 0; done < reached.size(); ++done) {
    for (const spirv::BlockId next : function.blocks[reached[done]].successors) {
      if (before.emplace(next, reached[done]).second) reached.push_back(next);
    }
  }
  std::vector<Edge> way;
  for (; before.contains(to) && to != from; to = before[to])
    way.emplace_back(function.blocks[before[to]].label, function.blocks[to].label);
  return way;
}

/// These are the edges that a violation's message names, or else those that lead to its fault.
std::vector<Edge> edges_of(const spirv::Violation& violation, const spirv::Function& function) {
  const auto label = [&](spirv::BlockId block) { return function.blocks[block].label; };
  std::vector<Edge> edges;
  if (violation.target) {
    edges.emplace_back(label(violation.block), label(violation.target));
    if (violation.rule == spirv::Rule::UndeclaredJoin ||
        violation.rule == spirv::Rule::LoopBackEdge) {
      for (const spirv::BlockId other : violation.related) {
        if (std::ranges::count(function.blocks[other].successors, violation.target) != 0)
          edges.emplace_back(label(other), label(violation.target));
      }
    }
  } else if (violation.rule == spirv::Rule::MissingMerge) {
    for (const spirv::BlockId next : function.blocks[violation.block].successors)
      edges.emplace_back(label(violation.block), label(next));
  } else {
    // The related blocks are listed from the outside in.
    for (size_t at = 0; at < violation.related.size(); ++at) {
      const bool is_last = at + 1 == violation.related.size();
      const spirv::BlockId from = violation.related[at];
      const spirv::BlockId to = is_last ? violation.block : violation.related[at + 1];
      if (to == function.blocks[from].continue_block) {
        edges.emplace_back(label(from), label(to));
      } else {
        std::ranges::copy(way_between(function, from, to), std::back_inserter(edges));
      }
    }
  }
  return edges;
}

Problem problem_of(const spirv::Violation& violation, const Subject& subject) {
  const spirv::Module& module = subject.module;
  const spirv::Function& function = module.functions[violation.function];
  const spirv::Block& block = function.blocks[violation.block];
  const spirv::RuleInfo& rule = spirv::info(violation.rule);
  Problem problem{.code = std::string(rule.name),
                  .line = subject.source.line_of(module, block.terminator()),
                  .block = block.label};
  for (const spirv::BlockId other : violation.related) {
    problem.related.push_back(function.blocks[other].label);
  }
  problem.edges = edges_of(violation, function);

  std::string& text = problem.text;
  text = fmt::format("error[{}]: {}\n --> {}, in `{}`\n", rule.name, printable(violation.message),
                     problem.line ? subject.source.place(problem.line) : printable(subject.path),
                     printable(spirv::function_name(module, function.id)));
  if (problem.line) text += "  | " + subject.source.excerpt(problem.line, kQuotedColumns) + "\n";
  text += fmt::format("  = rule: {}\n  = help: {}\n", rule.statement, printable(violation.help));
  return problem;
}

/// The files that the module's lines name. The one that was asked for comes first.
void add_sources(Subject& subject, const run::Shader& shader, FileNames& names) {
  std::set<std::string_view> named;
  for (const spirv::Instruction& in : subject.module.instructions) {
    if (in.line) named.insert(subject.module.string(in.line.file));
  }
  for (const bool is_main : {true, false}) {
    for (const auto& [path, text] : shader.sources) {
      const std::string& name = names.of(path);
      if (named.contains(name) && is_main == (path == shader.path)) subject.source.add(name, text);
    }
  }
}

void load_spirv(Subject& subject, const std::string& path, run::LoadOptions options,
                Naming naming) {
  options.validate = false;
  const run::Shader shader = run::load_shader(path, options);
  const std::optional<std::string> complaint = run::complaint_about(shader.words, options);
  subject.files = shader.files();
  const spirv::Module module = spirv::Module::read(path, shader.words);
  // A binary names its source by where that was when it was built.
  const auto main = std::ranges::find_if(module.sources, &spirv::Source::file);
  const bool has_source = shader.language != run::Language::Glsl && main != module.sources.end();
  FileNames names(naming, has_source ? main->path : path);

  if (shader.language == run::Language::SpirvAssembly) {
    const std::string assembly = run::read_text(path);
    subject.module = annotated(module, assembly, subject.path);
    subject.source.add(subject.path, assembly);
    subject.source.is_assembly = true;
  } else {
    subject.module = names.renamed(module);
    add_sources(subject, shader, names);
  }
  if (subject.source.files.empty()) {
    const std::string assembly = spirv::disassemble(subject.module.words());
    const std::string name = subject.path + " (disassembled)";
    subject.module = spirv::Module::read(path, with_lines(subject.module, assembly, name));
    subject.source.add(name, assembly);
    subject.source.is_assembly = true;
  }
  if (!complaint) return;

  subject.is_structured = false;
  for (const spirv::Violation& violation : spirv::find_violations(subject.module)) {
    subject.problems.push_back(problem_of(violation, subject));
  }
  if (subject.problems.empty()) {
    throw Failure(fmt::format("{}: invalid SPIR-V: {}", path, *complaint));
  }
}

/// Marks the early-exit path that holds the operation, from there to its exits.
void mark_exits(Problem& problem, const spirv::Function& function,
                const spirv::Structure& structure, spirv::BlockId first) {
  problem.block = function.blocks[first].label;
  const spirv::NodeId loop = structure.places[first].leaves_early;
  if (!loop) return;
  problem.related = {function.blocks[structure.loop(loop).header].label};
  std::set<spirv::BlockId> seen = {first};
  for (std::vector<spirv::BlockId> work = {first}; !work.empty();) {
    const spirv::Block& block = function.blocks[work.back()];
    work.pop_back();
    for (const spirv::BlockId next : block.successors) {
      problem.edges.emplace_back(block.label, function.blocks[next].label);
      if (structure.places[next].leaves_early == loop && seen.insert(next).second)
        work.push_back(next);
    }
  }
}

/// The only error that leaves a module is about a subgroup operation, or a call that leads to one.
void find_errors_in_graph(Subject& subject) {
  const spirv::Module& module = subject.module;
  const spirv::SiteFinder operations(module, {spirv::SiteKind::Subgroup, spirv::SiteKind::Barrier});
  std::multimap<LineId, Problem*> unplaced;
  for (Problem& problem : subject.problems) {
    if (problem.is_error) unplaced.emplace(problem.line, &problem);
  }
  for (const spirv::Function& function : module.functions) {
    if (unplaced.empty()) return;
    const spirv::Structure structure = spirv::read_structure(module, function);
    // A line may also hold an operation that is not at fault.
    for (const bool is_early_exit : {true, false}) {
      for (const spirv::Site& site : structure.sites) {
        const auto problem = unplaced.find(subject.source.line_of(module, *site.instruction));
        if (problem == unplaced.end() || operations.behind(*site.instruction) == nullptr ||
            is_early_exit != static_cast<bool>(structure.places[site.block].leaves_early)) {
          continue;
        }
        mark_exits(*problem->second, function, structure, site.block);
        unplaced.erase(problem);
      }
    }
  }
}

/// Returns false if the errors left no module.
bool load_gpu(Subject& subject, const std::string& path, const run::LoadOptions& options,
              Naming naming, bool wants_variables) {
  const std::string text = read_file(path, limits::kSourceBytes);
  const std::unique_ptr<Compilation> stages =
      compile_stages(path, text, run::compile_options(options));
  fmt::print(
      stderr, "{}",
      render_diagnostics(stages->diagnostics, *stages->sources, {.color = stderr_wants_color()}));
  if (stages->words.empty()) {
    if (std::ranges::count(stages->diagnostics, Severity::Error, &Diagnostic::severity) != 0)
      return false;
    throw Failure(fmt::format("{}: there is no entry point to explain", path));
  }
  for (const SourceFile& file : stages->sources->files()) {
    if (!file.is_library()) subject.files.push_back(file.path());
  }
  FileNames names(naming, path);
  const SourceMap sources = names.renamed(*stages->sources);
  subject.module = names.renamed(spirv::Module::read(path, std::move(stages->words)));
  for (const SourceFile& file : sources.files()) {
    if (!file.is_library() && !is_manifest(file.path()))
      subject.source.add(file.path(), file.text());
  }
  const auto line_of = [&](Span span) {
    return span ? subject.source.find(sources.file_of(span).path(),
                                      sources.file_of(span).line_of(span.begin))
                : LineId();
  };
  with_deep_stack([&] {
    for (const Listing::Line& line : thir::dump(stages->thir, stages->cx).lines) {
      subject.thir.push_back({printable(line.text), line_of(line.span)});
    }
    for (const Listing::Line& line : mir::dump(stages->mir, stages->cx).lines) {
      subject.mir.push_back({printable(line.text), line_of(line.span)});
    }
  });
  for (const Diagnostic& diagnostic :
       std::span(stages->diagnostics).first(std::min(stages->diagnostics.size(), kMostShown))) {
    subject.problems.push_back({.is_error = diagnostic.severity == Severity::Error,
                                .code = std::string(info(diagnostic.code).name),
                                .text = render_human(diagnostic, sources),
                                .line = line_of(diagnostic.primary.span)});
  }
  find_errors_in_graph(subject);
  // The optimiser's blocks have no counterparts in a module that keeps its variables.
  subject.has_source_variables = !options.optimize;
  if (wants_variables && subject.has_source_variables)
    subject.twin = twin_of_source(path, text, run::compile_options(options), line_of);
  if (subject.twin) subject.twin->module = names.renamed(subject.twin->module);
  return true;
}

}  // namespace

bool Subject::is_rejected() const { return std::ranges::any_of(problems, &Problem::is_error); }

std::optional<Subject> load_subject(const std::string& path, const run::LoadOptions& options,
                                    Medium medium) {
  const Naming naming = medium == Medium::Terminal ? Naming::AsGiven : Naming::FromShader;
  Subject subject{.path = FileNames(naming, path).of(path), .language = run::language_of(path)};
  if (subject.language != run::Language::Gpu) {
    load_spirv(subject, path, options, naming);
  } else if (!load_gpu(subject, input_file(path), options, naming, medium == Medium::Page)) {
    return std::nullopt;
  }
  return subject;
}

std::vector<std::string> spelling_of(const spirv::Module& module) {
  const std::string text = spirv::disassemble(module.words());
  const std::vector<std::string_view> lines = lines_of(text);
  std::vector<std::string> spelling;
  for (const Statement& statement : statements_of(text)) {
    const std::string_view line = lines[statement.line - 1];
    spelling.push_back(printable(line.substr(line.find_first_not_of(' '))));
  }
  spelling.resize(module.instructions.size());
  return spelling;
}

std::vector<StageLine> disassembly(const spirv::Module& module, const Source& source) {
  const std::vector<std::string> spelling = spelling_of(module);
  std::vector<StageLine> listing;
  uint32_t block = 0;
  for (const spirv::Instruction& in : module.instructions) {
    if (in.opcode == spv::OpLabel) block = in.result;
    const bool is_text = in.opcode == spv::OpString || in.opcode == spv::OpSource ||
                         in.opcode == spv::OpSourceContinued;
    if (!is_text && !module.is_debug_info(in)) {
      const bool is_indented = block != 0 && in.opcode != spv::OpLabel;
      listing.push_back({(is_indented ? "  " : "") + spelling[in.index.index],
                         in.opcode == spv::OpLabel ? LineId() : source.line_of(module, in), block});
    }
    if (spirv::is_terminator(in.opcode)) block = 0;
  }
  return listing;
}

}  // namespace gpuc::explain
