// Where the rounds of a live recording go: all into a file, or into a window.
#pragma once

#include <cstdint>
#include <string_view>

#include "io/record/flight/snapshot.h"
#include "io/record/live/live_events.h"

namespace timehist {

class Keeper {
 public:
  virtual ~Keeper() = default;

  // The recording is under way, so it may replace an earlier one.
  virtual void begin() {}
  virtual void add(std::string_view records) = 0;
  virtual bool end_round() = 0;  // Returns whether it wants more.

  virtual std::uint64_t size() const = 0;  // In bytes.
};

class FileKeeper : public Keeper {
 public:
  // Throws Error at once if the destination cannot be written.
  FileKeeper(const LiveEvents& events, const TaskCensus& census, const Destination& destination)
      : events_(events),
        place_(destination.path, destination.owner),
        file_(place_.descriptor(), destination.path, events.opened(), destination.compress) {
    file_.add(census.start_up_records());
    file_.end_round();
  }

  void begin() override { place_.publish(); }
  void add(std::string_view records) override { file_.add(records); }
  bool end_round() override {
    file_.end_round();
    return true;
  }
  std::uint64_t size() const override { return file_.size(); }

  // Ends the last round, and completes the file.
  void finish() { file_.finish(events_.used_frames().names().text()); }

 private:
  const LiveEvents& events_;
  PrivateFile place_;
  PerfFile file_;
};

}  // namespace timehist
