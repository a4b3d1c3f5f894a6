// What a live recording tells beyond switches and wake-ups. The test's own threads do what is to be seen.
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <future>
#include <mutex>
#include <thread>

#include "cmd/run/pipeline.h"
#include "io/record/bpf/messages.h"
#include "io/record/evidence/cgroup_watch.h"
#include "io/record/kernel/live_records.h"
#include "io/symbols/symbolizer.h"
#include "test/io/record/record_rig.h"

// Only what the machine lacks skips a test. Programs that the kernel refuses must show.
#define SKIP_UNLESS_BPF_IS_ALLOWED()                                                            \
  SKIP_UNLESS_RECORDING_IS_ALLOWED();                                                           \
  const std::string said = RecordRig().record({"-q", "--", "true"}).err;                        \
  SKIP_UNLESS_POSSIBLE(said.empty() || said.find("would not load") != std::string::npos, said); \
  REQUIRE_THAT(said, is_empty())

namespace timehist::test {
namespace {

using enum FactKind;
using namespace std::chrono_literals;

class Evidence : public Sink {
 public:
  explicit Evidence(const std::string& path) : trace_(path) {
    Filter filter({}, trace_.names);
    kinds_ = run_pass(trace_, filter, {.sinks = {this}}).outcome.coverage.facts;
  }

  Wanted wanted() const override { return {.facts = true}; }
  void consume(const RecordBatch& batch) override {
    for (const Record& record : batch.records) {
      if (const auto* fact = std::get_if<Fact>(&record)) facts_.push_back(*fact);
    }
  }

  bool covers(FactKind kind) const { return kinds_[index_of(kind)]; }
  std::vector<Fact> of(FactKind kind, Tid tid) const {
    std::vector<Fact> some;
    for (const Fact& fact : facts_) {
      if (fact.kind == kind && fact.task.tid == tid) some.push_back(fact);
    }
    return some;
  }
  Fact last(FactKind kind, Tid tid) const {
    const std::vector<Fact> some = of(kind, tid);
    REQUIRE(!some.empty());
    return some.back();
  }
  std::string name(const Fact& fact) const { return std::string(trace_.names[fact.name()]); }

  // All their names, or the names of all their frames.
  std::string names(FactKind kind, Tid tid) const {
    std::string text;
    for (const Fact& fact : of(kind, tid)) text += name(fact) + ' ';
    return text;
  }
  std::string frames(FactKind kind, Tid tid) {
    Symbolizer symbols(trace_, {});
    std::string text;
    for (const Fact& fact : of(kind, tid)) {
      for (const StackFrame& frame : symbols.frames(fact.stack(), fact.time).frames)
        text += std::string(frame.name) + ' ';
    }
    return text;
  }

