#include "io/write/why/words/cause_words.h"

#include <fmt/format.h>

#include "core/select/int_list.h"
#include "io/base/units.h"
#include "io/write/why/words/sentences.h"

namespace timehist {
namespace {

constexpr const char* advice_to_record = "'timehist record' shows which call it was.";
constexpr const char* advice_on_silence = "Look at whatever should have answered it.";
constexpr const char* advice_to_sample = "CPU samples, which 'timehist record' takes, show what it did.";

// C++ names can be longer than the whole sentence.
std::string brief(std::string_view name, std::size_t most = 60) {
  if (name.size() <= most) return std::string(name);
  return name.starts_with('/') ? fmt::format("...{}", name.substr(name.size() - most))
                               : fmt::format("{}...", name.substr(0, most));
}

std::string group_text(std::string_view path) { return path.size() <= 1 ? "the root cgroup" : "cgroup " + brief(path); }

// Template arguments only make a name harder to find in the source.
std::string function_text(std::string_view name, std::size_t most = 60) {
  const std::size_t open = name.find('<', 1);
  const bool ends_in_arguments = name.ends_with('>') && open != std::string_view::npos && name.rfind("::") < open;
  return brief(ends_in_arguments && name.find("operator") == std::string_view::npos ? name.substr(0, open) : name,
               most);
}

// "nap <- retry_backoff"
std::string functions_text(const Place& place, std::size_t most = 2) {
  if (place.functions.empty()) return {};
  std::string text = function_text(place.functions.front());
  constexpr std::size_t enough = 30;
  for (std::size_t i = 1; i < std::min(most, place.functions.size()) && text.size() < enough; ++i)
    text += " <- " + function_text(place.functions[i], 40);
  return text;
}

// " in fdatasync, called from flush <- commit"
std::string where_text(const Part& sleep, std::size_t most = 2, bool words_follow = false) {
  if (!sleep.place) return {};
  const std::string functions = functions_text(*sleep.place, most);
  const std::string call(!sleep.call.empty() ? sleep.call : sleep.place->kernel_function);
  if (call.empty() || functions.empty()) return call.empty() && functions.empty() ? "" : " in " + call + functions;
  return words_follow ? fmt::format(" in {} (called from {})", call, functions)
                      : fmt::format(" in {}, called from {}", call, functions);
}

std::string aside_text(const Part& sleep, std::size_t most = 2) { return where_text(sleep, most, true); }

std::string from_text(const Place* place) {
  return place && !place->functions.empty() ? " in " + functions_text(*place) : "";
}

class Wording {
 public:
  Wording(const Diagnosis& cause, const NameTable& names) : cause_(cause), claim_(cause.leaf().claim), names_(names) {}

  std::string whole(const TaskRef& woken_by) const {
    if (!cause_.has_chain()) {
      const bool has_trigger = cause_.root == Verdict::Busy && woken_by.exists();
      return at_root() + (has_trigger ? fmt::format(", after {} woke it", label(woken_by)) : "") + beside_idle_cpus();
    }
    std::string text = first_link();
    const std::size_t links = cause_.chain.size() - 1;
    if (links > 1)
      text += fmt::format(", and {} for {}", links == 2 ? "that in turn" : "through " + counted(links - 2, "more task"),
                          label(cause_.chain.back()));
    text += ", which " + at_root();
    if (cause_.verdict == Verdict::PriorityInversion)
      text += fmt::format("; both rank below its own {}", priority_text(cause_.own().prio));
    return text + (4 * cause_.time < 3 * cause_.total
                       ? fmt::format(" (for {} of the time)", share_text(cause_.time, cause_.total))
                       : "");
  }

  std::string advice() const;

