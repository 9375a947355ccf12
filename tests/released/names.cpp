// The public C++ names of version 0.1.0. This file stops compiling if one is removed or renamed,
// or if the members of a struct move. Additions leave it alone.
#include "undula/undula.hpp"

#include <complex>
#include <concepts>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

// The compilers give the offsets of members in any struct that has no virtual base.
#pragma GCC diagnostic ignored "-Winvalid-offsetof"

namespace released {

using namespace undula;
using namespace undula::literals;
using std::string;
using std::vector;
using Path = std::filesystem::path;

template <class T>
struct Member {
  std::size_t offset;
};

/// Whether these are the first members of the aggregate, in this order and with none between them.
/// A member that hides in their padding shows in the types that a positional initializer takes.
template <class T, class... Types>
constexpr bool starts_with(std::type_identity<T> /*aggregate*/, Member<Types>... members) {
  std::size_t end = 0;
  [[maybe_unused]] const auto is_next = [&]<class Type>(Member<Type> member) {
    const bool follows = member.offset >= end && member.offset < end + alignof(Type);
    end = member.offset + sizeof(Type);
    return follows;
  };
  return std::is_aggregate_v<T> && (is_next(members) && ...) &&
         requires { T{std::declval<Types>()...}; };
}

template <class T>
concept IsElement = Lowerable<T> && std::default_initializable<T> && requires(T element) {
  { element.describe() } -> std::same_as<Description>;
};

template <class T>
concept IsSource = requires(const T source, Grid grid, Spectrum spectrum) {
  { source(grid, spectrum) } -> std::same_as<Field>;
  source(grid, spectrum, Precision::float64);
};

template <class To, class... From>
concept MadeFrom = (std::convertible_to<From, To> && ...);

// NOLINTBEGIN(bugprone-macro-parentheses)
// EACH(apply, T, a, b) is apply(T, a) apply(T, b), for up to 40 names.
#define EACH(apply, T, ...) __VA_OPT__(RESCAN(EACH_NEXT(apply, T, __VA_ARGS__)))
#define EACH_NEXT(apply, T, first, ...) \
  apply(T, first) __VA_OPT__(EACH_AGAIN NO_ARGUMENTS(apply, T, __VA_ARGS__))
#define EACH_AGAIN() EACH_NEXT
#define NO_ARGUMENTS ()
#define RESCAN(...) RESCAN_3(RESCAN_3(RESCAN_3(__VA_ARGS__)))
#define RESCAN_3(...) RESCAN_2(RESCAN_2(RESCAN_2(__VA_ARGS__)))
#define RESCAN_2(...) RESCAN_1(RESCAN_1(RESCAN_1(__VA_ARGS__)))
#define RESCAN_1(...) __VA_ARGS__

#define NAME(scope, name) scope::name;
#define MEMBER(T, name) , Member<decltype(T::name)>(offsetof(T, name))
#define CALL(arguments, function) function arguments;

/// Enumerators, constants and the members of a class.
#define NAMES(scope, ...) static_assert(requires { EACH(NAME, scope, __VA_ARGS__) })
#define STRUCT(T, ...) \
  static_assert(starts_with(std::type_identity<T>() EACH(MEMBER, T, __VA_ARGS__)))
#define ELEMENT(T, ...)   \
  STRUCT(T, __VA_ARGS__); \
  static_assert(IsElement<T>)
#define SOURCE(T, ...)     \
  ELEMENT(T, __VA_ARGS__); \
  static_assert(IsSource<T>)
/// Within a requirement, calls each function with the same arguments.
#define CALLS(arguments, ...) requires requires { EACH(CALL, arguments, __VA_ARGS__) }
// NOLINTEND(bugprone-macro-parentheses)

// Enumerations.

NAMES(Device, cpu, cuda);
NAMES(Precision, float32, float64);
NAMES(SampleType, float32, float64, complex64, complex128);
NAMES(Unit, none, length, angle);
NAMES(MapSlot::Kind, real, complex, matrix, volume, samples, tensor);
NAMES(Interpolation, cubic, phase, nearest);
NAMES(Axis, x, y, z, polarization, wavelength, batch);
NAMES(Compression, none, gzip);
NAMES(VectorPattern, radial, azimuthal);
NAMES(SourceShape, disc, rectangle, gaussian);
NAMES(LensProfile, parabolic, ideal);
NAMES(Lattice, square, hexagonal);
NAMES(Zones, amplitude, phase);
NAMES(GratingProfile, binary, sinusoidal, blazed);
NAMES(ZernikeNorm, rms, peak);
NAMES(Optimizer, lbfgs, adam, gerchberg_saxton);
NAMES(Optimum::Stop, unfinished, iterations, tolerance, stalled, interrupted);
NAMES(Handedness, counterclockwise, clockwise);
NAMES(Method, automatic, angular_spectrum, rayleigh_sommerfeld, scalable_angular_spectrum, fresnel,
      fraunhofer);
NAMES(Boundary, open, periodic);
NAMES(Quantity, field, intensity, stokes, power, amplitude, phase, ellipse, degree_of_polarization,
      xz_section, yz_section, centroid, width, m_squared, encircled_energy, mtf, image, strehl,
      overlap, zernike);

// Plain structs.

STRUCT(DeviceInfo, device, is_usable, description, memory);
STRUCT(Element::Labels, origin, id, varied);
STRUCT(Legend, axes, axis_units, units, entries);
STRUCT(Frame, grid, spectrum, z, legend);
STRUCT(Carrier, frequency, curvature);
STRUCT(Reach, core, tail);
STRUCT(Footprint, center, extent, band, has_edges, may_alias, has_travelled);
STRUCT(Grid, size, pitch, center);
STRUCT(RecordInfo, name, quantity, shape, type, frame);
STRUCT(Output, destination, record);
STRUCT(Range, lowest, highest, zero_allowed);
STRUCT(GridRequest, size, pitch, center);
STRUCT(MapSlot, member, kind);
STRUCT(Parameter, name, slot, help, unit, range, if_absent);
STRUCT(Description, type, help, parameters, is_source, brings_frame);
STRUCT(Placement, pitch, center, interpolation);
STRUCT(Options, device, threads, strict, measure_power, final_field, vary_input, max_memory,
       table_budget, on_warning, on_progress);
STRUCT(Setting, grid, spectrum, precision);
STRUCT(MethodReport, name, reason, padded, planes);
STRUCT(StepReport, type, origin, grid, shape, methods, memory, watches, power_in, power_out);
STRUCT(Report, steps, warnings, memory);
STRUCT(Results, records, report);
STRUCT(fft::Layout, shape, axes, input_strides, output_strides);
STRUCT(fft::PlanOptions, device, threads, tune);
STRUCT(SweptParameter, name, texts, values, units);
STRUCT(Scene, system, setting, text, loss, optimization, sweep);
STRUCT(FileOptions, compression, resume);
STRUCT(Optimum, parameters, loss, history, stop, state);
STRUCT(Optimization, method, iterations, tolerance, learning_rate, bounds, on_iteration, resume);

// Elements and losses.

SOURCE(HermiteGaussBeam, waist, order, center, tilt, polarization, degree_of_polarization,
       transverse);
SOURCE(LaguerreGaussBeam, waist, charge, radial_order, center, tilt, polarization,
       degree_of_polarization, transverse);
SOURCE(BesselGaussBeam, waist, half_angle, charge, center, tilt, polarization,
       degree_of_polarization, transverse);
SOURCE(AiryBeam, scale, decay, center, tilt, polarization, degree_of_polarization, transverse);
SOURCE(FiberMode, radius, na, azimuthal_order, radial_order, angle, center, tilt, polarization,
       degree_of_polarization, transverse);
SOURCE(VectorBeam, pattern, waist, charge, angle, center, tilt, transverse);
ELEMENT(AbsorbingBorder, width);
SOURCE(ExtendedSource, shape, half_angle, obscuration, points, distance, tilt, polarization,
       degree_of_polarization, transverse);
SOURCE(GaussianSchellBeam, waist, coherence_width, tolerance, center, tilt, polarization,
       degree_of_polarization, transverse);
ELEMENT(FourierLens, focal_length, output);
ELEMENT(Abcd, a, b, c, d, length, output);
ELEMENT(HighNaFocus, focal_length, na, defocus, output, sample_index, depth, cover_index,
        cover_thickness, design_cover_index, design_cover_thickness);
ELEMENT(SquaredError, record, target, mask, weight);
ELEMENT(AmplitudeError, record, target, mask, weight);
ELEMENT(Correlation, record, target, mask, weight);
ELEMENT(PoissonLikelihood, record, target, scale, background, mask, weight);
ELEMENT(ModeOverlap, record, target, mask, weight);
ELEMENT(PowerInRegion, record, radius, center, mask, weight);
ELEMENT(TotalVariation, parameter, smoothing, mask, weight);
ELEMENT(CircularAperture, radius, center, stop);
ELEMENT(AnnularAperture, radius, inner_radius, center, stop);
ELEMENT(EllipticalAperture, radius, center, angle, stop);
ELEMENT(RectangularAperture, width, center, angle, stop);
ELEMENT(Slit, width, count, spacing, length, center, angle, stop);
ELEMENT(PolygonAperture, vertices, center, angle, stop);
ELEMENT(RegularAperture, radius, sides, center, angle, stop);
ELEMENT(Spider, width, count, center, angle);
ELEMENT(SegmentedAperture, width, rings, gap, central_segment, pistons, tilts, center, angle, stop);
ELEMENT(GaussianApodizer, radius, order, center);
ELEMENT(TukeyApodizer, radius, taper, center);
ELEMENT(SiemensStar, radius, count, center, angle, stop);
ELEMENT(BarTarget, period, center, angle, stop);
ELEMENT(ThinLens, focal_length, profile, center, design_wavelength, index);
ELEMENT(CylindricalLens, focal_length, center, angle, design_wavelength, index);
ELEMENT(ThickLens, index, thickness, front_radius, back_radius, output);
ELEMENT(MicrolensArray, focal_length, pitch, lattice, radius, center, angle, design_wavelength,
        index);
ELEMENT(Prism, apex_angle, index, angle);
ELEMENT(Axicon, base_angle, index, center);
ELEMENT(SpiralPlate, charge, center, angle, design_wavelength, index);
ELEMENT(ZonePlate, focal_length, zones, center, design_wavelength, index);
ELEMENT(AmplitudeGrating, period, profile, depth, duty_cycle, center, angle);
ELEMENT(PhaseGrating, period, profile, depth, duty_cycle, center, angle, design_wavelength, index);
ELEMENT(Mask, transmission);
ELEMENT(PhaseMask, phase, design_wavelength, index);
ELEMENT(HeightMap, height, index);
ELEMENT(SpatialLightModulator, phase, pitch, fill_factor, gap_transmission, levels, center,
        design_wavelength);
ELEMENT(DeformableMirror, displacement, pitch, coupling, center);
ELEMENT(Zernike, radius, noll, ansi, fringe, coefficients, norm, scale, center, angle);
ELEMENT(Seidel, radius, defocus, spherical, coma, astigmatism, field_curvature, distortion, field,
        center);
ELEMENT(Diffuser, path, correlation_length, seed, center);
ELEMENT(Turbulence, fried_parameter, outer_scale, inner_scale, wind, time, seed, design_wavelength,
        waves_per_octave);
ELEMENT(KerrPhase, nonlinear_index, thickness);
ELEMENT(SaturableGain, gain, saturation_intensity);
ELEMENT(BeamSplitter, arm, reflectance);
ELEMENT(PolarizingBeamSplitter, arm, angle);
ELEMENT(Arm, arm, steps);
ELEMENT(Join, arm);
ELEMENT(Mirror, reflectance, focal_length, tilt, flip);
ELEMENT(Repeat, count, steps);
ELEMENT(LinearPolarizer, angle);
ELEMENT(CircularPolarizer, handedness);
ELEMENT(Diattenuator, angle, transmittance_along, transmittance_across);
ELEMENT(Rotator, angle);
ELEMENT(WavePlate, retardance, angle, design_wavelength);
ELEMENT(HalfWavePlate, angle, design_wavelength);
ELEMENT(QuarterWavePlate, angle, design_wavelength);
ELEMENT(VortexRetarder, q, angle, center, retardance, design_wavelength);
ELEMENT(GeometricPhaseLens, focal_length, center, retardance, design_wavelength);
ELEMENT(LiquidCrystal, thickness, index, extraordinary_index, angle, elevation, twist);
ELEMENT(JonesMatrix, matrix);
ELEMENT(PolarizationMatrix, matrix);
ELEMENT(MuellerMatrix, name, steps, sum);
ELEMENT(Propagate, distance, method, boundary, padding, output, tolerance);
ELEMENT(Record, name, quantity, sum, center, radius, rings, last_noll, waist, mode, object,
        focal_stack);
ELEMENT(Camera, name, output, fill_factor, sum, object, focal_stack, exposure, quantum_efficiency,
        dark_current, shot_noise, full_well, read_noise, gain, offset, bits, seed);
ELEMENT(ThinSample, index, thickness);
ELEMENT(Multislice, index, slice_thickness, slices, boundary);
ELEMENT(BirefringentMultislice, permittivity, slice_thickness, slices, boundary, walk_off);
ELEMENT(Bead, radius, center, index, extraordinary_index, angle, elevation, slices, boundary);
ELEMENT(FluorescentVolume, brightness, index, slice_thickness, draws, seed, boundary);
SOURCE(PlaneWave, tilt, polarization, degree_of_polarization, transverse);
SOURCE(GaussianBeam, waist, center, tilt, polarization, degree_of_polarization, transverse);
SOURCE(PointSource, na, center, tilt, polarization, degree_of_polarization, transverse);
SOURCE(SphericalWave, distance, center, polarization, degree_of_polarization, transverse);
SOURCE(Dipole, distance, center, polar_angle, angle);
SOURCE(ObjectivePoint, focal_length, na, index, center, defocus, polarization,
       degree_of_polarization);
SOURCE(ObjectiveDipole, focal_length, na, index, center, defocus, polar_angle, angle);
ELEMENT(Load, samples);
ELEMENT(ScaleToPower, power, sum);
ELEMENT(TiltedPlane, tilt, distance, output);
ELEMENT(LongitudinalField);
ELEMENT(Interface, index);
ELEMENT(TransferFunction, transfer, matrix, function, padding);
ELEMENT(Pad, size);
ELEMENT(Crop, size, center);
ELEMENT(Shift, offset);
ELEMENT(Flip, axes);
ELEMENT(Resample, output);

// Constants, errors and literals.

NAMES(undula, all_axes, plane_axes, transverse_axes, sample_type_of<float>);
NAMES(allow, any, nonzero, positive, nonnegative, fraction);
NAMES(jones, x, y, diagonal, antidiagonal, counterclockwise, clockwise);

static_assert(std::derived_from<Error, std::runtime_error> &&
              std::derived_from<InputError, Error> && std::derived_from<RunError, Error> &&
              std::derived_from<OptimizationError, RunError>);
static_assert(requires(const OptimizationError error, Optimum optimum) {
  CALLS(("cause"), Error, InputError, RunError);
  OptimizationError("cause", optimum);
  error.last_good();
});

static_assert(1_nm + 1_um + 1_mm + 1_cm + 1_m + 1_km + 1_urad + 1_mrad + 1_rad + 1_deg ==
              1.0_nm + 1.0_um + 1.0_mm + 1.0_cm + 1.0_m + 1.0_km + 1.0_urad + 1.0_mrad + 1.0_rad +
                  1.0_deg);

// Shapes, grids and values.

STRUCT(Shape, x, y, z, polarization, wavelength, batch);
static_assert(std::same_as<Shape, PerAxis<1>> && MadeFrom<PerAxis<0>, Position, Strides>);
static_assert(requires(Shape shape, Axis axis, Index number, SampleType type, Precision precision) {
  shape[axis] = number;
  shape == shape.with(axis, number);
  CALLS((shape), plane_count, sample_count, dense_strides, to_string);
  plane_at(shape, number);
  broadcast(shape, shape);
  name_of(axis);
  CALLS((type), is_complex, precision_of, bytes_per_sample);
  CALLS((precision), real_type, complex_type);
});

NAMES(Pair<double>, x, y);
static_assert(MadeFrom<Pair<Value>, double, Value> && MadeFrom<Value, double> &&
              MadeFrom<Distances, double, Value, vector<double>> &&
              MadeFrom<List<double>, vector<double>, PerPlane<vector<double>>>);
static_assert(requires(Pair<double> pair, const Grid grid, const GridRequest request, Axis axis) {
  pair == Pair<double>{1, 2};
  pair[axis] = grid.coordinate(axis, 0);
  CALLS((axis), grid.width, grid.nyquist);
  grid == request.or_else(grid);
  to_string(grid);
});
static_assert(requires(const Value value, Shape shape, Position plane, const List<double> list) {
  value == PerPlane<double>(shape, {1, 2});
  CALLS((), value.given, value.shape, value.values, list.empty);
  value.at(plane);
  batch({1.0, 2.0});
  batch(linspace(0, 1, 2));
  Distances{1.0, 2.0};
  List<double>{1.0, 2.0};
});

NAMES(Spectrum, wavelengths, weights, index);
NAMES(Polarization, vectors);
static_assert(MadeFrom<Spectrum, double, vector<double>> && MadeFrom<Material, double, Complex> &&
              MadeFrom<Polarization, decltype(Polarization::vectors)>);
static_assert(requires(const Spectrum spectrum, const Material material, vector<double> numbers) {
  spectrum == Spectrum{1_um, 2_um};
  spectrum.weighted(numbers).in_medium(1.5).in_medium(material).size();
  spectra::gaussian(1_um, 1_nm, 3);
  spectra::lines(numbers);
  spectra::lines(numbers, numbers, 1_nm, 3);
  spectra::black_body(3000, 1_um, 2_um, 3);
  Material::cauchy(numbers);
  Material::sellmeier(numbers, numbers);
  Material::tabulated(numbers, vector<Complex>());
  Material::named("water");
  CALLS((), Material::names, material.given, material.name);
  material.valid_between(1_um, 2_um).index(1_um);
  Polarization{1, Complex(0, 1)};
});

// Arrays, fields and maps.

static_assert(Sample<float> && std::equality_comparable<Frame> &&
              std::equality_comparable<Legend> && std::equality_comparable<Placement>);
static_assert(requires(const Array array, Shape shape, Strides strides, SampleType type,
                       Device device, float* data, std::shared_ptr<void> owner) {
  Array();
  Array(shape);
  Array(shape, type, device);
  Array::view(data, shape);
  Array::view(data, shape, device);
  Array::view(data, shape, strides);
  Array::view(data, shape, strides, device, owner);
  Array::view(array.address(), type, shape, strides);
  Array::view(array.address(), type, shape, strides, device, owner);
  CALLS((), array.empty, array.shape, array.strides, array.type, array.precision, array.device,
        array.data<float>, array.clone);
  CALLS((Position()), array.data<const float>, array.at);
  array.set({}, 1.0);
  array.slice(Axis::z, 0).slice(Axis::z, 0, 1).region({}, shape).broadcast_to(shape);
  array.to(type).to(device).assign(array);
});
static_assert(requires(const Field field, Array array, Frame frame, Eigen::MatrixXf matrix) {
  Field();
  Field(array, frame);
  Field(array, frame.grid, frame.spectrum);
  CALLS((), field.samples, field.frame, field.grid, field.spectrum, field.shape, field.precision,
        field.clone);
  field.slice(Axis::z, 0).slice(Axis::z, 0, 1).to(Precision::float64).to(Device::cpu).at({});
  { as_eigen<float>(array) } -> std::same_as<EigenPlane<float>>;
  as_eigen<float>(array, {});
  as_eigen<const float>(field);
  as_eigen<const float>(field, {});
  as_array(matrix);
});
static_assert(MadeFrom<Map, double, Complex, Value, PerPlane<Complex>, Array, Field>);
static_assert(requires(const Map map, std::shared_ptr<const Source> source, Placement placement) {
  map == Map(source);
  CALLS((), map.given, map.source, map.shape, map.type, map.read);
  placed(map.slice(Axis::z, 0).slice(Axis::z, 0, 1), placement);
  components({1, 0});
});

template <class T>
concept HasMaths = requires(const T one) {
  CALLS((one), conj, exp, log, log2, log10, sqrt, asin, acos, atan, real, imag, abs, arg);
  CALLS((one, one), pow, min_by_magnitude, max_by_magnitude, equal, not_equal);
  CALLS((one, one, 0.5), lerp, where);
  { -one + (one - 1) * one / Complex(0, 1) } -> std::same_as<T>;
  one == 1.0 * one;
  one != 1.0 * one;
};
static_assert(HasMaths<Array> && HasMaths<Field> && HasMaths<Map>);

// What users derive from. A new pure virtual function would make these abstract.

struct OwnSource : Source {
  Shape shape() const override;
  SampleType type() const override;
  string name() const override;
  void read(const Position& first, const Array& into) const override;
  const Array* in_memory() const override;
  std::optional<Frame> frame() const override;
};
struct OwnSink : Sink {
  void write(const Position& first, const Array& samples) override;
};
struct OwnDestination : Destination {
  string name() const override;
  std::unique_ptr<Sink> open(const RecordInfo& record) override;
  void commit(const Report& report) override;
  void abandon() noexcept override;
};
static_assert(!std::is_abstract_v<OwnSource> && !std::is_abstract_v<OwnSink> &&
              !std::is_abstract_v<OwnDestination>);

// What users' elements are written in.

static_assert(MadeFrom<Signal, Map, double, Complex>);
static_assert(requires(const Signal one, Map map, Value value, Shape shape) {
  CALLS((), Signal, one.given, one.shape, one.is_real);
  (one + one) * (one - one);
  CALLS((one), conj, real, imag, exp, reciprocal, abs, arg, sqrt, log, floor, intensity, stokes);
  CALLS((one, one), mix, max, min);
  stack({one, one});
  component(one, 0);
  broadcast_to(one, shape);
  phasor(map);
  phasor(map, value);
  sum(one, {Axis::x});
  fourier_filter(one, one, {8, 8});
  scaled_transform(one, Axis::x, 8, value);
});

NAMES(Light, envelope, frame, carrier, footprint, harmless_share);
static_assert(requires(const Light light, Signal signal, Map map, string text) {
  CALLS((), light.grid, light.spectrum, light.components, light.shape, light.precision,
        light.flattened, light.resolved, light.field);
  CALLS((signal), light.times, light.clipped, light.jones, light.add_loss);
  CALLS((text), light.warn, light.recorded, light.varied);
  light.fitted(map, "key");
  light.with_phase(light.carrier);
  light.record(text, "field", signal);
  light.report(MethodReport());
  light.warn_if(signal, 0.1, text);
});
static_assert(requires(const Light light, Grid grid, Pattern pattern, RealPattern real_pattern,
                       Profile profile, Pattern (*of_plane)(const Plane&),
                       Profile (*of_axis)(const Plane&, Axis)) {
  light.per_plane(of_plane);
  light.sample(pattern);
  light.sample(of_plane);
  light.sample(Axis::x, of_axis);
  per_plane(light.spectrum(), of_plane);
  sample(grid, pattern);
  sample_real(grid, real_pattern);
  sample(grid, Axis::x, profile);
  turn(0.5);
});
static_assert(requires(const Plane plane, Spectrum spectrum, Shape used, Pair<Value> pair,
                       const Carrier carrier, const Footprint footprint) {
  Plane(spectrum, Position(), used);
  plane(pair);
  plane(pair.x);
  CALLS((), plane.vacuum_wavelength, plane.index, plane.wavelength, plane.wavenumber);
  CALLS((0.5), carrier.cycles, carrier.frequency_at, footprint.extent.at);
  carrier == Carrier() && footprint == Footprint() && footprint.band == Reach();
});

NAMES(Choice, names, get, set);
static_assert(MadeFrom<Slot, bool*, Index*, double*, std::optional<double>*, string*, Value*,
                       Pair<Value>*, Distances*, vector<Axis>*, Polarization*, GridRequest*, Choice,
                       MapSlot, Material*, Pair<Index>*, vector<double>*, vector<Index>*,
                       List<double>*, List<Pair<double>>*, System*>);
static_assert(requires(Parameter parameter, const Range range, Boundary boundary) {
  CALLS((parameter), is_given, check);
  range.contains(1);
  to_string(range);
  Choice(&boundary, {"open", "periodic"});
});

struct OwnElement {
  Light lower(const Light& light) const;
};
static_assert(MadeFrom<Element, OwnElement, System> && IsElement<System> && IsSource<System>);
static_assert(requires(Element element, Light light) {
  CALLS((), element.describe, element.labels, catalogue, loss_catalogue);
  element.lower(light);
  vary(element, "id", {"key"});
});

// Running.

static_assert(MadeFrom<Input, Field, Setting>);
static_assert(requires(System steps, const System system, Element element, Input input, Field field,
                       vector<Output> outputs, Options options, Setting setting) {
  System{element, element};
  System(system.elements());
  steps.add(element);
  CALLS((input), system, system.run, system.plan, system.gradient, system.check);
  CALLS((input, options), system, system.run, system.plan, system.check);
  CALLS((input, outputs), system.run, system.plan);
  CALLS((input, outputs, options), system.run, system.plan);
  system.gradient(input, system, options);
  system.adjoint(field);
  mueller_matrix(system, setting);
  mueller_matrix(system, setting, options);
  devices();
});
static_assert(std::movable<Plan> && std::movable<GradientPlan>);
static_assert(requires(Plan plan, Field field) {
  CALLS((), plan, plan.run, plan.refresh);
  CALLS((field), plan, plan.run);
  plan.run(field, field);
  { plan.records() } -> std::convertible_to<Records>;
  to_string(plan.report());
});
static_assert(requires(GradientPlan plan, Field field, Array array, Arrays arrays) {
  CALLS((), plan.parameters, plan.run, plan.forward, plan.gradients, plan.report);
  CALLS((field), plan.run, plan.forward);
  plan.set("id/key", array);
  plan.range("id/key");
  plan.backward(arrays);
  plan.backward(arrays, field);
});
static_assert(requires(System system, Input input, LossFunction function, Optimization how,
                       Options options, double (*own_loss)(const Records&, Arrays&)) {
  optimize(system, input, system);
  optimize(system, input, system, how, options);
  optimize(system, input, own_loss);
  optimize(system, input, function, how, options);
});

// Files and scenes.

static_assert(requires(Path path, string name, Field field, Compression compression) {
  CALLS((path), read_image, records_to);
  CALLS((path, name), read_map, read_field, field_to, intensity_to);
  CALLS((path, name, compression), field_to, intensity_to);
  read_map(path, name, {"z", "y", "x"});
  read_image(path, Axis::batch);
  records_to(path, compression);
  write_field(path, name, field);
  write_field(path, name, field, "intensity", compression);
});
static_assert(requires(Path path, Overrides overrides, vector<Element> elements, const Scene scene,
                       Options options, FileOptions file) {
  read_scene(path);
  read_scene(path, elements);
  read_scene(path, overrides);
  read_scene(path, overrides, elements);
  CALLS((scene), point_count, check_scene, run_scene);
  CALLS((scene, options), check_scene, run_scene);
  run_scene(scene, path);
  run_scene(scene, path, options, file);
});

// Fourier transforms.

template <class Input>
concept Transforms = requires(fft::Plan<Input> plan, fft::Layout layout, fft::PlanOptions options,
                              const Input* input, typename fft::Plan<Input>::Output* output) {
  fft::Plan<Input>(layout);
  fft::Plan<Input>(layout, options);
  plan.forward(input, output);
};
static_assert(Transforms<float> && Transforms<double> && Transforms<std::complex<float>> &&
              Transforms<Complex> && fft::ComplexSample<Complex>);
static_assert(requires(fft::Plan<Complex> plan, Complex* samples) {
  plan.inverse(samples, samples);
});

}  // namespace released

