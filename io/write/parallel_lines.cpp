#include "io/write/parallel_lines.h"

#include <tbb/parallel_pipeline.h>

#include <algorithm>

namespace timehist {

void write_lines(std::size_t rows, const std::function<void(std::size_t row, std::string& text)>& append, Output& out) {
  constexpr std::size_t block_rows = 512;
  constexpr std::size_t blocks_in_flight = 8;
  const auto format = [&](std::size_t first) {
    std::string text;
    for (std::size_t row = first; row < std::min(first + block_rows, rows); ++row) append(row, text);
    return text;
  };
  if (rows <= block_rows) return out.write(format(0));
  std::size_t next = 0;
  const auto issue = [&](tbb::flow_control& flow) {
    if (next >= rows) flow.stop();
    return (next += block_rows) - block_rows;
  };
  constexpr auto in_order = tbb::filter_mode::serial_in_order;
  tbb::parallel_pipeline(
      blocks_in_flight,
      tbb::make_filter<void, std::size_t>(in_order, issue) &
          tbb::make_filter<std::size_t, std::string>(tbb::filter_mode::parallel, format) &
          tbb::make_filter<std::string, void>(in_order, [&out](const std::string& text) { out.write(text); }));
}

}  // namespace timehist
