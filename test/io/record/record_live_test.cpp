// Records this machine. Other programs run too, and some of their switches may be missing, so only ours are judged.
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cstdlib>
#include <numeric>
#include <set>
#include <sstream>
#include <thread>

#include "io/record/flight/delay_watch.h"
#include "io/record/kernel/task_census.h"
#include "test/io/record/record_rig.h"

namespace timehist::test {
namespace {

std::int64_t sum_of_known(const CsvRows& rows, const std::string& column) {
  return std::accumulate(rows.begin(), rows.end(), std::int64_t{0},
                         [&](std::int64_t sum, const CsvRow& row) { return sum + number_in(row, column).value_or(0); });
}

std::string first_word(const std::string& text) { return text.substr(0, text.find_first_of(" \n")); }

// Tests run side by side, and each must find only its own tasks.
std::string name_of_our_own(const std::string& stem) { return stem + std::to_string(getpid()); }

}  // namespace

TEST_CASE("a recorded thread's figures agree with the kernel's own") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  SKIP_UNLESS_POSSIBLE(access("/proc/thread-self/schedstat", R_OK) == 0, "this kernel has no schedstat");
  const RecordRig rig;
  // The names tell which slices ended before the counters were read, and which may have ended after.
  const Outcome outcome = rig.record_script({}, R"(
    taskset -pc $last_cpu $$ > /dev/null
    spin 100 &
    for round in {1..10}; do spin 8; nap 0.002; done
    rename_to reading; nap 0.001; read -r counters < /proc/thread-self/schedstat; nap 0.001; rename_to finished
    echo $$ $counters; wait)");
  REQUIRE(outcome.status == 0);
  std::string tid;
  std::int64_t run = 0;
  std::int64_t delay = 0;
  std::size_t slices = 0;
  REQUIRE(std::istringstream(outcome.out) >> tid >> run >> delay >> slices);

  CsvRows at_most = rig.rows({"-t", tid});
  std::erase_if(at_most, [](const CsvRow& row) { return row.at("comm") == "finished"; });
  CsvRows at_least = at_most;
  std::erase_if(at_least, [](const CsvRow& row) { return row.at("comm") == "reading"; });
  CHECK(slices > at_least.size());
  CHECK(slices <= at_most.size());
  const bool all_known = rows_where(at_most, "run_ns", "").empty() && rows_where(at_most, "delay_ns", "").empty();
  // The kernel leaves out what interrupts and a hypervisor take, and starts a delay a little after the wake-up.
  for (const auto& [column, counted] : {std::pair{"run_ns", run}, std::pair{"delay_ns", delay}}) {
    CAPTURE(column);
    CHECK(counted > 5 * millisecond);
    CHECK(sum_of_known(at_least, column) <= counted + counted / 4 + 5 * millisecond);
    if (all_known) CHECK(sum_of_known(at_most, column) >= counted - counted / 20 - millisecond);
  }
}

TEST_CASE("perf reads our recording and sees the same switches") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  SKIP_UNLESS_PERF_WORKS();
  const Arguments options = GENERATE(Arguments{}, Arguments{"--no-compress", "-m", "64K"}, Arguments{"-g", "--irq"},
                                     Arguments{"--until-delay", "1h"});
  CAPTURE(options);
  const RecordRig rig;
  REQUIRE(rig.record_script(options, "rename_to napper; for round in {1..500}; do nap 0.0001; done").status == 0);
  const Outcome script = rig.shell("perf script --ns -G -F trace:cpu,time,event");
  SKIP_UNLESS_POSSIBLE(script.err.find("libtraceevent") == std::string::npos, "this perf cannot read tracepoints");
  SKIP_UNLESS_POSSIBLE(script.status == 0 || script.err.find("ecompress") == std::string::npos, "this perf lacks zstd");
  std::multiset<std::string> theirs;
  for (std::string line : lines_of(script.out)) {
    std::erase(line, ' ');
    if (line.find("sched:sched_switch") != std::string::npos) theirs.insert(line.substr(0, line.find(':')));
  }
  std::multiset<std::string> ours;
  for (const CsvRow& row : rig.rows({})) {
    const Nanos time = *number_in(row, "time_ns");
    ours.insert(fmt::format("[{:03}]{}.{:09}", *number_in(row, "cpu"), time / second, time % second));
  }
  CHECK(ours.size() > 200);
  CHECK((ours == theirs));
  CHECK_THAT(rig.shell("perf sched timehist").out, has("napper["));
}

