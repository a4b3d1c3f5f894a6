// The digest, the cursor's stretches and the moves, on simulated traces and with no terminal.
#include <random>

#include "cmd/run/inquest.h"
#include "core/browse/digest.h"
#include "core/browse/thread_search.h"
#include "core/why/drawing.h"
#include "io/write/viewer/viewer.h"
#include "test/support/catch.h"
#include "test/support/kernel/simulator.h"
#include "test/support/recording.h"

namespace timehist::test::browse_test {
namespace {

struct Loaded {
  explicit Loaded(const std::string& path) : session({.path = path}, {}) {
    span = inquest.run({{&survey}}).outcome.span;
    findings = investigate(history, {});
  }

  Session session;
  Inquest inquest{session};
  Survey survey{session.filter()};
  const History& history = inquest.history();
  Interval span;
  Findings findings;
};

}  // namespace

TEST_CASE("a digest draws the times that the whole history gives, at any zoom") {
  const MadeRecording made(simulate({.events = 20'000, .irq_events = true}).trace);
  const Loaded it(made.path());
  const Digest digest(it.history, 4);
  std::mt19937_64 random(1);
  for (Nanos length = it.span.length(); length > 100; length /= 3) {
    const Nanos begin = it.span.begin + static_cast<Nanos>(random() % (it.span.length() - length + 1));
    const StripPlan plan{{begin, begin + length}, 7, it.survey.cpus(), it.survey.ranking()};
    const auto times_in = [](const Strip& strip) {
      std::vector<Nanos> times;
      for (const CpuLane& lane : strip.cpus()) {
        for (const CpuCell& cell : lane.cells) times.insert(times.end(), {cell.busy, cell.idle, cell.interrupts});
      }
      for (const ThreadLane& lane : strip.threads()) {
        times.push_back(lane.worst_delay);
        for (const ThreadCell& cell : lane.cells)
          times.insert(times.end(), {cell.running, cell.waiting, cell.blocked, cell.asleep, cell.worst_delay});
      }
      return times;
    };
    CHECK(times_in(digest.draw(plan)) == times_in(draw(plan, it.history)));
  }
}

TEST_CASE("a lane's stretches cover the trace, and a thread's add up to its figures") {
  const MadeRecording made(simulate().trace);
  const Loaded it(made.path());
  std::vector<LaneId> lanes;
  for (const CpuId cpu : it.survey.cpus()) lanes.push_back({.cpu = cpu});
  for (const TaskRef& task : it.survey.ranking()) lanes.push_back({.thread = task.id});
  for (const LaneId lane : lanes) {
    Nanos run = 0;
    Nanos worst_delay = 0;
    for (Nanos time = it.span.begin; time < it.span.end;) {
      const Stretch stretch = stretch_at(it.history, lane, time);
      REQUIRE(stretch.interval.begin == time);
      REQUIRE(stretch.interval.end > time);
      if (stretch.kind == Stretch::Kind::Running) run += stretch.interval.length();
      if (stretch.kind == Stretch::Kind::Waiting) worst_delay = std::max(worst_delay, stretch.interval.length());
      time = stretch.interval.end;
    }
    if (lane.cpu != no_cpu) continue;
    CHECK(run == it.survey[lane.thread].run);
    CHECK(worst_delay == it.survey[lane.thread].worst_delay);
  }
}

TEST_CASE("a search puts the exact match first, and takes any part of a label") {
  Schedule s;
  s.at(0);
  for (const Thread& thread : {Thread{240, "db-24"}, Thread{124, "Worker-pool", 120}, Thread{24, "worker"}})
    s.wake(thread).switch_to(thread);
  const MadeRecording made(s.at(1_ms).sleep());
  const Loaded it(made.path());
  std::vector<TaskId> all;
  it.history.outcome->tasks.for_each([&all](const Task& task) { all.push_back(task.ref.id); });
  const auto tids_for = [&](std::string_view text) {
    std::vector<Tid> tids;
    for (const TaskId id : find_threads(it.history, all, text)) tids.push_back(it.history.task(id).ref.tid);
    return tids;
  };
  CHECK(tids_for("24") == std::vector{24, 240, 124});
  CHECK(tids_for("WORKER") == std::vector{24, 124});
  CHECK(tids_for("pool[12") == std::vector{124});
  CHECK(tids_for("Worker-pool[124/120]") == std::vector{124});
  CHECK(tids_for("120") == std::vector{120, 124});
  CHECK(tids_for("nothing").empty());
}

TEST_CASE("after any keys at any size, the cursor is in view and the lines fill the screen") {
  const int cpus = GENERATE(1, 40);
  const MadeRecording made(simulate({.cpus = cpus, .threads = 60, .odd_names = true}).trace);
  const Loaded it(made.path());
  const Digest digest(it.history);
  const Sentences sentences(it.session.names(), {});
  Navigator navigator(it.history, it.survey, it.findings);
  Viewer viewer(navigator, {"title", digest, sentences}, {});
  std::vector<tui::Key> keys{tui::key::page_up, tui::key::page_down};
  for (const char c : std::string_view("wwwsad0zkjjhl,.<>\tcgoxbnp[]\n\n/1\x1b?")) keys.push_back(c);
  std::mt19937 random(1);
  for (int round = 0; round < 150; ++round) {
    const tui::Size size{1 + random() % 130, 1 + random() % 50};
    viewer.resize(size);
    for (int i = 0; i < 10; ++i) REQUIRE(viewer.press(keys[random() % keys.size()]));
    const View& view = navigator.view();
    const StripPlan plan = navigator.plan();
    REQUIRE(view.window.clipped_to(it.span) == view.window);
    REQUIRE((view.window.begin <= view.time && view.time < view.window.end));
    REQUIRE((view.on_cpu ? std::ranges::count(plan.cpus, view.cpu)
                         : std::ranges::count(plan.threads, view.thread, &TaskRef::id)) == 1);
    const tui::Lines lines = viewer.lines();
    if (size.rows >= 12) REQUIRE(lines.size() == size.rows);
  }
}

}  // namespace timehist::test::browse_test
