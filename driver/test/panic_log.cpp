#include "driver/test/panic_log.h"

#include <algorithm>
#include <iterator>

#include "backend/device/sim/execute/check_message.h"
#include "backend/device/vulkan/instrument.h"
#include "frontend/base/error.h"

namespace gpuc::unit {
namespace {

/// A record has the place and the invocation before its values.
constexpr uint32_t kRecordHead = 2;

class CheckRewriter {
 public:
  CheckRewriter(const spirv::Module& module, const run::Interface& entry, run::Slot slot,
                uint32_t spill)
      : module_(module), editor_(module), log_(editor_, slot), spill_(spill) {
    const auto declared = std::ranges::find(entry.built_in_inputs, spv::BuiltInLocalInvocationIndex,
                                            &run::BuiltInVarying::built_in);
    if (declared != entry.built_in_inputs.end()) {
      invocation_ = declared->declaration.variable;
      return;
    }
    const uint32_t pointer = editor_.declare({spv::OpTypePointer, spv::StorageClassInput, uint_});
    invocation_ = editor_.add_declaration({spv::OpVariable, pointer, spv::StorageClassInput});
    editor_.decorate(invocation_, spv::DecorationBuiltIn, spv::BuiltInLocalInvocationIndex);
    editor_.add_to_interface(entry.function, invocation_);
  }

  run::Words finish() {
    for (const spirv::Function& function : module_.functions) {
      for (const spirv::Instruction& in : function.instructions) {
        if (sim::check_marked_by(module_, in)) {
          log_check(in);
        } else {
          std::ranges::copy(module_.words_of(in), std::back_inserter(code_));
        }
      }
      editor_.replace(function, std::exchange(code_, {}));
    }
    return editor_.finish();
  }

 private:
  uint32_t word(spv::Op opcode, std::initializer_list<uint32_t> operands) {
    return vulkan::append_value(editor_, code_, opcode, uint_, operands);
  }
  uint32_t constant(uint32_t value) { return editor_.uint_constant(value); }

  uint32_t invocation_index() {
    const uint32_t type =
        module_.find(invocation_) != nullptr ? module_.type_of(invocation_).operand(1) : uint_;
    const uint32_t index = vulkan::append_value(editor_, code_, spv::OpLoad, type, {invocation_});
    return type == uint_ ? index : word(spv::OpBitcast, {index});
  }

  void log_check(const spirv::Instruction& call) {
    run::Words record = {constant(call.index.index), invocation_index()};
    for (const uint32_t id : call.operands.subspan(2)) {
      const run::Words words = vulkan::words_of_scalar(editor_, code_, id, module_.def(id).type);
      record.insert(record.end(), {words.front(), words.back()});
    }
    const uint32_t fails = word(spv::OpSelect, {call.operand(1), constant(0), constant(1)});
    const uint32_t had_failed = log_.atomic_with(code_, spv::OpAtomicOr, 0, fails);
    const uint32_t is_first = vulkan::append_value(editor_, code_, spv::OpULessThan,
                                                   editor_.bool_type(), {had_failed, fails});
    const uint32_t start = word(spv::OpSelect, {is_first, constant(1), constant(spill_)});
    for (uint32_t i = 0; i < record.size(); ++i) {
      const uint32_t place = log_.word(code_, word(spv::OpIAdd, {start, constant(i)}));
      spirv::append(code_, spv::OpStore, {place, record[i]});
    }
  }

  const spirv::Module& module_;
  spirv::ModuleEditor editor_;
  vulkan::AddedBuffer log_;
  uint32_t spill_;
  uint32_t uint_ = editor_.uint_type();
  /// The variable of `LocalInvocationIndex`.
  uint32_t invocation_ = 0;
  run::Words code_;
};

}  // namespace

PanicLog::PanicLog(const spirv::Module& original, const run::Interface& entry, run::Job given)
    : job(std::move(given)), original_(original), workgroup_size_(entry.workgroup_size) {
  while (entry.resource(slot_.set, slot_.binding) != nullptr) ++slot_.binding;
  uint32_t longest = kRecordHead;
  for (const spirv::Instruction& in : original.instructions) {
    if (sim::check_marked_by(original, in))
      longest = std::max<uint32_t>(longest, kRecordHead + 2 * (in.operands.size() - 2));
  }
  job.buffers[slot_] = run::Words(1 + 2 * longest);
  module = spirv::Module::read("the module that logs its panics",
                               CheckRewriter(original, entry, slot_, 1 + longest).finish());
}

std::optional<sim::Fault> PanicLog::read(const run::Outputs& outputs) const {
  const std::span<const uint32_t> log = outputs.buffers.at(slot_);
  if (log[0] == 0) return std::nullopt;
  const std::span<const uint32_t> record = log.subspan(1);
  const auto check = record[0] < original_.instructions.size()
                         ? sim::check_marked_by(original_, original_.instructions[record[0]])
                         : std::nullopt;
  if (!check) throw Failure("the test panicked, but the device has spoilt the record of where");
  sim::Fault fault{check->code, sim::fill_message(check->message, record.subspan(kRecordHead)),
                   spirv::InstructionId(record[0])};
  const uint32_t index = record[1];
  const auto [width, height, depth] = workgroup_size_;
  fault.invocation.id = {index % width, index / width % height, index / width / height};
  fault.invocation.subgroup = index / job.subgroup_size;
  fault.invocation.lane = index % job.subgroup_size;
  return fault;
}

}  // namespace gpuc::unit
