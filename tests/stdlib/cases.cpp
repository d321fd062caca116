// The inputs of the tables, and the values that a table expects for them.
#include <algorithm>
#include <cmath>
#include <random>

#include "tests/stdlib/table.h"

namespace gpuc::test::library {
namespace {

constexpr size_t kRandomCases = 64;

std::vector<Number> float_edges(Type type) {
  const auto by_width = [&](Number half, Number single, Number twice) {
    return from_bits(type, to_bits(type, type.bits() == 16   ? half
                                         : type.bits() == 32 ? single
                                                             : twice));
  };
  const Number epsilon = type.epsilon();
  const Number tiny = by_width(1e-4L, 1e-30L, 1e-200L);
  const Number huge = by_width(4e4L, 1e30L, 1e200L);
  // Adding a half before rounding down goes wrong for the last two.
  return {0,
          -0.0L,
          1,
          -1,
          0.5,
          -0.5,
          2,
          -2.5,
          3,
          -3,
          tiny,
          huge,
          -huge,
          kInfinity,
          -kInfinity,
          kNan,
          0.5L - epsilon / 4,
          1 / epsilon + 1};
}

std::vector<Number> integer_edges(Type type) {
  const Number root = std::ldexp(Number(1), static_cast<int>(type.bits() / 2));
  const Number half = std::ceil(type.max() / 2);
  std::vector<Number> edges = {
      0,         1, 2, 3, type.bits() == 8 ? 100.0L : 1000, root - 1, root, half, type.max() - 1,
      type.max()};
  if (type.is_signed()) edges.insert(edges.end(), {-1, -2, -7, -root / 2, -type.max(), type.min()});
  return edges;
}

class Generator {
 public:
  explicit Generator(Type type)
      : type_(type),
        edges_(type.scalar == Scalar::Bool ? std::vector<Number>{0, 1}
               : type.is_float()           ? float_edges(type)
                                           : integer_edges(type)) {}

  size_t count() const { return pairs() + kRandomCases; }

  Inputs make(size_t index) {
    Inputs in{type_};
    in.a = in.b = in.c = in.d = in.x = in.y = in.z = filled(type_, 0);
    for (uint32_t i = 0; i < type_.size(); ++i) {
      // Each component goes through all pairs, from its own start.
      const size_t pair = (index + 37 * i) % pairs();
      const Number a = index < pairs() ? edges_[pair / edges_.size()] : any();
      const Number b = index < pairs() ? edges_[pair % edges_.size()] : any();
      in.a.numbers[i] = a;
      in.b.numbers[i] = b;
      in.c.numbers[i] = edges_[below(edges_.size())];
      in.d.numbers[i] = b == 0 || (b == -1 && a == type_.min()) ? 1 : b;
      in.x.numbers[i] = small();
      in.y.numbers[i] = small();
      in.z.numbers[i] = small();
    }
    if (index % 16 == 1) in.y = in.x;
    if (index % 16 == 2 && type_.is_signed()) in.y = in.x * -2;

    in.e = Value(in.b[0]).as(type_.scalar);
    in.s = Value(small()).as(type_.scalar);
    in.t = Value(small()).as(type_.scalar);
    constexpr uint32_t kCounts[] = {0, 1, 2, 3, 4, 5, 6, 13, 31, 32, 33, 63, 64, 65, UINT32_MAX};
    in.n = u32(kCounts[below(std::size(kCounts))]);
    in.word = u32(index < 3 ? std::array{0U, 0x80008080U, UINT32_MAX}[index] : random_() >> 32);
    in.k = Value(below(17) - 8.0L).as(Scalar::I32);
    in.i = Value(below(type_.rows)).as(Scalar::Usize);
    in.j = Value(below(type_.rows)).as(Scalar::Usize);
    return in;
  }

 private:
  size_t pairs() const { return edges_.size() * edges_.size(); }
  size_t below(size_t limit) { return random_() % limit; }

  /// Sums and products of these are exact.
  Number small() {
    if (type_.scalar == Scalar::Bool) return below(2);
    const size_t steps = type_.scalar == Scalar::F16 ? 4 : 16;
    const Number size = type_.is_float() ? Number(below(3 * steps) + 1) / steps : below(9) + 1;
    return type_.is_signed() && below(2) == 0 ? -size : size;
  }

  Number any() {
    if (type_.scalar == Scalar::Bool) return small();
    const uint64_t bits = random_();
    if (type_.is_float())
      return from_bits(type_, to_bits(type_, std::ldexp(Number(bits), -61) - 4));
    const uint64_t shortened = bits >> below(64);
    return from_bits(type_, below(2) == 0 ? shortened : ~shortened);
  }

  Type type_;
  std::vector<Number> edges_;
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): tests must repeat
};

Inputs component_of(Inputs in, uint32_t index) {
  in.type.rows = 1;
  for (Value* value : {&in.a, &in.b, &in.c, &in.d, &in.x, &in.y, &in.z}) *value = (*value)[index];
  return in;
}

void spell_precision(std::string& expression, bool is_double) {
  for (size_t at = 0; (at = expression.find('$', at)) != std::string::npos;) {
    expression.replace(at, 1, !is_double ? "" : expression[at + 1] >= 'a' ? "d" : "D");
  }
}

}  // namespace

std::vector<Suite> all_suites() {
  std::vector<Suite> all;
  for (const auto some :
       {integer_suites, float_suites, vector_suites, matrix_suites, quaternion_suites,
        affine_suites, libm_suites, trait_suites, operator_suites, fallible_suites, width_suites}) {
    std::ranges::copy(some(), std::back_inserter(all));
  }
  return all;
}

std::vector<Inputs> cases_for(Type type) {
  Generator generator(type);
  std::vector<Inputs> cases;
  cases.reserve(generator.count());
  for (size_t i = 0; i < generator.count(); ++i) cases.push_back(generator.make(i));
  return cases;
}

Rows rows_for(const Suite& suite, const Inputs& inputs) {
  Table table;
  suite.fill(suite.componentwise ? component_of(inputs, 0) : inputs, table);
  for (uint32_t i = 1; suite.componentwise && i < inputs.type.rows; ++i) {
    Table next;
    suite.fill(component_of(inputs, i), next);
    for (size_t row = 0; row < table.rows.size(); ++row) {
      std::vector<Value>& parts = table.rows[row].parts;
      for (size_t part = 0; part < parts.size(); ++part) {
        parts[part] = vec({parts[part], next.rows[row].parts[part]});
      }
    }
  }
  if (suite.keeps != nullptr) {
    std::erase_if(table.rows, [&](const Table::Row& row) { return !suite.keeps(row.expression); });
  }
  for (Table::Row& row : table.rows) {
    spell_precision(row.expression, inputs.type.scalar == Scalar::F64);
    for (Value& part : row.parts) {
      if (part.type.scalar == Scalar::Own) part.type.scalar = inputs.type.scalar;
      if (!part.type.is_padded) part.type.is_padded = inputs.type.is_padded;
    }
  }
  return std::move(table.rows);
}

}  // namespace gpuc::test::library
