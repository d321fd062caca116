// An entry point in the form that the simulator runs. Every SPIR-V value is taken apart into 32-bit
// registers, each of which holds a word for every lane:
//
//     %v = OpFAdd %vec2 %a %b      r7 = add(r3, r5)      r7: | lane 0 | lane 1 | ... |
//                                  r8 = add(r4, r6)      r8: | lane 0 | lane 1 | ... |
//
// So building, picking apart and reinterpreting values costs nothing at run time, and a step is one
// loop over the lanes. SPIR-V has no recursion, so each value and local variable has registers of
// its own. A pointer is two registers, as in `Address`.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <variant>
#include <vector>

#include "backend/device/job/job.h"
#include "backend/device/sim/numbers.h"
#include "backend/device/sim/races/sites.h"
#include "backend/device/sim/simulator.h"
#include "backend/spirv/read/module.h"
#include "frontend/base/id.h"

namespace gpuc::sim {

using spirv::InstructionId;

/// A register's number. A step's `result` is the first of as many in a row as it needs.
using Reg = uint32_t;
/// Always holds 0, so it also stands for an operand that was left out.
inline constexpr Reg kZero = 0;
/// In `Code::lists`.
using Regs = List<Reg>;

/// A descriptor is its binding's place in `Code::bindings` times this, plus its array element.
inline constexpr uint32_t kDescriptorsInBinding = 1 << 16;

/// Computes one scalar for every lane, active or not, so it must be safe on any bits. A 64-bit
/// scalar is two inputs, or two results, with the low word first. `inputs` count from `registers`.
using Kernel = void (*)(uint32_t* results, const uint32_t* registers, const Reg* inputs,
                        uint32_t lanes);
inline constexpr uint32_t kMaxKernelInputs = 6;

struct Compute {
  Kernel kernel;
  Reg result;
  uint8_t result_words;
  uint8_t input_words;
  std::array<Reg, kMaxKernelInputs> inputs;
};

/// A float operation that rounds toward zero.
struct Truncating {
  Compute operation;
};

struct Copy {
  Regs to;
  Regs from;
};

struct Select {
  Reg result;
  Reg condition;
  Regs if_true;
  Regs if_false;
};

/// Makes registers undefined.
struct Forget {
  Reg first;
  uint32_t count;
};

/// A copy that is undefined in the lanes where the condition holds.
struct UndefineIf {
  Reg result;
  Regs value;
  Reg condition;
};

struct FaultIf {
  Reg condition;
  FaultCode code;
};

/// A check that gpuc left in the module, which fails where the condition is false.
struct Check {
  Reg condition;
  FaultCode code;
  /// `fill_message` reads it.
  std::string_view message;
  /// There are two for each value: its low word and its high one.
  Regs values;
};

/// `base + index * stride`, or a fault if the index is not below the length.
struct Index {
  Reg result;
  Reg base;
  Reg index;
  /// The rest of a 64-bit index.
  Reg index_high;
  Reg length;
  uint32_t stride;
  bool is_signed;
};

/// What a pointer points into.
enum class Space : uint8_t {
  /// The offset is a register's number in these two.
  Local,
  Output,
  /// The offset is in bytes in these two.
  Workgroup,
  Descriptor,
  /// The offset and the descriptor are the low and high words of a buffer's device address.
  Device,
};

struct Address {
  Space space;
  Reg descriptor;
  Reg offset;
  /// A device address must be a multiple of this, as the instruction promises.
  uint32_t alignment = 1;
};

/// How many elements fit between an address and the end of its buffer.
struct ArrayLength {
  Reg result;
  Address array;
  uint32_t stride;
};

inline constexpr uint32_t kMaxPieceWords = 16;

/// The next registers of a value, as far as they lie side by side in memory, to be checked and
/// copied as one. Memory has the bits of a small float, which steps of their own convert.
struct Piece {
  /// In bytes from the address.
  uint32_t offset;
  uint8_t words;
  /// Each register has 1, 2 or 4 bytes of memory.
  uint8_t unit;

