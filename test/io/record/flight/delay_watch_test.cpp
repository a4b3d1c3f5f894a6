// The parts of the recorder that need no rights, on simulated streams and made-up records.
#include "io/record/flight/delay_watch.h"

#include <sstream>

#include "io/record/file/perf_file.h"
#include "io/record/file/private_file.h"
#include "io/record/kernel/code_maps.h"
#include "io/record/kernel/live_records.h"
#include "io/record/kernel/rights.h"
#include "io/record/kernel/task_census.h"
#include "test/io/record/flight/replayed_stream.h"
#include "test/support/catch.h"
#include "test/support/files.h"
#include "test/support/formats/trace_writer.h"
#include "test/support/kernel/schedule.h"
#include "test/support/kernel/simulator.h"
#include "test/support/made_tracepoint.h"

namespace timehist::test {
namespace {

// Ids above any that the kernel gives, so that none exists on this machine.
constexpr Tid absent_tid = 10'000'000;

std::string side_record_at(Nanos time, std::uint32_t type, const std::string& body, std::uint16_t misc = 0) {
  return live::record(type, misc, live::packed(body, live::Trailer{.time = static_cast<std::uint64_t>(time)}));
}
std::string life_record(std::uint32_t type, Nanos time, Tid pid, Tid tid, Tid parent) {
  return side_record_at(time, type, live::packed(pid, parent, tid, parent, time));
}
std::string name_record(Nanos time, Tid pid, Tid tid, const std::string& name) {
  return side_record_at(time, PERF_RECORD_COMM, live::packed(pid, tid, live::padded(name)));
}

std::map<Tid, std::string> names_in(const TaskCensus& census) {
  std::map<Tid, std::string> names;
  live::for_each_record(census.start_up_records(), [&names](const PerfRecord& record) {
    if (record.type == PERF_RECORD_COMM) names[live::load<Tid>(record.bytes, 12)] = &record.bytes[16];
  });
  return names;
}

}  // namespace

TEST_CASE("the watch catches the first long delay, however often it starts afresh") {
  const Simulation made =
      simulate({.seed = GENERATE(1U, 2U, 3U, 4U), .cpus = 2, .threads = 4, .events = 100'000, .short_lived = 3000});
  const ReplayedStream stream(made);
  const auto shorter = [](const TrueDelay& a, const TrueDelay& b) { return a.length() < b.length(); };
  const TrueDelay longest = *std::max_element(made.truth.delays.begin(), made.truth.delays.end(), shorter);

  for (const std::size_t growth : {0, 10, 20, 30, 50, 70, 100, 150, 20'000}) {
    CAPTURE(growth);
    DelayWatch watch(stream.opened, {.min_delay = longest.length()}, growth);
    stream.play(watch, [] {});
    REQUIRE(watch.caught());
    CHECK(watch.caught()->tid == longest.thread.tid);
    CHECK(watch.caught()->begin == longest.ready);
    CHECK(watch.caught()->end == longest.in);

    DelayWatch patient(stream.opened, {.min_delay = longest.length() + 1}, growth);
    std::size_t most_held = 0;
    stream.play(patient, [&] { most_held = std::max(most_held, patient.tasks_held()); });
    CHECK_FALSE(patient.caught());
    CHECK((most_held < made.truth.threads.size() * 2 / 3) == (growth < made.truth.threads.size()));
  }
}

TEST_CASE("a watch that is armed again catches no delay twice, and misses none after the save") {
  const Simulation made =
      simulate({.seed = GENERATE(1U, 2U), .cpus = 2, .threads = 4, .events = 100'000, .short_lived = 3000});
  std::vector<TrueDelay> longest = made.truth.delays;
  std::ranges::sort(longest, std::greater{}, &TrueDelay::length);
  longest.resize(30);
  const Nanos threshold = longest.back().length();
  std::ranges::sort(longest, {}, &TrueDelay::ready);
  const ReplayedStream stream(made);
  DelayWatch watch(stream.opened, {.min_delay = threshold}, GENERATE(0, 20'000));
  Nanos saved_until = 0;
  int catches = 0;
  stream.play(watch, [&] {
    if (!watch.caught()) return;
    const auto next =
        std::ranges::find_if(longest, [&](const TrueDelay& it) { return it.ready + threshold > saved_until; });
    REQUIRE(next != longest.end());
    CHECK(watch.caught()->begin == next->ready);
    watch.arm_again();
    saved_until = watch.judged();
    ++catches;
  });
  CHECK(catches >= 5);
}

TEST_CASE("the watch obeys the filters") {
  const Simulation made = simulate({.events = 20'000});
  const TrueDelay& chosen = made.truth.delays[made.truth.delays.size() / 2];
  Criteria criteria{.min_delay = chosen.length()};
  criteria.tids.append(chosen.thread.tid);
  criteria.cpus.append(chosen.cpu);
  const ReplayedStream stream(made);
  DelayWatch watch(stream.opened, criteria);
  stream.play(watch, [] {});
  const auto first = std::find_if(made.truth.delays.begin(), made.truth.delays.end(), [&](const TrueDelay& delay) {
    return delay.thread.tid == chosen.thread.tid && delay.cpu == chosen.cpu && delay.length() >= chosen.length();
  });
  REQUIRE(watch.caught());
  CHECK(watch.caught()->begin == first->ready);
}

TEST_CASE("a watch of a command's tree selects no one else") {
  const Simulation made = simulate({.events = 20'000});
  const ReplayedStream stream(made);
  DelayWatch watch(stream.opened, {.children = true, .min_delay = 1});
  const bool has_command = GENERATE(false, true);
  const Thread& chosen = made.truth.delays.back().thread;
  if (has_command) watch.select_tree(chosen.pid);
  stream.play(watch, [] {});
  CHECK(watch.caught().has_value() == has_command);
}

TEST_CASE("the watch remembers a thread's cgroup when it starts afresh") {
  const Thread shell{absent_tid, "sh"};
  const Thread inside{absent_tid + 1, "inside"};
  const Thread outside{absent_tid + 2, "outside"};
  const TracepointText attach = made_tracepoint("cgroup:cgroup_attach_task", 904,
                                                {{"int dst_root"}, {"int pid"}, {"char dst_path[8]", 8}}, "\"\"");
  Schedule s;
  s.at(0).switch_to(shell).event(attach, made_record().u32(0).u32(inside.tid).c_string("/pods/a").str());
  const auto churn = [&](int from, int to) {
    for (int i = from; i < to; ++i) {
      const Thread brief{absent_tid + 10 + i, "brief"};
      s.at(i * 10_ms).fork(brief).switch_to(brief).at(i * 10_ms + 1_ms).switch_to(shell, Leaves::Dead);
    }
  };
  churn(1, 2000);
  s.at(20_s).wake(outside).at(20_s + 50_ms).switch_to(outside).wake(inside).at(20_s + 90_ms).switch_to(inside);
  s.at(20_s + 91_ms).switch_to(shell);
  churn(2010, 2300);
  const ReplayedStream stream({.trace = s.trace()});
  Criteria criteria{.min_delay = 20_ms};
  criteria.cgroups.add("/pods");
  DelayWatch watch(stream.opened, criteria, 0);
  stream.play(watch, [] {});
  CHECK(watch.tasks_held() < 2000);
  REQUIRE(watch.caught());
  CHECK(watch.caught()->tid == inside.tid);
}

TEST_CASE("the kernel's text is placed by _stext where there is no _text") {
  const auto record_from = [](const std::string& lines) {
    std::istringstream symbols(lines + "c0100000 T _stext\nc0100400 T schedule\nc0900000 T _etext\n");
    return kernel_text_record(symbols);
  };
  CHECK_THAT(record_from(""), has("[kernel.kallsyms]_stext"));
  CHECK(live::load<std::uint64_t>(record_from(""), 16) == 0xc0100000);
  CHECK(live::load<std::uint64_t>(record_from(""), 24) == 0x800000);
  CHECK_THAT(record_from("c0008000 T _text\n"), has("[kernel.kallsyms]_text"));
}

TEST_CASE("the room that a recording asks of perf is a multiple of 4 KiB") {
  const Descriptor file = file_in_memory();
  PerfFile(file, "", {}, true).finish();
  const std::string bytes = read_file(path_of(file));
  const std::size_t feature = bytes.find(live::packed(std::uint64_t{perf::feature_compression}, 0, 1));
  REQUIRE(feature != std::string::npos);
  CHECK(live::load<std::uint32_t>(bytes, feature + 24) == 131072);
}

TEST_CASE("the census follows births, names and deaths") {
  const Tid shell = getpid();  // The roll call finds it.
  const Tid child = absent_tid;
  const Tid thread = absent_tid + 1;
  TaskCensus census;
  census.apply(name_record(1, shell, shell, "shell"));
  const std::string birth = life_record(PERF_RECORD_FORK, 2, child, child, shell);

  SECTION("a child has its parent's name") {
    census.apply(birth);
    CHECK(names_in(census) == std::map<Tid, std::string>{{shell, "shell"}, {child, "shell"}});
  }
  SECTION("a birth that is told late undoes neither a new name nor a death") {
    census.apply(name_record(3, child, child, "app") + life_record(PERF_RECORD_EXIT, 4, child, child, shell));
    census.apply(birth);
    CHECK(names_in(census).at(child) == "app");
    census.advance(2 * second, 9 * second);
    CHECK(census.size() == 1);
  }
  SECTION("a leader outlives its exit while its process has threads") {
    census.apply(life_record(PERF_RECORD_EXIT, 5, child, child, shell) +
                 life_record(PERF_RECORD_FORK, 4, child, thread, child) + name_record(3, child, child, "app") + birth);
    census.advance(2 * second, 9 * second);
    CHECK(names_in(census) == std::map<Tid, std::string>{{shell, "shell"}, {child, "app"}, {thread, "app"}});
    census.apply(life_record(PERF_RECORD_EXIT, 3 * second, child, thread, shell));
    census.advance(5 * second, 9 * second);
    CHECK(census.size() == 1);
  }
}

TEST_CASE("the census stays small in a fork storm, even if every exit is lost") {
  const bool exits_are_seen = GENERATE(true, false);
  TaskCensus census;
  std::size_t most = 0;
  for (Tid count = 0; count < 50'000; ++count) {  // A thousand a second.
    const Nanos time = count * millisecond;
    const Tid tid = absent_tid + count;
    census.apply(life_record(PERF_RECORD_FORK, time, tid, tid, 1));
    if (exits_are_seen) census.apply(life_record(PERF_RECORD_EXIT, time + 1, tid, tid, 1));
    census.advance(time, time + second);
    most = std::max(most, census.size());
  }
  CHECK(most < (exits_are_seen ? 1500 : 10'000));
}

TEST_CASE("a refusal names exactly the rights that are missing") {
  const Rights root{.paranoid = 2, .perfmon = true, .tracefs = Rights::Tracefs::Readable, .tracefs_path = "/tracing"};
  Rights rights = root;
  SECTION("an ordinary user") {
    rights.perfmon = false;
    rights.tracefs = Rights::Tracefs::Unreadable;
    CHECK_THAT(rights.explain(EACCES), has("perf_event_paranoid is 2") && has("CAP_PERFMON") && has("sudo") &&
                                           has("/tracing is not readable") && !has("seccomp"));
  }
  SECTION("a container's seccomp filter") {
    rights.under_seccomp = true;
    CHECK_THAT(rights.explain(EPERM), has("seccomp") && !has("paranoid") && !has("tracefs"));
  }
  SECTION("a filter that allows the call is not blamed") {
    rights.under_seccomp = true;
    rights.perfmon = false;
    CHECK_THAT(rights.explain(EACCES), has("CAP_PERFMON") && !has("seccomp"));
  }
  SECTION("no tracefs") {
    rights.tracefs = Rights::Tracefs::NotMounted;
    CHECK_THAT(rights.explain(0), has("mount -t tracefs") && !has("paranoid"));
  }
  SECTION("root in a user namespace") {
    rights.in_user_namespace = true;
    CHECK_THAT(rights.explain(EACCES), has("user namespace"));
  }
  SECTION("a kernel without perf events") {
    rights.paranoid.reset();
    CHECK_THAT(rights.explain(ENOSYS), has("CONFIG_PERF_EVENTS"));
  }
}

}  // namespace timehist::test