 private:
  timehist::Trace trace_;
  std::vector<Fact> facts_;
  FactKinds kinds_;
};

// Records while `work` runs in a thread of its own, and returns that thread's id.
template <typename Work>
Tid record_during(const RecordRig& rig, const Arguments& options, Work work) {
  REQUIRE(rig.shell("mkfifo started finished").status == 0);
  auto recorder =
      std::async(std::launch::async, [&] { return rig.record_script(options, ": > started; : < finished"); });
  std::ifstream(rig / "started").get();
  Tid tid = 0;
  std::thread([&] {
    tid = gettid();
    work();
  }).join();
  std::ofstream(rig / "finished").flush();
  REQUIRE(recorder.get().status == 0);
  return tid;
}

// The barriers keep the calls from becoming jumps.
[[gnu::noinline]] void wait_for_the_lock(std::mutex& lock) {
  const std::scoped_lock held(lock);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

[[gnu::noinline]] void compute_for_long() {
  for (const std::clock_t end = std::clock() + CLOCKS_PER_SEC / 20; std::clock() < end;) {
  }
}

// Some sandboxes withhold a wake-up whose interrupt lands on one of their own tasks, so no test rests on just one.
[[gnu::always_inline]] inline void sleep_thrice(std::chrono::milliseconds length) {
  for (int i = 0; i < 3; ++i) std::this_thread::sleep_for(length);
}

[[gnu::noinline]] void sleep_below_a_large_frame() {
  std::array<volatile char, 12'000> room;  // Most of its pages are never touched.
  sleep_thrice(20ms);
  room[0] = 1;
}

[[gnu::noinline]] void call_the_deep_sleeper() {
  sleep_below_a_large_frame();
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

TEST_CASE("a wait for a mutex is recorded with its call, its caller and the owner") {
  SKIP_UNLESS_BPF_IS_ALLOWED();
  const RecordRig rig;
  std::mutex lock;
  Tid waiter = 0;
  const Tid holder = record_during(rig, {}, [&] {
    lock.lock();
    std::thread other([&] {
      waiter = gettid();
      wait_for_the_lock(lock);
    });
    std::this_thread::sleep_for(200ms);
    lock.unlock();
    other.join();
  });
  Evidence evidence(rig / "perf.data");
  CHECK_THAT(evidence.names(Site, waiter), has("futex"));
  CHECK_THAT(evidence.frames(Caller, waiter), has("wait_for_the_lock"));
  CHECK_THAT(evidence.frames(SleepStack, waiter), has("futex_wait") && has("wait_for_the_lock"));
  CHECK(evidence.last(LockOwner, waiter).extra == static_cast<std::uint32_t>(holder));
  CHECK(evidence.last(LockOwner, waiter).value == reinterpret_cast<std::uintptr_t>(lock.native_handle()));
  CHECK_THAT(evidence.names(Site, holder), has("nanosleep"));
}

TEST_CASE("long running, faults and a thread's own settings are recorded") {
  SKIP_UNLESS_BPF_IS_ALLOWED();
  const RecordRig rig;
  constexpr std::size_t pages = 2000;
  int cpu = 0;
  const Tid tid = record_during(rig, {}, [&] {
    compute_for_long();
    const std::size_t size = pages * getpagesize();
    void* const fresh = mmap(nullptr, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(fresh, size, MADV_NOHUGEPAGE);
    std::fill_n(static_cast<char*>(fresh), size, 1);
    munmap(fresh, size);
    cpu_set_t one{};
    CPU_SET(cpu = sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    const sched_param none{};
    sched_setscheduler(0, SCHED_BATCH, &none);
    prctl(PR_SET_TIMERSLACK, 3'000'000);
    sleep_thrice(5ms);
  });
  Evidence evidence(rig / "perf.data");
  CHECK_THAT(evidence.frames(Sample, tid), has("compute_for_long"));
  std::uint64_t faults = 0;
  for (const Fact& fact : evidence.of(Faults, tid)) faults += fact.value;
  CHECK(faults >= pages - 16);
  CHECK(evidence.last(Policy, tid).extra == SCHED_BATCH);
  CHECK(evidence.name(evidence.last(Affinity, tid)) == std::to_string(cpu));
  CHECK(evidence.last(TimerSlack, tid).value == 3'000'000);
  CHECK(evidence.last(TimerLate, tid).extra == 3'000'000);
  CHECK(evidence.name(evidence.last(Program, tid)) == std::filesystem::read_symlink("/proc/self/exe").filename());
}

TEST_CASE("with -g a long sleep has its whole user stack") {
  SKIP_UNLESS_BPF_IS_ALLOWED();
  const RecordRig rig;
  const Tid tid = record_during(rig, {"-g"}, call_the_deep_sleeper);
  CHECK_THAT(Evidence(rig / "perf.data").frames(SleepStack, tid), has("call_the_deep_sleeper"));
}

TEST_CASE("a thread that was asleep before a recording or a window began is told with what it waits for") {
  SKIP_UNLESS_BPF_IS_ALLOWED();
  const Arguments options =
      GENERATE(Arguments{"-d", "50ms"}, Arguments{"-d", "50ms", "--no-bpf"},
               Arguments{"-d", "1500ms", "--until-delay", "100ms", "--keep", "100ms", "-c", "none"});
  CAPTURE(options);
  const RecordRig rig;
  std::mutex lock;
  std::atomic<Tid> waiter = 0;
  lock.lock();
  std::thread other([&] {
    waiter = gettid();
    wait_for_the_lock(lock);
  });
  while (read_file(fmt::format("/proc/self/task/{}/wchan", waiter == 0 ? gettid() : waiter.load())).find("futex") ==
         std::string::npos)
    std::this_thread::sleep_for(5ms);
  rig.record(options);
  lock.unlock();
  other.join();
  Evidence evidence(rig / "perf.data");
  CHECK(evidence.of(AsleepBefore, waiter).size() == 1);
  CHECK(evidence.names(Site, waiter) == (options.back() == "--no-bpf" ? "" : "futex "));
  CHECK(evidence.last(LockOwner, waiter).extra == static_cast<std::uint32_t>(gettid()));
  CHECK_THAT(evidence.frames(SleepStack, waiter), has("futex_wait"));
  CHECK(evidence.last(Policy, waiter).extra == SCHED_OTHER);
  CHECK(evidence.covers(Throttled) == (options.back() != "--no-bpf"));
}

TEST_CASE("a recording names the frames of a program that is gone") {
  SKIP_UNLESS_BPF_IS_ALLOWED();
  const RecordRig rig;
  // bash exports its functions' names.
  const Outcome outcome =
      rig.shell("cp \"$BASH\" gone && timehist record -q -- ./gone -c 'echo $$; nap 0.05; nap 0.3' && rm gone");
  REQUIRE(outcome.status == 0);
  CHECK_THAT(Evidence(rig / "perf.data").frames(SleepStack, std::stoi(outcome.out)), has("read_builtin"));
}

TEST_CASE("threads whose ids share their low bits are told apart") {
  SKIP_UNLESS_BPF_IS_ALLOWED();
  const RecordRig rig;
  Tid other = 0;
  const Tid first = record_during(rig, {}, [&other] {
    std::this_thread::sleep_for(2ms);
    const Tid own = gettid();
    // Another process may be given the very id that is wanted, so the ids go round a few times.
    for (int i = 0; i < 5 * ThreadSlots && other == 0; ++i) {
      std::thread([&] {
        if ((gettid() - own) % ThreadSlots != 0) return;
        other = gettid();
        sleep_below_a_large_frame();
      }).join();
    }
  });
  SKIP_UNLESS_POSSIBLE(other != 0, "no thread got such an id");
  Evidence evidence(rig / "perf.data");
  CHECK_THAT(evidence.frames(SleepStack, other), has("nanosleep") && !has("futex"));
  CHECK_THAT(evidence.frames(SleepStack, first), has("futex"));
}

TEST_CASE("no program stays loaded after kill -9, even while the command runs on") {
  SKIP_UNLESS_BPF_IS_ALLOWED();
  SKIP_UNLESS_POSSIBLE(geteuid() == 0 && have_program("bpftool"), "it takes root and bpftool");
  const Outcome outcome = RecordRig().shell(R"sh(
    timehist record -q -- bash -c 'echo $$ > command; nap 60' &> log &
    until [[ -s command ]]; do nap 0.01; done
    programs=$(awk '/^prog_id/ {print $2}' /proc/$!/fdinfo/* 2> log | sort -u)
    loaded() { for id in $programs; do bpftool prog show id $id &> log && echo $id; done | wc -l; }
    (($(loaded) > 10)) && echo loaded
    kill -9 $!
    for i in {1..100}; do (($(loaded) == 0)) && break; nap 0.1; done
    loaded; kill $(< command))sh");
  CHECK(outcome.out == "loaded\n0\n");
}

TEST_CASE("a stop is recorded with its sender") {
  SKIP_UNLESS_BPF_IS_ALLOWED();
  const RecordRig rig;
  const Outcome outcome = rig.record_script({}, "nap 5 & echo $$ $!; kill -STOP $!; nap 0.02; kill -KILL $!");
  const Fact signal = Evidence(rig / "perf.data").last(Signal, std::stoi(outcome.out.substr(outcome.out.find(' '))));
  CHECK(signal.extra == SIGSTOP);
  CHECK(signal.running.tid == std::stoi(outcome.out));
}

TEST_CASE("a cgroup's limits are read from the files of either version, for the groups above it too") {
  const bool version_1 = GENERATE(true, false);
  const TempDir dir;
  std::filesystem::create_directories(dir / "pod/app");
  for (const auto& [name, text] :
       std::vector<std::pair<std::string, std::string>>{{"cpu.shares", "512\n"},
                                                        {"cpu.cfs_quota_us", "25000\n"},
                                                        {"cpu.cfs_period_us", "100000\n"},
                                                        {"cpu.weight", "50\n"},
                                                        {"cpu.max", "25000 100000\n"},
                                                        {"memory.limit_in_bytes", "4096\n"},
                                                        {"memory.max", "max\n"},
                                                        {"memory.high", "4096\n"},
                                                        {"memory.failcnt", "3\n"},
                                                        {"memory.events.local", "low 0\nhigh 3\nmax 0\n"}})
    write_file(dir / ("pod/" + name), text);
  const CgroupFolders folders = version_1 ? CgroupFolders{{dir.path(), dir.path(), ""}} : CgroupFolders{{}, dir.path()};
  SampleWriter samples(false);
  FactWriter facts(samples, folders.kinds());
  CgroupWatch groups(folders, facts, true);
  const auto told = [&samples] {
    std::string text;
    samples.hand_over([&text](std::string_view records) {
      live::for_each_record(records, [&text](const PerfRecord& record) {
        constexpr std::size_t fields_at = 44 + SampleWriter::common_size;
        const auto fields = live::load<FactFields>(record.bytes, fields_at);
        text += fmt::format("{} {} {}; ", &record.bytes[fields_at + sizeof fields], fields.value, fields.extra);
      });
    });
    return text;
  };
  groups.watch({}, Controller::Cpu, "/pod/app");
  groups.watch({}, Controller::Memory, "/pod/app");
  CHECK(told() == (version_1 ? "/pod 512 1024; /pod 25000000 100000; /pod 4096 0; "
                             : "/pod 50 100; /pod 25000000 100000; /pod 4096 1; "));
  groups.poll({second});
  CHECK_THAT(told(), is_empty());
  write_file(dir / "pod/cpu.max", "max 100000\n");
  write_file(dir / "pod/cpu.cfs_quota_us", "-1\n");
  write_file(dir / "pod/memory.failcnt", "4\n");
  write_file(dir / "pod/memory.events.local", "low 0\nhigh 4\nmax 0\n");
  groups.poll({2 * second});
  CHECK(told() == "/pod 0 100000; /pod 0 0; ");
}

}  // namespace
}  // namespace timehist::test
