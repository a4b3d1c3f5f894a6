// Traces as text: each tool's spelling, files as people save them, and what cannot be read.
#include <fmt/core.h>

#include "test/support/catch.h"
#include "test/support/kernel/simulator.h"
#include "test/support/recording.h"

namespace timehist::test {
namespace {

Outcome rows_of_text(const std::string& text, const Arguments& arguments = {}) {
  const TempDir dir;
  return run_timehist(Arguments{"-i", write_file(dir / "trace.txt", text), "--format", "csv"} + arguments);
}

Lines text_column(const std::string& text, const std::string& column) {
  return column_of(parse_csv(rows_of_text(text).out), column);
}

std::string text_of(const Trace& trace, const std::string& format = "text") {
  const TempDir dir;
  return read_file(write_as(dir / "t", trace, format));
}

std::string replaced_all(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

// A chain of switches on one CPU, each thread leaving in the next of these states.
std::string switches_in_states(const Lines& states, bool plugin, const std::string& name = "app") {
  std::string text;
  for (std::size_t i = 1; i <= states.size(); ++i) {
    text += fmt::format("{}-{}  [000] 1.{:06}: sched_switch: ", name, i, i);
    text += plugin ? fmt::format("{0}:{1} [120] {2} ==> {0}:{3} [120]\n", name, i, states[i - 1], i + 1)
                   : fmt::format(
                         "prev_comm={0} prev_pid={1} prev_prio=120 prev_state={2} next_comm={0} next_pid={3} "
                         "next_prio=120\n",
                         name, i, states[i - 1], i + 1);
  }
  return text;
}

}  // namespace

TEST_CASE("a no-break space in place of any space of a line is read as that space") {
  const std::string format = GENERATE("text", "text-report", "text-script");
  const std::string space = GENERATE("\xc2\xa0", "\xe2\x80\xaf", "\xa0");
  CAPTURE(format, space);
  const std::string text = text_of(simulate({.seed = 2, .cpus = 2, .threads = 4, .events = 400}).trace, format);
  const Outcome expected = rows_of_text(text);
  // Each line has another of its spaces changed, so that every place is tried for each kind of event.
  std::string changed;
  for (std::size_t at = 0, line = 0; at < text.size(); ++line) {
    std::string one = text.substr(at, text.find('\n', at) + 1 - at);
    at += one.size();
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < one.size(); ++i) {
      if (one[i] == ' ' && (i + 2 >= one.size() || one.compare(i, 3, "   ") != 0)) places.push_back(i);
    }
    changed += places.empty() ? one : one.replace(places[line % places.size()], 1, space);
  }
  for (const std::string& pasted : {changed, replaced_all(text, " ", space)}) {
    const Outcome outcome = rows_of_text(pasted);
    CHECK((outcome.out == expected.out));
    CHECK(outcome.err == expected.err);
  }
}

TEST_CASE("a no-break space in a task's name stays") {
  const std::string name = "my\xc2\xa0task";
  CHECK(text_column(switches_in_states({"S", "S"}, GENERATE(false, true), name), "comm") == Lines{name, name});
}

TEST_CASE("one schedule gives the true rows in every form of text") {
  const std::string format = GENERATE(from_range(format_names("text")));
  CAPTURE(format);
  Simulation made = simulate({.seed = 7, .cpus = 5, .events = 8000, .irq_events = true, .odd_names = true});
  for (TrueRow& row : made.truth.rows) {
    // The plugin drops the mark, and with no W among its letters nothing shows that it swaps the other two.
    const std::map<std::string, std::string> printed{{"R+", "R"}, {"X", "Z"}, {"Z", "X"}};
    if (format == "text-report" && printed.contains(row.state)) row.state = printed.at(row.state);
  }
  std::set<std::string> unknowable;
  if (format != "text-tgid") unknowable.insert("pid");
  if (format == "text-report" || format == "text-script") unknowable.insert("waker_tid");  // They have no flags.
  const Outcome outcome = rows_of_text(text_of(made.trace, format));
  CHECK_THAT(first_difference(parse_csv(outcome.out), made.truth.rows, unknowable), is_empty());
  CHECK_THAT(outcome.err, is_empty());
}

TEST_CASE("every spelling of a line's columns is read") {
  const Outcome outcome = rows_of_text(read_file(source_path("test/data/text/spellings.txt")));
  CHECK_THAT(outcome.err, is_empty());
  const CsvRows rows = parse_csv(outcome.out);
  CHECK(column_of(rows, "state") == Lines{"S", "R+", "D", "X", "S", "D", "R+", "S", "D", "T", "S", "X", "I", "R"});
  CHECK(column_of(rows, "pid") == Lines{"", "", "10", "", "15227", "", "", "", "", "", "", "", "10", ""});
  for (std::size_t i = 1; i < rows.size(); ++i) {
    CHECK(number_in(rows[i], "tid") == 10 + i);
    CHECK(number_in(rows[i], "run_ns") == 1000);
  }
}

TEST_CASE("systrace's markup is skipped, and other events and every kind of loss are counted") {
  const Outcome outcome =
      run_timehist({"info", "-i", source_path("test/data/text/other_lines.txt"), "--format", "csv"});
  CHECK_THAT(outcome.out, has("recording,start_ns,100000001000\n") && has("events,sched_switch,2\n") &&
                              has("events,sys_enter_ioctl,1\n") && has("events,sys_exit_ioctl,1\n") &&
                              has("events,cpu-cycles:u,1\n") && has("gaps,0,1\ngaps,1,3\n") &&
                              has("lost_events,0,7\nlost_events,1,8\n"));
  CHECK_THAT(outcome.err, !has("cannot be read"));
}

TEST_CASE("a task may have any name in text") {
  const std::string format = GENERATE(from_range(format_names("text")));
  const Lines names{"",
                    "[0] 900.000000:",
                    "1 [0] 9.000000:",
                    "-1 0d..2 1us :",
                    "a ",
                    "a:1 [1] S ==> b",
                    "a pid=1 prio=1",
                    "x prev_pid=1",
                    "a-1 [0] 5: b",
                    "#1",
                    "1 [000] 1.0: ",
                    "new\nline",
                    "sched_switch: ",
                    "a child_pid=1",
                    "CPU:1 [1] CPU:2",
                    "(1) -1",
                    "a\tb"};
  Schedule s;
  const Thread shell{100, "sh"};
  s.running(shell);
  for (int i = 1; i <= std::ssize(names); ++i) {
    const Thread thread{100 + i, names[i - 1]};
    const Ns time = i * 10_ms;
    s.at(time).fork(thread).at(time + 1_ms).wake_new(thread).migrate(thread, 0, 0);
    s.at(time + 2_ms).switch_to(thread, Leaves::Runnable).at(time + 3_ms).switch_to(shell);
    s.at(time + 4_ms).wake(thread).at(time + 6_ms).switch_to(thread, Leaves::Runnable).at(time + 9_ms).switch_to(shell);
  }
  CAPTURE(format);
  const Outcome outcome = rows_of_text(text_of(s.trace(), format));
  CHECK_THAT(outcome.err, is_empty());
  const CsvRows expected = MadeRecording(s).csv();
  for (const char* column : {"tid", "comm", "wait_ns", "delay_ns", "run_ns"})
    CHECK(column_of(parse_csv(outcome.out), column) == column_of(expected, column));
}

TEST_CASE("text as people save it gives the same rows") {
  const std::string text = text_of(simulate({.events = 2000}).trace, GENERATE("text-tgid", "text-script"));
  const std::string clean = rows_of_text(text).out;
  std::string utf16 = "\xff\xfe";
  for (const char c : replaced_all(text, "\n", "\r\n")) (utf16 += c) += '\0';
  const Lines forms{replaced_all(text, "\n", "\r\n"),
                    replaced_all(text, "\n", "\r"),
                    replaced_all(text, "\n", "  \n\n"),
                    "\xef\xbb\xbf" + text,
                    "\rcapturing a trace, please wait\n" + text,
                    "Slow start, second try\n$ grep sched_switch: trace\n" + text + "$ ",
                    std::string(300'000, 'x') + "\n" + text,
                    text.substr(0, text.size() - 1),
                    utf16};
  for (std::size_t i = 0; i < forms.size(); ++i) {
    CAPTURE(i);
    const Outcome outcome = rows_of_text(forms[i]);
    CHECK_THAT(outcome.err, is_empty());
    CHECK((outcome.out == clean));
    CHECK((run_timehist({"--format", "csv"}, {.input = forms[i]}).out == clean));
  }
}

TEST_CASE("states are read as the kernel meant them, where the text proves which kernel and plugin it is from") {
  const auto states = [](const Lines& words, bool plugin, const std::string& name = "app") {
    return text_column(switches_in_states(words, plugin, name), "state");
  };
  CHECK(states({"X", "Z", "W", "x"}, true) == Lines{"Z", "X", "I", "P"});
  CHECK(states({"X", "Z", "I"}, true) == Lines{"X", "Z", "I"});
  CHECK(states({"x", "D|W"}, true) == Lines{"X", "D"});
  CHECK(states({"64", "130", "4096", "0"}, false) == Lines{"X", "D", "R+", "R"});
  CHECK(states({"64", "16", "32", "128", "256"}, false) == Lines{"P", "X", "Z", "I", "R+"});
  CHECK(states({"64"}, false, "migration/1") == Lines{"P"});
  CHECK(states({"S", "S|D", "S|T", "D|T"}, false) == Lines{"S", "T", "X", "Z"});  // An index in place of a bit.
}

TEST_CASE("a kernel that reports each state one place too high is corrected, with one note") {
  const Outcome outcome =
      rows_of_text(replaced_all(switches_in_states({"S", "D", "T", "S"}, false), "prev_pid=1 ", "prev_pid=0 "));
  CHECK(column_of(parse_csv(outcome.out), "state") == Lines{"I", "S", "D", "R"});
  CHECK_THAT(outcome.err, has("one place too high"));
}

TEST_CASE("perf script's ids are not used where they are not the tracepoints'") {
  const std::string text =
      "app 5/7 [000] 1.000001: sched:sched_waking: comm=b pid=2389 prio=120 target_cpu=000\n"
      "app 5/7 [000] 1.000002: sched:sched_switch: app:2388 [120] S ==> b:2389 [120]\n"
      "  b 5/8 [000] 1.000003: sched:sched_waking: comm=app pid=2388 prio=120 target_cpu=000\n"
      "  b 5/8 [000] 1.000004: sched:sched_switch: b:2389 [120] S ==> app:2388 [120]\n"
      "app 5/7 [000] 1.000005: sched:sched_switch: app:2388 [120] S ==> b:2389 [120]\n";
  CHECK_THAT(rows_of_text(text).err, is_empty());
  CHECK(text_column(text, "pid") == Lines{"", "", ""});
  CHECK_THAT(squeeze_spaces(rows_of_text(text, {"-w", "--format", "text"}).out), has("b[2389] awakened: app[2388]"));
}

TEST_CASE("a gate does not pass text with a line that cannot be read") {
  const TempDir dir;
  std::string text = text_of(simulate().trace);
  const Arguments gate{"latency", "--fail-if", "max>100s", "-i", dir / "t"};
  write_file(dir / "t", text);
  CHECK(run_timehist(gate).status == 0);
  write_file(dir / "t", text.replace(text.find("next_prio=", text.size() / 2), 10, "next_p"));
  const Outcome refused = run_timehist(gate);
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, has("has lines that cannot be read, so --fail-if cannot judge it"));
  CHECK(run_timehist(gate + Arguments{"--allow-gaps"}).status == 0);
}

TEST_CASE("names that trace-cmd spells in hex are read") {
  const std::string name = "ARRAY[67, 72, c3, b6, c3, 9f, 65, 00, 41, 00, 00, 00, 00, 00, 00, 00]";
  CHECK(text_column(switches_in_states({"1", "1"}, false, name), "comm") == Lines{"größe", "größe"});
}

TEST_CASE("a line that two instances both printed counts once") {
  std::string text;
  for (const std::string& line : lines_of(switches_in_states({"S", "D", "S"}, true)))
    text += fmt::format("      {0:13}{1}\ninst: {0:13}{1}\n", "", line);
  CHECK(text_column(text, "tid") == Lines{"1", "2", "3"});
}

TEST_CASE("waits are unknown until every CPU's overwritten buffer has begun") {
  Schedule s(2);
  const Thread a{101, "A"};
  s.at(0).switch_to(a).at(1_ms).sleep().at(2_ms).wake(a).at(3_ms).switch_to(a).at(4_ms).sleep();
  s.at(50_ms, 1).wake(a).at(51_ms, 0).switch_to(a).at(52_ms).sleep();
  const auto [format, marker] = GENERATE(table<std::string, std::string>(
      {{"text", "##### CPU 1 buffer started ####\n"}, {"text-report", "CPU:1 [82 EVENTS DROPPED]\n"}}));
  std::string text = replaced_all(text_of(s.trace(), format), " 0/0 ", " 8/90 ");
  text.insert(text.rfind('\n', text.find("[001]")) + 1, marker);
  CHECK(column_of(rows_where(parse_csv(rows_of_text(text).out), "tid", "101"), "delay_ns") == Lines{"", "", "1000000"});
}

TEST_CASE("in perf script's text of an overwritten recording, waits are unknown until every CPU has begun") {
  Schedule s(2);
  const Thread a{101, "A"};
  s.at(0).switch_to(a).at(1_ms).sleep().at(2_ms).wake(a).at(3_ms).switch_to(a).at(4_ms).sleep();
  s.at(50_ms, 1).wake(a).at(51_ms, 0).switch_to(a).at(52_ms).sleep();
  const auto delays = [&s](const std::string& command) {
    const std::string header = "# nrcpus online : 2\n# cmdline : perf sched record " + command + "\n";
    return column_of(rows_where(parse_csv(rows_of_text(header + text_of(s.trace(), "text-script")).out), "tid", "101"),
                     "delay_ns");
  };
  CHECK(delays("--overwrite -- app") == Lines{"", "", "1000000"});
  CHECK(delays("-- app --overwrite") == Lines{"", "1000000", "1000000"});
}

TEST_CASE("lines that cannot be read are counted, and a cut last line is told") {
  const std::string text = switches_in_states({"S", "S", "S", "S", "S"}, false);
  const Outcome edited = rows_of_text(replaced_all(replaced_all(text, "prev_pid=2", "prev_pid=?"), "1.000004", "soon"));
  CHECK(edited.status == 0);
  CHECK(parse_csv(edited.out).size() == 3);
  CHECK_THAT(edited.err, has("2 lines of scheduler events cannot be read") && has("line 2: 'app-2  [000] 1.000002"));

  const Outcome cut = rows_of_text(text.substr(0, text.rfind("app-5") + GENERATE(12, 28, 60)));
  CHECK(cut.status == 0);
  CHECK(parse_csv(cut.out).size() == 4);
  CHECK_THAT(cut.err, has("is cut short: line 5 stops in the middle"));
}

TEST_CASE("text that cannot be used is refused with the reason") {
  const auto [text, reason] = GENERATE(table<std::string, std::string>({
      {"app 10 100.000001: sched:sched_switch: a:10 [120] S ==> b:11 [120]\n", "no CPU column"},
      {"app-10 [001] d..2 99176715281005: sched_switch: a:10 [120] S ==> b:11 [120]\n", "and not time"},
      {"app 10 [001] sched:sched_switch: a:10 [120] S ==> b:11 [120]\n", "no time"},
      {"# tracer: nop\n#\n", "has no events"},
      {"Dear all,\nthe sched_switch event is odd.\n", "this is not a trace"},
      {"PK\3\4 and so on", "it is a zip file"},
  }));
  const Outcome outcome = rows_of_text(text);
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, has(reason));
}

TEST_CASE("rows appear while trace_pipe, or perf's pipe form, is still being written") {
  const TempDir dir;
  write_file(dir / "lines", text_of(simulate({.events = 2000}).trace, GENERATE("text", "perf-pipe")));
  // The writer ends only once a row has come out.
  const Outcome outcome = run_shell(
      "mkfifo seen; { cat lines; cat seen; } | timehist --format csv | "
      "{ read -r header; read -r row; echo > seen; echo \"$row\"; cat > /dev/null; }",
      {.directory = dir.path(), .timeout_seconds = 60});
  CHECK(outcome.status == 0);
  CHECK(lines_of(outcome.out).size() == 1);
}

}  // namespace timehist::test
