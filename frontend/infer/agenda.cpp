#include "frontend/infer/agenda.h"

#include <algorithm>

namespace gpuc::sema {

void Agenda::add(Task task) {
  entries_.push_back({std::move(task)});
  sleep(entries_.size() - 1);
}

void Agenda::sleep(uint32_t index) {
  Entry& entry = entries_[index];
  std::vector<TypeId> variables;
  for (const TypeId type : entry.task.watched) inference_.collect_variables(type, variables);
  ++entry.round;
  for (const TypeId variable : variables) inference_.wait(variable, {index, entry.round});
}

void Agenda::attempt(uint32_t index) {
  Entry& entry = entries_[index];
  // It counts as done meanwhile, as meeting it may wake others.
  if (std::exchange(entry.is_done, true) || entry.task.attempt()) return;
  entry.is_done = false;
  sleep(index);
}

void Agenda::run_woken() {
  if (std::exchange(is_running_, true)) return;
  // NOLINTNEXTLINE(modernize-loop-convert): an attempt may wake more
  for (size_t i = 0; i < inference_.woken.size(); ++i) {
    const Ticket ticket = inference_.woken[i];
    if (entries_[ticket.index].round == ticket.round) attempt(ticket.index);
  }
  inference_.woken.clear();
  is_running_ = false;
}

void Agenda::guess(uint32_t index) {
  Entry& entry = entries_[index];
  if (entry.is_done || !entry.task.guess) return;
  entry.is_done = true;
  entry.task.guess();
  entry.is_done = false;
  attempt(index);
  run();
}

void Agenda::fall_back_watched(uint32_t index) {
  std::vector<TypeId> variables;
  for (const TypeId type : entries_[index].task.watched)
    inference_.collect_variables(type, variables);
  for (const TypeId variable : variables) {
    if (!entries_[index].is_done && inference_.is_number(variable)) fall_back(variable);
  }
}

void Agenda::force(TypeId type) {
  constexpr uint32_t kDeepestForcing = 64;
  run();
  if (!inference_.is_unknown(type) || forcing_depth_ > kDeepestForcing) return;
  ++forcing_depth_;
  std::vector<Ticket> tickets = inference_.waiting_for(type);
  std::ranges::sort(tickets, {}, &Ticket::index);
  for (const Ticket ticket : tickets) {
    if (inference_.is_unknown(type)) guess(ticket.index);
  }
  for (const Ticket ticket : tickets) {
    if (inference_.is_unknown(type)) fall_back_watched(ticket.index);
  }
  --forcing_depth_;
}

void Agenda::fall_back(TypeId variable) {
  const std::span<const TypeId> choices = inference_.fallbacks(variable);
  if (choices.empty()) return;
  const std::vector<Ticket> tickets = inference_.waiting_for(variable);
  const auto is_possible = [&](Ticket ticket) {
    const Entry& entry = entries_[ticket.index];
    return entry.is_done || entry.round != ticket.round || !entry.task.is_possible ||
           entry.task.is_possible();
  };
  const auto chosen = std::ranges::find_if(choices, [&](TypeId choice) {
    return tickets.empty() || inference_.probe([&] {
      return inference_.unify(variable, choice) && std::ranges::all_of(tickets, is_possible);
    });
  });
  inference_.unify(variable, chosen == choices.end() ? choices.front() : *chosen);
  run();
}

void Agenda::settle() {
  run();
  for (uint32_t i = 0; i < entries_.size(); ++i) guess(i);
  for (uint32_t i = 0; i < inference_.variable_count(); ++i) fall_back(inference_.variable(i));
}

void Agenda::finish() {
  // NOLINTNEXTLINE(modernize-loop-convert): a report may add more
  for (uint32_t i = 0; i < entries_.size(); ++i) {
    attempt(i);
    run();
    if (!entries_[i].is_done && entries_[i].task.give_up) entries_[i].task.give_up();
  }
}

}  // namespace gpuc::sema
