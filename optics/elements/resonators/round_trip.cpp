#include "optics/elements/resonators/round_trip.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "optics/elements/resonators/arnoldi.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/loops.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/solvers.hpp"
#include "undula/optics/toolkit/working_grids.hpp"
#include "undula/optics/windows.hpp"

namespace undula::optics {
namespace {

using Eigen::VectorXcd;

/// The element that owns the round trip gives its warnings, judged for the modes alone.
Options without_warnings(Options options = {}) {
  options.on_warning = [](const std::string&) {};
  return options;
}

/// An element that is only a function.
struct Step {
  std::function<Light(const Light&)> lower;
  static constexpr Role role = Role::discrete;
};

/// The steps as they are within one that works on samples: they start and end on the stated grid.
Light round_the_trip(const System& steps, Light light) {
  // Modes are resolved, hard edges apart, or else they draw a warning.
  if (is_continuous(light)) light.footprint = Pair<Footprint>(Footprint{.band = {0}});
  light = anywhere(light);
  return sampled(steps.lower(light), {.detail = Demand::Detail::samples, .needs_phase = true});
}

/// A Step whose steps count as the system's own in messages.
struct Group {
  std::function<Light(const Light&)> lower;
  Description describe() { return {}; }
};

Shape mode_shape(const RoundTrip& trip) {
  const Pair<Index> size = trip.frame.grid.size;
  return {.x = size.x, .y = size.y, .polarization = trip.components};
}

Index mode_bytes(const RoundTrip& trip) {
  return sample_count(mode_shape(trip)) * Index{sizeof(Complex)};
}

/// A field to plan with, which takes no memory. It is in double precision for every scene, since
/// the modes of a good resonator differ in loss by less than single precision can show.
Field blank_field(const RoundTrip& trip, const Spectrum& spectrum) {
  const Shape shape = mode_shape(trip).with(Axis::wavelength, spectrum.size());
  return {Array(Shape{}, SampleType::complex128).broadcast_to(shape), trip.frame.grid, spectrum};
}

/// Allows for the rounding of a pitch that has been through lenses.
bool is_same_grid(const Grid& first, const Grid& second) {
  return first.size == second.size && std::ranges::all_of(transverse_axes, [&](Axis axis) {
           return std::abs(first.width(axis) - second.width(axis)) +
                      std::abs(first.center[axis] - second.center[axis]) <=
                  1e-12 * first.width(axis);
         });
}

void require_return(const RoundTrip& trip, const Frame& back, const Shape& shape) {
  const Grid& grid = trip.frame.grid;
  if (!is_same_grid(grid, back.grid)) {
    throw InputError(fmt::format(
        "the round trip starts on a grid of {} about ({:g}, {:g}) m and ends on one of {} about "
        "({:g}, {:g}) m; give its last propagation or lens the first as its output",
        to_string(grid), grid.center.x, grid.center.y, to_string(back.grid), back.grid.center.x,
        back.grid.center.y));
  }
  if (back.spectrum.index != trip.frame.spectrum.index) {
    throw InputError("the round trip ends in another medium than it starts in; add an interface");
  }
  if (shape.polarization != trip.components) {
    throw InputError(
        fmt::format("the round trip takes {} polarization components and gives back {}",
                    trip.components, shape.polarization));
  }
  if (shape.z > 1 || shape.batch > 1) {
    throw InputError(
        "the round trip has a batch or several distances, and must be one resonator; use a sweep");
  }
}

/// Plans the steps without running them. Returns the bytes that their plan takes.
Index checked_bytes(const RoundTrip& trip) {
  const auto inspected = [&](const Light& entering) {
    Light back = round_the_trip(trip.steps, entering);
    require_return(trip, back.frame, back.shape());
    if (!is_linear(back.envelope, entering.envelope)) {
      throw InputError(
          "the round trip is not linear in the field, so it has no eigenmodes; leave out "
          "saturation and other nonlinear steps, or use repeat");
    }
    if (const std::optional<RecordInfo> record = first_record(back)) {
      throw InputError(
          fmt::format("the round trip records \"{}\"; record the modes in the steps after this one",
                      record->name));
    }
    return back;
  };
  return System{Group{inspected}}
      .check(blank_field(trip, trip.frame.spectrum), trip.sampling)
      .memory;
}

/// None if the steps refuse this light or this grid.
std::optional<Index> bytes_if_accepted(const RoundTrip& trip) {
  try {
    return checked_bytes(trip);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// Steps tell scalar light to get a polarization from its source, which here has another key.
Index bytes_of_round_trip(RoundTrip trip) {
  if (trip.components > 1) return checked_bytes(trip);
  if (const std::optional<Index> bytes = bytes_if_accepted(trip)) return *bytes;
  trip.components = 2;
  if (bytes_if_accepted(trip)) {
    throw InputError("the round trip acts on polarization; set polarized = true");
  }
  trip.components = 1;
  return checked_bytes(trip);
}

/// The same at half the pitch. Steps with maps or grids of their own refuse it.
RoundTrip refined(RoundTrip trip) {
  Grid& grid = trip.frame.grid;
  for (const Axis axis : transverse_axes) {
    if (grid.size[axis] == 1) continue;
    grid.size[axis] *= 2;
    grid.pitch[axis] /= 2;
  }
  return trip;
}

Spectrum spectrum_at(const RoundTrip& trip, Index wavelength) {
  const Spectrum& all = trip.frame.spectrum;
  Spectrum one = Spectrum(all.wavelengths[wavelength]).in_medium(all.index[wavelength]);
  one.medium = all.medium;
  return one;
}

/// Plans the round trip for one of its wavelengths. The steps still see the whole spectrum, on
/// which their maps and their design wavelengths depend.
Plan plan_at(const RoundTrip& trip, Index wavelength) {
  const Spectrum& all = trip.frame.spectrum;
  const Spectrum one = spectrum_at(trip, wavelength);
  // The plan may lower its steps again.
  const Group once{
      [steps = trip.steps](const Light& light) { return round_the_trip(steps, light); }};
  const Options options = without_warnings(trip.sampling);
  if (all.size() == 1) return System{once}.plan(blank_field(trip, one), options);
  const auto widen = [=](Light light) {
    light.frame.spectrum = all;
    return light;
  };
  const auto select = [=](const Light& light) {
    const Signal field = light.field();
    const auto is_other = tabulate({.wavelength = all.size()}, [&](const Position& plane) {
      return Index{plane.wavelength != wavelength};
    });
    Light selected = light;
    selected.envelope =
        sum(choose({field, broadcast_to(Complex(0), field.shape())}, is_other), {Axis::wavelength});
    selected.frame = {light.grid(), one};
    selected.carrier = Pair<Carrier>{};
    selected.footprint = Pair<Footprint>{};
    return selected;
  };
  return System{Step{widen}, once, Step{select}}.plan(blank_field(trip, one), options);
}

/// The round trip at one wavelength, as an operator on samples in the order of memory.
class TripOperator {
 public:
  TripOperator(const RoundTrip& trip, Index wavelength)
      : frame_{trip.frame.grid, spectrum_at(trip, wavelength)},
        shape_(mode_shape(trip)),
        plan_(plan_at(trip, wavelength)) {}

  VectorXcd operator()(const VectorXcd& vector) {
    poll_progress();
    VectorXcd image(vector.size());
    plan_.run(field_of(vector), {Array::view(image.data(), shape_), frame_});
    return image;
  }

  Field field_of(const VectorXcd& vector) const {
    return {Array::view(vector.data(), shape_), frame_};
  }
  void refresh() { plan_.refresh(); }

 private:
  Frame frame_;
  Shape shape_;
  Plan plan_;
};

VectorXcd resampled(const Field& mode, const Grid& grid) {
  const Field moved =
      System{Resample{{grid.size, grid.pitch, grid.center}}}(mode, without_warnings());
  return VectorXcd::Map(moved.samples().data<const Complex>(), sample_count(moved.shape()))
      .normalized();
}

/// `function(position)` for each sample of a mode, in the order of memory.
Eigen::VectorXd over_samples(const Shape& shape,
                             const std::function<double(const Position&)>& function) {
  Eigen::VectorXd values(sample_count(shape));
  for (Index number = 0; number < values.size(); ++number) {
    values[number] = function({.x = number % shape.x,
                               .y = number / shape.x % shape.y,
                               .polarization = number / (shape.x * shape.y)});
  }
  return values;
}

/// A second moment that counts y a little more than x, and Ey a little more than Ex. Degenerate
/// modes then come out as Hermite–Gauss modes along the axes, with x before y.
Eigen::VectorXd skewed_moment(const RoundTrip& trip) {
  Grid centered = trip.frame.grid;
  centered.center = 0.0;
  return over_samples(mode_shape(trip), [&](const Position& sample) {
    const double x = centered.coordinate(Axis::x, sample.x);
    const double y = centered.coordinate(Axis::y, sample.y);
    return (x * x + 1.1 * y * y) * (1 + 0.001 * static_cast<double>(sample.polarization));
  });
}

/// Rises to 1 over the last few samples of the window. An axis too short for that has no rim.
Eigen::VectorXd window_rim(const Shape& shape) {
  constexpr Index depth = 3;
  return over_samples(shape, [&](const Position& sample) {
    Index inside = depth;
    for (const Axis axis : transverse_axes) {
      if (shape[axis] <= 2 * depth) continue;
      inside = std::min({inside, sample[axis], shape[axis] - 1 - sample[axis]});
    }
    return 1 - static_cast<double>(inside) / depth;
  });
}

/// The mode with unit power, and real and positive at its peak. Of lobes that are as good as equal
/// the first counts, so that rounding does not choose among them.
VectorXcd normalised(const VectorXcd& mode, const Grid& grid) {
  const double level = 0.999 * mode.cwiseAbs2().maxCoeff();
  const Complex peak = *std::find_if(mode.data(), mode.data() + mode.size(),
                                     [&](Complex sample) { return std::norm(sample) >= level; });
  return mode * (std::abs(peak) / peak / std::sqrt(grid.pitch.x * grid.pitch.y));
}

/// The samples of ResonatorModes at one wavelength.
struct Solution {
  Array fields;
  Array eigenvalues;
  Array rim_feedback;
  Array doubtful_order;
  /// What the round trip made of a fixed field when these were found.
  VectorXcd response;
};

/// Finds the modes on demand, and keeps them.
class ModeSolver {
 public:
  ModeSolver(RoundTrip trip, Index count, double tolerance)
      : trip_(std::move(trip)),
        count_(count),
        tolerance_(tolerance),
        operators_(trip_.frame.spectrum.size()),
        solutions_(trip_.frame.spectrum.size()) {
    // Each wavelength keeps its plan, its modes and a response.
    const Index field = mode_bytes(trip_);
    bytes_ = vectors_kept(count) * field +
             trip_.frame.spectrum.size() * (bytes_of_round_trip(trip_) + (count + 1) * field);
    const std::optional<Index> finer_plan = bytes_if_accepted(refined(trip_));
    can_refine_ = finer_plan.has_value();
    if (can_refine_) bytes_ += *finer_plan + 3 * mode_bytes(refined(trip_));
  }

  /// What it takes, unless it has to search further or on a finer grid.
  Index bytes() const { return bytes_; }

  /// The samples of a map in the round trip may change between the runs of a plan. One trip tells
  /// whether they have, and the modes are then found again.
  Array samples(Array Solution::* part, Index wavelength) {
    const std::scoped_lock lock(mutex_);
    std::optional<TripOperator>& trip = operators_[wavelength];
    if (!trip) trip.emplace(trip_, wavelength);
    trip->refresh();
    VectorXcd response = (*trip)(noise_vector(sample_count(mode_shape(trip_)), 0));
    Solution& kept = solutions_[wavelength];
    if (kept.fields.empty() || (response - kept.response).norm() > 1e-13 * response.norm()) {
      const std::optional<Eigensolution> quick = on_stated_grid(*trip, response, wavelength);
      kept = solution(quick ? *quick : ordered_eigenpairs(*trip, wavelength), *trip);
      kept.response = std::move(response);
    }
    return kept.*part;
  }

 private:
  /// A trip on working grids must serve any light in the window, and is far dearer than one on the
  /// stated grid. That one's modes are taken if a few true trips correct them.
  std::optional<Eigensolution> on_stated_grid(TripOperator& apply, const VectorXcd& response,
                                              Index wavelength) const {
    if (trip_.sampling.sampling == Sampling::grid) return std::nullopt;
    RoundTrip discrete = trip_;
    discrete.sampling.sampling = Sampling::grid;
    try {
      TripOperator quick(discrete, wavelength);
      const VectorXcd noise = noise_vector(response.size(), 0);
      if ((quick(noise) - response).norm() <= 1e-13 * response.norm()) return std::nullopt;
      return corrected(eigenpairs(discrete, quick, wavelength, 0),
                       {.apply = std::ref(apply), .count = count_, .tolerance = tolerance_});
    } catch (const InputError&) {
      return std::nullopt;  // The true trip may yet have modes.
    }
  }

  /// Where the sampling has changed the order of the modes, a finer grid finds them if that fits.
  Eigensolution ordered_eigenpairs(TripOperator& apply, Index wavelength) const {
    Eigensolution found = eigenpairs(trip_, apply, wavelength, spare_memory());
    const Index spare = spare_memory() - 3 * bytes_;
    if (!found.is_order_doubtful || spare < 0) return found;
    const RoundTrip fine = refined(trip_);
    TripOperator finer(fine, wavelength);
    found = eigenpairs(fine, finer, wavelength, spare);
    for (Eigenpair& pair : found.pairs) {
      pair.vector = resampled(finer.field_of(pair.vector), trip_.frame.grid);
    }
    return found;
  }

  Eigensolution eigenpairs(const RoundTrip& trip, TripOperator& apply, Index wavelength,
                           Index spare_bytes) const {
    Eigenproblem problem{.apply = std::ref(apply),
                         .tie_breaker = skewed_moment(trip),
                         .count = count_,
                         .tolerance = tolerance_,
                         .spare_vectors = spare_bytes / mode_bytes(trip)};
    const RoundTrip fine = refined(trip);
    std::optional<TripOperator> finer;
    if (can_refine_) {
      finer.emplace(fine, wavelength);
      problem.refined_magnitude = [&](const VectorXcd& mode) {
        return (*finer)(resampled(apply.field_of(mode), fine.frame.grid)).norm();
      };
    }
    try {
      return leading_eigenpairs(problem);
    } catch (const InputError& error) {
      throw InputError(fmt::format("eigenmodes at {}: {}",
                                   length_text(trip_.frame.spectrum.wavelengths[wavelength]),
                                   error.what()));
    }
  }

  Solution solution(const Eigensolution& found, TripOperator& apply) const {
    const Shape shape = mode_shape(trip_);
    const Eigen::VectorXd rim = window_rim(shape);
    Solution result{Array(shape.with(Axis::batch, count_), SampleType::complex128),
                    Array({.batch = count_}, SampleType::complex128),
                    Array({.batch = count_}, SampleType::complex128),
                    Map(Complex(found.is_order_doubtful ? 1 : 0)).read()};
    for (Index mode = 0; mode < count_; ++mode) {
      const auto& [value, vector, refined_magnitude] = found.pairs[mode];
      const VectorXcd field = normalised(vector, trip_.frame.grid);
      result.fields.slice(Axis::batch, mode).assign(Array::view(field.data(), shape));
      result.eigenvalues.set({.batch = mode}, value);
      result.rim_feedback.set({.batch = mode},
                              apply(vector.cwiseProduct(rim)).norm() / std::abs(value));
    }
    return result;
  }

  RoundTrip trip_;
  Index count_;
  double tolerance_;
  bool can_refine_ = false;
  Index bytes_ = 0;
  std::vector<std::optional<TripOperator>> operators_;
  std::vector<Solution> solutions_;
  std::mutex mutex_;
};

/// One part of the solutions at all wavelengths.
class SolutionSource final : public Source {
 public:
  SolutionSource(std::shared_ptr<ModeSolver> solver, Array Solution::* part, const Shape& shape)
      : solver_(std::move(solver)), part_(part), shape_(shape) {}

  Shape shape() const override { return shape_; }
  SampleType type() const override { return SampleType::complex128; }
  std::string name() const override { return "the eigenmodes"; }

  void read(const Position& first, const Array& into) const override {
    for (Index entry = 0; entry < into.shape().wavelength; ++entry) {
      const Array plane = into.slice(Axis::wavelength, entry);
      plane.assign(solver_->samples(part_, first.wavelength + entry)
                       .region(first.with(Axis::wavelength, 0), plane.shape()));
    }
  }

 private:
  std::shared_ptr<ModeSolver> solver_;
  Array Solution::* part_;
  Shape shape_;
};

}  // namespace

ResonatorModes modes_of(const RoundTrip& trip, Index count, double tolerance) {
  const Index colours = trip.frame.spectrum.size();
  const auto solver = std::make_shared<ModeSolver>(trip, count, tolerance);
  const auto map_of = [&](Array Solution::* part, const Shape& shape) {
    return Map(std::make_shared<const SolutionSource>(solver, part, shape));
  };
  const Shape numbers{.wavelength = colours, .batch = count};
  return {map_of(&Solution::fields, broadcast(mode_shape(trip), numbers)),
          map_of(&Solution::eigenvalues, numbers), map_of(&Solution::rim_feedback, numbers),
          map_of(&Solution::doubtful_order, {.wavelength = colours}), solver->bytes()};
}

}  // namespace undula::optics
