// The values that a module's constants take once it is specialised. They size arrays and workgroups
// for whoever reads an interface, and the simulator loads them into its registers.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "backend/spirv/interface/slot.h"
#include "backend/spirv/read/module.h"

namespace gpuc::run {

/// The bits to give each `SpecId`. Other specialisation constants keep their defaults.
using Specialization = std::map<uint32_t, uint64_t>;

/// One scalar of a constant.
struct ConstantScalar {
  /// Why Vulkan gives the scalar no value, if it does not.
  enum class Flaw : uint8_t { None, Undefined, DivisionByZero, DivisionOverflow };

  /// The bits past the type's width are 0. A flawed scalar has what a plain implementation gives.
  uint64_t bits = 0;
  Flaw flaw = Flaw::None;
};

class Constants {
 public:
  /// The indices that lead from a composite to a scalar, as in `OpCompositeExtract`.
  using Path = std::vector<uint32_t>;

  Constants(const spirv::Module& module, const Specialization& specialization)
      : module_(module), specialization_(specialization) {}

  /// Throws a `Failure` if the id is no constant, or needs an operation that Vulkan does not allow.
  ConstantScalar scalar(uint32_t id, const Path& path = {});

  /// The size is 1 on each axis for a stage that has no workgroups.
  Extent workgroup_size(const spirv::EntryPoint& entry);

  /// Whether any answer so far has depended on the constant with this `SpecId`.
  bool has_read(uint32_t spec_id) const { return read_.contains(spec_id); }

 private:
  ConstantScalar evaluate(const spirv::Instruction& constant, const Path& path);
  ConstantScalar operate(const spirv::Instruction& operation, const Path& path);

  const spirv::Module& module_;
  const Specialization& specialization_;
  std::map<std::pair<uint32_t, Path>, ConstantScalar> known_;
  std::set<uint32_t> read_;
  uint32_t depth_ = 0;
};

}  // namespace gpuc::run
