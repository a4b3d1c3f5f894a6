// The screen of `top`.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/live/board.h"
#include "io/screen/line.h"

namespace timehist {

struct BoardScreen {
  std::span<const BoardRow> rows;
  BoardLayout layout;
  std::size_t selected = 0;
  std::size_t first_shown = 0;
  std::size_t history_length = 0;  // In intervals.
  Nanos covered = unknown;         // Unknown during the warm-up.
  bool has_gaps = false;
  std::string clock = {};
  std::string state = {};  // Such as "paused".
  bool has_unicode = false;
  tui::Line footer = {};
};

// How many rows fit.
std::size_t room_for_rows(tui::Size size);
tui::Lines board_lines(const BoardScreen& board, tui::Size size);

}  // namespace timehist
