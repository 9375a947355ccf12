#include "gpu/benchmark.hpp"

#include <cstdio>
#include <regex>

#include "engine/cuda/backend.hpp"
#include "gpu/plain.hpp"
#include "optics/model/plan_on.hpp"
#include "support/fields.hpp"
#include "undula/undula.hpp"

namespace undula::testing {
namespace {

using Single = std::complex<float>;
using engine::cuda::Filters;

constexpr double pitch = 4e-6;
constexpr double wavelength = 532e-9;
constexpr double distance = 10e-3;
const Options on_gpu{.device = Device::cuda, .sampling = Sampling::grid};

Array noise(const Shape& shape, SampleType type = SampleType::complex64) {
  return random_array(shape, type, 1).to(Device::cuda);
}

Field speckle(int size) { return {noise({.x = size, .y = size}), {size, pitch}, wavelength}; }

Array picture(int size, unsigned seed) {
  return abs(random_array({.x = size, .y = size}, SampleType::float32, seed));
}

Propagate padded_step(const Distances& distances = distance) {
  return {.distance = distances, .method = Method::angular_spectrum, .padding = 2};
}

Options for_records() {
  Options options = on_gpu;
  options.final_field = false;
  return options;
}

/// Records Σ(intensity − target)², as `SquaredError` would add it to a loss.
struct RecordedLoss {
  Map target;
  Light lower(const Light& light) const {
    const Signal error = intensity(light.envelope) - target;
    Light recorded = light;
    recorded.frame.grid.size = {1, 1};
    recorded.record("loss", "field", sum(error * error, {Axis::x, Axis::y}));
    return light;
  }
};

/// The milliseconds of both sides, and the relative difference of their results.
struct Outcome {
  double plain = 0;
  double undula = 0;
  double difference = 0;
};

Outcome contest(const Work& plain, const Array& expected, const Work& undula, const Array& got) {
  const std::vector<double> times = race({plain, undula});
  return {times[0], times[1], relative_error(got.to(Device::cpu), expected.to(Device::cpu))};
}

Outcome step(int size, Filters filters) {
  const Field input = speckle(size);
  const Array expected = input.samples().clone();
  Plan plan = engine::plan_on(engine::cuda::make_backend(filters), {padded_step()}, input, on_gpu);
  const Field output = plan(input);
  return contest(
      plain_step({size, pitch, wavelength}, distance, input.samples().address(),
                 expected.address()),
      expected, [&] { plan.run(input, output); }, output.samples());
}

Outcome stack(Filters filters) {
  constexpr int size = 512;
  const std::vector<double> distances = linspace(1e-3, 20e-3, 64);
  const Field input = speckle(size);
  const Array expected({size, size, std::ssize(distances)}, SampleType::float32, Device::cuda);
  const System system{padded_step(distances),
                      Record{.name = "stack", .quantity = Quantity::intensity}};
  Plan plan = engine::plan_on(engine::cuda::make_backend(filters), system, input, for_records());
  return contest(
      plain_stack({size, pitch, wavelength}, distances, input.samples().address(),
                  expected.address()),
      expected, [&] { plan.run(input); }, plan.records().at("stack").samples());
}

/// Both sides plan, allocate and release in each call.
Outcome one_off_step(int size) {
  const Field input = speckle(size);
  const Array expected = input.samples().clone();
  Array got;
  return contest(
      plain_one_off_step({size, pitch, wavelength}, distance, input.samples().address(),
                         expected.address()),
      expected, [&] { got = System{padded_step()}(input, on_gpu).samples(); }, got);
}

Outcome power_meter(int size) {
  const Field input = speckle(size);
  const Array expected(Shape{}, SampleType::float32, Device::cuda);
  Options options = for_records();
  options.paraxial = true;
  Plan plan = System{Record{"power", Quantity::power}}.plan(input, options);
  return contest(
      plain_power({size, pitch, wavelength}, input.samples().address(), expected.address()),
      expected, [&] { plan.run(input); }, plan.records().at("power").samples());
}

Outcome loss(int size) {
  const Field input = speckle(size);
  const Array target = picture(size, 2).to(Device::cuda);
  const Array expected(Shape{}, SampleType::float32, Device::cuda);
  Plan plan = System{padded_step(), RecordedLoss{target}}.plan(input, for_records());
  return contest(
      plain_loss({size, pitch, wavelength}, distance, input.samples().address(), target.address(),
                 expected.address()),
      expected, [&] { plan.run(input); }, plan.records().at("loss").samples());
}

/// Undula's side updates the phase on the host, as `optimize` does. The rate is so small that the
/// two sides' rounding errors do not grow.
Outcome optimiser_step(int size) {
  constexpr float rate = 1e-7F;
  const Field input = speckle(size);
  const Array target = picture(size, 2);
  const Array phase = picture(size, 3);
  const Array plain_target = target.to(Device::cuda);
  const Array plain_phase = phase.to(Device::cuda);
  const Array expected = plain_phase.clone();
  GradientPlan plan = System{vary(PhaseMask{phase}, "mask", {"phase"}), padded_step()}.gradient(
      input, {SquaredError{.target = target}}, on_gpu);
  const Array& gradient = plan.gradients().at("mask/phase");
  const Work undula = [&] {
    plan.run(input);
    plan.set("mask/phase", plan.parameters().at("mask/phase") - gradient * rate);
  };
  return contest(
      plain_descent({size, pitch, wavelength}, distance, input.samples().address(),
                    plain_target.address(), rate, plain_phase.address(), expected.address()),
      expected, undula, gradient);
}

/// `count` planes of size², with the batch axis at `place`: 0 is outermost, and 2 innermost.
template <class Input>
Outcome transform(int size, int count, int place, bool and_back) {
  const Planes layouts[] = {{size, count, 1, size, size * size},
                            {size, count, 1, size * count, size},
                            {size, count, count, size, 1}};
  fft::Layout layout{.shape = {size, size, size}, .axes = {0, 1, 2}};
  layout.shape[place] = count;
  layout.axes.erase(layout.axes.begin() + place);
  fft::Plan<Input> plan(layout, {.device = Device::cuda});

  const Array input = noise({size, size, count}, sample_type_of<Input>);
  const Array expected(input.shape(), SampleType::complex64, Device::cuda);
  const Array output = expected.clone();
  const Work plain =
      fft::ComplexSample<Input>
          ? plain_transform(layouts[place], input.address(), expected.address(), and_back)
          : plain_real_transform(layouts[place], input.address(), expected.address());
  const Work undula = [&] {
    plan.forward(input.data<const Input>(), output.data<Single>());
    if constexpr (fft::ComplexSample<Input>) {
      if (and_back) plan.inverse(output.data<Single>(), output.data<Single>());
    }
  };
  return contest(plain, expected, undula, output);
}

using Jobs = std::vector<std::pair<std::string, std::function<Outcome()>>>;

void add_systems(Jobs& jobs) {
  for (const Filters filters : {Filters::own_kernels_if_possible, Filters::cufft}) {
    const std::string route = filters == Filters::cufft ? ", by cuFFT" : "";
    for (const int size : {256, 360, 512, 1000, 1024, 1500, 1920, 2048, 3000, 4096}) {
      jobs.emplace_back("step " + std::to_string(size) + route,
                        [=] { return step(size, filters); });
    }
    jobs.emplace_back("stack 512 x 64" + route, [=] { return stack(filters); });
  }
  for (const auto& [name, job] : {std::pair{"step and loss ", &loss},
                                  {"power meter ", &power_meter},
                                  {"optimiser's step ", &optimiser_step},
                                  {"one-off step ", &one_off_step}}) {
    for (const int size : {256, 1024, 2048}) {
      jobs.emplace_back(name + std::to_string(size), std::bind_front(job, size));
    }
  }
}

void add_transforms(Jobs& jobs) {
  const auto add = [&](const std::string& name, auto job, int size, int count, int place = 0) {
    const char* places[] = {"", ", batch in the middle", ", batch innermost"};
    jobs.emplace_back(
        name + " " + std::to_string(size) + " x " + std::to_string(count) + places[place],
        std::bind_front(job, size, count, place, name == "round_trip"));
  };
  for (const int size : {512, 1024, 2048, 4096}) add("round_trip", transform<Single>, size, 1);
  add("round_trip", transform<Single>, 150, 150);
  for (const int size : {128, 512}) {
    for (const int place : {0, 1, 2}) add("layout", transform<Single>, size, 128, place);
  }
  for (const int size : {150, 256}) add("real_input", transform<float>, size, size);
}

}  // namespace

std::vector<Comparison> benchmark(const char* wanted) {
  Jobs jobs;
  add_systems(jobs);
  add_transforms(jobs);
  const std::regex pattern(wanted);
  std::printf("%-44s %10s %10s %7s %11s\n", "job (ms)", "cuFFT", "Undula", "ratio", "difference");
  std::vector<Comparison> results;
  for (const auto& [name, job] : jobs) {
    if (!std::regex_search(name, pattern)) continue;
    const auto [plain, undula, difference] = job();
    std::printf("%-44s %10.3f %10.3f %7.2f %11.1e\n", name.c_str(), plain, undula, plain / undula,
                difference);
    std::fflush(stdout);
    results.push_back({name, difference, 1e-5});
  }
  return results;
}

}  // namespace undula::testing
