#include "cmd/commands/timeline_page.h"

#include "cmd/cli/diagnostics.h"
#include "cmd/commands/timeline_frame.h"
#include "cmd/run/event_patterns.h"
#include "cmd/run/inquest.h"
#include "core/views/timeline/detail.h"
#include "io/base/units.h"
#include "io/marks/mark_decoder.h"
#include "io/write/timeline/page.h"

namespace timehist {
namespace {

constexpr std::size_t overview_columns = 1024;

// The summary has lanes for every CPU and the worst threads, in as many columns as a fixed number of cells allows.
StripPlan summary_plan(const Survey& survey, const std::vector<Story>& stories) {
  constexpr std::size_t most_threads = 40;
  constexpr std::size_t most_cells = 200'000;
  StripPlan plan{survey.window(), 0, survey.cpus()};
  for (const Story& story : stories) {
    plan.threads.insert(plan.threads.end(), story.thread_lanes.begin(), story.thread_lanes.end());
    plan.threads.push_back(story.cause.culprit);
  }
  plan.threads.insert(plan.threads.end(), survey.ranking().begin(),
                      survey.ranking().begin() + std::min(survey.ranking().size(), most_threads));
  plan.columns = std::min<std::size_t>(most_cells / (plan.cpus.size() + plan.threads.size() + 1), 4096);
  return plan;
}

std::vector<std::vector<ListedStall>> listed_stalls(const Findings& findings) {
  std::vector<std::vector<ListedStall>> stories;
  for (const Story& story : findings.stories) {
    std::vector<ListedStall>& stalls = stories.emplace_back();
    for (const Cycle& stall : page_repeats(story)) stalls.push_back({stall.task, stall.interval});
  }
  return stories;
}

std::vector<std::pair<std::string, std::string>> page_facts(const PassResult& result, const Survey& survey) {
  const TraceInfo& info = *result.info;
  const Interval window = survey.window();
  std::vector<std::pair<std::string, std::string>> facts{
      {"Format", info.format},
      {"Kernel", info.kernel},
      {"Architecture", info.arch},
      {"Clock", info.clock},
      {"CPUs", std::to_string(result.outcome.coverage.cpu_count)},
      {"Shown",
       fmt::format("{} to {} s ({})", time_text(window.begin), time_text(window.end), duration_text(window.length()))},
      {"Slices", std::to_string(survey.slices())},
      {"Selected", survey.selects() ? counted(survey.ranking().size(), "thread") : ""},
      {"Made by", "timehist " TIMEHIST_VERSION}};
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  return facts;
}

}  // namespace

void make_page(Session& session, const PageOptions& options, OutputFile& file) {
  Filter& filter = session.filter();
  Inquest inquest(session);
  Survey survey(filter);
  Latency latency(GroupBy::Thread, DelayKind::All, filter);
  Pass first{{&survey, &latency}};
  first.opened = [&options](const TraceInfo& info) { check_event_patterns(options.events, "--events", info); };
  const PassResult& result = inquest.run(first);
  check_event_patterns(options.events, "--events", result);
  require_lanes(filter, result.outcome);

  const Question question = timeline_question(filter);
  const Findings findings = investigate(inquest.history(), question);
  Detail detail(survey, result.outcome.tasks, listed_stalls(findings), options.max_slices);
  PageColumns columns(result.outcome.span.begin, detail, filter, session.names());
  Overview overview(survey.window(), overview_columns, filter);
  Pass last{{&columns, &overview}, {.marks = options.events}};
  std::optional<Strip> summary;
  if (survey.slices() > options.max_slices)
    last.sinks.push_back(&summary.emplace(summary_plan(survey, findings.stories)));
  const PassResult drawn = session.run_again(last);
  columns.add_program_slices(inquest.history().slices, options.max_slices);
  MarkDecoder decoder(*drawn.info);
  if (!options.events.empty()) columns.describe_marks(decoder);

  PageContent content{session.names(),
                      result.outcome,
                      survey,
                      overview,
                      latency,
                      timeline_title(session.trace().input),
                      timeline_subtitle(survey),
                      findings,
                      Sentences(session.names(), question)};
  content.facts = page_facts(result, survey);
  content.warnings = timeline_warnings(session);
  if (summary) {
    columns.add_summary(*summary);
    say(content.warnings.emplace_back(
        fmt::format("the trace has {} slices, so the page has {} of them in full, around the incidents and the worst "
                    "delays, and a summary of the rest; choose a part with --time, or raise --max-slices",
                    survey.slices(), columns.slices())));
  }
  if (columns.marks_left_out() > 0) {
    say(content.warnings.emplace_back(
        fmt::format("{} of --events are not marked: a page marks the first {} among the slices that it has in full; "
                    "choose a part with --time",
                    counted(columns.marks_left_out(), "event"), PageColumns::most_marks)));
  }
  write_page(content, columns, file);
}

}  // namespace timehist
