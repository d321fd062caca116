#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>

#include "tests/random/program.h"

namespace gpuc::random {
namespace {

constexpr const char* kFieldNames[] = {"signed", "pair", "array"};
constexpr std::string_view kComponents = "xyzw";

std::string lower_name(Type type) {
  std::string name(name_of(type));
  for (char& c : name) c = static_cast<char>(std::tolower(c));
  return name;
}

std::string aggregate(Type type, const std::vector<std::string>& m) {
  if (is_vector(type)) return fmt::format("{}::new({})", name_of(type), fmt::join(m, ", "));
  if (type == Type::Pair) return fmt::format("({}, {})", m[0], m[1]);
  if (type == Type::Array) return fmt::format("[{}, {}, {}, {}]", m[0], m[1], m[2], m[3]);
  return fmt::format("(Record {{ array: {}, pair: {}, signed: {} }})", m[2], m[1], m[0]);
}

std::string member_name(Type type, uint64_t index) {
  if (is_vector(type)) return {kComponents[index]};
  return type == Type::Record ? kFieldNames[index] : std::to_string(index);
}

std::string float_text(Type type, double value) {
  if (std::isfinite(value)) return fmt::format("({}{})", value, name_of(type));
  return fmt::format("{}::{}", name_of(type),
                     std::isnan(value) ? "NAN"
                     : value < 0       ? "NEG_INFINITY"
                                       : "INFINITY");
}

std::string literal_text(Type type, uint64_t bits) {
  if (type == Type::Unit) return "()";
  if (type == Type::Bool) return bits % 2 != 0 ? "true" : "false";
  if (is_vector(type))
    return fmt::format("{}::splat({})", name_of(type), literal_text(scalar_of(type), bits));
  if (is_float(type)) return float_text(type, real_of(type, bits));
  if (type == Type::I8) return fmt::format("({}i8)", int{static_cast<int8_t>(bits)});
  if (type == Type::I16) return fmt::format("({}i16)", static_cast<int16_t>(bits));
  if (type == Type::I32) return fmt::format("({}i32)", static_cast<int32_t>(bits));
  if (type == Type::I64) return fmt::format("({}i64)", static_cast<int64_t>(bits));
  if (is_number(type)) return fmt::format("{}{}", bits, name_of(type));
  if (type == Type::Array) return fmt::format("[{}u32; 4]", bits);
  std::vector<std::string> members;
  for (const Type member : members_of(type)) members.push_back(literal_text(member, bits));
  return aggregate(type, members);
}

std::string observation(const std::string& value) {
  return fmt::format("*result = {} + *result * 31 + 1", value);
}

constexpr std::string_view kCommonItems = R"(#[derive(Clone, Copy, PartialEq)]
struct Record { signed: i32, pair: (u32, u32), array: [u32; 4] }
)";

/// Its variants share one member and not the other.
constexpr std::string_view kSortedEnum =
    R"(enum Sorted { Low(u32), High { odd: bool, next: u32, value: u32 }, Huge }
@fn sort(x: u32) -> Sorted {
    match x { 0..3 => Sorted::Low(x), 3..8 => Sorted::High { odd: x % 2 == 1, next: x + 1, value: x }, _ => Sorted::Huge }
}
)";

bool is_jump(const Node& node) {
  return node.kind == Kind::Break || node.kind == Kind::Continue || node.kind == Kind::Return;
}

class Printer {
 public:
  explicit Printer(Dialect dialect) : dialect_(dialect) {}

  std::string function(uint32_t id, const Function& function) {
    in_scope_ = {kLane, kArgument, kBorrowed};
    tries_ = function.tries;
    const auto head = [&](std::string_view name, std::string_view result) {
      return fmt::format("{}{}fn {}{}(v0: u32, mut v1: {}, v2: &mut {}, result: &mut u32) -> {}",
                         dialect_ == Dialect::OptedIn ? "#[spirv(maximal_reconvergence)]\n" : "",
                         function.is_const ? constness() : "", name, id, name_of(function.argument),
                         name_of(function.borrowed), result);
    };
    const std::string_view type = name_of(function.body.type);
    if (!tries_) return fmt::format("{} {}\n", head("f", type), braced(function.body));
    result_type_ = type;
    return fmt::format(
        "{} {{ Ok({}) }}\n{} {{ let (Ok(x) | Err(x)) = try{}(v0, v1, v2, result); x }}\n",
        head("try", fmt::format("Result<{0}, {0}>", type)), braced(function.body), head("f", type),
        id);
  }

