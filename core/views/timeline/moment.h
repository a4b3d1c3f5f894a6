// How much time a picture takes in around what it is about.
#pragma once

#include <algorithm>

#include "core/base/time.h"

namespace timehist {

constexpr Interval with_margins(Interval subject) {
  const Nanos margin = subject.length() / 5 * 3;
  return {subject.begin - margin, subject.end + margin};
}

// `delay` is one that is going on at that moment, or is empty.
constexpr Interval window_around(Nanos moment, Interval delay) {
  constexpr Nanos least_margin = 10 * millisecond;
  const Interval whole = delay.length() > 0 ? with_margins(delay) : Interval{moment, moment};
  return {std::max<Nanos>(std::min(moment - least_margin, whole.begin), 0), std::max(moment + least_margin, whole.end)};
}

}  // namespace timehist
