#include "io/record/bpf/bpf_programs.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

#include "io/base/whole_file.h"
#include "io/record/kernel/running_kernel.h"
#include "io/record/kernel/this_machine.h"

#ifdef __aarch64__
#define TIMEHIST_BPF_OBJECT TIMEHIST_BPF_FOLDER "/recorder.arm64.bpf.o"
#else
#define TIMEHIST_BPF_OBJECT TIMEHIST_BPF_FOLDER "/recorder.x86.bpf.o"
#endif
asm(".pushsection .rodata\n.balign 8\ntimehist_bpf_begin:\n.incbin \"" TIMEHIST_BPF_OBJECT
    "\"\ntimehist_bpf_end:\n.popsection");
extern "C" [[gnu::visibility("hidden")]] const char timehist_bpf_begin[], timehist_bpf_end[];  // NOLINT(*-c-arrays)

namespace timehist {
namespace {

#if defined(__x86_64__)
constexpr std::string_view architecture = "x86";
#elif defined(__AARCH64EL__)
constexpr std::string_view architecture = "arm64";
#else
constexpr std::string_view architecture;
#endif

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t smallest_ring = 64 << 10;
constexpr std::size_t largest_ring = 256 * mebibyte;  // The verifier allows no larger offset.
// Leaving a state that claims less than this is no cause of a stall.
constexpr int slow_idle_exit_us = 10;

// 8 MiB lasts a tenth of a second on a CPU that does nothing but switch. Large machines share 256 MiB.
std::size_t ring_size_for(const EventChoice& choice) {
  if (choice.buffer_size != 0) return std::clamp(std::bit_ceil(choice.buffer_size), smallest_ring, largest_ring);
  const std::size_t share = std::bit_floor(256 * mebibyte / static_cast<std::size_t>(possible_cpus()));
  return std::clamp(share, mebibyte, (choice.call_chains ? 16 : 8) * mebibyte);
}

std::uint64_t deep_idle_states() {
  std::uint64_t states = 0;
  for (int state = 0; state < 64; ++state) {
    const std::string latency = whole_file(fmt::format("/sys/devices/system/cpu/cpu0/cpuidle/state{}/latency", state));
    if (latency.empty()) break;
    if (std::atoi(latency.c_str()) >= slow_idle_exit_us) states |= std::uint64_t{1} << state;
  }
  return states;
}

// A host that tells of steal has taken some since the boot.
bool host_tells_steal() {
  std::istringstream totals(whole_file("/proc/stat"));
  std::string word;
  for (int i = 0; i <= 8; ++i) totals >> word;
  return totals && word != "0";
}

// The running kernel's description of itself.
class KernelTypes {
 public:
  KernelTypes() {
    if (libbpf_get_error(types_.get()) == 0) return;
    std::ignore = types_.release();
    throw NoBpf("this kernel does not describe its types (CONFIG_DEBUG_INFO_BTF)");
  }

  // How many arguments it has, or nothing if there is no such tracepoint.
  std::optional<int> tracepoint(std::string_view name) const {
    const btf_type* alias = find(fmt::format("btf_trace_{}", name), BTF_KIND_TYPEDEF);
    if (!alias) return std::nullopt;
    return btf_vlen(by_id(by_id(alias->type)->type)) - 1;
  }

  bool has_function(const std::string& name) const { return find(name, BTF_KIND_FUNC) != nullptr; }

  bool has_member(const std::string& type, std::string_view name) const {
    const btf_type* found = find(type, BTF_KIND_STRUCT);
    return found && std::any_of(btf_members(found), btf_members(found) + btf_vlen(found),
                                [&](const btf_member& it) { return name_at(it.name_off) == name; });
  }

  // Its offset among each CPU's variables.
  std::optional<std::int64_t> per_cpu(std::string_view name) const {
    const btf_type* section = find(".data..percpu", BTF_KIND_DATASEC);
    for (int i = 0; section && i < btf_vlen(section); ++i) {
      const btf_var_secinfo& variable = btf_var_secinfos(section)[i];
      if (name_at(by_id(variable.type)->name_off) == name) return variable.offset;
    }
    return std::nullopt;
  }

 private:
  const btf_type* by_id(std::uint32_t id) const { return btf__type_by_id(types_.get(), id); }
  std::string_view name_at(std::uint32_t offset) const { return btf__name_by_offset(types_.get(), offset); }
  const btf_type* find(const std::string& name, std::uint32_t kind) const {
    const std::int32_t id = btf__find_by_name_kind(types_.get(), name.c_str(), kind);
    return id > 0 ? by_id(id) : nullptr;
  }

