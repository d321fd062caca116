#include "driver/explain/variables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <map>
#include <memory>

#include "backend/device/sim/trace.h"
#include "driver/compile/stages.h"
#include "driver/render/terminal.h"

namespace gpuc::explain {
namespace {

/// The scalars of a value that are still to be written.
using Scalars = std::span<const std::string>;

constexpr std::string_view kLeftOut = "…";

std::string take_scalar(Scalars& scalars) {
  if (scalars.empty()) return std::string(kLeftOut);
  std::string text = scalars.front().empty() ? "?" : scalars.front();
  scalars = scalars.subspan(1);
  return text;
}

/// This gives the text of each member, and one more for all those whose scalars were not followed.
std::vector<std::string> take_members(uint64_t count, Scalars& scalars, bool is_whole,
                                      const std::function<std::string(uint32_t)>& take) {
  std::vector<std::string> texts;
  for (uint32_t at = 0; at < count; ++at) {
    if ((scalars.empty() && !is_whole) || at == sim::kMostTracedScalars) {
      texts.emplace_back(kLeftOut);
      break;
    }
    texts.push_back(take(at));
  }
  return texts;
}

/// Writes values as Rust's `Debug` does, but for a vector, which is written like a tuple.
class SourceWriter {
 public:
  SourceWriter(const Types& types, Scalars scalars)
      : types_(types), scalars_(scalars), is_whole_(scalars.size() < sim::kMostTracedScalars) {}

  std::string write(TypeId type) {
    if (Types::is_scalar(type)) return take_scalar(scalars_);
    if (types_.kind(type) == TypeKind::Enum) {
      const std::optional<uint32_t> variant = next_variant(type);
      std::string number = take_scalar(scalars_);
      return variant ? std::string(types_.enum_info(type).variants[*variant].name) : number;
    }
    // SPIR-V has no empty array, and gpuc writes no empty struct, so each holds a dummy.
    if (types_.member_count(type) == 0) {
      const bool is_array = types_.kind(type) == TypeKind::Array;
      write(is_array ? types_[type].element : ty::kU32);
      return is_array ? "[]" : types_.name(type);
    }
    const std::optional<uint32_t> variant =
        types_.has_payloads(type) ? next_variant(types_.member(type, 0)) : std::nullopt;
    std::vector<std::string> members =
        take_members(types_.member_count(type), scalars_, is_whole_,
                     [&](uint32_t at) { return write(types_.member(type, at)); });
    if (types_.has_payloads(type)) {
      if (!variant) return members.front();
      return types_.variant_text(type, *variant, [&](uint32_t at) {
        return at < members.size() ? members[at] : std::string(kLeftOut);
      });
    }
    if (types_.kind(type) == TypeKind::Array) return fmt::format("[{}]", fmt::join(members, ", "));
    const bool has_names =
        types_.kind(type) == TypeKind::Struct && types_.member_name(type, 0) != "0";
    if (!has_names) return fmt::format("({})", fmt::join(members, ", "));
    for (uint32_t at = 0; at < members.size(); ++at) {
      if (members[at] != kLeftOut) members[at].insert(0, types_.member_name(type, at) + ": ");
    }
    return fmt::format("{{ {} }}", fmt::join(members, ", "));
  }

 private:
  std::optional<uint32_t> next_variant(TypeId tag) const {
    if (scalars_.empty() || scalars_.front().empty()) return std::nullopt;
    int64_t value = 0;
    std::from_chars(scalars_.front().data(), scalars_.front().data() + scalars_.front().size(),
                    value);
    const uint64_t bits = value & (UINT64_MAX >> (64 - Types::bits(types_.scalar_of(tag))));
    const uint32_t variant = types_.variant_of(tag, bits);
    if (variant == types_.enum_info(tag).variants.size()) return std::nullopt;
    return variant;
  }

