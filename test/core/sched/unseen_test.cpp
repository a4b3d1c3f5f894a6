// What a recording does not show is unknown: no delay is made up from missing events.
#include <filesystem>

#include "core/base/error.h"
#include "io/read/bytes/input.h"
#include "test/support/catch.h"
#include "test/support/formats/bytes.h"
#include "test/support/recording.h"

namespace timehist::test {
namespace {

const Thread mover{101, "mover"};
const Thread stayer{102, "stayer"};
const Thread third{103, "third"};

std::string unseen_input(const std::string& name) { return source_path("test/data/faults/" + name); }

Outcome latency_of(const Schedule& s, const std::string& format, bool piped, const Arguments& more = {}) {
  const TempDir dir;
  const std::string path = write_as(dir / "t", s.trace(), format);
  if (piped) return run_timehist(Arguments{"latency"} + more, {.input = read_file(path)});
  return run_timehist(Arguments{"latency", "-i", path} + more);
}

}  // namespace

TEST_CASE("without migrations, a thread waits for the CPU that its wake-up names") {
  const Outcome outcome = run_timehist({"why", "-i", unseen_input("wrong-queue.txt")});
  CHECK_THAT(outcome.out, has("on CPU 0") && has("crunch[30]") && !has("quota"));
}

TEST_CASE("sched_wakeup tells the queue that sched_waking cannot") {
  Schedule s(2);
  s.at(0, 0).switch_to(mover).at(0, 1).switch_to(stayer).at(1_ms, 0).sleep().at(2_ms).wake(mover).wakeup(mover);
  Trace trace = s.at(9_ms, 1).switch_to(mover).at(10_ms).sleep().trace();
  for (KernelEvent& event : trace.events) event.to_cpu = event.type == EventType::Wakeup ? 1 : event.to_cpu;
  CHECK_THAT(MadeRecording(trace).words({"why"}), has("CPU 1 behind stayer[102]"));
}

TEST_CASE("a thread that moves to a CPU with no events is not waiting, in any format") {
  const std::string format = GENERATE("text-script", "text-tgid", "text-report", "dat-v6");
  const bool piped = GENERATE(false, true);
  CAPTURE(format, piped);
  Schedule s(2);
  s.at(0).switch_to(stayer).at(1_ms).wake(mover).migrate(mover, 0, 1);
  const Arguments gate{"--fail-if", "max>1ms"};

  SECTION("the CPU stays silent") {
    const Outcome outcome = latency_of(s.at(100_ms).sleep(), format, piped, gate);
    CHECK_THAT(outcome.err, has("only some CPUs") && !has("fails"));
    CHECK_THAT(outcome.out, !has("mover"));
  }
  SECTION("the thread comes back") {
    s.at(5_ms).migrate(mover, 1, 0).at(6_ms).switch_to(mover).at(7_ms).sleep();
    CHECK_THAT(latency_of(s, format, piped).out, !has("mover"));
  }
  SECTION("one task held that CPU all along") {
    s.at(100_ms, 1).running(third).switch_to(mover).at(101_ms).sleep();
    CHECK_THAT(latency_of(s, format, piped, gate).err, has("fails max>1ms: max is 99.0 ms"));
  }
}

TEST_CASE("a recording of one CPU gives that CPU's delays, and a note") {
  const Outcome outcome = run_timehist({"latency", "-i", unseen_input("some-cpus.txt")});
  CHECK_THAT(outcome.out, has("The worst delay was 10.0 us") && !has("helper"));
  CHECK_THAT(outcome.err, has("only some CPUs"));
}

TEST_CASE("perf script's text of an overwritten recording needs no header to be known for one") {
  Schedule s(2);
  s.at(0).switch_to(stayer).wake(third).at(8_ms).switch_to(third).wake(mover).migrate(mover, 0, 1);
  s.at(30_ms).wake(mover).at(60_ms, 1).switch_to(mover).at(61_ms).wake(stayer).at(62_ms, 0).switch_to(stayer);
  const Outcome outcome = latency_of(s.at(63_ms).sleep(), "text-script", GENERATE(false, true));
  CHECK_THAT(outcome.out, has("The worst delay was 1.00 ms"));
  CHECK_THAT(outcome.err, has("lost"));
}

TEST_CASE("a wait that is open at the end is unknown if the thread may have run unseen") {
  CHECK_THAT(timehist_output({"latency", "-i", unseen_input("phantom-wait.txt")}), !has("victim"));

  const TempDir dir;
  Schedule s;
  s.at(0).switch_to(stayer).at(1_ms).wake(mover).at(2_ms).wake(third).at(50_ms).wake(third);
  std::string text = read_file(write_as(dir / "t", s.trace(), "text-tgid"));
  CHECK_THAT(run_timehist({"latency"}, {.input = text}).out, has("at least  49.0 ms  mover"));
  text.replace(text.find("pid=103"), 7, "pid=???");
  CHECK_THAT(run_timehist({"latency"}, {.input = text}).out, !has("mover"));
}

TEST_CASE("missing switches are told once, and only to those whom they concern") {
  Schedule s;
  s.at(0).switch_to(stayer).at(1_ms).sleep().at(2_ms).switch_to(mover).at(3_ms).running(third).sleep();
  const MadeRecording made(s.at(4_ms).wake(stayer).switch_to(stayer).at(5_ms).sleep());
  CHECK_THAT(made.run().err, has("switches are missing in 1 place") && !has("filter"));
  CHECK_THAT(made.run({"-c", "third"}).err, has("switches are missing"));
  CHECK_THAT(made.run({"-c", "stayer"}).err, is_empty());
  CHECK_THAT(made.run({"--time", "+3.5ms,"}).err, is_empty());
  const Outcome diff = run_timehist({"diff", "--before", made.path(), made.path(), "--after", made.path()});
  CHECK(lines_of(diff.err).size() == 1);
  CHECK_THAT(diff.err, has("likewise in 2 more recordings"));
}

TEST_CASE("a loss that only perf's closing totals tell is a gap up to the end") {
  Schedule s(2);
  s.at(0, 1).switch_to(third).at(1_ms).lost(3).at(2_ms).sleep();
  s.at(3_ms, 0).switch_to(stayer).wake(mover).at(5_ms).switch_to(mover).at(6_ms).sleep();
  const TempDir dir;
  const std::string recording = read_file(write_perf(dir / "t", s.trace(), {.form = PerfForm::Pipe}));
  const std::size_t loss = recording.find(Bytes(false).u32(2).u16(0).u16(56).str());
  REQUIRE(loss != std::string::npos);
  const auto with_total = [&](int total) {
    const std::string record = Bytes(false).u32(13).u16(0).u16(48).u64(total).u64(0).u64(0).u64(0).str();
    return run_timehist({"latency"}, {.input = recording + record + recording.substr(loss + 8, 8)});
  };
  CHECK_THAT(with_total(3).err, has("3 events lost in 1 gap on CPU 1"));
  CHECK_THAT(with_total(3).out, has("mover"));
  CHECK_THAT(with_total(10).err, has("10 events lost in 2 gaps on CPU 1"));
  CHECK_THAT(with_total(10).out, !has("mover"));
}

TEST_CASE("a recording that is rewritten while it is read is an error, and one that only grows is not") {
  const TempDir dir;
  const std::string content(20'000, 'a');
  const std::string path = write_file(dir / "t", content);
  std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now() - std::chrono::hours(1));
  const Input input(path);
  CHECK_NOTHROW(input.check_unchanged());
  write_file(path, content + "more");
  CHECK_NOTHROW(input.check_unchanged());
  for (const std::string& other : {std::string(content).replace(10'000, 1, "b"), content.substr(1), "b" + content}) {
    write_file(path, other);
    CHECK_THROWS_WITH(input.check_unchanged(), has("changed while it was being read"));
  }
}

TEST_CASE("the filters --prio and -c choose the same waits in states as in latency") {
  Schedule s;
  s.at(0).switch_to(stayer).wake(mover).at(1_ms).switch_to(mover).at(2_ms).switch_to(stayer).wake(mover);
  const Thread boosted{mover.tid, "boosted", mover.pid, 50};
  const MadeRecording made(s.at(9_ms).switch_to(boosted).at(10_ms).sleep());
  for (const auto& [option, value, waited] :
       {std::tuple("--prio", "120", 1_ms), {"--prio", "50", 7_ms}, {"-c", "mover", 1_ms}, {"-c", "boosted", 7_ms}}) {
    CAPTURE(option, value);
    CHECK(number_in(made.csv({"latency", "-t", "101", option, value}).at(0), "total_ns") == waited);
    CHECK(number_in(made.csv({"states", "-t", "101", option, value}).at(0), "waiting_ns") == waited);
  }
}

}  // namespace timehist::test
