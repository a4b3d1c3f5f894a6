#include "io/write/viewer/stretch_words.h"

#include <fmt/core.h>

#include "core/why/drawing.h"
#include "io/base/units.h"
#include "io/write/timeline/labels.h"

namespace timehist {
namespace {

class StretchWords {
 public:
  explicit StretchWords(const Navigator& navigator)
      : navigator_(navigator), history_(navigator.history()), stretch_(navigator.stretch()) {}

  tui::Lines lines() const {
    if (!stretch_.turn) return {headline()};
    return {headline(), figures(*stretch_.turn), causes(*stretch_.turn), place(*stretch_.turn)};
  }

 private:
  std::string label_of(TaskId id) const { return lane_label(history_.task(id).ref, history_.names); }

  // An end of the trace may have cut it.
  std::string length_of(Interval interval) const {
    if (!known(interval.begin) || !known(interval.end)) return "unknown";
    const Interval span = history_.outcome->span;
    const bool is_cut = interval.begin == span.begin || interval.end == span.end;
    return (is_cut ? "at least " : "") + duration_text(interval.length());
  }

  std::string deed() const {
    const Interval interval = stretch_.interval;
    const std::string length = length_of(interval);
    const CpuId cpu = cpu_of(history_, stretch_, navigator_.view().time);
    const std::string where = cpu == no_cpu ? "a CPU" : lane_label(cpu);
    const TaskState state = stretch_.turn ? stretch_.turn->state : TaskState::Unknown;
    const Task& task = history_.task(stretch_.task);
    switch (stretch_.kind) {
      case Stretch::Kind::Running: return fmt::format("ran {} on {}", length, where);
      case Stretch::Kind::Waiting: return fmt::format("waited {} for {}", length, where);
      case Stretch::Kind::Asleep:
        return (state == TaskState::Blocked ? "was blocked (D) "
                : is_stopped(state)         ? "was stopped "
                                            : "slept ") +
               length;
      case Stretch::Kind::Off: return "was off the CPUs " + length;
      case Stretch::Kind::Idle: return "was idle " + length;
      case Stretch::Kind::Unseen:
        if (interval.begin > history_.outcome->span.begin) return known(task.died) ? "was gone" : "was not seen again";
        return known(task.born) ? "was not yet forked" : "was not yet seen";
      case Stretch::Kind::NoData: break;
    }
    return fmt::format("has no data for {}{}", duration_text(interval.length()),
                       history_.lost_events_in(interval) ? ", as events were lost" : "");
  }

  tui::Line headline() const {
    const std::string who = stretch_.task != TaskId::None ? label_of(stretch_.task) : lane_label(navigator_.view().cpu);
    return {{who + " " + deed(), tui::bold},
            fmt::format(", {} to {}", time_text(stretch_.interval.begin), time_text(stretch_.interval.end))};
  }

  tui::Line figures(const Turn& turn) const {
    tui::Line line;
    const auto add = [&line](std::string_view name, const std::string& value) {
      line += tui::Line{{name, tui::dim}, " " + value + "  "};
    };
    add("wait time", length_of({left_before(turn, history_.task(stretch_.task)), turn.in}));
    add("delay", length_of({turn.ready, turn.in}));
    if (!turn.open) add("run time", turn.run().length() > 0 ? length_of(turn.run()) : "unknown");
    if (turn.prio != no_prio) line += priority_text(turn.prio);
    return line;
  }

  std::string ending(const Turn& turn) const {
    const std::string_view irq = history_.names[turn.irq()];
    switch (turn.ender) {
      case Ender::Nothing:
        if (!is_runnable(turn.state)) return turn.open ? "never woken" : "no wake-up was recorded";
        return "it had left its CPU runnable";
      case Ender::Timer:
        return "woken by a timer" + (turn.timed ? fmt::format(", {} late", duration_text(turn.late)) : "");
      case Ender::Network: return "woken by the network";
      case Ender::SoftIrq:
      case Ender::HardIrq: return irq.empty() ? "woken by an interrupt" : fmt::format("woken by the interrupt {}", irq);
      default: return "the recording does not tell who woke it";
    }
  }

  tui::Line causes(const Turn& turn) const {
    tui::Line line;
    const auto add = [&line](const std::string& words, std::string_view key) {
      if (!line.empty()) line += "; ";
      line += tui::Line{words + " (", {key, tui::bold}, ")"};
    };
    const Link holder = navigator_.holder();
    const Link waker = navigator_.waker();
    if (holder) {
      const char* words = stretch_.kind == Stretch::Kind::Waiting ? "behind "
                          : holder.certain                        ? "lock held by "
                                                                  : "futex, perhaps held by ";
      add(words + label_of(holder.task), "o");
    }
    if (!waker) return line += (holder ? "; " : "") + ending(turn);
    const std::string who = waker.task == holder.task ? "it" : label_of(waker.task);
    add(waker.certain ? "woken by " + who : fmt::format("woken by {}, or an interrupt while it ran", who), "g");
    return line;
  }

  tui::Line place(const Turn& turn) const {
    if (turn.site == SiteId::None || stretch_.kind == Stretch::Kind::Running) return {};
    const Site& site = history_.sites[turn.site];
    const std::string chain = site.place->chain.text();
    if (chain.empty() && site.call.empty()) return {};
    return {{stretch_.kind == Stretch::Kind::Waiting ? "had left in " : "in ", tui::dim},
            chain.empty() ? std::string(site.call) : chain};
  }

  const Navigator& navigator_;
  const History& history_;
  Stretch stretch_;
};

}  // namespace

tui::Lines stretch_lines(const Navigator& navigator) { return StretchWords(navigator).lines(); }

}  // namespace timehist
