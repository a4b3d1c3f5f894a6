#include "core/why/cycles/cycles.h"

#include "core/why/cycles/answers.h"

namespace timehist {
namespace {

// A turn may be older than what a History remembers.
Nanos time_in(const Cycle& cycle, Interval interval) {
  return std::max<Nanos>(interval.end - std::max(interval.begin, cycle.interval.begin), 0);
}

void add_sleep(const Turn& turn, Cycle& cycle, CycleSketch& sketch) {
  const Nanos length = time_in(cycle, turn.sleep());
  cycle.asleep += length;
  if (length > sketch.sleep) sketch = {sketch.delay, sketch.behind, length, turn.site, turn.waker(), turn.state};
}

void add_delay(const Turn& turn, Cycle& cycle, CycleSketch& sketch) {
  if (!turn.wait_selected) return;
  const Nanos delay = time_in(cycle, turn.delay());
  cycle.queued += delay;
  if (delay > sketch.delay) std::tie(sketch.delay, sketch.behind) = std::pair(delay, turn.behind);
}

void add_run(const Turn& turn, Cycle& cycle) {
  cycle.running += time_in(cycle, turn.run());
  if (!known(turn.left) || !known(turn.in)) [[unlikely]] {
    const Nanos unseen = time_in(cycle, {cycle.interval.end, turn.begin()}) + time_in(cycle, turn.unseen());
    cycle.unseen += unseen;
    cycle.unsure += turn.came_unseen ? 0 : unseen;
  }
  cycle.run_selected |= turn.run_selected;
  cycle.selected |= turn.wait_selected || turn.run_selected;
  cycle.interval.end = turn.end;
}

}  // namespace

void measure(const History& history, bool only_proven, Cycle& cycle, CycleSketch& sketch) {
  const Interval whole = cycle.interval;
  history.for_turns(cycle.task, whole, [&](const Turn& turn) {
    if (cycle.cpu == no_cpu) std::tie(cycle.cpu, cycle.prio) = std::pair(turn.cpu, turn.prio);
    cycle.running += turn.run().clipped_to(whole).length();
    cycle.unseen += turn.unseen().clipped_to(whole).length();
    cycle.run_selected |= turn.run_selected;
    cycle.selected |= turn.run_selected;
    if (!turn.wait_selected) return;
    const bool counts_sleep = turn.slept() && (!only_proven || may_be_proven(history, turn));
    const Nanos delay = turn.delay().clipped_to(whole).length();
    const Nanos sleep = counts_sleep ? turn.sleep().clipped_to(whole).length() : 0;
    cycle.queued += delay;
    cycle.asleep += sleep;
    cycle.selected |= delay + sleep > 0;
    if (delay > sketch.delay) std::tie(sketch.delay, sketch.behind) = std::pair(delay, turn.behind);
    if (sleep > sketch.sleep) sketch = {sketch.delay, sketch.behind, sleep, turn.site, turn.waker(), turn.state};
  });
}

bool Cycles::ends_cycle(const Turn& turn) const {
  if (turn.slept()) return rests_.is_rest(turn);
  if (!is_runnable(turn.state)) return true;  // What the trace does not show may have been a rest.
  // That is how a deadline task waits for its next period.
  return turn.prio == deadline_prio && history_.sites[turn.site].kind == WaitKind::Yield;
}

template <typename Function>
void Cycles::cut(const Turn& turn, Progress& progress, Function&& take) const {
  Cycle& cycle = progress.cycle;
  const auto begin_at = [&](Nanos time) {
    if (cycle.interval.length() > 0) take(cycle, progress.sketch);
    time = std::max(time, progress.horizon);
    cycle = {.task = id_, .cpu = turn.cpu, .prio = turn.prio, .interval = {time, time}};
    progress.sketch = {};
  };
  const bool starts = ends_cycle(turn);
  if (starts) {
    const bool woke = known(turn.ready) && !is_runnable(turn.state);
    begin_at(woke ? turn.ready - turn.late : known(turn.in) ? turn.in : turn.end);
    cycle.late = turn.wait_selected && turn.ready > cycle.interval.begin ? turn.late : 0;
  } else if (const Nanos frozen = history_.traits.has_freezes() ? rests_.frozen_at_rest(turn) : unknown;
             known(frozen)) {
    begin_at(frozen);
  } else if (cycle.task == TaskId::None || (cycle.interval.length() >= threshold::piece_length &&
                                            !rests_.habits().any() && !progress.whole.contains(cycle.interval.end))) {
    const bool goes_on = cycle.task != TaskId::None;
    cycle.is_piece = true;
    begin_at(turn.begin());
    cycle.is_piece = goes_on;
  }
  if (std::exchange(progress.is_at_start, false))
    cycle.is_unusual = history_.task(id_).born >= history_.remembered_from;
  if (!starts && turn.slept() && turn.wait_selected && (!rests_.only_proven() || may_be_proven(history_, turn)))
    add_sleep(turn, cycle, progress.sketch);
  if (!starts || !is_runnable(turn.state)) add_delay(turn, cycle, progress.sketch);
  add_run(turn, cycle);
}

template <typename Function>
void Cycles::cut_from(Progress progress, std::size_t most_turns, Function&& take) const {
  history_.turns.visit(index_of(id_), progress.from, [&](const Turn& turn) {
    cut(turn, progress, take);
    return --most_turns > 0;
  });
  Cycle& last = progress.cycle;
  const bool died = known(history_.task(id_).died);
  last.is_unusual |= died;
  last.open = last.interval.end >= history_.outcome->span.end && !died;
  if (most_turns > 0 && last.interval.length() > 0) take(last, progress.sketch);
}

Cycles::Cycles(const Wakers& wakers, TaskId id, bool only_proven)
    : Cycles(wakers, id, only_proven, wakers.habits_of(id), {}) {
  if (!rests_.habits().any()) return;
  std::vector<Nanos> lengths;
  std::vector<Nanos> runs;
  std::vector<Nanos> periods;
  for_samples_of_turns(history_, id, [&](Nanos from, std::size_t count) {
    const bool is_all = from == 0 && history_.remembered_from == 0;
    if (is_all) all_.reserve(history_.turns.size(index_of(id)));
    Nanos last_begin = unknown;
    cut_from({.from = from, .is_at_start = from == 0}, count, [&](const Cycle& cycle, const CycleSketch& sketch) {
      if (2 * cycle.unseen < cycle.interval.length()) {
        lengths.push_back(cycle.interval.length());
        runs.push_back(cycle.running);
      }
      if (known(last_begin) && rests_.habits().is_periodic()) periods.push_back(cycle.interval.begin - last_begin);
      last_begin = cycle.interval.begin;
      if (is_all) all_.emplace_back(cycle, sketch);
    });
  });
  rhythm_ = {percentile_of(lengths, 50), percentile_of(runs, 50)};
  // A loop that is late skips periods, so its period is among the shorter.
  rhythm_.period = percentile_of(periods, 25);
  if (rhythm_.period < threshold::shortest_period && !is_real_time(history_.task(id).prio)) rhythm_.period = unknown;
}

bool Cycles::was_allowed_to_be_late(const Cycle& cycle) const {
  if (known(rhythm_.period) && cycle.interval.length() > rhythm_.period) return false;
  const Tid tid = history_.task(id_).ref.tid;
  const Fact* slack = history_.traits.of_thread(tid, FactKind::TimerSlack, cycle.interval.begin + cycle.late);
  return slack && static_cast<std::uint64_t>(std::max<Nanos>(cycle.late - threshold::least_felt, 0)) < slack->value &&
         slack->value >= threshold::least_felt;
}

Nanos Cycles::excess_running(const Cycle& cycle) const {
  const Nanos excess = cycle.running - rhythm_.running;
  const bool counts = excess >= threshold::least_felt && known(rhythm_.running) && cycle.run_selected &&
                      !cycle.is_unusual && (!rests_.only_proven() || history_.has(FactKind::Sample)) &&
                      cycle.running > threshold::unusual_ratio * rhythm_.running;
  return counts ? excess : 0;
}

void Cycles::hand_over(Cycle cycle, const CycleSketch& sketch, const Take& take) const {
  if (!cycle.selected) return;
  if (rests_.only_proven() && cycle.late >= threshold::least_felt && was_allowed_to_be_late(cycle))
    cycle.interval.begin += std::exchange(cycle.late, 0);
  cycle.busy = excess_running(cycle);
  if (cycle.busy == 0 || !hand_over_by_answers(cycle, take)) take(cycle, sketch);
}

// An event loop with a backlog passes through its poll without sleeping.
[[gnu::noinline]] bool Cycles::hand_over_by_answers(const Cycle& cycle, const Take& take) const {
  if (rests_.habits().main_rest() != WaitKind::Poll || cycle.unsure > 0) return false;
  const Answers answers(history_, id_, cycle.interval);
  std::vector<Nanos> ends = answers.times();
  if (ends.empty()) return false;
  ends.push_back(cycle.interval.end);
  Nanos begin = std::max(cycle.interval.begin, history_.remembered_from);
  for (const Nanos end : ends) {
    if (end <= begin) continue;
    Cycle part{.task = id_, .interval = {std::exchange(begin, end), end}, .open = cycle.open && end == ends.back()};
    CycleSketch sketch;
    measure(history_, rests_.only_proven(), part, sketch);
    // A cycle begins in a sleep only by its timer's lateness.
    if (part.interval.begin == cycle.interval.begin) part.asleep -= part.late = std::min(cycle.late, part.asleep);
    if (answers.was_silent(part.interval)) part.busy = excess_running(part);
    if (part.selected) take(part, sketch);
  }
  return true;
}

std::optional<Interval> Cycles::between_rests() const {
  std::optional<Interval> found;
  const auto seek_rest = [&](const Turn& turn) {
    if (!turn.slept() || turn.older || !rests_.is_rest(turn)) return true;
    found = {found ? found->begin : turn.left, turn.sleep().end};
    return false;
  };
  history_.turns.visit(index_of(id_), 0, seek_rest);
  if (found) history_.turns.visit_back(index_of(id_), end_of_time, seek_rest);
  return found;
}

void Cycles::for_each(const Take& take, Interval whole) const {
  const auto give = [&](const Cycle& cycle, const CycleSketch& sketch) { hand_over(cycle, sketch, take); };
  const Nanos horizon = history_.remembered_from;
  if (all_.empty()) return cut_from({.from = horizon, .horizon = horizon, .whole = whole}, ~std::size_t{0}, give);
  for (const auto& [cycle, sketch] : all_) give(cycle, sketch);
}

void Cycles::go_on(Progress& progress, Nanos until, const Take& take) const {
  const auto give = [&](const Cycle& cycle, const CycleSketch& sketch) {
    if (cycle.interval.begin <= until) hand_over(cycle, sketch, take);
  };
  history_.turns.visit(index_of(id_), progress.from, [&](const Turn& turn) {
    if (turn.end < until) cut(turn, progress, give);
    return turn.end < until;
  });
  progress.from = until;
  cut_from(progress, ~std::size_t{0}, give);
}

}  // namespace timehist
