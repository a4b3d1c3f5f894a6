#include "io/record/file/perf_file.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <array>
#include <chrono>

#include "io/record/kernel/code_maps.h"
#include "io/record/kernel/live_records.h"
#include "io/record/kernel/this_machine.h"

namespace timehist {
namespace {

constexpr std::size_t stored_attr_size = PERF_ATTR_SIZE_VER5;
constexpr std::size_t most_pending_bytes = 256 << 10;
// perf refuses a file in which this is no multiple of 4 KiB.
constexpr std::size_t unpacking_room = 128 << 10;
static_assert(unpacking_room >= 2 * PerfRing::piece_size);

Nanos wall_time() { return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count(); }

std::map<std::uint64_t, std::string> machine_features(const OpenedEvents& opened, bool compress) {
  using live::packed;
  const auto u32 = [](auto value) { return static_cast<std::uint32_t>(value); };
  const auto text = [&u32](std::string_view value) {
    const std::string bytes = live::padded(value, 64);
    return packed(u32(bytes.size()), bytes, u32(0));
  };
  utsname machine{};
  uname(&machine);
  std::map<std::uint64_t, std::string> features{
      {perf::feature_host_name, text(machine.nodename)},
      {perf::feature_kernel, text(machine.release)},
      {perf::feature_arch, text(machine.machine)},
      {perf::feature_cpu_counts, packed(u32(sysconf(_SC_NPROCESSORS_CONF)), u32(opened.cpus.size()))},
      {perf::feature_clock_data, packed(u32(1), u32(CLOCK_MONOTONIC), wall_time(), kernel_time())}};
  // Version, method, level, ratio, and the room that perf is to make for one record's content.
  if (compress) {
    features[perf::feature_compression] =
        packed(u32(0), u32(1), u32(ZstdPacker::level), u32(0), u32(unpacking_room), u32(0));
  }
  return features;
}

}  // namespace

PerfFile::PerfFile(const Descriptor& file, std::string name, const OpenedEvents& opened, bool compress,
                   std::uint64_t room)
    : fd_(file.get()), name_(std::move(name)), room_(room), features_(machine_features(opened, compress)) {
  if (compress) packer_.emplace();
  pending_.resize(perf::file_header_size);
  std::string attrs;
  for (const OpenedEvents::Event& event : opened.events) {
    const Section ids = append({reinterpret_cast<const char*>(event.ids.data()), 8 * event.ids.size()});
    attrs += live::packed(live::packed(event.attr).substr(0, stored_attr_size), ids);
  }
  attrs_ = append(attrs);
  formats_ = append(live::padded(opened.tracing_data));
  pending_.replace(0, perf::file_header_size, header(0, {}));

  // A file that is never finished has no table of features, so they are records too, as in a pipe.
  for (const auto& [feature, body] : features_)
    append(live::record(perf::record_feature, 0, live::packed(feature, body)));
  add_id_index(opened);
  append(kernel_map_records());
  if (std::string id = kernel_build_id(); !id.empty()) features_[perf::feature_build_ids] = std::move(id);
  flush();
}

PerfFile::Section PerfFile::append(std::string_view bytes) {
  pending_ += bytes;
  return {written_ + pending_.size() - bytes.size(), bytes.size()};
}

std::string PerfFile::header(std::uint64_t data_size, const FeatureBits& features) const {
  const Section data{formats_.offset + formats_.size, data_size};
  return live::packed(ByteOrder{}.is_big() ? perf::magic_big : perf::magic_little,
                      std::uint64_t{perf::file_header_size}, std::uint64_t{stored_attr_size + sizeof(Section)}, attrs_,
                      data, Section{}, features);
}

void PerfFile::add_id_index(const OpenedEvents& opened) {
  constexpr std::size_t most_entries = 2047;
  constexpr std::size_t entry_size = 32;
  for (std::size_t index = 0; index < opened.cpus.size(); ++index) {
    std::string entries;
    for (const OpenedEvents::Event& event : opened.events) {
      if (event.ids.size() != opened.cpus.size()) continue;
      entries +=
          live::packed(event.ids[index], std::uint64_t{index}, std::int64_t{opened.cpus[index]}, std::int64_t{no_tid});
    }
    for (std::size_t at = 0; at < entries.size(); at += most_entries * entry_size) {
      const std::string some = entries.substr(at, most_entries * entry_size);
      append(live::record(perf::record_id_index, 0, live::packed(std::uint64_t{some.size() / entry_size}, some)));
    }
  }
}

void PerfFile::add(std::string_view records) {
  // perf wants each compressed record to yield something, and a piece of this size fits in one however it packs.
  static_assert(ZSTD_COMPRESSBOUND(PerfRing::piece_size) + perf::record_header_size <= 0xffff);
  while (!records.empty()) {
    const std::string_view piece = records.substr(0, PerfRing::piece_size);
    records.remove_prefix(piece.size());
    round_is_empty_ = false;
    if (packer_) {
      std::string body;
      packer_->pack(piece, ZSTD_e_flush, body);
      append(live::record(perf::record_compressed, 0, body));
    } else {
      append(piece);
    }
    if (pending_.size() > most_pending_bytes) flush();
  }
}

void PerfFile::end_round() {
  if (std::exchange(round_is_empty_, true)) return;
  append(live::record(perf::record_finished_round, 0));
  flush();
}

void PerfFile::finish(std::string_view frame_names) {
  end_round();
  if (!frame_names.empty()) ZstdPacker().pack(frame_names, ZSTD_e_end, features_[perf::feature_frame_names]);
  const std::uint64_t data_end = written_;
  FeatureBits bits{1 << perf::feature_tracing_data};
  append(live::packed(formats_));
  std::uint64_t offset = data_end + (1 + features_.size()) * sizeof(Section);
  for (const auto& [feature, body] : features_) {
    bits.at(feature / (8 * sizeof(long))) |= 1UL << feature % (8 * sizeof(long));
    append(live::packed(Section{offset, body.size()}));
    offset += body.size();
  }
  for (const auto& [feature, body] : features_) append(body);
  // The header goes first: without it, a reader would take the table for records.
  const std::string finished = header(data_end - formats_.offset - formats_.size, bits);
  if (pwrite(fd_, finished.data(), finished.size(), 0) != static_cast<ssize_t>(finished.size())) fail();
  flush();
}

void PerfFile::flush() {
  if (written_ + pending_.size() > room_)
    throw NoRoom(fmt::format("another file beside {} would leave its disk too full; make room", name_));
  if (!write_all(fd_, pending_)) fail();
  written_ += pending_.size();
  pending_.clear();
}

void PerfFile::fail() const {
  const int reason = errno;
  const std::string problem = fmt::format("cannot write {}: {}; ", name_, std::strerror(reason));
  if (reason == ENOSPC || reason == EDQUOT || reason == EFBIG)
    throw NoRoom(problem + "make room, or name another place with -o");
  throw Error(problem + "name another place with -o");
}

}  // namespace timehist
