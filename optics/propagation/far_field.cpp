// The Rayleigh–Sommerfeld sum far from a small source, at any angle. Seen from an output point r′,
// the response over the input is a plane wave of frequency ν(r′) times a slow remainder G(r, r′).
// A few products aₖ(r)·G(rₖ, r′) match G, and each is one non-uniform FFT. A larger source is cut
// into tiles, which all share those products.
#include <Eigen/Core>

#include <algorithm>

#include "optics/model/lowering.hpp"
#include "optics/propagation/scattered.hpp"
#include "optics/propagation/scheme.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/resampling.hpp"

namespace undula::optics {
namespace {

using Point = Pair<double>;

constexpr Index nodes = 16;  // Chebyshev nodes on each axis.
constexpr Index most_terms = 48;
constexpr Index most_tiles = 400;

/// Chebyshev node `number` of `count`, on [−1, 1].
double chebyshev(Index number, Index count) {
  return -std::cos(std::numbers::pi * (static_cast<double>(number) + 0.5) / count);
}

/// The weight of each node in the polynomial through them, at t.
std::array<double, nodes> lagrange_weights(double t) {
  std::array<double, nodes> weights{};
  for (Index node = 0; node < nodes; ++node) {
    weights[node] = 1;
    for (Index other = 0; other < nodes; ++other) {
      if (other == node) continue;
      weights[node] *=
          (t - chebyshev(other, nodes)) / (chebyshev(node, nodes) - chebyshev(other, nodes));
    }
  }
  return weights;
}

/// Positions count from the centre of the input's grid.
class FarResponse {
 public:
  explicit FarResponse(const Geometry& geometry)
      : geometry_(geometry),
        origin_(geometry.from.x.sampling.center, geometry.from.y.sampling.center) {
    middle_ = relative({geometry.to.center.x, geometry.to.center.y});
  }

  Point relative(Point absolute) const { return {absolute.x - origin_.x, absolute.y - origin_.y}; }

  /// The same response for an input that lies elsewhere, with the same remainder.
  FarResponse moved_to(Point center) const {
    FarResponse moved = *this;
    moved.origin_ = center;
    return moved;
  }

  /// The frequency of the envelope that goes from `input` to `output`.
  Point frequency(Point input, Point output) const {
    const Point offset{output.x - input.x, output.y - input.y};
    const double scale =
        sign() / (geometry_.wavelength * std::hypot(offset.x, offset.y, geometry_.distance));
    return {offset.x * scale - geometry_.from.x.carrier.frequency_at(origin_.x + input.x),
            offset.y * scale - geometry_.from.y.carrier.frequency_at(origin_.y + input.y)};
  }

  /// The response from `input` over that from the centre, without its plane wave.
  Complex bend(Point input, Point output) const {
    const double from_center = std::hypot(output.x, output.y, geometry_.distance);
    const double r = std::hypot(output.x - input.x, output.y - input.y, geometry_.distance);
    const double along = input.x * output.x + input.y * output.y;
    const double longer = (input.x * input.x + input.y * input.y - 2 * along) / (r + from_center);
    const double k = sign() * 2 * std::numbers::pi / geometry_.wavelength;
    return std::pow(from_center / r, 2) * Complex(1 / r, -k) / Complex(1 / from_center, -k) *
           turn(sign() * (longer + along / from_center) / geometry_.wavelength);
  }

  /// What all outputs have in common, which goes into the samples first.
  Complex common(Point input) const {
    const double curvature = geometry_.from.x.carrier.curvature * input.x * input.x +
                             geometry_.from.y.carrier.curvature * input.y * input.y;
    return bend(input, middle_) * turn(curvature / 2);
  }
  Complex remainder(Point input, Point output) const {
    return bend(input, output) / bend(input, middle_);
  }

  /// The response from the centre, with the carrier's phase there.
  Complex from_center(Point output) const {
    return impulse_response(geometry_, output.x, output.y) *
           turn(geometry_.from.x.carrier.cycles(origin_.x) +
                geometry_.from.y.carrier.cycles(origin_.y));
  }

  /// The point at (s, t) in [−1, 1]² of the input's window.
  Point input_at(double s, double t) const {
    const auto half = [](const GridAxis& sampling) { return sampling.size * sampling.pitch / 2; };
    return {s * half(geometry_.from.x.sampling), t * half(geometry_.from.y.sampling)};
  }
  /// The same for the output, evenly in angle.
  Point output_at(double s, double t) const {
    const auto along = [&](Axis axis, double share) {
      const Interval span = GridAxis(geometry_.to, axis).span() - origin_[axis];
      const double z = std::abs(geometry_.distance);
      return z * std::tan(
                     std::lerp(std::atan(span.low / z), std::atan(span.high / z), (share + 1) / 2));
    };
    return {along(Axis::x, s), along(Axis::y, t)};
  }

