timehist-why(1)

# NAME

timehist-why - the stalls that people felt, and their causes

# SYNOPSIS

*timehist why* [_OPTIONS_]

# DESCRIPTION

A thread alternates between _rests_, in which it waits for work, and _cycles_,
such as a request or a frame. A _stall_ is a cycle that lost time. Lost time is
the time that the thread was queued for a CPU, its sleeps in mid-cycle, the
lateness of its timer, and its running beyond what is usual for it.

*why* finds the stalls of the selected threads, and follows each to its root: a
sleep leads to the task that was waited for, and to what that task did meanwhile.
Stalls with one cause form a _story_, across threads too. A story opens with who
stalled, for how long, why, and what to do. Then come the parts of its worst
stall, which add up, and a strip that shows them to scale.

With no filter, only waits for a CPU and proven verdicts make stories, and a timer
that is late within its thread's own slack counts only if a period is missed.

## Rests

A sleep in a poll, read, accept, timer, condition variable or wait for a child is
a rest at the places where the thread habitually sleeps. Elsewhere it is part of
the cycle. State D, a page fault, a mutex, a kernel lock, a write to a full pipe
or socket, and a stop are never rests. A kernel thread's other sleeps always are.

A rest that is far longer than usual is a stall if the thread was waiting for
a task that was busy or held up, as when a proxy's upstream is slow. A client that
pauses is no stall. The time of a thread that never rests is cut into pieces of
100 ms, and its running is not lost.

An event loop with a backlog does not sleep between requests. Its cycle is cut where
it wakes a client, or where a CPU sample finds it sending or receiving. If neither is
seen for a few ticks, as with clients on other machines, that stretch is told as *busy*.

## Order

Stories are ordered by the sum of the squares of their stalls' lost time. So one
stall of 200 ms comes before a hundred of 4 ms.

A story is _notable_ if a cycle overran *--budget* or the thread's own period, or
lost 10 ms (in a real-time thread, 200 us). Notable stories come first. If there
is none, the first line says that nothing stands out.

# VERDICTS

A story's _verdict_ is what held the thread up directly, and its _root_ is the
same word for the end of the chain. A mutex that is held across fsync is *lock*,
with the root *io*. A verdict is _proven_ by recorded facts, or _likely_ from a
pattern. *timehist record* records the facts; a trace with only switches and
wake-ups mostly gives likely verdicts.

Where several verdicts fit an instant, the first in its list wins.

## Queued for a CPU

*quota*
	Its cgroup, or an ancestor, had used up its CPU quota.

*deadline*
	It had used up its SCHED_DEADLINE runtime.

*yield*
	It gave the CPU away with sched_yield.

*irq-load*
	Interrupts or softirqs had the CPU.

*steal*
	The host did not run the virtual CPU.

*idle-exit*
	The CPU was leaving an idle state.

*no-preemption*
	A task of lower priority stayed in the kernel.

*higher-priority*
	A real-time, deadline or stop task had the CPU.

*weight*
	Ordinary tasks outweighed it, by nice value, SCHED_IDLE, SCHED_BATCH, or the
	weights of their cgroups or autogroups.

*affinity*
	CPUs that it may not use were idle.

*contention*
	It took turns with equals.

*runnable-on-idle-cpu*
	Its CPU was idle, and nothing recorded says why.

## Asleep

*stopped*
	A signal, a debugger or the cgroup freezer had stopped it.

*deadlock*
	It is in a ring of threads that wait for each other.

*priority-inversion*
	The task that it waited for was kept off the CPU by another, and both rank below it.

*memory*
	It waited for a page fault or for reclaim, or its cgroup was at its memory limit.

*lock*
	It waited for a futex, a file lock or a lock in the kernel.

*io*
	It waited for a disk or a file system.

*backpressure*
	It wrote to a full pipe or socket.

*slow-waker*
	It waited for another task's work, answer or exit.

*network*
	It waited for an answer from another machine.

*sleep*
	It chose to sleep or poll in mid-cycle. As a root, any sleep that a timer ends.

*late-timer*
	It was woken after its timer was due, by timer slack or a late interrupt.

*interrupt*
	It slept until an interrupt, and nothing recorded says more.

*unknown*
	The trace does not show. The text says what to record.

## Running

*steal*, *irq-load*
	As above.

*memory*
	It was taking page faults or reclaiming memory.

*busy*
	It ran for far longer than usual. As a root, any running.

# OPTIONS

*--top* _N_
	Tell _N_ stories (default: 3). In CSV and JSON, give up to _N_ stories and _N_
	incidents (default: 100).

*--over* _DURATION_
	Only stalls that lost more time than this.

*--budget* _DURATION_
	A cycle that takes longer is a stall as a whole, its ordinary running too. For
	60 frames a second, give *16.7ms*.

*--slice* _PATTERN_
	Take as cycles the slices that programs marked through trace_marker, and whose
	whole name matches the shell pattern, as in *'Choreographer#doFrame\*'*. It may
	be repeated. A slice inside another that matches is left out, and so is one
	across a loss of events. All of a slice counts: its running, delays and sleeps.

	It explains the slices that are over *--budget* or *--over*. Without those, it
	explains each thread's longest, and any that took over twice its usual time.

*--at* _TIME_
	Explain the delay or sleep that contains _TIME_. A rest is told as one, and is not
	notable. If the thread was running, explain its whole cycle. With no task selected, explain the delays that contain _TIME_.

*--sleep*
	Explain single sleeps, rests too, of the selected tasks or of all.

*--stories*
	In CSV, give the stories. Otherwise CSV gives the _incidents_: the single delays,
	sleeps and busy stretches that the stories are made of. JSON gives both.

*-e*, *--events* _PATTERN_[,_PATTERN_...]
	The tracepoints to list with an incident (default: all but those of the
	scheduler and of interrupts). Listed are the last three that the thread raised
	in the millisecond before it slept, that its wakers raised meanwhile, that came
	from the interrupt which last woke one of those, and that led to the wake-up.

The input, call chain, filter, output and general options are those of *timehist*(1).
Without *--max-stack*, a chain is cut to the frames that explain it, such as
_filemap_fault_, _fdatasync_ and the program's own functions.

# LIMITS

Habits need a few cycles to show, so record a second or so of ordinary work too.

Every stall is counted. Of stalls that look alike (the same kind of thread, place
and waker or rival, and a similar length), the worst 100 are followed to their
roots, and the rest join the story that most of those belong to.

A chain is followed through up to 256 tasks. What each thread did is kept in
memory up to a fixed budget, and then in a private file in *TMPDIR*.

A sleep or delay that began before the trace has no known length. A thread that
may have been starved since then is named on standard error.

# EXAMPLES

```
timehist why
timehist why -p myapp
timehist why -p myapp --budget 16.7ms
timehist why -t 1466 --at 71.1752
timehist why --over 5ms --format json
```

# SEE ALSO

*timehist*(1), *timehist-latency*(1), *timehist-timeline*(1)
