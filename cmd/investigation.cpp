#include "cmd/investigation.h"

#include <algorithm>
#include <tuple>

#include "core/analysis/why/inquiry.h"

namespace timehist {

void Investigation::explain(const ReadOptions& read) {
  incidents_ = ranking_.take_candidates();
  for (Inquiry inquiry(incidents_); inquiry.needs_pass();)
    session_.run_again({{&inquiry}, read, nullptr, inquiry.last_time_asked()});
  for (Incident& incident : incidents_) judge(incident);
  const auto rank = [](const Incident& it) {
    return std::tuple(-it.accounted, it.is_join, -it.duration(), it.interval.begin, it.task().id);
  };
  std::sort(incidents_.begin(), incidents_.end(),
            [&rank](const Incident& a, const Incident& b) { return rank(a) < rank(b); });

  const bool only_notable = !keep_short_ && !known(question_.over) && !question_.at;
  if (only_notable) drop_short_incidents();
  stories_ = group_into_stories(incidents_);
  for (Story& story : stories_) {
    const bool short_ones_count = !only_notable || story.worst().duration() <= notable_incident;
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
