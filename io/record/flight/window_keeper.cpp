#include "io/record/flight/window_keeper.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "io/base/units.h"

namespace timehist {
namespace {

constexpr Nanos aftermath = 100 * millisecond;  // Recorded after a catch has ended.
constexpr Nanos patience = second;              // For it to end, after the threshold has passed.
constexpr std::uint64_t largest_reserve = std::uint64_t{1} << 30;

}  // namespace

WindowKeeper::WindowKeeper(LiveEvents& events, const TaskCensus& census, std::unique_ptr<Trigger> trigger,
                           FlightPlan plan)
    : events_(events), trigger_(std::move(trigger)), plan_(std::move(plan)), window_(events.opened(), census) {
  trigger_->add(census.start_up_records());
}

void WindowKeeper::try_destination() const {
  const PrivateFile trial(plan_.destination.path, plan_.destination.owner);
  PerfFile(trial.descriptor(), plan_.destination.path, events_.opened(), false).end_round();
}

void WindowKeeper::add(std::string_view records) {
  window_.add(records);
  trigger_->add(records);
}

bool WindowKeeper::end_round() {
  window_.end_round(events_.latest());
  trigger_->end_round();
  trigger_->offer(window_);
  const std::optional<Caught> caught = trigger_->caught();
  const bool is_last = catches_ + 1 >= plan_.repeat;
  const bool is_full = !trim(caught);
  const bool is_due = is_full || (caught && is_over(*caught) && !pace_.rests(events_.latest()));
  if (is_due && is_last) return false;
  if (!saver_is_free()) return true;
  if (is_due) {
    ++catches_;
    trigger_->arm_again();
    pace_.note_save(caught->begin, events_.latest());
    start_save(caught);
  } else if (std::exchange(requested_at_, std::nullopt)) {
    start_save(std::nullopt);
  }
  return true;
}

// Returns false if the catch must be saved now, or lose its start.
bool WindowKeeper::trim(const std::optional<Caught>& caught) {
  const Nanos earliest = std::min(caught ? caught->begin : trigger_->judged() - trigger_->threshold(),
                                  requested_at_.value_or(end_of_time));
  while (earliest - std::min(window_.oldest_end(), earliest) > plan_.limits.time) window_.drop_oldest();
  while (window_.size() > plan_.limits.bytes && window_.oldest_end() != end_of_time) {
    const bool can_save = catches_ + 1 >= plan_.repeat || saver_is_free();
    if (caught && window_.oldest_end() >= caught->begin && can_save) return false;
    window_.drop_oldest();
    cut_for_size_ = window_.begin();
  }
  return true;
}

bool WindowKeeper::is_over(const Caught& caught) const {
  return caught.open ? caught.length() - trigger_->threshold() >= patience
                     : trigger_->judged() - caught.end >= aftermath;
}

bool WindowKeeper::saver_is_free() {
  if (saver_.valid() && saver_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) saver_.get();
  return !saver_.valid();
}

void WindowKeeper::request_save() {
  if (!requested_at_) requested_at_ = events_.latest();
}

Snapshot WindowKeeper::snapshot() { return snapshot_of(std::nullopt); }

Snapshot WindowKeeper::snapshot_of(const std::optional<Caught>& caught) {
  events_.add_open_sleeps([this](std::string_view records) { add(records); });
  const Nanos latest = events_.latest();
  window_.end_round(latest);
  Snapshot taken{events_.opened(), window_.copy(), events_.used_frames(), {events_.started(), latest}, caught, {}};
  taken.window.add(events_.untold_losses());
  taken.window.end_round(latest);
  if (caught && caught->begin <= window_.begin()) {
    taken.notes.push_back(
        fmt::format("the window was too small to hold the start of the {}; raise --keep-size", caught->what));
  } else if (cut_for_size_ == window_.begin()) {
    taken.notes.push_back(fmt::format("--keep-size held only the last {}", duration_text(latest - window_.begin())));
  }
  return taken;
}

void WindowKeeper::start_save(const std::optional<Caught>& caught) {
  saver_ = std::async(std::launch::async, [this, taken = std::make_unique<Snapshot>(snapshot_of(caught))]() mutable {
    // Only draining is urgent. Linux keeps a nice value for each thread.
    setpriority(PRIO_PROCESS, 0, std::max(0, getpriority(PRIO_PROCESS, 0)));
    const SavedWindow saved = std::exchange(taken, nullptr)->save_numbered(plan_.destination, reserve());
    if (plan_.on_saved) plan_.on_saved(saved);
  });
}

// What numbered files leave free: half of what was free before the first, or 1 GiB if that is less.
std::uint64_t WindowKeeper::reserve() {
  if (!reserve_) reserve_ = std::min(largest_reserve, free_space_beside(plan_.destination.path) / 2);
  return *reserve_;
}

void WindowKeeper::finish_saves() {
  if (saver_.valid()) saver_.get();
  if (!std::exchange(requested_at_, std::nullopt)) return;
  start_save(std::nullopt);
  saver_.get();
}

SavedWindow WindowKeeper::finish() {
  finish_saves();
  trigger_->finish();
  Snapshot last = snapshot_of(trigger_->caught());
  if (last.caught) ++catches_;
  return last.caught && plan_.repeat > 0 ? last.save_numbered(plan_.destination, reserve())
                                         : last.save(plan_.destination);
}

}  // namespace timehist