  std::set<uint32_t> called;
  /// The text of each small function that the others use.
  std::set<std::string> helpers;
  bool is_well_formed = true;

 private:
  std::string named(char prefix, uint32_t id, const std::vector<uint32_t>& scope) {
    is_well_formed &= std::ranges::count(scope, id) != 0;
    return prefix + std::to_string(id);
  }

  std::string indent() const { return std::string(4 * depth_, ' '); }

  /// `first` is a statement of the enclosing construct's own.
  std::string braced(const Node& node, const std::string& first = {}) {
    const size_t outer = in_scope_.size();
    ++depth_;
    std::string text = first.empty() ? "{\n" : "{\n" + indent() + first + "\n";
    const bool is_block = node.kind == Kind::Block;
    for (size_t i = 0; is_block && i + 1 < node.children.size(); ++i) {
      text += indent() + bare(node.children[i]) + ";\n";
    }
    const Node& result = is_block ? node.children.back() : node;
    if (result.kind != Kind::Literal || result.type != Type::Unit)
      text += indent() + bare(result) + "\n";
    --depth_;
    in_scope_.resize(outer);
    return text + indent() + "}";
  }

  std::string with_variable(uint32_t id, const Node& body, const std::string& first = {}) {
    in_scope_.push_back(id);
    std::string text = braced(body, first);
    in_scope_.pop_back();
    return text;
  }

  /// As an operand.
  std::string print(const Node& node) {
    const bool is_tight = node.kind == Kind::Literal || node.kind == Kind::Member ||
                          node.kind == Kind::Index || node.kind == Kind::Aggregate ||
                          node.kind == Kind::Subgroup || node.kind == Kind::Call ||
                          (node.kind == Kind::Variable && node.op.empty());
    return is_tight ? bare(node) : "(" + bare(node) + ")";
  }

  std::string binary(const Node& node, const std::string& left) {
    return fmt::format("{} {} {}", left, node.op, print(node.children[1]));
  }

  /// rustc would refuse a `for` or a vector's operator in a `const fn`, so there they all run late.
  const char* constness() const { return dialect_ == Dialect::Rust ? "" : "const "; }

  /// The call of a function of one argument, `x`.
  std::string helper(std::string_view stem, Type from, Type to, std::string_view body,
                     std::string_view argument) {
    const std::string name = fmt::format("{}_{}", stem, lower_name(from));
    helpers.insert(fmt::format("{}fn {}(x: {}) -> {} {{ {} }}\n", constness(), name, name_of(from),
                               name_of(to), body));
    return fmt::format("{}({})", name, argument);
  }

  std::string digest(Type type, std::string_view value) {
    std::string body = is_wide(type) ? "x as u32 + (x >> 32) as u32 * 3"
                                     : fmt::format("x as u{} as u32", width_of(type));
    if (is_vector(type)) {
      body = "0";
      for (const char component : kComponents.substr(0, size_of(type))) {
        body = fmt::format("({}) * 5 + {}", body,
                           digest(scalar_of(type), fmt::format("x.{}", component)));
      }
    } else if (is_float(type)) {
      body = fmt::format("if x.is_nan() {{ 1 }} else if x == 0.0 {{ 0 }} else {{ {} }}",
                         digest(is_wide(type) ? Type::U64 : Type::U32, "x.to_bits()"));
    }
    return helper("digest", type, Type::U32, body, value);
  }

  std::string constant(const Node& node) {
    called.insert(node.id);
    return fmt::format(
        "{{ {} C: ({}, u32) = {{ let (mut place, mut seen) = ({}, 0u32); "
        "let value = f{}({}, {}, &mut place, &mut seen); (value, seen) }}; {}; C.0 }}",
        dialect_ == Dialect::Rust ? "let" : "const", name_of(node.type), print(node.children[2]),
        node.id, print(node.children[0]), print(node.children[1]), observation("C.1"));
  }

