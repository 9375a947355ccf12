// The quantities that `record` keeps, and what they share with the camera.
#pragma once

#include "undula/optics/record.hpp"
#include "undula/optics/toolkit/obliquity.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula::optics {

/// Samples, with the coordinates and units that they have.
struct Measurement {
  Signal samples;
  Frame frame;

  Measurement(Signal values, const Light& light, std::string units = {},
              std::vector<std::string> entries = {})
      : samples(std::move(values)), frame(light.frame) {
    frame.legend = {.units = std::move(units), .entries = std::move(entries)};
  }

  /// Records the samples, for every plane of the light that is not summed.
  void keep(const Light& light, const std::string& name, std::string_view quantity,
            const std::vector<Axis>& summed_axes, Index every) const;
};

bool has_axis(const std::vector<Axis>& axes, Axis axis);
/// Refuses any axis but z, wavelength and batch.
void require_plane_axes(const std::vector<Axis>& summed_axes);
/// Refuses a parameter that varies along one of the axes.
void require_constant(const Shape& shape, const std::vector<Axis>& summed_axes,
                      std::string_view key);

/// Adds a real quantity over the light's planes, with the weights of the wavelengths.
Signal summed(const Signal& quantity, const Light& light, const std::vector<Axis>& axes);
/// Samples that meet the demand, with the Ez that two components imply where that counts. They are
/// good for the intensity alone, since the components may differ in their carriers.
Light sampled_with_ez(const Light& light, const Demand& demand = {});
/// Samples that meet the demand, of a scalar field whose intensity is the light's flux. The demand
/// must name a grid.
Light sampled_as_flux(const Light& light, const Demand& demand);
/// The same on a division of these cells, for light in which nearly one ray crosses each point. It
/// is given only where a grid that resolves the phase would be far larger.
std::optional<Light> flux_along_rays(const Light& light, const Grid& cells);
/// Light with the rays that reach a grid. Those of unbounded light are otherwise the stated grid's.
Light seen_within(const Light& light, const Grid& grid);
/// The same window, with each cell divided into an odd number of parts along each axis.
Grid subdivided(Grid grid, Index parts);
/// Whether the intensity can be interpolated between the light's samples, and should be.
bool resolves_intensity(const Light& light);
/// The sum over x and y.
Signal total(const Signal& signal);
/// Zero, not NaN, where both are zero. `whole` is real and not negative.
Signal ratio(const Signal& part, const Signal& whole, Precision precision);
/// A row or a column that repeats along the other axis.
Signal line_of(Axis axis, const std::vector<double>& values);
/// Samples `first` to `first + count − 1` along x or y, which are zero outside the signal.
Signal window(const Signal& signal, Axis axis, Index first, Index count);

/// The stated grid, widened to where the light as a point spread function still takes one part of
/// `object` to another. There is none if the stated one will do.
std::optional<Grid> spread_grid(const Light& light, const Map& object);
/// The intensity of an incoherent `object`, for which the light is the point spread function. An
/// object that is the same along an axis has `size` samples there. The light has an odd number of
/// samples, `parts`, to each of the object's, and so has the image.
Measurement image_of(const Light& light, const Map& object, Pair<Index> size, bool focal_stack,
                     const std::vector<Axis>& summed_axes, Index parts = 1);
/// The entries `object`, `focal_stack` and `every` of a table.
Parameter object_parameter(Map* object, std::string_view if_absent);
Parameter focal_stack_parameter(bool* focal_stack);
Parameter every_parameter(Index* every);

using Measure = Measurement(const Light& light, const Record& record);
Measure centroid, width, m_squared, encircled_energy, mtf, strehl, overlap, zernike_fit, far_field;

}  // namespace undula::optics
