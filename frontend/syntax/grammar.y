// The grammar of .gpu: the part of Rust's that the language keeps.
//
// What it leaves out (`async`, most macros) stops the parser like any other fault, and
// syntax_errors.cpp then names the feature. The parser goes on at the next item, statement or match
// arm, wherever a rule below has `error`.

%require "3.8"
%expect 0
%define api.pure full
%define api.prefix {gpuc_yy}
%define api.token.prefix {TOKEN_}
%define api.token.raw
%define api.value.type {gpuc::syntax::Value}
%define api.location.type {gpuc::syntax::Extent}
%define parse.error custom
%locations
%param {gpuc::syntax::Reader& in}
%parse-param {gpuc::syntax::Builder& b}

%code requires {
#include "frontend/syntax/grammar_values.h"
}

%code {
#include <array>

#include "frontend/base/limits.h"
#include "frontend/syntax/builder.h"
#include "frontend/syntax/reader.h"
#include "frontend/syntax/skip.h"

using namespace gpuc;
using namespace gpuc::ast;
using namespace gpuc::syntax;

// The stack never grows, so this must hold the symbols of the deepest nesting allowed.
#define YYINITDEPTH (16 * limits::kNesting)
#define YYFREE(stack) static_cast<void>(stack)

// A rule of no symbols lies between two tokens, so it stretches the span of no other rule.
#define YYLLOC_DEFAULT(result, symbols, count)                                       \
  (result) = (count) != 0 ? join(&(symbols)[1], (count))                             \
                          : Extent{{yychar == TOKEN_GPUC_YYEMPTY ? in.next_offset() : yylloc.span.begin, \
                                    (symbols)[0].span.end}}

// Moves the reader, and forgets the token that the parser had taken from its old place.
#define RESUME_AFTER(skip) (in.skip, yyclearin, yyerrok)

static int yylex(Value* value, Extent* extent, Reader& in) { return in.next(*value, *extent); }

// With custom messages, only a full stack comes here.
static void yyerror(const Extent* at, Reader& in, Builder& /*b*/, const char* /*message*/) {
  in.too_deep(at->span);
}
}

%token END 0 "the end of the file"
%token BAD "a character that starts no token" REPORTED "a fault that has been reported"
%token <name> NAME "a name" LABEL "a label"
%token INTEGER "an integer" FLOAT "a float" STRING "a string" CHARACTER "a character"

// The reader makes one token of a run of attributes, and of `pub(crate)`.
%token <attrs> ATTRIBUTES "an attribute" INNER_ATTRIBUTES "an inner attribute"
%token DISABLED "a false `cfg`"
%token <visibility> PUB "pub"
// It does the same for the name of a built-in macro with its `!` and bracket.
%token MATCHES "`matches!`" RAY_QUERY "`ray_query!`"
%token <macro> PANICKING "a macro"
%token PRINTF "`debug_printf!`" PRINTFLN "`debug_printfln!`"

%token AS "as" BREAK "break" CONST "const" CONTINUE "continue" ELSE "else" ENUM "enum"
%token EXTERN "extern" FALSE "false" FN "fn" FOR "for" IF "if" IMPL "impl" IN "in" LET "let"
%token LOOP "loop" MATCH "match" MOD "mod" MUT "mut" REF "ref" RETURN "return" STRUCT "struct"
%token TRUE "true" TYPE "type" UNSAFE "unsafe" USE "use" WHILE "while"
%token <name> CRATE "crate" SELF "self" SELF_TYPE "Self" SUPER "super" UNDERSCORE "_"
%token ASYNC "async" AWAIT "await" DYN "dyn" MOVE "move" STATIC "static" TRAIT "trait"
%token WHERE "where" RESERVED "a reserved word"

%token COMMA "," SEMICOLON ";" COLON ":" PATH "::" ARROW "->" FAT_ARROW "=>" DOT "." AT "@"
%token OPEN_PAREN "(" CLOSE_PAREN ")" OPEN_BRACKET "[" CLOSE_BRACKET "]"
%token OPEN_BRACE "{" CLOSE_BRACE "}" HASH "#" QUESTION "?" RANGE ".." RANGE_INCLUSIVE "..="
%token PLUS "+" MINUS "-" STAR "*" SLASH "/" PERCENT "%" CARET "^" NOT "!" AND "&" OR "|"
%token AND_AND "&&" OR_OR "||" SHL "<<" EQ "==" NE "!=" LT "<" LE "<=" ASSIGN "="
%token <op> COMPOUND_ASSIGN "a compound assignment"

// `>` may close generic arguments, so it always comes alone. Its kind says what operator it starts.
%token GT ">" GT_OF_GE ">=" GT_OF_SHR ">>" GT_OF_SHR_ASSIGN ">>="

%precedence "{"  // in `for i in 0.. {`, the brace starts the body
%precedence SHORTEST
%precedence "else" "mut" LABEL
%right "=" COMPOUND_ASSIGN ">>="
%nonassoc ".." "..="
%left "||"
%left "&&"
%nonassoc "==" "!=" "<" "<=" ">" ">="
%left "|"
%left "^"
%left "&"
%left "<<" ">>"
%left "+" "-"
%left "*" "/" "%"
%precedence "as"
%precedence PREFIX
%precedence "." "(" "[" "?"

%type <start> attributes
%type <attrs> inner_attributes
%type <visibility> visibility
%type <item> item declaration
%type <name> path_name name_or_underscore break field_name
%type <flag> mutability qualifiers
%type <count> use_prefix use_path
%type <op> comparison shift sum product compound_assignment
%type <type> type annotation result cast_type bound trait_path qualifier qualified projection
%type <bounds> bounds colon_bounds
%type <requirements> where
%type <path> path long_path
%type <generic_args> generic_args turbofish
%type <generic_arg> generic_arg
%type <generics> generics
%type <params> params
%type <closure> closure_head
%type <list> types closure_params closure_params_open some_closure_params
%type <pat> pattern single_pattern binding element_pattern let
%type <expr> expr head_expr statement_expr operand suffix dot_suffix struct_literal literal truth
%type <expr> block_like labelable block body guard constant range_bound initializer
%type <branch> branch
%type <payload> payload
%type <expr> text
%type <list> macro_arguments macro_arguments_open some_macro_arguments
%type <list> items statements branches arms arms_open segments long_segments type_segments
%type <list> exprs exprs_open some_exprs types_open some_types
%type <list> patterns patterns_open some_patterns alternatives
%type <list> fields fields_open some_fields tuple_fields tuple_fields_open some_tuple_fields
%type <list> variants_open some_variants variants params_open some_params
%type <list> inits_open some_inits field_patterns_open some_field_patterns
%type <list> generic_params_open some_generic_params args_open some_args
%type <list> bounds_open some_bounds impl_bounds requirements_open some_requirements

