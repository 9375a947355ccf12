#include "optics/elements/real_lens/field_dependence.hpp"

#include <fmt/core.h>

#include <map>

#include "optics/elements/real_lens/polynomials.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {
namespace {

/// The terms of the sum may have so many samples in all, and are never more than 32 × 32.
constexpr double most_samples = 1 << 28;
constexpr std::array node_counts{1, 3, 4, 5, 7, 9, 12, 16, 20, 26, 32};

constexpr int too_many = 1 << 20;

/// The logarithm of the most by which a mask may raise the amplitude.
constexpr double greatest_growth = 0.7;

double tolerance_of(const Light& light) { return accuracy_of(light) / 2; }

/// The exponentials of fits. A fit may say anything where there are no rays, but must not make
/// light there.
Signal exponential(const Grid& grid, const PerPlane<SmoothFit>& fits) {
  return phasor(sampled_map(grid, each(fits, [](const SmoothFit& fit) {
                              return Pattern([fit](double x, double y) {
                                const Complex logarithm = fit({x, y});
                                return Complex(logarithm.imag(),
                                               -std::min(logarithm.real(), greatest_growth));
                              });
                            })));
}

/// Compares the residuals of a few rays with what becomes of them.
class Probes {
 public:
  Probes(const FieldPoints& field, std::size_t entries)
      : field_(field), chief_(field.riding(field.map.chief)) {
    const std::vector<Vec2> places = field.map.open_points(field.beam.lit, 2);
    for (std::size_t probe = 0; probe < places.size(); probe += 3)
      rays_.push_back(field.riding(places[probe], entries));
  }

  /// The greatest `error(residual)` at the ends of the band.
  template <class Error>
  double at_ends(std::size_t entries, const Error& error) const {
    double most = 0;
    for (const FieldPoints::Riding& ray : rays_) {
      for (const Vec2& end : {Vec2(1, 0), Vec2(0, 1), Vec2(-1, 0.7), Vec2(0.7, -1)})
        most = std::fmax(most, error(field_.residual(ray, frequency_at(end), entries)));
    }
    return most;
  }

  /// Whether some light of the band gets through the lens where no ray of the tilt can stand for
  /// it.
  bool has_stray_light() const {
    for (const FieldPoints::Riding& riding : rays_) {
      for (const Vec2& corner : {Vec2(1, 1), Vec2(-1, 1), Vec2(1, -1), Vec2(-1, -1)}) {
        const PupilRay ray{riding.place, frequency_at(corner)};
        const bool passes = !field_.image(ray).is_lost() && !riding.image.is_lost() &&
                            field_.map.passes(field_.traced_back(ray));
        if (passes && !(field_.residual(riding, ray.frequency).logarithm.real() < greatest_growth))
          return true;
      }
    }
    return false;
  }

  /// Whether `count` frequencies along an axis are enough, once what the chief ray lacks is taken
  /// out.
  bool interpolates(int axis, int count, std::size_t entries, double tolerance) const {
    const EdgeWaves& edges = field_.edge_waves;
    const Vec2 end_of_beam = (edges.tilt + edges.band - field_.tilt)
                                 .cwiseQuotient(field_.band.cwiseMax(1 / endless))
                                 .cwiseMax(-1)
                                 .cwiseMin(1);
    std::vector tests{-1.0, 1.0, std::sin(std::numbers::pi * (count % 2) / (2 * count))};
    if (std::abs(end_of_beam[axis]) < 1) tests.push_back(end_of_beam[axis]);
    for (const double across : {0.7, 0.0}) {
      const auto share = [&](double at) -> Vec2 {
        return at * Vec2::Unit(axis) + across * Vec2::Unit(1 - axis);
      };
      for (const double test : tests) {
        Eigen::VectorXcd error = factors_at(share(test), entries);
        for (int node = 0; node < count; ++node) {
          error -=
              factors_at(share(chebyshev_node(node, count)), entries) * lagrange(node, count, test);
        }
        if ((error.array().abs() * edges.weight(frequency_at(share(test))) > tolerance).any())
          return false;
      }
    }
    return true;
  }

 private:
  Vec2 frequency_at(const Vec2& share) const {
    return field_.tilt + share.cwiseProduct(field_.band);
  }

