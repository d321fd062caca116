// Work on whole structs, arrays, vectors and matrices. Where SPIR-V has no one instruction for it,
// a small value is taken apart on the spot, and a large one goes to a function made for its type,
// so that the code grows with the text of a type and not with its size.
#pragma once

#include <vector>

#include "backend/emit/body.h"

namespace gpuc::backend {

Value construct(Body& body, TypeId type, Values members);
/// An array or a vector with `member` throughout.
Value repeat(Body& body, TypeId type, Value member);
Value extract(Body& body, Value aggregate, uint32_t index);
Value insert(Body& body, Value aggregate, uint32_t index, Value member);
/// Component `i` of the result is the one that byte `i` of `components` names.
Value swizzle(Body& body, TypeId type, Value vector, uint32_t components);

/// Adds to an access chain the indices that lead to an element of an array of that shape.
void add_index(Body& body, Shape array, Value index, std::vector<SpvId>& chain);

/// A value as another layout holds it.
SpvId change_shape(Body& body, SpvId value, Shape from, Shape to);
/// `==` on values of any type, which gives one `bool`.
Value whole_equal(Body& body, Value left, Value right);
/// By a `bool` between values of any type, or by a mask between vectors.
Value select(Body& body, Value condition, Value if_true, Value if_false);

}  // namespace gpuc::backend
