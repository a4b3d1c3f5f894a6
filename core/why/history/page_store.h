// Bytes that are written once and read at random. The first stay in memory, and the rest spill to a file.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace timehist {

// Core has no files of its own. These throw Error.
class Spill {
 public:
  virtual ~Spill() = default;
  virtual void write(std::uint64_t offset, std::span<const std::byte> bytes) = 0;
  virtual void read(std::uint64_t offset, std::span<std::byte> bytes) = 0;
};

class PageStore {
 public:
  static constexpr std::size_t default_budget = 48 << 20;

  // With no spill it takes no pages.
  PageStore(Spill* spill, std::size_t budget) : spill_(spill), blocks_kept_(budget / block_size) {}

  bool takes_pages() const { return spill_ != nullptr; }

  // Returns the page's offset. A page is far smaller than a block.
  std::uint64_t add(std::span<const std::byte> page);
  // Null if the page is not in memory, and then read() gives it.
  std::byte* find(std::uint64_t offset) const;
  void read(std::uint64_t offset, std::span<std::byte> page) const { spill_->read(offset - kept_size(), page); }
  void rewrite(std::uint64_t offset, std::span<const std::byte> page) { spill_->write(offset - kept_size(), page); }

 private:
  static constexpr std::size_t block_size = 256 << 10;
  struct alignas(4096) Block : std::array<std::byte, block_size> {};

  std::uint64_t kept_size() const { return std::uint64_t{blocks_kept_} * block_size; }

  Spill* spill_;
  std::size_t blocks_kept_;
  std::vector<std::unique_ptr<Block>> blocks_;  // After those that are kept comes the one that is being filled.
  std::uint64_t block_count_ = 0;
  std::size_t used_ = block_size;  // Of the last block.
};

}  // namespace timehist
