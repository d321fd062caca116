// One node a line, its children indented under it, each after the part that it plays:
//
//     let  (line 2)
//       pattern: binding `sum`  : u32
//       value: binary `+`  : u32
//         name `a`  : u32
//         integer 1  : u32
//
// Types, paths and attributes are short, so they are spelled on one line as in the source.
#include "frontend/syntax/dump.h"

#include <fmt/format.h>

namespace gpuc::ast {
namespace {

class Dumper {
 public:
  Dumper(const Program& program, const SourceMap& sources, const TypeNames& types)
      : program_(program), sources_(sources), types_(types) {}

  std::string run(ItemId root) && {
    write(root);
    return std::move(out_);
  }

 private:
  // ---- Lines ----

  /// Lines that are written while it lives are indented under the last one.
  class Children {
   public:
    explicit Children(size_t& depth) : depth_(++depth) {}
    Children(const Children&) = delete;
    Children& operator=(const Children&) = delete;
    ~Children() { --depth_; }

   private:
    size_t& depth_;
  };

  /// Writes a line, with the role and remark that were set for it.
  Children line(std::string_view text) {
    out_.append(2 * depth_, ' ');
    if (!role_.empty()) out_ += std::exchange(role_, {}) + ": ";
    out_ += text;
    if (!remark_.empty()) out_ += "  " + std::exchange(remark_, {});
    out_ += '\n';
    return Children(depth_);
  }

  template <class I>
  void write(std::string_view role, I id) {
    if (!id) return;
    role_ = role;
    write(id);
  }

  template <class T>
  void write(List<T> list) {
    for (const T& element : program_[list]) write(element);
  }

  void remark_line(Span span) {
    remark_ = fmt::format("(line {})", sources_.file_of(span).line_of(span.begin));
  }
  void remark_type(const std::string& type) { remark_ = type.empty() ? "" : ": " + type; }

  std::string quoted(Name name) const { return name ? fmt::format(" `{}`", program_[name]) : ""; }

  // ---- What is spelled on one line ----

  /// With each run of white space as one space.
  std::string spelled(Span span) const {
    std::string text;
    for (const char c : sources_.text(span)) {
      if (static_cast<unsigned char>(c) > ' ') {
        text += c;
      } else if (!text.ends_with(' ')) {
        text += ' ';
      }
    }
    return text;
  }

  std::string spelled(TypeId id) const {
    const Type& type = program_[id];
    if (std::holds_alternative<Error>(type.kind)) return "error";
    // The type of `self` is not in the source.
    if (const auto* ref = std::get_if<RefType>(&type.kind)) {
      return (ref->is_mut ? "&mut " : "&") + spelled(ref->pointee);
    }
    const auto* path = std::get_if<Path>(&type.kind);
    return path != nullptr ? spelled(*path) : spelled(type.span);
  }

  std::string spelled(const Segment& segment) const {
    std::string arguments;
    for (const GenericArg& argument : program_[segment.arguments]) {
      arguments += arguments.empty() ? "<" : ", ";
      arguments +=
          std::visit(Overloaded{[&](TypeId type) { return spelled(type); },
                                [&](ExprId value) { return spelled(program_[value].span); }},
                     argument);
    }
    return fmt::format("{}{}{}", program_[segment.name], arguments, arguments.empty() ? "" : ">");
  }

  std::string spelled(const Path& path) const {
    std::string text = path.qualifier ? "<" + spelled(path.qualifier) + ">" : "";
    for (const Segment& segment : program_[path.segments]) {
      text += (text.empty() || text == "::" ? "" : "::") + spelled(segment);
    }
    return text;
  }

  void write(TypeId id) { line(spelled(id)); }
  void write(const Attr& attr) { line("#[" + spelled(attr.span) + "]"); }
  void write(const Error& /*error*/) { line("error"); }

  // ---- Items ----

