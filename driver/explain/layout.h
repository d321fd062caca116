// Places boxes, nested groups of them and arrows, by running Graphviz's `dot`. It is told only
// sizes, so none of the user's text reaches it, and the result does not depend on installed fonts.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "frontend/base/id.h"

namespace gpuc::explain {

/// In pixels, from the top left.
struct Point {
  double x = 0;
  double y = 0;
};

struct Rectangle {
  Point corner;
  double width = 0;
  double height = 0;
};

struct Diagram {
  struct Group;
  using GroupId = Id<Group>;

  struct Group {
    /// It comes before its parts in `groups`.
    GroupId parent;
    Rectangle place;
  };
  struct Box {
    GroupId group;
    /// Its size is given, and its corner is found.
    Rectangle place;
  };
  /// Points down, from one of `boxes` to another.
  struct Link {
    size_t from = 0;
    size_t to = 0;
    /// The heavier, the shorter and straighter.
    int weight = 1;
    /// A point, and three more for each cubic Bézier segment. Empty if `dot` found no route.
    std::vector<Point> curve;
  };

  Store<GroupId, Group> groups;
  std::vector<Box> boxes;
  std::vector<Link> links;
  Rectangle bounds;
};

/// `program` is empty for the `dot` found at build time, or else on PATH. Throws a `Failure` that
/// names it if it is missing or fails.
void lay_out(std::span<Diagram> diagrams, const std::string& program);

}  // namespace gpuc::explain
