// Solving A·x = b within a plan, where A is known only by what it does to a signal.
#pragma once

#include <functional>
#include <string>

#include "undula/engine/light.hpp"

namespace undula::optics {

/// Each plane is a system of its own. The functions are called until the plan is complete, so they
/// capture by value.
struct LinearSystem {
  using Operator = std::function<Signal(const Signal&)>;
  Operator apply;
  /// The conjugate transpose of A.
  Operator adjoint;
  /// Makes b. It is called before and after the iterations, so that they need not hold it.
  std::function<Signal()> source;
};

enum class KrylovMethod {
  /// Fast and lean, but it may stall if the eigenvalues surround zero.
  bicgstab,
  /// It does not stall, and takes more memory.
  bicg,
};

struct SolverOptions {
  KrylovMethod method = KrylovMethod::bicg;
  /// Of the residual, relative to b.
  double tolerance = 1e-4;
  Index max_iterations = 1000;
  /// What the run fails with if the true residual is still over ten times the tolerance.
  std::string failure = "a linear system has not converged";
};

/// The solution x. Gradients pass to b and to all that A is made of, by one solve with the adjoint.
Signal solve(const Light& light, const LinearSystem& system, const SolverOptions& options);

}  // namespace undula::optics
