#include "backend/spirv/structurize/arrange.h"

#include <array>
#include <deque>
#include <map>
#include <optional>

#include "frontend/base/error.h"

namespace gpuc::spirv::structurizer {
namespace {

/// SPIR-V's limit on the nesting of constructs.
constexpr uint32_t kMaxDepth = 1023;
/// From here on arms follow their header, each behind a test, so that only loops nest further.
constexpr uint32_t kFlatDepth = 200;
/// Of two arms the later goes after the merge, unless the earlier has this many more blocks.
constexpr uint32_t kMuchHeavier = 16;

struct Slot {
  NewBlockId block;
  size_t branch = 0;
};

/// The lanes that reach the end of what has been arranged so far.
struct Flow {
  /// Branches that lead to whichever block comes next.
  std::vector<Slot> open;
  /// The vertices that the lanes are bound for, by rank.
  std::map<uint32_t, VertexId> destinations;
  /// The branches by which they set out, where nothing has needed the selector yet.
  std::vector<std::pair<Slot, VertexId>> unrecorded;
  /// The header of a construct that has just ended, whose merge the next block will be.
  NewBlockId unmerged;

  void absorb(Flow other) {
    open.insert(open.end(), other.open.begin(), other.open.end());
    unrecorded.insert(unrecorded.end(), other.unrecorded.begin(), other.unrecorded.end());
    if (destinations.size() < other.destinations.size()) destinations.swap(other.destinations);
    destinations.merge(other.destinations);
  }
};

/// The function, a loop or a switch.
struct Scope {
  /// The nearest loop's scope, which may be this one.
  Scope* loop = nullptr;
  LoopId loop_id;
  Flow breaks;
  Flow continues;
};

/// Vertices yet to be placed in a sequence. The last comes next.
using Agenda = std::vector<VertexId>;

class Arranger {
 public:
  explicit Arranger(const Plan& plan)
      : plan_(plan), graph_(plan.graph), home_(graph_.vertices.size(), nullptr) {
    result_.start_of.resize(graph_.vertices.size());
    result_.end_of.resize(graph_.vertices.size());
  }

  Arrangement run() {
    Flow flow{.destinations = {{0, graph_.entry}}};
    place_sequence({graph_.entry}, flow);
    seal(flow);
    return std::move(result_);
  }

 private:
  /// One level of nesting, and the scope that holds within it.
  class Nested {
   public:
    Nested(Arranger& arranger, Scope* scope)
        : arranger_(arranger), outer_(std::exchange(arranger.scope_, scope)) {
      if (++arranger.depth_ > kMaxDepth) throw Failure("its loops nest too deeply for SPIR-V");
    }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() {
      --arranger_.depth_;
      arranger_.scope_ = outer_;
    }

   private:
    Arranger& arranger_;
    Scope* outer_;
  };

  NewBlock& at(NewBlockId id) { return result_.blocks[id]; }
  Branch& at(Slot slot) { return at(slot.block).branches[slot.branch]; }
  const Place& place_of(VertexId vertex) const { return plan_.places[vertex]; }
  bool is_flat() const { return depth_ >= kFlatDepth; }
  bool is_arm_of(VertexId header, VertexId next) const {
    return place_of(next).arm_of == header && !is_flat();
  }

  Flow towards(Slot slot, VertexId destination) const {
    return {{slot}, {{place_of(destination).rank, destination}}, {{slot, destination}}};
  }

  VertexId declared_merge(const NewBlock& header) const {
    if (header.continue_target) return plan_.loops[place_of(header.code).loop].declared_merge;
    return header.terminator ? place_of(header.terminator).declared_merge : VertexId();
  }

  /// Adds a block with this many branches, at which the flow's open branches arrive.
  NewBlockId land(Flow& flow, size_t branches) {
    const NewBlockId block = result_.blocks.add({.branches = std::vector<Branch>(branches)});
    for (const Slot slot : std::exchange(flow.open, {})) at(slot).target = block;
    if (const NewBlockId header = std::exchange(flow.unmerged, {})) {
      at(header).merge = block;
      const VertexId declared = declared_merge(at(header));
      if (declared && !place_of(declared).reachable) at(block).replaces = declared;
    }
    return block;
  }

  /// Gives a construct that has just ended a merge of its own, where the next block cannot be it.
  void seal(Flow& flow) {
    if (!flow.unmerged) return;
    const bool is_reached = !flow.open.empty();
    const NewBlockId merge = land(flow, is_reached ? 1 : 0);
    if (is_reached) flow.open = {{merge}};
  }

