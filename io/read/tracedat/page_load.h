// A few pages of one CPU: read, unpacked and split into records, by whichever thread gets to it first.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/base/errands.h"
#include "io/read/tracedat/tracedat_header.h"

namespace timehist {

// What the loads of one file share.
struct PageLoader {
  PageLoader(const File& from, std::optional<Packing> packed_with) : file(from), packing(packed_with) {}

  const File& file;
  std::optional<Packing> packing;
  Errands errands;
  std::vector<std::unique_ptr<Unpacker>> unpackers{errands.worker_count()};  // Each is made at its first use.
};

class PageLoad : public Errand {
 public:
  // Plain pages, or one compressed block.
  struct Plan {
    std::uint64_t position = 0;  // In the file, of the first page or of the block's header.
    std::uint64_t offset = 0;    // Of the bytes to read,
    std::size_t stored = 0;      // and their number.
    std::size_t size = 0;        // Unpacked.
    bool is_cut = false;
    std::string damage;  // If there is nothing to read.
  };
  struct Record {
    std::uint64_t time;
    std::uint32_t offset;
    std::uint32_t size;
  };
  struct Page {
    std::uint64_t position = 0;  // In the file; of its block if it was compressed.
    std::size_t end = 0;         // Of its records.
    std::optional<std::uint64_t> lost;
    std::string damage;  // After its records.
  };

  PageLoad(PageLoader& loader, const DatBuffer& buffer) : loader_(loader), buffer_(buffer) {}

  Plan plan;
  std::vector<char> bytes;
  std::vector<Record> records;
  std::vector<Page> pages;

 private:
  void run(std::size_t worker) override;
  void unpack(std::unique_ptr<Unpacker>& unpacker);
  void split(std::size_t offset);

  PageLoader& loader_;
  const DatBuffer& buffer_;
};

}  // namespace timehist
