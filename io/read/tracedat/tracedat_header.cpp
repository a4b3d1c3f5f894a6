#include "io/read/tracedat/tracedat_header.h"

#include <fmt/core.h>

#include <bit>
#include <charconv>

#include "io/read/tracedat/cpu_records.h"
#include "io/read/tracepoint/tracing_data.h"

namespace timehist {
namespace {

// Options and the sections that they point to share these ids.
enum DatId : std::uint16_t {
  DatOptions = 0,
  DatDate = 1,
  DatCpuStatistics = 2,
  DatBufferData = 3,
  DatClock = 4,
  DatUname = 5,
  DatOffset = 7,
  DatCpuCount = 8,
  DatGuestShift = 12,
  DatTscRate = 14,
  DatPageHeaders = 16,
  DatFtraceFormats = 17,
  DatEventFormats = 18,
  DatKallsyms = 19,
  DatPrintkFormats = 20,
  DatSavedNames = 21,
  DatLatencyText = 22,
};

constexpr std::size_t dat_section_header_size = 16;
constexpr std::size_t dat_tag_size = 10;
constexpr std::size_t most_extents = 8 * max_cpus;
constexpr std::size_t most_sections = 4096;

bool is_metadata(std::uint16_t id) { return id >= DatPageHeaders && id <= DatSavedNames; }

[[noreturn]] void refuse_latency_text() {
  throw Error("it holds a latency tracer's text and no events; record with 'trace-cmd record -e sched'");
}

std::string_view text_after(std::string_view text, std::string_view tag) {
  const std::size_t at = text.find(tag);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + tag.size());
}

std::uint32_t leading_number(std::string_view text, std::uint32_t otherwise) {
  std::from_chars(text.data(), text.data() + text.size(), otherwise);
  return otherwise;
}

// The list reads "[local] global counter".
std::string active_clock(std::string_view list) {
  list = text_after(list, "[");
  return std::string(list.substr(0, list.find(']')));
}

}  // namespace

TraceDatHeader::TraceDatHeader(const File& file, TraceInfo& info, std::string* kallsyms)
    : file_(file), info_(info), kallsyms_(kallsyms) {
  InputBuffer input(file.stream());
  Cursor cursor(input, {}, "the header");
  const std::string version = read_tracing_start(cursor, info.formats);
  if (version != "6" && version != "7") {
    throw Error("it is a trace.dat of a version other than 6 and 7; use 'trace-cmd convert --file-version 7'");
  }
  info.format = "trace.dat, version " + version;
  version_6_ = version == "6";
  version_6_ ? read_version_6(cursor) : read_version_7(input, cursor);
  if (cursor.order.is_big()) info.format += ", big-endian";
  std::erase_if(buffers, [](const DatBuffer& buffer) { return buffer.cpus.empty(); });
  for (DatBuffer& buffer : buffers) settle_pages(buffer);

  for (std::string_view rest = saved_names_; !rest.empty(); rest = text_after(rest, "\n")) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    names_by_tid_[static_cast<Tid>(leading_number(line, 0))] = text_after(line, " ").substr(0, max_comm_length);
  }
}

std::string_view TraceDatHeader::saved_name(Tid tid) const {
  const auto found = names_by_tid_.find(tid);
  return found == names_by_tid_.end() ? std::string_view() : found->second;
}

void TraceDatHeader::read_version_6(Cursor& cursor) {
  read_page_headers(cursor, info_.formats);
  read_ftrace_formats(cursor, info_.formats);
  read_event_formats(cursor, info_.formats);
  if (kallsyms_) {
    *kallsyms_ = cursor.take(cursor.u32());
  } else {
    cursor.skip(cursor.u32());
  }
  info_.formats.printk_formats = cursor.take(cursor.u32());
  saved_names_ = cursor.take(cursor.u64());
  set_cpu_count(cursor.u32());
  std::string tag(cursor.take(dat_tag_size));
  if (tag.starts_with("options")) {
    while (const std::uint16_t id = cursor.u16()) read_option(id, cursor.take(cursor.u32()));
    tag = cursor.take(dat_tag_size);
  }
  if (tag.starts_with("latency")) refuse_latency_text();
  if (!tag.starts_with("flyrecord")) throw Error("the header is damaged");
  read_version_6_table(cursor, "");
  for (const auto& [offset, name] : version_6_instances_) {
    InputBuffer table(file_.stream(offset), 4096);
    Cursor fields(table, cursor.order, "an instance's header");
    try {
      if (fields.take(dat_tag_size).starts_with("flyrecord")) read_version_6_table(fields, name);
    } catch (const CutShort&) {
      info_.cut = "an instance is missing";
    }
  }
}

void TraceDatHeader::read_version_6_table(Cursor& cursor, const std::string& name) {
  DatBuffer buffer{.name = name, .page = {.size = info_.formats.page_size}};
  for (std::uint32_t cpu = 0; cpu < info_.coverage.cpu_count; ++cpu)
    add_extent(buffer, {cpu, cursor.u64(), cursor.u64()});
  if (clock_) {
    constexpr std::uint64_t longest_list = 4096;  // Some writers announce a list and then leave it out.
    const std::uint64_t size = cursor.u64();
    if (size <= longest_list) buffer.clock = active_clock(cursor.take(size));
  }
  buffers.push_back(std::move(buffer));
}

