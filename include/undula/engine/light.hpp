// What an element sees of the light while a system is planned.
#pragma once

#include <functional>
#include <numbers>
#include <span>
#include <string>
#include <string_view>

#include "undula/engine/footprint.hpp"
#include "undula/engine/placement.hpp"
#include "undula/engine/report.hpp"
#include "undula/engine/signal.hpp"

namespace undula {

/// One plane, as a sampling function sees it. It notes what it is asked for, so a table gets an
/// axis only if its function depends on that axis.
class Plane {
 public:
  Plane(const Spectrum& spectrum, const Position& position, Shape& used)
      : spectrum_(&spectrum), position_(position), used_(&used) {}

  /// A parameter's value in this plane.
  template <class T>
  const T& operator()(const PerPlane<T>& values) const {
    *used_ = broadcast(*used_, values.shape());
    return values.at(position_);
  }
  Pair<double> operator()(const Pair<Value>& pair) const {
    return {(*this)(pair.x), (*this)(pair.y)};
  }

  double vacuum_wavelength() const { return of_wavelength(spectrum_->wavelengths); }
  double index() const { return of_wavelength(spectrum_->index); }
  /// In the medium.
  double wavelength() const { return vacuum_wavelength() / index(); }
  double wavenumber() const { return 2 * std::numbers::pi / wavelength(); }

 private:
  double of_wavelength(const std::vector<double>& values) const {
    used_->wavelength = spectrum_->size();
    return values[position_.wavelength];
  }

  const Spectrum* spectrum_;
  Position position_;
  Shape* used_;
};

/// Calls `function(plane)` for each plane that it tells apart.
template <class Function>
auto per_plane(const Spectrum& spectrum, const Function& function) {
  using Result = std::decay_t<std::invoke_result_t<Function, const Plane&>>;
  Shape shape;
  std::vector<Result> results;
  while (std::ssize(results) < plane_count(shape)) {
    Shape used = shape;
    results.push_back(function(Plane(spectrum, plane_at(shape, std::ssize(results)), used)));
    if (used == shape) continue;
    // The first plane is the same under any shape; later ones have moved.
    results.erase(results.begin() + 1, results.end());
    shape = used;
  }
  return PerPlane<Result>(shape, std::move(results));
}

/// A function of (x, y) that is sampled on the host, in double, from several threads. It outlives
/// the element, so it captures by value.
using Pattern = std::function<Complex(double x, double y)>;
using RealPattern = std::function<double(double x, double y)>;
/// The same along one axis.
using Profile = std::function<Complex(double position)>;

Signal sample(const Grid& grid, PerPlane<Pattern> patterns);
Signal sample_real(const Grid& grid, PerPlane<RealPattern> patterns);
/// A row or a column, which repeats along the other axis.
Signal sample(const Grid& grid, Axis axis, const PerPlane<Profile>& profiles);

/// The patterns as a complex128 map, for `phasor` or a rule on the host.
Map sampled_map(const Grid& grid, PerPlane<Pattern> patterns);

namespace engine {
class Lowering;
struct Deferred;
}  // namespace engine

/// The light between two steps: samples still to be computed, and what is known of them.
/// An element takes one and returns another.
class Light {
 public:
  /// Without the carrier's phase. Not given before the source.
  Signal envelope;
  Frame frame;
  PerPlane<Pair<Carrier>> carrier = Pair<Carrier>{};
  PerPlane<Pair<Footprint>> footprint = Pair<Footprint>{};
  /// Whether z counts on from the input field's, which may differ between the runs of a plan.
  bool z_follows_input = false;
  /// Given while no step has asked for samples. The envelope then has only a shape, and the grid is
  /// the stated one. Only an element whose role is `routing` meets such light.
  std::shared_ptr<const engine::Deferred> deferred;

  Light(engine::Lowering& lowering, Frame start) : frame(std::move(start)), lowering_(&lowering) {}

  const Grid& grid() const { return frame.grid; }
  const Spectrum& spectrum() const { return frame.spectrum; }
  Index components() const { return envelope.shape().polarization; }
  /// Of the field that the light would make. The envelope may lack axes along which it repeats.
  Shape shape() const;
  Precision precision() const;

  // Coefficients.

  template <class Function>
  auto per_plane(const Function& function) const {
    return undula::per_plane(spectrum(), function);
  }

  /// Samples `function(x, y)` on the grid, or else the pattern that `function(plane)` returns.
  template <class Function>
  Signal sample(const Function& function) const {
    if constexpr (std::invocable<Function, double, double>) {
      return undula::sample(grid(), Pattern(function));
    } else {
      return undula::sample(
          grid(), per_plane([&](const Plane& plane) { return Pattern(function(plane)); }));
    }
  }

  /// Samples the profile that `function(plane, axis)` returns, along `axis`.
  template <class Function>
  Signal sample(Axis axis, const Function& function) const {
    return undula::sample(grid(), axis, per_plane([&](const Plane& plane) {
                            return Profile(function(plane, axis));
                          }));
  }

  /// Checks that a map lies on the grid and fits the other axes; errors name `key`.
  Map fitted(const Map& map, std::string_view key) const;

  /// The map at the light's samples, unchecked: the same Map if it has no place of its own.
  Map regridded(const Map& map, std::string_view key, Beyond beyond = Beyond::zero) const;

  // Effects.

  /// The light times a coefficient of any kind.
  Light times(const Signal& coefficient) const;
  /// The light times a coefficient that is smooth apart from hard edges, such as an aperture.
  Light clipped(const Signal& coefficient) const;
  /// Applies a 2 × 2 matrix to Ex and Ey. An Ez then follows from them. Scalar light is refused.
  Light jones(const Signal& matrix) const;
  /// Adds a tilt or a curvature as numbers, which stay exact however fine they are.
  Light with_phase(const PerPlane<Pair<Carrier>>& phase) const;
  /// The same light, with the carrier's phase multiplied into its samples.
  Light flattened() const;
  /// The same, with a warning if the samples alias a tilt or a lens where there is light.
  Light resolved() const;
  /// The resolved samples, with every axis of the field.
  Signal field() const;

  // Records and reports. Each belongs to the step that is being lowered.

  /// In a `repeat`, every `every`-th repetition adds one plane along z to the record.
  void record(const std::string& name, std::string_view quantity, const Signal& samples,
              Index every = 1) const;
  void report(MethodReport method) const;
  /// Says that the result is probably wrong. The text gives the cause and the cure.
  void warn(const std::string& text) const;
  /// Warns, after a run, if in any plane `part` has over `share` of the light's power.
  void warn_if(const Signal& part, double share, const std::string& text) const;

  // Losses. A loss is an element that follows the system, and passes the light on.

  /// The samples of an earlier record, or `field()` if the name is empty. Within the `repeat` that
  /// makes the record, they are those of its latest repetition.
  Signal recorded(const std::string& name) const;
  /// The values of a varied parameter, such as "slm/phase", in the shape of its gradient.
  Signal varied(const std::string& name) const;
  /// Adds the real parts of all the samples to the loss.
  void add_loss(const Signal& terms) const;

  /// Aliased light under this share of the power changes the field by less than 1 %.
  static constexpr double harmless_share = 1e-4;

  engine::Lowering& lowering() const { return *lowering_; }

 private:
  engine::Lowering* lowering_;
};

}  // namespace undula
