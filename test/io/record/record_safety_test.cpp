// What `record` does to files and to the command, above all as root.
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>

#include "test/io/record/record_rig.h"

namespace timehist::test {

TEST_CASE("record refuses options that make no sense") {
  const auto [arguments, message] = GENERATE(table<Arguments, std::string>({
      {{"-p", "myapp"}, "the whole system is recorded"},
      {{"--keep", "1s"}, "need --until-stall or --until-delay"},
      {{"--repeat", "2"}, "need --until-stall or --until-delay"},
      {{"--until-delay", "1ms", "--repeat", "0"}, "--repeat"},
      {{"--until-delay", "0"}, "more than 0"},
      {{"--until-delay", "1ms", "--children"}, "--children needs -p"},
      {{"--end-command"}, "needs a command, and --until-stall"},
      {{"--until-stall", "0"}, "more than 0"},
      {{"--until-stall", "1s", "--until-delay", "1s"}, "not both"},
      {{"-d", "5"}, "not a duration"},
      {{"-m", "0"}, "not a size"},
      {{"-k", "raw"}, "always on CLOCK_MONOTONIC"},
      {{"-z", "--no-compress"}, "cannot both"},
      {{"-m", "2G"}, "not a size"},
      {{"-o", "-"}, "standard output"},
  }));
  const RecordRig rig;
  const Outcome outcome = rig.record(arguments + Arguments{"--", "touch", "ran"});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has(message));
  CHECK_FALSE(std::filesystem::exists(rig / "ran"));
}

TEST_CASE("record passes on how the command ended") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const RecordRig rig;
  const Outcome failed = rig.record_script({}, "echo mine; nap 0.001; nap 0.001; exit 7");
  CHECK(failed.status == 7);
  CHECK(failed.out == "mine\n");
  CHECK_THAT(failed.err, has("Nothing stands out") || has("to see more: "));

  CHECK(rig.record_script({"-q"}, "kill -PIPE $$").status == 128 + SIGPIPE);
  CHECK(rig.record_script({"-q"}, "kill -TERM $PPID; nap 60").status == 128 + SIGTERM);
  const Outcome timed = rig.record({"-q", "-d", "50ms", "--", "sleep", "600"});
  CHECK(timed.status == 0);
  CHECK(timed.err.empty());
}

TEST_CASE("record ends with the command's first story, and the command that tells more") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const RecordRig rig;
  const Outcome stopped = rig.record_script({}, "(nap 0.3; kill -CONT $$) & kill -STOP $$");
  CHECK_THAT(stopped.err, has("stopped by"));
  const std::string prompt = "to see more: ";
  const Outcome next = rig.shell(lines_of(stopped.err.substr(stopped.err.find(prompt) + prompt.size())).at(0));
  CHECK(next.status == 0);
  CHECK_THAT(next.out, has("(stopped; proven)"));
}

TEST_CASE("record -d ends all that the command started, and nothing else") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const RecordRig rig;
  write_file(rig / "family.sh", "(setsid sleep 20 & echo $! > orphan); sleep 20 & echo $! > child; wait");
  const auto lives = [&rig](const std::string& file) {
    return rig.shell("nap 0.1; grep -q '^State:.[RSD]' /proc/$(< " + file + ")/status").status == 0;
  };
  CHECK(rig.shell("timehist record -d 1s -- bash family.sh &> log").status == 0);
  CHECK_FALSE(lives("child"));
  CHECK_FALSE(lives("orphan"));

  rig.shell(
      "sleep 20 &> log & echo $! > elder; exec timehist record -d 1s -- bash -c 'sleep 20 & echo $! > child; wait'");
  CHECK_FALSE(lives("child"));
  CHECK(lives("elder"));
  rig.shell("kill $(< elder)");
}

TEST_CASE("a signal does not lose the window, and a watch that caught nothing exits 4") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const std::string signal = GENERATE("QUIT", "USR2", "ALRM");
  const RecordRig rig;
  const Outcome outcome = rig.shell(
      "timehist record --until-delay 1h 2> log & until grep -qs watching log; do nap 0.01; done; nap 0.05; kill -" +
      signal + " $!; wait $!");
  CHECK(outcome.status == 4);
  CHECK(!rig.rows({}).empty());
}

