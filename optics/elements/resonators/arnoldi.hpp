// The leading eigenvectors of a complex linear operator, by Arnoldi's method.
#pragma once

#include <Eigen/Core>
#include <functional>
#include <optional>
#include <vector>

#include "undula/engine/shape.hpp"

namespace undula::optics {

using LinearOperator = std::function<Eigen::VectorXcd(const Eigen::VectorXcd&)>;

struct Eigenpair {
  Complex value;
  Eigen::VectorXcd vector;  ///< Of unit norm.
  double refined_magnitude = 0;
};

struct Eigenproblem {
  LinearOperator apply;
  /// The diagonal of an observable that settles what the operator leaves open. Its eigenvectors
  /// are the basis of a degenerate eigenspace, and its mean orders eigenvalues of equal magnitude.
  Eigen::VectorXd tie_breaker;
  Index count = 1;
  /// The greatest residual ‖Au − γu‖, as a share of the greatest |γ|.
  double tolerance = 0;
  /// The magnitude that a finer model gives to a vector's eigenvalue. It may be left out.
  std::function<double(const Eigen::VectorXcd&)> refined_magnitude;
  /// How many vectors a slow search may keep beyond `vectors_kept`.
  Index spare_vectors = 0;
};

struct Eigensolution {
  std::vector<Eigenpair> pairs;
  /// Whether the finer model would have put other modes first.
  bool is_order_doubtful = false;
  /// The least step in magnitude from one of the pairs to a later eigenvalue that does not tie.
  double gap = 0;
};

/// How many vectors a search for `count` eigenpairs holds at once.
Index vectors_kept(Index count);

/// The `count` eigenpairs of greatest magnitude, in falling order, with a degenerate eigenvalue as
/// often as it occurs. Throws InputError if they cannot be found.
Eigensolution leading_eigenpairs(const Eigenproblem& problem);

/// The solution of an operator that is nearly the problem's, corrected to be one of the problem in
/// a few steps for each pair. None if that takes more, or if the order might then be another.
std::optional<Eigensolution> corrected(Eigensolution nearly, const Eigenproblem& problem);

/// White noise of unit norm, which depends on its arguments alone.
Eigen::VectorXcd noise_vector(Index size, Index seed);

}  // namespace undula::optics