%%

// A list with commas has three rules: `some_xs` ends with an element, `xs_open` is ready for
// another, and `xs` is either, which allows a trailing comma.

file: inner_attributes items { b.finish_file($1, $2); }

attributes: %empty { $$ = b.start({}); } | ATTRIBUTES { $$ = b.start($1); }
inner_attributes: %empty { $$ = {}; } | INNER_ATTRIBUTES

// ---- Items ----

items:
  %empty                  { $$ = b.open<ItemId>(); }
| items attributes item   { $$ = b.append($1, b.finish_item($2, $3)); }
| items attributes error  { RESUME_AFTER(broken(@3, end_of_item)); $$ = b.append($1, b.broken_item($2, @3)); }
| items DISABLED          { RESUME_AFTER(disabled(@2, end_of_item)); }

item: declaration | "pub" declaration { $$ = b.with_visibility(@$, $1, $2); }
visibility: %empty { $$ = Visibility::Private; } | "pub"

declaration:
  qualifiers "fn" NAME generics params result where body
    { $$ = b.generic($4, $7, b.function(@$, $3, $5, {.result = $6, .body = $8, .is_const = $1})); }
| "const" name_or_underscore ":" type "=" expr ";"  { $$ = b.item(@$, $2, Const{$4, $6}); }
| "const" name_or_underscore ":" type ";"           { $$ = b.item(@$, $2, Const{$4, b.missing(@5, "a constant needs a value")}); }
| "struct" NAME generics where "{" fields "}"            { $$ = b.generic($3, $4, b.structure(@$, $2, $6, StructForm::Named)); }
| "struct" NAME generics "(" tuple_fields ")" where ";"  { $$ = b.generic($3, $7, b.structure(@$, $2, $5, StructForm::Tuple)); }
| "struct" NAME generics where ";"                       { $$ = b.generic($3, $4, b.structure(@$, $2, b.open<FieldDecl>(), StructForm::Unit)); }
| "enum" NAME generics where "{" variants "}"            { $$ = b.generic($3, $4, b.item(@$, $2, Enum{b.close<Variant>($6)})); }
| "type" NAME generics bounds "=" type where ";"         { $$ = b.generic($3, $7, b.item(@$, $2, TypeAlias{$4, $6})); }
| "type" NAME generics bounds "where" some_requirements "=" type ";"
    { $$ = b.generic($3, b.close<Requirement>($6), b.item(@$, $2, TypeAlias{$4, $8})); }
| "type" NAME generics bounds where ";"                  { $$ = b.generic($3, $5, b.item(@$, $2, TypeAlias{$4, b.missing_type(@6)})); }
| trait NAME generics bounds where "{" inner_attributes items "}"
    { $$ = b.generic($3, $5, b.trait(@$, $2, {$4, {}, @6.span.begin}, $7, $8)); }
| impl generics type where "{" inner_attributes items "}"
    { $$ = b.generic($2, $4, b.impl(@$, {{}, $3, {}, @5.span.begin}, $6, $7)); }
| impl generics type "for" type where "{" inner_attributes items "}"
    { $$ = b.generic($2, $6, b.impl(@$, {$3, $5, {}, @7.span.begin}, $8, $9)); }
| "mod" NAME "{" inner_attributes items "}"         { $$ = b.module(@$, $2, $4, $5); }
| "mod" NAME ";"                                    { $$ = b.module_in_file(@$, $2); }
| "use" { b.start_use(); } use_tree ";"             { $$ = b.finish_use(@$); }
| "extern" "crate" path_name ";"                    { $$ = b.item(@$, $3, ExternCrate{$3}); }
| "extern" "crate" path_name "as" name_or_underscore ";"  { $$ = b.item(@$, $5, ExternCrate{$3}); }

name_or_underscore: NAME | "_"
impl: "impl" | "unsafe" "impl"
trait: "trait" | "unsafe" "trait"

qualifiers:
  %empty            { $$ = false; }
| "unsafe"          { $$ = false; }
| "const"           { $$ = true; }
| "const" "unsafe"  { $$ = true; }

result: %empty { $$ = {}; } | "->" type { $$ = $2; }
body: block | ";" { $$ = b.missing(@1, "a function needs a body"); }

params:
  "(" params_open ")"  { $$ = Params{b.close<Param>($2)}; }
| "(" some_params ")"  { $$ = Params{b.close<Param>($2)}; }
| "(" error            { RESUME_AFTER(group(@1)); $$ = Params{.broken = true}; }
params_open:
  %empty                { $$ = b.open<Param>(); }
| some_params ","
| params_open DISABLED  { RESUME_AFTER(disabled(@2, end_of_declaration)); }
some_params:
  params_open attributes single_pattern ":" type  { $$ = b.append($1, Param{@3.span.to(@5), $2.attrs, $3, $5}); }
| params_open attributes single_pattern           { if (!b.needs_no_type($3)) YYERROR; $$ = b.append($1, b.self_param(@3, $2.attrs, $3)); }
| params_open attributes "&" LABEL mutability "self"
    { $$ = b.append($1, b.self_param(@3.span.to(@6), $2.attrs, b.pat(@6, RefPat{b.pat(@6, BindingPat{$6}), $5}))); }

fields: fields_open | some_fields
fields_open:
  %empty                { $$ = b.open<FieldDecl>(); }
