// Draws any window of a History in a time that depends on the size of the picture, and hardly on the trace's length.
// It keeps the sums of each busy lane in blocks of a fixed number of entries. A block that lies inside a column is
// added whole, and only the blocks at the columns' edges are read.
//
// All times are exact. Of a block's tasks only the one that ran longest competes for its column's letter.
#pragma once

#include <map>

#include "core/views/timeline/strip.h"
#include "core/why/history/history.h"

namespace timehist {

class Digest {
 public:
  explicit Digest(const History& history, std::size_t block_size = 128);

  Strip draw(const StripPlan& plan) const;

 private:
  const History& history_;
  std::map<CpuId, Strip> cpus_;  // Each has one lane, whose columns are the blocks.
  std::map<TaskId, Strip> threads_;
};

}  // namespace timehist
