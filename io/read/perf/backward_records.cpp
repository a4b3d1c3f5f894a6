#include "io/read/perf/backward_records.h"

#include <algorithm>
#include <utility>

namespace timehist {

void BackwardRecords::add(const PerfRecord& record, EventWriter& out) {
  if (record.type >= perf::first_user_record) return;
  const PerfDecoder::Stamp stamp = decoder_.stamp_of(record);
  if (!stamp.backward || stamp.time == 0 || !stamp.cpu) return decoder_.decode(record, out);
  kept_[*stamp.cpu].push_back(
      {record.type, static_cast<std::uint32_t>(record.bytes.size()), bytes_.size(), stamp.time});
  bytes_ += record.bytes;
}

void BackwardRecords::end_dump(EventWriter& out) {
  const bool first_dump = newest_.empty();
  std::uint64_t earliest = EventWriter::latest_time;
  for (const auto& [cpu, records] : kept_) earliest = std::min(earliest, records.back().time);
  for (auto& [cpu, records] : std::exchange(kept_, {})) {
    std::uint64_t& newest = newest_[cpu];
    std::reverse(records.begin(), records.end());
    // Until a CPU's oldest record, any thread may have run there unseen.
    if (first_dump && cpu < max_cpus)
      out.add(EventKind::GapBegin, static_cast<CpuId>(cpu), static_cast<Nanos>(earliest));
    if (records.front().time > newest) out.lost(cpu, records.front().time, 0);
    for (const Kept& record : records) {
      if (record.time > newest)
        decoder_.decode({record.type, std::string_view(bytes_).substr(record.offset, record.size)}, out);
    }
    newest = std::max(newest, records.back().time);
  }
  bytes_.clear();
}

}  // namespace timehist
