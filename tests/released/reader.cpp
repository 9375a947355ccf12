// `released_reader field|map FILE NAME...` prints what `read_field` or `read_map` gives for each
// name, as a line of JSON whose numbers are exact.
#include <exception>
#include <iomanip>
#include <iostream>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "undula/io/hdf5.hpp"

namespace {

using namespace undula;

void print(double number) { std::cout << number; }
void print(const std::string& text) { std::cout << std::quoted(text); }

template <class T>
void print(const std::vector<T>& list) {
  const char* separator = "";
  std::cout << '[';
  for (const T& entry : list) {
    std::cout << separator;
    print(entry);
    separator = ",";
  }
  std::cout << ']';
}

template <class T>
void print(const Pair<T>& pair) {
  print(std::vector{pair.x, pair.y});
}

template <class T>
void print_member(std::string_view key, const T& value) {
  std::cout << ',' << std::quoted(key) << ':';
  print(value);
}

/// The shape and the samples are in the order that h5py has them.
void print_samples(const Array& samples) {
  std::vector<double> lengths;
  for (const Axis axis : all_axes) {
    lengths.insert(lengths.begin(), static_cast<double>(samples.shape()[axis]));
  }
  print_member("shape", lengths);
  const Index bits = 8 * bytes_per_sample(samples.type());
  print_member("type", (is_complex(samples.type()) ? "complex" : "float") + std::to_string(bits));

  const Array dense = samples.to(SampleType::complex128);
  const Complex* first = dense.data<const Complex>();
  std::vector<std::vector<double>> parts(sample_count(dense.shape()));
  for (Index entry = 0; entry < std::ssize(parts); ++entry) {
    parts[entry] = {first[entry].real(), first[entry].imag()};
  }
  print_member("samples", parts);
}

void print_frame(const Frame& frame) {
  const Grid& grid = frame.grid;
  print_member("size",
               Pair<double>(static_cast<double>(grid.size.x), static_cast<double>(grid.size.y)));
  print_member("pitch", grid.pitch);
  print_member("center", grid.center);
  print_member("wavelength", frame.spectrum.wavelengths);
  print_member("weights", frame.spectrum.weights);
  print_member("index", frame.spectrum.index);
  print_member("z", frame.z.values());
  print_member("axes", frame.legend.axes);
  print_member("units", frame.legend.units);
  print_member("entries", frame.legend.entries);
}

void print_object(std::string_view kind, const std::string& file, const std::string& name) {
  std::cout << "{\"name\":" << std::quoted(name);
  if (kind == "field") {
    const Field field = read_field(file, name);
    print_samples(field.samples());
    print_frame(field.frame());
  } else {
    print_samples(read_map(file, name).read());
  }
  std::cout << "}\n";
}

}  // namespace

int main(int count, char** arguments) try {
  std::cout.precision(std::numeric_limits<double>::max_digits10);
  for (int number = 3; number < count; ++number) {
    print_object(arguments[1], arguments[2], arguments[number]);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
