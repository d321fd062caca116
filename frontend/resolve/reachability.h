// A crate is shared with its host, and holds code that no shader needs and gpuc cannot compile. So
// an error about what gpuc lacks is held back, with the item that it stands in, and is released
// only if an entry point reaches that item:
//
//     fn main --mentions--> struct Light --mentions--> use rand::Rng     released
//     impl Display for Light: fn fmt                                     held for good
//
// All of it goes by places in the source, so it serves the errors of every stage.
#pragma once

#include <vector>

#include "frontend/base/diagnostic.h"
#include "frontend/base/source.h"
#include "frontend/resolve/name_use.h"

namespace gpuc::sema {

class Reachability {
 public:
  /// Nothing is reached.
  Reachability() = default;
  Reachability(const ast::Program& program, const SourceMap& sources, Mentions mentions);

  /// Marks the function whose name is here as one that runs, and all that it mentions.
  void reach(Span function);
  /// This is for a file with no entry point, in which no part matters more than another.
  void reach_everything() { reaches_everything_ = true; }

  /// Releases the errors in what is reached. Of those that name the same lack, one stands for all.
  void release(Diagnostics& diagnostics) const;
  /// Something that runs has failed for an error that no mention leads to, as in a constant that a
  /// bound selects. This releases the errors of such members, and if there are none, all.
  void release_unexplained(Diagnostics& diagnostics);

 private:
  using PartId = Id<struct PartTag>;
  /// An item less the items inside it, the body of a trait's method, or one name in a `use`.
  struct Part {
    Span span;
    /// This is the part that it lies in, if any.
    PartId outer;
    /// It needs `outer` too, as a method needs the header of its `impl`.
    bool needs_outer = false;
    /// It is a member that a bound can select, with no mention of it.
    bool is_selectable = false;
    /// The provided body of a trait's method runs only where no `impl` has its own.
    PartId provided_body;
    bool is_reached = false;
    /// The mention through which it was first reached, if any.
    const Mention* reached_by = nullptr;
  };

  void add_parts(const ast::Program& program, const SourceMap& sources);
  void nest_parts();
  PartId part_at(uint32_t offset) const;
  void reach(PartId first);

  Store<PartId, Part> parts_;
  /// These are in the order of their uses.
  std::vector<Mention> mentions_;
  bool reaches_everything_ = false;
};

}  // namespace gpuc::sema
