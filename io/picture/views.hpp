// One function for each view. Each throws InputError if the record does not have what it shows.
#pragma once

#include "io/picture/selection.hpp"

namespace undula::io::picture {

using View = Picture(const Selection& selection, const Choice& choice);

// images.cpp
View values_view, intensity_view, phase_view, complex_view, stokes_view, ellipses_view,
    true_color_view;
// sections.cpp
View xz_view, yz_view;
// curves.cpp
View curves_view;

}  // namespace undula::io::picture