// Each header keeps its path. These come last, so that the names above are those of undula.hpp.
#include "undula/device.hpp"
#include "undula/engine/array.hpp"
#include "undula/engine/array_math.hpp"
#include "undula/engine/devices.hpp"
#include "undula/engine/eigen.hpp"
#include "undula/engine/element.hpp"
#include "undula/engine/field.hpp"
#include "undula/engine/footprint.hpp"
#include "undula/engine/gradient.hpp"
#include "undula/engine/grid.hpp"
#include "undula/engine/light.hpp"
#include "undula/engine/map.hpp"
#include "undula/engine/material.hpp"
#include "undula/engine/output.hpp"
#include "undula/engine/parameters.hpp"
#include "undula/engine/per_plane.hpp"
#include "undula/engine/placement.hpp"
#include "undula/engine/plan.hpp"
#include "undula/engine/report.hpp"
#include "undula/engine/shape.hpp"
#include "undula/engine/signal.hpp"
#include "undula/engine/system.hpp"
#include "undula/error.hpp"
#include "undula/fft/fft.hpp"
#include "undula/io/hdf5.hpp"
#include "undula/io/image.hpp"
#include "undula/io/scene.hpp"
#include "undula/optics/beams.hpp"
#include "undula/optics/border.hpp"
#include "undula/optics/catalogue.hpp"
#include "undula/optics/coherence.hpp"
#include "undula/optics/lenses.hpp"
#include "undula/optics/losses.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/nonlinear.hpp"
#include "undula/optics/optimize.hpp"
#include "undula/optics/paths.hpp"
#include "undula/optics/polarization.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/record.hpp"
#include "undula/optics/samples.hpp"
#include "undula/optics/sources.hpp"
#include "undula/optics/spectra.hpp"
#include "undula/optics/spectral.hpp"
#include "undula/optics/windows.hpp"
#include "undula/units.hpp"
