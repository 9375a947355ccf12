#include "optics/elements/resonators/round_trip.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "optics/elements/resonators/arnoldi.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/planes.hpp"

namespace undula::optics {
namespace {

using Eigen::VectorXcd;

/// The element that owns the round trip gives its warnings, judged for the modes alone.
Options without_warnings() {
  return {.on_warning = [](const std::string&) {}};
}

/// An element that is only a function.
struct Step {
  std::function<Light(const Light&)> lower;
};

Shape mode_shape(const RoundTrip& trip) {
  const Pair<Index> size = trip.frame.grid.size;
  return {.x = size.x, .y = size.y, .polarization = trip.components};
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

bool says(const InputError& error, std::string_view words) {
  return std::string_view(error.what()).find(words) != std::string_view::npos;
}

/// A plan of the records alone. Steps tell scalar light to get a polarization from its source,
/// which here has another key for that.
Plan trial_plan(const System& steps, const Field& entering) {
  Options options = without_warnings();
  options.final_field = false;
  try {
    return steps.plan(entering, options);
  } catch (const InputError& error) {
    if (!says(error, "the light is scalar")) throw;
    throw InputError("the round trip acts on polarization; set polarized = true");
  }
}

void require_linear(const System& steps, const Field& entering, const Field& leaving) {
  try {
    steps.adjoint(entering).check(leaving);
  } catch (const InputError& error) {
    if (!says(error, "not linear")) throw;
    throw InputError(
        "the round trip is not linear in the field, so it has no eigenmodes; leave out saturation "
        "and other nonlinear steps, or use repeat");
  }
}

Spectrum spectrum_at(const RoundTrip& trip, Index wavelength) {
  const Spectrum& all = trip.frame.spectrum;
  return Spectrum(all.wavelengths[wavelength]).in_medium(all.index[wavelength]);
}

/// Plans the round trip for one of its wavelengths. The steps still see the whole spectrum, on
/// which their maps and their design wavelengths depend.
Plan plan_at(const RoundTrip& trip, Index wavelength) {
  const Spectrum& all = trip.frame.spectrum;
  const Spectrum one = spectrum_at(trip, wavelength);
  if (all.size() == 1) return trip.steps.plan(blank_field(trip, one), without_warnings());
  const auto widen = [&](Light light) {
    light.frame.spectrum = all;
    return light;
  };
  const auto select = [&](const Light& light) {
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
  return System{Step{widen}, trip.steps, Step{select}}.plan(blank_field(trip, one),
                                                            without_warnings());
}

LinearOperator operator_at(const RoundTrip& trip, Index wavelength) {
  const Frame frame{trip.frame.grid, spectrum_at(trip, wavelength)};
  const auto plan = std::make_shared<Plan>(plan_at(trip, wavelength));
  return [plan, frame, shape = mode_shape(trip)](const VectorXcd& vector) {
    VectorXcd image(vector.size());
    plan->run({Array::view(vector.data(), shape), frame},
              {Array::view(image.data(), shape), frame});
    return image;
  };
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
        solutions_(trip_.frame.spectrum.size()) {}

  /// The samples of a map in the round trip may change between the runs of a plan. One trip tells
  /// whether they have, and the modes are then found again.
  Array samples(Array Solution::* part, Index wavelength) {
    const std::scoped_lock lock(mutex_);
    const LinearOperator apply = operator_at(trip_, wavelength);
    VectorXcd response = apply(noise_vector(sample_count(mode_shape(trip_)), 0));
    Solution& kept = solutions_[wavelength];
    if (kept.fields.empty() || (response - kept.response).norm() > 1e-13 * response.norm()) {
      kept = solution(eigenpairs(apply, wavelength), apply);
      kept.response = std::move(response);
    }
    return kept.*part;
  }

 private:
  std::vector<Eigenpair> eigenpairs(const LinearOperator& apply, Index wavelength) const {
    try {
      return leading_eigenpairs({apply, skewed_moment(trip_), count_, tolerance_});
    } catch (const InputError& error) {
      throw InputError(fmt::format("eigenmodes at {}: {}",
                                   length_text(trip_.frame.spectrum.wavelengths[wavelength]),
                                   error.what()));
    }
  }

  Solution solution(const std::vector<Eigenpair>& pairs, const LinearOperator& apply) const {
    const Shape shape = mode_shape(trip_);
    const Eigen::VectorXd rim = window_rim(shape);
    Solution result{Array(shape.with(Axis::batch, count_), SampleType::complex128),
                    Array({.batch = count_}, SampleType::complex128),
                    Array({.batch = count_}, SampleType::complex128)};
    for (Index mode = 0; mode < count_; ++mode) {
      const auto& [value, vector] = pairs[mode];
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

void require_round_trip(const RoundTrip& trip) {
  const Field entering = blank_field(trip, trip.frame.spectrum);
  RoundTrip returned = trip;
  Shape shape;
  const auto inspect = [&](const Light& back) {
    returned.frame = back.frame;
    shape = back.shape();
    return back;
  };
  const Plan plan = trial_plan({trip.steps, Step{inspect}}, entering);
  require_return(trip, returned.frame, shape);
  if (!plan.records().empty()) {
    throw InputError(
        fmt::format("the round trip records \"{}\"; record the modes in the steps after this one",
                    plan.records().begin()->first));
  }
  require_linear(trip.steps, entering, blank_field(returned, trip.frame.spectrum));
}

ResonatorModes modes_of(RoundTrip trip, Index count, double tolerance) {
  const Shape numbers{.wavelength = trip.frame.spectrum.size(), .batch = count};
  const Shape fields = broadcast(mode_shape(trip), numbers);
  const auto solver = std::make_shared<ModeSolver>(std::move(trip), count, tolerance);
  const auto map_of = [&](Array Solution::* part, const Shape& shape) {
    return Map(std::make_shared<const SolutionSource>(solver, part, shape));
  };
  return {map_of(&Solution::fields, fields), map_of(&Solution::eigenvalues, numbers),
          map_of(&Solution::rim_feedback, numbers)};
}

}  // namespace undula::optics
