// Time off the CPU, asleep or queued, by thread name and by the call chain with which the thread left.
#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "core/filter.h"
#include "core/sink.h"

namespace timehist {

class OffCpuStacks : public Sink {
 public:
  using Frames = std::vector<std::string_view>;
  // Equal chains must be one object, which outlasts this.
  using Resolve = std::function<const Frames&(StackId stack, Nanos time)>;

  OffCpuStacks(Filter& filter, Resolve resolve) : filter_(filter), resolve_(std::move(resolve)) {}

  Wanted wanted() const override { return {.waits = true}; }
  void consume(const RecordBatch& batch) override { batch.visit(*this); }
  void on(const Wait& wait) {
    if (!known(wait.left) || !filter_.shows(wait)) return;
    times_[{wait.task.name, &resolve_(wait.stack, wait.left)}] +=
        Interval{wait.left, wait.end}.clipped_to(filter_.window()).length();
  }

  const std::map<std::pair<NameId, const Frames*>, Nanos>& times() const { return times_; }

 private:
  Filter& filter_;
  Resolve resolve_;
  std::map<std::pair<NameId, const Frames*>, Nanos> times_;
};

}  // namespace timehist
