// The verdicts for a thread that waited for a lock.
#include "test/core/why/answers.h"
#include "test/support/catch.h"

namespace timehist::test::why_test {
namespace {

Storyboard& lock_held_by(Storyboard& s, const Thread& waiter, const Thread& owner, std::uint64_t address) {
  return s.tell("lock_owner", {{"pid", waiter.tid}, {"lock", address}, {"owner", owner.tid}});
}

}  // namespace

TEST_CASE("lock names the mutex and its holder, and its root is what the holder did") {
  Storyboard s;
  s.start(app).in(locking("get_item")).switch_to(helper);
  std::string gist;
  std::string function;
  SECTION("it ran") {
    s.work(30_ms, {function = "rehash"});
    gist = "lock/busy proven helper";
  }
  SECTION("it waited for the disk") {
    s.in({"fsync", {function = "flush_log"}}).sleep(Leaves::Blocked).after(30_ms).rouse(helper);
    gist = "lock/io proven helper";
  }
  SECTION("it slept") {
    s.in({"nanosleep", {function = "back_off"}}).sleep().after(30_ms).rouse(helper);
    gist = "lock/sleep proven helper";
  }
  const Answer answer = ask_why(s.hand_to(app).frames());
  REQUIRE(answer.notable() == Lines{gist});
  CHECK(answer.first().at("subject") == "0x5000");
  CHECK(answer.first().at("function") == function);
  CHECK(answer.first().at("total_ns") == 30_ms);
  CHECK(names_in(answer.first().at("chain")) == Lines{"app", "helper"});
}

TEST_CASE("file locks and the kernel's own are locks, and no io") {
  Storyboard s;
  s.start(app);
  Json subject;
  SECTION("a file lock") { s.in({"flock"}).switch_to(backend); }
  SECTION("mmap_lock") {
    s.in({"mmap", {}, {"__schedule", "schedule", "rwsem_down_write_slowpath", "vm_mmap_pgoff"}});
    s.switch_to(backend, Leaves::Blocked);
    subject = "mmap_lock";
  }
  const Answer answer = ask_why(s.after(30_ms).hand_to(app).frames());
  REQUIRE(answer.notable() == Lines{"lock/busy proven backend"});
  CHECK(answer.first().at("subject") == subject);
}

TEST_CASE("a worker that parks in a futex until it gets a job waits for no lock") {
  Storyboard s;
  s.switch_to(app);
  for (const Ns pause : {9_ms, 9_ms, 9_ms, 9_ms, 9_ms, 9_ms, 400_ms, 9_ms, 9_ms}) {
    s.after(1_ms).in({"futex", {"pthread_cond_wait", "next_job"}, {}, 0x7000}).sleep();
    s.packet_after(pause, helper).after(50_us).in({"epoll_wait"}).hand_to(app);
  }
  CHECK(ask_why(s).notable().empty());
}

TEST_CASE("timed waits on one futex are one wait for the task that ends the last") {
  Storyboard s(2);
  s.start(app).on(1).switch_to(helper).on(0);
  const auto [caller, expected] = GENERATE(table<std::string, std::string>(
      {{"await_turn", "lock/busy likely helper"}, {"take_gil", "lock/busy proven helper"}}));
  const int waits = GENERATE(10, 400);
  const Where waiting{"futex", {"pthread_cond_timedwait", caller}, in_futex_wait, 0x7000};
  for (int i = 1; i < waits; ++i) s.in(waiting).sleep().after(5_ms).rouse(app).after(5_us);
  s.in(waiting).sleep().after(5_ms).on(1).wake(app).sleep().on(0).after(1_us).switch_to(app).frames();
  const Answer answer = ask_why(s);
  REQUIRE(answer.notable() == Lines{expected});
  CHECK(answer.first().at("count") == 1);
  CHECK(answer.first().at("total_ns") == waits * 5_ms + 1_us);
}

TEST_CASE("a poll in mid-cycle that a timer interrupts is one wait for the task that ends it") {
  Storyboard s(2);
  s.start(app).on(1).switch_to(backend).on(0);
  const Where waiting{"epoll_wait", {"wait_for_row"}};
  s.in(waiting).sleep().after(500_ms).rouse(app).after(50_us).in(waiting).sleep().after(200_ms);
  const Answer answer = ask_why(s.on(1).wake(app).sleep().on(0).after(1_us).switch_to(app).frames());
  REQUIRE(answer.notable() == Lines{"slow-waker/busy likely backend"});
  CHECK(answer.first().at("total_ns") == 700'001_us);
}

TEST_CASE("without owners, hung threads are deadlocked only if they wait for different locks") {
  const auto verdict = [](std::uint64_t second_lock) {
    Storyboard s(2);
    s.start(app).on(1).switch_to(helper).on(0).in(locking("transfer")).sleep();
    s.on(1).after(1_ms).in(locking("transfer", second_lock)).sleep().after(2_s).rouse(rival).sleep();
    return ask_why(s).first().at("verdict");
  };
  CHECK(verdict(0x5008) == "deadlock");
  CHECK(verdict(0x5000) == "lock");
}

TEST_CASE("a deadlock is one story although its threads retry with timeouts") {
  Storyboard s;
  s.start(app).in(locking("transfer")).switch_to(helper).in(locking("reload", 0x6000)).sleep();
  for (const Ns timeout : {8_ms, 64_ms, 512_ms, 1_s}) {
    s.after(timeout).rouse(app).after(5_us).in(locking("transfer")).sleep();
    s.after(150_ms).rouse(helper).after(5_us).in(locking("reload", 0x6000)).sleep();
  }
  CHECK(ask_why(s.after(10_ms).rouse(rival).sleep()).notable() == Lines{"deadlock likely helper"});
}

TEST_CASE("a deadlock's sentence never names one thread twice") {
  Storyboard s(2);
  const Arguments both{"-p", "101"};
  const auto [first, second] = GENERATE(std::pair(app, helper), std::pair(helper, app));
  s.start(first).end_frame().on(1).start(second).end_frame().after(9_ms).rouse(second).on(0).rouse(first);
  s.preempted_by(rival, 5_ms);  // So the worse stall has the shorter sleep.
  lock_held_by(s, second, first, 0x6000).on(1).in(locking("credit", 0x6000)).sleep().after(1_ms).on(0);
  lock_held_by(s, first, second, 0x5000).in(locking("debit", 0x5000)).sleep().after(2_s).rouse(rival).sleep();
  const Json story = ask_why(s, both).first();
  REQUIRE(story.at("verdict") == "deadlock");
  CHECK(story.at("culprit").at("tid") != story.at("threads").at(0).at("tid"));
}

TEST_CASE("deadlock is a ring of waits, and not a wait for a holder that never lets go") {
  Storyboard s(2);
  s.start(app).on(1).switch_to(helper).on(0);
  lock_held_by(s, app, helper, 0x5000).in(locking("debit", 0x5000)).sleep().after(1_ms).on(1);
  Storyboard ring = s;
  lock_held_by(ring, helper, app, 0x6000).in(locking("credit", 0x6000)).sleep().after(2_s).rouse(rival).sleep();
  const Answer deadlocked = ask_why(ring);
  REQUIRE(deadlocked.notable() == Lines{"deadlock proven helper"});
  CHECK(deadlocked.first().at("worst_ns") == 2001_ms);
  CHECK(deadlocked.incidents.at(0).at("unfinished") == true);
  CHECK_THAT(cause_of(deadlocked.first()), has("debit") && has("credit"));
  CHECK(ask_why(s.after(2_s).rouse(rival).sleep()).notable() == Lines{"lock/busy proven helper"});
}

TEST_CASE("a deadlock that began before the recording is found") {
  Storyboard s;
  s.switch_to(app);
  const Thread other{103, "other", app.pid};
  for (const auto& [waiter, owner] : {std::pair(helper, other), std::pair(other, helper)}) {
    const int address = waiter.tid << 8;
    s.schedule().running(waiter).running(app);
    s.tell("asleep_before", {{"pid", waiter.tid}, {"since", 0}});
    s.tell("site", {{"pid", waiter.tid}, {"arg0", address}, {"arg1", 0}}, {"call", "futex"});
    lock_held_by(s, waiter, owner, address);
  }
  const Answer answer = ask_why(s.frames(100), {"-p", "101"});
  REQUIRE(answer.notable().size() == 1);
  CHECK(answer.first().at("verdict") == "deadlock");
  CHECK(answer.first().at("certainty") == "proven");
  CHECK(names_in(answer.first().at("threads")).size() == 2);
  CHECK_THAT(text_of_why(s, {"-p", "101"}), has("began before") && !has("woke it"));
  CHECK(MadeRecording(s.trace()).run({"why", "-t", "102"}).err.find("nothing matches") == std::string::npos);
}

TEST_CASE("a thread that waits for its own lock is not told to order its locks") {
  Storyboard s;
  lock_held_by(s.start(app), app, app, 0x5000).in(locking("debit")).sleep().after(2_s).rouse(rival).sleep();
  const Answer answer = ask_why(s);
  REQUIRE(answer.notable() == Lines{"deadlock proven app"});
  CHECK_THAT(cause_of(answer.first()), has("holds itself") && !has("order"));
}

TEST_CASE("priority-inversion needs a rival that the waiter outranks") {
  const auto answer = [](int rivals_prio) {
    Storyboard s;
    s.start(urgent_app).in(locking("control")).switch_to(helper).after(1_ms);
    return ask_why(s.preempted_by({201, "middle", 201, rivals_prio}, 40_ms).hand_to(urgent_app).frames());
  };
  const Answer inverted = answer(59);
  REQUIRE(inverted.notable() == Lines{"priority-inversion/higher-priority proven middle"});
  CHECK(names_in(inverted.first().at("chain")) == Lines{"app", "helper"});
  CHECK(answer(9).notable() == Lines{"lock/higher-priority proven helper"});
}

TEST_CASE("nice makes an inversion only within one cgroup") {
  const auto verdict = [](const std::string& rivals_group) {
    const Thread eager{app.tid, app.comm, app.pid, 110};
    const Thread meek{helper.tid, helper.comm, helper.pid, 139};
    Storyboard s;
    s.put_in_cgroup(eager, "/web").put_in_cgroup(meek, "/web").put_in_cgroup(rival, rivals_group);
    s.start(eager).in(locking("control")).switch_to(meek).after(1_ms).preempted_by(rival, 20_ms);
    return ask_why(s.hand_to(eager).frames()).first().at("verdict");
  };
  CHECK(verdict("/web") == "priority-inversion");
  CHECK(verdict("/batch") == "lock");
}

}  // namespace timehist::test::why_test