TEST_CASE("times are on the monotonic clock, and options add interrupts, call chains and tracepoints") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const RecordRig rig;
  const auto now = [] { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); };
  const Nanos before = now();
  REQUIRE(rig.record_script({}, "nap 0.01").status == 0);
  const Interval recording{before, now()};
  CHECK(recording.contains(*number_in(rig.rows({}).front(), "time_ns")));
  CHECK_THAT(rig.shell("timehist info").out, has("CLOCK_MONOTONIC") && has("zstd") && has("sched_process_exit") &&
                                                 !has("no call chains") && !has("sched_stat_runtime") &&
                                                 !has("softirq_entry"));

  REQUIRE(rig.record_script({"--irq", "-g", "-e", "sched:sched_stat_run*", "--no-compress"}, "nap 0.01").status == 0);
  CHECK_THAT(rig.shell("timehist info").out,
             has("sched_stat_runtime") && has("softirq_entry") && !has("no call chains") && !has("zstd"));
  CHECK_THAT(read_file(rig / "perf.data"), has("[kernel.kallsyms]") && has("/timehist") && has("/bash"));

  REQUIRE(rig.record_script({"-e", "sched:sched_stat_run*", "--no-compress"}, "nap 0.01").status == 0);
  CHECK_THAT(read_file(rig / "perf.data"), has("[kernel.kallsyms]"));

  const Outcome misspelt = rig.record({"-e", "sched_swich"});
  CHECK(misspelt.status == 2);
  CHECK_THAT(misspelt.err, has("did you mean 'sched_switch'"));
}

TEST_CASE("a recorder that is killed, or runs out of room, leaves a readable file") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const RecordRig rig;
  SECTION("killed") {
    // Once the file has grown a few times, a whole round has been written since the naps.
    const Outcome outcome = rig.record_script({}, R"sh(
      echo $$; for round in {1..20}; do nap 0.001; done
      for growth in 1 2 3; do size=$(stat -c %s perf.data); while [[ $(stat -c %s perf.data) == "$size" ]]; do nap 0.02; done; done
      kill -9 $PPID)sh");
    CHECK(outcome.status == 128 + SIGKILL);
    CHECK(rig.rows({"-t", first_word(outcome.out)}).size() >= 10);
  }
  SECTION("out of room") {
    const Outcome outcome = rig.shell(R"(
      timehist record -q --no-compress -o start.data -- true
      limit=$(($(stat -c %s start.data) / 768 + 200)); ulimit -f $limit
      timehist record --no-compress -- bash -c 'for ((i = 0; i < $0 * 8; ++i)); do nap 0.0001; done; echo unharmed' $limit)");
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, has("cannot write perf.data"));
    CHECK_THAT(outcome.out, has("unharmed"));
    CHECK(rig.rows({}).size() >= 100);
  }
  const Outcome info = rig.shell("timehist info");
  CHECK_THAT(info.out + info.err, has("did not finish") && !has("tracefs"));
  CHECK_THAT(read_file(rig / "perf.data"), has("name: sched_switch"));
}

TEST_CASE("a loss at the very end is reported, by the recorder and by the file") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  SKIP_UNLESS_POSSIBLE(run_shell("[[ $(uname -r | cut -d. -f1) -ge 6 ]]").status == 0,
                       "this kernel does not count losses");
  const RecordRig rig;
  const Outcome outcome = rig.record_script({"-m", "16K"}, R"(
    kill -STOP $PPID; for round in {1..1000}; do nap 0.0001; done; kill -TERM $PPID; kill -CONT $PPID)");
  CHECK_THAT(outcome.err, has("did not fit"));
  CHECK_THAT(rig.shell("timehist -s").err, has("events lost in"));
}

