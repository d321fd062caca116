#include "driver/explain/page.h"

#include <fmt/format.h>

#include "driver/explain/assets.h"
#include "driver/explain/graph.h"
#include "driver/explain/page_data.h"
#include "driver/render/terminal.h"

namespace gpuc::explain {

std::string page(const Explanation& explanation, const std::string& dot) {
  return fmt::format(fmt::runtime(kPageHtml), fmt::arg("style", kPageCss),
                     fmt::arg("script", kPageJs), fmt::arg("data", page_data(explanation, dot)),
                     fmt::arg("path", escaped(printable(explanation.subject.path))));
}

}  // namespace gpuc::explain
