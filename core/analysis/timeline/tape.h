// Keeps what a Strip reads of a short trace, which spares the second pass. On a long one it gives up.
#pragma once

#include <vector>

#include "core/analysis/timeline/strip.h"
#include "core/filter.h"

namespace timehist {

class Tape : public Sink {
 public:
  explicit Tape(const Filter& filter, std::size_t capacity = 1 << 19) : filter_(filter), capacity_(capacity) {
    entries_.reserve(capacity);
  }

  Wanted wanted() const override { return {.slices = true, .waits = true, .interrupts = true}; }
  void consume(const RecordBatch& batch) override;
  void on(const Slice& slice);
  void on(const Wait& wait);
  void on(const Gap& gap);
  void on(const Interrupt& interrupt);

  // Returns false, having done nothing, if the trace did not fit.
  bool play(const TaskTable& tasks, Strip& strip) const;

 private:
  enum class Kind : std::uint8_t { Slice, UnknownSlice, Wait, OpenWait, Gap, Interrupt };
  struct Entry {
    Nanos begin;
    Nanos end;
    std::int64_t detail;  // A slice's name, or when a wait's thread was ready.
    TaskId task;
    CpuId cpu;
    Kind kind;
    TaskState state;
  };

  const Filter& filter_;
  std::size_t capacity_;
  std::vector<Entry> entries_;
  bool overflowed_ = false;
};

}  // namespace timehist
