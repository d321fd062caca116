#include "backend/spirv/structurize/rewrite.h"

#include <fmt/format.h>

#include <map>
#include <unordered_map>

#include "frontend/base/error.h"

namespace gpuc::spirv::structurizer {
namespace {

/// How many pointers deep one pointer may be derived from another.
constexpr uint32_t kMaxRecomputed = 1000;

/// A local variable, and the types of what it holds and of what is put in it.
struct Variable {
  uint32_t id = 0;
  uint32_t stored_type = 0;
  uint32_t value_type = 0;
};

/// The parts of a new block, which grow separately.
struct Text {
  uint32_t label = 0;
  Words phis;
  Words body;
  Words spills;
  Words ending;
  /// Values that were loaded or computed again in this block.
  std::unordered_map<uint32_t, uint32_t> copies;
};

Edges<NewBlockId> edges_of(const Arrangement& arrangement, bool with_merges) {
  Edges<NewBlockId> edges;
  for (const NewBlock& block : arrangement.blocks) {
    std::vector<NewBlockId> targets;
    targets.reserve(block.branches.size());
    for (const Branch& branch : block.branches) targets.push_back(branch.target);
    std::ranges::sort(targets);
    targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
    for (const NewBlockId declared : {block.continue_target, block.merge}) {
      if (with_merges && declared) targets.push_back(declared);
    }
    edges.add(std::move(targets));
  }
  return edges;
}

class Rewriter {
 public:
  Rewriter(const Plan& plan, const Arrangement& arrangement, ModuleEditor& editor)
      : graph_(plan.graph),
        function_(*graph_.function),
        arrangement_(arrangement),
        blocks_(arrangement.blocks),
        editor_(editor),
        module_(editor.module()),
        dominators_(edges_of(arrangement, false), NewBlockId(0)),
        texts_(blocks_.size()) {}

  void run() {
    const std::vector<NewBlockId> order =
        reverse_postorder(edges_of(arrangement_, true), NewBlockId(0));
    for (const NewBlockId id : order) survey(id);
    for (const NewBlockId id : order) write_body(id);
    for (const NewBlockId id : order) write_phis(id);
    for (const NewBlockId id : order) write_ending(id);
    forget_dropped_ids();
    editor_.replace(function_, assemble(order));
  }

 private:
  const Block* original(VertexId vertex) const { return vertex ? graph_.block(vertex) : nullptr; }
  uint32_t label(NewBlockId id) const { return texts_[id].label; }

  /// Gives the block its label, and notes what it defines.
  void survey(NewBlockId id) {
    const Block* code = original(blocks_[id].code);
    const Block* named = code != nullptr ? code : original(blocks_[id].replaces);
    texts_[id].label = named != nullptr ? named->label : editor_.new_id();
    defined_in_[label(id)] = id;
    if (blocks_[id].replaces && blocks_[id].branches.size() == 1 && !dominators_.reachable(id)) {
      dead_latches_[blocks_[id].branches.front().target] = id;
    }
    if (code == nullptr) return;
    for (const Instruction& in : code->instructions.subspan(1)) {
      if (in.result != 0)
        defined_in_[in.result] = in.opcode == spv::OpVariable ? NewBlockId(0) : id;
    }
  }

  void forget_dropped_ids() {
    for (const Block& block : function_.blocks) {
      for (const Instruction& in : block.instructions) {
        if (in.result != 0 && !defined_in_.contains(in.result)) editor_.forget(in.result);
      }
    }
  }

  // Values.

  Variable new_variable(uint32_t stored_type, uint32_t value_type) {
    const uint32_t pointer = editor_.local_pointer_to(stored_type);
    return {emit(variables_, spv::OpVariable, pointer, {spv::StorageClassFunction}), stored_type,
            value_type};
  }

  Variable variable_for(const Instruction& value) {
    const Variable variable = new_variable(editor_.local_type(value.type), value.type);
    if (is_address(module_.def(value.type))) {
      editor_.decorate(variable.id, spv::DecorationAliasedPointer);
    }
    return variable;
  }

  const Variable& own_variable(Variable& variable, std::string_view name) {
    if (variable.id == 0) {
      variable = new_variable(editor_.uint_type(), editor_.uint_type());
      editor_.name(variable.id, name);
    }
    return variable;
  }
  const Variable& selector() { return own_variable(selector_, "next_block"); }
  const Variable& chosen_entry() { return own_variable(chosen_entry_, "loop_entry"); }

