#include "io/write/top/board_lines.h"

#include <fmt/core.h>

#include <algorithm>

#include "io/base/name_forms.h"
#include "io/base/units.h"
#include "io/write/top/top_words.h"

namespace timehist {
namespace {

constexpr std::size_t heading_rows = 3;
constexpr std::size_t cause_rows = 3;
constexpr std::size_t bar_width = 8;
constexpr std::size_t time_width = 8;

struct KindLook {
  char letter;
  tui::Color color;
};
constexpr std::array<KindLook, loss_kind_count> kind_looks{{{'Q', tui::Color::Yellow},
                                                            {'T', tui::Color::Red},
                                                            {'L', tui::Color::Magenta},
                                                            {'I', tui::Color::Blue},
                                                            {'M', tui::Color::Cyan},
                                                            {'B', tui::Color::Green},
                                                            {'O', tui::Color::Default}}};

// A rule, the selected row's figures and cause, and the footer. A low screen does without all but the last.
std::size_t rows_below(tui::Size size) { return size.rows >= 14 ? cause_rows + 3 : 1; }

std::string loss_or_dash(Nanos time) { return time > 0 ? duration_text(time) : "-"; }

// Each letter stands for an eighth of the lost time.
tui::Line division_bar(const BoardRow& row) {
  const std::array<Nanos, loss_kind_count> times = by_kind(row.losses.lost);
  const Nanos total = row.losses.total();
  tui::Line bar;
  Nanos so_far = 0;
  std::size_t drawn = 0;
  for (std::size_t kind = 0; kind < loss_kind_count && total > 0; ++kind) {
    so_far += times[kind];
    const auto end = static_cast<std::size_t>((2 * Nanos{bar_width} * so_far + total) / (2 * total));
    bar += tui::Span(std::string(end - std::exchange(drawn, end), kind_looks[kind].letter),
                     row.alarm() ? tui::Style{kind_looks[kind].color} : tui::dim);
  }
  return tui::fitted(bar, bar_width);
}

// Each step is about three times the last, from 1 ms.
std::string history_text(const BoardRow& row, const BoardScreen& board) {
  static constexpr std::array<std::string_view, 9> blocks{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  static constexpr std::string_view plain = "._-=+*%#@";
  static constexpr std::array<Nanos, 8> steps{1, 3, 10, 30, 100, 300, 1000, 3000};
  std::string text(board.history_length - std::min(board.history_length, row.history.size()), ' ');
  for (const Nanos worst : row.history) {
    const std::size_t step = std::ranges::upper_bound(steps, worst / millisecond) - steps.begin();
    text += board.has_unicode ? blocks[step] : plain.substr(step, 1);
  }
  return text;
}

class BoardColumns {
 public:
  BoardColumns(const BoardScreen& board, std::size_t width) : board_(board), shows_total_(width >= 100) {
    std::size_t longest = 12;
    for (const BoardRow& row : board.rows) longest = std::max(longest, tui::width_of({label_of(row)}));
    name_width_ = std::min(longest, std::max<std::size_t>(width, 40) * 2 / 7);
  }

  tui::Line heading() const {
    const auto title = [this](std::string_view text, RowOrder order) {
      return tui::Span(text, {.bold = true, .underline = board_.layout.order == order});
    };
    std::string name(grouping_name(board_.layout.grouping));
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
    return joined({{title(name, RowOrder::Name)},
                   {title("WORST", RowOrder::WorstStall), " "},
                   {title("LOST", RowOrder::LostTime)},
                   {{"LOST TO", tui::bold}},
                   {title("P99 DLY", RowOrder::Delay)},
                   {{"HISTORY", tui::bold}},
                   {{"CAUSE", tui::bold}}});
  }

  tui::Line of(const BoardRow& row) const {
    const StallCause* alarm = row.alarm();
    const tui::Style calm = alarm ? tui::Style{} : tui::dim;
    const tui::Style loud = alarm ? tui::Style{.color = tui::Color::Red, .bold = true} : tui::dim;
    const WorstStall& worst = row.losses.worst;
    tui::Line cause;
    if (alarm) cause = {{verdict_words(*alarm), tui::bold}, " " + culprit_words(*alarm)};
    return joined({{{label_of(row), alarm ? tui::bold : tui::Style{}}},
                   {{loss_or_dash(worst.lost) + (worst.open ? "+" : " "), loud}},
                   {{loss_or_dash(row.losses.total()), calm}},
                   division_bar(row),
                   {{known(row.p99_delay()) ? duration_text(row.p99_delay()) : "-", calm}},
                   {{history_text(row, board_), calm}},
                   cause});
  }

 private:
  std::string label_of(const BoardRow& row) const { return group_label(row.who, board_.layout.grouping); }

  // A path's end tells more than its start.
  tui::Line fitted_name(const tui::Line& name) const {
    const std::size_t width = tui::width_of(name);
    if (width <= name_width_) return tui::fitted(name, name_width_);
    tui::Line cut{{"~", tui::dim}};
    if (board_.layout.grouping == Grouping::Cgroup)
      return cut += tui::fitted(name, name_width_ - 1, width + 1 - name_width_);
    tui::Line start = tui::fitted(name, name_width_ - 1);
    return start += cut;
  }

  tui::Line joined(const std::vector<tui::Line>& cells) const {
    tui::Line line = fitted_name(cells[0]);
    line += tui::justified({}, cells[1], time_width + 1);
    if (shows_total_) (line += tui::justified({}, cells[2], time_width)) += tui::Span(" ");
    (line += tui::Span(" ")) += tui::fitted(cells[3], bar_width);
    line += tui::justified({}, cells[4], time_width);
    (line += tui::Span(" ")) += tui::fitted(cells[5], board_.history_length);
    return (line += tui::Span(" ")) += cells[6];
  }

  const BoardScreen& board_;
  bool shows_total_;
  std::size_t name_width_ = 0;
};

tui::Line summary_of(const BoardScreen& board) {
  if (!known(board.covered)) return {{"Learning what is usual for each thread ...", tui::dim}};
  const std::string_view noun = grouping_name(board.layout.grouping);
  const std::string all = counted(board.rows.size(), noun, noun == "process" ? "processes" : "") +
                          (board.layout.search.empty() ? "" : " with '" + board.layout.search + "'");
  const auto stalled = std::ranges::count_if(board.rows, [](const BoardRow& it) { return it.alarm() != nullptr; });
  const std::string since = " in the last " + duration_text(board.covered) + ".";
  tui::Line line{stalled == 0 ? tui::Span("Nothing stands out among " + all + since, {tui::Color::Green})
                              : tui::Span(fmt::format("{} of {} stalled{}", stalled, all, since),
                                          {.color = tui::Color::Red, .bold = true})};
  if (board.has_gaps) line += tui::Span(" Events were lost.", {.color = tui::Color::Yellow, .bold = true});
  return line;
}

tui::Lines details_of(const BoardRow& row, Grouping grouping, std::size_t width) {
  tui::Line figures{{group_label(row.who, grouping), tui::bold}};
  const Nanos total = row.losses.total();
  figures += total > 0 ? " lost " + duration_text(total) + ":" : " had no stall.";
  const std::array<Nanos, loss_kind_count> times = by_kind(row.losses.lost);
  for (std::size_t kind = 0; kind < loss_kind_count; ++kind) {
    if (times[kind] == 0 || 100 * times[kind] < total) continue;
    figures += tui::Span(fmt::format("  {}", kind_looks[kind].letter), {.color = kind_looks[kind].color, .bold = true});
    figures += fmt::format(" {} {}", loss_kind_names[kind], share_text(times[kind], total));
  }
  tui::Lines lines =
      row.alarm() ? tui::lines_of_text(wrapped(terminal_text(row.alarm()->cause), 0, width)) : tui::Lines{};
  lines.insert(lines.begin(), figures);
  return lines;
}

}  // namespace

std::size_t room_for_rows(tui::Size size) {
  return std::max(size.rows, heading_rows + rows_below(size) + 1) - heading_rows - rows_below(size);
}

tui::Lines board_lines(const BoardScreen& board, tui::Size size) {
  const BoardColumns columns(board, size.columns);
  tui::Lines lines{tui::justified({{"timehist top", tui::bold},
                                   {board.state.empty() ? "" : "  " + board.state, {tui::Color::Yellow}}},
                                  {board.clock}, size.columns),
                   summary_of(board), columns.heading()};
  const std::size_t end = std::min(board.rows.size(), board.first_shown + room_for_rows(size));
  for (std::size_t i = board.first_shown; i < end; ++i) {
    const tui::Line line = columns.of(board.rows[i]);
    lines.push_back(i == board.selected ? tui::highlighted(tui::fitted(line, size.columns)) : line);
  }
  lines.resize(heading_rows + room_for_rows(size));
  if (rows_below(size) > 1 && board.selected < board.rows.size()) {
    std::string rule;
    for (std::size_t i = 0; i < size.columns; ++i) rule += board.has_unicode ? "─" : "-";
    lines.push_back({{rule, tui::dim}});
    for (tui::Line& line : details_of(board.rows[board.selected], board.layout.grouping, size.columns))
      lines.push_back(std::move(line));
  }
  lines.resize(std::max<std::size_t>(size.rows, 1) - 1);
  lines.push_back(board.footer);
  return lines;
}

}  // namespace timehist