  void record_destination(Slot slot, VertexId destination) {
    const VertexId terminator = at(slot.block).terminator;
    if (terminator && graph_.is_switch(terminator)) {
      // A store before the switch could not tell the cases apart.
      const NewBlockId store = result_.blocks.add({.branches = {{at(slot).target, destination}}});
      at(slot).target = store;
    } else {
      at(slot).selects = destination;
    }
  }

  /// Tests the selector. Returns the lanes bound for `vertex`, and leaves the others in `flow`.
  Flow split_off(VertexId vertex, Flow& flow) {
    const NewBlockId test = land(flow, 2);
    at(test).tests_for = vertex;
    for (const auto& [slot, destination] : std::exchange(flow.unrecorded, {})) {
      record_destination(slot, destination);
    }
    flow.destinations.erase(place_of(vertex).rank);
    flow.open = {{test, 1}};
    return {{{test, 0}}, {{place_of(vertex).rank, vertex}}};
  }

  /// Sends all lanes but those bound for `vertex` away, as in `if next != vertex { break }`.
  void keep_only(VertexId vertex, Flow& flow, Flow& away) {
    if (flow.destinations.size() == 1) return;
    Flow kept = split_off(vertex, flow);
    away.absorb(std::exchange(flow, std::move(kept)));
  }

  /// The break or continue that leads towards a vertex. Null if the way is straight on.
  Flow* escape_to(VertexId vertex) const {
    Scope* loop = scope_->loop;
    if (loop != nullptr && vertex == plan_.loops[loop->loop_id].continue_target) {
      return &loop->continues;
    }
    if (home_[vertex] == scope_) return nullptr;
    return home_[vertex]->loop == loop ? &scope_->breaks : &loop->breaks;
  }

  /// The escape that serves all lanes but those bound for `vertex`, if there is one.
  Flow* common_escape(VertexId vertex, const Flow& flow) const {
    Flow* common = nullptr;
    for (const auto& [rank, destination] : flow.destinations) {
      if (destination == vertex) continue;
      Flow* escape = escape_to(destination);
      if (escape == nullptr || (common != nullptr && escape != common)) return nullptr;
      common = escape;
    }
    return common;
  }

  void jump(Slot slot, VertexId vertex, Flow& straight_on) {
    if (scope_->loop != nullptr && vertex == plan_.loops[scope_->loop->loop_id].header) {
      at(slot).target = result_.start_of[vertex];
      return;
    }
    Flow* escape = escape_to(vertex);
    (escape != nullptr ? *escape : straight_on).absorb(towards(slot, vertex));
  }

  void schedule(std::span<const VertexId> vertices, Agenda& agenda) {
    for (const VertexId vertex : vertices) home_[vertex] = scope_;
    agenda.insert(agenda.end(), vertices.rbegin(), vertices.rend());
  }

  void schedule_followers(VertexId vertex, Agenda& agenda) {
    std::vector<VertexId> followers = place_of(vertex).followers;
    if (is_flat()) {
      for (const VertexId next : graph_.successors[vertex]) {
        if (place_of(next).arm_of == vertex) followers.push_back(next);
      }
      std::ranges::sort(followers, {}, [&](VertexId next) { return place_of(next).rank; });
    } else {
      std::erase_if(followers,
                    [&](VertexId next) { return place_of(next).late_case_of == vertex; });
    }
    schedule(followers, agenda);
  }

  void place_sequence(Agenda agenda, Flow& flow) {
    while (!agenda.empty()) {
      const VertexId vertex = agenda.back();
      agenda.pop_back();
      if (Flow* escape = common_escape(vertex, flow)) keep_only(vertex, flow, *escape);
      if (flow.destinations.size() == 1) {
        place(vertex, flow, agenda);
      } else {
        place_guarded(vertex, flow, agenda);
      }
    }
  }

  void place_guarded(VertexId vertex, Flow& flow, Agenda& agenda) {
    Flow inside = split_off(vertex, flow);
    const NewBlockId test = inside.open.front().block;
    const Nested nested(*this, scope_);
    if (is_flat()) {
      place(vertex, inside, agenda);
    } else {
      place_sequence({vertex}, inside);
    }
    seal(inside);
    flow.absorb(std::move(inside));
    flow.unmerged = test;
  }

