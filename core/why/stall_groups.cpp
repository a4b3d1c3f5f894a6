#include "core/why/stall_groups.h"

#include <tsl/robin_map.h>

#include <algorithm>

#include "core/why/cycles/slice_cycles.h"

namespace timehist {
namespace {

Cycle wait_of(TaskId id, const Turn& turn, bool with_sleep, bool with_delay) {
  with_sleep &= turn.slept();
  with_delay &= turn.has_delay();
  Cycle stall{.task = id, .cpu = turn.cpu, .prio = turn.prio, .open = turn.open};
  stall.interval = {with_sleep ? turn.left : turn.ready, with_delay ? turn.in : turn.sleep().end};
  stall.asleep = with_sleep ? turn.sleep().length() : 0;
  stall.queued = with_delay ? turn.delay().length() : 0;
  return stall;
}

CycleSketch sketch_of(const Turn& turn) { return {0, turn.behind, 0, turn.site, turn.waker(), turn.state}; }

// Those of some threads.
class StallGroups {
 public:
  StallGroups(const Wakers& wakers, const Question& question)
      : wakers_(wakers), history_(wakers.history()), question_(question), slices_(history_, question.slices) {}

  void add_thread(TaskId id);
  // Of later threads.
  void merge(StallGroups other);

  Findings findings;  // Only what it says of cycles.
  std::vector<StallGroup> groups;
  std::size_t most_examples = threshold::most_examples;

 private:
  void add_cycles(const Cycles& cycles);
  void add_slices(TaskId id);
  void add_sleeps(TaskId id, const Rhythm& rhythm);
  bool add_wait_at(const Cycles& cycles, TaskId id);
  void add(const Cycle& stall, const CycleSketch& sketch, const Rhythm& rhythm);
  void offer_worst(const Cycle& cycle, Nanos usual);
  StallGroup& group_for(const Signature& signature, bool notable);
  void offer_example(const Cycle& stall, StallGroup& group);

