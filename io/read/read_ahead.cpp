#include "io/read/read_ahead.h"

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <exception>
#include <thread>

#include "io/pool.h"

namespace timehist {
namespace {

class ReadAhead : public ByteStream {
 public:
  static constexpr std::size_t block_size = InputBuffer::default_capacity;

  ReadAhead(File file, std::uint64_t offset, std::uint64_t end)
      : file_(std::move(file)), ordered_to_(offset), end_(end) {
    for (std::size_t i = 0; i + 1 < blocks_.size(); ++i) order(blocks_[i]);
  }
  ~ReadAhead() noexcept override {
    tasks_.cancel();
    tasks_.wait();
  }

  std::size_t read(std::span<char> into) override {
    if (unread_.empty()) unread_ = lend({});
    const std::size_t count = std::min(into.size(), unread_.size());
    std::copy_n(unread_.begin(), count, into.begin());
    unread_ = unread_.subspan(count);
    return count;
  }

  std::span<char> lend(std::string_view kept) override {
    if (!unread_.empty() || kept.size() > headroom) return {};
    Block& block = blocks_[taken_ % blocks_.size()];
    fetch(block);
    while (!block.done) std::this_thread::yield();
    if (block.failure) std::rethrow_exception(block.failure);
    if (block.size == 0) return {};
    char* const begin = block.bytes->data() + headroom - kept.size();
    std::copy(kept.begin(), kept.end(), begin);
    order(blocks_[(taken_++ + blocks_.size() - 1) % blocks_.size()]);  // The one that held `kept`.
    return {begin, kept.size() + block.size};
  }

 private:
  static constexpr std::size_t headroom = 4096;

  using Bytes = std::array<char, headroom + block_size>;
  struct alignas(128) Block {
    PoolPerThread<Bytes>::Loan bytes;
    std::uint64_t offset = 0;
    std::size_t size = 0;
    std::exception_ptr failure;
    std::atomic<bool> wanted = false;
    std::atomic<bool> done = false;
  };

  void order(Block& block) {
    block.bytes.reset();
    block.offset = ordered_to_;
    block.size = std::min<std::uint64_t>(block_size, end_ - ordered_to_);
    ordered_to_ += block.size;
    block.done = false;
    block.wanted = true;
    tasks_.run([this, &block] { fetch(block); });
  }

  // Whoever comes first does it: an idle thread, or the reader when it needs the block.
  void fetch(Block& block) {
    if (!block.wanted.exchange(false)) return;
    try {
      block.bytes = pool_.borrow();
      std::size_t size = 0;
      for (std::size_t more = 1; more > 0 && size < block.size; size += more) {
        more = file_.read_at(block.offset + size, {block.bytes->data() + headroom + size, block.size - size});
      }
      block.size = size;
    } catch (const std::exception&) {
      block.failure = std::current_exception();
    }
    block.done = true;
  }

  File file_;
  std::uint64_t ordered_to_;
  std::uint64_t end_;
  PoolPerThread<Bytes> pool_;
  std::array<Block, 4> blocks_;
  std::size_t taken_ = 0;
  std::span<char> unread_;  // Of the last block, if read() took only some of it.
  tbb::task_group tasks_;
};

}  // namespace

std::unique_ptr<ByteStream> read_ahead(const File& file, std::uint64_t offset, std::uint64_t count) {
  count = std::min(count, file.size() - std::min(offset, file.size()));
  if (count < 8 * ReadAhead::block_size || tbb::this_task_arena::max_concurrency() == 1)
    return file.stream(offset, count);
  return std::make_unique<ReadAhead>(file, offset, offset + count);
}

}  // namespace timehist