  void write(ItemId id) {
    const Item& item = program_[id];
    remark_line(item.span);
    std::visit([&](const auto& kind) { write_item(item, kind); }, item.kind);
  }

  /// Writes the item's line and attributes, and stays under it.
  Children heading(const Item& item, std::string_view keyword) {
    {
      const bool is_public = item.visibility != Visibility::Private;
      const auto under =
          line(fmt::format("{}{}{}", is_public ? "pub " : "", keyword, quoted(item.name)));
      write(item.attrs);
    }
    return Children(depth_);
  }

  void write_item(const Item& item, const Error& /*error*/) { heading(item, "error"); }
  void write_item(const Item& item, const Function& function) {
    const auto under = heading(item, function.is_const ? "const fn" : "fn");
    write_generics(item);
    write(function.params);
    write("returns", function.result);
    write("body", function.body);
  }
  void write_item(const Item& item, const Const& constant) {
    const auto under = heading(item, "const");
    write("type", constant.type);
    write("value", constant.value);
  }
  void write_item(const Item& item, const Struct& structure) {
    const auto under = heading(item, "struct");
    write_generics(item);
    write(structure.fields);
  }
  void write_item(const Item& item, const Enum& enumeration) {
    const auto under = heading(item, "enum");
    write_generics(item);
    write(enumeration.variants);
  }
  void write_item(const Item& item, const TypeAlias& alias) {
    const auto under = heading(item, "type");
    write_generics(item);
    write_bounds(alias.bounds);
    write("is", alias.type);
  }
  void write_item(const Item& item, const Trait& trait) {
    const auto under = heading(item, "trait");
    write_generics(item);
    write_bounds(trait.supertraits);
    write(trait.items);
  }
  void write_item(const Item& item, const Impl& impl) {
    const std::string trait = impl.trait ? "`" + spelled(impl.trait) + "` for " : "";
    const auto under = heading(item, "impl " + trait + "`" + spelled(impl.type) + "`");
    write_generics(item);
    write(impl.items);
  }
  void write_item(const Item& item, const Module& module) {
    if (!item.name) remark_.clear();
    const auto under = heading(item, item.name ? "mod" : "file");
    write(module.items);
  }
  void write_item(const Item& item, const Use& use) {
    const auto under = heading(item, "use");
    write(use.imports);
  }
  void write_item(const Item& item, const ExternCrate& crate) {
    heading(item, "extern crate" +
                      (crate.crate.symbol == item.name.symbol ? "" : quoted(crate.crate) + " as"));
  }

  void write_generics(const Item& item) {
    write(item.generics);
    for (const Requirement& requirement : program_[item.requirements]) {
      const auto under = line("where `" + spelled(requirement.type) + "`");
      write_bounds(requirement.bounds);
    }
  }
  void write_bounds(List<TypeId> bounds) {
    for (const TypeId bound : program_[bounds]) line("bound `" + spelled(bound) + "`");
  }
  void write(const GenericParam& param) {
    const auto under = line("generic" + quoted(param.name));
    write_bounds(param.bounds);
    write("type", param.const_type);
    write("default", param.default_type);
    write("default", param.default_value);
  }
  void write(const Param& param) {
    const auto under = line("parameter");
    write(param.attrs);
    write("pattern", param.pattern);
    write("type", param.type);
  }
  void write(const FieldDecl& field) {
    const auto under = line(fmt::format("field{}: {}", quoted(field.name), spelled(field.type)));
    write(field.attrs);
  }
  void write(const Variant& variant) {
    const auto under = line("variant" + quoted(variant.name));
    write(variant.attrs);
    write(variant.payload.fields);
    write("value", variant.discriminant);
  }
  void write(const Import& import) {
    std::string path;
    for (const Name name : program_[import.path]) {
      path += fmt::format("{}{}", path.empty() || path == "::" ? "" : "::", program_[name]);
    }
    const bool is_renamed = import.name.symbol != program_[import.path].back().symbol;
    line(import.name ? path + (is_renamed ? " as" + quoted(import.name) : "") : path + "::*");
  }

