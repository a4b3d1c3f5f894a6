// Writes a perf.data in file form, in an order that leaves it readable wherever the writing stops:
//
//   header | ids | attrs | event formats | records ...                      | feature table | features
//                          ^ the table points back here                       only these wait for finish()
#pragma once

#include <array>
#include <limits>
#include <map>
#include <optional>

#include "io/record/file/zstd_packer.h"
#include "io/record/kernel/perf_events.h"

namespace timehist {

// The disk, a quota or the limit on a file's size.
struct NoRoom : Error {
  using Error::Error;
};

class PerfFile {
 public:
  // Writes all that comes before the kernel's records. `name` is for messages. Every call throws NoRoom or Error if
  // a write fails, or would make the file larger than `room`.
  PerfFile(const Descriptor& file, std::string name, const OpenedEvents& opened, bool compress,
           std::uint64_t room = std::numeric_limits<std::uint64_t>::max());

  // A record may be split between calls.
  void add(std::string_view records);
  // Marks the end of a round, and hands all so far to the operating system.
  void end_round();
  void finish(std::string_view frame_names = {});  // The text of StoredNames.

  std::uint64_t size() const { return written_; }

 private:
  using FeatureBits = std::array<unsigned long, 32 / sizeof(long)>;
  struct Section {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  Section append(std::string_view bytes);
  std::string header(std::uint64_t data_size, const FeatureBits& features) const;
  void add_id_index(const OpenedEvents& opened);
  void flush();
  [[noreturn]] void fail() const;

  int fd_;
  std::string name_;
  std::uint64_t room_;
  std::optional<ZstdPacker> packer_;
  std::map<std::uint64_t, std::string> features_;
  Section attrs_;
  Section formats_;
  std::string pending_;
  std::uint64_t written_ = 0;
  bool round_is_empty_ = true;
};

}  // namespace timehist
