// Windows that are saved while the recording goes on.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <string>

#include "io/record/file/private_file.h"
#include "io/record/flight/save_pace.h"
#include "test/io/record/record_rig.h"

namespace timehist::test {

TEST_CASE("a burst of stalls makes few files, and a calm ends the long rests") {
  SavePace pace;
  int files = 0;
  Nanos unsaved_from = second;
  for (Nanos now = second; now <= 601 * second; now += 100 * millisecond) {
    if (pace.rests(now)) continue;
    pace.note_save(std::exchange(unsaved_from, now), now);
    ++files;
  }
  CHECK(files == 15);  // At 0, 1, 3, 7, 15, 31 and 63 s, and then each minute.
  pace.note_save(700 * second, 700 * second);
  CHECK(pace.rests(701 * second - 1));
  CHECK_FALSE(pace.rests(701 * second));
}

TEST_CASE("a numbered file follows the highest number, and replaces nothing") {
  const TempDir dir;
  const auto publish = [&dir] { return PrivateFile(dir / "x.data", std::nullopt).publish_numbered(); };
  for (const char* name : {"x.data", "x.data.old", "x.data.30s", "y.data.40"}) write_file(dir / name, "earlier");
  CHECK(publish() == dir / "x.data.1");
  std::filesystem::create_symlink("nowhere", dir / "x.data.9");
  CHECK(publish() == dir / "x.data.10");
  CHECK(read_file(dir / "x.data") == "earlier");
}

TEST_CASE("SIGUSR1 saves a window that stands alone, and the watch goes on with no event lost") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const Arguments options = GENERATE(Arguments{}, Arguments{"--no-bpf"});
  CAPTURE(options);
  const RecordRig rig;
  write_file(rig / "perf.data.1", "earlier");
  const Outcome outcome = rig.record_script(options + Arguments{"--until-delay", "1h", "--keep", "1h"}, R"(
    echo $$
    for file in 2 3; do
      rename_to before$file; nap 0.001; nap 0.001; kill -USR1 $PPID; rename_to during
      until [[ -e perf.data.$file ]]; do nap 0.001; done
    done
    rename_to after; nap 0.001; nap 0.001; exit 7)");
  CHECK(outcome.status == 7);
  CHECK_THAT(outcome.err, has("in perf.data.2") && has("in perf.data.3") && has("none lost"));
  CHECK(read_file(rig / "perf.data.1") == "earlier");
  const std::string tid = lines_of(outcome.out).at(0);
  const auto rows_in = [&](const std::string& file) { return timehist_csv({"-i", rig / file, "-t", tid}); };
  const auto times = [](const CsvRows& rows) {
    std::set<std::string> all;
    for (const CsvRow& row : rows) all.insert(row.at("time_ns"));
    return all;
  };
  const CsvRows first = rows_in("perf.data.2");
  const CsvRows later = rows_in("perf.data.3");
  const CsvRows last = rows_in("perf.data");
  CHECK(rows_where(first, "comm", "before2").size() >= 2);
  CHECK(rows_where(first, "comm", "before3").empty());
  CHECK(rows_where(later, "comm", "before3").size() >= 2);
  CHECK(rows_where(last, "comm", "after").size() >= 2);
  CHECK(std::ranges::includes(times(last), times(later)));
  CHECK(std::ranges::includes(times(later), times(first)));
  CHECK_THAT(rig.shell("timehist info -i perf.data.2 2>&1").out, !has("did not finish") && !has("events lost"));
}

TEST_CASE("record --repeat catches again, explains each catch, and ends after the last") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const RecordRig rig;
  const std::string stem = fmt::format("r{}-", getpid());
  const Outcome outcome =
      rig.record_script({"--until-delay", "1ns", "--keep", "50ms", "--repeat", "3", "--end-command", "-c", stem + "*"},
                        "stem=" + stem + R"(
    for file in 1 2 3; do
      (rename_to $stem$file; nap 0.001; nap 0.001)
      until [[ -e perf.data.$file ]]; do nap 0.05; done
    done
    nap 60)");
  CHECK(outcome.status == 0);
  for (const std::string file : {"1", "2", "3"}) {
    CHECK_THAT(outcome.err, has(fmt::format(", of {}{}[", stem, file)) && has("in perf.data." + file));
    CHECK_THAT(outcome.out, has(stem + file));
    CHECK(!timehist_csv({"-i", rig / ("perf.data." + file), "-c", stem + file}).empty());
  }
  CHECK(rig.shell("ls -A | grep -e perf -e timehist").out == "perf.data.1\nperf.data.2\nperf.data.3\n");
}

TEST_CASE("numbered files leave half of a small disk free") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  SKIP_UNLESS_POSSIBLE(run_shell("unshare --mount mount -t tmpfs tmpfs /mnt").status == 0, "mounting is not allowed");
  const RecordRig rig;
  write_file(rig / "scene.sh", R"(
    mkdir disk; mount -t tmpfs -o size=8M tmpfs disk
    timehist record --no-compress --until-delay 1h -o disk/x -- bash -c '
      until grep -q "too full" log; do kill -USR1 $PPID; nap 0.05; done; stat -fc "%a * %S" disk' 2> log)");
  const Outcome outcome = rig.shell("free=$(unshare --mount bash scene.sh); echo $? $((free >= 4 << 20))");
  CHECK(outcome.out == "1 1\n");
  CHECK_THAT(read_file(rig / "log"), has("in disk/x.1"));
}

}  // namespace timehist::test