  /// All lanes of the flow are bound for this vertex.
  void place(VertexId vertex, Flow& flow, Agenda& agenda) {
    const NewBlockId block = land(flow, 0);
    at(block).code = vertex;
    result_.start_of[vertex] = block;
    flow = {};
    if (plan_.heads_loop(vertex)) {
      place_loop(vertex, flow, agenda);
    } else {
      schedule_followers(vertex, agenda);
      place_terminator(vertex, block, flow, agenda);
    }
  }

  void place_terminator(VertexId vertex, NewBlockId block, Flow& flow, Agenda& agenda) {
    const std::vector<VertexId>& successors = graph_.successors[vertex];
    at(block).terminator = vertex;
    at(block).branches.resize(successors.size());
    result_.end_of[vertex] = block;
    if (graph_.is_switch(vertex)) {
      place_switch(vertex, block, flow, agenda);
    } else if (successors.size() == 2) {
      place_selection(vertex, block, flow, agenda);
    } else if (successors.size() == 1) {
      jump({block}, successors.front(), flow);
    }
  }

  void place_selection(VertexId header, NewBlockId block, Flow& flow, Agenda& agenda) {
    const std::vector<VertexId>& next = graph_.successors[header];
    const bool is_declared = static_cast<bool>(place_of(header).declared_merge);
    const std::array arms = {is_arm_of(header, next[0]), is_arm_of(header, next[1])};
    const auto enter = [&](size_t side) {
      if (!arms[side]) return jump({block, side}, next[side], flow);
      const Nested nested(*this, scope_);
      Flow inside = towards({block, side}, next[side]);
      place_sequence({next[side]}, inside);
      seal(inside);
      flow.absorb(std::move(inside));
    };
    const size_t last = arms[0] == arms[1] ? goes_last(next[0], next[1]) : arms[1];
    enter(1 - last);
    // If no lane comes out of the first arm, the second need not nest.
    if (arms[last] && flow.open.empty() && !is_declared) {
      schedule({&next[last], 1}, agenda);
      flow = towards({block, last}, next[last]);
      if (arms[1 - last]) flow.unmerged = block;
      return;
    }
    enter(last);
    if (arms[last] || (is_declared && flow.open.size() == 1)) flow.unmerged = block;
  }

  size_t goes_last(VertexId a, VertexId b) const {
    if (place_of(a).weight > place_of(b).weight + kMuchHeavier) return 0;
    if (place_of(b).weight > place_of(a).weight + kMuchHeavier) return 1;
    return a < b ? 1 : 0;
  }

  /// The case that becomes the merge if no other reaches the switch's end. Lanes with different
  /// values need not run a case together, so one that depends on them is the first choice.
  std::optional<size_t> spare_case(VertexId header) const {
    if (place_of(header).declared_merge) return std::nullopt;
    const std::vector<VertexId>& next = graph_.successors[header];
    const auto merit = [&](size_t slot) {
      return std::pair(place_of(next[slot]).lane_sensitive, next[slot]);
    };
    std::optional<size_t> best;
    for (size_t slot = 0; slot < next.size(); ++slot) {
      if (!is_arm_of(header, next[slot]) || place_of(next[slot]).falls_into) continue;
      if (!best || merit(slot) > merit(*best)) best = slot;
    }
    return best;
  }

  void place_switch(VertexId header, NewBlockId block, Flow& flow, Agenda& agenda) {
    const std::vector<VertexId>& next = graph_.successors[header];
    std::optional<size_t> spare = spare_case(header);
    Scope& scope = scopes_.emplace_back(Scope{.loop = scope_->loop});
    std::map<VertexId, Slot> cases;
    std::vector<VertexId> arms;
    for (size_t slot = 0; slot < next.size(); ++slot) {
      cases[next[slot]] = {block, slot};
      if (is_arm_of(header, next[slot])) {
        if (slot != spare) arms.push_back(next[slot]);
      } else if (place_of(next[slot]).late_case_of != header || is_flat()) {
        leave_switch({block, slot}, next[slot], scope.breaks);
      }
    }
    std::ranges::sort(arms);
    {
      const Nested nested(*this, &scope);
      for (const VertexId arm : arms) place_cases(arm, cases);
      if (spare && !scope.breaks.open.empty()) place_cases(next[*std::exchange(spare, {})], cases);
    }
    if (spare) schedule({&next[*spare], 1}, agenda);
    flow = spare ? towards({block, *spare}, next[*spare]) : std::move(scope.breaks);
    flow.unmerged = block;
  }

