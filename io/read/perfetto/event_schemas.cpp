#include "io/read/perfetto/event_schemas.h"

#include <algorithm>
#include <iterator>

namespace timehist {
namespace {

constexpr std::string_view wake_fields = "comm pid prio success target_cpu";
constexpr std::string_view request_fields = "dev sector nr_sector bytes rwbs comm cmd";

// From the files under protos/perfetto/trace/ftrace in Perfetto's source.
// NOLINTNEXTLINE(modernize-avoid-c-arrays): std::to_array would need each row's type.
constexpr EventSchema schemas[] = {
    {3, "ftrace", "print", "@ip buf"},
    {4, "sched", "sched_switch", "prev_comm prev_pid prev_prio prev_state next_comm next_pid next_prio"},
    {11, "power", "cpu_frequency", "state cpu_id"},
    {12, "power", "cpu_frequency_limits", "min_freq max_freq cpu_id"},
    {13, "power", "cpu_idle", "state cpu_id"},
    {16, "power", "clock_set_rate", "name state cpu_id"},
    {17, "sched", "sched_wakeup", wake_fields},
    {18, "sched", "sched_blocked_reason", "pid @caller io_wait"},
    {19, "sched", "sched_cpu_hotplug", "affected_cpu error status"},
    {20, "sched", "sched_waking", wake_fields},
    {21, "ipi", "ipi_entry", "reason"},
    {22, "ipi", "ipi_exit", "reason"},
    {23, "ipi", "ipi_raise", "target_cpus reason"},
    {24, "irq", "softirq_entry", "vec"},
    {25, "irq", "softirq_exit", "vec"},
    {26, "irq", "softirq_raise", "vec"},
    {36, "irq", "irq_handler_entry", "irq name @handler"},
    {37, "irq", "irq_handler_exit", "irq ret"},
    {45, "block", "block_rq_issue", request_fields},
    {46, "vmscan", "mm_vmscan_direct_reclaim_begin", "order may_writepage gfp_flags"},
    {47, "vmscan", "mm_vmscan_direct_reclaim_end", "nr_reclaimed"},
    {48, "vmscan", "mm_vmscan_kswapd_wake", "nid order zid"},
    {49, "vmscan", "mm_vmscan_kswapd_sleep", "nid"},
    {50, "binder", "binder_transaction", "debug_id target_node to_proc to_thread reply code flags"},
    {51, "binder", "binder_transaction_received", "debug_id"},
    {52, "binder", "binder_set_priority", "proc thread old_prio new_prio desired_prio"},
    {56, "workqueue", "workqueue_activate_work", "@work @function"},
    {57, "workqueue", "workqueue_execute_end", "@work @function"},
    {58, "workqueue", "workqueue_execute_start", "@work @function"},
    {59, "workqueue", "workqueue_queue_work", "@work @function @workqueue req_cpu cpu workqueue"},
    {67, "cgroup", "cgroup_attach_task", "dst_root dst_id pid comm cname dst_level dst_path"},
    {99, "compaction", "mm_compaction_begin", "zone_start migrate_pfn free_pfn zone_end sync"},
    {103, "compaction", "mm_compaction_end", "zone_start migrate_pfn free_pfn zone_end sync status"},
    {113, "power", "suspend_resume", "action val start"},
    {114, "sched", "sched_wakeup_new", wake_fields},
    {125, "block", "block_rq_complete", "dev sector nr_sector errors rwbs cmd error"},
    {126, "block", "block_rq_insert", request_fields},
    {235, "task", "task_newtask", "pid comm clone_flags oom_score_adj"},
    {236, "task", "task_rename", "pid oldcomm newcomm oom_score_adj"},
    {237, "sched", "sched_process_exec", "filename pid old_pid"},
    {238, "sched", "sched_process_exit", "comm pid tgid prio"},
    {239, "sched", "sched_process_fork", "comm pid child_comm child_pid"},
    {240, "sched", "sched_process_free", "comm pid prio"},
    {241, "sched", "sched_process_hang", "comm pid"},
    {242, "sched", "sched_process_wait", "comm pid prio"},
    {313, "kmem", "rss_stat", "member size curr mm_id"},
    {323, "binder", "binder_transaction_alloc_buf", "data_size debug_id offsets_size extra_buffers_size"},
    {324, "signal", "signal_deliver", "code sa_flags sig"},
    {325, "signal", "signal_generate", "code comm group pid result sig"},
    {326, "oom", "oom_score_adj_update", "comm oom_score_adj pid"},
    {329, "raw_syscalls", "sys_enter", "id"},
    {330, "raw_syscalls", "sys_exit", "id ret"},
    {332, "power", "gpu_frequency", "gpu_id state"},
    {353, "sched", "sched_pi_setprio", "comm newprio oldprio pid"},
    {491, "sched", "sched_migrate_task", "comm pid prio orig_cpu dest_cpu running load"},
};

template <typename Key>
const EventSchema* find_by(Key EventSchema::*member, Key key) {
  const auto* const found =
      std::find_if(std::begin(schemas), std::end(schemas), [&](const EventSchema& it) { return it.*member == key; });
  return found == std::end(schemas) ? nullptr : found;
}

}  // namespace

const EventSchema* find_schema(std::uint32_t id) { return find_by(&EventSchema::id, id); }
const EventSchema* find_schema(std::string_view name) { return find_by(&EventSchema::name, name); }

}  // namespace timehist
