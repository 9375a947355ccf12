// Spectra's restarted Arnoldi method is for real matrices, so it sees a complex vector as a real
// one of twice the length. A Krylov space holds only one vector of each eigenspace, so the search
// is repeated beside the subspace found so far (deflation), until it finds only weaker modes.
#include "optics/elements/resonators/arnoldi.hpp"

// GCC 12 takes the resizing of a vector within Spectra for a use after free.
#pragma GCC diagnostic push
#if __GNUC__ >= 12
#pragma GCC diagnostic ignored "-Wuse-after-free"
#endif
#include <Spectra/GenEigsSolver.h>
#pragma GCC diagnostic pop

#include <fmt/core.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <span>

#include "undula/error.hpp"
#include "undula/optics/toolkit/noise.hpp"

namespace undula::optics {
namespace {

using Eigen::MatrixXcd;
using Eigen::VectorXcd;
using Vectors = std::vector<VectorXcd>;

/// Each search is this much tighter than the tolerance, since their errors add up.
constexpr double search_margin = 1e-2;
/// Of the Krylov space. Smaller ones need more trips, since the eigenvalues lie round a circle.
constexpr Index least_dimension = 56;
/// A search that has found nothing after these restarts starts again with twice the dimension.
constexpr Index most_restarts = 12;
constexpr Index most_doublings = 2;
/// How many modes beyond those asked for may have the same loss as the last of them.
constexpr Index most_ties = 24;
/// The Krylov space in which one nearly right eigenvector is corrected.
constexpr Index most_corrections = 12;

Index krylov_dimension(Index count) { return least_dimension + 4 * count; }

VectorXcd orthogonal_part(VectorXcd vector, const Vectors& basis) {
  for (const VectorXcd& unit : basis) vector -= unit.dot(vector) * unit;
  return vector;
}

/// Adds a direction to an orthonormal basis. The second projection removes the first one's
/// rounding.
void extend(Vectors& basis, const VectorXcd& vector) {
  basis.push_back(orthogonal_part(orthogonal_part(vector, basis), basis).normalized());
}

VectorXcd combination(const Vectors& basis, const VectorXcd& coefficients) {
  VectorXcd total = VectorXcd::Zero(basis.front().size());
  for (Index number = 0; number < coefficients.size(); ++number) {
    total += coefficients[number] * basis[number];
  }
  return total;
}

/// The operator's matrix in an orthonormal basis.
MatrixXcd projection(const LinearOperator& apply, const Vectors& basis) {
  MatrixXcd matrix(basis.size(), basis.size());
  for (Index column = 0; column < matrix.cols(); ++column) {
    const VectorXcd image = apply(basis[column]);
    for (Index row = 0; row < matrix.rows(); ++row) matrix(row, column) = basis[row].dot(image);
  }
  return matrix;
}

/// The operator beside an invariant subspace, on real and imaginary parts in turn, as Spectra takes
/// it. Its eigenvalues are the complex operator's remaining ones, and their conjugates.
struct DeflatedOperator {
  using Scalar = double;

  const LinearOperator& apply;
  const Vectors& known;
  Index size;

  Index rows() const { return 2 * size; }
  Index cols() const { return 2 * size; }
  VectorXcd operator()(const VectorXcd& vector) const {
    return orthogonal_part(apply(orthogonal_part(vector, known)), known);
  }
  void perform_op(const double* in, double* out) const {
    VectorXcd::Map(reinterpret_cast<Complex*>(out), size) =
        (*this)(VectorXcd::Map(reinterpret_cast<const Complex*>(in), size));
  }
};

/// An eigenvector (a, b) of the real form holds a + ib, which belongs to the same eigenvalue, and
/// a* + ib*, which belongs to its conjugate. This is the larger one; the other is usually zero.
VectorXcd complex_form(const VectorXcd& interleaved) {
  const auto parts = interleaved.reshaped(2, interleaved.size() / 2);
  const VectorXcd a = parts.row(0);
  const VectorXcd b = parts.row(1);
  const VectorXcd same = a + Complex(0, 1) * b;
  const VectorXcd conjugate = a.conjugate() + Complex(0, 1) * b.conjugate();
  return (same.norm() >= conjugate.norm() ? same : conjugate).normalized();
}

/// An invariant subspace that grows by one Arnoldi search at a time.
class InvariantSubspace {
 public:
  explicit InvariantSubspace(const Eigenproblem& problem) : problem_(problem) {}

  const Vectors& basis() const { return basis_; }
  /// The greatest magnitude of an eigenvalue that the latest search has met.
  double latest_magnitude() const { return latest_magnitude_; }

