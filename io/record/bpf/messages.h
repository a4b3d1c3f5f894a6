// What the BPF programs and the recorder share: the settings, each CPU's ring, and the messages in it. This is C.
#pragma once

#include <linux/types.h>

// NOLINTBEGIN(modernize-*,performance-enum-size)

enum {
  CommSize = 16,
  ProgramNameSize = 64,
  MaskWords = 64,
  MostKernelFrames = 64,
  MostChainFrames = 127,
  MostText = 4096,
  MostStackCopy = 32768,
  // A message is never split: one that begins near the end of a ring goes on into this much room after it.
  RingOverhang = MostStackCopy + 4096,
  RingDataAt = 512,
  DeepestQuota = 6,
  ThreadSlots = 8192,
  LongStall = 1000000,  // In ns, off its CPU or running.
};

struct Settings {
  __u64 ring_size;
  __u64 sleeper_function;  // The address of hrtimer_wakeup, or 0.
  __u64 deep_idle_states;  // A bit for each.
  __s64 preempt_count_at;  // On x86, from a CPU's run queue.
  __u32 interrupt_bits;    // Of that count.
  __u32 pid_namespace;     // The inode of the recorder's, or 0 in the first one.
  __u32 stack_copy;        // How much of a user stack is handed over for unwinding.
  __u32 mask_words;        // Of a set of CPUs.
  __u32 switch_chains;
  __u32 counts_steal;
  __u32 can_cast;  // The kernel has bpf_rdonly_cast.
};

// Each CPU's ring begins with this. The two sides write to different cache lines.
struct RingControl {
  __u64 tail;  // The recorder has zeroed all before it.
  __u64 recording;
  __u64 unused[6];
  __u64 head;
  __u64 lost;
};

enum ThreadPhase { ThreadUnseen, ThreadRunning, ThreadAsleep, ThreadWoken, ThreadPreempted };

struct ThreadState {
  __u64 since;  // When its phase began.
  __u64 ran;    // Since it last slept, without the present slice.
  __u64 traits;
  __u64 groups;  // The address of its set of cgroups.
  __u64 site;
  __u64 places;  // A bit for each hash of a place whose stack was handed over.
  __u64 copied_at;
  __u64 chain_at;
  __u64 minor_faults;
  __u64 major_faults;
  __s32 tid;  // 0 in a free slot.
  __u8 phase;
  __u8 has_chain;  // For this time off its CPU.
  __u8 known_throttled;
  __u64 throttled_time[DeepestQuota];  // Of its group and those above, when it became ready.
};

enum MessageKind {
  SwitchMessage = 1,  // TaskMessage: from `other` to `task`. `first` is the state.
  WakingMessage,      // TaskMessage: `first` is the CPU.
  WakeupNewMessage,   // Likewise.
  MigrateMessage,     // TaskMessage: from `first` to `second`.
  ForkMessage,        // TaskMessage: `other` made `task`.
  ExecMessage,        // ValueMessage: `extra` is the earlier tid, and `text` the file.
  ExitMessage,        // TaskMessage.
  // ChainMessage. The user frames are in a UserMessage before it, except for a switch.
  SwitchKernelMessage,
  SwitchUserMessage,
  SleepChainMessage,      // Of a task that is off its CPU.
  LeavingChainMessage,    // Of one that is going to sleep, from inside the tracepoint.
  InterruptChainMessage,  // Of one that runs, from inside an interrupt.
  // UserMessage.
  SiteMessage,
  SampledMessage,
  TraitsMessage,  // TaskTraits.
  // ValueMessage, with the members of the fact. A cgroup's `text` is its names from the leaf up, each with a NUL.
  CpuGroupMessage,
  MemoryGroupMessage,
  FreezerGroupMessage,
  ThrottledMessage,
  FrozenMessage,
  LockOwnerMessage,  // The owner is as the task's own pid namespace knows it.
  ReclaimMessage,    // `extra` is a ReclaimWay.
  FaultsMessage,
  SignalMessage,
  TimerLateMessage,
  IdleStateMessage,
  StealMessage,
  InterruptMessage,
  SoftIrqMessage,  // `extra` is the vector.
};

enum ReclaimWay { ReclaimEnded, DirectReclaim, GroupReclaim, Compaction };
enum { NoCall = -1, ForeignCall = -2 };  // The latter is a call of a 32-bit program, which has other numbers.

struct MessageHead {
  __u16 size;  // A multiple of 8. The first word is written last, and is 0 until then.
  __u8 kind;
  __u8 context;  // As a tracepoint's common_flags.
  __u32 lost;    // How many messages this CPU has dropped so far.
  __u64 time;
  __s32 current;
  __s32 local_pid;  // These two are in the recorder's pid namespace, or 0.
  __s32 local_tid;
  __s32 tid;  // Of the task that it is about.
};

struct NamedTask {
  char comm[CommSize];
  __s32 tid;
  __s32 prio;
};

struct TaskMessage {
  struct MessageHead head;
  struct NamedTask task;
  __s32 first;
  __s32 second;
  struct NamedTask other;  // Left off where it means nothing.
};

// Its text follows.
struct ValueMessage {
  struct MessageHead head;
  __u64 value;
  __u32 extra;
  __u32 text_size;
};

// Its addresses follow, the innermost first.
struct ChainMessage {
  struct MessageHead head;
  __u64 count;
};

// The top of the stack follows.
struct UserMessage {
  struct MessageHead head;
  __s32 call;
  __u32 copied;
  __u64 arguments[2];
  __u64 ip;
  __u64 sp;
  __u64 fp;
  __u64 link;
};

// The words of its CPU mask follow.
struct TaskTraits {
  struct MessageHead head;
  __u64 deadline_runtime;
  __u64 deadline_period;
  __u64 timer_slack;
  __u64 autogroup;
  __s32 autogroup_nice;
  __u32 policy;
  __s32 local_pid;
  __s32 pid;
  __u32 namespace_depth;
  __s32 inner_pid;
  __s32 inner_tid;
  __u32 unused;
  char program[ProgramNameSize];
};

// NOLINTEND(modernize-*,performance-enum-size)
