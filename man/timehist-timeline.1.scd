timehist-timeline(1)

# NAME

timehist-timeline - who ran and who waited, drawn to scale

# SYNOPSIS

*timehist timeline* [*-i* _FILE_] [*--interactive* | *-o* _FILE_] [_FILTERS_] [_OPTIONS_]

# DESCRIPTION

Draws a lane for each CPU, which shows who ran, and a lane for each of the
selected or worst-delayed threads, which shows whether it ran, waited for a CPU,
was blocked or slept. Without *-o* it draws in the terminal, in ASCII, with a
legend. A column there shows what took most of its time.

A thread's worst delay is drawn even if it is much shorter than a column. So is
any other delay of at least 1 ms that is at least a quarter as long as the worst.
Time that the recording does not cover is drawn as _no data_, never as idle.

*--time* chooses the time range and *-C* the CPUs. The other filters select
threads, which get lanes and are highlighted in the CPUs' lanes. Other tasks are
still drawn there, since one of them usually caused the delay. A thread's lane
shows all that the thread did. The worst delay printed beside the lane is the
worst of those that pass the filters.

# OPTIONS

*-o*, *--output* _FILE_
	Write to _FILE_, in the form that its extension names:

	_.html_ or _.htm_ is a page to explore, with the stories of *why*
	and the latency table. It needs no other file and no network.

	_.svg_ is a still picture.

	_.pftrace_ or _.perfetto-trace_ is a trace for Perfetto's viewer.

	The file appears only when it is complete, so a failure or a kill leaves an older
	file of that name untouched. _FILE_ may not be the recording itself. The file holds
	the names and ids of all tasks, selected or not, so its permissions are no wider
	than the recording's. If the recording came from a pipe, the mode is 600.

*--interactive*
	Fill the terminal, and take the keys below. It opens on the first story of
	*timehist-why*(1), or on the time that *--time* or *--at* gives. The whole
	recording is read, and every thread has a lane. On quitting it prints the command
	that draws the last view. Add *--interactive* to that to go on from there.

*--at* _TIME_
	Point at this moment on the axis. Without *--time*, draw 10 ms on either side,
	or more if that takes in the longest delay that a selected thread is then in.
	_TIME_ is written as in *--time*.

*--width* _N_
	Columns in the terminal, from 40. The default is the terminal's width, or
	else *COLUMNS*, or else 120.

*--top* _N_
	How many threads get a lane in the terminal or a picture, worst delay first.
	The default is 10. A web page has a lane for every thread of which it holds a
	slice.

*--max-slices* _N_
	About how many slices a web page holds in full detail (default: 1000000). A slice
	is a CPU's time from one switch to the next. If the trace has more, the page keeps the
	slices around the worst delays and stalls, summarises the rest, and says so.

*-e*, *--events* _LIST_
	Mark these tracepoints in a web page. Each is marked on its CPU's lane, and on its
	thread's lane. One that fired in an interrupt goes on the lane of the thread that
	the interrupt woke, if any. The patterns are as in *timehist*(1).
	A page marks at most 50000 events.

The filters, and *-i*, *--input*, *--formats-from*, *-f*, *--force*, *-j*,
*--jobs*, *--color*, *--no-pager*, *-v*, *--verbose*, *-h*, *--help* and
*--version*, are as in *timehist*(1).

# KEYS

With *--interactive*, a cursor rests on one run, wait or sleep, and the last lines
give its figures. The cursor's thread is *#* in the CPUs' lanes.

*w* *s*, *+* *-*
	Zoom in and out, about the cursor.

*a* *d*, *Left* *Right*
	Pan.

*0*, *Home*
	Show the whole trace.

*z*
	Zoom to what the cursor is on.

*k* *j*, *Up* *Down*, *PgUp* *PgDn*
	Move to another lane, and scroll.

*h* *l*, *Shift-Left* *Shift-Right*
	Move to the previous or next run, wait or sleep.

*,* *.* *<* *>*
	Move by one column, or by ten.

*Tab*
	Move from a thread to its CPU, or from a CPU to the thread that it runs.

*c*
	Show only the CPUs, only the threads, or both.

*g*
	Go to the waker, at the moment of the wake-up.

*o*
	Go to the holder of the lock that the thread sleeps on, or of the CPU that it
	waits for.

*x*
	Go to the thread's worst delay.

*b*, *Backspace*
	Go back to the view before a jump.

*n* *p*
	Open the next or previous story. *~* on the axis marks its stall.

*]* *[*
	Go to the story's next or previous stall, worst first.

*Enter*
	Show the story and the cursor's lines in full, and any warnings.

*/*
	Find threads by their latest name, tid or pid. *Enter* goes to the worst delay of
	the best match.

*Esc*
	Close the story and the search.

*?*, *q*
	List the keys, and quit.

# EXIT STATUS

*0*
	Success.

*1*
	The recording cannot be read, the file cannot be written, *--time* or *-C* leaves
	nothing to draw, *--at* is outside the trace, *--interactive* has no usable
	terminal, or a Perfetto trace would have a CPU above 1023. Also if the recording
	is corrupt in mid-file; the timeline then shows what could be read.

*2*
	The command line is wrong.

# EXAMPLES

Look at one thread during a tenth of a second:

```
timehist timeline -c audio-mix --time +50ms,+150ms
```

Move through one process's stalls:

```
timehist timeline --interactive -p myapp
```

Make a page to attach to a bug report, with the interrupts marked:

```
timehist timeline -e 'irq:*' -o report.html
```

Convert a recording for Perfetto:

```
timehist timeline -o trace.pftrace
```

# SEE ALSO

*timehist*(1), *timehist-why*(1), *timehist-latency*(1)
