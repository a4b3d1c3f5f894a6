// `top` in a pseudo-terminal.
#include <csignal>

#include "test/core/why/answers.h"
#include "test/io/record/record_rig.h"
#include "test/support/terminal.h"

namespace timehist::test::top_screen_test {
namespace {

using namespace why_test;  // NOLINT(google-build-using-namespace)

// `app` waits 30 ms for a lock that is held across fsync, and `backend` 3 times 15 ms for its CPU.
Storyboard two_stalls() {
  Storyboard s;
  s.put_in_cgroup(app, "/pod/web")
      .put_in_cgroup(backend, "/pod/db")
      .start(app)
      .in(locking("get_item"))
      .switch_to(helper);
  s.in({"fsync", {"flush_log"}}).sleep(Leaves::Blocked).after(30_ms).rouse(helper).hand_to(app).frames().end_frame();
  s.start(backend);
  for (int i = 0; i < 3; ++i) s.preempted_by(hog, 15_ms).frames();
  s.end_frame();
  return s;
}

class PlayedBack {
 public:
  explicit PlayedBack(const Storyboard& board, const Arguments& arguments = {}, const TerminalOptions& options = {})
      : recording_(board.trace()),
        terminal(Arguments{"timehist", "top", "-i", recording_.path()} + arguments + board.write_symbols(dir_),
                 options) {}

  // The footer is drawn last.
  void wait_for_end() {
    terminal.wait_for("end of the recording");
    terminal.wait_for("q quit");
  }
  void wait_for_first_row(const std::string& start) {
    terminal.wait_until([&] { return terminal.lines().at(3).starts_with(start); }, "the first row " + start);
  }

 private:
  TempDir dir_;
  MadeRecording recording_;

 public:
  Terminal terminal;
};

}  // namespace

TEST_CASE("top's screen has the worst first, with its cause, and Enter tells its story") {
  PlayedBack top(two_stalls(), {"-c", "app,backend"});
  Terminal& terminal = top.terminal;
  terminal.wait_for("Release the lock");
  CHECK(terminal.shows("2 of 2 processes stalled"));
  CHECK_THAT(terminal.lines().at(3), has("app[101]") && has("30.0 ms") && has("LLLLLLLL") && has("lock/io helper"));
  CHECK_THAT(terminal.lines().at(4), has("backend[203]") && has("QQQQQQQQ") && has("higher-priority hog"));
  CHECK(terminal.shows_color());

  terminal.press(keys::down + keys::enter);
  terminal.wait_for("backend[203] stalled 3 times, for up to 15.0 ms");
  terminal.press("q");
  terminal.wait_until_gone("stalled 3 times");
  terminal.press("q");
  CHECK(terminal.wait_for_exit() == 0);
  CHECK(terminal.is_restored());
}

TEST_CASE("top's keys sort, regroup, filter and help") {
  PlayedBack top(two_stalls(), {"-c", "app,backend"});
  Terminal& terminal = top.terminal;
  top.wait_for_first_row("app[101]");
  terminal.press("s");
  top.wait_for_first_row("backend[203]");
  terminal.press("g");
  terminal.wait_for("THREAD");
  terminal.press("g");
  top.wait_for_first_row("/pod/db");
  terminal.press("/WEB" + keys::enter);
  top.wait_for_first_row("/pod/web");
  terminal.wait_for("1 of 1 cgroup with 'WEB'");
  terminal.press(keys::escape);
  top.wait_for_first_row("/pod/db");
  terminal.press("w");
  terminal.wait_for("this is a recording already");
  terminal.press("?");
  terminal.wait_for("group by process, thread or cgroup");
}

TEST_CASE("top pauses, and steps through a recording") {
  Storyboard s;
  s.start(app).frames(4000).preempted_by(hog, 50_ms).frames();
  PlayedBack top(s, {"--interval", "30s"});
  Terminal& terminal = top.terminal;
  terminal.wait_for("Nothing stands out");
  terminal.press(" ");
  terminal.wait_for("paused");
  CHECK(!terminal.shows("higher-priority"));
  terminal.press("n");
  terminal.wait_for("higher-priority hog");
}

TEST_CASE("a healthy machine looks calm") {
  Storyboard s;
  PlayedBack top(s.start(app).preempted_by(rival, 2_ms).frames().end_frame());
  top.wait_for_end();
  top.terminal.wait_for("app[101] lost 2.00 ms");
  CHECK(top.terminal.shows("Nothing stands out"));
  CHECK_THAT(top.terminal.lines().at(3), has("2.00 ms") && !has("contention"));
}

TEST_CASE("top works without colour or Unicode, keeps names as text, and follows a resize") {
  Storyboard s;
  s.start({300, "\x1b[2Jevil"}).preempted_by(hog, 20_ms).frames().end_frame();
  PlayedBack top(s, {}, {.environment = {{"NO_COLOR", "1"}, {"LC_ALL", "C"}}});
  Terminal& terminal = top.terminal;
  top.wait_for_first_row("\\x1b[2Jevil[300]");
  top.wait_for_end();
  CHECK(!terminal.shows_color());
  CHECK_THAT(terminal.lines().at(3), !has("?"));
  CHECK(!terminal.shows(" LOST  LOST TO"));
  terminal.resize(120, 40);
  terminal.wait_until([&] { return terminal.lines().at(39).find("q quit") != std::string::npos; });
  CHECK(terminal.shows(" LOST  LOST TO"));
  terminal.resize(10, 2);
  terminal.press(keys::end + keys::enter + "qq");
  CHECK(terminal.wait_for_exit() == 0);
}

TEST_CASE("top gives the terminal back when a signal ends it") {
  PlayedBack top(two_stalls());
  top.wait_for_end();
  const int signal = GENERATE(SIGINT, SIGTERM);
  top.terminal.send_signal(signal);
  CHECK(top.terminal.wait_for_exit() == 128 + signal);
  CHECK(top.terminal.is_restored());
}

TEST_CASE("on this machine, top's key w saves the window, and Ctrl-C gives the terminal back") {
  SKIP_UNLESS_RECORDING_IS_ALLOWED();
  const TempDir dir;
  Terminal terminal({"timehist", "top", "-o", dir / "top.data"}, {.columns = 160});
  terminal.wait_for("in the last");
  terminal.press("w");
  terminal.wait_for("top.data.1");
  terminal.press(keys::ctrl_c);
  CHECK(terminal.wait_for_exit() == 0);
  CHECK(terminal.is_restored());
  CHECK(!timehist_csv({"-i", dir / "top.data.1"}).empty());
}

}  // namespace timehist::test::top_screen_test
