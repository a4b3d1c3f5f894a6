// Has a Monitor look at a steady pace, and gathers its looks into intervals.
#pragma once

#include <functional>

#include "core/live/monitor.h"

namespace timehist {

class Ticker {
 public:
  Ticker(Nanos interval, std::function<void(IntervalLosses)> take);

  // It is known once advance() has been called after the first event.
  Nanos next_look() const { return known(origin_) ? origin_ + (steps_ + 1) * step_ : end_of_time; }
  // The stream has come to `time`. Returns whether it looked.
  bool advance(Monitor& monitor, Nanos time);
  void finish(Monitor& monitor);

 private:
  void hand_over();

  std::int64_t looks_in_interval_;
  Nanos step_;
  std::function<void(IntervalLosses)> take_;
  Nanos origin_ = unknown;
  std::int64_t steps_ = 0;  // From the origin to the last look.
  std::optional<IntervalLosses> gathered_;
};

}  // namespace timehist