| some_fields ","
| fields_open DISABLED  { RESUME_AFTER(disabled(@2, end_of_declaration)); }
some_fields:
  fields_open attributes visibility NAME ":" type  { $$ = b.field($1, @3.span.to(@6), $2.attrs, $3, $4, $6); }

tuple_fields: tuple_fields_open | some_tuple_fields
tuple_fields_open:
  %empty                      { $$ = b.open<FieldDecl>(); }
| some_tuple_fields ","
| tuple_fields_open DISABLED  { RESUME_AFTER(disabled(@2, end_of_declaration)); }
some_tuple_fields:
  tuple_fields_open attributes visibility type  { $$ = b.field($1, @3.span.to(@4), $2.attrs, $3, {}, $4); }

variants: variants_open | some_variants
variants_open:
  %empty                  { $$ = b.open<Variant>(); }
| some_variants ","
| variants_open DISABLED  { RESUME_AFTER(disabled(@2, end_of_element)); }
some_variants:
  variants_open attributes NAME payload initializer  { $$ = b.append($1, Variant{$3, b.doc_before(@3), $2.attrs, $4, $5}); }
payload:
  %empty                { $$ = Struct{{}, StructForm::Unit}; }
| "(" tuple_fields ")"  { $$ = Struct{b.close<FieldDecl>($2), StructForm::Tuple}; }
| "{" fields "}"        { $$ = Struct{b.close<FieldDecl>($2), StructForm::Named}; }
initializer: %empty { $$ = {}; } | "=" expr { $$ = $2; }

// The value of a prefix or path is the number of names that it has added.
use_tree:
  use_path                          { b.import($1); }
| use_path "as" name_or_underscore  { b.import($1, $3); }
| use_prefix "*"                    { b.import_all($1, @2); }
| use_prefix "{" use_trees "}"      { b.leave_prefix($1); }
use_trees: %empty | some_use_trees | some_use_trees ","
some_use_trees: use_tree | some_use_trees "," use_tree
use_prefix: %empty { $$ = 0; } | "::" { b.enter_prefix({sym::kCrates, @1}); $$ = 1; } | use_path "::"
use_path: use_prefix path_name { b.enter_prefix($2); $$ = $1 + 1; }

// ---- Generic parameters and bounds. Lifetimes are read and dropped. ----

generics:
  %empty %prec SHORTEST                { $$ = {}; }
| "<" generic_params_open close_angle  { $$ = b.close<GenericParam>($2); }
| "<" some_generic_params close_angle  { $$ = b.close<GenericParam>($2); }
close_angle: ">" | ">=" | ">>" | ">>="
generic_params_open:
  %empty                        { $$ = b.open<GenericParam>(); }
| some_generic_params ","
| generic_params_open ATTRIBUTES
| generic_params_open DISABLED  { RESUME_AFTER(disabled(@2, end_of_generic_param)); }
some_generic_params:
  generic_params_open LABEL bounds
| generic_params_open NAME bounds                         { $$ = b.append($1, GenericParam{$2, $3}); }
| generic_params_open NAME bounds "=" type                { $$ = b.append($1, GenericParam{$2, $3, {}, $5}); }
| generic_params_open "const" NAME ":" type               { $$ = b.append($1, GenericParam{$3, {}, $5}); }
| generic_params_open "const" NAME ":" type "=" constant  { $$ = b.append($1, GenericParam{$3, {}, $5, {}, $7}); }
| generic_params_open "const" NAME ":" type "=" path      { $$ = b.append($1, GenericParam{$3, {}, $5, {}, b.expr(@7, $7)}); }

bounds: %empty { $$ = {}; } | colon_bounds
colon_bounds:
  ":" bounds_open  { $$ = b.close<TypeId>($2); }
| ":" some_bounds  { $$ = b.close<TypeId>($2); }
bounds_open: %empty { $$ = b.open<TypeId>(); } | some_bounds "+"
some_bounds: bounds_open bound { $$ = $2 ? b.append($1, $2) : $1; }
// After `impl`, a `for` is the item's, so here no bound may be left out.
impl_bounds:
  bound                  { $$ = $1 ? b.list_of($1) : b.open<TypeId>(); }
| impl_bounds "+" bound  { $$ = $3 ? b.append($1, $3) : $1; }
bound:
  trait_path
| "for" generics trait_path  { $$ = $3; }
| "(" bound ")"              { $$ = $2; }
| "?" trait_path             { $$ = {}; }
| LABEL                      { $$ = {}; }
| "use" generics             { $$ = {}; }
trait_path:
  type_segments      { $$ = b.type(@$, Path{b.close<Segment>($1)}); }
| type_segments "(" types ")" result  { $$ = b.callable_bound(@$, $1, $3, $5); }

where:
  %empty                     { $$ = {}; }
| "where" requirements_open  { $$ = b.close<Requirement>($2); }
| "where" some_requirements  { $$ = b.close<Requirement>($2); }
requirements_open: %empty { $$ = b.open<Requirement>(); } | some_requirements ","
some_requirements:
  requirements_open type colon_bounds                 { $$ = b.append($1, Requirement{$2, $3}); }
| requirements_open "for" generics type colon_bounds  { $$ = b.append($1, Requirement{$4, $5}); }
| requirements_open LABEL colon_bounds

// ---- Paths and types ----

path_name: NAME | "self" | "Self" | "super" | "crate"

// Outside a type, `<` compares, so generic arguments need `::<`.
path: NAME { $$ = b.lone_path($1); } | long_path
long_path:
  long_segments               { $$ = Path{b.close<Segment>($1)}; }
| qualifier "::" segments     { $$ = Path{b.close<Segment>($3), $1}; }
segments: NAME { $$ = b.list_of(Segment{$1}); } | long_segments
long_segments:
  "self"                      { $$ = b.list_of(Segment{$1}); }
