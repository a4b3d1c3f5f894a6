#include "core/views/timeline/detail.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

namespace timehist {
namespace {

// Beyond these, a thread's worst delay comes without the other lanes.
constexpr std::size_t most_framed_threads = 2000;
// The worst delays of this many threads are kept however small the budget is: those that the latency table lists.
constexpr std::uint64_t least_kept_threads = 500;

// The survey's milestones cut the window into blocks with equal numbers of slices. These are some in a row.
struct Blocks {
  std::int64_t begin;
  std::int64_t end;

  std::int64_t count() const { return end - begin; }
};

class BlockSet {
 public:
  // Each run after the first costs `slices_at_edge` more, for the slices and waits that reach out of it.
  BlockSet(std::int64_t slices_in_block, std::int64_t slices_at_edge)
      : slices_in_block_(slices_in_block), slices_at_edge_(slices_at_edge), slices_(-slices_at_edge) {}

  const std::vector<Blocks>& runs() const { return runs_; }

  // It adds them only if the set then has at most `most` slices.
  bool add(Blocks blocks, std::int64_t most) {
    const auto first = std::ranges::lower_bound(runs_, blocks.begin, {}, &Blocks::end);
    const auto last = std::ranges::upper_bound(runs_, blocks.end, {}, &Blocks::begin);
    std::int64_t slices = slices_;
    for (const Blocks& run : std::span(first, last)) {
      blocks = {std::min(blocks.begin, run.begin), std::max(blocks.end, run.end)};
      slices -= cost_of(run);
    }
    slices += cost_of(blocks);
    if (slices > std::max(most, slices_)) return false;
    slices_ = slices;
    runs_.insert(runs_.erase(first, last), blocks);
    return true;
  }

  // Adds as much as fits around the `anchors`, of `total` blocks: more before one than after, and most for the first.
  void grow(std::span<const std::int64_t> anchors, std::int64_t total, std::int64_t most) {
    BlockSet best = *this;
    for (std::int64_t fits = 0, too_far = 4 * total * std::ssize(anchors); fits + 1 < too_far;) {
      const std::int64_t reach = (fits + too_far) / 2;
      BlockSet grown = *this;
      bool added = true;
      for (std::int64_t i = 0; added && i < std::ssize(anchors) && i < reach; ++i) {
        const std::int64_t own = reach / (i + 1);
        added = grown.add({std::max<std::int64_t>(anchors[i] + 1 - own, 0), std::min(anchors[i] + 1 + own / 3, total)},
                          most);
      }
      (added ? fits : too_far) = reach;
      if (added) best = std::move(grown);
    }
    *this = std::move(best);
  }

 private:
  std::int64_t cost_of(Blocks run) const { return run.count() * slices_in_block_ + slices_at_edge_; }

