// The verdicts for a thread that a limit or a stop kept from running.
#include "test/core/why/answers.h"
#include "test/support/catch.h"

namespace timehist::test::why_test {

TEST_CASE("quota names the cgroup whose limit it was, and not whoever had the CPU") {
  const auto answer = [](const Thread& throttled) {
    Storyboard s;
    s.put_in_cgroup(app, "/pod/web").put_in_cgroup(rival, "/other");
    s.tell("quota", {{"quota_ns", 20_ms}, {"period_us", 100'000}}, {"path", "/pod"}).start(app).after(500_us);
    s.tell("throttled", {{"pid", throttled.tid}, {"for_ns", 0}}, {"path", "/pod"});
    return ask_why(s.preempted_by(rival, 80_ms).frames());
  };
  const Answer throttled = answer(app);
  REQUIRE(throttled.notable() == Lines{"quota proven"});
  CHECK(throttled.first().at("subject") == "/pod");
  CHECK(throttled.first().at("total_ns") == 80_ms);
  CHECK_THAT(cause_of(throttled.first()), has("20.0 ms") && has("100 ms") && !has("rival") && !has("more CPUs"));
  CHECK(answer(helper).notable() == Lines{"contention proven rival"});
}

TEST_CASE("throttling that is told afterwards is a quota too") {
  Storyboard s;
  s.start(app).end_frame().after(9_ms).wake(app, RaisedIn::HardIrq).after(60_ms);
  s.tell("throttled", {{"pid", app.tid}, {"for_ns", 60_ms}}, {"path", "/pod"}).switch_to(app).frames();
  CHECK(ask_why(s).notable() == Lines{"quota proven"});
}

TEST_CASE("in a plain trace, long delays are likely a quota only if they end on a grid") {
  const auto notable = [](const Thread& victim, const std::vector<Ns>& ends) {
    Storyboard s(1, Storyboard::Evidence::Plain);
    s.switch_to(victim);
    for (const Ns end : ends) s.after(20_ms).sleep(Leaves::Preempted).until(end).switch_to(victim);
    return ask_why(s.after(1_ms).sleep()).notable();
  };
  const std::vector<Ns> grid{100_ms, 200_ms, 300_ms, 400_ms, 500_ms, 600_ms};
  CHECK(notable(app, grid) == Lines{"quota likely"});
  CHECK(notable(app, {100_ms, 187_ms, 313_ms, 391_ms, 529_ms, 643_ms}) == Lines{"runnable-on-idle-cpu proven"});
  CHECK(notable(urgent_app, grid) == Lines{"runnable-on-idle-cpu proven"});
}

TEST_CASE("deadline is a runtime used up, whereas a yield there is a rest") {
  const auto answer = [](const std::string& call) {
    const Thread periodic{app.tid, app.comm, app.pid, -1};
    Storyboard s;
    s.tell("deadline_limit", {{"pid", app.tid}, {"runtime_ns", 5_ms}, {"period_us", 50'000}}).switch_to(periodic);
    for (int i = 0; i < 6; ++i) s.after(5_ms).in({call}).sleep(Leaves::Runnable).after(45_ms).switch_to(periodic);
    return ask_why(s);
  };
  const Answer overrun = answer("");
  REQUIRE(overrun.notable() == Lines{"deadline proven"});
  CHECK(overrun.first().at("total_ns") == 6 * 45_ms);
  CHECK_THAT(cause_of(overrun.first()), has("5.00 ms") && has("50.0 ms") && !has("quota"));
  CHECK(answer("sched_yield").notable().empty());
}

TEST_CASE("stopped names the signal and its sender, and not who let the thread go on") {
  Storyboard s(2);
  s.start(app).on(1).switch_to(rival).tell("signal", {{"pid", app.tid}, {"sig", 19}}).after(10_us).sleep();
  s.on(0).sleep(Leaves::Stopped).after(300_ms).rouse(backend).hand_to(app).frames();
  const Answer answer = ask_why(s);
  REQUIRE(answer.notable() == Lines{"stopped proven rival"});
  CHECK(answer.first().at("subject") == "SIGSTOP");
  CHECK(answer.first().at("total_ns") == 300_ms);
}

TEST_CASE("a sleeper that is frozen in place is stopped, unless it was another cgroup that froze") {
  const auto answer = [](const std::string& frozen) {
    Storyboard s;
    s.put_in_cgroup(app, "/pod/web").start(app).end_frame().after(1_ms).rouse(rival);
    s.tell("frozen", {{"pid", rival.tid}, {"frozen", 1}}, {"path", frozen}).sleep().after(300_ms).rouse(rival);
    s.tell("frozen", {{"pid", rival.tid}, {"frozen", 0}}, {"path", frozen}).sleep();
    return ask_why(s.after(10_us).rouse(app).frames());
  };
  const Answer frozen = answer("/pod");
  REQUIRE(frozen.notable() == Lines{"stopped proven rival"});
  CHECK(frozen.first().at("subject") == "/pod");
  CHECK(frozen.first().at("worst_ns") == 300'010_us);
  CHECK(answer("/po").notable().empty());
}

}  // namespace timehist::test::why_test