  /// A switch may branch only to its merge and to its own blocks, and these may leave a loop but
  /// not another switch.
  void leave_switch(Slot slot, VertexId vertex, Flow& breaks) {
    Flow* escape = escape_to(vertex);
    if (escape == nullptr || (escape == &scope_->breaks && scope_ != scope_->loop)) {
      return breaks.absorb(towards(slot, vertex));
    }
    Flow entering{.open = {slot}};
    escape->absorb(towards({land(entering, 1)}, vertex));
  }

  /// A case, and those into which it falls.
  void place_cases(VertexId first, const std::map<VertexId, Slot>& cases) {
    Flow flow;
    for (VertexId vertex = first; vertex;) {
      const VertexId next = place_of(vertex).falls_into;
      if (next) home_[next] = scope_;
      flow.absorb(towards(cases.at(vertex), vertex));
      place_sequence({vertex}, flow);
      if (next) keep_only(next, flow, scope_->breaks);
      seal(flow);
      vertex = next;
    }
    scope_->breaks.absorb(std::move(flow));
  }

  /// A block has one merge instruction, so a loop's header can only branch on, or out.
  bool needs_selection(VertexId header) const {
    const std::vector<VertexId>& next = graph_.successors[header];
    const auto is_exit = [&](VertexId to) {
      return to == header || (!is_arm_of(header, to) && escape_to(to) != nullptr);
    };
    return next.empty() || graph_.is_switch(header) || place_of(header).declared_merge ||
           (next.size() == 2 && std::ranges::none_of(next, is_exit));
  }

  void place_loop(VertexId header, Flow& flow, Agenda& agenda) {
    const Loop& loop = plan_.loops[place_of(header).loop];
    const NewBlockId block = result_.start_of[header];
    schedule(loop.followers, agenda);
    Scope& scope = scopes_.emplace_back(Scope{.loop_id = place_of(header).loop});
    scope.loop = &scope;
    home_[loop.continue_target] = &scope;
    {
      const Nested nested(*this, &scope);
      place_body(loop, block);
      const NewBlockId continuing = place_continuing(loop, block);
      at(block).continue_target = continuing;
    }
    flow = std::move(scope.breaks);
    flow.unmerged = block;
  }

  void place_body(const Loop& loop, NewBlockId block) {
    Flow flow;
    Agenda agenda;
    schedule_followers(loop.header, agenda);
    if (needs_selection(loop.header)) {
      at(block).branches.resize(1);
      flow.open = {{block}};
      block = land(flow, 0);
    }
    place_terminator(loop.header, block, flow, agenda);
    place_sequence(std::move(agenda), flow);

    const Place& next_turn = place_of(loop.continue_target);
    const bool continues = next_turn.reachable && flow.destinations.contains(next_turn.rank);
    if (continues) keep_only(loop.continue_target, flow, scope_->breaks);
    seal(flow);
    (continues ? scope_->continues : scope_->breaks).absorb(std::move(flow));
  }

  NewBlockId place_continuing(const Loop& loop, NewBlockId header) {
    if (!place_of(loop.continue_target).reachable) {
      return result_.blocks.add({.branches = {{header}}, .replaces = loop.continue_target});
    }
    if (loop.continue_target != loop.header) {
      Flow flow = std::move(scope_->continues);
      place_sequence({loop.continue_target}, flow);
    }
    return result_.start_of[loop.continue_target];
  }

  const Plan& plan_;
  const FlowGraph& graph_;
  Arrangement result_;
  std::deque<Scope> scopes_{1};
  Scope* scope_ = &scopes_.front();
  uint32_t depth_ = 0;
  /// For each vertex that a branch may seek, the scope in which it will stand.
  Store<VertexId, Scope*> home_;
};

}  // namespace

Arrangement arrange(const Plan& plan) { return Arranger(plan).run(); }

std::vector<VertexId> misplaced_merges(const Plan& plan, const Arrangement& arrangement) {
  std::vector<VertexId> headers;
  for (const VertexId header : plan.places.ids()) {
    const VertexId declared = plan.places[header].declared_merge;
    if (!declared) continue;
    const NewBlockId merge = arrangement.blocks[arrangement.end_of[header]].merge;
    const bool is_kept =
        merge && (plan.places[declared].reachable ? merge == arrangement.start_of[declared]
                                                  : arrangement.blocks[merge].branches.empty());
    if (!is_kept) headers.push_back(header);
  }
  return headers;
}

}  // namespace gpuc::spirv::structurizer
