#include "backend/spirv/structurize/flow_graph.h"

#include <fmt/format.h>

#include <map>

#include "frontend/base/error.h"

namespace gpuc::spirv::structurizer {
namespace {

/// The validator's time is cubic in this.
constexpr uint32_t kMaxCycleDepth = 256;

/// Vertices in which to seek cycles that do not pass the header. Only the header is entered from
/// outside.
struct Region {
  VertexId header;
  std::vector<VertexId> members;
  uint32_t depth = 0;
};

struct Edge {
  VertexId from;
  size_t slot;
};

/// A strongly connected component.
struct Component {
  std::vector<VertexId> members;
  std::vector<Edge> entering;
  bool is_cycle = false;
};
using ComponentId = Id<Component>;

class CycleFinder {
 public:
  explicit CycleFinder(FlowGraph& graph) : graph_(graph) {}

  void run() {
    work_.push_back({graph_.entry, reverse_postorder(graph_.successors, graph_.entry)});
    while (!work_.empty()) {
      const Region region = std::move(work_.back());
      work_.pop_back();
      if (region.depth > kMaxCycleDepth) {
        throw Failure(fmt::format("its loops nest more than {} deep", kMaxCycleDepth));
      }
      for (Component& component : components_of(region)) {
        if (component.is_cycle) open_cycle(std::move(component), region);
      }
    }
  }

 private:
  /// Kosaraju's algorithm, on a copy of the region that numbers its vertices from 0.
  Store<ComponentId, Component> components_of(const Region& region) {
    using Local = Id<Region>;
    std::unordered_map<VertexId, Local> local;
    for (const VertexId vertex : region.members) local.emplace(vertex, Local(local.size()));
    Edges<Local> forward(local.size());
    Store<Local, std::vector<Edge>> incoming(local.size());
    for (const VertexId from : region.members) {
      for (size_t slot = 0; slot < graph_.successors[from].size(); ++slot) {
        const auto to = local.find(graph_.successors[from][slot]);
        if (to == local.end() || to->first == region.header) continue;
        forward[local[from]].push_back(to->second);
        incoming[to->second].push_back({from, slot});
      }
    }

    Store<ComponentId, Component> components;
    Store<Local, ComponentId> component_of(local.size());
    for (const Local first : reverse_postorder(forward, local[region.header])) {
      if (component_of[first]) continue;
      const ComponentId id = components.add({.members = {region.members[first.index]}});
      Component& component = components[id];
      component_of[first] = id;
      for (size_t done = 0; done < component.members.size(); ++done) {
        for (const Edge edge : incoming[local[component.members[done]]]) {
          ComponentId& source = component_of[local[edge.from]];
          if (!source) component.members.push_back(edge.from);
          if (source && source != id) {
            component.entering.push_back(edge);
          } else {
            source = id;
            component.is_cycle = true;
          }
        }
      }
    }
    return components;
  }

  VertexId& target(Edge edge) { return graph_.successors[edge.from][edge.slot]; }

  void open_cycle(Component cycle, const Region& around) {
    const VertexId outer = around.depth == 0 ? VertexId() : around.header;
    std::map<VertexId, uint32_t> entries;
    for (const Edge edge : cycle.entering) entries.emplace(target(edge), 0);
    const VertexId header =
        entries.size() == 1 ? entries.begin()->first : add_dispatch(cycle, entries, outer);
    for (const VertexId member : cycle.members) graph_.vertices[member].cycle = header;
    graph_.vertices[header].outer_cycle = outer;
    work_.push_back({header, std::move(cycle.members), around.depth + 1});
  }

  /// Sends every edge into one of the entries through a new header.
  VertexId add_dispatch(Component& cycle, std::map<VertexId, uint32_t>& entries, VertexId outer) {
    std::vector<VertexId> targets;
    for (auto& [entry, number] : entries) {
      number = targets.size();
      targets.push_back(entry);
    }
    const VertexId dispatch = graph_.add({VertexKind::Dispatch}, std::move(targets));
    const auto reroute = [&](Edge edge) {
      const VertexId choice =
          graph_.add({VertexKind::ChooseEntry, entries[target(edge)], outer}, {dispatch});
      return target(edge) = choice;
    };
    for (const Edge edge : cycle.entering) reroute(edge);
    for (const VertexId from : std::vector(cycle.members)) {
      for (size_t slot = 0; slot < graph_.successors[from].size(); ++slot) {
        if (entries.contains(target({from, slot}))) cycle.members.push_back(reroute({from, slot}));
      }
    }
    cycle.members.push_back(dispatch);
    return dispatch;
  }

  FlowGraph& graph_;
  std::vector<Region> work_;
};

}  // namespace

VertexId FlowGraph::add(Vertex vertex, std::vector<VertexId> targets) {
  successors.add(std::move(targets));
  return vertices.add(vertex);
}

const Block* FlowGraph::block(VertexId vertex) const {
  return vertices[vertex].kind == VertexKind::Block ? &function->blocks[BlockId(vertex.index)]
                                                    : nullptr;
}

bool FlowGraph::is_switch(VertexId vertex) const {
  const Block* own = block(vertex);
  return own != nullptr ? own->terminator().opcode == spv::OpSwitch : successors[vertex].size() > 2;
}

bool FlowGraph::on_cycle(VertexId vertex, VertexId header) const {
  VertexId cycle = vertices[vertex].cycle;
  while (cycle && cycle != header) cycle = vertices[cycle].outer_cycle;
  return cycle == header;
}

FlowGraph build_flow_graph(const Function& function) {
  FlowGraph graph{.function = &function, .entry = VertexId(0)};
  bool first_is_target = false;
  for (const Block& block : function.blocks) {
    std::vector<VertexId> targets;
    for (const BlockId next : block.successors) {
      targets.push_back(vertex_of(next));
      first_is_target |= next == BlockId(0);
    }
    first_is_target |= block.is_loop_header() && &block == &function.blocks[BlockId(0)];
    graph.add({VertexKind::Block}, std::move(targets));
  }
  if (first_is_target) graph.entry = graph.add({VertexKind::Empty}, {VertexId(0)});
  CycleFinder(graph).run();
  return graph;
}

}  // namespace gpuc::spirv::structurizer
