// The newest rounds of a live recording, compressed, with the threads and the facts that there were when the oldest
// began.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include "io/read/bytes/unpacker.h"
#include "io/record/file/perf_file.h"
#include "io/record/flight/lasting_facts.h"
#include "io/record/kernel/task_census.h"

namespace timehist {

class EventWindow {
 public:
  EventWindow(const OpenedEvents& opened, TaskCensus census) : census_(std::move(census)), facts_(opened) {}

  // Between rounds. It shares them, and can go to another thread.
  EventWindow copy() const;

  void add(std::string_view records);  // Whole ones.
  // `latest` is the newest time so far.
  void end_round(Nanos latest);

  // The time up to which the oldest round goes; end_of_time if it is the only one, which is never dropped.
  Nanos oldest_end() const { return rounds_.size() > 1 ? rounds_.front()->end : end_of_time; }
  void drop_oldest();
  Nanos begin() const { return begin_; }  // All that is later is held.
  std::size_t size() const { return size_; }

  // Rounds are numbered from 0, with the dropped ones.
  std::uint64_t first_round() const { return dropped_; }
  std::uint64_t end_of_rounds() const { return dropped_ + rounds_.size(); }
  // The first that is held stands alone if it is given `as_start`: start-up records and lasting facts come before it.
  void replay(std::uint64_t round, bool as_start, const TakeRecords& take);
  void write_to(PerfFile& file);
  std::size_t size_written() const { return size_written_; }  // Of size(), by the last such call, even if it threw.

 private:
  struct Round {
    std::string packed;
    std::size_t plain_size = 0;
    Nanos end = 0;

    std::size_t size() const { return sizeof(Round) + packed.size(); }
  };

  EventWindow(TaskCensus census, LastingFacts facts) : census_(std::move(census)), facts_(std::move(facts)) {}

  std::string_view unpacked(const Round& round);

  TaskCensus census_;
  LastingFacts facts_;
  std::unique_ptr<Unpacker> unpacker_ = Unpacker::make(Packing::Zstd);
  std::string plain_;
  ZstdPacker packer_;
  Round open_;
  std::deque<std::shared_ptr<const Round>> rounds_;
  std::uint64_t dropped_ = 0;
  std::size_t size_ = 0;
  std::size_t size_written_ = 0;
  Nanos begin_ = 0;
};

}  // namespace timehist
