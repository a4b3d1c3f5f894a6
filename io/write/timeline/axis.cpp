#include "io/write/timeline/axis.h"

#include <fmt/core.h>

namespace timehist {
namespace {

std::string seconds_with_decimals(Nanos time, int decimals) {
  std::string text = fmt::format("{}.{:09}", time / second, time % second);
  text.resize(text.size() - (decimals > 0 ? 9 - decimals : 10));
  return text;
}

}  // namespace

std::vector<Tick> axis_ticks(Interval window, std::size_t characters) {
  constexpr std::size_t room_between = 4;
  for (Nanos power = 1, decimals = 9;; power *= 10, --decimals) {
    const std::size_t width = seconds_with_decimals(window.end, static_cast<int>(decimals)).size() + room_between;
    const auto most = static_cast<Nanos>(std::max<std::size_t>(characters / width, 1));
    for (const Nanos step : {power, 2 * power, 5 * power}) {
      if (step * most < window.length()) continue;
      std::vector<Tick> ticks;
      for (Nanos time = (window.begin + step - 1) / step * step; time <= window.end; time += step) {
        ticks.push_back({time, seconds_with_decimals(time, static_cast<int>(decimals))});
      }
      return ticks;
    }
  }
}

AxisText axis_text(const TimeGrid& grid, std::size_t width) {
  AxisText axis{"", std::string(grid.size(), ' ')};
  for (const Tick& tick : axis_ticks(grid.window(), grid.size())) {
    const std::size_t column = grid.column_of(tick.time);
    if (column + tick.label.size() > width) break;
    axis.labels.resize(column, ' ');
    axis.labels += tick.label;
    axis.marks[column] = '|';
  }
  return axis;
}

std::string exact_time_text(Nanos time) {
  int decimals = 9;
  for (Nanos rest = time; decimals > 1 && rest % 10 == 0; rest /= 10) --decimals;
  return seconds_with_decimals(time, decimals);
}

}  // namespace timehist
