#include "frontend/resolve/reachability.h"

#include <algorithm>
#include <set>

namespace gpuc::sema {
namespace {

Span with_attributes(const ast::Program& program, const ast::Item& item) {
  Span span = item.span;
  if (!item.attrs.empty()) span.begin = std::min(span.begin, program[item.attrs][0].span.begin);
  return span;
}

}  // namespace

Reachability::Reachability(const ast::Program& program, const SourceMap& sources, Mentions mentions)
    : mentions_(std::move(mentions.all)) {
  add_parts(program, sources);
  for (const Span name : mentions.failed_imports) parts_.add({name});
  nest_parts();
  std::ranges::stable_sort(mentions_, {}, [](const Mention& each) { return each.use.begin; });
}

void Reachability::add_parts(const ast::Program& program, const SourceMap& sources) {
  enum class Owner : uint8_t { None, Trait, InherentImpl, TraitImpl };
  Store<ast::ItemId, Owner> owners(program.items.size(), Owner::None);
  for (const ast::Item& item : program.items) {
    if (const auto* trait = std::get_if<ast::Trait>(&item.kind)) {
      for (const ast::ItemId member : program[trait->items]) owners[member] = Owner::Trait;
    } else if (const auto* impl = std::get_if<ast::Impl>(&item.kind)) {
      const Owner owner = impl->trait ? Owner::TraitImpl : Owner::InherentImpl;
      for (const ast::ItemId member : program[impl->items]) owners[member] = owner;
    }
  }
  for (const ast::ItemId id : program.items.ids()) {
    const ast::Item& item = program[id];
    const bool is_part = !std::holds_alternative<ast::Module>(item.kind) &&
                         !std::holds_alternative<ast::Use>(item.kind) &&
                         !std::holds_alternative<ast::ExternCrate>(item.kind);
    if (!is_part || sources.file_of(item.span).is_library()) continue;
    const auto* function = std::get_if<ast::Function>(&item.kind);
    const bool is_of_trait = owners[id] == Owner::Trait || owners[id] == Owner::TraitImpl;
    parts_.add({.span = with_attributes(program, item),
                .needs_outer = owners[id] != Owner::None,
                .is_selectable = is_of_trait && function == nullptr});
    if (owners[id] == Owner::Trait && function != nullptr && function->body) {
      parts_.add({.span = program[function->body].span, .needs_outer = true});
    }
  }
}

void Reachability::nest_parts() {
  std::ranges::sort(parts_, {}, [](const Part& part) {
    return std::pair(part.span.begin, UINT32_MAX - part.span.end);
  });
  const auto repeats = std::ranges::unique(parts_, {}, &Part::span);
  parts_.resize(parts_.size() - repeats.size());
  PartId open;
  for (const PartId id : parts_.ids()) {
    Part& part = parts_[id];
    while (open && !parts_[open].span.contains(part.span)) open = parts_[open].outer;
    part.outer = std::exchange(open, id);
    // Only a provided body ends where the part around it does.
    if (part.outer && parts_[part.outer].span.end == part.span.end) {
      parts_[part.outer].provided_body = id;
    }
  }
}

Reachability::PartId Reachability::part_at(uint32_t offset) const {
  const auto begin_of = [](const Part& part) { return part.span.begin; };
  PartId id(std::ranges::upper_bound(parts_, offset, {}, begin_of) - parts_.begin() - 1);
  while (id && offset >= parts_[id].span.end) id = parts_[id].outer;
  return id;
}

void Reachability::reach(Span function) {
  const PartId id = part_at(function.begin);
  reach(id);
  if (id) reach(parts_[id].provided_body);
}

void Reachability::reach(PartId first) {
  std::vector<PartId> pending;
  const auto add = [&](PartId id, const Mention* by) {
    if (!id || std::exchange(parts_[id].is_reached, true)) return;
    parts_[id].reached_by = by;
    pending.push_back(id);
  };
  add(first, nullptr);
  const auto begin_of = [](const Mention& each) { return each.use.begin; };
  for (size_t next = 0; next < pending.size();) {
    const PartId id = pending[next++];
    const Part& part = parts_[id];
    if (part.needs_outer) add(part.outer, part.reached_by);
    auto mention = std::ranges::lower_bound(mentions_, part.span.begin, {}, begin_of);
    while (mention != mentions_.end() && mention->use.begin < part.span.end) {
      const PartId user = part_at(mention->use.begin);
      if (user == id) {
        add(part_at(mention->target), &*mention);
        ++mention;
      } else {
        mention = std::ranges::lower_bound(mentions_, parts_[user].span.end, {}, begin_of);
      }
    }
  }
}

void Reachability::release(Diagnostics& diagnostics) const {
  std::vector<std::pair<Diagnostic*, const Mention*>> due;
  for (Diagnostic& error : diagnostics.since(0)) {
    if (!error.is_held) continue;
    const PartId id = part_at(error.primary.span.begin);
    // What is outside every item concerns a whole module, and only rustc's own attributes may be.
    const bool is_due = id ? parts_[id].is_reached : error.code != Code::unknown_attribute;
    if (is_due || reaches_everything_)
      due.emplace_back(&error, id ? parts_[id].reached_by : nullptr);
  }
  std::ranges::stable_sort(due, {}, [](const auto& each) { return each.first->primary.span; });
  std::set<std::string_view> lacks;
  for (const auto& [error, mention] : due) {
    const bool is_lack = error->code == Code::unsupported || error->code == Code::unknown_attribute;
    const bool is_repeat = is_lack && !lacks.insert(error->message).second;
    if (is_repeat && !reaches_everything_) continue;
    diagnostics.release(*error);
    if (mention == nullptr) continue;
    error->label(mention->use, mention->is_guess ? "this is not found, and may come from it"
                                                 : "an entry point needs it for this");
  }
}

void Reachability::release_unexplained(Diagnostics& diagnostics) {
  for (const PartId id : parts_.ids()) {
    if (parts_[id].is_selectable) reach(id);
  }
  release(diagnostics);
  if (diagnostics.has_errors()) return;
  reach_everything();
  release(diagnostics);
}

}  // namespace gpuc::sema
