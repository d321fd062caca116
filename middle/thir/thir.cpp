#include "middle/thir/thir.h"

#include <charconv>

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

void read_format(std::string_view format, const std::function<void(char)>& text,
                 const std::function<void(uint32_t, std::string_view)>& value) {
  for (size_t i = 0; i < format.size(); ++i) {
    const bool is_brace = format[i] == '{' || format[i] == '}';
    if (!is_brace || format[i + 1] == format[i]) {
      text(format[i]);
      i += is_brace ? 1 : 0;
      continue;
    }
    const char* end = format.data() + format.find('}', i);
    uint32_t argument = 0;
    const char* colon = std::from_chars(&format[i + 1], end, argument).ptr;
    value(argument, colon == end ? std::string_view() : std::string_view(colon + 1, end));
    i = end - format.data();
  }
}

}  // namespace gpuc::thir
