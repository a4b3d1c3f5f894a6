#include "io/read/replay.h"

namespace timehist {

class Replay::ReplayFeed : public Feed {
 public:
  explicit ReplayFeed(const Replay& replay) : replay_(replay) {}

  std::vector<Stage> stages() override { return {stage_of(Stage::Parallel, this, &ReplayFeed::load)}; }
  std::string corruption() const override { return {}; }  // The first pass has told of it.

 private:
  void load(Item item) {
    if (stopped() || item.number >= replay_.batches_.size()) return;
    const Batch& batch = replay_.batches_[item.number];
    Delivery& delivery = delivery_for(item);
    std::vector<Event>& events = delivery.events.events;
    events.reserve(EventWriter::largest_batch);
    events.resize(batch.count);
    const std::span bytes(reinterpret_cast<char*>(events.data()), batch.count * sizeof(Event));
    if (replay_.file_->read_at(batch.offset, bytes) != bytes.size()) throw Error("a temporary file was cut short");
    delivery.events.has_waking = batch.has_waking;
    delivery.is_last = &batch == &replay_.batches_.back();
    delivery.mark = replay_.last_mark_;
    delivery.mark.bytes_read = batch.offset;
    delivery.mark.bytes_total = replay_.size_;
  }

  const Replay& replay_;
};

void Replay::begin(const Coverage& coverage) {
  coverage_ = coverage;
  unfinished_ = temporary_file();
}

void Replay::keep(const Delivery& delivery) {
  const std::vector<Event>& events = delivery.events.events;
  if (!unfinished_ || (events.empty() && !delivery.is_last)) return;
  const std::string_view bytes(reinterpret_cast<const char*>(events.data()), events.size() * sizeof(Event));
  batches_.push_back({size_, events.size(), delivery.events.has_waking});
  size_ += bytes.size();
  if (size_ > most_bytes || !write_all(unfinished_.get(), bytes)) {
    unfinished_ = Descriptor();
  } else if (delivery.is_last) {
    file_.emplace(std::move(unfinished_));
    last_mark_ = delivery.mark;
  }
}

std::unique_ptr<Feed> Replay::open_feed(TraceInfo& info) const {
  info.format = "its events as kept from the first pass";
  info.coverage = coverage_;
  info.bytes_read = size_;
  return std::make_unique<ReplayFeed>(*this);
}

}  // namespace timehist
