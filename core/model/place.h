// What a call chain means: the kind of wait that a thread went to sleep in, or where it was running.
#pragma once

#include <string>
#include <vector>

#include "core/base/chain_table.h"
#include "core/base/time.h"

namespace timehist {

enum class WaitKind : std::uint8_t {
  Unknown,
  // A thread may wait for work in these.
  Poll,  // epoll, poll, select, io_uring, a wait for a signal, or a kernel thread's idle loop.
  Read,  // From a socket, pipe, terminal, eventfd, message queue or binder.
  Accept,
  Timer,  // nanosleep and its kin.
  Futex,  // A condition variable, semaphore or lock: the chain does not tell which. System V semaphores too.
  Child,  // wait4, or vfork.
  // These always hold it up.
  Mutex,       // A futex that is known to be a lock.
  FileLock,    // flock or fcntl.
  KernelLock,  // A mutex, rwsem or rt_mutex in the kernel.
  Disk,        // A disk or file system, outside a page fault.
  Fault,       // A page fault, unless it waits for a kernel lock.
  Reclaim,     // Freeing or compacting memory, or the penalty of memory.high.
  Write,       // To a full pipe or socket.
  Connect,
  Stop,  // By a signal or a tracer.
  Freezer,
  Yield,  // sched_yield, which leaves the thread runnable.
};

struct Place {
  WaitKind kind = WaitKind::Unknown;  // For a running thread, what it is on its way into or out of.
  bool on_socket = false;             // It was running to send or receive.
  std::string call;                   // The system call, as in "fdatasync", if the chain shows one.
  std::string kernel_function;        // The frame that tells `kind`, or else the innermost that is not the scheduler's.
  std::string lock;                   // A kernel lock's name, as in "mmap_lock", if the frames around it tell.
  std::string function;               // The innermost user frame outside the C library and its kin, if it has a name.
  std::vector<std::string> functions;  // That and its nearest callers, as far as they have names.
  std::string innermost;               // The innermost user frame, or its file's name in brackets if it has none.
  CallChain chain;                     // The few frames that explain it, for people.
};

class Places {
 public:
  virtual ~Places() = default;

  // `time` is when the thread was there. The result lasts as long as this does, and equal places are one object.
  virtual const Place& of(StackId stack, Nanos time) = 0;
  // From a system call's name and its second argument, which for futex is the operation.
  virtual WaitKind kind_of_call(std::string_view call, std::uint32_t argument) const = 0;
  virtual WaitKind kind_of_function(std::string_view kernel_function) const = 0;
};

}  // namespace timehist
