#include "io/record/flight/live_decoder.h"

#include <algorithm>

#include "io/record/file/perf_file.h"
#include "io/record/file/private_file.h"
#include "io/record/kernel/live_records.h"

namespace timehist {
namespace {

Descriptor header_file_of(const OpenedEvents& opened) {
  Descriptor file = file_in_memory();
  PerfFile(file, "a file in memory", opened, false).end_round();
  return file;
}

}  // namespace

LiveDecoder::LiveDecoder(const OpenedEvents& opened, const ReadOptions& read, Follow follow)
    : header_file_(header_file_of(opened)), trace_(path_of(header_file_)), follow_(std::move(follow)) {
  const File& file = trace_.input.file();
  header_.read_file(file);
  live::for_each_record(file.section(header_.data_offset, header_.data_size, "its start-up records"),
                        [this](const PerfRecord& record) { header_.read_record(record); });
  header_.settle_coverage(decoder_.emplace(header_, trace_, read, info_).switch_attr());
  writer_.open(*batch_);
}

void LiveDecoder::add(std::string_view records) {
  live::for_each_record(records, [this](const PerfRecord& record) {
    decoder_->decode(record, writer_);
    if (writer_.full()) push_batch();
  });
}

void LiveDecoder::release_until(Nanos time) {
  released_ = std::max(released_, time);
  writer_.promise(released_);
  push_batch();
  pass_on();
}

void LiveDecoder::finish() {
  push_batch();
  merger_.finish();
  pass_on();
}

void LiveDecoder::push_batch() {
  writer_.close();
  merger_.push(batch_);
  writer_.open(*batch_);
}

void LiveDecoder::pass_on() {
  for (bool more = true; more;) {
    more = merger_.pop(EventWriter::batch_size, ordered_);
    follow_(ordered_);
  }
}

}  // namespace timehist
