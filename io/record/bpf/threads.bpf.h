// What is remembered of each thread, and the messages about what it is: its traits, its cgroups and their throttling.
#pragma once

#include "io/record/bpf/ring.bpf.h"

enum { DeepestGroup = 16, NameSize = 256 };

// Unlike task storage, these allocate nothing under the scheduler's locks. A slot, by the low bits of the tid, is found
// with no call.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __type(key, __u32);
  __type(value, struct ThreadState);
  __uint(max_entries, ThreadSlots);
} slots SEC(".maps");

// For those whose slot was taken. One that is pushed out is described again.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __type(key, __s32);
  __type(value, struct ThreadState);
  __uint(max_entries, 32768);
} threads SEC(".maps");

static __always_inline __u64 mix(__u64 hash, __u64 value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
  return hash ^ hash >> 32;
}

// The verifier allows no arithmetic on a pointer that it knows for one.
static __always_inline __u64 number_of(const void* pointer) {
  __u64 number = 0;
  bpf_probe_read_kernel(&number, sizeof number, &pointer);
  return number;
}

static __always_inline struct ThreadState* slot_of(__s32 tid) {
  return bpf_map_lookup_elem(&slots, &(__u32){tid & (ThreadSlots - 1)});
}

static __noinline struct ThreadState* remember(struct task_struct* task) {
  const __s32 tid = task->pid;
  const struct ThreadState fresh = {.tid = tid, .minor_faults = task->min_flt, .major_faults = task->maj_flt};
  struct ThreadState* slot = slot_of(tid);
  if (slot && (slot->tid == tid || __sync_val_compare_and_swap(&slot->tid, 0, tid) == 0)) {
    *slot = fresh;
    bpf_map_delete_elem(&threads, &tid);
    return slot;
  }
  bpf_map_update_elem(&threads, &tid, &fresh, BPF_ANY);
  return bpf_map_lookup_elem(&threads, &tid);
}

static __always_inline void forget(__s32 tid) {
  struct ThreadState* slot = slot_of(tid);
  if (slot && slot->tid == tid) {
    slot->tid = 0;
  } else {
    bpf_map_delete_elem(&threads, &tid);
  }
}

// Null for the idle task.
static __always_inline struct ThreadState* thread_of(struct task_struct* task) {
  const __s32 tid = task->pid;
  if (tid == 0) return 0;
  struct ThreadState* thread = slot_of(tid);
  if (thread && thread->tid == tid) return thread;
  thread = bpf_map_lookup_elem(&threads, &tid);
  return thread ? thread : remember(task);
}

// Writes the names from `group` up to the root, and returns their size. Being global, it is verified only once.
struct GroupText {
  char bytes[MostText];
};
__noinline int write_group_names(struct GroupText* text, __u64 group_address) {
  if (!text) return 0;
  struct cgroup* group = (void*)group_address;
  struct kernfs_node* node = BPF_CORE_READ(group, kn);
  const int depth = BPF_CORE_READ(group, level);
  __u64 size = 0;
  for (int level = 0; level < depth && level < DeepestGroup; ++level) {
    const long length = bpf_probe_read_kernel_str(text->bytes + size, NameSize, BPF_CORE_READ(node, name));
    if (length <= 0 || length > NameSize) break;
    size += length;
    node = bpf_core_field_exists(node->parent) ? BPF_CORE_READ(node, parent)
                                               : BPF_CORE_READ((struct kernfs_node___since_6_15*)node, __parent);
  }
  return size;
}

struct GroupFact {
  enum MessageKind kind;
  __s32 tid;
  __u64 value;
  __u32 extra;
};

static __noinline bool send_group(struct Moment* at, __u64 group, const struct GroupFact* fact) {
  struct Draft draft;
  struct ValueMessage* message = reserve(at, &draft, sizeof *message + MostText, fact->tid);
  if (!message) return false;
  message->value = fact->value;
  message->extra = fact->extra;
  message->text_size = write_group_names((void*)(message + 1), group);
  shrink(at, &draft, sizeof *message + message->text_size);
  send(at, &draft, message, fact->kind);
  return true;
}

