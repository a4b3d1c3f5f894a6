// Records the whole system's scheduler events: all of them, or the windows around long stalls.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <optional>

#include "cmd/cli/command.h"
#include "cmd/cli/common_options.h"
#include "cmd/cli/diagnostics.h"
#include "cmd/commands/record_report.h"
#include "cmd/live/live_recording.h"
#include "cmd/live/live_words.h"
#include "io/base/units.h"
#include "io/record/flight/delay_watch.h"
#include "io/record/flight/stall_watch.h"

namespace timehist {
namespace {

constexpr std::size_t most_repeats = 1'000'000;

class RecordCommand : public Command {
 public:
  void add_options(Options& options) override {
    options.command(command_);
    options.text("output,o", "FILE", "where to write; an existing file becomes FILE.old (default: perf.data)",
                 live_.path);
    options.duration("duration,d", "stop after this long, as in 10s", duration_);
    options.flag("all-cpus,a", "as in perf; the whole system is always recorded", all_cpus_);
    live_.add_event_options(options);
    live_.add_file_options(options);
    options.flag("as-root", "under sudo, run the command as root", as_root_);
    options.flag("quiet,q", "show no status line, and do not look for stalls", quiet_);

    options.group("Flight recorder");
    options.duration("until-stall", "wait for a cycle to lose this long, and write only the events around it",
                     least_stall_);
    options.duration("until-delay", "the same for one wait for a CPU", criteria_.min_delay);
    options.count("repeat", "go on until this many are caught, and write FILE.1, FILE.2 and so on", repeat_, 1,
                  most_repeats);
    live_.add_window_options(options);
    options.flag("end-command", "send the command SIGTERM after the last catch", end_command_);
    add_task_filter_options(options, criteria_);
  }

  int run() override {
    check_usage();
    int status = Success;
    int report_status = Success;
    try {
      RecorderProcess process;
      const bool recorded = record(process);
      // The command's end is the user's to choose: by -d, by a signal or by --end-command.
      const bool goes_on = process.command_runs() && time_left() > 0 && !(end_command_ && caught());
      if (!goes_on) interrupt_command(process);
      if (recorded && (goes_on || caught())) report_status = report();
      if (goes_on) {
        recording_.reset();
        if (!quiet_ || !recorded) say("the command goes on, unrecorded");
        process.let_command_run(time_left());
        interrupt_command(process);
      }
      status = process.wait_for_command();
      if (!recorded) return Failure;
      if (goes_on || caught()) return status != Success ? status : report_status;
    } catch (const CannotRun& error) {
      say(error.what());
      return error.status;
    }
    report_status = report();  // After the command's last words, and with Ctrl-C at work again.
    return status != Success ? status : report_status;
  }

 private:
  bool watches() const { return known(threshold()); }
  Nanos threshold() const { return known(least_stall_) ? least_stall_ : criteria_.min_delay; }
  const char* quarry() const { return known(least_stall_) ? "stall" : "delay"; }
  bool caught() const { return last_window_ && last_window_->caught; }
  bool watches_command() const {
    return watches() && !command_.empty() && !criteria_.by_task() && criteria_.cpus.empty();
  }

  void check_usage() const {
    live_.check(watches() ? criteria_ : Criteria{});
    if (duration_ == 0 || threshold() == 0)
      throw UsageError("-d, --until-stall and --until-delay need more than 0, as in 10ms");
    if (known(least_stall_) && known(criteria_.min_delay))
      throw UsageError("give --until-stall or --until-delay, not both; a long delay is a stall too");
    if (!all_cpus_) throw UsageError("the whole system is recorded, because any task can cause a delay");
    if (const std::string mode = command_.empty() ? "" : command_.front();
        live_.events().call_chains &&
        (mode == "fp" || mode == "lbr" || mode == "dwarf" || mode.starts_with("dwarf,"))) {
      throw UsageError(fmt::format("-g takes no mode, and unwinds long stalls by itself; leave out '{}'", mode));
    }
    checked(criteria_);
    if (end_command_ && (!watches() || command_.empty()))
      throw UsageError("--end-command needs a command, and --until-stall or --until-delay");
    if (watches()) return;
    if (criteria_.any()) {
      throw UsageError(
          "the whole system is recorded, because any task can cause a delay; use the filters when you read the "
          "recording, or with --until-stall");
    }
    if (live_.limits_window() || repeat_ != 0)
      throw UsageError("--keep, --keep-size and --repeat need --until-stall or --until-delay");
  }

  // Returns false if it failed after the command had started, which is no reason to end that.
  bool record(RecorderProcess& process) {
    LiveRecording& recording = recording_.emplace(live_, criteria_);
    WindowKeeper* const window = watches() ? &keep_window(recording) : nullptr;
    FileKeeper* const file = watches() ? nullptr : &recording.keep_everything();
    recording.start(process);
    started_ = std::chrono::steady_clock::now();
    if (!command_.empty()) recording.start_command(process, command_, as_root_, watches_command());
    try {
      run_rounds(process, recording);
      recording.stop(process);
      progress_ = recording.progress();
      command_pid_ = recording.command_pid();
      if (window) return finish(*window);
      file->finish();
      progress_.bytes = file->size();
      return true;
    } catch (const Error& error) {
      say(error.what());
      process.restore_priority();
      return false;
    }
  }

