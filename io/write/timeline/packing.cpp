#include "io/write/timeline/packing.h"

#include <zlib.h>

#include <boost/beast/core/detail/base64.hpp>
#include <new>

namespace timehist {

std::string packed(std::string_view bytes, Repeats repeats) {
  z_stream stream{};
  const int strategy = repeats == Repeats::Few ? Z_HUFFMAN_ONLY : Z_DEFAULT_STRATEGY;
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS, 8, strategy) != Z_OK) throw std::bad_alloc();
  std::string deflated(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(deflated.data());
  stream.avail_out = static_cast<uInt>(deflated.size());
  deflate(&stream, Z_FINISH);  // It cannot fail with that much room.
  deflateEnd(&stream);

  namespace base64 = boost::beast::detail::base64;
  std::string text(base64::encoded_size(stream.total_out), '\0');
  base64::encode(text.data(), deflated.data(), stream.total_out);
  return text;
}

}  // namespace timehist
