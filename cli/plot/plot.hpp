// `undula plot`, and the picture of `undula run --plot`.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "io/picture/panels.hpp"
#include "undula/io/scene.hpp"

namespace undula::cli {

struct PlotArguments {
  std::string result;
  std::optional<std::string> record = std::nullopt;  ///< All, if there is none.
  std::string output;
  io::picture::Choice choice = {};
};

void plot(const PlotArguments& arguments);

/// For the picture beside a result that is yet to be computed. Throws InputError now if that could
/// not be written, or would replace an input of any point of the scene.
PlotArguments plot_beside(const std::string& result, const Scene& scene);

}  // namespace undula::cli
