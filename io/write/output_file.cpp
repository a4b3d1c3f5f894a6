#include "io/write/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <csignal>
#include <filesystem>

namespace timehist {
namespace {

std::atomic<const char*> unfinished_file = nullptr;

void remove_unfinished_file(int signal) {
  if (const char* path = unfinished_file) unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void watch_fatal_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL)
      std::signal(signal, remove_unfinished_file);
  }
}

bool is_recording(const struct stat& file, const std::string& input) {
  for (const std::string& path : {input, input + "/data"}) {
    struct stat status {};
    const int failed = input == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status);
    if (failed == 0 && status.st_dev == file.st_dev && status.st_ino == file.st_ino) return true;
  }
  return false;
}

}  // namespace

OutputFile::OutputFile(const std::string& path, const std::string& input) : name_(path), target_(path) {
  const mode_t mask = umask(0);
  umask(mask);
  mode_t mode = 0666 & ~mask;
  if (struct stat old{}; stat(path.c_str(), &old) == 0) {
    if (is_recording(old, input)) throw UsageError(path + " is the recording itself; give -o another name");
    if (!S_ISREG(old.st_mode)) throw Error(path + " is not a regular file; give -o another name");
    if (access(path.c_str(), W_OK) != 0) throw system_error("cannot write " + path);
    mode = old.st_mode & 0777;
    target_ = std::filesystem::canonical(path);
  }
  watch_fatal_signals();
  temporary_ = std::filesystem::path(target_).replace_filename(".timehist-XXXXXX");
  fd_ = Descriptor(mkostemp(temporary_.data(), O_CLOEXEC));
  if (!fd_) throw system_error("cannot write " + path);
  unfinished_file = temporary_.c_str();
  fchmod(fd_.get(), mode);  // Some file systems have no modes.
}

OutputFile::~OutputFile() {
  if (unfinished_file.exchange(nullptr)) unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (!write_all(fd_.get(), bytes)) throw system_error("cannot write " + name_);
}

void OutputFile::commit() {
  // A network file system may report a full disk only at a close.
  if (close(dup(fd_.get())) != 0 || rename(temporary_.c_str(), target_.c_str()) != 0) {
    throw system_error("cannot write " + name_);
  }
  unfinished_file = nullptr;
}

}  // namespace timehist
