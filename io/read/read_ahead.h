// Copying a file out of the kernel is a third of the work of reading it, and the only part that need not be done in
// order. This lets any thread with nothing to do fetch the next blocks.
#pragma once

#include "io/read/file.h"

namespace timehist {

// Like file.stream(), for one that will be read to its end through an InputBuffer.
std::unique_ptr<ByteStream> read_ahead(const File& file, std::uint64_t offset = 0,
                                       std::uint64_t count = ~std::uint64_t{0});

}  // namespace timehist