  uint32_t emit(Words& out, spv::Op opcode, uint32_t type, std::initializer_list<uint32_t> operands,
                uint32_t result = 0) {
    Words words = {type, result != 0 ? result : editor_.new_id()};
    words.insert(words.end(), operands);
    append(out, opcode, words);
    return words[1];
  }

  void store(Words& out, const Variable& variable, uint32_t value) {
    if (variable.stored_type != variable.value_type) {
      value = emit(out, spv::OpCopyLogical, variable.stored_type, {value});
    }
    append(out, spv::OpStore, {variable.id, value});
  }

  uint32_t load(Words& out, const Variable& variable, uint32_t result = 0) {
    if (variable.stored_type == variable.value_type) {
      return emit(out, spv::OpLoad, variable.value_type, {variable.id}, result);
    }
    const uint32_t stored = emit(out, spv::OpLoad, variable.stored_type, {variable.id});
    return emit(out, spv::OpCopyLogical, variable.value_type, {stored}, result);
  }

  static bool is_address(const Instruction& type) {
    return type.opcode == spv::OpTypePointer &&
           type.operand(0) == spv::StorageClassPhysicalStorageBuffer;
  }

  /// Pointers that come from a phi, a select, a load or a call are variable pointers, which a
  /// variable may hold.
  bool must_recompute(const Instruction& value) const {
    const Instruction& type = module_.def(value.type);
    switch (type.opcode) {
      case spv::OpTypeImage:
      case spv::OpTypeSampler:
      case spv::OpTypeSampledImage:
      case spv::OpTypeAccelerationStructureKHR:
        return value.opcode != spv::OpPhi && value.opcode != spv::OpFunctionCall;
      case spv::OpTypePointer:
        return !is_address(type) &&
               (value.opcode == spv::OpAccessChain || value.opcode == spv::OpInBoundsAccessChain ||
                value.opcode == spv::OpCopyObject || value.opcode == spv::OpImageTexelPointer ||
                value.opcode == spv::OpUndef);
      default: return false;
    }
  }

  /// An id that has this value at the present end of the block's body.
  uint32_t use(uint32_t id, NewBlockId block, uint32_t depth = 0) {
    const auto home = defined_in_.find(id);
    if (home == defined_in_.end() || dominators_.dominates(home->second, block)) return id;
    const Instruction& value = module_.def(id);
    if (value.type == 0) return id;
    if (const auto known = texts_[block].copies.find(id); known != texts_[block].copies.end()) {
      return known->second;
    }
    if (depth > kMaxRecomputed) throw Failure(fmt::format("%{} is derived from itself", id));

    const uint32_t copy = editor_.new_id();
    if (must_recompute(value)) {
      write_instruction(value, copy, block, depth + 1);
    } else {
      Variable& variable = spilled_[id];
      if (variable.id == 0) {
        variable = variable_for(value);
        store(texts_[home->second].spills, variable, id);
      }
      load(texts_[block].body, variable, copy);
    }
    for (const auto kind : {spv::DecorationNonUniform, spv::DecorationRelaxedPrecision}) {
      if (module_.decoration(id, kind)) editor_.decorate(copy, kind);
    }
    return texts_[block].copies[id] = copy;
  }

  Words words_for(const Instruction& in, uint32_t result, NewBlockId block, uint32_t depth = 0) {
    Words words;
    if (in.type != 0) words.push_back(in.type);
    if (result != 0) words.push_back(result);
    for (size_t at = 0; at < in.operands.size(); ++at) {
      words.push_back(in.is_id[at] != 0 ? use(in.operands[at], block, depth) : in.operands[at]);
    }
    return words;
  }

  void write_instruction(const Instruction& in, uint32_t result, NewBlockId block, uint32_t depth) {
    const Words words = words_for(in, result, block, depth);
    append(in.opcode == spv::OpVariable ? variables_ : texts_[block].body, in.opcode, words);
  }

  void write_body(NewBlockId id) {
    const VertexId vertex = blocks_[id].code;
    if (vertex && graph_.vertices[vertex].kind == VertexKind::ChooseEntry) {
      store(texts_[id].body, chosen_entry(), editor_.uint_constant(graph_.vertices[vertex].entry));
    }
    const Block* code = original(vertex);
    if (code == nullptr) return;
    for (const Instruction& in : code->instructions.subspan(1, code->instructions.size() - 2)) {
      const bool is_merge = in.opcode == spv::OpLoopMerge || in.opcode == spv::OpSelectionMerge;
      if (!is_merge && in.opcode != spv::OpPhi) write_instruction(in, in.result, id, 0);
    }
  }

