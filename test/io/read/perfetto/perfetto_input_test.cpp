// Perfetto traces in every form, with losses, and damaged. Field numbers are those of Perfetto's .proto files.
#include <fmt/core.h>

#include <map>
#include <random>
#include <set>
#include <utility>

#include "io/read/perfetto/bundle_list.h"
#include "test/support/cast.h"
#include "test/support/catch.h"
#include "test/support/formats/proto.h"
#include "test/support/kernel/simulator.h"
#include "test/support/recording.h"

namespace timehist::test {
namespace {

std::string pftrace_bytes(const Trace& trace, const std::string& format) {
  const TempDir dir;
  return read_file(write_as(dir / "t", trace, format));
}

Outcome read_pftrace(const std::string& bytes, const Arguments& arguments = {"--format", "csv"}) {
  return run_timehist(arguments, {.input = bytes});
}

CsvRows pftrace_rows(const Proto& trace) { return parse_csv(read_pftrace(trace.str()).out); }

Proto switch_event(Ns time, int from, int to, int state = 1) {
  Proto fields = Proto().bytes(1, "t").number(2, from).number(3, 120).number(4, from == 0 ? 0 : state);
  return Proto().number(1, time).number(2, from).message(4, fields.bytes(5, "t").number(6, to).number(7, 120));
}

Proto bundle_of(int cpu, const std::vector<Proto>& events) {
  Proto bundle = Proto().number(1, cpu);
  for (const Proto& event : events) bundle.message(2, event);
  return bundle;
}

Proto packet_of(const Proto& bundle, int sequence = 2) { return Proto().message(1, bundle).number(10, sequence); }

Proto trace_of(const std::vector<Proto>& packets) {
  Proto trace;
  for (const Proto& packet : packets) trace.message(1, packet);
  return trace;
}

}  // namespace

TEST_CASE("one schedule gives the true rows in every form of Perfetto trace") {
  const std::string format = GENERATE(from_range(format_names("pftrace")));
  CAPTURE(format);
  static const Simulation made =
      simulate({.seed = 7, .cpus = 5, .events = 8000, .irq_events = true, .odd_names = true});
  const Outcome outcome = read_pftrace(pftrace_bytes(made.trace, format));
  CHECK_THAT(outcome.err, is_empty());
  CsvRows rows = parse_csv(outcome.out);
  REQUIRE(rows.size() == made.truth.rows.size());
  // The compact form does not say who leaves at a CPU's first switch, and so not how long that thread then waits.
  static const CsvRows plain = parse_csv(read_pftrace(pftrace_bytes(made.trace, "pftrace-plain")).out);
  std::set<std::string> cpus;
  std::set<std::string> tasks;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const CsvRow& row = plain[i];
    const bool is_first = cpus.insert(row.at("cpu")).second;
    const std::string task = row.at("tid") == "0" ? "idle " + row.at("cpu") : row.at("tid");
    if (is_first ? tasks.insert(task).second : tasks.erase(task) > 0) rows[i] = row;
  }
  CHECK_THAT(first_difference(rows, made.truth.rows), is_empty());
}

TEST_CASE("the first compact switch of a CPU is a row of no thread") {
  Schedule s;
  s.running(cast::a).at(1_ms).switch_to(cast::b, Leaves::Preempted).at(3_ms).sleep();
  const std::string bytes = pftrace_bytes(s.trace(), "pftrace");
  const CsvRows rows = parse_csv(read_pftrace(bytes).out);
  CHECK(column_of(rows, "tid") == Lines{"", "102"});
  CHECK(column_of(rows, "run_ns") == Lines{"", "2000000"});
  CHECK(column_of(parse_csv(read_pftrace(bytes, {"-s", "--format", "csv"}).out), "tid") == Lines{"102", "0"});
}