  /// All calls must have the same `entries`.
  const Eigen::VectorXcd& factors_at(const Vec2& share, std::size_t entries) const {
    Eigen::VectorXcd& factors = known_[{share.x(), share.y()}];
    if (factors.size() > 0) return factors;
    const Complex common = field_.residual(chief_, frequency_at(share)).logarithm;
    const std::size_t count = std::max<std::size_t>(entries, 1);
    factors.resize(static_cast<Index>(rays_.size() * count));
    Index next = 0;
    for (const FieldPoints::Riding& ray : rays_) {
      const auto [logarithm, jones] = field_.residual(ray, frequency_at(share), entries);
      for (const Complex entry : std::span(jones).first(count))
        factors[next++] = std::exp(logarithm - common) * entry;
    }
    return factors;
  }

  const FieldPoints& field_;
  FieldPoints::Riding chief_;
  std::vector<FieldPoints::Riding> rays_;
  mutable std::map<std::pair<double, double>, Eigen::VectorXcd> known_;
};

/// Room for how far the filters move the light.
Pair<Index> padded_for(const Grid& grid) {
  return {padded_size(1.25 * grid.size.x + 16), padded_size(1.25 * grid.size.y + 16)};
}

/// Narrows the bands until their terms are affordable, and returns the share that is left.
double narrow(const Light& light, PerPlane<FieldPoints>& fields, Nodes& nodes) {
  static constexpr double factor = 0.7;
  double share = 1;
  for (; !nodes.fit(light.grid()) && share > 1e-6; nodes = Nodes(light, fields)) {
    share *= factor;
    fields = each(fields, [](FieldPoints field) {
      field.band *= factor;
      return field;
    });
  }
  return share;
}

/// Warns of light between the narrowed band and the whole one.
void watch_band(const Light& light, const PerPlane<FieldPoints>& fields, double share,
                const Light& whole) {
  const Pair<Index> padded = padded_for(light.grid());
  const Signal beyond =
      sample(frequencies(light.grid(), padded), each(fields, [&](const FieldPoints& field) {
               return Pattern([band = field.band, share](double fx, double fy) {
                 const double excess = std::max(std::abs(fx) / band.x(), std::abs(fy) / band.y());
                 return excess > 1 && excess * share <= 1 ? 1.0 : 0.0;
               });
             }));
  const auto cell = [](const Light& any) { return any.grid().pitch.x * any.grid().pitch.y; };
  whole.warn_if(
      fourier_filter(light.envelope, beyond, light.grid().size),
      accuracy_of(light) * cell(whole) / cell(light),
      fmt::format("the lens's aberrations change so much across the field of view that only "
                  "the middle {:.2g} % of it gets its own; image a smaller part at a time, "
                  "or raise accuracy",
                  100 * share));
}

Signal lagrange_filter(const Grid& bins, const PerPlane<FieldPoints>& fields, Axis axis, int number,
                       int count) {
  return sample(
      bins, axis, each(fields, [&](const FieldPoints& field) {
        const double band = std::max(field.band[axis == Axis::x ? 0 : 1], 1 / endless);
        return Profile([=](double frequency) { return lagrange(number, count, frequency / band); });
      }));
}

Signal mask_for(const Light& light, const PerPlane<FieldPoints>& fields,
                const PerPlane<SmoothFit>& commons, const Vec2& node) {
  return exponential(light.grid(), light.per_plane([&](const Plane& plane) {
    const FieldPoints& field = plane(fields);
    const Vec2 frequency = node.cwiseProduct(field.band);
    const Complex common = plane(commons)(frequency);
    const Rectangle box = field.steep_part.value_or(field.beam.extent);
    return SmoothFit(middle_of(box), half_widths(box), tolerance_of(light) / 8,
                     [&](const Vec2& place) {
                       return field.residual({place, field.tilt + frequency}).logarithm - common;
                     });
  }));
}

Signal jones_for(const Light& light, const PerPlane<FieldPoints>& fields, const Vec2& node,
                 std::size_t entries) {
  const auto matrices = each(fields, [&](const FieldPoints& field) {
    const Rectangle box = field.steep_part.value_or(field.beam.extent);
    std::vector<SmoothFit> fits;
    fits.reserve(entries);
    for (std::size_t entry = 0; entry < entries; ++entry) {
      fits.emplace_back(
          middle_of(box), half_widths(box), tolerance_of(light) / 8, [&](const Vec2& place) {
            const auto [logarithm, jones] =
                field.residual({place, field.tilt + node.cwiseProduct(field.band)}, entries);
            return std::isnan(logarithm.real()) ? logarithm : jones.at(entry);
          });
    }
    return MatrixPattern([fits](double x, double y) {
      std::array<Complex, 9> matrix{};
      for (std::size_t entry = 0; entry < fits.size(); ++entry) matrix[entry] = fits[entry]({x, y});
      return matrix;
    });
  });
  return sample_matrix(light.grid(), matrices, static_cast<Index>(entries));
}

}  // namespace

