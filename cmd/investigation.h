// Finds and explains the worst incidents, over several passes. The session must have been opened for many.
#pragma once

#include <vector>

#include "cmd/session.h"
#include "core/analysis/why/ranking.h"

namespace timehist {

class Investigation {
 public:
  // Unless `question.over` is given or `keep_short` is set, incidents under a millisecond stay only if all are.
  Investigation(Session& session, const Question& question, bool keep_short = false)
      : session_(session), question_(question), keep_short_(keep_short), ranking_(question, session.filter()) {}

  // Give this to the session's first pass, and then call explain().
  Sink& first_pass() { return ranking_; }
  void explain(const ReadOptions& read = {});

  const DelayOverview& overview() const { return ranking_.overview(); }
  const std::vector<Incident>& incidents() const { return incidents_; }  // The worst first.
  const std::vector<Story>& stories() const { return stories_; }         // Likewise.

 private:
  void drop_short_incidents();

  Session& session_;
  Question question_;
  bool keep_short_;
  Ranking ranking_;
  std::vector<Incident> incidents_;
  std::vector<Story> stories_;
};

}  // namespace timehist
