#include "middle/mir/dump.h"

#include <fmt/format.h>

#include <unordered_map>

#include "middle/mir/early_exit.h"

namespace gpuc::mir {
namespace {

std::string block_name(BlockId block) { return fmt::format("bb{}", block.index); }

template <class Items, class Text>
std::string joined(const Items& items, Text text, std::string_view between = ", ") {
  std::string all;
  for (std::string_view separator; const auto& item : items) {
    all.append(std::exchange(separator, between)).append(text(item));
  }
  return all;
}

class Dumper {
 public:
  Dumper(const Module& module, const Function& function, const Context& cx, Listing& out)
      : module_(module),
        function_(function),
        cx_(cx),
        out_(out),
        predecessors_(function),
        roles_(function.blocks.size()),
        values_(function.insts.size()),
        locals_(function.locals.size()) {}

  void run(std::string_view stage) {
    choose_names();
    find_roles();
    const auto parameter = [&](const Parameter& each) {
      return fmt::format("{}: {}{}", each.name.empty() ? "_" : each.name, each.is_place ? "&" : "",
                         cx_.types.name(each.type));
    };
    const std::string result =
        function_.result == ty::kUnit ? "" : " -> " + cx_.types.name(function_.result);
    out_.add(0,
             fmt::format("{}{}fn {}({}){} {{", stage, stage.empty() ? "" : " ", function_.name,
                         joined(function_.parameters, parameter), result),
             function_.span);
    for (const LocalId id : locals_.ids()) {
      const Local& local = function_.locals[id];
      if (locals_[id].empty()) continue;
      out_.add(1, fmt::format("local {}: {}", locals_[id], cx_.types.name(local.type)), local.span);
    }
    for (const BlockId block : function_.blocks.ids()) add_block(block);
    out_.add(0, "}");
  }

 private:
  /// Values are numbered in order, and take a variable's name where they have one.
  void choose_names() {
    std::unordered_map<std::string, uint32_t> uses;
    const auto unique = [&](const std::string& name) {
      const uint32_t earlier = uses[name]++;
      return earlier == 0 ? name : fmt::format("{}'{}", name, earlier);
    };
    for (const auto& [value, name] : function_.names) {
      if (values_[value].empty()) values_[value] = name;
    }
    uint32_t numbered = 0;
    for (const BlockId block : function_.blocks.ids()) {
      for (const ValueId value : function_.insts_of(block)) {
        std::string& name = values_[value];
        if (has_result(value))
          name = unique("%" + (name.empty() ? std::to_string(numbered++) : name));
        for (const Operand operand : function_.operands_of(value)) {
          const LocalId id = operand.place() ? function_.local_of(operand.place()) : LocalId();
          if (!id || !locals_[id].empty()) continue;
          const std::string_view written = function_.locals[id].name;
          locals_[id] = unique(std::string(written.empty() ? "tmp" : written));
        }
      }
    }
  }

  bool has_result(ValueId value) const {
    const Inst& inst = function_.insts[value];
    const bool is_effect = inst.op == Op::Store || inst.op == Op::Call || inst.op == Op::Intrinsic;
    return !is_effect || (inst.type != ty::kUnit && inst.type != ty::kNever);
  }

  void find_roles() {
    const auto reachable = reachable_blocks(function_);
    for (const BlockId block : function_.blocks.ids()) {
      const BlockId merge = function_.merge_of(block);
      if (!reachable[block]) roles_[block].emplace_back("never reached");
      if (!merge) continue;
      const LoopMerge* loop = function_.loop_at(block);
      const std::string name = block_name(block);
      roles_[merge].push_back(fmt::format("merge of {}{}", loop != nullptr ? "loop " : "", name));
      if (loop == nullptr) continue;
      roles_[block].push_back(
          fmt::format("loop header, line {}", cx_.sources.position(loop->source.keyword).line));
      roles_[loop->continuing].push_back("continuing block of loop " + name);
      for (const EarlyExit& path : early_exit_paths(function_, block, predecessors_, reachable)) {
        roles_[path.block].push_back("early-exit path of loop " + name);
      }
    }
  }

  std::string text(PlaceId id) const {
    const Place& place = function_.places[id];
    switch (place.kind) {
      case Place::Kind::Local: return locals_[LocalId(place.index)];
      case Place::Kind::Global: {
        const std::string_view name = module_.globals[GlobalId(place.index)].name;
        return fmt::format("@{}", name.empty() ? "built_in" : name);
      }
      case Place::Kind::Constant: return text(Operand(ConstId(place.index)));
      case Place::Kind::Deref: return fmt::format("(*{})", text(place.element));
      case Place::Kind::Parameter:
        return fmt::format("(*{})", function_.parameters[place.index].name);
      case Place::Kind::Member:
        return text(place.base) + member(function_.places[place.base].type, place.index);
      case Place::Kind::Element:
        return fmt::format("{}[{}]", text(place.base), text(place.element));
    }
    return {};
  }

  std::string member(TypeId type, uint32_t index) const {
    if (cx_.types.kind(type) == TypeKind::Array) return fmt::format("[{}]", index);
    return "." + cx_.types.member_name(type, index);
  }

  std::string text(Operand operand) const {
    if (operand.place()) return "&" + text(operand.place());
    if (operand.value()) return values_[operand.value()];
    return cx_.constants.text(operand.constant(), cx_.types);
  }

