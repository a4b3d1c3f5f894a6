#include "io/screen/widgets.h"

#include <algorithm>

#include "io/base/name_forms.h"

namespace timehist::tui {
namespace {

constexpr Size frame_size{.columns = 4, .rows = 2};

std::size_t less_by(std::size_t value, std::size_t amount) { return value - std::min(value, amount); }

Line border(std::string_view label, std::size_t width) {
  Line line{"+-"};
  if (!label.empty()) line += Line{" ", {label, bold}, " "};
  line += std::string(width, '-');
  return justified(line, {"-+"}, width);
}

}  // namespace

Prompt::State Prompt::press(Key pressed) {
  if (pressed == key::enter) return State::Accepted;
  if (pressed == key::escape) return State::Cancelled;
  if (pressed == key::control('u')) {
    text_.clear();
  } else if (pressed == key::backspace) {
    while (!text_.empty() && (text_.back() & 0xc0) == 0x80) text_.pop_back();
    if (!text_.empty()) text_.pop_back();
  } else if (pressed >= ' ' && pressed <= 0xff) {
    text_ += static_cast<char>(pressed);
  }
  return State::Editing;
}

Line Prompt::line(std::size_t width) const {
  const Line whole{{label_, bold}, text_, {" ", reversed}};
  return fitted(whole, width, less_by(width_of(whole), width));
}

Size Overlay::room_in(Size screen) {
  return {less_by(screen.columns, frame_size.columns), less_by(screen.rows, frame_size.rows)};
}

std::size_t Overlay::widest() const {
  std::size_t width = display_width(title_) + 2;
  for (const Line& line : lines_) width = std::max(width, width_of(line));
  return width;
}

Size Overlay::inside(Size screen) const {
  const Size room = room_in(screen);
  return {std::min(room.columns, widest()), std::min(room.rows, lines_.size())};
}

bool Overlay::press(Key pressed, Size screen) {
  const Size shown = inside(screen);
  switch (pressed) {
    case key::up: top_ = less_by(top_, 1); break;
    case key::down: ++top_; break;
    case key::page_up: top_ = less_by(top_, shown.rows); break;
    case key::page_down: top_ += shown.rows; break;
    case key::home: top_ = 0; break;
    case key::end: top_ = lines_.size(); break;
    case key::left: left_ = less_by(left_, shown.columns / 2); break;
    case key::right: left_ += shown.columns / 2; break;
    case key::none:
    case key::resize: break;
    default: return false;
  }
  top_ = std::min(top_, lines_.size() - shown.rows);
  left_ = std::min(left_, widest() - shown.columns);
  return true;
}

Lines Overlay::over(Lines view, Size screen) const {
  const Size shown = inside(screen);
  const std::size_t width = shown.columns + frame_size.columns;
  const std::size_t top = std::min(top_, lines_.size() - shown.rows);
  const std::size_t left = std::min(left_, widest() - shown.columns);
  const bool has_more = shown.rows < lines_.size() || shown.columns < widest();

  Lines box{border(title_, width)};
  for (std::size_t row = 0; row < shown.rows; ++row) {
    Line& line = box.emplace_back(Line{"| "});
    (line += fitted(lines_[top + row], shown.columns, left)) += " |";
  }
  box.push_back(border(has_more ? "arrows scroll" : "", width));

  view.resize(screen.rows);
  const std::size_t margin = less_by(screen.columns, width) / 2;
  std::size_t row = less_by(screen.rows, box.size()) / 2;
  for (auto part = box.begin(); part != box.end() && row < view.size(); ++part, ++row) {
    Line line = fitted(view[row], margin);
    (line += *part) += fitted(view[row], less_by(screen.columns, margin + width), margin + width);
    view[row] = std::move(line);
  }
  return view;
}

Overlay help_overlay(std::span<const KeyHelp> entries) {
  std::size_t width = 0;
  for (const KeyHelp& entry : entries) width = std::max(width, display_width(entry.keys));
  Lines lines;
  for (const auto& [keys, meaning] : entries) {
    lines.push_back(keys.empty() ? Line{{meaning, {.underline = true}}}
                                 : Line{{pad_right(keys, width + 2), bold}, meaning});
  }
  return {"Keys", std::move(lines)};
}

Line key_hints(std::span<const KeyHelp> entries, std::size_t width) {
  Line line;
  for (const auto& [keys, meaning] : entries) {
    const Line hint{line.empty() ? "" : "  ", {keys, bold}, " ", meaning};
    if (width_of(line) + width_of(hint) > width) break;
    line += hint;
  }
  return line;
}

}  // namespace timehist::tui
