// Where a thread usually sleeps, who wakes it there, and for how long.
#pragma once

#include <array>

#include "core/why/history/history.h"
#include "core/why/terms/thresholds.h"

namespace timehist {

// These are never rests, however often they happen.
constexpr bool always_holds_up(WaitKind kind) {
  switch (kind) {
    case WaitKind::Unknown:
    case WaitKind::Poll:
    case WaitKind::Read:
    case WaitKind::Accept:
    case WaitKind::Timer:
    case WaitKind::Futex:
    case WaitKind::Child:
    case WaitKind::Yield: return false;
    default: return true;
  }
}
constexpr bool always_holds_up(TaskState state) { return state == TaskState::Blocked || is_stopped(state); }

// Who ends a sleep, as far as habits go. Kin are the thread's own process, its children and its namesakes.
enum class Party : std::uint8_t { Timer, Outsider, Kin };

Party party_of(const History& history, TaskId id, const Turn& turn, const Site& site);

class Habits {
 public:
  struct AtSite {
    std::uint32_t identity = 0;
    std::uint32_t code = 0;
    WaitKind kind = WaitKind::Unknown;
    std::string_view call;
    std::array<std::int64_t, 3> counts{};  // By Party.
    std::array<bool, 3> habitual{};        // Likewise.
    Nanos usual = unknown;                 // Few sleeps here are longer.
    Nanos timeout = unknown;               // The length of the last sleep here that a timer ended.

    bool is_habit(Party party) const { return habitual[index_of(party)]; }
    bool is_habit() const { return habitual[0] || habitual[1] || habitual[2]; }
  };

  Habits(const History& history, TaskId id);

  bool any() const { return !habits_.empty(); }
  // Null unless the thread sleeps there habitually.
  const AtSite* at(const Site& site) const {
    for (const AtSite& habit : habits_) {
      if (habit.identity == site.identity) return &habit;
    }
    return nullptr;
  }
  bool has_code_of(const Site& site) const;
  // Whether a timer habitually wakes it from the same call after as long, though by other callers.
  bool has_timeout(const Site& site, Nanos length) const;
  // Whether the other thread has ever been in the poll at which this one rests most.
  bool shares_poll_with(const Habits& other) const;
  // It spends nearly all its time in that futex, though perhaps in few sleeps, and has no other rest than short naps.
  bool lives_at(const Site& site) const { return home_ == site.code; }
  // Whether it has a habit other than a futex that tasks end, and of what kind the commonest is.
  bool rests_elsewhere() const { return main_rest_.has_value(); }
  WaitKind main_rest() const { return main_rest_ ? main_rest_->kind : WaitKind::Futex; }
  bool has_event_loop() const { return has_event_loop_; }
  // Its own timer habitually wakes it.
  bool paces_itself() const { return paces_itself_; }
  // And ends most of its rests.
  bool is_periodic() const { return is_periodic_; }

 private:
  std::vector<AtSite> habits_;  // The commonest first.
  std::optional<AtSite> main_rest_;
  std::vector<std::uint32_t> polls_;  // The identities of all that it has slept in.
  std::optional<std::uint32_t> home_;
  bool has_event_loop_ = false;
  bool paces_itself_ = false;
  bool is_periodic_ = false;
};

// Calls function(from, count) for a few stretches of a thread's turns that stand for all of them.
template <typename Function>
void for_samples_of_turns(const History& history, TaskId id, Function&& function) {
  constexpr std::size_t stretches = 4;
  if (history.turns.size(index_of(id)) <= threshold::runs_to_learn_from) return function(0, ~std::size_t{0});
  const Nanos first = history.turn_at(id, unknown)->end;
  Nanos last = first;
  history.turns.visit_back(index_of(id), end_of_time, [&last](const Turn& turn) { return (last = turn.end) < 0; });
  for (std::size_t i = 0; i < stretches; ++i)
    function(first + (last - first) / Nanos{stretches} * static_cast<Nanos>(i),
             threshold::runs_to_learn_from / stretches);
}

// The value with that many percent of the others below it. It reorders them.
Nanos percentile_of(std::vector<Nanos>& values, std::size_t percent);

}  // namespace timehist
