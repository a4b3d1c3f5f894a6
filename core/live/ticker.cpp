#include "core/live/ticker.h"

#include <utility>

namespace timehist {
namespace {

// The History holds all that has not been looked at.
constexpr Nanos longest_step = second;

}  // namespace

Ticker::Ticker(Nanos interval, std::function<void(IntervalLosses)> take)
    : looks_in_interval_((interval + longest_step - 1) / longest_step),
      step_(interval / looks_in_interval_),
      take_(std::move(take)) {}

bool Ticker::advance(Monitor& monitor, Nanos time) {
  if (!known(origin_)) origin_ = monitor.start();
  if (time < next_look()) return false;
  const std::int64_t before = std::exchange(steps_, (time - origin_) / step_);
  std::optional<IntervalLosses> look = monitor.look(time);
  if (!look) return false;
  (gathered_ ? *gathered_ : gathered_.emplace()).extend_by(std::move(*look));
  if (steps_ / looks_in_interval_ > before / looks_in_interval_) hand_over();
  return true;
}

void Ticker::finish(Monitor& monitor) {
  if (std::optional<IntervalLosses> look = monitor.look(end_of_time))
    (gathered_ ? *gathered_ : gathered_.emplace()).extend_by(std::move(*look));
  hand_over();
}

void Ticker::hand_over() {
  if (gathered_) take_(*std::exchange(gathered_, std::nullopt));
}

}  // namespace timehist
