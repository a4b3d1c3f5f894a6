// Puts the BPF rings' messages and the records of perf events into one order of time. Then a thread's facts follow each
// other whichever CPUs it ran on, and a mapping comes before the stacks that it explains.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/record/bpf/bpf_ring.h"
#include "io/record/bpf/message_reader.h"

namespace timehist {

class RingMerger {
 public:
  RingMerger(std::vector<BpfRing>& rings, MessageReader& reader, SampleWriter& samples, Unwinder& unwinder,
             bool call_chains);

  // Keeps records of perf events until their time has come.
  void hold(std::string_view records) { held_ += records; }
  // Hands over all up to `until`, with a gap for each loss.
  void merge(Nanos until, const TakeRecords& take);
  // After the last merge: the losses that no later message has told.
  void add_last_losses();
  std::string untold_losses() const;  // The same as records, at any time.
  // Of those whose CPU is not known, there have now been `total`. New ones make a gap on every CPU.
  void add_unplaced_losses(std::uint64_t total);

  std::uint64_t lost() const { return lost_; }
  const Stamp& latest() const { return latest_; }  // Only its time and CPU.

 private:
  struct Lane {
    BpfRing* ring;
    Nanos time = 0;  // Of its last message.
    std::uint32_t lost = 0;
  };

  void sort_held();
  Nanos pass_held(Nanos limit);
  Nanos pass_messages(std::uint32_t cpu, Nanos limit, const TakeRecords& take);
  std::string loss_record(std::uint32_t cpu, std::uint64_t count, Nanos time) const;
  void add_gap(std::uint32_t cpu, std::uint64_t count, Nanos time);
  void add_loss(std::uint32_t cpu, std::uint32_t total, Nanos time);

  std::vector<Lane> lanes_;
  MessageReader& reader_;
  SampleWriter& samples_;
  Unwinder& unwinder_;
  bool call_chains_;
  std::string held_;
  std::vector<std::pair<Nanos, std::string_view>> sorted_;  // Those in `held_`.
  std::size_t passed_ = 0;
  std::uint64_t lost_ = 0;
  std::uint64_t unplaced_ = 0;
  Stamp latest_;
};

}  // namespace timehist
