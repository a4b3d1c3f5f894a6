// A timeline's first pass. It finds which CPUs and threads deserve a lane, and where in time the slices lie.
#pragma once

#include <vector>

#include "core/model/sink.h"
#include "core/select/filter.h"

namespace timehist {

struct SurveyedThread {
  Nanos run = 0;
  Nanos worst_delay = unknown;  // Of those that the filter shows, or would if it chose no tasks.
  Nanos worst_delay_end = unknown;
  std::uint32_t slices = 0;
  bool selected = false;
  bool has_shown_wait = false;
};

class Survey : public Sink {
 public:
  explicit Survey(Filter& filter)
      : filter_(filter), selects_(filter.criteria().by_task() || filter.criteria().by_length()) {}

  Wanted wanted() const override { return {.slices = true, .waits = true}; }
  void consume(const RecordBatch& batch) override;
  void finish(const Outcome& outcome) override;
  void on(const Slice& slice);
  void on(const Wait& wait);

  Interval window() const { return window_; }
  const std::vector<CpuId>& cpus() const { return cpus_; }  // Those recorded that the filter lets through.
  bool selects() const { return selects_; }                 // Whether the filter picks some threads out.
  const SurveyedThread& operator[](TaskId id) const {
    return threads_[index_of(id) < threads_.size() ? index_of(id) : 0];
  }

  // The selected threads, or if the filter picks none out the delayed ones: worst delay first, then most run time.
  const std::vector<TaskRef>& ranking() const { return ranking_; }
  // The `count` threads that ran longest, longest first.
  std::vector<TaskId> busiest(std::size_t count) const;

  std::uint64_t slices() const { return slices_; }  // That overlap the window.
  // The end of every `stride()`-th of those.
  const std::vector<Nanos>& milestones() const { return milestones_; }
  std::uint64_t stride() const { return stride_; }

 private:
  void add_milestone(Nanos time);

  Filter& filter_;
  bool selects_;
  Interval window_{0, 0};
  std::vector<std::uint8_t> recorded_ = std::vector<std::uint8_t>(max_cpus);
  std::vector<CpuId> cpus_;
  StableVector<SurveyedThread> threads_;
  std::vector<TaskRef> ranking_;
  std::uint64_t slices_ = 0;
  std::vector<Nanos> milestones_;
  std::uint64_t stride_ = 16;  // A power of two, which grows to keep the list short.
};

}  // namespace timehist
