// Where a piece of Rust ends, judged by its brackets and a few keywords. This is how the parser
// passes over what it cannot read: code that is broken, unsupported, or under a false `cfg`.
//
// Each function takes the index of the first token and gives the index after the last. None passes
// the bracket that closes the group it starts in.
#pragma once

#include "frontend/syntax/tokens.h"

namespace gpuc::syntax {

uint32_t end_of_item(const Tokens& tokens, uint32_t start);
uint32_t end_of_statement(const Tokens& tokens, uint32_t start);
/// These four include the comma. In a declaration, such as a field's, `<` opens generic arguments.
uint32_t end_of_declaration(const Tokens& tokens, uint32_t start);
uint32_t end_of_element(const Tokens& tokens, uint32_t start);
uint32_t end_of_generic_param(const Tokens& tokens, uint32_t start);
uint32_t end_of_arm(const Tokens& tokens, uint32_t start);

/// The token can only start an item or a `let`.
bool starts_declaration(const Tokens& tokens, uint32_t i);
bool starts_impl(const Tokens& tokens, uint32_t start);
/// The words of an item that is skipped.
ast::SkippedItem survey_item(const Tokens& tokens, Span item);
/// The name that the item at `start` defines, if it can be told.
ast::Name name_of_item(const Tokens& tokens, uint32_t start);

}  // namespace gpuc::syntax
