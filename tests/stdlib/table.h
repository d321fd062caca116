// A table pairs shader expressions with their values on the CPU:
//
//     table.exact("a.floor()", std::floor(a));
//
// Its function is called once for each case of inputs, and lists the same expressions each time.
// In one, `$Mat3` and `$quat` are `DMat3` and `dquat` if the type under test is made of `f64`.
// They all go into one shader, which runs with an invocation for each case.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/stdlib/value.h"

namespace gpuc::test::library {

/// The variables that an expression may use. `T` names the type under test, and `S` its scalar.
struct Inputs {
  Type type;
  /// Of type `T`, and often edge values. Every pair of those occurs in `a` and `b`.
  Value a, b, c;
  /// `b`, unless dividing `a` by that would panic.
  Value d;
  /// Of type `T`, with small components that are not 0. Some `y` are along or against `x`.
  Value x, y, z;
  /// Of type `S`: an edge value, and two small ones.
  Value e, s, t;
  /// A `u32` that suits a shift or a power, and any `u32`.
  Value n, word;
  /// A small `i32`.
  Value k;
  /// Each a `usize` below the number of rows.
  Value i, j;
};

inline constexpr std::pair<std::string_view, Value Inputs::*> kVariables[] = {
    {"a", &Inputs::a}, {"b", &Inputs::b}, {"c", &Inputs::c},       {"d", &Inputs::d},
    {"x", &Inputs::x}, {"y", &Inputs::y}, {"z", &Inputs::z},       {"e", &Inputs::e},
    {"s", &Inputs::s}, {"t", &Inputs::t}, {"word", &Inputs::word}, {"n", &Inputs::n},
    {"k", &Inputs::k}, {"i", &Inputs::i}, {"j", &Inputs::j},
};

enum class Match : uint8_t {
  /// The same bits, except that any NaN will do for another.
  Exact,
  /// The same value: a zero may have either sign.
  Equal,
  /// Within the type's tolerance, which is relative for large values and absolute for small ones.
  Close,
  /// Within the tolerance relative to the value, however small.
  Precise,
};

class Table {
 public:
  /// One value, or the members of a tuple.
  using Parts = std::initializer_list<Value>;

  struct Row {
    std::string expression;
    Match match;
    std::vector<Value> parts;
  };

  void exact(std::string_view expression, const Value& value) { exact(expression, {value}); }
  void exact(std::string_view expression, Parts parts) { add(expression, Match::Exact, parts); }
  void equal(std::string_view expression, const Value& value) { equal(expression, {value}); }
  void equal(std::string_view expression, Parts parts) { add(expression, Match::Equal, parts); }
  void close(std::string_view expression, const Value& value) { close(expression, {value}); }
  void close(std::string_view expression, Parts parts) { add(expression, Match::Close, parts); }
  void precise(std::string_view expression, const Value& value) {
    add(expression, Match::Precise, {value});
  }

  std::vector<Row> rows;

 private:
  void add(std::string_view expression, Match match, Parts parts) {
    rows.push_back({std::string(expression), match, parts});
  }
};

using Rows = std::vector<Table::Row>;

struct Suite {
  std::string_view name;
  std::vector<Type> types;
  void (*fill)(const Inputs&, Table&);
  /// `fill` knows only scalars. For a vector it is called on each component.
  bool componentwise = false;
  /// If set, only the rows whose expressions it accepts remain.
  bool (*keeps)(std::string_view expression) = nullptr;
  bool runs_in_constant = true;
};

std::vector<Suite> integer_suites();
std::vector<Suite> float_suites();
std::vector<Suite> vector_suites();
std::vector<Suite> matrix_suites();
std::vector<Suite> quaternion_suites();
std::vector<Suite> affine_suites();
std::vector<Suite> libm_suites();
std::vector<Suite> trait_suites();
std::vector<Suite> operator_suites();
std::vector<Suite> fallible_suites();
std::vector<Suite> width_suites();
Suite primitive_cast_suite();
std::vector<Suite> all_suites();

/// Always the same for a type.
std::vector<Inputs> cases_for(Type type);
Rows rows_for(const Suite& suite, const Inputs& inputs);

}  // namespace gpuc::test::library
