// A name that is not found may be in text that could not be read: a macro's call, or a crate that
// is not there. To report the name would blame the wrong line, and as often as it is used. So it is
// noted as a mention of that text, whose own error then stands for all.

#include <algorithm>
#include <unordered_set>

#include "frontend/resolve/names.h"

namespace gpuc::sema {

bool Names::guess_skipped(ast::Name name) {
  const std::vector<Span> places = skipped_.holding(name.symbol);
  for (const Span place : places) guess(name.span, place);
  return !places.empty();
}

bool Names::guess_gaps(ast::Name name, std::span<const ScopeId> searched) {
  std::vector<ScopeId> pending(searched.begin(), searched.end());
  std::unordered_set<ScopeId> seen(searched.begin(), searched.end());
  std::vector<Span> gaps;
  bool is_cut_short = false;
  while (!pending.empty() && seen.size() < kMostGuessed) {
    const Scope& scope = scopes_[pending.back()];
    pending.pop_back();
    is_cut_short |= scope.is_cut_short;
    const size_t room = kMostGuessed - std::min(kMostGuessed, gaps.size());
    gaps.insert(gaps.end(), scope.gaps.begin(),
                scope.gaps.begin() + static_cast<ptrdiff_t>(std::min(room, scope.gaps.size())));
    for (const Glob glob : scope.globs) {
      if (seen.insert(glob.source).second) pending.push_back(glob.source);
    }
  }
  if (gaps.empty()) return is_cut_short;
  if (guess_skipped(name)) return true;
  // A macro whose text is known, and lacks the name, does not declare it.
  std::erase_if(gaps, [&](Span gap) { return skipped_.is_known(gap); });
  for (const Span gap : gaps) guess(name.span, gap);
  return is_cut_short || !gaps.empty();
}

bool Names::guess_absent_trait(ast::Name method, ScopeId from) {
  bool has_any = false;
  visit_traits(from, [&](const Binding& binding) {
    const Def& def = (*this)[binding.def];
    if (def.may_be_trait) guess(method.span, def.name.span);
    has_any |= def.may_be_trait;
    return false;
  });
  return has_any;
}

}  // namespace gpuc::sema
