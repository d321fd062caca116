// The names that the standard library cannot declare in .gpu, which are the built-in types and
// macros; and for the sake of messages, those of what we leave out.
#pragma once

#include <span>
#include <string_view>

#include "frontend/types/type.h"

namespace gpuc::sema {

struct PreludeName {
  enum class Kind : uint8_t {
    Type,
    Wrapper,  ///< a type with one argument
    Macro,    ///< it can be imported, and means nothing as a type
  };
  std::string_view name;
  Kind kind;
  /// Of a `Type`: `columns` of `rows` of `scalar`. `Vec3A` is its own scalar. A sampler and an
  /// acceleration structure have none, and have their kind in `wrapper`.
  TypeId scalar;
  uint8_t rows = 1;
  uint8_t columns = 1;
  bool is_quaternion = false;
  TypeKind wrapper = TypeKind::Error;

  TypeId type(Types& types) const;
};

std::span<const PreludeName> prelude_names();
const PreludeName* find_in_prelude(std::string_view name);

/// The feature that an unknown item or method of this name belongs to, in the plural, or empty.
std::string_view missing_feature(std::string_view name);

/// What we call the thing that GLSL or HLSL calls so, or empty.
std::string_view our_name_for(std::string_view foreign);

}  // namespace gpuc::sema
