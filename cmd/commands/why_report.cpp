#include "cmd/commands/why_report.h"

#include "cmd/cli/diagnostics.h"
#include "core/why/incidents.h"
#include "core/why/related_events.h"
#include "io/base/name_forms.h"
#include "io/base/units.h"
#include "io/marks/mark_decoder.h"
#include "io/read/tracepoint/tracepoint_role.h"
#include "io/write/why/why_text.h"

namespace timehist {
namespace {

constexpr std::size_t default_stories = 3;
constexpr std::size_t default_rows = 100;

// The recorded events that say more than those which the stories are made from.
NameList telling_events(const TraceInfo& info) {
  NameList names;
  for (std::size_t i = 0; i < info.types.size(); ++i) {
    const EventType& type = info.types[i];
    const bool routine = role_of(type.name) || type.name == "softirq_raise" || type.name == "task_rename" ||
                         type.system == "timehist" ||
                         (type.name.starts_with("sched_") && type.name != "sched_pi_setprio");
    const bool is_tracepoint = type.format || info.formats.by_id.empty();
    if (type.count > 0 && is_tracepoint && !routine) names.add(type.full_name());
  }
  return names;
}

// It takes another pass, if the recording has such events.
std::vector<std::vector<RelatedLine>> events_of(std::vector<const Incident*> incidents, const NameList& chosen,
                                                Session& session, Inquest& inquest) {
  incidents.resize(std::min(incidents.size(), RelatedEvents::most_incidents));
  std::vector<std::vector<RelatedLine>> lines(incidents.size());
  const NameList events = chosen.empty() ? telling_events(*session.result().info) : chosen;
  if (events.empty() || incidents.empty()) return lines;
  RelatedEvents related(incidents);
  const PassResult result =
      session.run_again({.sinks = {&related}, .read = {.marks = events}, .until = related.last_time()});
  MarkDecoder decoder(*result.info, &inquest.symbols());
  for (std::size_t i = 0; i < incidents.size(); ++i) {
    for (const RelatedEvent& event : related.of(i))
      lines[i].push_back(
          {event.mark.time, event.mark.cpu, decoder.name(event.payload()), decoder.text(event.payload())});
  }
  return lines;
}

std::string nothing_at(const Question& question, const History& history) {
  const Interval span = history.outcome->span;
  if (history.lost_events_in({question.at, question.at + 1}))
    return fmt::format("Events were lost at {}, so the recording cannot tell", time_text(question.at));
  if (!span.contains(question.at)) {
    return fmt::format("{} is outside the trace, which runs from {} to {}", time_text(question.at),
                       time_text(span.begin), time_text(span.end));
  }
  return fmt::format(
      "At {} no {}", time_text(question.at),
      question.only_proven ? "task was waiting for a CPU" : "selected task is known to have been held up");
}

}  // namespace

void answer(Session& session, Inquest& inquest, WhyRequest request, Output& out) {
  Question& question = request.question;
  const bool is_text = request.format == Format::Text;
  question.only_proven = !session.filter().criteria().by_task() && !question.sleeps && question.slices.empty();
  question.stories = request.top > 0 ? request.top : is_text ? default_stories : default_rows;
  question.incidents = is_text || (request.csv_of_stories && request.format == Format::Csv) ? 0 : question.stories;
  const History& history = inquest.history();
  const Findings findings = investigate(history, question);
  const Sentences sentences(session.names(), question);

  std::vector<const Incident*> incidents;
  if (!is_text) {
    for (const Incident& incident : findings.incidents) incidents.push_back(&incident);
    if (request.format == Format::Csv) incidents.clear();
    print_findings(findings, events_of(incidents, request.events, session, inquest), sentences, session.names(),
                   request.format, request.csv_of_stories, out);
  } else if (findings.stories.empty() && known(question.at)) {
    out.print("{}.\n", nothing_at(question, history));
  } else if (findings.stories.empty() && (known(question.over) || question.sleeps)) {
    out.print("Nothing {} over {}.\n", question.sleeps ? "slept for" : "lost",
              duration_text(std::max<Nanos>(question.over, 0)));
  } else {
    const bool is_specific = known(question.at) || known(question.over) || question.sleeps ||
                             (!question.slices.empty() && !findings.stories.empty());
    const auto moment_text = [&session](Nanos time) {
      const std::string by_wall_clock = session.wall_clock_text(time);
      return time_text(time) + (by_wall_clock.empty() ? "" : ", " + by_wall_clock);
    };
    const StoryLook look{moment_text, is_specific};
    for (const Story& story : findings.stories) {
      if (story.notable || is_specific) incidents.push_back(&story.worst_incident);
    }
    out.write(
        stories_text(findings, history, events_of(incidents, request.events, session, inquest), sentences, look, out));
  }
  out.flush();
  if (findings.idle_parent.exists() && !session.filter().criteria().children)
    say(task_label(findings.idle_parent, session.names()) +
        " hardly ran, but the processes that it started did; --children selects those too");
}

}  // namespace timehist
