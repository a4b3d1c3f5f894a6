#include <algorithm>
#include <utility>

#include "cmd/run/pipeline.h"
#include "cmd/top/tick_source.h"
#include "core/live/ticker.h"
#include "core/order/event_merger.h"
#include "io/read/trace_reader.h"
#include "io/symbols/chain_places.h"

namespace timehist {
namespace {

class PlaybackSource : public TickSource {
 public:
  PlaybackSource(TopPlan& plan, const std::string& path, const SymbolSources& symbols)
      : plan_(plan),
        trace_(path),
        reader_(trace_, {.interrupts = true, .facts = true, .stacks = true}, info_),
        symbols_(trace_, {.sources = symbols, .max_stack = ChainSettings::deepest}),
        monitor_(plan.monitor, info_.coverage, places_, trace_.names, trace_.stacks),
        ticker_(plan.interval, [this](IntervalLosses tick) {
          has_ticked_ = true;
          plan_.take(std::move(tick));
        }) {}

  bool is_live() const override { return false; }

  bool step(int /*input*/) override {
    for (has_ticked_ = false; !has_ticked_;) {
      if (!has_events() || next_time() >= end()) {
        if (!has_switches_) throw Error(why_no_switches());
        ticker_.finish(monitor_);
        return false;
      }
      ticker_.advance(monitor_, next_time());
      if (!has_ticked_) follow_until(known(monitor_.start()) ? std::min(ticker_.next_look(), end()) : next_time() + 1);
    }
    return true;
  }

  Monitor& monitor() override { return monitor_; }
  std::optional<WallClock> wall_clock() const override { return info_.wall_clock; }
  void save() override { news_.push_back("this is a recording already: " + trace_.input.name()); }
  std::vector<std::string> take_news() override { return std::exchange(news_, {}); }

  void close() override {
    news_.insert(news_.end(), info_.notes.begin(), info_.notes.end());
    trace_.input.check_unchanged();
    if (is_read_ && !reader_.corruption().empty()) throw Error(reader_.corruption());
  }

 private:
  Nanos end() const {
    return known(plan_.duration) && known(monitor_.start()) ? monitor_.start() + plan_.duration : end_of_time;
  }
  Nanos next_time() const { return ordered_.events[taken_].time; }

  bool has_events() {
    while (taken_ == ordered_.events.size()) {
      taken_ = 0;
      const bool more = merger_.pop(EventWriter::batch_size, ordered_);
      if (more || !ordered_.events.empty()) continue;
      if (is_read_) return false;
      is_read_ = reader_.read(batch_).last;
      merger_.push(batch_);
      if (is_read_) merger_.finish();
    }
    return true;
  }

  void follow_until(Nanos time) {
    const auto first = ordered_.events.begin() + static_cast<std::ptrdiff_t>(taken_);
    const auto last = std::find_if(first, ordered_.events.end(), [time](const Event& it) { return it.time >= time; });
    has_switches_ =
        has_switches_ || std::any_of(first, last, [](const Event& it) { return it.kind == EventKind::Switch; });
    part_.events.assign(first, last);
    taken_ += part_.events.size();
    monitor_.follow(part_);
  }

  std::string why_no_switches() const { return no_switches_text(trace_.input.name(), info_, reader_.corruption()); }

  TopPlan& plan_;
  Trace trace_;
  TraceInfo info_;
  TraceReader reader_;
  Symbolizer symbols_;
  ChainPlaces places_{symbols_};
  Monitor monitor_;
  Ticker ticker_;
  std::unique_ptr<EventBatch> batch_ = std::make_unique<EventBatch>();
  EventMerger merger_;
  EventBatch ordered_;
  EventBatch part_;
  std::size_t taken_ = 0;  // Of `ordered_`.
  bool is_read_ = false;
  bool has_ticked_ = false;
  bool has_switches_ = false;
  std::vector<std::string> news_;
};

}  // namespace

std::unique_ptr<TickSource> play_back(TopPlan& plan, const std::string& path, const SymbolSources& symbols) {
  return std::make_unique<PlaybackSource>(plan, path, symbols);
}

}  // namespace timehist
