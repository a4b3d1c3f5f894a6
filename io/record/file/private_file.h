// A new file that only its owner can read. It is made under a temporary name and then renamed, so nothing that
// another user has put at the path is ever opened, and an earlier recording is untouched until publish().
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "io/base/descriptor.h"
#include "io/record/process/calling_user.h"

namespace timehist {

class PrivateFile {
 public:
  // Throws Error if the file cannot be made, or if what is at `path` is not a regular file.
  PrivateFile(std::string path, const std::optional<CallingUser>& owner);
  PrivateFile(const PrivateFile&) = delete;
  PrivateFile& operator=(const PrivateFile&) = delete;
  ~PrivateFile();  // Removes it, unless it was published.

  const Descriptor& descriptor() const { return fd_; }

  // Gives it its name. A file that had that name becomes PATH.old, unless it is empty.
  void publish();
  // Or names it PATH.N, with N above that of any such file, and returns that. Nothing is replaced.
  std::string publish_numbered();
  void clear();  // To write it anew.

 private:
  bool path_holds_data() const;

  std::string path_;
  std::string temporary_;
  Descriptor fd_;
};

// What an ordinary user can still write on the file system that holds `path`. All there can be, if that is not known.
std::uint64_t free_space_beside(const std::string& path);

// A file that no disk holds, and its name.
Descriptor file_in_memory();
std::string path_of(const Descriptor& file);

}  // namespace timehist
