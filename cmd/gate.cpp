#include "cmd/gate.h"

#include "cmd/caveats.h"
#include "cmd/command.h"
#include "cmd/diagnostics.h"

namespace timehist {

void Gate::add_to(Options& options, std::string help, std::function<bool(const Limit&)> is_duration) {
  options.list("fail-if", "LIMIT", std::move(help),
               [this, is_duration = std::move(is_duration)](const std::string& text) {
                 Limit& limit = limits_.emplace_back(text);
                 limit.set_unit(is_duration(limit));
               });
  options.flag("allow-gaps", "let --fail-if judge a recording that is cut short, partial or lost events", allow_gaps_);
}

void Gate::examine(Session& session, Evidence needed) {
  if (limits_.empty()) return;
  const PassResult& result = session.result();
  const Health& health = result.outcome.health;
  const auto check = [&](bool flawed, const char* flaw) {
    if (flawed && flaw_.empty()) flaw_ = fmt::format("{} {}", session.trace().input.name(), flaw);
  };
  check(!result.corruption.empty(), "is corrupt");
  check(!result.info->cut.empty(), "is cut short");
  check(result.info->unreadable_lines > 0, "has lines that cannot be read");
  check(health.total(&CpuHealth::gaps) > 0, "lost events");
  check(needed != Evidence::Events && result.outcome.coverage.partial(), "holds only some tasks or CPUs");
  check(needed == Evidence::Delays && health.wakeups == 0 && health.unknown_delays > 0, "has no wake-up events");
  const std::vector<std::string> unmatched = unmatched_items(session.filter().criteria(), session.names(), result);
  if (!unmatched.empty()) disqualify("--fail-if cannot judge a task that is not there: " + unmatched.front());
}

void Gate::look_for_starvation(Session& session) {
  const std::optional<Doubt> doubt = possible_starvation(session.filter(), session.names(), session.result().outcome);
  if (!doubt) return;
  doubts_.push_back(fmt::format("{}: {}", session.trace().input.name(), doubt->text));
  for (const Limit& limit : limits_) {
    if (limit.figure == "max" && limit.kind == Limit::Kind::Value && limit.exceeded_by(doubt->delay))
      doubted_ = session.trace().input.name();
  }
}

void Gate::offend(const Limit& limit, std::string_view who, std::string_view what) {
  offences_.push_back(fmt::format("{} fails {}: {}", who, limit.text, what));
}

int Gate::conclude(bool has_samples, const std::function<void()>& print) const {
  try {
    print();
  } catch (const OutputClosed&) {  // The verdict stands whether or not anyone read the table.
  }
  for (const std::string& doubt : doubts_) say(doubt);
  if (limits_.empty()) return Success;
  if (!flaw_.empty() && !allow_gaps_) {
    throw Error(flaw_ + ", so --fail-if cannot judge it; record it again, or give --allow-gaps to judge what is there");
  }
  if (!has_samples)
    throw Error("--fail-if has no samples to judge; check the filters, and that wake-ups were recorded");
  if (!disqualified_.empty()) throw Error(disqualified_);
  if (offences_.empty() && !doubted_.empty() && !allow_gaps_)
    throw Error(doubted_ + " may begin in a delay that is over the limit; record it again, or give --allow-gaps");
  for (const std::string& offence : offences_) say(offence);
  return offences_.empty() ? Success : LimitExceeded;
}

}  // namespace timehist
