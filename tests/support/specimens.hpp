// Small systems that between them use every element, for comparing executors.
#pragma once

#include <string>
#include <vector>

#include "undula/engine/system.hpp"

namespace undula::testing {

struct Specimen {
  std::string name;
  System system;
  Input input;
  /// Most are so small that only the discrete model suits them.
  Sampling sampling = Sampling::grid;

  /// The options with the specimen's sampling. A coarse accuracy keeps its working grids small.
  Options options(Options others = {}) const {
    others.sampling = sampling;
    others.accuracy = 0.2;
    return others;
  }
};

std::vector<Specimen> specimens(Precision precision);
std::vector<Specimen> measurement_specimens(Precision precision);
std::vector<Specimen> source_specimens(Precision precision);
std::vector<Specimen> path_specimens(Precision precision);
std::vector<Specimen> mask_specimens(Precision precision);
std::vector<Specimen> continuous_specimens(Precision precision);

}  // namespace undula::testing
