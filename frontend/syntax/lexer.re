// Text to tokens. It knows all of Rust's, strings too, so that code under a false `cfg` can be
// skipped, and what the language leaves out can be named.
#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/limits.h"
#include "frontend/base/utf8.h"
#include "frontend/syntax/syntax_errors.h"
#include "frontend/syntax/tokens.h"

namespace gpuc::syntax {
namespace {

class Lexer {
 public:
  Lexer(const SourceFile& file, Span part, Symbols& symbols, FileErrors& errors)
      : tokens_{file},
        symbols_(symbols),
        errors_(errors),
        text_(file.text().data()),
        cursor_(text_ + (part.begin - file.base())),
        end_(text_ + (part.end - file.base())) {}

  Tokens run(size_t most_tokens) && {
    tokens_.list.reserve(std::min<size_t>((end_ - cursor_) / 2, most_tokens) + 2);
    while (cursor_ < end_ && tokens_.list.size() <= most_tokens) {
      cursor_ += *cursor_ == ' ' && cursor_ + 1 < end_ ? 1 : 0;  // spares most spaces a scan
      scan();
    }
    if (tokens_.list.size() > most_tokens) too_long();
    start_ = cursor_;
    add(TOKEN_END);
    return std::move(tokens_);
  }

 private:
  [[gnu::always_inline]] inline void scan();

  std::string_view matched() const { return {start_, cursor_}; }
  std::string_view rest() const { return {cursor_, std::max(cursor_, end_)}; }
  Span span() const {
    const uint32_t base = tokens_.file.base();
    return {base + static_cast<uint32_t>(start_ - text_),
            base + static_cast<uint32_t>(cursor_ - text_)};
  }

  [[gnu::always_inline]] void add(TokenKind kind, uint32_t payload = 0) {
    push(tokens_.list, {kind, span(), payload});
  }
  void add(TokenKind kind, Symbol symbol) { add(kind, symbol.index); }
  void add_assignment(ast::BinaryOp op) { add(TOKEN_COMPOUND_ASSIGN, static_cast<uint32_t>(op)); }

  /// In `t.0.1` and `t.0.x` the digits are a field, not the start of a float.
  void add_float() {
    if (tokens_.list.empty() || tokens_.list.back().kind != TOKEN_DOT) return add(TOKEN_FLOAT);
    cursor_ = start_ + matched().find_first_not_of("0123456789");
    add(TOKEN_INTEGER);
  }

  /// `1.` is a float, but not in `1..2` or `1.max(2)`.
  void add_digits_and_dot() {
    const auto next = static_cast<unsigned char>(*cursor_);
    const bool is_letter = (next | 0x20) >= 'a' && (next | 0x20) <= 'z';
    if (next != '.' && next != '_' && !is_letter && next < 0x80) return add_float();
    --cursor_;
    add(TOKEN_INTEGER);
  }

  // Comments and strings are scanned by hand, as any bytes may stand in them.

  void line_comment() {
    cursor_ += std::min(rest().find('\n'), rest().size());
    const size_t lone_cr = matched().find('\r');
    if (matched().find_first_not_of("\r \t", lone_cr) != std::string_view::npos) {
      return hidden_line(start_ + lone_cr);
    }
    note_doc(matched().starts_with("///") && !matched().starts_with("////"));
  }

  /// Editors show what follows a lone CR as a line of code, which the comment would swallow.
  void hidden_line(const char* lone_cr) {
    start_ = lone_cr;
    cursor_ = lone_cr + 1;
    errors_.report(Code::invalid_encoding, span(), "a lone carriage return does not end a comment")
        .help("save the file with LF or CRLF line endings");
    give_up();
  }

  void block_comment() {
    for (uint32_t depth = 1; depth != 0;) {
      if (rest().empty()) return never_ends("comment");
      const bool opens = rest().starts_with("/*");
      const bool closes = rest().starts_with("*/");
      depth += opens - closes;
      cursor_ += opens || closes ? 2 : 1;
    }
    note_doc(start_[2] == '*' && start_[3] != '*' && start_[3] != '/');
  }

  void note_doc(bool is_outer) {
    Span doc = span();
    if (matched().ends_with('\r')) --doc.end;
    if (is_outer) tokens_.outer_docs.push_back(doc);
    if (start_[2] == '!') tokens_.inner_docs.push_back(doc);
  }

  void string() {
    while (!rest().starts_with('"')) {
      if (rest().empty()) return never_ends("string");
      cursor_ += *cursor_ == '\\' && rest().size() > 1 ? 2 : 1;
    }
    ++cursor_;
    add(TOKEN_STRING);
  }

