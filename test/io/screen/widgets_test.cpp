// Lines, the prompt and the overlay, which need no terminal.
#include "io/screen/widgets.h"

#include <array>

#include "test/support/catch.h"

namespace timehist::tui {

TEST_CASE("a line is fitted by its columns") {
  const Line line{"a", {"日本", bold}, "e\u0301"};
  CHECK(width_of(line) == 6);
  CHECK(plain_text(fitted(line, 8)) == "a日本e\u0301  ");
  CHECK(plain_text(fitted(line, 6)) == "a日本e\u0301");
  CHECK(plain_text(fitted(line, 4)) == "a日 ");
  CHECK(plain_text(fitted(line, 3, 2)) == " 本");
  CHECK(plain_text(fitted(line, 2, 10)) == "  ");
  CHECK(width_of(fitted(line, 0, 2)) == 0);
  CHECK(plain_text(justified({"left side"}, {"right"}, 9)) == "leftright");
}

TEST_CASE("styles survive as a printer's text, and other sequences become text") {
  const Line line{"a", {"b", {.color = Color::Red, .bold = true}}, {"c", dim}};
  CHECK(colored_text(line) == "a\x1b[1;31mb\x1b[m\x1b[2mc\x1b[m");
  CHECK(lines_of_text(colored_text(line) + "\n\nd\n") == Lines{line, {}, {"d"}});
  CHECK(lines_of_text("\x1b[2Jx\x1b[") == Lines{{"\\x1b[2Jx\\x1b["}});
}

TEST_CASE("a prompt edits whole characters, and keeps its end in view") {
  Prompt prompt("/", "ab");
  for (const Key typed : {0xc3, 0xa9, key::backspace, key::up, Key{'c'}})
    CHECK(prompt.press(typed) == Prompt::State::Editing);
  CHECK(prompt.text() == "abc");
  CHECK(plain_text(prompt.line(6)) == "/abc  ");
  CHECK(plain_text(prompt.line(3)) == "bc ");
  CHECK(prompt.press(key::enter) == Prompt::State::Accepted);
  CHECK(prompt.press(key::escape) == Prompt::State::Cancelled);
  prompt.press(key::control('u'));
  CHECK(prompt.text().empty());
}

TEST_CASE("help lies over the view, and scrolls on a small screen") {
  const std::array<KeyHelp, 3> entries{{{"q", "quit"}, {"Tab", "go to the next one"}, {"?", "help"}}};
  Overlay help = help_overlay(entries);
  const Size size{31, 4};
  const Lines view(4, Line{std::string(31, '.')});
  CHECK(plain_text(help.over(view, size)[1]) == "..| q    quit               |..");
  CHECK_THAT(plain_text(help.over(view, size)[3]), test::has("arrows scroll"));
  CHECK(help.press(key::end, size));
  CHECK_THAT(plain_text(help.over(view, size)[2]), test::has("?    help"));
  CHECK(help.over(view, {1, 1}).size() == 1);
  CHECK(!help.press('q', size));
  CHECK(plain_text(key_hints(entries, 20)) == "q quit");
}

}  // namespace timehist::tui
