#include "core/why/cycles/answers.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/why/terms/thresholds.h"

namespace timehist {
namespace {

// The tasks of other processes that have lately woken it.
std::set<TaskId> clients_of(const History& history, TaskId id, Interval interval) {
  std::set<TaskId> clients;
  std::size_t left = threshold::turns_never_forgotten;
  history.turns.visit_back(index_of(id), interval.end + 1, [&](const Turn& turn) {
    const TaskRef& waker = history.task(turn.waker()).ref;
    if (waker.exists() && waker.process() != history.task(id).ref.process()) clients.insert(waker.id);
    return turn.end > interval.begin || --left > 0;
  });
  return clients;
}

}  // namespace

Answers::Answers(const History& history, TaskId id, Interval interval) {
  for (const TaskId client : clients_of(history, id, interval)) {
    history.for_turns(client, interval, [&](const Turn& turn) {
      if (may_be_task(turn.ender) && turn.waker() == id && interval.contains(turn.ready)) times_.push_back(turn.ready);
    });
  }
  if (std::ssize(times_) < threshold::fewest_for_backlog) times_.clear();
  History::for_notes(history.thread_notes, index_of(id), FactKind::Sample, interval, [&](const Note& sample) {
    const bool on_socket = history.sites.place_of(sample.stack(), sample.end).on_socket;
    (on_socket ? times_ : other_samples_).push_back(sample.end);
    samples_on_sockets_ += on_socket ? 1 : 0;
  });
  if (times_.size() == 1) times_.clear();  // Any request has one answer.
  std::ranges::sort(times_);
}

bool Answers::was_silent(Interval between) const {
  const auto missed = static_cast<double>(std::ranges::upper_bound(other_samples_, between.end) -
                                          std::ranges::upper_bound(other_samples_, between.begin));
  const auto hits = static_cast<double>(samples_on_sockets_);
  const double misses_elsewhere = static_cast<double>(other_samples_.size()) - missed;
  const double chance_to_miss = (misses_elsewhere + 1) / (hits + misses_elsewhere + 2);  // By Laplace's rule.
  return hits * std::pow(chance_to_miss, missed) < threshold::chance_of_silence;
}

}  // namespace timehist