  /// `value` is empty for `()`.
  std::string jump(const Node& node, const std::string& value) {
    const std::string given = value.empty() ? "()" : value;
    if (node.kind == Kind::Return) {
      is_well_formed &= closures_.empty();
      return tries_ ? fmt::format("Err::<(), {}>({})?", result_type_, given) : "return " + value;
    }
    const std::string label = named('l', node.id, labels_);
    const bool goes_on = node.kind == Kind::Continue;
    const auto closure = closures_.find(node.id);
    if (closure == closures_.end())
      return fmt::format("{} '{} {}", goes_on ? "continue" : "break", label, value);
    return "return " + (closure->second.empty() ? value : closure_result(closure->second, goes_on));
  }

  static std::string closure_result(std::string_view consumer, bool goes_on) {
    if (consumer == "find_map") return goes_on ? "None::<u32>" : "Some(v0)";
    return goes_on == (consumer == "all") ? "true" : "false";
  }

  std::string value_of_jump(const Node& node) {
    return node.kind == Kind::Continue || node.children[0].type == Type::Unit
               ? ""
               : print(node.children[0]);
  }

  /// `if c { A; break }` as `let done = if c { A; true } else { false }; if done { break }`.
  std::string carried_jump(const Node& node) {
    const std::vector<Node>& first = node.children[1].children;
    const Node& exit = first[first.size() - 2];
    const std::string condition = print(node.children[0]);
    const size_t outer = in_scope_.size();
    std::string statements;
    for (size_t i = 0; i + 2 < first.size(); ++i) statements += bare(first[i]) + "; ";
    const std::string value = value_of_jump(exit);
    in_scope_.resize(outer);
    Node others{Kind::If, Type::Unit, 0, {}, {node.children.begin() + 2, node.children.end()}};
    const std::string rest =
        others.children.size() == 1 ? braced(others.children[0]) : branches(others);
    const auto either = [&](std::string_view leaving, std::string_view staying) {
      return fmt::format("if {} {{ {}{} }} else {{ {}; {} }}", condition, statements, leaving, rest,
                         staying);
    };
    if (node.op == "flag" && value.empty()) {
      return fmt::format("{{ let done = {}; if done {{ {}; }} }}", either("true", "false"),
                         jump(exit, ""));
    }
    const std::string given = value.empty() ? "()" : value;
    if (node.op == "result" && exit.kind == Kind::Return && tries_) {
      is_well_formed &= closures_.empty();
      return fmt::format("({})?", either("Err(" + given + ")", "Ok(())"));
    }
    return fmt::format("{{ let found = {}; if let Some(carried) = found {{ {}; }} }}",
                       either("Some(" + given + ")", "None"),
                       jump(exit, value.empty() ? "" : "carried"));
  }

  std::string branches(const Node& node) {
    const Node& first = node.children[1];
    if (!node.op.empty() && first.kind == Kind::Block && first.children.size() > 1 &&
        is_jump(first.children[first.children.size() - 2])) {
      return carried_jump(node);
    }
    std::string text;
    for (size_t i = 0; i + 1 < node.children.size(); i += 2) {
      text += (i == 0 ? "if " : " else if ") + print(node.children[i]);
      text += " " + braced(node.children[i + 1]);
    }
    const std::string otherwise = braced(node.children.back());
    return otherwise == "{\n" + indent() + "}" ? text : text + " else " + otherwise;
  }

  std::string arm(const Node& node, bool in_enum) {
    std::string text;
    for (const Alternative& alternative : node.pattern) {
      std::vector<std::string> scalars;
      scalars.reserve(alternative.scalars.size());
      for (const auto& range : alternative.scalars) {
        scalars.push_back(!range ? "_"
                          : range->low == range->high
                              ? std::to_string(range->low)
                              : fmt::format("{}..={}", range->low, range->high));
      }
      scalars[alternative.bound].insert(0, fmt::format("v{} @ ", node.id));
      const bool is_pair = scalars.size() != 1;
      const char* form = !in_enum  ? "{}"
                         : is_pair ? "Some({})"
                                   : "Sorted::Low({0}) | Sorted::High {{ value: {0}, .. }}";
      text += text.empty() ? "" : " | ";
      text +=
          fmt::format(fmt::runtime(form), is_pair ? aggregate(Type::Pair, scalars) : scalars[0]);
    }
    in_scope_.push_back(node.id);
    if (node.children.size() > 1) text += " if " + print(node.children[1]);
    in_scope_.pop_back();
    return text + " => " + with_variable(node.id, node.children[0]);
  }

