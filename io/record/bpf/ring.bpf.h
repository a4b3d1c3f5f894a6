// Each CPU's state and ring, and how a message gets into it. A ring is plain shared memory, because the kernel's own
// ring buffers take a lock or a fence for each message.
#pragma once

#include "io/record/bpf/kernel_types.bpf.h"
#include "io/record/bpf/messages.h"

#define MICROSECOND 1000ULL
#define MILLISECOND 1000000ULL

const volatile struct Settings settings = {};

enum { InHardIrq = 0x08, InSoftIrq = 0x10 };

struct Cpu {
  struct RingControl ring;
  __u64 switched_at;
  __u64 sampled_at;
  __u64 steal;
  __u64 irq_began;
  __u64 softirq_began;
  __u64 copies_paid_until;
  __u64 chains_paid_until;
  __u64 in_deep_idle;
  __u64 preempt_count_address;
  // The timer whose function is running.
  __u64 timer_due;
  __u64 timer_slack;
  __s32 timer_host;
  __s32 timer_sleeper;
  __u32 timer_context;
};
_Static_assert(sizeof(struct Cpu) <= RingDataAt, "the ring follows the state");

// The recorder sets both sizes.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(key_size, 4);
  __uint(value_size, 8);
  __uint(max_entries, 1);
} cpus SEC(".maps");

// It wakes the recorder when a ring has filled a little.
struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 65536);
} doorbell SEC(".maps");

// One run of a program. All its messages bear one time.
struct Moment {
  void* ctx;
  struct Cpu* cpu;
  struct task_struct* current;
  __u64 now;
  __s32 local_pid;
  __s32 local_tid;
  __u32 context;
};

static __always_inline struct Cpu* recorded_cpu(void) {
  const __u32 index = bpf_get_smp_processor_id();
  struct Cpu* cpu = bpf_map_lookup_elem(&cpus, &index);
  return cpu && cpu->ring.recording ? cpu : 0;
}

static __always_inline struct upid* id_at_level(struct pid* pid, __u32 level) {
  return (void*)pid + bpf_core_field_offset(pid->numbers) + level * bpf_core_type_size(struct upid);
}

// The id that the recorder's pid namespace gives a thread, or 0.
static __noinline __s32 local_id(struct pid* pid) {
  enum { DeepestNamespace = 8 };
  const __u32 deepest = BPF_CORE_READ(pid, level);
  for (__u32 level = 1; level <= deepest && level <= DeepestNamespace; ++level) {
    struct upid* id = id_at_level(pid, level);
    if (BPF_CORE_READ(id, ns, ns.inum) == settings.pid_namespace) return BPF_CORE_READ(id, nr);
  }
  return 0;
}

static __always_inline __s32 local_pid(struct task_struct* task) {
  return settings.pid_namespace ? local_id(task->group_leader->thread_pid) : task->tgid;
}

static __always_inline __s32 local_tid(struct task_struct* task) {
  return settings.pid_namespace ? local_id(task->thread_pid) : task->pid;
}

static __always_inline void begin(struct Moment* at, void* ctx, struct Cpu* cpu) {
  at->now = bpf_ktime_get_ns();
  at->ctx = ctx;
  at->cpu = cpu;
  at->current = bpf_get_current_task_btf();
  at->local_pid = local_pid(at->current);
  at->local_tid = local_tid(at->current);
  at->context = 0;
}

extern void* bpf_rdonly_cast(const void* address, __u32 type) __ksym __weak;

// Since Linux 6.2 a cast makes it a plain load, which saves several calls. Any type will do that begins with a word.
static __always_inline __u32 kernel_word_at(__u64 address) {
  if (settings.can_cast)
    return ((struct upid*)bpf_rdonly_cast((void*)address, bpf_core_type_id_kernel(struct upid)))->nr;
  __u32 word = 0;
  bpf_probe_read_kernel(&word, sizeof word, (void*)address);
  return word;
}

