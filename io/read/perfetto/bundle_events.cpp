#include "io/read/perfetto/bundle_events.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "io/read/perfetto/message.h"
#include "io/read/perfetto/perfetto_index.h"

namespace timehist {
namespace {

namespace pb = perfetto;

// The events of one kind in compact_sched, each of which has a number in every column.
class CompactList {
 public:
  struct Columns {
    pb::CompactSched time, tid, prio, name, detail, flags;
  };

  CompactList(const ProtoFields& fields, const Columns& columns, std::size_t first_comm, std::size_t comm_count,
              const BundleEvent& common, std::uint64_t clock_shift)
      : common_(common),
        times_(fields.bytes(columns.time)),
        tids_(fields.bytes(columns.tid)),
        prios_(fields.bytes(columns.prio)),
        names_(fields.bytes(columns.name)),
        details_(fields.bytes(columns.detail)),
        flags_(fields.bytes(columns.flags)),
        first_comm_(first_comm),
        comm_count_(comm_count),
        time_(static_cast<Nanos>(clock_shift)) {
    advance();
  }

  Nanos time() const { return time_; }  // Of the next event, or end_of_time after the last.

  void move_next_to(std::vector<BundleEvent>& events) {
    BundleEvent& event = events.emplace_back(common_);
    event.time = time_;
    event.tid = tid_of(tids_.next());
    event.prio = static_cast<Prio>(prios_.next());
    event.detail = static_cast<std::uint32_t>(details_.next());
    if (!flags_.empty()) event.flags = static_cast<std::int16_t>(flags_.next() & 0xff);
    const std::uint64_t name = names_.next();
    if (name >= comm_count_) throw Error("compact_sched refers to a name that it lacks");
    event.name = static_cast<NameId>(first_comm_ + name);
    advance();
  }

 private:
  void advance() {
    if (times_.empty() && !tids_.empty()) throw Error("the columns of compact_sched differ in length");
    time_ = times_.empty() ? end_of_time : checked_time(static_cast<std::uint64_t>(time_) + times_.next());
  }