// The task's group in the controller's own hierarchy, if that is of version 1, and otherwise in the unified one.
// `prefers_unified` takes that one also instead of a version 1 root.
__noinline __u64 group_address(__u64 set_address, int controller, bool prefers_unified) {
  struct css_set* set = (void*)set_address;
  struct cgroup_subsys_state* state = 0;
  if (controller >= 0)
    bpf_probe_read_kernel(&state, sizeof state, (void*)set + bpf_core_field_offset(set->subsys) + 8 * controller);
  struct cgroup* group = BPF_CORE_READ(state, cgroup);
  const bool own = BPF_CORE_READ(group, root, hierarchy_id) != 0 && !(prefers_unified && !BPF_CORE_READ(group, level));
  return (__u64)(own ? group : BPF_CORE_READ(set, dfl_cgrp));
}

#define CONTROLLER(id) \
  (bpf_core_enum_value_exists(enum cgroup_subsys_id, id) ? (int)bpf_core_enum_value(enum cgroup_subsys_id, id) : -1)

static __always_inline __u64 group_of(struct task_struct* task, int controller, bool prefers_unified) {
  return group_address((__u64)BPF_CORE_READ(task, cgroups), controller, prefers_unified);
}

static __always_inline void send_frozen(struct Moment* at, struct task_struct* task, __s32 by, bool frozen) {
  send_group(at, group_of(task, CONTROLLER(freezer_cgrp_id), false), &(struct GroupFact){FrozenMessage, by, 0, frozen});
}

static __always_inline struct autogroup* autogroup_of(struct task_struct* task) {
  return bpf_core_field_exists(struct task_group, autogroup) ? task->sched_task_group->autogroup : 0;
}

static __noinline bool send_traits(struct Moment* at, struct task_struct* task) {
  struct Draft draft;
  struct TaskTraits* traits = reserve(at, &draft, sizeof *traits + 8 * settings.mask_words, task->pid);
  if (!traits) return false;
  traits->policy = task->policy;
  traits->deadline_runtime = task->dl.dl_runtime;
  traits->deadline_period = task->dl.dl_period;
  traits->timer_slack = task->timer_slack_ns;
  if (bpf_core_field_exists(struct task_group, autogroup)) {
    traits->autogroup = BPF_CORE_READ(task, sched_task_group, autogroup, id);
    traits->autogroup_nice = BPF_CORE_READ(task, sched_task_group, autogroup, nice);
  }
  traits->local_pid = local_pid(task);
  traits->pid = task->tgid;
  struct pid* own = BPF_CORE_READ(task, thread_pid);
  const __u32 level = BPF_CORE_READ(own, level);
  struct upid* thread_id = id_at_level(own, level);
  struct upid* process_id = id_at_level(BPF_CORE_READ(task, group_leader, thread_pid), level);
  traits->inner_tid = BPF_CORE_READ(thread_id, nr);
  traits->inner_pid = BPF_CORE_READ(process_id, nr);
  traits->namespace_depth = level;
  bpf_probe_read_kernel_str(traits->program, sizeof traits->program,
                            BPF_CORE_READ(task, mm, exe_file, f_path.dentry, d_name.name));
  bpf_core_read(traits + 1, 8 * settings.mask_words, &task->cpus_mask);
  send(at, &draft, traits, TraitsMessage);

  struct GroupFact fact = {CpuGroupMessage, task->pid};
  if (!send_group(at, group_of(task, CONTROLLER(cpu_cgrp_id), false), &fact)) return false;
  fact.kind = MemoryGroupMessage;
  if (!send_group(at, group_of(task, CONTROLLER(memory_cgrp_id), false), &fact)) return false;
  fact.kind = FreezerGroupMessage;
  return send_group(at, group_of(task, CONTROLLER(freezer_cgrp_id), true), &fact);
}

__noinline __u64 hash_of_wide_mask(__u64 address) {
  __u64 hash = 0;
  for (__u32 i = 1; i < settings.mask_words; ++i) {
    __u64 word = 0;
    bpf_probe_read_kernel(&word, sizeof word, (__u64*)address + i);
    hash = mix(hash, word);
  }
  return hash;
}

