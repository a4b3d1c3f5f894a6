// The programs that run at the kernel's tracepoints. They take little at each switch, and much only for what is long.
#include "io/record/bpf/stacks.bpf.h"

// This needs the types above.
#include <bpf/bpf_tracing.h>

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define LONG_HOLD (100 * MICROSECOND)  // By an interrupt, the host or a quota.

// Declares `at`, or returns while nothing is recorded.
#define BEGIN(at)                         \
  struct Cpu* const cpu = recorded_cpu(); \
  if (!cpu) return 0;                     \
  struct Moment at;                       \
  begin(&at, ctx, cpu)

static __always_inline void name_task(struct NamedTask* named, struct task_struct* task) {
  const __u64* comm = (void*)task + bpf_core_field_offset(task->comm);
  __builtin_memcpy(__builtin_assume_aligned(named->comm, 8), comm, CommSize);
  named->tid = task->pid;
  named->prio = task->prio;
}

static __always_inline void send_task(struct Moment* at, enum MessageKind kind, struct task_struct* task, __s32 first,
                                      __s32 second) {
  const bool with_other = kind == SwitchMessage || kind == ForkMessage;
  struct Draft draft;
  struct TaskMessage* message = reserve(at, &draft, sizeof *message - (with_other ? 0 : sizeof message->other), 0);
  if (!message) return;
  name_task(&message->task, task);
  message->first = first;
  message->second = second;
  if (with_other) name_task(&message->other, at->current);
  send(at, &draft, message, kind);
}

// As sched_switch has it: one bit, or none for a task that stays runnable by its own choice.
static __always_inline __u32 reported_state(bool preempted, __u32 state, struct task_struct* task) {
  enum { ReportedIdle = 0x80, ReportedPreempted = 0x100 };
  if (preempted) return ReportedPreempted;
  if ((state & TaskIdle) == TaskIdle) return ReportedIdle;
  if (state & (TaskRtLockWait | TaskFrozen)) return TaskUninterruptible;
  __u32 bits = (state | task->exit_state) & TaskReported;
  bits |= bits >> 1;
  bits |= bits >> 2;
  bits |= bits >> 4;
  return bits - (bits >> 1);
}

static __always_inline void send_steal(struct Moment* at, bool at_switch) {
  if (!bpf_core_field_exists(struct rq, prev_steal_time_rq) || !settings.counts_steal) return;
  const __u64 steal = at->current->se.cfs_rq->rq->prev_steal_time_rq;
  const __u64 before = at->cpu->steal;
  const bool is_long = before != 0 && steal - before >= LONG_HOLD;
  if (is_long) send_value(at, StealMessage, 0, steal - before, 0);
  if (is_long || at_switch || before == 0) at->cpu->steal = steal;
}

static __always_inline void enter_phase(struct ThreadState* thread, enum ThreadPhase phase, __u64 now) {
  thread->phase = phase;
  thread->since = now;
}

// The kernel leaves the frames of locks and of waits for I/O out of another task's chain. So the chain of such a sleep
// is taken as it begins, and that of any other only once it has turned out long.
static __always_inline void after_leaving(struct Moment* at, struct ThreadState* thread, __u32 state, bool moved) {
  const bool is_held = (state & (TaskUninterruptible | TaskRtLockWait | TaskFrozen)) && (state & TaskIdle) != TaskIdle;
  const __u64 age = at->now - thread->chain_at;
  thread->has_chain = is_held && (moved || age > STACK_INTERVAL) &&
                      afford(&at->cpu->chains_paid_until, at->now, age > STACK_CREDIT ? STACK_CREDIT : age) &&
                      send_chain(at, LeavingChainMessage, at->current);
  if (thread->has_chain) thread->chain_at = at->now;
  if (state & TaskFrozen) send_frozen(at, at->current, 0, true);
  thread->known_throttled = state == 0 && is_throttled(at->current) && send_throttled(at, at->current);
  if (state == 0) note_throttled_times(at->current, thread);
  thread->ran = state == 0 ? thread->ran + (at->now - at->cpu->switched_at) : 0;
  enter_phase(thread, state == 0 ? ThreadPreempted : ThreadAsleep, at->now);
}

// Of a task whose sleep or preemption ends. Another may have changed its traits meanwhile.
static __noinline void after_long_absence(struct Moment* at, struct task_struct* task, struct ThreadState* thread) {
  const __u64 length = at->now - thread->since;
  describe(at, task, thread);
  if (thread->phase == ThreadUnseen || thread->has_chain) return;
  if (afford(&at->cpu->chains_paid_until, at->now, length)) send_chain(at, SleepChainMessage, task);
}

