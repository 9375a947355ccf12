// Refusing a job of many planes for its memory, without planning all of them.
#include "support/catch.hpp"
#include "undula/undula.hpp"

namespace undula::refusal_test {

using namespace literals;

namespace {

/// Notes the most planes that it has been planned for.
struct Witness {
  Index* most_planes = nullptr;

  Light lower(const Light& light) const {
    *most_planes = std::max(*most_planes, plane_count(light.shape()));
    return light;
  }
};

System stack(Index distances, Index tilts, const Element& last) {
  return {GaussianBeam{.waist = 100_um, .tilt = {batch(linspace(0, 0.01, tilts)), 0.0}},
          System{Propagate{.distance = linspace(1_mm, 30_mm, distances)}}, last,
          Record{"stack", Quantity::intensity}};
}

}  // namespace

TEST_CASE("A job whose planes are too large is refused from a few of them") {
  Index seen = 0;
  const System system = stack(5000, 40, Witness{&seen});
  const Setting setting{{{4000, 3001}, 4_um}, linspace(500_nm, 600_nm, 30)};
  const Options options{.max_memory = 50'000'000};
  const auto refusal = ContainsSubstring("needs at least");
  CHECK_THROWS_WITH(system.check(setting, options), refusal);
  CHECK_THROWS_WITH(system.gradient(setting, {}, options), refusal);
  CHECK(seen == 8);
}

TEST_CASE("So is one of many slices, repetitions or members") {
  const System system =
      GENERATE(System{PlaneWave{}, Multislice{1.1, 1_um, 90'000}},
               System{PlaneWave{}, Repeat{30'000, {Propagate{1_mm}, Multislice{1.1, 1_um, 200}}}},
               System{ExtendedSource{.half_angle = 0.01, .points = 300}, Propagate{1_mm}});
  CHECK_THROWS_WITH(system.check(Setting{{4000, 4_um}, 500_nm}, {.max_memory = 50'000'000}),
                    ContainsSubstring("needs at least"));
}

TEST_CASE("Records that would fill the memory are counted at their whole size") {
  Index seen = 0;
  const System system = stack(50'000, 20, Witness{&seen});
  // A million planes of 100 × 50 real samples.
  CHECK_THROWS_WITH(system.run(Setting{{{100, 50}, 16_um}, 500_nm}, {.max_memory = 1'000'000'000}),
                    ContainsSubstring("at least 20 GB") && ContainsSubstring("stream the results"));
  CHECK(seen == 4);
}

TEST_CASE("A job that only just fits is not refused") {
  const auto [distances, tilts] =
      GENERATE(std::pair{2, 600}, std::pair{60, 17}, std::pair{1100, 2});
  Index seen = 0;
  const System system = stack(distances, tilts, Witness{&seen});
  const Setting setting{{{151, 128}, 8_um}, 500_nm};
  Options options{.threads = 1, .table_budget = 0};
  options.max_memory = system.plan(setting, options).report().memory;
  CHECK_NOTHROW(system.plan(setting, options));
  CHECK(seen == Index{distances} * tilts);
}

}  // namespace undula::refusal_test
