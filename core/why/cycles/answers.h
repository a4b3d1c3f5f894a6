// The moments at which a server is seen to serve its clients, in a stretch in which it does not rest.
#pragma once

#include <vector>

#include "core/why/history/history.h"

namespace timehist {

class Answers {
 public:
  Answers(const History& history, TaskId id, Interval interval);

  // In order. It woke a client then, or a sample found it sending or receiving, which also shows a client that is busy
  // or on another machine.
  const std::vector<Nanos>& times() const { return times_; }
  // For the time between two of those. False if the samples may well have missed its answers there.
  bool was_silent(Interval between) const;

 private:
  std::vector<Nanos> times_;
  std::vector<Nanos> other_samples_;
  std::size_t samples_on_sockets_ = 0;
};

}  // namespace timehist