  std::unique_ptr<btf, decltype(&btf__free)> types_{btf__parse_raw("/sys/kernel/btf/vmlinux"), btf__free};
};

// A program can name that variable only if kallsyms lists data, so it is found from one that a task points to.
std::int64_t preempt_count_from_run_queue(const KernelTypes& types) {
  const std::optional<std::int64_t> queue = types.per_cpu("runqueues");
  std::optional<std::int64_t> count = types.per_cpu("__preempt_count");
  // From Linux 6.2 to 6.14 it follows the pointer to the current task.
  if (const std::optional<std::int64_t> hot = types.per_cpu("pcpu_hot"); hot && !count) count = *hot + 8;
  if (!queue || !count || !types.has_member("cfs_rq", "rq"))
    throw NoBpf("this kernel does not let BPF tell an interrupt from a task");
  return *count - *queue;
}

[[noreturn]] void fail(const char* step, int reason) {
  if (reason == EPERM) throw NoBpf("this process may not load BPF programs (use sudo, or CAP_BPF with CAP_PERFMON)");
  throw NoBpf(fmt::format("the kernel would not {} the BPF programs: {}", step, std::strerror(reason)));
}

int print_if_asked(libbpf_print_level level, const char* format, va_list arguments) {
  return level == LIBBPF_WARN && std::getenv("LIBBPF_LOG_LEVEL") ? std::vfprintf(stderr, format, arguments) : 0;
}

}  // namespace

void BpfPrograms::Release::operator()(bpf_object* object) const { bpf_object__close(object); }
void BpfPrograms::Release::operator()(ring_buffer* buffer) const { ring_buffer__free(buffer); }
void BpfPrograms::Release::operator()(char* mapping) const { munmap(mapping, mapped); }

BpfPrograms::BpfPrograms(const EventChoice& choice, std::size_t stack_copy) {
  if (architecture.empty()) throw NoBpf("the BPF programs are only for x86-64 and arm64");
  libbpf_set_print(print_if_asked);
  bpf_object* const object = bpf_object__open_mem(timehist_bpf_begin, timehist_bpf_end - timehist_bpf_begin, nullptr);
  if (const long error = libbpf_get_error(object)) fail("open", static_cast<int>(-error));
  object_.reset(object);
  settings_.ring_size = ring_size_for(choice);
  settings_.stack_copy = static_cast<std::uint32_t>(std::min<std::size_t>(stack_copy, settings_.ring_size / 32));
  settings_.switch_chains = choice.call_chains ? 1 : 0;
  settings_.pid_namespace = namespace_of("self", "pid");
  settings_.mask_words = std::min<std::uint32_t>((possible_cpus() + 63) / 64, MaskWords);
  fit_to_kernel(choice);
  load();
  map_rings();
  attach();
}

void BpfPrograms::fit_to_kernel(const EventChoice& choice) {
  using enum FactKind;
  const KernelTypes types;
  if (types.tracepoint("sched_switch") < 4) throw NoBpf("the BPF programs need Linux 5.18 or later");
  if (architecture == "x86") settings_.preempt_count_at = preempt_count_from_run_queue(types);
  // Newer kernels count how often interrupts were turned off where older ones count the interrupts.
  settings_.interrupt_bits = types.per_cpu("local_interrupt_disable_state") ? 0x1f000000 : 0x00ff0000;
  settings_.sleeper_function = running_kernel().address_of("hrtimer_wakeup");
  settings_.can_cast = types.has_function("bpf_rdonly_cast") ? 1 : 0;
  settings_.deep_idle_states = deep_idle_states();
  settings_.counts_steal = types.has_member("rq", "prev_steal_time_rq") && host_tells_steal() ? 1 : 0;

  for (const FactKind kind : {Sample,   Site,        Caller,       SleepStack,    LockOwner, Reclaim,    Faults,
                              Signal,   TimerLate,   Policy,       DeadlineLimit, Affinity,  TimerSlack, Autogroup,
                              CpuGroup, MemoryGroup, FreezerGroup, InnerPid,      Program,   Frozen,     Throttled})
    kinds_.set(index_of(kind));
  kinds_[index_of(Steal)] = settings_.counts_steal != 0;
  kinds_[index_of(IdleState)] = settings_.deep_idle_states != 0;
  kinds_[index_of(Noise)] = !choice.interrupts;

  // A tracepoint is missing where the kernel is built without what it tells of.
  bpf_program* program = nullptr;
  bpf_object__for_each_program(program, object_.get()) {
    const std::string_view section = bpf_program__section_name(program);
    const std::string_view name = section.substr(section.find('/') + 1);
    const bool wanted = name == "cpu_idle" ? kinds_[index_of(IdleState)]
                                           : name.find("irq_") == std::string_view::npos || kinds_[index_of(Noise)];
    bpf_program__set_autoload(program, wanted && types.tracepoint(name));
  }
}

void BpfPrograms::load() {
  bpf_map* map = nullptr;
  bpf_object__for_each_map(map, object_.get()) {
    if (!std::string_view(bpf_map__name(map)).ends_with(".rodata")) continue;
    if (const int error = bpf_map__set_initial_value(map, &settings_, sizeof settings_)) fail("set up", -error);
  }
  bpf_map* const cpus = bpf_object__find_map_by_name(object_.get(), "cpus");
  bpf_map__set_value_size(cpus, static_cast<std::uint32_t>(BpfRing::room_for(settings_.ring_size)));
  bpf_map__set_max_entries(cpus, possible_cpus());
  if (const int error = bpf_object__load(object_.get())) fail("load", -error);
}

BpfPrograms::Mapped BpfPrograms::share(const char* map, std::size_t size) const {
  void* const mapping =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_object__find_map_fd_by_name(object_.get(), map), 0);
  if (mapping == MAP_FAILED) fail("share memory with", errno);
  madvise(mapping, size, MADV_DONTFORK);
  return {static_cast<char*>(mapping), Release{size}};
}