  std::string right_side(ValueId value, BlockId block) const {
    const Inst& inst = function_.insts[value];
    const auto operands = function_.operands_of(value);
    const auto arg = [&](size_t i) { return text(operands[i]); };
    const auto all = [&] { return joined(operands, [&](Operand each) { return text(each); }); };
    const auto part = [&] {
      return member(function_.type_of(operands[0], cx_.constants), inst.detail);
    };
    switch (inst.op) {
      case Op::Parameter: return fmt::format("parameter {}", inst.detail);
      case Op::Undefined: return "undefined";
      case Op::Borrow: return arg(0);
      case Op::Load: return text(operands[0].place());
      case Op::Store: return fmt::format("{} = {}", text(operands[0].place()), arg(1));
      case Op::Length: return text(operands[0].place()) + ".len()";
      case Op::Unary: return fmt::format("{}{}", spelling(inst.unary_op()), arg(0));
      case Op::Binary: return fmt::format("{} {} {}", arg(0), spelling(inst.binary_op()), arg(1));
      case Op::Cast: return fmt::format("{} as {}", arg(0), cx_.types.name(inst.type));
      case Op::Select: return fmt::format("select({})", all());
      case Op::Construct: return fmt::format("{{ {} }}", all());
      case Op::Formula: return "const " + cx_.types.name(inst.formula());
      case Op::Repeat:
        if (const TypeId length = cx_.types.open_length(inst.type)) {
          return fmt::format("[{}; {}]", arg(0), cx_.types.name(length));
        }
        return fmt::format("[{}; {}]", arg(0), cx_.types.member_count(inst.type));
      case Op::Extract: return arg(0) + part();
      case Op::Insert: return fmt::format("{} with {} = {}", arg(0), part(), arg(1));
      case Op::Swizzle: {
        std::string swizzle = arg(0) + ".";
        for (uint32_t i = 0; i < cx_.types.member_count(inst.type); ++i) {
          swizzle += "xyzw"[inst.detail >> 8 * i & 3];
        }
        return swizzle;
      }
      case Op::Call:
        return fmt::format("call {}({})", module_.functions[inst.callee()].name, all());
      case Op::Intrinsic: return fmt::format("{}({})", info(inst.intrinsic).name, all());
      case Op::Phi: {
        size_t i = 0;
        return "phi " + joined(predecessors_[block], [&](BlockId from) {
                 return fmt::format("{} from {}", arg(i++), block_name(from));
               });
      }
    }
    return {};
  }

  std::string text(const Construct& construct) const {
    return std::visit(
        Overloaded{[](std::monostate) { return std::string(); },
                   [](SelectionMerge each) { return "SelectionMerge " + block_name(each.merge); },
                   [](BlockMerge each) { return "BlockMerge " + block_name(each.merge); },
                   [&](LoopId id) {
                     const LoopMerge& loop = function_.loops[id];
                     return fmt::format("LoopMerge {{ merge: {}, continuing: {}, {} }}",
                                        block_name(loop.merge), block_name(loop.continuing),
                                        settings_text(loop.source));
                   }},
        construct);
  }

  std::string text(const Terminator& terminator) const {
    const auto case_text = [&](const Case& each) {
      return fmt::format("{} => {}, ", each.value, block_name(each.target));
    };
    return std::visit(
        Overloaded{
            [](Unreachable) { return std::string("unreachable"); },
            [](Kill end) { return std::string(info(end.how).name); },
            [](Jump jump) { return "goto " + block_name(jump.target); },
            [&](Return each) { return each.value ? "return " + text(each.value) : "return"; },
            [&](Branch each) {
              return fmt::format("if {} goto {} else {}", text(each.condition),
                                 block_name(each.if_true), block_name(each.if_false));
            },
            [&](Switch each) {
              return fmt::format("switch {} {{ {}_ => {} }}", text(each.selector),
                                 joined(function_.case_lists[each.cases], case_text, ""),
                                 block_name(each.otherwise));
            }},
        terminator);
  }

  void add_block(BlockId id) {
    const Block& block = function_.blocks[id];
    const std::string roles = joined(roles_[id], std::identity(), "; ");
    out_.add(1, fmt::format("{}:{}{}", block_name(id), roles.empty() ? "" : "  // ", roles));
    for (const ValueId value : function_.insts_of(id)) {
      const Inst& inst = function_.insts[value];
      const std::string left =
          has_result(value) ? fmt::format("{}: {} = ", values_[value], cx_.types.name(inst.type))
                            : "";
      out_.add(2, left + right_side(value, id), inst.span);
    }
    if (function_.merge_of(id)) {
      const LoopMerge* loop = function_.loop_at(id);
      out_.add(2, text(block.construct), loop != nullptr ? loop->source.keyword : block.span);
    }
    out_.add(2, text(block.terminator), block.span);
  }

  const Module& module_;
  const Function& function_;
  const Context& cx_;
  Listing& out_;
  const Predecessors predecessors_;
  Store<BlockId, std::vector<std::string>> roles_;
  Store<ValueId, std::string> values_;
  Store<LocalId, std::string> locals_;
};

}  // namespace

Listing dump(const Module& module, const Context& cx) {
  Store<FunctionId, std::string_view> stages(module.functions.size());
  for (const EntryPoint& entry : module.entry_points) stages[entry.function] = name_of(entry.stage);
  Listing listing;
  for (const FunctionId id : module.functions.ids()) {
    const Function& function = module.functions[id];
    if (function.blocks.empty() || function.is_library) continue;
    if (!listing.lines.empty()) listing.add(0, "");
    Dumper(module, function, cx, listing).run(stages[id]);
  }
  return listing;
}

}  // namespace gpuc::mir