  const Wakers& wakers_;
  const History& history_;
  const Question& question_;
  SliceCycles slices_;
  std::optional<Signer> signer_;  // Of the thread at hand.
  std::vector<Signature> signatures_;
  tsl::robin_map<Signature, std::size_t, Signature::Hash> indexes_;
  std::size_t examples_ = 0;
};

void StallGroups::add_thread(TaskId id) {
  signer_.emplace(history_, id);
  if (!question_.slices.empty()) return add_slices(id);
  ++findings.threads;
  const Cycles cycles(wakers_, id, question_.only_proven);
  if (known(question_.at) && add_wait_at(cycles, id)) return;
  question_.sleeps ? add_sleeps(id, cycles.rhythm()) : add_cycles(cycles);
}

void StallGroups::merge(StallGroups other) {
  findings.threads += other.findings.threads;
  findings.cycles += other.findings.cycles;
  if (other.findings.worst_thread.exists()) offer_worst(other.findings.worst_cycle, other.findings.usual_cycle);
  for (std::size_t i = 0; i < other.groups.size(); ++i) {
    const StallGroup& more = other.groups[i];
    StallGroup& group = group_for(other.signatures_[i], more.notable);
    group.count += more.count;
    group.total += more.total;
    group.weight += more.weight;
    group.threads.insert(group.threads.end(), more.threads.begin(), more.threads.end());
    for (const Cycle& stall : more.examples) offer_example(stall, group);
  }
}

// All of a slice's time counts.
void StallGroups::offer_worst(const Cycle& cycle, Nanos usual) {
  const auto badness = [](const Cycle& it) { return it.slice != NameId::None ? it.interval.length() : it.lost(); };
  if (findings.worst_thread.exists() && badness(cycle) <= badness(findings.worst_cycle)) return;
  findings.worst_cycle = cycle;
  findings.worst_thread = history_.task(cycle.task).ref;
  findings.usual_cycle = usual;
}

void StallGroups::add_cycles(const Cycles& cycles) {
  const auto take = [&](const Cycle& cycle, const CycleSketch& sketch) {
    ++findings.cycles;
    offer_worst(cycle, cycles.rhythm().length);
    if (known(question_.at) && !cycle.interval.contains(question_.at)) return;
    const bool is_over_budget = known(question_.budget) && cycle.sure_length() > question_.budget && !cycle.is_piece;
    if (!is_over_budget && !known(question_.at)) return add(cycle, sketch, cycles.rhythm());
    Cycle whole = cycle;
    whole.busy = is_over_budget || cycle.busy == 0 ? cycle.running : cycle.busy;
    add(whole, sketch, cycles.rhythm());
  };
  cycles.for_each(take, known(question_.budget) ? cycles.between_rests().value_or(Cycles::no_time) : Cycles::no_time);
}

void StallGroups::add_slices(TaskId id) {
  const std::int64_t before = findings.cycles;
  slices_.for_each(id, [&](const Cycle& slice, const CycleSketch& sketch) {
    ++findings.cycles;
    offer_worst(slice, unknown);
    if (known(question_.at) && slice.interval.contains(question_.at)) add(slice, sketch, {});
  });
  if (findings.cycles == before) return;
  ++findings.threads;
  if (known(question_.at)) return;
  slices_.for_each_slow(id, known(question_.budget) ? question_.budget : question_.over,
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
  const bool in_delay = turn->has_delay() && question_.at >= turn->ready;
  const bool in_sleep = !in_delay && turn->slept() && turn->sleep().contains(question_.at) && !question_.only_proven;
  if (!in_delay && !in_sleep) return true;
  const bool is_rest = in_sleep && !question_.sleeps && cycles.rests().is_rest(*turn);
  Cycle wait = wait_of(id, *turn, in_sleep || question_.sleeps, !question_.sleeps && !is_rest);
  wait.is_rest = is_rest;
  add(wait, sketch_of(*turn), cycles.rhythm());
  return true;
}

void StallGroups::add(const Cycle& stall, const CycleSketch& sketch, const Rhythm& rhythm) {
  const Nanos lost = stall.lost();
  if (lost <= std::max<Nanos>(question_.over, 0)) return;
  const bool notable = is_notable(stall, rhythm, question_.budget);
  StallGroup& group = group_for(signer_->sign(stall, sketch, notable), notable);
  ++group.count;
  group.total += lost;
  group.weight += weight_of(stall);
  if (group.threads.empty() || group.threads.back().first != stall.task) group.threads.emplace_back(stall.task, 0);
  ++group.threads.back().second;
  offer_example(stall, group);
}

StallGroup& StallGroups::group_for(const Signature& signature, bool notable) {
  if (const auto found = indexes_.find(signature); found != indexes_.end()) return groups[found->second];
  indexes_.emplace(signature, groups.size());
  signatures_.push_back(signature);
  return groups.emplace_back(StallGroup{notable});
}

void StallGroups::offer_example(const Cycle& stall, StallGroup& group) {
  std::vector<Cycle>& examples = group.examples;
  const std::size_t wanted = stall.lost() >= threshold::least_felt || group.notable ? threshold::examples_if_felt
                                                                                    : threshold::examples_otherwise;
  if (examples.empty() || (examples.size() < std::max(wanted, question_.incidents) && examples_ < most_examples)) {
    ++examples_;
    examples.push_back(stall);
  } else if (is_worse(stall, examples.front())) {
    std::ranges::pop_heap(examples, is_worse);
    examples.back() = stall;
  } else {
    return;
  }
  std::ranges::push_heap(examples, is_worse);
}

// Shares of about equal work. They depend on the trace alone, so that the answer does too.
std::vector<std::vector<TaskId>> shares_of_threads(const History& history) {
  constexpr std::size_t most_shares = 8;
  constexpr std::size_t least_turns = 10'000;
  const auto turns_of = [&](std::size_t index) { return history.selected[index] ? history.turns.size(index) : 0; };
  std::size_t total = 0;
  for (std::size_t index = 0; index < history.selected.size(); ++index) total += turns_of(index);
  std::vector<std::vector<TaskId>> shares(std::clamp<std::size_t>(total / least_turns, 1, most_shares));
  std::size_t so_far = 0;
  for (std::size_t index = 0; index < history.selected.size(); ++index) {
    if (turns_of(index) == 0) continue;
    shares[(so_far + turns_of(index) / 2) * shares.size() / total].push_back(static_cast<TaskId>(index));
    so_far += turns_of(index);
  }
  return shares;
}

}  // namespace

std::vector<StallGroup> group_stalls(const Wakers& wakers, const Question& question, Findings& findings) {
  const std::vector<std::vector<TaskId>> shares = shares_of_threads(wakers.history());
  std::vector<std::optional<StallGroups>> parts(shares.size());
  wakers.history().in_parallel(shares.size(), [&](std::size_t share) {
    StallGroups part(wakers, question);  // Apart from the others, which must not share its cache lines.
    part.most_examples /= shares.size();
    for (const TaskId id : shares[share]) part.add_thread(id);
    parts[share].emplace(std::move(part));
  });
  StallGroups& all = *parts.front();
  all.most_examples = threshold::most_examples;
  for (std::optional<StallGroups>& part : std::span(parts).subspan(1)) all.merge(std::move(*part));
  findings = std::move(all.findings);
  return std::move(all.groups);
}

}  // namespace timehist
