#include "core/browse/digest.h"

#include <algorithm>

#include "core/browse/stretch.h"
#include "core/why/drawing.h"

namespace timehist {
namespace {

template <typename Entry>
void add_block_ends(const Lanes<Entry>& lanes, std::size_t lane, std::size_t block_size, std::vector<Nanos>& ends) {
  std::size_t left = block_size;
  lanes.visit(lane, 0, [&](const Entry& entry) {
    if (--left > 0) return true;
    ends.push_back(entry.end);
    left = block_size;
    return true;
  });
}

TimeGrid blocks_ending_at(std::vector<Nanos> ends, Interval span) {
  std::erase_if(ends, [span](Nanos end) { return end <= span.begin || end >= span.end; });
  std::ranges::sort(ends);
  ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
  ends.insert(ends.begin(), span.begin);
  ends.push_back(span.end);
  return TimeGrid(std::move(ends));
}

// Goes through the grid's window in order, with add(block, column) where it can and read(part) for the rest.
template <typename Add, typename Read>
void cover(const TimeGrid& grid, const TimeGrid& blocks, const Add& add, const Read& read) {
  const Interval window = grid.window();
  Nanos done = window.begin;
  for (std::size_t block = blocks.column_of(done); block < blocks.size() && blocks[block].end <= window.end; ++block) {
    const Interval whole = blocks[block];
    if (whole.begin < window.begin) continue;
    const std::size_t column = grid.column_of(whole.begin);
    if (whole.end > grid[column].end) continue;
    if (done < whole.begin) read(Interval{done, whole.begin});
    add(block, column);
    done = whole.end;
  }
  if (done < window.end) read(Interval{done, window.end});
}

}  // namespace

Digest::Digest(const History& history, std::size_t block_size) : history_(history) {
  const Interval span = history.outcome->span;
  for (CpuId cpu = 0; cpu < static_cast<CpuId>(history.holds.lane_count()); ++cpu) {
    std::vector<Nanos> ends;
    add_block_ends(history.holds, cpu, block_size, ends);
    add_block_ends(history.interrupts, cpu, block_size, ends);
    if (ends.empty()) continue;
    Strip sums({.cpus = {cpu}}, blocks_ending_at(std::move(ends), span));
    draw_cpu(sums, history, cpu, span);
    cpus_.emplace(cpu, std::move(sums));
  }
  history.outcome->tasks.for_each([&](const Task& task) {
    // With few blocks, nearly all would be read anyway.
    constexpr std::size_t fewest_blocks = 8;
    if (history.turns.size(index_of(task.ref.id)) < fewest_blocks * block_size) return;
    std::vector<Nanos> ends;
    add_block_ends(history.turns, index_of(task.ref.id), block_size, ends);
    Strip sums({.threads = {task.ref}}, blocks_ending_at(std::move(ends), span));
    draw_thread(sums, history, task.ref, span);
    threads_.emplace(task.ref.id, std::move(sums));
  });
}

Strip Digest::draw(const StripPlan& plan) const {
  Strip strip(plan);
  for (const CpuLane& lane : strip.cpus()) {
    const auto read = [&](Interval part) { draw_cpu(strip, history_, lane.cpu, part); };
    if (const auto found = cpus_.find(lane.cpu); found == cpus_.end()) {
      read(plan.window);
    } else {
      const std::vector<CpuCell>& sums = found->second.cpus().front().cells;
      const auto add = [&](std::size_t block, std::size_t column) { strip.add_to_cpu(lane.cpu, column, sums[block]); };
      cover(strip.grid(), found->second.grid(), add, read);
    }
  }
  for (const ThreadLane& lane : strip.threads()) {
    const auto read = [&](Interval part) { draw_thread(strip, history_, lane.task, part); };
    if (const auto found = threads_.find(lane.task.id); found == threads_.end()) {
      read(plan.window);
    } else {
      const std::vector<ThreadCell>& sums = found->second.threads().front().cells;
      const auto add = [&](std::size_t block, std::size_t column) {
        strip.add_to_thread(lane.task, column, sums[block]);
      };
      cover(strip.grid(), found->second.grid(), add, read);
    }
    strip.set_seen(lane.task, time_seen(history_, lane.task.id));
  }
  draw_losses(strip, history_);
  return strip;
}

}  // namespace timehist
