// `top` on a terminal: its keys, and the loop that draws it.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "cmd/top/tick_source.h"
#include "core/live/board.h"
#include "io/screen/screen.h"
#include "io/screen/widgets.h"

namespace timehist {

class TopScreen {
 public:
  // The rows cover this many intervals.
  static constexpr std::size_t intervals_shown = 10;

  TopScreen(BoardLayout layout, bool color) : layout_(std::move(layout)), screen_(color) {}

  void add(IntervalLosses tick);
  void tell(std::string news);
  // Until the user quits, or a live source ends. A recording goes on every `interval`, and stays at its end.
  // It returns all that it was told.
  std::vector<std::string> run(TickSource& source, Nanos interval, bool ends_with_source);

 private:
  void press(tui::Key pressed, TickSource& source);
  void press_in_prompt(tui::Key pressed);
  void step(TickSource& source);
  void refresh();
  void select(std::size_t row);
  void open_story(TickSource& source);
  void draw(const TickSource& source);

  BoardLayout layout_;
  tui::Screen screen_;
  std::deque<IntervalLosses> ticks_;
  std::deque<IntervalLosses> unseen_;  // Those that came during a pause.
  std::vector<BoardRow> rows_;
  std::optional<Identity> followed_;  // The row that the user moved to.
  std::size_t selected_ = 0;
  std::size_t first_shown_ = 0;
  std::optional<tui::Prompt> prompt_;
  std::optional<tui::Overlay> overlay_;
  std::vector<std::string> news_;
  std::string message_;
  bool is_paused_ = false;
  bool has_ended_ = false;
  bool is_stale_ = true;
  bool quits_ = false;
};

}  // namespace timehist
