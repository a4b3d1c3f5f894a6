// Turns a bundle's events into ours, as TracepointDecoder does for the kernel's records. Each CPU's must come in order.
#pragma once

#include <tsl/robin_map.h>

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/read/perfetto/bundle_events.h"
#include "io/read/perfetto/message.h"
#include "io/read/perfetto/perfetto_index.h"
#include "io/read/source/source.h"
#include "io/read/tracepoint/fact_decoder.h"
#include "io/read/tracepoint/state_table.h"
#include "io/read/tracepoint/tracepoint_role.h"

namespace timehist {

class PerfettoDecoder {
 public:
  PerfettoDecoder(const PerfettoIndex& index, ReadOptions options, NameTable& names, TraceInfo& info);

  // Throws Error or protozero::exception for a damaged event.
  void decode(CpuId id, std::span<const BundleEvent> events, EventWriter& out);
  void describe(const PerfettoIndex::Thread& thread, EventWriter& out);
  void begin_loss(CpuId cpu, Nanos time, EventWriter& out);
  void end_loss(CpuId id, Nanos time, EventWriter& out);

 private:
  struct Kind {
    EventType* type = nullptr;
    std::uint32_t type_index = 0;
    std::vector<std::string_view> field_names;  // From field 1 on.
    std::optional<TracepointRole> role;
    bool marked = false;
    FactDecoder facts = {};
  };
  struct TaskFields {
    Tid tid = no_tid;
    NameId name = NameId::None;
    Prio prio = no_prio;
  };
  struct Cpu {
    CpuId id = 0;
    TaskFields running;
    bool has_switched = false;
    bool in_hard_irq = false;  // By the interrupts' own events, which stand in where there are no flags.
    bool in_softirq = false;
    bool is_losing = false;
    // The last instant that had events, the lane that gave its first, and a bit for each kind that this lane gave.
    Nanos instant = unknown;
    std::uint16_t instant_lane = 0;
    std::uint64_t instant_kinds = 0;
  };

  static bool repeats_other_lane(Cpu& cpu, const BundleEvent& event);
  void decode_compact_switch(Cpu& cpu, const BundleEvent& event, EventWriter& out);
  void decode_compact_waking(Cpu& cpu, const BundleEvent& event, EventWriter& out);
  void decode_switch(Cpu& cpu, const BundleEvent& event, EventWriter& out);
  void decode_wake(Cpu& cpu, const BundleEvent& event, EventWriter& out);
  void decode_unread(Cpu& cpu, const BundleEvent& event, EventWriter& out);
  void note_running(Cpu& cpu, const BundleEvent& event, EventWriter& out);
  static void add_wake(EventKind kind, const Cpu& cpu, const BundleEvent& event, Tid current, EventWriter& out);
  void add_switch(Cpu& cpu, const BundleEvent& event, TaskFields next, std::uint32_t state, EventWriter& out);
  void add_by_role(const TracepointRole& role, Cpu& cpu, const BundleEvent& event, EventWriter& out);
  void add_interrupt(const TracepointRole& role, Cpu& cpu, const BundleEvent& event, EventWriter& out);
  void add_birth(const Cpu& cpu, const BundleEvent& event, EventWriter& out);
  void add_renaming(Cpu& cpu, const BundleEvent& event, EventWriter& out);
  void add_mark(const Kind& kind, const Cpu& cpu, const BundleEvent& event, Tid current, EventWriter& out) const;
  static Event& add(EventKind kind, const Cpu& cpu, const BundleEvent& event, Tid current, EventWriter& out);
  static Context context_of(const Cpu& cpu, const BundleEvent& event);
  TaskState state_of(std::uint32_t bits) const;
  NameId comm_in(auto field) { return names_.intern(fields_.bytes(field).substr(0, NameTable::comm_size)); }
  void print_fields(const Kind& kind, const BundleEvent& event);
  const Kind& read_generic(std::string_view message);
  const Kind& kind_of(perfetto::FtraceEvent id);
  const Kind& learn_kind(std::uint32_t id);
  const Kind& kind_named(std::string_view name);

  const PerfettoIndex& index_;
  ReadOptions options_;
  NameTable& names_;
  TraceInfo& info_;
  StateTable states_;
  bool has_shared_cpus_ = false;
  std::vector<Cpu> cpus_;
  std::map<std::string, Kind, std::less<>> kinds_;
  std::vector<const Kind*> kinds_by_id_;
  const Kind* last_generic_ = nullptr;
  tsl::robin_map<Tid, PerfettoIndex::Thread> threads_;
  FactMemory fact_memory_;
  ProtoFields fields_;  // Of the event at hand,
  std::string text_;    // and the same as the kernel would print them.
};

}  // namespace timehist
