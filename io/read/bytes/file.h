// A file that can be read at any offset, by any thread. It is read, not mapped: a mapping would count as resident
// memory, and kill the process if the file shrank.
#pragma once

#include <memory>
#include <string>

#include "io/base/descriptor.h"
#include "io/read/bytes/byte_stream.h"

namespace timehist {

class File {
 public:
  explicit File(Descriptor fd);
  static File open(const std::string& path);

  std::uint64_t size() const { return size_; }
  bool holds(std::uint64_t offset, std::uint64_t count) const { return offset <= size_ && count <= size_ - offset; }

  // Whether what it held when it was opened has been touched since. A recorder that only adds to it does not count.
  bool has_changed() const;

  // Returns how many bytes it stored, which is 0 only at the end.
  std::size_t read_at(std::uint64_t offset, std::span<char> into) const;
  // Throws CutShort, naming `what`, if the file does not hold the section, and Error if it is over the limit.
  std::string section(std::uint64_t offset, std::uint64_t count, const char* what) const;
  // The same into a buffer, with no limit.
  void fill(std::uint64_t offset, std::span<char> into, const char* what) const;
  // At most `count` bytes from `offset`. The stream keeps the file open.
  std::unique_ptr<ByteStream> stream(std::uint64_t offset = 0, std::uint64_t count = ~std::uint64_t{0}) const;

 private:
  std::string both_ends() const;

  std::shared_ptr<const Descriptor> fd_;
  std::uint64_t size_ = 0;
  std::pair<std::int64_t, std::int64_t> written_at_;
  std::size_t ends_hash_ = 0;
};

}  // namespace timehist
