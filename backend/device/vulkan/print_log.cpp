#include "backend/device/vulkan/print_log.h"

#include <algorithm>
#include <iterator>

#include "backend/device/job/printing.h"
#include "backend/device/vulkan/instrument.h"
#include "backend/spirv/structurize/editor.h"

namespace gpuc::vulkan {
namespace {

class PrintRewriter {
 public:
  /// Calls that come too late all write at `spill`, which nothing reads.
  PrintRewriter(const spirv::Module& module, run::Slot slot, uint32_t capacity, uint32_t spill)
      : module_(module), editor_(module), log_(editor_, slot), capacity_(capacity), spill_(spill) {}

  run::Words finish() {
    for (const spirv::Function& function : module_.functions) {
      for (const spirv::Instruction& in : function.instructions) {
        if (module_.is_print(in)) {
          log_call(in);
        } else {
          std::ranges::copy(module_.words_of(in), std::back_inserter(code_));
        }
      }
      editor_.replace(function, std::exchange(code_, {}));
    }
    return editor_.finish();
  }

 private:
  uint32_t emit(spv::Op opcode, uint32_t type, std::initializer_list<uint32_t> operands) {
    return append_value(editor_, code_, opcode, type, operands);
  }

  uint32_t constant(uint32_t value) { return editor_.uint_constant(value); }

  void add_words(uint32_t id, uint32_t type, run::Words& words) {
    std::ranges::copy(words_of_scalar(editor_, code_, id, type), std::back_inserter(words));
  }

  /// It adds no branch, so lanes part and meet as they did.
  void log_call(const spirv::Instruction& call) {
    run::Words words = {constant(call.index.index)};
    for (const uint32_t id : run::print_arguments(call)) {
      const spirv::Instruction& type = module_.type_of(id);
      if (type.opcode != spv::OpTypeVector) {
        add_words(id, type.result, words);
        continue;
      }
      for (uint32_t i = 0; i < type.operand(1); ++i) {
        add_words(emit(spv::OpCompositeExtract, type.operand(0), {id, i}), type.operand(0), words);
      }
    }
    const uint32_t used = log_.atomic(code_, spv::OpAtomicIAdd, 0, words.size());
    // The count must never wrap round.
    log_.atomic(code_, spv::OpAtomicUMin, 0, capacity_);
    const uint32_t fits = emit(spv::OpULessThan, editor_.bool_type(), {used, constant(capacity_)});
    const uint32_t start = emit(spv::OpSelect, uint_, {fits, used, constant(spill_)});
    for (uint32_t i = 0; i < words.size(); ++i) {
      const uint32_t place = log_.word(code_, emit(spv::OpIAdd, uint_, {start, constant(i)}));
      spirv::append(code_, spv::OpStore, {place, words[i]});
    }
  }

  const spirv::Module& module_;
  spirv::ModuleEditor editor_;
  AddedBuffer log_;
  uint32_t capacity_;
  uint32_t spill_;
  uint32_t uint_ = editor_.uint_type();
  run::Words code_;
};

}  // namespace

bool PrintLog::is_needed(const spirv::Module& module) {
  return std::ranges::any_of(module.instructions,
                             [&](const spirv::Instruction& in) { return module.is_print(in); });
}

PrintLog::PrintLog(const spirv::Module& original, run::Job given, run::Slot slot)
    : job(std::move(given)), original_(original), slot_(slot) {
  uint32_t longest = 1;
  for (const spirv::Instruction& in : original.instructions) {
    if (original.is_print(in)) longest = std::max(longest, 1 + run::printed_words(original, in));
  }
  // Every device takes a storage buffer of 128 MiB.
  constexpr size_t kMostWords = 1 << 24;
  capacity_ = std::min(1 + (run::kMaxMessages + 1) * longest, kMostWords);
  run::Words& log = job.buffers[slot] = run::Words(capacity_ + 2 * longest);
  log[0] = 1;
  module =
      spirv::Module::read("the printing module",
                          PrintRewriter(original, slot, capacity_, capacity_ + longest).finish());
}

run::Outputs PrintLog::read(run::Outputs outputs) const {
  const run::Words log = std::move(outputs.buffers.extract(slot_).mapped());
  const uint32_t end = std::min(log[0], capacity_);
  for (uint32_t at = 1; at < end && outputs.messages.size() < run::kMaxMessages;) {
    // A shader that writes out of bounds may have spoilt the log.
    if (log[at] >= original_.instructions.size()) break;
    const spirv::Instruction& call = original_.instructions[log[at]];
    if (!original_.is_print(call)) break;
    const auto words = std::span(log).subspan(at + 1, run::printed_words(original_, call));
    outputs.messages.push_back(run::format_message(
        original_, call, std::vector<std::optional<uint32_t>>(words.begin(), words.end())));
    at += 1 + words.size();
  }
  return outputs;
}

}  // namespace gpuc::vulkan
