// One CPU's records in one buffer of a trace.dat file, in time order. It holds a few pages at a time.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "io/read/tracedat/page_load.h"

namespace timehist {

class CpuRecords {
 public:
  // `readers` is how many of these are open at once, which sets each one's share of memory. With 0 it is alone and
  // does not read ahead, so that it can be dropped at any point.
  CpuRecords(PageLoader& loader, const DatBuffer& buffer, const CpuExtent& extent, std::size_t readers);

  // Moves to the next record, or returns false. After an Error, the next call goes on behind the damage.
  bool next() {
    if (next_ == page_end_ && !next_page()) return false;
    ++next_;
    return true;
  }
  void skip_page() {
    next_ = page_end_;
    damage_.clear();
  }

  std::uint64_t time() const { return next_[-1].time; }
  std::string_view record() const { return {bytes_ + next_[-1].offset, next_[-1].size}; }
  std::uint64_t position() const { return position_; }            // In the file, of the end of what has been loaded.
  std::uint64_t page_position() const { return page_position_; }  // Of the current page, or of the block that holds it.
  bool cut() const { return cut_; }  // Once next() has returned false: the file ended before this CPU's data did.

  // A loss before the current record, as RingPage::lost() tells it. The caller clears it.
  std::optional<std::uint64_t> lost;

 private:
  bool next_page();
  bool next_load();
  bool post_load(std::size_t most_bytes);
  PageLoad::Plan plan_pages();
  std::optional<PageLoad::Plan> plan_block();

  const PageLoad::Record* next_ = nullptr;
  const PageLoad::Record* page_end_ = nullptr;
  const char* bytes_ = nullptr;
  std::span<const PageLoad::Page> pages_;  // Those of the current load that are still to come.
  std::string damage_;                     // At the end of the current page.
  std::uint64_t page_position_;
  std::uint64_t position_;

  PageLoader* loader_;
  const DatBuffer* buffer_;
  std::size_t memory_limit_;
  std::size_t read_size_;
  std::uint64_t offset_;  // Of what is not planned yet,
  std::uint64_t left_;    // and its bytes or compressed blocks.
  bool cut_ = false;
  std::optional<PageLoad::Plan> planned_;  // And not posted.
  // The current load, then those that are posted, then spare ones.
  std::vector<std::unique_ptr<PageLoad>> loads_;
  std::size_t active_ = 0;  // How many are not spare.
  std::size_t depth_ = 0;   // How many to post ahead.
  std::size_t most_bytes_ahead_;
};

// Finds where each CPU's data lies between two offsets, for a file that has lost its table. `cpu` is left 0.
std::vector<CpuExtent> find_extents(const File& file, const DatBuffer& buffer, std::uint64_t begin, std::uint64_t end);

}  // namespace timehist
