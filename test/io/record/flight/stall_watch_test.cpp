// `record --until-stall`: its watch on made streams, and the whole on this machine.
#include "io/record/flight/stall_watch.h"

#include "test/core/why/answers.h"
#include "test/io/record/flight/replayed_stream.h"
#include "test/io/record/record_rig.h"

namespace timehist::test::stall_watch_test {
namespace {

using why_test::app;
using why_test::hog;

StallPlan plan_for_app(Nanos least) {
  StallPlan plan{.monitor = {.lookout = {.least = least}}};
  plan.monitor.criteria.tids.append(app.tid);
  return plan;
}

// All that it catches, if it is armed again at once each time.
std::vector<Caught> catches(const Storyboard& board, Nanos least) {
  const ReplayedStream stream({.trace = board.trace()});
  StallWatch watch(stream.opened, plan_for_app(least));
  std::vector<Caught> all;
  const auto take = [&] {
    if (watch.caught()) all.push_back(*watch.caught());
    if (watch.caught()) watch.arm_again();
  };
  stream.play(watch, take);
  take();
  return all;
}

struct Watched {
  Losses all;
  std::size_t largest = 0;
};

// With a window of two seconds. It restates no facts, which it can do only in our recorder's own layout.
Watched watch_with_growth(const Storyboard& board, std::size_t growth) {
  const ReplayedStream stream({.trace = board.trace()}, 20);
  Watched watched;
  StallPlan plan = plan_for_app(millisecond);
  plan.interval = second;
  plan.growth = growth;
  plan.take = [&watched](const IntervalLosses& tick) {
    for (const ThreadLosses& thread : tick.threads) watched.all.merge(thread.losses);
  };
  StallWatch watch(stream.opened, plan);
  EventWindow window({.tracing_data = stream.opened.tracing_data}, {});
  const auto after_round = [&] {
    window.end_round(watch.monitor().now());
    watch.offer(window);
    while (window.oldest_end() < watch.judged() - 2_s) window.drop_oldest();
    watched.largest = std::max(watched.largest, watch.monitor().size());
  };
  stream.play(watch, after_round, &window);
  return watched;
}

// A new thread takes the CPU from `parent` for `length`, and ends.
Storyboard& brief_thread(Storyboard& s, int number, const Thread& parent, Nanos length) {
  const Thread brief{10'000'000 + number, "brief"};
  s.schedule().fork(brief);
  s.switch_to(brief, Leaves::Preempted).after(length).schedule().exit();
  return s.switch_to(parent, Leaves::Dead);
}

}  // namespace

TEST_CASE("the stall watch adds up a cycle's losses, and lets a long rest pass") {
  Storyboard s;
  s.switch_to(app).requests(150).after(1_ms).in({"epoll_wait", {"wait_for_request"}}).sleep().packet_after(3_s, app);
  s.requests(50).preempted_by(hog, 20_ms).in({"fsync"}).sleep(Leaves::Blocked).after(20_ms).rouse(app).after(15_ms);
  s.requests(100);
  const std::vector<Caught> caught = catches(s, 55_ms);
  REQUIRE(caught.size() == 1);
  CHECK(caught[0].tid == app.tid);
  CHECK(caught[0].lost == 55_ms);
  CHECK(catches(s, 56_ms).empty());
}

TEST_CASE("the stall watch judges what stalled during its warm-up, once it is warm") {
  Storyboard s;
  s.switch_to(app).requests(2).after(80_ms).requests(200);
  const std::vector<Caught> caught = catches(s, 50_ms);
  REQUIRE(caught.size() == 1);
  CHECK(caught[0].lost == 80_ms);
}

TEST_CASE("the stall watch catches a hang while it lasts, and only once") {
  Storyboard s;
  s.switch_to(app).requests(150).in({"fsync"}).sleep(Leaves::Blocked).rouse(hog).frames(3000);
  const std::vector<Caught> caught = catches(s, 50_ms);
  REQUIRE(caught.size() == 1);
  CHECK(caught[0].open);
  CHECK(caught[0].lost < 5_s);
}

TEST_CASE("a stall watch that starts afresh stays small, and counts each stall once") {
  Storyboard s(1, Storyboard::Evidence::Plain);
  s.switch_to(app);
  constexpr int rounds = 3000;
  for (int i = 0; i < rounds; ++i) brief_thread(s, i, app, i % 10 == 0 ? 30_ms : 10_us).frames(1);
  const std::size_t growth = GENERATE(0, 100'000);
  const auto [all, largest] = watch_with_growth(s, growth);
  CHECK(all.stalls.count() == rounds / 10);
  CHECK(all.total() == rounds / 10 * 30_ms);
  CHECK((largest < rounds / 2) == (growth == 0));
}

TEST_CASE("a hang that is older than the window keeps its length when the stall watch starts afresh") {
  Storyboard s;
  s.switch_to(app).requests(150).in(why_test::locking("debit")).switch_to(hog);
  const Nanos begin = s.now();
  constexpr int rounds = 3000;
  for (int i = 0; i < rounds; ++i) {
    // What our recorder's window would restate.
    s.schedule().running(app).rename(app.comm).running(hog);
    s.tell("asleep_before", {{"pid", app.tid}, {"since", begin}});
    s.tell("site", {{"pid", app.tid}, {"arg0", 0x5000}, {"arg1", 0}}, {"call", "futex"});
    s.tell("lock_owner", {{"pid", app.tid}, {"lock", 0x5000}, {"owner", hog.tid}});
    brief_thread(s, i, hog, 10_us).frames(1);
  }
  const Nanos length = s.now() - begin;
  s.hand_to(app).requests(150);
  const std::size_t growth = GENERATE(0, 100'000);
  const auto [all, largest] = watch_with_growth(s, growth);
  CHECK(all.stalls.count() == 1);
  CHECK(all.worst.lost == length);
  CHECK(all.worst.interval.begin == trace_start + begin);
  CHECK(all.total() == length);
  CHECK((largest < rounds) == (growth == 0));
}

TEST_CASE("record --until-stall catches a stop, which is no delay, and tells its story") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  RecordRig rig;
  const std::string victim = rig.options().environment["victim"] = "halted" + std::to_string(getpid());
  const Outcome outcome = rig.record_script({"--until-stall", "2s", "--end-command", "-d", "60s", "-c", victim}, R"(
    (rename_to $victim; while :; do nap 0.005; done) &
    trap "kill -KILL $!; exit" TERM
    nap 0.5; kill -STOP $!; nap 50)");
  CHECK_THAT(outcome.err, has("caught a stall of at least") && has(victim));
  CHECK_THAT(outcome.out, has("SIGSTOP"));
  CHECK(rig.rows({"why", "--stories", "-c", victim}).at(0).at("verdict") == "stopped");
}

}  // namespace timehist::test::stall_watch_test
