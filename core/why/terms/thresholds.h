// Every threshold of `why`, with its reason.
#pragma once

#include <cstdint>

#include "core/base/time.h"

namespace timehist::threshold {

// Habits.

// Twice may be chance.
inline constexpr std::int64_t fewest_for_habit = 3;
// A sleep is a habit if the thread's commonest is at most this many times as frequent. Retries and lock waits are
// rarer.
inline constexpr std::int64_t habit_ratio = 3;
// A thread that spends this many percent of its time in one futex is a helper that is parked there.
inline constexpr Nanos home_percent = 80;
// A thread that sleeps this many times as long on its timers as in a futex does not wait for work in that futex.
inline constexpr Nanos trifle_ratio = 1000;
// Two sleeps with one timeout differ by less than this.
inline constexpr Nanos same_timeout_percent = 3;
// An ordinary thread that wakes itself more often than this is polling, and has no deadline to miss.
inline constexpr Nanos shortest_period = 500 * microsecond;
// With fewer rests or cycles, their usual length says little.
inline constexpr std::size_t fewest_for_rhythm = 5;
// Habits are learnt from this many of a thread's runs, spread over its life. More would not change them.
inline constexpr std::size_t runs_to_learn_from = 16'384;
// Between two timed waits that are really one, a thread only looks at a flag and the clock.
inline constexpr Nanos barely_ran = 200 * microsecond;
// A thread that a signal kills, or one that another joins, is gone within this time of the wake-up.
inline constexpr Nanos prompt_exit = 20 * millisecond;

// Stalls.

// Rests and running times are unusual from this many times the usual. Less is ordinary variation.
inline constexpr Nanos unusual_ratio = 3;
// A slice is slow from this many times the usual. Its program said what one piece of work is, so less doubt remains.
inline constexpr Nanos slow_slice_ratio = 2;
// A sleep that is this many times the usual, and never ends, is a hang and not a last long rest.
inline constexpr Nanos hang_ratio = 10;
// Rests and excess running below this are not looked into: nobody feels them, and there are very many.
inline constexpr Nanos least_felt = millisecond;
// The pieces into which the time of a thread that never rests is cut. People feel a lag from about here.
inline constexpr Nanos piece_length = 100 * millisecond;
// A healthy machine delays an ordinary thread by a scheduler's slice or two, which is less than this.
inline constexpr Nanos notable_loss = 10 * millisecond;
// And a real-time thread by an interrupt or two.
inline constexpr Nanos notable_real_time_loss = 200 * microsecond;
// How many of a thread's last wakers may have asked it for what it is working on: a client, and a few upstream answers.
inline constexpr std::size_t recent_askers = 4;
// One slow request may wake its client a few times. More answers in one cycle are those of many requests.
inline constexpr std::int64_t fewest_for_backlog = 4;
// Samples land in a loop's sends and receives at random. A run of them that missed is a silence if it is less likely.
inline constexpr double chance_of_silence = 0.01;

// Causes.

// A timer's interrupt wakes its thread within this time.
inline constexpr Nanos timer_to_wakeup = millisecond;
// A softirq that begins this soon after a device's interrupt is that device's, and not part of the task's own send.
inline constexpr Nanos interrupt_to_softirq = 20 * microsecond;
// The scheduler's balancing takes a few ticks, so a shorter delay beside an idle CPU says nothing of affinity.
inline constexpr Nanos balancing_time = 3 * millisecond;
// Unless the thread has stayed on its CPU for this many runs.
inline constexpr std::size_t turns_to_balance = 8;
// Another CPU counts as idle during a delay if it was so for this many percent of it.
inline constexpr Nanos idle_percent = 75;
// No fair scheduler gives one of two equal tasks so long a turn.
inline constexpr Nanos unfair_turn = 25 * millisecond;
// Five steps of nice are a factor of three in weight. A rival so much lighter should seldom keep the CPU past a tick.
inline constexpr int clear_nice_gap = 5;
// Throttling shorter than this cannot be told from waiting for a turn.
inline constexpr Nanos least_throttling = 10 * millisecond;
// A throttled thread gets its CPU within this time of the refill of its quota: one tick, if the CPU is busy.
inline constexpr Nanos refill_jitter = 5 * millisecond;
// A deadline task preempts anything else at once, so a longer wait means that it has no runtime left.
inline constexpr Nanos deadline_preemption = 500 * microsecond;
// The kernel keeps 50 ms of each second for ordinary tasks. Code that cannot be preempted is seldom half as long.
inline constexpr Nanos reserved_for_ordinary_tasks = 25 * millisecond;
// Steal time is counted at the next tick.
inline constexpr Nanos steal_lag = 10 * millisecond;
// What a page fault costs at the least, with the work of filling the page.
inline constexpr Nanos cost_of_fault = microsecond;
// Two threads that deadlock without a known owner go to sleep within this time of each other.
inline constexpr Nanos deadlock_window = 100 * millisecond;

// Live streams.

// Nothing is judged before this much has been seen, since no thread has shown its habits.
inline constexpr Nanos warm_up = second;
// Whether a sleep was a rest shows in what follows it, such as an answer. So a cycle is judged this long after it
// began.
inline constexpr Nanos hindsight = 50 * millisecond;
// Habits are learnt again when a thread has this many percent more turns than they were learnt from.
inline constexpr std::size_t relearning_percent = 50;
// A thread that wakes this often is serving someone, and is not a script or a daemon that mostly waits.
inline constexpr Nanos steady_work = 100 * millisecond;
// Enough to show the habits of a thread that seldom wakes.
inline constexpr std::size_t turns_never_forgotten = 32;
// A look at the stream follows stalls for about 20 ms. The rest are taken to be like the worst of their kind.
inline constexpr std::size_t steps_in_look = 80'000;

// Effort.

// Only a damaged trace has a longer chain of wakers.
inline constexpr int deepest_chain = 256;
// Stalls that look alike are counted together, and this many of the worst are followed to their roots.
inline constexpr std::size_t examples_if_felt = 100;
inline constexpr std::size_t examples_otherwise = 8;
// Past these totals, each such group gets one example.
inline constexpr std::size_t most_examples = 50'000;
inline constexpr std::size_t most_steps = 80'000;
// A story's sentence is drawn from this many of its worst stalls.
inline constexpr std::size_t stalls_described = 24;
// The parts of a part beyond these are lumped together.
inline constexpr std::size_t most_parts = 100;

}  // namespace timehist::threshold