TEST_CASE("our own Perfetto export reads back to the same rows") {
  const MadeRecording recording(simulate({.seed = 3, .cpus = 4, .events = 30'000, .irq_events = true}).trace);
  const TempDir dir;
  timehist_output({"timeline", "-i", recording.path(), "-o", dir / "a.pftrace"});
  const CsvRows before = recording.csv();
  const CsvRows after = timehist_csv({"-i", dir / "a.pftrace"});
  for (const char* column :
       {"time_ns", "cpu", "tid", "pid", "comm", "prio", "state", "wait_ns", "delay_ns", "run_ns"}) {
    CAPTURE(column);
    CHECK((column_of(after, column) == column_of(before, column)));
  }
}

TEST_CASE("the export of a row of no thread reads back as one") {
  Schedule s;
  s.running(cast::a).at(1_ms).switch_to(cast::b, Leaves::Preempted).at(3_ms).sleep();
  const TempDir dir;
  timehist_output({"timeline", "-i", write_as(dir / "t", s.trace(), "pftrace"), "-o", dir / "a.pftrace"});
  CHECK(column_of(timehist_csv({"-i", dir / "a.pftrace"}), "tid") == Lines{"", "102"});
}

TEST_CASE("a Perfetto event is read whatever the order and the size of its fields") {
  const auto rows_with = [](Ns start, int prio, bool reversed) {
    std::vector<Proto> events;
    for (int tid = 1; tid <= 3; ++tid) {
      const Ns time = start + tid * 1_ms;
      Proto fields = Proto().bytes(1, "from").number(2, tid).number(3, prio).number(4, 1);
      fields = reversed ? Proto()
                              .number(7, prio)
                              .number(6, tid + 1)
                              .bytes(5, "to")
                              .number(4, 1)
                              .number(3, prio)
                              .number(2, tid)
                              .bytes(1, "from")
                        : fields.bytes(5, "to").number(6, tid + 1).number(7, prio);
      events.push_back(reversed ? Proto().message(4, fields).number(2, tid).number(1, time)
                                : Proto().number(1, time).number(2, tid).message(4, fields));
    }
    return pftrace_rows(trace_of({packet_of(bundle_of(0, events))}));
  };
  const Ns start = GENERATE(Ns{0}, Ns{1} << 55, Ns{1} << 60);
  const int prio = GENERATE(-1, 120, 139);
  const CsvRows rows = rows_with(start, prio, GENERATE(false, true));
  REQUIRE(column_of(rows, "tid") == Lines{"1", "2", "3"});
  CHECK(rows[1].at("time_ns") == std::to_string(start + 2_ms));
  CHECK(rows[1].at("prio") == std::to_string(prio));
  CHECK(rows[1].at("comm") == "from");
  CHECK(rows[1].at("next_comm") == "to");
}

TEST_CASE("a Perfetto trace is read on past a packet that is too large to look at ahead") {
  const Proto before = packet_of(bundle_of(0, {switch_event(1_s, 0, 7)}));
  const Proto after = packet_of(bundle_of(0, {switch_event(2_s, 7, 0)}));
  const Proto large = Proto().bytes(56, std::string(GENERATE(1 << 20, 9 << 20), 'x'));
  CHECK(column_of(pftrace_rows(trace_of({before, large, after})), "run_ns") == Lines{"", "1000000000"});
}

TEST_CASE("of a Perfetto trace of several machines, the host is read, or else a guest") {
  const auto kernel = [](const char* release) {
    return Proto().message(45, Proto().message(1, Proto().bytes(3, release)));
  };
  const Proto host = packet_of(bundle_of(0, {switch_event(1_s, 7, 0, 0x40)}));
  const Proto guest = packet_of(bundle_of(0, {switch_event(2_s, 8, 0, 0x40)}), 3).number(98, 5);
  const Outcome both = read_pftrace(trace_of({kernel("6.1"), guest, host}).str());
  CHECK(column_of(parse_csv(both.out), "tid") == Lines{"7"});
  CHECK_THAT(both.err, has("several machines"));
  const Outcome one = read_pftrace(trace_of({kernel("6.1"), kernel("4.9").number(98, 5), guest}).str());
  CHECK(column_of(parse_csv(one.out), "state") == Lines{"X"});
  CHECK_THAT(one.err, !has("several machines"));
}

TEST_CASE("the bits of a state in a Perfetto trace follow the kernel's version") {
  const auto states = [](const std::string& release, const std::vector<int>& all_bits) {
    std::vector<Proto> events;
    for (int tid = 1; const int bits : all_bits) {
      events.push_back(switch_event(tid * 1_ms, tid, tid + 1, bits));
      ++tid;
    }
    const Proto system = Proto().message(45, Proto().message(1, Proto().bytes(3, release)));
    return column_of(pftrace_rows(trace_of({packet_of(bundle_of(0, events)), system})), "state");
  };
  CHECK(states("5.10.107-android13", {0, 1, 2, 0x40, 0x80, 0x100}) == Lines{"R", "S", "D", "P", "I", "R+"});
  CHECK(states("4.9.1", {0, 0x82, 0x40, 0x200, 0x402, 0x1000}) == Lines{"R", "D", "X", "P", "I", "R+"});
  CHECK(states("3.18.140", {0, 0x400}) == Lines{"R", "R+"});
  CHECK(states("", {0, 0x40, 0x800}) == Lines{"R", "X", "R+"});
}

TEST_CASE("a Perfetto trace's other clock is shifted to boot time") {
  Proto bundle = bundle_of(0, {switch_event(1_s, 0, 7), switch_event(2_s, 7, 0)});
  bundle.number(5, 2).number(6, 3_s).number(7, 13_s);
  CHECK(column_of(pftrace_rows(trace_of({packet_of(bundle)})), "time_ns") == Lines{"11000000000", "12000000000"});
}

TEST_CASE("a Perfetto trace's raw monotonic clock is shifted by the snapshot of all clocks") {
  const Proto clocks =
      Proto().message(1, Proto().number(1, 5).number(2, 3_s)).message(1, Proto().number(1, 6).number(2, 13_s));
  const Proto bundle = bundle_of(0, {switch_event(1_s, 0, 7)}).number(5, 4);
  CHECK(column_of(pftrace_rows(trace_of({Proto().message(6, clocks), packet_of(bundle)})), "time_ns") ==
        Lines{"11000000000"});
}

TEST_CASE("a loss in a Perfetto trace makes a wait on another CPU unknown, though it is told later") {
  const Proto other =
      packet_of(bundle_of(1, {switch_event(1_s, 7, 0), switch_event(3_s, 0, 7), switch_event(4_s, 7, 0)}));
  const Proto before = packet_of(bundle_of(0, {switch_event(2_s, 0, 8)}));
  const Proto after = bundle_of(0, {switch_event(9_s, 8, 0)});
  const auto last_wait = [&](const Proto& packet) {
    return rows_where(pftrace_rows(trace_of({other, before, packet})), "tid", "7").back().at("wait_ns");
  };
  CHECK(last_wait(packet_of(after)) == "2000000000");
  CHECK(last_wait(packet_of(Proto(after).number(3, 1))).empty());
  CHECK(last_wait(packet_of(after).number(42, 1)).empty());
}

TEST_CASE("a page that Perfetto could not parse, and the time after its buffer filled up, are gaps") {
  const Proto other =
      packet_of(bundle_of(1, {switch_event(1_s, 7, 0), switch_event(3_s, 0, 7), switch_event(4_s, 7, 0)}));
  const auto last_wait = [&](const Proto& bundle, const Proto& stats) {
    const Proto trace = trace_of({other, packet_of(bundle), Proto().message(35, Proto().message(1, stats))});
    return rows_where(pftrace_rows(trace), "tid", "7").back().at("wait_ns");
  };
  const Proto early = bundle_of(0, {switch_event(2_s, 0, 8)});
  const Proto lasting = bundle_of(0, {switch_event(2_s, 0, 8), switch_event(9_s, 8, 0)});
  CHECK(last_wait(early, Proto().number(18, 0)) == "2000000000");
  CHECK(last_wait(early, Proto().number(18, 4)).empty());
  CHECK(last_wait(lasting, Proto().number(18, 0)) == "2000000000");
  CHECK(last_wait(Proto(lasting).message(8, Proto().number(1, 2_s).number(2, 7)), Proto().number(18, 0)).empty());
}

TEST_CASE("a CPU of a Perfetto trace is not trusted before its data become valid") {
  const Proto other =
      packet_of(bundle_of(1, {switch_event(1_s, 7, 0), switch_event(3_s, 0, 7), switch_event(4_s, 7, 0)}));
  const Proto late = bundle_of(0, {switch_event(9_s, 8, 0)});
  const auto last_wait = [&](const Proto& bundle, const Proto& more = Proto().number(10, 1)) {
    return rows_where(pftrace_rows(trace_of({other, packet_of(bundle), more})), "tid", "7").back().at("wait_ns");
  };
  CHECK(last_wait(Proto(late).number(10, 0)) == "2000000000");
  CHECK(last_wait(Proto(late).number(10, 500_ms)) == "2000000000");
  CHECK(last_wait(Proto(late).number(10, 5_s)).empty());
  CHECK(last_wait(Proto(late).number(9, 5_s)).empty());
  CHECK(last_wait(late, Proto().message(35, Proto().message(1, Proto().number(3, 12)))).empty());
}

TEST_CASE("switches that two of Perfetto's data sources recorded count once") {
  const std::vector<Proto> events{switch_event(1_s, 0, 7), switch_event(2_s, 7, 8), switch_event(3_s, 8, 0)};
  const Proto trace = trace_of({packet_of(bundle_of(0, {events[0], events[1]})), packet_of(bundle_of(0, events), 3),
                                packet_of(bundle_of(0, {events[2]}))});
  CHECK(column_of(pftrace_rows(trace), "tid") == Lines{"0", "7", "8"});
}

TEST_CASE("the caller of sched_blocked_reason is named from Perfetto's kernel symbols") {
  const Proto reason = Proto().number(1, 3_s).number(2, 0).message(18, Proto().number(1, 7).number(2, 1).number(3, 1));
  Proto packet = packet_of(bundle_of(0, {switch_event(1_s, 0, 7), switch_event(2_s, 7, 0, 2), reason}));
  packet.message(12, Proto().message(26, Proto().number(1, 1).bytes(2, "wait_on_page_bit")));
  CHECK_THAT(read_pftrace(trace_of({packet}).str(), {"-e", "sched:sched_blocked_reason"}).out,
             has("pid=7 caller=wait_on_page_bit io_wait=1"));
}

TEST_CASE("a Perfetto trace that is cut or damaged gives the rows before that") {
  const std::string first =
      trace_of({packet_of(bundle_of(0, {switch_event(1_s, 0, 7), switch_event(2_s, 7, 0)}))}).str();
  const Outcome cut = read_pftrace(first + first.substr(0, 20));
  CHECK(cut.status == 0);
  CHECK(parse_csv(cut.out).size() == 2);
  CHECK_THAT(cut.err, has(fmt::format("cut short: it stops in a packet at byte {}", first.size())));
  const Outcome damaged = read_pftrace(first + "\x0a\x02\x0a\x7f" + first);
  CHECK(damaged.status == 1);
  CHECK(parse_csv(damaged.out).size() == 2);
  CHECK_THAT(damaged.err, has(fmt::format("is corrupt: a packet is damaged at byte {}", first.size())));
}

TEST_CASE("a Perfetto trace beyond a limit, or without switches, is refused with the reason") {
  const auto error = [](const std::vector<Proto>& packets) { return read_pftrace(trace_of(packets).str()).err; };
  CHECK_THAT(error({packet_of(bundle_of(9000, {switch_event(1_s, 0, 7)}))}), has("the limit is 8192 CPUs"));
  CHECK_THAT(error({packet_of(bundle_of(0, {switch_event(1_s, 0, 7), switch_event(9'000'000_s, 7, 0)}))}),
             has("50 days"));
  CHECK_THAT(error({Proto().number(10, 1)}), has("add sched/sched_switch"));
}

TEST_CASE("a long list of Perfetto's bundles is sorted on disk") {
  BundleList list(300);
  std::mt19937 random(1);
  std::vector<Nanos> times(2000);
  for (Nanos& time : times) list.add({.earliest = time = static_cast<Nanos>(random())});
  list.finish();
  const File file = File::open(sample_recording());
  std::vector<Nanos> sorted;
  for (BundleList::Reader reader(list, file); reader.next(); reader.pop()) sorted.push_back(reader.next()->earliest);
  std::sort(times.begin(), times.end());
  CHECK(sorted == times);
}

TEST_CASE("the traces of real phones give every switch, and the times that Perfetto computes") {
  // Of the compact trace's 367 threads, 16 have a delay that only one side counts; docs/inputs.md says which.
  const auto [name, switches, equal_delays] = GENERATE(
      table<std::string, std::size_t, int>({{"android13_compact", 11'086, 351}, {"android_4.19_plain", 15'267, 161}}));
  const auto stem = shared_path("traces/phones");
  SKIP_UNLESS_SHARED(stem);
  const CsvRows rows = timehist_csv({"-i", *stem + "/" + name + ".pftrace.xz"});
  CHECK(rows.size() == switches);
  const bool is_compact = name.ends_with("compact");
  struct Sums {
    std::int64_t run = 0;
    std::int64_t delay = 0;
    int runs = 0;
    bool was_asleep = false;
  };
  std::map<std::string, Sums> ours;
  std::map<std::string, int> rows_of_cpu;
  for (const CsvRow& row : rows) {
    Sums& sums = ours[row.at("tid")];
    // Perfetto ignores sched_wakeup, which is all that the plain trace has.
    const bool was_asleep = std::exchange(sums.was_asleep, !row.at("state").starts_with('R'));
    const bool is_first = row.at("wait_ns").empty();
    const bool needs_wakeup = is_first ? row.at("woken_by") != "task" : was_asleep;  // A new thread does not.
    if (!row.at("delay_ns").empty() && (is_compact || !needs_wakeup)) sums.delay += std::stoll(row.at("delay_ns"));
    // It drops each CPU's first compact switch, and so the run that it begins.
    if ((++rows_of_cpu[row.at("cpu")] == 2 && is_compact) || row.at("run_ns").empty()) continue;
    sums.run += std::stoll(row.at("run_ns"));
    ++sums.runs;
  }
  int equal = 0;
  for (const CsvRow& thread : parse_csv(read_file(*stem + "/" + name + ".threads.csv"))) {
    CAPTURE(name, thread.at("tid"));
    const Sums& sums = ours[thread.at("tid")];
    CHECK(sums.run == std::stoll(thread.at("running_ns")));
    CHECK(sums.runs == std::stoi(thread.at("slices")));
    equal += sums.delay == std::stoll(thread.at("runnable_ns")) ? 1 : 0;
  }
  CHECK(equal == equal_delays);
}

}  // namespace timehist::test
