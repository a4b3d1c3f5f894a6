#include "core/event_merger.h"

#include <bit>

namespace timehist {

void EventMerger::push(std::unique_ptr<EventBatch> batch) {
  watermark_ = batch->watermark;
  if (batch->events.empty()) {
    spent_.push_back(std::move(batch));
    return;
  }
  const auto held = std::make_shared<Held>(Held{std::move(batch)});
  const std::vector<Event>& events = held->batch->events;
  const auto add_piece = [&](std::size_t from, std::size_t to) {
    if (from == to) return;
    ++held->pieces_left;
    Piece piece{events.data() + from, events.data() + to, &held->batch->payloads, held};
    if (last_run_open_ && runs_.back().piece.held) {
      runs_.back().later.push_back(std::move(piece));
    } else {
      runs_.push_back({std::move(piece)});
    }
    last_run_open_ = true;
  };
  std::size_t from = 0;
  for (const std::size_t start : held->batch->run_starts) {
    add_piece(from, start);
    last_run_open_ = false;
    from = start;
  }
  add_piece(from, events.size());
}

bool EventMerger::next_piece(Run& run) {
  if (--run.piece.held->pieces_left == 0) spent_.push_back(std::move(run.piece.held->batch));
  if (run.later_taken == run.later.size()) {
    run.piece = {};
    return false;
  }
  run.piece = std::move(run.later[run.later_taken++]);
  if (2 * run.later_taken >= run.later.size()) {  // A trace that is sorted already is one endless run.
    run.later.erase(run.later.begin(), run.later.begin() + static_cast<std::ptrdiff_t>(run.later_taken));
    run.later_taken = 0;
  }
  return true;
}

EventMerger::Key EventMerger::start_tournament(KeyScale& scale) {
  if (!runs_.empty() && !runs_.back().piece.held) last_run_open_ = false;
  std::erase_if(runs_, [](const Run& run) { return !run.piece.held; });
  players_.clear();
  for (Run& run : runs_) {
    if (run.piece.next->time <= watermark_) players_.push_back(&run);
  }
  const std::size_t leaves = players_.size();
  if (leaves == 0) return scale.first_beyond();
  scale.base = end_of_time;
  for (const Run* run : players_) scale.base = std::min(scale.base, run->piece.next->time);
  scale.place_bits = static_cast<int>(std::bit_width(leaves));
  scale.reach = std::min(watermark_ - scale.base, end_of_time >> scale.place_bits);

  // Fills the tree with each node's winner, bottom up, and then replaces those with the losers, top down.
  losers_.resize(2 * leaves);
  for (std::size_t i = 0; i < leaves; ++i) losers_[leaves + i] = scale.key_of(players_[i]->piece.next->time, i);
  for (std::size_t i = leaves - 1; i > 0; --i) losers_[i] = std::min(losers_[2 * i], losers_[2 * i + 1]);
  const Key winner = losers_[1];
  for (std::size_t i = 1; i < leaves; ++i) losers_[i] = std::max(losers_[2 * i], losers_[2 * i + 1]);
  return winner;
}

}  // namespace timehist
