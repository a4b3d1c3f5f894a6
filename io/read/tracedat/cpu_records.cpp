#include "io/read/tracedat/cpu_records.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace timehist {
namespace {

constexpr std::size_t largest_block = 16 << 20;
constexpr std::size_t most_for_all_blocks = 512 << 20;
constexpr std::size_t most_for_reading_ahead = 16 << 20;
constexpr std::size_t most_loads_ahead = 16;
constexpr std::size_t block_header_size = 8;

void check_block_size(const char* what, std::uint64_t size, std::size_t limit) {
  if (size > limit) throw Error(fmt::format("{} of {} bytes is over the limit of {} KiB", what, size, limit >> 10));
}

std::size_t share_of(std::size_t bytes, std::size_t readers) { return bytes / std::max<std::size_t>(readers, 1); }

std::uint64_t u32_at(const File& file, std::uint64_t offset, ByteOrder order) {
  return order.u32(file.section(offset, 4, "a block").data());
}

// A CPU's blocks are counted. Returns an offset beyond the file if they are cut.
std::uint64_t end_of_blocks(const File& file, std::uint64_t offset, ByteOrder order) {
  std::uint64_t left = u32_at(file, offset, order);
  for (offset += 4; left > 0 && file.holds(offset, 4); --left)
    offset += block_header_size + u32_at(file, offset, order);
  return left > 0 ? file.size() + 1 : offset;
}

// A CPU's pages end where time steps back.
std::uint64_t end_of_pages(const File& file, std::uint64_t offset, std::uint64_t end, const PageLayout& layout) {
  for (std::uint64_t reached = 0; offset + layout.header_size() <= end; offset += layout.size) {
    const std::string bytes = file.section(offset, std::min<std::uint64_t>(layout.size, end - offset), "a page");
    try {
      RingPage page(bytes, layout);
      if (page.time() < reached) return offset;
      while (page.next()) reached = page.time();
    } catch (const Error&) {  // It is reported when its turn comes.
    }
  }
  return end == file.size() ? std::max(offset, end + 1) : end;
}

}  // namespace

CpuRecords::CpuRecords(PageLoader& loader, const DatBuffer& buffer, const CpuExtent& extent, std::size_t readers)
    : page_position_(extent.offset),
      position_(extent.offset),
      loader_(&loader),
      buffer_(&buffer),
      memory_limit_(std::min(largest_block, share_of(most_for_all_blocks, readers))),
      read_size_(std::max<std::size_t>(std::bit_floor(std::min<std::size_t>(64 << 10, share_of(4 << 20, readers))),
                                       buffer.page.size)),
      offset_(extent.offset),
      left_(extent.size),
      most_bytes_ahead_(readers > 0 && loader.errands.has_helpers() ? most_for_reading_ahead / readers : 0) {
  check_block_size("a page", buffer.page.size, memory_limit_);
  if (!buffer.compressed) return;
  // The stated size may leave out the count, so the count decides.
  cut_ = !loader.file.holds(offset_, 4);
  left_ = cut_ ? 0 : u32_at(loader.file, offset_, buffer.page.order);
  offset_ += 4;
}

[[gnu::noinline]] bool CpuRecords::next_page() {
  while (next_ == page_end_) {
    if (!damage_.empty()) throw Error(std::exchange(damage_, {}));
    while (pages_.empty()) {
      if (!next_load()) return false;
    }
    const PageLoad::Page& page = pages_.front();
    pages_ = pages_.subspan(1);
    page_end_ = loads_.front()->records.data() + page.end;
    page_position_ = page.position;
    if (page.lost) lost = lost.value_or(0) + *page.lost;
    if (!page.damage.empty()) damage_ = page.damage;
  }
  return true;
}

