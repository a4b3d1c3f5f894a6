// The main job: a row for each context switch, and the summaries.
#include "cmd/command.h"
#include "cmd/session.h"
#include "io/write/summary_printer.h"

namespace timehist {
namespace {

class RowsCommand : public Command {
 public:
  void add_options(Options& options) override {
    options.flag("summary,s", "only the summary of run time by thread", summary_only_);
    options.flag("with-summary,S", "the rows and then the summary", with_summary_);
    options.flag("wakeups,w", "add a row for each wake-up", layout_.kinds.wakeups);
    options.flag("migrations,M", "add a row for each migration", layout_.kinds.migrations);
    options.flag("next,n", "show the task that comes next", layout_.next);
    options.flag("cpu-visual,V", "mark the CPU in a column of its own", layout_.cpu_visual);
    options.flag("idle-hist,I", "only idle periods; the summary charges each to the task before it",
                 layout_.kinds.idle_only);
    options.flag("state", "show the state in which a task left; the summary is of wait time", layout_.state);
    options.flag("show-prio", "show the priority", layout_.prio);
    options.flag("pre-migrations,P", "show the part of the delay before the last migration", layout_.pre_migration);
    common_.add_to(options);
  }

  int run() override {
    check_usage();
    Session session(common_.input, common_.criteria);
    Output out = common_.output.open();
    layout_.format = common_.output.format;
    layout_.color = out.color();
    const auto make_printer = [&] {
      return (layout_.format == Format::Text ? make_text_rows : make_field_rows)(layout_, session.names());
    };
    RowOutput rows{{layout_.kinds, session.filter()}, make_printer, out};
    Summary summary(layout_.kinds.idle_only ? SummaryKind::Idle
                    : layout_.state         ? SummaryKind::Wait
                                            : SummaryKind::Run,
                    session.filter());

    Pass pass{.opened = [this](const TraceInfo& info) { layout_.cpu_count = info.coverage.cpu_count; }};
    if (!summary_only_) pass.rows = &rows;
    if (summary_only_ || with_summary_) pass.sinks.push_back(&summary);
    session.run(pass);

    if (summary_only_ && layout_.format == Format::Text) {
      for (const Gap& gap : summary.gaps()) out.write(gap_line(gap));
    }
    if (!pass.sinks.empty()) print_summary(summary, session.names(), layout_.format, out);
    session.report(out);
    return Success;
  }

 private:
  void check_usage() const {
    if (summary_only_ && (layout_.kinds.wakeups || layout_.next)) {
      throw UsageError("-s shows no rows, so -w and -n do nothing; use -S for rows and the summary");
    }
    if (with_summary_ && !summary_only_ && common_.output.format == Format::Csv) {
      throw UsageError("a CSV file holds one table, and -S makes two; run once with -s and once without");
    }
  }

  CommonOptions common_;
  RowLayout layout_;
  bool summary_only_ = false;
  bool with_summary_ = false;
};

}  // namespace

const CommandInfo rows_command{"", "each thread's wait time, scheduling delay and run time", "",
                               "  timehist -i perf.data                  a row for each context switch\n"
                               "  timehist -s                            run time by thread\n"
                               "  timehist -p myapp --min-delay 1ms      one process's late starts\n"
                               "  timehist -VwM --time +100ms,+110ms     everything in ten milliseconds\n"
                               "  timehist -c 'kworker/*' --format csv   rows for a spreadsheet\n",
                               make_command<RowsCommand>};

}  // namespace timehist
