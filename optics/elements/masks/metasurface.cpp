// A metasurface, each of whose cells acts as an endless lattice of its like would.
#include <fmt/core.h>

#include <algorithm>

#include "optics/elements/masks/dispersion.hpp"
#include "optics/elements/masks/lens_phase.hpp"
#include "optics/elements/masks/panel.hpp"
#include "undula/engine/placement.hpp"
#include "undula/error.hpp"
#include "undula/optics/toolkit/cell_table.hpp"
#include "undula/optics/toolkit/working_grids.hpp"

namespace undula {
namespace {

void require_table_axis(std::string_view key, const std::vector<double>& nodes, Index entries) {
  if (std::max<Index>(std::ssize(nodes), 1) != entries) {
    throw InputError(
        fmt::format("{} has {} values, but the table has {}", key, nodes.size(), entries));
  }
  if (std::ranges::adjacent_find(nodes, std::greater_equal()) != nodes.end())
    throw InputError(fmt::format("{} must rise", key));
}

/// The table's row for one wavelength: the entries of each geometry in turn.
std::vector<Complex> table_row(const Array& table, const std::vector<double>& wavelengths,
                               double wavelength) {
  const std::vector<double> known = wavelengths.empty() ? std::vector{wavelength} : wavelengths;
  if (wavelength < known.front() * (1 - 1e-6) || wavelength > known.back() * (1 + 1e-6)) {
    throw InputError(fmt::format("the light has {}, and wavelengths runs from {} to {}",
                                 length_text(wavelength), length_text(known.front()),
                                 length_text(known.back())));
  }
  const optics::CubicWeights weights(known, wavelength);
  const Index count = table.shape().polarization;
  std::vector<Complex> row(table.shape().x * count);
  for (Index entry = 0; entry < std::ssize(row); ++entry) {
    for (Index node = 0; node < weights.count; ++node) {
      row[entry] +=
          weights.values.at(node) *
          table.at({.x = entry / count, .y = weights.first + node, .polarization = entry % count});
    }
  }
  return row;
}

optics::CellTable table_of(const Metasurface& surface, const Light& light) {
  if (surface.transmission.given() == surface.matrix.given())
    throw InputError("give exactly one of transmission and matrix");
  const Array table = (surface.matrix.given() ? surface.matrix : surface.transmission).read();
  if (table.shape().polarization != (surface.matrix.given() ? 4 : 1) ||
      plane_count(table.shape()) > 1) {
    throw InputError(
        "the table has the geometries along x, the wavelengths along y, and as a matrix 2 × 2 "
        "entries");
  }
  require_table_axis("geometries", surface.geometries, table.shape().x);
  require_table_axis("wavelengths", surface.wavelengths, table.shape().y);
  if (surface.pitch.x.values().size() > 1 || surface.pitch.y.values().size() > 1)
    throw InputError("pitch takes one value");
  const Shape own = surface.geometry.shape();
  const Shape turned = surface.angle.shape();
  if (turned.x * turned.y > 1 && (turned.x != own.x || turned.y != own.y)) {
    throw InputError(fmt::format("angle has {} × {} cells, but geometry has {} × {}", turned.x,
                                 turned.y, own.x, own.y));
  }
  if (is_complex(surface.geometry.type()) || is_complex(surface.angle.type()))
    throw InputError("geometry and angle must be real");
  return {{{own.x, own.y}, {surface.pitch.x.values().front(), surface.pitch.y.values().front()}},
          unplaced(surface.geometry),
          unplaced(surface.angle),
          surface.geometries,
          light.per_plane([&](const Plane& plane) {
            return table_row(table, surface.wavelengths, plane.vacuum_wavelength());
          }),
          {}};
}

/// Each sample takes the cell that it lies in, which keeps the power where a mean would lose it.
Signal nearest_cells(Signal values, const Grid& lattice, const Grid& grid) {
  for (const Axis axis : transverse_axes) {
    BandedMatrix band{axis, 1, {}, std::vector<double>(grid.size[axis], 1)};
    for (Index sample = 0; sample < grid.size[axis]; ++sample) {
      const double offset = grid.coordinate(axis, sample) - lattice.coordinate(axis, 0);
      band.first.push_back(std::lround(offset / lattice.pitch[axis]));
    }
    values = resample(values, std::move(band));
  }
  return values;
}

/// The flat cells as the light's grid is to show them.
Signal flat_cells(const Light& light, optics::CellTable cells) {
  const Grid lattice = cells.lattice;
  optics::ThinAction action = optics::panel_action(lattice);
  action.deflection = [band = action.edges->main_band](const optics::Rectangle&) { return band; };
  optics::declare(light, action);
  const optics::EdgeModel model = optics::edge_model(light);
  if (model == optics::EdgeModel::area)
    return optics::mean_over_pixels(std::move(cells), light.grid());
  const Signal values = optics::mean_over_pixels(std::move(cells), lattice);
  return model == optics::EdgeModel::power ? nearest_cells(values, lattice, light.grid())
                                           : optics::band_limited_cells(light, values, lattice);
}

/// The share of the amplitude that flat cells send along the slope of a smooth phase.
Signal first_order(const Light& light, const optics::CellTable& cells) {
  return sample_real(light.grid(), light.per_plane([&](const Plane& plane) {
    return RealPattern([cycles = plane(cells.carrier), cell = cells.lattice.pitch](double x,
                                                                                   double y) {
      const auto sinc = [&](double along_x, double along_y) {
        const double half = std::numbers::pi *
                            (cycles(x + along_x, y + along_y) - cycles(x - along_x, y - along_y));
        return half == 0 ? 1 : std::sin(half) / half;
      };
      return sinc(cell.x / 2, 0) * sinc(0, cell.y / 2);
    });
  }));
}

}  // namespace

Description Metasurface::describe() {
  return {"metasurface",
          "A lattice of cells, such as pillars, whose response comes from a lookup table. The "
          "table is interpolated cubically in the cell's geometry and the wavelength. Each cell "
          "multiplies the field by its own entry at every angle of incidence, and does not couple "
          "to its neighbours. The plane is "
          "opaque outside the lattice.",
          {{"geometry", MapSlot{&geometry, MapSlot::Kind::real},
            "The geometric parameter of each cell, such as a pillar's width, in the same units as "
            "`geometries`.",
            Unit::length},
           {"pitch", &pitch, "The centre-to-centre distance between neighbouring cells.",
            Unit::length, allow::positive},
           {"geometries", &geometries,
            "The geometric parameter for each column of the table, in increasing order. One that "
            "is no length is given as plain numbers.",
            Unit::length},
           {"wavelengths", &wavelengths,
            "The vacuum wavelength for each row of the table, in increasing order.", Unit::length,
            allow::positive, "one row serves all wavelengths"},
           {"transmission", MapSlot{&transmission, MapSlot::Kind::complex},
            "The table of amplitude transmissions, of shape (wavelengths, geometries).", Unit::none,
            allow::any, "give `matrix` instead"},
           {"matrix", MapSlot{&matrix, MapSlot::Kind::matrix},
            "A table of Jones matrices, of shape (2, 2, wavelengths, geometries).", Unit::none,
            allow::any, "give `transmission` instead"},
           {"angle", MapSlot{&angle, MapSlot::Kind::real},
            "The rotation of each cell's Jones matrix, from +x towards +y.", Unit::angle},
           {"focal_length", &focal_length,
            "The focal length of the ideal lens that the cells approximate. That lens's phase is "
            "treated analytically, and the cells' departure from it is averaged over the grid's "
            "pixels.",
            Unit::length, allow::nonzero, "the working grid resolves the cells"},
           optics::design_or_mean_row(design_wavelength)}};
}

Light Metasurface::lower(const Light& light) const {
  optics::CellTable cells = table_of(*this, light);
  Light result = light;
  Signal factor;
  if (focal_length.given()) {
    const Value design = optics::design_or_mean(light, design_wavelength);
    const Value wavelength = light.per_plane([&](const Plane& plane) {
      return optics::design_wavelength_in_medium(light, plane, design);
    });
    cells.carrier = light.per_plane([&](const Plane& plane) {
      return RealPattern([f = plane(focal_length), made_for = plane(wavelength),
                          ideal = optics::is_ideal(light, LensProfile::ideal)](double x, double y) {
        return -optics::lens_sag(x * x + y * y, f, ideal) / made_for;
      });
    });
    result = optics::focused_by(light, {wavelength, focal_length}).times(first_order(light, cells));
    const std::optional<Grid> stated = optics::stated_grid(light);
    if (!stated)
      throw InputError("with focal_length, the scene needs a grid to average the cells over");
    const optics::Rectangle window = optics::window_of(cells.lattice);
    optics::declare_screen(light, 1.001 * std::max(stated->pitch.x, stated->pitch.y), window);
    optics::declare(light, optics::ThinAction{.support = window});
    factor = optics::mean_over_pixels(std::move(cells), light.grid());
  } else {
    factor = flat_cells(light, std::move(cells));
  }
  return matrix.given() ? result.jones(factor) : result.times(factor);
}

}  // namespace undula
