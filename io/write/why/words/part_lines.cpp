#include "io/write/why/words/part_lines.h"

#include <fmt/format.h>

#include "io/base/name_forms.h"
#include "io/base/units.h"
#include "io/write/why/words/sentences.h"

namespace timehist {
namespace {

// So that three stories fit on a screen. JSON has all the parts.
constexpr std::size_t most_listed = 3;
constexpr std::size_t deepest_listed = 4;
constexpr Nanos least_share = 10;  // These two are divisors.
constexpr Nanos least_share_to_split = 4;

class PartLister {
 public:
  PartLister(const NameTable& names, Nanos whole) : names_(names), whole_(whole) {}

  void add_parts(const Part& parent, std::size_t depth) {
    Nanos rest = parent.time;
    for (std::size_t i = 0; i < parent.parts.size() && rest * least_share >= whole_; ++i) {
      const Part& part = parent.parts[i];
      if (const std::size_t left = parent.parts.size() - i;
          left > 1 && (i == most_listed || part.time * least_share < whole_))
        return i == 0 ? void() : add(depth, rest, "smaller parts");
      add(depth, part.time, words_for(part));
      if (const std::string chain = part.place ? part.place->chain.text() : ""; !chain.empty())
        lines.push_back({depth + 1, "", "", terminal_text("in " + chain)});
      if (depth < deepest_listed && part.time * least_share_to_split >= whole_) add_parts(part, depth + 1);
      rest -= part.time;
    }
  }

  std::vector<PartLine> lines;

 private:
  void add(std::size_t depth, Nanos time, const std::string& words) {
    lines.push_back({depth, duration_text(time), share_text(time, whole_), terminal_text(words)});
  }

  std::string ending(const Part& sleep) const {
    if (sleep.waker.exists() && sleep.ender == Ender::Nothing)
      return " while " + plain_label(sleep.waker, names_) + " held the lock";
    if (sleep.waker.exists()) return " until " + plain_label(sleep.waker, names_) + " woke it";
    if (sleep.ender == Ender::Nothing) return ", and not seen to be woken";
    if (sleep.ender == Ender::Timer) return " until a timer";
    if (sleep.irq != NameId::None) return fmt::format(" until the interrupt {}", names_[sleep.irq]);
    return is_task(sleep.ender) || sleep.ender == Ender::Unknown ? "" : " until an interrupt";
  }

  std::string words_for(const Part& part) const {
    const std::string who = plain_label(part.task, names_);
    const std::string times = part.count > 1 ? fmt::format(" ({} times)", part.count) : "";
    switch (part.kind) {
      case PartKind::Running:
        return who + (part.claim.verdict == Verdict::Busy
                          ? " running"
                          : fmt::format(" running ({})", verdict_name(part.claim.verdict)));
      case PartKind::Queued:
        return fmt::format("{} queued{}{}", who, part.cpu == no_cpu ? "" : fmt::format(" on CPU {}", part.cpu), times);
      case PartKind::Asleep:
        return fmt::format("{} {}{}{}", who, part.blocked ? "blocked (D)" : "asleep", ending(part), times);
      case PartKind::TimerLate: return who + " asleep after its timer was due";
      case PartKind::Held:
        if (!part.task.exists()) return "behind other tasks";
        return fmt::format("{} {} ({})", has_rival(part.root) ? "behind" : "while the CPU ran", who,
                           priority_text(part.prio));
      case PartKind::Idle:
        return part.root == Verdict::IdleExit ? "while the CPU left its idle state" : "while the CPU was idle";
      case PartKind::Irq: return fmt::format("behind the interrupt {}", names_[part.irq]);
      case PartKind::SoftIrq: return fmt::format("behind the softirq {}", names_[part.irq]);
      default: return "not shown by the recording";
    }
  }

  const NameTable& names_;
  Nanos whole_;
};

}  // namespace

std::vector<PartLine> part_lines(const Part& whole, const NameTable& names) {
  PartLister lister(names, whole.time);
  lister.add_parts(whole, 0);
  return std::move(lister.lines);
}

std::string verdict_tag(const Diagnosis& cause) {
  return fmt::format("{}{}; {}", verdict_name(cause.verdict),
                     cause.root == cause.verdict ? "" : fmt::format(", root {}", verdict_name(cause.root)),
                     cause.proven ? "proven" : "likely");
}

}  // namespace timehist
