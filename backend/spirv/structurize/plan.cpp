#include "backend/spirv/structurize/plan.h"

#include <set>
#include <tuple>

namespace gpuc::spirv::structurizer {
namespace {

/// Finds the loops and the merge instructions that can be kept, and gives each loop one latch.
class DeclarationReader {
 public:
  explicit DeclarationReader(Plan& plan)
      : plan_(plan), graph_(plan.graph), bare_(graph_.successors, graph_.entry) {}

  /// Returns the graph's edges, and after them those that the kept declarations stand for.
  Edges<VertexId> read(const std::vector<VertexId>& distrusted) {
    plan_.places.resize(graph_.vertices.size());
    for (const Block& block : graph_.function->blocks) {
      if (block.merge != nullptr) named_as_merge_.insert(vertex_of(block.merge_block));
    }
    for (const VertexId vertex : bare_.order()) read_loop(vertex);
    for (const Loop& loop : plan_.loops) claimed_.insert(loop.continue_target);
    for (const VertexId vertex : bare_.order()) {
      if (!std::ranges::binary_search(distrusted, vertex)) read_selection(vertex);
    }
    plan_.places.resize(graph_.vertices.size());
    Edges<VertexId> edges = graph_.successors;
    for (const auto& [from, to] : declared_edges_) edges[from].push_back(to);
    return edges;
  }

 private:
  /// Whether `merge` comes after `header`, and only after it, in the same turn of every cycle.
  bool can_close(VertexId header, VertexId merge) const {
    const Vertex& vertex = graph_.vertices[merge];
    const VertexId cycle = graph_.heads_cycle(merge) ? vertex.outer_cycle : vertex.cycle;
    return merge != header && bare_.dominates(header, merge) &&
           (!cycle || graph_.on_cycle(header, cycle));
  }

  bool claim_merge(VertexId header, VertexId merge) {
    if (bare_.reachable(merge) && !can_close(header, merge)) return false;
    if (!claimed_.insert(merge).second) return false;
    if (bare_.reachable(merge)) declared_edges_.emplace_back(header, merge);
    return true;
  }

  void read_selection(VertexId header) {
    const Block* block = graph_.block(header);
    if (block == nullptr || block->merge == nullptr || block->is_loop_header()) return;
    if (plan_.heads_loop(header) &&
        plan_.loops[plan_.places[header].loop].continue_target == header)
      return;
    const VertexId merge = vertex_of(block->merge_block);
    const bool branches = graph_.is_switch(header) || block->successors.size() > 1;
    if (branches && claim_merge(header, merge)) plan_.places[header].declared_merge = merge;
  }

  bool keeps_loop_merge(VertexId header, VertexId merge) {
    if (merge == header || graph_.on_cycle(merge, header)) return false;
    if (!bare_.reachable(merge) || bare_.dominates(header, merge))
      return claim_merge(header, merge);
    // Something around the loop ends there too, so the loop gets a merge just before it.
    return std::ranges::any_of(bare_.predecessors(merge),
                               [&](VertexId from) { return bare_.dominates(header, from); });
  }

  bool declares_loop(VertexId vertex) const {
    return graph_.block(vertex) != nullptr && graph_.block(vertex)->is_loop_header();
  }

  void read_loop(VertexId header) {
    Loop loop{.header = header};
    const bool repeats = graph_.heads_cycle(header);
    if (declares_loop(header)) {
      const VertexId merge = vertex_of(graph_.block(header)->merge_block);
      loop.continue_target = vertex_of(graph_.block(header)->continue_block);
      const bool runs_once = !repeats && !bare_.reachable(loop.continue_target) &&
                             loop.continue_target != merge &&
                             claimed_.insert(loop.continue_target).second;
      if ((repeats || runs_once) && keeps_loop_merge(header, merge)) loop.declared_merge = merge;
    }
    if (repeats) choose_continue_target(loop);
    if (repeats || loop.declared_merge) plan_.places[header].loop = plan_.loops.add(loop);
  }

