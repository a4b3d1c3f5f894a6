// The small files of /proc and /sys, which may vanish or refuse at any moment.
#pragma once

#include <fcntl.h>

#include <array>
#include <string>

#include "io/descriptor.h"

namespace timehist {

// Empty if it cannot be read.
inline std::string kernel_text(const Descriptor& file) {
  std::string text;
  std::array<char, 4096> block;
  for (ssize_t count = 0; (count = read(file.get(), block.data(), block.size())) > 0;) text.append(block.data(), count);
  return text;
}

inline std::string kernel_text(const std::string& path) {
  return kernel_text(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)));
}

}  // namespace timehist
