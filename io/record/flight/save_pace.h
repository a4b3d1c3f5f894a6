// The rest between saves. What is caught in a rest waits for its end, so a burst of stalls shares a file.
#pragma once

#include <algorithm>

#include "core/base/time.h"

namespace timehist {

class SavePace {
 public:
  bool rests(Nanos now) const { return now < rest_ends_; }

  // The rest grows for as long as each one has a stall in it.
  void note_save(Nanos stall_began, Nanos now) {
    rest_ = rests(stall_began) ? std::min(2 * rest_, longest_rest) : shortest_rest;
    rest_ends_ = now + rest_;
  }

 private:
  static constexpr Nanos shortest_rest = second;
  static constexpr Nanos longest_rest = 60 * second;

  Nanos rest_ = shortest_rest;
  Nanos rest_ends_ = 0;
};

}  // namespace timehist