static __always_inline __u32 interrupt_context(struct Moment* at) {
  enum { ServingSoftIrq = 0x100 };
  struct task_struct* current = at->current;
#ifdef __TARGET_ARCH_arm64
  const __u32 count = current->thread_info.preempt_count;
#else
  if (!at->cpu->preempt_count_address)
    at->cpu->preempt_count_address = (__u64)BPF_CORE_READ(current, se.cfs_rq, rq) + settings.preempt_count_at;
  const __u32 count = kernel_word_at(at->cpu->preempt_count_address);
#endif
  // PREEMPT_RT counts softirqs in the task.
  const __u32 soft = bpf_core_field_exists(current->softirq_disable_cnt) ? current->softirq_disable_cnt : count;
  return (count & settings.interrupt_bits ? InHardIrq : 0) | (soft & ServingSoftIrq ? InSoftIrq : 0);
}

// A message that is being written.
struct Draft {
  __u64 position;
  __u32 size;
};

static __always_inline __u32 aligned(__u32 size) { return (size + 7) & ~7U; }

// Returns zeroed room, or counts a loss. An interrupt may take room of its own at any point.
static __always_inline void* reserve(struct Moment* at, struct Draft* draft, __u32 size, __s32 tid) {
  struct RingControl* ring = &at->cpu->ring;
  __u64 head = 0;
  for (int tries = 0;; ++tries) {
    head = *(volatile __u64*)&ring->head;
    if (tries == 2 || head + size - *(volatile __u64*)&ring->tail > settings.ring_size) {
      __sync_fetch_and_add(&ring->lost, 1);
      return 0;
    }
    if (__sync_val_compare_and_swap(&ring->head, head, head + size) == head) break;
  }
  draft->position = head;
  draft->size = size;
  struct MessageHead* message = (void*)ring + RingDataAt + (head & (settings.ring_size - 8));
  message->time = at->now;
  message->current = at->current->pid;
  message->local_pid = at->local_pid;
  message->local_tid = at->local_tid;
  message->tid = tid;
  return message;
}

// Gives back the room beyond `size`, unless an interrupt has taken what follows.
static __always_inline void shrink(struct Moment* at, struct Draft* draft, __u32 size) {
  const __u64 end = draft->position + draft->size;
  if (__sync_val_compare_and_swap(&at->cpu->ring.head, end, draft->position + aligned(size)) == end)
    draft->size = aligned(size);
}

static __always_inline void send(struct Moment* at, struct Draft* draft, void* message, enum MessageKind kind) {
  const __u64 word = draft->size | (__u64)kind << 16 | (__u64)at->context << 24 | at->cpu->ring.lost << 32;
#ifdef __TARGET_ARCH_arm64
  __sync_lock_test_and_set((__u64*)message, word);
#else
  asm volatile("" ::: "memory");  // x86 keeps stores in order.
  *(volatile __u64*)message = word;
#endif
  if ((draft->position ^ (draft->position + draft->size)) >= settings.ring_size / 8) {
    __u64 nothing = 0;
    bpf_ringbuf_output(&doorbell, &nothing, sizeof nothing, BPF_RB_FORCE_WAKEUP);
  }
}

static __noinline bool send_value(struct Moment* at, enum MessageKind kind, __s32 tid, __u64 value, __u32 extra) {
  struct Draft draft;
  struct ValueMessage* message = reserve(at, &draft, sizeof *message, tid);
  if (!message) return false;
  message->value = value;
  message->extra = extra;
  send(at, &draft, message, kind);
  return true;
}

static __always_inline void send_text(struct Moment* at, enum MessageKind kind, __u64 value, __u32 extra,
                                      const char* text) {
  struct Draft draft;
  struct ValueMessage* message = reserve(at, &draft, sizeof *message + MostText, at->current->pid);
  if (!message) return;
  message->value = value;
  message->extra = extra;
  const long size = bpf_probe_read_kernel_str(message + 1, MostText, text);
  message->text_size = size > 0 ? size : 0;
  shrink(at, &draft, sizeof *message + message->text_size);
  send(at, &draft, message, kind);
}
