// `timeline --interactive`, in a pseudo-terminal.
#include <algorithm>
#include <csignal>

#include "test/core/why/answers.h"
#include "test/support/catch.h"
#include "test/support/kernel/simulator.h"
#include "test/support/terminal.h"

namespace timehist::test::why_test {
namespace {

Arguments viewer_of(const std::string& path, const Arguments& flags = {}) {
  return Arguments{"timehist", "timeline", "--interactive", "-i", path} + flags;
}

void press_for(Terminal& terminal, const std::string& bytes, const std::string& text) {
  REQUIRE(!terminal.shows(text));
  terminal.press(bytes);
  terminal.wait_for(text);
}

// Quits, and returns the command that it prints.
std::string quit(Terminal& terminal) {
  terminal.press("q");
  REQUIRE(terminal.wait_for_exit() == 0);
  CHECK(terminal.is_restored());
  return terminal.line_with("timehist timeline");
}

}  // namespace

TEST_CASE("the viewer opens on the first story, with the legend and the stall's figures") {
  const auto [type, locale] = GENERATE(table<std::string, std::string>({{"xterm", "C.UTF-8"}, {"vt100", "C"}}));
  Terminal terminal(viewer_of(sample_recording()), {.environment = {{"TERM", type}, {"LC_ALL", locale}}});
  terminal.wait_for("? help");
  CHECK_THAT(terminal.text(), has("Story 1 of") && has("higher-priority") && has("S sensor-poll[1467]") &&
                                  has("! waiting") && has("audio-mix[1466] waited 29.5 ms for CPU 2") &&
                                  has("behind sensor-poll[1467]"));
  CHECK_THAT(terminal.line_with(">audio-mix[1466]"), has("!!!!!!!!!!"));
  CHECK_THAT(terminal.line_with(" CPU 2  "), has("SSSSSSSSSS"));
  CHECK(terminal.shows_color() == (type == "xterm"));
}

TEST_CASE("the viewer heeds NO_COLOR") {
  Terminal terminal(viewer_of(sample_recording()), {.environment = {{"NO_COLOR", "1"}}});
  terminal.wait_for("? help");
  CHECK(!terminal.shows_color());
}

TEST_CASE("keys zoom, pan and go back, and the viewer follows a resize") {
  Terminal terminal(viewer_of(sample_recording(), {"--time", "71.15,71.19"}));
  terminal.wait_for(" 40.0 ms of");
  press_for(terminal, "w", " 25.0 ms of");
  press_for(terminal, "s", " 40.0 ms of");
  press_for(terminal, "0", "70.8");
  press_for(terminal, "b", " 40.0 ms of");
  terminal.press("dd" + keys::right + "a");
  terminal.resize(200, 40);
  terminal.wait_until([&] { return terminal.lines().back().starts_with("? help"); });
  CHECK_THAT(quit(terminal), has("--time 71.162,71.202 "));
}

TEST_CASE("the cursor steps through runs, sleeps and delays, with the figures of their rows") {
  Schedule s;
  s.at(0).switch_to(rival).at(1_ms).switch_to(app).at(3_ms).switch_to(rival).at(7_ms).wake(app);
  s.at(10_ms).switch_to(app).at(15_ms).sleep().at(20_ms).switch_to(rival);
  const MadeRecording made(s);
  Terminal terminal(viewer_of(made.path(), {"--at", "+8ms"}), {.columns = 200});
  terminal.wait_for("? help");
  CHECK_THAT(terminal.text(), has("app[101] waited 3.00 ms for CPU 0, 10.007000 to 10.010000") &&
                                  has("wait time 7.00 ms  delay 3.00 ms  run time 5.00 ms"));
  press_for(terminal, "l", "app[101] ran 5.00 ms on CPU 0");
  press_for(terminal, "l", "app[101] slept at least 5.00 ms");
  press_for(terminal, "hhh", "app[101] slept 4.00 ms");
  press_for(terminal, "\t", "rival[201] ran 7.00 ms on CPU 0");
  press_for(terminal, "ll", "CPU 0 was idle");
  press_for(terminal, "j", ">app[101]");
  press_for(terminal, "hhg", ">rival[201]");
  CHECK_THAT(quit(terminal), has("--at 10.006999999"));
}

TEST_CASE("the viewer goes to a lock's holder, and back") {
  Storyboard s;
  s.start(app).in(locking("get_item")).tell("lock_owner", {{"pid", app.tid}, {"lock", 0x5000}, {"owner", helper.tid}});
  s.switch_to(helper);
  s.in({"fsync", {"flush_log"}}).sleep(Leaves::Blocked).after(30_ms).rouse(helper).after(1_ms).hand_to(app).frames();
  const MadeRecording made(s.trace());
  Terminal terminal(viewer_of(made.path(), of_app), {.columns = 120, .rows = 40});
  terminal.wait_for("? help");
  CHECK_THAT(terminal.text(), has("lock held by helper[102]") && has("woken by it"));
  press_for(terminal, "o", "helper[102] was blocked (D) 30.0 ms");
  press_for(terminal, "g", "No thread is known to have woken it");
  press_for(terminal, keys::backspace, ">app[101]");
  press_for(terminal, "g", "helper[102] ran 1.00 ms");
}

TEST_CASE("the viewer steps through stories and their repeats, and tells them in full") {
  Terminal terminal(viewer_of(sample_recording()));
  terminal.wait_for("Stall 1 of 7");
  press_for(terminal, "]", "Stall 2 of 7");
  press_for(terminal, "[[", "Stall 7 of 7");
  press_for(terminal, "n", "Story 2 of");
  press_for(terminal, "p", "Story 1 of");
  press_for(terminal, keys::enter, "audio-mix[1466] queued on CPU 2");
  press_for(terminal, " ?", "go to the waker");
  press_for(terminal, "q" + keys::escape, "n opens the first");
}

TEST_CASE("a search narrows the lanes as it is typed, and ends at the worst delay") {
  Terminal terminal(viewer_of(sample_recording()));
  terminal.wait_for(">audio-mix");
  press_for(terminal, "/rcu_p", "found by 'rcu_p'");
  press_for(terminal, "zz", "no thread matches");
  press_for(terminal, keys::escape, ">audio-mix");
  press_for(terminal, "/15" + keys::enter, "rcu_preempt[15] waited");
  press_for(terminal, "b", ">audio-mix");
}

TEST_CASE("on 40 CPUs the legend stays on the screen and has every letter, and each CPU can be reached") {
  const MadeRecording made(simulate({.cpus = 40, .threads = 200}).trace);
  Terminal terminal(viewer_of(made.path(), {"--time", "+0s,"}));
  terminal.wait_for("? help");
  for (const std::string& line : terminal.lines()) {
    if (!line.starts_with(" CPU ")) continue;
    for (const unsigned char c : line.substr(7)) {
      if (c < 0x80 && std::isalpha(c))
        CHECK_THAT(terminal.text(), has({' ', ' ', static_cast<char>(std::toupper(c)), ' '}));
    }
  }
  CHECK(terminal.shows("load of others"));
  press_for(terminal, "c" + std::string(40, 'j'), ">CPU 39");
  terminal.wait_for("10 of 40 CPUs");
}

TEST_CASE("the command that the viewer prints draws that view, and opens it again") {
  const TempDir dir;
  const std::string path = write_file(dir / "it's a.data", read_file(sample_recording()));
  Terminal terminal(viewer_of(path, {"-C", "1-2"}), {.columns = 250});
  terminal.wait_for("? help");
  press_for(terminal, "]wo", ">sensor-poll");
  terminal.wait_for("sensor-poll[1467] ran");
  const std::string title = terminal.lines().front();
  const std::string command = quit(terminal);

  const Outcome drawn = run_shell(command);
  CHECK(drawn.status == 0);
  CHECK_THAT(drawn.err, is_empty());
  CHECK_THAT(title, has(drawn.out.substr(0, drawn.out.find(" from")) + " of"));
  CHECK_THAT(drawn.out, has("on 2 CPUs") && has("\naudio-mix[1466]") && has("\nsensor-poll[1467]"));

  Terminal again({"sh", "-c", command + " --interactive"}, {.columns = 250});
  again.wait_for("? help");
  CHECK(again.lines().front() == title);
}

TEST_CASE("the viewer reads a recording from a pipe, and shows lost events and their warning") {
  Schedule s;
  s.at(0).switch_to(app).at(10_ms).switch_to(rival).at(30_ms).lost(5).running(app).at(31_ms).sleep();
  s.at(40_ms).switch_to(app);
  const MadeRecording made(s);
  Terminal terminal({"sh", "-c", "cat " + made.path() + " | timehist timeline --interactive --time +0s,"});
  terminal.wait_for("(Enter)");
  CHECK_THAT(terminal.line_with("CPU 0 "), has("??????????"));
  terminal.press("kkk");
  terminal.wait_for("CPU 0 has no data for 21.0 ms, as events were lost");
  press_for(terminal, keys::enter, "Warning: ");
}

TEST_CASE("Ctrl-C and Ctrl-Z give the terminal back from the viewer") {
  Terminal terminal(viewer_of(sample_recording()));
  terminal.wait_for("? help");
  terminal.press(keys::ctrl_z);
  terminal.wait_until_stopped();
  CHECK(terminal.is_restored());
  terminal.resume();
  terminal.wait_for("? help");
  terminal.press(keys::ctrl_c);
  CHECK(terminal.wait_for_exit() == 128 + SIGINT);
  CHECK(terminal.is_restored());
}

TEST_CASE("the viewer refuses a pipe and a file for its output") {
  const Outcome piped = run_program(viewer_of(sample_recording()));
  CHECK(piped.status == 1);
  CHECK_THAT(piped.err, has("needs a terminal"));
  CHECK(run_program(viewer_of(sample_recording(), {"-o", "page.html"})).status == 2);
}

}  // namespace timehist::test::why_test