| "Self"                      { $$ = b.list_of(Segment{$1}); }
| "super"                     { $$ = b.list_of(Segment{$1}); }
| "crate"                     { $$ = b.list_of(Segment{$1}); }
| "::" path_name              { $$ = b.in_crates(@1, $2); }
| segments "::" path_name     { $$ = b.append($1, Segment{$3}); }
| segments turbofish          { b.give_arguments($1, @2, $2); }
turbofish: "::" generic_args  { $$ = $2; }

type_segments:
  path_name                     { $$ = b.list_of(Segment{$1}); }
| "::" path_name                { $$ = b.in_crates(@1, $2); }
| type_segments "::" path_name  { $$ = b.append($1, Segment{$3}); }
| type_segments generic_args    { b.give_arguments($1, @2, $2); }
| type_segments turbofish       { b.give_arguments($1, @2, $2); }

// The lexer cannot tell that the `<<` of `<<T as A>::X as B>::Y` is two brackets.
qualifier:
  "<" qualified close_angle                 { $$ = $2; }
| "<<" projection close_angle               { $$ = $2; }
| "<<" projection "as" type close_angle     { $$ = b.type(@$, AsTrait{$2, $4}); }
qualified: type | type "as" type            { $$ = b.type(@$, AsTrait{$1, $3}); }
projection: qualified close_angle "::" type_segments  { $$ = b.type(@$, Path{b.close<Segment>($4), $1}); }

generic_args:
  args_open close_angle  { $$ = b.close<GenericArg>($1); }
| some_args close_angle  { $$ = b.close<GenericArg>($1); }
args_open: "<" { $$ = b.open<GenericArg>(); } | some_args ","
some_args:
  args_open generic_arg        { $$ = b.append($1, $2); }
| args_open LABEL
| args_open NAME "=" type      { $$ = b.append($1, GenericArg(b.associated(@2.span.to(@4), {$2, $4}))); }
| args_open NAME colon_bounds  { $$ = b.append($1, GenericArg(b.associated(@2.span.to(@3), {$2, {}, $3}))); }
| args_open type_segments generic_args "=" type  { b.close<Segment>($2); $$ = b.append($1, GenericArg(b.refused_type(@3, Feature::GenericAssociatedTypes))); }
| "<<" projection              { $$ = b.list_of(GenericArg($2)); }
generic_arg: type { $$ = GenericArg($1); } | constant { $$ = GenericArg($1); }
constant: block | literal | "-" literal { $$ = b.expr(@$, Unary{UnaryOp::Neg, $2}); }

type:
  type_segments                    { $$ = b.type(@$, Path{b.close<Segment>($1)}); }
| type_segments "!" "("            { RESUME_AFTER(group(@3)); $$ = b.macro_type(@$, $1, @3); }
| qualifier "::" type_segments     { $$ = b.type(@$, Path{b.close<Segment>($3), $1}); }
| "impl" impl_bounds %prec SHORTEST { $$ = b.type(@$, ImplType{b.close<TypeId>($2)}); }
| "dyn" impl_bounds %prec SHORTEST  { b.close<TypeId>($2); $$ = b.refused_type(@1, Feature::Dyn); }
| "*" pointer_kind type            { $$ = b.refused_type(@1, Feature::RawPointers); }
| "&" lifetime mutability type     { $$ = b.type(@$, RefType{$4, $3}); }
| "&&" lifetime mutability type    { $$ = b.type(@$, RefType{b.type(@$, RefType{$4, $3})}); }
| "(" types_open ")"               { $$ = b.type(@$, TupleType{b.close<TypeId>($2)}); }
| "(" some_types ")"               { $$ = b.parenthesized_type(@$, $2); }
| "[" type ";" expr "]"            { $$ = b.type(@$, ArrayType{$2, $4}); }
| "[" type "]"                     { $$ = b.type(@$, SliceType{$2}); }
| "!"                              { $$ = b.type(@$, NeverType{}); }
| "_"                              { $$ = b.type(@$, InferType{}); }
types: types_open | some_types
types_open: %empty { $$ = b.open<TypeId>(); } | some_types ","
some_types: types_open type { $$ = b.append($1, $2); }
pointer_kind: "const" | "mut"
lifetime: %empty | LABEL
mutability: %empty %prec SHORTEST { $$ = false; } | "mut" { $$ = true; }

// In `x as u32 < y`, the `<` compares.
cast_type:
  path                      { $$ = b.type(@$, $1); }
| "_"                       { $$ = b.type(@$, InferType{}); }
| "&" lifetime mutability cast_type  { $$ = b.type(@$, RefType{$4, $3}); }
| "[" type ";" expr "]"     { $$ = b.type(@$, ArrayType{$2, $4}); }
| "(" ")"                   { $$ = b.type(@$, TupleType{}); }
| "[" type "]"              { $$ = b.type(@$, SliceType{$2}); }
| "(" type ")"              { $$ = $2; }

// ---- Patterns ----

pattern:
  single_pattern
| alternatives        { $$ = b.pat(@$, OrPat{b.close<PatId>($1)}); }
| "|" single_pattern  { $$ = $2; }
| "|" alternatives    { $$ = b.pat(@$, OrPat{b.close<PatId>($2)}); }
alternatives:
  single_pattern "|" single_pattern  { $$ = b.append(b.list_of($1), $3); }
| alternatives "|" single_pattern    { $$ = b.append($1, $3); }

single_pattern:
  "_"                              { $$ = b.pat(@$, WildPat{}); }
