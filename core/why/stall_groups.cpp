#include "core/why/stall_groups.h"

#include <algorithm>

namespace timehist {
namespace {

Cycle wait_of(TaskId id, const Turn& turn, bool with_sleep, bool with_delay) {
  with_sleep &= turn.slept();
  with_delay &= known(turn.ready);
  Cycle stall{.task = id, .cpu = turn.cpu, .prio = turn.prio, .open = turn.open};
  stall.interval = {with_sleep ? turn.left : turn.ready, with_delay ? turn.in : turn.sleep().end};
  stall.asleep = with_sleep ? turn.sleep().length() : 0;
  stall.queued = with_delay ? turn.delay().length() : 0;
  return stall;
}

CycleSketch sketch_of(const Turn& turn) { return {0, turn.behind, 0, turn.site, turn.waker(), turn.state}; }

}  // namespace

StallGroups::StallGroups(const Wakers& wakers, const Question& question, Findings& findings)
    : history_(wakers.history()), question_(question) {
  const SliceCycles slices(history_, question.slices);
  for (std::size_t index = 0; index < history_.selected.size(); ++index) {
    if (!history_.selected[index] || history_.turns.size(index) == 0) continue;
    const auto id = static_cast<TaskId>(index);
    signer_.emplace(history_, id);
    if (!question.slices.empty()) {
      add_slices(slices, id, findings);
      continue;
    }
    ++findings.threads;
    const Cycles cycles(wakers, id, question.only_proven);
    if (known(question.at) && add_wait_at(cycles, id)) continue;
    question.sleeps ? add_sleeps(id, cycles.rhythm()) : add_cycles(cycles, id, findings);
  }
}

void StallGroups::add_cycles(const Cycles& cycles, TaskId id, Findings& findings) {
  cycles.for_each([&](const Cycle& cycle, const CycleSketch& sketch) {
    ++findings.cycles;
    if (cycle.lost() > findings.worst_cycle.lost() || !findings.worst_thread.exists()) {
      findings.worst_cycle = cycle;
      findings.worst_thread = history_.task(id).ref;
      findings.usual_cycle = cycles.rhythm().length;
    }
    if (known(question_.at) && !cycle.interval.contains(question_.at)) return;
    const bool is_over_budget =
        known(question_.budget) && cycle.interval.length() > question_.budget && !cycle.is_piece;
    if (!is_over_budget && !known(question_.at)) return add(cycle, sketch, cycles.rhythm());
    Cycle whole = cycle;
    whole.busy = is_over_budget || cycle.busy == 0 ? cycle.running : cycle.busy;
    add(whole, sketch, cycles.rhythm());
  });
}

void StallGroups::add_slices(const SliceCycles& slices, TaskId id, Findings& findings) {
  const std::int64_t before = findings.cycles;
  slices.for_each(id, [&](const Cycle& slice, const CycleSketch& sketch) {
    if (findings.cycles++ == 0 || slice.interval.length() > findings.worst_cycle.interval.length())
      std::tie(findings.worst_cycle, findings.worst_thread) = std::pair(slice, history_.task(id).ref);
    if (known(question_.at) && slice.interval.contains(question_.at)) add(slice, sketch, {});
  });
  if (findings.cycles == before) return;
  ++findings.threads;
  if (known(question_.at)) return;
  slices.for_each_slow(id, known(question_.budget) ? question_.budget : question_.over,
                       [this](const Cycle& slice, const CycleSketch& sketch) { add(slice, sketch, {}); });
}

void StallGroups::add_sleeps(TaskId id, const Rhythm& rhythm) {
  history_.for_turns(id, {}, [&](const Turn& turn) {
    if (turn.slept() && turn.wait_selected && !turn.older) add(wait_of(id, turn, true, false), sketch_of(turn), rhythm);
  });
}

// Returns false if the thread was running then, which calls for its whole cycle.
bool StallGroups::add_wait_at(const Cycles& cycles, TaskId id) {
  const std::optional<Turn> turn = history_.turn_at(id, question_.at - 1);
  if (turn && turn->run().length() > 0 && question_.at > turn->in) return question_.only_proven || question_.sleeps;
  if (!turn || !turn->wait_selected) return true;
  const bool in_delay = known(turn->ready) && question_.at >= turn->ready;
  const bool in_sleep = !in_delay && turn->slept() && question_.at >= turn->left && !question_.only_proven;
  if (!in_delay && !in_sleep) return true;
  add(wait_of(id, *turn, in_sleep || question_.sleeps, !question_.sleeps), sketch_of(*turn), cycles.rhythm());
  return true;
}

void StallGroups::add(const Cycle& stall, const CycleSketch& sketch, const Rhythm& rhythm) {
  const Nanos lost = stall.lost();
  if (lost <= std::max<Nanos>(question_.over, 0)) return;
  const bool notable = is_notable(stall, rhythm, question_.budget);
  const auto [entry, is_new] = indexes_.try_emplace(signer_->sign(stall, sketch, notable), groups_.size());
  if (is_new) groups_.push_back({notable});
  StallGroup& group = groups_[entry->second];
  ++group.count;
  group.total += lost;
  group.weight += weight_of(stall);
  if (group.threads.empty() || group.threads.back().first != stall.task) group.threads.emplace_back(stall.task, 0);
  ++group.threads.back().second;

  std::vector<Cycle>& examples = group.examples;
  const std::size_t wanted =
      lost >= threshold::least_felt || notable ? threshold::examples_if_felt : threshold::examples_otherwise;
  if (examples.empty() ||
      (examples.size() < std::max(wanted, question_.incidents) && examples_ < threshold::most_examples)) {
    ++examples_;
    examples.push_back(stall);
  } else if (lost > examples.front().lost()) {
    std::ranges::pop_heap(examples, is_worse);
    examples.back() = stall;
  } else {
    return;
  }
  std::ranges::push_heap(examples, is_worse);
}

}  // namespace timehist