  void choose_continue_target(Loop& loop) {
    std::vector<VertexId> latches;
    for (const VertexId from : bare_.predecessors(loop.header)) {
      if (bare_.goes_back(from, loop.header)) latches.push_back(from);
    }
    loop.has_several_back_edges = latches.size() > 1;
    const VertexId latch = latches.front();
    const bool is_good_latch = latches.size() == 1 && can_be_latch(latch, loop);
    if (is_good_latch && loop.continue_target && leads_only_to(latch, loop)) {
      if (loop.continue_target != latch) declared_edges_.emplace_back(loop.continue_target, latch);
    } else if (is_good_latch && can_continue_at(latch, loop)) {
      loop.continue_target = latch;
    } else {
      loop.continue_target = graph_.add({.cycle = loop.header}, {loop.header});
      for (const VertexId from : latches) {
        std::ranges::replace(graph_.successors[from], loop.header, loop.continue_target);
      }
    }
    if (loop.continue_target != loop.header) {
      declared_edges_.emplace_back(loop.header, loop.continue_target);
    }
  }

  /// A back-edge block may branch only to the header and the merge.
  bool can_be_latch(VertexId latch, const Loop& loop) const {
    if (graph_.block(latch) == nullptr || graph_.is_switch(latch)) return false;
    if (latch != loop.header && declares_loop(latch)) return false;
    return std::ranges::all_of(graph_.successors[latch], [&](VertexId next) {
      if (next == loop.header) return true;
      return loop.declared_merge ? next == loop.declared_merge
                                 : !graph_.on_cycle(next, loop.header);
    });
  }

  /// A call stays out of a new continue construct, since inlining it could put a kill there.
  bool can_continue_at(VertexId latch, const Loop& loop) const {
    const auto is_call = [](const Instruction& in) { return in.opcode == spv::OpFunctionCall; };
    return (latch == loop.header || !named_as_merge_.contains(latch)) &&
           std::ranges::none_of(graph_.block(latch)->instructions, is_call);
  }

  /// Whether every path from the declared continue target reaches the latch, and no other does.
  bool leads_only_to(VertexId latch, const Loop& loop) const {
    const VertexId first = loop.continue_target;
    if (first == latch) return true;
    if (declares_loop(first) || graph_.vertices[first].cycle != loop.header) return false;
    std::set<VertexId> seen = {first, latch};
    for (std::vector<VertexId> work = {first}; !work.empty();) {
      const VertexId vertex = work.back();
      work.pop_back();
      for (const VertexId next : graph_.successors[vertex]) {
        if (!graph_.on_cycle(next, loop.header) || !bare_.dominates(first, next)) return false;
        if (seen.insert(next).second) work.push_back(next);
      }
    }
    return true;
  }

  Plan& plan_;
  FlowGraph& graph_;
  /// Of the graph as it was before any latch was added.
  const Dominators<VertexId> bare_;
  std::set<VertexId> named_as_merge_;
  std::set<VertexId> claimed_;
  std::vector<std::pair<VertexId, VertexId>> declared_edges_;
};

/// Puts each vertex in a loop, and under its dominator.
class Placer {
 public:
  Placer(Plan& plan, const Edges<VertexId>& edges)
      : plan_(plan),
        graph_(plan.graph),
        places_(plan.places),
        tree_(edges, graph_.entry),
        subtrees_(edges.size()),
        hoisted_(edges.size(), false) {}

  void place(const SiteFinder& lane_sensitive) {
    summarise_subtrees(lane_sensitive);
    choose_exits();
    for (const VertexId vertex : std::span(tree_.order()).subspan(1)) place_vertex(vertex);
    for (const VertexId vertex : tree_.order()) {
      if (graph_.is_switch(vertex)) find_fall_throughs(vertex);
    }
  }

