#include "driver/explain/outline.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "driver/explain/condition.h"
#include "driver/render/terminal.h"

namespace gpuc::explain {
namespace {

using spirv::BlockId;
using spirv::Sequence;

constexpr size_t kMoreForCondition = 8;

class Outliner {
 public:
  Outliner(const spirv::Module& module, const spirv::Function& function,
           const spirv::Structure& structure, const Source& source, size_t columns)
      : module_(module),
        function_(function),
        structure_(structure),
        source_(source),
        columns_(columns),
        roles_(roles_of(module, function)),
        has_branch_row_(function.blocks.size(), false) {
    for (const BlockId id : function.blocks.ids()) {
      const spirv::Block& block = function.blocks[id];
      has_branch_row_[id] = block.merge != nullptr || block.terminator().opcode != spv::OpBranch;
    }
    for (const spirv::Node& node : structure.nodes) {
      if (const auto* exit = std::get_if<spirv::ExitNode>(&node.kind))
        has_branch_row_[exit->from] = true;
    }
  }

  std::vector<OutlineRow> run() {
    add({.code = fmt::format("fn {} {{", printable(spirv::function_name(module_, function_.id)))});
    nest(structure_.body);
    add({.code = "}"});
    return std::move(rows_);
  }

 private:
  std::string name(BlockId block) const {
    return block_name(module_, function_.blocks[block].label);
  }

  std::string condition(BlockId block, bool is_negated) const {
    return shortened(condition_of(module_, function_.blocks[block], is_negated),
                     columns_ + kMoreForCondition);
  }

  void add(OutlineRow row) {
    row.depth = depth_;
    rows_.push_back(std::move(row));
  }

  /// A row about the way in which a block ends.
  void add_branch(BlockId block, std::string code, std::string note) {
    add({.code = std::move(code),
         .note = std::move(note),
         .line = source_.line_of(module_, function_.blocks[block].terminator()),
         .block = function_.blocks[block].label,
         .is_early_exit = static_cast<bool>(structure_.places[block].leaves_early)});
  }

  void nest(const Sequence& sequence) {
    ++depth_;
    for (const spirv::NodeId node : sequence) {
      std::visit([&](const auto& kind) { write(kind); }, structure_.nodes[node].kind);
    }
    --depth_;
  }

  void write(const spirv::BlockNode& node) {
    const spirv::Block& block = function_.blocks[node.block];
    const spirv::BlockPlace& place = structure_.places[node.block];
    std::vector<std::string> notes = roles_[node.block];
    if (place.leaves_early) {
      notes.push_back("early-exit path of loop " +
                      name(structure_.loop(place.leaves_early).header));
    }
    if (!place.reachable) notes.emplace_back("never reached");

    const std::vector<const spirv::Instruction*> sites = notable_sites(block);
    std::vector<std::string> work;
    work.reserve(sites.size());
    for (const spirv::Instruction* site : sites) {
      work.push_back(printable(spirv::describe_site(module_, *site)));
    }

    std::vector<LineId> lines = source_.telling_lines(module_, block.instructions);
    LineId line = lines.empty() ? LineId() : lines.front();
    if (has_branch_row_[node.block])
      std::erase(lines, source_.line_of(module_, block.terminator()));
    std::erase_if(lines, [&](LineId id) { return source_.lines[id].text.ends_with('{'); });
    if (!sites.empty()) {
      line = source_.line_of(module_, *sites.front());
    } else if (!lines.empty() && !source_.is_assembly) {
      line = lines.front();
      work.push_back(source_.excerpt(line, columns_) + (lines.size() > 1 ? " …" : ""));
    }
    add({.code = fmt::format("{}{}{}", name(node.block), work.empty() ? "" : ": ",
                             fmt::join(work, ", ")),
         .note = fmt::to_string(fmt::join(notes, ", ")),
         .line = line,
         .block = block.label,
         .is_early_exit = static_cast<bool>(place.leaves_early)});
  }

