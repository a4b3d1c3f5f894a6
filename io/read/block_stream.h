// Copying a file out of the kernel is a third of the work of reading it, and the only part that need not be done in
// order. Here each block makes one batch of events, and the thread that will decode a block can fetch it beforehand.
#pragma once

#include <array>
#include <atomic>
#include <exception>

#include "io/read/file.h"

namespace timehist {

class BlockStream : public ByteStream {
 public:
  // `readers` is how many threads take turns to read.
  BlockStream(File file, std::uint64_t offset, std::uint64_t count, std::size_t readers);

  std::size_t read(std::span<char> into) override;
  std::span<char> lend(std::string_view kept) override;
  bool ends_batch() const override { return true; }

  // At the end of a turn: the block that this thread will need in its next.
  std::uint64_t block_for_next_turn() const { return taken_ + slots_.size() / 2 - 1; }
  // Any thread may call it at any time, with a block that it was told of.
  void fetch(std::uint64_t block);

 private:
  static constexpr std::size_t block_size = 384 << 10;  // Stays in the second-level cache.
  static constexpr std::size_t headroom = 4096;         // For the record that the block before left unfinished.

  // It holds every block whose number leaves the same remainder, one after another.
  struct alignas(128) Slot {
    std::unique_ptr<std::array<char, headroom + block_size>> bytes;
    std::size_t size = 0;
    std::exception_ptr failure;
    std::atomic<std::uint64_t> claimed = 0;  // How many of its blocks a thread has begun to fetch,
    std::atomic<std::uint64_t> fetched = 0;  // and finished.
  };

  File file_;
  std::uint64_t offset_;
  std::uint64_t size_;
  std::vector<Slot> slots_;  // Two for each reader, since a block is still needed when the next is taken.
  std::uint64_t taken_ = 0;
  std::span<char> unread_;  // Of the last block, if read() took only some of it.
};

}  // namespace timehist
