// The verdicts for time that went to interrupts, idle states, timers or the host.
#include "test/core/why/answers.h"
#include "test/support/catch.h"

namespace timehist::test::why_test {
namespace {

constexpr int net_rx = 3;

// The thread has just been woken for its next frame, on a CPU that `holder` has.
Storyboard woken_behind(const Thread& holder, const Thread& victim = app) {
  Storyboard s;
  return s.start(victim).end_frame(holder).after(9_ms).wake(victim, RaisedIn::HardIrq);
}

}  // namespace

TEST_CASE("irq-load names the softirq, and not the task that it landed on") {
  const auto answer = [](Ns in_softirq) {
    return ask_why(woken_behind(rival).softirq(net_rx, in_softirq).after(20_ms - in_softirq).switch_to(app).frames());
  };
  const Answer loaded = answer(18_ms);
  REQUIRE(loaded.notable() == Lines{"irq-load proven"});
  CHECK(loaded.first().at("subject") == "NET_RX");
  CHECK(answer(2_ms).notable() == Lines{"contention likely rival"});
}

TEST_CASE("a long run that interrupts took is irq-load, and not busy") {
  Storyboard s;
  s.start(app);
  for (int i = 0; i < 30; ++i) s.after(10_us).softirq(net_rx, 1_ms);
  const Answer answer = ask_why(s.frames());
  REQUIRE(answer.notable() == Lines{"irq-load proven"});
  CHECK(answer.first().at("subject") == "NET_RX");
}

TEST_CASE("idle-exit is the time that the CPU took to leave its state") {
  const auto answer = [](Ns to_leave) {
    Storyboard s;
    s.start(urgent_app).end_frame().tell("idle_state", {{"state", 3}}).after(9_ms).wake(urgent_app, RaisedIn::HardIrq);
    s.after(to_leave).tell("idle_state", {{"state", 0xffffffff}}).after(900_us - to_leave);
    return ask_why(s.switch_to(urgent_app).frames());
  };
  const Answer slow = answer(880_us);
  REQUIRE(slow.notable() == Lines{"idle-exit proven"});
  CHECK_THAT(cause_of(slow.first()), has("state 3"));
  CHECK(answer(20_us).notable() == Lines{"runnable-on-idle-cpu proven"});
}

TEST_CASE("steal holds for a queued thread and for a running one, if it is most of the time") {
  const auto queued = [](Ns stolen) {
    return ask_why(woken_behind({}).after(30_ms).tell("steal", {{"steal_ns", stolen}}).switch_to(app).frames());
  };
  CHECK(queued(29_ms).notable() == Lines{"steal proven"});
  CHECK(queued(1_ms).notable() == Lines{"runnable-on-idle-cpu proven"});
  const auto running = [](Ns stolen) {
    return ask_why(Storyboard().start(app).after(30_ms).tell("steal", {{"steal_ns", stolen}}).frames());
  };
  CHECK(running(29_ms).notable() == Lines{"steal proven"});
  CHECK(running(1_ms).notable() == Lines{"busy likely app"});
}

TEST_CASE("without migrations, a woken thread is not queued on its last CPU if that stands idle") {
  const auto notable = [](bool last_is_busy) {
    Storyboard s(2);
    s.start(app).end_frame(last_is_busy ? Thread{204, "mixer", 204, 49} : Thread{}).on(1).switch_to(hog).after(9_ms);
    s.schedule().without(EventType::Migrate);
    s.on(0).wake(app, RaisedIn::HardIrq).on(1).after(15_ms).switch_to(app).frames();
    return ask_why(s).notable();
  };
  CHECK(notable(false) == Lines{"higher-priority likely hog"});
  CHECK(notable(true) == Lines{"higher-priority likely mixer"});
}

TEST_CASE("runnable-on-idle-cpu blames nobody, and offers only the reasons that fit") {
  const auto cause = [](const Thread& victim, bool records_throttling) {
    Storyboard s = woken_behind({}, victim).after(40_ms).switch_to(victim).frames();
    if (records_throttling) s.tell("throttled", {{"pid", rival.tid}, {"for_ns", 0}}, {"path", "/other"});
    const Answer answer = ask_why(s);
    REQUIRE(answer.notable() == Lines{"runnable-on-idle-cpu proven"});
    return cause_of(answer.first());
  };
  CHECK_THAT(cause(app, false), has("quota"));
  CHECK_THAT(cause(app, true), !has("quota"));
  CHECK_THAT(cause(urgent_app, false), !has("quota"));
}

TEST_CASE("late-timer is a timer that fired after it was due, and not one that was set for later") {
  const auto answer = [](Ns late, Ns slack) {
    Storyboard s;
    s.start(app).end_frame().after(24_ms).tell("timer_late",
                                               {{"pid", app.tid}, {"late_ns", late}, {"slack_ns", slack}});
    return ask_why(s.rouse(app).frames());
  };
  const Answer put_off = answer(15_ms, 20_ms);
  REQUIRE(put_off.notable() == Lines{"late-timer proven"});
  CHECK(put_off.first().at("total_ns") == 15_ms);
  CHECK_THAT(cause_of(put_off.first()), has("slack"));
  const Answer late_interrupt = answer(15_ms, 50_us);
  REQUIRE(late_interrupt.notable() == Lines{"late-timer proven"});
  CHECK_THAT(cause_of(late_interrupt.first()), !has("slack"));
  CHECK(answer(30_us, 50_us).notable().empty());
}

}  // namespace timehist::test::why_test
