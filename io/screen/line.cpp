#include "io/screen/line.h"

#include <algorithm>
#include <charconv>

#include "io/base/name_forms.h"

namespace timehist::tui {
namespace {

constexpr std::string_view sequence_start = "\x1b[";
constexpr int black_code = 30;

// `codes` is as "1;31".
Style with_codes(Style style, std::string_view codes) {
  for (std::size_t at = 0; at <= codes.size(); at = std::min(codes.find(';', at), codes.size()) + 1) {
    int code = 0;
    std::from_chars(codes.data() + at, codes.data() + codes.size(), code);
    if (code == 0) style = {};
    style.bold |= code == 1;
    style.dim |= code == 2;
    style.underline |= code == 4;
    style.reverse |= code == 7;
    if (code > black_code && code <= black_code + static_cast<int>(Color::Cyan))
      style.color = static_cast<Color>(code - black_code);
  }
  return style;
}

std::string codes_of(Style style) {
  std::string codes;
  if (style.bold) codes += ";1";
  if (style.dim) codes += ";2";
  if (style.underline) codes += ";4";
  if (style.reverse) codes += ";7";
  if (style.color != Color::Default) (codes += ';') += std::to_string(black_code + static_cast<int>(style.color));
  return codes.erase(0, 1);
}

}  // namespace

Span::Span(std::string_view raw, Style look) : text(terminal_text(raw)), style(look) {}

Line& operator+=(Line& line, const Span& span) {
  if (!line.empty() && line.back().style == span.style) {
    line.back().text += span.text;
  } else if (!span.text.empty()) {
    line.push_back(span);
  }
  return line;
}

Line& operator+=(Line& line, const Line& more) {
  for (const Span& span : more) line += span;
  return line;
}

std::size_t width_of(const Line& line) {
  std::size_t width = 0;
  for (const Span& span : line) width += display_width(span.text);
  return width;
}

Line fitted(const Line& line, std::size_t width, std::size_t first) {
  const std::size_t last = first + width;
  Line result;
  std::size_t column = 0;
  for (const Span& span : line) {
    Span part("", span.style);
    for_each_character(span, [&](std::string_view bytes) {
      const std::size_t begin = column;
      column += display_width(bytes);
      if (begin >= first && column <= last && column > first) {
        part.text += bytes;
      } else if (column > first && begin < last && width > 0) {
        part.text += ' ';
      }
    });
    result += part;
  }
  return result += Span(std::string(last - std::clamp(column, first, last), ' '));
}

Line justified(const Line& left, const Line& right, std::size_t width) {
  const std::size_t right_width = std::min(width_of(right), width);
  Line line = fitted(left, width - right_width);
  return line += fitted(right, right_width);
}

Line highlighted(Line line) {
  for (Span& span : line) span.style = {.bold = span.style.bold, .reverse = true};
  return line;
}

std::string plain_text(const Line& line) {
  std::string text;
  for (const Span& span : line) text += span.text;
  return text;
}

std::string colored_text(const Line& line) {
  std::string text;
  for (const Span& span : line) {
    const bool plain = span.style == Style{};
    if (!plain) text.append(sequence_start).append(codes_of(span.style)) += 'm';
    text += span.text;
    if (!plain) text.append(sequence_start) += 'm';
  }
  return text;
}

Lines lines_of_text(std::string_view text) {
  Lines lines;
  Style style;
  while (!text.empty()) {
    std::string_view rest = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(rest.size() + 1, text.size()));
    Line& line = lines.emplace_back();
    while (!rest.empty()) {
      const std::size_t start = std::min(rest.find(sequence_start), rest.size());
      const std::size_t end = rest.find_first_not_of("0123456789;", start + sequence_start.size());
      const bool sets_style = end != std::string_view::npos && rest[end] == 'm';
      line += Span(rest.substr(0, sets_style ? start : end), style);
      if (sets_style) style = with_codes(style, rest.substr(0, end).substr(start + sequence_start.size()));
      rest.remove_prefix(std::min(sets_style ? end + 1 : end, rest.size()));
    }
  }
  return lines;
}

}  // namespace timehist::tui
