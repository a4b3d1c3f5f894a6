// What the name of a kernel function, a system call or a library's function says about the thread that is in it.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/model/place.h"

namespace timehist {

enum class KernelRole : std::uint8_t {
  Work,
  Tracing,      // Takes the call chain.
  Scheduler,    // Takes the thread off the CPU.
  Preemption,   // Calls the scheduler for a thread that could go on running.
  Interrupt,    // An interrupt's entry. The frames inside it are not the thread's.
  Return,       // The way back from an interrupt or system call, where a thread is preempted or takes a signal.
  Passage,      // Other frames that all calls or faults go through.
  Sleep,        // Sleeps for any purpose, so that only its caller tells why.
  Lock,         // Takes any lock, so that only its caller tells which.
  ThreadStart,  // Calls a kernel thread's main function.
};

struct KernelMeaning {
  static constexpr int tells_nothing = 1000;

  KernelRole role = KernelRole::Work;
  WaitKind kind = WaitKind::Unknown;
  int rank = tells_nothing;      // Of a chain's frames, the lowest rank tells the kind.
  bool only_as_sleeper = false;  // It tells nothing about a sleep in a function that it calls.
};

// Without a compiler's suffix, such as ".isra.0", or the module's name.
std::string_view source_name(std::string_view kernel_function);

// These take source names.
KernelMeaning meaning_of(std::string_view kernel_function);
KernelMeaning meaning_of_thread_main();
std::string_view call_entered_by(std::string_view kernel_function);  // Empty unless it is a system call's entry.
std::string_view lock_taken_by(std::string_view kernel_function);    // Empty if not known.

WaitKind kind_of_system_call(std::string_view call, std::uint32_t second_argument);

bool waits_for_mutex(std::string_view user_function);
// On behalf of the running thread, unlike those that an interrupt runs.
bool sends_or_receives(std::string_view kernel_function);
// Whether its callers are those of a coroutine that the thread has since left.
bool leaves_coroutine(std::string_view user_function);
// Whether they are the C library's, or a language's runtime's.
bool is_runtime_library(std::string_view path);
bool is_runtime_function(std::string_view user_function);

}  // namespace timehist
