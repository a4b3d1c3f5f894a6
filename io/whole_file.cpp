#include "io/whole_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>

#include "io/read/byte_stream.h"

namespace timehist {

std::string whole_file(const Descriptor& file) {
  std::string text;
  if (struct stat status{}; fstat(file.get(), &status) == 0)
    text.reserve(std::min<std::uint64_t>(status.st_size, max_section_size));
  std::array<char, 64 << 10> block;
  while (text.size() < max_section_size) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), block.data(), block.size()));
    if (count <= 0) break;
    text.append(block.data(), count);
  }
  return text;
}

std::string whole_file(const std::string& path) {
  return whole_file(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)));
}

}  // namespace timehist
