// The files of web/, which the build embeds in the program.
#pragma once

#include <string_view>

namespace gpuc::explain {

/// A format string, with a name for each part of the page.
extern const std::string_view kPageHtml;
extern const std::string_view kGraphCss;
/// These are all the style sheets as one, and all the modules as one.
extern const std::string_view kPageCss;
extern const std::string_view kPageJs;

}  // namespace gpuc::explain
