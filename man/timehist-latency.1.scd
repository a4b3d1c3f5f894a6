timehist-latency(1)

# NAME

timehist-latency - how long tasks waited for a CPU, with percentiles

# SYNOPSIS

*timehist latency* [_OPTIONS_]

# DESCRIPTION

A scheduling delay is the time from when a thread becomes runnable until it gets
a CPU. This command prints a row for each thread with the count, total, mean,
minimum, percentiles and maximum of its delays. *min at* and *max at* are when
those delays ended. Percentiles are within 1%, and the other figures are exact.
A *\** marks a percentile that is just the maximum, because there are too few delays.

A thread that is still waiting when the trace ends is listed with how long it has
waited so far. That delay is not in the figures. The text ends with the
*timehist why* command that explains the worst delay.

*--time* selects the delays that overlap the window, at their full length. *-C*
selects the delays after which the thread ran on one of those CPUs.

# OPTIONS

*--by* thread|process|comm|cgroup|cpu|prio
	What a row stands for (default: thread). *comm* groups threads by their
	latest name. *cgroup* counts a delay for the thread's own cgroup, and not for
	its ancestors.

*--kind* all|wakeup|preempt|timer|cycle|stall
	What to measure. *wakeup* is the delays that follow a wake-up, *preempt* those of
	a thread that left the CPU runnable, and *all* (the default) is both.

	*timer* is the time from when a thread's timer was due until it ran, as cyclictest
	measures it. It needs a recording from *timehist record*, or the hrtimer events.

	*cycle* is the length of each cycle, such as a request or a frame, and *stall* is
	the time that each cycle lost. *timehist-why*(1) defines both. Unlike delays, they
	grow when a change adds sleeps, locks or work.

*--slice* _PATTERN_
	Measure the lengths of the slices that programs marked, chosen as in
	*timehist-why*(1). One that is still open at the end counts as a lower bound.

*--runtime*
	Add each row's run time, as *timehist -s* counts it. What ran but never waited
	then gets a row too.

*-s*, *--sort* _FIGURE_[,_FIGURE_...]
	Sort, greatest first, by *count*, *total*, *mean*, *min*, *p50*, *p90*, *p99*,
	*p99.9*, *max* (the default) or *runtime*, which implies *--runtime*. As in perf,
	*avg* is *mean* and *switch* is *count*. A later figure breaks ties.

*--top* _N_
	Show only the first _N_ rows.

*--histogram*
	Draw each row's distribution, by powers of two. In CSV the buckets replace the
	table, and in JSON they follow it.

*--fail-if* _LIMIT_[,_LIMIT_...]
	Exit with 3 if any row exceeds a limit, and name those rows. Rows that *--top*
	hides are judged too. A limit is a figure, *>* or *>=*, and a duration or count,
	as in *p99>2ms* or *count>=100*. A thread that has been waiting for 3 ms when the
	recording ends fails *p99>2ms*, and any other limit on a duration under 3 ms.

*--allow-gaps*
	Let *--fail-if* judge the delays that an incomplete recording does hold; see
	below.

The input, filter, output and general options are those of *timehist*(1).

# WHEN A LIMIT CANNOT BE JUDGED

*--fail-if* passes only if the recording proves that the limit was kept. It gives
the reason and exits with 1 if:

- there are no delays to judge, or a name or id in a filter matches no task;
- the recording is cut short, lost events, has lines that cannot be read, has no
  wake-up events, or covers only some tasks or CPUs;
- a delay that the recording does not show could break the limit. If a thread is
  woken and is next seen leaving a CPU 500 ms later, it may have waited 500 ms, so
  *max>10ms* cannot pass, while *max>1s* can;
- more than one delay in twenty is unknown, beyond the three that each missing
  context switch can cost;
- a thread may already have been waiting when the recording began, for long enough
  to exceed a limit on *max*.

*--allow-gaps* turns off all of these checks but the first.

# EXAMPLES

```
timehist latency --top 10
timehist latency --by cpu --kind wakeup --histogram
timehist latency -p myapp --fail-if 'p99>2ms,max>10ms'
timehist latency -p myapp --kind cycle --fail-if 'p99>16.7ms'
```

# SEE ALSO

*timehist*(1), *timehist-why*(1), *timehist-diff*(1)
