// What inference has put off, such as `a * b` with `b` unknown, or `T: Shape` with `T` unknown. A
// task sleeps on its variables, so the work is linear however many are open at once.
#pragma once

#include <deque>
#include <functional>

#include "frontend/infer/inference.h"

namespace gpuc::sema {

class Agenda {
 public:
  struct Task {
    /// It is tried again when more is known of these.
    std::vector<TypeId> watched;
    /// Gives true when it is done with, for good or ill.
    std::function<bool()> attempt;
    /// Optional: whether it could still succeed. It is asked inside a probe.
    std::function<bool()> is_possible;
    /// Optional: settles something in the plainest way, when nothing else will.
    std::function<void()> guess;
    /// Optional: reports that it is still undecided at the end.
    std::function<void()> give_up;
  };

  explicit Agenda(Inference& inference) : inference_(inference) {}

  /// Adds a task whose first attempt has failed.
  void add(Task task);
  /// Tries again the tasks whose variables have been learnt.
  void run() {
    if (!inference_.woken.empty()) run_woken();
  }
  /// Guesses for the tasks that wait for the type, until it is no longer wholly unknown.
  void force(TypeId type);
  /// Gives a literal's variable its usual type, or the next if a task rules that one out.
  void fall_back(TypeId variable);
  /// Decides all that is still open.
  void settle();
  /// Reports what could not be decided.
  void finish();

 private:
  struct Entry {
    Task task;
    uint32_t round = 0;
    bool is_done = false;
  };

  void run_woken();
  void attempt(uint32_t index);
  void sleep(uint32_t index);
  void guess(uint32_t index);
  void fall_back_watched(uint32_t index);

  Inference& inference_;
  std::deque<Entry> entries_;
  bool is_running_ = false;
  uint32_t forcing_depth_ = 0;
};

}  // namespace gpuc::sema
