timehist(1)

# NAME

timehist - tell why Linux tasks ran late

# SYNOPSIS

*timehist* [_OPTIONS_]

*timehist* _COMMAND_ [_OPTIONS_]

# DESCRIPTION

With no command, *timehist* prints a row for each context switch in a recording,
with the flags and layout of *perf sched timehist*. A row describes the task that
leaves the CPU, and the _slice_ that has just ended: its stay on that CPU.

*wait time*
	How long it was off the CPUs before this slice, the delay included.

*sch delay*
	How long it was runnable before it got the CPU.

*run time*
	How long it then ran.

A figure that cannot be known from the trace is *0.000* in the text rows, empty in CSV
and *null* in JSON.

Text sent to a pipe or file has perf's fields and no more. On a terminal, a row
whose switch-in was not seen ends in *(start unknown)*, and a wake-up raised by
an interrupt that landed on some task ends in *(irq)*. There the summary also has
the times of the shortest and longest run, each CPU's unknown time, and the
threads that were still waiting at the end. CSV and JSON always have all these.

The recording may be a perf.data, a trace.dat, a Perfetto trace or the text of a trace,
compressed
or not. The format is recognised by the content.

# COMMANDS

*latency*, *lat*
	How long tasks waited for a CPU, with percentiles. See *timehist-latency*(1).

*states*
	Where each thread's, process's and CPU's time went. See *timehist-states*(1).

*why*
	The stalls that people felt, and their causes. See *timehist-why*(1).

*diff*
	Whether delays got worse between recordings. See *timehist-diff*(1).

*timeline*
	Who ran and who waited, drawn to scale. See *timehist-timeline*(1).

*span*
	The time between two tracepoints. See *timehist-span*(1).

*info*
	What a recording holds. See *timehist-info*(1).

*record*
	Make a recording, or catch a rare stall. See *timehist-record*(1).

*top*
	What is stalling now, and why. See *timehist-top*(1).

# OPTIONS

Short flags combine, long ones may be abbreviated, and *--no-*_FLAG_ turns a flag
off.

*-s*, *--summary*
	Print only the summary: run time by thread, most first, and each CPU's idle
	time. It cannot be combined with *-w*, *-n* or *-e*.

*-S*, *--with-summary*
	Print the rows and then the summary. CSV holds one table, so it refuses this.

*-w*, *--wakeups*
	Add a row for each wake-up, under the name of the task that was running.

*-M*, *--migrations*
	Add a row for each migration. The summary counts them with or without this.

*-n*, *--next*
	Show the task that comes next.

*-V*, *--cpu-visual*
	Add a column with a cell for each CPU: *s* is a switch, *i* the end of idle
	time, *m* a migration and *e* an event from *-e*.

*-I*, *--idle-hist*
	Show only idle periods. The summary and the task filters attribute each period
	to the task that ran just before it.

*--state*
	Show the state in which the task left. The summary is then of wait time:
	after a sleep, after state D (*iowait*) and after a preemption. On a terminal,
	a *+* marks a delay that had not ended when the trace did.

*--show-prio*
	Show the kernel priority, as _A_*->*_B_ if it changed during the slice.

*-P*, *--pre-migrations*
	Show the part of the delay that came before the task's last migration.

*-e*, *--events* _PATTERN_[,_PATTERN_...]
	Add a row for each of these tracepoints. A pattern is _system_:_name_ or
	_name_, with shell wildcards. Text from tracefs and trace-cmd omits the system,
	so there *scsi:\** matches the names that contain "scsi". If a pattern matches
	nothing, the trace's events are listed.

The options in the sections below mean the same in every command that has them.

# INPUT

*-i*, *--input* _FILE_
	The recording, or a directory from *perf record --threads*. *-* is standard
	input. The default is *perf.data*, or standard input if that is a pipe.

*--formats-from* _FILE_|_DIR_
	A perf.data that was cut short has lost its event formats. Take them from
	another recording from the same kernel, or from a copy of its tracefs. Without
	this option, the formats of the running kernel are tried. Formats are used only
	if they fit the recorded samples.

*-f*, *--force*
	Accepted, as in perf. A file is read whoever owns it.

*-j*, *--jobs* _N_
	The most threads to use (default: 4). There are never more than 8, or than
	the CPUs that the affinity mask and the cgroup's quota allow. The output
	does not depend on it.

# FILTERS

Filters choose what is shown and counted, and never change a row's figures.
Different filters combine with AND, and the items of one list with OR. A list has commas
between its items, and may be given more than once; *\\,* is a comma in a name.
A wake-up or migration row is shown if either task is selected.

*-p*, *--pid* _LIST_
	Processes, by id, range, name or shell pattern, with all their threads. A name
	selects a process if its main thread has that name at any time, and then from
	the process's first event. A name that a child only inherits until its exec or
	rename does not count: *-p bash* does not select the commands that bash starts.
	In a trace without process ids, each thread counts as a process.

*--children*
	With *-p*, select the descendants of those processes too.

*-t*, *--tid* _LIST_
	Threads, by id or range. 0 is idle.

*-c*, *--comms* _LIST_
	Threads, by name or shell pattern. If a thread changes its name, the slices that
	end under a matching name are selected; *timeline* draws the whole thread. The
	kernel keeps only 15 bytes of a name, and a longer name matches by those.

