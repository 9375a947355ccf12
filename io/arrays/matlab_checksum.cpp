// The checksums of MATLAB's compressed variables. matio stops inflating before it reaches them.
#include <zlib.h>

#include <fstream>

#include "io/arrays/flat_array.hpp"

namespace undula::io {
namespace {

/// Starts each element of a file of version 5 to 7.
struct MatlabTag {
  std::array<unsigned char, 8> bytes{};

  std::uint32_t type(bool is_big_endian) const { return word(0, is_big_endian); }
  std::uint32_t length(bool is_big_endian) const { return word(4, is_big_endian); }

 private:
  std::uint32_t word(std::size_t first, bool is_big_endian) const {
    std::uint32_t value = 0;
    for (std::size_t digit = 0; digit < 4; ++digit)
      value = value << 8 | bytes.at(first + (is_big_endian ? digit : 3 - digit));
    return value;
  }
};

/// Whether the next `length` bytes of the file inflate to one sound element.
bool inflates_soundly(std::istream& file, std::uint32_t length, bool is_big_endian) {
  constexpr std::uint32_t buffer_bytes = 1 << 16;
  std::vector<unsigned char> packed(buffer_bytes);
  std::vector<unsigned char> unpacked(buffer_bytes);
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
  MatlabTag inner;
  int status = Z_OK;
  while (status == Z_OK) {
    if (stream.avail_in == 0) {
      file.read(reinterpret_cast<char*>(packed.data()), std::min(length, buffer_bytes));
      stream.next_in = packed.data();
      stream.avail_in = static_cast<uInt>(file.gcount());
      length -= stream.avail_in;
    }
    const bool is_start = stream.total_out == 0;
    stream.next_out = unpacked.data();
    stream.avail_out = buffer_bytes;
    status = inflate(&stream, Z_NO_FLUSH);
    if (is_start) std::copy_n(unpacked.begin(), inner.bytes.size(), inner.bytes.begin());
  }
  const bool is_whole = stream.total_out == inner.bytes.size() + inner.length(is_big_endian);
  inflateEnd(&stream);
  // Some programs end the stream without a checksum, which leaves only its length to go by.
  return status == Z_STREAM_END || (status == Z_BUF_ERROR && is_whole);
}

}  // namespace

void verify_matlab_variable(const std::filesystem::path& path, Index number) {
  constexpr std::uint32_t compressed = 15;
  std::ifstream file(path, std::ios::binary);
  std::array<char, 128> header{};
  file.read(header.data(), header.size());
  const bool is_big_endian = header.back() == 'I';
  MatlabTag tag;
  for (Index element = 0; element <= number; ++element) {
    file.seekg(tag.length(is_big_endian), std::ios::cur);
    if (!file.read(reinterpret_cast<char*>(tag.bytes.data()), std::ssize(tag.bytes)))
      throw Failure(cut_short);
  }
  if (tag.type(is_big_endian) == compressed &&
      !inflates_soundly(file, tag.length(is_big_endian), is_big_endian)) {
    throw Failure("the file is damaged, since its checksum fails; copy or write it again");
  }
}

}  // namespace undula::io
