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

  // Calls handle(event, payloads) for about `quota` events at most. Returns whether more may be ready.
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
    const PayloadStore* payloads = nullptr;
    std::shared_ptr<Held> held;
  };
  struct Run {
    Piece piece;
    std::vector<Piece> later;
    std::size_t later_taken = 0;
  };
  // The time of a run's next event, then the run's place in input order: one comparison settles both.
  using Key = std::uint64_t;
  struct KeyScale {
    Nanos base = 0;   // The earliest ready event. Times count from here, to leave room for the place.
    Nanos reach = 0;  // How far past `base` this tournament goes. Later times all count as one more.
    int place_bits = 0;

    Key key_of(Nanos time, std::size_t player) const {
      return static_cast<Key>(std::min(time - base, reach + 1)) << place_bits | player;
    }
    Key first_beyond() const { return key_of(end_of_time, 0); }
  };

  Key start_tournament(KeyScale& scale);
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
  KeyScale scale;
  Key winner = start_tournament(scale);
  const Key beyond = scale.first_beyond();
  const Key player_mask = (Key{1} << scale.place_bits) - 1;
  const std::size_t leaves = players_.size();
  Run* const* const players = players_.data();
  Key* const losers = losers_.data();
  const std::size_t prefetch_distance = leaves < 16 ? 32 : 4;  // The events may be in another core's cache.
  // Setting the tournament up costs a step per run, which the quota must outweigh.
  for (quota = std::max(quota, 4 * runs_.size()); winner < beyond && quota > 0; --quota) {
    const std::size_t player = winner & player_mask;
    Run& run = *players[player];
    const Event& event = *run.piece.next++;
    __builtin_prefetch(&event + prefetch_distance);
    handle(event, *run.piece.payloads);
    winner = run.piece.next != run.piece.end || next_piece(run) ? scale.key_of(run.piece.next->time, player) : beyond;
    for (std::size_t node = (leaves + player) / 2; node > 0; node /= 2) {
      const Key rival = losers[node];
      const Key earlier = std::min(rival, winner);
      losers[node] =
          rival ^ winner ^ earlier;  // The later one. From std::max, g++ makes a branch that cannot be predicted.
      winner = earlier;
    }
  }
  return winner < beyond || (leaves > 0 && scale.reach < watermark_ - scale.base);
}

}  // namespace timehist