*--cgroup* _LIST_
	Threads in these cgroups or below them, by path or shell pattern, as in
	*/system.slice* or *'\*redis\*'*. An item that does not start with a slash may start
	at any level, so *nginx.service* is enough. With cgroup v1, the hierarchy is
	that of the cpu controller. If a thread moves, each run and wait counts for the
	cgroup in which it ends. The recording is read twice, and must tell the
	cgroups: by *timehist record*, or for threads that move in cgroup v2, by the
	event cgroup_attach_task.

*-C*, *--cpu* _LIST_
	CPUs, by number or range. The summary's idle figures and totals then cover only
	these CPUs.

*--prio* _LIST_
	Kernel priorities at switch-in, by number or range: -1 is the deadline class,
	0 to 99 real-time (0 is the highest) and 100 to 139 normal.

*--time* _START_,_STOP_
	Only this window of time. Either end may be left out. A time is in seconds on the
	trace's clock (*71.15,71.20*), counts from the first event (*+1.5s,+1.8s*), or
	is a wall-clock time. A start and a length may be given instead: *71.15+10ms*.
	A slice that overlaps the window is kept, with its time and run time clipped to
	the window. Waits and delays keep their full length.

*--min-delay* _DURATION_, *--min-wait* _DURATION_, *--min-run* _DURATION_
	Only slices whose figure is known and at least this long. A duration is a
	number and one of *ns*, *us*, *ms*, *s*, *min* and *h*, as in *500us*. The rows
	of *-w*, *-M* and *-e* have no such figures, and are always shown.

# WALL-CLOCK TIMES

Wherever an option takes a time, it may be written as in a log:

```
2027-01-02T14:27:25.120Z          2027-01-02 14:27:25,120 +0100
2027/01/02 14:27:25               02/Jan/2027:14:27:25 +0000
Jan  2 14:27:25                   Sat Jan  2 14:27:25 UTC 2027
02 Jan 2027 14:27:25.120          01-02 14:27:25.120
14:27:25.120                      1798900045.12
```

A time without a zone is local to the machine that reads the recording, so set
*TZ* for a log from elsewhere. A missing day or year is the one nearest to the
start of the recording. A time since 1970 may also be whole milliseconds,
microseconds or nanoseconds.

This needs a Perfetto trace, or a perf.data from *timehist record* or from perf with
*-k mono* outside a time namespace. Such a file notes the wall clock once, so times after a step
of that clock or a suspend are off by its length. *timehist info* shows when a
recording starts and ends.

# CALL CHAINS

*-g*, *--call-graph*
	Show where each thread left the CPU, innermost frame first. This is the default
	if the trace has call chains; *--no-call-graph* turns it off. With *-I -s*, add
	idle time by call chain.

*--max-stack* _N_
	The depth of a chain (default: 5). As in perf, _N_ + 2 frames are taken, and
	the scheduler's own are dropped from those.

*-x*, *--excl* _LIST_
	Drop these frames, by name or shell pattern. They do not count towards the depth.

*--kallsyms* _FILE_
	A copy of the recorded kernel's /proc/kallsyms, which may be compressed. Without
	this or *-k*, symbols come from perf's build-id cache, or from the running kernel
	if that is the recorded one.

*-k*, *--vmlinux* _FILE_
	The recorded kernel's image, with its symbols. Functions in modules need
	*--kallsyms*.

*--symfs* _DIR_
	Look for programs, libraries and usr/lib/debug under _DIR_ instead of /.

# OUTPUT

*--format* text|csv|json
	CSV and JSON give times as integer nanoseconds. In JSON, rows are JSON Lines,
	and a report is one object on one line. fields.md, in the package's docs, lists
	the fields.

*--color*[=auto|always|never]
	By default the text is coloured on a terminal: delays from 1 ms are yellow,
	and from 10 ms red.

*--no-pager*
	Do not send a terminal's output through the pager.

# GENERAL

*-v*, *--verbose*
	Say on stderr what each pass over the recording read, and how long it took.

*-h*, *--help*
	Show the options and some examples. *timehist help* _COMMAND_ does the same.

*--version*
	Show the version.

# ENVIRONMENT

*TIMEHIST_PAGER*, *PAGER*
	The pager; the default is *less*, with *LESS=FRSX* unless that is set, so a wide
	row is not wrapped and the arrow keys scroll sideways. Empty or
	*cat* means none.

*NO_COLOR*
	If it is not empty, there is no colour unless *--color* asks for it.

*COLUMNS*
	The width of text timelines, when the output is not a terminal.

*TMPDIR*
	Where a pipe is copied to when it must be read twice, and where *why* keeps
	what does not fit its memory. The files are private and have no name.

*PERF_BUILDID_DIR*
	perf's build-id cache, instead of ~/.debug.

# EXIT STATUS

*0*
	Success. That includes a recording that is cut short or lost events, a filter
	that matches nothing, and a reader that closes the pipe. All but the last get
	a line on stderr.

*1*
	The input is missing, empty, corrupt, not a trace or without sched_switch events;
	a write failed; or *--fail-if* lacks the evidence to judge. The rows before any
	corruption are printed first.

*2*
	The command line is wrong.

*3*
	A *--fail-if* limit was exceeded.

*4*
	*record --until-stall* or *--until-delay* had no command, and ended with nothing caught.

# EXAMPLES

```
timehist -i perf.data
timehist -s --state
timehist -p myapp --children --min-delay 500us
timehist -VwMn --time +100ms,+110ms
timehist -c 'kworker/*' --format csv
```

# SEE ALSO

*perf-sched*(1), *trace-cmd*(1)
