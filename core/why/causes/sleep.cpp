// The thread slept, or polled until a timeout, by its own choice.
#include "core/why/causes/causes.h"

namespace timehist {

cause::Found cause::sleep(const Asleep& scene) {
  const WaitKind kind = scene.site().kind;
  const Ender ender = scene.turn.ender;
  const bool has_timeout = kind == WaitKind::Poll || kind == WaitKind::Futex;
  if (kind != WaitKind::Timer && ender != Ender::Timer && !(has_timeout && may_be_timer(ender))) return std::nullopt;
  const bool is_choice = has_timeout || kind == WaitKind::Timer || kind == WaitKind::Unknown;
  return Claim{Verdict::Sleep, kind != WaitKind::Unknown, is_choice ? Reason::None : Reason::TimedOut};
}

}  // namespace timehist
