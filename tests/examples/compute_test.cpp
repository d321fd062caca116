// Each compute example and its GLSL twin, on lavapipe and in the simulator at every subgroup size,
// against the answer computed here. No length is a multiple of a workgroup.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <numeric>
#include <random>

#include "backend/spirv/tools/spirv_tools.h"
#include "frontend/values/half.h"
#include "tests/support/device/device.h"
#include "tests/support/workspace.h"

namespace gpuc::test {
namespace {

/// The contents of buffers in set 0, by binding.
using Answer = std::map<uint32_t, Words>;

void run_example(const std::string& name, run::Job job,
                 const std::function<void(const run::Outputs&)>& check_outputs) {
  for (const std::string& file : {name + ".gpu", name + ".comp"}) {
    CAPTURE(file);
    const Words module = compile_file(source_dir() / "examples" / file);
    job.subgroup_size = 0;
    unless_lacking(file, [&] { check_outputs(run_on_device(module, job)); });
    for (job.subgroup_size = 4; job.subgroup_size <= 128; job.subgroup_size *= 2) {
      CAPTURE(job.subgroup_size);
      check_outputs(run_in_simulator(module, job));
    }
  }
}

void check_example(const std::string& name, const run::Job& job, const Answer& answer) {
  run_example(name, job, [&](const run::Outputs& outputs) {
    for (const auto& [binding, words] : answer) CHECK(outputs.buffers.at({0, binding}) == words);
  });
}

Words random_words(size_t count, uint32_t limit = UINT32_MAX) {
  std::mt19937 random(static_cast<uint32_t>(count));
  Words words(count);
  for (uint32_t& word : words) word = static_cast<uint32_t>(random() % limit);
  return words;
}

run::Job job_of(const std::vector<Words>& buffers, run::Extent groups, Words push_constants = {}) {
  run::Job job = compute_job(buffers);
  job.groups = groups;
  job.push_constants = std::move(push_constants);
  return job;
}

/// The product of row-major matrices, where `a` has `inner` columns.
Words product(const Words& a, const Words& b, size_t inner) {
  const size_t columns = b.size() / inner;
  Words c(a.size() / inner * columns);
  for (size_t at = 0; at < c.size(); ++at) {
    for (size_t k = 0; k < inner; ++k)
      c[at] += a[at / columns * inner + k] * b[k * columns + at % columns];
  }
  return c;
}

Words floats(Words numbers) {
  for (uint32_t& word : numbers) word = bits(static_cast<float>(word));
  return numbers;
}

Words halves(const Words& numbers) {
  Words pairs(numbers.size() / 2);
  for (size_t i = 0; i < numbers.size(); ++i) {
    pairs[i / 2] |= uint32_t{half_bits(numbers[i])} << (i % 2 * 16);
  }
  return pairs;
}

}  // namespace

TEST_CASE("waterfall totals the amounts by key" * doctest::skip(!have_maximal_reconvergence())) {
  // Keys and amounts alternate, and some keys have no total.
  const Words entries = random_words(2 * 300, 12);
  Words totals(10);
  for (size_t i = 0; i < entries.size(); i += 2) {
    if (entries[i] < totals.size()) totals[entries[i]] += entries[i + 1];
  }
  check_example("waterfall", job_of({entries, Words(10)}, {5, 1, 1}), {{1, totals}});
}

TEST_CASE("reduction finds the sum, the least and the greatest") {
  for (const size_t count : {1, 1000}) {
    const Words values = random_words(count);
    const Words summary = {std::reduce(values.begin(), values.end()), std::ranges::min(values),
                           std::ranges::max(values)};
    check_example("reduction", job_of({values, {0, UINT32_MAX, 0}}, {3, 1, 1}), {{1, summary}});
  }
}

TEST_CASE("prefix_sum scans each block") {
  const Words values = random_words(300);
  Words sums;
  Words totals(3);
  for (size_t i = 0; i < values.size(); ++i) sums.push_back(totals[i / 128] += values[i]);
  check_example("prefix_sum", job_of({values, Words(3)}, {4, 1, 1}), {{0, sums}, {1, totals}});
}

TEST_CASE("generic_scan scans each block with three operators") {
  constexpr size_t kCount = 150, kBlock = 64;
  const Words values = random_words(kCount);
  // Each step is a factor and a term, and maps x to factor * x + term.
  const Words steps = random_words(2 * kCount);
  Words sums = values;
  Words maxima = values;
  Words composed = steps;
  for (size_t i = 0; i < kCount; ++i) {
    if (i % kBlock == 0) continue;
    sums[i] += sums[i - 1];
    maxima[i] = std::max(maxima[i], maxima[i - 1]);
    composed[2 * i] *= composed[2 * i - 2];
    composed[2 * i + 1] += steps[2 * i] * composed[2 * i - 1];
  }
  check_example("generic_scan", job_of({values, values, steps}, {3, 1, 1}),
                {{0, sums}, {1, maxima}, {2, composed}});
}

TEST_CASE("compaction keeps each batch's large values in order") {
  constexpr uint32_t kThreshold = 60;
  const Words values = random_words(1200, 100);
  Words kept(values.size());
  Words counts(3);
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] >= kThreshold) kept[i / 512 * 512 + counts[i / 512]++] = values[i];
  }
  check_example("compaction",
                job_of({values, Words(values.size()), Words(3)}, {4, 1, 1}, {kThreshold}),
                {{1, kept}, {2, counts}});
}

