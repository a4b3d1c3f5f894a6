timehist-record(1)

# NAME

timehist-record - record the scheduler, or wait for a rare stall and catch it

# SYNOPSIS

*timehist record* [_OPTIONS_] [*--* _COMMAND_...]

*timehist record* *--until-stall*|*--until-delay* _DURATION_ [_FILTERS_] [_OPTIONS_] [*--* _COMMAND_...]

# DESCRIPTION

Records the whole system's scheduler events until _COMMAND_ ends, the time is up
or Ctrl-C is pressed, and then tells on standard error the first story that
*timehist why* has for _COMMAND_, or that nothing stands out. Times are on CLOCK_MONOTONIC.

It also records the evidence by which *timehist why* proves a cause: system calls,
stacks, samples, cgroups and their limits, late timers and more. That needs root,
or CAP_BPF and CAP_PERFMON. With only CAP_PERFMON and a readable tracefs, or on a
kernel before 5.18, it records through perf events and says what is missing.

The file is a perf.data that only its owner can read. Under sudo, it belongs to
the calling user, and _COMMAND_ runs as that user. If the recorder is killed or
the disk fills, *timehist* still reads all that was written.

When the time of *-d* is up, _COMMAND_ and all its descendants are sent SIGTERM.
SIGINT, SIGTERM, SIGHUP and SIGQUIT end the recording and are passed on to
_COMMAND_. The recorder then waits until _COMMAND_ exits or a second such signal
comes.
SIGUSR2, SIGALRM and the like end only the recording, and _COMMAND_ runs on. So does
SIGUSR1, unless there is a window to save.

# OPTIONS

*-o*, *--output* _FILE_
	Where to write (default: perf.data). An existing file becomes _FILE_.old.
	A symbolic link, a directory or a device is refused.

*-d*, *--duration* _DURATION_
	Stop after this long, as in *10s* or *2h*.

*-a*, *--all-cpus*
	As in perf. The whole system is always recorded.

*--irq*
	Record hard and soft interrupts too.

*-g*, *--call-graph*
	Record the call chain of each switch and of each *-e* event. In these, user code
	needs frame pointers for more than its innermost frame. Long stalls and samples
	get whole user stacks even without them.

*-e*, *--events* _PATTERN_[,_PATTERN_...]
	Record these tracepoints too. A pattern is _system_:_name_ or _name_, with the
	shell's wildcards.

*-m*, *--buffer* _SIZE_
	The kernel's buffer for each CPU, as in *512K* or *64M*, or a number of pages. It
	is rounded up to a power of two. The default is 8M, or 16M with *-g* or through
	perf events. Many CPUs share 256M, with at least 1M each.

*-k*, *--clockid* _CLOCK_
	As in perf. Only *mono* is taken, and it is the default.

*-z*, *--zstd*
	As in perf. The events are compressed by default.

*--no-bpf*
	Record through perf events alone, with only the evidence that /proc and the
	cgroup files give.

*--no-compress*
	Do not compress the events, for a *perf* that was built without zstd.

*--as-root*
	Under sudo, run _COMMAND_ as root.

*-q*, *--quiet*
	Show no status line, and do not look for stalls. Losses, errors and a
	catch are still reported.

# FLIGHT RECORDER

*--until-stall* _DURATION_
	Wait for a stall of this length, keeping only a window of the newest events, in
	memory. A stall is the lost time of one cycle of work, as *timehist-why*(1) defines it,
	whatever its cause. Once a selected thread has lost this much, recording goes on
	until just after the cycle ends, or for 1 s at most. The window is then written, and
	the stall is explained as by *timehist why*.

	The first second is judged only when it is over, because what is usual for each thread must
	be learnt first. If every thread is watched, the rule for no filter in *timehist-top*(1) applies.

	The window is also written if the recording is stopped first. If the disk has
	no room for all of it, the oldest part is left out.

*--until-delay* _DURATION_
	The same for one scheduling delay: only a wait for a CPU counts.

*--repeat* _N_
	Go on until _N_ stalls are caught. Each is explained, and its window is written
	to a numbered file. After a save the recorder rests for 1 s, and stalls in that
	time share the next file. The rest doubles, up to 1 min, while each one has a
	stall in it. If the recording is stopped between stalls, the window goes to _FILE_.

*--keep* _DURATION_
	How much to keep from before a catch or a SIGUSR1 (default: 5s).

*--keep-size* _SIZE_
	The most memory for the compressed window (default: 64M). On a busy machine this
	can make the window shorter than *--keep*.

*--end-command*
	After the last catch, send SIGTERM to _COMMAND_ and its descendants. Without
	it _COMMAND_ runs on, unrecorded, and the recorder waits for it.

SIGUSR1 saves the window to a numbered file, and the watch goes on. It does not
count towards *--repeat*.

Numbered files are _FILE_.1, _FILE_.2 and so on, after the highest that exists. Each
stands alone, appears only when it is whole, and replaces nothing. They leave 1 GiB
of the disk free, or half of what was free before the first if that is less.

The filters *-p*, *--children*, *-t*, *-c*, *--cgroup*, *-C* and *--prio* of *timehist*(1) choose
whose stalls count. Without a filter, _COMMAND_ and its descendants are watched,
or every thread if there is no _COMMAND_. The window always holds the whole system.
Inside a pid namespace, *-p* and *-t* are refused.

# EXIT STATUS

Normally the exit status of _COMMAND_, or 128 plus the number of the signal that
ended it. Otherwise:

*0*
	There was no _COMMAND_, or the recorder ended it for *-d* or *--end-command*.

*1*
	Recording failed, or a window could not be saved. A failure in mid-recording does not end _COMMAND_.

*2*
	The command line is wrong.

*4*
	*--until-stall* or *--until-delay* had no _COMMAND_, and ended with nothing caught.

*126*, *127*
	_COMMAND_ cannot be run, or was not found.

# EXAMPLES

```
sudo timehist record -- ./myapp
sudo timehist record -d 10s --irq -g
sudo timehist record -e 'block:block_rq_*' -o disk.data -- ./myapp
sudo timehist record --until-stall 50ms -p myapp
sudo timehist record --until-delay 10ms -p myapp --repeat 20 -o night.data
```

# SEE ALSO

*timehist*(1), *timehist-why*(1), *timehist-top*(1), *perf_event_open*(2)
