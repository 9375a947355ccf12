#include "optics/elements/real_lens/patches.hpp"

#include <numeric>

#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/low_pass.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {
namespace {

bool has_edge_waves(const PerPlane<FieldPoints>& fields) {
  return greatest(fields,
                  [](const FieldPoints& field) { return field.edge_waves.band.x() < endless; });
}

/// `count` samples along an axis from the one numbered `first`, which are zero outside the signal.
Signal cropped(const Signal& signal, Axis axis, Index first, Index count) {
  BandedMatrix band{axis, 1, std::vector<Index>(count), std::vector<double>(count, 1)};
  std::iota(band.first.begin(), band.first.end(), first);
  return resample(signal, std::move(band));
}

/// Where the rays of a range of field points arrive, and how much they magnify the pupil.
struct Landing {
  Rectangle places = nowhere;
  Vec2 magnification = Vec2::Zero();

  void include(const FieldPoints& field, const Vec2& place, bool must_pass) {
    for (const double along_y : {-1, 0, 1}) {
      for (const double along_x : {-1, 0, 1}) {
        const PupilRay ray{place, field.tilt + field.band.cwiseProduct(Vec2(along_x, along_y))};
        const RayMap::Image image = field.image(ray);
        if (image.is_lost() || (must_pass && !field.map.passes(field.traced_back(ray)))) continue;
        const Vec2 at = field.landing(image);
        places.x.include(at.x());
        places.y.include(at.y());
        if (along_x != 0 || along_y != 0 || !must_pass) continue;
        const Vec2 own = field.magnification(ray, image).cwiseAbs().colwise().sum();
        if (own.allFinite()) magnification = magnification.cwiseMax(own / field.map.to.scale);
      }
    }
  }
};

/// The windows spread the light a little past the lens's apertures, where the rays may be wild.
Landing landing_of(const FieldPoints& field, const Vec2& spread) {
  constexpr int spokes = 12;
  const Vec2 middle = middle_of(field.beam.extent);
  const Vec2 half = half_widths(field.beam.extent);
  Landing lit;
  Landing spilt;
  lit.include(field, middle, true);
  for (int spoke = 0; spoke < spokes; ++spoke) {
    const Vec2 way = vec(direction(full_turn * (spoke + 0.5) / spokes));
    for (const double share : {0.4, 0.7, 1.0, 1 / way.cwiseAbs().maxCoeff()})
      lit.include(field, middle + share * way.cwiseProduct(half - spread), true);
    spilt.include(field, middle + way.cwiseProduct(half - spread / 2), false);
  }
  for (const Axis axis : transverse_axes) {
    Interval& own = lit.places[axis];
    if (!own.is_empty()) own.include(spilt.places[axis] & around(own.middle(), own.width()));
  }
  return lit;
}

/// Equal patches over a range of the bins of the envelope's spectrum.
class Tiling {
 public:
  Tiling(const Light& light, const PerPlane<FieldPoints>& fields, const Rectangle& arriving,
         const Grid& output, double width)
      : light_(light),
        fields_(fields),
        arriving_(arriving),
        output_(output),
        sharpness_(std::log(10 / accuracy_of(light))),
        bins_(frequencies(light.grid(), {padded_size(1.25 * light.grid().size.x),
                                         padded_size(1.25 * light.grid().size.y)})) {
    const double beam_band =
        greatest(fields, [](const FieldPoints& field) { return field.edge_waves.band.maxCoeff(); });
    for (const Axis axis : transverse_axes) {
      const double bin = bins_.pitch[axis];
      counts_[axis] = std::lround(std::ceil(arriving[axis].width() / width));
      step_[axis] = std::lround(std::ceil(arriving[axis].width() / bin / counts_[axis]));
      // The light that an edge of a window spreads stays within the padding.
      edge_[axis] = std::max(sharpness_ / (0.1 * std::numbers::pi), step_[axis] / 4.0);
      step_[axis] += std::lround(std::ceil(edge_[axis] / counts_[axis]));
      first_[axis] =
          std::lround(arriving[axis].middle() / bin - step_[axis] * (counts_[axis] - 1) / 2.0);
      if (beam_band < width / 4) put_beam_in_a_middle(axis);
    }
  }