  // Phis.

  /// The block of the input that lanes have last run when they leave this one, if it is always
  /// the same.
  const Block* last_original(NewBlockId id) const {
    while (original(blocks_[id].terminator) == nullptr) {
      if (dominators_.predecessors(id).size() != 1) return nullptr;
      id = dominators_.predecessors(id).front();
    }
    return original(blocks_[id].terminator);
  }

  void write_phis(NewBlockId id) {
    const Block* code = original(blocks_[id].code);
    if (code == nullptr) return;
    Words loads;
    for (const Instruction& phi : code->instructions) {
      if (phi.opcode != spv::OpPhi) continue;
      std::map<uint32_t, uint32_t> value_from;
      for (size_t at = 0; at + 1 < phi.operands.size(); at += 2) {
        value_from[phi.operands[at + 1]] = phi.operands[at];
      }
      const auto is_known = [&](NewBlockId from) {
        return last_original(from) != nullptr && value_from.contains(last_original(from)->label);
      };
      if (std::ranges::all_of(dominators_.predecessors(id), is_known)) {
        keep_phi(phi, id, value_from);
      } else {
        load(loads, replace_phi(phi, value_from), phi.result);
      }
    }
    texts_[id].body.insert(texts_[id].body.begin(), loads.begin(), loads.end());
  }

  void keep_phi(const Instruction& phi, NewBlockId id,
                const std::map<uint32_t, uint32_t>& value_from) {
    Words words = {phi.type, phi.result};
    for (const NewBlockId from : dominators_.predecessors(id)) {
      words.insert(words.end(),
                   {use(value_from.at(last_original(from)->label), from), label(from)});
    }
    if (const auto latch = dead_latches_.find(id); latch != dead_latches_.end()) {
      words.insert(words.end(), {phi.result, label(latch->second)});
    }
    append(texts_[id].phis, spv::OpPhi, words);
  }

  /// Only the phi reads the variable, so a store on the way to some other block does no harm.
  Variable replace_phi(const Instruction& phi, const std::map<uint32_t, uint32_t>& value_from) {
    const Variable variable = variable_for(phi);
    for (const auto& [from_label, value] : value_from) {
      const auto from = defined_in_.find(from_label);
      if (from == defined_in_.end() || !blocks_[from->second].code) continue;
      const uint32_t used = use(value, from->second);
      store(texts_[from->second].body, variable, used);
    }
    return variable;
  }

  // Terminators.

  uint32_t name_in_selector(VertexId vertex) {
    return editor_.uint_constant(label(arrangement_.start_of[vertex]));
  }

  uint32_t holds(NewBlockId id, const Variable& variable, uint32_t constant) {
    const uint32_t value = load(texts_[id].body, variable);
    return emit(texts_[id].body, spv::OpIEqual, editor_.bool_type(), {value, constant});
  }

  /// What a block with two branches, or a switch, decides by.
  uint32_t condition(NewBlockId id) {
    const NewBlock& block = blocks_[id];
    if (block.tests_for) return holds(id, selector(), name_in_selector(block.tests_for));
    if (const Block* own = original(block.terminator)) return use(own->terminator().operand(0), id);
    return graph_.is_switch(block.terminator) ? load(texts_[id].body, chosen_entry())
                                              : holds(id, chosen_entry(), editor_.uint_constant(0));
  }

  /// Lanes on a branch that selects nothing do not read the selector before they next write it.
  void write_selector(NewBlockId id, uint32_t decider) {
    Words names;
    for (const Branch& branch : blocks_[id].branches) {
      if (branch.selects) names.push_back(name_in_selector(branch.selects));
    }
    if (names.empty()) return;
    Words& body = texts_[id].body;
    if (names.size() == 2) {
      names[0] = emit(body, spv::OpSelect, editor_.uint_type(), {decider, names[0], names[1]});
    }
    store(body, selector(), names[0]);
  }