| path                             { $$ = b.path_pattern(@$, $1); }
| binding
| NAME "@" single_pattern          { $$ = b.pat(@$, BindingPat{$1, $3}); }
| binding "@" single_pattern       { $$ = b.bind(@$, $1, $3); }
| literal                          { $$ = b.pat(@$, ValuePat{$1}); }
| "-" literal                      { $$ = b.pat(@$, ValuePat{b.expr(@$, Unary{UnaryOp::Neg, $2})}); }
| range_bound "..=" range_bound    { $$ = b.pat(@$, RangePat{$1, $3, true}); }
| range_bound ".." range_bound     { $$ = b.pat(@$, RangePat{$1, $3, false}); }
| range_bound ".."                 { $$ = b.pat(@$, RangePat{$1, {}, false}); }
| "..=" range_bound                { $$ = b.pat(@$, RangePat{{}, $2, true}); }
| ".." range_bound                 { $$ = b.pat(@$, RangePat{{}, $2, false}); }
| "&" mutability single_pattern    { $$ = b.pat(@$, RefPat{$3, $2}); }
| "&&" mutability single_pattern   { $$ = b.pat(@$, RefPat{b.pat(@$, RefPat{$3, $2})}); }
| "(" patterns_open ")"            { $$ = b.pat(@$, TuplePat{b.tuple_elements($2)}); }
| "(" some_patterns ")"            { $$ = b.parenthesized_pattern(@$, $2); }
| "[" patterns "]"                 { $$ = b.pat(@$, ArrayPat{b.array_elements($2)}); }
| path "(" patterns ")"            { $$ = b.pat(@$, TupleStructPat{b.type(@1, $1), b.tuple_elements($3)}); }
| path "{" field_patterns_open "}"       { $$ = b.pat(@$, StructPat{b.type(@1, $1), b.close<FieldPat>($3), false}); }
| path "{" some_field_patterns "}"       { $$ = b.pat(@$, StructPat{b.type(@1, $1), b.close<FieldPat>($3), false}); }
| path "{" field_patterns_open ".." "}"  { $$ = b.pat(@$, StructPat{b.type(@1, $1), b.close<FieldPat>($3), true}); }

binding:
  "mut" NAME             { $$ = b.pat(@$, BindingPat{$2, {}, false, true}); }
| "mut" "self"           { $$ = b.pat(@$, BindingPat{$2, {}, false, true}); }
| "ref" mutability NAME  { $$ = b.pat(@$, BindingPat{$3, {}, true, $2}); }

range_bound:
  literal
| "-" literal  { $$ = b.expr(@$, Unary{UnaryOp::Neg, $2}); }
| path         { $$ = b.expr(@$, $1); }

patterns: patterns_open | some_patterns
patterns_open: %empty { $$ = b.open<PatId>(); } | some_patterns ","
some_patterns: patterns_open element_pattern { $$ = b.append($1, $2); }
element_pattern:
  pattern
| ".."              { $$ = b.pat(@$, RestPat{}); }
| NAME "@" ".."     { $$ = b.pat(@$, BindingPat{$1, b.pat(@3, RestPat{})}); }
| binding "@" ".."  { $$ = b.bind(@$, $1, b.pat(@3, RestPat{})); }

field_patterns_open:
  %empty                        { $$ = b.open<FieldPat>(); }
| some_field_patterns ","
| field_patterns_open DISABLED  { RESUME_AFTER(disabled(@2, end_of_element)); }
some_field_patterns:
  field_patterns_open attributes field_name ":" pattern  { $$ = b.append($1, FieldPat{$3, $5}); }
| field_patterns_open attributes NAME                    { $$ = b.append($1, FieldPat{$3, b.pat(@3, BindingPat{$3})}); }
| field_patterns_open attributes binding                 { $$ = b.append($1, FieldPat{b.name_bound_by($3), $3}); }
field_name: NAME | INTEGER { $$ = b.index_name(@1); }

// ---- Statements ----

block:
  "{" inner_attributes statements "}"  { $$ = b.block(@$, $2, $3); }
| "{" inner_attributes statements attributes statement_expr "}"
    { $$ = b.block(@$, $2, b.expr_statement($3, @5, $4.attrs, $5, false)); }

statements:
  %empty                                     { $$ = b.open<Stmt>(); }
| statements ";"                             { b.end_statement($1, @2); }
| statements attributes statement_expr ";"   { $$ = b.expr_statement($1, @3.span.to(@4), $2.attrs, $3, true); }
| statements attributes block_like %prec SHORTEST  { $$ = b.expr_statement($1, @3, $2.attrs, $3, false); }
| statements attributes item                 { $$ = b.append($1, Stmt{@3, {}, ItemStmt{b.finish_item($2, $3)}}); }
| statements attributes let annotation initializer ";"
    { $$ = b.append($1, Stmt{@3.span.to(@6), $2.attrs, Let{$3, $4, $5}}); }
| statements attributes let annotation "=" expr "else" block ";"
    { $$ = b.append($1, Stmt{@3.span.to(@9), $2.attrs, Let{$3, $4, $6, $8}}); }
| statements attributes RAY_QUERY let macro_end
    { Extent whole{@3.span.to(@5)};
      $$ = b.append($1, Stmt{whole, $2.attrs, Let{$4, {}, b.ray_query(whole)}}); }
| statements attributes let error
    { RESUME_AFTER(broken(@3, end_of_statement)); $$ = b.broken_let($1, @3, $2.attrs, $3, {}); }
| statements attributes let annotation "=" error
    { RESUME_AFTER(broken(@3, end_of_statement)); $$ = b.broken_let($1, @3, $2.attrs, $3, $4); }
| statements attributes error                { RESUME_AFTER(broken(@3, end_of_statement)); $$ = b.broken_statement($1, $2, @3); }
| statements DISABLED                        { RESUME_AFTER(disabled(@2, end_of_statement)); }

let: "let" pattern { $$ = $2; }
annotation: %empty { $$ = {}; } | ":" type { $$ = $2; }

// ---- Expressions ----

// Three kinds differ only in how they may start, and in where a struct literal may stand. Names and
// numbers are half of all expressions, so each kind takes them in one step, and not as an `operand`.
expr:
  NAME                                    { $$ = b.variable(@$, $1); }
