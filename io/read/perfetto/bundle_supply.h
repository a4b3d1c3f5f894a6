// Gives a trace's bundles in the order of their first events. Other threads read and parse them ahead.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "io/base/errands.h"
#include "io/read/perfetto/bundle_events.h"

namespace timehist {

class BundleSupply {
 public:
  BundleSupply(const BundleList& list, const File& trace, const BundleParser& parser, NameTable& names);

  Errands& errands() { return errands_; }
  // Null after the last.
  const BundlePlace* next() const { return ahead_.empty() ? places_.next() : &ahead_.front()->place; }
  // The events of that bundle, which last until the next call. They point into `bytes`.
  // Throws Error or protozero::exception if it is damaged.
  const std::vector<BundleEvent>& take(std::vector<char>& bytes);
  void give_back(std::vector<char> bytes);

 private:
  struct Parsing : Errand {
    void run(std::size_t worker) override;

    BundleSupply* supply = nullptr;
    BundlePlace place;
    std::vector<char> bytes;
    ParsedBundle parsed;
  };
  struct alignas(128) Worker {
    BundleParser parser;
  };

  void post_next();

  BundleList::Reader places_;
  NameTable& names_;
  Errands errands_;
  std::vector<Worker> workers_;
  std::size_t most_bytes_ahead_;
  std::size_t bytes_ahead_ = 0;
  std::deque<std::unique_ptr<Parsing>> ahead_;
  std::vector<std::unique_ptr<Parsing>> spares_;
  std::vector<std::vector<char>> spare_bytes_;
  std::vector<NameId> name_ids_;
};

}  // namespace timehist
