// The simulator tells what is in a variable's memory, which outlives the variable: a `let` in a
// loop still holds the last turn's value as the next begins. So a lane has a variable only from the
// step that first mentions it, and only while the lane stays in its scope. That is found from the
// graph, which serves every language:
//
//     home:   the nearest block that dominates all mentions of the variable
//     scope:  the blocks that home dominates, within the innermost construct around home
#include "driver/explain/lane_values.h"

#include <algorithm>
#include <map>
#include <set>

#include "backend/spirv/read/structure.h"
#include "driver/render/terminal.h"
#include "frontend/base/error.h"

namespace gpuc::explain {
namespace {

using spirv::BlockId;

constexpr size_t kMostVariables = 500;

/// Calls `visit` with each id that an instruction defines or uses. A variable's declaration counts
/// only if it gives a value.
template <class Visit>
void for_each_mention(const spirv::Module& module, const spirv::Instruction& in, Visit visit) {
  if (module.is_debug_info(in) || (in.opcode == spv::OpVariable && in.operands.size() < 2)) return;
  visit(in.result);
  for (size_t at = 0; at < in.operands.size() && in.opcode != spv::OpPhi; ++at) {
    if (in.is_id[at] != 0) visit(in.operands[at]);
  }
}

class FunctionScopes {
 public:
  FunctionScopes(const spirv::Module& module, const spirv::Function& function)
      : tree_(spirv::branch_edges(function), BlockId(0)),
        structure_(spirv::read_structure(module, function)) {
    for (const uint32_t parameter : function.parameters) homes_[parameter] = BlockId(0);
    for (const BlockId block : tree_.order()) {
      for (const spirv::Instruction& in : function.blocks[block].instructions) {
        for_each_mention(module, in, [&](uint32_t id) {
          BlockId& home = homes_.try_emplace(id, block).first->second;
          while (!tree_.dominates(home, block)) home = tree_.parent(home);
        });
      }
    }
  }

  /// This is none for an id that the function never mentions.
  BlockId home_of(uint32_t id) const {
    const auto home = homes_.find(id);
    return home != homes_.end() ? home->second : BlockId();
  }

  bool is_in_scope(BlockId home, BlockId block) const {
    if (!tree_.dominates(home, block)) return false;
    const spirv::NodeId around = structure_.construct_of(home);
    spirv::NodeId node = structure_.construct_of(block);
    while (node && node != around) node = structure_.nodes[node].parent;
    return node == around;
  }

 private:
  spirv::Dominators<BlockId> tree_;
  spirv::Structure structure_;
  std::map<uint32_t, BlockId> homes_;
};

/// Goes through the steps of the twin's run.
class Follower {
 public:
  Follower(const spirv::Module& module, size_t lanes) : module_(module), lanes_(lanes) {}

  /// Follows those of the variables that these steps can reach.
  void choose(std::span<const Variable> variables, const std::set<std::string>& functions,
              LaneValues& values) {
    for (const Variable& variable : variables) {
      const spirv::Instruction* in = module_.find(variable.id);
      if (in == nullptr || states_.size() == kMostVariables) continue;
      State state{.variable = &variable};
      std::string owner;
      if (const spirv::Function* function = function_of(*in)) {
        owner = spirv::function_name(module_, function->id);
        if (!functions.contains(owner)) continue;
        state.function = function->id;
        state.home = scopes_of(function->id).home_of(variable.id);
        if (!state.home) continue;
      }
      state.is_given = in->opcode == spv::OpFunctionParameter ||
                       (in->opcode == spv::OpVariable && in->operand(0) == spv::StorageClassInput);
      state.texts.assign(lanes_, "undefined");
      state.is_declared.assign(lanes_, false);
      state.told.resize(lanes_);
      rows_[variable.id] = states_.size();
      states_.push_back(std::move(state));
      values.rows.push_back({variable, printable(owner)});
    }
  }

  void take(const sim::TraceStep& step) {
    if (step.block == 0) return;
    calls_.resize(step.call_depth);
    calls_.push_back(step.function);
    for (State& state : states_) leave_scopes(state, step);
    for (const sim::TracedValue& value : step.values) {
      State& state = states_[rows_.at(value.id)];
      const bool is_undefined = std::ranges::all_of(value.scalars, &std::string::empty);
      state.texts[value.lane] = is_undefined ? "undefined" : state.variable->text(value.scalars);
    }
    for (State& state : states_) {
      if (state.is_given && (state.function == 0 || state.function == step.function))
        declare(state, step);
    }
    // A call's result comes with the step that resumes after it.
    for (const spirv::Instruction& in : instructions_of(module_, step)) {
      const uint32_t later = in.opcode == spv::OpFunctionCall ? in.result : 0;
      for_each_mention(module_, in, [&](uint32_t id) {
        if (id != later) declare(id, step);
      });
    }
    if (resumes(module_, step)) declare(module_.instructions[step.first.index - 1].result, step);
  }

  std::vector<uint32_t> ids() const {
    std::vector<uint32_t> all;
    all.reserve(rows_.size());
    for (const auto& [id, row] : rows_) all.push_back(id);
    return all;
  }

  /// These are the rows that differ from when this was last called.
  std::vector<LaneValues::Change> changes() {
    std::vector<LaneValues::Change> all;
    for (size_t row = 0; row < states_.size(); ++row) {
      State& state = states_[row];
      bool has_changed = false;
      for (size_t lane = 0; lane < lanes_; ++lane) {
        const std::string_view text =
            state.is_declared[lane] ? std::string_view(state.texts[lane]) : "";
        if (state.told[lane] == text) continue;
        state.told[lane] = text;
        has_changed = true;
      }
      if (has_changed) all.push_back({row, state.told});
    }
    return all;
  }