| INTEGER                                 { $$ = b.number(@$); }
| FLOAT                                   { $$ = b.number(@$); }
| operand
| block_like
| struct_literal
| ATTRIBUTES expr %prec PREFIX            { $$ = b.with_attributes(@$, $1, $2); }
| expr suffix                             { $$ = b.with_suffix(@$, $1, $2); }
| "-" expr %prec PREFIX                   { $$ = b.expr(@$, Unary{UnaryOp::Neg, $2}); }
| "!" expr %prec PREFIX                   { $$ = b.expr(@$, Unary{UnaryOp::Not, $2}); }
| "*" expr %prec PREFIX                   { $$ = b.expr(@$, Unary{UnaryOp::Deref, $2}); }
| "&" mutability expr %prec PREFIX        { $$ = b.expr(@$, Borrow{$3, $2}); }
| "&&" mutability expr %prec PREFIX       { $$ = b.expr(@$, Borrow{b.expr(@$, Borrow{$3, $2})}); }
| expr "as" cast_type                     { $$ = b.expr(@$, Cast{$1, $3}); }
| expr product expr %prec "*"             { $$ = b.expr(@$, Binary{$2, $1, $3}); }
| expr sum expr %prec "+"                 { $$ = b.expr(@$, Binary{$2, $1, $3}); }
| expr shift expr %prec "<<"              { $$ = b.expr(@$, Binary{$2, $1, $3}); }
| expr "&" expr                           { $$ = b.expr(@$, Binary{BinaryOp::BitAnd, $1, $3}); }
| expr "^" expr                           { $$ = b.expr(@$, Binary{BinaryOp::BitXor, $1, $3}); }
| expr "|" expr                           { $$ = b.expr(@$, Binary{BinaryOp::BitOr, $1, $3}); }
| expr comparison expr %prec "=="         { $$ = b.expr(@$, Binary{$2, $1, $3}); }
| expr "&&" expr                          { $$ = b.expr(@$, Binary{BinaryOp::And, $1, $3}); }
| expr "||" expr                          { $$ = b.expr(@$, Binary{BinaryOp::Or, $1, $3}); }
| expr ".." expr                          { $$ = b.expr(@$, Range{$1, $3, false}); }
| expr "..=" expr                         { $$ = b.expr(@$, Range{$1, $3, true}); }
| expr ".."                               { $$ = b.expr(@$, Range{$1, {}, false}); }
| ".." expr                               { $$ = b.expr(@$, Range{{}, $2, false}); }
| "..=" expr                              { $$ = b.expr(@$, Range{{}, $2, true}); }
| ".."                                    { $$ = b.expr(@$, Range{}); }
| expr "=" expr                           { $$ = b.expr(@$, Assign{$1, $3}); }
| expr compound_assignment expr %prec "=" { $$ = b.expr(@$, CompoundAssign{$2, $1, $3}); }
| break %prec SHORTEST                    { $$ = b.expr(@$, Break{$1}); }
| break expr %prec SHORTEST               { $$ = b.expr(@$, Break{$1, $2}); }
| "return" %prec SHORTEST                 { $$ = b.expr(@$, Return{}); }
| "return" expr %prec SHORTEST            { $$ = b.expr(@$, Return{$2}); }
| closure_head expr %prec SHORTEST        { $$ = b.closure(@$, $1, {}, $2); }

// After `if`, `while`, `in` or `match`, the `{` of `x {` starts the body, not a struct literal.
head_expr:
  NAME                                              { $$ = b.variable(@$, $1); }
| INTEGER                                           { $$ = b.number(@$); }
| FLOAT                                             { $$ = b.number(@$); }
| operand
| block_like
| let "=" head_expr %prec "&&"                      { $$ = b.expr(@$, LetTest{$1, $3}); }
| ATTRIBUTES head_expr %prec PREFIX                 { $$ = b.with_attributes(@$, $1, $2); }
| head_expr suffix                                  { $$ = b.with_suffix(@$, $1, $2); }
| "-" head_expr %prec PREFIX                        { $$ = b.expr(@$, Unary{UnaryOp::Neg, $2}); }
| "!" head_expr %prec PREFIX                        { $$ = b.expr(@$, Unary{UnaryOp::Not, $2}); }
| "*" head_expr %prec PREFIX                        { $$ = b.expr(@$, Unary{UnaryOp::Deref, $2}); }
| "&" mutability head_expr %prec PREFIX             { $$ = b.expr(@$, Borrow{$3, $2}); }
| "&&" mutability head_expr %prec PREFIX            { $$ = b.expr(@$, Borrow{b.expr(@$, Borrow{$3, $2})}); }
| head_expr "as" cast_type                          { $$ = b.expr(@$, Cast{$1, $3}); }
| head_expr product head_expr %prec "*"             { $$ = b.expr(@$, Binary{$2, $1, $3}); }
| head_expr sum head_expr %prec "+"                 { $$ = b.expr(@$, Binary{$2, $1, $3}); }
| head_expr shift head_expr %prec "<<"              { $$ = b.expr(@$, Binary{$2, $1, $3}); }
| head_expr "&" head_expr                           { $$ = b.expr(@$, Binary{BinaryOp::BitAnd, $1, $3}); }
| head_expr "^" head_expr                           { $$ = b.expr(@$, Binary{BinaryOp::BitXor, $1, $3}); }
| head_expr "|" head_expr                           { $$ = b.expr(@$, Binary{BinaryOp::BitOr, $1, $3}); }
| head_expr comparison head_expr %prec "=="         { $$ = b.expr(@$, Binary{$2, $1, $3}); }
| head_expr "&&" head_expr                          { $$ = b.expr(@$, Binary{BinaryOp::And, $1, $3}); }
| head_expr "||" head_expr                          { $$ = b.expr(@$, Binary{BinaryOp::Or, $1, $3}); }
| head_expr ".." head_expr                          { $$ = b.expr(@$, Range{$1, $3, false}); }
| head_expr "..=" head_expr                         { $$ = b.expr(@$, Range{$1, $3, true}); }
| head_expr ".."                                    { $$ = b.expr(@$, Range{$1, {}, false}); }
| ".." head_expr                                    { $$ = b.expr(@$, Range{{}, $2, false}); }
| "..=" head_expr                                   { $$ = b.expr(@$, Range{{}, $2, true}); }
| head_expr "=" head_expr                           { $$ = b.expr(@$, Assign{$1, $3}); }
| head_expr compound_assignment head_expr %prec "=" { $$ = b.expr(@$, CompoundAssign{$2, $1, $3}); }
| break %prec SHORTEST                              { $$ = b.expr(@$, Break{$1}); }
| break head_expr %prec SHORTEST                    { $$ = b.expr(@$, Break{$1, $2}); }
| "return" %prec SHORTEST                           { $$ = b.expr(@$, Return{}); }
| "return" head_expr %prec SHORTEST                 { $$ = b.expr(@$, Return{$2}); }
| closure_head head_expr %prec SHORTEST             { $$ = b.closure(@$, $1, {}, $2); }

