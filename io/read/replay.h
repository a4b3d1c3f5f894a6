// Keeps a pass's ordered events in a temporary file, so that later passes need not unpack, decode or merge them.
// It only saves time: if the trace is too long or the file cannot be written, they read the trace again.
#pragma once

#include "io/read/feed.h"

namespace timehist {

class Replay {
 public:
  static constexpr std::uint64_t most_bytes = 512 << 20;  // The temporary folder may be in memory.

  // Give it what one pass knew when it began, and then every delivery, in order. They must hold no Marks.
  void begin(const Coverage& coverage);
  void keep(const Delivery& delivery);
  bool is_whole() const { return file_.has_value(); }

  // Of `info` it fills in only what the scheduler needs.
  std::unique_ptr<Feed> open_feed(TraceInfo& info) const;

 private:
  class ReplayFeed;
  struct Batch {
    std::uint64_t offset;
    std::size_t count;
    bool has_waking;
  };

  Descriptor unfinished_;
  std::uint64_t size_ = 0;
  std::vector<Batch> batches_;
  std::optional<File> file_;
  ReadMark last_mark_;
  Coverage coverage_;
};

}  // namespace timehist