  std::string match(const Node& node) {
    const bool in_enum = !node.op.empty();
    const bool is_pair = node.children[0].type == Type::Pair;
    if (in_enum && !is_pair) {
      std::string items(kSortedEnum);
      helpers.insert(items.replace(items.find('@'), 1, constness()));
    }
    const char* wrapper = !in_enum ? "" : is_pair ? "Some" : "sort";
    std::string text = fmt::format("match {}({}{}) {{\n", wrapper, print(node.children[0]),
                                   in_enum && !is_pair ? " % 8" : "");
    ++depth_;
    for (size_t i = 1; i < node.children.size(); ++i)
      text += indent() + arm(node.children[i], in_enum) + "\n";
    if (in_enum) text += indent() + "_ => unreachable!(),\n";
    --depth_;
    return text + indent() + "}";
  }

  std::string sequence(const Node& node) {
    if (node.op == "array") return print(node.children[0]);
    const std::string from = print(node.children[0]);
    std::string range = fmt::format("({} % 3){}({} % 5)", from, node.op == "..=" ? "..=" : "..",
                                    print(node.children[1]));
    if (node.op == "rev") return "(" + range + ").rev()";
    return node.op == "step_by" ? "(" + range + ").step_by(2)" : range;
  }

  /// The body of a closure. `consumer` is the method that calls it for each item, if any.
  std::string closure_body(const Node& node, const std::string& consumer) {
    std::vector<uint32_t> outer = std::exchange(labels_, {static_cast<uint32_t>(node.id)});
    closures_[node.id] = consumer;
    std::string text = consumer.empty() ? braced(node.children.back())
                                        : with_variable(node.id, node.children.back());
    closures_.erase(node.id);
    labels_ = std::move(outer);
    return text;
  }

  std::string closure(const Node& node) {
    if (node.op.starts_with("call_once")) {
      helpers.insert("fn call_once<T>(f: impl FnOnce() -> T) -> T { f() }\n");
    }
    return fmt::format(fmt::runtime(node.op),
                       fmt::format("|| -> {} {}", name_of(node.type), closure_body(node, "")));
  }

  /// The variable with the loop's own id is its element, or counts its rounds.
  std::string loop(const Node& node) {
    const uint32_t id = node.id;
    const auto items = [&] {
      const bool is_plain = node.adaptors.empty() && node.consumer.empty();
      return is_plain ? sequence(node) : "(" + sequence(node) + ").into_iter()" + node.adaptors;
    };
    const std::string head = node.kind == Kind::For    ? items()
                             : node.kind == Kind::Loop ? print(node.children[0])
                                                       : "";
    const std::string last = node.kind == Kind::Loop ? print(node.children[1]) : "";
    if (!node.consumer.empty()) {
      return fmt::format("{{ {}.{}(|v{}| {{ {}; {} }}); }}", head, node.consumer, id,
                         closure_body(node, node.consumer), closure_result(node.consumer, true));
    }
    labels_.push_back(id);
    std::string text;
    if (node.kind == Kind::For) {
      text =
          fmt::format("'l{0}: for v{0} in {1} {2}", id, head, with_variable(id, node.children[2]));
    } else if (node.kind == Kind::While) {
      const std::string condition = print(node.children[0]);
      text = fmt::format(
          "{{ let mut v{0} = 0u32; 'l{0}: while {{ v{0} += 1; v{0} <= 3 }} && {1} {2} }}", id,
          condition, with_variable(id, node.children[1]));
    } else {
      const std::string before =
          node.op.empty() ? "" : observation("subgroup_ballot(true).x") + "; ";
      const std::string count =
          fmt::format("v{0} += 1; if v{0} > rounds{0} {{ {1}break 'l{0} last{0}; }}", id, before);
      text = fmt::format(
          "{{ let rounds{0} = {1} % 4 + 1; let last{0} = {2}; let mut v{0} = 0u32; 'l{0}: loop {3} "
          "}}",
          id, head, last, with_variable(id, node.children[2], count));
    }
    labels_.pop_back();
    return text;
  }