// A block ends its statement or arm unless a dot follows, so `if a {} *p = 1;` is two statements.
statement_expr:
  NAME                                              { $$ = b.variable(@$, $1); }
| INTEGER                                           { $$ = b.number(@$); }
| FLOAT                                             { $$ = b.number(@$); }
| operand
| struct_literal
| block_like dot_suffix                             { $$ = b.with_suffix(@$, $1, $2); }
| statement_expr suffix                             { $$ = b.with_suffix(@$, $1, $2); }
| "-" expr %prec PREFIX                             { $$ = b.expr(@$, Unary{UnaryOp::Neg, $2}); }
| "!" expr %prec PREFIX                             { $$ = b.expr(@$, Unary{UnaryOp::Not, $2}); }
| "*" expr %prec PREFIX                             { $$ = b.expr(@$, Unary{UnaryOp::Deref, $2}); }
| "&" mutability expr %prec PREFIX                  { $$ = b.expr(@$, Borrow{$3, $2}); }
| "&&" mutability expr %prec PREFIX                 { $$ = b.expr(@$, Borrow{b.expr(@$, Borrow{$3, $2})}); }
| statement_expr "as" cast_type                     { $$ = b.expr(@$, Cast{$1, $3}); }
| statement_expr product expr %prec "*"             { $$ = b.expr(@$, Binary{$2, $1, $3}); }
| statement_expr sum expr %prec "+"                 { $$ = b.expr(@$, Binary{$2, $1, $3}); }
| statement_expr shift expr %prec "<<"              { $$ = b.expr(@$, Binary{$2, $1, $3}); }
| statement_expr "&" expr                           { $$ = b.expr(@$, Binary{BinaryOp::BitAnd, $1, $3}); }
| statement_expr "^" expr                           { $$ = b.expr(@$, Binary{BinaryOp::BitXor, $1, $3}); }
| statement_expr "|" expr                           { $$ = b.expr(@$, Binary{BinaryOp::BitOr, $1, $3}); }
| statement_expr comparison expr %prec "=="         { $$ = b.expr(@$, Binary{$2, $1, $3}); }
| statement_expr "&&" expr                          { $$ = b.expr(@$, Binary{BinaryOp::And, $1, $3}); }
| statement_expr "||" expr                          { $$ = b.expr(@$, Binary{BinaryOp::Or, $1, $3}); }
| statement_expr ".." expr                          { $$ = b.expr(@$, Range{$1, $3, false}); }
| statement_expr "..=" expr                         { $$ = b.expr(@$, Range{$1, $3, true}); }
| statement_expr "=" expr                           { $$ = b.expr(@$, Assign{$1, $3}); }
| statement_expr compound_assignment expr %prec "=" { $$ = b.expr(@$, CompoundAssign{$2, $1, $3}); }
| break %prec SHORTEST                              { $$ = b.expr(@$, Break{$1}); }
| break expr %prec SHORTEST                         { $$ = b.expr(@$, Break{$1, $2}); }
| "return" %prec SHORTEST                           { $$ = b.expr(@$, Return{}); }
| "return" expr %prec SHORTEST                      { $$ = b.expr(@$, Return{$2}); }
| closure_head expr %prec SHORTEST                  { $$ = b.closure(@$, $1, {}, $2); }

closure_head:
  closure_params         { $$ = b.closure_head($1, false); }
| "move" closure_params  { $$ = b.closure_head($2, true); }
closure_params:
  "||"                         { $$ = b.open<Param>(); }
| "|" closure_params_open "|"  { $$ = $2; }
| "|" some_closure_params "|"  { $$ = $2; }
closure_params_open: %empty { $$ = b.open<Param>(); } | some_closure_params ","
some_closure_params:
  closure_params_open attributes single_pattern annotation  { $$ = b.append($1, Param{@3.span.to(@4), $2.attrs, $3, $4}); }

product: "*" { $$ = BinaryOp::Mul; } | "/" { $$ = BinaryOp::Div; } | "%" { $$ = BinaryOp::Rem; }
sum: "+" { $$ = BinaryOp::Add; } | "-" { $$ = BinaryOp::Sub; }
shift: "<<" { $$ = BinaryOp::Shl; } | ">>" ">" { $$ = BinaryOp::Shr; }
comparison:
  "==" { $$ = BinaryOp::Eq; } | "<" { $$ = BinaryOp::Lt; } | "<=" { $$ = BinaryOp::Le; }
| "!=" { $$ = BinaryOp::Ne; } | ">" { $$ = BinaryOp::Gt; } | ">=" "=" { $$ = BinaryOp::Ge; }
compound_assignment: COMPOUND_ASSIGN | ">>=" ">=" "=" { $$ = BinaryOp::Shr; }
break: "break" %prec SHORTEST { $$ = {}; } | "break" LABEL { $$ = $2; }

operand:
  truth
| text
| long_path                         { $$ = b.expr(@$, $1); }
| "_"                               { $$ = b.expr(@$, Underscore{}); }
| "continue"                        { $$ = b.expr(@$, Continue{}); }
| "continue" LABEL                  { $$ = b.expr(@$, Continue{$2}); }
| "(" exprs_open ")"                { $$ = b.expr(@$, Tuple{b.close<ExprId>($2)}); }
| "(" some_exprs ")"                { $$ = b.parenthesized(@$, $2); }
| "[" exprs "]"                     { $$ = b.expr(@$, Array{b.close<ExprId>($2)}); }
| "[" some_exprs ";" expr "]"       { $$ = b.repeat(@$, $2, @3, $4); }
| MATCHES expr "," pattern guard comma macro_end  { $$ = b.matches(@$, $2, $4, $5); }
| PANICKING macro_arguments macro_end             { $$ = b.panicking(@$, $1, $2); }
| PRINTF macro_arguments macro_end                { $$ = b.print(@$, $2, ""); }
| PRINTFLN macro_arguments macro_end              { $$ = b.print(@$, $2, "\n"); }
| closure_head "->" type block      { $$ = b.closure(@$, $1, $3, $4); }