  /// Whether the patches overlap so much that narrower ones would gain nothing.
  bool is_finest() const { return step_.x < edge_.x && step_.y < edge_.y; }

  /// An estimate, from the patches at the corners and in the middle of the light's band.
  double work() const {
    double total = 0;
    int tried = 0;
    std::vector<Pair<Index>> seen;
    for (const Vec2& corner : {Vec2(0, 0), Vec2(-1, -1), Vec2(0.7, 0.7), Vec2(0, 1)}) {
      const Vec2 at = corner.cwiseProduct(fields_.values().front().band);
      const auto nearest = [&](Axis axis, double frequency) {
        const Index number =
            std::lround((frequency / bins_.pitch[axis] - first_[axis]) / step_[axis]);
        return std::clamp<Index>(number, 0, counts_[axis] - 1);
      };
      const Pair<Index> number{nearest(Axis::x, at.x()), nearest(Axis::y, at.y())};
      if (std::ranges::count(seen, number) > 0) continue;
      seen.push_back(number);
      const std::optional<FieldPatch> patch = laid_out(number);
      if (!patch) continue;
      total += patch->work();
      ++tried;
    }
    return tried == 0 ? endless : std::min(total / tried * counts_.x * counts_.y, endless);
  }

  std::vector<FieldPatch> patches() const {
    const Signal spectrum = to_spectrum(light_.envelope, bins_.size);
    std::vector<FieldPatch> all;
    for (Index row = 0; row < counts_.y; ++row) {
      for (Index column = 0; column < counts_.x; ++column) {
        std::optional<FieldPatch> patch = laid_out({column, row});
        if (!patch) continue;
        patch->light.envelope = cut_out(spectrum, {column, row}, patch->light.grid());
        all.push_back(std::move(*patch));
      }
    }
    return all;
  }

 private:
  /// Amid the faint waves from edges, the beam then rides on its own rays.
  void put_beam_in_a_middle(Axis axis) {
    const auto steps_to = [&](double frequency) {
      return std::lround((frequency / bins_.pitch[axis] + 0.4 * edge_[axis]) / step_[axis]);
    };
    first_[axis] = -steps_to(-arriving_[axis].low) * step_[axis];
    counts_[axis] = steps_to(-arriving_[axis].low) + 1 + steps_to(arriving_[axis].high);
  }

  Index bin_of(Pair<Index> number, Axis axis) const {
    return first_[axis] + number[axis] * step_[axis];
  }
  double width_of(Axis axis) const { return step_[axis] + edge_[axis]; }
  /// How far the windows' edges spread the light in the pupil.
  double spread(Axis axis) const {
    return sharpness_ / (std::numbers::pi * edge_[axis] * bins_.pitch[axis]);
  }

  FieldPoints points_of(FieldPoints field, Pair<Index> number) const {
    for (const int entry : {0, 1}) {
      const Axis axis = transverse_axes.at(entry);
      field.tilt[entry] += bin_of(number, axis) * bins_.pitch[axis];
      // The window has all but ended before this.
      field.band[entry] = (width_of(axis) - 0.15 * edge_[axis]) / 2 * bins_.pitch[axis];
      field.beam.extent[axis] = field.beam.extent[axis] + around(0, spread(axis));
    }
    return field;
  }

