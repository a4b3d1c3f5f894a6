// The files and folders that tests use.
#pragma once

#include <optional>
#include <string>

namespace timehist::test {

// A private folder that goes, with all in it, when this does.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

std::string read_file(const std::string& path);
// Returns `path`.
std::string write_file(const std::string& path, const std::string& content);

// A path in the source tree, and one in the build tree.
std::string source_path(const std::string& relative = "");
std::string build_path(const std::string& relative = "");
// A path in the optional folder ../shared beside the source tree, if it exists.
std::optional<std::string> shared_path(const std::string& relative = "");
// The bundled recording, which test/data/README.md describes.
std::string sample_recording();

}  // namespace timehist::test
