// `top` off a terminal, on recordings that are played back, and on this machine.
#include <filesystem>

#include "test/core/why/answers.h"
#include "test/io/record/record_rig.h"
#include "test/support/kernel/simulator.h"

namespace timehist::test::top_test {
namespace {

using namespace why_test;  // NOLINT(google-build-using-namespace)

std::string top_of(const Storyboard& board, const Arguments& arguments) {
  const TempDir dir;
  return timehist_output(Arguments{"top", "-i", MadeRecording(board.trace()).path()} + arguments +
                         board.write_symbols(dir));
}

std::vector<Json> intervals_in(const std::string& output) {
  std::vector<Json> intervals;
  for (const std::string& line : lines_of(output)) intervals.push_back(Json::parse(line));
  return intervals;
}

// The first row of each interval.
std::vector<Json> first_rows(const Storyboard& board, const Arguments& arguments = of_app) {
  std::vector<Json> rows;
  for (const Json& interval : intervals_in(top_of(board, arguments + Arguments{"--format", "json"})))
    rows.push_back(interval.at("rows").empty() ? Json() : interval.at("rows").at(0));
  return rows;
}

std::int64_t sum_of(const CsvRows& rows, const std::string& column) {
  std::int64_t sum = 0;
  for (const CsvRow& row : rows) sum += number_in(row, column).value();
  return sum;
}

// The value of the metric that the line begins with.
double metric(const std::string& text, const std::string& series) {
  const std::size_t at = text.find("\n" + series + " ");
  INFO(series << " in\n" << text);
  REQUIRE(at != std::string::npos);
  return std::stod(text.substr(at + series.size() + 2));
}

}  // namespace

TEST_CASE("top gives each interval's worst stall, its division and its verdict") {
  Storyboard s;
  s.start(app).frames(130).preempted_by(hog, 8_ms).in(locking("get_item")).switch_to(helper);
  s.in({"fsync", {"flush_log"}}).sleep(Leaves::Blocked).after(30_ms).rouse(helper).hand_to(app).frames(150);
  const std::vector<Json> rows = first_rows(s, of_app + Arguments{"--by", "thread"});
  REQUIRE(rows.size() == 3);
  for (const Json& calm : {rows[0], rows[2]}) {
    CHECK(calm.at("notable") == false);
    CHECK(calm.at("lost_ns") == 0);
    CHECK(calm.at("verdict").is_null());
  }
  const Json& row = rows[1];
  CHECK(row.at("tid") == app.tid);
  CHECK(row.at("stalls") == 1);
  CHECK(row.at("worst_ns") == 38_ms);
  CHECK(row.at("queued_ns") == 8_ms);
  CHECK(row.at("lock_ns") == 30_ms);
  CHECK(row.at("notable") == true);
  CHECK(row.at("verdict") == "lock");
  CHECK(row.at("root") == "io");
  CHECK(row.at("culprit_comm") == "helper");
  CHECK_THAT(row.at("cause").get<std::string>(), has("flush_log"));
}

TEST_CASE("top counts a hang as it goes on, even when its start has left the memory") {
  Storyboard s;
  s.start(app).frames(138).in({"fsync"}).sleep(Leaves::Blocked).rouse(rival).frames(2000).rouse(app).frames(100);
  const std::vector<Json> rows = first_rows(s, of_app + Arguments{"--keep", "3s"});
  REQUIRE(rows.size() > 20);
  CHECK(rows[15].at("ongoing") == true);
  CHECK(rows[15].at("verdict") == "io");
  CHECK(rows[15].at("worst_ns") > 14_s);
  CHECK(rows[15].at("io_ns") == 1_s);
  Ns lost = 0;
  std::int64_t stalls = 0;
  for (const Json& row : rows) {
    lost += row.at("lost_ns").get<Ns>();
    stalls += row.at("stalls").get<std::int64_t>();
  }
  CHECK(lost == 20_s);
  CHECK(stalls == 1);
  CHECK(rows[21].at("ongoing") == false);
  CHECK(rows[21].at("worst_ns") == 20_s);
}

TEST_CASE("top follows a series of timed waits whose start it has forgotten") {
  Storyboard s(2);
  s.start(app).on(1).switch_to(helper).on(0);
  const Where waiting{"futex", {"pthread_cond_timedwait", "take_gil"}, in_futex_wait, 0x7000};
  for (int i = 0; i < 1000; ++i) s.in(waiting).sleep().after(5_ms).rouse(app).after(5_us);
  s.in(waiting).sleep().after(5_ms).on(1).wake(app).sleep().on(0).after(1_us).switch_to(app).frames();
  const Json last = first_rows(s, of_app + Arguments{"--keep", "1s"}).back();
  CHECK(last.at("verdict") == "lock");
  CHECK(last.at("worst_ns") == 1001 * 5_ms + 1_us + 1000 * 5_us);  // Its running adds up to more than usual too.
}

TEST_CASE("a loop that never returns to its rest stays a stall") {
  Storyboard s;
  s.switch_to(app).requests(150);
  for (int i = 0; i < 400; ++i) s.after(20_ms).preempted_by(rival, 10_us);
  const Json last = first_rows(s, of_app + Arguments{"--keep", "1s"}).back();
  CHECK(last.at("verdict") == "busy");
  CHECK(last.at("worst_ns") > 7900_ms);
}

TEST_CASE("with no filter, top tells a likely stall of a steady service, and not of a daemon that seldom wakes") {
  const auto verdicts = [](Ns pause) {
    Storyboard s;
    s.switch_to(app);
    for (int i = 0; i < 60; ++i) {
      if (i == 50) s.in({"read", {"ask_database"}}).hand_to(backend).after(80_ms).hand_to(app);
      s.after(1_ms).in({"epoll_wait", {"wait_for_request"}}).sleep().packet_after(pause, app);
    }
    Lines found;
    for (const Json& row : first_rows(s, {})) {
      if (!row.is_null() && row.at("notable") == true) found.push_back(row.at("verdict"));
    }
    return found;
  };
  CHECK(verdicts(10_ms) == Lines{"slow-waker"});
  CHECK(verdicts(1_s).empty());
}

TEST_CASE("top counts 200 us as a stall only in a real-time thread") {
  const auto lost = [](const Thread& victim) {
    Storyboard s;
    s.start(victim).preempted_by({202, "hog", 202, 0}, 300_us).frames();
    return first_rows(s).at(0).at("lost_ns").get<Ns>();
  };
  CHECK(lost(urgent_app) == 300_us);
  CHECK(lost(app) == 0);
}

TEST_CASE("top's intervals add up to the delays that latency counts, at any pace") {
  const Simulation made = simulate({.seed = GENERATE(1U, 2U), .cpus = 2, .threads = 12, .events = 30'000});
  const MadeRecording recording(made.trace);
  const std::string interval = GENERATE("100ms", "2500ms");
  const CsvRows rows =
      recording.csv({"top", "--interval", interval, "--by", "thread", "--top", "1000", "--keep", "1s"});
  CHECK(sum_of(rows, "delays") == std::ssize(made.truth.delays));
}

TEST_CASE("top groups by process and by cgroup, and takes the filters") {
  Storyboard s;
  s.put_in_cgroup(app, "/pod/web").put_in_cgroup(helper, "/pod/web").put_in_cgroup(backend, "/pod/db");
  for (const Thread& thread : {app, helper, backend}) s.start(thread).preempted_by(hog, 20_ms).frames().end_frame();
  const auto groups = [&s](const Arguments& arguments, const std::string& field) {
    Lines found;
    const Json only = Json::parse(top_of(s, arguments + Arguments{"--format", "json"}));
    for (const Json& row : only.at("rows")) {
      if (row.at("notable") == true) found.push_back(row.at(field).get<std::string>() + " " + row.at("stalls").dump());
    }
    std::ranges::sort(found);
    return found;
  };
  CHECK(groups({}, "comm") == Lines{"app 2", "backend 1"});
  CHECK(groups({"--by", "thread"}, "comm") == Lines{"app 1", "backend 1", "helper 1"});
  CHECK(groups({"--by", "cgroup"}, "cgroup") == Lines{"/pod/db 1", "/pod/web 2"});
  CHECK(groups({"--cgroup", "db"}, "comm") == Lines{"backend 1"});
  CHECK(groups({"-p", "app"}, "comm") == Lines{"app 2"});
  CHECK(groups({"-c", "helper"}, "comm") == Lines{"app 1"});
}

TEST_CASE("top prints a table for each interval, and -d ends it") {
  Storyboard s;
  s.start(app).preempted_by(hog, 20_ms).frames(500);
  const std::string text = squeeze_spaces(top_of(s, {"-d", "2s"}));
  CHECK_THAT(text, has("app[101] 20.0 ms 20.0 ms") && has("higher-priority hog"));
  CHECK(std::ranges::count_if(lines_of(text), [](const std::string& it) { return it.starts_with("process"); }) == 2);
}

TEST_CASE("top --prometheus keeps running totals, for no more groups than its cap") {
  const Thread odd{300, "a\"b\\c\n\xff"};
  Storyboard s;
  for (int i = 0; i < 5; ++i) s.switch_to({400 + i, "idler" + std::to_string(i)}).frames(30).end_frame();
  s.start(odd).preempted_by(hog, 40_ms).frames(100).preempted_by(hog, 4_ms).frames(20).end_frame();
  const TempDir dir;
  top_of(s, {"--prometheus", dir / "top.prom", "--max-groups", "2"});
  const std::string text = read_file(dir / "top.prom");
  const std::string label = R"(process="a\"b\\\\c\\n\\xff")";
  CHECK(metric(text, "timehist_lost_seconds_total{" + label + ",verdict=\"higher-priority\"}") == 0.044);
  CHECK(metric(text, "timehist_stall_seconds_bucket{" + label + ",le=\"0.005\"}") == 1);
  CHECK(metric(text, "timehist_stall_seconds_bucket{" + label + ",le=\"0.05\"}") == 2);
  CHECK(metric(text, "timehist_delay_seconds_count{overflow=\"true\"}") > 0);
  CHECK(std::ranges::count_if(lines_of(text),
                              [](auto& it) { return it.starts_with("timehist_delay_seconds_count"); }) == 3);
  CHECK(std::distance(std::filesystem::directory_iterator(dir.path()), {}) == 1);
  SKIP_UNLESS_POSSIBLE(have_program("promtool"), "promtool comes only with a server, which tests do not install");
  CHECK(run_program({"promtool", "check", "metrics"}, {.input = text}).status == 0);
}

TEST_CASE("top refuses what it cannot do, and names the cause") {
  const auto [arguments, status, words] = GENERATE(table<Arguments, int, std::string>({
      {{"--interval", "1ms"}, 2, "100ms"},
      {{"--children"}, 2, "needs -p"},
      {{"--symfs", "/"}, 2, "need -i"},
      {{"-i", "no-such.data"}, 1, "no-such.data"},
      {{"-i", sample_recording(), "--prometheus", "/no/such/folder/x"}, 1, "/no/such/folder/x"},
      {{"-i", sample_recording(), "--prometheus", sample_recording()}, 2, "the recording itself"},
  }));
  const Outcome outcome = run_timehist(Arguments{"top"} + arguments);
  CHECK(outcome.status == status);
  CHECK_THAT(outcome.err, has(words));
}

TEST_CASE("top sees a stall on this machine while it lasts, and its metrics are for all to read") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  RecordRig rig;
  const std::string victim = rig.options().environment["victim"] = "topped" + std::to_string(getpid());
  const Outcome outcome = rig.shell(R"(
    umask 022
    (rename_to $victim; while :; do nap 0.005; done) & victim_pid=$!
    timehist top -c $victim --interval 200ms --format json --prometheus top.prom -d 100s > lines &
    trap "kill -KILL $victim_pid" EXIT
    while [[ ! -s lines && -e /proc/$! ]]; do nap 0.05; done
    kill -STOP $victim_pid
    until grep -q '"ongoing":true.*"verdict":"stopped"' lines || [[ ! -e /proc/$! ]]; do nap 0.05; done
    kill $!; wait $!; stat -c %a top.prom)");
  CHECK(outcome.status == 0);
  CHECK(outcome.out == "644\n");
  CHECK(metric(read_file(rig / "top.prom"),
               "timehist_lost_seconds_total{process=\"" + victim + "\",verdict=\"stopped\"}") > 0);
  CHECK(intervals_in(read_file(rig / "lines")).back().at("rows").at(0).at("subject") == "SIGSTOP");
}

}  // namespace timehist::test::top_test
