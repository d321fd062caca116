// `#[spirv(offset = N)]` and `#[spirv(align = N)]` on a field. They are read with the struct, and
// not with the other attributes, because `size_of` in a constant already depends on them.
#pragma once

#include "frontend/items/items.h"

namespace gpuc::sema {

/// Fills in the field's `offset` and `align`. `record` is the struct that it belongs to.
void read_field_placement(Items& items, DefId record, List<ast::Attr> attrs, Field& field);

}  // namespace gpuc::sema
