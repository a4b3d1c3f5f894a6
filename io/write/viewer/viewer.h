// The interactive timeline, as a value: keys go in, and lines come out.
#pragma once

#include <optional>
#include <string>

#include "io/screen/widgets.h"
#include "io/write/viewer/lanes_view.h"

namespace timehist {

class Viewer {
 public:
  Viewer(Navigator& navigator, ViewerSetting setting, tui::Size size);

  void resize(tui::Size size);
  // Returns false if the key asks to quit.
  bool press(tui::Key key);
  tui::Lines lines() const;

 private:
  void move(tui::Key key);
  void type(tui::Key key);
  void show_details();
  tui::Line last_row() const;

  Navigator& navigator_;
  ViewerSetting setting_;
  std::size_t widest_label_;
  ViewerLayout layout_;
  std::optional<tui::Prompt> prompt_;
  std::optional<tui::Overlay> overlay_;
  std::string message_;  // Until the next key.
};

}  // namespace timehist
