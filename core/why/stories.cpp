#include "core/why/stories.h"

#include <algorithm>
#include <set>

#include "core/base/sort_by_key.h"

namespace timehist {
namespace {

constexpr std::size_t no_story = ~std::size_t{0};

struct Example {
  Cycle stall;
  std::size_t group = 0;
  Verdict verdict = Verdict::Unknown;
  Verdict root = Verdict::Unknown;
  std::uint64_t name = 0;  // Of the chain's last task or the rival, as a family.
  std::string subject = {};
  bool has_chain = false;
  bool is_told = true;
};

std::uint64_t name_key(const History& history, const Diagnosis& cause) {
  switch (cause.root) {
    case Verdict::Contention:
    case Verdict::Affinity:
    case Verdict::Yield:
    case Verdict::Steal:
    case Verdict::IdleExit:
    case Verdict::RunnableOnIdleCpu:
    case Verdict::Unknown:
      if (!cause.has_chain()) return cause.root == Verdict::Affinity ? cause.own().cpu : 0;
      break;
    case Verdict::Quota: return static_cast<std::uint32_t>(cause.chain.back().process());
    case Verdict::Deadlock: return static_cast<std::uint32_t>(cause.chain.front().process());
    case Verdict::Stopped: return history.family_of(cause.other.id);
    default:
      if (has_rival(cause.root)) return history.family_of(cause.leaf().task.id);
  }
  return history.family_of(cause.chain.back().id);
}

// For each selected thread, the stalls of others that it is the root of, with its time in each.
using Roots = std::multimap<TaskId, std::pair<Interval, Nanos>>;

void note_roots(const History& history, const Tally& tally, const Cycle& stall, Roots& roots) {
  std::map<TaskId, Nanos> times;
  for (const Tally::Node& node : tally.nodes()) {
    const bool is_end = node.part.kind == PartKind::Queued ||
                        (node.is_leaf && tally.nodes()[node.parent].part.kind != PartKind::Queued);
    if (is_end && node.parent != Tally::whole && history.is_selected(node.part.task.id))
      times[node.part.task.id] += node.part.time;
  }
  for (const auto& [task, time] : times) {
    if (time >= threshold::least_felt) roots.emplace(task, std::pair(stall.interval, time));
  }
}

bool is_told_elsewhere(const Example& example, const Roots& roots) {
  const auto [first, last] = roots.equal_range(example.stall.task);
  const Nanos lost = example.stall.lost();
  return !example.has_chain && std::any_of(first, last, [&](const auto& it) {
    return 2 * std::min(it.second.second, it.second.first.clipped_to(example.stall.interval).length()) >= lost;
  });
}

struct Followed {
  std::vector<Example> examples;
  Roots roots;
};

Followed follow_group(std::vector<Cycle> stalls, std::size_t index, Explainer explainer, const History& history,
                      bool only_proven) {
  Followed followed;
  std::ranges::sort(stalls, is_worse);
  // No group may use up the effort that the others need.
  const std::size_t last_step = explainer.steps() + threshold::most_steps / (index + 4) / (index + 4);
  for (const Cycle& stall : stalls) {
    Tally tally;
    explainer.explain(stall, tally);
    const Diagnosis cause = diagnose(history, tally, stall.interval.begin);
    const bool is_told = !only_proven || cause.is_certain_loss();
    followed.examples.push_back(
        {stall, index, cause.verdict, cause.root, name_key(history, cause), cause.subject, cause.has_chain(), is_told});
    if (is_told && cause.has_chain() && cause.verdict != Verdict::Quota)
      note_roots(history, tally, stall, followed.roots);
    if (explainer.steps() > last_step) break;
  }
  return followed;
}

std::vector<Example> follow_examples(std::vector<StallGroup>& groups, const Explainer& explainer,
                                     const History& history, bool only_proven) {
  std::vector<Followed> each(groups.size());
  history.in_parallel(groups.size(), [&](std::size_t index) {
    each[index] = follow_group(std::move(groups[index].examples), index, explainer, history, only_proven);
  });
  Followed all;
  for (Followed& followed : each) {
    std::ranges::move(std::exchange(followed.examples, {}), std::back_inserter(all.examples));
    all.roots.merge(followed.roots);
  }
  for (Example& example : all.examples) example.is_told &= !is_told_elsewhere(example, all.roots);
  return std::move(all.examples);
}

class StoryIndex {
 public:
  std::size_t of(const Example& example) {
    const auto by_subject = by_subject_.find({example.verdict, example.root, example.subject});
    if (by_subject != by_subject_.end()) return by_subject->second;
    // Each waiter may have a word of its own in one lock, whereas two cgroups or interrupts are two things.
    const bool by_name = example.subject.empty() || example.verdict == Verdict::Lock;
    const std::size_t index =
        by_name ? by_name_.try_emplace({example.verdict, example.root, example.name}, count_).first->second : count_;
    if (!example.subject.empty()) by_subject_[{example.verdict, example.root, example.subject}] = index;
    count_ = std::max(count_, index + 1);
    return index;
  }

