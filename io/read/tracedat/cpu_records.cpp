#include "io/read/tracedat/cpu_records.h"

#include <fmt/core.h>

#include <utility>

namespace timehist {
namespace {

constexpr std::size_t largest_block = 16 << 20;
constexpr std::size_t most_for_all_blocks = 512 << 20;
constexpr std::size_t block_header_size = 8;

void check_block_size(const char* what, std::uint64_t size, std::size_t limit) {
  if (size > limit) throw Error(fmt::format("{} of {} bytes is over the limit of {} KiB", what, size, limit >> 10));
}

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

CpuRecords::CpuRecords(const File& file, const DatBuffer& buffer, const CpuExtent& extent, Unpacker* unpacker,
                       std::size_t readers)
    : file_(&file),
      buffer_(&buffer),
      unpacker_(unpacker),
      memory_limit_(std::min(largest_block, most_for_all_blocks / readers)),
      read_size_(std::max<std::size_t>(std::bit_floor(std::min<std::size_t>(64 << 10, (4 << 20) / readers)),
                                       buffer.page.size)),
      offset_(extent.offset),
      loaded_from_(extent.offset),
      left_(extent.size) {
  check_block_size("a page", buffer.page.size, memory_limit_);
  if (!buffer.compressed) return;
  // The stated size may leave out the count, so the count decides.
  cut_ = !file.holds(offset_, 4);
  left_ = cut_ ? 0 : u32_at(file, offset_, buffer.page.order);
  offset_ += 4;
}

std::uint64_t CpuRecords::page_position() const {
  const std::size_t size = buffer_->page.size;
  return loaded_from_ + (buffer_->compressed || used_ == 0 ? 0 : (used_ - 1) / size * size);
}

bool CpuRecords::next_page() {
  const PageLayout& layout = buffer_->page;
  do {
    while (pages_.size() - used_ < layout.header_size()) {
      used_ = pages_.size();
      if (left_ == 0) return false;
      loaded_from_ = offset_;
      if (!(buffer_->compressed ? load_block() : load_pages())) {
        cut_ = true;
        left_ = 0;
      }
    }
    const std::string_view bytes = std::string_view(pages_.data(), pages_.size()).substr(used_, layout.size);
    used_ += bytes.size();
    page_ = RingPage(bytes, layout);
    if (page_.lost()) lost = lost.value_or(0) + *page_.lost();
  } while (!page_.next());
  return true;
}

// These two return false if the file ends first, and leave in pages_ what there was.
bool CpuRecords::load_pages() {
  const std::uint64_t left = std::exchange(left_, 0);  // A failed read is not tried again.
  const std::size_t wanted = std::min<std::uint64_t>(read_size_, left);
  pages_.resize(used_ = wanted);
  pages_.resize(file_->read_at(offset_, pages_));
  used_ = 0;
  offset_ += pages_.size();
  left_ = left - pages_.size();
  return pages_.size() == wanted;
}

bool CpuRecords::load_block() {
  const std::uint64_t left = std::exchange(left_, 0);  // With a damaged size, the next block cannot be found.
  if (!file_->holds(offset_, block_header_size)) return false;
  const std::string head = file_->section(offset_, block_header_size, "a block");
  const std::uint64_t packed_size = buffer_->page.order.u32(head.data());
  const std::uint64_t plain_size = buffer_->page.order.u32(&head[4]);
  check_block_size("a compressed block", std::max(packed_size, plain_size), memory_limit_);
  if (packed_size == 0) throw Error("a compressed block is empty");
  left_ = left - 1;
  offset_ += block_header_size;
  const std::string packed = file_->section(offset_, std::min(packed_size, file_->size() - offset_), "a block");
  offset_ += packed.size();
  pages_.resize(used_ = plain_size);
  if (packed.size() == packed_size) {
    unpacker_->unpack_block(packed, pages_);
  } else {
    std::string_view in = packed;
    std::span<char> room(pages_);
    unpacker_->restart();
    unpacker_->step(in, room);
    pages_.resize(pages_.size() - room.size());
  }
  used_ = 0;
  return packed.size() == packed_size;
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
