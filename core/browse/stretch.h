// What a cursor rests on: a stretch of one lane in which nothing changes. A lane's stretches cover the whole trace.
#pragma once

#include <optional>

#include "core/why/history/history.h"

namespace timehist {

// A CPU's lane if it has one, or else the thread's.
struct LaneId {
  CpuId cpu = no_cpu;
  TaskId thread = TaskId::None;
};

struct Stretch {
  enum class Kind {
    Running,
    Waiting,
    Asleep,
    Off,  // Asleep and then waiting, with no wake-up seen between them.
    Idle,
    Unseen,  // Before a thread was first seen, or after it was last.
    NoData,
  };

  Kind kind = Kind::NoData;
  Interval interval{0, 0};  // Without its end.
  TaskId task = TaskId::None;
  std::optional<Turn> turn = {};  // That it is a part of.
};

// From the start of the thread's first stretch to the end of its last.
Interval time_seen(const History& history, TaskId thread);

// `time` is in the trace, and before its end.
Stretch stretch_at(const History& history, LaneId lane, Nanos time);

// What stands out in `interval`: the longest delay if that is `notable` or more, and else what takes most of it.
// A task comes before idle time, as in a picture.
Stretch main_stretch_in(const History& history, LaneId lane, Interval interval, Nanos notable);

}  // namespace timehist
