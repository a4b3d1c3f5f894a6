// The full-screen layer, in a pseudo-terminal.
#include "io/screen/screen.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/signalfd.h>

#include <csignal>
#include <thread>

#include "test/support/catch.h"
#include "test/support/terminal.h"

namespace timehist::test {
namespace {

constexpr int hang_up_status = 3;
constexpr int other_descriptor_status = 4;

// Shows the size, the last key and `more`, until q.
int echo_keys(const tui::Line& more = {}, bool color = true, int also = -1) {
  tui::Screen screen(color);
  for (tui::Key key = 0; key != 'q'; key = screen.key(end_of_time, also)) {
    if (key == tui::key::hang_up) return hang_up_status;
    if (key == tui::key::none) return other_descriptor_status;
    if (key == 't') throw Error("it broke");
    if (key == 'x') std::thread([] { raise(SIGSEGV); }).join();
    const tui::Size size = screen.size();
    screen.show({more, {{fmt::format("{}x{} key {}.", size.columns, size.rows, key), {tui::Color::Red, true}}}});
  }
  return 0;
}

int echo_only() { return echo_keys(); }

// As the recorder does: it reads these signals itself, and has another thread.
int echo_with_signals_blocked() {
  sigset_t taken;
  sigemptyset(&taken);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&taken, signal);
  sigprocmask(SIG_BLOCK, &taken, nullptr);
  std::thread([] {
    for (;;) pause();
  }).detach();
  return echo_keys({}, true, signalfd(-1, &taken, 0));
}

}  // namespace

TEST_CASE("a screen gives named keys and characters, and the terminal back") {
  Terminal terminal(echo_only);
  terminal.wait_for("80x24");
  CHECK(!terminal.is_restored());
  for (const auto& [bytes, key] : std::vector<std::pair<std::string, tui::Key>>{{"a", 'a'},
                                                                                {keys::up, tui::key::up},
                                                                                {keys::page_down, tui::key::page_down},
                                                                                {keys::enter, tui::key::enter},
                                                                                {keys::backspace, tui::key::backspace},
                                                                                {keys::escape, tui::key::escape}}) {
    terminal.press(bytes);
    terminal.wait_for(fmt::format("key {}.", key));
  }
  terminal.press("q");
  CHECK(terminal.wait_for_exit() == 0);
  CHECK(terminal.is_restored());
  CHECK(!terminal.shows("80x24"));
}

TEST_CASE("a wait for a key ends when its time is up") {
  const Nanos timeout = GENERATE(0, 1) * millisecond;
  Terminal terminal([timeout] { return tui::Screen(true).key(timeout) == tui::key::none ? 0 : 1; });
  CHECK(terminal.wait_for_exit() == 0);
}

TEST_CASE("a signal that ends the process gives the terminal back") {
  const int signal = GENERATE(SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGABRT, SIGSEGV);
  Terminal terminal(echo_only);
  terminal.wait_for("80x24");
  terminal.send_signal(signal);
  CHECK(terminal.wait_for_exit() == 128 + signal);
  CHECK(terminal.is_restored());
}

TEST_CASE("an exception, or a crash on another thread, gives the terminal back") {
  const bool crashes = GENERATE(false, true);
  Terminal terminal(echo_only);
  terminal.wait_for("80x24");
  terminal.press(crashes ? "x" : "t");
  CHECK(terminal.wait_for_exit() == (crashes ? 128 + SIGSEGV : 1));
  CHECK(terminal.is_restored());
  CHECK(terminal.shows("it broke") == !crashes);
}