macro_end: ")" | "]" | "}"
macro_arguments: macro_arguments_open | some_macro_arguments
macro_arguments_open: %empty { $$ = b.open<ExprId>(); } | some_macro_arguments ","
some_macro_arguments: macro_arguments_open expr { $$ = b.append($1, $2); }

literal: INTEGER { $$ = b.number(@$); } | FLOAT { $$ = b.number(@$); } | truth | text
text: STRING { $$ = b.string(@$); } | CHARACTER { $$ = b.refused(@$, Feature::Characters); }
truth: "true" { $$ = b.expr(@$, BoolLit{true}); } | "false" { $$ = b.expr(@$, BoolLit{false}); }

// `$<expr>0` is the expression that the suffix follows.
suffix:
  dot_suffix
| "(" exprs ")"                     { $$ = b.expr(@$, Call{$<expr>0, b.close<ExprId>($2)}); }
| "[" expr "]"                      { $$ = b.expr(@$, Index{$<expr>0, $2}); }
dot_suffix:
  "." NAME %prec SHORTEST           { $$ = b.expr(@$, Field{$<expr>0, $2}); }
| "?"                               { $$ = b.expr(@$, Try{$<expr>0}); }
| "." INTEGER                       { $$ = b.expr(@$, TupleField{$<expr>0, b.index(@2)}); }
| "." NAME "(" exprs ")"            { $$ = b.method_call(@$, $<expr>0, {$2}, $4); }
| "." NAME turbofish "(" exprs ")"  { $$ = b.method_call(@$, $<expr>0, {$2, $3}, $5); }

exprs: exprs_open | some_exprs
exprs_open:
  %empty               { $$ = b.open<ExprId>(); }
| some_exprs ","
| exprs_open DISABLED  { RESUME_AFTER(disabled(@2, end_of_element)); }
some_exprs: exprs_open expr { $$ = b.append($1, $2); }

struct_literal:
  path "{" inits_open "}"            { $$ = b.expr(@$, StructLit{b.type(@1, $1), b.close<FieldInit>($3)}); }
| path "{" some_inits "}"            { $$ = b.expr(@$, StructLit{b.type(@1, $1), b.close<FieldInit>($3)}); }
| path "{" inits_open ".." expr "}"  { $$ = b.expr(@$, StructLit{b.type(@1, $1), b.close<FieldInit>($3), $5}); }
| path "{" inits_open ".." "}"       { $$ = b.expr(@$, StructLit{b.type(@1, $1), b.close<FieldInit>($3), b.expr(@4, Underscore{})}); }
inits_open:
  %empty               { $$ = b.open<FieldInit>(); }
| some_inits ","
| inits_open DISABLED  { RESUME_AFTER(disabled(@2, end_of_element)); }
some_inits:
  inits_open attributes field_name ":" expr  { $$ = b.append($1, FieldInit{$3, $5}); }
| inits_open attributes NAME                 { $$ = b.append($1, FieldInit{$3, b.variable(@3, $3)}); }

block_like:
  labelable
| LABEL ":" labelable                { $$ = b.with_label($1, $3); }
| "unsafe" block                     { $$ = $2; }
| "const" block                      { $$ = $2; }
| branches %prec SHORTEST            { $$ = b.expr(@$, If{b.close<Branch>($1)}); }
| branches "else" block              { $$ = b.expr(@$, If{b.close<Branch>($1), $3}); }
| "match" head_expr "{" arms "}"     { $$ = b.expr(@$, Match{$2, b.close<Arm>($4)}); }

labelable:
  block
| "loop" block                        { $$ = b.expr(@$, Loop{{}, $2}); }
| "while" branch                      { $$ = b.expr(@$, While{{}, $2.condition, $2.body}); }
| "for" pattern "in" head_expr block  { $$ = b.expr(@$, For{{}, $2, $4, $5}); }

branches:
  "if" branch                  { $$ = b.list_of($2); }
| branches "else" "if" branch  { $$ = b.append($1, $4); }
branch: head_expr block { $$ = Branch{$1, $2}; }

arms:
  arms_open
| arms_open attributes pattern guard "=>" attributes statement_expr  { $$ = b.arm($1, @3.span.to(@7), $2.attrs, $3, $4, b.with_attributes(@$, $6.attrs, $7)); }
arms_open:
  %empty                                                                 { $$ = b.open<Arm>(); }
| arms_open attributes pattern guard "=>" attributes statement_expr ","  { $$ = b.arm($1, @3.span.to(@7), $2.attrs, $3, $4, b.with_attributes(@$, $6.attrs, $7)); }
| arms_open attributes pattern guard "=>" attributes block_like comma    { $$ = b.arm($1, @3.span.to(@7), $2.attrs, $3, $4, b.with_attributes(@$, $6.attrs, $7)); }
| arms_open attributes error  { RESUME_AFTER(broken(@3, end_of_arm)); $$ = b.broken_arm($1, @3); }
| arms_open DISABLED          { RESUME_AFTER(disabled(@2, end_of_arm)); }
guard: %empty { $$ = {}; } | "if" expr { $$ = $2; }
comma: %empty | ","

%%

static int yyreport_syntax_error(const yypcontext_t* context, Reader& in, Builder& /*b*/) {
  std::array<yysymbol_kind_t, YYNTOKENS> kinds{};
  const int count = yypcontext_expected_tokens(context, kinds.data(), YYNTOKENS);
  std::vector<Expected> expected;
  for (const yysymbol_kind_t kind : std::span(kinds).first(count)) {
    expected.push_back({static_cast<TokenKind>(kind), yysymbol_name(kind)});
  }
  in.unexpected(expected);
  return 0;
}