  std::int64_t slices_in_block_;
  std::int64_t slices_at_edge_;
  std::int64_t slices_;
  std::vector<Blocks> runs_;  // In order, and apart.
};

// Each CPU has a slice across an edge, and each live thread a wait, but no thread more waits than it has slices.
std::int64_t slices_across_an_edge(const Survey& survey, const TaskTable& tasks, std::size_t edges) {
  const Interval window = survey.window();
  auto slices = static_cast<double>(survey.cpus().size());
  tasks.for_each([&](const Task& task) {
    const Interval life = life_of(task).clipped_to(window);
    slices += std::min(static_cast<double>(life.length()) / static_cast<double>(window.length()),
                       survey[task.ref.id].slices / static_cast<double>(edges + 1));
  });
  return static_cast<std::int64_t>(slices);
}

// What the reader can jump to, likeliest first: each story's worst stall, and then threads and repeats in turn.
std::vector<Interval> jump_targets(const Survey& survey, const std::vector<std::vector<ListedStall>>& stories) {
  std::vector<std::pair<std::size_t, Interval>> ranked;
  for (std::size_t story = 0; story < stories.size(); ++story) {
    for (std::size_t repeat = 0; repeat < stories[story].size(); ++repeat)
      ranked.emplace_back(repeat * (story + 1), stories[story][repeat].interval);
  }
  for (std::size_t i = 0; i < std::min(survey.ranking().size(), most_framed_threads); ++i) {
    const SurveyedThread& thread = survey[survey.ranking()[i].id];
    if (known(thread.worst_delay))
      ranked.emplace_back(i + 1, Interval{thread.worst_delay_end - thread.worst_delay, thread.worst_delay_end});
  }
  std::stable_sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<Interval> targets;
  targets.reserve(ranked.size());
  for (const auto& [rank, interval] : ranked) targets.push_back(interval);
  return targets;
}

std::vector<Interval> stretches_within(std::int64_t budget, const Survey& survey, const TaskTable& tasks,
                                       const std::vector<std::vector<ListedStall>>& stories) {
  const std::vector<Nanos>& milestones = survey.milestones();
  const std::int64_t total = std::ssize(milestones) + 1;
  const auto block_of = [&](Nanos time) { return std::ranges::lower_bound(milestones, time) - milestones.begin(); };
  std::vector<std::int64_t> anchors;
  anchors.reserve(stories.size());
  for (const std::vector<ListedStall>& stalls : stories) anchors.push_back(block_of(stalls.front().interval.end));
  if (anchors.empty()) anchors.push_back(0);
  std::vector<Blocks> frames;
  for (const Interval target : jump_targets(survey, stories)) {
    const auto spare = static_cast<Nanos>(Detail::margin * static_cast<double>(target.length())) + 1;
    frames.push_back({block_of(target.begin - spare), block_of(target.end + spare) + 1});
  }

  BlockSet kept(static_cast<std::int64_t>(survey.stride()), slices_across_an_edge(survey, tasks, frames.size()));
  // A story gets the end of its worst stall even if the whole is too long.
  kept.grow(anchors, total, budget / 4);
  for (const Blocks& frame : frames) kept.add(frame, budget - budget / 4);
  // The summary is of least use for the shortest, so they get the rest.
  std::stable_sort(frames.begin(), frames.end(), [](Blocks a, Blocks b) { return a.count() < b.count(); });
  for (const Blocks& frame : frames) kept.add(frame, budget);
  kept.grow(anchors, total, budget);

  std::vector<Interval> stretches;
  for (const Blocks& run : kept.runs()) {
    const Interval whole{run.begin > 0 ? milestones[run.begin - 1] : 0,
                         run.end < total ? milestones[run.end - 1] : end_of_time};
    if (const Interval stretch = whole.clipped_to(survey.window()); stretch.length() > 0) stretches.push_back(stretch);
  }
  return stretches;
}

}  // namespace

Detail::Detail(const Survey& survey, const TaskTable& tasks, const std::vector<std::vector<ListedStall>>& stories,
               std::uint64_t budget)
    : survey_(survey),
      expected_slices_(std::min(survey.slices(), budget)),
      stretches_{survey.window()},
      least_worst_delay_(end_of_time),
      targets_(1) {
  if (survey.slices() <= budget) return;
  stretches_ = stretches_within(static_cast<std::int64_t>(budget), survey, tasks, stories);

  const std::uint64_t kept_threads = std::max(budget / 20, least_kept_threads);
  least_worst_delay_ =
      kept_threads < survey.ranking().size() ? survey[survey.ranking()[kept_threads].id].worst_delay : unknown;

  for (const std::vector<ListedStall>& stalls : stories) {
    for (const ListedStall& stall : stalls) targets_.push_back({stall, 0});
  }
  std::sort(targets_.begin(), targets_.end(), [](const Target& a, const Target& b) {
    return std::tie(a.stall.thread, a.stall.interval.begin) < std::tie(b.stall.thread, b.stall.interval.begin);
  });
  constexpr std::uint64_t least_allowance = 32;
  next_target_.resize(index_of(targets_.back().stall.thread) + 1);
  for (std::size_t i = targets_.size(); --i > 0;) {
    targets_[i].allowance = std::max(budget / 4 / targets_.size(), least_allowance);
    next_target_[index_of(targets_[i].stall.thread)] = static_cast<std::uint32_t>(i);
  }
  targets_.emplace_back();
}

[[gnu::noinline]] bool Detail::is_target(TaskId thread, Interval turn, Nanos begin) {
  if (thread == TaskId::None) return false;
  const SurveyedThread& surveyed = survey_[thread];
  if (surveyed.worst_delay_end == begin && surveyed.worst_delay > least_worst_delay_) return true;
  if (index_of(thread) >= next_target_.size()) return false;
  std::uint32_t& next = next_target_[index_of(thread)];
  while (targets_[next].stall.thread == thread && targets_[next].stall.interval.end < turn.begin) ++next;
  Target& target = targets_[next];
  if (target.stall.thread != thread || target.stall.interval.begin > turn.end || target.allowance == 0) return false;
  --target.allowance;
  return true;
}

}  // namespace timehist