 private:
  std::string label(const TaskRef& task) const {
    std::string text = plain_label(task, names_);
    if (task.id != cause_.culprit.id || !task.exists()) return text;
    if (!cause_.culprit_process.empty()) text += " of " + cause_.culprit_process;
    return cause_.culprit_group.empty() || claim_.reason == Reason::GroupWeights
               ? text
               : text + " in " + group_text(cause_.culprit_group);
  }
  static const char* likely(const Claim& claim) { return claim.proven ? "" : "likely "; }
  std::string cpu() const {
    return cause_.last_link().cpu == no_cpu ? "a CPU" : fmt::format("CPU {}", cause_.last_link().cpu);
  }

  bool holds_its_own_lock() const { return cause_.other.id == cause_.chain.back().id; }

  std::string first_link() const;
  std::string at_root() const;
  std::string rivals(bool with_groups = true) const;
  std::string hot_spots() const;
  std::string outweighed() const;
  std::string short_of_memory() const;
  std::string stopped() const;
  std::string idle_cpus() const;
  std::string beside_idle_cpus() const {
    return cause_.idle_cpus.empty() || cause_.root == Verdict::Affinity
               ? ""
               : fmt::format("; {} idle meanwhile", idle_cpus());
  }

  const Diagnosis& cause_;
  const Claim& claim_;
  const NameTable& names_;
};

std::string lock_text(const Part& sleep) {
  const Claim& claim = sleep.claim;
  const std::string address =
      claim.amount != 0 ? fmt::format(" at {:#x}", static_cast<std::uint64_t>(claim.amount)) : "";
  switch (claim.reason) {
    case Reason::Mutex: return "the lock" + address;
    case Reason::FileLock: return "a file lock";
    case Reason::KernelLock:
      return !claim.subject.empty() ? fmt::format("the kernel's {}", claim.subject)
             : claim.proven         ? "a kernel lock"
                                    : "what is likely a kernel lock";
    default: return "a futex (likely a lock)";
  }
}

const char* full_thing(const Part& sleep) {
  return sleep.call.starts_with("mq_") || sleep.call == "msgsnd" ? "a full message queue" : "a full pipe or socket";
}

std::string Wording::first_link() const {
  const Part& own = cause_.own();
  const std::string waker = label(own.waker);
  switch (own.claim.verdict) {
    case Verdict::Lock: {
      if (own.claim.reason == Reason::Futex && cause_.holders < 2)
        return fmt::format("waited{} on {} for {}", from_text(own.place), lock_text(own), waker);
      const bool in_call = own.claim.reason == Reason::KernelLock && !own.call.empty();
      return fmt::format(
          "waited{}{} for {} held {}", in_call ? fmt::format(" in {}", own.call) : "",
          in_call ? "" : from_text(own.place), lock_text(own),
          cause_.holders > 1 ? fmt::format("in turn by {} threads, such as {}", cause_.holders, waker) : "by " + waker);
    }
    case Verdict::Backpressure:
      return fmt::format("was blocked{} on {} that is read by {}", aside_text(own, 1), full_thing(own), waker);
    case Verdict::Io:
    case Verdict::Memory: return fmt::format("waited{} for I/O that had to go through {}", aside_text(own, 1), waker);
    default:
      return fmt::format(
          "was {}waiting{} for {}{}", cause_.proven ? "" : "likely ", aside_text(own, 1), waker,
          own.claim.reason == Reason::UnmarkedInterrupts ? " (this trace does not mark interrupts)" : "");
  }
}

std::string Wording::rivals(bool with_groups) const {
  constexpr std::size_t most_named = 2;
  std::vector<std::string> named;
  std::size_t others = 0;
  for (const Rivals& family : cause_.rivals) {
    if (named.size() == most_named || 10 * family.time < cause_.rivals.front().time) {
      others += 50 * family.time < cause_.time && cause_.rivals.size() < 10 ? 0 : family.count;
      continue;
    }
    const std::string first = plain_label(family.first, names_);
    named.push_back((family.count > 1 ? fmt::format("{} tasks like {}", family.count, first) : first) +
                    (with_groups && !family.group.empty() ? " in " + group_text(family.group) : ""));
  }
  if (others > 0) named.push_back(counted(others, "other task"));
  if (named.size() < 2) return named.empty() ? "other tasks" : named.front();
  return fmt::format("{} and {}", fmt::join(named.begin(), named.end() - 1, ", "), named.back());
}

std::string Wording::hot_spots() const {
  if (cause_.hot_spots.empty()) return {};
  const HotSpot& first = cause_.hot_spots.front();
  const bool in_call = 2 * cause_.hot_call.samples > cause_.samples && cause_.hot_call.name != first.name;
  const bool has_callers = first.place->function == first.name;
  std::string text = fmt::format(" in {}{} ({} of {}", in_call ? cause_.hot_call.name + ", called from " : "",
                                 has_callers ? functions_text(*first.place) : function_text(first.name),
                                 share_text(first.samples, cause_.samples), counted(cause_.samples, "sample"));
  if (cause_.hot_spots.size() > 1 && 4 * first.samples < 3 * cause_.samples)
    text += fmt::format("; {} in {}", share_text(cause_.hot_spots[1].samples, cause_.samples),
                        function_text(cause_.hot_spots[1].name, 40));
  return text + ")";
}

std::string Wording::idle_cpus() const {
  IntList list;
  for (const CpuId id : cause_.idle_cpus) list.append(id);
  return fmt::format("{} {} {}", cause_.idle_cpus.size() > 1 ? "CPUs" : "CPU", brief(list.text(), 30),
                     cause_.idle_cpus.size() > 1 ? "were" : "was");
}

std::string Wording::outweighed() const {
  const std::string start =
      fmt::format("waited for {} behind {}", cpu(), rivals(claim_.reason != Reason::GroupWeights));
  const std::string own = priority_text(cause_.last_link().prio);
  const std::string theirs = priority_text(cause_.leaf().prio);
  switch (claim_.reason) {
    case Reason::IdlePolicy: return start + ", because its policy SCHED_IDLE yields to any other task";
    case Reason::BatchPolicy: return start + ", because its policy SCHED_BATCH may not preempt when it wakes";
    case Reason::GroupWeights:
      return fmt::format("{}: {} has the weight {}, against {} for {}", start,
                         claim_.detail.empty() ? "a rival in no cgroup of its own" : group_text(claim_.detail),
                         claim_.against, claim_.amount,
                         claim_.subject.empty() ? "itself" : "its own " + group_text(claim_.subject));
    case Reason::Autogroups:
      return fmt::format(
          "{}, in another autogroup (session). The CPU is shared between autogroups first, whatever the nice values: "
          "it has {} against {}",
          start, own, theirs);
    case Reason::NiceIgnored:
      return fmt::format("{}, despite its {} against {}, so they are likely in different cgroups or autogroups", start,
                         own, theirs);
    case Reason::LongTurn:
      return start +
             ", for longer than equals get at a time: likely it has the policy SCHED_IDLE, or a cgroup of low weight";
    default: return fmt::format("{}, {}because {} outweighs its own {}", start, likely(claim_), theirs, own);
  }
}

std::string Wording::short_of_memory() const {
  const Part& leaf = cause_.leaf();
  const std::string where = leaf.kind == PartKind::Running ? hot_spots() : from_text(leaf.place);
  const bool reclaims = claim_.reason == Reason::Reclaim || (leaf.place && leaf.place->kind == WaitKind::Reclaim);
  std::string text = reclaims ? "had to free memory" + where
                     : leaf.kind == PartKind::Running
                         ? fmt::format("was {}taking page faults{}", likely(claim_), where)
                         : fmt::format("slept in {}{}", counted(cause_.stretches, "page fault"), where);
  if (claim_.reason != Reason::GroupLimit) return text;
  return fmt::format("{}, because {} was at its {}{}", text, group_text(claim_.subject),
                     claim_.against != 0 ? "memory.high" : "memory limit",
                     claim_.amount > 0 ? fmt::format(" of {} MiB", claim_.amount >> 20) : "");
}

std::string Wording::stopped() const {
  const std::string other = cause_.other.exists() ? label(cause_.other) : "";
  if (claim_.reason == Reason::Freezer) {
    if (claim_.subject.empty())
      return fmt::format("was {}frozen by the freezer{}", likely(claim_),
                         other.empty() ? "" : ", until " + other + " thawed it");
    return fmt::format("was frozen with its {}{}", group_text(claim_.subject), other.empty() ? "" : ", by " + other);
  }
  if (claim_.amount != 0)
    return fmt::format("was stopped by {}{}", cause_.subject, other.empty() ? "" : " from " + other);
  return fmt::format("was stopped by {}{}", claim_.against != 0 ? "a debugger or tracer" : "a signal",
                     other.empty() ? "" : ", until " + other + " let it go on");
}

std::string Wording::at_root() const {
  const Part& leaf = cause_.leaf();
  const auto limit = [this] {
    return fmt::format("{} in every {}", duration_text(claim_.amount), duration_text(claim_.against));
  };
  switch (cause_.root) {
    case Verdict::HigherPriority: {
      const char* const policy = claim_.amount == 1 ? "SCHED_FIFO, " : claim_.amount == 2 ? "SCHED_RR, " : "";
      const std::string spots = hot_spots();
      return fmt::format("waited for {} behind {} ({}{}){}{}", cpu(), rivals(), policy, priority_text(leaf.prio),
                         spots.empty() ? "" : ", which ran" + spots,
                         cause_.stretches >= 100
                             ? fmt::format(": {} preemptions took {}", cause_.stretches, duration_text(cause_.time))
                             : "");
    }
    case Verdict::Weight: return outweighed();
    case Verdict::Contention:
      return fmt::format("waited its turn on {} behind {}{}", cpu(), rivals(),
                         claim_.proven ? "" : ", likely as their equal");
    case Verdict::Affinity: {
      const std::string start = fmt::format("waited for {} behind {}{}", cpu(), rivals(),
                                            cause_.idle_cpus.empty() ? "" : " while " + idle_cpus() + " idle");
      return claim_.proven ? fmt::format("{}, because its affinity allows only CPU {}", start, brief(claim_.detail, 30))
                           : start + ", so its affinity or cpuset likely keeps it there";
    }
    case Verdict::Quota:
      if (claim_.reason == Reason::Grid)
        return fmt::format("was likely throttled by a cgroup's CPU quota: its long waits for a CPU end on a grid of {}",
                           duration_text(claim_.against));
      return fmt::format("was {}throttled: {} had used up its CPU quota{}", likely(claim_), group_text(claim_.subject),
                         claim_.reason == Reason::Limit ? " of " + limit() : "");
    case Verdict::Deadline:
      return fmt::format("had {}used up its SCHED_DEADLINE runtime{}, and had to wait for its next period",
                         likely(claim_), claim_.reason == Reason::Limit ? " of " + limit() : "");
    case Verdict::Yield:
      return fmt::format("gave its CPU away to {} by calling sched_yield{}", rivals(),
                         from_text(cause_.last_link().place));
    case Verdict::IrqLoad:
      return fmt::format("{} {} {} {}", leaf.kind == PartKind::Running ? "kept losing" : "waited for", cpu(),
                         leaf.kind == PartKind::Running   ? "to the interrupt"
                         : leaf.kind == PartKind::SoftIrq ? "behind the softirq"
                                                          : "behind the interrupt",
                         brief(claim_.subject));
    case Verdict::NoPreemption:
      return fmt::format(
          "waited for {} behind {} ({}), which it outranks but which {}", cpu(), rivals(), priority_text(leaf.prio),
          claim_.reason == Reason::Reserved ? "likely ran on the share that is reserved for ordinary tasks"
                                            : fmt::format("{}stayed in the kernel{}", likely(claim_), hot_spots()));
    case Verdict::IdleExit:
      return fmt::format("waited for {} to leave {}", cpu(),
                         known(claim_.amount) ? fmt::format("idle state {}", claim_.amount) : "its idle state");
    case Verdict::Steal:
      return fmt::format("was on virtual {} while the host did not run that: {} were stolen", cpu(),
                         duration_text(cause_.time));
    case Verdict::RunnableOnIdleCpu:
      return fmt::format("was runnable while its {} stood idle, and nothing recorded says why", cpu());
    case Verdict::Busy:
      if (cause_.samples > 0) return "was busy" + hot_spots();
      return cause_.has_chain() ? "was running" : "was on a CPU, likely busy with its own work";
    case Verdict::Memory: return short_of_memory();
    case Verdict::Lock:
      return fmt::format(
          "waited{} for {} {}", from_text(leaf.place), lock_text(leaf),
          leaf.ender == Ender::Nothing ? "and never got it" : "whose holder the recording does not show");
    case Verdict::Deadlock:
      if (holds_its_own_lock())
        return fmt::format("is deadlocked: it waits{} for a lock that it holds itself", from_text(leaf.place));
      return fmt::format(
          "is {}deadlocked with {}: it waits for a lock{}, that thread for another{}, and neither ever gets it",
          likely(claim_), label(cause_.other), from_text(leaf.place), from_text(cause_.others_place));
    case Verdict::Io:
      return claim_.proven ? fmt::format("waited for the disk or file system{}", where_text(leaf))
                           : fmt::format("was in an uninterruptible sleep{}, likely for the disk", where_text(leaf));
    case Verdict::Backpressure: return fmt::format("was blocked{} on {}", aside_text(leaf), full_thing(leaf));
    case Verdict::Network:
      return fmt::format("was {}waiting{} for an answer from the network", likely(claim_), aside_text(leaf));
    case Verdict::Sleep:
      if (claim_.reason == Reason::TimedOut)
        return fmt::format("waited{} in vain, until a timer ended that", aside_text(leaf, 3));
      return fmt::format("{}{}", cause_.has_chain() ? "slept on a timer" : "chose to sleep", where_text(leaf, 3));
    case Verdict::LateTimer:
      return claim_.reason == Reason::Slack
                 ? fmt::format("was woken late, because its timer slack of {} lets the kernel put the timer off",
                               duration_text(claim_.amount))
                 : "was woken late, because its timer's interrupt came late";
    case Verdict::Stopped: return stopped();
    case Verdict::Interrupt:
      return fmt::format("slept{} until {}, likely a timer's or a device's", aside_text(leaf),
                         claim_.subject.empty() ? "an interrupt" : "the interrupt " + brief(claim_.subject));
    default:
      if (claim_.reason == Reason::NeverWoken)
        return fmt::format("went to sleep{} and was never woken, so it is likely stuck", aside_text(leaf));
      if (claim_.reason == Reason::UnmarkedInterrupts)
        return fmt::format("slept{} until a task or an interrupt woke it, and the trace does not tell which",
                           aside_text(leaf));
      return "was somewhere that the recording does not show, likely because events are missing";
  }
}

std::string Wording::advice() const {
  const std::string root = plain_label(cause_.chain.back(), names_);
  const char* const to_record = cause_.leaf().call.empty() ? advice_to_record : "";
  if (cause_.verdict == Verdict::PriorityInversion)
    return "If it waits for a mutex, give that priority inheritance (PTHREAD_PRIO_INHERIT); otherwise raise the "
           "priority of " +
           root + ".";
  if (cause_.verdict == Verdict::Backpressure) return "Make the reader keep up, or write from another thread.";
  if (cause_.verdict == Verdict::Lock && cause_.has_chain()) {
    if (cause_.own().claim.reason == Reason::KernelLock && cause_.root == Verdict::Busy)
      return "Do that work in smaller steps, or in another process.";
    if (cause_.root == Verdict::Busy && cause_.samples == 0) return advice_to_sample;
    if (cause_.own().claim.proven &&
        (cause_.root == Verdict::Busy || cause_.root == Verdict::Sleep || cause_.root == Verdict::Io))
      return "Release the lock before that.";
  }
  switch (cause_.root) {
    case Verdict::HigherPriority: return "Put the two on different CPUs, or change their priorities.";
    case Verdict::Weight:
      switch (claim_.reason) {
        case Reason::IdlePolicy:
        case Reason::BatchPolicy: return "Run it as SCHED_OTHER.";
        case Reason::GroupWeights:
          return "Raise its cgroup's weight, or limit the other; nice values do not count across cgroups.";
        case Reason::Autogroups: return "Change /proc/PID/autogroup, or put them in cgroups.";
        case Reason::Nice: return "Lower its nice value, or raise theirs.";
        default: return "Compare their cgroups and policies.";
      }
    case Verdict::Contention:
      return cause_.idle_cpus.empty() ? "It needs more CPUs, fewer rivals or a higher priority." : "";
    case Verdict::Affinity: return "Let it use the idle CPUs (taskset, cpuset), or move its rivals there.";
    case Verdict::Quota:
      return claim_.subject.empty() ? "Check nr_throttled in its cgroup's cpu.stat, and raise the quota."
                                    : "Raise or remove that quota.";
    case Verdict::Deadline: return "Give it more runtime, or less work in one period.";
    case Verdict::Yield: return "Wait on a condition variable instead.";
    case Verdict::IrqLoad: return "Move that interrupt, or the task that raises it, to another CPU.";
    case Verdict::NoPreemption:
      return claim_.reason == Reason::Reserved ? "Let it sleep more, or see kernel.sched_rt_runtime_us."
                                               : "Keep that task off this CPU, or boot with preempt=full.";
    case Verdict::IdleExit: return "Limit the idle states, as with /dev/cpu_dma_latency.";
    case Verdict::Steal: return "Ask the host for dedicated CPUs.";
    case Verdict::RunnableOnIdleCpu:
      return fmt::format("Look for {}a deep idle state, or a host that did not run this CPU.",
                         claim_.amount != 0                      ? "a cgroup's quota, "
                         : is_real_time(cause_.last_link().prio) ? "real-time throttling, "
                                                                 : "");
    case Verdict::Busy:
      if (cause_.samples == 0) return advice_to_sample;
      if (cause_.hot_call.place && cause_.hot_call.place->kind == WaitKind::Yield &&
          2 * cause_.hot_call.samples > cause_.samples)
        return "Wait on a condition variable instead of spinning.";
      return cause_.has_chain() ? "" : "Speed that up, split it, or move it to another thread.";
    case Verdict::Memory:
      return claim_.reason == Reason::GroupLimit ? "Raise that limit, or use less memory."
             : claim_.reason == Reason::Reclaim  ? "Keep more memory free."
                                                 : "Touch or lock that memory beforehand.";
    case Verdict::Stopped:
      return claim_.reason == Reason::Freezer ? "Look for what pauses or checkpoints that container." : "";
    case Verdict::Deadlock:
      return holds_its_own_lock() ? "Release it first, or make it recursive." : "Take the locks in one order.";
    case Verdict::Io:
      return claim_.proven ? "See what else loads or limits that disk, or take this I/O off the path." : to_record;
    case Verdict::Sleep:
      if (claim_.reason == Reason::TimedOut) return advice_on_silence;
      return cause_.has_chain() ? "" : "If it polls or retries, see what it is waiting for.";
    case Verdict::LateTimer:
      return claim_.reason == Reason::Slack ? "Lower it with PR_SET_TIMERSLACK."
                                            : "Look for deep idle states, or code that turns interrupts off.";
    case Verdict::Interrupt: return to_record;
    case Verdict::Unknown:
      if (claim_.reason == Reason::None) return "Record every CPU, with sched:sched_waking and larger buffers.";
      return cause_.leaf().call.empty() ? advice_to_record : advice_on_silence;
    default: return {};
  }
}

}  // namespace

std::string what_happened(const Diagnosis& cause, const TaskRef& woken_by, const NameTable& names) {
  return Wording(cause, names).whole(woken_by);
}

std::string what_to_do(const Diagnosis& cause, const NameTable& names) { return Wording(cause, names).advice(); }

}  // namespace timehist