void TraceDatHeader::read_version_7(InputBuffer& input, Cursor& cursor) {
  const std::string compression = cursor.c_string();
  cursor.c_string();
  if (compression == "zstd" || compression == "zlib") {
    packing = compression == "zstd" ? Packing::Zstd : Packing::Gzip;
    info_.format += ", " + compression;
  } else if (compression != "none") {
    throw Error("its compression is neither zstd nor zlib; use 'trace-cmd convert --compression zstd'");
  }
  const std::uint64_t first_options = cursor.u64();
  try {
    read_option_chain(first_options);
  } catch (const CutShort&) {
    info_.cut = fmt::format("it ends at byte {}, before its last options", file_.size());
  }
  if (!info_.cut.empty()) salvage_sections(input.position());
  if (sections_read_.contains(DatEventFormats)) return;
  if (!info_.cut.empty()) throw CutShort("it ends before its event formats");
  throw Error("it has no event formats; record it again");
}

void TraceDatHeader::read_option_chain(std::uint64_t offset) {
  if (offset == 0) throw CutShort("the recorder did not finish");
  for (std::set<std::uint64_t> seen; offset != 0;) {
    const Section section = section_at(offset);
    if (section.id != DatOptions || !seen.insert(offset).second || seen.size() > most_sections) {
      throw Error("its chain of options is damaged");
    }
    const std::string body = body_of(section);
    Cursor options(body, info_.formats.order, "a list of options");
    for (;;) {
      const std::uint16_t id = options.u16();
      const std::string_view option = options.take(options.u32());
      if (id == DatOptions) {
        offset = Cursor(option, options.order, "the last option").u64();
        break;
      }
      read_option(id, option);
    }
  }
}

// The table of CPUs comes last, so a cut takes it. The sections can still be found, one after another.
void TraceDatHeader::salvage_sections(std::uint64_t offset) {
  for (std::size_t count = 0; count < most_sections && file_.holds(offset, dat_section_header_size); ++count) {
    const Section section = section_at(offset);
    if (section.id == DatBufferData && !tabled_sections_.contains(offset)) salvage_buffer(section);
    if (!file_.holds(section.offset, section.size)) return;
    if (is_metadata(section.id)) read_metadata(section);
    offset = section.offset + section.size;
  }
}

void TraceDatHeader::salvage_buffer(const Section& section) {
  DatBuffer buffer{.page = {.size = info_.formats.page_size}, .compressed = section.compressed};
  settle_pages(buffer);
  const bool whole = file_.holds(section.offset, section.size);
  const bool count_stated = info_.coverage.cpu_count > 0;
  const auto is_empty = [this](std::uint32_t cpu) { return cpus_with_data_.contains(cpu) && !cpus_with_data_[cpu]; };
  std::uint32_t cpu = 0;
  for (CpuExtent extent :
       find_extents(file_, buffer, section.offset, whole ? section.offset + section.size : file_.size())) {
    while (is_empty(cpu)) ++cpu;
    extent.cpu = cpu++;
    add_extent(buffer, extent);
  }
  if (buffer.cpus.empty()) return;
  // The CPUs that follow lie beyond the end. If their number is not known, the last one found stands in for them.
  if (!count_stated) --cpu;
  for (; !whole && cpu < info_.coverage.cpu_count; ++cpu) {
    if (!is_empty(cpu)) add_extent(buffer, {cpu, file_.size(), 1});
  }
  if (!info_.cut.ends_with("inferred")) info_.cut += ", so CPU numbers are inferred";
  buffers.push_back(std::move(buffer));
}

void TraceDatHeader::read_option(std::uint16_t id, std::string_view body) {
  Cursor option(body, info_.formats.order, "an option");
  if (!version_6_ && is_metadata(id) && body.size() == 8) {
    const Section section = section_at(option.u64());
    if (section.id != id) throw Error("an option points to the wrong section");
    return read_metadata(section);
  }
  if (!version_6_ && id == DatBufferData) return read_buffer_option(option);
  const std::string_view text = until_nul(body);
  try {
    switch (id) {
      case DatDate: return time.add_offset(text, microsecond);
      case DatOffset: return time.add_offset(text, 1);
      case DatGuestShift: return time.read_guest_shift(option);
      case DatTscRate: return time.read_tsc_rate(option);
      case DatClock: clock_ = active_clock(text); return;
      case DatCpuCount:
        if (body.size() == 4 && !version_6_) set_cpu_count(option.u32());
        return;
      case DatCpuStatistics: {
        const std::uint32_t cpu = leading_number(text_after(text, "CPU: "), max_cpus);
        if (version_6_ || cpu >= max_cpus) return;
        set_cpu_count(cpu + 1);
        const bool empty =
            text_after(text, "\nentries: ").starts_with('0') && text_after(text, "read events: ").starts_with('0');
        cpus_with_data_[cpu] |= !empty;
        return;
      }
      case DatUname: {  // The system, the host, the release and the machine.
        const std::string_view release = text_after(text_after(text, " "), " ");
        info_.kernel = release.substr(0, release.find(' '));
        info_.arch = text_after(release, " ");
        return;
      }
      case DatBufferData: {
        const std::uint64_t offset = option.u64();
        if (version_6_instances_.size() < most_sections) version_6_instances_.emplace_back(offset, option.c_string());
        return;
      }
      case DatLatencyText:
        if (!version_6_) refuse_latency_text();
        return;
      default: return;
    }
  } catch (const CutShort&) {  // Other writers have used these ids for data of their own.
  }
}

