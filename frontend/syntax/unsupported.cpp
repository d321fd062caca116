// Rust that is not .gpu is no slip of the pen, so its error names the feature and a way to do
// without.
#include <fmt/format.h>

#include <cctype>
#include <optional>

#include "frontend/syntax/syntax_errors.h"

namespace gpuc::syntax {
namespace {

struct Refusal {
  std::string_view subject;
  std::string_view help;
};

Refusal refusal_of(Feature feature) {
  switch (feature) {
    case Feature::Async: return {"`async` and `await` are"};
    case Feature::Characters: return {"characters are", "write its code as an integer"};
    case Feature::Dyn:
      return {"trait objects (`dyn`) are", "make the function generic: `impl Trait`"};
    case Feature::Extern: return {"`extern` functions are"};
    case Feature::FunctionPointers:
      return {"function pointers are",
              "take an `impl Fn(A) -> R`, or choose with an enum and a `match`"};
    case Feature::RawPointers: return {"raw pointers are", "use a reference, `&T` or `&mut T`"};
    case Feature::Statics:
      return {"`static` items are",
              "use a `const`, or for shared memory a `#[spirv(workgroup)]` parameter"};
    case Feature::GenericAssociatedTypes:
      return {"generic associated types are", "put the parameter on the trait"};
    case Feature::GenericCasts:
      return {"generic arguments in a cast are", "give the type to a `let`, or write `Name::<T>`"};
    case Feature::Unstable: return {"Rust's unstable forms are"};
    case Feature::Unions: return {"unions are", "`to_bits` and `from_bits` reinterpret a float"};
  }
  return {};
}

bool starts_union(const Tokens& tokens, uint32_t i) {
  return tokens.text(i) == "union" && tokens.is(i + 1, TOKEN_NAME);
}

/// Whether `as Name<` stands before the token, in its statement.
bool follows_generic_cast(const Tokens& tokens, uint32_t at) {
  constexpr uint32_t kFarthest = 32;
  for (uint32_t i = at; i != 0 && at - i < kFarthest && !tokens.is(i - 1, TOKEN_SEMICOLON); --i) {
    if (!tokens.is(i - 1, TOKEN_AS)) continue;
    uint32_t name = i;
    while (tokens.is(name + 1, TOKEN_PATH)) name += 2;
    const bool is_capital = tokens.is(name, TOKEN_NAME) && std::isupper(tokens.text(name)[0]) != 0;
    if (is_capital && tokens.is(name + 1, TOKEN_LT)) return true;
  }
  return false;
}

/// Whether the parser has stopped at a form that only a nightly rustc takes.
bool is_unstable(const Tokens& tokens, uint32_t at) {
  const std::string_view text = tokens.text(at);
  const auto follows = [&](TokenKind kind) { return tokens.is(at - 1, kind); };
  const auto precedes = [&](TokenKind kind) { return tokens.is(at + 1, kind); };
  if (text == "auto") return precedes(TOKEN_TRAIT);
  if (text == "default") return precedes(TOKEN_FN) || precedes(TOKEN_TYPE) || precedes(TOKEN_CONST);
  if (text == "try") return precedes(TOKEN_OPEN_BRACE);
  if (text == "macro" || text == "box" || text == "yield") return precedes(TOKEN_NAME);
  if (text == "~") return precedes(TOKEN_CONST);
  if (text == "[") return precedes(TOKEN_CONST);
  if (text == "=") return tokens.is(at - 2, TOKEN_TRAIT);
  if (text == "let") return follows(TOKEN_IF);
  if (text == "const") return tokens.is(at + 2, TOKEN_FOR) || precedes(TOKEN_OPEN_BRACE);
  return follows(TOKEN_NOT) && (tokens.is(at - 2, TOKEN_IMPL) || precedes(TOKEN_FOR));
}

std::optional<Feature> feature_at(const Fault& fault) {
  const Tokens& tokens = fault.tokens;
  const uint32_t at = fault.at;
  const auto when = [](bool condition, Feature feature) {
    return condition ? std::optional(feature) : std::nullopt;
  };
  if (tokens.is(at - 1, TOKEN_EXTERN)) {
    return when(tokens.is_any(at, {TOKEN_STRING, TOKEN_FN, TOKEN_OPEN_BRACE}), Feature::Extern);
  }
  if (is_unstable(tokens, at)) return Feature::Unstable;
  if (follows_generic_cast(tokens, at)) return Feature::GenericCasts;
  // A keyword that is taken for a name, as in `let move = 1`, starts no feature.
  if (tokens.is_any(at + 1, {TOKEN_ASSIGN, TOKEN_COLON})) {
    return std::nullopt;
  }
  switch (tokens[at].kind) {
    case TOKEN_ASYNC:
    case TOKEN_AWAIT: return Feature::Async;
    case TOKEN_DYN: return Feature::Dyn;
    case TOKEN_STATIC: return Feature::Statics;
    case TOKEN_EXTERN: return Feature::Extern;
    case TOKEN_FN:
      return when(tokens.is(at + 1, TOKEN_OPEN_PAREN) && !fault.expects(TOKEN_STRUCT),
                  Feature::FunctionPointers);
    case TOKEN_STAR:
      return when(tokens.is_any(at + 1, {TOKEN_CONST, TOKEN_MUT}), Feature::RawPointers);
    case TOKEN_CONST:
    case TOKEN_MUT: return when(tokens.text(at - 1) == "raw", Feature::RawPointers);
    case TOKEN_NAME:
      return when(starts_union(tokens, at) || starts_union(tokens, at - 1), Feature::Unions);
    default: return std::nullopt;
  }
}

/// The name of a macro that the parser has stopped in or before.
std::optional<uint32_t> macro_at(const Tokens& tokens, uint32_t at) {
  uint32_t name = at;
  if (tokens.is(at, TOKEN_NOT)) name = at - 1;
  if (tokens[at].opens()) name = at - 2;
  while (tokens.is(name + 1, TOKEN_PATH)) name += 2;
  const bool has_arguments = tokens[name + 2].opens() || tokens.text(name) == "macro_rules";
  if (tokens.is(name, TOKEN_NAME) && tokens.is(name + 1, TOKEN_NOT) && has_arguments) return name;
  return std::nullopt;
}

}  // namespace

void FileErrors::unsupported(Span span, Feature feature) {
  const Refusal refusal = refusal_of(feature);
  Diagnostic& error =
      report(Code::unsupported, span, fmt::format("{} not supported", refusal.subject));
  if (!refusal.help.empty()) error.help(std::string(refusal.help));
}

void FileErrors::unsupported_macro(Span span, std::string_view name) {
  Diagnostic& error =
      report(Code::unsupported, span, fmt::format("macros are not supported: `{}!`", name));
  if (name == "Image")
    error.help("the image type is written `Image!(...)`, where a type is expected");
  if (name == "vec") error.help("a shader has no heap; use an array, `[a, b, c]`");
}

bool report_unsupported(const Fault& fault, FileErrors& errors) {
  const Tokens& tokens = fault.tokens;
  if (const auto name = macro_at(tokens, fault.at)) {
    errors.unsupported_macro(tokens[*name].span.to(tokens[*name + 1].span), tokens.text(*name));
    return true;
  }
  const auto feature = feature_at(fault);
  if (feature) errors.unsupported(tokens[fault.at].span, *feature);
  return feature.has_value();
}

}  // namespace gpuc::syntax
