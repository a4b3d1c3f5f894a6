// `latency` and its gate.
#include <algorithm>

#include "test/support/cast.h"
#include "test/support/catch.h"
#include "test/support/kernel/simulator.h"
#include "test/support/recording.h"
#include "test/support/storyboard.h"

namespace timehist::test {
namespace {

// A waits 3 ms after a wake-up and 1 ms after a preemption. C is woken at 20 ms and never runs.
Schedule two_delays_and_a_starved_thread() {
  Schedule s;
  s.at(0).switch_to(cast::a).at(1_ms).switch_to(cast::b).at(2_ms).wake(cast::a).at(5_ms).switch_to(cast::a);
  s.at(6_ms).switch_to(cast::b, Leaves::Preempted).at(7_ms).switch_to(cast::a).at(20_ms).wake(cast::c);
  s.at(50_ms).stat_runtime(1);
  return s;
}

Ns sum_of(const CsvRows& rows, const std::string& column) {
  Ns sum = 0;
  for (const CsvRow& row : rows) sum += number_in(row, column).value_or(0);
  return sum;
}

}  // namespace

TEST_CASE("latency's counts, totals and extremes are exact, and its percentiles within 1%") {
  const Simulation made = simulate({.seed = GENERATE(1U, 2U, 3U), .threads = 6, .events = 60'000, .short_lived = 0});
  std::map<std::string, std::vector<std::pair<Ns, Ns>>> truth;
  for (const TrueDelay& delay : made.truth.delays)
    truth[std::to_string(delay.thread.tid)].emplace_back(delay.length(), delay.in);
  const CsvRows rows = MadeRecording(made.trace).csv({"latency"});
  REQUIRE(rows.size() == truth.size());
  for (const CsvRow& row : rows) {
    auto& delays = truth.at(row.at("tid"));
    std::sort(delays.begin(), delays.end());
    Ns total = 0;
    for (const auto& delay : delays) total += delay.first;
    CHECK(number_in(row, "count") == std::ssize(delays));
    CHECK(number_in(row, "total_ns") == total);
    CHECK(number_in(row, "min_ns") == delays.front().first);
    CHECK(number_in(row, "min_at_ns") == delays.front().second);
    CHECK(number_in(row, "max_ns") == delays.back().first);
    for (const auto& [column, per_mille] :
         {std::pair{"p50_ns", 500}, {"p90_ns", 900}, {"p99_ns", 990}, {"p999_ns", 999}}) {
      const Ns exact = delays[(delays.size() * per_mille + 999) / 1000 - 1].first;
      CHECK(std::abs(number_in(row, column).value_or(-1) - exact) <= exact / 100);
    }
  }
}

TEST_CASE("every grouping of latency holds the same delays") {
  const Simulation made = simulate();
  const MadeRecording recording(made.trace);
  Ns total = 0;
  for (const TrueDelay& delay : made.truth.delays) total += delay.length();
  const CsvRows rows = recording.csv({"latency", "--by", GENERATE("thread", "process", "comm", "cpu", "prio")});
  CHECK(sum_of(rows, "count") == std::ssize(made.truth.delays));
  CHECK(sum_of(rows, "total_ns") == total);
}

TEST_CASE("latency tells wake-ups from preemptions, and takes the delays that overlap a window") {
  const MadeRecording made(two_delays_and_a_starved_thread());
  const auto total = [&](const Arguments& more) {
    return sum_of(made.csv(Arguments{"latency", "-t", "101"} + more), "total_ns");
  };
  CHECK(total({}) == 4_ms);
  CHECK(total({"--kind", "wakeup"}) == 3_ms);
  CHECK(total({"--kind", "preempt"}) == 1_ms);
  CHECK(total({"--time", "10.003,10.004"}) == 3_ms);
  CHECK(total({"--min-delay", "2ms"}) == 3_ms);
  CHECK(total({"--min-run", "1ms"}) == 3_ms);  // The trace cuts the last slice, so its length is unknown.
}

TEST_CASE("latency shows a thread that never ran with a lower bound, outside the figures") {
  const MadeRecording made(two_delays_and_a_starved_thread());
  const CsvRow starved = made.csv({"latency"}).front();
  CHECK(starved.at("tid") == "103");
  CHECK(starved.at("count") == "0");
  CHECK_THAT(starved.at("max_ns"), is_empty());
  CHECK(number_in(starved, "still_waiting_ns") == 30_ms);
  CHECK_THAT(made.words({"latency"}), has("at least 30.0 ms C[103]") && has("3.00 ms*") && has("too few delays"));
}

TEST_CASE("a thread that was woken while it ran, then slept and never came back, is not waiting") {
  Schedule s(2);
  s.at(0, 0).switch_to(cast::a).at(0, 1).switch_to(cast::b).at(1_ms).wake(cast::a);
  s.at(1500_us, 0).sleep().at(200_ms, 1).sleep();
  const MadeRecording made(s);
  CHECK(made.csv({"latency", "-t", "101"}).empty());
  CHECK(made.csv({"states", "-t", "101"}).at(0).at("sleeping_ns") == "198500000");
}

TEST_CASE("a thread that was woken just before it left, and then starved, is still waiting") {
  Schedule s(2);
  s.at(0, 0).switch_to(cast::a).at(0, 1).switch_to(cast::b).at(998_us).wake(cast::a);
  s.at(1_ms, 0).switch_to(cast::c).at(200_ms, 1).sleep();
  CHECK(MadeRecording(s).csv({"latency", "-t", "101"}).at(0).at("still_waiting_ns") == "199000000");
}

TEST_CASE("latency sorts, cuts and draws") {
  const Arguments sample{"latency", "-i", sample_recording()};
  CHECK(column_of(timehist_csv(sample + Arguments{"--sort", "count", "--top", "2"}), "comm") ==
        Lines{"audio-mix", "rcu_preempt"});
  CHECK_THAT(squeeze_spaces(timehist_output(sample + Arguments{"--top", "1", "--histogram"})),
             has("16.8 ms to 33.6 ms 4 |#\n"));
  CHECK(sum_of(timehist_csv(sample + Arguments{"-t", "1466", "--histogram"}), "count") == 217);
}

TEST_CASE("latency takes perf's sort keys, and several of them") {
  // A waits 1 ms twice and B 3 ms once. C never waits, and runs longest.
  Schedule s(2);
  s.at(0, 1).switch_to(cast::c).at(0, 0).wake(cast::a).at(1_ms).switch_to(cast::a).wake(cast::b);
  s.at(4_ms).switch_to(cast::b, Leaves::Preempted).at(5_ms).switch_to(cast::a).at(6_ms).sleep().at(9_ms, 1).sleep();
  const MadeRecording made(s);
  const auto order_by = [&made](const std::string& keys) {
    return column_of(made.csv({"latency", "-s", keys}), "comm");
  };
  CHECK(order_by("avg") == Lines{"B", "A"});
  CHECK(order_by("switch") == Lines{"A", "B"});
  CHECK(order_by("switch,max") == Lines{"A", "B"});
  CHECK(order_by("runtime") == Lines{"C", "A", "B"});
  CHECK(column_of(made.csv({"latency", "--runtime"}), "run_ns") == Lines{"1000000", "4000000", "9000000"});
  CHECK(column_of(made.csv({"latency", "--by", "cpu", "-s", "runtime", "--time", "+2ms,+8ms"}), "run_ns") ==
        Lines{"6000000", "4000000"});
  CHECK(made.run({"latency", "--runtime", "--allow-gaps", "--fail-if", "min>5ms"}).status == 0);
  CHECK_THAT(made.run({"latency", "-s", "time"}).err, has("runtime"));
}

TEST_CASE("a later sort key breaks ties") {
  Schedule s(1);
  s.at(0).wake(cast::a).wake(cast::b).at(1_ms).switch_to(cast::a).at(2_ms).switch_to(cast::b).at(3_ms).sleep();
  CHECK(column_of(MadeRecording(s).csv({"latency", "-s", "switch"}), "comm") == Lines{"A", "B"});
  CHECK(column_of(MadeRecording(s).csv({"latency", "-s", "switch,max"}), "comm") == Lines{"B", "A"});
}

TEST_CASE("latency's run times add up to the summary's, however it groups") {
  const MadeRecording made(simulate().trace);
  const std::string by = GENERATE("thread", "process", "comm", "cpu", "prio");
  CHECK(sum_of(made.csv({"latency", "--runtime", "--by", by}), "run_ns") ==
        sum_of(rows_where(made.csv({"-s"}), "cpu", ""), "run_ns"));
}

TEST_CASE("latency ends with a why command that explains its worst delay") {
  const Outcome why = run_shell(lines_of(timehist_output({"latency", "-i", sample_recording()})).back());
  CHECK(why.status == 0);
  CHECK_THAT(why.out, has("29.5 ms") && has("sensor-poll"));
}

TEST_CASE("latency's gate names the offenders and exits with 3") {
  const MadeRecording made(two_delays_and_a_starved_thread());
  CHECK(made.run({"latency", "-t", "101", "--fail-if", "p99>3ms"}).status == 0);
  CHECK(made.run({"latency", "-t", "101", "--fail-if", "p99>=3ms"}).status == 3);
  CHECK(made.run({"latency", "-t", "101", "--fail-if", "count>1"}).status == 3);
  const Outcome failed = made.run({"latency", "--fail-if", "p99>2ms", "--top", "1"});
  CHECK(failed.status == 3);
  CHECK_THAT(failed.err,
             has("A[101] fails p99>2ms: p99 is 3.00 ms") && has("C[103] fails p99>2ms: p99 is at least 30.0 ms"));
  CHECK(run_shell("timehist latency -i " + made.path() + " --fail-if 'max>1ms' | true").status == 3);
  for (const char* bad : {"p98>1ms", "p99>2", "p99", "p99>+20%", "count>x"})
    CHECK(made.run({"latency", "--fail-if", bad}).status == 2);
}

TEST_CASE("a gate does not pass without evidence") {
  Schedule s = two_delays_and_a_starved_thread();
  const Outcome empty = MadeRecording(s).run({"latency", "-t", "999", "--fail-if", "p99>1s"});
  CHECK(empty.status == 1);
  CHECK_THAT(empty.err, has("no samples"));
  const MadeRecording lossy(s.at(60_ms).lost(5));
  CHECK_THAT(lossy.run({"latency", "--fail-if", "p99>1s"}).err, has("--allow-gaps"));
  CHECK(lossy.run({"latency", "--fail-if", "p99>1s"}).status == 1);
  CHECK(lossy.run({"latency", "--fail-if", "p99>1s", "--allow-gaps"}).status == 0);

  const MadeRecording pipe(simulate().trace, {.form = PerfForm::Pipe});
  const std::string bytes = read_file(pipe.path());
  const Outcome cut =
      run_timehist({"latency", "--fail-if", "p99>1s"}, {.input = bytes.substr(0, bytes.size() / 2 + 3)});
  CHECK(cut.status == 1);
  CHECK_THAT(cut.err, has("cut short, so --fail-if"));
}

TEST_CASE("a gate does not pass on delays that were not recorded, or on a task that is not there") {
  Schedule s = two_delays_and_a_starved_thread();
  CHECK(MadeRecording(s).run({"latency", "-c", "A,nosuch", "--fail-if", "max>1s"}).status == 1);
  CHECK(MadeRecording(s).run({"latency", "-t", "101,999", "--fail-if", "max>1s"}).status == 1);
  const MadeRecording switches_only(s.without(EventType::Waking));
  CHECK(switches_only.run({"latency", "--fail-if", "max>1s"}).status == 1);
  CHECK(switches_only.run({"latency", "--kind", "preempt", "--fail-if", "max>1s"}).status == 0);
}

TEST_CASE("a filter by name changes no figure around a loss") {
  Schedule s(2);
  s.at(0, 0).wake(cast::a).at(2_ms).switch_to(cast::a).at(3_ms).lost(1);
  s.at(4_ms, 1).wake(cast::a).at(5_ms).switch_to(cast::a).at(6_ms).sleep().at(7_ms, 0).running(cast::b).sleep();
  const MadeRecording made(s);
  for (const char* view : {"latency", "states"}) CHECK(made.csv({view, "-t", "101"}) == made.csv({view, "-c", "A"}));
}

TEST_CASE("latency --kind cycle and stall measure whole cycles and their lost time") {
  Storyboard s;
  s.switch_to(cast::a).requests(20).in({"nanosleep"}).sleep().after(200_ms).rouse(cast::a).requests(20);
  const MadeRecording made(s.trace());
  const auto row = [&made](const std::string& kind) { return made.csv({"latency", "--kind", kind}).at(0); };
  CHECK(number_in(row("cycle"), "count") == 40);
  CHECK(number_in(row("cycle"), "total_ns") == 240_ms);
  CHECK(number_in(row("cycle"), "max_ns") == 201_ms);
  CHECK(number_in(row("stall"), "total_ns") == 200_ms);
  const auto status = [&made](const std::string& kind, const std::string& condition) {
    return made.run({"latency", "--kind", kind, "--fail-if", condition}).status;
  };
  CHECK(status("all", "max>1ms") == 0);
  CHECK(status("cycle", "max>200ms") == 3);
  CHECK(status("cycle", "max>201ms") == 0);
  CHECK(status("cycle", "p50>2ms") == 0);
  CHECK(status("stall", "max>199ms") == 3);
  CHECK(status("stall", "max>200ms") == 0);
}

TEST_CASE("a cycle keeps its length if only a switch-in is missing") {
  Storyboard s;
  s.switch_to(cast::a).requests();
  SECTION("after a preemption") {
    s.after(40_ms).switch_to(cast::b, Leaves::Preempted).after(1_ms).unseen_switch_to(cast::a).after(39_ms);
  }
  SECTION("after a wake-up") {
    s.after(1_ms).in({"epoll_wait", {"wait_for_request"}}).switch_to(cast::b).after(1_s).wake(cast::a);
    s.after(1_ms).unseen_switch_to(cast::a).after(79_ms);
  }
  const MadeRecording made(s.requests().trace());
  CHECK(number_in(made.csv({"latency", "-t", "101", "--kind", "cycle"}).at(0), "max_ns") == 81_ms);
  CHECK(made.run({"latency", "-t", "101", "--kind", "stall", "--fail-if", "max>50ms"}).status != 0);
}

TEST_CASE("a cycle whose start or end is missing has no length, and passes a gate only if it must have been short") {
  const std::string kind = GENERATE("cycle", "stall");
  Storyboard s;
  s.switch_to(cast::a).requests();
  SECTION("its start") {
    s.after(1_ms).in({"epoll_wait", {"wait_for_request"}}).sleep().after(1_s).switch_to(cast::b);
    s.after(1_ms).unseen_switch_to(cast::a).after(79_ms);
  }
  SECTION("its end") { s.after(80_ms).unseen_switch_to(cast::b).after(1_ms).sleep().packet_after(1_s, cast::a); }
  const MadeRecording made(s.requests().trace());
  CHECK(number_in(made.csv({"latency", "-t", "101", "--kind", "cycle"}).at(0), "max_ns") == 1_ms);
  const auto status = [&](const std::string& condition) {
    return made.run({"latency", "-t", "101", "--kind", kind, "--fail-if", condition}).status;
  };
  CHECK(status("max>50ms") == 1);
  CHECK(status("max>81ms") == 0);
}

TEST_CASE("a cycle that never ends fails latency's gate") {
  Storyboard s;
  s.switch_to(cast::a).requests().in({"fsync"}).sleep(Leaves::Blocked).after(5_s).rouse(cast::b).sleep();
  const std::string kind = GENERATE("cycle", "stall");
  CHECK(MadeRecording(s.trace()).run({"latency", "-t", "101", "--kind", kind, "--fail-if", "max>1s"}).status == 3);
}

TEST_CASE("latency --kind timer runs from the due time to the CPU, and is refused without due times") {
  const auto loop = [](Storyboard::Evidence evidence) {
    Storyboard s(1, evidence);
    s.switch_to(cast::a);
    for (const Ns late : {50_us, 3_ms, 70_us}) {
      s.end_frame().after(9_ms + late).tell("timer_late", {{"pid", 101}, {"late_ns", late}, {"slack_ns", 50_us}});
      s.wake(cast::a, RaisedIn::HardIrq).after(10_us).switch_to(cast::a);
    }
    return s.end_frame().trace();
  };
  const MadeRecording made(loop(Storyboard::Evidence::Full));
  const Arguments timer{"latency", "--kind", "timer"};
  const CsvRow row = made.csv(timer).at(0);
  CHECK(number_in(row, "count") == 3);
  CHECK(number_in(row, "min_ns") == 60_us);
  CHECK(number_in(row, "max_ns") == 3010_us);
  CHECK(made.run(timer + Arguments{"--fail-if", "max>3ms"}).status == 3);
  CHECK(made.run(timer + Arguments{"--fail-if", "max>4ms"}).status == 0);
  const Outcome refused =
      MadeRecording(loop(Storyboard::Evidence::Plain)).run(timer + Arguments{"--fail-if", "max>4ms"});
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, has("when timers were due"));
}

}  // namespace timehist::test