  /// All but its samples, if it reaches the output.
  std::optional<FieldPatch> laid_out(Pair<Index> number) const {
    auto fields = each(fields_, [&](const FieldPoints& field) { return points_of(field, number); });
    Pair<GridAxis> image;
    Light light = light_;
    Grid& grid = light.frame.grid;
    const auto landings = each(fields, [&](const FieldPoints& field) {
      return landing_of(field, {spread(Axis::x), spread(Axis::y)});
    });
    for (const int entry : {0, 1}) {
      const Axis axis = transverse_axes.at(entry);
      Interval lit = nowhere;
      for (const Landing& landing : landings.values()) lit.include(landing.places[axis]);
      const double per_bin = bins_.pitch[axis] / greatest(landings, [&](const Landing& landing) {
                               return std::max(landing.magnification[entry], 1 / endless);
                             });
      // The waves reach some lobes past their rays.
      constexpr double lobes = 8;
      if (!lit.is_empty() && per_bin < output_.width(axis)) lit = lit + around(0, lobes * per_bin);
      const std::optional<GridAxis> reached = samples_within({output_, axis}, lit);
      if (!reached) return std::nullopt;
      image[axis] = *reached;
      // A sum over samples repeats, and no repetition may fall on the image.
      const double apart = (lit - reached->span()).farthest() / per_bin;
      grid.size[axis] = padded_size(std::max(apart, width_of(axis) + 2 * lobes));
      grid.pitch[axis] = 1 / (bins_.pitch[axis] * grid.size[axis]);
    }
    light.carrier = each(fields, [](const FieldPoints& field) {
      return Pair<Carrier>{{field.tilt.x()}, {field.tilt.y()}};
    });
    if (counts_ == Pair<Index>(1) && fields.values().front().aim) {
      // What lies in the window's soft edges does not arrive.
      fields = each(fields, [&](FieldPoints field) {
        field.band = half_widths(arriving_) + vec(bins_.pitch);
        return field;
      });
    }
    FieldPatch patch{light, fields, Nodes(light, fields), grid_of(image), grid.size};
    if (patch.nodes.terms() < endless) take_fewer_samples(patch);
    return patch;
  }

  /// The interpolation needs only the window's band, and what its masks add to that.
  void take_fewer_samples(FieldPatch& patch) const {
    const double of_masks = 12 + 3 * std::max(patch.nodes.counts.x, patch.nodes.counts.y);
    Grid& grid = patch.light.frame.grid;
    for (const Axis axis : transverse_axes) {
      grid.size[axis] = std::min(grid.size[axis], padded_size(width_of(axis) + 2 * of_masks));
      grid.pitch[axis] = 1 / (bins_.pitch[axis] * grid.size[axis]);
    }
  }

  Signal cut_out(Signal spectrum, Pair<Index> number, const Grid& grid) const {
    for (const Axis axis : {Axis::y, Axis::x}) {
      const Index bin = bin_of(number, axis);
      const Index size = grid.size[axis];
      const Complex scale = turn(-bin * bins_.pitch[axis] * grid.center[axis]) * (1.0 * size) /
                            (1.0 * bins_.size[axis]);
      const Profile window = [scale, half = step_[axis] / 2.0, edge = edge_[axis] / 2,
                              sharpness = sharpness_](double at) {
        return scale * (soft_step((at + half) / edge, sharpness) -
                        soft_step((at - half) / edge, sharpness));
      };
      spectrum = cropped(spectrum, axis, bins_.size[axis] / 2 + bin - size / 2, size) *
                 sample({grid.size, 1.0}, axis, PerPlane<Profile>(window));
    }
    return from_spectrum(spectrum, grid.size);
  }

  const Light& light_;
  const PerPlane<FieldPoints>& fields_;
  Rectangle arriving_;
  Grid output_;
  double sharpness_;
  Grid bins_;
  Pair<Index> counts_;
  /// In bins: the middle of the first patch, the step to the next, and a window's soft edge.
  Pair<Index> first_;
  Pair<Index> step_;
  Pair<double> edge_;
};

}  // namespace

Light FieldPatch::to_be_summed(const Signal& envelope) const {
  Light result = light;
  result.envelope = envelope;
  const Pair<Index> size = light.grid().size;
  if (summed.x <= size.x && summed.y <= size.y) return result;
  Signal spectrum = to_spectrum(envelope, size);
  for (const Axis axis : transverse_axes) {
    spectrum = cropped(spectrum, axis, size[axis] / 2 - summed[axis] / 2, summed[axis]);
    result.frame.grid.pitch[axis] = light.grid().width(axis) / summed[axis];
  }
  result.frame.grid.size = summed;
  result.envelope = from_spectrum(spectrum, summed) * (1.0 * summed.x * summed.y / size.x / size.y);
  return result;
}

