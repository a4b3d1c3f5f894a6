// The timeline in the terminal and as a picture, and the care that it takes with files. test/browser has the page.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "test/support/cast.h"
#include "test/support/catch.h"
#include "test/support/kernel/simulator.h"
#include "test/support/recording.h"

namespace timehist::test {
namespace {

// Forty milliseconds. A is preempted by B, blocks, and is woken while the CPU idles. C passes through CPU 1.
Schedule timeline_schedule() {
  Schedule s(2);
  s.at(0, 0).switch_to(cast::a).at(0, 1).switch_to(cast::c).at(200_us).sleep();
  s.at(5_ms, 0).switch_to(cast::b, Leaves::Preempted).at(15_ms).switch_to(cast::a).at(20_ms).sleep(Leaves::Blocked);
  s.at(28_ms).wake(cast::a, RaisedIn::HardIrq).at(30_ms).switch_to(cast::a).at(40_ms).sleep();
  s.at(40_ms, 1).switch_to(cast::c);
  return s;
}

Lines timeline_lines(const MadeRecording& recording, const Arguments& flags) {
  return lines_of(timehist_output(Arguments{"timeline", "-i", recording.path()} + flags));
}

// What follows the label on the line that starts with it.
std::string lane_named(const Lines& lines, const std::string& label) {
  const auto found =
      std::find_if(lines.begin(), lines.end(), [&](auto& line) { return line.starts_with(label + "  "); });
  return found == lines.end() ? "no such lane" : squeeze_spaces(found->substr(label.size()));
}

std::vector<std::string> files_in(const TempDir& dir) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(dir.path())) names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace

TEST_CASE("timeline --at draws the time around a moment, with all of a delay that is going on") {
  const MadeRecording made(timeline_schedule());
  const Lines quiet = timeline_lines(made, {"--at", "+25ms", "--width", "61"});
  CHECK(quiet.at(0) == "20.0 ms from 10.015000 on 2 CPUs; a column is 500 us");
  CHECK(quiet.at(3).find('v') == 8 + 20);
  CHECK(timeline_lines(made, {"--at", "10.006"}).at(0).starts_with("21.0 ms from 10.000000"));
  CHECK(timeline_lines(made, {"--at", "10.006", "-t", "102"}).at(0).starts_with("16.0 ms from 10.000000"));
  CHECK(timeline_lines(made, {"--at", "10.006", "--time", "10.005+2ms"}).at(0).starts_with("2.00 ms from 10.005000"));
}

TEST_CASE("timeline --at says where the trace is if the moment is not in it") {
  const MadeRecording made(timeline_schedule());
  CHECK_THAT(made.run({"timeline", "--at", "9"}).err, has("outside the trace, which starts at 10.000000"));
  CHECK_THAT(made.run({"timeline", "--at", "11"}).err, has("outside the trace, which ends at 10.040000"));
  CHECK_THAT(made.run({"timeline", "--at", "10.03", "--time", "10.005+2ms"}).err, has("outside --time"));
}

TEST_CASE("perf's map points to the timeline") {
  const Outcome outcome = run_timehist({"map"});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has("timehist timeline"));
}

TEST_CASE("the timeline draws CPUs and delayed threads to scale") {
  CHECK(timeline_lines(MadeRecording(timeline_schedule()), {"--width", "61"}) ==
        Lines{"40.0 ms from 10.000000 on 2 CPUs; a column is 1.00 ms", "",
              "        10.00     10.01     10.02     10.03    10.04",
              "        |         |         |         |        |", "CPU 0   AAAAABBBBBBBBBBAAAAA..........AAAAAAAAAA",
              "CPU 1   c.......................................",
              "                                                  worst delay",
              "A[101]  #####!!!!!!!!!!#####========!!##########      10.0 ms", "",
              "CPUs:     A A[101]  B B[102]  C C[103]", "          a-z likewise, mostly idle  . idle",
              "threads:  ! waiting for a CPU  # running  = blocked (D)"});
}

TEST_CASE("selected tasks stand out in the timeline, and the others stay") {
  const MadeRecording recording(timeline_schedule());
  const Lines one = timeline_lines(recording, {"--width", "61", "-c", "B"});
  CHECK(lane_named(one, "CPU 0") == "AAAAA##########AAAAA..........AAAAAAAAAA");
  CHECK(lane_named(one, "B[102]") == "##########------------------------- -");
  CHECK(lane_named(one, "A[101]") == "no such lane");
  const Lines two = timeline_lines(recording, {"--width", "61", "-t", "101,102", "-C", "0", "--time", "+0ms,+20ms"});
  CHECK(lane_named(two, "CPU 0") == "1111111111222222222222222222221111111111");
  CHECK(lane_named(two, "CPU 1") == "no such lane");
}