  const BundleEvent common_;
  PackedColumn times_, tids_, prios_, names_, details_, flags_;
  std::size_t first_comm_;
  std::size_t comm_count_;
  Nanos time_;
};

NameId add_comm(std::string_view comm, std::vector<std::string_view>& comms) {
  comms.emplace_back(comm.data(), std::min(comm.size(), NameTable::comm_size));
  return static_cast<NameId>(comms.size() - 1);
}

// NameTable::intern copies the name first, which takes longer than all the rest.
NameId intern_within(std::string_view comm, std::string_view bundle, NameTable& names) {
  using Words = std::array<std::uint64_t, 2>;
  if (bundle.data() + bundle.size() - comm.data() < std::ptrdiff_t{sizeof(Words)}) return names.intern(comm);
  static constexpr std::array<std::uint64_t, 4> masks{~std::uint64_t{0}, ~std::uint64_t{0}, 0, 0};
  Words words;
  Words mask;
  std::memcpy(words.data(), comm.data(), sizeof words);
  std::memcpy(mask.data(), reinterpret_cast<const char*>(masks.data()) + sizeof mask - comm.size(), sizeof mask);
  words = {words[0] & mask[0], words[1] & mask[1]};
  return names.intern_comm(reinterpret_cast<const char*>(words.data()));
}

// These two leave the event unread if its fields are not the usual ones.
void read_switch(FieldsInOrder fields, BundleEvent& event, std::vector<std::string_view>& comms) {
  using enum pb::SchedSwitch;
  std::string_view leaver_name;
  std::string_view name;
  std::uint64_t leaver = 0;
  std::uint64_t leaver_prio = 0;
  std::uint64_t state = 0;
  std::uint64_t tid = 0;
  std::uint64_t prio = 0;
  if (!(fields.take(PrevComm, leaver_name) && fields.take(PrevPid, leaver) && fields.take(PrevPrio, leaver_prio) &&
        fields.take(PrevState, state) && fields.take(NextComm, name) && fields.take(NextPid, tid) &&
        fields.take(NextPrio, prio) && fields.all_taken()))
    return;
  event.form = BundleEvent::Form::Switch;
  event.running = leaver_of(leaver);
  event.running_prio = static_cast<Prio>(leaver_prio);
  event.detail = static_cast<std::uint32_t>(state);
  event.tid = tid_of(tid);
  event.prio = static_cast<Prio>(prio);
  event.running_name = add_comm(leaver_name, comms);
  event.name = add_comm(name, comms);
}

void read_wake(FieldsInOrder fields, BundleEvent& event, std::vector<std::string_view>& comms) {
  using enum pb::SchedWaking;
  std::string_view name;
  std::uint64_t tid = 0;
  std::uint64_t prio = 0;
  std::uint64_t success = 1;
  std::uint64_t target = 0;
  if (!(fields.take(Comm, name) && fields.take(Pid, tid) && fields.take(Prio, prio))) return;
  fields.take(Success, success);
  if (success == 0 || !fields.take(TargetCpu, target) || !fields.all_taken()) return;
  event.form = BundleEvent::Form::Wake;
  event.tid = tid_of(tid);
  event.prio = static_cast<timehist::Prio>(prio);
  event.detail = checked_cpu(target);
  event.name = add_comm(name, comms);
}

}  // namespace

void ParsedBundle::intern_names(std::string_view bundle, NameTable& names, std::vector<NameId>& scratch) {
  scratch.resize(comms.size());
  std::transform(comms.begin(), comms.end(), scratch.begin(),
                 [&](std::string_view comm) { return intern_within(comm, bundle, names); });
  for (BundleEvent& event : events) {
    event.name = scratch[index_of(event.name)];
    event.running_name = scratch[index_of(event.running_name)];
  }
}

[[gnu::flatten]] void BundleParser::parse(std::string_view bundle, const BundlePlace& place, ParsedBundle& parsed) {
  using Tag = pb::FtraceEventBundle;
  const BundleEvent common{.symbols = place.symbols, .lane = static_cast<std::uint16_t>(place.lane)};
  whole_.clear();
  compact_.clear();
  parsed.comms.assign(1, bundle.substr(0, 0));  // For NameId::None.
  const auto on_event = [&](const EventEnvelope& envelope) {
    BundleEvent& event = whole_.emplace_back(common);
    event.time = checked_time(envelope.time + clock_shift_);
    event.fields = envelope.fields.data();
    event.detail = static_cast<std::uint32_t>(envelope.fields.size());
    event.running = envelope.running;
    event.kind = envelope.kind;
    event.flags = envelope.flags;
    using enum pb::FtraceEvent;
    if (envelope.kind == SchedSwitch) {
      read_switch({envelope.fields, bundle}, event, parsed.comms);
    } else if ((envelope.kind == SchedWaking || envelope.kind == SchedWakeup) && !keeps_wakes_) {
      read_wake({envelope.fields, bundle}, event, parsed.comms);
    }
  };
  walk_bundle(bundle, on_event, [&](Tag field, const ProtoValue& value) {
    if (field == Tag::CompactSched) parse_compact(value.bytes, common, parsed.comms);
  });
  put_in_order(parsed.events);
}

[[gnu::noinline]] void BundleParser::put_in_order(std::vector<BundleEvent>& all) {
  const auto earlier = [](const BundleEvent& a, const BundleEvent& b) { return happens_before(a, b); };
  for (std::vector<BundleEvent>* events : {&whole_, &compact_}) {
    if (!std::is_sorted(events->begin(), events->end(), earlier))
      std::stable_sort(events->begin(), events->end(), earlier);
  }
  if (whole_.empty() || compact_.empty()) return all.swap(whole_.empty() ? compact_ : whole_);
  all.resize(whole_.size() + compact_.size());
  std::merge(whole_.begin(), whole_.end(), compact_.begin(), compact_.end(), all.begin(), earlier);
}

[[gnu::flatten, gnu::noinline]] void BundleParser::parse_compact(std::string_view message, const BundleEvent& common,
                                                                 std::vector<std::string_view>& comms) {
  using enum pb::CompactSched;
  ProtoFields fields;
  const std::size_t first_comm = comms.size();
  for_each_field<pb::CompactSched>(message, [&](pb::CompactSched field, const ProtoValue& value) {
    if (field == InternTable) add_comm(value.has_bytes() ? value.bytes : comms.front(), comms);
    fields.set(static_cast<std::uint32_t>(field), value);
  });
  const std::size_t comm_count = comms.size() - first_comm;
  const auto list_of = [&](BundleEvent::Form form, pb::FtraceEvent kind, const CompactList::Columns& columns) {
    BundleEvent each = common;
    each.form = form;
    each.kind = kind;
    return CompactList(fields, columns, first_comm, comm_count, each, clock_shift_);
  };
  CompactList switches =
      list_of(BundleEvent::Form::CompactSwitch, pb::FtraceEvent::SchedSwitch,
              {SwitchTimestamp, SwitchNextPid, SwitchNextPrio, SwitchNextCommIndex, SwitchPrevState, {}});
  CompactList wakings =
      list_of(BundleEvent::Form::CompactWaking, pb::FtraceEvent::SchedWaking,
              {WakingTimestamp, WakingPid, WakingPrio, WakingCommIndex, WakingTargetCpu, WakingCommonFlags});
  // At equal times the wake-up goes first, since it is what leads to a switch.
  for (;;) {
    CompactList& first = wakings.time() <= switches.time() ? wakings : switches;
    if (first.time() == end_of_time) return;
    first.move_next_to(compact_);
  }
}

}  // namespace timehist