 private:
  /// About all that a vertex dominates.
  struct Subtree {
    bool has_loop = false;
    /// The rank of the highest vertex whose subtree keeps all the edges of this one.
    uint32_t reach = UINT32_MAX;
  };

  void summarise_subtrees(const SiteFinder& lane_sensitive) {
    for (auto at = tree_.order().rbegin(); at != tree_.order().rend(); ++at) {
      Place& place = places_[*at];
      Subtree& subtree = subtrees_[*at];
      place.reachable = true;
      place.rank = tree_.rank(*at);
      place.weight = tree_.weight(*at);
      if (const Block* block = graph_.block(*at)) {
        for (const Instruction& in : block->instructions) {
          place.lane_sensitive |= lane_sensitive.behind(in) != nullptr;
        }
      }
      subtree.has_loop |= plan_.heads_loop(*at);
      for (const VertexId next : graph_.successors[*at]) {
        const VertexId keeper = tree_.goes_back(*at, next) ? next : tree_.parent(next);
        subtree.reach = std::min(subtree.reach, tree_.rank(keeper));
      }
      if (const VertexId parent = tree_.parent(*at)) {
        places_[parent].lane_sensitive |= place.lane_sensitive;
        subtrees_[parent].has_loop |= subtree.has_loop;
        subtrees_[parent].reach = std::min(subtrees_[parent].reach, subtree.reach);
      }
    }
  }

  bool has_one_way_in(VertexId vertex) const {
    const std::vector<VertexId>& from = tree_.predecessors(vertex);
    return from.size() == 1 || tree_.goes_back(from[1], vertex);
  }

  /// Where no merge says so, decides which of the paths out of a cycle stay in its loop as
  /// early-exit paths. One with a subgroup operation or a barrier never does: lanes that are
  /// wrongly kept apart do more harm than lanes that wrongly meet.
  void choose_exits() {
    Store<LoopId, std::vector<VertexId>> exits(plan_.loops.size());
    for (const VertexId from : tree_.order()) {
      for (const VertexId next : graph_.successors[from]) {
        for (VertexId cycle = graph_.vertices[from].cycle; cycle && !graph_.on_cycle(next, cycle);
             cycle = graph_.vertices[cycle].outer_cycle) {
          const LoopId loop = places_[cycle].loop;
          if (plan_.loops[loop].declared_merge) continue;
          exits[loop].push_back(next);
          const bool from_latch = std::ranges::count(graph_.successors[from], cycle) != 0;
          hoisted_[next] = hoisted_[next] || from_latch || !has_one_way_in(next) ||
                           places_[next].lane_sensitive || subtrees_[next].has_loop;
        }
      }
    }
    for (const std::vector<VertexId>& paths : exits) choose_main_exit(paths);
  }

  /// If nothing has to follow the loop, the path that most looks like the rest of the function
  /// does.
  void choose_main_exit(const std::vector<VertexId>& paths) {
    const auto goes_on = [&](VertexId path) { return subtrees_[path].reach < tree_.rank(path); };
    const auto is_hoisted = [&](VertexId path) -> bool { return hoisted_[path]; };
    // Paths that go on and meet need no selector if all stay inside, and meet at the merge.
    if (paths.empty() || std::ranges::any_of(paths, is_hoisted) ||
        std::ranges::count_if(paths, goes_on) > 1) {
      return;
    }
    hoisted_[std::ranges::max(paths, {}, [&](VertexId path) {
      return std::tuple(goes_on(path), tree_.weight(path), path);
    })] = true;
  }

  uint32_t depth(LoopId loop) const { return loop ? plan_.loops[loop].depth : 0; }

  LoopId common_loop(LoopId a, LoopId b) const {
    while (a != b) {
      if (depth(a) < depth(b)) std::swap(a, b);
      a = plan_.loops[a].parent;
    }
    return a;
  }