void BpfPrograms::map_rings() {
  const std::size_t room = BpfRing::room_for(settings_.ring_size);
  const std::size_t size = room * possible_cpus();
  mapping_ = share("cpus", size);
  slots_ = share("slots", ThreadSlots * sizeof(ThreadState));
  for (std::size_t at = 0; at < size; at += room) rings_.emplace_back(mapping_.get() + at, settings_.ring_size);

  const auto ignore = [](void* /*context*/, void* /*data*/, std::size_t /*size*/) { return 0; };
  doorbell_.reset(
      ring_buffer__new(bpf_object__find_map_fd_by_name(object_.get(), "doorbell"), ignore, nullptr, nullptr));
  if (!doorbell_) fail("share memory with", errno);
}

void BpfPrograms::attach() {
  bpf_program* program = nullptr;
  bpf_object__for_each_program(program, object_.get()) {
    const int loaded = bpf_program__fd(program);
    if (loaded >= 0 && !links_.emplace_back(bpf_raw_tracepoint_open(nullptr, loaded))) fail("attach", errno);
    if (std::string_view(bpf_program__section_name(program)).starts_with("tp_btf/sched_process"))
      preemptible_.push_back(loaded);
  }
}

std::uint64_t BpfPrograms::skipped_events() const {
  std::uint64_t skipped = 0;
  for (const int program : preemptible_) {
    bpf_prog_info info{};
    std::uint32_t size = sizeof info;
    if (bpf_obj_get_info_by_fd(program, &info, &size) == 0) skipped += info.recursion_misses;
  }
  return skipped;
}

int BpfPrograms::doorbell() const { return ring_buffer__epoll_fd(doorbell_.get()); }

void BpfPrograms::answer_doorbell() { ring_buffer__consume(doorbell_.get()); }

ThreadState BpfPrograms::slot_of(Tid tid) const {
  ThreadState thread{};
  std::memcpy(&thread, slots_.get() + tid % ThreadSlots * sizeof thread, sizeof thread);
  return thread;
}

std::vector<Tid> BpfPrograms::threads() const {
  std::vector<Tid> tids;
  for (int slot = 0; slot < ThreadSlots; ++slot) {
    if (const Tid tid = slot_of(slot).tid; tid != 0) tids.push_back(tid);
  }
  const int map = bpf_object__find_map_fd_by_name(object_.get(), "threads");
  Tid tid = 0;
  for (const Tid* last = nullptr; bpf_map_get_next_key(map, last, &tid) == 0; last = &tid) tids.push_back(tid);
  return tids;
}

bool BpfPrograms::sleeps_without_chain(Tid tid, Nanos time) const {
  ThreadState thread = slot_of(tid);
  if (thread.tid != tid &&
      bpf_map_lookup_elem(bpf_object__find_map_fd_by_name(object_.get(), "threads"), &tid, &thread) != 0)
    return false;
  return thread.phase == ThreadAsleep && thread.has_chain == 0 && time - static_cast<Nanos>(thread.since) >= LongStall;
}

}  // namespace timehist
