// Merges the sorted runs of many batches into one stream in time order. Equal times keep their input order.
// It holds a batch until all its events are out, and then hands it back for reuse.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "core/event_batch.h"

namespace timehist {

class EventMerger {
 public:
  void push(std::unique_ptr<EventBatch> batch);

  // No more batches will come, so nothing need be held back.
  void finish() { watermark_ = end_of_time; }

  // Calls handle(event, payloads) for about `quota` events at most. Returns whether more are ready.
  template <typename Handler>
  bool pop(std::size_t quota, Handler&& handle);

  // The batches that are used up. The caller takes them.
  std::vector<std::unique_ptr<EventBatch>>& spent() { return spent_; }

 private:
  struct Held {
    std::unique_ptr<EventBatch> batch;
    std::size_t pieces_left = 0;
  };
  // The part of a run that lies in one batch.
  struct Piece {
    const Event* next = nullptr;
    const Event* end = nullptr;
    std::shared_ptr<Held> held;
  };
  struct Run {
    Piece piece;
    std::vector<Piece> later;
    std::size_t later_taken = 0;
  };
  // The time of a run's next event, then the run's place in input order: one comparison settles both.
  __extension__ using Key = unsigned __int128;
  static constexpr Key no_key = ~Key{0};

  static Key key_of(Nanos time, std::uint64_t player) { return Key{static_cast<std::uint64_t>(time)} << 64 | player; }
  Key start_tournament();
  bool next_piece(Run& run);

  std::vector<Run> runs_;       // In input order.
  bool last_run_open_ = false;  // The last run ends with the last event pushed.
  Nanos watermark_ = 0;
  std::vector<Run*> players_;  // The runs with an event that is ready.
  std::vector<Key> losers_;    // A tournament tree over the players; node i has the children 2i and 2i + 1.
  std::vector<std::unique_ptr<EventBatch>> spent_;
};

template <typename Handler>
bool EventMerger::pop(std::size_t quota, Handler&& handle) {
  Key winner = start_tournament();
  const Key limit = key_of(watermark_, ~std::uint64_t{0});
  const std::size_t leaves = players_.size();
  Key* const losers = losers_.data();
  // Setting the tournament up costs a step per run, which the quota must outweigh.
  for (quota = std::max(quota, 4 * runs_.size()); winner <= limit && quota > 0; --quota) {
    const auto player = static_cast<std::size_t>(winner);
    Run& run = *players_[player];
    const Event& event = *run.piece.next++;
    __builtin_prefetch(&event + 8);
    handle(event, run.piece.held->batch->payloads);
    winner = run.piece.next != run.piece.end || next_piece(run) ? key_of(run.piece.next->time, player) : no_key;
    for (std::size_t node = (leaves + player) / 2; node > 0; node /= 2) {
      // Masks, because which run is next cannot be predicted and compilers branch on 128-bit values.
      const Key swap = (losers[node] ^ winner) & -static_cast<Key>(losers[node] < winner);
      losers[node] ^= swap;
      winner ^= swap;
    }
  }
  return winner <= limit;
}

}  // namespace timehist
