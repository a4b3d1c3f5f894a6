#include "io/symbols/chain_places.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

#include "io/symbols/function_meanings.h"

namespace timehist {
namespace {

constexpr std::size_t most_telling_frames = 8;
constexpr std::size_t most_functions = 3;

struct KernelFrame : KernelMeaning {
  std::string_view name;
};
using KernelFrames = std::span<const KernelFrame>;

template <typename Predicate>
KernelFrames from_first(KernelFrames frames, Predicate predicate) {
  return {std::find_if(frames.begin(), frames.end(), predicate), frames.end()};
}

// Whether the thread called the scheduler in order to wait. A sample does not begin in the scheduler.
bool is_asleep(KernelFrames frames) {
  frames = from_first(frames, [](const KernelFrame& f) { return !f.name.empty() && f.role != KernelRole::Tracing; });
  if (frames.empty() || frames[0].role != KernelRole::Scheduler || frames[0].name == "finish_task_switch") return false;
  frames = from_first(frames, [](const KernelFrame& f) { return f.role != KernelRole::Scheduler; });
  if (frames.empty()) return false;
  const KernelRole caller = frames[0].role;
  return caller == KernelRole::Work || caller == KernelRole::Sleep || caller == KernelRole::Lock ||
         caller == KernelRole::ThreadStart;
}

// What runs on the way back from an interrupt is the thread's own work, and the handler is not.
KernelFrames without_handlers(KernelFrames frames) {
  KernelFrames own = frames;
  bool returning = false;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    returning |= frames[i].role == KernelRole::Return;
    if (frames[i].role != KernelRole::Interrupt) continue;
    if (!returning) own = frames.subspan(i + 1);
    returning = false;
  }
  return own;
}

bool can_be_running_in(WaitKind kind) {
  return kind == WaitKind::Fault || kind == WaitKind::Reclaim || kind == WaitKind::Yield;
}

class Reader {
 public:
  explicit Reader(std::span<const StackFrame> frames) {
    std::vector<KernelFrame> kernel;
    std::vector<StackFrame> user;
    for (const StackFrame& frame : frames) {
      const std::string_view name = source_name(frame.name);
      if (frame.in_kernel)
        kernel.push_back({meaning_of(name), name});
      else
        user.push_back(frame);
      if (leaves_coroutine(frame.name)) break;
    }
    for (const KernelFrame& frame : kernel) {
      if (const std::string_view call = call_entered_by(frame.name); !call.empty()) place_.call = call;
    }
    if (is_asleep(kernel))
      read_sleep(kernel);
    else
      read_running(without_handlers(kernel));
    tell(place_.call);
    read_user(user);
  }

  Reading result() && { return {std::move(place_), std::move(telling_)}; }

 private:
  void read_sleep(KernelFrames frames) {
    frames = from_first(frames, [](const KernelFrame& f) { return f.role == KernelRole::Scheduler; });
    frames = from_first(frames, [](const KernelFrame& f) { return f.role != KernelRole::Scheduler; });
    const KernelFrames callers = from_first(frames, [](const KernelFrame& f) { return f.role != KernelRole::Sleep; });
    const KernelFrame& sleeper = callers.empty() ? frames[0] : callers[0];

    KernelFrame best{{}, sleeper.name};
    if (callers.size() > 1 && callers[1].role == KernelRole::ThreadStart && sleeper.role == KernelRole::Work &&
        frames[0].kind != WaitKind::Disk) {
      best = {meaning_of_thread_main(), sleeper.name};
    }
    for (const KernelFrame& frame : frames) {
      if (frame.rank < best.rank && (!frame.only_as_sleeper || &frame == &sleeper)) best = frame;
    }
    // A frame without a name might have told another kind than the call does.
    const bool call_tells = best.rank == KernelMeaning::tells_nothing && !sleeper.name.empty();
    place_.kind = call_tells ? kind_of_system_call(place_.call, 0) : best.kind;
    place_.kernel_function = best.name;
    tell_kernel(best.name);
    if (place_.kind == WaitKind::KernelLock) read_lock(callers);
    if (place_.kind == WaitKind::Unknown) tell_callers(callers);
    tell_fault(frames);
  }

  void read_lock(KernelFrames frames) {
    frames = from_first(frames, [](const KernelFrame& f) { return f.role != KernelRole::Lock; });
    if (frames.empty()) return;
    place_.lock = lock_taken_by(frames[0].name);
    tell_kernel(frames[0].name);
  }

  void read_running(KernelFrames frames) {
    const KernelFrames work = from_first(frames, [](const KernelFrame& f) {
      return f.role == KernelRole::Work || f.role == KernelRole::Sleep || f.role == KernelRole::Lock;
    });
    if (!work.empty()) place_.kernel_function = work[0].name;
    tell_kernel(place_.kernel_function);
    place_.on_socket = std::ranges::any_of(frames, sends_or_receives, &KernelFrame::name);

    KernelFrame best;
    for (const KernelFrame& frame : frames) {
      if (frame.rank < best.rank && can_be_running_in(frame.kind)) best = frame;
    }
    place_.kind = kind_of_system_call(place_.call, 0) == WaitKind::Yield ? WaitKind::Yield : best.kind;
    tell_kernel(best.name);
    if (place_.kind == WaitKind::Unknown && kind_of_system_call(place_.call, 0) == WaitKind::Unknown)
      tell_callers(work);
    tell_fault(frames);
  }

