// Traces rays through a Zemax file for compare_rays.py. It first prints the primary wavelength, the
// object's distance, the entrance pupil's position and diameter, and each medium's index. For each
// line "x y z l m n" of its input it then prints where that ray ends, and its optical path.
#include <fmt/core.h>

#include <iostream>

#include "undula/error.hpp"
#include "undula/io/zemax.hpp"

int main(int count, char** words) try {
  using namespace undula;
  if (count != 2) throw InputError("usage: undula_rays FILE.zmx");
  const LensDesign design = read_zemax(words[1]);
  const optics::Prescription lens = design.prescription();
  const optics::Pupil pupil = first_order(lens, design.conjugates).entrance_pupil;
  fmt::print("{} {} {} {} {}", lens.vacuum_wavelength, design.conjugates.object_distance,
             pupil.position, pupil.diameter, lens.index.real());
  for (const optics::Face& face : lens.faces) fmt::print(" {}", face.index.real());
  for (optics::Vector at, way; std::cin >> at.x >> at.y >> at.z >> way.x >> way.y >> way.z;) {
    const optics::Ray ray = lens.trace({at, way});
    fmt::print("\n{} {} {}", ray.position.x, ray.position.y, ray.path.real());
  }
  fmt::print("\n");
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << "\n";
  return 2;
}
