#include "tests/random/generics.h"

#include <fmt/format.h>

#include <cctype>
#include <random>
#include <vector>

namespace gpuc::random {
namespace {

constexpr uint32_t kTraits = 3;
constexpr uint32_t kLeaves = 3;
constexpr uint32_t kFunctions = 4;

/// All that a generic function may do with its parameter.
constexpr std::string_view kValueBounds =
    "Copy + Add<Output = A> + Mul<u32, Output = A> + AddAssign";

/// Trait `Tn` has `T(n-1)` as its supertrait. No function calls itself: a method calls only those
/// of earlier traits, or its own trait's on a smaller type, and a provided one calls the required
/// one.
class GenericProgram {
 public:
  explicit GenericProgram(uint64_t seed) : random_(seed) {}

  std::string write();

 private:
  /// A value in scope, whose type has the traits before `traits`.
  struct Subject {
    std::string value;
    std::string type;
    uint32_t traits;
  };
  struct Typed {
    std::string type;
    std::string value;
  };

  uint32_t below(size_t limit) { return random_() % limit; }
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += fmt::format(format, std::forward<Arguments>(arguments)...) + "\n";
  }

  std::string number(uint32_t depth);
  std::string use_of(const Subject& subject, uint32_t depth);
  /// A value whose type has every trait and operator. `inner` is optional, and may be its core.
  Typed value(uint32_t depth, const Typed* inner);

  void write_trait(uint32_t n);
  void write_impl(uint32_t n, std::string_view generics, const std::string& type,
                  std::vector<Subject> parts, std::vector<std::string> numbers);
  void write_leaf(uint32_t n);
  void write_wrappers();
  void write_function(uint32_t n);
  std::string call(uint32_t function, const Typed* inner);