TEST_CASE("after a catch the command runs on, unless it is to be ended") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const RecordRig rig;
  const Outcome outcome = rig.record_script(
      {"--until-delay", "1ns"}, "until [[ -e perf.data ]]; do nap 0.01; done; nap 0.5; echo finished; exit 7");
  CHECK(outcome.status == 7);
  CHECK_THAT(outcome.err, has("caught a delay") && (has(", of bash[") || has(", of timehist[")) && !has("SIGTERM"));
  CHECK_THAT(outcome.out, has("finished") && has(" queued"));

  for (const Arguments& ending : {Arguments{"--end-command"}, Arguments{"-d", "2s"}}) {
    const Outcome ended = rig.record_script(Arguments{"--until-delay", "1ns"} + ending, "nap 0.2; nap 20; exit 7");
    CHECK(ended.status == 0);
    CHECK_THAT(ended.err, has("caught a delay") && has("was sent SIGTERM"));
  }
  CHECK(rig.record_script({"--until-delay", "1h"}, "kill -USR2 $PPID; nap 0.5; exit 7").status == 7);
}

TEST_CASE("options after the command's name are the command's") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const RecordRig rig;
  write_file(rig / "out.txt", "mine");
  const Outcome outcome = rig.record({"-d", "1h", "echo", "-o", "out.txt", "--", "-g"});
  CHECK(outcome.status == 0);
  CHECK(outcome.out == "-o out.txt -- -g\n");
  CHECK(read_file(rig / "out.txt") == "mine");
  CHECK(std::filesystem::exists(rig / "perf.data"));
}

TEST_CASE("the command inherits nothing of the recorder's") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const RecordRig rig;
  write_file(rig / "state.sh", "nice; ulimit -n; ls /proc/self/fd; exec grep -E '^Sig(Blk|Ign)' /proc/self/status");
  CHECK(rig.shell("ulimit -Sn 20; timehist record -q -- bash state.sh").out ==
        rig.shell("ulimit -Sn 20; env --default-signal=XFSZ bash state.sh").out);
}

TEST_CASE("Ctrl-C ends a recording, and a terminal gets a status line") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  RecordRig rig;
  rig.options().err_is_terminal = true;
  const Outcome outcome =
      rig.shell("timehist record & until [[ -e perf.data ]]; do nap 0.01; done; kill -INT $!; wait $!");
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, has("Recording: ") && has("none lost") && has("in perf.data"));
  CHECK_THAT(rig.shell("timehist -s").err, !has("cut short"));
}

TEST_CASE("an earlier recording is kept, and nothing else at the path is touched") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  namespace fs = std::filesystem;
  const RecordRig rig;
  write_file(rig / "precious", "precious");
  SECTION("it becomes .old, and a link there is replaced, not followed") {
    write_file(rig / "perf.data", "earlier");
    fs::create_symlink("precious", rig / "perf.data.old");
    REQUIRE(rig.shell("umask 0; timehist record -- true").status == 0);
    CHECK(read_file(rig / "perf.data.old") == "earlier");
    CHECK(fs::status(rig / "perf.data").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  }
  SECTION("a command that cannot run costs neither recording") {
    write_file(rig / "perf.data", "earlier");
    write_file(rig / "perf.data.old", "earliest");
    CHECK(rig.record({"--", "./missing"}).status == 127);
    CHECK(rig.record({"--", "./precious"}).status == 126);
    CHECK(read_file(rig / "perf.data") == "earlier");
    CHECK(read_file(rig / "perf.data.old") == "earliest");
  }
  SECTION("what is not a file is refused before the command runs") {
    const auto [setup, message] = GENERATE(table<std::string, std::string>({
        {"ln -s precious perf.data", "perf.data is a symbolic link"},
        {"mkfifo perf.data", "perf.data is not a regular file"},
        {"mkdir perf.data.old; echo x > perf.data", "perf.data.old, which is a directory"},
    }));
    const Outcome outcome = rig.shell(setup + "; timehist record --until-delay 1h -- rm precious");
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, has(message));
  }
  CHECK(read_file(rig / "precious") == "precious");
  CHECK(rig.shell("ls -A | grep timehist").out.empty());
}

TEST_CASE("under sudo, the file and the command are the calling user's") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  SKIP_UNLESS_POSSIBLE(geteuid() == 0 && run_shell("id nobody").status == 0, "it takes root");
  SKIP_UNLESS(have_program("setpriv"), "setpriv is not installed");
  const RecordRig rig;
  const std::string sudo = "SUDO_UID=$(id -u nobody) SUDO_GID=$(id -g nobody) setpriv --groups 0,1 timehist record -q ";
  const Outcome dropped =
      rig.shell(sudo + R"(-- sh -c 'id -ru; id -u; id -G; echo $USER $HOME; grep CapEff /proc/self/status')");
  CHECK(dropped.out ==
        rig.shell("id -u nobody; id -u nobody; id -G nobody; echo nobody ~nobody").out + "CapEff:\t0000000000000000\n");
  CHECK(rig.shell("stat -c '%U %a' perf.data").out == "nobody 600\n");

  CHECK(rig.shell(sudo + "--as-root -o other -- id -u; stat -c %U other").out == "0\nnobody\n");
  const Outcome unclear = rig.shell("SUDO_UID=4294967295 SUDO_GID=1 timehist record -- id -u");
  CHECK(unclear.status == 1);
  CHECK(unclear.out.empty());
}