// Sends them if they differ from last time. It runs at every switch, so until then it calls nothing.
static __always_inline void describe(struct Moment* at, struct task_struct* task, struct ThreadState* thread) {
  if (task->flags & FlagExiting) return;  // It is leaving its groups.
  __u64 hash = mix(mix(task->policy + 1, task->timer_slack_ns), task->self_exec_id);
  hash = mix(hash, task->cpus_mask.bits[0]);
  if (settings.mask_words > 1)
    hash = mix(hash, hash_of_wide_mask(number_of(task) + bpf_core_field_offset(task->cpus_mask)));
  if (task->policy == PolicyDeadline) hash = mix(mix(hash, task->dl.dl_runtime), task->dl.dl_period);
  struct autogroup* autogroup = autogroup_of(task);
  if (autogroup) hash = mix(mix(hash, autogroup->id), autogroup->nice);
  const __u64 groups = (__u64)task->cgroups;
  if ((hash == thread->traits && groups == thread->groups) || !send_traits(at, task)) return;
  thread->traits = hash;
  thread->groups = groups;
}

static __always_inline bool has_quotas(void) { return bpf_core_field_exists(struct cfs_rq, throttle_count); }

// Since Linux 6.18 a thread is throttled by itself as it leaves its CPU. Before, a whole queue was, with no event.
static __always_inline bool throttles_queues(void) {
  return has_quotas() && !bpf_core_field_exists(struct task_struct, throttled);
}

// Of a thread that leaves its CPU while it is runnable.
static __always_inline bool is_throttled(struct task_struct* task) {
  if (!has_quotas() || task->prio < FirstOrdinaryPrio) return false;
  return throttles_queues() ? task->se.cfs_rq->throttle_count != 0 : task->throttled;
}

static __noinline bool send_throttled(struct Moment* at, struct task_struct* task) {
  struct cfs_rq* queue = BPF_CORE_READ(task, se.cfs_rq);
  struct sched_entity* above = BPF_CORE_READ(task, se.parent);
#pragma unroll  // Linux 6.1 refuses a loop that is entered in its middle, as this one would be.
  for (int level = 0; level < DeepestQuota; ++level) {
    if (BPF_CORE_READ_BITFIELD_PROBED(queue, throttled)) break;
    queue = BPF_CORE_READ(above, cfs_rq);
    above = BPF_CORE_READ(above, parent);
  }
  if (!BPF_CORE_READ_BITFIELD_PROBED(queue, throttled)) return false;
  return send_group(at, (__u64)BPF_CORE_READ(queue, tg, css.cgroup), &(struct GroupFact){ThrottledMessage, task->pid});
}

static __always_inline void note_throttled_times(struct task_struct* task, struct ThreadState* thread) {
  if (!throttles_queues()) return;
  struct task_group* group = task->sched_task_group;
  for (int level = 0; level < DeepestQuota && group->parent; ++level, group = group->parent)
    thread->throttled_time[level] = group->cfs_bandwidth.throttled_time;
}

// Of a thread that gets its CPU after `waited`. A group's total grows when one of its queues is let go.
static __noinline void send_if_was_throttled(struct Moment* at, struct task_struct* task, struct ThreadState* thread,
                                             __u64 waited) {
  if (!throttles_queues() || thread->known_throttled || task->prio < FirstOrdinaryPrio) return;
  struct task_group* group = BPF_CORE_READ(task, sched_task_group);
  for (int level = 0; level < DeepestQuota; ++level) {
    struct task_group* parent = BPF_CORE_READ(group, parent);
    if (!parent) return;
    const __s64 grown = BPF_CORE_READ(group, cfs_bandwidth.throttled_time) - thread->throttled_time[level];
    if (grown > 0) {
      const struct GroupFact fact = {ThrottledMessage, task->pid, (__u64)grown < waited ? grown : waited};
      send_group(at, (__u64)BPF_CORE_READ(group, css.cgroup), &fact);
      return;
    }
    group = parent;
  }
}

static __always_inline void send_faults(struct Moment* at, struct task_struct* task, struct ThreadState* thread) {
  enum { FewestMinorFaults = 16 };  // Fewer take no time worth telling, and are sent with later ones.
  const __u64 minor = task->min_flt - thread->minor_faults;
  const __u64 major = task->maj_flt - thread->major_faults;
  if ((major == 0 && minor < FewestMinorFaults) || !send_value(at, FaultsMessage, task->pid, minor, major)) return;
  thread->minor_faults += minor;
  thread->major_faults += major;
}