TEST_CASE("a short, bad delay shows in a long timeline") {
  Schedule s;
  s.at(0).switch_to(cast::a).at(50_s).switch_to(cast::b, Leaves::Preempted).at(50_s + 2_ms).switch_to(cast::a);
  s.at(100_s).sleep();
  CHECK(lane_named(timeline_lines(MadeRecording(s), {"--width", "61"}), "A[101]") ==
        std::string(20, '#') + "!" + std::string(19, '#') + " 2.00 ms");
}

TEST_CASE("a long delay in the timeline is no wider than it should be") {
  Schedule s;
  s.at(0)
      .switch_to(cast::a)
      .at(10_ms - 100_us)
      .switch_to(cast::b, Leaves::Preempted)
      .at(20_ms + 100_us)
      .switch_to(cast::a);
  s.at(40_ms).sleep();
  CHECK_THAT(lane_named(timeline_lines(MadeRecording(s), {"--width", "61"}), "A[101]"), has("#!!!!!!!!!!#"));
}

TEST_CASE("a gap in the timeline does not look like idle time") {
  Schedule s;
  s.at(0).switch_to(cast::a).at(10_ms).sleep().at(20_ms).switch_to(cast::b).at(30_ms).lost(5).sleep();
  s.at(40_ms).switch_to(cast::a);
  const MadeRecording recording(s);
  CHECK(lane_named(timeline_lines(recording, {"--width", "47"}), "CPU 0") ==
        "AAAAAAAAAA..........??????????..........");
  const TempDir dir;
  timeline_lines(recording, {"-o", dir / "a.svg"});
  CHECK_THAT(read_file(dir / "a.svg"), has("<path class=\"no-data\"") && has("5 events lost"));
}

TEST_CASE("a timeline of 256 CPUs is plain ASCII within its width, and folds CPUs that look the same") {
  Schedule s(256);
  for (int cpu = 0; cpu < 256; ++cpu) s.at(0, cpu).switch_to({1000 + cpu, "w"}).sleep();
  s.at(1_ms, 7).switch_to(cast::a);
  for (int cpu = 0; cpu < 256; ++cpu) s.at(9_ms, cpu).switch_to({1000 + cpu, "w"});
  const Lines folded = timeline_lines(MadeRecording(s), {"--width", "53"});
  CHECK(lane_named(folded, "CPU 8-255") == std::string(40, '.'));
  CHECK_THAT(lane_named(folded, "CPU 7"), has(".AAAA"));

  const Lines lines =
      timeline_lines(MadeRecording(simulate({.cpus = 256, .threads = 600, .events = 30000}).trace), {"--width", "80"});
  CHECK(lines.size() > 256);
  for (const std::string& line : lines) {
    CHECK(line.size() <= 80);
    CHECK(std::all_of(line.begin(), line.end(), [](char c) { return c >= ' ' && c <= '~'; }));
  }
}

TEST_CASE("the picture's size does not grow with the trace") {
  const TempDir dir;
  const MadeRecording recording(simulate({.cpus = 256, .threads = 600, .events = 200000}).trace);
  timeline_lines(recording, {"-o", dir / "a.svg"});
  CHECK(read_file(dir / "a.svg").size() < 2'000'000);
}

TEST_CASE("the README's picture is the one that the program draws") {
  const TempDir dir;
  REQUIRE(run_program({source_path("scripts/make-readme-picture"), dir / "a.svg"},
                      {.environment = {{"TIMEHIST", build_path("timehist")}}})
              .status == 0);
  CHECK(read_file(dir / "a.svg") == read_file(source_path("docs/timeline.svg")));
}

TEST_CASE("a timeline is the same from a pipe and at any number of threads") {
  const TempDir dir;
  const std::string name = GENERATE("a.html", "a.svg", "a.pftrace");
  const auto made = [&](const std::string& jobs) {
    REQUIRE(run_timehist({"timeline", "-j", jobs, "-o", dir / name}, {.input = read_file(sample_recording())}).status ==
            0);
    return read_file(dir / name);
  };
  CHECK((made("1") == made("4")));
}

