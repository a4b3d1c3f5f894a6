// What a screen shows, as plain values. A view is a function from its state and a Size to Lines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace timehist::tui {

struct Size {
  std::size_t columns = 80;
  std::size_t rows = 24;
  bool operator==(const Size&) const = default;
};

// In the terminal's own order.
enum class Color : std::uint8_t { Default, Red, Green, Yellow, Blue, Magenta, Cyan };

// A terminal may lack any of these, so none may be all that tells two things apart.
struct Style {
  Color color = Color::Default;
  bool bold = false;
  bool dim = false;
  bool underline = false;
  bool reverse = false;
  bool operator==(const Style&) const = default;
};

inline constexpr Style bold{.bold = true};
inline constexpr Style dim{.dim = true};
inline constexpr Style reversed{.reverse = true};

struct Span {
  // Takes any bytes: control characters and invalid ones become escapes.
  Span(std::string_view raw, Style look = {});
  Span(const std::string& raw, Style look = {}) : Span(std::string_view(raw), look) {}
  Span(const char* raw, Style look = {}) : Span(std::string_view(raw), look) {}
  bool operator==(const Span&) const = default;

  std::string text;
  Style style;
};

using Line = std::vector<Span>;
using Lines = std::vector<Line>;

Line& operator+=(Line& line, const Span& span);
Line& operator+=(Line& line, const Line& more);

// In columns.
std::size_t width_of(const Line& line);
// Exactly `width` columns, from column `first` on. Spaces fill the rest, and stand for half of a wide character.
Line fitted(const Line& line, std::size_t width, std::size_t first = 0);
// `left` and `right` at the two ends of `width` columns. If they do not both fit, `left` is cut.
Line justified(const Line& left, const Line& right, std::size_t width);
// All of it in reverse video and without colours, as a bar or a selected row.
Line highlighted(Line line);

std::string plain_text(const Line& line);
// With the escape sequences of its styles.
std::string colored_text(const Line& line);
// The lines of what a printer has written for a terminal, with or without such sequences.
Lines lines_of_text(std::string_view text);

// Calls function(bytes) for each character.
template <typename Function>
void for_each_character(const Span& span, Function&& function) {
  for (std::string_view text = span.text; !text.empty();) {
    std::size_t size = 1;
    while (size < text.size() && (text[size] & 0xc0) == 0x80) ++size;
    function(text.substr(0, size));
    text.remove_prefix(size);
  }
}

}  // namespace timehist::tui