  // ---- Patterns ----

  void write(PatId id) {
    if (types_.of_pat) remark_type(types_.of_pat(id));
    std::visit([&](const auto& kind) { write(kind); }, program_[id].kind);
  }

  /// A node whose children need no roles.
  template <class... Parts>
  void node(std::string_view text, Parts... parts) {
    const auto under = line(text);
    (write(parts), ...);
  }

  template <class AnyRange>
  void write_range(const AnyRange& range) {
    const auto under = line(range.inclusive ? "range `..=`" : "range `..`");
    write("from", range.low);
    write("to", range.high);
  }

  void write(const WildPat& /*pattern*/) { line("anything `_`"); }
  void write(const RestPat& /*pattern*/) { line("the rest `..`"); }
  void write(const BindingPat& binding) {
    const auto under = line(fmt::format("binding `{}{}{}`", binding.by_ref ? "ref " : "",
                                        binding.is_mut ? "mut " : "", program_[binding.name]));
    write("matching", binding.pattern);
  }
  void write(const ValuePat& pattern) { node("equal to", pattern.value); }
  void write(const RangePat& range) { write_range(range); }
  void write(const RefPat& ref) { node(ref.is_mut ? "behind `&mut`" : "behind `&`", ref.pointee); }
  void write(const TuplePat& tuple) { node("tuple", tuple.elements); }
  void write(const ArrayPat& array) { node("array", array.elements); }
  void write(const TupleStructPat& tuple) {
    node("struct `" + spelled(tuple.type) + "`", tuple.elements);
  }
  void write(const FieldPat& field) { write(program_[field.name], field.pattern); }
  void write(const StructPat& structure) {
    const auto under = line("struct `" + spelled(structure.type) + "`");
    write(structure.fields);
    if (structure.has_rest) write(RestPat{});
  }
  void write(const OrPat& pattern) { node("one of", pattern.alternatives); }

  // ---- Statements ----

  void write(const Stmt& statement) {
    remark_line(statement.span);
    std::visit(Overloaded{[&](const Let& let) {
                            const auto under = line("let");
                            write(statement.attrs);
                            write("pattern", let.pattern);
                            write("type", let.type);
                            write("value", let.value);
                            write("else", let.otherwise);
                          },
                          [&](const ExprStmt& s) { node("statement", statement.attrs, s.expr); },
                          [&](const ItemStmt& s) { write(s.item); }},
               statement.kind);
  }

  // ---- Expressions ----

  void write(ExprId id) {
    if (types_.of_expr) remark_type(types_.of_expr(id));
    std::visit([&](const auto& kind) { write(kind); }, program_[id].kind);
  }

