// Which sleeps are rests, and which cycles are stalls.
#include "test/core/why/answers.h"
#include "test/support/catch.h"

namespace timehist::test::why_test {
namespace {

// One request of a client that paces itself, through the proxy `app`, which always waits in the same call.
void relay_request(Storyboard& s, Ns clients_pause, Ns upstreams_work) {
  const Where polling{"epoll_wait", {"event_loop"}};
  s.after(clients_pause).rouse(rival).after(20_us).in({"recvfrom"}).hand_to(app);
  s.after(50_us).in(polling).hand_to(backend).after(upstreams_work).in({"recvfrom"}).hand_to(app);
  s.after(50_us).in(polling).hand_to(rival).after(20_us).in({"clock_nanosleep"}).sleep();
}

}  // namespace

TEST_CASE("a long pause in the work is a rest, and nothing stands out") {
  Storyboard s(1, GENERATE(Storyboard::Evidence::Full, Storyboard::Evidence::Plain));
  s.switch_to(app).requests().after(1_ms).in({"epoll_wait", {"wait_for_request"}}).sleep().packet_after(5_s, app);
  s.preempted_by(rival, 300_us).requests();
  const Answer answer = ask_why(s);
  CHECK(answer.notable().empty());
  CHECK(answer.first().at("total_ns") == 300_us);
  const std::string text = text_of_why(s);
  CHECK(text.starts_with("Nothing stands out"));
  CHECK_THAT(text, has("1.30 ms") && has("1.00 ms") && !has("more CPUs"));
}

TEST_CASE("a timeout at a rest's call is a rest") {
  Storyboard s;
  s.switch_to(app).requests().after(1_ms).in({"epoll_wait", {"wait_for_request"}}).sleep().after(1_s).rouse(app);
  CHECK(ask_why(s.requests()).notable().empty());
}

TEST_CASE("a read that never returns is a hang, unless the thread rests there") {
  const auto answer = [](const Where& last) {
    Storyboard s;
    return ask_why(s.switch_to(app).requests().in(last).sleep().after(2_s).rouse(rival).sleep());
  };
  const Answer hung = answer({"recvfrom", {"ask_upstream"}, {}, 7});
  REQUIRE(hung.notable() == Lines{"unknown likely"});
  CHECK(hung.first().at("worst_ns") == 2_s);
  CHECK_THAT(cause_of(hung.first()), has("ask_upstream") && !has("timehist record"));
  CHECK(answer({"epoll_wait", {"wait_for_request"}}).notable().empty());
  CHECK(answer({"epoll_wait", {"compiled_anew"}}).notable().empty());
  CHECK(answer({"read", {"wait_for_enter"}, {}, 0}).notable().empty());
  CHECK(answer({"pause", {"main"}}).notable().empty());
}

TEST_CASE("an event loop that keeps answering is not stalled by its backlog, but by a slow request in it") {
  const bool is_remote = GENERATE(false, true);
  const auto answer = [is_remote](Ns slow) {
    Storyboard s(2);
    const Where polling{"epoll_wait", {"event_loop"}};
    s.on(1).switch_to(rival).on(0).switch_to(app);
    const auto ask = [&] { s.on(1).after(1_us).wake(app).in({"recvfrom"}).sleep().on(0).after(1_us).switch_to(app); };
    const auto reply = [&] { s.wake(rival).on(1).after(1_us).switch_to(rival).after(1_us); };
    for (int i = 0; i < 12; ++i) {
      s.on(0).in(polling).sleep().after(1_ms);
      ask();
      s.after(2_ms);
      reply();
    }
    if (!is_remote) s.in({"recvfrom"}).sleep();
    for (int i = 0; i < 60; ++i) {
      s.on(0).work(i == 30 ? slow : 1_ms, {"handle"});
      if (is_remote) {
        s.work(1_ms, {"respond"}, {"tcp_sendmsg", "__x64_sys_sendto"});
      } else {
        reply();
        s.in({"recvfrom"}).sleep();
      }
    }
    return ask_why(s.on(0).in(polling).sleep().after(1_ms).rouse(app).sleep());
  };
  CHECK(answer(1_ms).notable().empty());
  const Answer stalled = answer(80_ms);
  REQUIRE(stalled.notable() == Lines{"busy proven app"});
  CHECK(stalled.first().at("worst_ns") > 77_ms);
  CHECK(stalled.first().at("worst_ns") < 80_ms);
}

TEST_CASE("a rest that comes by other callers is known by its timeout") {
  const auto notable = [](Ns first_timeout) {
    Storyboard s;
    s.switch_to(app);
    for (int i = 0; i < 5; ++i)
      s.after(50_us)
          .in({"poll", {i < 2 ? "generic" : "tuned"}})
          .sleep()
          .after(i < 2 ? first_timeout : 500_ms)
          .rouse(app);
    return ask_why(s.sleep()).notable();
  };
  CHECK(notable(501_ms).empty());
  CHECK(notable(300_ms) == Lines{"sleep proven"});
}

TEST_CASE("a job's sleep is a rest, although the thread has more waits of a moment") {
  Storyboard s;
  s.switch_to(app);
  for (int i = 0; i < 2; ++i) {
    for (int j = 0; j < 3; ++j) s.in({"futex", {"take_turn"}, {}, 0x7000}).switch_to(helper).after(30_us).hand_to(app);
    s.after(1_ms).in({"nanosleep", {"next_job"}}).sleep().after(900_ms).rouse(app);
  }
  CHECK(ask_why(s.sleep()).notable().empty());
}

TEST_CASE("a long wait in a busy futex is a stall, unless the threads take turns at one poll") {
  const auto notable = [](std::uint64_t helpers_poll) {
    Storyboard s(2);
    const Where parked{"futex", {"sem_wait", "ingest"}, in_futex_wait, 0x7000};
    s.on(1).switch_to(helper).in({"epoll_wait", {"tick"}, {}, helpers_poll}).sleep().after(1_ms).rouse(helper);
    for (int i = 0; i < 2; ++i) s.in({"epoll_wait", {"tick"}, {}, helpers_poll}).sleep().after(1_ms).rouse(helper);
    s.on(0).switch_to(app);
    for (int i = 0; i < 20; ++i) {
      s.after(100_us)
          .in(parked)
          .sleep()
          .after(i == 15 ? 120_ms : 100_us)
          .on(1)
          .wake(app)
          .on(0)
          .after(1_us)
          .switch_to(app);
      s.after(100_us).in({"epoll_wait", {"tick"}, {}, 3}).sleep().after(10_ms).rouse(app);
    }
    return ask_why(s.sleep()).notable();
  };
  CHECK(notable(4) == Lines{"lock/busy likely helper"});
  CHECK(notable(3).empty());
}

TEST_CASE("workers that take turns at waiting for a job are not stalled by each other") {
  const auto notable = [](const Where& with_the_lock) {
    Storyboard s;
    const Where queue{"read", {"next_job"}, {}, 5};
    const Where turn{"futex", {"sem_wait", "next_job"}, in_futex_wait, 0x7000};
    s.switch_to(app);
    for (int i = 0; i < 8; ++i) {
      s.after(50_us).in(turn).switch_to(helper).after(50_us).in(with_the_lock).sleep().after(20_ms).rouse(helper);
      s.in(turn).hand_to(app).after(50_us).in(queue).sleep().packet_after(20_ms, app).wake(helper);
    }
    return ask_why(s.sleep()).notable();
  };
  CHECK(notable({"read", {"next_job"}, {}, 5}).empty());
  CHECK(notable({"read", {"ask_device"}, {}, 6}) == Lines{"lock/interrupt likely helper"});
}

TEST_CASE("a client that computes between requests stalls neither a server's worker nor its monitor") {
  const Thread worker{103, "worker", app.pid};
  const Where polling{"epoll_wait", {"event_loop"}, {}, 3};
  Storyboard s;
  s.switch_to(rival);
  for (int i = 0; i < 30; ++i) {
    s.after(i == 20 ? 150_ms : 20_us).in({"recvfrom"}).hand_to(app).after(20_us).wake(helper);
    s.in(polling).hand_to(worker).after(20_us).in({"epoll_wait", {"event_loop"}, {}, 4}).hand_to(app);
    s.after(20_us).wake(rival).in(polling).switch_to(helper).in({"nanosleep", {"monitor"}}).sleep().after(80_us);
    s.rouse(helper).in({"futex", {"monitor"}, in_futex_wait, 0x7000}).switch_to(rival);
    s.after(20_us).in({"clock_nanosleep"}).sleep().after(2_ms).rouse(rival);
  }
  CHECK(ask_why(s.sleep(), {"-p", "101"}).notable().empty());
}

TEST_CASE("a nap in an event loop is a stall, even if every request takes one") {
  Storyboard s;
  s.switch_to(app);
  for (int i = 0; i < 12; ++i) s.requests(1).after(1_ms).in({"nanosleep", {"nap"}}).sleep().after(200_ms).rouse(app);
  CHECK(ask_why(s.requests(1)).notable() == Lines{"sleep proven"});
}

TEST_CASE("why claims nothing about a stretch in which events were lost") {
  Schedule s;
  s.at(0).switch_to(app).at(1_ms).switch_to(rival, Leaves::Runnable).at(30_ms).lost(9).at(31_ms).switch_to(app);
  const MadeRecording made(s.at(32_ms).sleep());
  CHECK_THAT(made.words({"why", "-t", "101", "--at", "10.010"}), has("Events were lost at 10.010000"));
  CHECK(made.csv({"latency", "-t", "101", "--kind", "cycle"}).empty());
}

TEST_CASE("a missing switch does not split a stall") {
  Storyboard s;
  s.switch_to(app).requests().after(40_ms).switch_to(rival, Leaves::Preempted).after(1_ms).unseen_switch_to(app);
  const Answer answer = ask_why(s.after(2_ms).preempted_by(rival, 10_us).after(40_ms).requests());
  REQUIRE(answer.notable() == Lines{"busy likely app"});
  CHECK(answer.first().at("count") == 1);
  CHECK(answer.first().at("worst_ns") == 80'010_us);
}

TEST_CASE("after a missing switch-in, a thread runs from its first sample") {
  Storyboard s;
  s.switch_to(app).requests().switch_to(rival, Leaves::Preempted).after(1_ms).unseen_switch_to(app);
  const Answer answer = ask_why(s.work(300_ms, {"rehash"}).requests());
  REQUIRE(answer.notable() == Lines{"busy proven app"});
  CHECK(answer.first().at("function") == "rehash");
  CHECK(answer.first().at("worst_ns") == 299'500_us);
}

TEST_CASE("a wait for a lock counts although the switch that ends it is missing") {
  Storyboard s;
  s.start(app).in(locking("debit")).switch_to(helper).work(60_ms, {"audit"}).wake(app).switch_to(rival).after(1_ms);
  const Answer answer = ask_why(s.unseen_switch_to(app).frames());
  REQUIRE(answer.notable() == Lines{"lock/busy proven helper"});
  CHECK(answer.first().at("worst_ns") == 60_ms);
}

TEST_CASE("a cycle between two rests is over its budget as a whole, in a thread with no habits too") {
  Storyboard s;
  s.switch_to(app).requests(1);
  for (int i = 0; i < 7; ++i) s.after(50_ms).preempted_by(rival, 10_us);
  s.requests(1);
  const Answer answer = ask_why(s, of_app + Arguments{"--budget", "200ms"});
  REQUIRE(answer.notable() == Lines{"busy likely app"});
  CHECK(answer.first().at("worst_ns") == 351'070_us);
  CHECK(MadeRecording(s.trace()).run({"latency", "-t", "101", "--kind", "cycle", "--fail-if", "max>350ms"}).status ==
        3);
}

TEST_CASE("a shell that waits for a child is stalled only by a child that is busy or held up") {
  const auto notable = [](bool child_is_busy) {
    Storyboard s;
    s.switch_to(app);
    for (int i = 0; i < 7; ++i) {
      const Thread child{300 + i, "child"};
      s.after(100_us).schedule().fork(child);
      s.in({"wait4", {i < 6 ? "in_loop" : "at_end"}}).switch_to(child).after(1_ms);
      if (i == 6) child_is_busy ? s.after(1_s) : s.frames(100);
      s.schedule().exit();
      s.hand_to(app, Leaves::Dead);
    }
    return ask_why(s.after(100_us).sleep()).notable();
  };
  CHECK(notable(false).empty());
  CHECK(notable(true) == Lines{"slow-waker/busy proven child"});
}

TEST_CASE("a real-time kernel thread that waits for work suffers no priority inversion") {
  const Thread stopper{15, "migration/0", 15, 0};
  Storyboard s;
  s.switch_to({2, "kthreadd"}).schedule().fork(stopper);
  s.switch_to(stopper).after(10_us).switch_to(helper).after(1_ms).preempted_by(rival, 40_ms).hand_to(stopper);
  CHECK(ask_why(s.after(10_us).sleep(), {"-t", "15"}).notable().empty());
}

TEST_CASE("a parked helper's long sleep does not hide a short stall") {
  Storyboard s;
  s.switch_to(helper).in({"futex", {"pthread_cond_wait", "next_job"}, {}, 0x7000}).sleep();
  s.start(app).frames(200).preempted_by(hog, 12_ms).frames().hand_to(helper, Leaves::Preempted);
  s.after(10_us).in({"futex", {"pthread_cond_wait", "next_job"}, {}, 0x7000}).switch_to(app).frames();
  CHECK(ask_why(s, {"-p", "101"}).notable() == Lines{"higher-priority proven hog"});
}

TEST_CASE("a proxy's long rest is a stall if its upstream was slow, and not if its client paused") {
  const auto notable = [](Ns clients_pause, Ns upstreams_work) {
    Storyboard s;
    for (int i = 0; i < 30; ++i) relay_request(s, i == 20 ? clients_pause : 2_ms, i == 20 ? upstreams_work : 1_ms);
    return ask_why(s).notable();
  };
  CHECK(notable(2_ms, 300_ms) == Lines{"slow-waker/busy likely backend"});
  CHECK(notable(300_ms, 1_ms).empty());
}

TEST_CASE("a wait for a client that paces itself is a rest from any caller, and one for a backend is not") {
  const auto notable = [](bool for_client) {
    Storyboard s;
    for (int i = 0; i < 200; ++i) {
      s.after(5_ms).rouse(rival).after(20_us).in({"recvfrom"}).hand_to(app).after(50_us);
      if (i == 190 && !for_client) s.in({"read", {"compiled"}}).hand_to(backend).after(50_ms).hand_to(app);
      s.in({"read", {i >= 190 && for_client ? "compiled" : "interpreted"}}).hand_to(rival);
      s.after(20_us).in({"clock_nanosleep"}).sleep();
    }
    return ask_why(s).notable();
  };
  CHECK(notable(true).empty());
  CHECK(notable(false) == Lines{"slow-waker/busy likely backend"});
}

TEST_CASE("with no filter, lateness that a thread's own slack allows is no stall, unless it misses a period") {
  const auto notable = [](Ns period, const Arguments& filter) {
    Storyboard s;
    s.switch_to(app);
    for (int i = 0; i < 12; ++i) {
      const Ns late = i == 8 ? 40_ms : 0;
      s.end_frame().after(period + late).tell("timer_late", {{"pid", app.tid}, {"late_ns", late}, {"slack_ns", 50_ms}});
      s.rouse(app);
    }
    return ask_why(s.end_frame(), filter).notable();
  };
  CHECK(notable(1_s, {}).empty());
  CHECK(notable(1_s, of_app) == Lines{"late-timer proven"});
  CHECK(notable(10_ms, {}) == Lines{"late-timer proven"});
}

TEST_CASE("sleeps that differ only in a call's second argument take little memory") {
  Storyboard s;
  s.switch_to(app);
  for (std::uint64_t buffer = 0; buffer < 20'000; ++buffer)
    s.after(10_us).in({"read", {}, {}, 3, 64 * buffer}).sleep().after(100_us).rouse(app);
  CHECK(ask_why(s).notable().empty());
}

TEST_CASE("a thread that parks for good is no hang if another took over its event loop") {
  const auto notable = [](std::uint64_t helpers_loop) {
    Storyboard s;
    const auto serve = [&s](const Thread& thread, std::uint64_t loop) {
      s.switch_to(thread);
      for (int i = 0; i < 20; ++i)
        s.after(1_ms).in({"epoll_wait", {"poll"}, {}, loop}).sleep().packet_after(9_ms, thread);
    };
    serve(app, 4);
    s.in({"futex", {"park"}, {}, 0x7000});
    serve(helper, helpers_loop);
    return ask_why(s.sleep()).notable();
  };
  CHECK(notable(4).empty());
  CHECK(notable(5) == Lines{"lock likely"});
}

TEST_CASE("a cycle that is still open at the end counts, as a lower bound") {
  Storyboard s;
  s.start(app).in({"fsync"}).sleep(Leaves::Blocked).after(5_s).rouse(rival).sleep();
  const Answer answer = ask_why(s);
  REQUIRE(answer.notable() == Lines{"io proven"});
  CHECK(answer.first().at("worst_ns") == 5_s);
  CHECK(answer.incidents.at(0).at("unfinished") == true);
  CHECK_THAT(cause_of(answer.first()), has("at least"));
}

TEST_CASE("a stall is the sum of its parts, and goes to the story of the largest") {
  Storyboard s;
  s.start(app).preempted_by(hog, 8_ms).in({"fsync"}).sleep(Leaves::Blocked).after(20_ms).rouse(app).after(6_ms);
  const Answer answer = ask_why(s.frames());
  REQUIRE(answer.notable() == Lines{"io proven"});
  CHECK(answer.first().at("total_ns") == 34_ms);
  Lines incidents;
  for (const Json& incident : answer.incidents)
    incidents.push_back(incident.at("kind").get<std::string>() + " " + incident.at("accounted_ns").dump());
  CHECK(incidents == Lines{"sleep 20000000", "delay 8000000", "busy 6000000"});
}

TEST_CASE("a loss is notable from 10 ms, or 200 us in a real-time thread, or if it overruns the period") {
  const auto is_notable = [](const Thread& victim, Storyboard& (Storyboard::*cycles)(int), Ns loss) {
    Storyboard s;
    (s.switch_to(victim).*cycles)(12).preempted_by({202, "hog", 202, 0}, loss);
    return ask_why((s.*cycles)(12)).first().at("notable").get<bool>();
  };
  CHECK(is_notable(app, &Storyboard::requests, 10_ms));
  CHECK(!is_notable(app, &Storyboard::requests, 9500_us));
  CHECK(is_notable(app, &Storyboard::frames, 9500_us));
  CHECK(!is_notable(app, &Storyboard::frames, 8_ms));
  CHECK(is_notable(urgent_app, &Storyboard::requests, 200_us));
  CHECK(!is_notable(urgent_app, &Storyboard::requests, 150_us));
}

TEST_CASE("with --budget, a cycle over it is a stall as a whole") {
  Storyboard s;
  s.start(app).work(1_ms, {"draw"}).frames();
  CHECK(ask_why(s).notable().empty());
  const Answer over = ask_why(s, of_app + Arguments{"--budget", "1.5ms"});
  REQUIRE(over.notable() == Lines{"busy proven app"});
  CHECK(over.first().at("count") == 1);
  CHECK(over.first().at("total_ns") == 2_ms);
  CHECK(ask_why(s, of_app + Arguments{"--budget", "2ms"}).notable().empty());
}

TEST_CASE("with no filter, only waits for a CPU and proven verdicts make stories") {
  const auto notable = [](Storyboard::Evidence evidence) {
    Storyboard s(1, evidence);
    s.start(app).in({"fsync"}).sleep(Leaves::Blocked).after(50_ms).rouse(app).frames();
    return ask_why(s.preempted_by(rival, 20_ms).frames(), {}).notable();
  };
  CHECK(notable(Storyboard::Evidence::Full) == Lines{"io proven", "contention likely rival"});
  CHECK(notable(Storyboard::Evidence::Plain) == Lines{"contention likely rival"});
}

}  // namespace timehist::test::why_test