  const Types& types_;
  Scalars scalars_;
  bool is_whole_;
};

/// This is a copy of what a module says of a type, which may outlive the module.
struct SpirvShape {
  spv::Op kind = spv::OpNop;
  std::string name;
  uint64_t count = 0;
  /// A struct has one for each member that may be followed, and a sequence has its element's.
  std::vector<SpirvShape> parts;
  std::string member_name;
};

/// `room` counts down the scalars that are followed.
SpirvShape shape_of(const spirv::Module& module, const spirv::Instruction& type, size_t& room) {
  SpirvShape shape{.kind = type.opcode};
  if (type.opcode == spv::OpTypeStruct) {
    shape.name = module.name(type.result).empty() ? "struct" : printable(module.name(type.result));
    shape.count = type.operands.size();
    for (uint32_t at = 0;
         at < std::min(shape.count, uint64_t{sim::kMostTracedScalars}) && room != 0; ++at) {
      shape.parts.push_back(shape_of(module, module.def(type.operand(at)), room));
      shape.parts.back().member_name = printable(module.member_name(type.result, at));
    }
  } else if (type.opcode == spv::OpTypeVector || type.opcode == spv::OpTypeMatrix ||
             type.opcode == spv::OpTypeArray) {
    shape.count = type.opcode == spv::OpTypeArray ? module.constant(type.operand(1)).value_or(0)
                                                  : type.operand(1);
    shape.parts.push_back(shape_of(module, module.def(type.operand(0)), room));
    shape.name = type.opcode == spv::OpTypeArray
                     ? fmt::format("[{}; {}]", shape.parts[0].name, shape.count)
                     : fmt::format("{}x{}", shape.parts[0].name, shape.count);
  } else {
    const char letter = type.opcode == spv::OpTypeFloat ? 'f' : type.operand(1) != 0 ? 'i' : 'u';
    shape.name =
        type.opcode == spv::OpTypeBool ? "bool" : fmt::format("{}{}", letter, type.operand(0));
    --room;
  }
  return shape;
}

std::string spirv_text(const SpirvShape& shape, Scalars& scalars, bool is_whole) {
  const bool is_struct = shape.kind == spv::OpTypeStruct;
  if (!is_struct && shape.parts.empty()) return take_scalar(scalars);
  const auto members = take_members(shape.count, scalars, is_whole, [&](uint32_t at) {
    if (is_struct && at >= shape.parts.size()) return std::string(kLeftOut);
    const SpirvShape& part = shape.parts[is_struct ? at : 0];
    return (part.member_name.empty() ? "" : part.member_name + ": ") +
           spirv_text(part, scalars, is_whole);
  });
  if (is_struct) return fmt::format("{{ {} }}", fmt::join(members, ", "));
  if (shape.kind == spv::OpTypeArray) return fmt::format("[{}]", fmt::join(members, ", "));
  return fmt::format("({})", fmt::join(members, ", "));
}

Variable variable_of(const spirv::Module& module, const spirv::Instruction& in, std::string name) {
  const spirv::Instruction& type = module.def(in.type);
  size_t room = sim::kMostTracedScalars;
  const SpirvShape shape = shape_of(
      module, type.opcode == spv::OpTypePointer ? module.def(type.operand(1)) : type, room);
  return {.id = in.result,
          .name = std::move(name),
          .type = shape.name,
          .text = [shape](Scalars scalars) {
            return spirv_text(shape, scalars, scalars.size() < sim::kMostTracedScalars);
          }};
}

/// This gives, for each id, the first instruction of a function that has it for an operand.
std::map<uint32_t, const spirv::Instruction*> first_uses(const spirv::Module& module) {
  std::map<uint32_t, const spirv::Instruction*> uses;
  for (const spirv::Function& function : module.functions) {
    for (const spirv::Instruction& in : function.instructions) {
      for (size_t at = 0; at < in.operands.size() && !module.is_debug_info(in); ++at) {
        if (in.is_id[at] != 0) uses.try_emplace(in.operands[at], &in);
      }
    }
  }
  return uses;
}

}  // namespace

std::optional<Twin> twin_of_source(const std::string& path, std::string text,
                                   const CompileOptions& options,
                                   const std::function<LineId(Span)>& line_of) {
  const std::shared_ptr<Compilation> unit = compile_with_variables(path, std::move(text), options);
  if (unit->words.empty()) return std::nullopt;
  Twin twin{spirv::Module::read(path, std::move(unit->words))};
  std::map<std::string_view, uint32_t> ids;
  for (const spirv::Instruction& in : twin.module.instructions) {
    const std::string_view name = in.opcode == spv::OpVariable ? twin.module.name(in.result) : "";
    if (name.empty() || !sim::is_traceable(twin.module, in.result)) continue;
    ids[name] = in.result;
    // The entry point holds only a reference to a stage's output.
    if (in.operand(0) == spv::StorageClassOutput)
      twin.variables.push_back(variable_of(twin.module, in, printable(name)));
  }
  for (const auto& [key, local] : unit->variables) {
    const auto id = ids.find(key);
    if (id == ids.end()) continue;
    twin.variables.push_back({id->second, printable(local.name),
                              printable(unit->cx.types.name(local.type)), line_of(local.span),
                              [unit, type = local.type](Scalars scalars) {
                                return printable(SourceWriter(unit->cx.types, scalars).write(type));
                              }});
  }
  return twin;
}

std::vector<Variable> named_variables(const spirv::Module& module, const Source& source,
                                      std::string_view prefix) {
  const auto uses = first_uses(module);
  std::vector<Variable> variables;
  bool is_in_function = false;
  for (const spirv::Instruction& in : module.instructions) {
    is_in_function |= in.opcode == spv::OpFunction;
    if (in.type == 0 || in.opcode == spv::OpFunction || module.name(in.result).empty()) continue;
    const bool is_variable = in.opcode == spv::OpVariable;
    const bool is_value = is_in_function && (module.def(in.type).opcode != spv::OpTypePointer ||
                                             in.opcode == spv::OpFunctionParameter);
    // glslang gives this name to each temporary that holds an argument.
    if (is_variable ? module.name(in.result) == "param" : !is_value) continue;
    if (!sim::is_traceable(module, in.result)) continue;
    variables.push_back(
        variable_of(module, in, fmt::format("{}{}", prefix, printable(module.name(in.result)))));
    // Only assembly gives a declaration a line of its own.
    const auto use = uses.find(in.result);
    const bool has_line = !is_variable && in.opcode != spv::OpFunctionParameter;
    if (has_line || (is_in_function && source.is_assembly)) {
      variables.back().line = source.line_of(module, in);
    } else if (is_in_function && use != uses.end()) {
      variables.back().line = source.line_of(module, *use->second);
    }
  }
  return variables;
}

}  // namespace gpuc::explain
