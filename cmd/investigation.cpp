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
    return std::tuple(-it.accounted, it.exit, -it.duration(), it.interval.begin, it.task().id);
  };
  std::sort(incidents_.begin(), incidents_.end(),
            [&rank](const Incident& a, const Incident& b) { return rank(a) < rank(b); });
  if (!known(question_.over) && !question_.at) set_lesser_ones_aside();
}

void Investigation::tell_stories() {
  stories_ = group_into_stories(incidents_, session_.trace().stacks);
  for (Story& story : stories_) {
    const bool short_ones_count = !only_notable() || story.worst().duration() <= notable_incident;
    story.maybe_more = ranking_.passed_over(story.worst()) > (short_ones_count ? 0 : notable_incident);
  }
}

// They are dropped, or with `keep_short_` go last, so that the same incident is the worst either way.
void Investigation::set_lesser_ones_aside() {
  // A thread that slept until its own timer is not late. One that a task woke may be: that task may have held a lock,
  // or answered over loopback. And one that slept through the last half of the trace may be stuck.
  const Nanos span = session_.result().outcome.span.length();
  const auto may_be_late = [&](const Incident& it) {
    return !question_.delays || it.accounted > 0 || it.whole.kind == PartKind::AsleepOnTask || it.may_be_answered ||
           (it.never_ended() && it.duration() >= span / 2);
  };
  const auto is_long = [](const Incident& it) { return it.duration() > notable_incident; };
  auto lesser = std::stable_partition(incidents_.begin(), incidents_.end(), may_be_late);
  if (std::any_of(incidents_.begin(), lesser, is_long))
    lesser = std::stable_partition(incidents_.begin(), lesser, is_long);
  if (keep_short_) return;
  std::for_each(lesser, incidents_.end(),
                [this](const Incident& it) { longest_dropped_ = std::max(longest_dropped_, it.duration()); });
  incidents_.erase(lesser, incidents_.end());
}

std::optional<SleepTotals> Investigation::weighty_sleeps_left_out() const {
  if (!only_notable() || !question_.delays) return std::nullopt;
  SleepTotals rest = overview().sleeps;
  for (const Incident& incident : incidents_) {
    if (incident.kind == Incident::Kind::Sleep) rest.add(incident.wait, -1);
  }
  const Incident none{.interval = {0, 0}};
  const Incident& worst = incidents_.empty() ? none : incidents_.front();
  const bool stands_out = std::max(longest_dropped_, rest.blocked) > 2 * std::max(worst.accounted, notable_incident);
  return stands_out && rest.time > worst.duration() / 2 ? std::optional(rest) : std::nullopt;
}

}  // namespace timehist
