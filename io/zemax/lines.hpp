// The lines of a Zemax file, each of which has a key and then words.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "undula/error.hpp"

namespace undula::io::zemax {

/// What a file may hold. docs/zemax.md states these.
namespace limits {
inline constexpr std::size_t bytes = 16'000'000;
inline constexpr std::size_t lines = 200'000;
inline constexpr std::size_t surfaces = 1'000;
inline constexpr std::size_t fields = 100;
inline constexpr std::size_t wavelengths = 100;
}  // namespace limits

struct Line {
  const std::filesystem::path* file = nullptr;
  std::size_t number_in_file = 0;
  /// The key is word 0.
  std::vector<std::string> words;

  /// In any letter case. A word that is missing is empty.
  bool has(std::size_t place, std::string_view word) const;
  const std::string& word(std::size_t place) const;
  /// A finite number, with a decimal point or comma.
  double number(std::size_t place) const;
  double positive(std::size_t place) const;
  double number_or_zero(std::size_t place) const {
    return place < words.size() ? number(place) : 0;
  }
  /// A whole number from 0 to `most`, which is 0 if the word is missing.
  std::size_t count(std::size_t place, std::size_t most) const;

  [[noreturn]] void refuse(const std::string& cause) const;
  /// Calls `work`, and adds the line's place to an InputError from it.
  template <class Work>
  auto placing(const Work& work) const {
    try {
      return work();
    } catch (const InputError& error) {
      refuse(error.what());
    }
  }
};

using Lines = std::span<const Line>;

/// Those that are not empty. They point to `path`.
std::vector<Line> read_lines(const std::filesystem::path& path);

/// The first line with the key, or null.
const Line* find(Lines lines, std::string_view key);

/// The lines of each surface, from the object's to the image's. Each starts with its SURF.
std::vector<Lines> split_at_surfaces(Lines lines);

}  // namespace undula::io::zemax
