#include "core/why/history/page_store.h"

#include <sys/mman.h>

#include <algorithm>

namespace timehist {

std::uint64_t PageStore::add(std::span<const std::byte> page) {
  if (used_ + page.size() > block_size) {
    if (block_count_ > blocks_kept_) {
      rewrite((block_count_ - 1) * block_size, std::span(*blocks_.back()).first(used_));
    } else {
      blocks_.push_back(std::make_unique_for_overwrite<Block>());
      // One call costs less than a fault for each page. Where it fails, those do the same.
      madvise(blocks_.back().get(), block_size, MADV_POPULATE_WRITE);
    }
    ++block_count_;
    used_ = 0;
  }
  std::copy(page.begin(), page.end(), blocks_.back()->begin() + used_);
  used_ += page.size();
  return (block_count_ - 1) * block_size + used_ - page.size();
}

std::byte* PageStore::find(std::uint64_t offset) const {
  const std::uint64_t block = offset / block_size;
  if (block >= blocks_kept_ && block + 1 < block_count_) return nullptr;
  return blocks_[std::min<std::uint64_t>(block, blocks_kept_)]->data() + offset % block_size;
}

}  // namespace timehist