TEST_CASE("histogram counts pixels by brightness") {
  Words pixels = random_words(2000);
  pixels.insert(pixels.end(), {0, UINT32_MAX});
  Words histogram(128);
  for (const uint32_t pixel : pixels) {
    ++histogram[(54 * (pixel & 255) + 183 * (pixel >> 8 & 255) + 19 * (pixel >> 16 & 255)) / 512];
  }
  check_example("histogram", job_of({pixels, Words(128)}, {3, 1, 1}), {{1, histogram}});
}

TEST_CASE("matrix_product multiplies") {
  constexpr uint32_t kRows = 13, kInner = 19, kColumns = 21;
  // Small whole numbers, so that every sum is exact in any order.
  const Words a = random_words(kRows * kInner, 20);
  const Words b = random_words(kInner * kColumns, 20);
  const Words c = product(a, b, kInner);
  check_example("matrix_product",
                job_of({floats(a), floats(b), Words(c.size())}, {3, 2, 1}, {kInner}),
                {{2, floats(c)}});
}

TEST_CASE("cooperative_product multiplies" *
          doctest::skip(!spirv::tools_know_cooperative_matrices())) {
  constexpr uint32_t kRows = 40, kInner = 24, kColumns = 56;
  const Words a = random_words(kRows * kInner, 20);
  const Words b = random_words(kInner * kColumns, 20);
  const Words c = product(a, b, kInner);
  check_example(
      "cooperative_product",
      job_of({halves(a), halves(b), Words(c.size())}, {2, 1, 1}, {kRows, kInner, kColumns}),
      {{2, floats(c)}});
}

TEST_CASE("radix_sort sorts") {
  for (const size_t count : {1, 333}) {
    const Words keys = random_words(count);
    Words sorted = keys;
    std::ranges::sort(sorted);
    check_example("radix_sort", job_of({keys, Words(count)}, {1, 1, 1}), {{0, sorted}});
  }
}

TEST_CASE("softmax gives each row's shares, with a workgroup of any size") {
  constexpr uint32_t kRows = 3, kColumns = 70;
  // These are large enough that a power of the logit itself would overflow.
  Words logits = random_words(kRows * kColumns, 9);
  for (uint32_t& logit : logits) logit += 500;
  std::vector<double> totals(kRows);
  for (size_t i = 0; i < logits.size(); ++i) totals[i / kColumns] += std::exp(logits[i] - 500);
  run::Job job = job_of({halves(logits), Words(logits.size() / 2)}, {kRows, 1, 1}, {kColumns});
  for (const uint32_t threads : {1, 23, 128}) {
    CAPTURE(threads);
    job.spec_constants[0] = threads;
    run_example("softmax", job, [&](const run::Outputs& outputs) {
      size_t wrong = 0;
      for (size_t i = 0; i < logits.size(); ++i) {
        const double share = half_value(outputs.buffers.at({0, 1})[i / 2] >> (i % 2 * 16));
        const double exact = std::exp(logits[i] - 500) / totals[i / kColumns];
        // A half has 11 bits, and none below 2^-24.
        wrong += std::abs(share - exact) <= exact / 1024 + 0x1p-24 ? 0 : 1;
      }
      CHECK(wrong == 0);
    });
  }
}

TEST_CASE("quantised_product multiplies") {
  constexpr size_t kRows = 22, kBlocks = 5, kWeights = 32;
  struct Block {
    uint16_t scale;
    std::array<uint8_t, kWeights / 2> pairs;
  };
  // Small whole numbers and powers of two, so that every sum is exact in any order.
  const Words levels = random_words(kRows * kBlocks * kWeights, 16);
  const Words vector = random_words(kBlocks * kWeights, 10);
  std::vector<Block> matrix(kRows * kBlocks);
  std::vector<float> sums(kRows);
  for (size_t i = 0; i < levels.size(); ++i) {
    const float scale = std::ldexp(1.0F, static_cast<int>(i / kWeights % 4) - 2);
    Block& block = matrix[i / kWeights];
    block.scale = half_bits(scale);
    block.pairs[i % kWeights / 2] |= levels[i] << (i % 2 * 4);
    sums[i / vector.size()] += scale * (levels[i] - 8.0F) * vector[i % vector.size()];
  }
  Words packed(matrix.size() * sizeof(Block) / 4);
  std::memcpy(packed.data(), matrix.data(), 4 * packed.size());
  Words answer;
  for (const float sum : sums) answer.push_back(bits(sum));
  check_example("quantised_product", job_of({packed, floats(vector), Words(kRows)}, {2, 1, 1}),
                {{2, answer}});
}

TEST_CASE("the examples pass their own tests") {
  size_t tested = 0;
  for (const std::filesystem::path& path : files_under("examples", ".gpu")) {
    const std::string text = read_file(path);
    if (path.parent_path().filename() != "examples" || text.find("#[test]") == std::string::npos ||
        !can_build_matrices_in(text, path.filename().string())) {
      continue;
    }
    const run::ProcessResult result = Workspace().run_here({binary_dir() / "gpuc", "test", path});
    CHECK_MESSAGE(result.status == 0, result.errors, result.output);
    ++tested;
  }
  CHECK(tested >= 3);
}

}  // namespace gpuc::test
