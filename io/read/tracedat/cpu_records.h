// One CPU's records in one buffer of a trace.dat file, in time order. It holds a few pages at a time.
#pragma once

#include "io/read/tracedat/tracedat_header.h"

namespace timehist {

class CpuRecords {
 public:
  // `unpacker` may be shared. `readers` is how many of these are open at once, which sets each one's share of memory.
  CpuRecords(const File& file, const DatBuffer& buffer, const CpuExtent& extent, Unpacker* unpacker,
             std::size_t readers);

  // Moves to the next record, or returns false. After an Error, the next call goes on behind the damage.
  bool next() { return page_.next() || next_page(); }
  void skip_page() { page_ = {}; }

  std::uint64_t time() const { return page_.time(); }
  std::string_view record() const { return page_.record(); }
  std::uint64_t position() const { return offset_; }  // In the file, of what is still to be loaded.
  std::uint64_t page_position() const;                // Of the current page, or of the block that holds it.
  bool cut() const { return cut_; }                   // The file ended before this CPU's data did.

  // A loss before the current record, as RingPage::lost() tells it. The caller clears it.
  std::optional<std::uint64_t> lost;

 private:
  bool next_page();
  bool load_pages();
  bool load_block();

  const File* file_;
  const DatBuffer* buffer_;
  Unpacker* unpacker_;
  std::size_t memory_limit_;
  std::size_t read_size_;
  std::uint64_t offset_;
  std::uint64_t loaded_from_;
  std::uint64_t left_;  // Bytes, or compressed blocks.
  bool cut_ = false;
  std::vector<char> pages_;
  std::size_t used_ = 0;  // Of pages_.
  RingPage page_;
};

// Finds where each CPU's data lies between two offsets, for a file that has lost its table. `cpu` is left 0.
std::vector<CpuExtent> find_extents(const File& file, const DatBuffer& buffer, std::uint64_t begin, std::uint64_t end);

}  // namespace timehist