static __always_inline void before_running(struct Moment* at, struct task_struct* task) {
  struct ThreadState* thread = thread_of(task);
  if (!thread) return;
  const __u64 waited = at->now - thread->since;
  if (waited >= LongStall && (thread->phase == ThreadPreempted || thread->phase == ThreadUnseen))
    after_long_absence(at, task, thread);
  if (waited >= LONG_HOLD && (thread->phase == ThreadPreempted || thread->phase == ThreadWoken))
    send_if_was_throttled(at, task, thread, waited);
  enter_phase(thread, ThreadRunning, at->now);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct* prev, struct task_struct* next, unsigned int state) {
  BEGIN(at);
  send_steal(&at, true);
  cpu->softirq_began = 0;  // PREEMPT_RT can preempt one.
  before_running(&at, next);
  const bool ends = !preempted && (state & TaskDead);
  struct ThreadState* thread = ends ? 0 : thread_of(prev);
  bool moved = false;
  if (thread) {
    describe(&at, prev, thread);
    send_faults(&at, prev, thread);
    moved = send_site(&at, thread);
  }
  if (settings.switch_chains) {
    send_chain(&at, SwitchKernelMessage, prev);
    if (!(prev->flags & FlagKernelThread)) send_chain(&at, SwitchUserMessage, prev);
  }
  send_task(&at, SwitchMessage, next, reported_state(preempted, state, prev), 0);
  if (thread) after_leaving(&at, thread, preempted ? 0 : state, moved);
  if (ends) forget(prev->pid);
  cpu->switched_at = at.now;
  return 0;
}

// The tick's own timer wakes kernel threads for reasons of its own.
static __always_inline void send_timer(struct Moment* at, struct task_struct* task) {
  struct Cpu* cpu = at->cpu;
  if (!cpu->timer_due || cpu->timer_host != at->current->pid || cpu->timer_context != at->context) return;
  if (task->flags & FlagKernelThread && task->pid != cpu->timer_sleeper) return;
  const __u64 late = at->now > cpu->timer_due ? at->now - cpu->timer_due : 0;
  send_value(at, TimerLateMessage, task->pid, late, cpu->timer_slack > ~0U ? ~0U : cpu->timer_slack);
}