  std::mt19937_64 random_;
  std::string text_;
  std::vector<Subject> subjects_;
  std::vector<std::string> numbers_;
};

std::string GenericProgram::number(uint32_t depth) {
  const uint32_t choice = below(depth == 0 ? 3 : 9);
  if (choice == 0) return fmt::format("{}u32", below(1000));
  if (choice <= 2) return numbers_[below(numbers_.size())];
  if (choice <= 5 && !subjects_.empty()) return use_of(subjects_[below(subjects_.size())], depth);
  const std::string left = number(depth - 1);
  const std::string right = number(depth - 1);
  if (choice == 6) return fmt::format("({} ^ {})", left, right);
  return fmt::format("{}.wrapping_{}({})", left, choice == 7 ? "mul" : "add", right);
}

std::string GenericProgram::use_of(const Subject& subject, uint32_t depth) {
  const uint32_t n = below(subject.traits);
  const std::string method = fmt::format("{}{}", below(2) == 0 ? "need" : "have", n);
  const uint32_t form = below(7);
  if (form == 0) return fmt::format("<{} as T{}>::K{}", subject.type, n, n);
  if (form == 1) return fmt::format("<{}>::K{}", subject.type, n);
  if (form == 2) return fmt::format("word({}.part{}())", subject.value, n);
  const std::string argument = number(depth - 1);
  if (form == 3) return fmt::format("T{}::{}(&{}, {})", n, method, subject.value, argument);
  return fmt::format("{}.{}({})", subject.value, method, argument);
}

GenericProgram::Typed GenericProgram::value(uint32_t depth, const Typed* inner) {
  const uint32_t choice = below(depth == 0 ? 1 : 3);
  if (choice == 0 && inner != nullptr && below(3) != 0) return *inner;
  if (choice == 0) {
    const uint32_t leaf = below(kLeaves);
    return {fmt::format("S{}", leaf), fmt::format("S{}({})", leaf, number(0))};
  }
  const Typed first = value(depth - 1, inner);
  if (choice == 1) {
    const Typed second = value(depth - 1, inner);
    return {fmt::format("Pair<{}, {}>", first.type, second.type),
            fmt::format("Pair({}, {})", first.value, second.value)};
  }
  const uint32_t length = 1 + below(3);
  return {fmt::format("Row<{}, {}>", first.type, length),
          fmt::format("Row {{ items: [{}; {}] }}", first.value, length)};
}

void GenericProgram::write_trait(uint32_t n) {
  line("trait T{}{} {{", n, n == 0 ? ": Sized" : fmt::format(": T{}", n - 1));
  line("    const K{}: u32 = {};", n,
       n == 0 ? "7" : fmt::format("Self::K{} ^ {}", n - 1, below(99)));
  line("    type Part{}: Into<u32>;", n);
  line("    fn part{0}(&self) -> Self::Part{0};", n);
  line("    fn need{}(&self, x: u32) -> u32;", n);
  subjects_.clear();
  if (n != 0) subjects_.push_back({"(*self)", "Self", n});
  numbers_ = {"x", fmt::format("Self::K{}", n)};
  line("    fn have{0}(&self, x: u32) -> u32 {{ self.need{0}({1}) }}", n, number(2));
  line("}}");
}

void GenericProgram::write_impl(uint32_t n, std::string_view generics, const std::string& type,
                                std::vector<Subject> parts, std::vector<std::string> numbers) {
  subjects_ = std::move(parts);
  if (n != 0) subjects_.push_back({"(*self)", "Self", n});
  numbers_ = std::move(numbers);
  line("impl{} T{} for {} {{", generics, n, type);
  if (below(2) == 0) line("    const K{}: u32 = {};", n, below(1000));
  const bool is_flag = below(2) == 0;
  line("    type Part{} = {};", n, is_flag ? "bool" : "u32");
  line("    fn part{0}(&self) -> Self::Part{0} {{ {1}{2} }}", n, number(1),
       is_flag ? " & 4 == 0" : "");
  numbers_.emplace_back("x");
  line("    fn need{}(&self, x: u32) -> u32 {{ {} }}", n, number(2));
  if (below(2) == 0) line("    fn have{}(&self, x: u32) -> u32 {{ {} }}", n, number(2));
  line("}}");
}

void GenericProgram::write_leaf(uint32_t n) {
  const std::string type = fmt::format("S{}", n);
  line("#[derive(Clone, Copy, PartialEq)]\nstruct {}(u32);", type);
  for (uint32_t i = 0; i < kTraits; ++i) write_impl(i, "", type, {}, {"self.0"});
  subjects_.clear();
  numbers_ = {"self.0", "x"};
  // An inherent method hides the trait's, but not from generic code.
  line("impl {} {{ fn have{}(&self, x: u32) -> u32 {{ {} }} }}", type, below(kTraits), number(1));
  line(
      "impl Mul<u32> for {0} {{ type Output = Self; fn mul(self, x: u32) -> Self {{ {0}({1}) }} }}",
      type, number(2));
  numbers_ = {"self.0", "other.0"};
  line("impl Add for {0} {{ type Output = {0}; fn add(self, other: Self) -> {0} {{ Self({1}) }} }}",
       type, number(2));
  line("impl AddAssign for {} {{ fn add_assign(&mut self, other: Self) {{ self.0 = {}; }} }}", type,
       number(2));
}

void GenericProgram::write_wrappers() {
  text_ += R"(#[derive(Clone, Copy, PartialEq)]
struct Pair<A, B = A>(A, B);
#[derive(Clone, Copy, PartialEq)]
struct Row<A, const N: usize> { items: [A; N] }
impl<A: Add, B: Add> Add for Pair<A, B> {
    type Output = Pair<A::Output, B::Output>;
    fn add(self, other: Self) -> Self::Output { Pair(self.0 + other.0, other.1 + self.1) }
}
impl<A, B> Mul<u32> for Pair<A, B> where A: Mul<u32, Output = A> {
    type Output = Self;
    fn mul(self, x: u32) -> Self { Pair(self.0 * x, self.1) }
}
impl<A, B: AddAssign> AddAssign for Pair<A, B> {
    fn add_assign(&mut self, other: Self) { self.1 += other.1; }
}
impl<A: Copy + Add<Output = A>, const N: usize> Add for Row<A, N> {
    type Output = Self;
    fn add(mut self, other: Self) -> Self {
        for i in 0..N { self.items[i] = self.items[i] + other.items[N - 1 - i]; }
        self
    }
}
impl<A: Copy + Mul<u32>, const N: usize> Mul<u32> for Row<A, N> where A::Output: Copy {
    type Output = Row<<A as Mul<u32>>::Output, N>;
    fn mul(self, x: u32) -> Self::Output { Row { items: [self.items[N / 2] * x; N] } }
}
impl<A: Copy + AddAssign, const N: usize> AddAssign for Row<A, N> {
    fn add_assign(&mut self, other: Self) { self.items[0] += other.items[N - 1]; }
}
trait Twice { fn twice(&self, x: u32) -> u32; }
impl<A: T0> Twice for A { fn twice(&self, x: u32) -> u32 { self.have0(self.need0(x)) } }
fn word(part: impl Into<u32>) -> u32 { part.into() }
fn hide<A: T1>(a: A) -> impl T0 { Pair(a, S0(1)) }
)";
  for (uint32_t n = 0; n < kTraits; ++n) {
    write_impl(n, fmt::format("<A: T{0}, B: T{0}>", n), "Pair<A, B>",
               {{"self.0", "A", n + 1}, {"self.1", "B", n + 1}}, {"3u32"});
    write_impl(n, fmt::format("<A: T{}, const N: usize>", n), "Row<A, N>",
               {{"self.items[N - 1]", "A", n + 1}}, {"(N as u32)"});
  }
}

