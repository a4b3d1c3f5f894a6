timehist-states(1)

# NAME

timehist-states - where each thread's, process's and CPU's time went

# SYNOPSIS

*timehist states* [_OPTIONS_]

# DESCRIPTION

Splits each thread's life in the trace into six states, which add up to it:

*running*
	On a CPU.

*waiting*
	Runnable after a wake-up.

*preempted*
	Runnable after leaving a CPU.

*blocked*
	In an uninterruptible sleep (state D).

*sleeping*
	In any other sleep.

*unknown*
	Before its first event, across a loss, or off the CPU with no wake-up seen.

A second table sums the threads of each process; the text leaves out processes
of one thread. A third gives each CPU's busy, idle and unknown time, its switches,
the mean and greatest number of threads that waited for it, and how long it idled
while threads were queued on other CPUs. Queues are unknown in a recording without
wake-ups, or of only some tasks or CPUs.

A task filter selects whole threads. *--time* clips every stretch to the window.
With *-C* or a least duration, only the stretches that pass are counted.

# OPTIONS

*--by* thread|process|comm|cpu
	Print only this table. CSV holds one, by default that of the threads. *comm* sums
	the threads of each name.

*--sort* _STATE_
	Put those with most time in this state first (default: running).

*--top* _N_
	Show only the first _N_ threads and processes.

*--detail*
	In text, give each state a line with its share, total, count, mean, minimum and
	maximum. This is the default when a filter selects up to 8 threads. CSV and
	JSON always have these figures.

*--folded*
	Instead, print time off the CPU, asleep or queued, in microseconds by thread
	name and call chain, in the folded form that flame graph tools read. The
	recording needs call chains. *--max-stack* has no limit by default here.

The input, call chain, filter, output and general options are those of *timehist*(1).

# EXAMPLES

```
timehist states --top 10
timehist states -p myapp --detail
timehist states --by cpu --format csv
timehist states -i chains.data --folded > off-cpu.txt
```

# SEE ALSO

*timehist*(1), *timehist-latency*(1)