  std::string let(const Node& node) {
    std::vector<std::string> parts;
    parts.reserve(node.children.size());
    for (const Node& child : node.children) parts.push_back(print(child));
    in_scope_.push_back(node.id);
    if (parts.size() == 1) return fmt::format("let {}v{} = {}", node.op, node.id, parts[0]);
    return fmt::format("let {0}v{1}; if {2} {{ v{1} = {3}; }} else {{ v{1} = {4}; }}", node.op,
                       node.id, parts[0], parts[1], parts[2]);
  }

  /// The statements that declare a reference, after it has been stored or handed back.
  std::string borrow(const Node& node) {
    std::string value = "&mut " + print(node.children[0]);
    if (node.children.size() > 2) {
      const std::string condition = print(node.children[2]);
      value = fmt::format("if {} {{ {} }} else {{ &mut {} }}", condition, value,
                          print(node.children[3]));
    }
    const Type type = node.children[0].type;
    if (node.op == "struct" || node.op == "twice") {
      helpers.insert(
          fmt::format("struct Holds{0}<'a> {{ count: u32, place: &'a mut {1} }}\n"
                      "{2}fn release_{0}<'a>(held: Holds{0}<'a>) -> &'a mut {1} {{ held.place }}\n"
                      "{2}fn peek_{0}<'a>(held: &'a mut Holds{0}<'_>) -> &'a mut {1} {{ held.count "
                      "+= 1; held.place }}\n",
                      fmt::underlying(type), name_of(type), constness()));
    }
    const char* form =
        node.op == "later"    ? "let v{0}; v{0} = {1};"
        : node.op == "tuple"  ? "let held = (v0, {1}); let (_, v{0}) = held;"
        : node.op == "array"  ? "let held = [{1}]; let v{0} = &mut *held[v0 as usize / 8];"
        : node.op == "struct" ? "let v{0} = release_{2}(Holds{2} {{ count: v0, place: {1} }});"
        : node.op == "twice"
            ? "let mut held = Holds{2} {{ count: 0, place: {1} }}; let v{0} = peek_{2}(&mut held);"
            : "let v{0} = {1};";
    return fmt::format(fmt::runtime(form), node.id, value, fmt::underlying(type));
  }

