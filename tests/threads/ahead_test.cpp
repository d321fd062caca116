#include "frontend/values/ahead.h"

#include <doctest/doctest.h>

#include <array>
#include <condition_variable>
#include <numeric>
#include <set>

namespace gpuc {
namespace {

struct SharedContext {
  SourceMap sources;
  Context cx{.sources = sources, .sharing = {.threads = 3, .least_wave = 1}};
};

uint32_t size_one(size_t /*piece*/) { return 1; }

TEST_CASE_FIXTURE(SharedContext, "changes and messages come in the order of the pieces") {
  constexpr size_t kPieces = 400;
  std::vector<size_t> changed;
  const auto work = [&](size_t piece) {
    in_turn([&changed, piece] { changed.push_back(piece); });
    if (piece % 7 == 0) cx.diagnostics.report(Code::type_mismatch, {}, std::to_string(piece));
    const TypeId type = cx.types.array(ty::kU32, 1 + piece % 50);
    return cx.constants.repeat(type, cx.constants.scalar(ty::kU32, piece % 100));
  };
  Ahead<ConstId> ahead(cx, kPieces, size_one, work);
  std::vector<ConstId> values;
  for (size_t piece = 0; piece < kPieces; ++piece) {
    const std::optional<ConstId> value = ahead.take(piece);
    // Piece 0 is in the first wave, which has no attempts.
    CHECK(value.has_value() == (piece % 7 != 0));
    values.push_back(value ? *value : work(piece));
  }

  std::vector<size_t> in_order(kPieces);
  std::iota(in_order.begin(), in_order.end(), 0);
  CHECK(changed == in_order);
  for (size_t piece = 0; const Diagnostic& diagnostic : cx.diagnostics.since(0)) {
    CHECK(diagnostic.message == std::to_string(std::exchange(piece, piece + 7)));
  }
  CHECK(cx.diagnostics.error_count() == 58);
  for (size_t piece = 0; piece < kPieces; ++piece) CHECK(values[piece] == work(piece % 100));
}

TEST_CASE_FIXTURE(SharedContext, "a wave is attempted on all its threads at once") {
  std::mutex mutex;
  std::condition_variable arrival;
  std::set<uint32_t> threads;
  // The waves are the pieces 0, 1, 2 to 3 and 4 to 7.
  Ahead<int> ahead(cx, 8, size_one, [&](size_t piece) {
    if (piece < 4) return 0;
    std::unique_lock lock(mutex);
    threads.insert(current_attempt->thread);
    arrival.notify_all();
    arrival.wait_for(lock, std::chrono::seconds(30), [&] { return threads.size() == 3; });
    return 0;
  });
  for (size_t piece = 0; piece < 8; ++piece) ahead.take(piece);
  CHECK(threads == std::set<uint32_t>{1, 2, 3});
}

TEST_CASE_FIXTURE(SharedContext, "an attempt that finds no room is left to its turn") {
  Ahead<ConstId> ahead(cx, 2, size_one, [&](size_t) {
    for (uint64_t bits = 0; bits < 100'000; ++bits) cx.constants.scalar(ty::kU32, bits);
    return Constants::kUnit;
  });
  ahead.take(0);
  CHECK(!ahead.take(1));
  const uint32_t made = cx.constants.size();
  CHECK(made < 1000);
  cx.constants.scalar(ty::kU32, 5);
  CHECK(cx.constants.size() == made);
}

TEST_CASE_FIXTURE(SharedContext, "a result that no longer holds changes nothing") {
  int changes = 0;
  Ahead<size_t> ahead(cx, 8, size_one, [&](size_t piece) {
    in_turn([&] { ++changes; });
    return piece;
  });
  for (size_t piece = 0; piece < 6; ++piece) {
    CHECK(ahead.take(piece, [](size_t result) { return result == 5; }).has_value() == (piece == 5));
  }
  cx.diagnostics.report(Code::limit_exceeded, {}, "too much");
  CHECK(!ahead.take(6));
  CHECK(changes == 1);
}

}  // namespace
}  // namespace gpuc
