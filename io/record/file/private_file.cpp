#include "io/record/file/private_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <limits>

namespace timehist {
namespace {

[[noreturn]] void refuse_path(const std::string& problem) { throw Error(problem + "; name another file with -o"); }

std::filesystem::path folder_of(const std::string& path) { return std::filesystem::path(path).replace_filename("."); }

std::uint64_t highest_number_after(const std::string& path) {
  const std::string stem = std::filesystem::path(path).filename().string() + '.';
  std::uint32_t highest = 0;
  std::error_code unlisted;
  for (const auto& entry : std::filesystem::directory_iterator(folder_of(path), unlisted)) {
    const std::string name = entry.path().filename();
    std::uint32_t number = 0;
    if (name.starts_with(stem) &&
        *std::from_chars(name.data() + stem.size(), name.data() + name.size(), number).ptr == 0)
      highest = std::max(highest, number);
  }
  return highest;
}

// Fails with EEXIST if `to` exists. NFS lacks the first way, and FAT the second.
bool rename_to_new(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  return errno == EINVAL && link(from.c_str(), to.c_str()) == 0 && unlink(from.c_str()) == 0;
}

}  // namespace

PrivateFile::PrivateFile(std::string path, const std::optional<CallingUser>& owner) : path_(std::move(path)) {
  struct stat old {};
  if (path_holds_data() && lstat((path_ + ".old").c_str(), &old) == 0 && S_ISDIR(old.st_mode)) {
    refuse_path(fmt::format("{0} cannot be kept as {0}.old, which is a directory", path_));
  }
  std::string name = std::filesystem::path(path_).replace_filename(".timehist-XXXXXX");
  fd_ = Descriptor(mkostemp(name.data(), O_CLOEXEC));
  if (!fd_) refuse_path(system_error("cannot create " + path_).what());
  // EPERM is a file system that has no owners, such as FAT.
  if (owner && fchown(fd_.get(), owner->uid, owner->gid) != 0 && errno != EPERM) {
    const Error error = system_error(fmt::format("cannot give {} to {}", path_, owner->name));
    unlink(name.c_str());
    refuse_path(error.what());
  }
  temporary_ = std::move(name);
}

PrivateFile::~PrivateFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

// As root, renaming whatever is there could take away /dev/null or /dev/stdout.
bool PrivateFile::path_holds_data() const {
  struct stat status {};
  if (lstat(path_.c_str(), &status) != 0) {
    if (errno != ENOENT) refuse_path(system_error("cannot create " + path_).what());
    return false;
  }
  if (S_ISREG(status.st_mode)) return status.st_size > 0;
  refuse_path(fmt::format("{} is {}", path_,
                          S_ISLNK(status.st_mode)   ? "a symbolic link"
                          : S_ISDIR(status.st_mode) ? "a directory"
                                                    : "not a regular file"));
}

void PrivateFile::clear() {
  if (ftruncate(fd_.get(), 0) != 0 || lseek(fd_.get(), 0, SEEK_SET) != 0) throw system_error("cannot write " + path_);
}

void PrivateFile::publish() {
  // From here on it holds events, so a failure must not remove it.
  const std::string temporary = std::exchange(temporary_, {});
  try {
    if (path_holds_data() && rename(path_.c_str(), (path_ + ".old").c_str()) != 0) {
      throw system_error(fmt::format("cannot keep {0} as {0}.old", path_));
    }
    if (rename(temporary.c_str(), path_.c_str()) != 0) throw system_error("cannot create " + path_);
  } catch (const Error& error) {
    throw Error(fmt::format("{}; what was recorded is in {}", error.what(), temporary));
  }
}

std::string PrivateFile::publish_numbered() {
  const std::string temporary = std::exchange(temporary_, {});
  for (std::uint64_t number = highest_number_after(path_) + 1;; ++number) {
    std::string name = fmt::format("{}.{}", path_, number);
    if (rename_to_new(temporary, name)) return name;
    if (errno != EEXIST)
      throw Error(
          fmt::format("{}; what was recorded is in {}", system_error("cannot create " + name).what(), temporary));
  }
}

std::uint64_t free_space_beside(const std::string& path) {
  std::error_code error;
  const std::filesystem::space_info space = std::filesystem::space(folder_of(path), error);
  return error || space.capacity == 0 ? std::numeric_limits<std::uint64_t>::max() : space.available;
}

Descriptor file_in_memory() {
  Descriptor file(memfd_create("perf.data", MFD_CLOEXEC));
  if (!file) throw system_error("cannot make a file in memory");
  return file;
}

std::string path_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

}  // namespace timehist
