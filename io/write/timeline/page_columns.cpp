#include "io/write/timeline/page_columns.h"

#include <array>
#include <bit>
#include <protozero/varint.hpp>
#include <utility>

#include "io/base/name_forms.h"
#include "io/base/stages.h"
#include "io/marks/mark_decoder.h"
#include "io/write/timeline/packing.h"
#include "io/write/timeline/palette.h"

namespace timehist {
namespace {

// A slice's kind: its Start, or only_wait, and then these bits.
namespace kind_bit {
constexpr unsigned only_wait = 3;          // No slice is known to follow it.
constexpr unsigned cut = 1 << 2;           // By the end of the trace.
constexpr unsigned jumps = 1 << 3;         // It does not begin where the CPU's last one ended.
constexpr unsigned wait_follows = 1 << 4;  // Its wait began where the thread's last one ended.
constexpr unsigned wait_given = 1 << 5;
constexpr unsigned delay_given = 1 << 6;
constexpr unsigned broken_chain = 1 << 7;  // Its start is unknown because a switch is missing, with no loss reported.
}  // namespace kind_bit

// Out of 255, and 0 only for nothing at all.
std::uint64_t share_of(Nanos time, Interval column) {
  const Nanos length = std::max<Nanos>(column.length(), 1);
  return (std::min(time, length) * 255 + length - 1) / length;
}

}  // namespace

void PageColumns::Varints::add(std::uint64_t value) {
  if (size_ + protozero::max_varint_length > bytes_.size()) [[unlikely]]
    bytes_.resize(size_ + size_ / 2 + 64);
  size_ += protozero::add_varint_to_buffer(&bytes_[size_], value);
}

void PageColumns::Varints::add_step(std::int64_t value, std::int64_t& last) {
  add(protozero::encode_zigzag64(value - std::exchange(last, value)));
}

PageColumns::PageColumns(Nanos origin, Detail& detail, Filter& filter, const NameTable& names)
    : origin_(origin), detail_(detail), filter_(filter), names_(names) {
  // Room that is not used costs nothing, whereas each move to a larger buffer faults its pages in anew.
  constexpr std::size_t ample_bytes = 6;
  for (Varints* column : {&kinds_, &cpus_, &tasks_, &lengths_, &states_, &waits_, &causes_, &wakers_})
    column->reserve(ample_bytes * detail.expected_slices());
}

[[gnu::flatten]] void PageColumns::consume(const RecordBatch& batch) {
  batch_ = &batch;
  next_doubt_ = 0;
  batch.visit(*this);
}

// The scheduler doubts a run time at each switch away from a task that it did not expect, in the order of those.
[[gnu::noinline]] bool PageColumns::is_broken_chain(const Slice& slice) {
  const std::vector<Doubt>& doubts = batch_->doubts;
  for (std::size_t i = next_doubt_; i < doubts.size(); ++i) {
    if (doubts[i].is_delay()) continue;
    if (doubts[i].stretch.end > slice.end) break;
    if (doubts[i].stretch.end < slice.end) {
      next_doubt_ = i;
    } else if (doubts[i].cpu == slice.cpu) {
      return true;
    }
  }
  return false;
}

std::uint32_t PageColumns::thread_number(const TaskRef& task) {
  if (task.is_idle() || !task.exists()) return 0;
  Thread& thread = by_task_.ensure(index_of(task.id));
  if (thread.number == 0) {
    thread.number = static_cast<std::uint32_t>(numbered_.size());
    numbered_.push_back(task.id);
  }
  return thread.number;
}

[[gnu::noinline]] std::uint32_t PageColumns::name_number(NameId name) {
  if (name == NameId::None) return 0;
  if (index_of(name) >= name_numbers_.size()) name_numbers_.resize(index_of(name) + 1);
  std::uint32_t& number = name_numbers_[index_of(name)];
  if (number == 0) {
    number = name_count_++;
    (name_lines_ += terminal_text(names_[name])) += '\n';
  }
  return number;
}

// Where the priority is not known, any will do.
std::uint32_t PageColumns::label_number(const TaskRef& task, Prio prio) {
  if (task.is_idle() || !task.exists()) return 0;
  Thread& thread = by_task_.ensure(index_of(task.id));
  if (thread.label == 0 || thread.name != task.name || (thread.prio != prio && prio != no_prio)) [[unlikely]] {
    thread.label = label_count_++;
    thread.name = task.name;
    thread.prio = prio;
    labels_.add_step(thread_number(task), last_labelled_);
    labels_.add(name_number(task.name));
    labels_.add(std::max(prio - no_prio, 0));
  }
  return thread.label;
}

void PageColumns::on(const Slice& slice) {
  unsigned kind = static_cast<unsigned>(slice.start) | (slice.is_row() ? 0 : kind_bit::cut);
  if (slice.start == Start::Unknown) [[unlikely]] {
    if (is_broken_chain(slice)) kind |= kind_bit::broken_chain;
    give_up_slice(slice.cpu);
    give_up_slice(slice.task);
  }
  by_cpu_.ensure(slice.cpu).wait.task.id = TaskId::None;
  const Nanos before = slice.task.is_idle() ? 0 : std::max<Nanos>({slice.wait, slice.delay, 0});
  if (detail_.keeps(slice.task.id, {slice.begin - before, slice.end}, slice.begin)) add_slice(slice, kind);
  by_task_.ensure(index_of(slice.task.id)).state = slice.state;
}

void PageColumns::on(const Wait& wait) {
  give_up_slice(wait.task);
  if (wait.open) return add_lone_wait(wait);
  by_task_[index_of(wait.task.id)].cpu = wait.cpu;
  by_cpu_.ensure(wait.cpu).wait = wait;
}

// A wait travels with the slice after it. If that turns out to be unknown, the wait goes in alone.
void PageColumns::give_up_slice(CpuId cpu) {
  if (Wait& wait = by_cpu_.ensure(cpu).wait; wait.task.exists()) add_lone_wait(std::exchange(wait, {}));
}

void PageColumns::give_up_slice(const TaskRef& task) {
  const CpuId cpu = by_task_.ensure(index_of(task.id)).cpu;
  if (by_cpu_.ensure(cpu).wait.task.id == task.id) [[unlikely]]
    give_up_slice(cpu);
}

[[gnu::noinline]] void PageColumns::add_lone_wait(const Wait& wait) {
  if (!known(wait.ready) && (!known(wait.left) || !wait.open)) return;
  if (!detail_.keeps(wait.task.id, {known(wait.left) ? wait.left : wait.ready, wait.end}, wait.end)) return;
  const CpuId cpu = wait.cpu == no_cpu ? 0 : wait.cpu;
  add_slice({.begin = wait.end,
             .end = wait.end,
             .wait = wait.wait(),
             .delay = wait.delay(),
             .task = wait.task,
             .waker = wait.waker,
             .cpu = cpu,
             .prio = wait.prio},
            kind_bit::only_wait | (wait.open ? kind_bit::cut : 0));
}

void PageColumns::add_slice(const Slice& slice, unsigned kind) {
  ++slices_;
  cpus_.add(slice.cpu);
  if (std::exchange(by_cpu_.ensure(slice.cpu).last_end, slice.end - origin_) != slice.begin - origin_) {
    kind |= kind_bit::jumps;
    lengths_.add(slice.begin - origin_);
  }
  lengths_.add(slice.end - slice.begin);
  const std::uint32_t label = label_number(slice.task, slice.prio);
  add_label(tasks_, label);
  if (label != 0) {
    Thread& thread = by_task_[index_of(slice.task.id)];
    states_.add(static_cast<unsigned char>(slice.state));
    if (known(slice.wait) && slice.begin - slice.wait == thread.last_end) {
      kind |= kind_bit::wait_follows;
    } else if (known(slice.wait)) {
      kind |= kind_bit::wait_given;
      waits_.add(slice.wait);
      states_.add(static_cast<unsigned char>(thread.state));
    }
    thread.last_end = slice.end;
    if (known(slice.delay)) {
      kind |= kind_bit::delay_given;
      waits_.add(slice.delay == slice.wait ? 0 : slice.delay + 1);
      add_waker(slice.waker);
    }
  }
  kinds_.add(kind);
}

// Short-lived threads have high labels, which are shorter when counted back from the newest.
void PageColumns::add_label(Varints& column, std::uint32_t label) {
  const std::uint64_t back = std::uint64_t{newest_label_} + 1 - label;
  column.add(label >= 1024 && back < label ? 2 * back + 1 : 2 * std::uint64_t{label});
  newest_label_ = std::max(newest_label_, label);
}

void PageColumns::add_waker(const Waker& waker) {
  constexpr unsigned presumed_task = 5;  // Follows the values of WakeCause.
  causes_.add(waker.presumed ? presumed_task : static_cast<unsigned>(waker.cause));
  if (waker.cause == WakeCause::None) return;
  cpus_.add(waker.cpu);
  if (waker.may_be_task()) add_label(wakers_, label_number(waker.task, no_prio));
  if (waker.cause == WakeCause::SoftIrq || waker.cause == WakeCause::Irq) wakers_.add(name_number(waker.irq));
}

[[gnu::noinline]] void PageColumns::on(const Gap& gap) {
  gaps_.add(gap.cpu);
  gaps_.add(gap.end - origin_);
  gaps_.add(Interval{gap.begin, gap.end}.length());
  gaps_.add(gap.count);
}

[[gnu::noinline]] void PageColumns::on(const Mark& mark) {
  if (!filter_.window().contains(mark.time) || !filter_.selects(mark.cpu)) return;
  if (mark_offsets_.size() == most_marks || !detail_.covers({mark.time, mark.time})) {
    ++marks_left_out_;
    return;
  }
  mark_offsets_.push_back(mark_payloads_.add(batch_->payloads[mark.payload]));
  marks_.add(mark.time - origin_);
  marks_.add(mark.cpu);
  marks_.add(is_interrupt(mark.context) ? 1 : 0);
  // An interrupt's events are not those of the task that it landed on.
  marks_.add(is_interrupt(mark.context) ? 0 : thread_number(mark.task));
}

void PageColumns::add_program_slices(const Lanes<ProgramSlice>& slices, std::size_t most) {
  const auto for_each = [&](auto function) {
    for (std::size_t id = 0; id < std::min(slices.lane_count(), by_task_.size()); ++id) {
      slices.visit(id, 0, [&](const ProgramSlice& slice) {
        if (by_task_[id].number != 0 && detail_.covers({slice.begin, slice.end}))
          function(by_task_[id].number, slice, std::bit_width(static_cast<std::uint64_t>(slice.end - slice.begin)));
        return true;
      });
    }
  };
  std::array<std::size_t, 65> counts{};  // By the bits in the length.
  for_each([&](std::uint32_t, const ProgramSlice&, std::size_t bits) { ++counts[bits]; });
  std::size_t count = 0;
  std::size_t least_bits = counts.size();
  while (least_bits > 0 && count + counts[least_bits - 1] <= most) count += counts[--least_bits];
  work_.add(count);
  std::int64_t last_end = 0;
  for_each([&](std::uint32_t thread, const ProgramSlice& slice, std::size_t bits) {
    if (bits < least_bits) return;
    work_.add(thread);
    work_.add(slice.depth);
    work_.add_step(slice.end - origin_, last_end);
    work_.add(slice.end - slice.begin);
    work_.add(name_number(slice.name));
    work_.add(slice.open ? 1 : 0);
  });
}

void PageColumns::describe_marks(MarkDecoder& decoder) {
  std::vector<Payload> payloads;
  payloads.reserve(mark_offsets_.size());
  for (const std::uint32_t offset : mark_offsets_) payloads.push_back(mark_payloads_[offset]);
  const std::vector<std::string_view>& texts = decoder.texts(payloads);
  for (std::size_t i = 0; i < payloads.size(); ++i) {
    mark_lines_ += terminal_text(decoder.name(payloads[i]) + ": ") + terminal_text(texts[i]) + '\n';
  }
}

void PageColumns::add_summary(const Strip& strip) {
  const TimeGrid& grid = strip.grid();
  for (const std::size_t count : {grid.size(), strip.cpus().size(), strip.threads().size()}) summary_.add(count);
  for (const CpuLane& lane : strip.cpus()) {
    summary_.add(lane.cpu);
    for (std::size_t i = 0; i < grid.size(); ++i) {
      const CpuCell& cell = lane.cells[i];
      summary_.add(thread_number(cell.task));
      summary_.add(share_of(cell.busy, grid[i]));
      summary_.add(cell.lacks_data(grid[i]) ? 1 : 0);
    }
  }
  for (const ThreadLane& lane : strip.threads()) {
    summary_.add(thread_number(lane.task));
    for (std::size_t i = 0; i < grid.size(); ++i) {
      const ThreadCell& cell = lane.cells[i];
      for (const Nanos time : {cell.running, cell.waiting, cell.blocked, cell.asleep})
        summary_.add(share_of(time, grid[i]));
      summary_.add(lane.shows_delay_in(cell) ? 2 : lane.lacks_data(cell, grid[i]) ? 1 : 0);
    }
  }
}

void PageColumns::add_threads(const Survey& survey, const TaskTable& tasks) {
  // The threads that are seen most get different paints.
  tsl::robin_map<TaskId, std::size_t> paints;
  const std::size_t leading = survey.selects() ? std::min<std::size_t>(survey.ranking().size(), 2) : 0;
  for (std::size_t i = 0; i < leading; ++i) paints.emplace(survey.ranking()[i].id, i);
  for (const TaskId id : survey.busiest(8 * task_paints.size())) paints.emplace(id, paints.size());
  std::int64_t last_tid = 0;
  Nanos last_end = 0;
  for (std::size_t number = 1; number < numbered_.size(); ++number) {
    const TaskRef& task = tasks[numbered_[number]].ref;
    const SurveyedThread& thread = survey[task.id];
    const auto paint = paints.find(task.id);
    threads_.add_step(task.tid, last_tid);
    threads_.add(task.pid == task.tid ? 0 : std::max(task.pid, 0));
    threads_.add(name_number(task.name));
    threads_.add((paint != paints.end() ? paint->second : number) % task_paints.size() * 2 + (thread.selected ? 1 : 0));
    threads_.add(thread.worst_delay + 1);
    if (!known(thread.worst_delay)) continue;
    threads_.add_step(thread.worst_delay_end - origin_, last_end);
    threads_.add(thread.worst_delay - std::min(notable_delay(thread.worst_delay), thread.worst_delay));
  }
}

// They tell a thread whose slices are left out from one that had none.
void PageColumns::add_lives(Interval window, const TaskTable& tasks) {
  Nanos last_begin = 0;
  for (std::size_t number = 1; number < numbered_.size(); ++number) {
    const Interval life = life_of(tasks[numbered_[number]]).clipped_to(window);
    lives_.add_step(life.begin - origin_, last_begin);
    lives_.add(life.length());
  }
}

std::map<std::string, std::string> PageColumns::pack(const Survey& survey, const TaskTable& tasks) {
  add_threads(survey, tasks);
  if (!summary_.bytes().empty()) add_lives(survey.window(), tasks);
  struct Column {
    const char* name;
    std::string_view bytes;
    Repeats repeats;
    std::string text = {};
  };
  std::vector<Column> all{{"lengths", lengths_.bytes(), Repeats::Few},  {"waits", waits_.bytes(), Repeats::Few},
                          {"tasks", tasks_.bytes(), Repeats::Few},      {"wakers", wakers_.bytes(), Repeats::Few},
                          {"cpus", cpus_.bytes(), Repeats::Few},        {"kinds", kinds_.bytes(), Repeats::Few},
                          {"states", states_.bytes(), Repeats::Few},    {"causes", causes_.bytes(), Repeats::Few},
                          {"labels", labels_.bytes(), Repeats::Many},   {"threads", threads_.bytes(), Repeats::Many},
                          {"summary", summary_.bytes(), Repeats::Many}, {"marks", marks_.bytes(), Repeats::Many},
                          {"names", name_lines_, Repeats::Many},        {"markTexts", mark_lines_, Repeats::Many},
                          {"work", work_.bytes(), Repeats::Many},       {"gaps", gaps_.bytes(), Repeats::Many},
                          {"lives", lives_.bytes(), Repeats::Few}};
  in_parallel(all.size(), [&all](std::size_t i) { all[i].text = packed(all[i].bytes, all[i].repeats); });
  std::map<std::string, std::string> columns;
  for (Column& column : all) columns[column.name] = std::move(column.text);
  return columns;
}

}  // namespace timehist