void TraceDatHeader::read_buffer_option(Cursor option) {
  const std::uint64_t section = option.u64();
  tabled_sections_.insert(section);
  DatBuffer buffer{.name = option.c_string(), .clock = option.c_string(), .page = {.size = option.u32()}};
  buffer.compressed =
      file_.holds(section, dat_section_header_size) ? section_at(section).compressed : packing.has_value();
  for (std::uint32_t left = option.u32(); left > 0; --left)
    add_extent(buffer, {option.u32(), option.u64(), option.u64()});
  if (!buffer.cpus.empty()) buffers.push_back(std::move(buffer));
}

void TraceDatHeader::read_metadata(const Section& section) {
  if (!sections_read_.insert(section.id).second || (section.id == DatKallsyms && !kallsyms_)) return;
  const std::string body = body_of(section);
  Cursor cursor(body, info_.formats.order, "a section");
  try {
    if (section.id == DatPageHeaders) read_page_headers(cursor, info_.formats);
    if (section.id == DatFtraceFormats) read_ftrace_formats(cursor, info_.formats);
    if (section.id == DatEventFormats) read_event_formats(cursor, info_.formats);
    if (section.id == DatKallsyms) *kallsyms_ = cursor.take(cursor.u32());
    if (section.id == DatPrintkFormats) info_.formats.printk_formats = cursor.take(cursor.u32());
    if (section.id == DatSavedNames) saved_names_ = cursor.take(cursor.u64());
  } catch (const CutShort&) {
    throw Error(fmt::format("the section at byte {} is damaged", section.offset));
  }
}

TraceDatHeader::Section TraceDatHeader::section_at(std::uint64_t offset) const {
  const std::string head = file_.section(offset, dat_section_header_size, "a section");
  const ByteOrder order = info_.formats.order;
  const bool compressed = (order.u16(&head[2]) & 1) != 0 && packing;
  return {order.u16(head.data()), compressed, offset + dat_section_header_size, order.u64(&head[8])};
}

std::string TraceDatHeader::body_of(const Section& section) {
  std::string body = file_.section(section.offset, section.size, "a section");
  if (!section.compressed) return body;
  Cursor block(body, info_.formats.order, "a compressed section");
  const std::uint32_t packed_size = block.u32();
  const std::uint32_t plain_size = block.u32();
  if (plain_size > max_section_size) {
    throw Error(fmt::format("a section unpacks to {} bytes, which is over the limit of {} MiB", plain_size,
                            max_section_size >> 20));
  }
  // A stream, so that memory grows with the data and not with the size that it claims.
  std::string plain;
  const std::unique_ptr<Unpacker> unpacker = Unpacker::make(packing.value_or(Packing::Zstd));
  std::string_view packed = block.take(packed_size);
  for (bool ended = plain_size == 0; !ended;) {
    const std::size_t done = plain.size();
    plain.resize(done + InputBuffer::default_capacity);
    std::span<char> room = std::span(plain).subspan(done);
    ended = unpacker->step(packed, room);
    plain.resize(plain.size() - room.size());
    if (plain.size() > plain_size || (!ended && !room.empty())) throw Error("a compressed section is damaged");
  }
  return plain;
}

void TraceDatHeader::add_extent(DatBuffer& buffer, CpuExtent extent) {
  if (extent.size == 0) return;
  set_cpu_count(std::uint64_t{extent.cpu} + 1);
  if (++extent_count_ > most_extents) throw Error(fmt::format("it is over the limit of {} CPU buffers", most_extents));
  buffer.cpus.push_back(extent);
}

void TraceDatHeader::set_cpu_count(std::uint64_t count) {
  if (count > max_cpus) throw Error(fmt::format("it has {} CPUs, and the limit is {} CPUs", count, max_cpus));
  info_.coverage.cpu_count = std::max<std::size_t>(info_.coverage.cpu_count, count);
}

void TraceDatHeader::settle_pages(DatBuffer& buffer) const {
  constexpr std::uint32_t smallest_page = 256;
  if (buffer.page.size < smallest_page || !std::has_single_bit(buffer.page.size))
    throw Error("its page size is damaged");
  // The header's size of a long is the recorder's, which may be a 32-bit program on a 64-bit kernel.
  const std::string_view commit = text_after(text_after(info_.formats.header_page, " commit;"), "size:");
  buffer.page.long_size = leading_number(commit, info_.formats.long_size) == 4 ? 4 : 8;
  buffer.page.order = info_.formats.order;
  if (buffer.clock.empty()) buffer.clock = clock_.value_or("");
}

}  // namespace timehist
