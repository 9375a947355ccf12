// Gradients through maths on maps, within an element that a user writes.
#include "gradient/probes.hpp"
#include "support/catch.hpp"
#include "undula/undula.hpp"

namespace undula::map_maths_test {

using namespace literals;
using namespace testing;

constexpr Complex i(0, 1);

/// Multiplies the light by a function of the map t.
struct Formula {
  Map t;
  std::function<Light(const Light&, const Map&)> effect;

  Description describe() {
    return {"formula", "", {{"t", MapSlot{&t, MapSlot::Kind::complex}, ""}}};
  }
  Light lower(const Light& light) const { return effect(light, t); }
};

struct TotalIntensity {
  Light lower(const Light& light) const {
    light.add_loss(intensity(light.recorded("")));
    return light;
  }
};

TEST_CASE("A map that is used plainly and through maths has the gradient of both ways") {
  const auto twice = [](const Light& light, const Map& t) { return light.times(t).times(t * 2.0); };
  const System system{PlaneWave{}, vary(Formula{1.0, twice}, "it", {"t"})};
  GradientPlan plan = system.gradient(Setting{{1, 4_um}, 500_nm}, {TotalIntensity{}});
  // The loss is 4·t⁴.
  for (const double t : {1.0, 2.0}) {
    plan.set("it/t", Map(t).read());
    CHECK(plan.run() == 4 * std::pow(t, 4));
    CHECK(plan.gradients().at("it/t").at({}) == 16 * std::pow(t, 3));
  }
}

TEST_CASE("Every function of maps has the gradient of its differences") {
  const bool complex = GENERATE(false, true);
  const Shape shape{.x = 5, .y = 4};
  const SampleType type = complex ? SampleType::complex128 : SampleType::float64;
  const Array start = 0.5 + 0.1 * random_array(shape, type, 1);
  // It has axes that t lacks, and lacks one that t has.
  const Map other = 0.5 + 0.1 * random_array({.x = 5, .batch = 2}, SampleType::float64, 2);
  const Map some = Array(min_by_magnitude(other.read(), 0.5) != 0.5);
  using Function = std::function<Map(const Map&)>;
  const std::vector<Function> functions{
      [](const Map& t) { return -conj(t); },
      [](const Map& t) { return real(t) + imag(t * (1.0 + i)); },
      [](const Map& t) { return abs(t - 1.0) * exp(i * arg(t + i)); },
      [](const Map& t) { return log(t) + log2(t) - log10(t); },
      [](const Map& t) { return sqrt(t) * asin(t) / acos(t) + atan(t); },
      [&](const Map& t) { return pow(t, other) - pow(other, t) + pow(-t, 2) + pow(t, i); },
      [&](const Map& t) { return min_by_magnitude(t, other) - 2 * max_by_magnitude(other, t); },
      [&](const Map& t) { return lerp(t, other, t * t) + lerp(other, t, 0.3); },
      [&](const Map& t) { return where(some, t, 1 / t) + equal(t, 9) + not_equal(t, 9); },
      [&](const Map& t) { return where(some, log(t * some), t); },
      [&](const Map& t) { return (t * other).slice(Axis::batch, 1) / t + t; },
  };
  const Field input(random_array(shape, SampleType::complex128, 3), {{5, 4}, 4_um}, 500_nm);
  for (std::size_t number = 0; number < functions.size(); ++number) {
    CAPTURE(complex, number);
    const auto effect = [&](const Light& light, const Map& t) {
      return light.times(functions[number](t));
    };
    GradientPlan plan = System{vary(Formula{start, effect}, "it", {"t"})}.gradient(input);
    CHECK(difference_error(plan, "it/t", input).value() < 1e-6);
    CHECK(norm_of(plan.gradients().at("it/t")) > 0.01);
  }
}

TEST_CASE("A varied map that a user's own source reads is refused") {
  struct Wrapper final : Source {
    explicit Wrapper(Map map) : inner(std::move(map)) {}
    Shape shape() const override { return inner.shape(); }
    SampleType type() const override { return inner.type(); }
    std::string name() const override { return "a wrapper"; }
    void read(const Position& first, const Array& into) const override {
      inner.source().read(first, into);
    }
    Map inner;
  };
  const auto hidden = [](const Light& light, const Map& t) {
    return light.times(t).times(Map(std::make_shared<Wrapper>(t)));
  };
  const System system{PlaneWave{}, vary(Formula{1.0, hidden}, "it", {"t"})};
  CHECK_THROWS_WITH(system.gradient(Setting{{1, 4_um}, 500_nm}, {TotalIntensity{}}).run(),
                    ContainsSubstring("has no gradient"));
}

}  // namespace undula::map_maths_test