  void raw_string() {
    const std::string closing = '"' + std::string(std::ranges::count(matched(), '#'), '#');
    const size_t length = rest().find(closing);
    if (length == std::string_view::npos) return never_ends("string");
    cursor_ += length + closing.size();
    add(TOKEN_STRING);
  }

  void never_ends(std::string_view what) {
    cursor_ = start_ + (what == "comment" ? 2 : 1);
    errors_.never_ends(span(), what);
    give_up();
  }

  /// A character that starts no token, or a byte that starts no character.
  void stray() {
    cursor_ = start_;
    const Character c = first_character(rest());
    cursor_ += c.bytes;
    if (c.valid && c.code != 0) return add(TOKEN_BAD);
    errors_.not_text(span(), tokens_.file.text());
    give_up();
  }

  void too_long() {
    errors_.report(Code::limit_exceeded, span(),
                   fmt::format("the source is too long: the limit is {} tokens", limits::kTokens));
    tokens_.list.clear();
    give_up();
  }

  void give_up() {
    add(TOKEN_REPORTED);
    errors_.silence();
    cursor_ = end_;
  }

  Tokens tokens_;
  Symbols& symbols_;
  FileErrors& errors_;
  const char* text_;
  const char* start_ = nullptr;
  const char* cursor_;
  const char* end_;
};

/// Takes one token, comment or run of spaces. The NUL after the text ends every match.
void Lexer::scan() {
  using enum ast::BinaryOp;
  start_ = cursor_;
  const char* YYMARKER = nullptr;
  /*!re2c
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYCURSOR = cursor_;
    re2c:yyfill:enable = 0;
    re2c:yych:conversion = 1;

    // Any character beyond ASCII is a letter, but for the blocks of spaces, punctuation and symbols.
    foreign = [\u00AA\u00B5\u00BA\u00C0-\U0003FFFF]
            \ [\u00D7\u00F7\u037E\u1680\u2000-\u206F\u20A0-\u20CF\u2190-\u2BFF\u2E00-\u2E7F]
            \ [\u3000-\u3004\u3008-\u3020\uD800-\uF8FF\uFE00-\uFE6F\uFEFF-\uFF20\uFF3B-\uFF40]
            \ [\uFF5B-\uFF65\uFFE0-\uFFFF\U0001F000-\U0001FFFF];
    letter = [a-zA-Z_] | foreign;
    name = letter (letter | [0-9])*;
    digits = [0-9] [0-9_]*;
    exponent = [eE] [+-]? "_"* digits;
    suffix = [0-9a-zA-Z_]*;

    [ \t\n\r\v\f\u0085\u200E\u200F\u2028\u2029]+  { return; }
    "//"  { return line_comment(); }
    "/*"  { return block_comment(); }

    "as"        { return add(TOKEN_AS); }
    "async"     { return add(TOKEN_ASYNC); }
    "await"     { return add(TOKEN_AWAIT); }
    "break"     { return add(TOKEN_BREAK); }
    "const"     { return add(TOKEN_CONST); }
    "continue"  { return add(TOKEN_CONTINUE); }
    "crate"     { return add(TOKEN_CRATE, sym::kCrate); }
    "dyn"       { return add(TOKEN_DYN); }
    "else"      { return add(TOKEN_ELSE); }
    "enum"      { return add(TOKEN_ENUM); }
    "extern"    { return add(TOKEN_EXTERN); }
    "false"     { return add(TOKEN_FALSE); }
    "fn"        { return add(TOKEN_FN); }
    "for"       { return add(TOKEN_FOR); }
    "if"        { return add(TOKEN_IF); }
    "impl"      { return add(TOKEN_IMPL); }
    "in"        { return add(TOKEN_IN); }
    "let"       { return add(TOKEN_LET); }
    "loop"      { return add(TOKEN_LOOP); }
    "match"     { return add(TOKEN_MATCH); }
    "mod"       { return add(TOKEN_MOD); }
    "move"      { return add(TOKEN_MOVE); }
    "mut"       { return add(TOKEN_MUT); }
    "pub"       { return add(TOKEN_PUB); }
    "ref"       { return add(TOKEN_REF); }
    "return"    { return add(TOKEN_RETURN); }
    "self"      { return add(TOKEN_SELF, sym::kSelfValue); }
    "Self"      { return add(TOKEN_SELF_TYPE, sym::kSelfType); }
    "static"    { return add(TOKEN_STATIC); }
    "struct"    { return add(TOKEN_STRUCT); }
    "super"     { return add(TOKEN_SUPER, sym::kSuper); }
    "trait"     { return add(TOKEN_TRAIT); }
    "true"      { return add(TOKEN_TRUE); }
    "type"      { return add(TOKEN_TYPE); }
    "unsafe"    { return add(TOKEN_UNSAFE); }
    "use"       { return add(TOKEN_USE); }
    "where"     { return add(TOKEN_WHERE); }
    "while"     { return add(TOKEN_WHILE); }
    "_"         { return add(TOKEN_UNDERSCORE, sym::kUnderscore); }
    "abstract" | "become" | "box" | "do" | "final" | "macro" | "override" | "priv" | "try"
      | "typeof" | "unsized" | "virtual" | "yield"  { return add(TOKEN_RESERVED); }

    name       { return add(TOKEN_NAME, symbols_.intern(matched())); }
    "r#" name  { return add(TOKEN_NAME, symbols_.intern(matched().substr(2))); }

    character = "'" ([^'\\\n\x00] | "\\" [^\n\x00] [0-9a-fA-F{}]{0,8}) "'";
    character                  { return add(TOKEN_CHARACTER); }
    "b" character              { return add(TOKEN_INTEGER); }
    "'" name                   { return add(TOKEN_LABEL, symbols_.intern(matched())); }
    [bc]? ["]                  { return string(); }
    [bc]? "r" "#"{0,16} ["]    { return raw_string(); }

    digits ("." digits exponent? | exponent) suffix  { return add_float(); }
    digits "."                                       { return add_digits_and_dot(); }
    digits suffix                                    { return add(TOKEN_INTEGER); }

    ","    { return add(TOKEN_COMMA); }
    ";"    { return add(TOKEN_SEMICOLON); }
    ":"    { return add(TOKEN_COLON); }
    "::"   { return add(TOKEN_PATH); }
    "->"   { return add(TOKEN_ARROW); }
    "=>"   { return add(TOKEN_FAT_ARROW); }
    "."    { return add(TOKEN_DOT); }
    ".."   { return add(TOKEN_RANGE); }
    "..="  { return add(TOKEN_RANGE_INCLUSIVE); }
    "@"    { return add(TOKEN_AT); }
    "#"    { return add(TOKEN_HASH); }
    "?"    { return add(TOKEN_QUESTION); }
    "("    { return add(TOKEN_OPEN_PAREN); }
    ")"    { return add(TOKEN_CLOSE_PAREN); }
    "["    { return add(TOKEN_OPEN_BRACKET); }
    "]"    { return add(TOKEN_CLOSE_BRACKET); }
    "{"    { return add(TOKEN_OPEN_BRACE); }
    "}"    { return add(TOKEN_CLOSE_BRACE); }
    "+"    { return add(TOKEN_PLUS); }
    "-"    { return add(TOKEN_MINUS); }
    "*"    { return add(TOKEN_STAR); }
    "/"    { return add(TOKEN_SLASH); }
    "%"    { return add(TOKEN_PERCENT); }
    "^"    { return add(TOKEN_CARET); }
    "!"    { return add(TOKEN_NOT); }
    "&"    { return add(TOKEN_AND); }
    "|"    { return add(TOKEN_OR); }
    "&&"   { return add(TOKEN_AND_AND); }
    "||"   { return add(TOKEN_OR_OR); }
    "<<"   { return add(TOKEN_SHL); }
    "=="   { return add(TOKEN_EQ); }
    "!="   { return add(TOKEN_NE); }
    "<"    { return add(TOKEN_LT); }
    "<="   { return add(TOKEN_LE); }
    "="    { return add(TOKEN_ASSIGN); }
    "+="   { return add_assignment(Add); }
    "-="   { return add_assignment(Sub); }
    "*="   { return add_assignment(Mul); }
    "/="   { return add_assignment(Div); }
    "%="   { return add_assignment(Rem); }
    "&="   { return add_assignment(BitAnd); }
    "|="   { return add_assignment(BitOr); }
    "^="   { return add_assignment(BitXor); }
    "<<="  { return add_assignment(Shl); }

    ">"         { return add(TOKEN_GT); }
    ">" / "="   { return add(TOKEN_GT_OF_GE); }
    ">" / ">"   { return add(TOKEN_GT_OF_SHR); }
    ">" / ">="  { return add(TOKEN_GT_OF_SHR_ASSIGN); }

    *  { return stray(); }
  */
}

}  // namespace

Tokens lex(const SourceFile& file, Span part, size_t most_tokens, Symbols& symbols,
           FileErrors& errors) {
  return Lexer(file, part, symbols, errors).run(most_tokens);
}

}  // namespace gpuc::syntax