 private:
  std::map<std::tuple<Verdict, Verdict, std::string>, std::size_t> by_subject_;
  std::map<std::tuple<Verdict, Verdict, std::uint64_t>, std::size_t> by_name_;
  std::size_t count_ = 0;
};

void add_figures(Story& story, std::int64_t count, Nanos total, double weight, bool notable) {
  story.count += count;
  story.total += total;
  story.weight += weight;
  story.notable |= notable && count > 0;
}

template <typename T>
void add_once(std::vector<T>& items, const T& item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(item);
}

// The CPUs that the thread or its chain queued on, the chain from its root, and the thread itself.
void choose_lanes(const Diagnosis& cause, Story& story) {
  constexpr std::size_t most_links = 3;
  for (const Part& part : cause.path) {
    if (part.kind == PartKind::Queued && part.cpu != no_cpu) add_once(story.cpu_lanes, part.cpu);
  }
  if (cause.other.exists()) story.thread_lanes.push_back(cause.other);
  for (std::size_t i = cause.chain.size(); i-- > 0;) {
    if (i < most_links || i + 1 == cause.chain.size()) add_once(story.thread_lanes, cause.chain[i]);
  }
}

}  // namespace

std::vector<Story> gather_stories(std::vector<StallGroup> groups, const Explainer& explainer, const History& history,
                                  bool only_proven) {
  sort_by_key(groups, [](const StallGroup& it) { return std::pair(!it.notable, -it.weight); });
  std::vector<Example> examples = follow_examples(groups, explainer, history, only_proven);
  std::vector<Story> stories;
  std::vector<std::set<TaskId>> threads;
  StoryIndex index;
  for (auto example = examples.begin(); example != examples.end();) {
    StallGroup& group = groups[example->group];
    std::map<std::size_t, double> votes;
    std::map<TaskId, std::int64_t> followed;
    for (const std::size_t number = example->group; example != examples.end() && example->group == number; ++example) {
      const Cycle& stall = example->stall;
      const std::size_t story = example->is_told ? index.of(*example) : no_story;
      votes[story] += weight_of(stall);
      ++followed[stall.task];
      --group.count;
      group.total -= stall.lost();
      group.weight -= weight_of(stall);
      if (story == no_story) continue;
      stories.resize(std::max(stories.size(), story + 1));
      threads.resize(stories.size());
      add_figures(stories[story], 1, stall.lost(), weight_of(stall), group.notable);
      stories[story].stalls.push_back(stall);
      threads[story].insert(stall.task);
    }
    // The stalls that were only counted go where most of the examples' weight went.
    const std::size_t story = std::ranges::max_element(votes, {}, [](const auto& it) { return it.second; })->first;
    if (story == no_story || group.count == 0) continue;
    add_figures(stories[story], group.count, group.total, group.weight, group.notable);
    for (const auto& [task, count] : group.threads) {
      if (!followed.contains(task) || count > followed[task]) threads[story].insert(task);
    }
  }
  for (std::size_t i = 0; i < stories.size(); ++i) {
    Story& story = stories[i];
    std::ranges::sort(story.stalls, is_worse);
    story.threads = {history.task(story.worst().task).ref};
    threads[i].erase(story.worst().task);
    for (const TaskId task : threads[i]) story.threads.push_back(history.task(task).ref);
  }
  std::ranges::stable_sort(stories, {}, [](const Story& it) { return std::pair(!it.notable, -it.weight); });
  return stories;
}

void describe(Story& story, Explainer& explainer, const Wakers& wakers, bool only_proven) {
  const History& history = wakers.history();
  const Cycle& worst = story.worst();
  Tally tally;
  explainer.explain(worst, tally);
  story.parts = tally.tree();
  story.cause = diagnose(history, tally, worst.interval.begin);
  choose_lanes(story.cause, story);
  const std::size_t last_step = explainer.steps() + threshold::most_steps / 16;
  for (std::size_t i = 1;
       i < std::min(story.stalls.size(), threshold::stalls_described) && explainer.steps() < last_step; ++i)
    explainer.explain(story.stalls[i], tally);
  // Lesser parts that all the stalls share may together outweigh what each is mostly made of. And where threads hold
  // each other up, the one that the sentence is about must not be named as the cause.
  Diagnosis all = diagnose(history, tally, worst.interval.begin);
  const auto blames_itself = [&worst](const Diagnosis& it) {
    return it.culprit.id == worst.task || it.other.id == worst.task;
  };
  if (all.verdict == story.cause.verdict && all.root == story.cause.root &&
      blames_itself(all) <= blames_itself(story.cause))
    story.cause = std::move(all);

  story.rhythm = Cycles(wakers, worst.task, only_proven).rhythm();
  story.began_earlier =
      !worst.is_piece && worst.interval.begin <= std::max(history.outcome->span.begin, history.remembered_from);
  story.lost_events = worst.unseen > 0 || (worst.busy > 0 && history.lost_events_in(worst.interval));
  explainer.for_each_wait(
      worst, [&](PartKind, Interval wait, const Turn&) { story.lost_events |= history.lost_events_in(wait); });
  if (const auto first = history.turn_at(worst.task, worst.interval.begin);
      first && first->ready == worst.interval.begin)
    story.woken_by = history.task(wakers.of(worst.task, *first)).ref;
}

}  // namespace timehist
