#include "middle/mir/reach.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/base/path_name.h"

namespace gpuc::mir {

Reach::Reach(const Module& module, Wanted wanted, std::function<bool(Span)> ignored)
    : module_(module),
      wanted_(std::move(wanted)),
      ignored_(std::move(ignored)),
      first_(module.functions.size()) {
  if (std::ranges::none_of(module.intrinsics, [&](Intrinsic each) { return wanted_(info(each)); }))
    return;
  for (const FunctionId id : module.callees_first) {
    const Function& function = module.functions[id];
    for (const BlockId block : function.blocks.ids()) {
      first_[id] = in(function, block);
      if (first_[id]) break;
    }
  }
}

Site Reach::at(const Inst& inst) const {
  const bool is_operation = inst.op == Op::Intrinsic && wanted_(info(inst.intrinsic));
  if (!is_operation && (inst.op != Op::Call || !first_[inst.callee()])) return {};
  if (ignored_ && ignored_(inst.span)) return {};
  return {inst.span, inst.callee(), !is_operation && !module_.functions[inst.callee()].is_library};
}

Site Reach::in(const Function& function, BlockId block) const {
  for (const ValueId value : function.insts_of(block)) {
    if (const Site site = at(function.insts[value])) return site;
  }
  const auto* end = std::get_if<Kill>(&function.blocks[block].terminator);
  if (end == nullptr || !wanted_(info(end->how))) return {};
  return {.span = function.blocks[block].span, .ending = end->how};
}

std::string_view Reach::name(Site site) const {
  if (!site.callee) return info(site.ending).name;
  // The types that the library's methods belong to have long names, and the place shows them.
  const std::string_view whole = module_.functions[site.callee].name;
  return site.is_call ? whole : last_segment(whole);
}

std::string_view Reach::operation(Site site) const {
  while (site.is_call) site = first_[site.callee];
  return name(site);
}

void Reach::show_chain(Site site, Diagnostic& diagnostic) const {
  constexpr size_t kMostShown = 6;
  for (size_t shown = 0; site.is_call; ++shown) {
    const Site next = first_[site.callee];
    if (shown < kMostShown || !next.is_call) {
      diagnostic.label(next.span, fmt::format("`{}` calls `{}`", name(site), name(next)));
    }
    site = next;
  }
}

Reach subgroup_operations(const Module& module) {
  return {module, [](const IntrinsicInfo& each) { return is_subgroup_operation(each.effect); }};
}

}  // namespace gpuc::mir
