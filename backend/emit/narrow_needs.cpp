#include "backend/emit/narrow_needs.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>

namespace gpuc::backend {
namespace {

/// A set of the three kinds of narrow number, each of which has its own feature.
using NarrowKinds = uint8_t;
constexpr NarrowKinds kBytes = 1;
constexpr NarrowKinds kShorts = 2;
constexpr NarrowKinds kHalves = 4;

/// What lets memory of one kind hold numbers of 8 bits, and of 16.
struct StorageNeeds {
  Need of_8_bits;
  Need of_16_bits;
};

std::optional<StorageNeeds> storage_needs(uint32_t storage) {
  switch (storage) {
    case spv::StorageClassPhysicalStorageBuffer:
    case spv::StorageClassStorageBuffer: return {{Need::StorageBuffer8, Need::StorageBuffer16}};
    case spv::StorageClassUniform: return {{Need::Uniform8, Need::Uniform16}};
    case spv::StorageClassPushConstant: return {{Need::PushConstant8, Need::PushConstant16}};
    case spv::StorageClassInput:
    case spv::StorageClassOutput: return {{Need::Int8, Need::InputOutput16}};
    default: return std::nullopt;
  }
}

/// The operands without the literals, which could be taken for ids. Where an instruction is not
/// listed, such a mistake can only ask for a feature too many.
Words without_literals(spv::Op op, Words operands) {
  switch (op) {
    case spv::OpLine:
    case spv::OpLoopMerge:
    case spv::OpSelectionMerge:
    case spv::OpVariable:
    case spv::OpArrayLength: return {};
    case spv::OpSwitch:
    case spv::OpFunction: return operands.first(1);
    case spv::OpExtInst: return operands.subspan(4);
    case spv::OpCompositeExtract: return operands.first(3);
    case spv::OpCompositeInsert:
    case spv::OpVectorShuffle: return operands.first(4);
    default: return operands;
  }
}

template <class Visit>
void visit_section(const Section& section, Visit visit) {
  for (Words rest = section.words(); !rest.empty();) {
    const uint32_t length = rest[0] >> spv::WordCountShift;
    visit(static_cast<spv::Op>(rest[0] & spv::OpCodeMask), rest.subspan(1, length - 1));
    rest = rest.subspan(length);
  }
}

class NarrowSurvey {
 public:
  explicit NarrowSurvey(Needs& needs) : needs_(needs) {}

  void run(const Writer& writer) {
    visit_section(writer.declarations, [&](spv::Op op, Words operands) { declare(op, operands); });
    visit_section(writer.functions, [&](spv::Op op, Words operands) { use(op, operands); });
    // A type that no buffer has can be declared only with its own feature.
    computed_ |= declared_ & ~stored_;
    if ((computed_ & kBytes) != 0) needs_.add(Need::Int8);
    if ((computed_ & kShorts) != 0) needs_.add(Need::Int16);
    if ((computed_ & kHalves) != 0) needs_.add(Need::Float16);
  }

 private:
  NarrowKinds kinds_in(Words ids) const {
    NarrowKinds all = 0;
    for (const SpvId id : ids) {
      if (const auto found = kinds_.find(id); found != kinds_.end()) all |= found->second;
    }
    return all;
  }

  void declare(spv::Op op, Words operands) {
    const SpvId id = operands[0];
    switch (op) {
      case spv::OpTypeInt:
      case spv::OpTypeFloat:
        if (operands[1] >= 32) return;
        declared_ |= kinds_[id] = op == spv::OpTypeFloat ? kHalves
                                  : operands[1] == 8     ? kBytes
                                                         : kShorts;
        return;
      case spv::OpTypeVector: kinds_[id] = kinds_in(operands.subspan(1, 1)); return;
      case spv::OpTypeArray:
      case spv::OpTypeRuntimeArray:
      case spv::OpTypeStruct:
        kinds_[id] = kinds_in(operands.subspan(1));
        aggregates_.insert(id);
        return;
      case spv::OpTypePointer: return store_in(operands[1], kinds_in(operands.subspan(2)));
      // A constant names its type first, and any other type its component second.
      default: computed_ |= kinds_in(operands.first(std::min<size_t>(operands.size(), 2)));
    }
  }

  void store_in(uint32_t storage, NarrowKinds kinds) {
    const std::optional<StorageNeeds> needs = storage_needs(storage);
    (needs ? stored_ : computed_) |= kinds;
    if (needs && (kinds & kBytes) != 0) needs_.add(needs->of_8_bits);
    if (needs && (kinds & ~kBytes) != 0) needs_.add(needs->of_16_bits);
  }

  void use(spv::Op op, Words operands) {
    const bool gives_value = op == spv::OpLoad || op == spv::OpUConvert || op == spv::OpSConvert ||
                             op == spv::OpFConvert;
    if (gives_value && !aggregates_.contains(operands[0])) {
      kinds_[operands[1]] = kinds_in(operands.first(1));
    } else if (op != spv::OpStore) {
      // A result type comes first.
      if (op == spv::OpExtInst) computed_ |= kinds_in(operands.first(1));
      computed_ |= kinds_in(without_literals(op, operands));
    }
  }

  Needs& needs_;
  /// What each type holds, and each value that comes from a load or a change of width.
  std::unordered_map<SpvId, NarrowKinds> kinds_;
  std::unordered_set<SpvId> aggregates_;
  NarrowKinds declared_ = 0;
  NarrowKinds stored_ = 0;
  NarrowKinds computed_ = 0;
};

}  // namespace

void add_narrow_needs(const Writer& writer, Needs& needs) { NarrowSurvey(needs).run(writer); }

}  // namespace gpuc::backend
