#include "cmd/command.h"
#include "cmd/investigation.h"
#include "core/analysis/timeline/strip.h"
#include "core/analysis/why/surroundings.h"
#include "io/write/incident_data.h"
#include "io/write/name_forms.h"
#include "io/write/timeline/strip_text.h"
#include "io/write/units.h"

namespace timehist {
namespace {

constexpr std::size_t default_stories = 5;
constexpr std::size_t default_incidents = 100;
constexpr std::size_t most_stories_drawn = 100;
constexpr std::size_t widest_text = 100;

// The lanes that tell an incident: the CPUs that it or its chain queued on, the chain's threads, and its own.
StripPlan strip_plan(const Incident& incident) {
  constexpr std::size_t most_cpus = 4;
  const Nanos margin = incident.duration() / 12 + 1;
  StripPlan plan{.window = {std::max<Nanos>(incident.interval.begin - margin, 0), incident.interval.end + margin}};
  for (std::size_t i = 0; i < std::min(incident.route.size(), most_cpus); ++i)
    plan.cpus.push_back(incident.route[i].cpu);
  for (auto part = incident.key_path.rbegin(); part != incident.key_path.rend(); ++part) {
    if (part->kind == PartKind::AsleepOnTask) plan.threads.push_back(part->task);
    if (part->kind == PartKind::Queued) plan.cpus.push_back(part->cpu);
  }
  if (plan.cpus.empty() && plan.threads.empty()) plan.cpus.push_back(incident.wait.cpu);
  plan.threads.push_back(incident.task());
  return plan;
}

StripLook strip_look(const Incident& incident, const Output& out) {
  return {.indent = 2, .color = out.color(), .selected = [id = incident.task().id](TaskId task) { return task == id; }};
}

class WhyCommand : public Command {
 public:
  void add_options(Options& options) override {
    options.count("top", "how many stories to tell (default: 5), or incidents to list as data (100)", top_, 1, 100'000);
    options.duration("over", "only incidents longer than this (default: 1ms, if there are any)", question_.over);
    options.value("at", "TIME", "explain the stretch off the CPU that contains this time",
                  [this](const std::string& text) { question_.at = parse_moment(text); });
    options.flag("sleep", "only sleeps, for any task", sleeps_only_);
    common_.add_to(options);
  }

  int run() override {
    question_.delays = !sleeps_only_;
    question_.sleeps = sleeps_only_ || common_.criteria.by_task();
    question_.candidates = std::max(question_.candidates, top_);
    Session session(common_.input, common_.criteria, Session::Passes::Many);
    Investigation investigation(session, question_, top_ > 0 && common_.output.format != Format::Text);
    session.run({{&investigation.first_pass()}});
    investigation.explain();

    Output out = common_.output.open();
    if (common_.output.format == Format::Text) {
      tell(investigation, session, out);
    } else {
      const std::span incidents(investigation.incidents());
      print_incident_data(incidents.first(std::min(incidents.size(), top_ > 0 ? top_ : default_incidents)),
                          session.names(), {}, common_.output.format, out);
    }
    session.report(out);
    return Success;
  }

 private:
  void tell(const Investigation& investigation, Session& session, Output& out) const;
  std::string nothing_found(const Outcome& outcome) const;

  CommonOptions common_;
  Question question_;
  std::size_t top_ = 0;
  bool sleeps_only_ = false;
};

std::string WhyCommand::nothing_found(const Outcome& outcome) const {
  if (!question_.at)
    return known(question_.over) ? "Nothing lasted over " + duration_text(question_.over)
                                 : "There is nothing to explain";
  const Nanos at = question_.at->resolve(outcome.span.begin);
  if (!outcome.span.contains(at))
    return fmt::format("{} is outside the trace, which runs from {} to {}", time_text(at),
                       time_text(outcome.span.begin), time_text(outcome.span.end));
  return fmt::format(
      "At {} no {}", time_text(at),
      question_.sleeps ? "selected task is known to have been off the CPU" : "task was waiting for a CPU");
}

void WhyCommand::tell(const Investigation& investigation, Session& session, Output& out) const {
  const IncidentText words(session.names());
  const std::size_t width = std::clamp<std::size_t>(terminal_width(widest_text), 40, widest_text);
  const std::size_t told = std::min(investigation.stories().size(), top_ > 0 ? top_ : default_stories);
  out.print("{}\n", words.overview(investigation.overview(), question_, common_.criteria.by_task()));
  if (told == 0) return out.print("\n{}.\n", nothing_found(session.result().outcome));

  std::vector<const Incident*> drawn;
  std::vector<Strip> strips;
  Pass last{.until = 0};
  for (std::size_t i = 0; i < std::min(told, most_stories_drawn); ++i) {
    const Incident& incident = *drawn.emplace_back(&investigation.stories()[i].worst());
    StripPlan plan = strip_plan(incident);
    plan.window = plan.window.clipped_to(session.result().outcome.span);
    plan.columns = width - std::min(width - 20, strip_margins(plan, session.names(), strip_look(incident, out)));
    last.until = std::max(*last.until, plan.window.end);
    strips.emplace_back(plan);
  }
  Surroundings surroundings(drawn);
  last.sinks.push_back(&surroundings);
  for (Strip& strip : strips) last.sinks.push_back(&strip);
  session.run_again(last);

  const bool name_each = investigation.overview().threads != 1 || !common_.criteria.by_task();
  for (std::size_t i = 0; i < told; ++i) {
    const Story& story = investigation.stories()[i];
    const Incident& incident = story.worst();
    const Surrounding around = i < drawn.size() ? surroundings.of(i) : Surrounding{};
    const std::string who = name_each ? task_label(incident.task(), session.names()) + " " : "";
    out.print("\n{}\n", out.styled(style::bold, fmt::format("{}  {}{}", time_text(incident.interval.begin), who,
                                                            words.headline(incident))));
    if (story.incidents.size() > 1) out.print("  {}; this is the worst.\n", IncidentText::repeats(story));
    out.write(words.parts(incident));
    if (i < drawn.size()) out.write(strip_text(strips[i], session.names(), strip_look(incident, out)));
    out.write(
        wrapped(fmt::format("Cause ({}): {}", verdict_name(incident.verdict), words.cause(incident, around.idle_cpus)),
                2, width));
  }
  if (const std::size_t more = investigation.stories().size() - told; more > 0) {
    out.print("\n... and {}; --top shows more.\n", counted(more, "lesser story", "lesser stories"));
  }
}

}  // namespace

const CommandInfo why_command{
    "why", "the worst delays and stalls, and who or what caused them", "",
    "  timehist why                          the worst delays in perf.data\n"
    "  timehist why -p myapp                 one process's delays, and its stalls on locks and I/O\n"
    "  timehist why -t 1466 --at 71.1752     why one thread was not running at that time\n"
    "  timehist why --over 5ms --format json\n",
    make_command<WhyCommand>};

}  // namespace timehist