bool CpuRecords::next_load() {
  if (active_ > 0) {
    if (PageLoad& spent = *loads_.front(); depth_ > 0 && spent.bytes.size() > most_bytes_ahead_) {
      spent.bytes = std::vector<char>();
      spent.records = std::vector<PageLoad::Record>();
    }
    std::rotate(loads_.begin(), loads_.begin() + 1, loads_.begin() + static_cast<std::ptrdiff_t>(active_--));
  }
  next_ = page_end_ = nullptr;
  if (active_ == 0 && !post_load(memory_limit_)) return false;
  PageLoad& load = *loads_.front();
  // A busy CPU needs several loads for one batch. Reading no further ahead than that keeps them in the cache.
  if (!loader_->errands.finish(load) && most_bytes_ahead_ > 0) depth_ = std::min(depth_ + 1, most_loads_ahead);
  while (active_ <= depth_ && post_load(most_bytes_ahead_ / depth_)) continue;
  next_ = page_end_ = load.records.data();
  bytes_ = load.bytes.data();
  pages_ = load.pages;
  position_ = load.plan.offset + load.plan.stored;
  return true;
}

// Returns false at the end, or if the next load is larger.
bool CpuRecords::post_load(std::size_t most_bytes) {
  if (!planned_ && left_ > 0) planned_ = buffer_->compressed ? plan_block() : plan_pages();
  if (!planned_ || planned_->size > most_bytes) return false;
  if (active_ == loads_.size()) loads_.push_back(std::make_unique<PageLoad>(*loader_, *buffer_));
  PageLoad& load = *loads_[active_++];
  load.plan = std::move(*planned_);
  planned_.reset();
  loader_->errands.post(load);
  return true;
}

PageLoad::Plan CpuRecords::plan_pages() {
  const std::uint64_t end = loader_->file.size();
  const std::size_t wanted = std::min<std::uint64_t>(read_size_, left_);
  const std::size_t size = std::min<std::uint64_t>(wanted, end - std::min(offset_, end));
  cut_ = size < wanted;
  left_ = cut_ ? 0 : left_ - size;
  const std::uint64_t offset = std::exchange(offset_, offset_ + size);
  return {offset, offset, size, size};
}

std::optional<PageLoad::Plan> CpuRecords::plan_block() {
  const File& file = loader_->file;
  const std::uint64_t left = std::exchange(left_, 0);  // With a damaged size, the next block cannot be found.
  cut_ = !file.holds(offset_, block_header_size);
  if (cut_) return std::nullopt;
  PageLoad::Plan plan{offset_, offset_ + block_header_size};
  try {
    const std::string head = file.section(offset_, block_header_size, "a block");
    const std::size_t packed_size = buffer_->page.order.u32(head.data());
    const std::size_t plain_size = buffer_->page.order.u32(&head[4]);
    check_block_size("a compressed block", std::max(packed_size, plain_size), memory_limit_);
    if (packed_size == 0) throw Error("a compressed block is empty");
    plan.stored = std::min<std::uint64_t>(packed_size, file.size() - plan.offset);
    plan.size = plain_size;
    plan.is_cut = cut_ = plan.stored < packed_size;
    offset_ = plan.offset + plan.stored;
    if (!cut_) left_ = left - 1;
  } catch (const Error& error) {
    plan.damage = error.what();
  }
  return plan;
}

std::vector<CpuExtent> find_extents(const File& file, const DatBuffer& buffer, std::uint64_t begin, std::uint64_t end) {
  check_block_size("a page", buffer.page.size, largest_block);
  std::vector<CpuExtent> extents;
  for (std::uint64_t offset = begin; extents.size() < max_cpus;) {
    offset += -offset % buffer.page.size;
    if (offset + buffer.page.header_size() > end) break;
    const std::uint64_t next = buffer.compressed ? end_of_blocks(file, offset, buffer.page.order)
                                                 : end_of_pages(file, offset, end, buffer.page);
    if (next > offset + 4) extents.push_back({0, offset, next - offset});
    offset = next;
  }
  return extents;
}

}  // namespace timehist
