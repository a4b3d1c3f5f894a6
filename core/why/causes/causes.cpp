#include "core/why/causes/causes.h"

#include <array>

namespace timehist {
namespace {

// The first that fits wins.
constexpr std::array causes_of_queueing{cause::quota,         cause::deadline,        cause::yield,
                                        cause::irq_load,      cause::steal,           cause::idle_exit,
                                        cause::no_preemption, cause::higher_priority, cause::weight,
                                        cause::affinity,      cause::contention,      cause::runnable_on_idle_cpu};

// An inversion would come third, but it is a matter of each moment further down the chain.
constexpr std::array<cause::Found (*)(const Asleep&), 10> causes_of_sleep{
    cause::stopped,      cause::deadlock,   cause::memory,  cause::lock,  cause::io,
    cause::backpressure, cause::slow_waker, cause::network, cause::sleep, cause::interrupt};

template <typename Table, typename AnyScene>
Claim first_claim(const Table& causes, const AnyScene& scene) {
  for (const auto cause : causes) {
    if (const cause::Found found = cause(scene)) return *found;
  }
  return {};
}

}  // namespace

Claim claim(const Queued& scene) { return first_claim(causes_of_queueing, scene); }

Claim claim(const Asleep& scene) {
  Claim found = first_claim(causes_of_sleep, scene);
  if (found.verdict == Verdict::Unknown && scene.never_ended) found.reason = Reason::NeverWoken;
  if (found.verdict == Verdict::Unknown && scene.turn.ender == Ender::LikelyTask)
    found.reason = Reason::UnmarkedInterrupts;
  found.proven &= !scene.turn.unsure;
  return found;
}

std::vector<std::pair<Claim, Nanos>> claim(const Scene& scene, const Running& running, Nanos lost) {
  // Samples that land in the thread's own code rule out what a plain trace cannot: a CPU that the host did not run.
  std::vector<std::pair<Claim, Nanos>> shares{
      {{Verdict::Steal, true}, running.stolen},
      {{.verdict = Verdict::IrqLoad, .proven = true, .subject = running.main_interrupt}, running.interrupted},
      cause::memory(scene, running),
      {{Verdict::Busy, running.samples > 0}, lost}};
  for (auto& [claimant, time] : shares) lost -= time = std::min(time, lost);
  std::erase_if(shares, [](const auto& share) { return share.second == 0; });
  return shares;
}

}  // namespace timehist
