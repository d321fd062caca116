// Writes each entry point's control flow as an outline, less the habits of its compiler, and lines
// the two outlines up.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "backend/spirv/read/structure.h"
#include "driver/compare/comparison.h"

namespace gpuc::compare {
namespace {

using spirv::ExitKind;
using spirv::SiteKind;

/// Expanding calls can make a tree exponentially larger than its module.
constexpr size_t kMostNodes = 200'000;
constexpr size_t kMostDepth = 1000;
constexpr size_t kMostAlignmentCells = 1 << 22;

struct Item;
using Outline = std::vector<Item>;

struct Item {
  std::string text;
  uint32_t line = 0;
  Outline inside = {};
  bool leaves = false;
  /// Whether it, or anything inside, is a loop or a site.
  bool matters = false;
};

bool matters(const Outline& outline) { return std::ranges::any_of(outline, &Item::matters); }
bool leaves(const Outline& outline) { return !outline.empty() && outline.back().leaves; }

/// An exit that only does what reaching the end would.
void drop_last(Outline& outline, std::string_view exit) {
  if (!outline.empty() && outline.back().text == exit) outline.pop_back();
}

class Outliner {
 public:
  explicit Outliner(const run::Loaded& loaded) : loaded_(loaded), module_(loaded.module) {}

  Outline of_function(uint32_t id) {
    const spirv::Function& function = module_.function(id);
    if (!structures_.contains(id)) structures_[id] = spirv::read_structure(module_, function);
    const Scope scope{function, structures_.at(id)};
    Outline outline = of_sequence(scope, scope.structure.body);
    drop_last(outline, "return");
    return outline;
  }

  bool complete() const { return complete_; }

 private:
  struct Scope {
    const spirv::Function& function;
    const spirv::Structure& structure;

    /// A terminator often has no line of its own.
    uint32_t line(spirv::BlockId block) const {
      const auto instructions = function.blocks[block].instructions;
      const auto last = std::find_if(instructions.rbegin(), instructions.rend(),
                                     [](auto& i) { return static_cast<bool>(i.line); });
      return last == instructions.rend() ? 0 : last->line.line;
    }
  };

  Outline of_sequence(const Scope& scope, const spirv::Sequence& sequence) {
    Outline outline;
    nodes_ += sequence.size();
    if (nodes_ > kMostNodes || depth_ > kMostDepth) complete_ = false;
    if (!complete_) return outline;
    ++depth_;
    for (const spirv::NodeId node : sequence) {
      std::visit([&](const auto& kind) { add(scope, kind, outline); },
                 scope.structure.nodes[node].kind);
    }
    --depth_;
    return outline;
  }

  /// The branches within `as` or `signum` are not the author's.
  bool is_library(uint32_t function) const {
    if (!loaded_.shader.compiled.sources) return false;
    for (const spirv::Instruction& instruction : module_.function(function).instructions) {
      if (!instruction.line) continue;
      const auto& files = loaded_.shader.compiled.sources->files();
      const auto file =
          std::ranges::find(files, module_.string(instruction.line.file), &SourceFile::path);
      return file == files.end() || file->is_library();
    }
    return true;
  }

  void add(const Scope& scope, const spirv::BlockNode& node, Outline& outline) {
    if (!scope.structure.places[node.block].reachable) return;
    for (const spirv::Instruction& instruction : scope.function.blocks[node.block].instructions) {
      const auto site = spirv::site_kind(instruction.opcode);
      if (site == SiteKind::Call) {
        const bool library = is_library(instruction.operand(0));
        for (Item& item : of_function(instruction.operand(0))) {
          if (library && (!item.matters || item.text.starts_with("loop"))) continue;
          if (library) item.line = instruction.line.line;
          outline.push_back(std::move(item));
        }
      } else if (site == SiteKind::Subgroup || site == SiteKind::Barrier ||
                 site == SiteKind::Demote || site == SiteKind::Pipeline) {
        outline.push_back({.text = spirv::describe_site(module_, instruction),
                           .line = instruction.line.line,
                           .matters = true});
      }
    }
  }

  void add(const Scope& scope, const spirv::ExitNode& node, Outline& outline) const {
    if (node.kind == ExitKind::Unreachable || !scope.structure.places[node.from].reachable) return;
    const spirv::Instruction& end = scope.function.blocks[node.from].instructions.back();
    outline.push_back({.text = node.kind == ExitKind::Kill
                                   ? spirv::describe_site(module_, end)
                                   : std::string(spirv::describe(node.kind)),
                       .line = scope.line(node.from),
                       .leaves = true,
                       .matters = node.kind == ExitKind::Kill});
  }

  /// What `&&` and `||` become, where another compiler may not branch at all.
  bool only_joins_conditions(const Scope& scope, const spirv::SelectionNode& node) const {
    return node.merge &&
           std::ranges::any_of(scope.function.blocks[node.merge].instructions, [&](auto& i) {
             return i.opcode == spv::OpPhi && module_.def(i.type).opcode == spv::OpTypeBool;
           });
  }

