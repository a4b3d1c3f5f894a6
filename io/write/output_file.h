// A file that appears whole or not at all. It has no name until commit(), so nothing that ends the process before then
// leaves it behind or harms what was at the path. It is no more readable than the recording that it is made from.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "io/base/descriptor.h"

namespace timehist {

// Every function throws Error if the system refuses.
class OutputFile {
 public:
  // Throws UsageError if `path` is the recording `input`, under any name. There "-" is standard input,
  // and an empty one is no recording.
  OutputFile(const std::string& path, std::string input);

  void write(std::string_view bytes);  // Not buffered.
  void commit();

 private:
  std::string temporary_name() const;
  void set_mode(const Descriptor& file) const;
  bool link_as(const std::string& path) const;
  bool copy_to(const std::string& path) const;

  std::string name_;    // As typed.
  std::string target_;  // With symbolic links followed.
  std::string input_;
  mode_t mode_;  // If everyone may read the recording.
  Descriptor fd_;
};

}  // namespace timehist
