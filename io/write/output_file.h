// A file that appears whole or not at all: it is written under a temporary name, and renamed by commit().
// A failure, or a signal that ends the process, removes it and leaves what was at the path before.
#pragma once

#include <string>
#include <string_view>

#include "io/descriptor.h"

namespace timehist {

// There may be one at a time. Every function throws Error if the system refuses.
class OutputFile {
 public:
  // Throws UsageError if `path` is the recording `input`, under any name. There "-" is standard input.
  OutputFile(const std::string& path, const std::string& input);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);  // Not buffered.
  void commit();

 private:
  std::string name_;    // As typed.
  std::string target_;  // With symbolic links followed.
  std::string temporary_;
  Descriptor fd_;
};

}  // namespace timehist