  /// Searches for `wanted` more eigenvectors, and adds those whose eigenvalues exceed `level` in
  /// magnitude. Returns their number, which is 0 only if there are none.
  Index grow(Index wanted, double level) {
    DeflatedOperator deflated{problem_.apply, basis_, problem_.tie_breaker.size()};
    wanted = std::min(wanted, deflated.size - 1);
    latest_magnitude_ = 0;
    const VectorXcd start = noise_vector(deflated.size, std::ssize(basis_));
    // Spectra divides by this norm, which is rounding alone once no other light comes back.
    if (deflated(start).norm() <= 1e-14 * problem_.apply(start).norm()) return 0;
    for (; doublings_ <= most_doublings; ++doublings_) {
      const Index dimension = krylov_dimension(problem_.count) << doublings_;
      if (std::min(dimension, deflated.rows()) - krylov_dimension(problem_.count) >
          problem_.spare_vectors) {
        throw InputError(
            "Arnoldi's method converges too slowly within the memory limit, since many modes have "
            "nearly the same loss; raise the limit, or make the round trip's aperture smaller");
      }
      Spectra::GenEigsSolver<DeflatedOperator> solver(deflated, 2 * wanted,
                                                      std::min(dimension, deflated.rows()));
      solver.init(reinterpret_cast<const double*>(start.data()));
      solver.compute(Spectra::SortRule::LargestMagn, most_restarts,
                     search_margin * problem_.tolerance);
      const std::vector<Eigenpair> pairs = confirmed(deflated, solver.eigenvectors());
      const Index added = admit(pairs, level);
      if (added > 0 || std::ssize(pairs) == 2 * wanted) return added;
    }
    throw InputError(
        "Arnoldi's method did not converge, since many modes have nearly the same loss; put an "
        "aperture in the round trip or make it smaller, or raise tolerance");
  }

 private:
  /// Spectra only estimates residuals. For a nearly unitary operator its basis can lose its
  /// orthogonality, and it then takes false vectors for converged. This keeps the true ones.
  std::vector<Eigenpair> confirmed(const DeflatedOperator& deflated, const MatrixXcd& vectors) {
    std::vector<Eigenpair> pairs;
    for (Index number = 0; number < vectors.cols(); ++number) {
      const VectorXcd vector = complex_form(vectors.col(number));
      const VectorXcd image = deflated(vector);
      const Complex value = vector.dot(image);
      greatest_ = std::max(greatest_, std::abs(value));
      const double allowed = 10 * search_margin * problem_.tolerance * greatest_;
      if ((image - value * vector).norm() <= allowed) pairs.push_back({value, vector});
    }
    return pairs;
  }

  Index admit(const std::vector<Eigenpair>& pairs, double level) {
    // A vector that adds less than this would magnify its error. A later search finds it again.
    constexpr double least_new_part = 0.1;
    const Index before = std::ssize(basis_);
    for (const auto& [value, vector, refined_magnitude] : pairs) {
      latest_magnitude_ = std::max(latest_magnitude_, std::abs(value));
      if (std::abs(value) > level && orthogonal_part(vector, basis_).norm() > least_new_part) {
        extend(basis_, vector);
      }
    }
    return std::ssize(basis_) - before;
  }

