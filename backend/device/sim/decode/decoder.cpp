// The module's declarations: which entry point, its types and constants, and its workgroup's size.
#include "backend/device/sim/decode/decoder.h"

#include <algorithm>
#include <string>

#include "backend/device/job/printing.h"
#include "backend/spirv/interface/constants.h"
#include "backend/spirv/read/newer.h"
#include "frontend/base/error.h"

namespace gpuc::sim {
namespace {

constexpr uint64_t kMaxWorkgroupInvocations = 1 << 14;

const spirv::EntryPoint& find_entry(const spirv::Module& module, std::string_view name) {
  if (name.empty() && module.entry_points.size() == 1) return module.entry_points[0];
  std::string names;
  for (const spirv::EntryPoint& entry : module.entry_points) {
    if (entry.name == name) return entry;
    names += (names.empty() ? "`" : ", `") + std::string(entry.name) + "`";
  }
  if (names.empty()) throw Failure("the module has no entry point");
  if (name.empty()) throw Failure("choose one of the entry points " + names);
  throw Failure("no entry point is named `" + std::string(name) + "`; there is " + names);
}

/// Most features show as an instruction or a type. These only change what others mean.
void check_features(const spirv::EntryPoint& entry) {
  if (entry.model != spv::ExecutionModelGLCompute && entry.model != spv::ExecutionModelVertex &&
      entry.model != spv::ExecutionModelFragment) {
    lacks("stages other than compute, vertex and fragment");
  }
  if (entry.find_mode(spv::ExecutionModeDerivativeGroupQuadsNV) != nullptr) {
    lacks("the execution mode DerivativeGroupQuads");
  }
}

/// A division that fails is a fault as the run starts, like one in the code.
Scalar load_scalar(Builder& builder, run::ConstantScalar constant, Format format) {
  using enum run::ConstantScalar::Flaw;
  const Scalar value = builder.from_bits(builder.integer(constant.bits, format), format);
  switch (constant.flaw) {
    case None: break;
    case Undefined: return builder.undefined_if(builder.integer(1), value);
    case DivisionByZero: builder.fault_if(builder.integer(1), FaultCode::division_by_zero); break;
    case DivisionOverflow:
      builder.fault_if(builder.integer(1), FaultCode::division_overflow);
      break;
  }
  return value;
}

/// Appends the registers of the part of a constant that `path` leads to, which has this type.
void load_constant(Decoder& decoder, run::Constants& constants, uint32_t id, const Type& type,
                   run::Constants::Path& path, Value& value) {
  if (type.words == 0) return;
  const uint32_t parts = std::max<uint32_t>(type.length, type.members.size());
  if (parts == 0) {
    const Value words =
        load_scalar(decoder.builder, constants.scalar(id, path), type.format).words();
    value.insert(value.end(), words.begin(), words.end());
  }
  for (uint32_t i = 0; i < parts; ++i) {
    path.push_back(i);
    const Type& part = decoder.types[type.members.empty() ? type.element : type.members[i]];
    load_constant(decoder, constants, id, part, path, value);
    path.pop_back();
  }
}

void declare_constant(Decoder& decoder, Instruction in, run::Constants& constants) {
  if (in.opcode == spirv::kOpConstantCompositeReplicate ||
      in.opcode == spirv::kOpSpecConstantCompositeReplicate) {
    in.opcode = spirv::kOpCompositeConstructReplicate;
    return decode_instruction(decoder, in);
  }
  switch (in.opcode) {
    case spv::OpConstant:
    case spv::OpConstantTrue:
    case spv::OpConstantFalse:
    case spv::OpSpecConstant:
    case spv::OpSpecConstantTrue:
    case spv::OpSpecConstantFalse:
    case spv::OpSpecConstantOp: {
      run::Constants::Path path;
      Value value;
      load_constant(decoder, constants, in.result, decoder.types[in.type], path, value);
      decoder.define(in.result, std::move(value));
      break;
    }
    case spv::OpConstantNull:
      decoder.define(in.result, Value(decoder.types[in.type].words, kZero));
      break;
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite:
      // Its parts have their registers already.
      in.opcode = spv::OpCompositeConstruct;
      decode_instruction(decoder, in);
      break;
    case spv::OpUndef: decode_instruction(decoder, in); break;
    default: break;
  }
}

uint64_t declared_length(Decoder& decoder, const Instruction& type, run::Constants& constants) {
  if (type.opcode == spv::OpTypeArray) return decoder.constant(type.operand(1));
  const bool is_dealt_out = type.opcode == spirv::kOpTypeCooperativeMatrix &&
                            constants.matrix(type.result).scope == spv::ScopeSubgroup;
  return is_dealt_out ? constants.matrix_length(type.result) : 0;
}

/// A type that the simulator lacks is an error only once the entry point uses it.
void declare_globals(Decoder& decoder, run::Constants& constants) {
  for (const Instruction& in : decoder.module.instructions) {
    if (in.opcode == spv::OpFunction) break;
    if (in.result == 0) continue;
    decoder.builder.cursor.instruction = in.index;
    if (in.type == 0) {
      decoder.types.add(in, declared_length(decoder, in, constants));
    } else if (in.opcode == spv::OpVariable) {
      declare_if_storage_image(decoder, in);
    } else if (decoder.types.fits(in.type)) {
      declare_constant(decoder, in, constants);
    }
  }
}

void check_workgroup_size(const run::Extent& size) {
  uint64_t invocations = 1;
  for (const uint32_t length : size) {
    invocations *= length;
    if (invocations == 0) throw Failure("the workgroup has a size of 0");
    if (invocations > kMaxWorkgroupInvocations) {
      lacks("room for over " + std::to_string(kMaxWorkgroupInvocations) +
            " invocations in a workgroup");
    }
  }
}

Builder::FloatModes float_modes_of(const spirv::EntryPoint& entry) {
  Builder::FloatModes modes;
  for (const spirv::ExecutionMode& each : entry.modes) {
    if (each.mode == spv::ExecutionModeDenormFlushToZero) modes.flushed |= each.operands[0];
    if (each.mode == spv::ExecutionModeRoundingModeRTZ) modes.truncated |= each.operands[0];
  }
  return modes;
}

Packing packing_of(spv::StorageClass storage) {
  switch (storage) {
    case spv::StorageClassUniform:
    case spv::StorageClassStorageBuffer:
    case spv::StorageClassPhysicalStorageBuffer:
    case spv::StorageClassPushConstant: return Packing::Explicit;
    case spv::StorageClassWorkgroup:
    case spv::StorageClassImage: return Packing::Natural;
    default: return Packing::Registers;
  }
}

Decoded decode_print(Decoder& decoder, const Instruction& in) {
  if (!decoder.module.is_print(in)) return std::nullopt;
  Value words;
  words.reserve(run::printed_words(decoder.module, in));
  for (const uint32_t id : run::print_arguments(in)) {
    for (Scalar each : decoder.scalars(id)) {
      if (is_narrow_integer(each.format)) {
        each = decoder.builder.resize(each, Format::Word, decoder.type_of(id).is_signed);
      }
      for (const Reg word : each.words()) words.push_back(word);
    }
  }
  decoder.builder.emit(Print{decoder.builder.list(words)});
  return Value();
}

/// A run must repeat, so an invocation's clock starts at 0 and moves only when it is read.
Decoded decode_clock(Decoder& decoder, const Instruction& in) {
  constexpr uint32_t kTicksInReading = 1000;
  if (in.opcode != spv::OpReadClockKHR) return std::nullopt;
  Builder& builder = decoder.builder;
  if (!decoder.clock) {
    const Builder::Cursor reader = std::exchange(builder.cursor, {kPrologue, in.index});
    decoder.clock = builder.allocate(1);
    builder.copy({*decoder.clock}, {kZero});
    builder.cursor = reader;
  }
  const Reg now = builder.add(*decoder.clock, kTicksInReading);
  builder.copy({*decoder.clock}, {now});
  return Value{now, kZero};
}

void decode_entry(Decoder& decoder, const spirv::EntryPoint& entry,
                  const run::Specialization& spec_constants, uint32_t subgroup_size) {
  run::Constants constants(decoder.module, spec_constants, subgroup_size);
  if (decoder.module.has_capability(spirv::kCapabilityCooperativeMatrix)) {
    decoder.code.matrix_lanes = subgroup_size;
  }
  decoder.builder.float_modes = float_modes_of(entry);
  declare_globals(decoder, constants);
  if (entry.model == spv::ExecutionModelGLCompute) {
    decoder.code.workgroup_size = constants.workgroup_size(entry);
    check_workgroup_size(decoder.code.workgroup_size);
  }
  declare_stage_variables(decoder, entry);
  decode_functions(decoder, entry.function);
}

}  // namespace

Address Pointer::address() const {
  switch (storage) {
    case spv::StorageClassFunction:
    case spv::StorageClassPrivate:
    case spv::StorageClassInput: return {Space::Local, descriptor, offset};
    case spv::StorageClassOutput: return {Space::Output, descriptor, offset};
    case spv::StorageClassWorkgroup: return {Space::Workgroup, descriptor, offset};
    case spv::StorageClassPhysicalStorageBuffer:
      return {Space::Device, descriptor, offset, alignment};
    default: return {Space::Descriptor, descriptor, offset};
  }
}

const Value& Decoder::value(uint32_t id) {
  if (const auto found = values_.find(id); found != values_.end()) return found->second;
  const Instruction& in = module.def(id);
  if (types[in.type].words > kMaxWords) lacks("room for a value of over 16 MiB");
  if (in.opcode != spv::OpVariable) lacks(spirv::opcode_name(in.opcode));
  const Builder::Cursor user = std::exchange(builder.cursor, {kPrologue, in.index});
  try {
    define(id, declare_variable(*this, in));
  } catch (const Lack&) {
    // A declaration seldom has a line, so its first use is blamed.
    builder.cursor = user;
    throw;
  }
  builder.cursor = user;
  return values_[id];
}

Reals Decoder::reals(uint32_t id) {
  Reals reals;
  for (const Scalar& component : scalars(id)) reals.push_back({&builder, component});
  return reals;
}

Index Decoder::as_index(uint32_t id) {
  const bool is_signed = type_of(id).is_signed;
  Scalar index = scalar(id);
  if (!index.is_wide()) index = builder.resize(index, Format::Word, is_signed);
  return {.index = index.low, .index_high = index.high, .is_signed = is_signed && !index.is_wide()};
}

uint64_t Decoder::constant(uint32_t id) {
  const auto bits = builder.known(scalar(id));
  if (!bits) throw Failure("the constant %" + std::to_string(id) + " has no defined value");
  return *bits;
}

Pointer Decoder::pointer(uint32_t id) {
  const Value& words = value(id);
  const Instruction& type = module.type_of(id);
  const auto storage = static_cast<spv::StorageClass>(type.operand(0));
  const auto found = layouts_.find(id);
  Layout plain{.type = type.operand(1), .packing = packing_of(storage)};
  if (storage == spv::StorageClassWorkgroup && workgroup_has_blocks)
    plain.packing = Packing::Explicit;
  return {storage, words[1], words[0], found == layouts_.end() ? plain : found->second};
}

Value Decoder::point(uint32_t id, const Pointer& pointer) {
  if (pointer.layout.matrix.stride != 0) layouts_[id] = pointer.layout;
  return pointer.words();
}

Value Decoder::componentwise(const Instruction& in, size_t first_operand,
                             const std::function<Scalar(const Scalars&)>& each) {
  std::vector<Scalars> operands;
  size_t count = 0;
  for (const uint32_t id : in.operands.subspan(first_operand)) {
    operands.push_back(scalars(id));
    count = std::max(count, operands.back().size());
  }
  Scalars results;
  for (size_t i = 0; i < count; ++i) {
    Scalars arguments;
    for (const Scalars& operand : operands) arguments.push_back(operand[i % operand.size()]);
    results.push_back(each(arguments));
  }
  return join(results);
}

Value Decoder::componentwise(const Instruction& in, size_t first_operand,
                             const Operation& operation) {
  return componentwise(in, first_operand, [&](const Scalars& arguments) {
    return builder.apply(operation, arguments);
  });
}

void decode_instruction(Decoder& decoder, const Instruction& in) {
  for (const auto family : {decode_memory, decode_pointer, decode_composite, decode_arithmetic,
                            decode_conversion, decode_dot_product, decode_glsl, decode_group,
                            decode_matrix, decode_image, decode_print, decode_clock}) {
    if (Decoded value = family(decoder, in)) {
      if (in.result != 0) decoder.define(in.result, std::move(*value));
      return;
    }
  }
  if (in.opcode != spv::OpExtInst) lacks(spirv::opcode_name(in.opcode));
  lacks("instruction " + std::to_string(in.operand(1)) + " of " +
        std::string(decoder.module.string(in.operand(0))));
}

Code decode(const spirv::Module& module, std::string_view entry_name,
            const run::Specialization& spec_constants, uint32_t subgroup_size) {
  const spirv::EntryPoint& entry = find_entry(module, entry_name);
  check_features(entry);
  Code code{.module = &module, .model = entry.model};
  Decoder decoder(module, code);
  try {
    decode_entry(decoder, entry, spec_constants, subgroup_size);
  } catch (const Lack& lack) {
    const InstructionId place = decoder.builder.cursor.instruction;
    if (!place || !module.instructions[place.index].line) throw;
    throw Failure(describe_place(module, place) + ": " + lack.what());
  }
  code.sites = Sites(module);
  return code;
}

}  // namespace gpuc::sim
