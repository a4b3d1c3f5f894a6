// Turns the kernel's records in a perf.data into events.
#pragma once

#include <tsl/robin_map.h>

#include "io/read/perf/perf_chains.h"
#include "io/read/perf/perf_header.h"
#include "io/read/tracepoint/tracepoint_decoder.h"

namespace timehist {

class PerfDecoder {
 public:
  // Throws Error if the recording has no usable sched_switch.
  PerfDecoder(const PerfHeader& header, Trace& trace, const ReadOptions& options, TraceInfo& info);

  const PerfAttr& switch_attr() const { return *switch_attr_; }

  void decode(const PerfRecord& record, EventWriter& out) {
    record.type == PERF_RECORD_SAMPLE ? decode_sample(record.bytes, out)
                                      : decode_side_record(record.type, record.bytes, out);
  }

  // The quick way for a sample like one before it, of which `least_peek` bytes can be read whatever its size.
  // Returns false, having done nothing, if it needs decode(). A loop over this is compiled once for each byte order,
  // with and without chains.
  bool decode_plain(std::string_view sample, ByteOrder order, bool with_chains, EventWriter& out) {
    const std::uint64_t id = order.u64(sample.data() + id_at_);
    const ChannelSlot& slot = recent_[id & slot_mask_];
    if (slot.id != id) [[unlikely]]
      return false;
    // The processor guesses these branches, and can then fetch the fields without waiting for the slot.
    if (slot.kind == EventKind::Switch) return decode_plain(*switches_, sample, order, with_chains, out);
    if (slot.kind == EventKind::Waking) return decode_plain(*wakings_, sample, order, with_chains, out);
    return slot.channel && decode_plain(*slot.channel, sample, order, with_chains, out);
  }
  bool has_chains() const { return has_chains_; }  // With any event.
  static constexpr std::size_t least_peek = 64;    // A sample's id lies within that.

  // Whether the sample makes sense under the formats, which came from elsewhere. Sets `is_switch`.
  bool fits(std::string_view sample, bool& is_switch) const;

  // When and where a kernel record was made, as far as it says.
  struct Stamp {
    std::uint64_t time = 0;
    std::optional<std::uint32_t> cpu;
    bool backward = false;
  };
  Stamp stamp_of(const PerfRecord& record) const;

  // Call it after the last record.
  void report_late_losses(EventWriter& out);

  Nanos last_sample_time() const { return last_time_; }
  void forget_last_sample() { last_time_ = 0; }

 private:
  struct Channel {
    PerfAttr attr;
    std::optional<TracepointDecoder> tracepoint;
    EventType* type = nullptr;  // Null for an event that is listed a second time.
    // The smallest sample that holds the tracepoint's common fields. It stays at the maximum, which turns the quick
    // path off, if anything but a call chain can change where those fields lie.
    std::size_t least_size = ~std::size_t{0};
    bool wants_stacks = false;
    // Our recorder's facts have a chain and its process among their fields.
    std::uint32_t chain_field_at = 0;
    std::uint32_t process_field_at = 0;
    FactDecoder counter_facts = {};
  };
  struct ChannelSlot {
    std::uint64_t id = 0;
    const Channel* channel = nullptr;
    EventKind kind = EventKind::Seen;  // Switch for `switches_`, and Waking for `wakings_`.
  };
  // Inside a pid namespace, the ids in samples and side records are not those in the tracepoints.
  enum class Ids { Undecided, Global, Local };
  struct SideRecord {
    std::uint64_t time;
    Event event;
  };

  const Channel* channel_with(std::uint64_t id) const {
    const auto found = by_id_.find(id);
    return found != by_id_.end() ? found->second : nullptr;
  }
  const Channel* channel_of(std::string_view sample) const {
    if (id_at_ == 0) return &channels_.front();
    return sample.size() >= id_at_ + 8 ? channel_with(order_.u64(sample.data() + id_at_)) : nullptr;
  }

