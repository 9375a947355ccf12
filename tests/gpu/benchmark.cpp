#include "gpu/benchmark.hpp"

#include <cstdio>

#include "engine/cuda/backend.hpp"
#include "gpu/plain.hpp"
#include "optics/model/plan_on.hpp"
#include "support/fields.hpp"
#include "undula/fft/fft.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/record.hpp"

namespace undula::testing {
namespace {

using Single = std::complex<float>;
using Results = std::vector<Comparison>;

constexpr double pitch = 4e-6;
constexpr double wavelength = 532e-9;

Array noise(const Shape& shape, SampleType type = SampleType::complex64) {
  return random_array(shape, type, 1).to(Device::cuda);
}

/// Prints one line of the table.
Comparison contest(const std::string& name, const Work& plain, const Array& expected,
                   const Work& undula, const Array& got) {
  const std::vector<double> times = race({plain, undula});
  const double error = relative_error(got.to(Device::cpu), expected.to(Device::cpu));
  std::printf("%-44s %10.3f %10.3f %7.2f %11.1e\n", name.c_str(), times[0], times[1],
              times[0] / times[1], error);
  return {name, error, 1e-5};
}

std::string route_name(bool column_pass) { return column_pass ? "" : ", columns by cuFFT"; }

Comparison step(int size, bool column_pass) {
  constexpr double distance = 10e-3;
  const Field input(noise({.x = size, .y = size}), {size, pitch}, wavelength);
  const Array expected = input.samples().clone();
  const System system{
      Propagate{.distance = distance, .method = Method::angular_spectrum, .padding = 2}};
  Plan plan = engine::plan_on(engine::cuda::make_backend(column_pass), system, input);
  const Field output = plan(input);
  return contest(
      "step " + std::to_string(size) + route_name(column_pass),
      plain_step({size, pitch, wavelength}, distance, input.samples().address(),
                 expected.address()),
      expected, [&] { plan.run(input, output); }, output.samples());
}

Comparison stack(bool column_pass) {
  constexpr int size = 512;
  const std::vector<double> distances = linspace(1e-3, 20e-3, 64);
  const Field input(noise({.x = size, .y = size}), {size, pitch}, wavelength);
  const Array expected({size, size, std::ssize(distances)}, SampleType::float32, Device::cuda);
  const System system{
      Propagate{.distance = distances, .method = Method::angular_spectrum, .padding = 2},
      Record{.name = "stack", .quantity = Quantity::intensity}};
  Plan plan = engine::plan_on(engine::cuda::make_backend(column_pass), system, input,
                              {.final_field = false});
  return contest(
      "stack 512 x 64" + route_name(column_pass),
      plain_stack({size, pitch, wavelength}, distances, input.samples().address(),
                  expected.address()),
      expected, [&] { plan.run(input); }, plan.records().at("stack").samples());
}

/// `count` planes of size², with the batch axis at `place`: 0 is outermost, and 2 innermost.
template <class Input>
Comparison transform(const std::string& job, int size, int count, int place, bool and_back) {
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
  const char* places[] = {"", ", batch in the middle", ", batch innermost"};
  return contest(job + " " + std::to_string(size) + " x " + std::to_string(count) + places[place],
                 plain, expected, undula, output);
}

}  // namespace

Results benchmark() {
  std::printf("%-44s %10s %10s %7s %11s\n", "job (ms)", "cuFFT", "Undula", "ratio", "difference");
  Results results;
  for (const bool column_pass : {true, false}) {
    for (const int size : {256, 360, 400, 512, 1000, 1024, 1920, 2048, 4096}) {
      results.push_back(step(size, column_pass));
    }
    results.push_back(stack(column_pass));
  }
  for (const int size : {512, 1024, 2048, 4096}) {
    results.push_back(transform<Single>("round_trip", size, 1, 0, true));
  }
  results.push_back(transform<Single>("round_trip", 150, 150, 0, true));
  for (const int size : {128, 512}) {
    for (const int place : {0, 1, 2}) {
      results.push_back(transform<Single>("layout", size, 128, place, false));
    }
  }
  for (const int size : {150, 256}) {
    results.push_back(transform<float>("real_input", size, size, 0, false));
  }
  return results;
}

}  // namespace undula::testing
