#include "middle/thir/thir.h"

namespace gpuc::thir {
namespace {

std::string unroll_text(const Unroll& unroll) {
  switch (unroll.kind) {
    case Unroll::Kind::Default: return "default";
    case Unroll::Kind::Full: return "Unroll";
    case Unroll::Kind::Never: return "DontUnroll";
    case Unroll::Kind::Partial: break;
  }
  return "PartialCount " + std::to_string(unroll.count);
}

}  // namespace

std::string settings_text(const LoopMerge& merge) {
  return "unroll: " + unroll_text(merge.unroll) +
         (merge.maximal_reconvergence ? ", maximal_reconvergence" : "");
}

}  // namespace gpuc::thir
