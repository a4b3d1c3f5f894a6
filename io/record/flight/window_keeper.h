// The flight recorder: holds the newest events, and saves them when its trigger catches something or someone asks.
#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <optional>

#include "io/record/flight/keeper.h"
#include "io/record/flight/save_pace.h"

namespace timehist {

struct WindowLimits {
  Nanos time = 5 * second;  // Before the catch begins.
  std::size_t bytes = std::size_t{64} << 20;
};

struct FlightPlan {
  Destination destination;
  WindowLimits limits = {};
  // How many catches go into numbered files. With 0 there is one, and it goes to the destination itself.
  std::size_t repeat = 0;
  // Gets each window that is saved while the recording goes on, on the thread that wrote it. It may take its time.
  std::function<void(const SavedWindow&)> on_saved = {};
};

class WindowKeeper : public Keeper {
 public:
  // With a trigger that never catches, it just holds the window.
  WindowKeeper(LiveEvents& events, const TaskCensus& census, std::unique_ptr<Trigger> trigger, FlightPlan plan);

  // Throws Error if the destination cannot be written. Better now than after an hour.
  void try_destination() const;

  void add(std::string_view records) override;
  bool end_round() override;
  std::uint64_t size() const override { return window_.size(); }

  Trigger& trigger() { return *trigger_; }
  std::size_t catches() const { return catches_; }

  // Has a numbered file saved at the end of this round, or as soon as the last one is written.
  void request_save();
  // Between rounds.
  Snapshot snapshot();

  // After the last round: completes the saves that are under way or were asked for.
  void finish_saves();
  // Does that, and saves the window a last time.
  SavedWindow finish();

 private:
  bool trim(const std::optional<Caught>& caught);
  bool is_over(const Caught& caught) const;
  bool saver_is_free();
  Snapshot snapshot_of(const std::optional<Caught>& caught);
  void start_save(const std::optional<Caught>& caught);
  std::uint64_t reserve();

  LiveEvents& events_;
  std::unique_ptr<Trigger> trigger_;
  FlightPlan plan_;
  EventWindow window_;
  SavePace pace_;
  std::size_t catches_ = 0;
  std::optional<Nanos> requested_at_;
  Nanos cut_for_size_ = unknown;  // Where the window began when that last happened.
  std::optional<std::uint64_t> reserve_;
  std::future<void> saver_;  // Last, because its destructor waits.
};

}  // namespace timehist
