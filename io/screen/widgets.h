// Parts that views share. They are values: a view passes them its keys, and asks them for lines.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "io/screen/key.h"
#include "io/screen/line.h"

namespace timehist::tui {

// One line in which to type a search or a filter.
class Prompt {
 public:
  enum class State { Editing, Accepted, Cancelled };

  explicit Prompt(std::string label, std::string text = {}) : label_(std::move(label)), text_(std::move(text)) {}

  // Enter accepts and Escape cancels. Backspace takes back a character, and Ctrl-U all of them.
  State press(Key pressed);
  const std::string& text() const { return text_; }
  // If it is too long, its end shows.
  Line line(std::size_t width) const;

 private:
  std::string label_;
  std::string text_;
};

// A box of text over the middle of a view. It scrolls if the screen is too small for it.
class Overlay {
 public:
  Overlay(std::string title, Lines lines) : title_(std::move(title)), lines_(std::move(lines)) {}

  // The most that a box holds without scrolling.
  static Size room_in(Size screen);

  // The arrows, Page Up, Page Down, Home and End scroll. Any other key closes it, and then this returns false.
  bool press(Key pressed, Size screen);
  Lines over(Lines view, Size screen) const;

 private:
  Size inside(Size screen) const;
  std::size_t widest() const;

  std::string title_;
  Lines lines_;
  std::size_t top_ = 0;
  std::size_t left_ = 0;
};

struct KeyHelp {
  std::string_view keys;  // Empty for a heading.
  std::string_view meaning;
};

Overlay help_overlay(std::span<const KeyHelp> entries);

// "q quit  ? help", with as many whole entries as fit.
Line key_hints(std::span<const KeyHelp> entries, std::size_t width);

}  // namespace timehist::tui
