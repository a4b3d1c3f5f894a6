#include "cmd/command.h"
#include "cmd/diagnostics.h"
#include "cmd/event_patterns.h"
#include "cmd/investigation.h"
#include "cmd/symbol_options.h"
#include "core/analysis/timeline/strip.h"
#include "core/analysis/why/surroundings.h"
#include "io/read/tracepoint/mark_decoder.h"
#include "io/read/tracepoint/tracepoint_role.h"
#include "io/write/incident_data.h"
#include "io/write/name_forms.h"
#include "io/write/timeline/strip_text.h"
#include "io/write/units.h"

namespace timehist {
namespace {

constexpr std::size_t default_stories = 5;
constexpr std::size_t default_incidents = 100;
constexpr std::size_t most_looked_around = 100;  // Each costs a little for every record of the last pass.
constexpr std::size_t widest_text = 100;

// The lanes that tell an incident: the CPUs that it or its chain queued on, the chain's threads, and its own.
StripPlan strip_plan(const Incident& incident) {
  constexpr std::size_t most_cpus = 4;
  const Nanos margin = incident.duration() / 12 + 1;
  StripPlan plan{.window = {std::max<Nanos>(incident.interval.begin - margin, 0), incident.interval.end + margin}};
  for (std::size_t i = 0; i < std::min(incident.route.size(), most_cpus); ++i)
    plan.cpus.push_back(incident.route[i].cpu);
  for (const Part& part : incident.key_path) {
    if (part.kind == PartKind::AsleepOnTask) plan.threads.insert(plan.threads.begin(), part.task);
    if (part.kind == PartKind::Queued) plan.cpus.push_back(part.cpu);
  }
  if (plan.cpus.empty() && plan.threads.empty()) plan.cpus.push_back(incident.wait.cpu);
  plan.threads.push_back(incident.task());
  return plan;
}

StripLook strip_look(const Incident& incident, const Output& out) {
  return {.indent = 2, .color = out.color(), .selected = [id = incident.task().id](TaskId task) { return task == id; }};
}

// The recorded events that say more than the scheduler's own and the interrupts' do.
NameList telling_events(const TraceInfo& info) {
  NameList names;
  for (std::size_t i = 0; i < info.types.size(); ++i) {
    const EventType& type = info.types[i];
    const bool routine = role_of(type.name) || type.name == "softirq_raise" || type.name == "task_rename" ||
                         (type.name.starts_with("sched_") && type.name != "sched_pi_setprio");
    if (type.count > 0 && !routine) names.add(type.full_name());
  }
  return names;
}

// What the last pass finds around the incidents that are shown.
struct Backdrop {
  std::vector<std::vector<CpuId>> idle_cpus;
  std::vector<std::vector<EventLine>> events;
};

class WhyCommand : public Command {
 public:
  void add_options(Options& options) override {
    options.count("top", "how many stories to tell (default: 5), or incidents to list as data (100)", top_, 1, 100'000);
    options.duration("over", "only incidents longer than this (default: 1ms, if there are any)", question_.over);
    options.value("at", "TIME", "explain the stretch off the CPU that contains this time",
                  [this](const std::string& text) { question_.at = parse_moment(text); });
    options.flag("sleep", "only sleeps, for any task", sleeps_only_);
    options.list("events,e", "LIST", "the tracepoints to list with an incident (default: all but the scheduler's)",
                 [this](const std::string& pattern) { events_.add(pattern); });
    chains_.add_to(options);
    common_.add_to(options);
  }

  int run() override {
    question_.delays = !sleeps_only_;
    question_.sleeps = sleeps_only_ || common_.criteria.by_task();
    question_.candidates = std::max(question_.candidates, top_);
    Session& session = session_.emplace(common_.input, common_.criteria, Session::Passes::Many);
    symbols_.emplace(session.trace(), chains_.settings);
    Investigation investigation(session, question_, top_ > 0 && common_.output.format != Format::Text);
    Pass first{{&investigation.first_pass()}};
    if (question_.sleeps) chains_.ask_for_stacks(first.read);
    check_event_patterns(events_, "--events", session.run(first));
    if (events_.empty()) events_ = telling_events(*session.result().info);
    investigation.explain(first.read);

    Output out = common_.output.open();
    common_.output.format == Format::Text ? tell(investigation, out) : list(investigation.incidents(), out);
    session.report(out);
    for (const std::string& line : symbols_->advice()) say(line);
    return Success;
  }

 private:
  void tell(const Investigation& investigation, Output& out);
  void list(std::span<const Incident> incidents, Output& out);
  Backdrop look_around(const std::vector<const Incident*>& incidents, std::vector<Strip>& strips);
  std::string nothing_found(const Outcome& outcome) const;
  IncidentText::ChainOf chain_of() {
    return [this](const Part& sleep) { return symbols_->chain(sleep.stack, sleep.stack_time).frames; };
  }

  CommonOptions common_;
  SymbolOptions chains_;
  NameList events_;
  Question question_;
  std::size_t top_ = 0;
  bool sleeps_only_ = false;
  std::optional<Session> session_;
  std::optional<Symbolizer> symbols_;
};

Backdrop WhyCommand::look_around(const std::vector<const Incident*>& incidents, std::vector<Strip>& strips) {
  Surroundings surroundings(incidents);
  Pass pass{.sinks = {&surroundings}, .read = {.marks = events_}, .until = 0};
  for (const Incident* incident : incidents) pass.until = std::max(*pass.until, strip_plan(*incident).window.end);
  for (Strip& strip : strips) pass.sinks.push_back(&strip);
  const PassResult result = session_->run_again(pass);
  MarkDecoder decoder(*result.info, &*symbols_);
  Backdrop backdrop;
  for (std::size_t i = 0; i < incidents.size(); ++i) {
    const Surrounding around = surroundings.of(i);
    backdrop.idle_cpus.push_back(around.idle_cpus);
    std::vector<EventLine>& lines = backdrop.events.emplace_back();
    for (const RelatedEvent& event : around.events) {
      lines.push_back({event.mark.time, event.mark.cpu, decoder.name(event.payload()), decoder.text(event.payload())});
    }
  }
  return backdrop;
}

void WhyCommand::list(std::span<const Incident> incidents, Output& out) {
  incidents = incidents.first(std::min(incidents.size(), top_ > 0 ? top_ : default_incidents));
  std::vector<std::vector<EventLine>> events(incidents.size());
  if (common_.output.format == Format::Json && !events_.empty()) {
    std::vector<const Incident*> first;
    for (const Incident& incident : incidents.first(std::min(incidents.size(), most_looked_around)))
      first.push_back(&incident);
    std::vector<Strip> no_strips;
    events = look_around(first, no_strips).events;
  }
  print_incident_data(incidents, events, session_->names(), chain_of(), common_.output.format, out);
}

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

void WhyCommand::tell(const Investigation& investigation, Output& out) {
  const NameTable& names = session_->names();
  const Outcome& outcome = session_->result().outcome;
  const IncidentText words(names, chain_of());
  const std::size_t width = std::clamp<std::size_t>(terminal_width(widest_text), 40, widest_text);
  const std::size_t told = std::min(investigation.stories().size(), top_ > 0 ? top_ : default_stories);
  std::vector<const Incident*> drawn;
  std::vector<Strip> strips;
  for (std::size_t i = 0; i < std::min(told, most_looked_around); ++i) {
    const Incident& incident = *drawn.emplace_back(&investigation.stories()[i].worst());
    StripPlan plan = strip_plan(incident);
    plan.window = plan.window.clipped_to(outcome.span);
    plan.columns = width - std::min(width - 20, strip_margins(plan, names, strip_look(incident, out)));
    strips.emplace_back(plan);
  }
  Backdrop backdrop = told > 0 ? look_around(drawn, strips) : Backdrop{};
  backdrop.idle_cpus.resize(told);
  backdrop.events.resize(told);

  out.print("{}\n", words.overview(investigation.overview(), question_, common_.criteria.by_task()));
  if (told == 0) out.print("\n{}.\n", nothing_found(outcome));
  const bool name_each = investigation.overview().threads != 1 || !common_.criteria.by_task();
  for (std::size_t i = 0; i < told; ++i) {
    const Story& story = investigation.stories()[i];
    const Incident& incident = story.worst();
    const std::string who = name_each ? task_label(incident.task(), names) + " " : "";
    out.print("\n{}\n", out.styled(style::bold, fmt::format("{}  {}{}", time_text(incident.interval.begin), who,
                                                            words.headline(incident))));
    if (story.incidents.size() > 1) out.print("  {}; this is the worst.\n", IncidentText::repeats(story));
    out.write(words.parts(incident));
    for (const EventLine& event : backdrop.events[i]) {
      out.print("  {} [{:04}] {}: {}\n", time_text(event.time), event.cpu, terminal_text(event.name),
                terminal_text(event.text));
    }
    if (i < strips.size()) out.write(strip_text(strips[i], names, strip_look(incident, out)));
    out.write(wrapped(
        fmt::format("Cause ({}): {}", verdict_name(incident.verdict), words.cause(incident, backdrop.idle_cpus[i])), 2,
        width));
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
