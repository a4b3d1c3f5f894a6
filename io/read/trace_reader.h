// Reads one pass of a trace as batches of events, whatever the format, and keeps what came before any damage.
#pragma once

#include <deque>
#include <memory>
#include <string>

#include "io/read/source/source.h"
#include "io/read/tracepoint/state_repair.h"

namespace timehist {

// What is known once a batch has been read.
struct ReadMark {
  bool last = false;
  bool starved = false;  // A live input had nothing more, so what is ready should be shown now.
  bool is_cut = false;
  Nanos latest = unknown;
  std::uint64_t late_events = 0;
  std::uint64_t unreadable_lines = 0;
  std::size_t notes = 0;  // How many the TraceInfo has.
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_total = 0;  // 0 if not known.
};

class TraceReader {
 public:
  // Reads up to the first switch, so that `info` holds what start-up records tell. Throws Error, naming the input.
  TraceReader(Trace& trace, const ReadOptions& options, TraceInfo& info);

  // Refills `batch`, or replaces it. Do not call it again after the last.
  ReadMark read(std::unique_ptr<EventBatch>& batch);
  Errands* errands() const { return source_->errands(); }

  // After the last batch: why reading stopped in mid-file, or nothing.
  const std::string& corruption() const { return corruption_; }

 private:
  ReadMark read_source(EventBatch& batch);
  std::string progress() const;

  TraceInfo& info_;
  std::string input_name_;
  bool is_live_;
  std::size_t most_in_batch_ = EventWriter::batch_size;
  std::unique_ptr<Source> source_;
  EventWriter writer_;
  StateRepair state_repair_;
  std::deque<std::pair<std::unique_ptr<EventBatch>, ReadMark>> ahead_;
  std::string corruption_;
};

}  // namespace timehist