  uint32_t bytes() const { return uint32_t{words} * unit; }
};

struct LoadValue {
  Reg result;
  uint32_t words;
  Address address;
  /// Empty if the address is in the registers.
  List<Piece> pieces;
};

struct StoreValue {
  Regs value;
  Address address;
  List<Piece> pieces;
};

/// How an atomic or a subgroup's reduction joins two scalars.
enum class Combiner : uint8_t {
  IAdd,
  ISub,
  IMul,
  UMin,
  UMax,
  SMin,
  SMax,
  FAdd,
  FMul,
  FMin,
  FMax,
  And,
  Or,
  Xor,
  Replace,
};

/// Its operands and result are bits as memory has them.
struct Atomic {
  Reg result;
  uint32_t words;
  Format format;
  Address address;
  Combiner combiner;
  /// Empty for a load.
  Regs value;
  /// Empty but for a compare-exchange.
  Regs expected;
};

/// A barrier that no lane has to wait at, which matters only to the search for races.
struct Fence {
  bool joins_active_lanes;
};

struct GroupOperation {
  /// One of `OpGroupNonUniform*`. `OpGroupNonUniformIAdd` stands for all that have a combiner.
  spv::Op opcode;
  Reg result;
  uint32_t result_words;
  Regs value;
  /// The id of that value, for the trace.
  uint32_t value_id;
  bool is_wide;
  bool is_float;
  /// A lane, distance, mask, bit or direction.
  Reg argument;
  spv::GroupOperation span;
  Combiner combiner;
  /// 0 for the whole subgroup.
  uint32_t cluster;
};

/// The bit of a lane's number that changes along each axis of its quad.
inline constexpr uint32_t kAlongX = 1;
inline constexpr uint32_t kAlongY = 2;

struct Derivative {
  Reg result;
  Reg value;
  uint32_t axis_bit;
  bool is_coarse;
};

struct IsHelper {
  Reg result;
};

/// A fault unless every lane is active, and they agree on the `shared` registers.
struct WholeSubgroup {
  /// It gets each lane's number.
  Reg lane;
  Regs shared;
};

/// Multiplies cooperative matrices of 32-bit elements, which lie as in decode/matrices.cpp.
struct MatrixProduct {
  Reg result;
  Regs left;
  Regs right;
  uint32_t rows;
  uint32_t columns;
  /// The left's columns, and the right's rows.
  uint32_t depth;
  bool is_float;
};

/// A `debugPrintfEXT`, with the words that `run::format_message` takes.
struct Print {
  Regs words;
};

struct ImageShape {
  spv::Dim dim;
  spv::ImageFormat format;
  bool is_arrayed;
  bool is_integer;

  /// The coordinates of a place in one layer, or on one face of a cube.
  uint32_t axes() const {
    if (dim == spv::Dim1D || dim == spv::DimBuffer) return 1;
    return dim == spv::Dim3D ? 3 : 2;
  }
  /// The coordinates that a sampler takes, before the layer.
  uint32_t sampled_axes() const { return dim == spv::DimCube ? 3 : axes(); }
};

enum class ImageVerb : uint8_t {
  Sample,
  Gather,
  QueryLod,
  Read,
  Write,
  Point,
  QuerySize,
  QueryLevels,
  QuerySamples,
  QueryResidency,
};

/// Projection and implicit derivatives are already worked out, by steps of their own.
struct ImageOperation {
  ImageVerb verb;
  ImageShape shape;
  Reg result;
  uint32_t result_words;
  Reg image;
  /// The descriptor of the sampler, which is the image's own if the two are combined.
  Reg sampler;
  Regs coordinate;
  /// Along x, then along y.
  Regs gradients;
  /// One offset, or the four of a gather.
  Regs offsets;
  /// The depth to compare with, or the texel to write.
  Regs value;
  /// Added to the level that the gradients give, if there are any.
  Reg level;
  Reg least_level;
  /// The sample of a multisampled image, or the component of a gather.
  Reg part;
};

struct Step {
  using Action =
      std::variant<Compute, Truncating, Copy, Select, Forget, UndefineIf, FaultIf, Check, Index,
                   ArrayLength, LoadValue, StoreValue, Atomic, Fence, GroupOperation, Derivative,
                   IsHelper, WholeSubgroup, MatrixProduct, Print, ImageOperation>;
  Action action;
  InstructionId instruction;
};

struct Segment;
using SegmentId = Id<Segment>;

/// The target's phis all take their values at once, so any that one reads from another are saved
/// first.
struct Edge {
  SegmentId target;
  Copy save;
  Copy phis;
};

struct Jump {
  Edge edge;
};

struct Branch {
  Reg condition;
  Edge if_true;
  Edge if_false;
};

struct Switch {
  struct Case {
    uint64_t value;
    uint32_t edge;
  };
  Reg selector;
  Reg selector_high;
  /// In the order of their blocks in the module.
  std::vector<Edge> edges;
  uint32_t default_edge;
  /// Sorted by value.
  std::vector<Case> cases;
};

struct Call {
  SegmentId callee;
  SegmentId next;
};

struct Barrier {
  SegmentId next;
};

struct Demote {
  SegmentId next;
};

struct Return {};
struct Kill {};
struct Unreachable {};

/// A block, or a piece of one: steps during which the set of active lanes cannot change.
struct Segment {
  using Exit = std::variant<Unreachable, Jump, Branch, Switch, Call, Barrier, Demote, Return, Kill>;
  std::vector<Step> steps;
  Exit exit;

