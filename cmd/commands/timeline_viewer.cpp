#include "cmd/commands/timeline_viewer.h"

#include <fmt/format.h>

#include <vector>

#include "cmd/run/inquest.h"
#include "io/screen/screen.h"
#include "io/write/timeline/axis.h"
#include "io/write/viewer/viewer.h"

namespace timehist {
namespace {

// As in 0-3,8.
std::string cpu_list_text(const std::vector<CpuId>& cpus) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(cpus[first]) : fmt::format("{}-{}", cpus[first], cpus[last]));
  }
  return fmt::format("{}", fmt::join(ranges, ","));
}

std::string command_for(const Navigator& navigator, const InputOptions& input, const Criteria& criteria) {
  const StripPlan plan = navigator.plan();
  std::string command =
      fmt::format("timehist timeline{} --time {},{} --at {}", input.as_typed(), exact_time_text(plan.window.begin),
                  exact_time_text(plan.window.end), exact_time_text(navigator.view().time));
  if (!criteria.cpus.empty()) command += " -C " + cpu_list_text(navigator.survey().cpus());
  std::vector<Tid> tids;
  for (const TaskRef& task : plan.threads) {
    if (time_seen(navigator.history(), task.id).overlaps(plan.window)) tids.push_back(task.tid);
  }
  if (!tids.empty()) command += fmt::format(" -t {}", fmt::join(tids, ","));
  if (tids.size() > default_thread_lanes || plan.threads.empty()) command += fmt::format(" --top {}", tids.size());
  return command;
}

void run_until_quit(Viewer& viewer, tui::Screen& screen) {
  for (;;) {
    screen.show(viewer.lines());
    // Keys that have piled up get one picture between them.
    for (tui::Key key = screen.key(); key != tui::key::none; key = screen.key(0)) {
      if (key == tui::key::resize) {
        viewer.resize(screen.size());
      } else if (key == tui::key::hang_up || !viewer.press(key)) {
        return;
      }
    }
  }
}

}  // namespace

std::string browse(Session& session, const InputOptions& input, const std::optional<Focus>& focus, bool color) {
  Filter& filter = session.filter();
  const TimeRange first_view = filter.criteria().time;
  filter.use_times({});
  Inquest inquest(session);
  Survey survey(filter);
  const Outcome& outcome = inquest.run({{&survey}}).outcome;
  const Interval window = first_view.resolve(outcome.span.begin).clipped_to(outcome.span);
  require_lanes(filter, outcome, window);

  const History& history = inquest.history();
  const Question question = timeline_question(filter);
  const Findings findings = investigate(history, question);
  const Sentences sentences(session.names(), question);
  const Digest digest(history);
  Navigator navigator(history, survey, findings);

  tui::Screen screen(color);
  Viewer viewer(
      navigator,
      {timeline_title(session.trace().input), digest, sentences, timeline_warnings(session), screen.has_unicode()},
      screen.size());
  if (focus) {
    navigator.show(window, focus->time, focus->delayed);
  } else if (first_view.start || first_view.stop) {
    navigator.show(window, window.begin + window.length() / 2);
  } else {
    navigator.step_story(1);
  }
  run_until_quit(viewer, screen);
  return command_for(navigator, input, filter.criteria());
}

}  // namespace timehist
