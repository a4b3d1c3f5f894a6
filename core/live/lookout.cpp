#include "core/live/lookout.h"

#include <algorithm>
#include <unordered_map>

#include "core/why/explain/explainer.h"

namespace timehist {
namespace {

constexpr std::array lost_times{&Cycle::late, &Cycle::queued, &Cycle::asleep, &Cycle::busy};

Cycle part_after(const Cycle& earlier, Cycle cycle) {
  cycle.interval.begin = std::min(earlier.interval.end, cycle.interval.end);
  for (const auto time : lost_times) cycle.*time = std::max<Nanos>(cycle.*time - earlier.*time, 0);
  return cycle;
}

Cycle part_before(const Cycle& later, const Cycle& cycle) {
  Cycle part = part_after(later, cycle);
  part.interval = {cycle.interval.begin, later.interval.begin};
  return part;
}

// The cycle as it is, unless it begins where `earlier` ends.
Cycle joined(const Cycle& earlier, Cycle cycle) {
  if (cycle.interval.begin != earlier.interval.end) return cycle;
  cycle.interval.begin = earlier.interval.begin;
  for (const auto time : lost_times) cycle.*time += earlier.*time;
  return cycle;
}

VerdictTimes times_by_verdict(const Tally& tally) {
  VerdictTimes times{};
  for (const Tally::Node& node : std::span(tally.nodes()).subspan(1))
    times[index_of(node.part.verdict)] += node.is_leaf ? node.part.time : 0;
  return times;
}

}  // namespace

Identity identity_of(const History& history, TaskId id) {
  const TaskRef& task = history.task(id).ref;
  const TaskRef& leader = history.leader_of(id);
  return {task.tid, task.process(), std::string(history.names[task.name]),
          std::string(history.names[leader.exists() ? leader.name : task.name]),
          std::string(history.traits.group(task.tid, FactKind::CpuGroup, end_of_time))};
}

std::vector<ThreadLosses> Lookout::look(Nanos until) {
  std::vector<ThreadLosses> all;
  std::vector<Stall> stalls;
  for (std::size_t index = 0; index < history_.selected.size(); ++index) {
    const auto id = static_cast<TaskId>(index);
    const Nanos died = history_.task(id).died;
    if (history_.selected[index] && history_.turns.size(index) > 0 && !(known(died) && died < looked_until_)) {
      take_cycles(id, until, all, stalls);
    } else {
      threads_.erase(id);
    }
  }
  looked_until_ = until;
  explain_all(stalls, all);
  return all;
}

void Lookout::inherit(const TaskTable& tasks, const Lookout& other, const TaskTable& others_tasks) {
  for (const auto& [others_id, before] : other.threads_) {
    const Task* const task = before.is_stalling() ? tasks.latest(others_tasks[others_id].ref.tid) : nullptr;
    const auto found = task ? threads_.find(task->ref.id) : threads_.end();
    if (found == threads_.end()) continue;
    Thread& thread = found.value();
    if (!thread.is_stalling() || thread.counted.interval.begin <= before.counted.interval.begin) continue;
    thread.unseen = part_before(thread.counted, before.counted);
    thread.counted = joined(thread.unseen, thread.counted);
  }
}

bool Lookout::works_steadily(TaskId id) const {
  const Interval span = history_.outcome->span;
  const Nanos seen = span.end - std::max({span.begin, history_.remembered_from, history_.task(id).born});
  const std::size_t turns = history_.turns.size(index_of(id));
  return turns > threshold::turns_never_forgotten && seen / static_cast<Nanos>(turns) <= threshold::steady_work &&
         !history_.is_kernel_thread(id);
}

Lookout::Thread& Lookout::thread_of(TaskId id) {
  const Nanos horizon = history_.remembered_from;
  Thread& thread = threads_.try_emplace(id, Thread{{.from = horizon, .horizon = horizon}}).first.value();
  // A stall that goes on must not become what is usual.
  if (thread.is_stalling()) return thread;
  if (std::shared_ptr<const Habits> habits = wakers_.habits_of(id); habits != thread.habits) {
    thread.habits = std::move(habits);
    thread.only_proven = settings_.only_proven && !works_steadily(id);
    thread.rhythm = Cycles(wakers_, id, thread.only_proven).rhythm();
  }
  return thread;
}

void Lookout::take_cycles(TaskId id, Nanos until, std::vector<ThreadLosses>& all, std::vector<Stall>& stalls) {
  Thread& thread = thread_of(id);
  const std::size_t owner = all.size();
  const auto losses = [&]() -> Losses& {
    if (all.size() == owner) all.push_back({identity_of(history_, id), {}});
    return all.back().losses;
  };
  history_.turns.visit(index_of(id), thread.progress.from, [&](const Turn& turn) {
    if (turn.end < until && turn.has_delay() && turn.wait_selected && !turn.open)
      losses().delays.add(turn.delay().length(), turn.ready);
    return turn.end < until;
  });
  const Cycles cycles(wakers_, id, thread.only_proven, thread.habits, thread.rhythm);
  const bool was_open = std::exchange(thread.counted.open, false);  // It may prove to have been no stall.
  cycles.go_on(thread.progress, until, [&](const Cycle& seen, const CycleSketch& sketch) {
    const Cycle cycle = joined(thread.unseen, seen);
    const Cycle& counted = thread.counted;
    const bool is_urgent = is_real_time(cycle.prio) && !history_.is_kernel_thread(id);
    if (cycle.lost() < (is_urgent ? settings_.least_in_real_time : settings_.least)) return;
    if (settings_.only_proven && 2 * cycle.late > cycle.lost() && cycles.was_allowed_to_be_late(cycle)) return;
    const bool goes_on = counted.task == id && cycle.interval.begin == counted.interval.begin;
    if (cycle.interval.begin < counted.interval.begin || (goes_on && !was_open && cycle.lost() == counted.lost()))
      return;
    const Cycle fresh = goes_on && thread.was_told ? part_after(counted, cycle) : cycle;
    if (fresh.lost() > 0) {
      const bool notable = is_notable(cycle, thread.rhythm, unknown);
      losses();
      stalls.push_back(
          {cycle, fresh, notable, thread.only_proven, Signer(history_, id).sign(cycle, sketch, notable), owner});
    } else if (was_open && thread.was_told) {
      if (!cycle.open) losses().stalls.add(cycle.lost(), cycle.interval.begin);
      losses().worst = {cycle.lost(), cycle.interval, cycle.open};
    }
    thread.counted = cycle;
  });
}

void Lookout::explain_all(std::vector<Stall>& stalls, std::vector<ThreadLosses>& all) {
  std::ranges::sort(stalls, is_worse, &Stall::whole);
  Explainer of_all(wakers_, false);
  Explainer of_proven(wakers_, true);
  std::unordered_map<Signature, Explanation, Signature::Hash> worst_of_kind;
  for (Stall& stall : stalls) {
    Losses& losses = all[stall.owner].losses;
    if (const auto like = worst_of_kind.find(stall.signature);
        like != worst_of_kind.end() && of_all.steps() + of_proven.steps() > threshold::steps_in_look) {
      count(stall, like->second, losses);
      continue;
    }
    Tally tally;
    stall.fresh.interval.begin = std::max(stall.fresh.interval.begin, history_.remembered_from);
    (stall.only_proven ? of_proven : of_all).explain(stall.fresh, tally);
    const Nanos total = tally.nodes()[Tally::whole].part.time;
    if (total == 0) continue;
    Explanation explanation{diagnose(history_, tally, stall.fresh.interval.begin), times_by_verdict(tally), total};
    count(stall, explanation, losses);
    worst_of_kind.try_emplace(stall.signature, std::move(explanation));
  }
}

void Lookout::count(const Stall& stall, const Explanation& explanation, Losses& losses) {
  const Cycle& whole = stall.whole;
  const Diagnosis& cause = explanation.cause;
  const bool is_told = !stall.only_proven || cause.is_certain_loss();
  if (Thread& thread = threads_.at(whole.task); thread.counted.interval.begin == whole.interval.begin)
    thread.was_told = is_told;
  if (!is_told) return;

  const double scale = static_cast<double>(stall.fresh.lost()) / static_cast<double>(explanation.total);
  for (std::size_t i = 0; i < verdict_count; ++i)
    losses.lost[i] += static_cast<Nanos>(static_cast<double>(explanation.times[i]) * scale);
  if (!whole.open) losses.stalls.add(whole.lost(), whole.interval.begin);
  if (whole.lost() > losses.worst.lost) losses.worst = {whole.lost(), whole.interval, whole.open};

  const auto before = static_cast<double>(whole.lost() - stall.fresh.lost());
  StallCause found{cause.verdict, cause.root, cause.proven, stall.notable, weight_of(whole) - before * before,
                   whole.lost()};
  // The worst come first, so only the first of a kind needs its details.
  const auto is_as_telling = [&](const StallCause& it) {
    return it.verdict == cause.verdict && it.root == cause.root && (it.notable || !stall.notable);
  };
  if (std::ranges::none_of(losses.causes, is_as_telling)) {
    found.culprit_tid = cause.culprit.tid;
    found.culprit = history_.names[cause.culprit.name];
    found.subject = cause.subject;
    found.function = cause.function;
    if (stall.notable && settings_.cause_in_words) found.cause = settings_.cause_in_words(cause, history_.names);
  }
  losses.add(found);
}

}  // namespace timehist
