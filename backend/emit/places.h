// MIR's places as pointers. A place is a path from a variable, and becomes one access chain in
// each block that uses it.
#pragma once

#include <functional>
#include <vector>

#include "backend/emit/body.h"
#include "middle/mir/addresses.h"

namespace gpuc::backend {

struct Pointer {
  SpvId id = 0;
  Shape shape;
  spv::StorageClass storage = spv::StorageClassFunction;
  /// The global that it points into, if any.
  GlobalId global;
  /// It passes through an array of descriptors at an index that may vary.
  bool non_uniform = false;
};

SpvId load(Body& body, const Pointer& pointer);
void store(Body& body, const Pointer& pointer, Value value);

class Places {
 public:
  Places(Body& body, const mir::Function& function, std::function<Value(mir::Operand)> value_of);

  /// Forgets the pointers of the block before, which need not dominate the next.
  void start_block() { ++block_; }

  Pointer pointer(mir::PlaceId place);
  Value read(mir::PlaceId place);
  /// Of a slice at the end of a buffer.
  Value length(mir::PlaceId place);

 private:
  /// A pointer but for its access chain, which is in `chain_`.
  struct Path {
    Pointer pointer;
    /// What the last index of the chain goes into.
    Shape parent;
  };
  struct Cached {
    uint32_t block = 0;
    Pointer pointer;
  };

  Path walk(mir::PlaceId id);
  Pointer root(const mir::Place& place);
  Pointer root(const mir::Address& address);
  Value index_of(const mir::Place& place);
  void select_descriptor(Pointer& pointer, const mir::Place& element);
  /// An acceleration structure that is known by its address is a value, with no storage class.
  Pointer structure_at(const mir::Place& place);
  Pointer follow(Pointer pointer);
  Value read_constant(mir::PlaceId id);

  Body& body_;
  const mir::Function& function_;
  std::function<Value(mir::Operand)> value_of_;
  Store<mir::LocalId, SpvId> locals_;
  Store<mir::PlaceId, Cached> cache_;
  uint32_t block_ = 1;
  std::vector<SpvId> chain_;
};

}  // namespace gpuc::backend
