// trace.dat in every form, with its options, and damaged.
#include "test/support/catch.h"
#include "test/support/kernel/simulator.h"
#include "test/support/recording.h"

namespace timehist::test {
namespace {

constexpr std::size_t dat_page = KernelTracepoints::page_size;

Outcome rows_of_dat(const std::string& bytes) {
  const TempDir dir;
  return run_timehist({"-i", write_file(dir / "trace.dat", bytes), "--format", "csv"});
}

std::string dat_bytes(const Trace& trace, const std::string& format) {
  const TempDir dir;
  return read_file(write_as(dir / "t", trace, format));
}

// Puts an option first in a small version 6 file, whose header is followed by more than enough padding.
std::string with_dat_option(std::string file, int id, const Bytes& body) {
  const std::string option = Bytes().u16(id).u32(body.size()).raw(body.str()).str();
  const std::size_t at = file.find("options  ") + 10;
  const std::size_t data = (file.find("flyrecord") / dat_page + 1) * dat_page;
  REQUIRE(file.find_first_not_of('\0', data - option.size() - 8) >= data);
  return file.erase(data - option.size(), option.size()).insert(at, option);
}

Trace two_switches() {
  Schedule s;
  return s.at(0).switch_to({101, "A"}).at(2_ms).sleep().trace();
}

// Whatever is known in `rows` is true, and says how many rows there are.
std::size_t check_known_figures(const CsvRows& rows, const CsvRows& whole) {
  std::map<std::string, CsvRow> by_time;
  for (const CsvRow& row : whole) by_time[row.at("time_ns")] = row;
  for (const CsvRow& row : rows) {
    for (const char* column : {"cpu", "tid", "comm", "state", "run_ns", "wait_ns", "delay_ns"}) {
      if (!row.at(column).empty()) REQUIRE(row.at(column) == by_time.at(row.at("time_ns")).at(column));
    }
  }
  return rows.size();
}

}  // namespace

TEST_CASE("a trace.dat or Perfetto trace gives the same bytes with any number of threads, also when damaged") {
  const std::string format = GENERATE("dat", "dat-zstd", "pftrace", "pftrace-plain");
  static const Simulation made = simulate({.seed = 5, .cpus = 3, .events = 60'000, .irq_events = true});
  const TempDir dir;
  std::string bytes = read_file(write_as(dir / "t", made.trace, format));
  if (GENERATE(false, true)) bytes.replace(bytes.size() * 2 / 3, 5000, 5000, '\xff');
  const Arguments arguments{"-i", write_file(dir / "t", bytes), "-w", "--format", "csv"};
  const Outcome alone = run_timehist(arguments + Arguments{"-j1"});
  const Outcome together = run_timehist(arguments + Arguments{"-j4"});
  CAPTURE(format);
  CHECK(alone.out.size() > 1'000'000);
  CHECK((alone.out == together.out));
  CHECK(alone.err == together.err);
}

TEST_CASE("one schedule gives the true rows in every form of trace.dat") {
  const std::string format = GENERATE(from_range(format_names("dat")));
  CAPTURE(format);
  static const Simulation made =
      simulate({.seed = 7, .cpus = 5, .events = 8000, .irq_events = true, .odd_names = true});
  const Outcome outcome = rows_of_dat(dat_bytes(made.trace, format));
  CHECK_THAT(first_difference(parse_csv(outcome.out), made.truth.rows, {"pid"}), is_empty());
  CHECK_THAT(outcome.err, is_empty());
}

TEST_CASE("trace.dat of hundreds of CPUs is merged in order, also from a pipe") {
  const Simulation made = simulate({.cpus = 300, .threads = 600, .events = 20'000});
  const Outcome outcome = run_timehist({"--format", "csv"}, {.input = dat_bytes(made.trace, "dat-zstd")});
  CHECK_THAT(first_difference(parse_csv(outcome.out), made.truth.rows, {"pid"}), is_empty());
}

TEST_CASE("events that trace.dat dropped make the figures around them unknown") {
  const Thread a{101, "A"};
  Schedule s;
  s.at(0).switch_to(a).at(1_ms).sleep().at(40_ms).lost(12).wake(a).at(41_ms).switch_to(a).at(43_ms).sleep();
  const Outcome outcome = rows_of_dat(dat_bytes(s.trace(), "dat"));
  CHECK_THAT(outcome.err, has("12 events lost in 1 gap on CPU 0"));
  const CsvRows rows = rows_where(parse_csv(outcome.out), "tid", "101");
  CHECK(column_of(rows, "wait_ns") == Lines{"", ""});
  CHECK(column_of(rows, "run_ns") == Lines{"1000000", "2000000"});
}

TEST_CASE("trace.dat's time options are applied, and unknown or misused ones are skipped") {
  const std::string file = dat_bytes(two_switches(), "dat-v6");
  const auto times = [&](int id, const Bytes& body) {
    return column_of(parse_csv(rows_of_dat(with_dat_option(file, id, body)).out), "time_ns");
  };
  const auto guest_shift = [](int flags) {
    return Bytes().u64(1).u32(flags).u32(1).u32(2).u64(10_s).u64(10_s + 4_ms).u64(1000).u64(1400).u64(1).u64(1);
  };
  CHECK(times(1, Bytes().c_string("0x10")) == Lines{"10000016000", "10002016000"});
  CHECK(times(7, Bytes().c_string("-5")) == Lines{"9999999995", "10001999995"});
  CHECK(times(14, Bytes().u32(3U << 30).u32(31).u64(77)) == Lines{"15000000000", "15003000000"});
  CHECK(times(12, guest_shift(0)) == Lines{"10000001000", "10002001000"});
  CHECK(times(12, guest_shift(1)) == Lines{"10000001000", "10002001200"});
  for (const int id : {12, 14, 999}) CHECK(times(id, Bytes().u32(5)) == Lines{"10000000000", "10002000000"});
}

TEST_CASE("trace.dat with a clock that is not time is refused") {
  const std::string file = dat_bytes(two_switches(), "dat-v6");
  const Outcome outcome = rows_of_dat(with_dat_option(file, 4, Bytes().c_string("local [counter] mono")));
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, has("its clock, counter, does not count time"));
}

TEST_CASE("events that two instances both recorded count once") {
  const Simulation made = simulate({.cpus = 2, .events = 500});
  std::string file = dat_bytes(made.trace, "dat-v6-instance");
  constexpr std::size_t table_size = 10 + 2 * 16;
  const std::size_t top = file.find("flyrecord");
  file.replace(top, table_size, file.substr(top + table_size, table_size));
  const Outcome outcome = rows_of_dat(file);
  CHECK_THAT(first_difference(parse_csv(outcome.out), made.truth.rows, {"pid"}), is_empty());
  CHECK_THAT(outcome.err, is_empty());
}

TEST_CASE("a cut trace.dat gives the rows that are there, with one warning about the cut") {
  const std::string format = GENERATE("dat-v6", "dat", "dat-zstd", "dat-zlib", "dat-instance");
  CAPTURE(format);
  static const Simulation made = simulate({.events = 30'000});
  const std::string file = dat_bytes(made.trace, format);
  const CsvRows whole = parse_csv(rows_of_dat(file).out);
  const Outcome outcome = rows_of_dat(file.substr(0, file.size() * 6 / 10 + 1));
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, has("is cut short: it ends at byte"));
  const std::size_t rows = check_known_figures(parse_csv(outcome.out), whole);
  CHECK(rows > whole.size() / 2);
  CHECK(rows < whole.size() * 7 / 10);
}

TEST_CASE("a damaged page of trace.dat costs only itself, and the exit code is 1") {
  const Simulation made = simulate({.events = 10'000});
  std::string file = dat_bytes(made.trace, "dat-v6");
  const CsvRows whole = parse_csv(rows_of_dat(file).out);
  const std::size_t page = file.size() / 3 / dat_page * dat_page;
  file[page + 10] = 0x7f;
  const Outcome outcome = rows_of_dat(file);
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, has("is corrupt: a page's length is damaged at byte " + std::to_string(page)));
  const std::size_t rows = check_known_figures(parse_csv(outcome.out), whole);
  CHECK(rows < whole.size());
  CHECK(rows > whole.size() - 64);
}

TEST_CASE("damage in a trace.dat costs the same figures whichever events a view reads") {
  const TempDir dir;
  std::string bytes = read_file(write_as(dir / "a", simulate({.events = 30'000, .irq_events = true}).trace, "dat"));
  bytes.replace(bytes.size() * GENERATE(3, 6, 8) / 10, 300, 300, '\xff');
  const std::string path = write_file(dir / "b", bytes);
  const std::string told = run_timehist({"latency", "-i", path}).err;
  CHECK_THAT(told, has("unknown"));
  CHECK(run_timehist({"why", "-i", path}).err == told);
  CHECK(run_timehist({"-e", "*", "-i", path}).err == told);
}

}  // namespace timehist::test