  const Eigenproblem& problem_;
  Vectors basis_;
  Index doublings_ = 0;
  double latest_magnitude_ = 0;
  double greatest_ = 0;  ///< The greatest magnitude of an eigenvalue so far.
};

/// The eigenpairs within an invariant subspace (Rayleigh–Ritz), by falling magnitude.
std::vector<Eigenpair> ritz_pairs(const LinearOperator& apply, const Vectors& basis) {
  const Eigen::ComplexEigenSolver<MatrixXcd> solver(projection(apply, basis));
  std::vector<Eigenpair> pairs;
  pairs.reserve(basis.size());
  for (Index number = 0; number < std::ssize(basis); ++number) {
    pairs.push_back(
        {solver.eigenvalues()[number], combination(basis, solver.eigenvectors().col(number))});
  }
  std::ranges::sort(pairs, std::greater(),
                    [](const Eigenpair& pair) { return std::abs(pair.value); });
  return pairs;
}

/// Eigenvalues that are closer than this count as equal.
double resolution(const Eigenproblem& problem, Complex value) {
  return problem.tolerance * std::abs(value) / 2;
}

void refine(std::vector<Eigenpair>& pairs, const Eigenproblem& problem) {
  for (Eigenpair& pair : pairs) {
    pair.refined_magnitude =
        problem.refined_magnitude ? problem.refined_magnitude(pair.vector) : std::abs(pair.value);
  }
}

/// The magnitude above which a mode may belong before this one. Only an error far below the spread
/// of ordinary losses is followed up: a larger one concerns the grid, and not the order alone.
double rival_level(const Eigenpair& pair) {
  constexpr double greatest_error = 1e-3;
  const double own = std::abs(pair.value);
  return std::clamp(pair.refined_magnitude, own * (1 - greatest_error), own);
}

/// Whether the finer model puts a mode behind one that follows it. The twins that a square grid
/// makes of one round mode have no order, and are known by their nearly equal phases.
bool is_order_doubtful(const std::vector<Eigenpair>& pairs, const Eigenproblem& problem) {
  constexpr double twin_distance = 0.02;
  for (auto first = pairs.begin(); first != pairs.begin() + problem.count; ++first) {
    const auto belongs_before = [&](const Eigenpair& later) {
      const double level = rival_level(*first) + 2 * resolution(problem, first->value);
      return std::abs(later.value) > level && later.refined_magnitude > level &&
             std::abs(later.value - first->value) > twin_distance * std::abs(first->value);
    };
    if (std::any_of(first + 1, pairs.end(), belongs_before)) return true;
  }
  return false;
}

/// `rest` is the greatest magnitude of an eigenvalue that is not among the pairs.
double gap_of(const std::vector<Eigenpair>& pairs, double rest, const Eigenproblem& problem) {
  double gap = std::abs(pairs[problem.count - 1].value) - rest;
  for (Index later = 1; later < std::ssize(pairs); ++later) {
    const Complex earlier = pairs[std::min(later, problem.count) - 1].value;
    const double step = std::abs(earlier) - std::abs(pairs[later].value);
    if (step > resolution(problem, earlier)) gap = std::min(gap, step);
  }
  return gap;
}

/// The pairs that are asked for, and at least all others that tie with the last of them or rival
/// one.
Eigensolution search(const Eigenproblem& problem) {
  InvariantSubspace subspace(problem);
  std::vector<Eigenpair> pairs;
  double level = 0;
  Index wanted = problem.count;
  while (const Index added = subspace.grow(wanted, level)) {
    pairs = ritz_pairs(problem.apply, subspace.basis());
    // Each mode that was added may have a twin, and `count` may still lack others.
    wanted = std::clamp(problem.count - std::ssize(pairs), std::min(added, problem.count),
                        problem.count);
    if (std::ssize(pairs) < problem.count) continue;
    refine(pairs, problem);
    const Complex last = pairs[problem.count - 1].value;
    const double tie_level = std::abs(last) - resolution(problem, last);
    const Index past_ties = problem.count + most_ties;
    level = tie_level;
    // One rival is enough to know, and too many are not worth the search.
    if (std::ssize(pairs) <= past_ties && !is_order_doubtful(pairs, problem)) {
      for (const Eigenpair& pair : std::span(pairs).first(problem.count)) {
        level = std::min(level, rival_level(pair));
      }
    }
    if (std::ssize(pairs) > past_ties && std::abs(pairs[past_ties].value) > tie_level) {
      throw InputError(fmt::format(
          "over {} modes have the same loss, to within tolerance, so none is the lowest; put an "
          "aperture in the round trip or make it smaller",
          most_ties));
    }
  }
  if (std::ssize(pairs) < problem.count) {
    throw InputError(fmt::format("count is {}, but only {} modes come back from the round trip",
                                 problem.count, pairs.size()));
  }
  const bool is_doubtful = is_order_doubtful(pairs, problem);
  const double gap = gap_of(pairs, subspace.latest_magnitude(), problem);
  return {std::move(pairs), is_doubtful, gap};
}

/// The Ritz pair that is most like `start` in that vector's Krylov space, as soon as its residual
/// is within `allowed`.
std::optional<Eigenpair> nearest_pair(const LinearOperator& apply, const VectorXcd& start,
                                      double allowed) {
  constexpr double least_likeness = 0.999;
  Vectors basis{start};
  MatrixXcd hessenberg = MatrixXcd::Zero(most_corrections + 1, most_corrections);
  for (Index size = 1; size <= most_corrections; ++size) {
    const VectorXcd image = apply(basis.back());
    extend(basis, image);
    for (Index row = 0; row < size; ++row) hessenberg(row, size - 1) = basis[row].dot(image);
    const double beyond = (image - combination(basis, hessenberg.col(size - 1).head(size))).norm();
    hessenberg(size, size - 1) = beyond;
    const Eigen::ComplexEigenSolver<MatrixXcd> solver(hessenberg.topLeftCorner(size, size));
    Index best = 0;
    if (solver.eigenvectors().row(0).cwiseAbs().maxCoeff(&best) < least_likeness) break;
    const VectorXcd weights = solver.eigenvectors().col(best);
    const double residual = beyond * std::abs(weights[size - 1]);
    if (residual <= allowed) return {{solver.eigenvalues()[best], combination(basis, weights)}};
    // The steps that are left would have to gain more than they ever do.
    if (residual > allowed * std::pow(4, most_corrections - size)) break;
  }
  return std::nullopt;
}

/// Replaces the vectors of one eigenspace by orthonormal ones that diagonalise the observable.
void diagonalise(std::span<Eigenpair> eigenspace, const LinearOperator& observable) {
  Vectors basis;
  for (const Eigenpair& pair : eigenspace) extend(basis, pair.vector);
  // The Schur vectors of a Hermitian matrix are its eigenvectors.
  const Eigen::ComplexSchur<MatrixXcd> schur(projection(observable, basis));
  for (Index number = 0; number < std::ssize(basis); ++number) {
    eigenspace[number].vector = combination(basis, schur.matrixU().col(number));
  }
}

/// Calls `visit` on each group of pairs whose `key` of the eigenvalue is the same, in their order.
void for_each_tie(std::vector<Eigenpair>& pairs, const Eigenproblem& problem,
                  Complex (*key)(Complex), const std::function<void(std::span<Eigenpair>)>& visit) {
  for (auto first = pairs.begin(); first != pairs.end();) {
    const auto ties = [&, value = first->value](const Eigenpair& pair) {
      return std::abs(key(pair.value) - key(value)) <= resolution(problem, value);
    };
    const auto last = std::stable_partition(first + 1, pairs.end(), ties);
    visit({first, last});
    first = last;
  }
}

void break_ties(std::vector<Eigenpair>& pairs, const Eigenproblem& problem) {
  const LinearOperator observable = [&](const VectorXcd& vector) -> VectorXcd {
    return vector.cwiseProduct(problem.tie_breaker);
  };
  const auto mean = [&](const Eigenpair& pair) {
    return pair.vector.dot(observable(pair.vector)).real();
  };
  for_each_tie(
      pairs, problem, [](Complex value) { return value; },
      [&](std::span<Eigenpair> eigenspace) { diagonalise(eigenspace, observable); });
  for_each_tie(
      pairs, problem, [](Complex value) { return Complex(std::abs(value)); },
      [&](std::span<Eigenpair> equals) { std::ranges::sort(equals, {}, mean); });
}

}  // namespace

Index vectors_kept(Index count) {
  // Spectra's restarts and eigenvectors take 8 for each mode. The basis and the pairs take the
  // rest.
  return krylov_dimension(count) + 14 * count + 12;
}

Eigensolution leading_eigenpairs(const Eigenproblem& problem) {
  Eigensolution found = search(problem);
  std::vector<Eigenpair>& pairs = found.pairs;
  break_ties(pairs, problem);
  pairs.resize(problem.count);
  for (Eigenpair& pair : pairs) {
    const VectorXcd image = problem.apply(pair.vector);
    pair.value = pair.vector.dot(image);
    const double residual = (image - pair.value * pair.vector).norm() / std::abs(pairs[0].value);
    if (!(residual <= problem.tolerance)) {
      throw InputError(fmt::format(
          "a mode converged only to a residual of {:.1e}; raise tolerance, or lower count",
          residual));
    }
  }
  return found;
}

std::optional<Eigensolution> corrected(Eigensolution nearly, const Eigenproblem& problem) {
  if (nearly.is_order_doubtful) return std::nullopt;
  const double allowed = problem.tolerance * std::abs(nearly.pairs.front().value);
  for (Eigenpair& pair : nearly.pairs) {
    std::optional<Eigenpair> better = nearest_pair(problem.apply, pair.vector, allowed);
    if (!better) return std::nullopt;
    const double shift = std::abs(std::abs(better->value) - std::abs(pair.value));
    if (shift > std::max(2 * allowed, nearly.gap / 4)) return std::nullopt;
    pair = std::move(*better);
  }
  return nearly;
}

VectorXcd noise_vector(Index size, Index seed) {
  const RandomStream random;
  VectorXcd vector(size);
  for (Index number = 0; number < size; ++number) {
    const auto [first, second] = random.uniforms(number, seed);
    vector[number] = {first - 0.5, second - 0.5};
  }
  return vector.normalized();
}

}  // namespace undula::optics
