#include "io/record/flight/lasting_facts.h"

#include <algorithm>
#include <vector>

#include "io/read/bytes/cursor.h"
#include "io/read/tracepoint/fact_table.h"
#include "io/read/tracepoint/tracing_data.h"
#include "io/record/evidence/fact_writer.h"
#include "io/record/kernel/live_records.h"

namespace timehist {
namespace {

// Of sched_switch's prev_state, since Linux 4.14.
constexpr long asleep_states = 0xff;
constexpr long ended_states = 0x30;

bool is_of_group(FactKind kind) {
  return kind == FactKind::Quota || kind == FactKind::Weight || kind == FactKind::MemoryLimit ||
         kind == FactKind::Frozen;
}
bool ends_with_absence(FactKind kind) {
  return kind == FactKind::SleepStack || kind == FactKind::LockOwner || kind == FactKind::Throttled;
}
bool lasts(FactKind kind) {
  return kind == FactKind::Site || kind == FactKind::Caller || ends_with_absence(kind) ||
         (kind >= FactKind::Policy && kind <= FactKind::Program);
}

std::uint32_t offset_of(const EventFormat& format, std::string_view name) {
  const std::vector<FieldLayout> fields = format.fields();
  const auto field = std::ranges::find(fields, name, &FieldLayout::name);
  return field == fields.end() ? 0 : field->offset;
}

}  // namespace

LastingFacts::LastingFacts(const OpenedEvents& opened) : samples_(opened) {
  const EventFormats formats = read_tracing_data(opened.tracing_data);
  for (const OpenedEvents::Event& event : opened.events) {
    const EventFormat* format = event.attr.type == PERF_TYPE_TRACEPOINT ? formats.find(event.attr.config) : nullptr;
    if (!format) continue;
    Channel channel{PerfAttr(live::packed(event.attr), {})};
    const std::string name = format->system + ':' + format->name;
    if (name == "sched:sched_switch") {
      channel.role = Role::Switch;
      channel.task_at = offset_of(*format, "next_pid");
      channel.leaver_at = offset_of(*format, "prev_pid");
      channel.state_at = offset_of(*format, "prev_state");
    } else if (name == "sched:sched_waking") {
      channel.role = Role::Waking;
      channel.task_at = offset_of(*format, "pid");
    } else if (const auto row = std::ranges::find(fact_rows(), name, &FactRow::event); row != fact_rows().end()) {
      channel.role = Role::Fact;
      channel.kind = row->kind;
      events_[index_of(row->kind)] = SampleWriter::event_of(event.attr);
    }
    for (const std::uint64_t id : event.ids) channels_.emplace(id, channel);
  }
}

const LastingFacts::Channel* LastingFacts::channel_of(std::string_view sample) const {
  const auto found = channels_.find(live::load<std::uint64_t>(sample, perf::record_header_size));
  return found == channels_.end() ? nullptr : &found->second;
}

void LastingFacts::apply(std::string_view records) {
  live::for_each_record(records, [this](const PerfRecord& record) {
    const Channel* channel = record.type == PERF_RECORD_SAMPLE ? channel_of(record.bytes) : nullptr;
    if (!channel || channel->role == Role::Other) return;
    const std::string_view raw = channel->attr.tail(record.bytes, {}).raw;
    const auto time = live::load<Nanos>(record.bytes, channel->attr.time_at);
    if (channel->role == Role::Fact) return on_fact(channel->kind, raw.substr(SampleWriter::common_size));
    if (channel->role == Role::Switch) return on_switch(*channel, raw, time);
    end_sleep(live::load<Tid>(raw, channel->task_at), time);
  });
}

void LastingFacts::on_fact(FactKind kind, std::string_view fields) {
  const auto fact = live::load<FactFields>(fields);
  if (is_of_group(kind)) groups_[{std::string(until_nul(fields.substr(sizeof fact))), kind}] = fields;
  if (kind == FactKind::AsleepBefore) threads_[fact.task].asleep_since = static_cast<Nanos>(fact.value);
  if (!lasts(kind)) return;
  Thread& thread = threads_[fact.task];
  if (kind == FactKind::Site) thread.facts.erase(FactKind::Caller);
  thread.facts[kind] = fields;
}

// Null if something later is known already: perf events give one CPU's records after another's.
LastingFacts::Thread* LastingFacts::end_sleep(Tid tid, Nanos time) {
  Thread& thread = threads_[tid];
  if (time < thread.changed) return nullptr;
  thread.changed = time;
  thread.asleep_since.reset();
  return &thread;
}

void LastingFacts::on_switch(const Channel& channel, std::string_view raw, Nanos time) {
  if (Thread* next = end_sleep(live::load<Tid>(raw, channel.task_at), time)) {
    for (const FactKind kind : {FactKind::SleepStack, FactKind::LockOwner, FactKind::Throttled})
      next->facts.erase(kind);
  }
  const auto leaver = live::load<Tid>(raw, channel.leaver_at);
  const auto state = live::load<long>(raw, channel.state_at);
  Thread* const thread = end_sleep(leaver, time);
  if (thread && (state & asleep_states) != 0) thread->asleep_since = time;
  if ((state & ended_states) != 0) threads_.erase(leaver);
}

std::optional<Stamp> LastingFacts::earliest_stamp(std::string_view records) const {
  std::optional<Stamp> earliest;
  live::for_each_record(records, [&](const PerfRecord& record) {
    const Channel* channel = record.type == PERF_RECORD_SAMPLE ? channel_of(record.bytes) : nullptr;
    if (!channel) return;
    const PerfAttr& attr = channel->attr;
    const auto time = live::load<Nanos>(record.bytes, attr.time_at);
    if (earliest && earliest->time <= time) return;
    earliest = {time, live::load<std::uint32_t>(record.bytes, attr.cpu_at),
                live::load<Tid>(attr.tail(record.bytes, {}).raw, 4), live::load<Tid>(record.bytes, attr.pid_at),
                live::load<Tid>(record.bytes, attr.pid_at + 4)};
  });
  return earliest;
}

void LastingFacts::restate(std::string_view first_round, const TakeRecords& take) {
  const std::optional<Stamp> stamp = earliest_stamp(first_round);
  if (!stamp) return;
  const auto add = [&](FactKind kind, std::string_view fields) {
    if (const auto event = events_[index_of(kind)]) samples_.add_bytes(*event, *stamp, fields);
  };
  for (const auto& [key, fields] : groups_) add(key.second, fields);
  for (const auto& [tid, thread] : threads_) {
    for (const auto& [kind, fields] : thread.facts) {
      if (kind != FactKind::SleepStack && (kind != FactKind::LockOwner || thread.asleep_since)) add(kind, fields);
    }
    if (!thread.asleep_since || tid == idle_tid) continue;
    add(FactKind::AsleepBefore, live::packed(FactFields{tid, 0, static_cast<std::uint64_t>(*thread.asleep_since)}));
    if (const auto stack = thread.facts.find(FactKind::SleepStack); stack != thread.facts.end())
      add(FactKind::SleepStack, stack->second);
  }
  samples_.hand_over(take);
}

}  // namespace timehist
