// Follows a live stream, and says when the window is worth saving.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/ids.h"
#include "core/base/time.h"

namespace timehist {

class EventWindow;

struct Caught {
  std::string what;  // A noun, as "delay".
  Tid tid = no_tid;
  std::string label;  // Of the thread.
  Nanos begin = 0;
  Nanos end = 0;  // If it is open, as far as it has been followed.
  bool open = false;
  Nanos lost = unknown;  // Of a stall, which has time that is not lost too.

  Nanos length() const { return end - begin; }
};

class Trigger {
 public:
  virtual ~Trigger() = default;

  // If its criteria have `children`: that process and its descendants are selected too.
  virtual void select_tree(Tid pid) = 0;

  virtual void add(std::string_view records) = 0;  // Whole ones, after the start-up records.
  virtual void end_round() = 0;
  virtual void finish() = 0;
  // After each round. A trigger that has grown may start afresh from it.
  virtual void offer(EventWindow& /*window*/) {}

  // Of all that have passed the threshold, the one that began first. An open one may grow, or prove to be none.
  virtual const std::optional<Caught>& caught() const = 0;
  // The time up to which that is known. It lags the stream.
  virtual Nanos judged() const = 0;
  // What is caught later began no more than this before judged().
  virtual Nanos threshold() const = 0;
  // Forgets all that has passed the threshold so far, even what is still going on.
  virtual void arm_again() = 0;
};

}  // namespace timehist