TEST_CASE("a timeline's warnings do not tell the recording's folder") {
  const TempDir dir;
  const std::string name = GENERATE("a.html", "a.svg");
  std::filesystem::create_directory(dir / "secret");
  const std::string whole = read_file(write_as(dir / "whole", simulate().trace, "text"));
  const std::string path = write_file(dir / "secret/cut.txt", whole.substr(0, whole.rfind("sched_switch") + 20));
  REQUIRE(run_timehist({"timeline", "-i", path, "-o", dir / name}).status == 0);
  CHECK_THAT(read_file(dir / name), has("cut.txt is cut short") && !has("secret"));
}

TEST_CASE("a picture says how many threads it leaves out") {
  const TempDir dir;
  timehist_output({"timeline", "-i", sample_recording(), "--top", "2", "-o", dir / "a.svg"});
  CHECK_THAT(read_file(dir / "a.svg"), has("delayed threads, by worst delay; --top shows more."));
}

TEST_CASE("a timeline never writes over its recording") {
  const TempDir dir;
  const std::string recording = read_file(sample_recording());
  write_file(dir / "a.svg", recording);
  std::filesystem::create_symlink("a.svg", dir / "link.html");
  for (const char* words : {"-i a.svg -o a.svg", "-i a.svg -o ./link.html", "-i - -o a.svg <a.svg"}) {
    const Outcome outcome = run_shell(fmt::format("timehist timeline {}", words), {.directory = dir.path()});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, has("is the recording itself"));
  }
  CHECK((read_file(dir / "a.svg") == recording));
}

TEST_CASE("a timeline that fails leaves the old file and no other") {
  const TempDir dir;
  const std::string name = GENERATE("a.html", "a.svg", "a.pftrace");
  write_file(dir / name, "old");
  const std::string command = fmt::format("timehist timeline -o {}", name);
  const std::string from_sample = fmt::format("{} -i '{}'", command, sample_recording());
  const auto [script, message] =
      GENERATE_COPY(table<std::string, std::string>({{"ulimit -f 4; " + from_sample, "File too large"},
                                                     {from_sample + " --time 1,2", "--time leaves nothing to draw"},
                                                     {from_sample + " -C 9", "-C leaves nothing to draw"},
                                                     {command + " -i missing.data", "missing.data"}}));
  const Outcome outcome = run_shell(script, {.directory = dir.path()});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, has(message));
  CHECK(files_in(dir) == Lines{name});
  CHECK(read_file(dir / name) == "old");
}

TEST_CASE("a timeline keeps the mode of the file that it replaces, and a link to it") {
  namespace fs = std::filesystem;
  const TempDir dir;
  fs::permissions(write_file(dir / "a.svg", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("a.svg", dir / "link.SVG");
  timehist_output({"timeline", "-i", sample_recording(), "-o", dir / "link.SVG"});
  CHECK(read_file(dir / "a.svg").starts_with("<svg"));
  CHECK(fs::status(dir / "a.svg").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE("a timeline says what is wrong with its options") {
  const TempDir dir;
  const auto [words, message] = GENERATE(table<Arguments, std::string>({{{"-o", "a.png"}, ".html, .svg or .pftrace"},
                                                                        {{"-e", "irq:*"}, "add -o FILE.html"},
                                                                        {{"-o", "a.html", "-e", "scsi:*"}, "scsi:*"}}));
  const Outcome outcome =
      run_timehist(Arguments{"timeline", "-i", sample_recording()} + words, {.directory = dir.path()});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has(message));
  CHECK(files_in(dir).empty());
}

TEST_CASE("the worst delay beside a lane is the one that latency gives under the same filters") {
  const Thread raised{101, "A", 101, 49};
  Schedule s(2);
  s.at(0, 0).switch_to(cast::b).wake(cast::a).at(9_ms).switch_to(cast::a).at(10_ms).sleep();
  s.at(11_ms, 1).wake(raised).at(13_ms).switch_to(raised).at(14_ms).sleep();
  const MadeRecording made(s);
  const Arguments filter = GENERATE(Arguments{"-C", "1"}, Arguments{"--prio", "0-99"});
  CHECK(made.csv(Arguments{"latency"} + filter).at(0).at("max_ns") == "2000000");
  CHECK_THAT(lane_named(timeline_lines(made, filter), "A[101]"), has("2.00 ms"));
}

}  // namespace timehist::test
