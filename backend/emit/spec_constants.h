// Formulas as SPIR-V's specialisation constants, which a driver works out as it makes a pipeline.
#pragma once

#include <unordered_map>

#include "backend/emit/writer.h"
#include "frontend/types/formula.h"
#include "frontend/types/operators.h"

namespace gpuc::backend {

class Declarations;

class SpecConstants {
 public:
  SpecConstants(Declarations& declarations, Writer& writer, Types& types, Constants& constants)
      : declarations_(declarations), writer_(writer), types_(types), constants_(constants) {}

  /// It takes a `Value`, or a `Formula` that has no operator on floats and is no `Share`.
  SpvId operator()(TypeId number);
  /// The integer as another type, of any width.
  SpvId convert(SpvId value, TypeId from, TypeId to);

 private:
  SpvId declare(TypeId id);
  SpvId declare_constant(TypeId id, const Formula& formula);
  SpvId binary(BinaryOp op, TypeId result, TypeId left, TypeId right);
  SpvId operation(spv::Op op, TypeId type, WordList operands);
  SpvId integer(TypeId type, uint64_t bits);

  Declarations& declarations_;
  Writer& writer_;
  Types& types_;
  Constants& constants_;
  std::unordered_map<TypeId, SpvId> known_;
};

}  // namespace gpuc::backend
