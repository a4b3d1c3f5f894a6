timehist-why(1)

# NAME

timehist-why - the worst delays and stalls, and who or what caused them

# SYNOPSIS

*timehist why* [_OPTIONS_]

# DESCRIPTION

Explains the worst scheduling delays in the trace. If a filter selects tasks, it
explains their delays and their sleeps, and the culprits may be anyone.

A delay is split among whatever held the CPU that the thread was queued on,
following its migrations: tasks, interrupts where they were recorded, and idle
time. A sleep is followed back through its wakers, as a tree of what each was
doing meanwhile. The tree stops at an interrupt, and never blames the task that
the interrupt landed on. Either way the parts add up to the whole.

Delays rank by their length, and sleeps by the time that other tasks or I/O
account for, so that an idle wait for a timer or the next job does not bury a
stall. A wait for a lock whose holder slept looks like such a wait, and ranks
with them, by length, after the rest. So does what looks like a request and its
answer over loopback. Those come in softirqs, so the other task is named, but not
blamed. Last come the sleeps up to the exit of a selected thread that the sleeper
started, as in a join, or of the sleeper's own process.

In text, incidents of one thread with the same cause, and the same kernel call chain,
form one story, told by its worst. The _culprit_ is the task whose running accounts
for half the time or more, if there is one.

# VERDICTS

*higher-priority*
	Most of a delay went to tasks of higher priority, or to interrupts.

*contention*
	Most of it went to tasks of no higher priority. A trace gives only the
	priority, and not a cgroup's weight or the policies SCHED_IDLE and SCHED_BATCH.

*runnable-on-idle-cpu*
	For most of it the CPU was idle. A cgroup's quota is the usual reason.

*priority-inversion*
	A sleep's waker was kept off the CPU by another task, and both rank below the
	sleeper. Unless the sleeper is real-time, that task must also outrank the waker.

*io*
	The thread slept in state D, or its wakers did for most of the time that they
	account for.

*slow-waker*
	Its wakers ran or queued for a fifth of the sleep or more.

*interrupt*
	It slept until an interrupt, or waited for a task that did.

*unknown*
	The trace does not show, or the thread had been stopped by a signal. The text
	says what to record.

Where several fit a sleep, the first in this order wins.

# OPTIONS

*--top* _N_
	Tell _N_ stories (default: 5). In CSV and JSON, list the _N_ worst incidents,
	ungrouped, going on to those that would be left out (default: up to 100).

*--over* _DURATION_
	Only incidents that are longer. Without this, plain sleeps that an interrupt
	ended are left out, and so are those that never ended, unless they last through
	the second half of the trace. So are incidents under 1 ms, unless nothing is
	longer, or a selected thread has so many alike that they outweigh the long ones.
	The text sums the sleeps that it leaves out, if they took far longer than the rest.

*--at* _TIME_
	Explain the stretch off the CPU that contains _TIME_: its sleep, and its delay
	if that matters. If the thread was running, it says so. With no task selected,
	the delays that contain _TIME_.

*--sleep*
	Only sleeps, plain ones too, of the selected tasks or of all.

*-e*, *--events* _PATTERN_[,_PATTERN_...]
	The tracepoints to list with an incident (default: all but those of the
	scheduler and of interrupts). Listed are the last three that the thread raised
	in the millisecond before it slept, that its wakers raised meanwhile, that came
	from the interrupt which last woke one of those, and that led to the wake-up.

The input, call chain, filter, output and general options are those of *timehist*(1).
Without *--max-stack*, the text shows three of a chain's kernel frames and then
the program's own.

# LIMITS

The 100 worst delays and up to 200 sleeps are explained, or more with *--top*; a
story that may have lesser repeats says "at least". A chain is followed through
16 wakers, and a branch while it holds over 2% of the incident. Each link takes a
pass over the trace, so a pipe is first copied to a temporary file. A sleep or
delay that began before the trace has no known length, and is not listed; a
thread that may have been starved since then is named on standard error.

# EXAMPLES

```
timehist why
timehist why -p myapp
timehist why -t 1466 --at 71.1752
timehist why --over 5ms --format json
```

# SEE ALSO

*timehist*(1), *timehist-latency*(1), *timehist-timeline*(1)
