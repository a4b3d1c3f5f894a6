// `why` for a stream of events that goes on: it keeps a History of the last seconds, and tells what stalled in it.
#pragma once

#include <optional>

#include "core/live/lookout.h"
#include "core/sched/scheduler.h"
#include "core/select/stream_filter.h"
#include "core/why/history/historian.h"

namespace timehist {

struct MonitorSettings {
  Criteria criteria;         // Those that choose tasks and CPUs. Pids may be added later.
  Nanos keep = 10 * second;  // How much History, as far as its memory allows.
  LookoutSettings lookout = {};
  std::function<bool(const TaskRef&, const NameTable&)> is_ignored = {};
};

class Monitor {
 public:
  // `settings` must outlast it.
  Monitor(const MonitorSettings& settings, const Coverage& coverage, Places& places, const NameTable& names,
          const StackTable& stacks);

  // The next events, from an EventMerger.
  void follow(EventBatch& ordered);
  Nanos start() const { return scheduler_.start(); }
  Nanos now() const { return scheduler_.now(); }

  // What was lost since the last look, or nothing during the warm-up. No more events will come before `time`.
  std::optional<IntervalLosses> look(Nanos time);
  // Calls `ask` with the History as it is now, in which only the threads that pass `is_wanted` too are selected.
  void inspect(const std::function<bool(const Identity&)>& is_wanted, const std::function<void(const History&)>& ask);

  // How many tasks, sites and facts it holds. It never forgets those.
  std::size_t size() const;
  // Goes on where `other` stopped, which has just looked. It must have followed the last of the same events.
  void take_over_from(Monitor& other);

 private:
  void at_present(const std::function<void()>& ask);
  void forget(Nanos judged);

  const MonitorSettings& settings_;
  StreamFilter selection_;
  Filter places_filter_;  // Which tasks are selected is known only later, so the Historian takes them all.
  History history_;
  Historian historian_{history_, places_filter_};
  Scheduler scheduler_;
  RecordBatch records_;
  Lookout lookout_{history_, settings_.lookout};
  Nanos looked_at_ = unknown;
  std::uint64_t gaps_told_ = 0;
};

}  // namespace timehist