  void write(const spirv::ExitNode& exit) {
    const spirv::Instruction& end = function_.blocks[exit.from].terminator();
    add_branch(exit.from, exit_word(module_, exit.kind, end),
               exit.target ? "to " + name(exit.target) : "");
  }

  void write(const spirv::SelectionNode& selection) {
    const bool is_negated = selection.if_true.empty() && !selection.if_false.empty();

    add_branch(selection.header, fmt::format("if {} {{", condition(selection.header, is_negated)),
               selection.merge ? fmt::format("header {}, merge {}", name(selection.header),
                                             name(selection.merge))
                               : "needs no merge");
    nest(is_negated ? selection.if_false : selection.if_true);
    if (!is_negated && !selection.if_false.empty()) {
      add({.code = "} else {"});
      nest(selection.if_false);
    }
    add({.code = "}"});
  }

  void write(const spirv::SwitchNode& node) {
    add_branch(node.header, fmt::format("switch {} {{", condition(node.header, false)),
               fmt::format("header {}, merge {}", name(node.header), name(node.merge)));
    for (const spirv::Case& entry : node.cases) {
      add({.code = entry.is_default ? "default:"
                                    : fmt::format("case {}:", fmt::join(entry.values, ", "))});
      nest(entry.body);
    }
    add({.code = "}"});
  }

  void write(const spirv::LoopNode& loop) {
    std::string note = fmt::format("header {}, merge {}, continue target {}", name(loop.header),
                                   name(loop.merge), name(loop.continue_target));
    if (!loop.can_repeat) note += ", never repeats";
    const std::string control = describe(loop.control);
    add_branch(loop.header, control.empty() ? "loop {" : fmt::format("#[{}] loop {{", control),
               note);
    nest(loop.body);
    if (!loop.continuing.empty()) {
      add({.code = "} continuing {"});
      nest(loop.continuing);
    }
    add({.code = "}"});
  }

  const spirv::Module& module_;
  const spirv::Function& function_;
  const spirv::Structure& structure_;
  const Source& source_;
  size_t columns_;
  const Store<BlockId, std::vector<std::string>> roles_;
  /// Whether a row of its own shows how the block ends.
  Store<BlockId, bool> has_branch_row_;
  std::vector<OutlineRow> rows_;
  uint32_t depth_ = 0;
};

}  // namespace

std::vector<OutlineRow> outline(const spirv::Module& module, const spirv::Function& function,
                                const spirv::Structure& structure, const Source& source,
                                size_t columns) {
  return Outliner(module, function, structure, source, columns).run();
}

Store<BlockId, std::vector<std::string>> roles_of(const spirv::Module& module,
                                                  const spirv::Function& function) {
  Store<BlockId, std::vector<std::string>> roles(function.blocks.size());
  for (const BlockId id : function.blocks.ids()) {
    const spirv::Block& block = function.blocks[id];
    if (block.merge == nullptr) continue;
    roles[block.merge_block].push_back(
        fmt::format("merge of {} {}", construct_word(block), block_name(module, block.label)));
    if (!block.is_loop_header()) continue;
    roles[id].emplace_back("loop header");
    roles[block.continue_block].emplace_back("continue target");
  }
  return roles;
}

std::string_view construct_word(const spirv::Block& header) {
  if (header.is_loop_header()) return "loop";
  return header.terminator().opcode == spv::OpSwitch ? "switch" : "if";
}

std::string exit_word(const spirv::Module& module, spirv::ExitKind kind,
                      const spirv::Instruction& end) {
  return kind == spirv::ExitKind::Kill ? spirv::describe_site(module, end)
                                       : std::string(describe(kind));
}

std::vector<const spirv::Instruction*> notable_sites(const spirv::Block& block) {
  std::vector<const spirv::Instruction*> sites;
  for (const spirv::Instruction& in : block.instructions) {
    if (spirv::site_kind(in.opcode) && &in != &block.terminator()) sites.push_back(&in);
  }
  return sites;
}

std::string block_name(const spirv::Module& module, uint32_t label) {
  constexpr size_t kColumns = 80;
  return shortened(printable(spirv::id_name(module, label)), kColumns);
}

}  // namespace gpuc::explain
