#include <algorithm>
#include <optional>

#include "cmd/cli/command.h"
#include "cmd/cli/common_options.h"
#include "cmd/cli/diagnostics.h"
#include "cmd/top/top_screen.h"
#include "io/write/output_file.h"
#include "io/write/top/prometheus.h"
#include "io/write/top/top_tables.h"
#include "io/write/why/words/sentences.h"

namespace timehist {
namespace {

constexpr Nanos shortest_interval = 100 * millisecond;  // The recorder's round.
constexpr Nanos longest_interval = 3600 * second;
constexpr Nanos longest_default_window = 60 * second;
constexpr std::size_t rows_in_text = 10;
constexpr std::size_t rows_in_data = 100;

class TopCommand : public Command {
 public:
  void add_options(Options& options) override {
    options.choice("by", "what a row stands for (default: process)", layout_.grouping,
                   {{"thread", Grouping::Thread}, {"process", Grouping::Process}, {"cgroup", Grouping::Cgroup}});
    options.choice("sort", "what comes first (default: stall)", layout_.order,
                   {{"stall", RowOrder::WorstStall},
                    {"lost", RowOrder::LostTime},
                    {"p99", RowOrder::Delay},
                    {"name", RowOrder::Name}});
    options.duration("interval", "how often to refresh (default: 1s)", plan_.interval);
    options.duration("duration,d", "stop after this long, as in 10s", plan_.duration);
    options.count("top", "off a terminal, the rows for each interval (default: 10, or 100 as data)", most_rows_, 1,
                  1'000'000);
    options.text("prometheus", "FILE", "keep this file up to date for node_exporter's textfile collector",
                 metrics_path_);
    options.count("max-groups", "the most groups in that file (default: 100)", most_groups_, 1, 10'000);
    options.group("Playing back");
    options.text("input,i", "FILE", "play this recording back, instead of watching this machine", input_);
    options.text("kallsyms", "FILE", "a copy of the recorded kernel's /proc/kallsyms", symbols_.kallsyms);
    options.text("symfs", "DIR", "look for programs and libraries under this folder", symbols_.symfs);
    options.group("Recording");
    options.text("output,o", "FILE", "the key w saves FILE.1, FILE.2 and so on (default: perf.data)", live_.path);
    live_.add_window_options(options, "ten intervals");
    live_.add_event_options(options);
    add_task_filter_options(options, plan_.monitor.criteria);
    output_.add_to(options);
  }

  int run() override {
    prepare();
    output_.no_pager = true;
    Output out = output_.open();
    const bool is_full_screen = out.terminal() && output_.format == Format::Text;
    if (is_full_screen) tui::Screen::check();
    if (!metrics_path_.empty()) {
      totals_.emplace(layout_.grouping, most_groups_);
      OutputFile(metrics_path_, input_);  // Better to fail before anything is attached.
    }
    plan_.take = [&](IntervalLosses tick) {
      if (totals_) write_metrics(tick);
      screen_ ? screen_->add(std::move(tick)) : print(std::move(tick), out);
    };
    source_ = input_.empty() ? watch_this_machine(plan_, live_) : play_back(plan_, input_, symbols_);
    is_full_screen ? run_on_screen(out.color()) : run_off_screen();
    source_->close();
    tell_news();
    return metrics_are_stale_ ? Failure : Success;
  }

 private:
  void prepare() {
    if (plan_.interval < shortest_interval || plan_.interval > longest_interval)
      throw UsageError("--interval must be from 100ms to 60min");
    if (plan_.duration == 0) throw UsageError("-d needs more than 0, as in 10s");
    MonitorSettings& monitor = plan_.monitor;
    checked(monitor.criteria);
    if (input_.empty()) live_.check(monitor.criteria);
    if (input_.empty() && !(symbols_.kallsyms + symbols_.symfs).empty())
      throw UsageError("--kallsyms and --symfs need -i");
    live_.keep_by_default(
        std::clamp(Nanos{TopScreen::intervals_shown} * plan_.interval, WindowLimits().time, longest_default_window));
    monitor.keep = live_.window_limits().time;
    monitor.lookout.only_proven = !monitor.criteria.by_task();
    monitor.lookout.least_in_real_time = threshold::notable_real_time_loss;
    monitor.lookout.cause_in_words = [](const Diagnosis& cause, const NameTable& names) {
      return Sentences(names, {}).of(cause);
    };
  }

  void run_on_screen(bool color) {
    std::vector<std::string> news;
    try {
      news = screen_.emplace(layout_, color).run(*source_, plan_.interval, source_->is_live() || known(plan_.duration));
    } catch (...) {
      screen_.reset();  // So that the message can be seen.
      throw;
    }
    screen_.reset();
    std::ranges::for_each(news, say);
  }

  void run_off_screen() {
    for (bool more = true; more; tell_news()) more = source_->step(-1);
  }

  void tell_news() { std::ranges::for_each(source_->take_news(), say); }

  void print(IntervalLosses tick, Output& out) {
    std::deque<IntervalLosses> ticks;
    const IntervalLosses& only = ticks.emplace_back(std::move(tick));
    const std::vector<BoardRow> rows = rows_of(ticks, layout_);
    const std::size_t most = most_rows_ > 0 ? most_rows_ : output_.format == Format::Text ? rows_in_text : rows_in_data;
    const std::size_t shown = std::min(most, rows.size());
    const std::optional<WallClock> clock = source_->wall_clock();
    print_interval({only, clock ? clock->text(only.interval.end) : "", layout_.grouping, std::span(rows).first(shown),
                    rows.size() - shown, !std::exchange(has_printed_, true)},
                   output_.format, out);
  }

  // A disk that is full for a while must not end the watch.
  void write_metrics(const IntervalLosses& tick) {
    totals_->add(tick);
    try {
      OutputFile file(metrics_path_, input_);
      file.write(prometheus_text(*totals_));
      file.commit();
      metrics_are_stale_ = false;
    } catch (const Error& error) {
      if (!std::exchange(metrics_are_stale_, true)) screen_ ? screen_->tell(error.what()) : say(error.what());
    }
  }

  TopPlan plan_;
  BoardLayout layout_;
  std::string input_;
  SymbolSources symbols_;
  LiveOptions live_;
  OutputOptions output_;
  std::size_t most_rows_ = 0;
  std::string metrics_path_;
  std::size_t most_groups_ = RunningTotals::default_most_groups;

  std::optional<RunningTotals> totals_;
  std::unique_ptr<TickSource> source_;
  std::optional<TopScreen> screen_;
  bool has_printed_ = false;
  bool metrics_are_stale_ = false;
};

}  // namespace

const CommandInfo top_command{"top", "what is stalling now, and why", "",
                              "  sudo timehist top                                  every process, the worst first\n"
                              "  sudo timehist top -p myapp --by thread             one program's threads\n"
                              "  sudo timehist top -d 60s --format json             a line for each second\n"
                              "  sudo timehist top --prometheus timehist.prom       metrics for node_exporter\n"
                              "  timehist top -i perf.data                          play a recording back\n",
                              make_command<TopCommand>};

}  // namespace timehist