TEST_CASE("the flight recorder catches a hog, and names it", "[alone]") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  SKIP_UNLESS_POSSIBLE(run_shell("chrt -f 2 true").status == 0, "real-time priorities are not allowed");
  RecordRig rig;
  const std::string victim = rig.options().environment["victim"] = name_of_our_own("victim");
  const std::string hog = rig.options().environment["hog"] = name_of_our_own("hog");
  // The victim counts only once it is real-time. Even so, another test's time in the kernel can delay it by tens of ms.
  const auto watch = [&rig](const std::string& hog_script) {
    write_file(rig / "hog.sh", "rename_to $hog; " + hog_script);
    write_file(rig / "scene.sh", R"(
      export recorder=$PPID
      taskset -c $last_cpu chrt -f 1 bash -c 'nap 0.01; rename_to $victim; while :; do nap 0.002; done' &
      trap "kill $!; wait; exit" TERM INT
      until [[ $(< /proc/$!/comm) == "$victim" ]]; do nap 0.01; done
      nap 0.4
      chrt -f 2 taskset -c $last_cpu bash hog.sh
      wait)");
    return rig.shell(
        "taskset -c $first_cpu timehist record --until-delay 150ms --end-command --keep 100ms -d 60s -p $victim --prio "
        "0-99 "
        "-- bash scene.sh");
  };

  SECTION("once the victim has run") {
    const Outcome outcome = watch("spin 200");
    CHECK_THAT(outcome.err, has("caught a delay of") && has(victim) && !has("at least"));
    CHECK_THAT(outcome.out, has(hog));
    const CsvRows late = rig.rows({"-p", victim, "--prio", "0-99", "--min-delay", "180ms"});
    REQUIRE(late.size() == 1);
    CHECK(late[0].at("pid") == late[0].at("tid"));
  }
  SECTION("before the victim has run") {
    SKIP_UNLESS_POSSIBLE(rig.options().environment["first_cpu"] != rig.options().environment["last_cpu"],
                         "it takes two CPUs");
    // The scene itself can fail. The recorder may get no CPU before the hog gives up. And a wait that is still open is
    // unknown once any CPU has missed a switch, as happens where a sandbox hides its own tasks.
    const auto scene_failed = [&rig] {
      return rig.shell("[[ -e gave_up ]] || timehist -s 2>&1 | grep -q 'switches are missing'").status == 0;
    };
    Outcome outcome;
    for (int tries = 0; tries == 0 || scene_failed(); ++tries) {
      SKIP_UNLESS_POSSIBLE(tries < 10, "this machine hides switches, or is too busy");
      rig.shell("rm -f perf.data gave_up");
      outcome = watch(
          "spin 200; kill $recorder; for i in {1..900}; do [[ -e perf.data ]] && exit; spin 1; done; : > gave_up");
    }
    CHECK_THAT(outcome.err, has("caught a delay of at least") && has(victim));
    CHECK_THAT(outcome.out, has(hog));
  }
}

TEST_CASE("a window is cut to its time, and still knows processes that were named before it") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  RecordRig rig;
  const std::string parent = rig.options().environment["parent"] = name_of_our_own("parent");
  // The parent does not run in the window. The child ends the recording, and is still running then.
  const Outcome outcome = rig.record_script({"--until-delay", "1ms", "--keep", "300ms", "-c", "no such name"}, R"(
    rename_to $parent; echo $$
    (rename_to child; for round in {1..30}; do nap 0.05; done; kill $PPID; nap 0.3) &
    nap 60)");
  CHECK_THAT(outcome.err, has("no selected thread was delayed") && !has("stands out") && !has("to see more"));
  const CsvRows family = rig.rows({"-p", parent, "--children"});
  CHECK(!rows_where(family, "comm", "child").empty());
  CHECK(rows_where(family, "tid", first_word(outcome.out)).empty());
}

TEST_CASE("a window is cut to its size") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const RecordRig rig;
  const Outcome outcome = rig.record_script({"--until-delay", "1h", "--keep-size", "1K"},
                                            "echo $$; for round in {1..1000}; do nap 0.0001; done; nap 0.4");
  CHECK(outcome.status == 0);
  CHECK(rows_where(rig.rows({}), "tid", first_word(outcome.out)).size() < 500);
  CHECK_THAT(outcome.err, has("--keep-size held only the last"));
}

TEST_CASE("a window that has no room loses its oldest part, and not the delay", "[alone]") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  RecordRig rig;
  rig.options().environment["late"] = name_of_our_own("late");
  const Outcome outcome = rig.shell(R"(
    limit=1000; ulimit -f $limit
    timehist record --no-compress --until-delay 1ns --keep 1h -c $late -- bash -c '
      for ((i = 0; i < 10000; ++i)); do nap 0.0001; done; nap 0.3; rename_to $late; nap 0.01; nap 0.01')");
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, has("there was room in perf.data for only the last") && !has("did not finish"));
  CHECK_THAT(outcome.out, has(name_of_our_own("late")) && has(" queued"));
}

TEST_CASE("a catch is explained even if it cannot be written") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const Outcome outcome = RecordRig().shell(
      "mkdir gone; timehist record --until-delay 1ns -c orphaned -o gone/x -- bash -c 'rmdir gone; rename_to orphaned; "
      "nap 0.01; nap 0.01'");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, has("cannot create gone/x") && has("caught a delay"));
  CHECK_THAT(outcome.out, has("orphaned[") && has(" queued"));
}

