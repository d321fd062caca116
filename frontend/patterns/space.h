// The values of one type as columns of scalars, and the way between patterns and boxes in them.
#pragma once

#include <map>
#include <string>

#include "frontend/patterns/coverage.h"
#include "frontend/typed/typed.h"
#include "frontend/values/context.h"

namespace gpuc {

bool has_no_values(TypeId type, const Types& types);

class Space {
 public:
  Space(TypeId type, const Body& body, const ast::Program& program, Context& cx);

  /// The boxes whose union a pattern matches. A part that matches nothing is reported.
  std::vector<Box> boxes_of(ast::PatId pattern) { return boxes_of(pattern, kWhole); }
  /// The boxes of the variants that no value can have, such as the `Err` of an `Infallible`.
  std::vector<Box> impossible_boxes() const;
  /// A pattern for the values within these bounds, as the user would write it.
  std::string describe(std::span<const Coverage::Bound> bounds) const;

  const Store<ColumnId, uint64_t>& last_values() const { return last_values_; }
  size_t tests_made() const { return tests_made_; }
  bool has_error() const { return has_error_; }
  /// The alternatives inside a pattern had too many combinations, and some were dropped.
  bool is_too_large() const { return is_too_large_; }

 private:
  static constexpr ColumnId kWhole{0};
  /// The members of a slice's column are its length, and its elements from the start. Those that
  /// follow a `..` count down from the length's number.
  static constexpr uint32_t kLength = UINT32_MAX;
  using Bounds = std::map<ColumnId, Interval>;

  ColumnId add_column(TypeId type);
  /// A pattern knows its member's `type` even where the struct has only `T::Name` for it.
  ColumnId member_column(ColumnId parent, uint32_t index, TypeId type = {});
  uint64_t rank(ConstId value) const;
  std::vector<Box> boxes_of(ast::PatId id, ColumnId column);
  std::vector<Box> slice_boxes(const ast::ArrayPat& pattern, ColumnId column);
  uint64_t longest_list();
  std::vector<Box> alternatives(const ast::OrPat& pattern, ColumnId column);
  void intersect(std::vector<Box>& boxes, const std::vector<Box>& others);
  void test_constant(ConstId value, Span span, ColumnId column, Box& box);
  Box range_box(const ast::RangePat& range, Span span, ColumnId column);
  void report_empty(Span span, std::string message);

  bool is_bounded(ColumnId column, const Bounds& bounds) const;
  std::string describe(ColumnId column, const Bounds& bounds) const;
  std::string describe_slice(ColumnId column, const Bounds& bounds) const;
  std::string describe_scalar(TypeId type, Interval interval) const;

  const Body& body_;
  const ast::Program& program_;
  Context& cx_;
  /// Only the parts that some pattern names get a column. An aggregate has one too, with no test on
  /// it, as the parent of its members'. References are looked through.
  Store<ColumnId, TypeId> types_;
  Store<ColumnId, uint64_t> last_values_;
  Store<ColumnId, std::map<uint32_t, ColumnId>> members_;
  uint64_t longest_list_ = 0;
  size_t tests_made_ = 0;
  bool has_error_ = false;
  bool is_too_large_ = false;
};

}  // namespace gpuc
