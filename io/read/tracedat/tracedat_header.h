// All that a trace.dat file says apart from its events: where each CPU's pages are, and how to read them.
#pragma once

#include <optional>
#include <set>

#include "io/read/source/source.h"
#include "io/read/tracedat/ring_page.h"
#include "io/read/tracedat/time_correction.h"

namespace timehist {

struct CpuExtent {
  std::uint32_t cpu = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// The top-level ring buffer, or an instance.
struct DatBuffer {
  std::string name;
  std::string clock;  // Empty if the file does not say.
  PageLayout page;
  bool compressed = false;
  std::vector<CpuExtent> cpus;  // Those that have data.
};

class TraceDatHeader {
 public:
  // Fills in `info`, and `kallsyms` unless it is null. Throws CutShort or Error if the file cannot be used.
  TraceDatHeader(const File& file, TraceInfo& info, std::string* kallsyms);

  // The name that the kernel last knew for a thread, or nothing.
  std::string_view saved_name(Tid tid) const;

  std::vector<DatBuffer> buffers;
  std::optional<Packing> packing;  // If anything is compressed.
  TimeCorrection time;

 private:
  struct Section {
    std::uint16_t id = 0;
    bool compressed = false;
    std::uint64_t offset = 0;  // Of its body.
    std::uint64_t size = 0;
  };

  void read_version_6(Cursor& cursor);
  void read_version_6_table(Cursor& cursor, const std::string& name);
  void read_version_7(InputBuffer& input, Cursor& cursor);
  void read_option_chain(std::uint64_t offset);
  void salvage_sections(std::uint64_t offset);
  void salvage_buffer(const Section& section);
  void read_option(std::uint16_t id, std::string_view body);
  void read_buffer_option(Cursor option);
  void read_metadata(const Section& section);
  Section section_at(std::uint64_t offset) const;
  std::string body_of(const Section& section);
  void add_extent(DatBuffer& buffer, CpuExtent extent);
  void set_cpu_count(std::uint64_t count);
  void settle_pages(DatBuffer& buffer) const;

  const File& file_;
  TraceInfo& info_;
  std::string* kallsyms_;
  bool version_6_ = false;
  std::optional<std::string> clock_;
  std::string saved_names_;
  std::map<Tid, std::string_view> names_by_tid_;
  std::vector<std::pair<std::uint64_t, std::string>> version_6_instances_;
  std::set<std::uint16_t> sections_read_;
  std::set<std::uint64_t> tabled_sections_;       // The offsets of those whose table of CPUs was read.
  std::map<std::uint32_t, bool> cpus_with_data_;  // As far as their statistics say.
  std::size_t extent_count_ = 0;
};

}  // namespace timehist
