// Repetitions: their records, their noise, their range, and the loops that run them.
#include <numbers>

#include "engine/compile/program.hpp"
#include "optics/model/lowered.hpp"
#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/optics/toolkit.hpp"
#include "undula/undula.hpp"

namespace undula::repeat_test {

using namespace literals;
using namespace testing;
using Catch::Matchers::WithinRel;
using optics::LoopState;
using optics::Round;
using std::numbers::pi;

constexpr Grid grid{.size = {45, 32}, .pitch = {4_um, 5_um}, .center = {8_um, -5_um}};
const Setting setting{grid, Spectrum{500_nm, 640_nm}, Precision::float64};
const GaussianBeam beam{.waist = batch({18_um, 22_um, 25_um}), .center = {12_um, -6_um}};
const Options quiet{.on_warning = [](const std::string&) {}};

/// Changes nothing, but is not Repeatable, so that every round around it is written out.
struct WrittenOut {
  Light lower(const Light& light) const { return light; }
};

engine::Program program_of(const System& system, const Setting& where = setting) {
  return engine::fuse(engine::lower(system, where, {}, {}).lowering);
}

TEST_CASE("A record in a repeat follows a beam along z") {
  const Index count = GENERATE(7, 90);
  const double step = 2_mm / static_cast<double>(count);
  const System system{GaussianBeam{.waist = 20_um},
                      Repeat{count,
                             {Propagate{.distance = step, .boundary = Boundary::periodic},
                              Record{.name = "width", .quantity = Quantity::width, .every = 3}}}};
  const Setting wide{{.size = {75, 64}, .pitch = 4_um}, 500_nm};
  const Field widths = system.run(wide).records.at("width");
  REQUIRE(widths.shape().z == count / 3);
  const double rayleigh = pi * 20_um * 20_um / 500_nm;
  for (Index plane = 0; plane < widths.shape().z; ++plane) {
    const double z = 3 * step * static_cast<double>(plane + 1);
    CHECK_THAT(widths.frame().z.at({.z = plane}), WithinRel(z, 1e-12));
    CHECK_THAT(widths.at({.z = plane}).real(),
               WithinRel(20_um * std::hypot(1, z / rayleigh), 1e-4));
  }
  CHECK_THAT(system(wide).frame().z.at({}), WithinRel(2_mm, 1e-12));
}

TEST_CASE("A loop gives what its rounds give when they are written out", "[large]") {
  const Map phase = random_array({45, 32}, SampleType::float64, 3);
  const Propagate gap{.distance = batch({9_um, 12_um, 15_um})};
  const std::vector<std::pair<Index, System>> cases{
      {43, {PhaseMask{phase}, gap, Record{.name = "seen", .every = 5}}},
      {40, {Mirror{0.9, 30_mm}, CircularAperture{.radius = 60_um}, gap, Mirror{}, Record{"seen"}}},
      {1050, {BeamSplitter{"b", 0.2}, Arm{"b", {gap, Record{"seen"}}}, KerrPhase{1e-5, 1_mm}}},
      {41, {Repeat{3, {Mask{0.99}, Record{.name = "seen", .every = 7}}}, ScaleToPower{2.0}}},
      {3, {Repeat{45, {Mask{Complex(0.6, 0.7)}, Record{.name = "seen", .every = 2}}}, gap}},
      {1100,
       {Diffuser{.path = 5_nm, .correlation_length = 0.0}, Record{.name = "seen", .every = 500}}},
  };
  for (const auto& [count, steps] : cases) {
    CAPTURE(count);
    const auto slow = [](const auto& self, const System& group) -> System {
      System result{WrittenOut{}};
      for (Element element : group.elements()) {
        for (const Parameter& parameter : element.describe().parameters) {
          auto* const* inner = std::get_if<System*>(&parameter.slot);
          if (inner != nullptr) **inner = self(self, **inner);
        }
        result.add(element);
      }
      return result;
    };
    // On working grids, a step that takes samples is not without effect behind edges and arms.
    Setting where = setting;
    if (count == 40 || count == 1050) where.sampling = Sampling::grid;
    const System looped{beam, Repeat{count, steps}, Record{"end"}};
    const System written{beam, Repeat{count, slow(slow, steps)}, Record{"end"}};
    CHECK(!program_of(looped, where).loops.empty());
    CHECK(program_of(written, where).loops.empty());
    const Records expected = written.run(where, quiet).records;
    Plan plan = looped.plan(where, quiet);
    for (int run = 0; run < 2; ++run) {
      plan.run();
      for (const auto& [name, got] : plan.records()) {
        CHECK(relative_error(got.samples(), expected.at(name).samples()) < 1e-12);
        const Array z = Map(got.frame().z).read();
        CHECK(relative_error(z + 1_mm, Map(expected.at(name).frame().z).read() + 1_mm) < 1e-12);
      }
    }
  }
}

TEST_CASE("A cavity keeps its mode for hundreds of trips, wherever the window lies", "[large]") {
  const Grid window = GENERATE(Grid{.size = {64, 56}, .pitch = 80_um},
                               Grid{.size = {63, 60}, .pitch = 80_um, .center = {0.0, 240_um}});
  const System trip{Mirror{}, Propagate{0.3}, Mirror{.focal_length = 0.5}, Propagate{0.3}};
  // The Rayleigh length of a half-symmetric cavity is √(L(R − L)).
  const GaussianBeam mode{.waist = std::sqrt(std::sqrt(0.3 * 0.7) * 1064_nm / pi)};
  const Field start = mode(window, 1064_nm);
  const System by_hand(std::vector<Element>(60, trip));
  for (const Element& trips : {Element(Repeat{400, trip}), Element(by_hand)}) {
    CHECK(relative_error(abs(System{mode, trips}(window, 1064_nm).samples()),
                         abs(start.samples())) < 1e-3);
  }
}

TEST_CASE("Many repetitions make no longer a program than a few dozen") {
  const auto length = [](Index count) {
    const System trip{Mirror{0.99, 30_mm}, GaussianApodizer{50_um}, Propagate{1_mm},
                      Record{.name = "power", .quantity = Quantity::power, .every = count / 4}};
    return program_of({beam, Repeat{count, trip}}).instructions.size();
  };
  CHECK(length(50'000) < length(24));
  CHECK(length(1'000'000'000) == length(50'000));
}

TEST_CASE("Each repetition draws new noise, and the first that of a single step") {
  const Index count = GENERATE(6, 60);
  const Camera camera{.name = "frames", .exposure = 1e-6, .seed = 4};
  const Setting plain{grid, 500_nm};
  const Field frames = System{PlaneWave{}, Repeat{count, {camera}}}.run(plain).records.at("frames");
  const Field single = System{PlaneWave{}, camera}.run(plain).records.at("frames");
  CHECK(relative_error(frames.slice(Axis::z, 0).samples(), single.samples()) == 0);
  // Independent counts add up to Poisson's law again, whose variance is its mean.
  const Field total = frames.sum({Axis::z});
  const double pixels = 45 * 32;
  const double mean = total.sum().real() / pixels;
  CHECK_THAT(pow(total - mean, 2.0).sum().real() / pixels, WithinRel(mean, 0.12));
}

TEST_CASE("The phases of repeated screens add up as independent ones") {
  const Index count = GENERATE(9, 1200);
  const double path = 0.3 / std::sqrt(count) * 500_nm / (2 * pi);
  const Field field = System{PlaneWave{}, Repeat{count, {Diffuser{path, 0.0}}}}(grid, 500_nm);
  CHECK_THAT(pow(arg(field), 2.0).sum().real() / (45 * 32), WithinRel(0.09, 0.12));
}

TEST_CASE("With a time step, each repetition meets the same turbulence further downwind") {
  Turbulence layer{.fried_parameter = 90_um, .wind = {2.0, -1.0}, .time = 1e-5, .time_step = 3e-6};
  const System fresh_light{Arm{"sky", {PlaneWave{}, layer, Record{"seen"}}}, Join{"sky"}};
  const Field seen = System{PlaneWave{}, Repeat{3, fresh_light}}.run(setting).records.at("seen");
  layer.time = 1e-5 + 2 * 3e-6;
  CHECK(relative_error(seen.slice(Axis::z, 2).samples(),
                       System{PlaneWave{}, layer}(setting).samples()) < 1e-9);
}

TEST_CASE("Light that fades or grows past the range of its numbers keeps its shape") {
  const Index count = GENERATE(22, 120, 5000);
  const double factor = GENERATE(0.03, 0.62, 7.0);
  CAPTURE(count, factor);
  const System system{GaussianBeam{.waist = 20_um, .center = {12_um, -6_um}},
                      Repeat{count, {Mask{factor}, Record{"inside", Quantity::width}}},
                      Propagate{0.1_mm},
                      Record{"centroid", Quantity::centroid},
                      ScaleToPower{3.0},
                      Record{"power", Quantity::power}};
  const Records records = system.run(Setting{grid, 500_nm}).records;
  CHECK_THAT(records.at("inside").at({.z = count - 1}).real(), WithinRel(20_um, 1e-4));
  CHECK_THAT(records.at("centroid").at({}).real(), WithinRel(12_um, 1e-4));
  CHECK_THAT(records.at("power").at({}).real(), WithinRel(3.0, 1e-5));
}

TEST_CASE("Light that a mask's map dims in every repetition keeps its shape") {
  const Index count = GENERATE(10, 123);
  const Array dim = testing::sampled(grid, [](double, double) { return 1e-3; });
  const System system{GaussianBeam{.waist = 20_um}, Repeat{count, {Mask{dim}}},
                      Record{"width", Quantity::width}, ScaleToPower{3.0},
                      Record{"power", Quantity::power}};
  const Records records = system.run(Setting{grid, 500_nm}).records;
  CHECK_THAT(records.at("width").at({}).real(), WithinRel(20_um, 1e-4));
  CHECK_THAT(records.at("power").at({}).real(), WithinRel(3.0, 1e-5));
}

TEST_CASE("One repetition may change the light by many orders") {
  const Index count = GENERATE(3, 7, 90);
  const double factor = GENERATE(1e-14, 1e-6, 1e12);
  CAPTURE(count, factor);
  const System system{GaussianBeam{.waist = 20_um},
                      Repeat{count, {Mask{factor}, Record{"inside", Quantity::width}}},
                      ScaleToPower{3.0}, Record{"power", Quantity::power}};
  const Records records = system.run(Setting{grid, 500_nm}).records;
  for (Index z = 0; z < count; ++z) {
    CHECK_THAT(records.at("inside").at({.z = z}).real(), WithinRel(20_um, 1e-4));
  }
  CHECK_THAT(records.at("power").at({}).real(), WithinRel(3.0, 1e-5));
}

TEST_CASE("A sum over planes of faded light weighs each by its true power") {
  // The second beam keeps a quarter of the first's power. The third is lost, and the fourth dark.
  const Index count = 400;
  const GaussianBeam beams{.waist = 15_um, .center = {batch({-10_um, 20_um, 30_um, 0.0}), 0.0}};
  const Value kept = batch({0.5, 0.5 * std::pow(0.5, 1.0 / count), 0.1, 1.0});
  const std::vector all{Axis::wavelength, Axis::batch};
  const System system{beams,
                      Mask{batch({1.0, 1.0, 1.0, 0.0})},
                      Repeat{count, {Mask{kept}}},
                      Record{"centroid", Quantity::centroid, all},
                      Record{"strehl", Quantity::strehl, all},
                      ScaleToPower{5.0, all},
                      Record{"power", Quantity::power, {Axis::wavelength}}};
  const Records records = system.run(Setting{grid, setting.spectrum}).records;
  CHECK_THAT(records.at("centroid").at({}).real(), WithinRel(-4_um, 1e-3));
  CHECK_THAT(records.at("strehl").at({}).real(), WithinRel(1.0, 1e-5));
  const std::array powers{4.0, 1.0, 0.0, 0.0};
  for (Index entry = 0; entry < 4; ++entry) {
    CHECK_THAT(records.at("power").at({.batch = entry}).real(), WithinRel(powers.at(entry), 1e-4));
  }
}

TEST_CASE("Beams that change arms in turn each keep their own z") {
  const auto lit = [](const char* arm, double z) {
    return Arm{arm, {PlaneWave{}, Propagate{.distance = z, .boundary = Boundary::periodic}}};
  };
  const auto move = [](const char* from, const char* to) { return Arm{to, {Join{from}}}; };
  const System turn{
      Arm{"a", {Propagate{.distance = 1_um, .boundary = Boundary::periodic}, Record{"seen"}}},
      move("a", "spare"), move("b", "a"), move("c", "b"), move("spare", "c")};
  const System system{PlaneWave{}, lit("a", 10_um), lit("b", 200_um), lit("c", 3000_um),
                      Repeat{60, turn}};
  const Field seen = system.run(setting).records.at("seen");
  const std::array starts{10_um, 200_um, 3000_um};
  for (Index round = 0; round < 60; ++round) {
    const Index passes = round / 3 + 1;
    CHECK_THAT(seen.frame().z.at({.z = round}),
               WithinRel(starts.at(round % 3) + static_cast<double>(passes) * 1_um, 1e-12));
  }
}

TEST_CASE("Light that fades and grows again comes back whole") {
  const System system{beam, Repeat{400, {Mask{0.5}}}, Repeat{400, {Mask{Complex(0, 2)}}}};
  const Setting single{grid, 500_nm};
  CHECK(relative_error(system(single).samples(), System{beam}(single).samples()) < 1e-5);
}

TEST_CASE("A warning from the middle of a loop is given") {
  struct WarnsOnce {
    Light lower(const Light& light) const {
      const auto round = [&](const LoopState& state, const Round&) {
        const Signal& number = state.signals[0];
        light.warn_if(light.envelope * (abs(number - 50.0) < 0.5), 0.5, "this is round 50");
        return LoopState{state.light, {number + 1.0}};
      };
      return optics::iterate({light, {0.0}}, rounds, round).light;
    }
    Index rounds;
  };
  CHECK(System{beam, WarnsOnce{100}, Record{"end"}}.run(setting, quiet).report.warnings.size() ==
        1);
  CHECK(System{beam, WarnsOnce{48}, Record{"end"}}.run(setting, quiet).report.warnings.empty());
}

TEST_CASE("States that change places in a loop do not overwrite each other") {
  struct Fibonacci {
    Light lower(const Light& light) const {
      const auto round = [](const LoopState& state, const Round&) {
        const std::vector<Signal>& last = state.signals;
        return LoopState{state.light, {last[1], last[0] + last[1], last[3], last[4], last[2]}};
      };
      const LoopState end = optics::iterate({light, {0.0, 1.0, 1.0, 2.0, 3.0}}, 70, round);
      return light.times(end.signals[0] + end.signals[2] * Complex(0, 1));
    }
  };
  CHECK(System{PlaneWave{}, Fibonacci{}}(setting).at({}) == Complex(190392490709135, 2));
}

TEST_CASE("An element that looks at z, or a sum over planes, still sees every repetition") {
  struct ByDepth {
    Light lower(const Light& light) const { return light.times(turn(light.frame.z.at({}) / 1_mm)); }
  };
  const Propagate gap{.distance = 1_um, .boundary = Boundary::periodic};
  const Complex got = System{PlaneWave{}, Repeat{60, {gap, ByDepth{}}}}(setting).at({});
  CHECK(std::abs(got - turn(60 * 61 * 0.5e-3 + 60_um / 500_nm)) < 1e-10);

  const System shared{beam, Repeat{60, {Mask{0.9}, ScaleToPower{2.0, {Axis::batch}}}},
                      Record{"power", Quantity::power, {Axis::batch}}};
  CHECK_THAT(shared.run(setting).records.at("power").at({}).real(), WithinRel(2.0, 1e-12));
}

TEST_CASE("A long volume runs as a loop, and delays light by the sum of its slices") {
  Array index({.x = 1, .y = 1, .z = 1500}, SampleType::float64);
  double path = 0;
  for (Index slice = 0; slice < 1500; ++slice) {
    index.set({.z = slice}, 1.2 + 0.1 * std::sin(slice));
    path += index.at({.z = slice}).real() * 0.1_um;
  }
  const System system{PlaneWave{},
                      Multislice{index, 0.1_um, 1, Boundary::periodic, SampleModel::split_step}};
  CHECK(program_of(system).loops.size() == 1);
  const Field field = system(setting);
  CHECK(std::abs(field.at({.x = 3, .wavelength = 1}) - turn(path / 640_nm)) < 1e-10);
  CHECK_THAT(field.frame().z.at({}), WithinRel(150_um, 1e-12));
}

TEST_CASE("A loss can use a record of repetitions") {
  const System system{
      PlaneWave{}, Repeat{12,
                          {vary(Mask{0.9}, "loss", {"transmission"}),
                           Record{.name = "seen", .quantity = Quantity::amplitude, .every = 6}}}};
  GradientPlan plan =
      system.gradient(Setting{{.size = 2, .pitch = 1_um}, 500_nm, Precision::float64},
                      {SquaredError{.record = "seen", .target = 0.0}});
  const double loss = plan.run();
  // The loss is proportional to t¹² + t²⁴.
  const double expected =
      (12 * std::pow(0.9, 11) + 24 * std::pow(0.9, 23)) / (std::pow(0.9, 12) + std::pow(0.9, 24));
  CHECK_THAT(plan.gradients().at("loss/transmission").at({}).real() / loss,
             WithinRel(expected, 1e-12));
}

TEST_CASE("Records that cannot be stacked are refused with the cause") {
  const auto refuses = [](const Element& step, const std::string& words) {
    CHECK_THROWS_WITH((System{beam, step}.check(setting)), ContainsSubstring(words));
  };
  refuses(Record{.name = "a", .every = 2}, "in no repeat");
  refuses(Repeat{3, {Record{.name = "a", .every = 4}}}, "only 3 repetitions");
  refuses(Repeat{3, {Record{"a"}, Record{"a"}}}, "used twice");
  refuses(System{Repeat{2, {Record{"a"}}}, Repeat{2, {Record{"a"}}}}, "used twice");
  refuses(System{Propagate{{1_um, 2_um}}, Repeat{2, {Record{"a"}}}}, "already has 2 planes");
  refuses(Repeat{2, {FourierLens{10_mm}, Record{"a"}}}, "one grid for all repetitions");
  refuses(Repeat{100'000'000, {Record{"a", Quantity::power}}}, "raise every");
}

TEST_CASE("A driven cavity has Airy's resonance, whatever the number of threads") {
  const Precision precision = GENERATE(Precision::float32, Precision::float64);
  const Value length = batch({5_um, 5.002_um, 5.03_um, 5.25_um});
  const System trip{Mask{0.98}, Propagate{.distance = length, .boundary = Boundary::periodic},
                    Record{"returning"}};
  const System system{PlaneWave{}, SteadyState{trip}, Record{"inside"}};
  const Setting line{grid, 500_nm, precision};
  const Records records = system.run(line, {.threads = 1}).records;
  for (Index entry = 0; entry < 4; ++entry) {
    const Position at{.x = 7, .batch = entry};
    const Complex factor = 0.98 * turn(length.at(at) / 500_nm);
    CHECK(std::abs(records.at("inside").at(at) * (1.0 - factor) - 1.0) < 1e-4);
    CHECK(std::abs(records.at("returning").at(at) * (1.0 - factor) - factor) < 1e-4);
  }
  CHECK(relative_error(system.run(line, {.threads = 3}).records.at("inside").samples(),
                       records.at("inside").samples()) == 0);
}

TEST_CASE("A cavity without a steady state is an error") {
  const double gain = GENERATE(1.0, 1.2, 40.0);
  const System system{PlaneWave{}, SteadyState{.steps = {Mask{gain}}, .max_trips = 500}};
  CHECK_THROWS_WITH(system(grid, 500_nm), ContainsSubstring("not settled after 500 round trips"));
  CHECK_THROWS_WITH(system(setting), ContainsSubstring("not settled after 500 round trips"));
}

TEST_CASE("A steady state waits for the light in arms") {
  // With t = √(1 − R) and r = i√R, the arm returns r²/(1 − t) of what it meets.
  const System coupled{PlaneWave{}, SteadyState{.steps = {Mask{0.5}, BeamSplitter{"a", 0.001}},
                                                .max_trips = 100'000}};
  CHECK(std::abs(coupled(setting).at({}) - 2.0 / 3) < 1e-3);
  const System delayed{PlaneWave{}, SteadyState{{BeamSplitter{"a", 1.0}, Arm{"a", {Mask{0.5}}}}}};
  CHECK(std::abs(delayed(setting).at({}) - 2.0 / 3) < 1e-4);
}

TEST_CASE("Faint light keeps its shape through arms and cavities") {
  const System tap{BeamSplitter{"tap", 0.75}, Arm{"tap", {Mask{0.0}}}};
  const Repeat fade{200, {Mask{0.5}}};
  const Index choice = GENERATE(0, 1, 2);
  const std::vector<System> systems{
      {Repeat{200, tap}},
      {fade, BeamSplitter{"b"}, Arm{"b", {Repeat{9, {Mask{0.9}}}}}, Join{"b"}},
      {fade, SteadyState{{Mask{0.5}}}}};
  const Field field =
      System{GaussianBeam{.waist = 20_um}, systems[choice], ScaleToPower{}}(grid, 500_nm);
  CHECK_THAT(field.measure(Quantity::width).at({}).real(), WithinRel(20_um, 1e-4));
}

TEST_CASE("A group that cannot be a loop leaves the others as loops") {
  const Repeat long_one{200'000, {Mask{1.0}}};
  CHECK(program_of({beam, long_one, Repeat{40, {Camera{"white"}}}}).loops.size() == 1);
  CHECK(program_of({beam, SteadyState{{Mask{0.5}, Camera{"white"}}}}).loops.size() == 1);
  CHECK(program_of({beam, Repeat{40, {long_one}}}).loops.size() == 40);
}

TEST_CASE("A record has every round of a state that is done early") {
  struct Halving {
    Light lower(const Light& light) const {
      const auto round = [](const LoopState& state, const Round&) {
        const Light half = state.light.times(0.5);
        Record{"seen"}.lower(half);
        return LoopState{.light = half,
                         .done = sum(intensity(half.envelope), {Axis::x, Axis::y}) < 45.0};
      };
      return optics::iterate({light}, 60, round).light;
    }
  };
  // The state stops at an eighth, and each later round halves that.
  CHECK(System{PlaneWave{}, Halving{}}.run(setting).records.at("seen").at({.z = 59}) == 1.0 / 16);
}

}  // namespace undula::repeat_test
