#include "tests/stdlib/statements.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace gpuc::test::library {
namespace {

constexpr std::string_view kComponents = "xyzw";

/// An expression that builds a value from the next of `words`, which are expressions too.
std::string build(Type type, std::span<const std::string>& words) {
  if (type.size() > 1) {
    const bool is_matrix = type.columns > 1;
    std::string text = type.name() + " {";
    for (uint32_t i = 0; i < type.rows; ++i) {
      text +=
          fmt::format(" {}{}: {},", kComponents[i], is_matrix ? "_axis" : "",
                      build({type.scalar, is_matrix ? type.rows : 1, 1, type.is_padded}, words));
    }
    return text + " }";
  }
  const std::string bits = type.words() == 1
                               ? words[0]
                               : fmt::format("({} as u64 | ({} as u64) << 32)", words[0], words[1]);
  words = words.subspan(type.words());
  if (type.scalar == Scalar::Bool) return bits + " != 0";
  if (type.is_float())
    return fmt::format("{}::from_bits({} as {})", type.name(), bits, type.with_sign(false).name());
  return fmt::format("{} as {}", bits, type.name());
}

std::string declarations(const Inputs& inputs, std::span<const std::string> words) {
  std::string text;
  for (const auto& [name, member] : kVariables) {
    text += fmt::format("let {} = {};\n", name, build((inputs.*member).type, words));
  }
  return text;
}

/// Statements that put the words of `place` in `out`, from `next` on.
std::string store(Type type, const std::string& place, size_t& next) {
  std::string text;
  if (type.size() > 1) {
    const bool is_matrix = type.columns > 1;
    for (uint32_t i = 0; i < type.rows; ++i) {
      text += store({type.scalar, is_matrix ? type.rows : 1},
                    fmt::format("{}.{}{}", place, kComponents[i], is_matrix ? "_axis" : ""), next);
    }
    return text;
  }
  const std::string bits = type.is_float() ? place + ".to_bits()" : place;
  text = fmt::format(" out[{}] = {} as u32;", next++, bits);
  if (type.bits() == 64) text += fmt::format(" out[{}] = ({} >> 32) as u32;", next++, bits);
  return text;
}

/// A line for each row. The annotation checks the type of its result.
std::string evaluations(const Rows& rows, size_t& next) {
  std::string text;
  for (const Table::Row& row : rows) {
    std::vector<std::string> names;
    std::string stores;
    for (const Value& part : row.parts) {
      const std::string place = row.parts.size() == 1 ? "r" : fmt::format("r.{}", names.size());
      stores += store(part.type, place, next);
      names.push_back(part.type.name());
    }
    text += fmt::format("let r: ({}) = {};{}\n", fmt::join(names, ", "), row.expression, stores);
  }
  return text;
}

}  // namespace

std::vector<uint32_t> input_words(std::span<const Inputs> cases) {
  std::vector<uint32_t> words;
  for (const Inputs& inputs : cases) {
    for (const auto& [name, member] : kVariables) {
      const Value& value = inputs.*member;
      for (uint32_t i = 0; i < value.size(); ++i) {
        const uint64_t bits = to_bits(value.type, value[i]);
        words.push_back(static_cast<uint32_t>(bits));
        if (value.type.bits() == 64) words.push_back(static_cast<uint32_t>(bits >> 32));
      }
    }
  }
  return words;
}

Statements statements_reading_input(const Suite& suite, const Inputs& sample) {
  std::vector<std::string> loads(input_words({&sample, 1}).size());
  for (size_t i = 0; i < loads.size(); ++i) {
    loads[i] = fmt::format("input[case * {} + {}]", loads.size(), i);
  }
  Statements result{declarations(sample, loads)};
  result.text += evaluations(rows_for(suite, sample), result.words);
  return result;
}

Statements statements_with_constants(const Suite& suite, std::span<const Inputs> cases) {
  Statements result;
  for (const Inputs& inputs : cases) {
    std::vector<std::string> literals;
    for (const uint32_t word : input_words({&inputs, 1})) {
      literals.push_back(fmt::format("{}u32", word));
    }
    result.text += declarations(inputs, literals);
    result.text += evaluations(rows_for(suite, inputs), result.words);
  }
  return result;
}

}  // namespace gpuc::test::library
