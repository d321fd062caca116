#include "backend/device/vulkan/isolated.h"

#include <fmt/format.h>

#include <csignal>
#include <cstring>
#include <type_traits>

#include "backend/device/vulkan/device.h"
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
};

/// Turns a report into bytes, or back if `kReads`, so that the two ways cannot disagree.
template <bool kReads>
class Wire {
 public:
  void pass(Report& report) {
    auto& [buffers, images, locations, built_ins, unwritten_locations, unwritten_built_ins, killed,
           messages] = report.outputs;
    pass_each(report.device, report.driver, report.failure, buffers, images, locations, built_ins,
              unwritten_locations, unwritten_built_ins, killed, messages, report.times);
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

void run_and_tell(std::string_view choice, const spirv::Module& module, const run::Job& job,
                  bool is_timed, const Say& say) {
  Report report;
  const auto tell = [&] {
    Wire<false> wire;
    wire.pass(report);
    say(wire.bytes);
  };
  try {
    Device device(choice);
    report = {device.name(), device.driver()};
    tell();
    report.outputs = device.run(module, job);
    if (is_timed) report.times = device.time_afresh(module, job);
  } catch (const std::bad_alloc&) {
    report.failure = "out of memory";
  } catch (const std::exception& error) {
    report.failure = error.what();
  }
  tell();
}

}  // namespace

IsolatedRun run_isolated(std::string_view choice, const spirv::Module& module, const run::Job& job,
                         double seconds, bool is_timed) {
  Apart child =
      run_apart([&](const Say& say) { run_and_tell(choice, module, job, is_timed, say); }, seconds);
  Report report;
  if (!child.said.empty()) {
    Wire<true> wire;
    wire.bytes = std::move(child.said.back());
    wire.pass(report);
  }
  if (!report.failure.empty()) throw Failure(report.failure);
  if (child.is_finished)
    return {std::move(report.device), std::move(report.outputs), std::move(report.times)};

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

SubgroupSizes subgroup_sizes_isolated(std::string_view choice, run::Stage stage, double seconds) {
  const auto ask = [&](const Say& say) {
    try {
      const SubgroupSizes sizes = Device(choice).subgroup_sizes(stage);
      say(std::to_string(sizes.least));
      say(std::to_string(sizes.most));
    } catch (const std::exception& error) {
      say(error.what());
    }
  };
  const std::vector<std::string> said = run_apart(ask, seconds).said;
  if (said.size() != 2)
    throw Failure(said.empty() ? "a Vulkan driver failed as it was opened" : said[0]);
  return {static_cast<uint32_t>(std::stoul(said[0])), static_cast<uint32_t>(std::stoul(said[1]))};
}

}  // namespace gpuc::vulkan