  void read_user(std::span<const StackFrame> frames) {
    if (frames.empty()) return;
    place_.innermost = label(frames[0]);
    const auto is_mutex = [](const StackFrame& frame) { return waits_for_mutex(frame.name); };
    // Kernel frames may be missing, or lack the scheduler's.
    const bool may_be_futex = place_.kind == WaitKind::Futex ||
                              (place_.kind == WaitKind::Unknown && (place_.call.empty() || place_.call == "futex"));
    if (may_be_futex && std::any_of(frames.begin(), frames.end(), is_mutex)) place_.kind = WaitKind::Mutex;

    const auto is_own = [](const StackFrame& frame) {
      return !is_runtime_library(frame.file) && !is_runtime_function(frame.name);
    };
    const auto own = std::find_if(frames.begin(), frames.end(), is_own);
    // Of the runtime's frames, the one that the program called says most. With no such frame, the last is a start.
    const auto called = std::find_if(std::make_reverse_iterator(own), frames.rend(),
                                     [](const StackFrame& frame) { return !frame.name.empty(); });
    tell(own != frames.end() && called != frames.rend() ? label(*called) : place_.innermost);
    for (auto frame = own; frame != frames.end(); ++frame) {
      if (!is_own(*frame)) continue;
      if (place_.function.empty()) place_.function = frame->name;
      if (!frame->name.empty() && place_.functions.size() < most_functions) place_.functions.emplace_back(frame->name);
      tell(label(*frame));
    }
  }

  // Where no frame tells a kind, the nearest few must do.
  void tell_callers(KernelFrames frames) {
    constexpr std::size_t most = 3;
    for (const KernelFrame& frame : frames) {
      if (frame.role == KernelRole::Work && telling_.size() < most) tell_kernel(frame.name);
    }
  }

  // Says how a program that called nothing came to reclaim or to take a lock.
  void tell_fault(KernelFrames frames) {
    frames = from_first(frames, [](const KernelFrame& f) { return f.kind == WaitKind::Fault; });
    if (!frames.empty() && place_.kind != WaitKind::Fault && frames[0].role == KernelRole::Work)
      tell_kernel(frames[0].name);
  }

  void tell_kernel(std::string_view name) {
    if (call_entered_by(name).empty() && std::find(telling_.begin(), telling_.end(), name) == telling_.end())
      tell(name);
  }

  void tell(std::string_view name) {
    if (!name.empty() && (telling_.empty() || telling_.back() != name)) telling_.emplace_back(name);
  }

  static std::string label(const StackFrame& frame) {
    if (!frame.name.empty()) return std::string(frame.name);
    const std::string file(frame.file.substr(frame.file.rfind('/') + 1));
    return file.empty() || file.starts_with('[') ? file : '[' + file + ']';
  }

  Place place_;
  std::vector<std::string> telling_;
};

}  // namespace

Reading read_frames(std::span<const StackFrame> frames) { return Reader(frames).result(); }

const Place& ChainPlaces::read_anew(StackId stack, Nanos time) {
  const Symbolizer::Frames named = symbols_.frames(stack, time);
  Reading reading = read_frames(named.frames);
  if (chain_ == Chain::ToMaxStack) {
    reading.place.chain = symbols_.chain(stack, time);
  } else {
    std::vector<ChainTable::Frame> frames;
    for (const std::string& name : reading.telling) {
      if (frames.size() < most_telling_frames && !symbols_.is_excluded(name))
        frames.push_back(telling_chains_.named(name));
    }
    reading.place.chain = telling_chains_.intern(frames);
  }
  const Place& place = *places_.insert(std::move(reading.place)).first;
  if (index_of(stack) >= latest_.size()) latest_.resize(index_of(stack) + 1);
  latest_[index_of(stack)] = {&place, named.epoch};
  return place;
}

WaitKind ChainPlaces::kind_of_call(std::string_view call, std::uint32_t argument) const {
  return kind_of_system_call(call, argument);
}

WaitKind ChainPlaces::kind_of_function(std::string_view kernel_function) const {
  const std::string_view name = source_name(kernel_function);
  const std::string_view call = call_entered_by(name);
  return call.empty() ? meaning_of(name).kind : kind_of_system_call(call, 0);
}

bool ChainPlaces::Before::operator()(const Place& a, const Place& b) const {
  const auto key = [](const Place& p) {
    return std::tie(p.chain.id, p.kind, p.on_socket, p.call, p.kernel_function, p.lock, p.function, p.functions,
                    p.innermost);
  };
  return key(a) < key(b);
}

}  // namespace timehist