 private:
  double sign() const { return geometry_.distance < 0 ? -1 : 1; }

  Geometry geometry_;
  Point origin_;
  Point middle_;
};

/// For each axis, the frequency past which the result is zero; nothing if the sum would alias.
std::optional<Point> band_edges(const Geometry& geometry, const FarResponse& response) {
  Point edges;
  for (const Axis axis : transverse_axes) {
    const PhaseSpaceBox& box = geometry.from[axis];
    double spread = 0;
    double highest = 0;
    for (Index number = 0; number < 100; ++number) {
      const auto share = [](Index digit) { return static_cast<double>(digit % 5) / 2 - 1; };
      const Point output = response.output_at(share(number / 4), share(number / 20));
      const Point corner =
          response.relative({number % 2 == 0 ? geometry.from.x.lit.low : geometry.from.x.lit.high,
                             number % 4 < 2 ? geometry.from.y.lit.low : geometry.from.y.lit.high});
      const double frequency = response.frequency(corner, output)[axis];
      spread = std::max(spread, std::abs(frequency - response.frequency({}, output)[axis]));
      highest = std::max(highest, std::abs(frequency));
    }
    const double nyquist = box.sampling.nyquist();
    const bool has_gap = box.band + spread <= nyquist;
    if (!has_gap && box.band + highest > 2 * nyquist) return std::nullopt;
    edges[axis] = has_gap ? nyquist : std::numeric_limits<double>::infinity();
  }
  return edges;
}

/// G(r, r′) ≈ Σₖ aₖ(r)·G(rₖ, r′), with each aₖ given at the Chebyshev nodes.
struct Expansion {
  std::vector<Point> anchors;
  Eigen::MatrixXcd factors;  ///< A column for each term.
};

/// Tries the expansion between its nodes, and at the corners.
double worst_error(const FarResponse& response, const Expansion& expansion) {
  constexpr std::array places{-1.0, -0.37, 0.61, 1.0};
  double worst = 0;
  for (Index in = 0; in < 16; ++in) {
    const double s = places[in % 4];
    const double t = places[in / 4];
    const auto across = lagrange_weights(s);
    const auto up = lagrange_weights(t);
    Eigen::RowVectorXcd factors = Eigen::RowVectorXcd::Zero(expansion.factors.cols());
    for (Index node = 0; node < nodes * nodes; ++node) {
      factors += across[node % nodes] * up[node / nodes] * expansion.factors.row(node);
    }
    for (Index out = 0; out < 16; ++out) {
      const Point output = response.output_at(places[out % 4], places[out / 4]);
      Complex error = response.remainder(response.input_at(s, t), output);
      for (Index term = 0; term < factors.size(); ++term) {
        error -= factors[term] * response.remainder(expansion.anchors[term], output);
      }
      worst = std::max(worst, std::abs(error));
    }
  }
  return worst;
}

/// Cross approximation: Gaussian elimination with full pivoting, stopped at the tolerance.
std::optional<Expansion> expand_remainder(const FarResponse& response, double tolerance) {
  constexpr Index outputs = 13;
  const auto input = [&](Index node) {
    return response.input_at(chebyshev(node % nodes, nodes), chebyshev(node / nodes, nodes));
  };
  Eigen::MatrixXcd left(nodes * nodes, outputs * outputs);
  for (Index column = 0; column < left.cols(); ++column) {
    const Point output = response.output_at(chebyshev(column % outputs, outputs),
                                            chebyshev(column / outputs, outputs));
    for (Index row = 0; row < left.rows(); ++row)
      left(row, column) = response.remainder(input(row), output);
  }

  Expansion expansion{.factors = Eigen::MatrixXcd(left.rows(), 0)};
  Index row = 0;
  Index column = 0;
  while (std::sqrt(left.cwiseAbs2().maxCoeff(&row, &column)) > tolerance / 20) {
    if (std::ssize(expansion.anchors) == most_terms) return std::nullopt;
    const Eigen::VectorXcd factor = left.col(column) / left(row, column);
    left -= factor * left.row(row).eval();
    // Each factor stays 1 at its own anchor and 0 at the others.
    expansion.factors -= factor * expansion.factors.row(row).eval();
    expansion.factors.conservativeResize(Eigen::NoChange, expansion.factors.cols() + 1);
    expansion.factors.rightCols(1) = factor;
    expansion.anchors.push_back(input(row));
  }
  if (!(worst_error(response, expansion) <= tolerance / 2)) return std::nullopt;
  return expansion;
}

/// The last terms are mostly rounding, and would be other ones after the least change. So while a
/// gradient's parameters move, an expansion is kept for as long as it fits.
PerPlane<Expansion> kept_expansions(const Light& light, const PerPlane<Geometry>& geometries) {
  auto& kept = kept_choice<PerPlane<Expansion>>(light, "expansions");
  const bool can_keep = kept && kept->shape() == geometries.shape();
  kept = tabulate(geometries.shape(), [&](const Position& plane) {
    const FarResponse response(geometries.at(plane));
    const double tolerance = geometries.at(plane).tolerance;
    const bool fits = can_keep && worst_error(response, kept->at(plane)) <= tolerance;
    return fits ? kept->at(plane) : *expand_remainder(response, tolerance);
  });
  return *kept;
}

/// aₖ on the input's grid.
Signal factor_of(const Grid& grid, const PerPlane<Expansion>& expansions, Index term) {
  const Array at_nodes(expansions.shape().with(Axis::x, nodes).with(Axis::y, nodes),
                       SampleType::complex128);
  for (Index number = 0; number < plane_count(expansions.shape()); ++number) {
    const Position plane = plane_at(expansions.shape(), number);
    const Eigen::MatrixXcd& factors = expansions.at(plane).factors;
    if (term < factors.cols())
      std::copy_n(&factors(0, term), nodes * nodes, at_nodes.data<Complex>(plane));
  }
  Signal factor = Map(at_nodes);
  for (const Axis axis : transverse_axes) {
    BandedMatrix polynomial{axis, nodes, std::vector<Index>(grid.size[axis], 0)};
    for (Index sample = 0; sample < grid.size[axis]; ++sample) {
      const double offset = grid.coordinate(axis, sample) - grid.center[axis];
      const auto weights = lagrange_weights(2 * offset / grid.width(axis));
      polynomial.weights.insert(polynomial.weights.end(), weights.begin(), weights.end());
    }
    factor = resample(factor, std::move(polynomial));
  }
  return factor;
}

/// The light on the output: a spherical wave, whose parabola about the window's centre is carried.
PhaseSpaceBox line_at_output(const Geometry& geometry, Axis axis) {
  const PhaseSpaceBox& from = geometry.from[axis];
  const Point offset = FarResponse(geometry).relative(geometry.to.center);
  const auto frequency = [&](double along) {
    const double r =
        std::hypot(along, offset[axis == Axis::x ? Axis::y : Axis::x], geometry.distance);
    return along / (std::copysign(r, geometry.distance) * geometry.wavelength);
  };
  const double r =
      std::copysign(std::hypot(offset.x, offset.y, geometry.distance), geometry.distance);
  const double curvature = (1 - std::pow(offset[axis] / r, 2)) / (r * geometry.wavelength);
  PhaseSpaceBox box{
      .sampling = {geometry.to, axis},
      .carrier = {frequency(offset[axis]) - curvature * geometry.to.center[axis], curvature},
      .lit = around(geometry.to.center[axis], geometry.to.width(axis))};
  for (const double end : {box.sampling.span().low, box.sampling.span().high}) {
    const double stray = frequency(end - from.sampling.center) - box.carrier.frequency_at(end);
    box.band = std::max(box.band, std::abs(stray));
  }
  box.band += (from.lit - from.sampling.center).farthest() /
              std::abs(geometry.wavelength * geometry.distance);
  box.reach = box.smooth_band = box.band;
  return box;
}

/// The lit samples, rounded out to sixteenths of the window so that many planes share them.
GridAxis lit_part(const PhaseSpaceBox& box) {
  const GridAxis& whole = box.sampling;
  const Index piece = (whole.size + 15) / 16;
  const auto pieces = [&](double x) { return (x - whole.at(0)) / whole.pitch / piece; };
  const Index first =
      std::clamp<Index>(std::lround(std::floor(pieces(box.lit.low))) * piece, 0, whole.size - 1);
  const Index last = std::clamp<Index>(std::lround(std::ceil(pieces(box.lit.high))) * piece, first,
                                       whole.size - 1);
  const Index size = last - first + 1;
  return {size, whole.pitch, whole.at(first + size / 2)};
}

Geometry working_leg(Geometry geometry, const Scheme& scheme) {
  for (const Axis axis : transverse_axes) {
    geometry.from[axis].sampling = refined(scheme.source[axis], scheme.refinement[axis]);
  }
  return geometry;
}

/// One of so many equal tiles of a sampling. The last may reach past its end.
GridAxis tile_of(const GridAxis& whole, Index tiles, Index number) {
  const Index size = (whole.size + tiles - 1) / tiles;
  return {size, whole.pitch, whole.at(number * size + size / 2)};
}

/// One tile in the middle of the input, with all the output that any tile sees.
Geometry typical_tile(Geometry geometry, Pair<Index> tiles) {
  for (const Axis axis : transverse_axes) {
    GridAxis& sampling = geometry.from[axis].sampling;
    if (tiles[axis] == 1) continue;
    const double width = GridAxis(geometry.to, axis).span().width() + sampling.window().width();
    geometry.to.size[axis] = 3;
    geometry.to.pitch[axis] = width / 2;
    sampling.size = tile_of(sampling, tiles[axis], 0).size;
  }
  return geometry;
}

/// The scheme with the fewest tiles that an expansion serves.
Estimate with_tiles(Scheme scheme, const Geometry& fine, double best_cost) {
  // No tile is cut off for fewer terms than this.
  constexpr double few_terms = 16;
  const Pair<double> widths{fine.from.x.sampling.window().width(),
                            fine.from.y.sampling.window().width()};
  for (Index across = 1;; across += (across + 1) / 2) {
    for (const Axis axis : transverse_axes) {
      const double share = widths[axis] / std::max(widths.x, widths.y);
      scheme.tiles[axis] = std::lround(std::ceil(share * static_cast<double>(across)));
    }
    const Geometry tile = typical_tile(fine, scheme.tiles);
    const Index count = scheme.tiles.x * scheme.tiles.y;
    const double one_term =
        static_cast<double>(count) *
        (ScatteredSpectrum::cost({tile.from.x.sampling.size, tile.from.y.sampling.size},
                                 fine.to.size, fine.tolerance) +
         sampling_cost * fine.to.size.x * fine.to.size.y);
    if (count > most_tiles || (count > 1 && few_terms * one_term > best_cost)) return {};
    if (const auto expansion = expand_remainder(FarResponse(tile), fine.tolerance)) {
      return {scheme, one_term * (2 + std::ssize(expansion->anchors)),
              4.0 * fine.from.x.sampling.size * fine.from.y.sampling.size};
    }
  }
}

/// `make(plane)` returns a function of that plane's response and of a point relative to its input.
template <class Make>
PerPlane<Pattern> patterns_of(const PerPlane<FarResponse>& responses, const Make& make) {
  return tabulate(responses.shape(), [&](const Position& plane) {
    return Pattern([response = responses.at(plane), value = make(plane)](double x, double y) {
      return value(response, response.relative({x, y}));
    });
  });
}

/// The sum over one tile, without the response from its centre. `factors` has each aₖ.
Signal sum_over_tile(const Signal& samples, const Grid& tile, const Geometry& any,
                     const PerPlane<FarResponse>& responses, const PerPlane<Expansion>& expansions,
                     const std::vector<Signal>& factors) {
  const auto frequencies = patterns_of(responses, [](const Position&) {
    return [](const FarResponse& response, Point output) {
      const Point frequency = response.frequency({}, output);
      return Complex(frequency.x, frequency.y);
    };
  });
  const ScatteredSpectrum spectrum(tile, any.to, frequencies, any.tolerance);
  const Signal source = samples * sample(tile, patterns_of(responses, [](const Position&) {
                                           return std::mem_fn(&FarResponse::common);
                                         }));
  Signal total;
  for (Index term = 0; term < std::ssize(factors); ++term) {
    const auto weights = patterns_of(responses, [&](const Position& plane) {
      const std::vector<Point>& anchors = expansions.at(plane).anchors;
      return [anchor = term < std::ssize(anchors) ? anchors[term] : Point()](
                 const FarResponse& response, Point output) {
        return response.remainder(anchor, output);
      };
    });
    const Signal part = spectrum(source * factors[term]) * sample(any.to, weights);
    total = term == 0 ? part : total + part;
  }
  return total;
}

Signal samples_of_tile(Signal whole, const Grid& tile, Pair<Index> number) {
  for (const Axis axis : transverse_axes) {
    const Index size = tile.size[axis];
    if (size == whole.shape()[axis]) continue;
    BandedMatrix band{.axis = axis, .weights = std::vector(size, 1.0)};
    for (Index sample = 0; sample < size; ++sample)
      band.first.push_back(number[axis] * size + sample);
    whole = resample(whole, std::move(band));
  }
  return whole;
}

}  // namespace

Estimate estimate_far_field(const Geometry& geometry, double best_cost) {
  constexpr double few_samples = 12;
  const double pitch = std::max(geometry.from.x.sampling.pitch, geometry.from.y.sampling.pitch);
  if (std::abs(geometry.distance) < few_samples * pitch) return {};
  for (Index refinement = 1; refinement <= 64; refinement += (refinement + 1) / 2) {
    const Scheme scheme{.kind = Scheme::Kind::far_field,
                        .refinement = refinement,
                        .source = {lit_part(geometry.from.x), lit_part(geometry.from.y)}};
    const Geometry fine = working_leg(geometry, scheme);
    const Pair<Index> size{fine.from.x.sampling.size, fine.from.y.sampling.size};
    const double one_term = ScatteredSpectrum::cost(size, geometry.to.size, geometry.tolerance) +
                            sampling_cost * geometry.to.size.x * geometry.to.size.y;
    if (3 * one_term > best_cost) break;
    if (band_edges(fine, FarResponse(fine))) return with_tiles(scheme, fine, best_cost);
  }
  return {};
}

Propagated to_far_field(const Light& light, const Scheme& scheme,
                        const PerPlane<Geometry>& coarse) {
  const auto geometries =
      each(coarse, [&](const Geometry& geometry) { return working_leg(geometry, scheme); });
  const Geometry& any = geometries.values().front();
  const Pair<GridAxis> rulers{any.from.x.sampling, any.from.y.sampling};
  const auto typical =
      each(geometries, [&](const Geometry& whole) { return typical_tile(whole, scheme.tiles); });
  const PerPlane<Expansion> expansions = kept_expansions(light, typical);
  const auto tile_at = [&](Pair<Index> number) {
    return grid_of(
        {tile_of(rulers.x, scheme.tiles.x, number.x), tile_of(rulers.y, scheme.tiles.y, number.y)});
  };
  std::vector<Signal> factors(
      greatest(expansions, [](const Expansion& some) { return some.factors.cols(); }));
  for (Index term = 0; term < std::ssize(factors); ++term)
    factors[term] = factor_of(tile_at(0), expansions, term);

  Propagated propagated{.padded = Gridding(tile_at(0), any.tolerance).padded};
  propagated.boxes = each(geometries, [](const Geometry& geometry) {
    return Pair<PhaseSpaceBox>{line_at_output(geometry, Axis::x),
                               line_at_output(geometry, Axis::y)};
  });
  const auto edges = each(geometries, [](const Geometry& geometry) {
    return *band_edges(geometry, FarResponse(geometry));
  });
  const Signal whole = refined_envelope(light, rulers, any.tolerance);
  for (Index count = 0; count < scheme.tiles.x * scheme.tiles.y; ++count) {
    const Pair<Index> number{count % scheme.tiles.x, count / scheme.tiles.x};
    const Grid tile = tile_at(number);
    const auto responses =
        each(typical, [&](const Geometry& one) { return FarResponse(one).moved_to(tile.center); });
    const auto from_center = patterns_of(responses, [&](const Position& plane) {
      return [edge = edges.at(plane), boxes = propagated.boxes.at(plane), origin = tile.center,
              of_whole = FarResponse(geometries.at(plane))](const FarResponse& response,
                                                            Point output) {
        const Point place{output.x + origin.x, output.y + origin.y};
        const Point frequency = of_whole.frequency({}, of_whole.relative(place));
        if (std::abs(frequency.x) > edge.x || std::abs(frequency.y) > edge.y) return Complex();
        return response.from_center(output) *
               turn(-boxes.x.carrier.cycles(place.x) - boxes.y.carrier.cycles(place.y));
      };
    });
    const Signal part = sum_over_tile(samples_of_tile(whole, tile, number), tile, any, responses,
                                      expansions, factors) *
                        sample(any.to, from_center);
    propagated.envelope = count == 0 ? part : propagated.envelope + part;
  }
  return propagated;
}

}  // namespace undula::optics