  void write_merge(NewBlockId id) {
    const NewBlock& block = blocks_[id];
    if (!block.merge) return;
    const bool is_loop = static_cast<bool>(block.continue_target);
    Words words = {label(block.merge)};
    if (is_loop) words.push_back(label(block.continue_target));
    const Block* own = original(is_loop ? block.code : block.terminator);
    if (own != nullptr && own->merge != nullptr && own->is_loop_header() == is_loop) {
      const std::span<const uint32_t> control = own->merge->operands.subspan(words.size());
      words.insert(words.end(), control.begin(), control.end());
    } else {
      words.push_back(0);
    }
    append(texts_[id].ending, is_loop ? spv::OpLoopMerge : spv::OpSelectionMerge, words);
  }

  void write_ending(NewBlockId id) {
    const NewBlock& block = blocks_[id];
    const Block* own = original(block.terminator);
    const bool is_switch = block.terminator && graph_.is_switch(block.terminator);
    const uint32_t decider = is_switch || block.branches.size() == 2 ? condition(id) : 0;
    write_selector(id, decider);
    write_merge(id);

    Words& out = texts_[id].ending;
    if (is_switch) {
      write_switch(id, decider);
    } else if (block.branches.empty() && own != nullptr) {
      append(out, own->terminator().opcode, words_for(own->terminator(), 0, id));
    } else if (block.branches.empty()) {
      append(out, spv::OpUnreachable, {});
    } else if (block.branches.front().target == block.branches.back().target) {
      append(out, spv::OpBranch, {label(block.branches.front().target)});
    } else {
      Words words = {decider, label(block.branches[0].target), label(block.branches[1].target)};
      if (own != nullptr) {
        const std::span<const uint32_t> weights = own->terminator().operands.subspan(3);
        words.insert(words.end(), weights.begin(), weights.end());
      }
      append(out, spv::OpBranchConditional, words);
    }
  }

  /// Cases go in the order of their blocks, which puts one just before the one it falls into.
  void write_switch(NewBlockId id, uint32_t decider) {
    const std::vector<Branch>& branches = blocks_[id].branches;
    std::multimap<NewBlockId, uint64_t> cases;
    bool is_wide = false;
    if (const Block* own = original(blocks_[id].terminator)) {
      std::map<BlockId, NewBlockId> moved;
      for (size_t slot = 0; slot < branches.size(); ++slot) {
        moved[own->successors[slot]] = branches[slot].target;
      }
      for (const SwitchCase& entry : module_.cases_of(own->terminator())) {
        cases.emplace(moved[module_.block_id(entry.label)], entry.value);
      }
      is_wide = own->terminator().operands.size() > 2 + 2 * cases.size();
    } else {
      for (size_t slot = 1; slot < branches.size(); ++slot) {
        cases.emplace(branches[slot].target, slot);
      }
    }
    Words words = {decider, label(branches.front().target)};
    for (const auto& [target, value] : cases) {
      words.push_back(static_cast<uint32_t>(value));
      if (is_wide) words.push_back(value >> 32);
      words.push_back(label(target));
    }
    append(texts_[id].ending, spv::OpSwitch, words);
  }

  Words assemble(const std::vector<NewBlockId>& order) const {
    Words out;
    const auto add = [&](std::span<const uint32_t> words) {
      out.insert(out.end(), words.begin(), words.end());
    };
    for (const Instruction& in : function_.instructions) {
      if (in.opcode == spv::OpLabel) break;
      add(module_.words_of(in));
    }
    for (const NewBlockId id : order) {
      const Text& text = texts_[id];
      append(out, spv::OpLabel, {text.label});
      if (id == order.front()) add(variables_);
      for (const Words* part : {&text.phis, &text.body, &text.spills, &text.ending}) add(*part);
    }
    append(out, spv::OpFunctionEnd, {});
    return out;
  }

  const FlowGraph& graph_;
  const Function& function_;
  const Arrangement& arrangement_;
  const Store<NewBlockId, NewBlock>& blocks_;
  ModuleEditor& editor_;
  const Module& module_;
  const Dominators<NewBlockId> dominators_;

  Store<NewBlockId, Text> texts_;
  Words variables_;
  Variable selector_;
  Variable chosen_entry_;
  /// By the input's ids.
  std::unordered_map<uint32_t, NewBlockId> defined_in_;
  std::unordered_map<uint32_t, Variable> spilled_;
  /// By header, the continue targets of loops that never repeat.
  std::unordered_map<NewBlockId, NewBlockId> dead_latches_;
};

}  // namespace

void rewrite_function(const Plan& plan, const Arrangement& arrangement, ModuleEditor& editor) {
  Rewriter(plan, arrangement, editor).run();
}

}  // namespace gpuc::spirv::structurizer
