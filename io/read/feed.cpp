#include "io/read/feed.h"

#include "core/order/event_merger.h"
#include "io/base/errands.h"

namespace timehist {
namespace {

class TraceFeed : public Feed {  // NOLINT(clang-analyzer-optin.performance.Padding): the padding keeps threads apart.
 public:
  TraceFeed(Trace& trace, const ReadOptions& options, TraceInfo& info)
      : reader_(trace, options, info), blocks_(trace.input.blocks()) {}

  std::vector<Stage> stages() override {
    std::vector<Stage> all;
    if (blocks_ && blocks_->is_sequential()) all.push_back(stage_of(Stage::InOrder, this, &TraceFeed::unpack));
    if (blocks_) all.push_back(stage_of(Stage::Parallel, this, &TraceFeed::fetch));
    all.push_back(stage_of(Stage::InOrder, this, &TraceFeed::decode));
    // As the first stage it would let a thread begin two items in a row, and keep the others waiting for the second.
    if (Errands* errands = reader_.errands(); errands && errands->has_helpers())
      all.push_back(stage_of(Stage::Parallel, errands, &Errands::help));
    all.push_back(stage_of(Stage::InOrder, this, &TraceFeed::merge));
    return all;
  }
  std::string corruption() const override { return reader_.corruption(); }

 private:
  struct alignas(128) Decoded {
    std::unique_ptr<EventBatch> batch = std::make_unique<EventBatch>();
    bool is_new = false;  // Whether this item read it.
  };

  void unpack(Item item) {
    if (!stopped()) blocks_->produce(item.number + block_lead_, item.thread);
  }

  void fetch(Item item) {
    if (!stopped()) blocks_->fetch(item.number + block_lead_, item.thread);
  }

  void decode(Item item) {
    Decoded& decoded = decoded_[item.seat];
    // The next read of a live input may never return, so it must first be known that it is needed.
    const bool too_soon = so_far_.starved && acknowledged() <= last_reader_;
    decoded.is_new = !so_far_.last && !too_soon && !stopped();
    if (decoded.is_new) {
      so_far_ = reader_.read(decoded.batch);
      last_reader_ = item.number;
    }
    if (blocks_) block_lead_ = blocks_->next_block() - (item.number + 1);
    delivery_for(item).mark = so_far_;
  }

  void merge(Item item) {
    if (stopped()) return;
    Decoded& decoded = decoded_[item.seat];
    Delivery& delivery = delivery_for(item);
    std::size_t quota = EventWriter::batch_size / 2;
    if (decoded.is_new) {
      // The merger releases many events at once when the reader promises a new time. Taking only a little more for each
      // item than was read for it spreads them out, and keeps every stage busy.
      quota = delivery.mark.starved ? ~std::size_t{0} : decoded.batch->events.size() * 5 / 4 + 1;
      merger_.push(decoded.batch);
    }
    if (delivery.mark.last) merger_.finish();
    delivery.events.events.reserve(EventWriter::largest_batch);
    delivery.is_last = !merger_.pop(quota, delivery.events) && delivery.mark.last;
  }

  std::vector<Decoded> decoded_{seat_count()};
  // Different threads write these at once, so they must not share a cache line.
  alignas(128) TraceReader reader_;
  std::shared_ptr<BlockStream> blocks_;
  std::atomic<std::uint64_t> block_lead_ = 0;  // Of the block that an item will read, over the item's number.
  ReadMark so_far_;
  std::size_t last_reader_ = 0;  // The item that got that mark.
  alignas(128) EventMerger merger_;
};

}  // namespace

std::unique_ptr<Feed> open_feed(Trace& trace, const ReadOptions& options, TraceInfo& info) {
  return std::make_unique<TraceFeed>(trace, options, info);
}

}  // namespace timehist
