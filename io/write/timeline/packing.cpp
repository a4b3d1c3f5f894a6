#include "io/write/timeline/packing.h"

#include <zlib.h>

#include <boost/beast/core/detail/base64.hpp>
#include <new>

namespace timehist {
namespace {

std::string deflated(std::string_view bytes, int level, int strategy) {
  z_stream stream{};
  if (deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS, 8, strategy) != Z_OK) throw std::bad_alloc();
  std::string result(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(result.data());
  stream.avail_out = static_cast<uInt>(result.size());
  deflate(&stream, Z_FINISH);  // It cannot fail with that much room.
  deflateEnd(&stream);
  result.resize(stream.total_out);
  return result;
}

// The low bits of times are noise. To shrink those by a few percent costs more than all the rest of the packing.
bool is_noise(std::string_view bytes) {
  constexpr std::size_t sample = 16 << 10;
  return bytes.size() > 8 * sample &&
         deflated(bytes.substr(bytes.size() / 2, sample), Z_BEST_SPEED, Z_HUFFMAN_ONLY).size() > sample / 10 * 9;
}

}  // namespace

std::string packed(std::string_view bytes, Repeats repeats) {
  const std::string binary = repeats == Repeats::Many
                                 ? deflated(bytes, Z_BEST_SPEED, Z_DEFAULT_STRATEGY)
                                 : deflated(bytes, is_noise(bytes) ? Z_NO_COMPRESSION : Z_BEST_SPEED, Z_HUFFMAN_ONLY);
  namespace base64 = boost::beast::detail::base64;
  std::string text(base64::encoded_size(binary.size()), '\0');
  base64::encode(text.data(), binary.data(), binary.size());
  return text;
}

}  // namespace timehist
