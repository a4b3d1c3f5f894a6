#include "cmd/commands/timeline_frame.h"

#include <boost/algorithm/string/replace.hpp>
#include <filesystem>

#include "core/views/timeline/moment.h"
#include "io/base/units.h"

namespace timehist {

Focus focus_on(Moment moment, Session& session, bool keeps_range) {
  Filter& filter = session.filter();
  const TimeRange range = filter.criteria().time;
  moment = session.on_trace_clock(moment);
  filter.use_times({moment, moment});
  Survey survey(filter);
  const PassResult result = session.run_again({{&survey}});
  const Interval span = result.outcome.span;
  Focus focus{moment.resolve(span.begin)};
  if (!span.contains(focus.time)) {
    if (focus.time > span.end && !result.corruption.empty()) throw Error(result.corruption);
    throw Error(fmt::format("--at: {} is outside the trace, which {} at {}", time_text(focus.time),
                            focus.time < span.begin ? "starts" : "ends",
                            time_text(focus.time < span.begin ? span.begin : span.end)));
  }
  if (!range.resolve(span.begin).contains(focus.time))
    throw Error(fmt::format("--at: {} is outside --time; leave one of them out", time_text(focus.time)));

  Interval delay{0, 0};
  if (!survey.ranking().empty()) {
    if (const TaskId worst = survey.ranking().front().id; known(survey[worst].worst_delay)) {
      focus.delayed = worst;
      delay = {survey[worst].worst_delay_end - survey[worst].worst_delay, survey[worst].worst_delay_end};
    }
  }
  const Interval window = window_around(focus.time, delay);
  filter.use_times(keeps_range ? range : TimeRange{Moment{window.begin}, Moment{window.end}});
  return focus;
}

Question timeline_question(const Filter& filter) {
  constexpr std::size_t most_stories = 20;
  return {.only_proven = !filter.criteria().by_task(), .stories = most_stories};
}

std::string timeline_title(const Input& input) {
  const std::filesystem::path path(input.name());
  return (path.has_filename() ? path : path.parent_path()).filename();
}

std::string timeline_subtitle(const Survey& survey) {
  const Interval window = survey.window();
  return fmt::format("{} from {} on {}", duration_text(window.length()), time_text(window.begin),
                     counted(survey.cpus().size(), "CPU"));
}

std::vector<std::string> timeline_warnings(Session& session) {
  const PassResult& result = session.result();
  std::vector<std::string> lines;
  for (const Caveat& caveat : session.caveats()) lines.push_back(caveat.text);
  if (!result.corruption.empty()) lines.push_back(result.corruption);
  const Input& input = session.trace().input;
  for (std::string& line : lines) boost::replace_all(line, input.name(), timeline_title(input));
  return lines;
}

void require_lanes(const Filter& filter, const Outcome& outcome, Interval window) {
  if (outcome.span.length() == 0)
    throw Error("the trace covers no time, so there is nothing to draw; record for longer");
  if (window.length() == 0) {
    throw Error(fmt::format("--time leaves nothing to draw; give a stretch of the trace, which starts at {}",
                            time_text(outcome.span.begin)));
  }
  for (CpuId cpu = 0; cpu < outcome.coverage.cpu_count; ++cpu) {
    if (filter.selects(cpu) && outcome.coverage.has(cpu)) return;
  }
  throw Error("-C leaves nothing to draw; 'timehist info' lists the CPUs that were recorded");
}

}  // namespace timehist
