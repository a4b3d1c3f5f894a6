#include "io/read/bytes/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

namespace timehist {
namespace {

class FileStream : public ByteStream {
 public:
  FileStream(File file, std::uint64_t offset, std::uint64_t count)
      : file_(std::move(file)), offset_(offset), left_(count) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t count = file_.read_at(offset_, into.first(std::min<std::uint64_t>(into.size(), left_)));
    offset_ += count;
    left_ -= count;
    return count;
  }

 private:
  File file_;
  std::uint64_t offset_;
  std::uint64_t left_;
};

struct stat status_of(const Descriptor& fd) {
  struct stat status {};
  fstat(fd.get(), &status);
  return status;
}

std::pair<std::int64_t, std::int64_t> written_at(const struct stat& status) {
  return {status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

[[noreturn]] void fail_short(const char* what) { throw CutShort(fmt::format("the file ends before {} does", what)); }

}  // namespace

File::File(Descriptor fd)
    : fd_(std::make_shared<Descriptor>(std::move(fd))),
      size_(static_cast<std::uint64_t>(std::max<off_t>(lseek(fd_->get(), 0, SEEK_END), 0))),
      written_at_(written_at(status_of(*fd_))),
      ends_hash_(std::hash<std::string>()(both_ends())) {}

std::string File::both_ends() const {
  const std::size_t each = std::min<std::uint64_t>(size_, 4096);
  std::string bytes(2 * each, '\0');
  read_at(0, std::span(bytes).first(each));
  read_at(size_ - each, std::span(bytes).last(each));
  return bytes;
}

bool File::has_changed() const {
  const struct stat status = status_of(*fd_);
  const auto size = static_cast<std::uint64_t>(status.st_size);
  if (size <= size_) return size < size_ || written_at(status) != written_at_;
  return std::hash<std::string>()(both_ends()) != ends_hash_;
}

File File::open(const std::string& path) {
  Descriptor fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd) throw system_error("cannot open " + path);
  return File(std::move(fd));
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> into) const {
  // Every pass sees the same bytes, even if a recorder is still adding to the file.
  if (offset >= size_) return 0;
  const std::size_t wanted = std::min<std::uint64_t>(into.size(), size_ - offset);
  const ssize_t count = TEMP_FAILURE_RETRY(pread(fd_->get(), into.data(), wanted, static_cast<off_t>(offset)));
  if (count < 0) throw system_error("cannot read");
  return static_cast<std::size_t>(count);
}

std::string File::section(std::uint64_t offset, std::uint64_t count, const char* what) const {
  if (count > max_section_size) {
    throw Error(fmt::format("{} has {} bytes, which is over the limit of {} MiB", what, count, max_section_size >> 20));
  }
  if (count > 0 && !holds(offset, count)) fail_short(what);
  std::string bytes(count, '\0');
  fill(offset, bytes, what);
  return bytes;
}

void File::fill(std::uint64_t offset, std::span<char> into, const char* what) const {
  for (std::size_t done = 0; done < into.size();) {
    const std::size_t more = read_at(offset + done, into.subspan(done));
    if (more == 0) fail_short(what);
    done += more;
  }
}

std::unique_ptr<ByteStream> File::stream(std::uint64_t offset, std::uint64_t count) const {
  return std::make_unique<FileStream>(*this, offset, count);
}

}  // namespace timehist
