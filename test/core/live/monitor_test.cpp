// A Monitor that forgets, on simulated machines.
#include "core/live/monitor.h"

#include "core/order/event_merger.h"
#include "core/why/drawing.h"
#include "io/read/trace_reader.h"
#include "io/symbols/chain_places.h"
#include "test/support/catch.h"
#include "test/support/kernel/simulator.h"
#include "test/support/recording.h"

namespace timehist::test::monitor_test {
namespace {

// Calls between(monitor) after every few hundred events, and returns all that was lost.
template <typename Function>
Losses follow(const std::string& path, Nanos keep, Function&& between) {
  timehist::Trace trace(path);
  TraceInfo info;
  TraceReader reader(trace, {.interrupts = true, .facts = true, .stacks = true}, info);
  Symbolizer symbols(trace, {});
  ChainPlaces places(symbols);
  const MonitorSettings settings{.keep = keep, .lookout = {.least = 1}};
  Monitor monitor(settings, info.coverage, places, trace.names, trace.stacks);
  EventMerger merger;
  auto batch = std::make_unique<EventBatch>();
  for (bool last = false; !last; merger.push(batch)) last = reader.read(batch).last;
  merger.finish();
  Losses all;
  EventBatch ordered;
  for (bool more = true; more;) {
    more = merger.pop(500, ordered);
    monitor.follow(ordered);
    const IntervalLosses look = monitor.look(more ? end_of_time - 1 : end_of_time).value();
    for (const ThreadLosses& thread : look.threads) all.merge(thread.losses);
    between(monitor);
  }
  return all;
}

}  // namespace

TEST_CASE("a monitor counts every delay once and can tell stories at any moment, however little it keeps") {
  const Simulation made = simulate({.seed = GENERATE(1U, 2U, 3U),
                                    .cpus = 2,
                                    .threads = 12,
                                    .events = 40'000,
                                    .irq_events = true,
                                    .call_chains = true});
  const MadeRecording recording(made.trace);
  std::size_t stories = 0;
  const auto tell = [&stories](const History& history) {
    for (const Story& story : investigate(history, {}).stories) {
      CHECK(story.parts.time == story.worst().lost());
      CHECK(story.worst().interval.begin >= history.remembered_from);
      ++stories;
    }
  };
  const Losses all = follow(recording.path(), GENERATE(millisecond, 100 * second),
                            [&tell](Monitor& monitor) { monitor.inspect([](const Identity&) { return true; }, tell); });
  CHECK(stories > 20);
  CHECK(all.delays.count() == std::ssize(made.truth.delays));
}

}  // namespace timehist::test::monitor_test
