#include "cmd/investigation.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace timehist {

void Investigation::rank(const ReadOptions& read) {
  incidents_ = ranking_.take_candidates();
  if (!question_.sleeps && incidents_.size() <= Question{}.candidates) {
    put_in_order();
    last_inquiry_.emplace(incidents_);
    return;
  }
  for (Inquiry inquiry(incidents_); inquiry.needs_pass();)
    session_.run_again({{&inquiry}, read, nullptr, inquiry.last_time_asked()});
  for (Incident& incident : incidents_) judge(incident);
  put_in_order();
  tell_stories();
}

std::vector<const Incident*> Investigation::possible_leaders(std::size_t count) const {
  std::vector<const Incident*> leaders;
  if (!last_inquiry_) {
    for (const Story& story : std::span(stories_).first(std::min(count, stories_.size())))
      leaders.push_back(&story.worst());
    return leaders;
  }
  std::set<TaskId> threads;  // Each has a story of its own.
  for (auto incident = incidents_.begin(); incident != incidents_.end() && threads.size() < count; ++incident)
    threads.insert(leaders.emplace_back(&*incident)->task().id);
  return leaders;
}

std::optional<PassResult> Investigation::conclude(Pass last) {
  if (last_inquiry_ && last_inquiry_->needs_pass()) {
    last.until = std::max(last.until.value_or(0), last_inquiry_->last_time_asked());
    last.sinks.push_back(&*last_inquiry_);
  }
  std::optional<PassResult> result;
  if (!last.sinks.empty()) result = session_.run_again(last);
  if (!last_inquiry_) return result;
  last_inquiry_.reset();
  for (Incident& incident : incidents_) judge(incident);
  tell_stories();
  return result;
}

void Investigation::put_in_order() {
  const auto rank = [](const Incident& it) {
    return std::tuple(-it.accounted, it.is_join, -it.duration(), it.interval.begin, it.task().id);
  };
  std::sort(incidents_.begin(), incidents_.end(),
            [&rank](const Incident& a, const Incident& b) { return rank(a) < rank(b); });
  if (only_notable()) drop_short_incidents();
}

void Investigation::tell_stories() {
  stories_ = group_into_stories(incidents_);
  for (Story& story : stories_) {
    const bool short_ones_count = !only_notable() || story.worst().duration() <= notable_incident;
    story.maybe_more = ranking_.passed_over(story.worst()) > (short_ones_count ? 0 : notable_incident);
  }
}

void Investigation::drop_short_incidents() {
  // A thread that slept until its own timer is not late. One that a task woke may be: that task may have held a lock,
  // or answered over loopback. And one that slept through the last half of the trace may be stuck.
  const Nanos span = session_.result().outcome.span.length();
  const auto is_idle_wait = [span](const Incident& it) {
    return it.accounted == 0 && it.whole.kind != PartKind::AsleepOnTask && !it.may_be_answered &&
           !(it.never_ended() && it.duration() >= span / 2);
  };
  if (question_.delays) std::erase_if(incidents_, is_idle_wait);
  const auto is_short = [](const Incident& it) { return it.duration() <= notable_incident; };
  if (!std::all_of(incidents_.begin(), incidents_.end(), is_short)) std::erase_if(incidents_, is_short);
}

}  // namespace timehist