  /// Set on the last segment of a header.
  SegmentId merge;
  /// Set if that header is a loop's.
  SegmentId continuing;
  InstructionId merge_instruction;
  /// It begins a merge block, a continue target or a case, where lanes may be waiting.
  bool is_meeting_place = false;

  uint32_t function = 0;
  uint32_t label = 0;
  InstructionId first;
  InstructionId last;
  /// Less labels, merges and debug information.
  uint32_t instruction_count = 0;
};

struct Binding {
  enum class Kind : uint8_t { Buffer, PushConstants, Image, Sampler };
  Kind kind;
  uint32_t set = 0;
  uint32_t binding = 0;
  bool is_writable = false;
  /// Whether it must be in the job: the code names it, and it is no array, which may have gaps.
  bool is_required = false;
  /// Of push constants.
  uint32_t words = 0;
  uint32_t variable = 0;
};

/// One word of a stage's inputs or outputs.
struct StageWord {
  Reg reg;
  bool is_built_in;
  /// The location, or the number of the `BuiltIn`.
  uint32_t place;
  /// The component of the location, or the word of the built-in.
  uint32_t index;
  /// Words for each invocation in that place.
  uint32_t place_words;
  bool is_interpolated;
  /// A job has a whole word for a 16-bit number, which is narrowed on its way in and widened on its
  /// way out.
  Format format = Format::Word;
  bool is_signed = false;
  /// The corner of the triangle that a fragment's input is taken at, in place of its own pixel.
  std::optional<uint32_t> corner = {};
};

struct Constant {
  Reg reg;
  uint32_t bits;
};

/// Sets up the variables of the module, then jumps to the entry point.
inline constexpr SegmentId kPrologue(0);

struct Code {
  const spirv::Module* module = nullptr;
  spv::ExecutionModel model = spv::ExecutionModelGLCompute;
  run::Extent workgroup_size = {1, 1, 1};

  Store<SegmentId, Segment> segments;
  ListPool<uint32_t> lists;
  ListPool<Piece> pieces;
  uint32_t register_count = 1;
  std::vector<Constant> constants;
  /// The registers of each SPIR-V value, by its id, for a watched run.
  std::unordered_map<uint32_t, std::vector<Reg>> registers;
  /// The first segment of each block that `Coverage` counts.
  std::vector<SegmentId> blocks;
  bool has_barrier = false;
  /// The subgroup size over which cooperative matrices are dealt out. It is 0 if there are none,
  /// and the code then serves any size.
  uint32_t matrix_lanes = 0;
  Sites sites;

  std::vector<Binding> bindings;
  /// For each word of workgroup memory, its variable if that starts undefined, and none if at 0.
  std::vector<InstructionId> workgroup_words;
  struct WorkgroupVariable {
    uint32_t offset;
    /// It is 0 unless the variable is an array.
    uint32_t stride;
  };
  /// By their ids, so that a fault can name an element.
  std::map<uint32_t, WorkgroupVariable> workgroup_variables;
  /// The fewest bytes that a store changes in workgroup memory, and in a buffer: 1, 2 or 4. What is
  /// known about memory is kept for each grain of this size.
  uint32_t workgroup_grain = 4;
  uint32_t buffer_grain = 4;

  std::vector<StageWord> inputs;
  /// If not 0, an input's slope along x is this many registers after it, and along y twice that.
  uint32_t slope_distance = 0;
  std::vector<StageWord> outputs;
  /// The output variables lie in a row.
  Reg first_output = 0;
  uint32_t output_words = 0;
};

}  // namespace gpuc::sim