  std::unique_ptr<Trigger> make_trigger(const OpenedEvents& opened) const {
    Criteria watched = criteria_;
    watched.children |= watches_command();
    if (!known(least_stall_)) return std::make_unique<DelayWatch>(opened, watched);
    const LookoutSettings lookout{.only_proven = !watched.by_task() && !watches_command(), .least = least_stall_};
    return std::make_unique<StallWatch>(opened,
                                        StallPlan{{watched, live_.window_limits().time + least_stall_, lookout}});
  }

  WindowKeeper& keep_window(LiveRecording& recording) {
    if (command_.empty()) std::ranges::for_each(absent_tasks(criteria_, recording.census()), say);
    WindowKeeper& window = recording.keep_window(make_trigger(recording.opened()), repeat_,
                                                 [this](const SavedWindow& saved) { report_on_the_way(saved); });
    window.try_destination();
    return window;
  }

  void run_rounds(RecorderProcess& process, LiveRecording& recording) {
    if (command_.empty() && !quiet_) {
      say(watches()
              ? fmt::format("watching for a {} of {}; Ctrl-C writes the window", quarry(), duration_text(threshold()))
              : "recording; Ctrl-C stops");
    }
    StatusLine status(watches() ? "Watching" : "Recording", !quiet_);
    for (bool more = true; more;) {
      more = recording.round(process, time_left()) && time_left() > 0;
      status.update(recording.progress());
    }
  }

  bool finish(WindowKeeper& window) {
    const SavedWindow& saved = last_window_.emplace(window.finish());
    catches_ = window.catches();
    progress_.bytes = saved.size;
    report_shortfalls(saved);
    if (!saved.failure.empty() && saved.caught) report_catch(saved);
    return saved.failure.empty();
  }

  void interrupt_command(RecorderProcess& process) const {
    if (process.interrupt_command() && !quiet_) say("the recording is over, so the command was sent SIGTERM");
  }

  // On the thread that saved it. Nothing that goes wrong here ends the watch.
  void report_on_the_way(const SavedWindow& saved) {
    if (!saved.failure.empty()) a_save_failed_ = true;
    report_shortfalls(saved);
    report_numbered_file(saved);
    try {
      if (saved.caught) report_catch(saved);
    } catch (const Error& error) {
      say(error.what());
    }
  }

  int report() const {
    const std::string& path = last_window_ ? last_window_->path : live_.path;
    if (!quiet_) {
      say(fmt::format("{} {} {} {}", watches() ? "watched" : "recorded", progress_.text(), watches() ? "kept in" : "in",
                      path));
    } else if (path != live_.path) {
      report_numbered_file(*last_window_);
    }
    const std::string harm =
        watches() ? fmt::format("a {} may have gone unseen", quarry()) : "some figures are unknown";
    if (progress_.counts.lost > 0) say(loss_text(progress_.counts.lost, harm));
    if (progress_.counts.hotplug_gaps > 0) {
      say(fmt::format("CPUs that went offline or came online left {}, so {}",
                      counted(progress_.counts.hotplug_gaps, "gap"), harm));
    }
    if (caught()) report_catch(*last_window_);
    if (catches_ == 0) report_without_catch(path);
    if (a_save_failed_) return Failure;
    return watches() && command_.empty() && catches_ == 0 ? NothingCaught : Success;
  }

  void report_without_catch(const std::string& path) const {
    if (watches()) {
      say(fmt::format("no {} {} {}", watches_command() ? "thread of the command" : "selected thread",
                      known(least_stall_) ? "stalled for" : "was delayed by", duration_text(threshold())));
    }
    if (criteria_.by_task()) return warn_of_unmatched(path, criteria_);
    if (!quiet_) report_first_story(path, command_pid_);
  }

  Nanos time_left() const { return known(duration_) ? duration_ - since_start() : end_of_time; }
  Nanos since_start() const { return std::chrono::nanoseconds(std::chrono::steady_clock::now() - started_).count(); }

  std::vector<std::string> command_;
  LiveOptions live_;
  Nanos duration_ = unknown;
  bool all_cpus_ = true;
  bool as_root_ = false;
  bool quiet_ = false;
  bool end_command_ = false;
  Criteria criteria_;
  Nanos least_stall_ = unknown;
  std::size_t repeat_ = 0;

  std::atomic<bool> a_save_failed_ = false;
  std::optional<LiveRecording> recording_;  // Closed last, because the kernel takes a while over each tracepoint.
  std::chrono::steady_clock::time_point started_;
  Tid command_pid_ = 0;  // As the tracepoints have it.
  Progress progress_;
  std::optional<SavedWindow> last_window_;
  std::size_t catches_ = 0;
};

}  // namespace

const CommandInfo record_command{
    "record", "record the scheduler, or wait for a rare stall and catch it", "[-- COMMAND...]",
    "  sudo timehist record -- ./myapp                    the whole system while myapp runs\n"
    "  sudo timehist record -d 10s --irq -g               with interrupts and call chains\n"
    "  sudo timehist record --until-stall 50ms -p myapp   wait for a stall, and explain it\n",
    make_command<RecordCommand>};

}  // namespace timehist
