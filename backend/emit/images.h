// Operations on images. The library offers each of them on every image, so this is also where one
// that does not suit the kind of image is reported.
#pragma once

#include "backend/emit/intrinsics.h"

namespace gpuc::backend {

/// Reports an image or sampler type that Vulkan has no descriptor for.
bool check_descriptor(Emitter& emitter, TypeId type);

bool is_storage_image(const Types& types, TypeId type);

Value emit_image(Body& body, const IntrinsicCall& call);

/// The texel that an atomic's image and first value name. Its id is 0 after an error.
Pointer point_at_texel(Body& body, const IntrinsicCall& call);

}  // namespace gpuc::backend