  bool lets_go(const Loop& loop, VertexId vertex) const {
    if (loop.declared_merge) return vertex == loop.declared_merge;
    return hoisted_[vertex] && !graph_.on_cycle(vertex, loop.header);
  }

  /// A vertex can be in a loop only if all the ways to it are.
  LoopId loop_around(VertexId vertex) const {
    LoopId loop = places_[tree_.predecessors(vertex).front()].loop;
    for (const VertexId from : tree_.predecessors(vertex)) {
      if (!tree_.goes_back(from, vertex)) loop = common_loop(loop, places_[from].loop);
    }
    while (loop && lets_go(plan_.loops[loop], vertex)) loop = plan_.loops[loop].parent;
    return loop;
  }

  void place_vertex(VertexId vertex) {
    const LoopId around = loop_around(vertex);
    Place& place = places_[vertex];
    if (place.loop) {
      plan_.loops[place.loop].parent = around;
      plan_.loops[place.loop].depth = depth(around) + 1;
    } else {
      place.loop = around;
    }
    const VertexId parent = tree_.parent(vertex);
    place.in_doubt_of = doubt_about(vertex, parent);

    if (LoopId left = places_[parent].loop; left != around) {
      while (plan_.loops[left].parent != around) left = plan_.loops[left].parent;
      plan_.loops[left].followers.push_back(vertex);
    } else if (!around || vertex != plan_.loops[around].continue_target) {
      const bool forks = graph_.is_switch(parent) || graph_.successors[parent].size() > 1;
      if (forks && has_one_way_in(vertex)) {
        place.arm_of = parent;
      } else {
        places_[parent].followers.push_back(vertex);
      }
    }
  }

  LoopId doubt_about(VertexId vertex, VertexId parent) const {
    for (VertexId cycle = graph_.vertices[parent].cycle; cycle && !graph_.on_cycle(vertex, cycle);
         cycle = graph_.vertices[cycle].outer_cycle) {
      if (!plan_.loops[places_[cycle].loop].declared_merge) return places_[cycle].loop;
    }
    if (plan_.heads_loop(vertex)) {
      const Loop& own = plan_.loops[places_[vertex].loop];
      if (own.has_several_back_edges && !own.declared_merge) return places_[vertex].loop;
    }
    return places_[parent].in_doubt_of;
  }

  /// A case that one other case also leads to need not wait for the switch's merge.
  void find_fall_throughs(VertexId header) {
    const Place& place = places_[header];
    for (const VertexId target : place.followers) {
      const std::vector<VertexId>& from = tree_.predecessors(target);
      const VertexId merge = place.declared_merge ? place.declared_merge : place.followers.back();
      if (target == merge || from.front() != header) continue;
      VertexId source = from[1];
      while (source != header && tree_.parent(source) != header) source = tree_.parent(source);
      const auto is_in_source = [&](VertexId other) {
        return other == header || tree_.goes_back(other, target) || tree_.dominates(source, other);
      };
      if (source == header || !(places_[source].arm_of || places_[source].late_case_of) ||
          places_[source].falls_into || !std::ranges::all_of(from, is_in_source)) {
        continue;
      }
      places_[source].falls_into = target;
      places_[target].late_case_of = header;
    }
  }

  Plan& plan_;
  const FlowGraph& graph_;
  Store<VertexId, Place>& places_;
  const Dominators<VertexId> tree_;
  Store<VertexId, Subtree> subtrees_;
  /// It leaves every loop that has no declared merge and whose cycle it is not on.
  Store<VertexId, bool> hoisted_;
};

}  // namespace

Plan make_plan(FlowGraph graph, const SiteFinder& lane_sensitive,
               const std::vector<VertexId>& distrusted) {
  Plan plan{.graph = std::move(graph)};
  const Edges<VertexId> edges = DeclarationReader(plan).read(distrusted);
  Placer(plan, edges).place(lane_sensitive);
  return plan;
}

}  // namespace gpuc::spirv::structurizer
