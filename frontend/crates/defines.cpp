#include "frontend/crates/defines.h"

#include <fmt/format.h>

#include <map>

#include "frontend/base/suggest.h"

namespace gpuc::crates {
namespace {

bool can_be_replaced(const ast::Item& item) {
  return std::holds_alternative<ast::Const>(item.kind) ||
         std::holds_alternative<ast::TypeAlias>(item.kind);
}

/// The same `-D` may go to a GLSL twin, where a bare name is 1, 1 is true, and 2 will do for 2.0.
std::string value_for(std::string_view type, const std::string& value) {
  if (type == "bool" && (value == "0" || value == "1")) return value == "1" ? "true" : "false";
  const bool is_whole =
      !value.empty() && value.find_first_not_of("-0123456789") == std::string::npos;
  return is_whole && (type == "f32" || type == "f64") ? value + ".0" : value;
}

/// The type that GLSL spells so, or the value itself if it is none of GLSL's numbers and vectors.
std::string type_for_glsl(const std::string& value) {
  struct Spelling {
    std::string_view glsl;
    std::string_view ours;
  };
  // clang-format off
  constexpr Spelling kScalars[] = {
      {"float", "f32"}, {"double", "f64"}, {"int", "i32"}, {"uint", "u32"},
      {"float16_t", "f16"}, {"float32_t", "f32"}, {"float64_t", "f64"},
      {"int8_t", "i8"}, {"int16_t", "i16"}, {"int32_t", "i32"}, {"int64_t", "i64"},
      {"uint8_t", "u8"}, {"uint16_t", "u16"}, {"uint32_t", "u32"}, {"uint64_t", "u64"},
  };
  // A count follows each of these.
  constexpr Spelling kVectors[] = {
      {"vec", "Vec"}, {"dvec", "DVec"}, {"ivec", "IVec"}, {"uvec", "UVec"}, {"bvec", "BVec"},
      {"f16vec", "F16Vec"}, {"f32vec", "Vec"}, {"f64vec", "DVec"}, {"mat", "Mat"}, {"dmat", "DMat"},
      {"i8vec", "I8Vec"}, {"i16vec", "I16Vec"}, {"i32vec", "IVec"}, {"i64vec", "I64Vec"},
      {"u8vec", "U8Vec"}, {"u16vec", "U16Vec"}, {"u32vec", "UVec"}, {"u64vec", "U64Vec"},
  };
  // clang-format on
  for (const auto& [glsl, ours] : kScalars) {
    if (value == glsl) return std::string(ours);
  }
  for (const auto& [glsl, ours] : kVectors) {
    for (const char count : {'2', '3', '4'}) {
      if (value == std::string(glsl) + count) return std::string(ours) + count;
    }
  }
  return value;
}

void replace(ast::ItemId id, const std::string& name, const std::string& value, bool is_shared,
             ParseContext& parsing) {
  ast::Program& program = parsing.program;
  std::string text = fmt::format("type {} = {};", name, is_shared ? type_for_glsl(value) : value);
  if (const auto* constant = std::get_if<ast::Const>(&program[id].kind)) {
    const std::string_view type = parsing.sources.text(program[constant->type].span);
    text = fmt::format("const {}: {} = {};", name, type, value_for(type, value));
  }
  const SourceFile& file =
      parsing.sources.add_option(fmt::format("<-D {}>", name), std::move(text));
  const uint32_t errors_before = parsing.diagnostics.error_count();
  const ast::ItemId root = parse_file(file, program, parsing.diagnostics);
  const auto items = program[std::get<ast::Module>(program[root].kind).items];
  ast::Item& item = program.items[id];
  if (items.size() != 1 || !can_be_replaced(program[items[0]])) {
    if (parsing.diagnostics.error_count() == errors_before) {
      parsing.diagnostics.report(Code::invalid_variant, file.line(1),
                                 "`-D` takes one expression or one type");
    }
    item.kind = ast::Error{};
    return;
  }
  const ast::Item& given = program[items[0]];
  item.exprs = given.exprs;
  item.pats = given.pats;
  item.kind = given.kind;
  item.name.span = given.name.span;
}

}  // namespace

void apply_defines(const VariantOptions& options, ast::ItemId root, ParseContext& parsing) {
  std::map<std::string, std::string> values;
  for (const std::string& given : options.defines) {
    const size_t equals = given.find('=');
    values[given.substr(0, equals)] = equals == std::string::npos ? "1" : given.substr(equals + 1);
  }
  const ast::Program& program = parsing.program;
  const List<ast::ItemId> items = std::get<ast::Module>(program[root].kind).items;
  for (const auto& [name, value] : values) {
    Suggester suggester(name);
    ast::ItemId found;
    for (const ast::ItemId id : program[items]) {
      if (!can_be_replaced(program[id])) continue;
      suggester.consider(program[program[id].name]);
      if (program[program[id].name] == name) found = id;
    }
    if (found) {
      replace(found, name, value, options.shares_defines, parsing);
    } else if (!options.shares_defines && !parsing.diagnostics.has_errors()) {
      Diagnostic& error = parsing.diagnostics.report(
          Code::invalid_variant, {},
          fmt::format("`-D {0}`: the root module has no `const` or `type` named `{0}`", name));
      error.help(suggester.best().empty() ? "to set a condition for `#[cfg]`, use `--cfg`"
                                          : fmt::format("did you mean `{}`?", suggester.best()));
    }
  }
}

}  // namespace gpuc::crates
