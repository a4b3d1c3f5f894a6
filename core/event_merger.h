// Merges the sorted runs of many batches into one stream in time order. Equal times keep their input order.
// It holds a batch until all its events are out, and then hands it back for reuse.
//
// Events stay where they are. Each step takes a few thousand of the earliest, and merges one 64-bit key for each.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/event_batch.h"

namespace timehist {

class EventMerger {
  // From the top: an event's time since the step's first, its piece's place in input order, and its offset there.
  using Key = std::int64_t;
  static constexpr int offset_bits = 12;

  // The part of a run that lies in one batch.
  struct Piece {
    const Event* events;
    std::uint32_t taken;
    std::uint32_t size;
    std::uint64_t number;  // In input order.
    std::shared_ptr<std::unique_ptr<EventBatch>> batch;

    Nanos next_time() const { return events[taken].time; }
  };

 public:
  // Some events in order. They last until the next call of pop().
  class Ordered {
   public:
    std::size_t size() const { return keys_.size(); }
    const Event& operator[](std::size_t i) const { return piece(i).events[keys_[i] & ((1 << offset_bits) - 1)]; }
    const PayloadStore& payloads(std::size_t i) const { return (*piece(i).batch)->payloads; }

   private:
    friend EventMerger;
    const Piece& piece(std::size_t i) const { return pieces_[keys_[i] >> offset_bits & place_mask_]; }

    std::span<const Key> keys_;
    const Piece* pieces_ = nullptr;
    Key place_mask_ = 0;
  };

  void push(std::unique_ptr<EventBatch> batch);

  // No more batches will come, so nothing need be held back.
  void finish() { watermark_ = end_of_time; }

  // The next events, at least one and at most `most` of them, or none if none is ready.
  Ordered pop(std::size_t most);

  // The batches that are used up. The caller takes them.
  std::vector<std::unique_ptr<EventBatch>>& spent() { return spent_; }

 private:
  static bool begins_later(const Piece& a, const Piece& b) { return a.next_time() > b.next_time(); }

  void take_step();
  void retire_pieces();
  Nanos choose_horizon(Nanos furthest);
  std::size_t gather_keys(Interval times, int place_bits);

  Nanos watermark_ = 0;
  std::uint64_t piece_count_ = 0;
  std::vector<Piece> waiting_;  // A heap of those that no step has reached, with the earliest first.
  std::vector<Piece> active_;   // In input order.
  std::size_t stride_ = 256;    // A step takes about this many events from the busiest piece.
  std::vector<Key> keys_;
  std::vector<Key> spare_keys_;
  std::vector<std::size_t> run_ends_;  // Of the stretches of `keys_` that are in order.
  Ordered step_;                       // What is left of it.
  std::vector<std::unique_ptr<EventBatch>> spent_;
};

}  // namespace timehist
