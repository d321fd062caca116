#include "backend/device/vulkan/isolated.h"

#include <fmt/format.h>

#include <csignal>
#include <cstring>
#include <functional>
#include <type_traits>

#include "backend/device/vulkan/amd.h"
#include "frontend/base/apart.h"

namespace gpuc::vulkan {
namespace {

/// What the child has to tell. It sends this once the device is open, and again at the end.
struct Report {
  std::string device;
  std::string driver;
  std::string failure;
  run::Outputs outputs;
  std::vector<double> times;
  Statistics statistics;
  SubgroupSizes sizes = {};
  bool has_maximal_reconvergence = false;
};

/// Turns a report into bytes, or back if `kReads`, so that the two ways cannot disagree.
template <bool kReads>
class Wire {
 public:
  void pass(Report& report) {
    auto& [buffers, images, locations, built_ins, unwritten_locations, unwritten_built_ins, killed,
           messages] = report.outputs;
    pass_each(report.device, report.driver, report.failure, buffers, images, locations, built_ins,
              unwritten_locations, unwritten_built_ins, killed, messages, report.times,
              report.statistics, report.sizes, report.has_maximal_reconvergence);
  }

  std::string bytes;

 private:
  void pass_each(auto&... parts) { (pass(parts), ...); }

  void pass_bytes(void* data, size_t size) {
    if (size == 0) return;
    if constexpr (kReads) {
      read_ += bytes.copy(static_cast<char*>(data), size, read_);
    } else {
      bytes.append(static_cast<const char*>(data), size);
    }
  }

  template <class T>
    requires std::is_trivially_copyable_v<T>
  void pass(T& value) {
    pass_bytes(&value, sizeof value);
  }

  void pass(run::Image& image) {
    pass_each(image.extent, image.layers, image.samples, image.levels);
  }

  template <class List>
    requires requires(List list) { list.resize(0); }
  void pass(List& list) {
    using Item = typename List::value_type;
    size_t size = list.size();
    pass(size);
    list.resize(size);
    if constexpr (std::is_same_v<Item, bool>) {
      for (auto bit : list) {
        bool value = bit;
        pass(value);
        bit = value;
      }
    } else if constexpr (std::is_trivially_copyable_v<Item>) {
      pass_bytes(list.data(), size * sizeof(Item));
    } else {
      for (Item& item : list) pass(item);
    }
  }

  template <class Key, class Value>
  void pass(std::map<Key, Value>& map) {
    std::vector<Key> keys;
    keys.reserve(map.size());
    for (const auto& item : map) keys.push_back(item.first);
    pass(keys);
    for (const Key& key : keys) pass(map[key]);
  }

  size_t read_ = 0;
};

using Opener = std::function<std::unique_ptr<Device>()>;
using DeviceWork = std::function<void(Device&, Report&)>;

void work_and_tell(const Opener& open, const DeviceWork& work, const Say& say) {
  Report report;
  const auto tell = [&] {
    Wire<false> wire;
    wire.pass(report);
    say(wire.bytes);
  };
  try {
    const std::unique_ptr<Device> device = open();
    report = {device->name(), device->driver()};
    tell();
    work(*device, report);
  } catch (const std::bad_alloc&) {
    report.failure = "out of memory";
  } catch (const std::exception& error) {
    report.failure = error.what();
  }
  tell();
}

Report work_apart(const Opener& open, const DeviceWork& work, double seconds) {
  Apart child = run_apart([&](const Say& say) { work_and_tell(open, work, say); }, seconds);
  Report report;
  if (!child.said.empty()) {
    Wire<true> wire;
    wire.bytes = std::move(child.said.back());
    wire.pass(report);
  }
  if (!report.failure.empty()) throw Failure(report.failure);
  if (child.is_finished) return report;

  const std::string who =
      report.device.empty()
          ? "a Vulkan driver, while it was being opened,"
          : fmt::format("the driver of the Vulkan device `{}`, {},", report.device, report.driver);
  if (child.signal == SIGALRM) {
    throw Failure(fmt::format("{} did not finish in {} s; --timeout sets the limit", who, seconds));
  }
  throw Failure(fmt::format("{} crashed{}", who,
                            child.signal == 0 ? "" : fmt::format(": {}", strsignal(child.signal))));
}

Opener device_opener(std::string_view choice) {
  return [choice] { return std::make_unique<Device>(choice); };
}

Opener compiler_opener(std::string_view choice) {
  return [choice] {
    return is_amd_chip(choice) ? open_amd_compiler(choice)
                               : std::make_unique<Device>(choice, Robustness::Off);
  };
}

DriverCompiler ask_compiler(std::string_view choice, double seconds) {
  const auto ask = [](Device& device, Report& report) {
    if (!device.tells_statistics()) {
      throw Failure(fmt::format(
          "the Vulkan device `{}` tells nothing of its code: it lacks "
          "VK_KHR_pipeline_executable_properties. `--gpu {}` is AMD's compiler, and needs no GPU",
          device.name(), kDefaultAmdChip));
    }
    report.has_maximal_reconvergence = device.supports("SPV_KHR_maximal_reconvergence");
  };
  Report report = work_apart(compiler_opener(choice), ask, seconds);
  return {std::string(choice),
          is_amd_chip(choice) ? fmt::format("AMD {}", choice) : std::move(report.device),
          std::move(report.driver), report.has_maximal_reconvergence};
}

}  // namespace

IsolatedRun run_isolated(std::string_view choice, const spirv::Module& module, const run::Job& job,
                         double seconds, bool is_timed) {
  const auto run = [&](Device& device, Report& report) {
    report.outputs = device.run(module, job);
    if (is_timed) report.times = device.time_afresh(module, job);
  };
  Report report = work_apart(device_opener(choice), run, seconds);
  return {std::move(report.device), std::move(report.outputs), std::move(report.times)};
}

DriverCompiler find_compiler_isolated(std::string_view choice, double seconds) {
  try {
    return ask_compiler(choice, seconds);
  } catch (const Failure&) {
    if (!choice.empty()) throw;
  }
  return ask_compiler(kDefaultAmdChip, seconds);
}

Statistics compile_isolated(const DriverCompiler& compiler, const spirv::Module& module,
                            const run::Job& job, double seconds) {
  const auto compile = [&](Device& device, Report& report) {
    report.statistics = device.compile(module, job);
  };
  return work_apart(compiler_opener(compiler.choice), compile, seconds).statistics;
}

SubgroupSizes subgroup_sizes_isolated(std::string_view choice, run::Stage stage, double seconds) {
  const auto ask = [&](Device& device, Report& report) {
    report.sizes = device.subgroup_sizes(stage);
  };
  return work_apart(device_opener(choice), ask, seconds).sizes;
}

}  // namespace gpuc::vulkan