TEST_CASE("inside a pid namespace, the command is not mistaken for the host's thread of that number") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  SKIP_UNLESS_POSSIBLE(run_shell("unshare -pf --mount-proc true").status == 0, "namespaces are not allowed");
  const RecordRig rig;
  const Outcome outcome = rig.shell("unshare -pf --mount-proc timehist record -- sleep 0.05");
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, has("sleep["));
  CHECK(!rig.rows({"-c", "sleep"}).empty());

  const std::string watch = "unshare -pf --mount-proc timehist record --until-delay 1ns ";
  const std::string options = GENERATE("", "-g -e 'sched:sched_stat_run*'");
  CHECK_THAT(rig.shell(watch + options + " -- sh -c 'sleep 0.05; true'").err,
             has("caught a delay") && (has(", of timehist[") || has(", of sh[") || has(", of sleep[")));
  for (const std::string filter : {"-p 11", "-t 11", "-p myapp"}) {
    const Outcome refused = rig.shell((watch + "-d 1s ").append(filter));
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, has("inside a pid namespace"));
  }
}

TEST_CASE("inside a cgroup or time namespace, times are the kernel's and the wall clock is right") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const std::string unshare = "unshare --cgroup --time --fork --monotonic 5000 ";
  SKIP_UNLESS_POSSIBLE(run_shell(unshare + "true").status == 0, "namespaces are not allowed");
  const std::string options = GENERATE("", "--no-bpf");
  const RecordRig rig;
  const Outcome outcome = rig.shell(unshare + "timehist record -q " + options + R"sh( -- bash -c '
    rename_to early; nap 0.01; nap 0.01; rename_to bash; nap 0.05; date +%FT%T.%N%:z; nap 0.05
    rename_to late; nap 0.01; nap 0.01; echo $$')sh");
  REQUIRE(outcome.status == 0);
  const std::vector<std::string> said = lines_of(outcome.out);
  const CsvRows after = rig.rows({"-t", said.at(1), "--time", said.at(0) + "+1h"});
  CHECK(rows_where(after, "comm", "early").empty());
  REQUIRE(rows_where(after, "comm", "late").size() >= 2);
  CHECK(*number_in(after.back(), "time_ns") <
        std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
}

TEST_CASE("with CAP_PERFMON alone, record says once what is missing, and has what /proc tells") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  SKIP_UNLESS_POSSIBLE(geteuid() == 0, "it takes root to give up rights");
  SKIP_UNLESS(have_program("setpriv"), "setpriv is not installed");
  SKIP_UNLESS_POSSIBLE(Rights::of_this_process().paranoid <= 2, "this kernel may want CAP_SYS_ADMIN");
  const RecordRig rig;
  const Outcome outcome = rig.shell("setpriv --bounding-set -all,+perfmon timehist record -q -m 512K -- sleep 0.01");
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, has("are not recorded, because"));
  CHECK(lines_of(outcome.err).size() == 1);
  CHECK(!rig.rows({"-c", "sleep"}).empty());
  CHECK_THAT(rig.shell("timehist info").out, has("timehist:policy") && !has("timehist:site"));
}

TEST_CASE("with too few rights, record says which are missing or makes do") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  SKIP_UNLESS_POSSIBLE(geteuid() == 0, "it takes root to give up rights");
  SKIP_UNLESS(have_program("setpriv"), "setpriv is not installed");
  SKIP_UNLESS_POSSIBLE(Rights::of_this_process().paranoid > 0, "this machine lets anyone record");
  const RecordRig rig;
  const Outcome refused = rig.shell("setpriv --bounding-set -perfmon,-sys_admin timehist record -- true");
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, has("perf_event_paranoid is") && has("lacks CAP_PERFMON") && !has("tracefs"));
  CHECK(lines_of(refused.err).size() == 1);

  const Outcome cramped =
      rig.shell("ulimit -l 1024; setpriv --bounding-set -ipc_lock timehist record --no-bpf -- sleep 0.01");
  CHECK(cramped.status == 0);
  CHECK_THAT(cramped.err, has("raise 'ulimit -l'"));
  CHECK(!rig.rows({"-c", "sleep"}).empty());
}

}  // namespace timehist::test
