#include "core/views/timeline/strip.h"

#include <utility>

namespace timehist {

bool ends_before(const RecordBatch& batch, Nanos time) {
  const auto end_of = [](const auto& record) {
    if constexpr (requires { record.end; }) {
      return record.end;
    } else {
      return record.time;
    }
  };
  return batch.records.empty() || std::visit(end_of, batch.records.back()) < time;
}

Strip::Strip(const StripPlan& plan, TimeGrid grid) : grid_(std::move(grid)) {
  cpus_.reserve(plan.cpus.size());
  for (const CpuId cpu : plan.cpus) {
    if (cpu == no_cpu || lane_of(cpu)) continue;
    cpu_lanes_.resize(std::max<std::size_t>(cpu_lanes_.size(), cpu + 1));
    cpu_lanes_[cpu] = &cpus_.emplace_back(CpuLane{cpu, std::vector<CpuCell>(grid_.size())});
  }
  threads_.reserve(plan.threads.size());
  for (std::size_t i = 0; i < plan.threads.size(); ++i) {
    const TaskRef& task = plan.threads[i];
    if (!task.exists() || lane_of(task)) continue;
    may_have_lane_.set(index_of(task.id) % may_have_lane_.size());
    thread_lanes_[task.id] = &threads_.emplace_back(ThreadLane{task, std::vector<ThreadCell>(grid_.size())});
    if (i < plan.listed_delays.size()) threads_.back().listed_delay = plan.listed_delays[i];
  }
  open_columns_.resize(cpus_.size());
  unfinished_lanes_ = cpus_.size() + threads_.size();
}

[[gnu::flatten]] void Strip::consume(const RecordBatch& batch) {
  if (unfinished_lanes_ > 0 && !ends_before(batch, grid_.window().begin)) batch.visit(*this);
}

ThreadLane* Strip::lane_of(const TaskRef& task) {
  if (!may_have_lane(task.id)) return nullptr;
  const auto found = thread_lanes_.find(task.id);
  return found == thread_lanes_.end() ? nullptr : found->second;
}

[[gnu::flatten]] void Strip::on(const Slice& slice) {
  if (slice.end < grid_.window().begin) return;
  add_to_cpu(slice);
  add_to_thread(slice);
}

void Strip::add_to_cpu(const Slice& slice) {
  CpuLane* lane = lane_of(slice.cpu);
  if (!lane) return;
  if (slice.start != Start::Unknown) add_run(*lane, slice);
  if (slice.begin <= grid_.window().end && slice.end > grid_.window().end) --unfinished_lanes_;
}

void Strip::add_to_thread(const Slice& slice) {
  ThreadLane* lane = lane_of(slice.task);
  if (!lane) return;
  const bool told = slice.start != Start::Unknown;
  reach(*lane, {told ? slice.begin : slice.end, slice.end});
  if (!told) return;
  grid_.spread(slice.interval(), [lane](std::size_t column, Nanos time) { lane->cells[column].running += time; });
}

void Strip::add_to_cpu(CpuId cpu, std::size_t column, const CpuCell& sum) {
  CpuLane& lane = *lane_of(cpu);
  CpuCell& cell = lane.cells[column];
  cell.busy += sum.busy;
  cell.idle += sum.idle;
  cell.interrupts += sum.interrupts;
  if (sum.task.exists()) add_task_time(lane, column, sum.task, sum.task_time);
}

void Strip::add_to_thread(const TaskRef& task, std::size_t column, const ThreadCell& sum) {
  ThreadLane& lane = *lane_of(task);
  ThreadCell& cell = lane.cells[column];
  cell = {cell.running + sum.running, cell.waiting + sum.waiting, cell.blocked + sum.blocked, cell.asleep + sum.asleep,
          std::max(cell.worst_delay, sum.worst_delay)};
  if (sum.waiting > 0) lane.worst_delay = std::max(lane.worst_delay, sum.worst_delay);
}

void Strip::set_seen(const TaskRef& task, Interval seen) { lane_of(task)->seen = seen; }

void Strip::add_run(CpuLane& lane, const Slice& slice) {
  if (slice.task.is_idle()) {
    return grid_.spread(slice.interval(), [&lane](std::size_t column, Nanos time) { lane.cells[column].idle += time; });
  }
  grid_.spread(slice.interval(), [&](std::size_t column, Nanos time) {
    lane.cells[column].busy += time;
    add_task_time(lane, column, slice.task, time);
  });
}

void Strip::add_task_time(CpuLane& lane, std::size_t column, const TaskRef& task, Nanos time) {
  OpenColumn& open = open_columns_[&lane - cpus_.data()];
  if (std::exchange(open.column, column) != column) open.times.clear();
  CpuCell& cell = lane.cells[column];
  if (const Nanos total = open.times[task.id] += time; total > cell.task_time) {
    cell.task = task;
    cell.task_time = total;
  }
}

void Strip::on(const Wait& wait) {
  ThreadLane* lane = wait.end >= grid_.window().begin ? lane_of(wait.task) : nullptr;
  if (!lane) return;
  if (known(wait.left) || known(wait.ready) || !wait.open) {
    reach(*lane, {known(wait.left) ? wait.left : known(wait.ready) ? wait.ready : wait.end, wait.end});
  }
  if (known(wait.sleep())) {
    const auto state = wait.state == TaskState::Blocked ? &ThreadCell::blocked : &ThreadCell::asleep;
    grid_.spread({wait.left, wait.woken()},
                 [&](std::size_t column, Nanos time) { lane->cells[column].*state += time; });
  }
  if (!known(wait.ready)) return;
  grid_.spread({wait.ready, wait.end}, [&](std::size_t column, Nanos time) {
    ThreadCell& cell = lane->cells[column];
    cell.waiting += time;
    cell.worst_delay = std::max(cell.worst_delay, wait.delay());
    lane->worst_delay = std::max(lane->worst_delay, wait.delay());
  });
}

void Strip::reach(ThreadLane& lane, Interval interval) {
  if (lane.seen.end <= grid_.window().end && interval.end > grid_.window().end) --unfinished_lanes_;
  lane.seen = {std::min(lane.seen.begin, interval.begin), std::max(lane.seen.end, interval.end)};
}

void Strip::on(const Gap& gap) {
  if (CpuLane* lane = lane_of(gap.cpu)) {
    grid_.spread({gap.begin, gap.end}, [lane](std::size_t column, Nanos) { lane->cells[column].lost = true; });
  }
}

void Strip::on(const Interrupt& interrupt) {
  if (CpuLane* lane = lane_of(interrupt.cpu)) {
    grid_.spread({interrupt.begin, interrupt.end},
                 [lane](std::size_t column, Nanos time) { lane->cells[column].interrupts += time; });
  }
}

}  // namespace timehist