  std::string bare(const Node& node) {
    const auto child = [&](size_t i) { return print(node.children[i]); };
    switch (node.kind) {
      case Kind::Literal: return literal_text(node.type, node.id);
      case Kind::Variable: return node.op + named('v', node.id, in_scope_);
      case Kind::Member: return child(0) + "." + member_name(node.children[0].type, node.id);
      case Kind::Index:
        return fmt::format("{}[({} % {}) as usize]", child(0), child(1),
                           node.op.empty() ? "4" : node.op);
      case Kind::Unary: return node.op + child(0);
      case Kind::Binary:
        // Rust compares aggregates by reference, and the right side may assign to the left.
        if (members_of(node.children[0].type).empty()) return binary(node, child(0));
        return binary(node, "({ " + child(0) + " })");
      case Kind::Logical: return binary(node, child(0));
      case Kind::Cast:
        if (is_vector(node.type)) return fmt::format("{}.as_{}()", child(0), lower_name(node.type));
        return fmt::format("{} as {}", child(0), name_of(node.type));
      case Kind::Method:
        return fmt::format("{}.{}({})", child(0), node.op,
                           node.children.size() > 1 ? child(1) : "");
      case Kind::Reverse:
        return fmt::format("{}.{}()", child(0),
                           std::string_view("wzyx").substr(4 - size_of(node.type)));
      case Kind::Compare:
        return fmt::format("{}.{}({}).{}()", child(0), node.op, child(1),
                           node.id != 0 ? "all" : "any");
      case Kind::Select:
        return fmt::format("{}::select({}.{}({}), {}, {})", name_of(node.type), child(0), node.op,
                           child(1), child(2), child(3));
      case Kind::Hidden: return helper("hide", node.type, node.type, "x", child(0));
      case Kind::Digest: return digest(node.children[0].type, child(0));
      case Kind::Constant: return constant(node);
      case Kind::Aggregate: {
        std::vector<std::string> members;
        members.reserve(node.children.size());
        for (const Node& member : node.children) members.push_back(print(member));
        return aggregate(node.type, members);
      }
      case Kind::Subgroup:
        return fmt::format("{}({}){}", node.op, child(0), node.op == "subgroup_ballot" ? ".x" : "");
      case Kind::Call:
        called.insert(node.id);
        return fmt::format("f{}(v0, {}, &mut {}, result)", node.id, child(0), child(1));
      case Kind::Block: return braced(node);
      case Kind::Labelled: {
        if (!node.op.empty()) return closure(node);
        labels_.push_back(node.id);
        std::string text = fmt::format("'l{}: {}", node.id, braced(node.children[0]));
        labels_.pop_back();
        return text;
      }
      case Kind::If: return branches(node);
      case Kind::Match: return match(node);
      case Kind::Arm: return arm(node, false);
      case Kind::Loop:
      case Kind::While:
      case Kind::For: return loop(node);
      case Kind::Break:
      case Kind::Continue:
      case Kind::Return: return jump(node, value_of_jump(node));
      case Kind::Let: return let(node);
      case Kind::Borrow: return with_variable(node.id, node.children[1], borrow(node));
      case Kind::Assign: return fmt::format("{} {}= {}", child(0), node.op, child(1));
      case Kind::Assert:
        helpers.insert("fn fail(lane: u32) -> ! { panic!(\"lane {lane}\") }\n");
        return fmt::format(fmt::runtime(node.op), child(0));
      case Kind::Observe: return observation(child(0));
    }
    return {};
  }

  std::vector<uint32_t> in_scope_;
  std::vector<uint32_t> labels_;
  /// The closures around the node, by label, each with the method that it is given to, if any.
  std::map<uint32_t, std::string> closures_;
  bool tries_ = false;
  std::string_view result_type_;
  size_t depth_ = 0;
  Dialect dialect_;
};

}  // namespace

std::optional<std::string> print_functions(const Program& program, Dialect dialect) {
  const uint32_t last = program.functions.size() - 1;
  std::string text = fmt::format(
      "{}fn run(lane: u32, input: u32, result: &mut u32, spare: &mut u32) {{\n"
      "    f{}(lane, input, spare, result);\n"
      "    *result ^= *spare;\n"
      "}}\n",
      program.is_precise && dialect != Dialect::Rust ? "#[spirv(precise)]\n" : "", last);
  Printer printer(dialect);
  printer.called = {last};
  for (uint32_t id = last + 1; id-- > 0;) {
    if (!printer.called.contains(id)) continue;
    text.insert(0, printer.function(id, program.functions[id]) + "\n");
  }
  if (!printer.is_well_formed) return std::nullopt;
  return fmt::format("{}\n{}\n{}", kCommonItems, fmt::join(printer.helpers, ""), text);
}

std::string print_shader(const Program& program, Dialect dialect) {
  const char* body = program.in_buffer ? "    let input = data[i];\n"
                                         "    data[i] = 0;\n"
                                         "    run(lane, input, &mut data[i], &mut data[i + 8]);\n"
                                       : "    let mut both = (0, 0);\n"
                                         "    run(lane, data[i], &mut both.0, &mut both.1);\n"
                                         "    data[i] = both.0;\n";
  return print_functions(program, dialect).value() +
         "\n#[spirv(compute(threads(8)))]\n"
         "pub fn main(\n"
         "    #[spirv(local_invocation_index)] lane: u32,\n"
         "    #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32],\n"
         ") {\n"
         "    let i = lane as usize;\n" +
         body + "}\n";
}

}  // namespace gpuc::random
