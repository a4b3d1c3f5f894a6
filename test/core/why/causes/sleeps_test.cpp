// The verdicts for a thread that slept in the middle of a cycle, other than for a lock.
#include "test/core/why/answers.h"
#include "test/support/catch.h"

namespace timehist::test::why_test {

TEST_CASE("io names the call, and not the task that the disk's interrupt landed on") {
  const auto answer = [](Storyboard::Evidence evidence) {
    Storyboard s(1, evidence);
    s.start(app).in({"fdatasync", {"commit"}}).switch_to(rival, Leaves::Blocked).after(30_ms);
    return ask_why(s.rouse(app, Leaves::Sleeping).frames());
  };
  const Answer synced = answer(Storyboard::Evidence::Full);
  REQUIRE(synced.notable() == Lines{"io proven"});
  CHECK(synced.first().at("function") == "commit");
  CHECK(names_in(synced.first().at("chain")) == Lines{"app"});
  CHECK_THAT(cause_of(synced.first()), has("fdatasync") && !has("rival"));
  CHECK(answer(Storyboard::Evidence::Plain).notable() == Lines{"io likely"});
}

TEST_CASE("a sleep in state D that a running task ends is likely a lock, and no io") {
  Storyboard s(1, Storyboard::Evidence::Plain);
  s.start(app).switch_to(backend, Leaves::Blocked).after(30_ms).hand_to(app).frames();
  CHECK(ask_why(s).notable() == Lines{"lock/busy likely backend"});
}

TEST_CASE("backpressure names the reader, whereas a read from that task is slow-waker") {
  const auto answer = [](const std::string& call) {
    Storyboard s;
    return ask_why(s.start(app).in({call}).hand_to(backend).work(30_ms, {"compress"}).hand_to(app).frames());
  };
  const Answer writing = answer("write");
  REQUIRE(writing.notable() == Lines{"backpressure/busy proven backend"});
  CHECK(writing.first().at("function") == "compress");
  CHECK(answer("read").notable() == Lines{"slow-waker/busy likely backend"});
}

TEST_CASE("slow-waker follows a chain of any depth to the task that ran") {
  const int links = GENERATE(1, 2, 40);
  const auto link = [links](int i) { return i == 0 ? app : Thread{300 + i, i == links ? "root" : "relay"}; };
  Storyboard s;
  s.start(app);
  for (int i = 1; i <= links; ++i) s.in({"read"}).hand_to(link(i));
  s.work(30_ms, {"compute"});
  for (int i = links - 1; i >= 0; --i) s.hand_to(link(i));
  const Answer answer = ask_why(s.frames());
  REQUIRE(answer.notable() == Lines{"slow-waker/busy likely root"});
  CHECK(answer.first().at("function") == "compute");
  CHECK(std::ssize(answer.first().at("chain")) == links + 1);
}

TEST_CASE("a chain ends where two threads wake each other over and over") {
  Storyboard s(1, Storyboard::Evidence::Plain);
  s.start(app).hand_to(backend);
  for (int turn = 0; turn < 3000; ++turn) s.after(10_us).hand_to(turn % 2 == 0 ? rival : backend);
  const Answer answer = ask_why(s.hand_to(app).frames());
  CHECK(answer.first().at("verdict") == "slow-waker");
  CHECK(answer.first().at("total_ns") == 30_ms);
}

TEST_CASE("network is an answer from a card, whereas one over loopback leads to its sender") {
  Storyboard s;
  s.start(app).in({"recvfrom", {"query"}}).hand_to(backend);
  Storyboard local = s;
  const Answer remote = ask_why(s.packet_after(30_ms, app).after(1_ms).switch_to(backend).after(9_ms).sleep());
  CHECK(remote.first().at("verdict") == "network");
  local.after(30_ms).schedule().softirq_entry(3);
  local.after(2_us).wake(app, RaisedIn::SoftIrq).schedule().softirq_exit(3);
  CHECK(ask_why(local.switch_to(app).frames()).notable() == Lines{"slow-waker/busy likely backend"});
}

TEST_CASE("network blames no task that the card's interrupt landed on") {
  Storyboard s;
  s.start(app).in({"recvfrom", {"query"}}).switch_to(rival).packet_after(30_ms, app);
  s.end_frame(rival).after(1_ms).sleep().after(8_ms).rouse(app).frames();
  const Answer answer = ask_why(s);
  REQUIRE(answer.notable() == Lines{"network proven"});
  CHECK(answer.first().at("function") == "query");
}

TEST_CASE("a read that a timer ends is not told as the thread's choice") {
  Storyboard s;
  s.switch_to(app).requests().in({"recvfrom", {"ask_upstream"}}).sleep().after(1_s);
  s.tell("timer_late", {{"pid", app.tid}, {"late_ns", 0}, {"slack_ns", 0}}).rouse(app).requests();
  const Answer answer = ask_why(s);
  REQUIRE(answer.notable() == Lines{"sleep proven"});
  CHECK_THAT(cause_of(answer.first()), has("in vain") && !has("chose"));
}

TEST_CASE("sleep is a timer in mid-cycle, and not a long one at the thread's own rest") {
  const auto answer = [](const std::string& caller) {
    Storyboard s;
    return ask_why(
        s.start(app).after(1_ms).in({"clock_nanosleep", {caller}}).sleep().after(200_ms).rouse(app).frames());
  };
  const Answer retried = answer("retry_later");
  REQUIRE(retried.notable() == Lines{"sleep proven"});
  CHECK(retried.first().at("function") == "retry_later");
  CHECK(retried.first().at("total_ns") == 200_ms);
  CHECK(answer("wait_for_frame").notable().empty());
}

TEST_CASE("interrupt is left for a sleep with no better evidence, and unknown for one with none") {
  Storyboard s;
  s.start(app).in({"ioctl"}).sleep().after(30_ms);
  Storyboard unseen = s;
  s.schedule().irq_entry(40, "gpu");
  s.wake(app, RaisedIn::HardIrq).schedule().irq_exit(40);
  const Answer interrupted = ask_why(s.switch_to(app).frames());
  REQUIRE(interrupted.notable() == Lines{"interrupt likely"});
  CHECK(interrupted.first().at("subject") == "gpu");
  CHECK(ask_why(unseen.switch_to(app).frames()).notable() == Lines{"unknown likely"});
}

}  // namespace timehist::test::why_test
