// What an HDF5 file holds, without its samples.
#pragma once

#include <filesystem>
#include <optional>

#include "undula/engine/output.hpp"

namespace undula::io {

struct Contents {
  struct Dataset {
    std::string path;
    std::vector<Index> shape;  ///< In the order that h5dump lists it.
    std::string type;
    std::optional<std::string> matlab_class = {};
  };
  struct Record {
    Dataset samples;  ///< With the path of the record's group.
    RecordInfo info;
    /// The names of the coordinates that a sweep has given it.
    std::vector<std::string> swept;
    std::optional<MeasuredError> measured = {};
  };
  struct Step {
    std::string type;
    std::vector<std::string> methods;
    std::optional<double> mean_power_out = {};
    std::optional<Grid> working_grid = {};
    std::optional<double> error = {};
    std::vector<std::string> notes = {};
  };
  struct Fault {
    std::string path;
    std::string cause;
  };

  /// Of Undula, if the file is a result.
  std::optional<std::string> version;
  std::vector<Record> records;
  std::vector<Dataset> datasets;  ///< Those outside the records.
  std::vector<Fault> unreadable;
  std::vector<Step> steps;
  std::vector<std::string> warnings;
};

Contents contents_of(const std::filesystem::path& path);

}  // namespace undula::io
