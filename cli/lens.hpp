// `undula lens`.
#pragma once

#include <string>
#include <vector>

namespace undula::cli {

struct LensArguments {
  std::string file;
  /// Each is NAME=MATERIAL.
  std::vector<std::string> glasses;
  std::vector<std::string> catalogues;
  /// No layout is drawn without one.
  std::string output;
  bool json = false;
};

void lens(const LensArguments& arguments);

}  // namespace undula::cli