// A task that is inside the kernel may keep its CPU from a real-time one, and be gone again before the next tick.
static __always_inline bool may_hold_up(struct Moment* at, struct task_struct* task) {
  struct Registers user;
  return task->prio < FirstOrdinaryPrio && task->prio < at->current->prio && at->context & InHardIrq &&
         at->current->pid != 0 && task->thread_info.cpu == bpf_get_smp_processor_id() &&
         (!read_registers(at->current, &user) || user.call != NoCall);
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct* task) {
  BEGIN(at);
  at.context = interrupt_context(&at);
  struct ThreadState* thread = thread_of(task);
  if (thread && (thread->phase == ThreadAsleep || thread->phase == ThreadUnseen)) {
    if (at.now - thread->since >= LongStall) after_long_absence(&at, task, thread);
    note_throttled_times(task, thread);
    thread->known_throttled = false;
    enter_phase(thread, ThreadWoken, at.now);
  }
  if (task->__state & TaskFrozen) send_frozen(&at, task, at.current->pid, false);
  send_timer(&at, task);
  send_task(&at, WakingMessage, task, task->thread_info.cpu, 0);
  if (may_hold_up(&at, task) && afford(&cpu->chains_paid_until, at.now, 0)) send_sample(&at);
  return 0;
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(on_wakeup_new, struct task_struct* task) {
  BEGIN(at);
  send_task(&at, WakeupNewMessage, task, task->thread_info.cpu, 0);
  struct ThreadState* thread = remember(task);
  if (!thread) return 0;
  describe(&at, task, thread);
  note_throttled_times(task, thread);
  enter_phase(thread, ThreadWoken, at.now);
  return 0;
}

SEC("tp_btf/sched_migrate_task")
int BPF_PROG(on_migrate, struct task_struct* task, int destination) {
  BEGIN(at);
  at.context = interrupt_context(&at);
  send_task(&at, MigrateMessage, task, task->thread_info.cpu, destination);
  return 0;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct* parent, struct task_struct* child) {
  BEGIN(at);
  send_task(&at, ForkMessage, child, 0, 0);
  return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct* task, int earlier_tid, struct linux_binprm* program) {
  BEGIN(at);
  send_text(&at, ExecMessage, 0, earlier_tid, program->filename);
  if (earlier_tid != task->pid) forget(earlier_tid);
  struct ThreadState* thread = remember(task);
  if (!thread) return 0;
  describe(&at, task, thread);
  enter_phase(thread, ThreadRunning, at.now);
  return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct* task) {
  BEGIN(at);
  send_task(&at, ExitMessage, task, 0, 0);
  return 0;
}

// Any timer's interrupt will do for a sample, and a busy CPU has the tick's. One of our own would keep CPUs awake.
static __always_inline void sample_if_busy(struct Moment* at) {
  if (!(at->context & InHardIrq) || at->now - at->cpu->sampled_at < LongStall * 9 / 10) return;
  struct ThreadState* thread = thread_of(at->current);
  if (!thread || thread->ran + (at->now - at->cpu->switched_at) < LongStall) return;
  describe(at, at->current, thread);
  send_steal(at, false);
  send_faults(at, at->current, thread);
  send_sample(at);
}

SEC("tp_btf/hrtimer_expire_entry")
int BPF_PROG(on_timer, struct hrtimer* timer) {
  BEGIN(at);
  at.context = interrupt_context(&at);
  cpu->timer_due = timer->_softexpires - timer->base->offset;
  cpu->timer_slack = timer->node.expires - timer->_softexpires;
  cpu->timer_host = at.current->pid;
  cpu->timer_context = at.context;
  cpu->timer_sleeper = 0;
  if ((__u64)BPF_CORE_READ(timer, function) == settings.sleeper_function) {
    struct task_struct* task = BPF_CORE_READ((struct hrtimer_sleeper*)timer, task);
    cpu->timer_sleeper = BPF_CORE_READ(task, pid);
    // A sleeper is frozen in place, with no event. This is the first that it misses.
    if (BPF_CORE_READ(task, __state) & TaskFrozen) send_frozen(&at, task, 0, true);
  }
  return 0;
}

// After the timer's work, so that a sample does not make a wake-up later.
SEC("tp_btf/hrtimer_expire_exit")
int BPF_PROG(on_timer_end) {
  BEGIN(at);
  at.context = cpu->timer_context;
  cpu->timer_due = 0;
  if (cpu->timer_sleeper == 0) sample_if_busy(&at);
  return 0;
}

SEC("tp_btf/irq_handler_entry")
int BPF_PROG(on_irq) {
  struct Cpu* const cpu = recorded_cpu();
  if (cpu) cpu->irq_began = bpf_ktime_get_ns();
  return 0;
}

SEC("tp_btf/irq_handler_exit")
int BPF_PROG(on_irq_end, int number, struct irqaction* action) {
  BEGIN(at);
  const __u64 length = at.now - cpu->irq_began;
  if (cpu->irq_began && length >= LONG_HOLD) send_text(&at, InterruptMessage, length, 0, action->name);
  return 0;
}

SEC("tp_btf/softirq_entry")
int BPF_PROG(on_softirq) {
  struct Cpu* const cpu = recorded_cpu();
  if (cpu) cpu->softirq_began = bpf_ktime_get_ns();
  return 0;
}

SEC("tp_btf/softirq_exit")
int BPF_PROG(on_softirq_end, unsigned int vector) {
  BEGIN(at);
  const __u64 length = at.now - cpu->softirq_began;
  if (cpu->softirq_began && length >= LONG_HOLD) send_value(&at, SoftIrqMessage, 0, length, vector);
  return 0;
}

SEC("tp_btf/signal_generate")
int BPF_PROG(on_signal, int signal, void* info, struct task_struct* task) {
  enum { Continue = 18, LastStop = 22 };  // SIGSTOP, SIGTSTP and SIGTTIN are between them.
  if (signal < Continue || signal > LastStop) return 0;
  BEGIN(at);
  at.context = interrupt_context(&at);
  send_value(&at, SignalMessage, task->pid, 0, signal);
  return 0;
}

static __always_inline int on_freezer(void* ctx, struct cgroup* group, bool frozen) {
  BEGIN(at);
  send_group(&at, number_of(group), &(struct GroupFact){FrozenMessage, at.current->pid, 0, frozen});
  return 0;
}

SEC("tp_btf/cgroup_freeze")
int BPF_PROG(on_freeze, struct cgroup* group) { return on_freezer(ctx, group, true); }

SEC("tp_btf/cgroup_unfreeze")
int BPF_PROG(on_thaw, struct cgroup* group) { return on_freezer(ctx, group, false); }

SEC("tp_btf/cpu_idle")
int BPF_PROG(on_idle, unsigned int state) {
  BEGIN(at);
  const bool is_deep = state < 64 && settings.deep_idle_states >> state & 1;
  if (is_deep || cpu->in_deep_idle) send_value(&at, IdleStateMessage, 0, 0, is_deep ? state : ~0U);
  cpu->in_deep_idle = is_deep;
  return 0;
}

#define ON_RECLAIM(tracepoint, way)                           \
  SEC("tp_btf/" #tracepoint)                                  \
  int on_##tracepoint(void* ctx) {                            \
    BEGIN(at);                                                \
    send_value(&at, ReclaimMessage, at.current->pid, 0, way); \
    return 0;                                                 \
  }

ON_RECLAIM(mm_vmscan_direct_reclaim_begin, DirectReclaim)
ON_RECLAIM(mm_vmscan_direct_reclaim_end, ReclaimEnded)
ON_RECLAIM(mm_vmscan_memcg_reclaim_begin, GroupReclaim)
ON_RECLAIM(mm_vmscan_memcg_reclaim_end, ReclaimEnded)
ON_RECLAIM(mm_compaction_begin, Compaction)
ON_RECLAIM(mm_compaction_end, ReclaimEnded)
