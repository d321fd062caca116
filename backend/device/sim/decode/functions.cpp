// Cuts the blocks of each function that the entry point reaches into segments, and joins them.
#include <algorithm>
#include <deque>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "backend/device/sim/decode/decoder.h"
#include "backend/device/sim/execute/check_message.h"

namespace gpuc::sim {
namespace {

using spirv::Block;
using spirv::BlockId;

/// What a caller needs to know, which is settled before the body is decoded.
struct Callee {
  const spirv::Function* function;
  /// Each block's first segment follows in the blocks' order.
  SegmentId entry;
  Value parameters;
  Value result;
};

class Callees {
 public:
  explicit Callees(Decoder& decoder) : decoder_(decoder) {}

  const Callee& operator[](uint32_t id) {
    const auto [entry, is_new] = places_.try_emplace(id, all.size());
    if (is_new) all.push_back(declare(decoder_.module.function(id)));
    return all[entry->second];
  }

  /// In the order first called. It grows as their bodies are decoded.
  std::deque<Callee> all;

 private:
  Value registers_for(uint32_t id) {
    const uint32_t words = decoder_.type_of(id).words;
    return in_a_row(decoder_.builder.allocate(words), words);
  }

  Callee declare(const spirv::Function& function) {
    if (function.blocks.empty()) lacks("imported functions");
    Callee callee{.function = &function,
                  .entry = SegmentId(decoder_.code.segments.size()),
                  .result = registers_for(function.id)};
    for (const uint32_t parameter : function.parameters) {
      const Value registers = registers_for(parameter);
      callee.parameters.insert(callee.parameters.end(), registers.begin(), registers.end());
      decoder_.define(parameter, registers);
    }
    for (const Block& block : function.blocks) {
      decoder_.code.segments.add(
          {.function = function.id, .label = block.label, .first = block.instructions[0].index});
    }
    return callee;
  }

  Decoder& decoder_;
  std::unordered_map<uint32_t, size_t> places_;
};

Store<BlockId, bool> reachable_blocks(const spirv::Function& function) {
  Store<BlockId, bool> reached(function.blocks.size());
  std::vector<BlockId> work = {BlockId(0)};
  while (!work.empty()) {
    const BlockId block = work.back();
    work.pop_back();
    if (reached[block]) continue;
    reached[block] = true;
    const std::vector<BlockId>& next = function.blocks[block].successors;
    work.insert(work.end(), next.begin(), next.end());
  }
  return reached;
}

class FunctionDecoder {
 public:
  FunctionDecoder(Decoder& decoder, Callees& callees, const Callee& self)
      : decoder_(decoder),
        builder_(decoder.builder),
        callees_(callees),
        self_(self),
        blocks_(self.function->blocks) {}

  /// A phi may name a value of a later block, so the edges wait until every body is decoded.
  void decode() {
    const Store<BlockId, bool> reachable = reachable_blocks(*self_.function);
    std::vector<std::pair<BlockId, SegmentId>> ends;
    for (const BlockId id : blocks_.ids()) {
      if (!reachable[id]) continue;
      decode_body(id);
      ends.emplace_back(id, builder_.cursor.segment);
    }
    for (const auto& [id, end] : ends) {
      builder_.cursor = {end, blocks_[id].terminator().index};
      note_merge(blocks_[id]);
      end_segment(terminator(blocks_[id]));
    }
  }

 private:
  struct Incoming {
    uint32_t phi;
    uint32_t value;
  };

  Segment& current() { return decoder_.code.segments[builder_.cursor.segment]; }
  SegmentId start_of(BlockId block) const { return SegmentId(self_.entry.index + block.index); }

  SegmentId meeting_place(BlockId block) {
    decoder_.code.segments[start_of(block)].is_meeting_place = true;
    return start_of(block);
  }

  void decode_body(BlockId id) {
    const Block& block = blocks_[id];
    builder_.cursor.segment = start_of(id);
    bool does_something = block.terminator().opcode != spv::OpUnreachable;
    for (const Instruction& in : block.instructions.subspan(1, block.instructions.size() - 2)) {
      if (&in == block.merge || in.opcode == spv::OpNop || decoder_.module.is_debug_info(in)) {
        continue;
      }
      does_something = true;
      builder_.cursor.instruction = in.index;
      ++current().instruction_count;
      switch (in.opcode) {
        case spv::OpPhi: phi(block, in); break;
        case spv::OpFunctionCall: call(in); break;
        case spv::OpControlBarrier: barrier(in); break;
        case spv::OpDemoteToHelperInvocation: interrupt(Demote{}); break;
        default: decode_instruction(decoder_, in);
      }
    }
    ++current().instruction_count;
    if (does_something) decoder_.code.blocks.push_back(start_of(id));
  }

  void end_segment(Segment::Exit exit) {
    current().last = builder_.cursor.instruction;
    current().exit = std::move(exit);
  }

  /// Ends the segment in the middle of its block, and begins the next.
  void interrupt(auto exit) {
    exit.next = decoder_.code.segments.add({
        .function = current().function,
        .label = current().label,
        .first = InstructionId(builder_.cursor.instruction.index + 1),
    });
    end_segment(exit);
    builder_.cursor.segment = exit.next;
  }

