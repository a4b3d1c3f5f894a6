// Text is what any other bytes are taken for, so this also covers compression.
#include "test/fuzz/read_through.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view bytes(data, size);
  timehist::test::read_through(bytes);
  return 0;
}
