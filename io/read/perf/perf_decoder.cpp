#include "io/read/perf/perf_decoder.h"

#include <algorithm>
#include <utility>

#include "io/read/bytes/cursor.h"

namespace timehist {

PerfDecoder::PerfDecoder(const PerfHeader& header, Trace& trace, const ReadOptions& options, TraceInfo& info)
    : header_(header), order_(header.order), trace_(trace), info_(info) {
  if (info.formats.order.swapped != order_.swapped)
    throw Error("its header and its event formats differ in byte order");
  channels_.reserve(header.attrs.size());
  for (const PerfAttr& attr : header.attrs) add_channel(attr, options);
  info.has_stacks = switch_attr_ && switch_attr_->has(PERF_SAMPLE_CALLCHAIN);
  for (const Channel& channel : channels_) {  // Spans need no switches, so then any tracepoint tells what was recorded.
    if (!switch_attr_ && channel.tracepoint && !options.needs_switches) switch_attr_ = &channel.attr;
  }
  if (!switch_attr_) throw Error("it has no sched_switch events; record with 'timehist record' or 'perf sched record'");
  const bool wants_stacks =
      std::any_of(channels_.begin(), channels_.end(), [](const Channel& it) { return it.wants_stacks; });
  if (wants_stacks || !options.marks.empty())  // Tracepoints hold addresses of functions too.
    chains_ = std::make_unique<PerfChains>(header, trace, options, info);
  by_id_[0] = &channels_.front();
  recent_.assign(std::bit_ceil(by_id_.size()), {});
  slot_mask_ = recent_.size() - 1;
  if (channels_.size() == 1) return;
  id_at_ = channels_.front().attr.id_at;
  if (id_at_ == 0) throw Error("its samples do not say which event they belong to; record it again");
}

void PerfDecoder::add_channel(const PerfAttr& attr, const ReadOptions& options) {
  const bool repeated = std::any_of(channels_.begin(), channels_.end(), [&attr](const Channel& other) {
    return other.attr.is_tracepoint() && attr.is_tracepoint() && other.attr.config == attr.config;
  });
  Channel& channel = channels_.emplace_back(Channel{attr});
  for (const std::uint64_t id : attr.ids) by_id_[id] = &channel;
  has_chains_ |= attr.has(PERF_SAMPLE_CALLCHAIN);
  if (repeated) return;  // It gives each sample a second time.

  const EventFormat* format = attr.is_tracepoint() ? info_.formats.find(attr.config) : nullptr;
  const bool complete = attr.has(PERF_SAMPLE_RAW) && attr.time_at != 0 && attr.cpu_at != 0;
  if (format && complete) {
    const TracepointDecoder& tracepoint =
        channel.tracepoint.emplace(*format, options, trace_.names, fact_memory_, info_);
    channel.type = &tracepoint.type();
    if (tracepoint.is(EventKind::Switch)) switch_attr_ = &(switches_ = &channel)->attr;
    if (tracepoint.is(EventKind::Waking)) wakings_ = &channel;
    const std::size_t lengths = attr.has(PERF_SAMPLE_CALLCHAIN) ? 8 + 4 : 4;  // Of the chain, and of the record.
    if (!attr.has(PERF_SAMPLE_READ)) channel.least_size = attr.fixed_size + lengths + TracepointDecoder::common_size;
    for (const FieldLayout& field : tracepoint.facts().needs_stack() ? format->fields() : std::vector<FieldLayout>()) {
      if (field.name == "chain") channel.chain_field_at = field.offset;
      if (field.name == "process") channel.process_field_at = field.offset;
    }
    channel.wants_stacks = (attr.has(PERF_SAMPLE_CALLCHAIN) || channel.chain_field_at != 0) &&
                           (tracepoint.is(EventKind::Switch) ? options.stacks : tracepoint.facts().needs_stack());
    info_.coverage.facts |= tracepoint.facts().kinds();
    return;
  }
  if (format && format->name == "sched_switch") {
    throw Error(
        "its sched_switch samples lack the time, the CPU or the tracepoint's fields; record with 'perf sched record'");
  }
  channel.type = &info_.types.emplace_back();
  channel.type->name = format ? format->name : attr.name();
  if (attr.is_tracepoint() || attr.time_at == 0 || attr.pid_at == 0) return;
  channel.counter_facts = FactDecoder(*channel.type, order_, options, trace_.names, fact_memory_);
  channel.wants_stacks = channel.counter_facts.needs_stack();
  info_.coverage.facts |= channel.counter_facts.kinds();
}

[[gnu::noinline]] StackId PerfDecoder::stack_of(const Channel& channel, std::string_view sample) {
  const PerfAttr& attr = channel.attr;
  const auto [chain, raw] = attr.tail(sample, order_);
  if (channel.chain_field_at == 0) {
    const bool idle_leaves = channel.tracepoint->is(EventKind::Switch) && channel.tracepoint->current(raw) == idle_tid;
    if (!chain.data() || idle_leaves) return StackId::None;
    return chains_->intern(chain, attr.pid_at != 0 ? order_.s32(sample.data() + attr.pid_at) : no_tid);
  }
  if (std::uint64_t{std::max(channel.chain_field_at, channel.process_field_at)} + 4 > raw.size()) throw_bad_sample();
  const auto [at, size] = locate(FieldLayout::Place::DataLoc, 0, order_.u32(raw.data() + channel.chain_field_at));
  if (at + size > raw.size()) throw_bad_sample();
  return chains_->intern(raw.substr(at, size / 8 * 8), order_.s32(raw.data() + channel.process_field_at));
}

void PerfDecoder::throw_bad_sample() { throw Error("a sample is too short or belongs to no recorded event"); }

[[gnu::flatten]] void PerfDecoder::decode_sample(std::string_view sample, EventWriter& out) {
  const Channel* channel = channel_of(sample);
  if (!channel || sample.size() < channel->attr.fixed_size) throw_bad_sample();
  if (!channel->tracepoint) return count_other(*channel, sample, out);
  const PerfAttr& attr = channel->attr;
  const PerfAttr::Tail tail = attr.tail(sample, order_);
  if (tail.raw.size() < TracepointDecoder::common_size) throw_bad_sample();
  // With one event only there is no id, and the header stands in for it.
  const std::uint64_t id = order_.u64(sample.data() + id_at_);
  recent_[id & slot_mask_] = {id, channel,
                              channel == switches_  ? EventKind::Switch
                              : channel == wakings_ ? EventKind::Waking
                                                    : EventKind::Seen};
  decode_tracepoint(*channel, sample, tail, order_, out);
}

void PerfDecoder::count_other(const Channel& channel, std::string_view sample, EventWriter& out) {
  if (!channel.type) return;
  ++channel.type->count;
  const PerfAttr& attr = channel.attr;
  if (attr.time_at != 0 && attr.cpu_at != 0) {
    const std::uint64_t time = order_.u64(sample.data() + attr.time_at);
    out.saw(order_.u32(sample.data() + attr.cpu_at), time, no_tid);
    last_time_ = static_cast<Nanos>(time);
  }
  if (!channel.counter_facts.empty()) add_counter_fact(channel, sample, out);
}

[[gnu::noinline]] void PerfDecoder::add_counter_fact(const Channel& channel, std::string_view sample,
                                                     EventWriter& out) {
  const PerfAttr& attr = channel.attr;
  const auto u64_at = [&](std::uint32_t offset) { return order_.u64(sample.data() + offset); };
  const Tid pid = order_.s32(sample.data() + attr.pid_at);
  const Tid tid = order_.s32(sample.data() + attr.pid_at + 4);
  if (ids_ == Ids::Global && tid <= idle_tid) return;
  StackId stack = StackId::None;
  if (channel.wants_stacks) {
    const int mode = order_.u16(sample.data() + 4) & PERF_RECORD_MISC_CPUMODE_MASK;
    const std::string_view chain = attr.tail(sample, order_).chain;
    // With --call-graph dwarf, the chain of a sample in user code is empty.
    if (!chain.empty()) {
      stack = chains_->intern(chain, pid);
    } else if (attr.ip_at != 0 && (mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_KERNEL)) {
      stack = chains_->intern_address(u64_at(attr.ip_at), mode == PERF_RECORD_MISC_USER, pid);
    }
  }
  SideRecord side{u64_at(attr.time_at)};
  side.event.kind = EventKind::Fact;
  side.event.tid = side.event.current = tid;
  side.event.cpu = attr.cpu_at != 0  ? checked_cpu(order_.u32(sample.data() + attr.cpu_at))
                   : attr.id_at != 0 ? header_.cpu_of(u64_at(attr.id_at))
                                     : no_cpu;
  set_fact(side.event,
           channel.counter_facts.from_counter(attr.period_at != 0 ? u64_at(attr.period_at) : attr.period, stack));
  add_side_record(side, out);
}

void PerfDecoder::decide_ids(Tid sample_tid, Tid tracepoint_tid, EventWriter& out) {
  if (tracepoint_tid == idle_tid || sample_tid == no_tid) return;
  ids_ = sample_tid == tracepoint_tid ? Ids::Global : Ids::Local;
  for (const SideRecord& side : std::exchange(held_, {})) add_side_record(side, out);
}

bool PerfDecoder::fits(std::string_view sample, bool& is_switch) const {
  const Channel* channel = channel_of(sample);
  is_switch = channel && &channel->attr == switch_attr_;
  return !channel || !channel->tracepoint || channel->tracepoint->fits(channel->attr.tail(sample, order_).raw);
}

PerfDecoder::Stamp PerfDecoder::stamp_of(const PerfRecord& record) const {
  const std::string_view bytes = record.bytes;
  const bool sample = record.type == PERF_RECORD_SAMPLE;
  const char* const end = bytes.data() + bytes.size();
  const std::uint32_t id_back = channels_.front().attr.id_back;
  const Channel* channel = sample                                    ? channel_of(bytes)
                           : id_back != 0 && id_back <= bytes.size() ? channel_with(order_.u64(end - id_back))
                                                                     : nullptr;
  const PerfAttr& attr = (channel ? *channel : channels_.front()).attr;
  Stamp stamp{.backward = attr.backward};
  if (bytes.size() < (sample ? attr.fixed_size : attr.trailer_size)) return stamp;
  if (sample ? attr.time_at : attr.time_back)
    stamp.time = order_.u64(sample ? bytes.data() + attr.time_at : end - attr.time_back);
  if (sample ? attr.cpu_at : attr.cpu_back)
    stamp.cpu = order_.u32(sample ? bytes.data() + attr.cpu_at : end - attr.cpu_back);
  return stamp;
}

void PerfDecoder::decode_side_record(std::uint32_t type, std::string_view bytes, EventWriter& out) {
  const PerfRecord record{type, bytes};
  if (chains_) chains_->decode(record, stamp_of(record).time);
  if (record.type == PERF_RECORD_LOST_SAMPLES) return count_lost_samples(record);
  const std::size_t least_size = record.type == PERF_RECORD_FORK ? 32 : record.type == PERF_RECORD_LOST ? 24 : 16;
  if (record.type != PERF_RECORD_FORK && record.type != PERF_RECORD_LOST && record.type != PERF_RECORD_COMM) return;
  if (record.bytes.size() < least_size) throw Error("a record is too short for its type");
  Cursor body(record.bytes.substr(perf::record_header_size), order_, "a record");
  const Stamp stamp = stamp_of(record);
  if (record.type == PERF_RECORD_LOST) {
    body.skip(8);
    const std::uint32_t cpu = stamp.cpu.value_or(out.last_cpu());
    const std::uint64_t count = body.u64();
    if (count == 0) out.lost_from_start(checked_cpu(cpu));  // Our recorder's mark of a CPU that came online.
    out.lost(cpu, stamp.time != 0 ? stamp.time : last_time_, count);
    losses_[static_cast<CpuId>(cpu)].told += count;
    return;
  }
  SideRecord side{stamp.time};
  side.event.current_pid = static_cast<Tid>(body.u32());
  if (record.type == PERF_RECORD_COMM) {
    side.event.kind = EventKind::Named;
    side.event.tid = static_cast<Tid>(body.u32());
    side.event.name = trace_.names.intern(until_nul(body.rest()).substr(0, max_comm_length));
  } else {
    body.skip(4);
    side.event.tid = static_cast<Tid>(body.u32());
    side.event.current = static_cast<Tid>(body.u32());
    if (side.time == 0) side.time = body.u64();
    const bool existing = side.time == 0 || (order_.u16(record.bytes.data() + 4) & perf::misc_existing_task) != 0;
    side.event.kind = existing ? EventKind::Existed : EventKind::Created;
  }
  add_side_record(side, out);
}

void PerfDecoder::count_lost_samples(const PerfRecord& record) {
  constexpr std::uint16_t misc_dropped_by_filter = 1 << 15;
  const std::string_view bytes = record.bytes;
  const std::size_t id_back = channels_.front().attr.id_back;
  if (bytes.size() < perf::record_header_size + 8 + id_back) throw Error("a record is too short for its type");
  // One with a time is the kernel's own, about a hardware counter.
  if (stamp_of(record).time != 0 || (order_.u16(bytes.data() + 4) & misc_dropped_by_filter) != 0) return;
  const CpuId cpu = id_back == 0 ? no_cpu : header_.cpu_of(order_.u64(bytes.data() + bytes.size() - id_back));
  losses_[cpu].total += order_.u64(bytes.data() + perf::record_header_size);
}

void PerfDecoder::report_late_losses(EventWriter& out) {
  if (!known(out.latest()) || switch_attr_->backward) return;
  Losses all;
  for (const auto& [cpu, losses] : losses_) {
    all = {all.told + losses.told, all.total + losses.total};
    if (!losses_.contains(no_cpu) && losses.total > losses.told) out.ended_early(cpu, losses.total - losses.told);
  }
  if (!losses_.contains(no_cpu) || all.total <= all.told) return;
  for (std::size_t cpu = 0; cpu < out.cpu_count(); ++cpu)
    out.ended_early(static_cast<CpuId>(cpu), cpu == 0 ? all.total - all.told : 0);
}

void PerfDecoder::add_sampled(const SideRecord& side, EventWriter& out) const {
  const bool has_task = ids_ == Ids::Global ? side.event.tid > idle_tid : side.event.cpu != no_cpu;
  if (!has_task || side.time > EventWriter::latest_time) return;
  const auto time = static_cast<Nanos>(side.time);
  Event& event = out.add(EventKind::Fact, side.event.cpu, time);
  event = side.event;
  event.time = time;
  if (ids_ == Ids::Local) event.tid = event.current = whoever_runs;
}

void PerfDecoder::add_side_record(const SideRecord& side, EventWriter& out) {
  if (ids_ == Ids::Undecided) held_.push_back(side);
  if (ids_ != Ids::Undecided && side.event.kind == EventKind::Fact) return add_sampled(side, out);
  if (ids_ != Ids::Global) return;
  Event& event = out.add_side_record(side.event.kind, side.time);
  const Nanos time = event.time;
  event = side.event;
  event.time = time;
}

}  // namespace timehist
