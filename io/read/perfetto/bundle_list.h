// Where a Perfetto trace's bundles of ftrace events lie, in the order of their first events. Perfetto stores them in
// the order in which it got round to each CPU, which may be seconds off. A long list is sorted on disk.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/base/ids.h"
#include "core/base/time.h"
#include "io/read/bytes/file.h"

namespace timehist {

struct BundlePlace {
  Nanos earliest = 0;
  std::uint64_t offset = 0;
  std::uint32_t size = 0;
  std::uint32_t lane = 0;     // Into PerfettoIndex::lanes.
  std::uint32_t symbols = 0;  // Which of the tables of kernel symbols its events refer to.
  bool is_copy = false;       // It came out of a compressed packet, and `offset` is in the list's own file.
  bool loss_before = false;
  bool loss_inside = false;
  bool loss_after = false;
};

class BundleList {
 public:
  explicit BundleList(std::size_t most_in_memory = 1 << 16) : most_in_memory_(most_in_memory) {}

  // These throw Error if the temporary file cannot be written.
  std::uint64_t keep_copy(std::string_view bytes);
  void add(const BundlePlace& place);
  void finish();

  class Reader {
   public:
    Reader(const BundleList& list, const File& trace);

    const BundlePlace* next() const { return runs_.empty() ? nullptr : &runs_.front().place(); }
    void pop();
    const File& file_of(const BundlePlace& place) const { return place.is_copy ? *list_.spilled_ : trace_; }

   private:
    struct Run {
      std::vector<BundlePlace> window;
      std::size_t at = 0;
      std::uint64_t offset = 0;  // Of the places that are still on disk,
      std::size_t left = 0;      // and their number.

      const BundlePlace& place() const { return window[at]; }
    };
    static bool later(const Run& a, const Run& b);
    bool refill(Run& run) const;

    const BundleList& list_;
    const File& trace_;
    std::vector<Run> runs_;  // A heap.
  };

 private:
  std::size_t most_in_memory_;
  std::vector<BundlePlace> places_;
  std::vector<std::uint64_t> run_offsets_;  // Each run on disk has `most_in_memory_` places.
  Descriptor spill_;
  std::uint64_t spill_size_ = 0;
  std::unique_ptr<File> spilled_;
};

}  // namespace timehist
