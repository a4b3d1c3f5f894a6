#include "io/write/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <csignal>
#include <filesystem>
#include <random>
#include <utility>
#include <vector>

namespace timehist {
namespace {

struct InputFile {
  struct stat status {};
  bool has_acl = false;
};

// The recording, and the main file in it if it is a folder.
std::vector<InputFile> files_of(const std::string& input) {
  constexpr const char* acl = "system.posix_acl_access";
  std::vector<InputFile> files;
  InputFile file;
  if (input.empty()) return files;
  if (input == "-") {
    file.has_acl = fgetxattr(STDIN_FILENO, acl, nullptr, 0) > 0;
    if (fstat(STDIN_FILENO, &file.status) == 0) files.push_back(file);
    return files;
  }
  for (const std::string& path : {input, input + "/data"}) {
    file.has_acl = getxattr(path.c_str(), acl, nullptr, 0) > 0;
    if (stat(path.c_str(), &file.status) == 0) files.push_back(file);
  }
  return files;
}

// The bits that a file of this group may have. A stream's mode, or one with an ACL, does not say who may read it.
mode_t allowed_by(const InputFile& input, gid_t group) {
  const mode_t mode = input.status.st_mode;
  if (input.has_acl || !(S_ISREG(mode) || S_ISDIR(mode)) || (mode & S_IRGRP) == 0) return S_IRWXU;
  if ((mode & S_IROTH) != 0) return ACCESSPERMS;
  return input.status.st_gid == group ? S_IRWXU | S_IRWXG : S_IRWXU;
}

mode_t default_mode() {
  const mode_t mask = umask(0);
  umask(mask);
  return DEFFILEMODE & ~mask;
}

Descriptor create_private(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
}

// For the moments in which a temporary name exists.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

OutputFile::OutputFile(const std::string& path, std::string input)
    : name_(path), target_(path), input_(std::move(input)), mode_(default_mode()) {
  if (struct stat old{}; stat(path.c_str(), &old) == 0) {
    for (const InputFile& file : files_of(input_)) {
      if (file.status.st_dev == old.st_dev && file.status.st_ino == old.st_ino)
        throw UsageError(path + " is the recording itself; choose another name");
    }
    if (!S_ISREG(old.st_mode)) throw Error(path + " is not a regular file; choose another name");
    if (access(path.c_str(), W_OK) != 0) throw system_error("cannot write " + path);
    mode_ = old.st_mode & ACCESSPERMS;
    target_ = std::filesystem::canonical(path);
  }
  const std::string folder = std::filesystem::path(target_).replace_filename(".");
  fd_ = Descriptor(open(folder.c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (fd_) return;
  const HeldSignals held;
  const std::string temporary = temporary_name();
  fd_ = create_private(temporary);
  if (!fd_) throw system_error("cannot write " + path);
  unlink(temporary.c_str());
}

std::string OutputFile::temporary_name() const {
  return std::filesystem::path(target_).replace_filename(fmt::format(".timehist-{:08x}", std::random_device()()));
}

void OutputFile::write(std::string_view bytes) {
  if (!write_all(fd_.get(), bytes)) throw system_error("cannot write " + name_);
}

void OutputFile::set_mode(const Descriptor& file) const {
  struct stat status {};
  const std::vector<InputFile> inputs = files_of(input_);
  if ((inputs.empty() && !input_.empty()) || fstat(file.get(), &status) != 0) return;  // It stays private.
  mode_t mode = mode_;
  for (const InputFile& input : inputs) mode &= allowed_by(input, status.st_gid);
  fchmod(file.get(), mode);  // Some file systems have no modes.
}

bool OutputFile::link_as(const std::string& path) const {
  const std::string self = fmt::format("/proc/self/fd/{}", fd_.get());
  return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

// Only a file made with O_TMPFILE can be linked, and only through /proc.
bool OutputFile::copy_to(const std::string& path) const {
  const Descriptor copy = create_private(path);
  if (!copy) return false;
  set_mode(copy);
  off_t offset = 0;
  ssize_t sent = 1;
  while (sent > 0) sent = sendfile(copy.get(), fd_.get(), &offset, 1 << 30);
  return sent == 0 && close(dup(copy.get())) == 0;
}

void OutputFile::commit() {
  // A network file system may report a full disk only at a close.
  if (close(dup(fd_.get())) != 0) throw system_error("cannot write " + name_);
  set_mode(fd_);
  if (link_as(target_)) return;
  const HeldSignals held;
  const std::string temporary = temporary_name();
  if ((link_as(temporary) || copy_to(temporary)) && rename(temporary.c_str(), target_.c_str()) == 0) return;
  const int reason = errno;
  unlink(temporary.c_str());
  errno = reason;
  throw system_error("cannot write " + name_);
}

}  // namespace timehist
