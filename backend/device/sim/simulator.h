// Runs an entry point of a valid SPIR-V module a subgroup at a time, with the lanes parting and
// meeting as SPV_KHR_maximal_reconvergence says, and reports what a GPU would hide.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/device/job/job.h"
#include "backend/device/sim/trace.h"
#include "backend/spirv/read/module.h"
#include "frontend/base/diagnostic.h"

namespace gpuc::sim {

inline constexpr uint32_t kDefaultSubgroupSize = 32;

/// One of the invocations of a run.
struct Invocation {
  spv::ExecutionModel model = spv::ExecutionModelGLCompute;
  /// The global invocation id, the vertex index, or the pixel.
  run::Extent id = {};
  run::Extent workgroup = {};
  /// Counts within the workgroup, or within the run for the other stages.
  uint32_t subgroup = 0;
  uint32_t lane = 0;
};

/// "invocation (5, 0, 0)", "vertex 2" or "pixel (3, 1)".
std::string describe(const Invocation& invocation);

/// A fault has a diagnostic's code: one of frontend/base/codes/faults.def, or one that the compiler
/// gives where it can foresee the fault. In this namespace `Code` is the decoded program.
using FaultCode = gpuc::Code;

struct Fault {
  FaultCode code;
  /// The cause alone, in lower case: "index 9 is out of range for a length of 8".
  std::string message;
  /// For an undefined result, the instruction that made it.
  spirv::InstructionId instruction;
  Invocation invocation;
  /// A second place, if there is one: where that result was used, the read of a variable that was
  /// not set, the other access of a race, or the other barrier. `related_message` says which.
  spirv::InstructionId related;
  std::string related_message;
  /// In `Outcome::panics`, how many invocations panicked here. `invocation` was the first.
  uint64_t panics = 0;
  /// The calls that the invocation was in, from the innermost out.
  std::vector<spirv::InstructionId> calls;
  struct Remark {
    /// None for a note on the fault as a whole.
    spirv::InstructionId instruction;
    std::string text;
  };
  std::vector<Remark> remarks;
  /// How it may be mended, if that is known.
  std::string help;
};

/// "a.comp:7", or "OpUDiv %23" where the module has no lines.
std::string describe_place(const spirv::Module& module, spirv::InstructionId instruction);
/// The place, the invocation and the cause, and a second line for a related place.
std::string describe(const spirv::Module& module, const Fault& fault);

/// The last store to an output word.
struct Writer {
  /// None if the word was never written.
  spirv::InstructionId instruction;
  /// As in `Invocation::id`.
  run::Extent invocation = {};
  /// The instruction that made the value undefined, if it is. See `Options::stop_at_undefined`.
  spirv::InstructionId undefined_by;
  /// Of a buffer's or an image's word: a bit for each byte that was written, and for each that one
  /// invocation wrote after another.
  uint8_t bytes = 0;
  uint8_t overwritten = 0;
};

/// A writer for each word of the same part of `run::Outputs`. A texel counts as four words, and an
/// image has only its level 0 here.
struct Writers {
  std::map<run::Slot, std::vector<Writer>> buffers;
  std::map<run::Slot, std::vector<Writer>> images;
  std::map<uint32_t, std::vector<Writer>> locations;
  std::map<uint32_t, std::vector<Writer>> built_ins;
};

/// Of the blocks that the entry point could reach, less those that only hold `OpUnreachable`.
struct Coverage {
  /// Their labels, in the same order for every run of a program.
  std::vector<uint32_t> labels;
  std::vector<bool> ran;
};

class Watcher;

struct Options {
  /// `OpSwitch` promises only that lanes with one selector value stay together. If this is false,
  /// all lanes that reach a case do, as on most drivers.
  bool split_switches = true;
  /// If false, an undefined value is what a plain implementation would give (the mathematical
  /// `OpSMod`, 0 for a variable never set), and the run goes on. Its use shows in
  /// `Outcome::undefined_use` or `Writer::undefined_by`.
  bool stop_at_undefined = true;
  /// If false, a check of a `.gpu` shader that fails goes into `Outcome::panics`, and the
  /// invocation goes on as it does on a device.
  bool stop_at_panic = true;
  /// The kinds of fault that are passed over in silence, as `--allow` names them.
  std::vector<FaultCode> allowed;
  /// If true, a fault goes into `Outcome::findings` and the run goes on: as a device would, or
  /// where none could with the next workgroup. An endless loop still ends it.
  bool keeps_going = false;
  /// Whether the subgroups of a workgroup, and the lanes of an atomic, go from the highest down.
  bool reverses_order = false;
  bool record_writers = false;
  /// How many steps to keep in `Outcome::trace`.
  uint32_t trace_limit = 0;
  TraceOptions tracing;
  /// 0 is all cores. The outcome does not depend on it.
  uint32_t threads = 0;
  /// A `WatchedProgram` sets this.
  Watcher* watcher = nullptr;
  /// Called now and then on the calling thread, with counts of workgroups, or of subgroups for the
  /// other stages.
  std::function<void(uint64_t done, uint64_t total)> progress;

  bool allows(FaultCode code) const { return std::ranges::count(allowed, code) != 0; }
};

struct Outcome {
  /// After a fault, as far as the run had come.
  run::Outputs outputs;
  /// A run stops at its first.
  std::optional<Fault> fault;
  /// Those that it went on from, one for each code and line. See `Options::keeps_going`.
  std::vector<Fault> findings;
  /// One for each place, in the order in which they were first met. See `Options::stop_at_panic`.
  std::vector<Fault> panics;
  /// The first undefined value that decided a branch or an address without stopping the run.
  std::optional<Fault> undefined_use;
  Coverage coverage;
  Writers writers;
  Trace trace;
  /// SPIR-V instructions run, each counted once for every lane that was active.
  uint64_t lane_instructions = 0;
};

struct Code;

/// An entry point, decoded once for any number of runs. The module must outlive it.
class Program {
 public:
  /// `entry` may be empty if there is only one. Throws a `Failure` that names any stage, type or
  /// instruction which the simulator lacks.
  Program(const spirv::Module& module, std::string_view entry,
          const std::map<uint32_t, uint64_t>& spec_constants = {});

  /// Ignores the job's entry and specialisation constants. Throws a `Failure` if the job lacks a
  /// descriptor that the code names, or its subgroup size is not a power of two from 4 to 128.
  Outcome run(const run::Job& job, const Options& options = {}) const;

  /// Code with cooperative matrices is decoded again for each subgroup size that a job asks for.
  const Code& code_for(uint32_t subgroup_size) const;

 private:
  struct Decodings;
  std::shared_ptr<Decodings> decodings_;
};

/// Decodes the job's entry point with its specialisation constants, and runs it once.
Outcome simulate(const spirv::Module& module, const run::Job& job, const Options& options = {});

}  // namespace gpuc::sim
