// Measured errors, by the option verify.
#include "io/folder.hpp"
#include "support/catch.hpp"
#include "support/fields.hpp"
#include "undula/undula.hpp"

namespace undula::verification_test {
namespace {

using namespace literals;

/// A user's own element, of which the engine knows nothing.
struct OwnGrating {
  double period = 0;

  Light lower(const Light& light) const {
    return light.times(light.sample([period = period](double x, double) {
      return turn(0.2 * std::sin(2 * std::numbers::pi * x / period));
    }));
  }
};

const Setting setting{{64, 8_um}, 633_nm};
const Options verified{.on_warning = [](const std::string&) {}, .verify = true};

System behind_grating(double period) {
  return {GaussianBeam{.waist = 60_um}, OwnGrating{period}, Propagate{.distance = {1_mm, 2_mm}},
          Record{.name = "out"}};
}

TEST_CASE("verify finds the error of an element that the stated grid aliases", "[verify]") {
  const System aliased = behind_grating(9_um);
  CHECK(aliased.run(setting).report.warnings.empty());
  const Report report = aliased.run(setting, verified).report;
  CHECK(report.measured.at("out").error > 0.3);
  REQUIRE(report.warnings.size() == 1);
  CHECK_THAT(report.warnings.front(), ContainsSubstring("step 4 (record): the record \"out\" is"));

  const Field beam = GaussianBeam{.waist = 60_um}(setting.grid, setting.spectrum);
  const System rest(std::vector(aliased.elements().begin() + 1, aliased.elements().end()));
  CHECK(rest.run(beam, verified).report.measured.at("out").error > 0.3);
}

TEST_CASE("verify does not take a solver's random start for noise", "[verify]") {
  const Array brightness({.x = 3, .y = 2}, SampleType::float64);
  brightness.set({}, 1);
  const Map index =
      testing::sampled({{3, 2}, 1.0}, [](double x, double) { return 1.02 + x / 100; });
  const System volume{FluorescentVolume{brightness, index, 0.2_um}, Record{.name = "out"}};
  const Report report = volume.run(Setting{{{3, 2}, 0.2_um}, 633_nm}, verified).report;
  CHECK(report.measured.at("out").error.value() < 0.01);
}

TEST_CASE("verify finds no error in a sound system, and leaves its records", "[verify]") {
  const System sound = behind_grating(160_um);
  const Results results = sound.run(setting, verified);
  CHECK(results.report.warnings.empty());
  CHECK(results.report.measured.at("out").error.value() < 1e-3);
  CHECK(testing::relative_error(results.records.at("out").samples(),
                                sound.run(setting).records.at("out").samples()) == 0);
}

TEST_CASE("records that stream are verified as those in memory are", "[verify]") {
  const testing::Folder folder;
  const System aliased = behind_grating(9_um);
  const std::vector outputs{records_to(folder / "out.h5"), field_to(folder / "out.h5", "last")};
  Options strict = verified;
  strict.strict = true;
  CHECK_THROWS_AS(aliased.run(setting, outputs, strict), InputError);
  CHECK(folder.names().empty());

  const Report report = aliased.run(setting, outputs, verified).report;
  const double in_memory = *aliased.run(setting, verified).report.measured.at("out").error;
  CHECK_THAT(*report.measured.at("out").error, WithinRel(in_memory, 1e-9));
  CHECK_THAT(*report.measured.at("last").error, WithinRel(in_memory, 1e-9));
  CHECK(folder.names() == std::vector<std::string>{"out.h5"});
  CHECK(read_field(folder / "out.h5", "last").shape().z == 2);
}

TEST_CASE("verify is refused where there is nothing to compare", "[verify]") {
  const System sound = behind_grating(160_um);
  Options discrete = verified;
  discrete.sampling = Sampling::grid;
  CHECK_THROWS_WITH(sound.run(setting, discrete), ContainsSubstring("discrete model"));
  CHECK_THROWS_WITH(sound.plan(setting, verified), ContainsSubstring("run_scene"));
  CHECK_THROWS_WITH(sound(setting, verified), ContainsSubstring("run_scene"));
}

}  // namespace
}  // namespace undula::verification_test
