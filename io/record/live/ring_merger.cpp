#include "io/record/live/ring_merger.h"

#include <algorithm>
#include <functional>
#include <queue>

#include "io/record/kernel/live_records.h"

namespace timehist {

RingMerger::RingMerger(std::vector<BpfRing>& rings, MessageReader& reader, SampleWriter& samples, Unwinder& unwinder,
                       bool call_chains)
    : reader_(reader), samples_(samples), unwinder_(unwinder), call_chains_(call_chains) {
  for (BpfRing& ring : rings) lanes_.push_back({&ring});
}

void RingMerger::merge(Nanos until, const TakeRecords& take) {
  sort_held();
  // Each CPU is a stream, and the held records are one more. A stream's time is no later than its next record's.
  using Stream = std::pair<Nanos, std::uint32_t>;
  std::priority_queue<Stream, std::vector<Stream>, std::greater<>> streams;
  for (std::uint32_t stream = 0; stream <= lanes_.size(); ++stream) streams.emplace(0, stream);
  while (!streams.empty()) {
    const std::uint32_t stream = streams.top().second;
    streams.pop();
    const Nanos limit = streams.empty() ? until : streams.top().first;
    const Nanos next = stream == lanes_.size() ? pass_held(limit) : pass_messages(stream, limit, take);
    if (next <= until) streams.emplace(next, stream);
  }
  for (const Lane& lane : lanes_) lane.ring->release();
  std::string later;
  for (; passed_ < sorted_.size(); ++passed_) later += sorted_[passed_].second;
  held_.assign(later);
}

void RingMerger::sort_held() {
  sorted_.clear();
  passed_ = 0;
  live::for_each_record(held_, [this](const PerfRecord& record) {
    const bool is_sample = record.type == PERF_RECORD_SAMPLE;
    sorted_.emplace_back(
        is_sample ? live::sample_time(record.bytes, call_chains_) : live::side_record_time(record.bytes), record.bytes);
  });
  std::stable_sort(sorted_.begin(), sorted_.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
}

// These two return the time of the first that is left.
Nanos RingMerger::pass_held(Nanos limit) {
  for (; passed_ < sorted_.size(); ++passed_) {
    const auto& [time, record] = sorted_[passed_];
    if (time > limit) return time;
    unwinder_.follow(record);
    samples_.add_records(record);
  }
  return end_of_time;
}

Nanos RingMerger::pass_messages(std::uint32_t cpu, Nanos limit, const TakeRecords& take) {
  Lane& lane = lanes_[cpu];
  while (const MessageHead* head = lane.ring->front()) {
    // An interrupt can come between reading the clock and taking room in the ring.
    const Nanos time = std::max(static_cast<Nanos>(head->time), lane.time);
    if (time > limit) return time;
    add_loss(cpu, head->lost, time);
    reader_.read(*head, cpu, time);
    lane.ring->pop();
    lane.time = time;
    if (time >= latest_.time) latest_ = {time, cpu};
    if (!samples_.is_full()) continue;
    lane.ring->release();
    samples_.hand_over(take);
  }
  return end_of_time;
}

void RingMerger::add_loss(std::uint32_t cpu, std::uint32_t total, Nanos time) {
  const auto count = static_cast<std::int32_t>(total - lanes_[cpu].lost);
  if (count <= 0) return;
  lanes_[cpu].lost = total;
  add_gap(cpu, count, time);
}

std::string RingMerger::loss_record(std::uint32_t cpu, std::uint64_t count, Nanos time) const {
  const live::Trailer trailer{.time = static_cast<std::uint64_t>(time), .cpu = cpu, .id = samples_.id_of(0)};
  return live::record(PERF_RECORD_LOST, 0, live::packed(trailer.id, count, trailer));
}

void RingMerger::add_gap(std::uint32_t cpu, std::uint64_t count, Nanos time) {
  lost_ += count;
  samples_.add_records(loss_record(cpu, count, time));
}

void RingMerger::add_unplaced_losses(std::uint64_t total) {
  if (total <= unplaced_) return;
  const std::uint64_t count = total - std::exchange(unplaced_, total);
  for (std::uint32_t cpu = 0; cpu < lanes_.size(); ++cpu) {
    if (lanes_[cpu].time != 0) add_gap(cpu, cpu == latest_.cpu ? count : 0, latest_.time);
  }
}

void RingMerger::add_last_losses() {
  for (std::uint32_t cpu = 0; cpu < lanes_.size(); ++cpu) add_loss(cpu, lanes_[cpu].ring->lost(), latest_.time);
}

std::string RingMerger::untold_losses() const {
  std::string records;
  for (std::uint32_t cpu = 0; cpu < lanes_.size(); ++cpu) {
    const auto count = static_cast<std::int32_t>(lanes_[cpu].ring->lost() - lanes_[cpu].lost);
    if (count > 0) records += loss_record(cpu, count, latest_.time);
  }
  return records;
}

}  // namespace timehist
