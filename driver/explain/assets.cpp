#include "driver/explain/assets.h"

namespace gpuc::explain {

#include "driver/explain/assets.inc"

}  // namespace gpuc::explain