  bool decode_plain(const Channel& channel, std::string_view sample, ByteOrder order, bool with_chains,
                    EventWriter& out) {
    if (sample.size() < channel.least_size) [[unlikely]]
      return false;
    const char* raw = sample.data() + channel.least_size - TracepointDecoder::common_size;
    std::size_t room = sample.size() - channel.least_size;
    std::string_view chain;
    if (with_chains && channel.attr.has(PERF_SAMPLE_CALLCHAIN)) {
      const std::uint64_t depth = order.u64(raw - 12);
      if (depth > room / 8) [[unlikely]]
        return false;
      chain = {raw - 4, 8 * depth};
      raw += chain.size();
      room -= chain.size();
    }
    const std::size_t raw_size = order.u32(raw - 4);
    if (raw_size - TracepointDecoder::common_size > room) [[unlikely]]
      return false;
    decode_tracepoint(channel, sample, {chain, {raw, raw_size}}, order, out);
    return true;
  }

  void decode_tracepoint(const Channel& channel, std::string_view sample, PerfAttr::Tail tail, ByteOrder order,
                         EventWriter& out) {
    const PerfAttr& attr = channel.attr;
    const TracepointDecoder& tracepoint = *channel.tracepoint;
    const std::uint64_t time = order.u64(sample.data() + attr.time_at);
    const std::uint32_t cpu = order.u32(sample.data() + attr.cpu_at);
    last_time_ = static_cast<Nanos>(time);
    const Tid current = TracepointDecoder::current(tail.raw, order);
    out.saw(cpu, time, current);
    ++channel.type->count;
    if (ids_ == Ids::Undecided && attr.pid_at != 0) [[unlikely]]
      decide_ids(order.s32(sample.data() + attr.pid_at + 4), current, out);
    if (!tracepoint.gives_events()) return;

    Origin origin{static_cast<Nanos>(time), static_cast<CpuId>(cpu)};
    if (attr.pid_at != 0) [[likely]] {
      const Tid tid = order.s32(sample.data() + attr.pid_at + 4);
      if (ids_ == Ids::Global && tid == current) origin.pid = order.s32(sample.data() + attr.pid_at);
    }
    if (channel.wants_stacks) [[unlikely]]
      origin.stack = stack_of(channel, sample);
    tracepoint.decode(tail.raw, order, origin, out);
  }

  StackId stack_of(const Channel& channel, std::string_view sample);
  void decode_sample(std::string_view sample, EventWriter& out);
  void add_channel(const PerfAttr& attr, const ReadOptions& options);
  void count_other(const Channel& channel, std::string_view sample, EventWriter& out);
  void add_counter_fact(const Channel& channel, std::string_view sample, EventWriter& out);
  void decide_ids(Tid sample_tid, Tid tracepoint_tid, EventWriter& out);
  void decode_side_record(std::uint32_t type, std::string_view bytes, EventWriter& out);
  void count_lost_samples(const PerfRecord& record);
  void add_side_record(const SideRecord& side, EventWriter& out);
  void add_sampled(const SideRecord& side, EventWriter& out) const;
  [[noreturn]] static void throw_bad_sample();

  // The kernel tells of a loss when it next has room, so one at the very end shows only in perf's closing totals.
  struct Losses {
    std::uint64_t told = 0;
    std::uint64_t total = 0;
  };

  const PerfHeader& header_;
  ByteOrder order_;
  Trace& trace_;
  TraceInfo& info_;
  bool has_chains_ = false;
  std::unique_ptr<PerfChains> chains_;
  std::vector<Channel> channels_;
  tsl::robin_map<std::uint64_t, const Channel*> by_id_;
  // A cache for the map, indexed by an id's low bits. The kernel hands ids out in sequence.
  std::vector<ChannelSlot> recent_;
  std::uint64_t slot_mask_ = 0;
  std::uint32_t id_at_ = 0;  // 0 if there is one event only.
  const Channel* switches_ = nullptr;
  const Channel* wakings_ = nullptr;
  const PerfAttr* switch_attr_ = nullptr;
  std::map<CpuId, Losses> losses_;  // no_cpu has the totals of events that are not known to belong to one.
  Ids ids_ = Ids::Undecided;
  std::vector<SideRecord> held_;  // Until the ids are decided.
  Nanos last_time_ = 0;           // Of a sample.
  FactMemory fact_memory_;
};

}  // namespace timehist