std::string GenericProgram::call(uint32_t function, const Typed* inner) {
  const Typed argument = value(2, inner);
  const uint32_t length = 1 + below(4);
  const std::string explicit_arguments =
      below(2) == 0 ? "" : fmt::format("::<{}, {}>", below(2) == 0 ? "_" : argument.type, length);
  const std::string element = number(1);
  return fmt::format("f{}{}({}, [{}; {}])", function, explicit_arguments, argument.value, element,
                     length);
}

void GenericProgram::write_function(uint32_t n) {
  const std::string bounds = fmt::format("T{} + PartialEq + {}", kTraits - 1, kValueBounds);
  const bool has_where = below(2) == 0;
  line("fn f{}<A{}, const M: usize>(mut a: A, words: [u32; M]) -> u32{} {{", n,
       has_where ? "" : ": " + bounds, has_where ? " where A: " + bounds : "");
  subjects_ = {{"a", "A", kTraits}};
  numbers_ = {"words[M - 1]", "(M as u32)"};
  line("    let mut x = {};", number(2));
  numbers_.emplace_back("x");
  line("    let b = a * {} + a;", number(1));
  subjects_.push_back({"b", "A", kTraits});
  line("    for w in words {{ if w & 1 == 0 || a == b {{ a += b; }} x ^= {}; }}", number(2));
  const Typed own{"A", "b"};
  if (n != 0) line("    x ^= {};", call(below(n), &own));
  line("    hide(b).have0(x) ^ a.twice({})", number(2));
  line("}}");
}

std::string GenericProgram::write() {
  line("use core::ops::{{Add, AddAssign, Mul}};");
  for (uint32_t n = 0; n < kTraits; ++n) write_trait(n);
  for (uint32_t n = 0; n < kLeaves; ++n) write_leaf(n);
  write_wrappers();
  for (uint32_t n = 0; n < kFunctions; ++n) write_function(n);
  subjects_.clear();
  numbers_ = {"x"};
  const Typed local = value(2, nullptr);
  line("pub fn run(x: u32) -> u32 {{\n    let v: {} = {};", local.type, local.value);
  subjects_ = {{"v", local.type, kTraits}};
  const std::string first = call(kFunctions - 1, nullptr);
  const std::string second = call(below(kFunctions), nullptr);
  line("    {}.rotate_left(3) ^ {} ^ {}\n}}", first, second, number(3));
  return std::move(text_);
}

/// Words, and single characters of punctuation, each with the space after it.
std::vector<std::string> pieces_of(const std::string& text) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::vector<std::string> pieces;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool goes_on = i != 0 && (std::isspace(static_cast<unsigned char>(text[i])) != 0 ||
                                    (is_word(text[i]) && is_word(text[i - 1])));
    if (!goes_on) pieces.emplace_back();
    pieces.back() += text[i];
  }
  return pieces;
}

}  // namespace

std::string generic_program(uint64_t seed) { return GenericProgram(seed).write(); }

std::string mutated(const std::string& program, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<std::string> pieces = pieces_of(program);
  const auto find = [&](auto is_wanted) {
    size_t at = 0;
    do {
      at = random() % (pieces.size() - 1);
    } while (!is_wanted(pieces[at][0]));
    return at;
  };
  const auto is_name = [](char c) { return std::isupper(static_cast<unsigned char>(c)) != 0; };
  const auto is_word = [](char c) { return std::islower(static_cast<unsigned char>(c)) != 0; };
  switch (random() % 6) {
    case 0: pieces[find([](char c) { return c == '&' || c == '*'; })] = ""; break;
    case 1: pieces[find([](char c) { return c == '('; })] += random() % 2 == 0 ? "&" : "*&"; break;
    case 2: {
      const size_t plus = find([](char c) { return c == '+'; });
      pieces[plus] = pieces[plus + 1] = "";
      break;
    }
    case 3: {
      const size_t target = find(is_word);
      const char first = pieces[target][0];
      pieces[target] = pieces[find([&](char c) { return c == first; })] + " ";
      break;
    }
    case 4: pieces[find(is_name)] = random() % 2 == 0 ? "_ " : "Self "; break;
    default: {
      const size_t target = find(is_name);
      pieces[target] = pieces[find(is_name)] + " ";
    }
  }
  std::string text;
  for (const std::string& piece : pieces) text += piece;
  return text;
}

}  // namespace gpuc::random
