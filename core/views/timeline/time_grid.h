// Cuts a stretch of time into columns.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/time.h"

namespace timehist {

class TimeGrid {
 public:
  // Of equal length, give or take a nanosecond. It has fewer if the window has fewer nanoseconds, and always one.
  TimeGrid(Interval window, std::size_t columns) : window_(window) {
    const Nanos length = window.length();
    const Nanos count = std::clamp<Nanos>(static_cast<Nanos>(columns), 1, std::max<Nanos>(length, 1));
    for (Nanos i = 0; i <= count; ++i) edges_.push_back(window.begin + length / count * i + length % count * i / count);
    columns_per_nano_ = length > 0 ? static_cast<double>(count) / static_cast<double>(length) : 0;
  }
  // Between these times, which are at least two and in order.
  explicit TimeGrid(std::vector<Nanos> edges) : window_{edges.front(), edges.back()}, edges_(std::move(edges)) {}

  Interval window() const { return window_; }
  std::size_t size() const { return edges_.size() - 1; }
  Interval operator[](std::size_t column) const { return {edges_[column], edges_[column + 1]}; }

  // Of a time within the window.
  std::size_t column_of(Nanos time) const {
    const auto guess = static_cast<std::int64_t>(static_cast<double>(time - window_.begin) * columns_per_nano_);
    const std::size_t column = std::min(static_cast<std::size_t>(guess), size() - 1);
    if (edges_[column] <= time && time < edges_[column + 1]) return column;
    return std::upper_bound(edges_.begin() + 1, edges_.end() - 1, time) - (edges_.begin() + 1);
  }

  // Calls function(column, nanoseconds) for each column that shares any time with `interval`.
  template <typename Function>
  void spread(Interval interval, Function&& function) {
    auto [from, to] = interval.clipped_to(window_);
    if (from >= to) return;
    if (edges_[latest_] <= from && to <= edges_[latest_ + 1]) [[likely]]
      return function(latest_, to - from);
    for (std::size_t column = column_of(from); from < to; from = edges_[++column]) {
      function(latest_ = column, std::min(to, edges_[column + 1]) - from);
    }
  }

 private:
  Interval window_;
  std::vector<Nanos> edges_;
  double columns_per_nano_ = 0;
  std::size_t latest_ = 0;  // The column that spread() last reached, which mostly holds the next interval whole.
};

}  // namespace timehist
