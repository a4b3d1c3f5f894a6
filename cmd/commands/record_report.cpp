#include "cmd/commands/record_report.h"

#include <fmt/core.h>

#include "cmd/cli/command.h"
#include "cmd/cli/diagnostics.h"
#include "cmd/commands/why_report.h"
#include "cmd/live/live_words.h"
#include "cmd/run/caveats.h"
#include "cmd/run/session.h"
#include "io/base/name_forms.h"
#include "io/base/units.h"
#include "io/record/flight/delay_watch.h"
#include "io/write/why/words/sentences.h"

namespace timehist {

void warn_of_unmatched(const std::string& path, const Criteria& criteria) {
  Session session({.path = path}, criteria);
  for (const std::string& line : unmatched_items(criteria, session.names(), session.run({})))
    say("in the window that was kept, " + line);
}

void report_first_story(const std::string& path, Tid command) {
  Criteria criteria{.children = command != 0};
  if (command != 0) criteria.pids.append(command);
  const InputOptions input{.path = path == "perf.data" ? "" : path};
  Session session({.path = path}, criteria);
  Inquest inquest(session);
  inquest.run();
  const Question question{.only_proven = command == 0};
  Findings findings = investigate(inquest.history(), question);
  std::erase_if(findings.stories, [&](const Story& it) { return is_recorder(it.threads.front(), session.names()); });
  const Sentences sentences(session.names(), question);
  if (!findings.stands_out()) return say(sentences.all_clear(findings));
  say(sentences.joined(findings.stories.front()));
  say(fmt::format("to see more: timehist why{}{}", input.as_typed(),
                  command != 0 ? fmt::format(" -p {} --children", command) : ""));
}

namespace {

void explain(const std::string& path, const Caught& caught) {
  Criteria criteria;
  criteria.tids.append(caught.tid);
  Question question;
  if (known(caught.lost)) {
    criteria.time = {Moment{caught.begin}, caught.open ? std::nullopt : std::optional(Moment{caught.end})};
    question.over = caught.lost / 2;
  } else {
    question.at = caught.begin + caught.length() / 2;
  }
  Session session({.path = path}, criteria, Session::Passes::Several);
  Inquest inquest(session);
  inquest.run();
  Output out = OutputOptions{.no_pager = true}.open();
  answer(session, inquest, {.question = question, .top = 1}, out);
  session.report(out);
}

}  // namespace

void report_catch(const SavedWindow& saved) {
  const Caught& caught = saved.caught.value();
  say(fmt::format("caught a {} of {}{}, of {} from {}", caught.what, caught.open ? "at least " : "",
                  duration_text(known(caught.lost) ? caught.lost : caught.length()), caught.label,
                  time_text(caught.begin)));
  explain(saved.path, caught);
}

void report_shortfalls(const SavedWindow& saved) {
  if (!saved.failure.empty()) return say(saved.failure);
  for (const std::string& note : saved.notes) say(note);
}

void report_numbered_file(const SavedWindow& saved) {
  if (saved.failure.empty()) say(saved_text(saved));
}

}  // namespace timehist
