// The files of web/, which the build embeds in the program.
#pragma once

#include <string_view>

namespace gpuc::explain {

/// A format string, with a name for each part of the page.
extern const std::string_view kPageHtml;
extern const std::string_view kPageCss;
extern const std::string_view kGraphCss;
extern const std::string_view kPageJs;

}  // namespace gpuc::explain
