#include "io/read/perf/perf_source.h"
#include "test/fuzz/read_through.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view bytes(data, size);
  if (timehist::is_perf_data(bytes)) timehist::test::read_through(bytes, FORMATS_FROM);
  return 0;
}
