// Where a thread is: its system call, the top of its user stack, its kernel frames, and the lock that it waits for.
#pragma once

#include "io/record/bpf/threads.bpf.h"
#include "io/record/evidence/lock_owner.h"

// A stack takes a microsecond or two, so each CPU may take only one in this long, on average.
#define STACK_INTERVAL (400 * MICROSECOND)
// It may run this far ahead of that rate, and further for what is rare.
#define STACK_CREDIT (40 * MILLISECOND)

// `rarity` is the time that the stack stands for, so a long stall gets one even when short ones have used the credit.
static __always_inline bool afford(__u64* paid_until, __u64 now, __u64 rarity) {
  if (*paid_until > now + STACK_CREDIT + 4 * rarity) return false;
  *paid_until = (*paid_until > now ? *paid_until : now) + STACK_INTERVAL;
  return true;
}

struct Registers {
  __s64 call;
  __u64 arguments[3];
  __u64 ip, sp, fp, link;
};

// Returns false for a task that has no user side.
static __always_inline bool read_registers(struct task_struct* task, struct Registers* user) {
  if (task->flags & FlagKernelThread) return false;
  struct pt_regs* regs = (void*)bpf_task_pt_regs(task);
#ifdef __TARGET_ARCH_arm64
  enum { Mode32 = 0x10 };
  const __s64 call = regs->syscallno < 0 ? NoCall : regs->pstate & Mode32 ? ForeignCall : regs->syscallno;
  *user = (struct Registers){
      call, {regs->orig_x0, regs->regs[1], regs->regs[2]}, regs->pc, regs->sp, regs->regs[29], regs->regs[30]};
#else
  enum { NoSuchCall = 38, Mode32 = 0x2 };  // The result is -ENOSYS until the call has one.
  const bool in_call = (__s64)regs->orig_ax >= 0 && (__s64)regs->ax == -NoSuchCall;
  const __s64 call = !in_call ? NoCall : task->thread_info.status & Mode32 ? ForeignCall : (__s64)regs->orig_ax;
  *user = (struct Registers){call, {regs->di, regs->si, regs->dx}, regs->ip, regs->sp, regs->bp};
#endif
  return user->ip != 0;
}

// A read fails as a whole, so this goes by pages. One that a large frame never touched is missing, and stays zero.
// Returns the size up to the last that was there.
static __always_inline __u32 copy_stack(char* copy, __u64 sp) {
  enum { Page = 4096 };
  __u64 first = Page - (sp & (Page - 1));
  if (first > settings.stack_copy) first = settings.stack_copy;
  if (bpf_probe_read_user(copy, first, (void*)sp) != 0) return 0;
  __u64 done = first;
  __u32 size = first;
  for (int page = 0; page < MostStackCopy / Page && done < settings.stack_copy; ++page) {
    __u64 step = settings.stack_copy - done;
    if (step > Page) step = Page;
    const long failure = bpf_probe_read_user(copy + done, step, (void*)(sp + done));
    done += step;
    if (!failure) size = done;
  }
  return size;
}

// Of the running task.
static __noinline bool send_user(struct Moment* at, enum MessageKind kind, const struct Registers* user, bool copies) {
  struct Draft draft;
  struct UserMessage* message =
      reserve(at, &draft, sizeof *message + (copies ? settings.stack_copy : 0), at->current->pid);
  if (!message) return false;
  message->call = user->call;
  message->arguments[0] = user->arguments[0];
  message->arguments[1] = user->arguments[1];
  message->ip = user->ip;
  message->sp = user->sp;
  message->fp = user->fp;
  message->link = user->link;
  if (copies) {
    message->copied = copy_stack((void*)(message + 1), user->sp);
    shrink(at, &draft, sizeof *message + message->copied);
  }
  send(at, &draft, message, kind);
  return true;
}

static __noinline bool send_chain(struct Moment* at, enum MessageKind kind, struct task_struct* task) {
  const __u32 room =
      8 * (kind == SwitchKernelMessage || kind == SwitchUserMessage ? MostChainFrames : MostKernelFrames);
  struct Draft draft;
  struct ChainMessage* message = reserve(at, &draft, sizeof *message + room, task->pid);
  if (!message) return false;
  const long size = kind == SleepChainMessage
                        ? bpf_get_task_stack(task, message + 1, room, 0)
                        : bpf_get_stack(at->ctx, message + 1, room, kind == SwitchUserMessage ? BPF_F_USER_STACK : 0);
  message->count = size > 0 ? size >> 3 : 0;
  shrink(at, &draft, sizeof *message + 8 * message->count);
  send(at, &draft, message, kind);
  return true;
}

static __noinline void send_sample(struct Moment* at) {
  struct Registers user;
  at->cpu->sampled_at = at->now;
  if (read_registers(at->current, &user) && !send_user(at, SampledMessage, &user, true)) return;
  send_chain(at, InterruptChainMessage, at->current);
}

// The recorder checks that the owner is a thread, since other things than a mutex can look like one.
static __always_inline void send_lock_owner(struct Moment* at, const struct Registers* user) {
#ifdef __TARGET_ARCH_arm64
  enum { Futex = 98 };
#else
  enum { Futex = 202 };
#endif
  struct FutexWords words;
  if (user->call != Futex || !may_wait_for_lock(user->arguments[1], user->arguments[2])) return;
  if (bpf_probe_read_user(&words, sizeof words, (void*)user->arguments[0]) != 0) return;
  const __u32 owner = lock_owner(user->arguments[1], &words);
  if (owner != 0) send_value(at, LockOwnerMessage, at->current->pid, user->arguments[0], owner);
}

// Of the running task, as it leaves its CPU. Only now can its memory be read, so the stack cannot wait until the sleep
// has turned out long. Without one, the recorder takes the frames that it last found at the same place.
// Returns whether the site is another than last time.
static __always_inline bool send_site(struct Moment* at, struct ThreadState* thread) {
  struct Registers user;
  if (!read_registers(at->current, &user)) return false;
  const __u64 place = mix(mix(0, user.ip), user.sp);
  const __u64 site = mix(mix(mix(place, user.call), user.arguments[0]), user.arguments[1]);
  const __u64 place_bit = 1ULL << (place & 63);
  const __u64 age = at->now - thread->copied_at;
  const bool is_new = user.call != NoCall && !(thread->places & place_bit);
  const bool copies = (is_new || age > STACK_INTERVAL / 2) &&
                      afford(&at->cpu->copies_paid_until, at->now, is_new || age > STACK_CREDIT ? STACK_CREDIT : age);
  const bool moved = site != thread->site;
  if ((moved || copies) && send_user(at, SiteMessage, &user, copies)) {
    thread->site = site;
    if (copies) thread->copied_at = at->now;
    if (copies && is_new) thread->places |= place_bit;
  }
  send_lock_owner(at, &user);
  return moved;
}
