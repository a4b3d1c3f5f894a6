// The viewer's screen: the story, the axis, the lanes with the cursor, the legend, and what the cursor rests on.
#pragma once

#include <string>

#include "core/browse/digest.h"
#include "core/browse/navigator.h"
#include "io/screen/line.h"
#include "io/write/why/words/sentences.h"

namespace timehist {

// What stays the same while the view moves.
struct ViewerSetting {
  std::string title;
  const Digest& digest;
  const Sentences& sentences;
  std::vector<std::string> warnings = {};
  bool unicode = false;
};

// How a screen is shared out. It does not depend on what is shown, so nothing jumps about.
struct ViewerLayout {
  // `widest_label` is that of any lane.
  ViewerLayout(tui::Size screen, std::size_t widest_label);

  tui::Size size;
  std::size_t story_rows;
  std::size_t task_legend_rows;
  std::size_t cursor_rows;
  std::size_t lane_rows;
  std::size_t label_columns;
  std::size_t delay_columns;
  std::size_t lane_columns;
};

// All but the last row, which is for a prompt or a message. The navigator must have been fitted to the layout.
tui::Lines lanes_view(const Navigator& navigator, const ViewerSetting& setting, const ViewerLayout& layout);

}  // namespace timehist
