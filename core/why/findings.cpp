#include "core/why/findings.h"

#include <algorithm>

#include "core/why/cycles/slice_cycles.h"
#include "core/why/incidents.h"
#include "core/why/stories.h"

namespace timehist {
namespace {

// The master of nginx or PostgreSQL hardly runs, and people name it when they mean its workers.
TaskRef find_idle_parent(const History& history) {
  std::size_t own_turns = 0;
  std::size_t childrens_turns = 0;
  TaskRef parent;
  history.outcome->tasks.for_each([&](const Task& task) {
    const std::size_t turns = history.turns.size(index_of(task.ref.id));
    if (history.is_selected(task.ref.id)) {
      own_turns += turns;
    } else if (const TaskRef& forker = history.task(task.parent).ref;
               history.is_selected(forker.id) && forker.process() != task.ref.process()) {
      childrens_turns += turns;
      parent = forker;
    }
  });
  return childrens_turns > static_cast<std::size_t>(threshold::hang_ratio) * own_turns ? parent : TaskRef{};
}

void name_slices(Story& story, const History& history, const NameList& patterns) {
  const Cycle& worst = story.worst();
  if (worst.slice != NameId::None) story.rhythm = SliceCycles(history, patterns).rhythm(worst.task);
  const Interval incident = story.worst_incident.interval;
  story.inner_slice = slice_during(history, worst.task, incident);
  if (story.inner_slice == history.names[worst.slice]) story.inner_slice = {};
  if (const TaskId culprit = story.cause.culprit.id; culprit != worst.task)
    story.culprit_slice = slice_during(history, culprit, incident);
}

}  // namespace

Findings investigate(const History& history, const Question& question) {
  Findings findings;
  const Wakers wakers(history);
  Explainer explainer(wakers, question.only_proven);
  std::vector<StallGroup> groups = group_stalls(wakers, question, findings);
  std::vector<Story>& stories = findings.stories;
  stories = gather_stories(std::move(groups), explainer, history, question.only_proven);
  findings.incidents = list_incidents(stories, question.incidents, explainer, history);
  for (; stories.size() > question.stories; stories.pop_back()) {
    ++findings.more_stories;
    findings.more_notable += stories.back().notable ? 1 : 0;
  }
  history.in_parallel(stories.size(), [&](std::size_t index) {
    Story& story = stories[index];
    Explainer own = explainer;
    describe(story, own, wakers, question.only_proven);
    story.worst_incident = worst_incident_of(story, own, history);
    name_slices(story, history, question.slices);
  });
  if (!question.only_proven) findings.idle_parent = find_idle_parent(history);
  return findings;
}

}  // namespace timehist
