#include "io/write/viewer/viewer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "io/base/name_forms.h"
#include "io/base/units.h"
#include "io/write/timeline/labels.h"
#include "io/write/viewer/story_words.h"
#include "io/write/viewer/stretch_words.h"

namespace timehist {
namespace {

// These two are as on the web page.
constexpr double zoom_step = 1.6;
constexpr double pan_step = 0.15;
constexpr int long_step_columns = 10;
constexpr std::size_t widest_details = 100;

constexpr auto viewer_help = std::to_array<tui::KeyHelp>({
    {"w s  + -", "zoom in and out, about the cursor"},
    {"a d  Left Right", "pan"},
    {"0  Home", "the whole trace"},
    {"z", "zoom to what the cursor is on"},
    {"k j  Up Down", "the lane above and below; PgUp and PgDn scroll"},
    {"h l", "the previous and next run, wait or sleep"},
    {", .  < >", "the cursor back and on by one column, or by ten"},
    {"Tab", "from a thread to its CPU, or from a CPU to its thread"},
    {"c", "only the CPUs, only the threads, or both"},
    {"g", "go to the waker"},
    {"o", "go to the holder of the lock, or of the CPU"},
    {"x", "go to the thread's worst delay"},
    {"b  Backspace", "back to the view before a jump"},
    {"n p", "the next and previous story; ~ on the axis is its stall"},
    {"] [", "its next and previous stall, worst first"},
    {"Enter", "the story and the cursor's lines in full, and warnings"},
    {"/", "find threads by name, tid or pid"},
    {"Esc", "close the story and the search"},
    {"q", "quit, and print the command for this view"},
});

constexpr auto viewer_hints = std::to_array<tui::KeyHelp>({{"?", "help"},
                                                           {"q", "quit"},
                                                           {"w s", "zoom"},
                                                           {"a d", "pan"},
                                                           {"hjkl", "cursor"},
                                                           {"n p", "story"},
                                                           {"b", "back"},
                                                           {"/", "find"},
                                                           {"] [", "repeat"},
                                                           {"Enter", "details"},
                                                           {"0", "all"},
                                                           {"c", "panes"}});

// Of the first threads only: a rare long name need not take room from every lane.
std::size_t widest_label_of(const Navigator& navigator) {
  constexpr std::size_t most_measured = 1000;
  const History& history = navigator.history();
  std::size_t width = 0;
  for (const TaskId id : std::span(navigator.threads()).first(std::min(navigator.threads().size(), most_measured)))
    width = std::max(width, display_width(lane_label(history.task(id).ref, history.names)));
  return width;
}

tui::Key in_lower_case(tui::Key key) { return key >= 'A' && key <= 'Z' ? key - 'A' + 'a' : key; }

}  // namespace

Viewer::Viewer(Navigator& navigator, ViewerSetting setting, tui::Size size)
    : navigator_(navigator),
      setting_(std::move(setting)),
      widest_label_(widest_label_of(navigator)),
      layout_(size, widest_label_) {
  resize(size);
  if (!setting_.warnings.empty())
    message_ = counted(setting_.warnings.size(), "warning") + " (Enter): " + setting_.warnings.front();
}

void Viewer::resize(tui::Size size) {
  layout_ = ViewerLayout(size, widest_label_);
  navigator_.fit(layout_.lane_columns, layout_.lane_rows);
}

bool Viewer::press(tui::Key key) {
  message_.clear();
  if (overlay_) {
    if (!overlay_->press(key, layout_.size)) overlay_.reset();
  } else if (prompt_) {
    type(key);
  } else if (in_lower_case(key) == 'q') {
    return false;
  } else {
    move(in_lower_case(key));
  }
  return true;
}

void Viewer::move(tui::Key key) {
  const auto or_say = [this](bool moved, std::string_view why_not) { message_ = moved ? "" : why_not; };
  switch (key) {
    case 'w':
    case '+':
    case '=': return navigator_.zoom(1 / zoom_step);
    case 's':
    case '-': return navigator_.zoom(zoom_step);
    case 'a':
    case tui::key::left: return navigator_.pan(-pan_step);
    case 'd':
    case tui::key::right: return navigator_.pan(pan_step);
    case '0':
    case tui::key::home: return navigator_.show_all();
    case 'z': return navigator_.zoom_to_stretch();
    case 'k':
    case tui::key::up: return navigator_.step_lanes(-1);
    case 'j':
    case tui::key::down: return navigator_.step_lanes(1);
    case tui::key::page_up: return navigator_.step_page(-1);
    case tui::key::page_down: return navigator_.step_page(1);
    case 'h':
    case tui::key::shift_left: return navigator_.step_stretch(-1);
    case 'l':
    case tui::key::shift_right: return navigator_.step_stretch(1);
    case ',': return navigator_.step_columns(-1);
    case '.': return navigator_.step_columns(1);
    case '<': return navigator_.step_columns(-long_step_columns);
    case '>': return navigator_.step_columns(long_step_columns);
    case tui::key::tab:
    case tui::key::shift_tab: return navigator_.switch_pane();
    case 'c': return navigator_.next_panes();
    case 'g': return or_say(navigator_.follow(navigator_.waker()), "No thread is known to have woken it.");
    case 'o':
      return or_say(navigator_.follow(navigator_.holder()),
                    "No thread is known to hold a lock or a CPU that it waits for here.");
    case 'x': return or_say(navigator_.show_worst_delay(), "This thread has no known delay.");
    case 'b':
    case tui::key::backspace: return or_say(navigator_.go_back(), "There is no earlier view.");
    case 'n':
    case 'p': return or_say(navigator_.step_story(key == 'n' ? 1 : -1), "There are no stories.");
    case ']':
    case '[':
      return or_say(navigator_.step_repeat(key == ']' ? 1 : -1),
                    navigator_.view().story ? "This story has one stall." : "No story is open.");
    case tui::key::escape: return navigator_.clear();
    case tui::key::enter: return show_details();
    case '?': overlay_ = help_overlay(viewer_help); return;
    case '/':
      navigator_.begin_search();
      prompt_.emplace("Find: ");
      return;
    default: message_ = "That key does nothing; ? lists the keys.";
  }
}

// The lanes follow each letter.
void Viewer::type(tui::Key key) {
  if (key == tui::key::up || key == tui::key::down) return move(key);
  const tui::Prompt::State state = prompt_->press(key);
  if (state == tui::Prompt::State::Editing) return navigator_.search(prompt_->text());
  navigator_.end_search(state == tui::Prompt::State::Accepted && !prompt_->text().empty());
  prompt_.reset();
}

void Viewer::show_details() {
  const std::size_t width = std::min(tui::Overlay::room_in(layout_.size).columns, widest_details);
  tui::Lines lines = story_in_full(navigator_, setting_.sentences, width);
  const auto add_wrapped = [&](const std::string& text) {
    for (tui::Line& line : tui::lines_of_text(wrapped(terminal_text(text), 0, width))) lines.push_back(std::move(line));
  };
  if (!lines.empty()) lines.emplace_back();
  for (tui::Line& line : stretch_lines(navigator_)) {
    if (width_of(line) > width) {
      add_wrapped(plain_text(line));
    } else if (!line.empty()) {
      lines.push_back(std::move(line));
    }
  }
  if (!setting_.warnings.empty()) lines.emplace_back();
  for (const std::string& warning : setting_.warnings) add_wrapped("Warning: " + warning + ".");
  overlay_.emplace("Details", std::move(lines));
}

tui::Line Viewer::last_row() const {
  const std::size_t width = layout_.size.columns;
  if (prompt_) return prompt_->line(width);
  return highlighted(
      fitted(message_.empty() ? key_hints(viewer_hints, width) : tui::Line{{message_, tui::bold}}, width));
}

tui::Lines Viewer::lines() const {
  tui::Lines lines = lanes_view(navigator_, setting_, layout_);
  lines.push_back(last_row());
  return overlay_ ? overlay_->over(std::move(lines), layout_.size) : lines;
}

}  // namespace timehist
