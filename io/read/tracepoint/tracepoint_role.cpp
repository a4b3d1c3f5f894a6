#include "io/read/tracepoint/tracepoint_role.h"

#include <algorithm>
#include <array>

namespace timehist {

std::optional<TracepointRole> role_of(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, EventKind>, 7> sched{{
      {"sched_switch", EventKind::Switch},
      {"sched_waking", EventKind::Waking},
      {"sched_wakeup", EventKind::Wakeup},
      {"sched_wakeup_new", EventKind::WakeupNew},
      {"sched_migrate_task", EventKind::Migrate},
      {"sched_process_fork", EventKind::Fork},
      {"sched_process_exec", EventKind::Exec},
  }};
  for (const auto& [tracepoint, kind] : sched) {
    if (name == tracepoint) return TracepointRole{kind};
  }

  const bool entry = name.ends_with("_entry");
  if (!entry && !name.ends_with("_exit")) return std::nullopt;
  const EventKind kind = entry ? EventKind::IrqEntry : EventKind::IrqExit;
  const std::string_view stem = name.substr(0, name.rfind('_'));
  if (stem == "softirq") return TracepointRole{kind, Context::SoftIrq};
  if (stem == "irq_handler") return TracepointRole{kind, Context::HardIrq};
  // These interrupts have tracepoints of their own, in irq_vectors on x86. perf may not record irq_work's exit.
  static constexpr std::array<std::string_view, 10> vectors{
      "local_timer", "reschedule",     "call_function", "call_function_single", "x86_platform_ipi",
      "error_apic",  "threshold_apic", "thermal_apic",  "spurious_apic",        "deferred_error_apic"};
  if (std::find(vectors.begin(), vectors.end(), stem) == vectors.end()) return std::nullopt;
  return TracepointRole{kind, Context::HardIrq, stem};
}

std::string_view softirq_name(std::uint32_t vector) {
  static constexpr std::array<std::string_view, 10> names{"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                                          "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
  return vector < names.size() ? names[vector] : "softirq";
}

}  // namespace timehist
