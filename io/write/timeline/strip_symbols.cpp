#include "io/write/timeline/strip_symbols.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "core/views/timeline/cast.h"
#include "io/base/name_forms.h"
#include "io/write/timeline/labels.h"

namespace timehist {
namespace {

namespace symbol {
constexpr char running = '#';
constexpr char briefly = '+';
constexpr char waiting = '!';
constexpr char blocked = '=';
constexpr char asleep = '-';
constexpr char idle = '.';
constexpr char interrupts = '^';
constexpr char others = '*';
constexpr char others_partly = ':';
constexpr char others_briefly = ',';
constexpr char no_data = '?';
constexpr char lowest_bar = 1;  // This and the next seven stand for `load_bars`.
}  // namespace symbol

constexpr std::array<std::string_view, 8> load_bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr Nanos least_visible_share = 10;  // A divisor.

bool is_bar(char c) { return c < symbol::lowest_bar + std::ssize(load_bars); }

tui::Style style_of_symbol(char c) {
  using enum tui::Color;
  constexpr std::array letter_colors{Cyan, Magenta, Yellow, Blue};
  if (std::isalpha(c)) return {letter_colors[(std::toupper(c) - 'A') % letter_colors.size()]};
  switch (std::isdigit(c) ? symbol::running : c) {
    case symbol::running: return {.color = Green, .bold = true};
    case symbol::briefly: return {Green};
    case symbol::waiting: return {.color = Red, .bold = true};
    case symbol::blocked: return {Magenta};
    case symbol::no_data: return {.dim = true, .reverse = true};
    case symbol::asleep:
    case symbol::others_briefly:
    case symbol::lowest_bar:
    case symbol::idle: return tui::dim;
    default: return {};
  }
}

char thread_symbol(const ThreadLane& lane, const TimeGrid& grid, std::size_t i, Nanos least_delay) {
  const ThreadCell& cell = lane.cells[i];
  const Interval column = grid[i];
  // A delay longer than a column fills most of some column anyway, unless an end of the window cuts it.
  const bool may_vanish = cell.worst_delay <= column.length() || i == 0 || i + 1 == grid.size();
  if (may_vanish && lane.shows_delay_in(cell) && cell.worst_delay >= least_delay) return symbol::waiting;
  if (lane.lacks_data(cell, column)) return symbol::no_data;
  const Nanos most = std::max({cell.running, cell.waiting, cell.blocked, cell.asleep});
  if (most == 0) return ' ';
  if (cell.running == most && 2 * cell.known_time() >= column.length()) return symbol::running;
  if (cell.waiting == most) return symbol::waiting;
  if (cell.blocked == most) return symbol::blocked;
  return cell.running > 0 ? symbol::briefly : symbol::asleep;
}

void add_if_used(Legend& legend, const std::array<bool, 128>& used, char c, std::string_view meaning) {
  if (used[c]) legend.push_back({painted({&c, 1}), std::string(meaning)});
}

}  // namespace

StripSymbols::StripSymbols(const Strip& strip, const NameTable& names, SymbolChoice choice)
    : names_(names), choice_(std::move(choice)) {
  give_out_keys(strip);
  if (choice_.initials) use_initials();
  const TimeGrid& grid = strip.grid();
  for (const CpuLane& lane : strip.cpus()) {
    std::string& symbols = cpus_.emplace_back(grid.size(), ' ');
    for (std::size_t i = 0; i < grid.size(); ++i) on_cpus_[symbols[i] = cpu_symbol(lane.cells[i], grid[i])] = true;
  }
  for (const ThreadLane& lane : strip.threads()) {
    std::string& symbols = threads_.emplace_back(grid.size(), ' ');
    for (std::size_t i = 0; i < grid.size(); ++i)
      on_threads_[symbols[i] = thread_symbol(lane, grid, i, choice_.least_delay)] = true;
  }
}

// Selected tasks get # or, if there are several, digits. The others get letters.
void StripSymbols::give_out_keys(const Strip& strip) {
  const std::vector<TaskRef> cast = cast_of(strip, strip.grid()[0].length() / least_visible_share);
  const bool alone = std::count_if(cast.begin(), cast.end(), [this](auto& task) { return is_selected(task); }) == 1;
  char digit = '1';
  for (const TaskRef& task : cast) {
    if (is_selected(task) ? digit > '9' : letters_ == std::min(choice_.most_letters, alphabet.size())) continue;
    keys_[task.id] = !is_selected(task) ? alphabet[letters_++] : alone ? symbol::running : digit++;
    keyed_.push_back(task);
  }
  std::stable_partition(keyed_.begin(), keyed_.end(), [this](auto& task) { return is_selected(task); });
}

// Each gets the first letter of its name that no older task has.
void StripSymbols::use_initials() {
  std::vector<TaskRef> by_age = keyed_;
  std::ranges::sort(by_age, {}, &TaskRef::id);
  std::string free(alphabet);
  for (const TaskRef& task : by_age) {
    if (is_selected(task)) continue;
    std::size_t place = std::string::npos;
    for (const unsigned char c : names_[task.name]) {
      if (place == std::string::npos) place = free.find(static_cast<char>(std::toupper(c)));
    }
    if (place == std::string::npos) place = index_of(task.id) % free.size();
    keys_[task.id] = free[place];
    free.erase(place, 1);
  }
}

char StripSymbols::cpu_symbol(const CpuCell& cell, Interval column) const {
  if (cell.lacks_data(column)) return symbol::no_data;
  if (2 * cell.interrupts > column.length()) return symbol::interrupts;
  if (!cell.task.exists()) return symbol::idle;
  const auto found = keys_.find(cell.task.id);
  const bool busy = cell.busy >= cell.idle;
  if (is_selected(cell.task)) return !busy ? symbol::briefly : found == keys_.end() ? symbol::running : found->second;
  const bool is_slight =
      choice_.load != SymbolChoice::Load::Coarse && cell.task_time < column.length() / least_visible_share;
  if (found == keys_.end() || is_slight) return load_symbol(cell);
  return busy ? found->second : static_cast<char>(std::tolower(found->second));
}

char StripSymbols::load_symbol(const CpuCell& cell) const {
  const Nanos eighths = std::min<Nanos>(cell.busy / ((cell.busy + cell.idle) / 8 + 1), 7);
  if (choice_.load == SymbolChoice::Load::Bars) return static_cast<char>(symbol::lowest_bar + eighths);
  if (cell.busy >= cell.idle) return symbol::others;
  return choice_.load == SymbolChoice::Load::Marks && eighths > 0 ? symbol::others_partly : symbol::others_briefly;
}

Legend StripSymbols::cpu_legend() const {
  Legend legend;
  if (choice_.own_thread.exists() && (on_cpus_[symbol::running] || on_cpus_[symbol::briefly]))
    legend.push_back({painted(std::string{symbol::running, symbol::briefly}), lane_label(choice_.own_thread, names_)});
  bool lower_case = false;
  for (const TaskRef& task : keyed_) {
    const char key = keys_.at(task.id);
    const bool lower = std::isalpha(key) && on_cpus_[std::tolower(key)];
    lower_case |= lower;
    const bool plain = key == symbol::running && choice_.brief;
    if ((on_cpus_[key] || lower) && !plain) legend.push_back({painted({&key, 1}), lane_label(task, names_)});
  }
  const bool is_coarse = choice_.load == SymbolChoice::Load::Coarse;
  if (lower_case) legend.push_back({{"a-z"}, is_coarse ? "likewise, mostly idle" : "mostly idle"});
  if (!choice_.brief) add_if_used(legend, on_cpus_, symbol::briefly, "selected, mostly idle");
  if (!choice_.brief && (keyed_.empty() || keys_.at(keyed_.front().id) != symbol::running))
    add_if_used(legend, on_cpus_, symbol::running, "other selected tasks");
  if (is_coarse) {
    add_if_used(legend, on_cpus_, symbol::others, "other tasks");
    add_if_used(legend, on_cpus_, symbol::others_briefly, "other tasks, mostly idle");
  } else {
    const std::string_view steps = choice_.load == SymbolChoice::Load::Bars ? "\1\2\3\4\5\6\7\10" : ",:*";
    if (std::ranges::any_of(steps, [this](char c) { return on_cpus_[c]; })) {
      legend.push_back({painted(std::string{steps.front(), steps[steps.size() / 2], steps.back()}), "load of others"});
    }
  }
  add_if_used(legend, on_cpus_, symbol::interrupts, "interrupts");
  add_if_used(legend, on_cpus_, symbol::idle, "idle");
  if (!choice_.brief || !on_threads_[symbol::no_data]) add_if_used(legend, on_cpus_, symbol::no_data, "no data");
  return legend;
}

Legend StripSymbols::thread_legend() const {
  Legend legend;
  add_if_used(legend, on_threads_, symbol::waiting, !choice_.brief ? "waiting for a CPU" : "waiting");
  add_if_used(legend, on_threads_, symbol::running, "running");
  add_if_used(legend, on_threads_, symbol::briefly, "ran briefly");
  add_if_used(legend, on_threads_, symbol::blocked, "blocked (D)");
  add_if_used(legend, on_threads_, symbol::asleep, "asleep");
  add_if_used(legend, on_threads_, symbol::no_data, "no data");
  return legend;
}

tui::Line painted(std::string_view symbols) {
  tui::Line line;
  for (const char& c : symbols)
    line += tui::Span(is_bar(c) ? load_bars[c - symbol::lowest_bar] : std::string_view(&c, 1), style_of_symbol(c));
  return line;
}

tui::Lines legend_lines(std::string_view title, const Legend& legend, std::size_t width) {
  tui::Lines lines;
  for (const auto& [key, meaning] : legend) {
    tui::Line entry{"  "};
    (entry += key) += " " + meaning;
    if (lines.empty() || width_of(lines.back()) + width_of(entry) > width)
      lines.push_back({pad_right(lines.empty() ? title : "", title.size())});
    lines.back() += entry;
  }
  return lines;
}

}  // namespace timehist
