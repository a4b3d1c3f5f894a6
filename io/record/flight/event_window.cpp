#include "io/record/flight/event_window.h"

#include <algorithm>

namespace timehist {

EventWindow EventWindow::copy() const {
  EventWindow other(census_, facts_);
  other.rounds_ = rounds_;
  other.dropped_ = dropped_;
  other.size_ = size_;
  other.begin_ = begin_;
  return other;
}

void EventWindow::add(std::string_view records) {
  packer_.pack(records, ZSTD_e_continue, open_.packed);
  open_.plain_size += records.size();
}

void EventWindow::end_round(Nanos latest) {
  if (open_.plain_size == 0) return;
  packer_.pack({}, ZSTD_e_end, open_.packed);
  open_.end = latest;
  size_ += rounds_.emplace_back(std::make_shared<Round>(open_))->size();  // A copy has no spare capacity.
  open_.packed.clear();
  open_.plain_size = 0;
}

std::string_view EventWindow::unpacked(const Round& round) {
  plain_.resize(std::max(plain_.size(), round.plain_size));
  unpacker_->unpack_block(round.packed, {plain_.data(), round.plain_size});
  return {plain_.data(), round.plain_size};
}

void EventWindow::drop_oldest() {
  const Round& oldest = *rounds_.front();
  begin_ = oldest.end;
  const std::string_view records = unpacked(oldest);
  census_.apply(records);
  facts_.apply(records);
  census_.advance(begin_, rounds_.back()->end);
  size_ -= oldest.size();
  rounds_.pop_front();
  ++dropped_;
}

void EventWindow::replay(std::uint64_t round, bool as_start, const TakeRecords& take) {
  if (as_start) take(census_.start_up_records());
  if (round == end_of_rounds()) return;
  const std::string_view records = unpacked(*rounds_[round - dropped_]);
  if (as_start) facts_.restate(records, take);
  take(records);
}

void EventWindow::write_to(PerfFile& file) {
  size_written_ = 0;
  for (std::size_t i = 0; i < std::max<std::size_t>(rounds_.size(), 1); ++i) {
    replay(dropped_ + i, i == 0, [&file](std::string_view records) { file.add(records); });
    if (rounds_.empty()) return;
    file.end_round();
    size_written_ += rounds_[i]->size();
  }
}

}  // namespace timehist
