// The thread queued while CPUs that it may not use stood idle.
#include <algorithm>

#include "core/base/error.h"
#include "core/why/causes/causes.h"

namespace timehist {
namespace {

// Balancing would have moved a thread that is free to move.
bool stays_put(const Queued& scene) {
  if (scene.turn.delay().length() >= threshold::balancing_time) return true;
  std::size_t turns = 0;
  scene.history().turns.visit_back(index_of(scene.task), scene.turn.end + 1, [&](const Turn& turn) {
    return turn.cpu == scene.cpu && ++turns < threshold::turns_to_balance;
  });
  return turns == threshold::turns_to_balance;
}

}  // namespace

const std::vector<CpuId>& idle_cpus_during(const Queued& scene) {
  if (scene.idle_cpus) return *scene.idle_cpus;
  std::vector<CpuId>& cpus = scene.idle_cpus.emplace();
  const Interval delay = scene.turn.delay();
  if (delay.length() < threshold::least_felt) return cpus;
  const auto count = static_cast<CpuId>(scene.history().holds.lane_count());
  for (CpuId cpu = 0; cpu < count; ++cpu) {
    if (cpu != scene.cpu && 100 * scene.history().idle_time(cpu, delay) >= threshold::idle_percent * delay.length())
      cpus.push_back(cpu);
  }
  return cpus;
}

cause::Found cause::affinity(const Queued& scene) {
  if (!scene.has_rival() || idle_cpus_during(scene).empty()) return std::nullopt;
  const std::vector<CpuId>& idle = idle_cpus_during(scene);
  const Fact* mask = scene.trait(scene.task, FactKind::Affinity);
  if (!mask) {
    // A thread that ends up on one of them may use it, and so may one that has just run there.
    const std::optional<Turn> last = scene.history().turn_at(scene.task, scene.turn.begin() - 1);
    const auto is_used = [&](CpuId cpu) { return cpu == scene.turn.cpu || (last && cpu == last->cpu); };
    return std::ranges::any_of(idle, is_used) || !stays_put(scene) ? std::nullopt
                                                                   : std::optional(Claim{Verdict::Affinity});
  }
  const std::string_view list = scene.history().names[mask->name()];
  IntList allowed;
  try {
    for (const std::string& item : split_list(list)) allowed.add(item, 0, max_cpus);
  } catch (const UsageError&) {  // It comes from a file.
    return std::nullopt;
  }
  if (std::any_of(idle.begin(), idle.end(), [&allowed](CpuId cpu) { return allowed.contains(cpu); }))
    return std::nullopt;
  return Claim{.verdict = Verdict::Affinity, .proven = true, .detail = list};
}

}  // namespace timehist
