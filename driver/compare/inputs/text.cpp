// An input as text: for `--replay`, which must give the same run again, and for people.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "backend/spirv/interface/data.h"
#include "driver/compare/inputs/space.h"
#include "driver/compare/inputs/values.h"
#include "driver/run/literals.h"

namespace gpuc::compare {
namespace {

std::string phrase(const Gene& gene, uint64_t value) {
  if (gene.kind == Gene::Kind::Style)
    return fmt::format("{} holds {}", gene.name, gene.labels[value]);
  if (gene.kind == Gene::Kind::Length) return fmt::format("{} has {} elements", gene.name, value);
  if (gene.kind != Gene::Kind::Choice)
    return fmt::format("{} is {}", gene.name, run::value_text(gene.type(), value));
  return fmt::format("{} {} {}", gene.name, gene.key.ends_with(".mips") ? "has" : "is",
                     gene.labels[value]);
}

}  // namespace

std::string Space::text_of(const Input& input) const {
  std::vector<std::string> parts;
  for (const GeneId id : genes.ids()) {
    if (input[id] == genes[id].plain && id != seed) continue;
    // A NaN has bits that no decimal text keeps.
    const std::string text = run::value_text(genes[id].type(), input[id]);
    const bool is_number = text != "nan" && !text.ends_with("inf");
    parts.push_back(is_number ? fmt::format("{}={}", genes[id].key, text)
                              : fmt::format("{}={:#x}", genes[id].key, input[id]));
  }
  return fmt::to_string(fmt::join(parts, ","));
}

Input Space::parse(std::string_view text) const {
  Input input = plain();
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find(','));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    const size_t equals = part.find('=');
    const auto gene = std::ranges::find(genes, part.substr(0, equals), &Gene::key);
    if (equals == part.npos || gene == genes.end())
      throw cli::UsageError(
          fmt::format("--replay: `{}` sets no input that is made up for these shaders", part));
    const std::string_view number = part.substr(equals + 1);
    const uint64_t value =
        run::parse_constant(number.starts_with("0x") ? run::Scalar{.bytes = 8} : gene->type(),
                            number) &
        mask_of(gene->type());
    if (gene->most != 0 && (value < gene->least || value > gene->most))
      throw cli::UsageError(
          fmt::format("--replay: `{}` is not from {} to {}", part, gene->least, gene->most));
    input[GeneId(gene - genes.begin())] = value;
  }
  return input;
}

std::vector<std::string> Space::describe(const Input& input) const {
  std::vector<std::string> lines;
  std::vector<std::string> ones;
  for (const GeneId id : genes.ids()) {
    const Gene& gene = genes[id];
    if (input[id] == gene.plain) {
      if (gene.is_integer_parameter()) ones.push_back(gene.name);
    } else if (id != seed && id != subgroup_size && gene.kind != Gene::Kind::Spike &&
               gene.kind != Gene::Kind::Share) {
      lines.push_back(phrase(gene, input[id]));
    }
  }
  for (const Fill& fill : fills) {
    const uint64_t one_in = kSpikeOneIn[input[fill.share]];
    if (one_in == 0) continue;
    lines.push_back(fmt::format(
        "{} of {} is {}", one_in == 1 ? "each number" : fmt::format("one number in {}", one_in),
        genes[fill.spike].name, run::value_text(fill.scalar, input[fill.spike])));
  }
  constexpr size_t kMostNamed = 4;
  if (ones.size() > kMostNamed) ones = {"every other integer parameter"};
  if (!ones.empty())
    lines.push_back(fmt::format("{} {} 1", fmt::join(ones, ", "), ones.size() == 1 ? "is" : "are"));
  return lines;
}

}  // namespace gpuc::compare
