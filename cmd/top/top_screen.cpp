#include "cmd/top/top_screen.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "io/base/units.h"
#include "io/write/top/board_lines.h"
#include "io/write/top/top_words.h"
#include "io/write/why/why_text.h"

namespace timehist {
namespace {

namespace key = tui::key;

constexpr std::array<tui::KeyHelp, 8> top_hints{{{"?", "help"},
                                                 {"q", "quit"},
                                                 {"Enter", "why"},
                                                 {"w", "save"},
                                                 {"s", "sort"},
                                                 {"g", "group"},
                                                 {"/", "filter"},
                                                 {"Space", "pause"}}};

constexpr std::array<tui::KeyHelp, 17> top_help{{
    {"Up Down j k", "choose a row; also Page Up, Page Down, Home and End"},
    {"Enter", "tell the row's story, as 'timehist why' does"},
    {"w", "save the last seconds as a recording"},
    {"s", "sort by worst stall, lost time, p99 delay or name"},
    {"g", "group by process, thread or cgroup"},
    {"/", "filter by part of a name, id, cgroup or verdict"},
    {"Escape", "clear the filter, and go back to the first row"},
    {"Space", "pause, or go on"},
    {"n", "in a paused recording, go on by one interval"},
    {"q", "quit"},
    {"", "Columns"},
    {"WORST", "the most that one cycle of work lost; + is still stalling"},
    {"LOST TO", "Q queued, T throttled, L lock, I I/O, M memory, B busy,"},
    {" ", "O other. A letter is an eighth of the lost time."},
    {"P99 DLY", "99% of the waits for a CPU were no longer"},
    {"HISTORY", "each interval's worst stall, from 1 ms to 3 s"},
    {"CAUSE", "verdict/root and culprit; ? is likely and not proven"},
}};

Nanos steady_time() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

// As in 14:27:25.123456.
std::string time_of_day(const WallClock& clock, Nanos time) { return clock.text(time).substr(11, 15); }

template <typename Enum>
Enum next_after(Enum value, Enum last) {
  return value == last ? Enum{} : static_cast<Enum>(index_of(value) + 1);
}

}  // namespace

void TopScreen::add(IntervalLosses tick) {
  std::deque<IntervalLosses>& ticks = is_paused_ ? unseen_ : ticks_;
  ticks.push_back(std::move(tick));
  if (ticks.size() > intervals_shown) ticks.pop_front();
  if (!is_paused_) refresh();
}

void TopScreen::tell(std::string news) {
  message_ = news_.emplace_back(std::move(news));
  is_stale_ = true;
}

std::vector<std::string> TopScreen::run(TickSource& source, Nanos interval, bool ends_with_source) {
  for (Nanos due = steady_time(); !quits_;) {
    if (std::exchange(is_stale_, false)) draw(source);
    const bool plays = !source.is_live() && !has_ended_ && !is_paused_ && !overlay_;
    const Nanos timeout = source.is_live() ? 0 : plays ? std::max<Nanos>(due - steady_time(), 0) : end_of_time;
    if (const tui::Key pressed = screen_.key(timeout); pressed != key::none) press(pressed, source);
    if (source.is_live() ? !quits_ : plays && steady_time() >= due) {
      step(source);
      due = steady_time() + interval;
    }
    for (std::string& line : source.take_news()) tell(std::move(line));
    quits_ |= has_ended_ && ends_with_source;
  }
  return news_;
}

void TopScreen::step(TickSource& source) {
  has_ended_ = has_ended_ || !source.step(screen_.keyboard());
  is_stale_ |= has_ended_;
}

void TopScreen::press(tui::Key pressed, TickSource& source) {
  is_stale_ = true;
  if (pressed == key::resize) return select(selected_);
  quits_ = pressed == key::hang_up;
  message_.clear();
  if (prompt_) return press_in_prompt(pressed);
  if (overlay_) {
    if (!overlay_->press(pressed, screen_.size())) overlay_.reset();
    return;
  }
  const std::size_t page = room_for_rows(screen_.size());
  const auto move_to = [this](std::size_t row) {
    select(row);
    if (!rows_.empty()) followed_ = rows_[selected_].who;
  };
  switch (pressed) {
    case key::up:
    case 'k': return move_to(selected_ - std::min<std::size_t>(selected_, 1));
    case key::down:
    case 'j': return move_to(selected_ + 1);
    case key::page_up: return move_to(selected_ - std::min(selected_, page));
    case key::page_down: return move_to(selected_ + page);
    case key::home: return move_to(0);
    case key::end: return move_to(rows_.size());
    case key::enter: return open_story(source);
    case 'w': return source.save();
    case 'q': quits_ = true; return;
    case '?':
    case 'h': overlay_ = tui::help_overlay(top_help); return;
    case '/': prompt_.emplace("Filter: ", layout_.search); return;
    case 'n':
      if (is_paused_ && !source.is_live()) step(source);
      break;
    case ' ':
    case 'p': is_paused_ = !is_paused_; break;
    case 's':
      layout_.order = next_after(layout_.order, RowOrder::Name);
      followed_.reset();
      return refresh();
    case 'g':
      layout_.grouping = next_after(layout_.grouping, Grouping::Cgroup);
      followed_.reset();
      return refresh();
    case key::escape:
      layout_.search.clear();
      followed_.reset();
      return refresh();
    default: return;
  }
  if (is_paused_ && source.is_live()) return;
  std::ranges::move(std::exchange(unseen_, {}), std::back_inserter(ticks_));
  while (ticks_.size() > intervals_shown) ticks_.pop_front();
  refresh();
}

void TopScreen::press_in_prompt(tui::Key pressed) {
  const tui::Prompt::State state = prompt_->press(pressed);
  layout_.search = state == tui::Prompt::State::Cancelled ? "" : prompt_->text();
  if (state != tui::Prompt::State::Editing) prompt_.reset();
  refresh();
}

void TopScreen::refresh() {
  rows_ = rows_of(ticks_, layout_);
  const auto row = std::ranges::find_if(
      rows_, [this](const BoardRow& it) { return followed_ && is_same_group(it.who, *followed_, layout_.grouping); });
  select(row == rows_.end() ? 0 : row - rows_.begin());
  is_stale_ = true;
}

void TopScreen::select(std::size_t row) {
  const std::size_t room = room_for_rows(screen_.size());
  selected_ = std::min(row, std::max<std::size_t>(rows_.size(), 1) - 1);
  first_shown_ = std::min(first_shown_, std::max(rows_.size(), room) - room);
  first_shown_ = std::clamp(first_shown_, std::max(selected_ + 1, room) - room, selected_);
}

void TopScreen::open_story(TickSource& source) {
  if (rows_.empty()) return;
  const BoardRow& row = rows_[selected_];
  const auto is_in_row = [&](const Identity& thread) { return is_same_group(thread, row.who, layout_.grouping); };
  const std::optional<WallClock> clock = source.wall_clock();
  source.monitor().inspect(is_in_row, [&](const History& history) {
    const Question question{.stories = 3};
    const StoryLook look{
        .moment_text =
            [&clock](Nanos time) { return time_text(time) + (clock ? ", " + time_of_day(*clock, time) : ""); },
        .how_to_see_more = "",
        .width = tui::Overlay::room_in(screen_.size()).columns};
    std::string text =
        stories_text(investigate(history, question), history, {}, {history.names, question}, look, {"", true});
    if (row.losses.worst.lost > 0 && row.losses.worst.interval.end <= history.remembered_from)
      text = "The row's worst stall has left the memory; --keep holds more. Since then:\n\n" + text;
    overlay_.emplace(group_label(row.who, layout_.grouping), tui::lines_of_text(text));
  });
}

void TopScreen::draw(const TickSource& source) {
  const tui::Size size = screen_.size();
  BoardScreen board{rows_, layout_, selected_, first_shown_, intervals_shown};
  if (!ticks_.empty()) {
    const Nanos end = ticks_.back().interval.end;
    const std::optional<WallClock> clock = source.wall_clock();
    board.covered = end - ticks_.front().interval.begin;
    board.has_gaps = std::ranges::any_of(ticks_, [](const IntervalLosses& it) { return it.gaps > 0; });
    board.clock = clock ? clock->text(end).substr(0, std::string_view("2027-01-02 14:27:25").size()) : time_text(end);
  }
  board.state = has_ended_ ? "end of the recording" : is_paused_ ? "paused" : source.is_live() ? "" : "playing back";
  board.has_unicode = screen_.has_unicode();
  board.footer = prompt_            ? prompt_->line(size.columns)
                 : message_.empty() ? tui::key_hints(top_hints, size.columns)
                                    : tui::Line{{message_, tui::bold}};
  const tui::Lines lines = board_lines(board, size);
  screen_.show(overlay_ ? overlay_->over(lines, size) : lines);
}

}  // namespace timehist
