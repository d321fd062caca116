// Chooses how each kind of shader is run, and refuses the results of a driver that cut a loop
// short.
#include "backend/device/vulkan/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <functional>

#include "backend/device/vulkan/drawing.h"
#include "backend/device/vulkan/helper_shaders.h"
#include "backend/device/vulkan/instrument.h"
#include "backend/device/vulkan/print_log.h"
#include "backend/device/vulkan/submission.h"

namespace gpuc::vulkan {
namespace {

using run::Job;
using run::Outputs;
using run::Stage;

/// The driver's own complaints become ours.
auto reporting_failures(std::string_view device, auto work) {
  try {
    return work();
  } catch (const vk::SystemError& error) {
    throw Failure(fmt::format("Vulkan failed{} in {}",
                              device.empty() ? "" : fmt::format(" on `{}`", device), error.what()));
  }
}

Pipeline compute_pipeline(const Context& context, const Shader& shader, const Job& job) {
  for (size_t axis = 0; axis < 3; ++axis) {
    context.require_room(job.groups[axis], fmt::format("workgroups along {}", "xyz"[axis]),
                         context.limits.maxComputeWorkGroupCount[axis], "maxComputeWorkGroupCount");
  }
  return {context, {&shader}, job};
}

/// `record` adds the commands that use the pipeline, once it is bound.
Outputs compute(const Context& context, const Pipeline& pipeline, const Job& job,
                const std::function<void(Submission&)>& record) {
  Submission submission(context, job);
  submission.bind(pipeline);
  record(submission);
  return submission.finish();
}

void dispatch(const Submission& submission, const Job& job) {
  submission.commands().dispatch(job.groups[0], job.groups[1], job.groups[2]);
}

std::vector<double> time_dispatches(const Context& context, const Pipeline& pipeline,
                                    const Job& job, uint32_t dispatches) {
  context.require(context.limits.timestampComputeAndGraphics, "timestamps");
  const uint32_t count = dispatches + 1;
  const auto stamps =
      context.device.createQueryPool({.queryType = vk::QueryType::eTimestamp, .queryCount = count});
  compute(context, pipeline, job, [&](Submission& submission) {
    submission.commands().resetQueryPool(*stamps, 0, count);
    for (uint32_t i = 0; i < count; ++i) {
      if (i != 0) dispatch(submission, job);
      submission.barrier();
      submission.commands().writeTimestamp(vk::PipelineStageFlagBits::eBottomOfPipe, *stamps, i);
    }
  });
  const auto [status, ticks] =
      stamps.getResults<uint64_t>(0, count, count * sizeof(uint64_t), sizeof(uint64_t),
                                  vk::QueryResultFlagBits::e64 | vk::QueryResultFlagBits::eWait);
  std::vector<double> seconds(dispatches);
  for (uint32_t i = 0; i < dispatches; ++i) {
    seconds[i] =
        static_cast<double>(ticks[i + 1] - ticks[i]) * context.limits.timestampPeriod / 1e9;
  }
  return seconds;
}

Outputs run_alone(const Context& context, const Shader& shader, const Job& job) {
  if (shader.entry.stage == Stage::Compute) {
    return compute(context, compute_pipeline(context, shader, job), job,
                   [&](Submission& submission) { dispatch(submission, job); });
  }
  if (shader.entry.stage == Stage::Vertex) return capture_vertices(context, shader, job);
  const spirv::Module plane = spirv::Module::read("a helper", plane_shader(shader.entry, job));
  return rasterise(context, Shader(plane, "", {}), shader, job, 3, false);
}

/// A binding of set 0 that neither the job nor any of these modules has.
run::Slot free_slot(const std::vector<const Shader*>& shaders, const Job& job) {
  run::Slot slot;
  const auto declares = [&](const Shader* shader) {
    // A binding of the module's other entry points counts too.
    return std::ranges::any_of(shader->module.instructions, [&](const spirv::Instruction& in) {
      return in.opcode == spv::OpVariable &&
             shader->module.decoration(in.result, spv::DecorationBinding) == slot.binding;
    });
  };
  while (job.buffers.contains(slot) || std::ranges::any_of(shaders, declares)) ++slot.binding;
  return slot;
}

/// More than the one turn that a spent loop takes and those that the driver's compiler peels off.
constexpr uint32_t kFewTurns = 8;

/// The shaders of one run and its job, as `watch_loops` changes them.
class WatchedRun {
 public:
  WatchedRun(const std::vector<const Shader*>& originals, Job given, uint32_t turns = kFewTurns)
      : job(std::move(given)), slot_(free_slot(originals, job)) {
    job.buffers[slot_] = {turns, 0};
    for (const Shader* original : originals) {
      const run::Interface& entry = original->entry;
      shaders.emplace_back(modules_.emplace_back(watch_loops(original->module, entry, slot_)),
                           entry.name, job, entry.stage);
    }
  }

  bool was_cut(const Outputs& outputs) const { return outputs.buffers.at(slot_)[1] != 0; }

