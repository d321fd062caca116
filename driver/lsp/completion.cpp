#include "driver/lsp/completion.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "driver/lsp/queries.h"

namespace gpuc::lsp {
namespace {

constexpr std::string_view kKeywords[] = {
    "as",  "break",  "const",  "continue", "else", "enum",  "false", "fn",    "for",
    "if",  "impl",   "in",     "let",      "loop", "match", "mod",   "mut",   "pub",
    "ref", "return", "struct", "trait",    "true", "type",  "use",   "where", "while"};

constexpr std::string_view kSpirvWords[] = {
#define GPUC_WORD(name, place, form) #name,
#define GPUC_LACKING(name, feature)
#include "frontend/interface/attributes.def"
#undef GPUC_WORD
#undef GPUC_LACKING
#define GPUC_BUILTIN(name, ...) #name,
#include "frontend/interface/builtins.def"
#undef GPUC_BUILTIN
};

/// What an unfinished line may lack, tried in turn until the parser keeps the statement.
constexpr std::string_view kEndings[] = {"", ";", ");", " {}", "];", "));", "; }", " };", " => {}"};

/// A shader that was compiled with the stand-in, and what became of that.
struct Trial {
  Shader shader;
  uint32_t cursor = 0;
  /// Of what stands before the dot, behind its references.
  TypeId receiver;
  /// Of the literal in which it names a field, and the fields that this has.
  TypeId record;
  std::set<std::string_view> given_fields;
  bool is_parsed = false;
};

void find_field_name(const ast::StructLit& literal, Trial& trial) {
  const ast::Program& program = trial.shader->ast;
  const auto is_here = [&](const auto& field) { return touches(field.name.span, trial.cursor); };
  if (std::ranges::none_of(program[literal.fields], is_here)) return;
  trial.record = type_named_at(*trial.shader, program[literal.type].span.end);
  for (const ast::FieldInit& field : program[literal.fields]) {
    trial.given_fields.insert(program[field.name]);
  }
}

void find_stand_in(Trial& trial) {
  const ast::Program& program = trial.shader->ast;
  for (const Body* body : bodies_at(*trial.shader, trial.cursor)) {
    const auto [first, end] = body->exprs.ids();
    for (ast::ExprId id(first); id.index < end; ++id.index) {
      const ast::Expr& expr = program[id];
      ast::ExprId base;
      if (const auto* field = std::get_if<ast::Field>(&expr.kind)) {
        if (touches(field->name.span, trial.cursor)) base = field->base;
      } else if (const auto* call = std::get_if<ast::MethodCall>(&expr.kind)) {
        if (touches(program[call->method].name.span, trial.cursor)) base = call->receiver;
      } else if (const auto* literal = std::get_if<ast::StructLit>(&expr.kind)) {
        if ((*body)[id].type) find_field_name(*literal, trial);
      } else if (std::holds_alternative<ast::Path>(expr.kind) && (*body)[id].type) {
        trial.is_parsed |= touches(expr.span, trial.cursor);
      }
      if (!base || !(*body)[base].type) continue;
      trial.is_parsed = true;
      trial.receiver = (*body)[base].type;
    }
  }
  const Types& types = trial.shader->cx.types;
  while (trial.receiver && types.kind(trial.receiver) == TypeKind::Reference) {
    trial.receiver = types[trial.receiver].element;
  }
}

Trial compile_with_stand_in(Workspace& workspace, const std::string& path, Position position,
                            std::string_view before, std::string_view after) {
  std::optional<Trial> first;
  for (const std::string_view ending : kEndings) {
    const std::string text =
        std::string(before).append(kNameBeingTyped).append(ending).append(after);
    Trial trial{workspace.try_text(path, text)};
    if (const SourceFile* file = trial.shader.file(path)) {
      trial.cursor = trial.shader.offset(*file, position);
      find_stand_in(trial);
    }
    if (trial.is_parsed) return trial;
    if (!first) first = std::move(trial);
  }
  return std::move(*first);
}

void add_locals(const Trial& trial, std::vector<Completion>& out) {
  for (const Body* body : bodies_at(*trial.shader, trial.cursor)) {
    // The latest first, as it shadows any earlier one of its name.
    for (uint32_t i = body->locals.size(); i-- > 0;) {
      const Local& local = (*body)[LocalId(i)];
      if (!touches(local.scope, trial.cursor)) continue;
      out.push_back({std::string(trial.shader->ast[local.name]), Kind::Variable,
                     trial.shader->cx.types.name(local.type ? local.type : ty::kError)});
    }
  }
}

void add_fields(const Types& types, TypeId type, std::vector<Completion>& out) {
  if (types.kind(type) == TypeKind::Array || types.has_payloads(type)) return;
  for (uint32_t i = 0; i < types.member_count(type); ++i) {
    out.push_back({types.member_name(type, i), Kind::Field, types.name(types.member(type, i))});
  }
  if (types.kind(type) != TypeKind::Vector) return;
  // There are hundreds of swizzles, but these are the ones in use.
  if (types[type].count > 2) out.push_back({"xy", Kind::Method, "swizzle"});
  if (types[type].count > 3) out.push_back({"xyz", Kind::Method, "swizzle"});
}

void add_filed(const Catalogue& from, std::string_view key, std::vector<Completion>& out) {
  for (auto [entry, end] = from.equal_range(key); entry != end; ++entry) {
    out.push_back(entry->second);
  }
}

/// Adds the members of the traits that the checker found where the stand-in is.
void add_trait_members(const Compilation& shader, std::vector<Completion>& out) {
  for (const ast::ItemId item : shader.typed.members) {
    if (const auto member = describe(item, shader.ast, *shader.sources)) {
      out.push_back({member->name, member->kind, member->signature, member->doc});
    }
  }
}

/// The key of what the `::` after this text leads into, which for an alias or `Self` is its type's.
std::string owner_before(const Trial& trial, std::string_view text) {
  const TypeId type = type_named_at(*trial.shader, trial.cursor - 2);
  return type ? key_of(trial.shader->cx.types.name(type)) : std::string(last_word(text));
}

/// As in `1.`, where the user wants no list. The `0` of `pair.0.` is no number.
bool ends_with_number(std::string_view text) {
  const std::string_view word = last_word(text);
  const auto is_digit = [](char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; };
  text.remove_suffix(word.size());
  return !word.empty() && std::ranges::all_of(word, is_digit) &&
         (!text.ends_with('.') || text.ends_with(".."));
}

bool is_in_comment(std::string_view before) {
  const size_t opening = before.rfind("/*");
  if (opening != std::string_view::npos && before.find("*/", opening) == std::string_view::npos) {
    return true;
  }
  return before.substr(before.rfind('\n') + 1).find("//") != std::string_view::npos;
}

bool is_in_spirv_attribute(std::string_view before) {
  const size_t start = before.rfind("#[spirv(");
  return start != std::string_view::npos && before.find(']', start) == std::string_view::npos;
}

std::vector<Completion> without_repeats(std::vector<Completion> all) {
  std::set<std::string> seen;
  std::erase_if(all, [&](const Completion& each) {
    return each.label == kNameBeingTyped || !seen.insert(each.label).second;
  });
  return all;
}

}  // namespace

std::vector<Completion> Completer::complete(Workspace& workspace, const std::string& path,
                                            Position position) const {
  std::vector<Completion> out;
  if (workspace.shader_of(path) == nullptr) return out;
  const std::string_view text = workspace.documents().at(path).text;
  const size_t offset = LineIndex(text).offset(position);
  const std::string_view before = text.substr(0, offset - last_word(text.substr(0, offset)).size());
  std::string_view after = text.substr(offset);
  after.remove_prefix(std::ranges::find_if_not(after, is_word_character) - after.begin());
  const bool follows_dot = before.ends_with('.') && !before.ends_with("..");
  if (is_in_comment(before) || before.ends_with('\'')) return out;
  if (follows_dot && ends_with_number(before.substr(0, before.size() - 1))) return out;
  if (before.size() == offset && before.ends_with(':') && !before.ends_with("::")) return out;
  if (is_in_spirv_attribute(before)) {
    for (const std::string_view word : kSpirvWords) {
      if (word != "unroll_loops") out.push_back({std::string(word), Kind::Keyword});
    }
    return out;
  }

  const Trial trial = compile_with_stand_in(workspace, path,
                                            LineIndex(text).position(before.size()), before, after);
  if (trial.cursor == 0) return out;
  const Compilation& shader = *trial.shader;
  const Catalogue user = user_catalogue(shader, trial.cursor);
  if (follows_dot) {
    if (!trial.receiver) return out;
    add_fields(shader.cx.types, trial.receiver, out);
    const std::string key = key_of(shader.cx.types.name(trial.receiver));
    if (!key.empty()) {
      add_filed(user, key, out);
      add_filed(library_, key, out);
    }
    add_trait_members(shader, out);
    std::erase_if(out, [](const Completion& each) {
      return each.kind != Kind::Field && each.kind != Kind::Method;
    });
  } else if (before.ends_with("::")) {
    const std::string owner = owner_before(trial, before.substr(0, before.size() - 2));
    if (!owner.empty()) {
      add_filed(user, owner, out);
      add_filed(library_, owner, out);
    }
    add_trait_members(shader, out);
  } else if (trial.record) {
    add_fields(shader.cx.types, trial.record, out);
    std::erase_if(out, [&](const Completion& each) {
      return each.kind != Kind::Field || trial.given_fields.contains(each.label);
    });
  } else {
    add_locals(trial, out);
    add_filed(user, "", out);
    add_filed(library_, "", out);
    for (const std::string_view word : kKeywords) out.push_back({std::string(word), Kind::Keyword});
  }
  return without_repeats(std::move(out));
}

}  // namespace gpuc::lsp
