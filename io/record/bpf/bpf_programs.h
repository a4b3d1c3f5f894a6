// The BPF programs, loaded and attached. Only our descriptors hold them, so nothing stays behind after any exit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/model/fact.h"
#include "io/base/descriptor.h"
#include "io/record/bpf/bpf_ring.h"
#include "io/record/kernel/perf_events.h"

struct bpf_object;   // NOLINT(readability-identifier-naming)
struct ring_buffer;  // NOLINT(readability-identifier-naming)

namespace timehist {

// Its text says why, to follow "because".
struct NoBpf : Error {
  using Error::Error;
};

class BpfPrograms {
 public:
  // They write nothing until their rings are started. Throws NoBpf.
  BpfPrograms(const EventChoice& choice, std::size_t stack_copy);

  FactKinds kinds() const { return kinds_; }        // That this kernel gives.
  std::vector<BpfRing>& rings() { return rings_; }  // For each CPU that there can be.
  std::size_t ring_size() const { return settings_.ring_size; }

  // Readable when a ring has filled a little, until it is answered.
  int doorbell() const;
  void answer_doorbell();

  // The scheduler's events for which the kernel did not run a program, because its last run had been preempted.
  std::uint64_t skipped_events() const;

  std::vector<Tid> threads() const;  // That the programs have met.
  // Whether it is in a sleep that was long at `time`, and has no kernel frames for that yet.
  bool sleeps_without_chain(Tid tid, Nanos time) const;

 private:
  struct Release {
    std::size_t mapped = 0;

    void operator()(bpf_object* object) const;
    void operator()(ring_buffer* buffer) const;
    void operator()(char* mapping) const;
  };

  using Mapped = std::unique_ptr<char, Release>;

  Mapped share(const char* map, std::size_t size) const;
  ThreadState slot_of(Tid tid) const;  // It may be another's, or free.
  void fit_to_kernel(const EventChoice& choice);
  void load();
  void map_rings();
  void attach();

  Settings settings_{};
  FactKinds kinds_;
  std::unique_ptr<bpf_object, Release> object_{nullptr, Release{0}};
  std::unique_ptr<ring_buffer, Release> doorbell_{nullptr, Release{0}};
  Mapped mapping_{nullptr, Release{0}};
  Mapped slots_{nullptr, Release{0}};
  std::vector<BpfRing> rings_;
  std::vector<Descriptor> links_;
  std::vector<int> preemptible_;  // Programs.
};

}  // namespace timehist
