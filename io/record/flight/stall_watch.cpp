#include "io/record/flight/stall_watch.h"

#include <fmt/core.h>
#include <malloc.h>

#include "io/base/name_forms.h"
#include "io/record/flight/delay_watch.h"
#include "io/record/flight/event_window.h"
#include "io/record/flight/live_decoder.h"
#include "io/symbols/chain_places.h"

namespace timehist {
namespace {

// Mappings and the names of generated code grow or go stale without being counted.
constexpr Nanos longest_reading = 600 * second;

}  // namespace

struct StallWatch::Reader {
  Reader(const OpenedEvents& opened, const MonitorSettings& settings)
      : decoder(opened, {.interrupts = true, .facts = true, .stacks = true},
                [this](EventBatch& ordered) { monitor.follow(ordered); }),
        symbols(decoder.trace(), {.max_stack = ChainSettings::deepest, .inlined_frames = false, .is_live = true}),
        monitor(settings, decoder.coverage(), places, decoder.trace().names, decoder.trace().stacks) {}

  std::size_t size() const { return monitor.size() + decoder.trace().names.size(); }

  LiveDecoder decoder;
  Symbolizer symbols;
  ChainPlaces places{symbols};
  Monitor monitor;
  Nanos serves_since = unknown;
};

StallWatch::StallWatch(const OpenedEvents& opened, StallPlan plan)
    : opened_(opened), plan_(std::move(plan)), ticker_(plan_.interval, [this](IntervalLosses tick) {
        judged_ = tick.interval.end - threshold::hindsight;
        plan_.take ? plan_.take(std::move(tick)) : judge(tick);
      }) {
  plan_.monitor.is_ignored = is_recorder;
  reader_ = std::make_unique<Reader>(opened_, plan_.monitor);
}

StallWatch::~StallWatch() = default;

Monitor& StallWatch::monitor() { return reader_->monitor; }

void StallWatch::select_tree(Tid pid) { plan_.monitor.criteria.pids.add(std::to_string(pid), 0, pid); }

void StallWatch::add(std::string_view records) { reader_->decoder.add(records); }

void StallWatch::end_round() {
  reader_->decoder.end_round();
  has_just_looked_ = ticker_.advance(monitor(), monitor().now());
}

void StallWatch::finish() {
  reader_->decoder.finish();
  ticker_.finish(monitor());
}

// Just after a look, all that the old reader knows has been told.
void StallWatch::offer(EventWindow& window) {
  if (!has_just_looked_ || caught()) return;
  if (renewal_size_ == 0) {
    renewal_size_ = 2 * reader_->size() + plan_.growth;
    reader_->serves_since = monitor().now();
  }
  if (reader_->size() <= renewal_size_ && monitor().now() - reader_->serves_since < longest_reading) return;
  auto heir = std::make_unique<Reader>(opened_, plan_.monitor);
  window.replay([&heir](std::string_view records) { heir->decoder.add(records); },
                [&heir] { heir->decoder.end_round(); });
  heir->decoder.catch_up_with(reader_->decoder);
  heir->monitor.select_as(monitor());
  reader_ = std::move(heir);
  malloc_trim(0);
  monitor().skip_to_present();
  renewal_size_ = 0;
}

const std::optional<Caught>& StallWatch::caught() const {
  return ended_ && !(open_ && open_->begin < ended_->begin) ? ended_ : open_;
}

// An open stall is told anew at each look, unless it has proved to be none.
void StallWatch::judge(const IntervalLosses& tick) {
  open_.reset();
  stalling_.clear();
  for (const auto& [who, losses] : tick.threads) {
    const WorstStall& stall = losses.worst;
    if (stall.open) stalling_.insert(who.tid);
    std::optional<Caught>& first = stall.open ? open_ : ended_;
    if (stall.lost == 0 || saved_.contains(who.tid) || (first && first->begin <= stall.interval.begin)) continue;
    first = {"stall",
             who.tid,
             terminal_text(fmt::format("{}[{}]", who.comm, who.tid)),
             stall.interval.begin,
             stall.interval.end,
             stall.open,
             stall.lost};
  }
  std::erase_if(saved_, [this](Tid tid) { return !stalling_.contains(tid); });
}

void StallWatch::arm_again() {
  ended_ = open_ = std::nullopt;
  saved_ = stalling_;
}

}  // namespace timehist
