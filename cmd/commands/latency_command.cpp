#include "cmd/cli/command.h"
#include "cmd/commands/why_hint.h"
#include "cmd/run/distribution_report.h"
#include "cmd/run/latency_pass.h"
#include "io/base/units.h"
#include "io/write/table_printer.h"

namespace timehist {
namespace {

Distributions describe_groups(const Latency& latency, GroupBy by, const char* noun, const NameTable& names) {
  const auto group = [&latency](std::size_t row) -> const LatencyGroup& { return *latency.all_groups()[row]; };
  Distributions groups{.keys = {"latency", latency.groups().size()}, .noun = noun, .unfinished = "waiting"};
  groups.unlisted = latency.all_groups().size() - latency.groups().size();
  groups.of = [group](std::size_t row) -> const Distribution& { return group(row).delays; };
  Table& keys = groups.keys;
  if (by == GroupBy::Cpu || by == GroupBy::Priority) {
    const char* key = by == GroupBy::Cpu ? "cpu" : "prio";
    keys.add(key, key, Unit::Count, [group](std::size_t row) { return std::int64_t{group(row).number}; });
    groups.label = [group, by](std::size_t row) {
      return fmt::format("{} {}", by == GroupBy::Cpu ? "CPU" : "priority", group(row).number);
    };
    return groups;
  }
  if (by == GroupBy::Cgroup) {
    add_cgroup_column(keys, names, [group](std::size_t row) { return group(row).task.name; });
    groups.label = [cell = keys.columns.back().cell](std::size_t row) {
      return "cgroup " + cell_text(cell(row), Unit::Text);
    };
    return groups;
  }
  const auto task = [group, by](std::size_t row) {
    TaskRef ref = group(row).task;
    if (by == GroupBy::Process && ref.pid != no_tid) ref.tid = no_tid;
    if (by == GroupBy::Comm) ref.tid = ref.pid = no_tid;
    return ref;
  };
  groups.label = [task, &names](std::size_t row) { return task_label(task(row), names); };
  keys.add("",
           by == GroupBy::Thread    ? "thread"
           : by == GroupBy::Process ? "process"
                                    : "comm",
           Unit::Text, groups.label);
  add_task_columns(keys, names, task);
  if (by != GroupBy::Thread)
    keys.add("threads", "threads", Unit::Count, [group](std::size_t row) { return std::int64_t{group(row).threads}; });
  return groups;
}

class LatencyCommand : public Command {
 public:
  void add_options(Options& options) override {
    options.choice("by", "what a row stands for (default: thread)", by_,
                   {{"thread", GroupBy::Thread},
                    {"process", GroupBy::Process},
                    {"comm", GroupBy::Comm},
                    {"cgroup", GroupBy::Cgroup},
                    {"cpu", GroupBy::Cpu},
                    {"prio", GroupBy::Priority}});
    pass_.add_to(options);
    options.flag("runtime", "add each row's run time, and rows for what ran but never waited", run_time_);
    report_.add_to(options, true);
    common_.add_to(options);
  }

  int run() override {
    Session session(common_.input, common_.criteria);
    Latency latency(by_, pass_.kind, session.filter(), by_ == GroupBy::Cgroup ? &session.cgroups() : nullptr);
    run_time_ |= report_.sorts_by_run_time();
    Latency::RunTimes run_times(latency);
    const Outcome& outcome = pass_.run(session, latency, run_time_ ? Pass{{&run_times}} : Pass{}).outcome;
    Distributions groups = describe_groups(latency, by_, pass_.noun(), session.names());
    if (run_time_) groups.run_time = [&latency](std::size_t row) { return latency.all_groups()[row]->run; };
    return report_.deliver(groups, pass_.evidence(), &latency, session, common_.output, [&](Output& out) {
      const Wait& worst = latency.worst();
      if (!worst.task.exists()) return;
      out.print("\nThe worst {} was {}{}, of {}. To see why:\n  {}\n", pass_.noun(), worst.open ? "at least " : "",
                duration_text(worst.delay()), task_label(outcome.tasks[worst.task.id].ref, session.names()),
                why_hint(common_.input, worst, pass_.slices));
    });
  }

 private:
  CommonOptions common_;
  DistributionReport report_;
  GroupBy by_ = GroupBy::Thread;
  LatencyPass pass_;
  bool run_time_ = false;
};

}  // namespace

const CommandInfo latency_command{
    "latency", "how long tasks waited for a CPU, with percentiles", "",
    "  timehist latency --top 10                        the threads with the worst delays\n"
    "  timehist latency --by cpu --histogram            each CPU's distribution\n"
    "  timehist latency -p myapp --fail-if 'p99>2ms'    fail a CI job if delays are long\n"
    "  timehist latency -p myapp --kind cycle           how long its requests or frames took\n",
    make_command<LatencyCommand>};

}  // namespace timehist
