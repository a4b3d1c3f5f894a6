#include "io/record/flight/stall_watch.h"

#include <fmt/core.h>
#include <malloc.h>

#include "io/base/name_forms.h"
#include "io/record/flight/delay_watch.h"
#include "io/record/flight/event_window.h"
#include "io/record/flight/live_decoder.h"
#include "io/record/kernel/running_kernel.h"
#include "io/symbols/chain_places.h"

namespace timehist {
namespace {

// Mappings and the names of generated code grow or go stale without being counted.
constexpr Nanos longest_reading = 600 * second;
// One large program's symbols take more memory than all else, and an idle one needs them only once.
constexpr Nanos tidying_interval = 5 * second;
constexpr std::size_t rounds_at_a_time = 4;

}  // namespace

struct StallWatch::Reader {
  Reader(const OpenedEvents& opened, const MonitorSettings& settings)
      : decoder(opened, {.interrupts = true, .facts = true, .stacks = true},
                [this](EventBatch& ordered) { monitor.follow(ordered); }),
        symbols(decoder.trace(), {.max_stack = ChainSettings::deepest, .inlined_frames = false, .is_live = true}),
        monitor(settings, decoder.coverage(), places, decoder.trace().names, decoder.trace().stacks) {}

  // The recorder has the kernel's symbols at hand. They can be placed once the first round has told of its modules.
  void end_round() {
    if (!std::exchange(knows_kernel, true)) {
      std::string& listing = decoder.trace().address_spaces.kernel.kallsyms;
      listing = running_kernel().listing();
      symbols.kernel_symbols();
      std::string().swap(listing);
    }
    decoder.end_round();
  }

  std::size_t size() const { return monitor.size() + decoder.trace().names.size() + decoder.trace().stacks.size(); }

  LiveDecoder decoder;
  Symbolizer symbols;
  ChainPlaces places{symbols};
  Monitor monitor;
  bool knows_kernel = false;
  std::size_t renewal_size = 0;
  Nanos serves_since = unknown;
  // While it is the heir. Its looks are not told, but let it learn and forget.
  std::optional<EventWindow> backlog;  // The window as it was at first. The real one drops its rounds in bursts.
  std::uint64_t next_round = 0;
  Ticker rehearsal{second, [](const IntervalLosses&) {}};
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
  reader_->end_round();
  has_just_looked_ = ticker_.advance(monitor(), monitor().now());
  if (!has_just_looked_ || monitor().now() - tidied_at_ < tidying_interval) return;
  tidied_at_ = monitor().now();
  reader_->symbols.release_unused_files();
  malloc_trim(0);
}

void StallWatch::finish() {
  reader_->decoder.finish();
  ticker_.finish(monitor());
}

bool StallWatch::has_grown() {
  if (!has_just_looked_) return false;
  if (reader_->renewal_size == 0) {
    reader_->renewal_size = 2 * reader_->size() + plan_.growth;
    reader_->serves_since = monitor().now();
  }
  return reader_->size() > reader_->renewal_size || monitor().now() - reader_->serves_since > longest_reading;
}

// The heir catches up a few rounds at a time, so that the kernel's buffers do not overflow meanwhile.
void StallWatch::offer(EventWindow& window) {
  if (heir_ && !heir_->backlog && heir_->next_round < window.first_round()) heir_.reset();
  const bool is_new = !heir_;
  if (is_new && !has_grown()) return;
  if (is_new) {
    heir_ = std::make_unique<Reader>(opened_, plan_.monitor);
    heir_->backlog.emplace(window.copy());
    heir_->next_round = window.first_round();
  }
  EventWindow& source = heir_->backlog ? *heir_->backlog : window;
  for (std::size_t i = 0; i < rounds_at_a_time && heir_->next_round < source.end_of_rounds(); ++i) {
    source.replay(heir_->next_round++, is_new && i == 0,
                  [this](std::string_view records) { heir_->decoder.add(records); });
    heir_->end_round();
    heir_->rehearsal.advance(heir_->monitor, heir_->monitor.now());
  }
  if (heir_->next_round == source.end_of_rounds()) heir_->backlog.reset();
  // Just after a look, all that the old reader knows has been told.
  if (heir_->next_round < window.end_of_rounds() || !has_just_looked_ || caught()) return;
  heir_->decoder.catch_up_with(reader_->decoder);
  heir_->monitor.take_over_from(monitor());
  reader_ = std::move(heir_);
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
