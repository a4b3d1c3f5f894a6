timehist-span(1)

# NAME

timehist-span - the time from one tracepoint to another, with percentiles

# SYNOPSIS

*timehist span* *--start* _EVENT_ *--end* _EVENT_ [_OPTIONS_]

# DESCRIPTION

A span is the time from a start event to the next end event with the same key,
such as from the issue of a disk request to its completion. This command prints
the table of *timehist-latency*(1) for spans. *min at* and *max at* are the times
of the end events. The recording needs no scheduler events.

Three kinds of case are counted below the table, and left out of the figures:

- an _unmatched start_: the same key started again, or the trace ended, before an
  end event came. A span that is open at the end is listed with its length so far;
- an _unmatched end_: no start with its key was open;
- a _voided_ span: events were lost, on any CPU, while it was open.

A span passes a filter on tasks or CPUs if its start or its end does. The task of
an event is the one that was running when it fired, not one named in its fields.
*--time* selects the spans that overlap the window, at their full length.
*--min-delay*, *--min-wait* and *--min-run* are refused.

At most 1048576 spans can be open at once, and *--by* can have 65536 values.

# OPTIONS

*--start* _EVENT_[,_EVENT_...]
	The tracepoints that start a span, as for *--events* in *timehist*(1).

*--end* _EVENT_[,_EVENT_...]
	The tracepoints that end it. An event that is both ends one span and starts
	the next.

*--key* _FIELD_[,_FIELD_...]
	The fields that must be equal in a start and its end (default: the thread). If
	the two events name a field differently, give both names, as in *pid=next_pid*.
	Besides its own fields, every event has *common_pid* (its thread), *common_comm*
	and *common_cpu*. If a field does not exist, the error lists those that do.

*--by* _FIELD_
	Print a row for each value of this field of the start or, if the start has no
	such field, of the end. In text, a pointer to a kernel function is shown as
	the function's name; *--kallsyms* and *-k* work as in *timehist*(1).

*--sort* _FIGURE_[,_FIGURE_...], *--top* _N_, *--histogram*, *--fail-if* _LIMIT_[,_LIMIT_...], *--allow-gaps*
	As in *timehist-latency*(1), but without *runtime*, *avg* and *switch*. A span
	that is still open fails a limit if it has already lasted too long.
	A recording of only some tasks or CPUs needs no
	*--allow-gaps*. The exit status is 1 if the key pairs no start with an end. It is
	also 1 if an unmatched start could hide a span over the limit, because the same
	key did not start again until later than that.

The input, filter, output and general options are those of *timehist*(1).

# EXAMPLES

```
timehist span --start sched:sched_waking --end sched:sched_switch --key pid=next_pid --by comm
timehist span --start irq:softirq_entry --end irq:softirq_exit --key common_cpu --by vec --histogram
timehist span -i disk.data --start scsi:scsi_dispatch_cmd_start --end scsi:scsi_dispatch_cmd_done --key host_no,id,lun,driver_tag --fail-if 'p99>10ms'
```

# SEE ALSO

*timehist*(1), *timehist-latency*(1)
