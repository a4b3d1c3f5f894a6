#include "core/analysis/timeline/tape.h"

namespace timehist {

[[gnu::flatten]] void Tape::consume(const RecordBatch& batch) {
  if (overflowed_) return;
  overflowed_ = entries_.size() + batch.records.size() > capacity_;
  if (overflowed_) {
    entries_ = std::vector<Entry>();
  } else if (!ends_before(batch, filter_.window().begin)) {
    batch.visit(*this);
  }
}

void Tape::on(const Slice& slice) {
  const Kind kind = slice.start == Start::Unknown ? Kind::UnknownSlice : Kind::Slice;
  entries_.push_back(
      {slice.begin, slice.end, static_cast<std::int64_t>(slice.task.name), slice.task.id, slice.cpu, kind});
}

void Tape::on(const Wait& wait) {
  entries_.push_back(
      {wait.left, wait.end, wait.ready, wait.task.id, wait.cpu, wait.open ? Kind::OpenWait : Kind::Wait, wait.state});
}

void Tape::on(const Gap& gap) { entries_.push_back({gap.begin, gap.end, 0, TaskId::None, gap.cpu, Kind::Gap}); }

void Tape::on(const Interrupt& interrupt) {
  entries_.push_back({interrupt.begin, interrupt.end, 0, TaskId::None, interrupt.cpu, Kind::Interrupt});
}

bool Tape::play(const TaskTable& tasks, Strip& strip) const {
  if (overflowed_) return false;
  Slice slice;
  Wait wait;
  for (const Entry& entry : entries_) {
    if (entry.kind <= Kind::UnknownSlice) {
      slice.begin = entry.begin;
      slice.end = entry.end;
      slice.task = {entry.task, tasks[entry.task].ref.tid, no_tid, static_cast<NameId>(entry.detail)};
      slice.cpu = entry.cpu;
      slice.start = entry.kind == Kind::Slice ? Start::Seen : Start::Unknown;
      strip.on(slice);
    } else if (entry.kind <= Kind::OpenWait) {
      wait.left = entry.begin;
      wait.ready = entry.detail;
      wait.end = entry.end;
      wait.task.id = entry.task;
      wait.state = entry.state;
      wait.open = entry.kind == Kind::OpenWait;
      strip.on(wait);
    } else if (entry.kind == Kind::Gap) {
      strip.on(Gap{.begin = entry.begin, .end = entry.end, .cpu = entry.cpu});
    } else {
      strip.on(Interrupt{.begin = entry.begin, .end = entry.end, .cpu = entry.cpu});
    }
  }
  return true;
}

}  // namespace timehist
