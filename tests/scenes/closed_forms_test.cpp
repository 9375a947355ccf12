// Whole scenes on stated grids that neither hold nor resolve their light, against closed forms.
#include "support/catch.hpp"
#include "support/fields.hpp"
#include "support/paraxial.hpp"
#include "undula/undula.hpp"

namespace undula::closed_forms_test {
namespace {

using std::numbers::pi;
using testing::relative_error;
using testing::sampled;

constexpr double wavelength = 633e-9;
constexpr double wavenumber = 2 * pi / wavelength;

/// The last light of a run that must not warn.
Field light_of(const System& system, const Grid& grid = {}) {
  return system(Setting{grid, wavelength},
                {.on_warning = [](const std::string& text) { FAIL_CHECK(text); }});
}

/// The record of a run that must not warn.
template <class Recorder>
Field record_of(System system, Recorder recorder, const Grid& grid = {}) {
  recorder.name = "result";
  system.add(std::move(recorder));
  const Options options{.on_warning = [](const std::string& text) { FAIL_CHECK(text); }};
  return system.run(Setting{grid, wavelength}, options).records.at("result");
}

double power_of(const System& system, const Grid& grid) {
  return record_of(system, Record{.quantity = Quantity::power}, grid).samples().at({}).real();
}

bool is_close(Complex value, Complex expected) {
  UNSCOPED_INFO(value << " for " << expected);
  return std::abs(value - expected) <= default_accuracy * std::abs(expected);
}

double jinc(double x) { return x == 0 ? 1 : 2 * std::cyl_bessel_j(1, x) / x; }

double sinc(double x) { return std::sin(pi * x) / (pi * x); }

/// A paraxial Gaussian beam, at a distance from its waist.
Complex beam_at(double waist, double distance, double x, double y) {
  const Complex spread(1, distance * wavelength / (pi * waist * waist));
  return std::exp(Complex(0, wavenumber * distance) - (x * x + y * y) / (waist * waist * spread)) /
         spread;
}

}  // namespace

TEST_CASE("A spherical wave goes on through free space, on a small working grid") {
  const Grid grid{{75, 64}, 16e-6};
  const Field field = System{SphericalWave{.distance = 0.1}, Propagate{0.05}}(
      Setting{grid, wavelength}, {.strict = true, .grid_limit = 128});
  const Complex middle = field.at({.x = 37, .y = 32});
  CHECK(std::abs(middle) == Approx(0.1 / 0.15).epsilon(1e-3));
  CHECK(relative_error(field.samples(), sampled(grid, [&](double x, double y) {
                         return middle * turn((std::hypot(x, y, 0.15) - 0.15) / wavelength);
                       })) < 1e-3);
}

TEST_CASE("A plane wave has Poisson's spot behind a disc that is wider than the window") {
  const double radius = 0.8e-3;
  const double distance = 0.11;
  const bool is_stop = GENERATE(true, false);
  const Field field = light_of(
      {PlaneWave{}, CircularAperture{.radius = radius, .stop = is_stop}, Propagate{distance}},
      {{15, 12}, 3e-6});
  const double to_rim = std::hypot(radius, distance);
  const Complex from_rim = std::polar(distance / to_rim, wavenumber * to_rim);
  CHECK(is_close(field.samples().at({.x = 7, .y = 6}),
                 is_stop ? from_rim : std::polar(1.0, wavenumber * distance) - from_rim));
}

TEST_CASE("A pinhole far finer than a pixel sends its Airy wave") {
  const double radius = 4e-6;
  const double distance = 20e-3;
  const Pair<double> center{31e-6, -17e-6};
  const Grid grid{{41, 36}, 100e-6};
  const Field field = light_of({PlaneWave{}, CircularAperture{radius, {center.x, center.y}},
                                Propagate{.distance = distance, .output = {.pitch = grid.pitch}}},
                               grid);
  const Array truth = sampled(grid, [&](double x, double y) {
    const double aside = std::hypot(x - center.x, y - center.y);
    const double way = std::hypot(aside, distance);
    return std::polar(pi * radius * radius * distance / (wavelength * way * way),
                      wavenumber * way - pi / 2) *
           jinc(wavenumber * radius * aside / way);
  });
  CHECK(relative_error(field.samples(), truth) < default_accuracy);
}

TEST_CASE("A grating of 1200 lines a millimetre sends a wide beam by the grating equation") {
  const double period = 1e-3 / 1200;
  const double waist = 1e-3;
  const double distance = 60e-3;
  const double angle = std::asin(wavelength / period);
  const double aside = distance * std::tan(angle);
  const System system{
      GaussianBeam{waist}, AmplitudeGrating{period},
      Propagate{.distance = distance, .output = {.center = Pair<double>{aside, 0}}}};
  const Grid grid{{65, 60}, 100e-6};
  const Array truth = sampled(grid, [&](double x, double y) {
    return std::exp(-2 * (x * x + y * y) / (waist * waist)) / (pi * pi);
  });
  CHECK(relative_error(record_of(system, Record{.quantity = Quantity::intensity}, grid).samples(),
                       truth) < 2 * default_accuracy);
  CHECK(is_close(power_of(system, grid), std::cos(angle) * waist * waist / (2 * pi)));
}

TEST_CASE("A vortex plate turns a beam's focus into its Hankel transform") {
  const int charge = GENERATE(1, 4);
  const double waist = 0.5e-3;
  const double focal_length = 0.1;
  const Grid focus{{31, 28}, 9e-6};
  const Array truth = sampled(focus, [&](double x, double y) {
    constexpr int rings = 200;
    const double step = 4 * waist / rings;
    double sum = 0;
    for (int ring = 0; ring < rings; ++ring) {
      const double r = (ring + 0.5) * step;
      sum += std::exp(-r * r / (waist * waist)) * r * step *
             std::cyl_bessel_j(charge, wavenumber * r * std::hypot(x, y) / focal_length);
    }
    return std::pow(sum * wavenumber / focal_length, 2);
  });
  const System system{
      GaussianBeam{waist}, SpiralPlate{charge},
      FourierLens{.focal_length = focal_length, .output = {focus.size, focus.pitch}}};
  const Field image = record_of(system, Record{.quantity = Quantity::intensity}, {9, 0.4e-3});
  CHECK(relative_error(image.samples(), truth) < default_accuracy);
}

TEST_CASE("A vortex coronagraph leaves no starlight within the pupil") {
  const double radius = 0.5e-3;
  const System system{PlaneWave{},    CircularAperture{radius}, FourierLens{0.2},
                      SpiralPlate{2}, FourierLens{0.2},         CircularAperture{0.8 * radius}};
  CHECK(power_of(system, {{33, 32}, 40e-6}) < 1e-4 * pi * radius * radius);
}

TEST_CASE("A coronagraph's relief leaks starlight away from its design wavelength", "[large]") {
  const double stop = 0.3e-3;
  const double focal_length = 0.2;
  const System system{PlaneWave{},
                      CircularAperture{0.64e-3},
                      FourierLens{focal_length},
                      SpiralPlate{.charge = 2, .design_wavelength = 1.1 * wavelength},
                      FourierLens{focal_length},
                      CircularAperture{stop},
                      FourierLens{.focal_length = focal_length, .output = {3, 10e-6}}};
  const double peak = std::pow(pi * stop * stop / (wavelength * focal_length), 2);
  const Field image = record_of(system, Record{.quantity = Quantity::intensity});
  CHECK(is_close(image.samples().at({.x = 1, .y = 1}), peak * std::pow(sinc(2.2), 2)));
}

TEST_CASE("The gaps between a modulator's pixels send light into orders") {
  const double pitch = 20e-6;
  const double fill = 0.64;
  const double waist = 0.15e-3;
  const double focal_length = 0.1;
  const int order = GENERATE(0, 1, 2);
  const Pair<double> place{order * wavelength * focal_length / pitch, 0};
  const System system{GaussianBeam{waist},
                      SpatialLightModulator{.phase = Array({.x = 50, .y = 47}, SampleType::float32),
                                            .pitch = pitch,
                                            .fill_factor = fill},
                      FourierLens{.focal_length = focal_length, .output = {41, 25e-6, place}}};
  const double amplitude = order == 0 ? fill : fill * sinc(order * std::sqrt(fill));
  const Field image = record_of(system, Record{.quantity = Quantity::intensity}, {16, 50e-6});
  CHECK(is_close(image.samples().at({.x = 20, .y = 20}),
                 std::pow(amplitude * pi * waist * waist / (wavelength * focal_length), 2)));
}

TEST_CASE("Each open zone of a plate adds twice the incident amplitude at its focus") {
  const double focal_length = 0.2;
  constexpr int zones = 21;
  const Element plate = ZonePlate{focal_length};
  const Element rim = CircularAperture{std::sqrt(zones * wavelength * focal_length)};
  const bool is_plate_first = GENERATE(true, false);
  const Field field = light_of({PlaneWave{}, is_plate_first ? plate : rim,
                                is_plate_first ? rim : plate, Propagate{focal_length}},
                               {21, 4e-6});
  CHECK(is_close(std::abs(field.samples().at({.x = 10, .y = 10})), zones + 1));
}

TEST_CASE("A camera's pixel collects a focus that is far smaller than it") {
  const double waist = 1e-3;
  const System system{GaussianBeam{.waist = waist}, ScaleToPower{1e-12},
                      ThinLens{.focal_length = 50e-3, .center = {110e-6, -70e-6}},
                      Propagate{50e-3}};
  const Field counts = record_of(system, Camera{.shot_noise = false}, {{7, 6}, 100e-6});
  constexpr double planck_times_light_speed = 1.98644586e-25;
  CHECK(is_close(counts.samples().at({.x = 4, .y = 2}),
                 1e-12 * wavelength / planck_times_light_speed));
}

TEST_CASE("A scene without a grid shows the Airy pattern") {
  const double radius = 1e-3;
  const double focal_length = 0.1;
  const Field image = record_of({PlaneWave{}, CircularAperture{radius}, FourierLens{focal_length}},
                                Record{.quantity = Quantity::intensity});
  const double scale = wavenumber * radius / focal_length;
  const Array truth = sampled(image.grid(), [&](double x, double y) {
    return std::pow(scale * radius / 2 * jinc(scale * std::hypot(x, y)), 2);
  });
  CHECK(relative_error(image.samples(), truth) < default_accuracy);
  CHECK(image.grid().pitch.x * scale < pi / 2);
  CHECK(image.grid().width(Axis::x) * scale > 20);
}

TEST_CASE("A record of which only the size is stated resolves a focus") {
  const GaussianBeam beam{.waist = 1.0, .polarization = {1, 0}};
  const auto focus_on = [&](const GridRequest& output) {
    return record_of({beam, HighNaFocus{.focal_length = 2e-3, .na = 0.9, .output = output}},
                     Record{.quantity = Quantity::intensity});
  };
  const Grid grid = focus_on({.size = 32}).grid();
  CHECK(std::abs(grid.pitch.x * 4 * 0.9 / wavelength - 1) < 0.05);
  CHECK(grid.center == Pair<double>{});
}

TEST_CASE("A tiny source without a grid is recorded within a moderate angle") {
  constexpr double side = 1.6e-6;
  constexpr double distance = 12e-6;
  const Metasurface clear{.geometry = Array({.x = 4, .y = 4}, SampleType::float64),
                          .pitch = side / 4,
                          .geometries = {0.0},
                          .transmission = 1.0};
  const Field image =
      record_of({PlaneWave{}, clear, Propagate{distance}}, Record{.quantity = Quantity::intensity});
  const Grid& grid = image.grid();
  CHECK(grid.size.x < 400);
  CHECK(grid.width(Axis::x) > 4 * distance);
  // Rayleigh and Sommerfeld's integral over the square, whose middle is half a cell off the axis.
  const Array truth = sampled({{grid.size.x, 1}, grid.pitch, grid.center}, [&](double x, double y) {
    const Grid cells{15, side / 15, -side / 8};
    Complex sum;
    for (Index cell = 0; cell < Index{15} * 15; ++cell) {
      const double r = std::hypot(x - cells.coordinate(Axis::x, cell % 15),
                                  y - cells.coordinate(Axis::y, cell / 15), distance);
      sum += turn(r / wavelength) * Complex(1 / r, -wavenumber) * distance / (2 * pi * r * r);
    }
    return std::norm(sum * cells.pitch.x * cells.pitch.y);
  });
  CHECK(relative_error(image.samples().slice(Axis::y, grid.size.y / 2), truth) < default_accuracy);
}

TEST_CASE("The light behind a transfer function goes on past the window") {
  constexpr double waist = 30e-6;
  constexpr double edge = 3e3;
  const auto knife = [](double fx, double, double) { return fx > edge ? 1.0 : 0.0; };
  const System filtered{GaussianBeam{waist}, TransferFunction{.function = knife}};
  const Field near = light_of(filtered);
  const Grid& grid = near.grid();
  std::vector<Complex> waves(400);
  for (Index wave = 0; wave < std::ssize(waves); ++wave)
    waves[wave] = std::exp(-std::pow(pi * waist * (edge + 80.0 * (wave + 0.5)), 2));
  const Grid row{{grid.size.x / 8, 1}, {8 * grid.pitch.x, grid.pitch.y}, grid.center};
  const Array truth = sampled(row, [&](double x, double) {
    Complex sum;
    for (Index wave = 0; wave < std::ssize(waves); ++wave)
      sum += waves[wave] * turn(x * (edge + 80.0 * (wave + 0.5)));
    return sum * sinc(80 * x + 1e-12) * 80.0 * std::sqrt(pi) * waist;
  });
  const Array found({.x = row.size.x}, SampleType::complex128);
  for (Index x = 0; x < row.size.x; ++x)
    found.set({.x = x}, near.at({.x = 8 * x, .y = grid.size.y / 2}));
  CHECK(relative_error(found, truth) < default_accuracy);

  // A lens shows the knife's edge, which lies between two pixels, without ringing.
  const double scale = wavelength * 0.1;
  const Grid focal{{41, 33}, 0.4 * edge * scale};
  const System focused{filtered, FourierLens{0.1, {focal.size, focal.pitch}}};
  const Array spectrum = sampled(focal, [&](double x, double y) {
    return knife(x / scale, 0, 0) * pi * waist * waist / scale *
           std::exp(-std::pow(pi * waist * std::hypot(x, y) / scale, 2));
  });
  CHECK(relative_error(abs(light_of(focused, {{45, 40}, 6e-6}).samples()), spectrum) <
        default_accuracy);
}

TEST_CASE("A transfer function carries a beam out of the window, also in a long repeat") {
  constexpr double waist = 30e-6;
  const auto gap = [](double length) {
    return TransferFunction{.function = [length](double fx, double fy, double) {
      return turn(length / wavelength - wavelength * length * (fx * fx + fy * fy) / 2);
    }};
  };
  const Grid grid{{21, 18}, 12e-6, {10e-6, 0}};
  const Array truth = sampled(grid, [](double x, double y) { return beam_at(waist, 0.012, x, y); });
  for (const System& steps :
       {System{gap(0.05), Propagate{-0.038}}, System{Repeat{10, {gap(1.2e-3)}}}}) {
    CHECK(relative_error(light_of({GaussianBeam{waist}, steps}, grid).samples(), truth) <
          default_accuracy);
  }
}

TEST_CASE("A stack follows a beam from its waist to far outside the window") {
  const double waist = 60e-6;
  const std::vector<double> distances{0, 1e-3, 0.03, 1, 20};
  const Grid grid{{25, 22}, 15e-6, {20e-6, -9e-6}};
  const Field stack = light_of({GaussianBeam{waist}, Propagate{distances}}, grid);
  for (Index z = 0; z < std::ssize(distances); ++z) {
    CHECK(is_close(
        stack.samples().at({.x = 15, .y = 8, .z = z}),
        beam_at(waist, distances[z], grid.coordinate(Axis::x, 15), grid.coordinate(Axis::y, 8))));
  }
}

TEST_CASE("The arms of an interferometer carry beams that outgrow the window") {
  const double waist = 40e-6;
  const Grid grid{{33, 30}, 10e-6};
  const System system{GaussianBeam{waist}, BeamSplitter{"long"}, Arm{"long", {Propagate{0.5}}},
                      Propagate{0.2}, Join{"long"}};
  const Array truth = sampled(grid, [&](double x, double y) {
    return (beam_at(waist, 0.2, x, y) + Complex(0, 1) * beam_at(waist, 0.5, x, y)) /
           std::numbers::sqrt2;
  });
  CHECK(relative_error(light_of(system, grid).samples(), truth) < default_accuracy);
}

TEST_CASE("A lens guide keeps its mode on a grid that neither holds nor resolves it") {
  const double spacing = 0.2;
  // In a confocal guide the Rayleigh range is half the spacing, and each period adds π/2.
  const double waist = std::sqrt(wavelength * spacing / (2 * pi));
  constexpr Index periods = 101;
  const System period{Propagate{spacing / 2}, ThinLens{spacing / 2}, Propagate{spacing / 2}};
  const Grid grid{{5, 4}, 0.9 * waist};
  const Array truth = sampled(grid, [&](double x, double y) {
    return beam_at(waist, 0, x, y) * std::polar(1.0, periods * (wavenumber * spacing - pi / 2));
  });
  const Field field = light_of({GaussianBeam{waist}, Repeat{periods, period}}, grid);
  CHECK(relative_error(field.samples(), truth) < default_accuracy);
}

TEST_CASE("A steep mirror keeps the beam, and sends it off at twice its tilt") {
  const double waist = 0.3e-3;
  const double tilt = GENERATE(0.05, 0.25);
  const double distance = 10e-3;
  const System system{GaussianBeam{waist}, Mirror{.tilt = {tilt, 0.0}}, Propagate{distance}};
  CHECK(is_close(power_of(system, {}), pi * waist * waist / 2));
  const Field centroid = record_of(system, Record{.quantity = Quantity::centroid});
  CHECK(is_close(std::abs(centroid.samples().at({})), distance * std::tan(2 * tilt)));
}

TEST_CASE("A curved mirror at an angle has Coddington's two foci") {
  const double waist = 0.5e-3;
  const double focal_length = 0.1;
  const double incidence = 0.2;
  const bool is_tilted = GENERATE(true, false);
  const Axis axis = GENERATE(Axis::x, Axis::y);
  const double leaving = is_tilted ? 2 * incidence : incidence;
  const double focus = focal_length * std::pow(std::cos(incidence), axis == Axis::x ? 1 : -1);
  const System system{
      GaussianBeam{.waist = waist, .tilt = {is_tilted ? 0 : incidence, 0.0}},
      Mirror{.focal_length = focal_length, .tilt = {is_tilted ? incidence : 0, 0.0}},
      Propagate{focus * std::cos(leaving)}};
  // A source's waist and a record's width lie in their planes, and not across the beam.
  const double slant = axis == Axis::x && is_tilted ? std::cos(leaving)
                       : axis == Axis::x            ? std::pow(std::cos(leaving), 2)
                                                    : 1;
  const Field width = record_of(system, Record{.quantity = Quantity::width});
  CHECK(is_close(width.samples().at({.polarization = axis == Axis::x ? 0 : 1}),
                 wavelength * focus / (pi * waist * slant)));
}

TEST_CASE("The width of a beam in a long repeat is that of all its light", "[large]") {
  const double waist = 0.1e-3;
  const System round{Propagate{0.02},
                     Record{.name = "width", .quantity = Quantity::width, .every = 25}};
  const Field widths = System{GaussianBeam{waist}, Repeat{100, round}}
                           .run(Setting{{{41, 33}, 30e-6}, wavelength})
                           .records.at("width");
  CHECK(is_close(widths.samples().at({.z = 3}), waist / std::abs(beam_at(waist, 2, 0, 0))));
}

TEST_CASE("The steady field of an etalon spreads past the window") {
  const double waist = 50e-6;
  const double gap = 2e-3;
  const double reflectance = 0.7;
  const double behind = 0.1;
  const Grid grid{{25, 22}, 14e-6};
  const System trip{Propagate{gap}, Mirror{reflectance}, Propagate{gap}, Mirror{reflectance}};
  const Array truth = sampled(grid, [&](double x, double y) {
    Complex sum;
    for (int number = 0; number < 40; ++number)
      sum += std::pow(reflectance, number) * beam_at(waist, 2 * gap * number + behind, x, y);
    return sum;
  });
  const Field field = light_of({GaussianBeam{waist}, SteadyState{trip}, Propagate{behind}}, grid);
  CHECK(relative_error(field.samples(), truth) < default_accuracy);
}

TEST_CASE("A beam spreads past the window within a thick sample") {
  const double waist = 10e-6;
  const Grid grid{{25, 22}, 4e-6};
  const Field field = light_of(
      {GaussianBeam{waist}, Multislice{.index = 1.0, .slice_thickness = 0.5e-3, .slices = 6},
       KerrPhase{0.0, 1e-3}, Propagate{-3e-3}},
      grid);
  const Array truth = sampled(grid, [&](double x, double y) { return beam_at(waist, 0, x, y); });
  CHECK(relative_error(field.samples(), truth) < default_accuracy);
}

TEST_CASE("A plane wave passes around a sample as if the window had no edge") {
  const double radius = 3e-6;
  const Grid grid{{48, 45}, 0.25e-6};
  const double distance = 0.4e-3;
  const double contrast = 2e-4;
  const Field field = light_of(
      {PlaneWave{}, Bead{.radius = radius, .index = 1 + contrast}, Propagate{distance}}, grid);
  // On the axis, the first Born wave is that of the bead's volume.
  const double from_center = distance + radius;
  const Complex scattered = field.samples().at({.x = 24, .y = 22}) *
                                std::polar(1.0, -wavenumber * (distance + 2 * radius)) -
                            1.0;
  const double born =
      wavenumber * wavenumber * contrast * 2 * std::pow(radius, 3) / (3 * from_center);
  CHECK(std::abs(scattered - born) < 0.1 * born);
}

TEST_CASE("A repeat without a grid records all its repetitions on one") {
  const double waist = 0.1e-3;
  const System round{Propagate{0.01}, Record{.name = "beam", .every = 10}};
  const Field beam = System{GaussianBeam{waist}, Repeat{20, round}}
                         .run(Setting{.spectrum = wavelength})
                         .records.at("beam");
  const Array truth =
      sampled(beam.grid(), [&](double x, double y) { return beam_at(waist, 0.2, x, y); });
  CHECK(relative_error(beam.samples().slice(Axis::z, 1), truth) < default_accuracy);
}

TEST_CASE("A grating sends a slit's far side lobes to the record") {
  const double waist = 0.3e-3;
  const double width = 0.1e-3;
  const double distance = 0.6;
  const double period = 11e-6;
  testing::ParaxialField along_x(testing::ParaxialField::Symmetry::line, wavelength, waist);
  testing::ParaxialField along_y = along_x;
  along_x.aperture(-width / 2, width / 2, false);
  along_x.free_space(2 * distance);
  along_y.free_space(2 * distance);

  // Each order of the grating is the field without it, tilted and moved aside.
  const Grid grid{{24, 1}, 40e-6};
  const Array truth = sampled(grid, [&](double x, double y) {
    Complex total;
    for (const int order : {-7, -5, -3, -1, 0, 1, 3, 5, 7}) {
      const double shift = wavelength * distance * order / period;
      total += (order == 0 ? 1 : sinc(order / 2.0)) / 2 * turn(order / period * (x - shift / 2)) *
               along_x.at({x - shift}).front();
    }
    return total * along_y.at({y}).front() * turn(2 * distance / wavelength);
  });
  const System system{GaussianBeam{waist}, Slit{.width = width}, Propagate{distance},
                      AmplitudeGrating{.period = period}, Propagate{distance}};
  const Field field = system(Setting{.grid = grid, .spectrum = wavelength, .paraxial = true},
                             {.on_warning = [](const std::string& text) { FAIL_CHECK(text); }});
  CHECK(relative_error(field.samples(), truth) < default_accuracy / 2);
}

TEST_CASE("A small field in memory gets room for the band's end only if it has light there") {
  const Grid grid{64, 4e-6};
  const double waist = 30e-6;
  const double distance = 1e-3;
  const System system{Propagate{distance}, Record{"out"}};
  const auto beam = [&](double z) {
    return sampled(grid, [&](double x, double y) { return beam_at(waist, z, x, y); });
  };
  const Field smooth(beam(0).to(SampleType::complex64), {grid, wavelength});
  const Results once = system.run(smooth);
  CHECK(relative_error(once.records.at("out").samples(), beam(distance)) < 1e-4);
  const auto padding = [](const Report& report) { return report.steps[0].methods[0].padded; };
  const Pair<Index> for_any_input = padding(system.plan(smooth).report());
  CHECK(padding(once.report).x < for_any_input.x);

  // One faint pixel, or a beam that the window cuts, reaches the end of the band.
  const Field spotted = smooth.clone();
  spotted.samples().set({.x = 5, .y = 40}, 0.01);
  const Field cut = System{GaussianBeam{3 * waist}}(Setting{grid, wavelength});
  for (const Field& field : {spotted, cut}) CHECK(padding(system.check(field)) == for_any_input);
}

TEST_CASE("Speckle is within the accuracy on a window of twice its size") {
  const Index size = 256;
  const Grid grid{size, 4e-6};
  const double distance = GENERATE(9e-3, 14e-3);
  const Field speckle(testing::random_array({.x = size, .y = size}, SampleType::complex64, 3),
                      {grid, 532e-9});
  const Results results = System{Propagate{distance}, Record{"out"}}.run(speckle);
  const Field wide = System{
      Propagate{.distance = distance, .method = Method::angular_spectrum, .padding = 9}}(speckle);
  CHECK(relative_error(results.records.at("out").samples(), wide.samples()) < default_accuracy);
  CHECK(results.report.steps[0].methods[0].padded == Pair<Index>(2 * size));
}

TEST_CASE("A steep Kerr phase gets a finer pitch, and draws a warning if that is not enough") {
  const auto behind_sheet = [](double radians, const Grid& grid, Sampling sampling, bool& warned) {
    const System system{GaussianBeam{0.1e-3}, KerrPhase{radians / wavenumber, 1.0},
                        Propagate{2e-3}};
    return system(Setting{grid, wavelength},
                  {.on_warning = [&](const std::string&) { warned = true; }, .sampling = sampling});
  };
  const Grid grid{{49, 45}, 16e-6};
  bool has_warned = false;
  const Field field = behind_sheet(20, grid, Sampling::automatic, has_warned);
  const Field fine = behind_sheet(20, {{193, 177}, 4e-6}, Sampling::grid, has_warned);
  CHECK_FALSE(has_warned);
  for (Index x = 0; x < 49; ++x)
    CHECK(std::abs(field.at({.x = x, .y = 22}) - fine.at({.x = 4 * x, .y = 88})) <
          default_accuracy);
  behind_sheet(2000, {{25, 21}, 16e-6}, Sampling::automatic, has_warned);
  CHECK(has_warned);
}

TEST_CASE("A strong nonlinear phase gets a finer pitch, whatever element makes it") {
  struct OwnKerr {
    double radians = 0;
    Light lower(const Light& light) const {
      return light.times(exp(intensity(light.envelope) * Complex(0, radians)));
    }
  };
  constexpr double waist = 30e-6;
  constexpr double radians = 25;
  const Grid focal{{21, 1}, 1e-3};
  const Grid grid{{49, 44}, 5e-6};
  const PhaseMask flat{Array({.x = 49, .y = 44}, SampleType::float64)};
  const Array truth = sampled(focal, [](double x, double) {
    constexpr int rings = 1000;
    Complex sum;
    for (int ring = 0; ring < rings; ++ring) {
      const double r = 3.5 * (ring + 0.5) / rings;
      sum += std::polar(std::exp(-r * r), radians * std::exp(-2 * r * r)) * r *
             j0(wavenumber * waist * r * x / 0.1);
    }
    return std::abs(sum) * 3.5 / rings * wavenumber * waist * waist / 0.1;
  });
  // The phase may also add up over rounds that are each gentle.
  for (const System& steps :
       {System{OwnKerr{radians}}, System{Repeat{10, {OwnKerr{radians / 10}, flat}}},
        System{Repeat{25, {KerrPhase{radians / 25 / wavenumber, 1.0}}}}}) {
    const System system{GaussianBeam{waist}, steps, FourierLens{0.1, {focal.size, focal.pitch}}};
    CHECK(relative_error(abs(light_of(system, grid).samples()), truth) < default_accuracy);
  }
}

TEST_CASE("A run warns if the light does not fit the grid limit") {
  const System system{PlaneWave{}, CircularAperture{1e-3}, Propagate{2e-3}};
  std::string warnings;
  system(Setting{.grid = {32, 80e-6}, .spectrum = wavelength, .grid_limit = 128},
         {.on_warning = [&](const std::string& text) { warnings += text; }});
  CHECK_THAT(warnings, ContainsSubstring("grid_limit"));
}

}  // namespace undula::closed_forms_test
