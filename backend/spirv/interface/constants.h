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

/// The operands of an `OpTypeCooperativeMatrixKHR`, after the type of its components.
struct MatrixType {
  uint32_t rows;
  uint32_t columns;
  uint32_t scope;
  uint32_t use;
};

class Constants {
 public:
  /// The indices that lead from a composite to a scalar, as in `OpCompositeExtract`.
  using Path = std::vector<uint32_t>;

  /// The subgroup size matters only to the length of a cooperative matrix.
  Constants(const spirv::Module& module, const Specialization& specialization,
            uint32_t subgroup_size = 32)
      : module_(module), specialization_(specialization), subgroup_size_(subgroup_size) {}

  /// Throws a `Failure` if the id is no constant, or needs an operation that Vulkan does not allow.
  ConstantScalar scalar(uint32_t id, const Path& path = {});

  /// The size is 1 on each axis for a stage that has no workgroups.
  Extent workgroup_size(const spirv::EntryPoint& entry);

  MatrixType matrix(uint32_t type);
  /// The elements that each lane holds when those of a cooperative matrix are dealt out evenly.
  uint64_t matrix_length(uint32_t type);

  /// Whether any answer so far has depended on the scalar constant with this id.
  bool has_evaluated(uint32_t id) const { return known_.contains({id, {}}); }
  /// Whether any answer so far has depended on the constant with this `SpecId`.
  bool has_read(uint32_t spec_id) const { return read_.contains(spec_id); }

 private:
  ConstantScalar evaluate(const spirv::Instruction& constant, const Path& path);
  ConstantScalar operate(const spirv::Instruction& operation, const Path& path);

  const spirv::Module& module_;
  const Specialization& specialization_;
  uint32_t subgroup_size_;
  std::map<std::pair<uint32_t, Path>, ConstantScalar> known_;
  std::set<uint32_t> read_;
  uint32_t depth_ = 0;
};

}  // namespace gpuc::run
