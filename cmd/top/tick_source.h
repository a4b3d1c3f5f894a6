// Where `top`'s intervals come from: the running kernel, or a recording that is played back.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cmd/live/live_options.h"
#include "core/base/wall_clock.h"
#include "core/live/monitor.h"
#include "io/symbols/symbol_sources.h"

namespace timehist {

struct TopPlan {
  MonitorSettings monitor;
  Nanos interval = second;
  Nanos duration = unknown;
  std::function<void(IntervalLosses)> take = {};
};

class TickSource {
 public:
  virtual ~TickSource() = default;

  virtual bool is_live() const = 0;
  // Returns false once it has given its last interval. A live source waits a moment for events, or until `input` is
  // readable. A recording goes on by one interval.
  virtual bool step(int input) = 0;

  virtual Monitor& monitor() = 0;
  virtual std::optional<WallClock> wall_clock() const = 0;
  // Begins to save the window.
  virtual void save() = 0;
  // What it has had to say since the last call, such as where it saved.
  virtual std::vector<std::string> take_news() = 0;
  // After the last step, or instead of it. Throws Error if something went wrong on the way.
  virtual void close() = 0;
};

// These throw Error if they cannot start. `plan` must outlast the source.
std::unique_ptr<TickSource> watch_this_machine(TopPlan& plan, const LiveOptions& options);
std::unique_ptr<TickSource> play_back(TopPlan& plan, const std::string& path, const SymbolSources& symbols);

}  // namespace timehist