  /// Negating a condition, or putting the rest in an `else` after an exit, changes nothing here.
  void add(const Scope& scope, const spirv::SelectionNode& node, Outline& outline) {
    Outline first = of_sequence(scope, node.if_true);
    Outline second = of_sequence(scope, node.if_false);
    if (first.empty() && second.empty() && only_joins_conditions(scope, node)) return;
    if (first.empty() || (leaves(second) && (!leaves(first) || second.size() < first.size())))
      std::swap(first, second);
    const bool has_else = !second.empty() && !leaves(first);
    const uint32_t line = scope.line(node.header);
    const bool any_matters = matters(first) || matters(second);
    outline.push_back({"if", line, std::move(first), false, any_matters});
    if (has_else) {
      outline.push_back({"else", 0, std::move(second), false, any_matters});
    } else {
      std::ranges::move(second, std::back_inserter(outline));
    }
  }

  void add(const Scope& scope, const spirv::SwitchNode& node, Outline& outline) {
    std::vector<spirv::Case> cases = node.cases;
    for (spirv::Case& arm : cases) std::ranges::sort(arm.values);
    std::ranges::sort(cases, {},
                      [](const spirv::Case& c) { return std::pair(c.is_default, c.values); });
    Item item{"switch", scope.line(node.header)};
    for (const spirv::Case& arm : cases) {
      Item label{arm.is_default ? "default" : "case", 0, of_sequence(scope, arm.body)};
      if (arm.is_default && label.inside.empty()) continue;
      for (const uint64_t value : arm.values) label.text += fmt::format(" {}", value);
      item.matters |= matters(label.inside);
      item.inside.push_back(std::move(label));
    }
    outline.push_back(std::move(item));
  }

  void add(const Scope& scope, const spirv::LoopNode& node, Outline& outline) {
    Outline body = of_sequence(scope, node.body);
    drop_last(body, "continue");
    std::ranges::move(of_sequence(scope, node.continuing), std::back_inserter(body));
    const std::string control = spirv::describe(node.control);
    outline.push_back({control.empty() ? "loop" : fmt::format("loop [{}]", control),
                       scope.line(node.header), std::move(body), false, true});
  }

  const run::Loaded& loaded_;
  const spirv::Module& module_;
  std::map<uint32_t, spirv::Structure> structures_;
  size_t nodes_ = 0;
  size_t depth_ = 0;
  bool complete_ = true;
};

void flatten(const Outline& outline, uint32_t depth, std::vector<Row>& rows) {
  for (const Item& item : outline) {
    rows.push_back({depth, item.text, item.line});
    flatten(item.inside, depth + 1, rows);
  }
}

bool alike(const Row& a, const Row& b) { return a.depth == b.depth && a.text == b.text; }

/// By a longest common subsequence, or row by row where that would take too long.
void align(const std::vector<Row>& a, const std::vector<Row>& b, Structures& result) {
  const size_t width = b.size() + 1;
  const bool exact = (a.size() + 1) * width <= kMostAlignmentCells;
  std::vector<uint16_t> common(exact ? (a.size() + 1) * width : 0);
  for (size_t i = a.size(); exact && i-- > 0;) {
    for (size_t j = b.size(); j-- > 0;) {
      common[i * width + j] =
          alike(a[i], b[j]) ? common[(i + 1) * width + j + 1] + 1
                            : std::max(common[(i + 1) * width + j], common[i * width + j + 1]);
    }
  }
  for (size_t i = 0, j = 0; i < a.size() || j < b.size();) {
    if (i < a.size() && j < b.size() && alike(a[i], b[j])) {
      result.lines.push_back({a[i++], b[j++]});
      continue;
    }
    result.same = false;
    const bool take_a =
        j == b.size() ||
        (i < a.size() &&
         (exact ? common[(i + 1) * width + j] >= common[i * width + j + 1] : i <= j));
    if (take_a) {
      result.lines.push_back({a[i++], std::nullopt});
    } else {
      result.lines.push_back({std::nullopt, b[j++]});
    }
  }
}

}  // namespace

Structures compare_structures(const Pair& pair) {
  Structures result;
  Both<std::vector<Row>> rows;
  for (size_t side = 0; side < 2; ++side) {
    const run::Loaded& loaded = pair.sides[side].file->as_written();
    const uint32_t function = entry_point_of(loaded.module, pair.sides[side].entry).function;
    Outliner outliner(loaded);
    flatten(outliner.of_function(function), 0, rows[side]);
    if (outliner.complete()) continue;
    rows[side] = {{0, "(too large to show)", 0}};
    result.same = false;
  }
  align(rows[0], rows[1], result);
  return result;
}

}  // namespace gpuc::compare
