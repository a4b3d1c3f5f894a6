timehist-top(1)

# NAME

timehist-top - show what is stalling now, and why

# SYNOPSIS

*timehist top* [_FILTERS_] [_OPTIONS_]

*timehist top* *-i* _FILE_ [_FILTERS_] [_OPTIONS_]

# DESCRIPTION

Watches the running system as *timehist record* does, with the same rights, and judges
each cycle of work as *timehist why* does. A stall is a cycle that lost 1 ms or more, or 200 us in a real-time program.
One that is still going on is counted as it goes.

Nothing is shown for the first second, in which *top* learns what is usual for each
thread. Stalls from that second are then judged with the rest. With no filter, a
verdict that is only likely counts just for a program's threads that wake ten times a second or more.

On a terminal it takes the whole screen. Otherwise, and with *--format csv* or
*json*, it prints each interval when that ends.

# THE SCREEN

Each row covers the last ten intervals. Rows with a notable stall come first, and only
those have a cause. Below the rows are the figures and the cause of the chosen one.

*WORST*
	The most that one cycle lost. With *+*, that stall is still going on.

*LOST*
	The lost time of all its stalls. It shows from 100 columns.

*LOST TO*
	How that time divides. Each letter is an eighth: *Q* queued for a CPU, *T* throttled
	(quota, deadline), *L* lock (also deadlock, priority-inversion), *I* I/O, *M* memory, *B* busy,
	and *O* any other verdict.

*P99 DLY*
	The 99th percentile of its scheduling delays.

*HISTORY*
	The worst stall of each interval, in eight steps from 1 ms to 3 s.

*CAUSE*
	The verdict of the weightiest stalls, then their root if that differs, and the task,
	function or cgroup to look at. With *?* it is likely, and not proven.

# KEYS

*Up*, *Down*, *j*, *k*, *Page Up*, *Page Down*, *Home*, *End*
	Choose a row.

*Enter*
	Show the row's stories, as *timehist why* tells them for those threads, from the
	window in memory.

*w*
	Save the window as a numbered file, as *timehist record --repeat* does. So does SIGUSR1.

*s*, *g*
	Go to the next order, or the next grouping.

*/*
	Show only rows with this text in a name, id, cgroup or verdict. *Escape* clears it.

*Space*, *p*
	Pause the screen, or go on. The watch and its window do not pause. In a paused recording,
	*n* goes on by one interval.

*?*, *q*
	Help, and quit.

# OPTIONS

*--by* *process*|*thread*|*cgroup*
	What a row stands for (default: process).

*--sort* *stall*|*lost*|*p99*|*name*
	What comes first (default: stall).

*--interval* _DURATION_
	How often to refresh, from 100ms to 60min (default: 1s).

*-d*, *--duration* _DURATION_
	Stop after this long.

*--top* _N_
	Off a terminal, how many rows to give for each interval (default: 10, or 100 in CSV
	and JSON).

*--prometheus* _FILE_
	After each interval, replace _FILE_ in one step with the totals since the start, in
	Prometheus's text format. Its mode follows the umask, or that of the file it replaces.
	If it cannot be written, *top* says so and goes on; the exit status is 1 if the last try failed.
	With *-i* it is no more readable than the recording.

*--max-groups* _N_
	The most groups in that file (default: 100). The rest are summed under
	*overflow="true"*.

*-i*, *--input* _FILE_
	Play this recording back, in any format that *timehist* reads. On a terminal that takes as
	long as the recording did.

*--kallsyms* _FILE_, *--symfs* _DIR_
	With *-i*, as in *timehist*(1).

*-o*, *--output* _FILE_
	Saved windows are _FILE_.1, _FILE_.2 and so on (default: perf.data).

*--keep* _DURATION_
	The length of the window (default: ten intervals, but from 5s to 60s). On a busy machine,
	stories may cover less, since they have 24 MiB of history to draw on.

*--keep-size* _SIZE_, *--irq*, *-g*, *--call-graph*, *-e*, *--events* _PATTERN_
	As in *timehist-record*(1).

*-m*, *--buffer* _SIZE_, *-k*, *--clockid* _CLOCK_, *--no-bpf*
	Likewise.

The filters *-p*, *--children*, *-t*, *-c*, *--cgroup*, *-C* and *--prio* of *timehist*(1) choose the
threads, by their present name, priority and cgroup.

# EXAMPLES

```
sudo timehist top
sudo timehist top -p myapp --by thread
sudo timehist top -d 60s --format json
sudo timehist top --by cgroup --prometheus timehist.prom
timehist top -i perf.data --interval 100ms
```

# SEE ALSO

*timehist*(1), *timehist-why*(1), *timehist-record*(1)