TEST_CASE("a screen leaves blocked signals to their reader") {
  Terminal terminal(echo_with_signals_blocked);
  terminal.wait_for("80x24");
  SECTION("Ctrl-C") {
    terminal.press(keys::ctrl_c);
    CHECK(terminal.wait_for_exit() == other_descriptor_status);
    CHECK(terminal.is_restored());
  }
  SECTION("a hang-up") {
    terminal.hang_up();
    CHECK(terminal.wait_for_exit() == hang_up_status);
  }
  SECTION("SIGTERM for a job in the background") {
    terminal.press(keys::ctrl_z);
    terminal.wait_until_stopped();
    terminal.send_signal(SIGTERM);
    terminal.resume(false);
    CHECK(terminal.wait_for_exit() == other_descriptor_status);
    CHECK(terminal.is_restored());
  }
}

TEST_CASE("Ctrl-Z gives the terminal back until the job goes on") {
  Terminal terminal(GENERATE(&echo_only, &echo_with_signals_blocked));
  terminal.wait_for("80x24");
  for (const int columns : {90, 70}) {
    terminal.press(keys::ctrl_z);
    terminal.wait_until_stopped();
    CHECK(terminal.is_restored());
    terminal.resize(columns, 24);
    terminal.resume();
    terminal.wait_for(fmt::format("{}x24", columns));
    terminal.press(keys::up);
    terminal.wait_for(fmt::format("key {}.", tui::key::up));
  }
  terminal.press("q");
  CHECK(terminal.wait_for_exit() == 0);
  CHECK(terminal.is_restored());
}

TEST_CASE("a screen follows the terminal's size, whatever COLUMNS says, and cuts lines to it") {
  Terminal terminal([] { return echo_keys({std::string(200, 'x')}); }, {.environment = {{"COLUMNS", "50"}}});
  terminal.wait_for("80x24");
  for (const int columns : {120, 20}) {
    terminal.resize(columns, 30);
    terminal.wait_for(fmt::format("{}x30", columns));
    terminal.wait_until([&] { return terminal.lines()[0] == std::string(columns, 'x'); });
  }
}

TEST_CASE("a screen shows names as text, in any locale") {
  const auto [locale, shown] = GENERATE(table<std::string, std::string>(
      {{"C.UTF-8", "é日\\x1b[2J\\xff|"}, {"xx_XX.UTF-8", "é日\\x1b[2J\\xff|"}, {"C", "???\\x1b[2J\\xff|"}}));
  Terminal terminal([] { return echo_keys({"é日\x1b[2J\xff|"}); }, {.environment = {{"LC_ALL", locale}}});
  terminal.wait_for("80x24");
  CHECK(terminal.lines()[0] == shown);
}

TEST_CASE("without colour, the rest of a style stays") {
  const auto [type, wanted, colored] = GENERATE(
      table<std::string, bool, bool>({{"xterm", true, true}, {"xterm", false, false}, {"vt100", true, false}}));
  Terminal terminal([color = wanted] { return echo_keys({}, color); }, {.environment = {{"TERM", type}}});
  terminal.wait_for("80x24");
  CHECK(terminal.shows_color() == colored);
  CHECK(terminal.look_at(1, 0).bold);
}

TEST_CASE("keys come from the terminal when standard input is something else") {
  Terminal terminal([] {
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    return echo_keys();
  });
  terminal.wait_for("80x24");
  terminal.press("q");
  CHECK(terminal.wait_for_exit() == 0);
}

TEST_CASE("a terminal that cannot show a screen is refused with the reason") {
  const auto [type, reason] = GENERATE(table<std::string, std::string>(
      {{"", "TERM is not set"}, {"no-such", "terminfo does not describe"}, {"dumb", "cannot move the cursor"}}));
  Terminal terminal(echo_only, {.columns = 200, .environment = {{"TERM", type}}});
  CHECK(terminal.wait_for_exit() == 1);
  CHECK_THAT(terminal.text(), has(reason));
  CHECK(terminal.is_restored());
}

TEST_CASE("a screen needs a terminal") {
  Terminal terminal([] {
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    return echo_keys();
  });
  CHECK(terminal.wait_for_exit() == 1);
  CHECK_THAT(terminal.text(), has("standard output is not one"));
}

}  // namespace timehist::test
