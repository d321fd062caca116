// Tells an endless loop from a long one. No count of steps can: one that ends within seconds round
// a sample or a barrier would refuse an honest sort. So a workgroup that has run for a while is
// watched, and its loop may go on as long as it nears an end:
//
//     while i < n        |i - n| only falls, and fast enough to reach 0 within the job's steps
//
// Any comparison will do. That of an inner loop rises each time that the loop begins again.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "backend/device/sim/execute/subgroup.h"

namespace gpuc::sim {

class LoopWatch {
 public:
  /// `suspect` is a loop that an earlier try at the same run found endless, and gets less time.
  LoopWatch(const run::Job& job, InstructionId suspect) : job_(job), suspect_(suspect) {}

  /// An invocation has ended, so the workgroup is getting somewhere.
  void restart();

  bool is_watching() const { return is_watching_; }
  /// These lanes have just run the segment.
  void observe(Subgroup& subgroup, const Segment& segment, LaneMask lanes);

  /// The place among the subgroup's frames of a loop that seems endless. Call it now and then.
  std::optional<size_t> find_endless(const Subgroup& subgroup);

 private:
  using Seconds = std::chrono::duration<double>;

  /// The distance between the two sides of one comparison, summed over the lanes.
  struct Trend {
    double first = 0;
    double last = 0;
    uint64_t visits = 0;
    bool has_risen = false;
  };
  struct Watched {
    const Subgroup* subgroup;
    uint64_t first_step;
    /// The frames as the watch began.
    std::vector<Frame> frames;
    std::unordered_map<const Step*, Trend> trends;
  };

  bool nears_an_end(const Watched& watched) const;
  void begin_window();

  const run::Job& job_;
  InstructionId suspect_;
  std::optional<std::chrono::steady_clock::time_point> since_;
  bool is_watching_ = false;
  /// Each time that a long loop gives way to another, the next is watched for longer, so that an
  /// endless one around them all comes into view.
  double stretch_ = 1;
  std::optional<uint64_t> last_loop_began_;
  /// By the subgroup's place in its unit.
  std::map<uint32_t, Watched> watched_;
};

}  // namespace gpuc::sim
