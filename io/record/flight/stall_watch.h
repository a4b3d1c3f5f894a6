// Runs `why`'s Monitor on a live stream, and catches the first stall that it tells.
//
// The decoder and the Monitor remember every task, name and call chain that they have met. To stay in fixed memory,
// they are replaced when they have grown, by a fresh pair that reads the window.
#pragma once

#include <functional>
#include <memory>
#include <set>

#include "core/live/ticker.h"
#include "io/record/flight/trigger.h"
#include "io/record/kernel/perf_events.h"

namespace timehist {

struct StallPlan {
  MonitorSettings monitor;  // Its least stall is the threshold.
  Nanos interval = 100 * millisecond;
  // If there is one, it gets each interval, and nothing is caught.
  std::function<void(IntervalLosses)> take = {};
  std::size_t growth = 5'000;  // How many more tasks, names and the like call for a fresh start.
};

class StallWatch : public Trigger {
 public:
  StallWatch(const OpenedEvents& opened, StallPlan plan);
  ~StallWatch() override;

  void select_tree(Tid pid) override;
  void add(std::string_view records) override;
  void end_round() override;
  void finish() override;
  void offer(EventWindow& window) override;

  const std::optional<Caught>& caught() const override;
  Nanos judged() const override { return judged_; }
  Nanos threshold() const override { return plan_.monitor.lookout.least; }
  void arm_again() override;

  Monitor& monitor();

 private:
  struct Reader;

  bool has_grown();
  void judge(const IntervalLosses& tick);

  const OpenedEvents& opened_;
  StallPlan plan_;
  std::unique_ptr<Reader> reader_;
  std::unique_ptr<Reader> heir_;
  Ticker ticker_;
  bool has_just_looked_ = false;
  Nanos tidied_at_ = 0;
  Nanos judged_ = 0;
  std::optional<Caught> ended_;
  std::optional<Caught> open_;
  std::set<Tid> stalling_;
  std::set<Tid> saved_;  // Those whose present stall has been saved.
};

}  // namespace timehist