double FieldPatch::work() const {
  constexpr double of_a_fit = 15000;
  constexpr double terms_of_the_sum = 5;
  const Grid& grid = light.grid();
  if (!nodes.fit(grid)) return endless;
  const double samples = 1.0 * grid.size.x * grid.size.y;
  return nodes.terms() * (of_a_fit + samples) +
         terms_of_the_sum * (of_a_fit + std::max(samples, 1.0 * summed.x * summed.y));
}

bool FieldPatch::is_worth_cutting() const {
  // The waves from edges cover the whole pupil in each patch, so patches save less of their work.
  const double little_work = has_edge_waves(fields) ? 1 << 23 : 1 << 21;
  // A patch's window has edges of some tens of bins, so a narrower band cannot be cut.
  constexpr double fewest_bins = 32;
  const double bins = greatest(fields, [&](const FieldPoints& field) {
    return 2 * std::max(field.band.x() * light.grid().width(Axis::x),
                        field.band.y() * light.grid().width(Axis::y));
  });
  return work() >= little_work && nodes.terms() > 9 && bins >= fewest_bins;
}

bool may_reach(FieldPoints field, const Grid& output) {
  if (!field.beam.is_smooth) return true;
  field.band = field.beam.band;
  const Rectangle lit = landing_of(field, Vec2::Zero()).places;
  return std::ranges::all_of(transverse_axes, [&](Axis axis) {
    return !(around(lit[axis].middle(), 0.6 * lit[axis].width()) & window_of(output)[axis])
                .is_empty();
  });
}

std::optional<GridAxis> samples_within(const GridAxis& all, const Interval& lit) {
  const Interval span = lit & all.window();
  if (span.is_empty()) return std::nullopt;
  const auto [first, last] = whole_numbers_between(
      (span.low - all.at(0)) / all.pitch, (span.high - all.at(0)) / all.pitch, {0, all.size - 1});
  if (first > last) return std::nullopt;
  const Index count = last - first + 1;
  return count == all.size ? all : GridAxis(count, all.pitch, all.at(first + count / 2));
}

std::optional<std::vector<FieldPatch>> in_patches(const Light& light,
                                                  const PerPlane<FieldPoints>& fields,
                                                  const Rectangle& arriving, const Grid& output,
                                                  double most_work) {
  if (arriving.x.width() <= 0 || arriving.y.width() <= 0) return std::nullopt;
  std::optional<Tiling> best;
  double least = endless / 10;
  for (const int count : {1, 2, 3, 4, 6, 8, 11, 16, 22, 32}) {
    const double width = std::max(arriving.x.width(), arriving.y.width()) / count * (1 + 1e-9);
    const Tiling tiling(light, fields, arriving, output, width);
    const double work = tiling.work();
    if (work < std::min(least, most_work)) best.emplace(tiling);
    if (tiling.is_finest() || (work > 1.2 * least && work < endless / 10)) break;
    least = std::min(least, work);
  }
  return best ? std::optional(best->patches()) : std::nullopt;
}

Signal pasted(const std::vector<FieldPatch>& patches, const Grid& output,
              const std::function<Signal(const FieldPatch&)>& image_of) {
  Signal total;
  for (const FieldPatch& patch : patches) {
    Signal image = image_of(patch);
    for (const Axis axis : transverse_axes) {
      const GridAxis own(patch.image, axis);
      const GridAxis all(output, axis);
      if (own != all)
        image = cropped(image, axis, std::lround((all.at(0) - own.at(0)) / all.pitch), all.size);
    }
    total = total.given() ? total + image : image;
  }
  return total;
}

}  // namespace undula::optics
