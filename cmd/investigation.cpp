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
    return std::tuple(-it.accounted, -it.duration(), it.interval.begin, it.task().id);
  };
  std::sort(incidents_.begin(), incidents_.end(),
            [&rank](const Incident& a, const Incident& b) { return rank(a) < rank(b); });

  const bool only_notable = !keep_short_ && !known(question_.over) && !question_.at;
  if (only_notable) drop_short_incidents();
  stories_ = group_into_stories(incidents_);
  const bool has_notable = !incidents_.empty() && incidents_.front().accounted > notable_incident;
  for (Story& story : stories_)
    story.maybe_more = ranking_.passed_over() > (only_notable && has_notable ? notable_incident : 0);
}

void Investigation::drop_short_incidents() {
  // Someone who asks for sleeps alone wants the idle ones too.
  const auto is_short = [this](const Incident& it) {
    return question_.delays ? it.accounted <= notable_incident || it.likely == Verdict::Interrupt
                            : it.duration() <= notable_incident;
  };
  if (!std::all_of(incidents_.begin(), incidents_.end(), is_short)) {
    std::erase_if(incidents_, is_short);
  } else if (question_.delays) {
    std::erase_if(incidents_, [](const Incident& it) { return it.likely == Verdict::Interrupt; });
  }
}

}  // namespace timehist