Nodes::Nodes(const Light& light, const PerPlane<FieldPoints>& fields) {
  if (greatest(fields, [](const FieldPoints& field) {
        return field.band.maxCoeff() > field.edge_waves.sound_turn;
      })) {
    counts = too_many;
    return;
  }
  const double tolerance = tolerance_of(light);
  const auto all_entries = static_cast<std::size_t>(light.components() * light.components());
  const auto probes =
      each(fields, [&](const FieldPoints& field) { return Probes(field, all_entries); });
  const auto at_ends = [&](std::size_t count, const auto& error) {
    return greatest(probes, [&](const Probes& own) { return own.at_ends(count, error); });
  };
  const double of_jones = at_ends(all_entries, [](const FieldPoints::Residual& residual) {
    const auto& [a, b, c, d] = residual.jones;
    return std::max({std::abs(a - 1.0), std::abs(b), std::abs(c), std::abs(d - 1.0)});
  });
  if (of_jones > tolerance) entries = all_entries;
  const double of_paths = at_ends(0, [](const FieldPoints::Residual& residual) {
    return std::abs(std::exp(residual.logarithm) - 1.0);
  });
  if (entries == 0 && of_paths <= tolerance) return;
  if (greatest(probes, std::mem_fn(&Probes::has_stray_light))) {
    counts = too_many;
    return;
  }
  const auto along = [&](int axis) {
    return greatest(probes, [&](const Probes& own) -> int {
      const auto enough = std::ranges::find_if(node_counts, [&](int count) {
        return own.interpolates(axis, count, entries, tolerance);
      });
      return enough != node_counts.end() ? *enough : too_many;
    });
  };
  counts = {along(0), along(1)};
}

double Nodes::terms() const {
  return std::max(counts.x, counts.y) == too_many ? endless : counts.x * counts.y;
}

bool Nodes::fit(const Grid& grid) const {
  return terms() <= std::max(most_samples / grid.size.x / grid.size.y, 9.0);
}

Signal with_field_dependence(const Light& light, PerPlane<FieldPoints> fields, Nodes nodes,
                             const Light& whole) {
  const double share = narrow(light, fields, nodes);
  if (share < 1) watch_band(light, fields, share, whole);
  if (nodes.terms() == 0) return light.envelope;
  const Grid bins = frequencies(light.grid(), padded_for(light.grid()));
  const auto commons = each(fields, [&](const FieldPoints& field) {
    const FieldPoints::Riding chief = field.riding(field.map.chief);
    return SmoothFit(Vec2::Zero(), field.band, tolerance_of(light) / 100,
                     [&](const Vec2& frequency) {
                       return field.residual(chief, field.tilt + frequency).logarithm;
                     });
  });
  const Signal common = exponential(bins, commons);
  const auto [columns, rows] = nodes.counts;
  Signal total;
  for (int row = 0; row < rows; ++row) {
    const Signal of_row = common * lagrange_filter(bins, fields, Axis::y, row, rows);
    for (int column = 0; column < columns; ++column) {
      const Signal filter = of_row * lagrange_filter(bins, fields, Axis::x, column, columns);
      const Vec2 node(chebyshev_node(column, columns), chebyshev_node(row, rows));
      Signal term = fourier_filter(light.envelope, filter, light.grid().size) *
                    mask_for(light, fields, commons, node);
      if (nodes.entries > 0) {
        const Signal jones = jones_for(light, fields, node, nodes.entries);
        term = nodes.entries == 1 ? term * jones : mix(jones, term);
      }
      total = total.given() ? total + term : term;
    }
  }
  return total;
}

}  // namespace undula::optics