  void phi(const Block& block, const Instruction& in) {
    const uint32_t words = decoder_.types[in.type].words;
    decoder_.define(in.result, in_a_row(builder_.allocate(words), words));
    for (size_t at = 0; at + 1 < in.operands.size(); at += 2) {
      incoming_[{in.operands[at + 1], block.label}].push_back({in.result, in.operands[at]});
    }
  }

  bool check(const Instruction& in) {
    const std::optional<MarkedCheck> marked = check_marked_by(decoder_.module, in);
    if (!marked) return false;
    Value values;
    for (const uint32_t id : in.operands.subspan(2)) {
      const Value& words = decoder_.value(id);
      values.insert(values.end(), {words.front(), words.back()});
    }
    builder_.emit(Check{decoder_.scalar(in.operand(1)).low, marked->code, marked->message,
                        builder_.list(values)});
    return true;
  }

  void call(const Instruction& in) {
    if (check(in)) return;
    const Callee& callee = callees_[in.operand(0)];
    Value arguments;
    for (const uint32_t id : in.operands.subspan(1)) {
      const Value& argument = decoder_.value(id);
      arguments.insert(arguments.end(), argument.begin(), argument.end());
    }
    builder_.copy(callee.parameters, arguments);
    interrupt(Call{.callee = callee.entry});
    decoder_.define(in.result, builder_.snapshot(callee.result));
  }

  void barrier(const Instruction& in) {
    if (decoder_.constant(in.operand(0)) == spv::ScopeSubgroup) {
      builder_.emit(Fence{.joins_active_lanes = true});
    } else {
      decoder_.code.has_barrier = true;
      interrupt(Barrier{});
    }
  }

  void note_merge(const Block& block) {
    if (block.merge == nullptr) return;
    current().merge_instruction = block.merge->index;
    current().merge = meeting_place(block.merge_block);
    if (block.is_loop_header()) current().continuing = meeting_place(block.continue_block);
  }

  Edge edge(const Block& from, uint32_t label) {
    Value to;
    Value values;
    for (const Incoming& incoming : incoming_[{from.label, label}]) {
      const Value& phi = decoder_.value(incoming.phi);
      const Value& value = decoder_.value(incoming.value);
      to.insert(to.end(), phi.begin(), phi.end());
      values.insert(values.end(), value.begin(), value.end());
    }
    const std::unordered_set<Reg> overwritten(to.begin(), to.end());
    Value saved;
    Value originals;
    for (Reg& value : values) {
      if (!overwritten.contains(value)) continue;
      saved.push_back(builder_.allocate(1));
      originals.push_back(std::exchange(value, saved.back()));
    }
    return {start_of(decoder_.module.block_id(label)),
            {builder_.list(saved), builder_.list(originals)},
            {builder_.list(to), builder_.list(values)}};
  }

  Switch switch_exit(const Block& block) {
    const Instruction& in = block.terminator();
    const Scalar selector = decoder_.scalar(in.operand(0));
    Switch exit{.selector = selector.low, .selector_high = selector.high};
    std::vector<BlockId> targets = block.successors;
    std::ranges::sort(targets);
    for (const BlockId target : targets) {
      meeting_place(target);
      exit.edges.push_back(edge(block, blocks_[target].label));
    }
    const auto edge_to = [&](uint32_t label) -> uint32_t {
      return std::ranges::lower_bound(targets, decoder_.module.block_id(label)) - targets.begin();
    };
    exit.default_edge = edge_to(in.operand(1));
    for (const spirv::SwitchCase& each : decoder_.module.cases_of(in)) {
      // The literal of a narrow selector is extended by its sign, and the register is not.
      exit.cases.push_back(
          {each.value & UINT64_MAX >> (64 - bits_in(selector.format)), edge_to(each.label)});
    }
    std::ranges::sort(exit.cases, {}, &Switch::Case::value);
    return exit;
  }

  Segment::Exit terminator(const Block& block) {
    const Instruction& in = block.terminator();
    switch (in.opcode) {
      case spv::OpBranch: return Jump{edge(block, in.operand(0))};
      case spv::OpBranchConditional:
        if (in.operand(1) == in.operand(2)) return Jump{edge(block, in.operand(1))};
        return Branch{decoder_.scalar(in.operand(0)).low, edge(block, in.operand(1)),
                      edge(block, in.operand(2))};
      case spv::OpSwitch: return switch_exit(block);
      case spv::OpReturnValue:
        builder_.copy(self_.result, decoder_.value(in.operand(0)));
        return Return{};
      case spv::OpReturn: return Return{};
      case spv::OpKill:
      case spv::OpTerminateInvocation: return Kill{};
      case spv::OpUnreachable: return Unreachable{};
      default: lacks(spirv::opcode_name(in.opcode));
    }
  }

  Decoder& decoder_;
  Builder& builder_;
  Callees& callees_;
  const Callee& self_;
  const Store<BlockId, Block>& blocks_;
  /// By the labels of an edge's two blocks.
  std::map<std::pair<uint32_t, uint32_t>, std::vector<Incoming>> incoming_;
};

}  // namespace

void decode_functions(Decoder& decoder, uint32_t entry_function) {
  Callees callees(decoder);
  const SegmentId entry = callees[entry_function].entry;
  decoder.code.segments[kPrologue].exit = Jump{{.target = entry}};
  size_t decoded = 0;
  while (decoded < callees.all.size()) {
    FunctionDecoder(decoder, callees, callees.all[decoded++]).decode();
  }
}

}  // namespace gpuc::sim
