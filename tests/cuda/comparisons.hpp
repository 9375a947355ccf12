// Comparisons that run on whatever is Device::cuda: the stand-in, or a GPU.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/cuda/backend.hpp"
#include "support/specimens.hpp"

namespace undula::testing {

struct Comparison {
  std::string name;
  double error = 0;  ///< Relative, in the L2 norm.
  double tolerance = 0;
};

/// Systems that use each primitive in all of its forms, on odd and oblong grids.
std::vector<Specimen> primitive_specimens(Precision precision);

/// Rows, columns and sums that are too long for the reference executor.
std::vector<Specimen> large_specimens(Precision precision);

/// One for each length that the filter's own kernels may take. They are too many for the stand-in.
std::vector<Specimen> line_specimens(Precision precision);

/// The specimen's records, with the field that leaves under "".
Records results_on_cpu(const Specimen& specimen);

/// Each record of the specimen on Device::cuda, against `expected`.
std::vector<Comparison> compare_system(const Specimen& specimen, const Records& expected,
                                       engine::cuda::Filters filters = {});

/// The power after each step of the specimen on Device::cuda, against the CPU's.
std::vector<Comparison> compare_powers(const Specimen& specimen);

/// The gradients of a specimen's input and distances on Device::cuda, against the CPU's. None if it
/// starts with a source.
std::vector<Comparison> compare_gradients(const Specimen& specimen);

/// A system with varied parameters, and its loss.
struct Design {
  std::string name;
  System system;
  System loss;
  Setting input;
  double tolerance = 1e-9;
};

/// Between them they have every loss, each kind of loop, and each model of a thick sample.
std::vector<Design> designs();

// These compare Device::cuda with the CPU.
std::vector<Comparison> compare_design(const Design& design);
std::vector<Comparison> compare_optimizers();
std::vector<Comparison> compare_working_grids();
std::vector<Comparison> compare_solvers();

/// Copies to, within and from the device, with every kind of stride and conversion.
std::vector<Comparison> compare_copies();

/// The FFT plan against the CPU's, over many layouts, with the samples around them.
std::vector<Comparison> compare_transforms();

}  // namespace undula::testing
