// What the readers of material files share.
#pragma once

#include <memory>

#include "io/names.hpp"
#include "io/pending_file.hpp"
#include "undula/engine/material.hpp"
#include "undula/error.hpp"

namespace undula::io {

/// The text of a file, which stays claimed as an input while any of its materials lives.
class MaterialFile {
 public:
  MaterialFile(std::filesystem::path path, std::size_t most_bytes);

  const std::string& text() const { return text_; }
  /// The file's name without its folder, fit for a message.
  std::string name() const { return printable(path_.filename().string()); }

  /// Lines count from 1, and 0 stands for the whole file.
  [[noreturn]] void refuse(std::size_t line, std::string_view cause) const;

  /// Calls `work`, and adds the file and the line to an InputError from it.
  template <class Work>
  decltype(auto) placing(std::size_t line, const Work& work) const {
    try {
      return work();
    } catch (const InputError& error) {
      refuse(line, error.what());
    }
  }

  Material material(std::string name, Material::Formula formula) const;

 private:
  std::filesystem::path path_;
  std::shared_ptr<InputClaim> claim_;
  std::string text_;
};

/// Empty lines are kept, so that they can be counted.
std::vector<std::string_view> text_lines(std::string_view text);
std::vector<std::string_view> blank_separated(std::string_view text);

/// A finite number, with a decimal point or comma. Throws InputError for anything else.
double decimal_number(std::string_view word);
std::vector<double> decimal_numbers(std::string_view text);

}  // namespace undula::io