 private:
  struct State {
    const Variable* variable;
    /// This is 0 for a variable of the whole module.
    uint32_t function = 0;
    BlockId home;
    /// It has a value before any mention, as a parameter and an input do.
    bool is_given = false;
    /// These three have an item for each lane.
    std::vector<std::string> texts;
    std::vector<bool> is_declared;
    std::vector<std::string> told;
  };

  const spirv::Function* function_of(const spirv::Instruction& in) const {
    for (const spirv::Function& function : module_.functions) {
      if (function.instructions.front().index <= in.index &&
          in.index <= function.instructions.back().index) {
        return &function;
      }
    }
    return nullptr;
  }

  const FunctionScopes& scopes_of(uint32_t function) {
    return scopes_.try_emplace(function, module_, module_.function(function)).first->second;
  }

  static void declare(State& state, const sim::TraceStep& step) {
    for (size_t lane = 0; lane < step.lanes.size(); ++lane) {
      if (step.lanes[lane].state == sim::LaneState::Active) state.is_declared[lane] = true;
    }
  }

  /// A value may be used after the construct that made it, and is then in scope again.
  void declare(uint32_t id, const sim::TraceStep& step) {
    if (const auto row = rows_.find(id); row != rows_.end()) declare(states_[row->second], step);
  }

  void leave_scopes(State& state, const sim::TraceStep& step) {
    if (state.function == 0) return;
    if (std::ranges::find(calls_, state.function) == calls_.end()) {
      state.is_declared.assign(lanes_, false);
      return;
    }
    const spirv::Function& function = module_.function(state.function);
    for (size_t lane = 0; lane < lanes_; ++lane) {
      const sim::TracedLane& place = step.lanes[lane];
      if (!state.is_declared[lane] || place.block == 0) continue;
      const BlockId block = module_.block_id(place.block);
      const bool is_here =
          block.index < function.blocks.size() && function.blocks[block].label == place.block;
      if (!is_here) continue;
      const bool is_under_way = place.state == sim::LaneState::Active
                                    ? resumes(module_, step)
                                    : place.state == sim::LaneState::WaitingAfterCall;
      state.is_declared[lane] = block == state.home
                                    ? is_under_way
                                    : scopes_of(state.function).is_in_scope(state.home, block);
    }
  }

  const spirv::Module& module_;
  size_t lanes_;
  std::vector<State> states_;
  std::map<uint32_t, size_t> rows_;
  std::map<uint32_t, FunctionScopes> scopes_;
  /// These are the functions that are under way, from the entry point on.
  std::vector<uint32_t> calls_;
};

/// This is the name of the function that a step ends by calling, if it does.
std::string callee_of(const spirv::Module& module, const sim::TraceStep& step) {
  if (step.block == 0) return "";
  const spirv::Instruction& last = module.instructions[step.last.index];
  return last.opcode == spv::OpFunctionCall ? spirv::function_name(module, last.operand(0)) : "";
}

bool are_alike(const spirv::Module& shown, const sim::TraceStep& step, const spirv::Module& twin,
               const sim::TraceStep& other) {
  return step.call_depth == other.call_depth && lane_symbols(step) == lane_symbols(other) &&
         shown.block_id(step.block) == twin.block_id(other.block);
}

}  // namespace

LaneValues record_values(const spirv::Module& shown, const Timeline& timeline,
                         const spirv::Module& twin, std::span<const Variable> variables,
                         const Source& source, const Experiment& experiment,
                         const TimelineOptions& options) {
  LaneValues values;
  if (timeline.steps.empty()) return values;
  std::set<std::string> functions;
  for (const sim::TraceStep& step : timeline.steps) {
    if (step.block != 0) functions.insert(spirv::function_name(shown, step.function));
  }
  Follower follower(twin, timeline.steps.front().lanes.size());
  follower.choose(variables, functions, values);
  if (values.rows.empty()) {
    values.steps.resize(timeline.steps.size());
    return values;
  }
  std::vector<sim::TraceStep> steps;
  try {
    // The twin may take more steps, as below. What a panic leaves unset is undefined only there.
    steps = sim::simulate(twin, job_for(twin, experiment),
                          {.stop_at_undefined = false,
                           .allowed = {Code::data_race},
                           .trace_limit = static_cast<uint32_t>(2 * timeline.steps.size() + 100),
                           .tracing = {.subgroup = options.subgroup, .values = follower.ids()},
                           .threads = 1})
                .trace.steps;
  } catch (const Failure&) {
    return values;  // the simulator lacks something that only an unused variable needs
  }
  auto other = steps.begin();
  for (const sim::TraceStep& step : timeline.steps) {
    if (step.was_stopped || other == steps.end() || !are_alike(shown, step, twin, *other)) break;
    const spirv::InstructionId first = other->first;
    // The twin also works out the variables that nothing uses, which may take a call of a helper.
    while (
        other != steps.end() && !other->was_stopped &&
        (other->call_depth > step.call_depth ||
         (!callee_of(twin, *other).empty() && callee_of(twin, *other) != callee_of(shown, step)))) {
      follower.take(*other++);
    }
    if (other == steps.end() || other->was_stopped) break;
    follower.take(*other);
    other->first = first;
    values.steps.push_back(
        {follower.changes(), source.telling_lines(twin, instructions_of(twin, *other++))});
  }
  return values;
}

}  // namespace gpuc::explain