// It changes the machine, so it is for a virtual one that is thrown away.
TEST_CASE("a CPU that goes offline leaves gaps and no false delay, and is recorded again") {
  SKIP_UNLESS_POSSIBLE(std::getenv("TIMEHIST_TEST_HOTPLUG"),
                       "TIMEHIST_TEST_HOTPLUG does not allow taking a CPU offline");
  RecordRig rig;
  write_file(rig / "scene.sh", R"(
    set_online() { echo $1 > /sys/devices/system/cpu/cpu$last_cpu/online; }
    [[ $1 == late ]] || set_online 0
    [[ $1 == quick ]] || { nap 1; rename_to between; for i in {1..20}; do nap 0.01; done; rename_to bash; nap 1; }
    set_online 1; nap 1
    taskset -pc $last_cpu $$; rename_to after; for i in {1..20}; do nap 0.1; done)");
  const std::string scene = GENERATE("slow", "quick", "late");
  CAPTURE(scene);
  if (scene == "late") rig.shell("echo 0 > /sys/devices/system/cpu/cpu$last_cpu/online");
  const Outcome outcome = rig.record({"--no-bpf", "--", "bash", "scene.sh", scene});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, has("went offline or came online") && !has("none lost") && !has("at least"));
  const CsvRows after = rig.rows({"-c", "after", "-C", rig.options().environment["last_cpu"], "--min-delay", "1ns"});
  CHECK(after.size() >= 19);
  if (scene != "quick") CHECK(rig.rows({"-c", "between", "--min-delay", "1ns"}).size() >= 19);
  CHECK(rig.rows({"--min-delay", "900ms"}).empty());
  CHECK_THAT(rig.shell("timehist -s").err, has("events lost in") && !has("missing") && !has("order"));
  if (have_program("perf")) CHECK_THAT(rig.shell("perf script").out, has("prev_comm=after"));
}

TEST_CASE("the flight recorder says at once when a filter matches no task") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const Outcome outcome = RecordRig().record({"--until-delay", "1h", "-d", "1ms", "-p", "no such name", "-t", "1"});
  CHECK_THAT(outcome.err, has("-p matches no task yet") && !has("-t matches"));
}

TEST_CASE("the watch still knows a process by its old name, or its ancestor's, after it has started afresh") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  PerfEvents events({});
  Criteria criteria{.children = GENERATE(true, false), .min_delay = 1};
  const std::string ancestor = name_of_our_own("old");
  criteria.process_names.add(ancestor);
  criteria.comms.add("orphan");
  DelayWatch watch(events.opened(), criteria, 0);
  const TakeRecords take = [&watch](std::string_view records) { watch.add(records); };
  take(TaskCensus::of_this_machine(false).start_up_records());
  events.start(take);

  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_NAME, ancestor.c_str());
    usleep(1000);
    if (criteria.children && fork() != 0) _exit(0);
    prctl(PR_SET_NAME, "waiting");
    close(ends[1]);
    char byte = 0;
    if (read(ends[0], &byte, 1) == 0) prctl(PR_SET_NAME, "orphan");
    for (int nap = 0; nap < 20; ++nap) usleep(1000);
    _exit(0);
  }
  if (criteria.children) waitpid(child, nullptr, 0);

  const auto round = [&] {
    usleep(5000);
    events.drain(take);
    watch.end_round();
  };
  int fresh_starts = 0;
  for (int rounds = 0; rounds < 2000 && fresh_starts < 2; ++rounds) {
    for (int i = 0; i < 50; ++i) std::thread([] {}).join();
    const std::size_t held = watch.tasks_held();
    round();
    fresh_starts += watch.tasks_held() < held;
  }
  REQUIRE(fresh_starts == 2);
  REQUIRE_FALSE(watch.caught());
  writer = Descriptor();
  for (int rounds = 0; rounds < 2000 && !watch.caught(); ++rounds) round();
  REQUIRE(watch.caught());
  CHECK_THAT(watch.caught()->label, has("orphan["));
  waitpid(child, nullptr, 0);
}

TEST_CASE("the recorder takes perf's -a, and says when it ends the command") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const RecordRig rig;
  CHECK_THAT(rig.record({"-a", "-m", "1MB", "-d", "10ms", "sleep", "60"}).err, has("was sent SIGTERM"));
  CHECK_THAT(rig.record({"--call-graph", "dwarf", "true"}).err, has("leave out 'dwarf'"));
  CHECK_THAT(rig.record({"--until-delay", "1h", "-C", "8191"}).err, has("no CPU that is online"));
}

TEST_CASE("the flight recorder finds out at its start that it cannot write") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const Outcome outcome = RecordRig().shell("ulimit -f 1; timehist record --until-delay 1h -d 20s");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, has("cannot write") && !has("watching"));
}

}  // namespace timehist::test