  /// The outputs as the original shaders would have left them, unless a loop was cut short.
  Outputs checked(const Device& device, Outputs outputs) const {
    if (was_cut(outputs)) {
      throw Lack(fmt::format(
          "the Vulkan device `{}` ended a loop early, so its results are wrong: {} allows a "
          "subgroup 65,535 turns for all its loops together; use a newer lavapipe, or the "
          "simulator",
          device.name(), device.driver()));
    }
    outputs.buffers.erase(slot_);
    return outputs;
  }

  Job job;
  std::deque<Shader> shaders;

 private:
  run::Slot slot_;
  std::deque<spirv::Module> modules_;
};

}  // namespace

Device::Device(std::string_view choice, Robustness robustness)
    : context_(
          reporting_failures("", [&] { return std::make_unique<Context>(choice, robustness); })) {}

Device::~Device() = default;

const std::string& Device::name() const { return context_->name; }

std::string Device::driver() const {
  const auto& properties = context_->properties12;
  return fmt::format("{} {}", properties.driverName.data(), properties.driverInfo.data());
}

SubgroupSizes Device::subgroup_sizes(Stage stage) const {
  return subgroup_sizes_of(*context_, stage);
}

bool Device::supports(std::string_view extension) const {
  try {
    context_->require_extension(extension);
    return true;
  } catch (const Lack&) {
    return false;
  }
}

bool Device::may_cut_loops(const spirv::Module& module) {
  if (context_->properties12.driverID != vk::DriverId::eMesaLlvmpipe ||
      std::ranges::count(module.instructions, spv::OpLoopMerge, &spirv::Instruction::opcode) == 0) {
    return false;
  }
  if (!cuts_loops_) {
    const spirv::Module empty = spirv::Module::read("a helper", empty_shader());
    const Shader shader(empty, "", {});
    const WatchedRun trial({&shader}, {}, 1 << 17);
    cuts_loops_ = trial.was_cut(run_alone(*context_, trial.shaders[0], trial.job));
  }
  return *cuts_loops_;
}

Outputs Device::run(const spirv::Module& module, const Job& job) {
  const Shader shader(module, job.entry, job);
  if (PrintLog::is_needed(module)) {
    const PrintLog log(module, job, free_slot({&shader}, job));
    return log.read(run(log.module, log.job));
  }
  return reporting_failures(name(), [&] {
    if (!may_cut_loops(module)) return run_alone(*context_, shader, job);
    const WatchedRun watched({&shader}, job);
    return watched.checked(*this, run_alone(*context_, watched.shaders[0], watched.job));
  });
}

std::vector<double> Device::time(const spirv::Module& module, const Job& job, uint32_t dispatches) {
  const Shader shader(module, job.entry, job, Stage::Compute);
  return reporting_failures(name(), [&] {
    return time_dispatches(*context_, compute_pipeline(*context_, shader, job), job, dispatches);
  });
}

std::vector<double> Device::time_afresh(const spirv::Module& module, const Job& job) {
  constexpr size_t kMostDispatches = 9;
  constexpr double kEnoughSeconds = 1;
  const Shader shader(module, job.entry, job, Stage::Compute);
  return reporting_failures(name(), [&] {
    const Pipeline pipeline = compute_pipeline(*context_, shader, job);
    time_dispatches(*context_, pipeline, job, 1);
    std::vector<double> seconds;
    for (double total = 0; seconds.size() < kMostDispatches && total < kEnoughSeconds;)
      total += seconds.emplace_back(time_dispatches(*context_, pipeline, job, 1)[0]);
    return seconds;
  });
}

Outputs Device::draw(const Draw& draw, const Job& job) {
  const Shader vertex(draw.vertex, draw.vertex_entry, job, Stage::Vertex);
  const Shader fragment(draw.fragment, draw.fragment_entry, job, Stage::Fragment);
  return reporting_failures(name(), [&] {
    if (!may_cut_loops(draw.vertex) && !may_cut_loops(draw.fragment)) {
      return rasterise(*context_, vertex, fragment, job, job.vertex_count, draw.depth_test);
    }
    const WatchedRun watched({&vertex, &fragment}, job);
    return watched.checked(*this, rasterise(*context_, watched.shaders[0], watched.shaders[1],
                                            watched.job, job.vertex_count, draw.depth_test));
  });
}

bool Device::tells_statistics() const { return context_->has("pipelineExecutableInfo"); }

Statistics Device::compile(const spirv::Module& module, const Job& job) {
  const Shader shader(module, job.entry, job);
  const Stage stage = shader.entry.stage;
  const auto measure = [&](const std::vector<const Shader*>& shaders) {
    return reporting_failures(name(), [&] {
      return Pipeline(*context_, shaders, job, {.keeps_statistics = true}).statistics(stage);
    });
  };
  if (stage == Stage::Compute) return measure({&shader});
  const auto make_helper = stage == Stage::Vertex ? consuming_shader : feeding_shader;
  const spirv::Module helper = spirv::Module::read("a helper", make_helper(shader.entry));
  const Shader other(helper, "", {});
  return stage == Stage::Vertex ? measure({&shader, &other}) : measure({&other, &shader});
}

}  // namespace gpuc::vulkan