  void write(const IntLit& n) { line(fmt::format("integer {}{}", n.value, spelling(n.suffix))); }
  void write(const FloatLit& n) { line(fmt::format("float {}{}", n.f64, spelling(n.suffix))); }
  void write(const BoolLit& literal) { line(literal.value ? "true" : "false"); }
  void write(const Path& path) { line("name `" + spelled(path) + "`"); }
  void write(const Unary& e) { node(fmt::format("unary `{}`", spelling(e.op)), e.operand); }
  void write(const Borrow& e) { node(e.is_mut ? "borrow `&mut`" : "borrow `&`", e.operand); }
  void write(const Binary& e) { node(fmt::format("binary `{}`", spelling(e.op)), e.left, e.right); }
  void write(const Assign& e) { node("assign `=`", e.target, e.value); }
  void write(const CompoundAssign& e) {
    node(fmt::format("assign `{}=`", spelling(e.op)), e.target, e.value);
  }
  void write(const Underscore& /*e*/) { line("nowhere `_`"); }
  void write(const Cast& e) { node("cast to `" + spelled(e.type) + "`", e.operand); }
  void write(const StringLit& e) { line(fmt::format("string {:?}", program_[e.text])); }
  void write(const Print& e) { node(fmt::format("print {:?}", program_[e.format]), e.arguments); }
  void write(const Panic& e) { node(fmt::format("panic {:?}", program_[e.format]), e.arguments); }
  void write(const Try& e) { node("try `?`", e.operand); }
  void write(const LetTest& test) {
    const auto under = line("let");
    write("pattern", test.pattern);
    write("matched against", test.value);
  }
  void write(const Range& range) { write_range(range); }
  void write(const Call& call) {
    const auto under = line("call");
    write("function", call.callee);
    write(call.arguments);
  }
  void write(const MethodCall& call) {
    const auto under = line("method call `" + spelled(program_[call.method]) + "`");
    write("self", call.receiver);
    write(call.arguments);
  }
  void write(const Field& e) { node("field" + quoted(e.name), e.base); }
  void write(const TupleField& e) { node(fmt::format("field `{}`", e.index), e.base); }
  void write(const Index& e) { node("index", e.base, e.index); }
  void write(const Tuple& e) { node("tuple", e.elements); }
  void write(const Array& e) { node("array", e.elements); }
  void write(const Repeat& repeat) {
    const auto under = line("array");
    write("each", repeat.value);
    write("count", repeat.count);
  }
  void write(const FieldInit& field) { write(program_[field.name], field.value); }
  void write(const StructLit& literal) {
    const auto under = line("struct `" + spelled(literal.type) + "`");
    write(literal.fields);
    write("the rest from", literal.base);
  }

  /// Writes the line and attributes of a loop or block, and stays under it.
  Children heading(HeadId id, std::string_view keyword) {
    node(std::string(keyword) + quoted(program_[id].label), program_[id].attrs);
    return Children(depth_);
  }

  void write(const Block& block) {
    const auto under = heading(block.head, "block");
    write(block.statements);
    write("value", block.tail);
  }
  void write(const Branch& branch) {
    write("condition", branch.condition);
    write("then", branch.body);
  }
  void write(const If& chain) {
    const auto under = line("if");
    write(chain.branches);
    write("else", chain.otherwise);
  }
  void write(const Arm& arm) {
    remark_line(arm.span);
    const auto under = line("arm");
    write(arm.attrs);
    write("pattern", arm.pattern);
    write("guard", arm.guard);
    write("value", arm.value);
  }
  void write(const Match& match) { node("match", match.scrutinee, match.arms); }
  void write(const Loop& loop) {
    const auto under = heading(loop.head, "loop");
    write("body", loop.body);
  }
  void write(const While& loop) {
    const auto under = heading(loop.head, "while");
    write("condition", loop.condition);
    write("body", loop.body);
  }
  void write(const For& loop) {
    const auto under = heading(loop.head, "for");
    write("pattern", loop.pattern);
    write("in", loop.iterable);
    write("body", loop.body);
  }
  void write(const Break& jump) {
    const auto under = line("break" + quoted(jump.label));
    write("value", jump.value);
  }
  void write(const Continue& jump) { line("continue" + quoted(jump.label)); }
  void write(const Closure& closure) {
    const ClosureHead head = program_[closure.head];
    const auto under = line(head.is_move ? "move closure" : "closure");
    write(head.params);
    write("returns", head.result);
    write("body", closure.body);
  }
  void write(const Return& jump) {
    const auto under = line("return");
    write("value", jump.value);
  }

  const Program& program_;
  const SourceMap& sources_;
  const TypeNames& types_;
  std::string out_;
  size_t depth_ = 0;
  std::string role_;
  std::string remark_;
};

}  // namespace

std::string dump(const Program& program, ItemId root, const SourceMap& sources,
                 const TypeNames& types) {
  return Dumper(program, sources, types).run(root);
}

}  // namespace gpuc::ast
