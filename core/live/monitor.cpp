#include "core/live/monitor.h"

#include <utility>

namespace timehist {
namespace {

constexpr std::size_t history_budget = 24 << 20;

}  // namespace

Monitor::Monitor(const MonitorSettings& settings, const Coverage& coverage, Places& places, const NameTable& names,
                 const StackTable& stacks)
    : settings_(settings),
      selection_(settings.criteria, names),
      places_filter_({.cpus = settings.criteria.cpus}, names),
      history_(places, names, stacks),
      scheduler_(coverage, historian_.wanted() |= selection_.wanted()) {}

void Monitor::follow(EventBatch& ordered) {
  const bool had_started = known(start());
  scheduler_.follow(ordered, records_);
  if (!had_started && known(start())) places_filter_.start(start());
  selection_.consume(records_);
  historian_.consume(records_);
}

void Monitor::at_present(const std::function<void()>& ask) {
  scheduler_.peek([&](const RecordBatch& open, const Outcome& outcome) {
    historian_.finish_for_now(open, outcome, [&] {
      Filter& filter = selection_.as_of(outcome.tasks);
      outcome.tasks.for_each([&](const Task& task) {
        history_.selected[index_of(task.ref.id)] =
            !task.ref.is_idle() &&
            filter.selects(task.ref, task.prio, known(task.died) ? task.died : outcome.span.end) &&
            !(settings_.is_ignored && settings_.is_ignored(task.ref, history_.names));
      });
      ask();
    });
  });
}

std::optional<IntervalLosses> Monitor::look(Nanos time) {
  const bool has_ended = time == end_of_time;
  if (!known(start()) || (!known(looked_at_) && time - start() < threshold::warm_up)) return {};
  const std::uint64_t gaps = scheduler_.health().total(&CpuHealth::gaps);
  IntervalLosses tick{
      {std::max(std::exchange(looked_at_, now()), start()), now()}, gaps - std::exchange(gaps_told_, gaps), {}};
  const Nanos until = has_ended ? now() + 1 : now() - threshold::hindsight;
  at_present([&] { tick.threads = lookout_.look(until); });
  forget(until);
  return tick;
}

void Monitor::forget(Nanos judged) {
  Nanos time = std::min(now() - settings_.keep, judged);
  while (history_.forget_before(time > start() ? time : 0, scheduler_.tasks()) > history_budget &&
         judged - time > threshold::warm_up) {
    time = std::max({time, start(), history_.remembered_from});
    time += (judged - time) / 4;
  }
}

void Monitor::inspect(const std::function<bool(const Identity&)>& is_wanted,
                      const std::function<void(const History&)>& ask) {
  at_present([&] {
    for (std::size_t index = 0; index < history_.selected.size(); ++index) {
      if (history_.selected[index])
        history_.selected[index] = is_wanted(identity_of(history_, static_cast<TaskId>(index)));
    }
    ask(history_);
  });
}

std::size_t Monitor::size() const { return scheduler_.tasks().size() + history_.sites.size() + history_.traits.size(); }

void Monitor::take_over_from(Monitor& other) {
  selection_.inherit(scheduler_.tasks(), other.selection_, other.scheduler_.tasks());
  looked_at_ = start();
  look(now());
  lookout_.inherit(scheduler_.tasks(), other.lookout_, other.scheduler_.tasks());
}

}  // namespace timehist
