#include "io/read/tracepoint/tracing_data.h"

namespace timehist {
namespace {

void read_formats_of(const std::string& system, Cursor& cursor, EventFormats& formats) {
  for (std::uint32_t left = cursor.u32(); left > 0; --left) formats.add(system, std::string(cursor.take(cursor.u64())));
}

}  // namespace

std::string read_tracing_start(Cursor& cursor, EventFormats& formats) {
  if (cursor.take(tracing_magic.size()) != tracing_magic) throw Error("the event formats are damaged");
  std::string version = cursor.c_string();
  cursor.order = formats.order = ByteOrder::of(cursor.u8() != 0);
  formats.long_size = cursor.u8();
  formats.page_size = cursor.u32();
  return version;
}

void read_page_headers(Cursor& cursor, EventFormats& formats) {
  if (cursor.c_string() != "header_page") throw Error("the description of ring-buffer pages is damaged");
  formats.header_page = cursor.take(cursor.u64());
  if (cursor.c_string() != "header_event") throw Error("the description of ring-buffer events is damaged");
  cursor.skip(cursor.u64());
}

void read_ftrace_formats(Cursor& cursor, EventFormats& formats) { read_formats_of("ftrace", cursor, formats); }

void read_event_formats(Cursor& cursor, EventFormats& formats) {
  for (std::uint32_t left = cursor.u32(); left > 0; --left) read_formats_of(cursor.c_string(), cursor, formats);
}

EventFormats read_tracing_data(std::string_view bytes) {
  EventFormats formats;
  Cursor cursor(bytes, {}, "the list of event formats");
  read_tracing_start(cursor, formats);
  read_page_headers(cursor, formats);
  read_ftrace_formats(cursor, formats);
  read_event_formats(cursor, formats);
  try {
    cursor.skip(cursor.u32());  // kallsyms
    formats.printk_formats = cursor.take(cursor.u32());
  } catch (const CutShort&) {  // Then events show the addresses of those strings.
  }
  return formats;
}

}  // namespace timehist
